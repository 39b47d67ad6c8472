#include "solvers/modes/blocks.h"

#include <math.h>
#include <string.h>

/* Fewer variables follow their neighbours, or are turned over by the chains themselves. */
enum { FEWEST_MEMBERS = 3, MOST_PATTERNS = 16 * MOST_BLOCKS };

static const double ALIKE = 0.25; /* total variation */

static size_t first_alike(const mode_list *found, uint32_t variable, size_t index) {
    const uint32_t *range = found->reduced->first_state + variable;
    for (size_t m = 0; m < index; m++) {
        double distance = 0;
        for (uint32_t i = range[0]; i < range[1]; i++)
            distance += fabs(found->modes[m].chances[i] - found->modes[index].chances[i]) / 2;
        if (distance < ALIKE)
            return m;
    }
    return index;
}

/* A hash of which modes agree on a variable; 0 if all do. */
static uint64_t pattern_of(const mode_list *found, uint32_t variable) {
    uint64_t pattern = 0;
    for (size_t m = 1; m < found->count; m++)
        pattern = pattern * 0x100000001b3 + first_alike(found, variable, m);
    return pattern;
}

void blocks_find(block_set *out, const mode_list *found) {
    uint32_t member[MOST_PATTERNS], size[MOST_PATTERNS] = {0};
    size_t patterns = 0, changing = 0, covered = 0, count = 0;
    out->count = 0;
    for (uint32_t v = 0; v < found->reduced->variables; v++) {
        if (!(out->pattern[v] = pattern_of(found, v)))
            continue;
        size_t i = 0;
        while (i < patterns && out->pattern[member[i]] != out->pattern[v])
            i++;
        if (i == MOST_PATTERNS)
            return;
        patterns += i == patterns;
        member[i] = v;
        size[i]++;
        changing++;
    }
    for (size_t i = 0; i < patterns; i++) {
        if (size[i] < FEWEST_MEMBERS)
            continue;
        if (count == MOST_BLOCKS)
            return;
        out->member[count++] = member[i];
        covered += size[i];
    }
    out->count = 4 * covered >= 3 * changing ? count : 0;
}

size_t block_version(const block_set *self, const mode_list *found, size_t block, size_t index) {
    return first_alike(found, self->member[block], index);
}

void block_copy(const block_set *self, const mode_list *found, size_t block, size_t source,
                double *chances) {
    const reduced_graph *reduced = found->reduced;
    for (uint32_t v = 0; v < reduced->variables; v++)
        if (self->pattern[v] == self->pattern[self->member[block]])
            memcpy(chances + reduced->first_state[v],
                   found->modes[source].chances + reduced->first_state[v],
                   reduced->cardinality[v] * sizeof *chances);
}
