#include "base/heap.h"

bool heap_init(heap *queue, pool *owner, size_t count) {
    *queue = (heap){count, pool_array(owner, double, count), pool_array(owner, uint32_t, count),
                    pool_array(owner, uint32_t, count)};
    if (owner->refused)
        return false;
    for (uint32_t i = 0; i < count; i++)
        queue->item[i] = queue->place[i] = i;
    return true;
}

static bool above(const heap *queue, uint32_t a, uint32_t b) {
    return queue->priority[a] != queue->priority[b] ? queue->priority[a] > queue->priority[b]
                                                    : a < b;
}

static void put(heap *queue, uint32_t item, size_t place) {
    queue->item[place] = item;
    queue->place[item] = (uint32_t)place;
}

void heap_set(heap *queue, uint32_t item, double priority) {
    queue->priority[item] = priority;
    size_t at = queue->place[item];
    for (; at > 0 && above(queue, item, queue->item[(at - 1) / 2]); at = (at - 1) / 2)
        put(queue, queue->item[(at - 1) / 2], at);
    for (size_t child = 2 * at + 1; child < queue->count; child = 2 * at + 1) {
        if (child + 1 < queue->count && above(queue, queue->item[child + 1], queue->item[child]))
            child++;
        if (!above(queue, queue->item[child], item))
            break;
        put(queue, queue->item[child], at);
        at = child;
    }
    put(queue, item, at);
}
