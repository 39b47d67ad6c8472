/* The LDPC and polar codes of 5G, by k and n. */
#include "model/codes/nr.h"

#include "problems/codes/frames.h"

static const key size_keys[] = {
    {"k", KEY_INTEGER, .help = "information bits", .min = 1, .max = 1 << 20, .required = true},
    {"n", KEY_INTEGER, .help = "bits that are sent", .min = 1, .max = 1 << 20, .required = true},
    {0},
};

static const key ldpc_keys[] = {
    {"base_graph", KEY_INTEGER, .help = "if absent, the standard's choice for k and n", .min = 1,
     .max = 2},
    {"redundancy_version", KEY_INTEGER, "0", "where in the codeword the sent bits start", .max = 3},
    {0},
};

static const key polar_keys[] = {
    {"crc", KEY_INTEGER, "0", "bits of a CRC that follow the information: 0, 6, 11, 16 or 24",
     .max = 24},
    {0},
};

static bool load_ldpc(settle_model *model, pool *scratch, settle_error *error) {
    const settle_options *options = model->options;
    const nr_terms terms = {option_count(options, "k"), option_count(options, "n"),
                            option_count(options, "base_graph"),
                            option_count(options, "redundancy_version"), symbol_bits_of(options)};
    if (terms.n % terms.symbol_bits != 0)
        return fail_input(error, "problem.n is %u, which does not fill whole symbols of %u bits",
                          terms.n, terms.symbol_bits);
    return (nr_ldpc_code(&model->code, &model->memory, terms, error) ||
            fail_within(error, "problem.")) &&
           frames_load(model, (ndarray){0}, scratch, error);
}

static bool load_polar(settle_model *model, pool *scratch, settle_error *error) {
    const settle_options *options = model->options;
    return (nr_polar_code(&model->code, &model->memory, option_count(options, "k"),
                          option_count(options, "n"), option_count(options, "crc"), error) ||
            fail_within(error, "problem.")) &&
           frames_load(model, (ndarray){0}, scratch, error);
}

const problem_kind nr_ldpc_problem = {
    "nr_ldpc",
    "the LDPC code of 5G",
    (const key *const[]){size_keys, ldpc_keys, frame_keys, beta_keys, NULL},
    .model = MODEL_CODE,
    .solver_defaults = "max_iterations=20",
    .load = load_ldpc};

const problem_kind polar_problem = {
    "polar",
    "the polar code of 5G",
    (const key *const[]){size_keys, polar_keys, frame_keys, beta_keys, NULL},
    .model = MODEL_CODE,
    .solver_defaults = "max_iterations=100,min_sum.scale=0.9375",
    .load = load_polar};
