/* GML, as Newman's network data, NetworkX, igraph and Gephi write it: lists of `key value`, where a
 * value is a number, a "string" or a [ list ]. Only nodes, edges and their weights are kept. */
#include "io/graphs/matrix.h"

#include "base/dictionary.h"
#include "base/limits.h"
#include "io/text/entities.h"

#include <math.h>

#define SPACE " \t\r\n"

typedef struct {
    text_span key, value; /* of a list, the value is its opening bracket */
    bool quoted;
} item;

typedef struct {
    text_span id, label;
} node;

typedef struct {
    text_span ends[2];
    double weight;
} edge;

typedef struct {
    text_file file;
    const char *at;
    pool *scratch;
    settle_error *error;
    bool failed, directed;
    text normal;
    text_span weight_key; /* the attribute that the edges so far are weighed by */
    node *nodes;
    edge *edges;
    size_t node_count, edge_count;
} reader;

#define refuse(in, at, ...)                                                                        \
    ((in)->failed = true, fail_at(&(in)->file, at, (in)->error, __VA_ARGS__))

static text_span next_word(reader *in) {
    for (in->at += strspn(in->at, SPACE); *in->at == '#'; in->at += strspn(in->at, SPACE))
        in->at += strcspn(in->at, "\n");
    const char *begin = in->at;
    in->at += *begin == '[' || *begin == ']' ? 1
              : *begin == '"'                ? 1 + strcspn(begin + 1, "\"")
                                             : strcspn(begin, SPACE "[]\"");
    return (text_span){begin, in->at};
}

static bool spans_match(text_span a, text_span b) {
    return span_length(a) == span_length(b) && memcmp(a.begin, b.begin, span_length(a)) == 0;
}

/* Keys differ by their case: `ID` and `Source` are attributes like any other. */
static bool has_key(item one, const char *key) {
    return spans_match(one.key, span_of(key));
}

static bool is_list(item one) {
    return !one.quoted && *one.value.begin == '[';
}

/* False at the end of the list that opened at `opening`, or of the file if that is NULL. */
static bool next_item(reader *in, const char *opening, item *out) {
    if (in->failed)
        return false;
    const text_span key = next_word(in);
    if (*key.begin == (opening ? ']' : 0))
        return false;
    if (!*key.begin)
        return refuse(in, opening, "this list is never closed; the file may be cut short");
    if (strchr("[]\"", *key.begin))
        return refuse(in, key.begin, "a key should be here, not %.*s", SPAN_SHOWN(key));
    const text_span value = next_word(in);
    *out = (item){key, value, *value.begin == '"'};
    if (out->quoted && !*in->at)
        return refuse(in, value.begin, "this string is never closed");
    if (!*value.begin || *value.begin == ']')
        return refuse(in, key.begin, "%.*s has no value", SPAN_SHOWN(key));
    out->value.begin += out->quoted;
    in->at += out->quoted;
    return true;
}

static void pass_over(reader *in, item one) {
    item inner;
    for (size_t depth = is_list(one); depth > 0 && !in->failed;)
        depth = next_item(in, one.value.begin, &inner) ? depth + is_list(inner) : depth - 1;
}

static bool read_node(reader *in, const char *opening) {
    node found = {0};
    text_span name = {0};
    for (item one; next_item(in, opening, &one); pass_over(in, one)) {
        found.id = has_key(one, "id") ? one.value : found.id;
        found.label = has_key(one, "label") && !is_list(one) ? one.value : found.label;
        name = has_key(one, "name") && !is_list(one) ? one.value : name;
    }
    if (in->failed || (!found.id.begin && !refuse(in, opening, "this node has no id")))
        return false;
    if (!pool_grow(in->scratch, in->nodes, in->node_count + 1))
        return pool_ok(in->scratch, in->error);
    in->nodes[in->node_count++] = (node){found.id, found.label.begin ? found.label : name};
    return true;
}

/* NetworkX writes NumPy's floats as NP.FLOAT64(0.5). */
static text_span unwrapped(text_span number) {
    const char *open = memchr(number.begin, '(', span_length(number));
    return open && starts_with(number.begin, "NP.") && number.end[-1] == ')'
               ? (text_span){open + 1, number.end - 1}
               : number;
}

/* All edges must be weighed by the same attribute. `at` is where this one is. */
static bool weigh_by(reader *in, text_span key, const char *at) {
    if (in->weight_key.begin && !spans_match(in->weight_key, key))
        return refuse(in, at,
                      "either %.*s or %.*s could be the weight; call the right one weight, on "
                      "every edge",
                      SPAN_SHOWN(in->weight_key), SPAN_SHOWN(key));
    in->weight_key = key;
    return true;
}

/* Newman's files call a weight `value`. Failing both, it is an attribute such as `sign` or `score`,
 * as in an edge list. */
