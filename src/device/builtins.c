#include "device/builtins.h"

#include "base/numbers.h"

/* In pairs of signed and unsigned, by width. */
static const char *const TYPES[] = {"char", "uchar", "short", "ushort", "int",
                                    "uint", "long",  "ulong", "float"};
enum { SIGNED = 0x55, NARROW = 0x3f, INTEGERS = 0xff, FLOAT = 0x100, ANY = 0x1ff };
enum { INT = 0x10, WORDS = 0x30 };

static const char *const SIZES[] = {"", "2", "3", "4", "8", "16"};
enum { SCALAR = 1, VECTORS = 0x3e, EVERY = 0x3f };

#define CONST " __attribute__((overloadable, const));"
#define PURE " __attribute__((overloadable, pure));"
#define ACTS " __attribute__((overloadable));"
#define ATOMIC(operands)                                                                           \
    "T @(volatile global T *" operands ")" ACTS "T @(volatile local T *" operands ")" ACTS
#define LOAD(space) "TN @N(size_t, const " space " T *)" PURE
#define STORE(space) "void @N(TN, size_t, " space " T *)" ACTS
#define CONVERT(from) "TN @TN(" from "N)" CONST
#define CONVERT_BOTH(from) CONVERT(from) CONVERT("u" from)

/* @ is the name, T the type, U its unsigned kind, W the one twice as wide, and N the size. */
static const struct {
    const char *names, *pattern;
    unsigned types, sizes; /* bits, by those two lists */
} BUILTINS[] = {
    {"get_global_id get_global_offset get_group_id get_local_id get_local_size get_num_groups",
     "size_t @(uint)" CONST, INT, SCALAR},
    {"barrier", "void @(cl_mem_fence_flags) __attribute__((overloadable, convergent));", INT,
     SCALAR},
    {"atomic_inc atomic_dec", ATOMIC(""), WORDS, SCALAR},
    {"atomic_add atomic_sub atomic_min atomic_max atomic_and atomic_or atomic_xor", ATOMIC(", T"),
     WORDS, SCALAR},
    {"atomic_xchg", ATOMIC(", T"), WORDS | FLOAT, SCALAR},
    {"atomic_cmpxchg", ATOMIC(", T, T"), WORDS, SCALAR},
    {"vload", LOAD("global") LOAD("local") LOAD("private") LOAD("constant"), ANY, VECTORS},
    {"vstore", STORE("global") STORE("local") STORE("private"), ANY, VECTORS},
    {"convert_",
     CONVERT_BOTH("char") CONVERT_BOTH("short") CONVERT_BOTH("int") CONVERT_BOTH("long")
         CONVERT("float"),
     ANY, EVERY},
    {"abs", "UN @(TN)" CONST, INTEGERS, EVERY},
    {"clz popcount", "TN @(TN)" CONST, INTEGERS, EVERY},
    {"add_sat sub_sat mul_hi", "TN @(TN, TN)" CONST, INTEGERS, EVERY},
    {"upsample", "WN @(TN, UN)" CONST, NARROW, EVERY},
    {"any all", "int @(TN)" CONST, SIGNED, EVERY},
    {"min max", "TN @(TN, TN)" CONST "TN @(TN, T)" CONST, ANY, EVERY},
    {"clamp", "TN @(TN, TN, TN)" CONST "TN @(TN, T, T)" CONST, ANY, EVERY},
    {"bitselect", "TN @(TN, TN, TN)" CONST, ANY, EVERY},
    {"fma", "TN @(TN, TN, TN)" CONST, FLOAT, EVERY},
    {"fabs sign floor ceil round rint sqrt exp exp2 log log2", "TN @(TN)" CONST, FLOAT, EVERY},
    {"fmin fmax", "TN @(TN, TN)" CONST "TN @(TN, T)" CONST, FLOAT, EVERY},
    {"isfinite isinf isnan", "intN @(TN)" CONST, FLOAT, EVERY},
};

static void declare(text *out, const char *pattern, const char *name, size_t type, size_t size) {
    for (const char *at = pattern; *at; at++) {
        const size_t plain = strcspn(at, "@TUWN");
        text_append(out, at, plain);
        at += plain;
        if (!*at)
            break;
        text_add(out, "%s",
                 *at == '@'   ? name
                 : *at == 'N' ? SIZES[size]
                              : TYPES[*at == 'U' ? type | 1 : type + (*at == 'W' ? 2 : 0)]);
    }
    text_add(out, "\n");
}

static void declare_overloads(text *out, size_t row, const char *name) {
    for (size_t type = 0; type < COUNT_OF(TYPES); type++)
        for (size_t size = 0; size < COUNT_OF(SIZES); size++)
            if (BUILTINS[row].types >> type & BUILTINS[row].sizes >> size & 1)
                declare(out, BUILTINS[row].pattern, name, type, size);
}

void builtins_declare(text *out, const char *source) {
    for (size_t row = 0; row < COUNT_OF(BUILTINS); row++)
        for (const char *at = BUILTINS[row].names; *at; at += strspn(at, " ")) {
            const size_t length = strcspn(at, " ");
            const char *name = pool_format(out->owner, "%.*s", (int)length, at);
            if (name && strstr(source, name))
                declare_overloads(out, row, name);
            at += length;
        }
}
