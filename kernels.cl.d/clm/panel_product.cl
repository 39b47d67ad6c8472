/* The product of sparse_product.cl for a CPU, where Z is far larger than the cache. Row by row,
 * each entry would wait for memory. So f is cut into panels of columns and bands of rows, which
 * meet in tiles, and each entry has a slot of 8 bytes:
 *
 *     panel_gather    with a panel's part of Z in the cache, copies Z_j to its entries' slots
 *     panel_product   with a band's sums in the cache, adds up value x slot for its entries
 *
 * Both go through memory in order, so an entry costs the same in an f of any size. A slot holds
 * PANEL_BLOCK columns of Z in 255ths, or the float of a lone column.
 *
 * Slots, `row` and `value` are [band][panel][entry], and `first_slot` has each tile's start.
 * `column` is [panel][band][entry], from first_column[panel] on. Work-groups have one item. */
/* Interface 6 */
#include "common.cl"
#include "panel_shared.h"

#define FOR_EACH_JOB(job, count) for (uint job = own_group(); job < (count); job += all_groups())

INLINE span piece_of(panel_layout layout, uint piece, uint length) {
    return (span){piece * length, min(layout.features, (piece + 1) * length)};
}

/* Also leaves the panel's part of m'Z in totals[column][panel]. */
INLINE void pack(panel_layout layout, uint panel, uint first, uint columns, global const float *z,
                 global const float *mass, global ulong *packed, global float *totals) {
    const span own = piece_of(layout, panel, layout.panel_columns);
    floatv sums[PANEL_BLOCK] = {0};
    for (uint i = own.first; i < own.end; i += WIDTH) {
        VECTOR(ulong) bytes = 0;
#pragma unroll
        for (uint c = 0; c < PANEL_BLOCK; c++) {
            global const float *from = z + (size_t)(first + c) * layout.pitch + i;
            prefetch_line(from + 4 * WIDTH, AT_ONCE);
            const floatv x = first + c < columns ? load(from) : 0;
            const uintv bits =
                columns == 1 ? as_uintv(x) : as_uintv(to_intv(smaller(x, 1) * 255 + 0.5f));
            bytes |= VECTOR(convert_ulong)(bits) << 8 * c;
            sums[c] += x * load(mass + i);
        }
        store(bytes, packed + i - own.first);
    }
#pragma unroll
    for (uint c = 0; c < PANEL_BLOCK; c++)
        totals[c * layout.panels + panel] = lanes_sum(sums[c]);
}

INLINE void fill_run(global const ulong *packed, global const ushort *column, global ulong *slots) {
    const float16 run = as_float16((ulong8)(packed[column[0]], packed[column[1]], packed[column[2]],
                                            packed[column[3]], packed[column[4]], packed[column[5]],
                                            packed[column[6]], packed[column[7]]));
#pragma unroll
    for (uint i = 0; i < 16; i += WIDTH)
        store_past_cache(load((private const float *)&run + i), (global float *)slots + i);
}

/* Each of these takes the block of columns from `first` on. */
KERNEL panel_gather(panel_layout layout, uint first, uint columns, global const uint *first_slot,
                    global ulong *slots, global const float *z, global const float *mass,
                    global float *totals, global float *room, global const uint *first_column,
                    global const ushort *column) {
    enum { BANDS_AHEAD = 8 };
    global ulong *packed = (global ulong *)(room + own_group() * layout.room);
    FOR_EACH_JOB(panel, layout.panels) {
        global const ushort *next = column + first_column[panel];
        global const uint *tile = first_slot + panel;
        pack(layout, panel, first, columns, z, mass, packed, totals);
        for (uint band = 0; band < layout.bands; band++, tile += layout.panels) {
            prefetch_line(tile + BANDS_AHEAD * layout.panels, AT_ONCE);
            for (uint at = tile[0], end = tile[1]; at < end; at += PANEL_RUN, next += PANEL_RUN)
                fill_run(packed, next, slots + at);
        }
    }
}

INLINE void add_entries(span entries, global const ushort *row, global const float *value,
                        global const uchar8 *slots, global float8 *sums) {
    enum { AHEAD = 32 * PANEL_RUN };
    for (size_t run = entries.first; run < entries.end; run += PANEL_RUN) {
        prefetch_line(slots + run + AHEAD, AT_ONCE);
        prefetch_line(value + run + AHEAD, AT_ONCE);
#pragma unroll
        for (uint i = 0; i < PANEL_RUN; i++)
            sums[row[run + i]] += value[run + i] * convert_float8(slots[run + i]);
    }
}

KERNEL panel_product(panel_layout layout, uint first, uint columns, global const uint *first_slot,
                     global const ulong *slots, global const float *z, global const float *mass,
                     global const float *totals, global float *room, global const ushort *row,
                     global const float *value, global float *product) {
    global float *sums = room + own_group() * layout.room;
    const float unit = columns == 1 ? 1 : 1.0f / 255;
    FOR_EACH_JOB(band, layout.bands) {
        const span rows = piece_of(layout, band, layout.band_rows),
                   entries = {first_slot[band * layout.panels],
                              first_slot[(band + 1) * layout.panels]};
        for (uint i = 0; i < layout.band_rows; i++)
            ((global float8 *)sums)[i] = 0;
        if (columns > 1)
            add_entries(entries, row, value, (global const uchar8 *)slots, (global float8 *)sums);
        else
            for (uint at = entries.first; at < entries.end; at++)
                sums[row[at] * PANEL_BLOCK] += value[at] * as_float((uint)slots[at]);
        for (uint c = 0; c < PANEL_BLOCK && first + c < columns; c++) {
            const size_t start = (size_t)(first + c) * layout.pitch;
            float total = 0;
            for (uint panel = 0; layout.offset != 0 && panel < layout.panels; panel++)
                total += totals[c * layout.panels + panel];
            for (uint i = rows.first; i < rows.end; i += WIDTH) {
                floatv sum;
#pragma unroll
                for (uint k = 0; k < WIDTH; k++)
                    LANE_OF(float, sum, k) = sums[(size_t)(i - rows.first + k) * PANEL_BLOCK + c];
                sum *= unit;
                if (layout.offset != 0)
                    sum += layout.offset * load(mass + i) *
                           (total - load(mass + i) * load(z + start + i));
                store_past_cache(sum, product + start + i);
            }
        }
    }
}