static bool read_edge(reader *in, const char *opening) {
    edge found = {.weight = 1};
    text_span weight = {0};
    item alike[2];
    size_t alike_count = 0;
    for (item one; next_item(in, opening, &one); pass_over(in, one)) {
        found.ends[0] = has_key(one, "source") ? one.value : found.ends[0];
        found.ends[1] = has_key(one, "target") ? one.value : found.ends[1];
        if (has_key(one, "weight") || (has_key(one, "value") && !weight.begin))
            weight = unwrapped(one.value);
        else if (alike_count < 2 && !is_list(one) &&
                 ends_in_a_weight((cell){one.key.begin, one.key.end, false}))
            alike[alike_count++] = one;
    }
    if (in->failed || (weight.begin && !weigh_by(in, span_of("weight"), weight.begin)))
        return false;
    for (size_t i = 0, count = weight.begin ? 0 : alike_count; i < count; i++) {
        if (!weigh_by(in, alike[i].key, alike[i].key.begin))
            return false;
        weight = unwrapped(alike[i].value);
    }
    if (!found.ends[0].begin || !found.ends[1].begin)
        return refuse(in, opening, "an edge needs a source and a target");
    if (weight.begin && !(number_parse(weight.begin, weight.end, &found.weight) &&
                          fabs(found.weight) <= MAX_MAGNITUDE))
        return refuse(in, weight.begin, "the weight \"%.*s\" is not a number from -%g to %g",
                      SPAN_SHOWN(weight), MAX_MAGNITUDE, MAX_MAGNITUDE);
    if (!pool_grow(in->scratch, in->edges, in->edge_count + 1))
        return pool_ok(in->scratch, in->error);
    in->edges[in->edge_count++] = found;
    return true;
}

static bool read_graph(reader *in, const char *opening) {
    for (item one; next_item(in, opening, &one);) {
        const bool is_node = has_key(one, "node");
        in->directed |= has_key(one, "directed") && span_is(one.value, "1");
        if (!is_list(one) || !(is_node || has_key(one, "edge")))
            pass_over(in, one);
        else if (!(is_node ? read_node : read_edge)(in, one.value.begin))
            return false;
    }
    return !in->failed;
}

/* What a value means, in in->normal until the next: a string is decoded, and a whole number is
 * written plainly, so that 01, +1 and 1.0 are all 1. */
static text_span normalised(reader *in, text_span written) {
    const bool quoted = written.begin[-1] == '"', negative = *written.begin == '-';
    const char *digits = written.begin + (negative || *written.begin == '+'),
               *point = digits + strspn(digits, "0123456789"),
               *end = *point == '.' ? point + 1 + strspn(point + 1, "0") : point;
    in->normal.length = 0;
    if (quoted || point == digits || end != written.end) {
        entities_decode(written, &in->normal);
    } else {
        while (*digits == '0' && digits + 1 < point)
            digits++;
        text_append(&in->normal, "-", negative && *digits != '0');
        text_append(&in->normal, digits, (size_t)(point - digits));
    }
    const char *begin = text_string(&in->normal);
    return (text_span){begin, begin + strlen(begin)};
}

static uint32_t add_value(reader *in, dictionary *values, text_span written) {
    const text_span plain = normalised(in, written);
    return dictionary_add(values, plain.begin, span_length(plain));
}

/* Nodes go by their labels if each has its own, and otherwise by their ids. */
static bool name_nodes(reader *in, dictionary *ids, matrix_file *out) {
    dictionary labels = {.owner = in->scratch};
    for (const node *each = in->nodes; each < in->nodes + in->node_count; each++) {
        if (add_value(in, ids, each->id) < each - in->nodes)
            return refuse(in, each->id.begin, "two nodes have the id %.*s", SPAN_SHOWN(each->id));
        if (each->label.begin && span_length(each->label) > 0)
            add_value(in, &labels, each->label);
    }
    if (labels.count > 0 && labels.count < in->node_count)
        warning_add(out->warnings, "%s: not every node has a label of its own, so ids name them",
                    in->file.path);
    out->size = in->node_count;
    out->names = pool_array(out->owner, const char *, out->size);
    if (!pool_ok(in->scratch, in->error))
        return false;
    const dictionary *names = labels.count == out->size ? &labels : ids;
    for (size_t i = 0; out->names && i < names->count; i++)
        out->names[i] = pool_format(out->owner, "%s", dictionary_key(names, i));
    return pool_ok(out->owner, in->error);
}

static bool join_nodes(reader *in, const dictionary *ids, matrix_file *out) {
    out->meaning = PAIRS_OF_GRAPH;
    if (in->directed)
        warning_add(out->warnings,
                    "%s: the graph is directed, and the edges of each pair were added",
                    in->file.path);
    for (size_t i = 0; i < in->edge_count; i++) {
        uint32_t ends[2];
        for (size_t side = 0; side < 2; side++) {
            const text_span id = in->edges[i].ends[side], plain = normalised(in, id);
            ends[side] = dictionary_find(ids, plain.begin, span_length(plain));
            if (ends[side] == DICTIONARY_NONE)
                return refuse(in, id.begin, "there is no node with the id %.*s", SPAN_SHOWN(id));
        }
        if (!matrix_add_pair(out, (weighted_pair){ends[0], ends[1], in->edges[i].weight},
                             in->error))
            return false;
    }
    return true;
}

static bool read_file(reader *in, matrix_file *out) {
    bool seen = false;
    in->at = in->file.begin;
    for (item one; next_item(in, NULL, &one);) {
        if (!has_key(one, "graph") || !is_list(one))
            pass_over(in, one);
        else if (seen)
            return refuse(in, one.key.begin, "this is a second graph; give each a file of its own");
        else if (!(seen = read_graph(in, one.value.begin)))
            return false;
    }
    dictionary ids = {.owner = in->scratch};
    if (!in->failed && in->node_count == 0)
        return fail_input(in->error,
                          "%s: it has no graph [ node [ ... ] ], with those keys in lower case",
                          in->file.path);
    return !in->failed && name_nodes(in, &ids, out) && join_nodes(in, &ids, out);
}

bool gml_read(text_source source, matrix_file *out, settle_error *error) {
    pool scratch = {0};
    reader in = {.scratch = &scratch, .error = error, .normal = {.owner = &scratch}};
    const bool ok = text_file_read(&in.file, &scratch, source, error) && read_file(&in, out);
    pool_free(&scratch);
    return ok;
}
