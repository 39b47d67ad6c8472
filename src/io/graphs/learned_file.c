#include "io/graphs/learned_file.h"

#include "base/numbers.h"
#include "io/text/json.h"

#define FORMAT "settle interaction"
enum { VERSION = 1, MOST_INPUTS = 4 * MAX_COLUMNS };

static bool read_perceptron(const cJSON *tree, const char *name, perceptron *out, pool *owner,
                            settle_error *error) {
    const cJSON *own = json_find(tree, name), *weights = json_find(own, "weights");
    const double inputs = json_number(own, "inputs");
    if (!(inputs >= 1 && inputs <= MOST_INPUTS && inputs == floor(inputs)))
        return fail_input(error, "%s.inputs must be a whole number from 1 to %d", name,
                          MOST_INPUTS);
    const size_t count = WEIGHT_COUNT((size_t)inputs);
    if (!cJSON_IsArray(weights) || (size_t)cJSON_GetArraySize(weights) != count)
        return fail_input(error, "%s.weights must be a list of %zu numbers", name, count);
    *out = (perceptron){(size_t)inputs, pool_array(owner, float, count)};
    size_t at = 0;
    for (const cJSON *one = weights->child; one && out->weights; one = one->next) {
        if (!cJSON_IsNumber(one) || !(fabs(one->valuedouble) < 1e30))
            return fail_input(error, "%s.weights[%zu] must be a number below 1e30", name, at);
        out->weights[at++] = (float)one->valuedouble;
    }
    return pool_ok(owner, error);
}

static bool read_columns(const cJSON *list, learned_interaction *out, pool *owner,
                         settle_error *error) {
    out->columns = pool_array(owner, const char *, (size_t)cJSON_GetArraySize(list));
    for (const cJSON *one = list->child; one && out->columns; one = one->next) {
        if (!cJSON_IsString(one))
            return fail_input(error, "columns must be a list of names");
        out->columns[out->column_count++] = pool_format(owner, "%s", one->valuestring);
    }
    return pool_ok(owner, error);
}

static bool read_origins(const cJSON *list, learned_interaction *out, pool *owner,
                         settle_error *error) {
    out->origins = pool_array(owner, double, (size_t)cJSON_GetArraySize(list));
    for (const cJSON *one = list->child; one && out->origins; one = one->next) {
        if (!cJSON_IsNumber(one) || !(fabs(one->valuedouble) <= MAX_MAGNITUDE))
            return fail_input(error, "origins must be a list of numbers within %g", MAX_MAGNITUDE);
        out->origins[out->origin_count++] = one->valuedouble;
    }
    return pool_ok(owner, error);
}

static bool read_treatment(const cJSON *tree, learned_interaction *out, settle_error *error) {
    const cJSON *stretch = json_find(tree, "stretch");
    const double count = json_find(tree, "superpixels") ? json_number(tree, "superpixels") : 0;
    if (stretch && !cJSON_IsBool(stretch))
        return fail_input(error, "stretch must be true or false");
    if (!(count >= 0 && count <= MOST_SUPERPIXELS && count == floor(count)))
        return fail_input(error, "superpixels must be a whole number up to %d", MOST_SUPERPIXELS);
    out->stretch = cJSON_IsTrue(stretch);
    out->superpixels = (size_t)count;
    return true;
}

static bool read_tree(const cJSON *tree, learned_interaction *out, pool *owner,
                      settle_error *error) {
    if (!same(json_text(tree, "format"), FORMAT))
        return fail_input(error, "it is not a learned interaction; settle learn makes one");
    if (isnan(json_number(tree, "version")))
        return fail_input(error, "its version must be a number");
    if (json_number(tree, "version") != VERSION)
        return fail_input(error, "its version is %g, and this release reads version %d",
                          json_number(tree, "version"), VERSION);
    *out = (learned_interaction){pool_format(owner, "%s", json_text(tree, "problem")),
                                 .threshold = json_number(tree, "threshold")};
    if (!(out->threshold > 0 && out->threshold < 1))
        return fail_input(error, "threshold must be a number between 0 and 1");
    return read_treatment(tree, out, error) &&
           read_perceptron(tree, "pair", &out->pair, owner, error) &&
           (!json_find(tree, "border") ||
            read_perceptron(tree, "border", &out->border, owner, error)) &&
           (!json_find(tree, "origins") ||
            read_origins(json_find(tree, "origins"), out, owner, error)) &&
           (!json_find(tree, "columns") ||
            read_columns(json_find(tree, "columns"), out, owner, error));
}

bool learned_read(file_source source, learned_interaction *out, pool *owner, settle_error *error) {
    pool scratch = {0};
    text_file file;
    const cJSON *tree = text_file_read(&file, &scratch, as_text(source, NULL), error)
                            ? json_parse(&file, &scratch, error)
                            : NULL;
    const bool ok =
        tree && (read_tree(tree, out, owner, error) || fail_within(error, "%s: ", source.path));
    pool_free(&scratch);
    return ok;
}

static void write_perceptron(const char *name, perceptron own, text *out) {
    const int digits = 7;
    text_add(out, ",\n  \"%s\": {\"inputs\": %zu, \"weights\": [", name, own.inputs);
    for (size_t i = 0; i < WEIGHT_COUNT(own.inputs); i++) {
        text_add(out, "%s%s", i ? "," : "", i % HIDDEN ? "" : "\n    ");
        text_add_figure(out, own.weights[i], digits);
    }
    text_add(out, "\n  ]}");
}

void learned_write(const learned_interaction *learned, text *out) {
    text_add(out, "{\n  \"format\": \"" FORMAT "\",\n  \"version\": %d,\n  \"problem\": \"%s\",\n",
             VERSION, learned->problem);
    text_add(out, "  \"threshold\": %.6g", learned->threshold);
    if (learned->stretch)
        text_add(out, ",\n  \"stretch\": true");
    if (learned->superpixels)
        text_add(out, ",\n  \"superpixels\": %zu", learned->superpixels);
    if (learned->columns) {
        text_add(out, ",\n  \"columns\": ");
        json_write(json_own(out->owner,
                            cJSON_CreateStringArray(learned->columns, (int)learned->column_count)),
                   -1, out);
    }
    for (size_t i = 0; i < learned->origin_count; i++)
        text_add(out, "%s%s%s", i ? ", " : ",\n  \"origins\": [",
                 number_text(learned->origins[i]).text, i + 1 < learned->origin_count ? "" : "]");
    if (learned->border.weights)
        write_perceptron("border", learned->border, out);
    write_perceptron("pair", learned->pair, out);
    text_add(out, "\n}\n");
}
