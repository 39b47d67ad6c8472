#include "problems/photo/photo_list.h"

#include "base/files.h"
#include "io/text/headings.h"

/* Headings say which columns hold the photographs and the labels; without any, they are in that
 * order. */
static bool find_columns(table *in, size_t columns[static 2], pool *scratch, settle_error *error) {
    static const char *const photos[] = {"photo", "photograph", "picture", "image", "file", NULL},
                             *const labels[] = {"labels", "label",   "mask",
                                                "truth",  "regions", NULL};
    headings all = {0};
    const bool has_rows = headings_of_first_row(*in, &all, scratch);
    const size_t named[] = {heading_find(&all, 0, photos), heading_find(&all, 0, labels)};
    const bool both = named[0] != NO_COLUMN && named[1] != NO_COLUMN,
               swapped = named[0] == 1 || named[1] == 0;
    columns[0] = both ? named[0] : swapped;
    columns[1] = both ? named[1] : !swapped;
    if (!has_rows)
        return true;
    if (both || !memchr(all.of[0].begin, '.', cell_length(all.of[0])))
        *in = all.body;
    return both || all.count == 2 ||
           fail_input(error,
                      "%s: it has %zu columns, and needs two, or the headings photo and labels",
                      in->file.path, all.count);
}

bool photo_list_read(const char *path, photo_list *out, settle_model *model, settle_error *error) {
    pool *owner = &model->memory;
    const char *directory = path_absolute(owner, NULL, path_directory(owner, path));
    size_t columns[2];
    table in;
    if (!table_open(&in, owner, (text_source){path, model->encoding}, &model->warnings, error) ||
        !find_columns(&in, columns, owner, error))
        return false;
    while (table_next(&in) && pool_grow(owner, out->paths, out->count + 1)) {
        for (size_t column = 0; column < 2; column++) {
            text name = {.owner = owner};
            cell_text(table_cell(&in, columns[column]), &name);
            if (name.length == 0)
                return table_fail(&in,
                                  "a row names a photograph and its labels, and this lacks one");
            const char *file = out->paths[out->count][column] =
                path_absolute(owner, directory, text_string(&name));
            if (file && file_unreadable(file))
                return table_fail(&in, "%s: %s", file, file_unreadable(file));
        }
        out->count++;
    }
    return pool_ok(owner, error) &&
           (out->count > 0 || fail_input(error, "%s: it lists no photographs", path));
}
