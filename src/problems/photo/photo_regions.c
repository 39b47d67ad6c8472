#include "problems/photo/photo_regions.h"

#include "problems/photo/label_image.h"
#include "problems/photo/scribbles.h"

typedef struct {
    uint32_t size, first; /* pixels */
    bool marked;
} piece;

/* Enlarging leaves fragments along the boundaries. Each joins the piece before its first pixel. */
static bool merge_fragments(label_image map, const int32_t *marks, double least, pool *scratch,
                            settle_error *error) {
    const size_t pixels = map.rows * map.cols;
    int32_t *groups = pool_copy(scratch, map.labels, pixels, sizeof *groups);
    uint32_t count = 0;
    if (!pool_ok(scratch, error) ||
        !labels_split((label_image){map.rows, map.cols, groups}, &count, error))
        return false;
    piece *pieces = pool_array(scratch, piece, count);
    if (!pool_ok(scratch, error))
        return false;
    for (uint32_t i = 0; i < pixels; i++) {
        piece *own = &pieces[groups[i]];
        own->first = own->size++ ? own->first : i;
        own->marked |= marks && marks[i] >= 0;
    }
    for (size_t i = 1; i < pixels; i++) {
        const piece own = pieces[groups[i]];
        if (own.size < least && !own.marked && own.first > 0)
            map.labels[i] = map.labels[own.first % map.cols ? own.first - 1 : own.first - map.cols];
    }
    return true;
}

/* Gives all pieces with the same scribble one number, which is rarely any work. */
static bool unite_strokes(label_image map, const int32_t *marks, uint32_t *count,
                          settle_result *result, pool *scratch, settle_error *error) {
    const size_t pixels = map.rows * map.cols;
    int32_t *mark_of = pool_array(scratch, int32_t, *count), /* plus 1 */
        *number = pool_array(scratch, int32_t, *count), of_mark[MOST_MARKS + 1] = {0}, next = 0;
    if (!pool_ok(scratch, error))
        return false;
    for (size_t i = 0; i < pixels; i++)
        if (marks[i] >= 0)
            mark_of[map.labels[i]] = marks[i] + 1;
    for (size_t own = 0; own < *count; own++) {
        const int32_t mark = mark_of[own];
        number[own] = mark && of_mark[mark] ? of_mark[mark] - 1 : next++;
        of_mark[mark] = number[own] + 1;
    }
    for (size_t i = 0; i < pixels; i++)
        map.labels[i] = number[map.labels[i]];
    if ((uint32_t)next < *count)
        result_warn(result, "some strokes of one colour could not be connected past the others, so "
                            "their region is in several pieces");
    *count = (uint32_t)next;
    return true;
}

bool photo_regions(const image *photo, const image *small, const int32_t *marks,
                   settle_result *result, settle_error *error) {
    const size_t pixels = photo->rows * photo->cols, fewer = small->rows * small->cols;
    const double crumb = 8.0 * (double)pixels / (double)fewer;
    pool scratch = {0};
    const int32_t *groups =
        pool_copy(&scratch, result_data(result, ARRAY_LABELS), fewer, sizeof *groups);
    const label_image map = {
        photo->rows, photo->cols,
        result_add(result, ARRAY_LABELS, SETTLE_INT32, photo->rows, photo->cols)};
    uint32_t count = 0;
    bool ok = pool_ok(&scratch, error) && pool_ok(&result->memory, error);
    if (ok && fewer < pixels)
        labels_enlarge(groups, small, photo, map.labels);
    else if (ok)
        memcpy(map.labels, groups, pixels * sizeof *groups);
    for (size_t i = 0; ok && marks && i < pixels; i++)
        map.labels[i] = marks[i] < 0 ? map.labels[i] : marks[i];
    ok = ok && (fewer == pixels || merge_fragments(map, marks, crumb, &scratch, error)) &&
         labels_split(map, &count, error) &&
         (!marks || unite_strokes(map, marks, &count, result, &scratch, error));
    result_set(result, FIELD_GROUPS, count);
    pool_free(&scratch);
    return ok;
}
