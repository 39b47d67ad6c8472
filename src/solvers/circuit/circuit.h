/* An arithmetic circuit: a list of steps on short vectors, the same for every case of a model. A
 * solver writes its method as one, and evaluator.h runs it on many cases at once. The steps are
 * those of circuit_shared.h. A failure to add one shows in `memory`.
 *
 * Its weights are the entries of the graph's tables, then its unaries, then 1 and 0. */
#ifndef SETTLE_SOLVERS_CIRCUIT_CIRCUIT_H
#define SETTLE_SOLVERS_CIRCUIT_CIRCUIT_H

#include "base/arena.h"
#include "circuit/circuit_shared.h"
#include "solve/solver.h"

#define NO_PLACE UINT32_MAX

/* What a batch's cases say of a variable. */
typedef enum { NEVER_SEEN, SOMETIMES_SEEN, ALWAYS_SEEN } presence;

/* All that a circuit depends on, beside the graph's shape and which of its entries are 0. */
typedef struct {
    const factor_graph *graph;
    uint8_t *presences;   /* by variable, as are the next two */
    uint32_t *column;     /* of the cases, or NO_PLACE */
    uint32_t *first_cell; /* of the answers, or NO_PLACE */
    bool counts;
    size_t cases; /* that the work of writing the circuit will be spread over */
} case_pattern;

typedef struct {
    uint32_t at, size; /* in slots */
} vector;

#define ONE ((vector){SLOT_ONE, 1})
#define Z ((vector){SLOT_Z, 1})

/* Term i adds a[i] b[i] to out[i]. A list that is NULL has i itself, or 0 for a vector of one. */
typedef struct {
    size_t count;
    const uint32_t *out, *a, *b;
} term_list;

/* Entries of the weights, moved for each case by the states of some columns that it always has. */
typedef struct {
    const uint32_t *entries;
    uint32_t held;
    const uint32_t (*columns)[2]; /* each with its stride */
} entry_list;

typedef struct {
    pool memory;
    arena slots;
    circuit_step *steps;
    uint32_t *lists;
    size_t step_count, list_size;
    circuit_job job; /* the solver sets its sweeps and their tolerance */
} circuit;

/* It must not move. */
void circuit_start(circuit *out, const factor_graph *graph);
/* Ends one of the runs of steps, and any before it. */
void circuit_end_run(circuit *self, unsigned run);
/* Adds a copy of earlier steps. */
void circuit_repeat(circuit *self, size_t first, size_t end);

vector circuit_take(circuit *self, size_t size);
/* Later steps may write over it. */
void circuit_release(circuit *self, vector done);

/* These write `out`, and return it. */
vector circuit_load(circuit *self, vector out, entry_list from);
vector circuit_mask(circuit *self, vector out, uint32_t column, const uint32_t *states);
vector circuit_sum(circuit *self, vector out, vector a, vector b, term_list terms);
vector circuit_divide(circuit *self, vector out, vector a, vector b);
vector circuit_update(circuit *self, vector out, vector a);
/* The product entry by entry, or its sum if `out` has one slot. `out` may be `a`. */
static inline vector circuit_multiply(circuit *self, vector out, vector a, vector b) {
    return circuit_sum(self, out, a, b, (term_list){.count = a.size > b.size ? a.size : b.size});
}

/* These put out `weights` over their `total`. */
void circuit_report(circuit *self, vector weights, vector total, const uint32_t *cells);
void circuit_count(circuit *self, vector weights, vector total, entry_list of);

static inline size_t first_unary_weight(const factor_graph *graph, uint32_t variable) {
    return graph_entry_count(graph) + graph->first_state[variable];
}
static inline size_t weight_count(const factor_graph *graph) {
    return first_unary_weight(graph, graph->variables) + 2;
}

#endif
