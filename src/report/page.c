#include "report/page.h"

#include <math.h>

const measure measures[MOST_MEASURES] = {
    {"iterations", "iterations"},
    {"seconds.solve", "solve, s"},
    {"unconverged", "unconverged"},
    {"log10_z", "log10 Z"},
    {"log_likelihood", "log-likelihood"},
    {"cases", "cases"},
    {"log10_score", "log10 score"},
    {"log10_bound", "log10 bound"},
    {"gap", "gap"},
    {"error", "error"},
    {"error_estimate", "estimated error"},
    {"bad_pixels", "bad pixels"},
    {"psnr_db", "PSNR, dB"},
    {"shots", "shots"},
    {"logical_errors", "logical errors"},
    {"logical_error_rate", "logical error rate"},
    {"undecoded", "undecoded"},
    {"objective", "objective Q"},
    {"groups", "groups"},
    {"energy", "energy"},
    {"free_energy", "free energy"},
    {"magnetization", "magnetization"},
    {"overlap", "overlap"},
    {0},
};

const char *value_text(report *page, const cJSON *value) {
    text out = {.owner = &page->memory};
    if (cJSON_IsString(value))
        return value->valuestring;
    json_write(value, -1, &out);
    return text_string(&out);
}

const char *run_name(report *page, const cJSON *record, const char *except) {
    const cJSON *swept = json_find(record, "sweep");
    text name = {.owner = &page->memory};
    text_add(&name, "%s", json_text(record, "label"));
    for (const cJSON *value = cJSON_IsObject(swept) ? swept->child : NULL; value;
         value = value->next) {
        const char *dot = strchr(value->string, '.');
        if (!same(value->string, except))
            text_add(&name, ", %s=%s", dot ? dot + 1 : value->string, value_text(page, value));
    }
    return text_string(&name);
}

spread group_spread(const run_group *group, const char *field) {
    double count = 0, mean = 0, squares = 0;
    const cJSON *record = group->first;
    for (size_t i = 0; i < group->count; i++, record = record->next) {
        const double value = json_number(record, field), step = value - mean;
        if (isnan(value))
            continue;
        mean += step / ++count;
        squares += step * (value - mean);
    }
    return (spread){count > 0 ? mean : NAN, count > 1 ? sqrt(squares / (count - 1)) : 0};
}
