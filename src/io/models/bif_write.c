/* Writes a network in the format that bif.c reads. */
#include "io/models/network.h"
#include "model/distributions.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static void write_name(const char *before, const char *name, text *out) {
    bool plain = true;
    for (const char *at = name; *at; at++)
        plain &= isalnum((unsigned char)*at) || strchr("_-.", *at);
    text_add(out, "%s%s", before, plain ? "" : "\"");
    for (const char *at = name; *at; at++)
        text_add(out, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
    text_add(out, "%s", plain ? "" : "\"");
}

static void write_table(const factor_graph *graph, uint32_t child, text *out) {
    const uint32_t *scope = graph->scope + graph->first_slot[child],
                   parents = graph_arity(graph, child) - 1, states = graph->cardinality[child];
    write_name("probability ( ", variable_name(graph, child), out);
    for (uint32_t slot = 0; slot < parents; slot++)
        write_name(slot ? ", " : " | ", variable_name(graph, scope[slot]), out);
    text_add(out, " ) {\n");
    for (size_t row = 0, size = graph_entries(graph, child); row < size; row += states) {
        size_t stride = size;
        for (uint32_t slot = 0; slot < parents; slot++) {
            const uint32_t count = graph->cardinality[scope[slot]];
            stride /= count;
            write_name(slot ? ", " : "  (",
                       state_name(graph, scope[slot], (uint32_t)(row / stride % count)), out);
        }
        text_add(out, parents ? ")" : "  table");
        for (uint32_t k = 0; k < states; k++)
            text_add(out, k ? ", %.15g" : " %.15g", exp(graph_table(graph, child)[row + k]));
        text_add(out, ";\n");
    }
    text_add(out, "}\n");
}

bool bif_write(const factor_graph *graph, text *out, settle_error *error) {
    if (!is_named_network(graph))
        return fail_input(error, "BIF holds only a Bayesian network with names");
    if (!rows_check_all(graph, error))
        return fail_within(error, "BIF holds only a Bayesian network, and ");
    for (uint32_t v = 0; v < graph->variables; v++)
        if (graph_has_unary(graph, v))
            return fail_input(error,
                              "BIF cannot hold the soft evidence on %s; a .json or .uai file can",
                              variable_name(graph, v));
    text_add(out, "network unknown {\n}\n");
    for (uint32_t v = 0; v < graph->variables; v++) {
        write_name("variable ", variable_name(graph, v), out);
        text_add(out, " {\n  type discrete [ %u ]", graph->cardinality[v]);
        for (uint32_t k = 0; k < graph->cardinality[v]; k++)
            write_name(k ? ", " : " { ", state_name(graph, v, k), out);
        text_add(out, " };\n}\n");
    }
    for (uint32_t v = 0; v < graph->variables; v++)
        write_table(graph, v, out);
    return pool_ok(out->owner, error);
}
