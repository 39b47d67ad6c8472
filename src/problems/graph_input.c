#include "problems/graph_input.h"

#include "base/limits.h"
#include "base/numbers.h"

#include <math.h>

bool input_edges(const settle_model *model, const char *name, edge_columns columns,
                 matrix_file *out, pool *scratch, settle_error *error) {
    if (!input_is_array(model, name))
        return matrix_table_read(option_text(model->options, name), TABLE_EDGES, columns, out,
                                 error);
    ndarray array;
    if (!input_array(model, name, &array, scratch, error))
        return false;
    if (array.shape[0] > MAX_PAIRS)
        return fail_input(error, "%s: it is %s, and the limit is %d edges", array.name,
                          ndarray_shape(&array).text, MAX_PAIRS);
    if (!ndarray_check_finite(&array, error))
        return false;
    const size_t width = array.rank == 2 ? array.shape[1] : 0;
    if (!columns.count)
        columns = (edge_columns){width >= 3 ? 3 : 2, {0, 1, 2}};
    for (size_t i = 0; i < columns.count; i++)
        if (columns.at[i] >= width)
            return fail_input(error, "%s: it is %s, and edges need a column %zu", array.name,
                              ndarray_shape(&array).text, columns.at[i]);
    const double most = fmin(MAX_VARIABLES, MAX_UNLISTED + (double)array.count);
    for (size_t row = 0; row < array.count; row += width) {
        const double a = ndarray_at(&array, row + columns.at[0]),
                     b = ndarray_at(&array, row + columns.at[1]);
        if (fmin(a, b) < 0 || fmax(a, b) >= most || a != floor(a) || b != floor(b))
            return fail_input(error,
                              "%s: the nodes in row %zu must be whole numbers from 0 to %.0f",
                              array.name, row / width, most - 1);
        const float weight =
            columns.count == 3 ? (float)ndarray_at(&array, row + columns.at[2]) : 1;
        if (!matrix_add_pair(out, (weighted_pair){(uint32_t)a, (uint32_t)b, weight}, error))
            return false;
        out->size = size_max(out->size, (size_t)fmax(a, b) + 1);
    }
    return true;
}
