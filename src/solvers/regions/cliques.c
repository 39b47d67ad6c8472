#include "solvers/regions/cliques.h"

bool cliques_start(clique_set *out, pool *owner, const network_shape *shape,
                   const elimination *order) {
    *out = (clique_set){owner, shape->states, pool_array(owner, uint32_t, shape->variables),
                        pool_array(owner, axis_list, shape->variables),
                        .changes = pool_array(owner, struct clique_change, shape->variables)};
    if (owner->refused)
        return false;
    for (uint32_t v = 0; v < shape->variables; v++)
        out->turn[v] = 2 * shape->variables - v;
    for (uint32_t i = 0; i < order->steps; i++)
        out->turn[order->variable[i]] = i;
    return true;
}

/* Takes the variable whose turn comes first out of a list. */
static uint32_t take_first(const clique_set *self, axis_list *list) {
    uint32_t *first = list->axis;
    for (uint32_t i = 1; i < list->count; i++)
        first = self->turn[list->axis[i]] < self->turn[*first] ? &list->axis[i] : first;
    const uint32_t variable = *first;
    *first = list->axis[--list->count];
    return variable;
}

/* A scope joins the clique of its first variable, which hands what is left on in the same way. */
bool cliques_admit(clique_set *self, axis_list scope, double most_entries, double most_work) {
    size_t changed = 0;
    double work = self->work;
    bool fits = true;
    while (fits && scope.count > 1) {
        const uint32_t variable = take_first(self, &scope);
        axis_list *later = &self->later[variable];
        const axis_list fresh = axes_without(&scope, later);
        if (fresh.count == 0)
            break;
        const double before = axes_entries(later, self->states),
                     after = before * axes_entries(&fresh, self->states);
        work += (after - before) * self->states[variable];
        fits = after <= most_entries && work <= most_work;
        if (fits) {
            self->changes[changed++] = (struct clique_change){variable, later->count};
            scope = *later = axes_joined(later, &fresh);
        }
    }
    while (!fits && changed-- > 0)
        self->later[self->changes[changed].variable].count = self->changes[changed].count;
    self->work = fits ? work : self->work;
    return fits;
}
