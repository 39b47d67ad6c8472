#include "solvers/auto/audit.h"

#include "base/numbers.h"

enum {
    PROBES = 512,      /* variables whose loops are traced, roughly */
    PROBE_REACH = 256, /* the most variables in one trace, */
    PROBE_LINKS = 4096 /* and the most links */
};

static const double FAINT = 1e-3; /* a correlation along a path that is followed no further */
/* An error passes on to the neighbours, and comes back. That multiplies it by at most this. */
static const double MOST_FEEDBACK = 4;
/* A cluster's chance is taken with all else held, so a sound belief may be this many times less. */
static const double FAR_LESS = 8;

typedef struct {
    const link_graph *graph;
    const float *marginals;
    float *errors;

    /* By variable. */
    int32_t *labels, *rival; /* the likeliest state, and the next likeliest */
    float *minor_chance;     /* the chance of the likeliest state or of the rest, if that is less */
    float *total_correlation; /* the sum of its correlations with its neighbours */
    float *reach;             /* its correlation with the root of the trace under way, or 0 */
    uint32_t *depth;          /* its links from that root */
    uint32_t *queue;
    uint32_t *traced_from; /* by factor: the last root whose trace crossed it, plus 1 */
    double *scores;        /* by state */
} auditor;

static const float *belief_of(const auditor *self, uint32_t variable) {
    const landscape *land = &self->graph->land;
    return self->marginals +
           (land->reduced ? land->reduced->first_state[variable] : (size_t)variable * land->widest);
}

static void read_beliefs(auditor *self) {
    const landscape *land = &self->graph->land;
    for (uint32_t v = 0; v < self->graph->variables; v++) {
        const float *belief = belief_of(self, v);
        int32_t best = 0, next = 0;
        for (int32_t k = 1; k < (int32_t)land_states(land, v); k++) {
            next = belief[k] > belief[best] ? best : k == 1 || belief[k] > belief[next] ? k : next;
            best = belief[k] > belief[best] ? k : best;
        }
        self->labels[v] = best;
        self->rival[v] = next;
        self->minor_chance[v] = belief[best] < 0.5F ? belief[best]
                                : belief[best] < 1  ? 1 - belief[best]
                                                    : 0;
    }
}

/* Of two bits with the chances p and q, whose log odds ratio is w. */
static float correlation_of_bits(float p, float q, float w) {
    const float like = w < 0 ? 1 - q : q, a = p * (1 - like), b = like * (1 - p),
                sum = 1 / (expf(fabsf(w)) - 1 + 1e-12F) + a + b;
    return a * b > 0 ? copysignf(2 * sqrtf(a * b) / (sum + sqrtf(fabsf(sum * sum - 4 * a * b))), w)
                     : 0;
}

/* A variable counts as one bit: whether it has its likeliest state. With more than two states the
 * next likeliest does not stand for all the rest, so a pair is taken to be at least half as tightly
 * tied as its table allows. */
static float correlation(const auditor *self, uint32_t v, factor_link link) {
    const link_graph *graph = self->graph;
    const int32_t own[] = {self->labels[v], self->rival[v]},
                  others[] = {self->labels[link.other], self->rival[link.other]};
    double w = link_cross_ratio(graph, v, link, own, others);
    if (land_states(&graph->land, v) > 2 || land_states(&graph->land, link.other) > 2)
        w = fmax(fabs(w), link_coupling(graph, link.factor) / 2);
    return correlation_of_bits(self->minor_chance[v], self->minor_chance[link.other], (float)w);
}

/* Returns whether the couplings are weak. One of w moves a variable by at most tanh(w / 4). */
static bool add_up_correlations(auditor *self) {
    const link_graph *graph = self->graph;
    float *influence = self->reach;
    bool weak = true;
    for (uint32_t v = 0; v < graph->variables; v++) {
        for (const factor_link *link = graph->links, *end = link + link_graph_links(graph, v);
             link < end; link++) {
            if (link->other < v)
                continue;
            const float own = fabsf(correlation(self, v, *link)),
                        most =
                            weak
                                ? 2 / (1 + expf(-(float)link_coupling(graph, link->factor) / 2)) - 1
                                : 1;
            self->total_correlation[v] += own;
            self->total_correlation[link->other] += own;
            influence[v] += most;
            influence[link->other] += most;
        }
        weak &= influence[v] < 1;
        influence[v] = 0;
    }
    return weak;
}

