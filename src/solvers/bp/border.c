#include "solvers/bp/border.h"

#include "base/numbers.h"

#include <string.h>

/* As in border.cl; but until the border is planned, `word` is the peer. */
typedef struct {
    uint32_t item, word;
} place;

typedef struct {
    place *places;
    size_t count;
} item_list;

/* The lists of one direction, joined for the kernels. */
typedef struct {
    border_list list;
    buffer places;
} joined_list;

struct route {
    border *owner;
    route *next;
    payload payloads[MOST_PAYLOADS];
    size_t payload_count;
    item_list lists[2][MOST_PAYLOADS]; /* by direction */
    size_t words[2];
    joined_list joined[2];
    rank_message *messages;
    size_t message_count;
};

struct border {
    ranks *ranks;
    workspace *work;
    shape form;
    pool *memory;
    route *routes;
    uint32_t *staged[2]; /* by direction */
    buffer packed;
    kernel *pack, *unpack;
};

border *border_new(ranks *all, workspace *work, shape form, pool *owner) {
    const border fresh = {all, work, {1, form.group, form.groups}, owner, .routes = NULL};
    return pool_copy(owner, &fresh, 1, sizeof fresh);
}

route *route_new(border *self, const payload *payloads, size_t count) {
    route *way = self ? pool_array(self->memory, route, 1) : NULL;
    if (!way)
        return NULL;
    *way = (route){self, self->routes, .payload_count = count};
    memcpy(way->payloads, payloads, count * sizeof *payloads);
    return self->routes = way;
}

void route_add(route *way, route_direction going, uint32_t peer, size_t payload_index,
               size_t item) {
    item_list *list = way ? &way->lists[going][payload_index] : NULL;
    if (!list || !pool_grow(way->owner->memory, list->places, list->count + 1))
        return;
    list->places[list->count++] = (place){(uint32_t)item, peer};
    way->words[going] += way->payloads[payload_index].grain;
}

/* Packs by peer, and then by payload. `ends` gets where each peer's words end. */
static void lay_out(route *way, route_direction going, size_t *ends) {
    const size_t peers = way->owner->ranks->count;
    memset(ends, 0, (peers + 1) * sizeof *ends);
    for (size_t p = 0; p < way->payload_count; p++)
        for (size_t i = 0; i < way->lists[going][p].count; i++)
            ends[way->lists[going][p].places[i].word + 1] += way->payloads[p].grain;
    for (size_t peer = 1; peer < peers; peer++)
        ends[peer] += ends[peer - 1];
    for (size_t p = 0; p < way->payload_count; p++) {
        item_list *list = &way->lists[going][p];
        for (size_t i = 0; i < list->count; i++) {
            size_t *next = &ends[list->places[i].word];
            list->places[i].word = (uint32_t)*next;
            *next += way->payloads[p].grain;
        }
    }
}

static void join_lists(route *way, route_direction going) {
    pool *memory = way->owner->memory;
    joined_list *out = &way->joined[going];
    item_list all = {0};
    for (size_t p = 0; p < MOST_PAYLOADS; p++) {
        const item_list own = way->lists[going][p];
        out->list.payloads[p] = (border_payload){way->payloads[p].grain, way->payloads[p].merges,
                                                 (uint32_t)all.count, out->list.words};
        if (own.count > 0 && pool_grow(memory, all.places, all.count + own.count))
            memcpy(all.places + all.count, own.places, own.count * sizeof *own.places);
        all.count += own.count;
        out->list.words += (uint32_t)own.count * way->payloads[p].grain;
        pool_release(memory, own.places);
    }
    buffer_plan(way->owner->work, &out->places, "borders", 2 * all.count, all.places);
}

static void plan_route(route *way, size_t *out_ends, size_t *in_ends) {
    const border *self = way->owner;
    lay_out(way, OUTWARD, out_ends);
    lay_out(way, INWARD, in_ends);
    join_lists(way, OUTWARD);
    join_lists(way, INWARD);
    for (uint32_t peer = 0; peer < self->ranks->count; peer++) {
        const size_t out = peer ? out_ends[peer - 1] : 0, in = peer ? in_ends[peer - 1] : 0;
        const rank_message one = {peer, self->staged[OUTWARD] + out, self->staged[INWARD] + in,
                                  4 * (out_ends[peer] - out), 4 * (in_ends[peer] - in)};
        if (one.out_bytes + one.in_bytes > 0 &&
            pool_grow(self->memory, way->messages, way->message_count + 1))
            way->messages[way->message_count++] = one;
    }
}

bool border_plan(border *self, settle_error *error) {
    if (!self)
        return fail_memory(error);
    const size_t peers = self->ranks->count;
    size_t words = 0, *ends = pool_array(self->memory, size_t, 2 * (peers + 1));
    for (const route *way = self->routes; way; way = way->next)
        words = size_max(words, size_max(way->words[OUTWARD], way->words[INWARD]));
    if (words > INT32_MAX)
        return fail_input(error, "a rank's border has %zu numbers, and the limit is 2^31", words);
    self->staged[OUTWARD] = pool_array(self->memory, uint32_t, words);
    self->staged[INWARD] = pool_array(self->memory, uint32_t, words);
    buffer_plan(self->work, &self->packed, "borders", words, NULL);
    for (route *way = self->routes; way && !self->memory->refused; way = way->next)
        plan_route(way, ends, ends + peers + 1);
    return pool_ok(self->memory, error);
}

static void copy_items(const route *way, route_direction going, const buffer *arrays) {
    border *self = way->owner;
    if (!self->pack) {
        program *built = program_build(self->work, self->form, "border.cl", NULL);
        self->pack = program_kernel(built, "border_pack");
        self->unpack = program_kernel(built, "border_unpack");
    }
    const joined_list *items = &way->joined[going];
    const size_t last = way->payload_count - 1;
    if (items->list.words > 0)
        launch(going == OUTWARD ? self->pack : self->unpack,
               groups_for(self->form, items->list.words, 8), STRUCT(items->list),
               BUF(items->places), BUF(arrays[0]), BUF(arrays[size_min(1, last)]),
               BUF(arrays[last]), BUF(self->packed));
}

void route_depart(route *way, const buffer *arrays) {
    if (!way)
        return;
    border *self = way->owner;
    copy_items(way, OUTWARD, arrays);
    /* This also waits until the last inward items have been taken. A fault stays in the workspace.
     */
    buffer_read(self->work, self->packed, self->staged[OUTWARD], 4 * way->words[OUTWARD], NULL);
}

void route_arrive(route *way, const buffer *arrays) {
    if (!way)
        return;
    border *self = way->owner;
    workspace_flush(self->work);
    ranks_exchange(self->ranks, way->messages, way->message_count);
    buffer_send(self->work, self->packed, self->staged[INWARD], 4 * way->words[INWARD]);
    copy_items(way, INWARD, arrays);
}
