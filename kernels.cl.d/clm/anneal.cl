/* One step of annealing on the simplex, with momentum b = t / (t + 3), given F = f Z:
 *
 *     Y = Z + b (Z - Z_old),     G = F + b (F - F_old) + noise T uniform(-1/2, 1/2)
 *     Z_next = each row of (L Y + G) / (L + T), projected on the simplex
 *
 * t starts again from 0 after a step with (Y - Z_next).(Z_next - Z) > 0. Z_next is written over
 * Z_old, and Y over F_old. Steps take turns between two sets of `sums`, in which each part leaves
 * its share of that product, and the restart's t. The first restart's Z.F goes to `agreement`. */
/* Interface 6 */
#include "clm_common.cl"
#include "clm_labels.cl"
#include "clm_lanczos.cl"
#include "clm_pin.cl"

enum { OVERSHOOT, AGE };

/* The level above which a row's entries sum to 1 (Michelot 1986). It only rises, from a bound. */
INLINE floatv simplex_level(global const float *row, uint pitch, uint layers, floatv top) {
    floatv level = top - 1, kept = layers + 1;
    for (;;) {
        floatv sum = 0, count = 0;
        for (uint layer = 0; layer < layers; layer++) {
            const floatv x = load(row + (size_t)layer * pitch);
            sum += x >= level ? x : (floatv)0;
            count += x >= level ? (floatv)1 : (floatv)0;
        }
        if (!some(count < kept))
            return level;
        level = smaller(larger(level, (sum - 1) / count), top);
        kept = count;
    }
}

/* Four arrays for each layer are more streams than a CPU's own prefetcher can follow. */
INLINE void prefetch_cells(size_t at, global const float *z, global const float *z_old,
                           global const float *product, global const float *product_old) {
    const size_t ahead = at + 3 * WIDTH;
    prefetch_line(z + ahead, AT_ONCE);
    prefetch_line(z_old + ahead, AT_ONCE);
    prefetch_line(product + ahead, AT_ONCE);
    prefetch_line(product_old + ahead, AT_ONCE);
}

KERNEL anneal_update(clm_layout layout, anneal_step step, global const float *z,
                     global float *z_old, global const float *product, global float *product_old,
                     global const float *last_sums, global float *sums, global float *agreement) {
    local uint room[GROUP];
    const float scale = 1 / (step.stiffness + step.temperature),
                noise = step.noise * step.temperature;
    FOR_EACH_JOB(job, layout) {
        global const float *last = last_sums + job / layout.parts * layout.parts * CLM_SUMS;
        const float overshoot = sum_of_parts(layout, last, 0, OVERSHOOT, room);
        const float age = step.index == 0 || overshoot > 0 ? 0 : last[AGE] + 1,
                    momentum = age / (age + 3);

        const span own = features_of(layout, job);
        floatv overshoots = 0, agreements = 0;
        for (uint i = own.first; i < own.end; i += STRIDE) {
            floatv top = -INFINITY;
            for (uint layer = 0; layer < layout.layers; layer++) {
                const size_t at = cell(layout, job, layer, i);
                prefetch_cells(at, z, z_old, product, product_old);
                const floatv now = load(z + at), before = load(z_old + at),
                             lateral = support(layout, product, at, layer, now);
                const floatv ahead = now + momentum * (now - before);
                floatv pull = lateral + momentum * (lateral - support(layout, product_old, at,
                                                                      layer, before));
                pull += noise * (noise_at(layout, step.key, job, layer, i) - 0.5f);
                const floatv target = (step.stiffness * ahead + pull) * scale;
                store(target, z_old + at);
                store(ahead, product_old + at);
                top = larger(top, target);
                agreements += now * lateral;
            }
            const floatv level =
                simplex_level(z_old + cell(layout, job, 0, i), layout.pitch, layout.layers, top);
            for (uint layer = 0; layer < layout.layers; layer++) {
                const size_t at = cell(layout, job, layer, i);
                const floatv next =
                    exists(layout, i) ? larger(load(z_old + at) - level, 0) : (floatv)0;
                overshoots += (load(product_old + at) - next) * (next - load(z + at));
                store(next, z_old + at);
            }
        }
        write_sum(sums, job, OVERSHOOT, group_sum(lanes_sum(overshoots), room));
        write_sum(sums, job, AGE, age);
        const float total = group_sum(lanes_sum(agreements), room);
        if (get_local_id(0) == 0 && job < layout.parts)
            agreement[step.index % CLM_BATCH * layout.parts + job] = total;
    }
}