typedef struct {
    double error, log_z; /* of one variable: the error of its belief, and its share of ln Z's */
} loop_effect;

/* Spreads out from a root. Wherever two paths meet, they close a loop. One whose correlations
 * multiply to r moves a belief b by r (1 - 2 b), and adds r to ln Z, which its variables share. */
static loop_effect trace_loops(auditor *self, uint32_t root) {
    const link_graph *graph = self->graph;
    size_t count = 0, crossed = 0;
    double loops = 0, log_z = 0;
    self->depth[root] = 0;
    self->reach[self->queue[count++] = root] = 1;
    for (size_t next = 0; next < count && crossed < PROBE_LINKS; next++) {
        const uint32_t v = self->queue[next];
        const size_t links = link_graph_links(graph, v);
        for (const factor_link *link = graph->links; link < graph->links + links; link++) {
            if (self->traced_from[link->factor] == root + 1)
                continue;
            const float reach = self->reach[v] * correlation(self, v, *link);
            const double closed = reach * self->reach[link->other];
            loops += closed;
            log_z += closed / (self->depth[v] + 1 + self->depth[link->other]);
            if (self->reach[link->other] == 0 && fabsf(reach) > FAINT &&
                count < PROBE_REACH + links) {
                self->reach[self->queue[count++] = link->other] = reach;
                self->depth[link->other] = self->depth[v] + 1;
            }
        }
        for (size_t i = 0; i < links; i++)
            self->traced_from[graph->links[i].factor] = root + 1;
        crossed += links;
    }
    while (count > 0)
        self->reach[self->queue[--count]] = 0;
    return (loop_effect){fabs(loops) * fmax(1 - 2 * self->minor_chance[root], 0.25) /
                             fmax(1 - self->total_correlation[root] / 2, 1 / MOST_FEEDBACK),
                         log_z};
}

static double probe_weight(const auditor *self, uint32_t variable) {
    const double total_correlation = self->total_correlation[variable];
    return total_correlation * total_correlation * total_correlation;
}

/* Only between two bits is a link's correlation the true one, with its sign. */
static bool has_true_correlations(const link_graph *graph) {
    const reduced_graph *reduced = graph->land.reduced;
    return graph->land.widest == 2 &&
           (reduced ? reduced->widest_scope <= 2 + 2 && !reduced->has_zeros
                    : isfinite(*graph->coupling));
}

/* Variables are probed in proportion to their weight, and the others' errors are taken to be in
 * the same ratio to theirs. The gain of ln Z counts as far as it stands out of the probes' noise.
 */
static void estimate_loops(auditor *self, audit *found) {
    const uint32_t variables = self->graph->variables;
    double total = 0, due = 0.5, ratios = 0, probes = 0, gain = 0, variance = 0;
    for (uint32_t v = 0; v < variables; v++)
        total += probe_weight(self, v);
    for (uint32_t v = 0; total > 0 && v < variables; v++) {
        const double chance = probe_weight(self, v) * PROBES / total;
        self->errors[v] = NAN;
        due += chance < 1 ? chance : 1;
        if (due < 1)
            continue;
        due -= 1;
        const loop_effect effect = trace_loops(self, v);
        const double represented = fmax(1 / chance, 1), part = effect.log_z * represented;
        gain += part;
        variance += part * part * (1 - 1 / represented);
        found->log_z_gross += fabs(part);
        self->errors[v] = (float)effect.error;
        ratios += self->errors[v] / probe_weight(self, v);
        probes++;
    }
    for (uint32_t v = 0; v < variables; v++)
        if (isnan(self->errors[v]))
            self->errors[v] = (float)(probe_weight(self, v) * ratios / probes);
    if (has_true_correlations(self->graph) && gain * gain > 9 * variance)
        found->log_z_gain = gain - 9 * variance / gain;
}

