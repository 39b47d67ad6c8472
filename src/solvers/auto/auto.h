/* The solver kind `auto`: exact where that is quick, else the model's usual solver. */
#ifndef SETTLE_SOLVERS_AUTO_AUTO_H
#define SETTLE_SOLVERS_AUTO_AUTO_H

#include "solve/solver.h"

#define AUTOMATIC "auto"

/* Whether there is a choice, given the usual solver's options: a key of BP's own asks for BP. */
bool automatic_has_choice(model_kind model, const settle_options *usual);
/* With several samples of evidence, every one must be quick; model->graph.observed is overwritten.
 */
bool automatic_is_exact(settle_model *model, bool *exact, settle_error *error);
/* The exact solver's options, with those that it shares with the usual one. */
settle_options *automatic_exact_options(const settle_options *usual, settle_error *error);

#endif
