/* The synchronous update of Zhou and Li, in place, given F = f Z:
 *
 *     Z' = max(0, Z + (J (h - row sums of Z) + F) / C),     h = 1
 *
 * It also sums the energy of Z, at the starting J, less the constant J n / 2 that would swamp a
 * float:  E + J n / 2 = (J / 2) sum (row sum - 1)^2 - (1 / 2) sum Z F. */
/* Interface 6 */
#include "clm_common.cl"
#include "clm_labels.cl"
#include "clm_pin.cl"
#include "lt_threshold.cl"

enum { ENERGY, CHANGE, ZEROS };

KERNEL sclm_update(clm_layout layout, sclm_stage stage, global const sclm_state *state,
                   global float *z, global const float *product, global float *sums) {
    local uint room[GROUP];
    FOR_EACH_JOB(job, layout) {
        const span own = features_of(layout, job);
        floatv energy = 0, change = 0;
        intv zeros = 0;
        for (uint i = own.first; i < (state->halted ? 0 : own.end); i += STRIDE) {
            floatv excess = exists(layout, i) ? (floatv)-1 : (floatv)0;
            for (uint layer = 0; layer < layout.layers; layer++)
                excess += load(z + cell(layout, job, layer, i));
            energy += 0.5f * stage.first_inhibition * excess * excess;
            for (uint layer = 0; layer < layout.layers; layer++) {
                const size_t at = cell(layout, job, layer, i);
                const floatv old = load(z + at), lateral = support(layout, product, at, layer, old);
                const floatv next =
                    lt_threshold(old + (lateral - stage.inhibition * excess) * stage.step,
                                 exists(layout, i), &zeros);
                energy -= 0.5f * old * lateral;
                change = larger(change, fabs(next - old));
                store(next, z + at);
            }
        }
        write_sum(sums, job, ENERGY, group_sum(lanes_sum(energy), room));
        write_sum(sums, job, CHANGE, group_max(lanes_max(change), room));
        write_sum(sums, job, ZEROS, (float)group_count(lanes_count(zeros), room));
    }
}

/* Ends a step. The gate opens for good once Z holds n zeros; a stage ends when it is open and no
 * entry has moved by the tolerance. One work-group runs this. */
KERNEL sclm_tick(clm_layout layout, sclm_stage stage, global sclm_state *state,
                 global const float *sums) {
    local uint room[GROUP];
    float energy = 0, change = 0;
    uint zeros = 0;
    for (uint part = get_local_id(0); part < layout.parts; part += GROUP) {
        energy += sums[part * CLM_SUMS + ENERGY];
        change = fmax(change, sums[part * CLM_SUMS + CHANGE]);
        zeros += (uint)sums[part * CLM_SUMS + ZEROS];
    }
    energy = group_sum(energy, room);
    change = group_max(change, room);
    zeros = group_count(zeros, room);
    if (get_local_id(0) != 0 || state->halted)
        return;
    state->history[state->iteration++ % CLM_BATCH] = (sclm_record){energy, change};
    state->gate_open |= zeros >= layout.features;
    state->halted = state->gate_open && change < stage.tolerance;
}
