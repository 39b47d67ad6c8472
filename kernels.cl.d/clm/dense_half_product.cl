/* F = f Z from half of the f of dense_product.cl, for groups of one.
 *
 * A CPU waits for a large f to arrive. So it reads only the square tiles from the diagonal down,
 * and uses each both ways round. That adds to all of F, so every work-group keeps an F of its own
 * in `shares`, beside a copy of Z, and dense_add_shares brings them together. */
/* Interface 2 */

typedef struct {
    slice z[COLUMNS], product[COLUMNS];
} panel_share;

#define EACH(i, count) _Pragma("unroll") for (uint i = 0; i < (count); i++)

/* Four rounds of swizzles, each of which is one instruction. */
INLINE void transpose(slice tile[CLM_PANEL]) {
    EACH(round, 4) EACH(i, CLM_PANEL) {
        const uint apart = round < 2 ? 2 >> round : 1 << round;
        if (i & apart)
            continue;
        const slice x = tile[i], y = tile[i + apart];
        if (round < 2) {
            tile[i] = (slice)(x.s0, y.s0, x.s1, y.s1, x.s4, y.s4, x.s5, y.s5, x.s8, y.s8, x.s9,
                              y.s9, x.sc, y.sc, x.sd, y.sd);
            tile[i + apart] = (slice)(x.s2, y.s2, x.s3, y.s3, x.s6, y.s6, x.s7, y.s7, x.sa, y.sa,
                                      x.sb, y.sb, x.se, y.se, x.sf, y.sf);
        } else if (round == 2) {
            tile[i] = (slice)(x.s0123, y.s0123, x.s89ab, y.s89ab);
            tile[i + apart] = (slice)(x.s4567, y.s4567, x.scdef, y.scdef);
        } else {
            tile[i] = (slice)(x.lo, y.lo);
            tile[i + apart] = (slice)(x.hi, y.hi);
        }
    }
}

/* Also asks for half a tile at `ahead`, a line at a time: a burst of requests would stall. */
INLINE void add_tile(const slice tile[CLM_PANEL], global const panel_share *from,
                     global panel_share *to, global const slice *ahead) {
    slice sums[COLUMNS];
    EACH(c, COLUMNS) sums[c] = to->product[c];
    EACH(i, CLM_PANEL) {
        if (i % 2 == 0)
            prefetch_line(ahead + i / 2, AT_ONCE);
        EACH(c, COLUMNS) sums[c] += tile[i] * ((global const float *)&from->z[c])[i];
    }
    EACH(c, COLUMNS) to->product[c] = sums[c];
}

KERNEL dense_half_product(uint features, uint pitch, global const float *f, global const float *z,
                          global panel_share *shares, global const uint *halted) {
    const uint panels = *halted ? 0 : panels_of(features);
    global panel_share *own = shares + get_group_id(0) * panels;
    for (uint panel = 0; panel < panels; panel++)
        EACH(c, COLUMNS) {
            own[panel].z[c] = vload16(panel, z + (size_t)c * pitch);
            own[panel].product[c] = 0;
        }
    for (uint panel = get_group_id(0); panel < panels; panel += get_num_groups(0)) {
        global const slice *rows =
            (global const slice *)(f + entry_at(features, CLM_PANEL, panel * CLM_PANEL,
                                                panel * CLM_PANEL));
        for (uint other = panel; other < panels; other++, rows += CLM_PANEL) {
            slice tile[CLM_PANEL];
            EACH(i, CLM_PANEL) tile[i] = rows[i];
            add_tile(tile, own + other, own + panel, rows + ROWS_AHEAD);
            if (other == panel)
                continue;
            transpose(tile);
            add_tile(tile, own + panel, own + other, rows + ROWS_AHEAD + CLM_PANEL / 2);
        }
    }
}

KERNEL dense_add_shares(uint features, uint pitch, uint parts, global const panel_share *shares,
                        global float *product, global const uint *halted) {
    const uint panels = panels_of(features);
    const span own = group_share(*halted ? 0 : panels, 1);
    for (uint panel = own.first; panel < own.end; panel++)
        EACH(c, COLUMNS) {
            slice sum = 0;
            for (uint part = 0; part < parts; part++)
                sum += shares[part * panels + panel].product[c];
            vstore16(sum, panel, product + (size_t)c * pitch);
        }
}
