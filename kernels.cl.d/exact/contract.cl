/* One step of a tensor contraction, with each tensor's shape given as lists of offsets:
 *
 *   out[row, column, lane] = sum over terms of a[row, term, lane] b[row, term, column, lane]
 *
 * The lanes are a few axes that lie side by side in memory, padded with zeros to whole vectors. `b`
 * has the same lanes, or none of their axes. An entry of `a` serves all columns, so it is read once
 * for a tile of them. Where the lanes do not suit, a tensor is rearranged first. */
/* Interface 6 */
#include "exact_numbers.cl"

#define TILE (WIDE ? TILE_COLUMNS / 2 : TILE_COLUMNS)

#define JOB_ARGUMENTS                                                                              \
    global const float *a, global const float *b, global float *out, global const offsets *table,  \
        global const uint *lane_table, global tensor_scale *scales, exact_job job, uint first_row, \
        uint rows

/* Where item `i` of a launch lies in each tensor, given as words of their buffers. */
INLINE offsets locate(global const offsets *table, exact_job job, uint first_row, uint i) {
    const uint row = first_row + i / job.lanes, lane = i % job.lanes;
    const offsets high = table[job.high.first + row / job.low.count],
                  low = table[job.low.first + row % job.low.count];
    return (offsets){job.a.at + high.a + low.a + (job.a_has_lanes ? lane : 0),
                     job.b.at + high.b + low.b + (job.b_has_lanes ? lane : 0),
                     job.out.at + high.out + low.out + lane};
}

/* One item's part of the tensors. */
typedef struct {
    global const float *a, *b;
    global float *out, *next_out; /* the second is the next item's, to be fetched ahead */
} item;

/* `tile` and `b_has_lanes` are constants at each call. */
INLINE void multiply_tile(item at, global const offsets *terms, global const offsets *columns,
                          exact_job job, uint tile, bool b_has_lanes, scale_tracker *tracker) {
    number sum[TILE];
    global const float *column[TILE];
#pragma unroll
    for (uint j = 0; j < TILE; j++) {
        const offsets own = columns[j < tile ? j : 0];
        sum[j] = ZERO;
        column[j] = at.b + own.b;
        prefetch_line(at.next_out + own.out, SOON);
    }
    for (uint k = 0; k < job.terms.count; k++) {
        const number x = read_lanes(at.a + terms[k].a, job.a.plane);
#pragma unroll
        for (uint j = 0; j < TILE; j++) {
            global const float *y = column[j] + terms[k].b;
            if (j < tile)
                sum[j] = add_product(
                    sum[j], x, b_has_lanes ? read_lanes(y, job.b.plane) : read_one(y, job.b.plane));
        }
    }
#pragma unroll
    for (uint j = 0; j < TILE; j++)
        if (j < tile)
            write_lanes(sum[j], at.out + columns[j].out, job.out.plane, tracker);
}

INLINE void multiply_row(item at, global const offsets *table, exact_job job, bool b_has_lanes,
                         scale_tracker *tracker) {
    global const offsets *terms = table + job.terms.first, *columns = table + job.columns.first;
    uint j = 0;
    for (; j + TILE <= job.columns.count; j += TILE)
        multiply_tile(at, terms, columns + j, job, TILE, b_has_lanes, tracker);
    for (; j < job.columns.count; j++)
        multiply_tile(at, terms, columns + j, job, 1, b_has_lanes, tracker);
}

KERNEL exact_multiply(JOB_ARGUMENTS) {
    local uint room[GROUP];
    scale_tracker tracker = tracker_for_product(scales, job);
    const span share = share_of(rows * job.lanes);
    offsets next = locate(table, job, first_row, min(share.first, rows * job.lanes - 1));
    for (uint i = share.first; i < share.end; i += STRIDE) {
        const offsets own = next;
        next = locate(table, job, first_row, min(i + STRIDE, share.end - 1));
        const item at = {a + own.a, b + own.b, out + own.out, out + next.out};
        if (job.b_has_lanes)
            multiply_row(at, table, job, true, &tracker);
        else
            multiply_row(at, table, job, false, &tracker);
    }
    tracker_finish(tracker, scales + job.out.scale, room);
}

/* out[row, lane] = sum over terms of a[row, term, lane], where `a` may lie in any order. */
KERNEL exact_rearrange(JOB_ARGUMENTS) {
    local uint room[GROUP];
    scale_tracker tracker = tracker_for_copy(scales, job);
    global const offsets *terms = table + job.terms.first;
    global const uint *gathered = lane_table + job.gathered.first;
    const span share = share_of(rows * job.lanes);
    for (uint i = share.first; i < share.end; i += STRIDE) {
        const offsets at = locate(table, job, first_row, i);
        const uint lane = i % job.lanes;
        number sum = ZERO;
        for (uint k = 0; k < job.terms.count; k++)
            sum = plus(sum, read_scattered(a + at.a + terms[k].a, job.a.plane, gathered + lane));
        write_lanes(only_where(LANE + (int)lane < (int)job.gathered.count, sum), out + at.out,
                    job.out.plane, &tracker);
    }
    tracker_finish(tracker, scales + job.out.scale, room);
}
