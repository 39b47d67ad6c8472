/* What solvers do with one factor of a reduced graph, on the host. All values are logs. Arrays that
 * go by a factor's scope hold one variable's states after another's. */
#ifndef SETTLE_VIEWS_FACTOR_H
#define SETTLE_VIEWS_FACTOR_H

#include "views/reduced_graph.h"

#define NO_EDGE UINT32_MAX

/* The message along an edge, from the cavities of its factor's scope, in time linear in the size of
 * a table, of a list of rows or of a Potts factor's variables. `joint` is room to work in. */
void factor_message(const reduced_graph *reduced, uint32_t edge, const double *cavities,
                    bool maximise, double *joint, double *out);
/* Leaves the log weight of each entry, with all cavities, in `joint`. */
void factor_weigh(const reduced_graph *reduced, uint32_t factor, const double *cavities,
                  double *joint);

/* For a plain table, a message takes two steps. First `joint`, by entry, gets the table plus the
 * cavities of the scope, but for that of the edge `except`, which may be NO_EDGE to leave none out.
 */
void factor_join(const reduced_graph *reduced, uint32_t factor, const double *cavities,
                 uint32_t except, double *joint);
/* Then it is summed, or maximised, onto the variable of an edge. */
void factor_project(const reduced_graph *reduced, uint32_t edge, const double *joint, bool maximise,
                    double *out);

/* Marks the states of the scope that have a nonzero entry among the `alive` states of the graph. */
void factor_support(const reduced_graph *reduced, uint32_t factor, const bool *alive,
                    bool *supported);

/* Copies the entries that agree with `held`, which is by variable: a state, or -1 for any. */
void factor_hold(const reduced_graph *reduced, uint32_t factor, const int32_t *held, double *out);
/* Whether the entry of these states, by slot, is one of those. */
bool factor_entry_agrees(const reduced_graph *reduced, uint32_t factor, const uint32_t *states,
                         const int32_t *held);

/* `states` is by slot. */
double factor_entry(const reduced_graph *reduced, size_t factor, const uint32_t *states);
double factor_score(const reduced_graph *reduced, size_t factor, const int32_t *labels);
/* Of all factors and unaries: the log of an assignment's unnormalised probability. */
double assignment_score(const reduced_graph *reduced, const int32_t *labels);

#endif
