#include "problems/photo/photo_list.h"

#include "base/options.h"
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

bool photo_list_read(text_source source, photo_list *out, settle_model *model,
                     settle_error *error) {
    pool *owner = &model->memory;
    const char *directory = path_absolute(owner, NULL, path_directory(owner, source.path));
    size_t columns[2];
    table in;
    if (!table_open(&in, owner, source, &model->warnings, error) ||
        !find_columns(&in, columns, owner, error))
        return false;
    while (table_next(&in) && pool_grow(owner, out->files, out->count + 1)) {
        for (size_t column = 0; column < 2; column++) {
            text name = {.owner = owner};
            cell_text(table_cell(&in, columns[column]), &name);
            if (name.length == 0)
                return table_fail(&in,
                                  "a row names a photograph and its labels, and this lacks one");
            file_source *file = &out->files[out->count][column];
            *file = options_file(model->options, text_string(&name));
            if (file->content.begin)
                continue;
            file->path = path_absolute(owner, directory, file->path);
            if (file->path && file_unreadable(file->path))
                return table_fail(&in, "%s: %s", file->path, file_unreadable(file->path));
        }
        out->count++;
    }
    return pool_ok(owner, error) &&
           (out->count > 0 || fail_input(error, "%s: it lists no photographs", source.path));
}
