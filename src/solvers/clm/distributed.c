#include "solvers/clm/distributed.h"

#include <string.h>

void rank_order_send(ranks *all, rank_order order) {
    if (ranks_leads(all))
        ranks_broadcast(all, &order, sizeof order);
}

rank_order rank_order_receive(ranks *all) {
    rank_order order = {0};
    ranks_broadcast(all, &order, sizeof order);
    return order;
}

gather_buffers gather_buffers_for(const clm_operator *op, pool *owner) {
    const size_t cells = (size_t)op->columns * op->pitch;
    return (gather_buffers){pool_array(owner, float, cells), pool_array(owner, float, cells),
                            pool_array(owner, rank_message, op->rows.ranks->count)};
}

static slab rows_of_rank(const clm_operator *op, uint32_t rank) {
    ranks other = *op->rows.ranks;
    other.own = rank;
    slab rows = slab_of((cutting){&other, ROW_GRAIN}, op->rows.whole);
    rows.ranks = NULL;
    return rows;
}

/* A rank's rows are gathered a column at a time, and the ranks one after another. */
static void copy_rows(const clm_operator *op, gather_buffers buffers, slab rows, size_t columns,
                      bool out) {
    for (size_t c = 0; c < columns; c++) {
        float *spread = buffers.whole + c * op->pitch + rows.first,
              *packed = buffers.gathered + rows.first * columns + c * rows.count;
        memcpy(out ? packed : spread, out ? spread : packed, rows.count * sizeof *spread);
    }
}

static void send_rows(const clm_operator *op, gather_buffers buffers, size_t columns) {
    const slab rows = op->rows;
    copy_rows(op, buffers, rows, columns, true);
    ranks_exchange(rows.ranks,
                   &(rank_message){0, buffers.gathered + rows.first * columns,
                                   .out_bytes = rows.count * columns * sizeof(float)},
                   1);
}

static void gather_rows(const clm_operator *op, gather_buffers buffers, size_t columns) {
    ranks *all = op->rows.ranks;
    for (uint32_t rank = 1; rank < all->count; rank++) {
        const slab rows = rows_of_rank(op, rank);
        buffers.messages[rank] = (rank_message){rank, .in = buffers.gathered + rows.first * columns,
                                                .in_bytes = rows.count * columns * sizeof(float)};
    }
    ranks_exchange(all, buffers.messages + 1, all->count - 1);
    for (uint32_t rank = 1; rank < all->count; rank++)
        copy_rows(op, buffers, rows_of_rank(op, rank), columns, false);
}

void multiply_on_ranks(clm_operator *op, gather_buffers buffers, buffer z, buffer product,
                       uint32_t columns) {
    ranks *all = op->rows.ranks;
    const size_t bytes = (size_t)columns * op->pitch * sizeof(float);
    if (ranks_leads(all))
        buffer_read(op->work, z, buffers.whole, bytes, NULL);
    ranks_broadcast(all, buffers.whole, bytes);
    if (!ranks_leads(all))
        buffer_write(op->work, z, buffers.whole, bytes);
    op->multiply(op, z, product, columns);
    if (!buffer_read(op->work, product, buffers.whole, bytes, NULL) && !ranks_leads(all))
        return; /* rank 0 must not go on with these rows */
    if (!ranks_leads(all)) {
        send_rows(op, buffers, columns);
        return;
    }
    gather_rows(op, buffers, columns);
    buffer_write(op->work, product, buffers.whole, bytes);
}
