#include "device/pocl.h"

#include "base/dictionary.h"
#include "device/lexer.h"
#include "device/opencl.h"

static const char PRELUDE[] =
    "static __attribute__((noinline, returns_twice)) void settle_no_inlining(void) {\n"
    "    __asm__ volatile(\"\");\n"
    "}\n";

bool is_pocl_3(const settle_device_info *device) {
    return strstr(device->platform, "Portable Computing") && starts_with(device->driver, "3.") &&
           same(device->type, "cpu");
}

void pocl_keep_library(const settle_device *device) {
    static atomic_flag is_kept = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&is_kept))
        clRetainContext(device->context);
}

typedef struct {
    lexeme before, name, parenthesis;
} name_use;

/* Goes on to the next name that a parenthesis follows. */
static bool next_use(name_use *at) {
    do
        *at = (name_use){at->name, at->parenthesis, lexeme_from(at->parenthesis.words.end)};
    while (span_length(at->parenthesis.words) > 0 &&
           !(lexeme_is(at->parenthesis, "(") && lexeme_is_name(at->name)));
    return span_length(at->parenthesis.words) > 0;
}

static name_use before_first_use(const text *source) {
    const lexeme first = lexeme_from(text_string(source));
    return (name_use){first, first, first};
}

static dictionary called_names(const text *source) {
    dictionary called = {.owner = source->owner};
    for (name_use at = before_first_use(source); next_use(&at);)
        if (!lexeme_is(at.before, "KERNEL"))
            dictionary_add(&called, at.name.words.begin, span_length(at.name.words));
    return called;
}

/* Just inside a function's braces; NULL if it is only declared. */
static const char *body_after(lexeme at) {
    while (span_length(at.words) > 0 && !lexeme_is(at, ";") && !lexeme_is(at, "{"))
        at = lexeme_from(at.words.end);
    return lexeme_is(at, "{") ? at.words.end : NULL;
}

/* A kernel that another calls is left alone, since PoCL must inline that. */
void pocl_add_source(text *out, const text *source) {
    const dictionary called = called_names(source);
    const char *rest = text_string(source);
    text_add(out, "%s", PRELUDE);
    for (name_use at = before_first_use(source); next_use(&at);) {
        const char *body = lexeme_is(at.before, "KERNEL") ? body_after(at.parenthesis) : NULL;
        if (!body || body <= rest ||
            dictionary_find(&called, at.name.words.begin, span_length(at.name.words)) !=
                DICTIONARY_NONE)
            continue;
        text_append(out, rest, (size_t)(body - rest));
        text_add(out, " settle_no_inlining();");
        rest = body;
    }
    text_append(out, rest, strlen(rest));
}
