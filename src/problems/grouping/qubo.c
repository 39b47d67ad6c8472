/* Minimising x'Qx over bits, or the energy of spins in a field, as grouping into two layers.
 *
 * Let s_i = 2 x_i - 1. Either problem is to minimise c + sum_i h_i s_i + sum_{i<j} J_ij s_i s_j,
 * and s_i s_j is 1 within a layer and -1 across. So f = -J, up to a factor; and the field h is the
 * coupling to one more feature, the anchor, which is fixed in layer 1. */
#include "base/limits.h"
#include "problems/grouping/matrix_input.h"

static const key keys[] = {
    {"variables", KEY_CHOICE, "bits",
     "bits are 0 or 1; spins are -1 or 1, and the diagonal is then their field",
     .choices = "bits|spins"},
    {0},
};

/* The energy is the sum of diagonal_i x_i, and of -2 f_ij x_i x_j over i < j. */
typedef struct {
    matrix_file file;
    double *diagonal;
    bool spins;
} quadratic;

/* From the pairs in row i of Q, and over the factor by which those differ from J. */
static double field_of(const quadratic *own, listed_row row, size_t i) {
    double sum = 0;
    for (size_t at = 0; at < row.count; at++)
        sum += listed_value(row, at);
    return own->spins ? own->diagonal[i] / 2 : own->diagonal[i] + sum;
}

static void add_entry(interaction *f, size_t row, size_t column, double value, pool *owner) {
    const uint32_t at = f->first_entry[row + 1];
    f->column[at] = (uint32_t)column;
    real_set(&f->value, at, value, owner);
    f->first_entry[row + 1] += value != 0;
}

/* Replaces the model's interaction, which holds the pairs of Q. */
static bool pose(settle_model *model, const quadratic *own, pool *scratch, settle_error *error) {
    pool *owner = &model->memory;
    interaction *f = &model->affinity, pairs = *f;
    const size_t n = pairs.features, entries = interaction_nonzero_entries(&pairs) + 2 * n + 1;
    if (entries / 2 > MAX_PAIRS)
        return fail_input(error, "a QUBO may have up to %d terms, not %zu", MAX_PAIRS, entries / 2);
    double *field = pool_array(scratch, double, n);
    *f = (interaction){INTERACTION_SPARSE,
                       (uint32_t)(n + 1),
                       2,
                       .first_entry = pool_array(owner, uint32_t, n + 2),
                       .column = pool_array(owner, uint32_t, entries),
                       .value = reals_new(owner, entries),
                       .fixed = pool_array(owner, int32_t, n + 1),
                       .groups_are_given = true};
    if (!pool_ok(owner, error) || !pool_ok(scratch, error))
        return false;
    for (size_t i = 0; i < n; i++) {
        const listed_row row = interaction_listed(&pairs, i);
        field[i] = field_of(own, row, i);
        f->fixed[i] = -1;
        f->first_entry[i + 1] = f->first_entry[i];
        for (size_t at = 0; at < row.count; at++)
            add_entry(f, i, listed_column(row, at), -listed_value(row, at), owner);
        add_entry(f, i, n, -field[i], owner);
    }
    f->fixed[n] = 1;
    f->first_entry[n + 1] = f->first_entry[n];
    for (size_t i = 0; i < n; i++)
        add_entry(f, n, i, -field[i], owner);
    reals_release(&pairs.value, owner);
    pool_release(owner, pairs.column);
    return pool_ok(owner, error);
}

static bool load(settle_model *model, pool *scratch, settle_error *error) {
    quadratic *own = problem_details(model, sizeof *own, error);
    if (!own || !matrix_input_read(model, &own->file, scratch, error))
        return false;
    if (own->file.meaning != PAIRS_OF_TRIANGLE)
        own->file.meaning = PAIRS_OF_MATRIX; /* each edge is one term */
    if (own->file.variables && !option_is(model->options, "variables", own->file.variables))
        return fail_input(error,
                          "%s: its first line says that its variables are %s; set "
                          "problem.variables to \"%s\"",
                          input_name(model, "file"), own->file.variables, own->file.variables);
    own->spins = option_is(model->options, "variables", "spins");
    own->diagonal = pool_array(&model->memory, double, own->file.size);
    if (!pool_ok(&model->memory, error) ||
        !matrix_input_use(model, &own->file, &(matrix_losses){.loops = own->diagonal}, error))
        return false;
    return pose(model, own, scratch, error);
}

/* From the diagonal itself, of which the field may have lost a little. */
static double energy_of(const quadratic *own, const interaction *f, const int32_t *x) {
    double energy = 0;
    for (size_t i = 0; i < own->file.size; i++) {
        const listed_row row = sparse_row(f, i);
        double sum = own->diagonal[i];
        for (size_t at = 0; at < row.count && row.column[at] < i; at++)
            sum -= 2 * listed_value(row, at) * x[row.column[at]];
        energy += sum * x[i];
    }
    return energy;
}

static bool finish(const settle_model *model, const settle_options *solver, settle_result *result,
                   settle_error *error) {
    (void)solver;
    const quadratic *own = model->details;
    const size_t n = own->file.size;
    const int32_t *layers =
        pool_copy(&result->memory, result_data(result, ARRAY_LABELS), n, sizeof *layers);
    int32_t *x = result_add(result, ARRAY_LABELS, SETTLE_INT32, n);
    if (!pool_ok(&result->memory, error))
        return false;
    for (size_t i = 0; i < n; i++)
        x[i] = own->spins ? 2 * layers[i] - 1 : layers[i];
    result_set(result, FIELD_OBJECTIVE, energy_of(own, &model->affinity, x));
    matrix_input_list(&own->file, "value", result);
    return pool_ok(&result->memory, error);
}

const problem_kind qubo_problem = {"qubo",
                                   "minimising x'Qx over bits, or the energy of Ising spins",
                                   (const key *const[]){matrix_file_keys, keys, text_keys, NULL},
                                   .model = MODEL_INTERACTION,
                                   .solver_defaults = "effort=1",
                                   .load = load,
                                   .finish = finish};