/* Each variable in turn takes its best state, unless no neighbour has moved since its last turn. */
static void improve_rival(auditor *self) {
    enum { SWEEPS = 3 };
    const link_graph *graph = self->graph;
    float *at_rest = self->reach;
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (uint32_t v = 0; v < graph->variables; v++) {
            if (at_rest[v] > 0 || (sweep > 0 && self->rival[v] == self->labels[v]))
                continue;
            link_graph_local_scores(graph, v, self->rival, self->scores);
            const size_t best = largest_of(self->scores, land_states(&graph->land, v));
            at_rest[v] = 1;
            if (self->scores[best] <= self->scores[self->rival[v]])
                continue;
            self->rival[v] = (int32_t)best;
            for (size_t i = link_graph_links(graph, v); i-- > 0;)
                at_rest[graph->links[i].other] = 0;
        }
}

/* Gives a variable its rival label, and returns what the score gains. */
static double switch_label(auditor *self, uint32_t variable) {
    const int32_t before = self->labels[variable];
    link_graph_local_scores(self->graph, variable, self->labels, self->scores);
    self->labels[variable] = self->rival[variable];
    return self->scores[self->rival[variable]] - self->scores[before];
}

/* Lists the variables whose two labels differ and that are joined to `root`, and marks them. */
static size_t list_cluster(auditor *self, uint32_t root) {
    const link_graph *graph = self->graph;
    size_t count = 0;
    self->reach[self->queue[count++] = root] = -1;
    for (size_t next = 0; next < count; next++)
        for (size_t i = link_graph_links(graph, self->queue[next]); i-- > 0;) {
            const uint32_t other = graph->links[i].other;
            if (self->labels[other] != self->rival[other] && self->reach[other] >= 0)
                self->reach[self->queue[count++] = other] = -1;
        }
    return count;
}

/* The rival labels that have held differ from BP's in separate clusters. Each has about the chance
 * that its score gives it, and where BP allows it far less, BP has missed it. */
static void estimate_clusters(auditor *self) {
    const link_graph *graph = self->graph;
    improve_rival(self);
    for (uint32_t root = 0; root < graph->variables; root++) {
        if (self->labels[root] == self->rival[root])
            continue;
        const uint32_t *end = self->queue + list_cluster(self, root);
        double gain = 0;
        for (const uint32_t *v = self->queue; v < end; v++)
            gain += switch_label(self, *v);
        const double chance = 1 / (1 + exp(-gain));
        for (const uint32_t *v = self->queue; v < end; v++) {
            const float *belief = belief_of(self, *v);
            self->errors[*v] += (float)fmax(chance - FAR_LESS * belief[self->rival[*v]], 0);
        }
    }
}

bool audit_beliefs(const link_graph *graph, const float *marginals, float *errors, audit *found,
                   settle_error *error) {
    const uint32_t variables = graph->variables;
    pool scratch = {0};
    auditor self = {graph,
                    marginals,
                    errors,
                    pool_array(&scratch, int32_t, variables),
                    pool_array(&scratch, int32_t, variables),
                    pool_array(&scratch, float, variables),
                    pool_array(&scratch, float, variables),
                    pool_array(&scratch, float, variables),
                    pool_array(&scratch, uint32_t, variables),
                    pool_array(&scratch, uint32_t, variables),
                    pool_array(&scratch, uint32_t, graph->land.factors),
                    pool_array(&scratch, double, graph->land.widest)};
    const bool ok = pool_ok(&scratch, error);
    *found = (audit){0};
    if (ok) {
        read_beliefs(&self);
        found->is_weak = add_up_correlations(&self);
        estimate_loops(&self, found);
        if (!found->is_weak)
            estimate_clusters(&self);
    }
    for (uint32_t v = 0; ok && v < variables; v++) {
        errors[v] = errors[v] < 0.5F ? errors[v] : 0.5F;
        found->mean += errors[v] / (double)variables;
        found->largest = errors[v] > found->largest ? errors[v] : found->largest;
    }
    pool_free(&scratch);
    return ok;
}
