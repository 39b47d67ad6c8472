#include "io/graphs/matrix.h"

#include "base/limits.h"
#include "base/numbers.h"
#include "io/text/scanner.h"

#include <math.h>

typedef struct {
    bool coordinate, pattern, symmetric;
} banner;

static bool read_banner(scanner *in, banner *out) {
    if (!scan_word(in, "%%MatrixMarket"))
        return false;
    if (!scanned_word_is(in, "%%MatrixMarket") && !scanned_word_is(in, "%MatrixMarket"))
        return scanner_fail(in, "a Matrix Market file starts with %%%%MatrixMarket");
    if (!scan_word(in, "\"matrix\"") || !scan_word(in, "the format"))
        return false;
    out->coordinate = scanned_word_is(in, "coordinate");
    if (!out->coordinate && !scanned_word_is(in, "array"))
        return scanner_fail(in, "the format must be coordinate or array");
    if (!scan_word(in, "the field"))
        return false;
    out->pattern = out->coordinate && scanned_word_is(in, "pattern");
    if (!out->pattern && !scanned_word_is(in, "real") && !scanned_word_is(in, "integer") &&
        !scanned_word_is(in, "double") && !scanned_word_is(in, "unsigned-integer"))
        return scanner_fail(in, "the field must be real, integer or pattern");
    if (!scan_word(in, "the symmetry"))
        return false;
    out->symmetric = scanned_word_is(in, "symmetric");
    in->comment = '%';
    return out->symmetric || scanned_word_is(in, "general") ||
           scanner_fail(in, "the symmetry must be general or symmetric");
}

static bool scan_value(scanner *in, double *out) {
    return scan_number(in, "a value", out) &&
           (fabs(*out) <= MAX_MAGNITUDE ||
            scanner_fail(in, "the value %g must be finite, and within %g", *out, MAX_MAGNITUDE));
}

static bool read_array(scanner *in, banner kind, matrix_file *out) {
    const size_t n = out->size;
    if (!scanner_can_hold(in, kind.symmetric ? n * (n + 1) / 2 : n * n, 1, "entries"))
        return false;
    out->dense = reals_new(out->owner, size_times(n, n));
    if (!pool_ok(out->owner, in->error))
        return false;
    for (size_t column = 0; column < n; column++)
        for (size_t row = kind.symmetric ? column : 0; row < n; row++) {
            double value = 0;
            if (!scan_value(in, &value))
                return false;
            real_set(&out->dense, row * n + column, value, out->owner);
            if (kind.symmetric)
                real_set(&out->dense, column * n + row, value, out->owner);
        }
    return pool_ok(out->owner, in->error);
}

static bool read_coordinates(scanner *in, banner kind, matrix_file *out) {
    uint32_t count = 0;
    if (!scan_count(in, "the number of entries", 0, MAX_PAIRS, &count) ||
        !scanner_can_hold(in, count, 2, "entries"))
        return false;
    if (out->size > MAX_UNLISTED + 2 * (size_t)count)
        return scanner_fail(
            in, "%zu rows are promised with only %u entries; the limit is %d empty rows", out->size,
            count, MAX_UNLISTED);
    out->meaning = kind.symmetric ? PAIRS_OF_TRIANGLE : PAIRS_OF_MATRIX;
    for (weighted_pair pair = {.value = 1}; count > 0; count--)
        if (!scan_count(in, "a row", 1, out->size, &pair.a) ||
            !scan_count(in, "a column", 1, out->size, &pair.b) ||
            (!kind.pattern && !scan_value(in, &pair.value)) ||
            !matrix_add_pair(out, (weighted_pair){pair.a - 1, pair.b - 1, pair.value}, in->error))
            return false;
    return true;
}

static bool read_matrix(scanner *in, matrix_file *out) {
    banner kind;
    uint32_t rows = 0, cols = 0;
    if (!read_banner(in, &kind) ||
        !scan_count(in, "the number of rows", 1, kind.coordinate ? MAX_VARIABLES : MAX_DENSE,
                    &rows) ||
        !scan_count(in, "the number of columns", 1, MAX_VARIABLES, &cols))
        return false;
    if (rows != cols)
        return scanner_fail(in, "the matrix is %u x %u, and must be square", rows, cols);
    out->size = rows;
    out->first_id = 1;
    return (kind.coordinate ? read_coordinates : read_array)(in, kind, out) &&
           scanner_finish(in, "the last entry");
}

bool matrix_market_read(text_source source, matrix_file *out, settle_error *error) {
    pool scratch = {0};
    scanner in;
    const bool ok = scanner_open(&in, &scratch, source, error) && read_matrix(&in, out);
    pool_free(&scratch);
    return ok;
}
