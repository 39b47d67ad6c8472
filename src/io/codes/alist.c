#include "io/codes/alist.h"

#include "base/limits.h"
#include "base/numbers.h"
#include "io/text/scanner.h"

#include <stdlib.h>

/* The columns, or the rows. */
typedef struct {
    const char *name;
    uint32_t count, widest;
    uint32_t *first, *members;
} side;

static bool read_degrees(scanner *in, side *own, pool *owner) {
    if (!scanner_can_hold(in, own->count, 1, "degrees"))
        return false;
    own->first = pool_array(owner, uint32_t, (size_t)own->count + 1);
    if (!pool_ok(owner, in->error))
        return false;
    for (uint32_t i = 0, degree = 0; i < own->count; i++) {
        if (!scan_count(in, "a degree", 0, own->widest, &degree))
            return false;
        if ((size_t)own->first[i] + degree > MAX_PAIRS)
            return scanner_fail(in, "the code has more than the limit of %d ones", MAX_PAIRS);
        own->first[i + 1] = own->first[i] + degree;
    }
    return true;
}

static void skip_padding(scanner *in) {
    for (scanner next = *in;
         !scanner_at_end(&next) && scan_word(&next, "") && scanned_word_is(&next, "0");)
        *in = next;
}

/* Each list is left sorted. With `other`, every entry must be there too. */
static bool read_lists(scanner *in, side *own, uint32_t range, const side *other, pool *owner) {
    if (!scanner_can_hold(in, own->first[own->count], 1, "entries"))
        return false;
    own->members = pool_array(owner, uint32_t, own->first[own->count]);
    if (!pool_ok(owner, in->error))
        return false;
    for (uint32_t i = 0; i < own->count; i++) {
        uint32_t *list = own->members + own->first[i];
        const uint32_t degree = own->first[i + 1] - own->first[i];
        for (uint32_t j = 0; j < degree; j++) {
            if (!scan_count(in, "an entry of a list", 0, range, &list[j]))
                return false;
            if (list[j]-- == 0)
                return scanner_fail(in,
                                    "%s %u has degree %u, and lists only %u (entries count from 1)",
                                    own->name, i + 1, degree, j);
            if (other && !bsearch(&i, other->members + other->first[list[j]],
                                  other->first[list[j] + 1] - other->first[list[j]], sizeof i,
                                  compare_counts))
                return scanner_fail(in, "row %u lists column %u, which does not list that row",
                                    i + 1, list[j] + 1);
        }
        qsort(list, degree, sizeof *list, compare_counts);
        for (uint32_t j = 1; j < degree; j++)
            if (list[j] == list[j - 1])
                return scanner_fail(in, "%s %u lists %u twice", own->name, i + 1, list[j] + 1);
        skip_padding(in);
    }
    return true;
}

static bool read_code(scanner *in, code_model *code, pool *owner, pool *scratch) {
    side columns = {.name = "column"}, rows = {.name = "row"};
    if (!scan_count(in, "the number of bits", 1, MAX_VARIABLES, &columns.count) ||
        !scan_count(in, "the number of checks", 1, MAX_VARIABLES, &rows.count) ||
        !scan_count(in, "the largest column degree", 1, rows.count, &columns.widest) ||
        !scan_count(in, "the largest row degree", 1, columns.count, &rows.widest) ||
        !read_degrees(in, &columns, scratch) || !read_degrees(in, &rows, owner))
        return false;
    if (columns.first[columns.count] != rows.first[rows.count])
        return scanner_fail(in, "the column degrees add up to %u, and the row degrees to %u",
                            columns.first[columns.count], rows.first[rows.count]);
    if (!read_lists(in, &columns, rows.count, NULL, scratch) ||
        !read_lists(in, &rows, columns.count, &columns, owner))
        return false;
    *code = (code_model){columns.count, rows.count, rows.first, rows.members, .llr = NULL};
    return scanner_finish(in, "the last row");
}

bool alist_read(text_source source, code_model *code, pool *owner, settle_error *error) {
    pool scratch = {0};
    scanner in;
    const bool ok =
        scanner_open(&in, &scratch, source, error) && read_code(&in, code, owner, &scratch);
    pool_free(&scratch);
    return ok;
}
