/* A parity-check code from a file or an array. */
#include "base/files.h"
#include "base/limits.h"
#include "io/alist.h"
#include "io/qc.h"
#include "problems/frames.h"

#include <math.h>

static const key keys[] = {
    {"file", KEY_PATH,
     .help = "the parity-check matrix: an .alist, a .qc, or a .npy of checks x bits",
     .required = true},
    {"layout", KEY_CHOICE,
     .help = "which comes first in the file; left out, an .alist with more checks than bits may be "
             "turned, with a warning",
     .choices = "bits_first|checks_first"},
    {"shape", KEY_LIST | KEY_INTEGER,
     .help = "checks and bits; the array then lists the ones of a sparse matrix, as rows of check "
             "and bit",
     .min = 1, .max = MAX_VARIABLES},
    {0},
};

static bool read_dense(settle_model *model, pool *scratch, settle_error *error) {
    code_model *code = &model->code;
    ndarray matrix;
    if (!input_array(model, "file", &matrix, scratch, error))
        return false;
    if (matrix.rank != 2 || matrix.count == 0 || matrix.count > MAX_PAIRS)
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

static bool read_ones(settle_model *model, pool *scratch, settle_error *error) {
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
    model->code =
        (code_model){.checks = (uint32_t)shape->list[0], .bits = (uint32_t)shape->list[1]};
    return code_from_ones(&model->code, &model->memory, place[0], place[1], count, error) ||
           fail_within(error, "%s: ", ones.name);
}

/* MacKay's .alist has the bits first, and Radford Neal's the checks. A code may have more checks
 * than bits, but then its rank is well below its bits; that of a transposed code is nearly all of
 * them. LLRs settle the matter by their number. */
static bool looks_transposed(const code_model *code, const ndarray *llr, bool *transposed,
                             settle_error *error) {
    uint32_t rank = 0;
    if (!llr->rank && !code_rank(code, &rank, error))
        return false;
    *transposed = llr->rank ? llr->shape[llr->rank - 1] == code->checks : rank > 0.75 * code->bits;
    return true;
}

static bool orient(settle_model *model, const ndarray *llr, settle_error *error) {
    code_model *code = &model->code;
    const bool array = input_is_array(model, "file");
    const char *layout = option_text(model->options, "layout");
    if (code->blocks.size)
        return !layout || fail_input(error, "problem.layout is not for a .qc file");
    bool transposed = layout && !same(layout, array ? "checks_first" : "bits_first");
    if (!layout && code->checks > code->bits) {
        if (!array && !looks_transposed(code, llr, &transposed, error))
            return false;
        if (transposed || !llr->rank)
            warning_add(&model->warnings,
                        "%s: as written it has more checks than bits, and is taken as %u checks on "
                        "%u bits; problem.layout says which come first",
                        input_name(model, "file"), transposed ? code->bits : code->checks,
                        transposed ? code->checks : code->bits);
    }
    return !transposed || code_transpose(code, &model->memory, error);
}

static bool read_matrix(settle_model *model, pool *scratch, settle_error *error) {
    if (option_get(model->options, "shape")->type)
        return read_ones(model, scratch, error);
    if (input_is_array(model, "file"))
        return read_dense(model, scratch, error);
    const char *path = input_name(model, "file");
    return (path_has_extension(path, ".qc") ? qc_read : alist_read)(path, &model->code,
                                                                    &model->memory, error);
}

static bool load(settle_model *model, pool *scratch, settle_error *error) {
    ndarray llr = {0};
    return read_matrix(model, scratch, error) &&
           (!input_given(model, "llr") || input_array(model, "llr", &llr, scratch, error)) &&
           orient(model, &llr, error) && frames_load(model, llr, scratch, error);
}

const problem_kind ldpc_problem = {"ldpc",
                                   "decoding a parity-check code",
                                   (const key *const[]){keys, frame_keys, beta_keys, NULL},
                                   .model = MODEL_CODE,
                                   .solver_defaults = "max_iterations=100",
                                   .load = load};
