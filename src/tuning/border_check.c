#include "tuning/border_check.h"

#include "base/numbers.h"
#include "base/random.h"
#include "solvers/bp/border.h"

#include <string.h>

enum { ITEMS = 37, WORDS = 2 * ITEMS * 16, PEER = 1 };

static const payload PAYLOADS[MOST_PAYLOADS] = {{16, false}, {1, false}, {2, true}};

static void echo(ranks *all, const rank_message *rank_messages, size_t count) {
    (void)all;
    for (const rank_message *one = rank_messages; one < rank_messages + count; one++)
        memcpy(one->in, one->out, one->in_bytes);
}

static uint32_t word_at(size_t payload_index, size_t word) {
    return random_bits((uint32_t)payload_index, (uint32_t)word);
}

/* Each odd item should be the even one before it. */
static double count_wrong(size_t c, const uint32_t *words) {
    const size_t grain = PAYLOADS[c].grain;
    double wrong = 0;
    for (size_t i = 0; i < WORDS; i++) {
        const bool received = i / grain % 2 == 1 && i / grain / 2 < ITEMS;
        const uint32_t own = word_at(c, i), theirs = received ? word_at(c, i - grain) : own;
        wrong += words[i] != (PAYLOADS[c].merges ? size_max(own, theirs) : theirs);
    }
    return wrong;
}

static bool send_and_count(workspace *work, pool *scratch, double *wrong, settle_error *error) {
    ranks pair = {0, 2, .by = &(transport){.exchange = echo}};
    border *edge =
        border_new(&pair, work, device_shape(workspace_device(work), FAMILY_GRID), scratch);
    route *way = route_new(edge, PAYLOADS, MOST_PAYLOADS);
    uint32_t words[MOST_PAYLOADS][WORDS];
    buffer arrays[MOST_PAYLOADS];
    for (size_t c = 0; c < MOST_PAYLOADS; c++) {
        for (size_t i = 0; i < WORDS; i++)
            words[c][i] = word_at(c, i);
        buffer_plan(work, &arrays[c], "borders", WORDS, words[c]);
        for (size_t item = 0; item / 2 < ITEMS; item++)
            route_add(way, item % 2 ? INWARD : OUTWARD, PEER, c, item);
    }
    if (!border_plan(edge, error) || !workspace_allocate(work, error))
        return false;
    route_travel(way, arrays);
    for (size_t c = 0; c < MOST_PAYLOADS; c++) {
        if (!buffer_read(work, arrays[c], words[c], sizeof words[c], error))
            return false;
        *wrong += count_wrong(c, words[c]);
    }
    return true;
}

bool check_border(settle_device *device, double *wrong, settle_error *error) {
    pool scratch = {0};
    workspace *work = workspace_new(device, NULL, error);
    const bool ok = work && send_and_count(work, &scratch, wrong, error);
    workspace_free(work);
    pool_free(&scratch);
    return ok;
}
