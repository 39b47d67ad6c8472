#include "problems/codes/check_matrix.h"

#include "base/files.h"
#include "base/limits.h"
#include "io/codes/alist.h"
#include "io/codes/qc.h"

#include <math.h>

const key sparse_check_keys[] = {
    {"shape", KEY_LIST | KEY_INTEGER,
     .help = "checks and bits; the array then lists the ones of a sparse matrix, as rows of check "
             "and bit",
     .min = 1, .max = MAX_VARIABLES},
    {0},
};

static bool read_dense(settle_model *model, const char *name, code_model *code, pool *scratch,
                       settle_error *error) {
    ndarray matrix;
    if (!input_array(model, name, &matrix, scratch, error))
        return false;
    const size_t fewest_rows = model->kind == MODEL_FAULTS ? 0 : 1;
    if (matrix.rank != 2 || matrix.shape[0] < fewest_rows || matrix.shape[1] == 0 ||
        matrix.shape[1] > MAX_PAIRS || matrix.count > MAX_PAIRS)
        return fail_input(error, "%s: it is %s, and must be checks x bits, with at most %d items",
                          matrix.name, ndarray_shape(&matrix).text, MAX_PAIRS);
    *code = (code_model){(uint32_t)matrix.shape[1], (uint32_t)matrix.shape[0],
                         .first_bit = pool_array(&model->memory, uint32_t, matrix.shape[0] + 1)};
    for (size_t i = 0, edges = 0; i < matrix.count; i++) {
        const double entry = ndarray_at(&matrix, i);
        if (entry != 0 && entry != 1)
            return fail_input(error, "%s: the item at %s is %g, not 0 or 1", matrix.name,
                              ndarray_place(&matrix, i).text, entry);
        pool_grow(&model->memory, code->bit_of, edges + 1);
        if (!pool_ok(&model->memory, error))
            return false;
        code->bit_of[edges] = (uint32_t)(i % code->bits);
        edges += entry == 1;
        code->first_bit[i / code->bits + 1] = (uint32_t)edges;
    }
    return true;
}

static bool read_ones(settle_model *model, code_model *code, pool *scratch, settle_error *error) {
    const option_value *shape = option_get(model->options, "shape");
    ndarray ones;
    if (shape->count != 2 || !input_is_array(model, "file"))
        return fail_input(error, "problem.shape is checks and bits, and goes with an array");
    if (!input_array(model, "file", &ones, scratch, error))
        return false;
    if (ones.count == 0)
        return fail_input(error, "%s: the matrix has no ones", ones.name);
    if (ones.rank != 2 || ones.shape[1] != 2 || ones.shape[0] > MAX_PAIRS)
        return fail_input(error, "%s: it is %s, and must have 1 to %d rows of check and bit",
                          ones.name, ndarray_shape(&ones).text, MAX_PAIRS);
    const size_t count = ones.shape[0];
    uint32_t *place[] = {pool_array(scratch, uint32_t, count),
                         pool_array(scratch, uint32_t, count)};
    if (!pool_ok(scratch, error))
        return false;
    for (size_t i = 0; i < ones.count; i++) {
        const double index = ndarray_at(&ones, i), size = shape->list[i % 2];
        if (!(index >= 0 && index < size && index == floor(index)))
            return fail_input(error, "%s: the item at %s must be a whole number from 0 to %.0f",
                              ones.name, ndarray_place(&ones, i).text, size - 1);
        place[i % 2][i / 2] = (uint32_t)index;
    }
    *code = (code_model){.checks = (uint32_t)shape->list[0], .bits = (uint32_t)shape->list[1]};
    return code_from_ones(code, &model->memory, place[0], place[1], count, error) ||
           fail_within(error, "%s: ", ones.name);
}

bool matrix_of_checks(settle_model *model, const char *name, code_model *code, pool *scratch,
                      settle_error *error) {
    if (same(name, "file") && option_get(model->options, "shape")->type)
        return read_ones(model, code, scratch, error);
    if (input_is_array(model, name))
        return read_dense(model, name, code, scratch, error);
    const text_source file = input_text(model, name);
    return (path_has_extension(file.path, ".qc") ? qc_read : alist_read)(file, code, &model->memory,
                                                                         error);
}
