#include "device/source.h"

#include "base/numbers.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>

/* The directory of the library or program that holds this code, wherever it has been moved. A
 * library's name may be relative to a directory that the process has left; its origin is not. */
static const char *own_directory(pool *scratch) {
    static const char marker = 0;
    char origin[PATH_MAX], path[PATH_MAX];
    Dl_info object;
    const char *file = "/proc/self/exe";
    if (dladdr(&marker, &object) && object.dli_fname && strstr(object.dli_fname, ".so")) {
        void *self = dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
        const char *slash = strrchr(object.dli_fname, '/');
        file = self && slash && dlinfo(self, RTLD_DI_ORIGIN, origin) == 0
                   ? pool_format(scratch, "%s%s", origin, slash)
                   : object.dli_fname;
        if (self)
            dlclose(self);
    }
    return file && realpath(file, path) ? path_directory(scratch, path) : ".";
}

/* Our own kernels, as seen from a build tree or a wheel; its tests; then a prefix's bin, lib and
 * lib/<triplet>. NULL if they are not there. */
static const char *shipped_directory(pool *scratch) {
    static const char *const places[] = {"kernels.cl.d", "../kernels.cl.d",
                                         "../share/settle/kernels.cl.d",
                                         "../../share/settle/kernels.cl.d"};
    const char *home = own_directory(scratch);
    for (size_t i = 0; home && i < COUNT_OF(places); i++) {
        const char *path = pool_format(scratch, "%s/%s", home, places[i]);
        if (path && file_exists(path))
            return path;
    }
    return NULL;
}

static void add_name(name_list *list, pool *owner, const char *name) {
    if (name && name[0] && pool_grow(owner, list->names, list->count + 1))
        list->names[list->count++] = name;
}

name_list kernel_override_directories(pool *owner, const char *overrides) {
    name_list directories = {0};
    add_name(&directories, owner, overrides);
    for (const char *list = getenv("SETTLE_KERNEL_PATH"); list && *list;) {
        const size_t length = strcspn(list, ":");
        add_name(&directories, owner, pool_format(owner, "%.*s", (int)length, list));
        list += length + (list[length] == ':');
    }
    return directories;
}

static const char *find(pool *scratch, const char *name, const char *overrides) {
    if (strchr(name, '/'))
        return name;
    name_list directories = kernel_override_directories(scratch, overrides);
    add_name(&directories, scratch, shipped_directory(scratch));
    for (size_t i = 0; i < directories.count; i++) {
        const char *path = pool_format(scratch, "%s/%s", directories.names[i], name);
        if (path && file_exists(path))
            return path;
    }
    return NULL;
}

bool is_kernel_file(const char *name) {
    return name[0] != '.' && (ends_with_any_case(name, ".cl") || ends_with_any_case(name, ".h"));
}

static const char *nearest_name(name_list list, const char *name) {
    const char *nearest = list.names[0];
    for (size_t i = 0; i < list.count && !same(nearest, name); i++)
        if (same(list.names[i], name) ||
            edit_distance(list.names[i], name) < edit_distance(nearest, name))
            nearest = list.names[i];
    return nearest;
}

void kernel_overrides_check(const char *overrides, const char *also_used, warning_list *warnings) {
    pool scratch = {0};
    const char *shipped = shipped_directory(&scratch),
               *used = also_used ? strrchr(also_used, '/') : NULL;
    used = used ? used + 1 : also_used;
    const name_list ours = directory_list(&scratch, shipped ? shipped : ""),
                    theirs = directory_list(&scratch, overrides);
    size_t sources = 0;
    for (size_t i = 0; ours.count > 0 && i < theirs.count; i++) {
        const char *name = theirs.names[i], *nearest = nearest_name(ours, name);
        const bool source = is_kernel_file(name);
        sources += source;
        if (source && !same(name, nearest) && !(used && same(name, used)))
            warning_add(
                warnings,
                "solver.kernels: %s replaces no kernel file, and is not used; the nearest is %s",
                name, nearest);
    }
    if (ours.count > 0 && sources == 0)
        warning_add(warnings, "solver.kernels: %s has no .cl file, so nothing is replaced",
                    overrides);
    pool_free(&scratch);
}

/* Compilers then name the file and its line, rather than a line of the joined source. */
static void mark_line(text *out, const char *path) {
    text_add(out, "\n#line 1 \"");
    for (const char *at = path; *at; at++)
        text_append(out, *at == '"' || *at == '\\' || (unsigned char)*at < ' ' ? "_" : at, 1);
    text_add(out, "\"\n");
}

bool source_join(text *out, const char *const *files, const char *overrides, settle_error *error) {
    if (overrides && !file_exists(overrides))
        return fail_input(error, "solver.kernels: there is no directory %s", overrides);
    for (; *files; files++) {
        if (!**files)
            continue;
        const char *path = find(out->owner, *files, overrides);
        if (!pool_ok(out->owner, error))
            return false;
        if (!path)
            return fail(error, SETTLE_ERROR_DEVICE,
                        "cannot find the kernel file %s; set SETTLE_KERNEL_PATH to the "
                        "kernels.cl.d directory",
                        *files);
        mark_line(out, path);
        const size_t start = out->length;
        if (!file_read(path, out, error))
            return false;
        if (starts_with(out->data + start, "\xEF\xBB\xBF"))
            memset(out->data + start, ' ', 3);
    }
    return pool_ok(out->owner, error);
}
