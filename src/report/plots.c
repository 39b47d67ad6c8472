#include "report/plots.h"

#include "base/files.h"
#include "base/numbers.h"
#include "io/table.h"
#include "report/svg.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum { TRACED_RUNS = 7 };

static bool publish(report *page, const plot *figure, const char *name) {
    text svg = {.owner = &page->memory};
    const char *directory = pool_format(&page->memory, "%s/plots", page->directory);
    char *path = pool_format(&page->memory, "%s/plots/%s.svg", page->directory, name);
    if (!pool_ok(&page->memory, page->error))
        return false;
    if (!plot_draw(figure, &svg))
        return true;
    for (char *at = path + strlen(directory) + 1; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '.')
            *at = '_';
    text_append(&page->html, svg.data, svg.length);
    return directory_make(directory, page->error) && file_write(path, &svg, page->error);
}

/* Runs that follow the same measure share two plots: by iteration, and by time. */
typedef struct {
    const char *measure;
    plot by[2];
} trace_plots;

typedef struct {
    trace_plots *each;
    size_t count;
} trace_list;

static trace_plots *plots_following(report *page, trace_list *all, cell heading) {
    for (size_t i = 0; i < all->count; i++)
        if (cell_is(heading, all->each[i].measure))
            return &all->each[i];
    text name = {.owner = &page->memory};
    cell_text(heading, &name);
    if (!pool_grow(&page->memory, all->each, all->count + 1))
        return NULL;
    const bool counts = cell_is(heading, "unconverged");
    const char *label = counts                            ? "unconverged messages"
                        : cell_is(heading, "log10_score") ? "log10 score, and its bound"
                                                          : text_string(&name);
    const scale y = counts ? SCALE_COUNT : SCALE_LINEAR;
    all->each[all->count] =
        (trace_plots){text_string(&name),
                      {{"Progress by iteration", "iteration", label, .y_scale = y},
                       {"Progress by time", "seconds", label, .y_scale = y}}};
    return &all->each[all->count++];
}

static void add_row(report *page, trace_plots *plots, const table *in, size_t column,
                    const char *name) {
    for (size_t i = 0; i < 2; i++) {
        point next = {0};
        if (cell_number(table_cell(in, i), &next.x) && cell_number(table_cell(in, column), &next.y))
            series_add(plot_series(&plots->by[i], name), &page->memory, next);
    }
}

/* A trace's columns are the iteration, the seconds, and then what is followed. A score's bound
 * comes next, and has a line too. */
static bool read_trace(report *page, const run_group *group, trace_list *all) {
    pool scratch = {0};
    table in;
    settle_error cause = {0};
    const char *path =
        pool_format(&scratch, "%s/%s/trace.csv", page->directory, json_text(group->first, "dir"));
    trace_plots *plots = path && table_open(&in, &scratch, path, NULL, &cause) && table_next(&in)
                             ? plots_following(page, all, table_cell(&in, 2))
                             : NULL;
    const char *bound = plots && cell_is(table_cell(&in, 3), "log10_bound")
                            ? pool_format(&page->memory, "bound, %s", group->name)
                            : NULL;
    while (plots && table_next(&in)) {
        add_row(page, plots, &in, 2, group->name);
        if (bound)
            add_row(page, plots, &in, 3, bound);
    }
    const bool ok = pool_ok(&scratch, page->error);
    pool_free(&scratch);
    return ok;
}

/* Runs of very unequal length need a log axis, or the short ones vanish. */
static scale scale_for(const plot *figure) {
    double shortest = INFINITY, longest = 0;
    for (const series *line = figure->lines; line < figure->lines + figure->count; line++) {
        if (line->count == 0)
            continue;
        shortest = fmin(shortest, line->points[line->count - 1].x);
        longest = fmax(longest, line->points[line->count - 1].x);
    }
    return longest > 8 * shortest ? SCALE_LOG : SCALE_LINEAR;
}

/* The first measure's files have the plain names. */
static bool publish_traces(report *page, trace_plots *plots, bool first) {
    static const char *const names[] = {"by_iteration", "by_time"};
    plots->by[0].x_scale = scale_for(&plots->by[0]) == SCALE_LOG ? SCALE_COUNT : SCALE_LINEAR;
    plots->by[1].x_scale = scale_for(&plots->by[1]);
    for (size_t i = 0; i < 2; i++) {
        const char *name =
            first ? names[i] : pool_format(&page->memory, "%.40s_%s", plots->measure, names[i]);
        if (!pool_ok(&page->memory, page->error) || !publish(page, &plots->by[i], name))
            return false;
    }
    return true;
}

static bool add_traces(report *page) {
    trace_list all = {0};
    const size_t shown = page->sweep ? TRACED_RUNS : PLOT_SERIES,
                 step = divide_up(size_max(page->group_count, 1), shown);
    for (size_t g = 0; g < page->group_count; g += step)
        if (!read_trace(page, &page->groups[g], &all))
            return false;
    if (all.count == 0)
        return true;
    text_add(&page->html, "<h2>Progress</h2>\n");
    if (step > 1 || page->groups[0].count > 1)
        text_add(&page->html,
                 "<p class='note'>The first repeat of %s; each run has its trace.csv.</p>",
                 step > 1 ? "some runs" : "each run");
    for (size_t i = 0; i < all.count; i++)
        if (!publish_traces(page, &all.each[i], i == 0))
            return false;
    return true;
}

