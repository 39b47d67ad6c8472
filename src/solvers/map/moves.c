#include "solvers/map/moves.h"

#include "base/numbers.h"
#include "solvers/map/flow.h"

static const double EDGE_WORK = 400, STEP_WORK = 300; /* of setting a move up, and of its flow */
static const size_t MOST_KEPT_FLOWS = 1 << 27;

typedef struct {
    map_search *search;
    const landscape *land;
    pool memory;
    const uint32_t *ends; /* two for each factor */
    uint32_t *kept, *offered;
    double forbidden; /* the cost that stands for a zero: more than all others together */
    flow_network net;
} mover;

static bool mover_init(mover *self, map_search *search, settle_error *error) {
    const landscape *land = &search->land;
    *self = (mover){search, land, .kept = (uint32_t *)search->trial,
                    .forbidden = 2 * (search->range.best - search->range.worst) + 1};
    uint32_t *ends =
        pool_array(&self->memory, uint32_t, land->reduced ? 0 : 2 * (size_t)land->factors);
    self->ends = land->reduced ? land->reduced->variable_of : ends;
    self->offered = pool_array(&self->memory, uint32_t, land->variables);
    for (edge_run run = {0}; ends && !land->reduced && grid_next_run(land->grid, &run);)
        for (size_t i = 0; i < run.count; i++) {
            *ends++ = (uint32_t)(run.from + i);
            *ends++ = (uint32_t)(run.to + i);
        }
    return pool_ok(&self->memory, error);
}

/* A factor's costs, by whether its first variable moves, and its second. */
typedef struct {
    double neither, second, first, both;
} corners;

static inline corners corners_of(const mover *self, uint32_t factor) {
    const uint32_t u = self->ends[2 * (size_t)factor], v = self->ends[2 * (size_t)factor + 1];
    double costs[] = {-land_pair(self->land, factor, self->kept[u], self->kept[v]),
                      -land_pair(self->land, factor, self->kept[u], self->offered[v]),
                      -land_pair(self->land, factor, self->offered[u], self->kept[v]),
                      -land_pair(self->land, factor, self->offered[u], self->offered[v])};
    if (isinf(costs[0] + costs[1] + costs[2] + costs[3])) {
        const double least = fmin(fmin(costs[0], costs[1]), fmin(costs[2], costs[3]));
        for (size_t i = 0; i < COUNT_OF(costs); i++)
            costs[i] = isinf(costs[i]) ? self->forbidden : costs[i] - least;
    }
    return (corners){costs[0], costs[1], costs[2], costs[3]};
}

/* What the two variables pay for not moving together. A cut needs it to be at least 0. */
static double attraction(corners costs) {
    return (costs.first - costs.neither) + (costs.second - costs.both);
}

/* Splits a factor between its two nodes and two arcs, with as near as may be `shift` moved from the
 * second node to the first. Where the factor repels, moving one alone is made dearer until it does
 * not; that is returned. Staying costs what it did, so the move can still only gain. */
static double add_factor(mover *self, uint32_t factor, double shift) {
    corners costs = corners_of(self, factor);
    const double pull = attraction(costs), raised = pull < 0 ? -pull / 2 : 0,
                 most = costs.first + raised - costs.neither,
                 least = costs.both - costs.second - raised,
                 wanted = (costs.both - costs.neither) / 2 + shift,
                 own = wanted > most    ? most
                       : wanted < least ? least
                                        : wanted;
    flow_arc *out = &self->net.arcs[self->net.arc_of[factor]];
    self->net.nodes[self->ends[2 * (size_t)factor]].cost += own;
    self->net.nodes[self->ends[2 * (size_t)factor + 1]].cost += costs.both - costs.neither - own;
    out->capacity = own - least;
    self->net.arcs[out->reverse].capacity = most - own;
    return raised;
}

typedef struct {
    double gain, raised;
} move_outcome;

/* `shifts`, by factor, are where the last such move's flow ended; they spare the next most of its
 * work. They may be NULL. */
static move_outcome move(mover *self, float *shifts) {
    const landscape *land = self->land;
    flow_network *net = &self->net;
    move_outcome out = {0};
    for (uint32_t v = 0; v < land->variables; v++)
        net->nodes[v].cost =
            land_unary(land, v, self->kept[v]) - land_unary(land, v, self->offered[v]);
    for (uint32_t factor = 0; factor < land->factors; factor++) {
        out.raised += add_factor(self, factor, shifts ? shifts[factor] : 0);
        if (shifts)
            shifts[factor] = (float)(shifts[factor] - net->arcs[net->arc_of[factor]].capacity);
    }
    net->steps = 0;
    out.gain = -flow_solve(net, self->search->watch);
    for (uint32_t factor = 0; shifts && factor < land->factors; factor++)
        shifts[factor] = (float)(shifts[factor] + net->arcs[net->arc_of[factor]].capacity);
    for (uint32_t v = 0; v < land->variables; v++)
        self->kept[v] = net->nodes[v].tree == MOVES ? self->offered[v] : self->kept[v];
    return out;
}

static double work_of_move(const mover *self) {
    return EDGE_WORK * ((double)self->land->factors + self->land->variables) +
           STEP_WORK * self->net.steps;
}

