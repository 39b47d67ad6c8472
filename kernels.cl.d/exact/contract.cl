/* One step of a tensor contraction, with each tensor's shape given as lists of offsets:
 *
 *   out[row, column, lane] = sum over terms of a[row, term, lane] b[row, term, column, lane]
 *
 * The lanes are a few axes that lie side by side in memory, padded with zeros to whole vectors. `b`
 * has the same lanes, or none of their axes. An entry of `a` serves all columns, so it is read once
 * for a tile of them. Where the lanes do not suit, a tensor is rearranged first. */
/* Interface 2 */

#define TILE (WIDE ? 2 : 4)

#define JOB_ARGUMENTS                                                                              \
    global const float *a, global const float *b, global float *out, global const offsets *table,  \
        global tensor_scale *scales, exact_job job, uint first_row, uint rows

/* Where item `i` of a launch lies: the offsets of its row, and its lane. */
INLINE offsets locate(global const offsets *table, exact_job job, uint first_row, uint i,
                      uint *lane) {
    const uint row = first_row + i / job.lanes;
    const offsets high = table[job.high.first + row / job.low.count],
                  low = table[job.low.first + row % job.low.count];
    *lane = i % job.lanes;
    return (offsets){job.a.at + high.a + low.a, job.b.at + high.b + low.b,
                     job.out.at + high.out + low.out};
}

/* `tile` and `b_has_lanes` are constants at each call. */
INLINE void multiply_tile(global const float *a, global const float *b, global float *out,
                          global const offsets *terms, global const offsets *columns, exact_job job,
                          uint tile, bool b_has_lanes, ledger *book) {
    number sum[TILE];
    global const float *column[TILE];
#pragma unroll
    for (uint j = 0; j < TILE; j++) {
        sum[j] = ZERO;
        column[j] = b + columns[j < tile ? j : 0].b;
    }
    for (uint k = 0; k < job.terms.count; k++) {
        const number x = read_lanes(a + terms[k].a, job.a.plane);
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
            write_lanes(sum[j], out + columns[j].out, job.out.plane, book);
}

INLINE void multiply_row(global const float *a, global const float *b, global float *out,
                         global const offsets *table, exact_job job, bool b_has_lanes,
                         ledger *book) {
    global const offsets *terms = table + job.terms.first, *columns = table + job.columns.first;
    uint j = 0;
    for (; j + TILE <= job.columns.count; j += TILE)
        multiply_tile(a, b, out, terms, columns + j, job, TILE, b_has_lanes, book);
    for (; j < job.columns.count; j++)
        multiply_tile(a, b, out, terms, columns + j, job, 1, b_has_lanes, book);
}

KERNEL exact_multiply(JOB_ARGUMENTS) {
    local uint room[GROUP];
    ledger book = ledger_for_product(scales, job);
    const span share = share_of(rows * job.lanes);
    for (uint i = share.first, lane; i < share.end; i += STRIDE) {
        const offsets at = locate(table, job, first_row, i, &lane);
        if (job.b_has_lanes)
            multiply_row(a + at.a + lane, b + at.b + lane, out + at.out + lane, table, job, true,
                         &book);
        else
            multiply_row(a + at.a + lane, b + at.b, out + at.out + lane, table, job, false, &book);
    }
    ledger_close(book, scales + job.out.scale, room);
}

/* out[row, lane] = sum over terms of a[row, term, lane], where `a` may lie in any order. */
KERNEL exact_rearrange(JOB_ARGUMENTS) {
    local uint room[GROUP];
    ledger book = ledger_for_copy(scales, job);
    global const offsets *terms = table + job.terms.first;
    global const uint *gathered = (global const uint *)(table + job.gathered.first);
    const span share = share_of(rows * job.lanes);
    for (uint i = share.first, lane; i < share.end; i += STRIDE) {
        const offsets at = locate(table, job, first_row, i, &lane);
        number sum = ZERO;
        for (uint k = 0; k < job.terms.count; k++)
            sum = plus(sum, read_scattered(a + at.a + terms[k].a, job.a.plane, gathered + lane));
        write_lanes(only_where(LANE + (int)lane < (int)job.gathered.count, sum),
                    out + at.out + lane, job.out.plane, &book);
    }
    ledger_close(book, scales + job.out.scale, room);
}
