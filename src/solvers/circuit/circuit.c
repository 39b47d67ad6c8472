#include "solvers/circuit/circuit.h"

#include "base/numbers.h"

/* Adds a step with room for a list of `words`, and returns that list; NULL if memory has run out.
 */
static uint32_t *add_step(circuit *self, circuit_step step, size_t words) {
    if (!pool_grow(&self->memory, self->steps, self->step_count + 1) ||
        !pool_grow(&self->memory, self->lists, self->list_size + words + 1))
        return NULL;
    step.list = (unsigned)self->list_size;
    self->steps[self->step_count++] = step;
    self->list_size += words;
    return self->lists + step.list;
}

static void add_listed(circuit *self, circuit_step step, entry_list from) {
    step.held = from.held;
    uint32_t *list = add_step(self, step, step.count + (size_t)2 * from.held);
    if (list && step.count > 0)
        memcpy(list, from.entries, step.count * sizeof *list);
    if (list && from.held > 0)
        memcpy(list + step.count, from.columns, from.held * sizeof *from.columns);
}

void circuit_start(circuit *out, const factor_graph *graph) {
    const uint32_t one = (uint32_t)weight_count(graph) - 2, zero = one + 1;
    *out = (circuit){.slots = {&out->memory}};
    circuit_load(out, circuit_take(out, FIXED_SLOTS),
                 (entry_list){.entries = (const uint32_t[]){one, zero, one}});
}

void circuit_end_run(circuit *self, unsigned run) {
    for (; run < RUN_COUNT; run++)
        self->job.first_step[run + 1] = (unsigned)self->step_count;
}

void circuit_repeat(circuit *self, size_t first, size_t end) {
    if (!pool_grow(&self->memory, self->steps, self->step_count + end - first))
        return;
    memcpy(self->steps + self->step_count, self->steps + first,
           (end - first) * sizeof *self->steps);
    self->step_count += end - first;
}

vector circuit_take(circuit *self, size_t size) {
    return (vector){size ? (uint32_t)arena_take(&self->slots, size) : SLOT_ZERO, (uint32_t)size};
}

void circuit_release(circuit *self, vector done) {
    if (done.at >= FIXED_SLOTS)
        arena_give_back(&self->slots, done.at, done.size);
}

vector circuit_load(circuit *self, vector out, entry_list from) {
    add_listed(self, (circuit_step){STEP_LOAD, out.size, .out = out.at}, from);
    return out;
}

vector circuit_mask(circuit *self, vector out, uint32_t column, const uint32_t *states) {
    add_listed(self, (circuit_step){STEP_MASK, out.size, out.at, .a = column},
               (entry_list){.entries = states});
    return out;
}

static uint32_t index_in(vector of, const uint32_t *list, size_t term) {
    return list ? list[term] : of.size == 1 ? 0 : (uint32_t)term;
}

/* A counting sort of the terms by their row. A row with no term gets 0 x 0. */
static void add_sum(circuit *self, vector out, vector a, vector b, term_list terms,
                    uint32_t *lengths) {
    size_t words = (size_t)out.size + 1;
    for (uint32_t row = 0; row < out.size; row++)
        words += 2 * size_max(lengths[row], 1);
    uint32_t *list = add_step(self, (circuit_step){STEP_SUM, out.size, .out = out.at}, words),
             *next = lengths;
    if (!list)
        return;
    list[0] = out.size + 1;
    for (uint32_t row = 0; row < out.size; row++) {
        list[row + 1] = list[row] + 2 * (uint32_t)size_max(lengths[row], 1);
        list[list[row]] = list[list[row] + 1] = SLOT_ZERO;
        next[row] = list[row];
    }
    for (size_t i = 0; i < terms.count; i++) {
        uint32_t *at = &next[index_in(out, terms.out, i)];
        list[(*at)++] = a.at + index_in(a, terms.a, i);
        list[(*at)++] = b.at + index_in(b, terms.b, i);
    }
}

/* Long sums go in parts, which keeps their rounding small and gives a GPU rows to share. */
enum { LONGEST_SUM = 128 };

/* Turns the terms of long rows into those of parts, and lists each part's row. Returns their
 * number. `lengths` becomes the parts', and must have room for them. */
static size_t split_rows(vector out, term_list terms, uint32_t *lengths, uint32_t *last_part,
                         uint32_t *part_of, uint32_t *row_of) {
    size_t parts = 0;
    memset(last_part, 0xFF, out.size * sizeof *last_part);
    for (size_t i = 0; i < terms.count; i++) {
        const uint32_t row = index_in(out, terms.out, i);
        if (last_part[row] == NO_PLACE || lengths[last_part[row]] == LONGEST_SUM) {
            lengths[parts] = 0;
            row_of[parts] = row;
            last_part[row] = (uint32_t)parts++;
        }
        lengths[part_of[i] = last_part[row]]++;
    }
    return parts;
}

vector circuit_sum(circuit *self, vector out, vector a, vector b, term_list terms) {
    pool *memory = &self->memory;
    const size_t most_parts = out.size + terms.count / LONGEST_SUM;
    uint32_t *lengths = pool_array(memory, uint32_t, most_parts);
    size_t longest = 0;
    for (size_t i = 0; lengths && i < terms.count; i++)
        longest = size_max(longest, ++lengths[index_in(out, terms.out, i)]);
    uint32_t *room = longest > LONGEST_SUM
                         ? pool_array(memory, uint32_t, terms.count + most_parts + out.size)
                         : NULL;
    if (room) {
        uint32_t *part_of = room, *row_of = part_of + terms.count;
        const vector parts = circuit_take(
            self, split_rows(out, terms, lengths, row_of + most_parts, part_of, row_of));
        add_sum(self, parts, a, b, (term_list){terms.count, part_of, terms.a, terms.b}, lengths);
        circuit_sum(self, out, parts, ONE, (term_list){parts.size, .out = row_of});
        circuit_release(self, parts);
    } else if (!memory->refused) {
        add_sum(self, out, a, b, terms, lengths);
    }
    pool_release(memory, room);
    pool_release(memory, lengths);
    return out;
}

vector circuit_divide(circuit *self, vector out, vector a, vector b) {
    add_step(self, (circuit_step){STEP_DIVIDE, out.size, out.at, a.at, .b = b.at}, 0);
    return out;
}

vector circuit_update(circuit *self, vector out, vector a) {
    add_step(self, (circuit_step){STEP_UPDATE, out.size, out.at, .a = a.at}, 0);
    return out;
}

void circuit_report(circuit *self, vector weights, vector total, const uint32_t *cells) {
    add_listed(self, (circuit_step){STEP_REPORT, weights.size, .a = weights.at, .b = total.at},
               (entry_list){.entries = cells});
}

void circuit_count(circuit *self, vector weights, vector total, entry_list of) {
    add_listed(self, (circuit_step){STEP_COUNT, weights.size, .a = weights.at, .b = total.at}, of);
}