/* Has each variable keep its first live state and be offered its last. False if one has three. */
static bool offer_the_other(mover *self) {
    for (uint32_t v = 0; v < self->land->variables; v++)
        for (uint32_t k = 0, live = 0; k < land_states(self->land, v); k++) {
            if (isinf(land_unary(self->land, v, k)))
                continue;
            if (++live > 2)
                return false;
            self->kept[v] = live == 1 ? k : self->kept[v];
            self->offered[v] = k;
        }
    return true;
}

static bool repels(corners costs, double sign) {
    return sign * attraction(costs) < -1e-15 * (fabs(costs.neither) + fabs(costs.first) +
                                                fabs(costs.second) + fabs(costs.both));
}

static bool all_attract(const mover *self) {
    for (uint32_t factor = 0; factor < self->land->factors; factor++)
        if (repels(corners_of(self, factor), 1))
            return false;
    return true;
}

/* Sets of variables whose senses are tied. An entry is twice the parent, plus 1 if its sense is the
 * reverse of the parent's; the same is returned for the root. */
static uint32_t sense_of(uint32_t *tied, uint32_t variable) {
    uint32_t reversed = 0;
    for (; tied[variable] / 2 != variable; variable = tied[variable] / 2) {
        tied[variable] = tied[tied[variable] / 2] ^ (tied[variable] & 1);
        reversed ^= tied[variable] & 1;
    }
    return 2 * variable + reversed;
}

/* Swaps some variables' two states so that every factor attracts. False if a loop allows no way. */
static bool make_all_attract(mover *self, uint32_t *tied) {
    for (uint32_t v = 0; v < self->land->variables; v++)
        tied[v] = 2 * v;
    for (uint32_t factor = 0; factor < self->land->factors; factor++) {
        const corners costs = corners_of(self, factor);
        if (!repels(costs, 1) && !repels(costs, -1))
            continue;
        const uint32_t u = sense_of(tied, self->ends[2 * (size_t)factor]),
                       v = sense_of(tied, self->ends[2 * (size_t)factor + 1]) ^ repels(costs, 1);
        if (u == (v ^ 1))
            return false;
        tied[v / 2] = u ^ (v & 1);
    }
    for (uint32_t v = 0; v < self->land->variables; v++) {
        const uint32_t states[] = {self->kept[v], self->offered[v]},
                       reversed = sense_of(tied, v) & 1;
        self->kept[v] = states[reversed];
        self->offered[v] = states[!reversed];
    }
    return true;
}

static bool cut_once(mover *self, settle_error *error) {
    map_search *search = self->search;
    const landscape *land = self->land;
    uint32_t *tied = pool_array(&self->memory, uint32_t, land->variables);
    if (!pool_ok(&self->memory, error))
        return false;
    if (!offer_the_other(self) || !(all_attract(self) || make_all_attract(self, tied)))
        return true;
    if (!flow_init(&self->net, &self->memory, land->variables, self->ends, land->factors, error))
        return false;
    const double raised = move(self, NULL).raised;
    search_offer(search, "cut");
    if (!search->watch->halted && (isfinite(search->score) || raised < 1))
        search_prove(search, search->score + raised, "cut");
    search_step(search, 1, work_of_move(self), INFINITY);
    return true;
}

bool cut_if_exact(map_search *search, settle_error *error) {
    mover self = {0};
    const bool ok = !land_is_pairwise(&search->land) || search_is_proved(search) ||
                    (mover_init(&self, search, error) && cut_once(&self, error));
    pool_free(&self.memory);
    return ok;
}

static void start_labels(mover *self) {
    const landscape *land = self->land;
    if (isfinite(self->search->score)) {
        memcpy(self->kept, self->search->labels, land->variables * sizeof *self->kept);
        return;
    }
    for (uint32_t v = 0; v < land->variables; v++)
        for (uint32_t k = self->kept[v] = 0; k < land_states(land, v); k++)
            if (land_unary(land, v, k) > land_unary(land, v, self->kept[v]))
                self->kept[v] = k;
}

static void expand(mover *self, float *shifts, double limit) {
    map_search *search = self->search;
    const landscape *land = self->land;
    start_labels(self);
    search_offer(search, "cut");
    bool going = true;
    for (uint32_t state = 0, idle = 0; going && idle < land->widest;
         state = (state + 1) % land->widest) {
        for (uint32_t v = 0; v < land->variables; v++)
            self->offered[v] = state < land_states(land, v) && !isinf(land_unary(land, v, state))
                                   ? state
                                   : self->kept[v];
        const double gain = move(self, shifts ? shifts + (size_t)state * land->factors : NULL).gain;
        const bool gained =
            gain > search_rounding(search) &&
            (search_offer(search, "cut") || (isinf(search->score) && gain > self->forbidden / 2));
        idle = gained ? 1 : idle + 1;
        going = search_step(search, 1, work_of_move(self), limit);
    }
}

bool cut_by_expansion(map_search *search, double limit, settle_error *error) {
    const landscape *land = &search->land;
    if (!land_is_pairwise(land) || search_is_proved(search))
        return true;
    const size_t flows = size_times(land->factors, land->widest);
    mover self;
    bool ok = mover_init(&self, search, error);
    float *shifts = flows <= MOST_KEPT_FLOWS ? pool_array(&self.memory, float, flows) : NULL;
    ok = ok && flow_init(&self.net, &self.memory, land->variables, self.ends, land->factors, error);
    if (ok)
        expand(&self, shifts, limit);
    pool_free(&self.memory);
    return ok;
}
