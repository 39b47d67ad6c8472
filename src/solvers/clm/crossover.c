#include "solvers/clm/crossover.h"

typedef struct {
    const interaction *f;
    const int32_t *ours, *theirs;
    uint32_t *members, count;
    bool *seen;
} component;

/* Collects the component of a feature, and returns what Q would gain by their labels there. */
static double find_component(component *self, uint32_t first) {
    const int32_t *ours = self->ours, *theirs = self->theirs;
    double gain = 0;
    self->seen[self->members[0] = first] = true;
    self->count = 1;
    for (uint32_t next = 0; next < self->count; next++) {
        const uint32_t i = self->members[next];
        const listed_row row = interaction_listed(self->f, i);
        for (size_t at = 0; at < row.count; at++) {
            const uint32_t j = listed_column(row, at);
            const bool within = ours[j] != theirs[j]; /* then the pair is met twice */
            const int change = (theirs[i] == theirs[j]) - (ours[i] == ours[j]);
            gain += (within ? 0.5 : 1) * listed_value(row, at) * change;
            if (within && !self->seen[j] && listed_value(row, at) != 0)
                self->seen[self->members[self->count++] = j] = true;
        }
    }
    return gain;
}

bool crossover_groupings(const interaction *f, int32_t *labels, const int32_t *rival,
                         settle_error *error) {
    if (f->offset != 0)
        return true;
    pool scratch = {0};
    component self = {f, labels, rival, pool_array(&scratch, uint32_t, f->features),
                      .seen = pool_array(&scratch, bool, f->features)};
    const bool ok = pool_ok(&scratch, error);
    for (uint32_t i = 0; ok && i < f->features; i++)
        if (labels[i] != rival[i] && !self.seen[i] && find_component(&self, i) > 0)
            for (const uint32_t *each = self.members; each < self.members + self.count; each++)
                labels[*each] = rival[*each];
    pool_free(&scratch);
    return ok;
}
