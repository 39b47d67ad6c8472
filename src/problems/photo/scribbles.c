#include "problems/photo/scribbles.h"

#include "base/buckets.h"
#include "base/heap.h"
#include "base/numbers.h"

#include <math.h>

typedef struct {
    region_map *map;
    buckets touching; /* by region: its borders, as twice their index plus which end it is */
    heap nearest;     /* the priority is minus the cost; -inf for a region that is not waiting */
    double *cost;     /* of the path from the strokes that are connected so far */
    uint32_t *before; /* on that path */
} path_search;

static void reach(path_search *self, uint32_t r, uint32_t from, double cost) {
    self->cost[r] = cost;
    self->before[r] = from;
    heap_set(&self->nearest, r, -cost);
}

/* Dijkstra's search, in which each stroke that is reached becomes a start, with its path. */
static void connect_from(path_search *self, uint32_t start) {
    region *regions = self->map->regions;
    const int32_t mark = regions[start].mark;
    for (uint32_t r = 0; r < self->map->count; r++)
        reach(self, r, r, r == start ? 0 : INFINITY);
    while (self->nearest.priority[self->nearest.item[0]] > -INFINITY) {
        const uint32_t r = self->nearest.item[0];
        for (uint32_t at = r; regions[r].mark == mark && self->cost[at] > 0;
             at = self->before[at]) {
            regions[at].mark = mark;
            reach(self, at, self->before[at], 0);
        }
        heap_set(&self->nearest, r, -INFINITY);
        for (uint32_t at = self->touching.start[r]; at < self->touching.start[r + 1]; at++) {
            const border *own = &self->map->borders[self->touching.item[at] / 2];
            const uint32_t next = own->a + own->b - r;
            const double cost = self->cost[r] + log_add(0, -own->log_odds) + 1e-9;
            if (cost < self->cost[next] && (regions[next].mark < 0 || regions[next].mark == mark))
                reach(self, next, r, cost);
        }
    }
}

static bool start_search(path_search *self, pool *scratch, settle_error *error) {
    const region_map *map = self->map;
    uint32_t *ends = pool_array(scratch, uint32_t, 2 * map->border_count);
    self->cost = pool_array(scratch, double, map->count);
    self->before = pool_array(scratch, uint32_t, map->count);
    for (size_t i = 0; ends && i < 2 * map->border_count; i++)
        ends[i] = i % 2 ? map->borders[i / 2].b : map->borders[i / 2].a;
    return pool_ok(scratch, error) && ((buckets_fill(&self->touching, scratch, ends, NULL,
                                                     2 * map->border_count, map->count) &&
                                        heap_init(&self->nearest, scratch, map->count)) ||
                                       fail_memory(error));
}

bool scribbles_connect(region_map *map, settle_error *error) {
    pool scratch = {0};
    path_search self = {.map = map};
    bool done[MOST_MARKS] = {false}, ok = true;
    for (uint32_t r = 0; ok && r < map->count; r++) {
        const int32_t mark = map->regions[r].mark;
        if (mark < 0 || done[mark])
            continue;
        done[mark] = true;
        ok = self.cost || start_search(&self, &scratch, error);
        if (ok)
            connect_from(&self, r);
    }
    pool_free(&scratch);
    return ok;
}
