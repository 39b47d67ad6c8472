#include "views/colouring.h"

bool colour_variables(const reduced_graph *reduced, const uint32_t *order, uint32_t *colours,
                      uint32_t *count, settle_error *error) {
    pool scratch = {0};
    uint32_t *taken_by = pool_array(&scratch, uint32_t, (size_t)reduced->variables + 1);
    if (!pool_ok(&scratch, error))
        return false;
    const uint32_t none = reduced->variables;
    for (uint32_t v = 0; v < reduced->variables; v++)
        colours[v] = none;
    *count = 1;
    for (uint32_t i = 0; i < reduced->variables; i++) {
        const uint32_t variable = order[i];
        reduced_fetch_ahead(reduced, order + i, reduced->variables - i);
        for (uint32_t at = reduced->incident.start[variable];
             at < reduced->incident.start[variable + 1]; at++) {
            const uint32_t factor = reduced->factor_of[reduced->incident.item[at]];
            for (uint32_t edge = reduced->first_edge[factor];
                 edge < reduced->first_edge[factor + 1]; edge++)
                taken_by[colours[reduced->variable_of[edge]]] = i + 1;
        }
        uint32_t colour = 0;
        while (taken_by[colour] == i + 1)
            colour++;
        colours[variable] = colour;
        *count += colour == *count;
    }
    pool_free(&scratch);
    return true;
}