static bool add_error_rates(report *page, measure axis, const char *suffix) {
    static const char *const fields[][4] = {{"fer", "fer_low", "fer_high", "Frame error rate"},
                                            {"ber", "ber_low", "ber_high", "Bit error rate"}};
    for (size_t rate = 0; rate < COUNT_OF(fields); rate++) {
        const char *const *field = fields[rate];
        plot figure = {field[3], axis.title, "with its 95% interval", .y_scale = SCALE_LOG};
        for (const run_group *group = page->groups; group < page->groups + page->group_count;
             group++) {
            const cJSON *points = json_find(group->first, "points");
            for (const cJSON *at = points ? points->child : NULL; at && json_find(at, axis.field);
                 at = at->next)
                series_add(plot_series(&figure, group->name), &page->memory,
                           (point){json_number(at, axis.field), json_number(at, field[0]),
                                   json_number(at, field[1]), json_number(at, field[2])});
        }
        if (rate == 0 && figure.count > 0)
            text_add(&page->html, "<h2>Error rates</h2>\n");
        const char *name = pool_format(&page->memory, "%s%s", field[0], suffix);
        if (!pool_ok(&page->memory, page->error) || !publish(page, &figure, name))
            return false;
    }
    return true;
}

static int by_x(const void *a, const void *b) {
    return (((const point *)a)->x > ((const point *)b)->x) -
           (((const point *)a)->x < ((const point *)b)->x);
}

/* Numbers are their own place on the axis; anything else is listed in its order, and a file
 * without its folder. */
static void lay_out_axis(report *page, const cJSON *axis, plot *figure) {
    double low = INFINITY, high = 0;
    bool numeric = true;
    for (const cJSON *value = axis->child; value; value = value->next) {
        numeric &= cJSON_IsNumber(value) != 0;
        low = fmin(low, value->valuedouble);
        high = fmax(high, value->valuedouble);
    }
    figure->x_scale = numeric && low > 0 && high >= 100 * low ? SCALE_LOG : SCALE_LINEAR;
    const char **names =
        numeric ? NULL : pool_array(&page->memory, const char *, (size_t)cJSON_GetArraySize(axis));
    for (const cJSON *value = axis->child; names && value; value = value->next)
        names[figure->category_count++] = path_name(value_text(page, value));
    figure->categories = names;
}

static double place_on_axis(const cJSON *axis, const cJSON *value, bool listed) {
    size_t index = 0;
    for (const cJSON *each = axis->child; listed && each && !cJSON_Compare(each, value, true);
         each = each->next)
        index++;
    return listed ? (double)index : value ? value->valuedouble : NAN;
}

static point mean_at(double x, spread value) {
    return (point){x, value.mean, value.mean - value.deviation, value.mean + value.deviation};
}

/* Of all the repeats' shots together. */
static point logical_error_rate_at(double x, const run_group *group) {
    const double shots = group_spread(group, "shots").mean * (double)group->count,
                 errors = group_spread(group, "logical_errors").mean * (double)group->count;
    const interval rate = error_rate_interval(errors, shots);
    return (point){x, errors / shots, rate.low, rate.high};
}

static bool add_sweep_plot(report *page, const cJSON *axis, const measure *shown) {
    const bool is_rate = same(shown->field, "logical_error_rate");
    plot figure = {shown->title, axis->string,
                   is_rate ? "for each shot, with its 95% interval" : "mean and standard deviation",
                   .y_scale = is_rate ? SCALE_LOG : SCALE_LINEAR};
    bool complete = true;
    lay_out_axis(page, axis, &figure);
    for (const run_group *group = page->groups; group < page->groups + page->group_count; group++) {
        const spread value = group_spread(group, shown->field);
        if (isnan(value.mean))
            continue;
        const double x = place_on_axis(
            axis, cJSON_GetObjectItemCaseSensitive(json_find(group->first, "sweep"), axis->string),
            figure.categories != NULL);
        series *line = plot_series(&figure, run_name(page, group->first, axis->string));
        series_add(line, &page->memory,
                   is_rate ? logical_error_rate_at(x, group) : mean_at(x, value));
        complete &= line != NULL;
    }
    for (series *line = figure.lines; line < figure.lines + figure.count; line++)
        if (line->count > 1)
            qsort(line->points, line->count, sizeof *line->points, by_x);
    if (!complete)
        figure.title =
            pool_format(&page->memory, "%s (the first %d lines)", shown->title, PLOT_SERIES);
    if (same(shown->field, "unconverged"))
        figure.y_scale = SCALE_COUNT;
    const char *name = pool_format(&page->memory, "%s_by_%s", shown->field, axis->string);
    return pool_ok(&page->memory, page->error) && publish(page, &figure, name);
}

bool report_plots(report *page) {
    if (page->group_count == 0)
        return true;
    for (const cJSON *axis = page->sweep ? page->sweep->child : NULL; axis; axis = axis->next) {
        text_add(&page->html, "<h2>Against ");
        markup_add_text(&page->html, axis->string);
        text_add(&page->html, "</h2>\n");
        for (const measure *each = measures; each->field; each++)
            if (!add_sweep_plot(page, axis, each))
                return false;
    }
    return add_error_rates(page, (measure){"ebn0_db", "Eb/N0, dB"}, "") &&
           add_error_rates(page, (measure){"probability", "chance of a flip or an erasure"},
                           "_by_probability") &&
           add_traces(page);
}
