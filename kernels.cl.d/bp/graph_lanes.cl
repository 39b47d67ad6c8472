/* How the general engine's messages and tables lie, and a work-item's view of them.
 *
 * Messages are logs of probabilities. LANES messages of one shape form a bundle, stored
 * [state][lane], so that a vector or a warp takes them side by side; lane l of bundle b is slot
 * b LANES + l. A bundle's links give, for each source, its cardinality and then each lane's offset
 * into the cavities. Its table is [other sources][target][last source], with lanes innermost unless
 * they all share it.
 *
 * A LINEAR table has no zeros and a modest range, and holds probabilities: its sums need no exp.
 * BINARY models, all pairwise with two states, keep everything in registers, and a cavity is one
 * float, its log odds. With RATIOS, a cavity and a message are both p0 / p1; see graph_shared.h.
 *
 * Only COMPACT models have the other two kinds of table, both of logs. A POTTS table is its entries
 * for states that differ and that agree. A table of ROWS has, for each of `outer` rows, its entry,
 * the target's state, and where the sources' states lie among their cavities. */
/* Interface 6 */
#include "graph_common.cl"

/* One binary update is a long chain of steps, each waiting for the last. So a CPU lists several
 * bundles, and takes them through a part of it at a time. */
enum { LISTED = BINARY && GROUP == 1 ? 8 : 1, BINARY_SCRATCH = 6 };

#if BINARY
typedef private floatv *scratch_row;
#define DECLARE_SCRATCH(name) floatv name[LISTED * BINARY_SCRATCH]
#define VALUE(candidate, k) (candidate)[k]
#define UNROLL _Pragma("unroll")
#else
typedef global floatv
    *scratch_row; /* three rows of this work-item's own: candidate, spare, cavities */
#define DECLARE_SCRATCH(name)                                                                      \
    const scratch_row name =                                                                       \
        (scratch_row)scratch + own_group() * GROUP * scratch_each + get_local_id(0)
#define VALUE(candidate, k) (candidate)[(size_t)(k)*GROUP]
#define UNROLL
#endif

#define BUNDLE_ARGUMENTS                                                                           \
    global const graph_bundle *bundles, global const uint *links, global const float *tables,      \
        global const uint *targets, global const graph_variable *variables,                        \
        global const int *numbers, global const float *beliefs, global const float *cavities,      \
        global float *messages, global float *scratch, uint scratch_each, uint first_bundle,       \
        uint bundle_count, STATE state

/* Each slot of this work-item; or the first of each run of `length`, with the end of them all. */
#define FOR_EACH_SLOT(slot, halted) FOR_EACH_RUN(slot, end_, 1, halted)
#define FOR_EACH_RUN(slot, end_of_all, length, halted)                                             \
    const span share_ = share_of((halted) ? 0 : bundle_count * LANES);                             \
    for (uint slot = first_bundle * LANES + share_.first,                                          \
              end_of_all = first_bundle * LANES + share_.end;                                      \
         slot < end_of_all; slot += (length)*STRIDE)

INLINE bool is_awake(global const uint *bundle_stamps, uint slot, bp_step step) {
    return step.everywhere || step.clock - bundle_stamps[slot / LANES] <= step.period;
}

/* WIDTH lanes of a bundle, with its pointers moved to the first of them. */
typedef struct {
    uint slot, lane, states, sources, outer, flags;
    maskv used;
    global const uint *links;
    global const float *all_tables, *table;
    global float *values;
} lanes;

INLINE lanes lanes_at(global const graph_bundle *bundles, global const uint *links,
                      global const float *tables, global float *messages, uint slot) {
    const graph_bundle bundle = bundles[slot / LANES];
    const uint lane = OWN_START % LANES; /* as slot % LANES, which Oclgrind miscomputes */
    return (lanes){slot,
                   lane,
                   bundle.states,
                   BINARY ? 1 : bundle.sources,
                   BINARY ? 1 : bundle.outer,
                   bundle.flags,
                   (int)lane + LANE < (int)bundle.used,
                   links + bundle.first_link,
                   tables,
                   tables + bundle.first_entry + (bundle.flags & BUNDLE_SHARED ? 0 : lane),
                   messages + bundle.first_value + lane};
}

INLINE uint source_states(lanes own, uint source) {
    return BINARY ? 2 : own.links[source * (LANES + 1)];
}
INLINE floatv stored_value(lanes own, uint k) {
    return load(own.values + k * LANES);
}
/* In logs; a ratio's are not normalised. */
INLINE floatv old_value(lanes own, uint k) {
    if (RATIOS)
        return k == 0 ? quick_log(fabs(stored_value(own, 0))) : (floatv)0;
    return stored_value(own, k);
}
INLINE maskv is_live(floatv message) {
    return message > 0.5f * DEAD_MESSAGE;
}

INLINE floatv table_entry(lanes own, uint entry) {
    return own.flags & BUNDLE_SHARED ? (floatv)own.table[entry]
                                     : load(own.table + (size_t)entry * LANES);
}

/* The joint cavity of all sources but the last, in their state number `outer`. */
INLINE floatv outer_cavity(lanes own, scratch_row cavity, uint last, uint outer, bool linear) {
    floatv joint = linear ? 1 : 0;
    for (uint source = own.sources - 1; source-- > 0;) {
        const uint states = source_states(own, source);
        last -= states;
        const floatv one = VALUE(cavity, last + outer % states);
        joint = linear ? joint * one : joint + one;
        outer /= states;
    }
    return joint;
}

INLINE scratch_row spare_of(lanes own, scratch_row candidate) {
    return &VALUE(candidate, STATES_OF(own));
}

INLINE floatv target_belief(lanes own, global const uint *targets,
                            global const graph_variable *variables, global const float *beliefs,
                            uint k) {
    floatv belief;
#pragma unroll
    for (int i = 0; i < WIDTH; i++) {
        global const graph_variable *v = variables + targets[own.slot + i];
        LANE_OF(float, belief, i) = beliefs[v->first_state + k * STRIDE_OF(*v)];
    }
    return belief;
}

/* Asks a CPU for the cavities of a bundle's first sources, which may lie anywhere. */
INLINE void prefetch_cavities(global const graph_bundle *bundle, global const uint *links,
                              global const float *cavities) {
    global const uint *offsets = links + bundle->first_link + 1;
#pragma unroll
    for (uint lane = 0; lane < LANES; lane++)
        prefetch_line(cavities + offsets[lane], AT_ONCE);
}
