/* A parity-check code from a file or an array. */
#include "problems/codes/check_matrix.h"
#include "problems/codes/frames.h"

static const key keys[] = {
    {"file", KEY_PATH,
     .help = "the parity-check matrix: an .alist, a .qc, or a .npy of checks x bits",
     .required = true},
    {"layout", KEY_CHOICE,
     .help = "which comes first in the file; left out, an .alist with more checks than bits may be "
             "turned, with a warning",
     .choices = "bits_first|checks_first"},
    {0},
};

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

static bool load(settle_model *model, pool *scratch, settle_error *error) {
    ndarray llr = {0};
    return matrix_of_checks(model, "file", &model->code, scratch, error) &&
           (!input_given(model, "llr") || input_array(model, "llr", &llr, scratch, error)) &&
           orient(model, &llr, error) && frames_load(model, llr, scratch, error);
}

const problem_kind ldpc_problem = {
    "ldpc",
    "decoding a parity-check code",
    (const key *const[]){keys, sparse_check_keys, frame_keys, text_keys, beta_keys, NULL},
    .model = MODEL_CODE,
    .solver_defaults = "max_iterations=100",
    .load = load};
