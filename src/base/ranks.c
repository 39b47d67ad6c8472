#include "base/ranks.h"

#include "base/numbers.h"

static void count_agreement(ranks *all, size_t bytes) {
    all->sent.agreements += 1;
    all->sent.agreed_bytes += (double)bytes;
}

void ranks_combine(ranks *all, double *values, size_t sums, size_t maxima) {
    if (!all)
        return;
    count_agreement(all, (sums + maxima) * sizeof *values);
    all->by->combine(all, values, sums, maxima);
}

void ranks_sum_before(ranks *all, double *values, size_t count) {
    if (all) {
        count_agreement(all, count * sizeof *values);
        all->by->sum_before(all, values, count);
    }
    for (size_t i = 0; ranks_leads(all) && i < count; i++)
        values[i] = 0;
}

double ranks_sum(ranks *all, double own) {
    ranks_combine(all, &own, 1, 0);
    return own;
}

double ranks_max(ranks *all, double own) {
    ranks_combine(all, &own, 0, 1);
    return own;
}

bool ranks_any(ranks *all, bool own) {
    return ranks_max(all, own) > 0;
}

void ranks_overlay(ranks *all, void *data, size_t bytes) {
    if (!all)
        return;
    count_agreement(all, bytes);
    all->by->overlay(all, data, bytes);
}

void ranks_broadcast(ranks *all, void *data, size_t bytes) {
    if (!all)
        return;
    count_agreement(all, bytes);
    all->by->broadcast(all, data, bytes);
}

void ranks_exchange(ranks *all, const rank_message *rank_messages, size_t count) {
    if (!all)
        return;
    all->sent.exchanges += 1;
    for (size_t i = 0; i < count; i++)
        all->sent.exchanged_bytes += (double)rank_messages[i].out_bytes;
    all->by->exchange(all, rank_messages, count);
}

/* The last ranks get the spare grains, since the very last grain may be short. */
static slab cut(ranks *all, size_t layers, size_t grain) {
    const size_t grains = divide_up(layers, grain), count = ranks_count(all), own = ranks_own(all),
                 lean = count - grains % count;
    const size_t first = own * (grains / count) + (own > lean ? own - lean : 0),
                 end = first + grains / count + (own >= lean);
    return (slab){all, first * grain, size_min(end * grain, layers) - first * grain, layers, grain};
}

slab slab_of(cutting how, size_t layers) {
    if (!how.ranks || layers < how.ranks->count)
        return cut(NULL, layers, 1);
    while (divide_up(layers, how.grain) < how.ranks->count)
        how.grain /= 2;
    return cut(how.ranks, layers, how.grain);
}

slab ranks_share(ranks *all, size_t items) {
    return cut(all, items, 1);
}
