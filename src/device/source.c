#include "device/source.h"

#include "base/numbers.h"
#include "base/system.h"

#include <stdlib.h>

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

const char *shipped_file(pool *owner, const char *name, settle_error *error) {
    const char *directory = shipped_directory(owner),
               *path = directory ? pool_format(owner, "%s/%s", directory, name) : NULL;
    if (path && file_exists(path))
        return path;
    error_set(error, SETTLE_ERROR_SYSTEM, "kernels.cl.d/%s is not installed", name);
    return NULL;
}

static bool is_kernel_file(const char *name) {
    return name[0] != '.' && (ends_with_any_case(name, ".cl") || ends_with_any_case(name, ".h"));
}

static void add_name(name_list *list, pool *owner, const char *name) {
    if (name && name[0] && pool_grow(owner, list->names, list->count + 1))
        list->names[list->count++] = name;
}

/* A directory of overrides is flat, unless it is laid out as ours is. */
static void add_kernels(name_list *paths, pool *owner, const char *directory, bool nested) {
    const name_list entries = directory_list(owner, directory);
    for (size_t i = 0; i < entries.count; i++)
        if (is_kernel_file(entries.names[i]))
            add_name(paths, owner, pool_format(owner, "%s/%s", directory, entries.names[i]));
    const char *landmark = nested ? pool_format(owner, "%s/common/common.cl", directory) : NULL;
    for (size_t i = 0; landmark && file_exists(landmark) && i < entries.count; i++) {
        const char *folder = pool_format(owner, "%s/%s", directory, entries.names[i]);
        if (folder)
            add_kernels(paths, owner, folder, false);
    }
}

static name_list kernels_in(pool *owner, const char *directory) {
    name_list paths = {0};
    if (directory)
        add_kernels(&paths, owner, directory, true);
    return paths;
}

name_list kernel_overrides(pool *owner, const char *overrides) {
    name_list paths = kernels_in(owner, overrides);
    for (const char *list = environment("SETTLE_KERNEL_PATH"); list && *list;) {
        const size_t length = strcspn(list, ":");
        const char *directory = pool_format(owner, "%.*s", (int)length, list);
        if (directory && length > 0)
            add_kernels(&paths, owner, directory, true);
        list += length + (list[length] == ':');
    }
    return paths;
}

static const char *find(name_list paths, const char *name) {
    for (size_t i = 0; i < paths.count; i++)
        if (same(path_name(paths.names[i]), name))
            return paths.names[i];
    return NULL;
}

bool source_is_replaced(const char *name, const char *overrides) {
    pool scratch = {0};
    const bool replaced = find(kernel_overrides(&scratch, overrides), name) != NULL;
    pool_free(&scratch);
    return replaced;
}

static const char *nearest_name(name_list paths, const char *name) {
    const char *nearest = path_name(paths.names[0]);
    for (size_t i = 1; i < paths.count; i++)
        if (edit_distance(path_name(paths.names[i]), name) < edit_distance(nearest, name))
            nearest = path_name(paths.names[i]);
    return nearest;
}

static bool some_key_names(const settle_options *options, const char *name) {
    for (const option *entry = options->entries; entry < options->entries + options->count; entry++)
        if (entry->value.type == KEY_PATH && same(path_name(entry->value.text), name))
            return true;
    return false;
}

void kernel_overrides_check(const settle_options *solver, warning_list *warnings) {
    const char *overrides = option_text(solver, "kernels");
    if (!overrides)
        return;
    pool scratch = {0};
    const name_list ours = kernels_in(&scratch, shipped_directory(&scratch)),
                    theirs = kernels_in(&scratch, overrides);
    for (size_t i = 0; ours.count > 0 && i < theirs.count; i++) {
        const char *name = path_name(theirs.names[i]);
        if (!find(ours, name) && !some_key_names(solver, name))
            warning_add(
                warnings,
                "solver.kernels: %s replaces no kernel file, and is not used; the nearest is %s",
                name, nearest_name(ours, name));
    }
    if (theirs.count == 0)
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

/* A file that has changed so that an older copy would not fit says so in a comment. */
static long interface_of(const char *source) {
    static const char mark[] = "/* Interface ";
    const char *at = strstr(source, mark);
    return at ? strtol(at + strlen(mark), NULL, 10) : 1;
}

/* The next character that is not in a space or a comment; 0 at the end. */
static int next_of_code(const char **at) {
    for (;;) {
        *at += strspn(*at, " \t\r\n");
        const char *close = starts_with(*at, "/*") ? "*/" : starts_with(*at, "//") ? "\n" : NULL;
        if (!close)
            return **at ? *(*at)++ : '\0';
        const char *end = strstr(*at + 2, close);
        *at = end ? end + strlen(close) : *at + strlen(*at);
    }
}

static bool is_same_code(const char *a, const char *b) {
    for (int own; (own = next_of_code(&a)) == next_of_code(&b);)
        if (!own)
            return true;
    return false;
}

static void check_fit(const char *theirs, const char *their_source, const char *ours, pool *scratch,
                      settle_error *misfit) {
    text our_source = {.owner = scratch};
    if (!file_read(ours, &our_source, NULL))
        return;
    if (interface_of(our_source.data) != interface_of(their_source))
        error_set(
            misfit, SETTLE_ERROR_INPUT,
            "%s was written for another version of settle (it lacks the line /* Interface %ld */); "
            "copy %s and make your changes again",
            theirs, interface_of(our_source.data), ours);
    else if (ends_with_any_case(ours, "_shared.h") && !is_same_code(our_source.data, their_source))
        error_set(misfit, SETTLE_ERROR_INPUT,
                  "%s differs from %s, whose structures are also compiled into settle itself; "
                  "remove it, or build settle with your changes",
                  theirs, ours);
}

static bool check_renamed(name_list theirs, settle_error *error) {
    static const char *const renamed[][2] = {{"ladder.cl", "inertia.cl"},
                                             {"graph_ladder.cl", "graph_inertia.cl"}};
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (find(theirs, renamed[i][0]))
            return fail_input(
                error,
                "%s was written for another version of settle; copy %s, which has taken "
                "its place, and make your changes again",
                find(theirs, renamed[i][0]), renamed[i][1]);
    return true;
}

bool source_join(text *out, const char *const *files, const char *overrides, settle_error *misfit,
                 settle_error *error) {
    if (overrides && !file_exists(overrides))
        return fail_input(error, "solver.kernels: there is no directory %s", overrides);
    pool *scratch = out->owner;
    const name_list shipped = kernels_in(scratch, shipped_directory(scratch)),
                    replacements = kernel_overrides(scratch, overrides);
    if (!pool_ok(scratch, error) || !check_renamed(replacements, error))
        return false;
    for (; *files; files++) {
        if (!**files)
            continue;
        const char *ours = find(shipped, *files), *theirs = find(replacements, *files);
        const char *path = strchr(*files, '/') ? *files : theirs ? theirs : ours;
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
        if (theirs && ours)
            check_fit(theirs, out->data + start, ours, scratch, misfit);
    }
    return pool_ok(scratch, error);
}
