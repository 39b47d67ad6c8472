#include "solve/solver.h"

const key solver_keys[] = {
    {"seed", KEY_INTEGER, "1",
     "seeds the solver's random numbers; a config sets it from its own seed", .max = KEY_WHOLE},
    {"tolerance", KEY_NUMBER, "1e-4",
     "the largest residual, or change in a step, that counts as converged", .max = 1},
    {"max_iterations", KEY_INTEGER, "100000", "the most iterations from one start; 0 for no limit",
     .max = 4e9},
    {"max_seconds", KEY_NUMBER, "0", "the longest solve; 0 for no limit", .max = KEY_HUGE},
    {"kernels", KEY_PATH, .help = "a directory whose .cl files replace ours by name"},
    {0},
};
