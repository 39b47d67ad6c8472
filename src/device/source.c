/* Finds kernel files at run time and joins them into one source. */
#include "device/opencl.h"

#include "base/files.h"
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

static const char *if_present(pool *scratch, const char *directory, size_t length,
                              const char *place, const char *name) {
    const char *path = pool_format(scratch, "%.*s/%s%s", (int)length, directory, place, name);
    return path && length > 0 && file_exists(path) ? path : NULL;
}

static const char *find(pool *scratch, const char *name, const char *overrides) {
    /* A build tree or a wheel; its tests; then a prefix seen from bin, lib and lib/<triplet>. */
    static const char *const places[] = {"kernels.cl.d/", "../kernels.cl.d/",
                                         "../share/settle/kernels.cl.d/",
                                         "../../share/settle/kernels.cl.d/"};
    if (strchr(name, '/'))
        return name;
    const char *path =
        overrides ? if_present(scratch, overrides, strlen(overrides), "", name) : NULL;
    for (const char *list = getenv("SETTLE_KERNEL_PATH"); !path && list && *list;) {
        const size_t length = strcspn(list, ":");
        path = if_present(scratch, list, length, "", name);
        list += length + (list[length] == ':');
    }
    const char *home = path ? NULL : own_directory(scratch);
    for (size_t i = 0; home && !path && i < COUNT_OF(places); i++)
        path = if_present(scratch, home, strlen(home), places[i], name);
    return path;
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
