/* Plots of progress. A line is the mean of a group's runs, and one that has ended counts with its
 * last value. */
#include "report/plots.h"

#include "base/numbers.h"
#include "io/text/table.h"

#include <math.h>

enum { TRACED_GROUPS = 8 };

/* A trace's columns are the iteration, the seconds, and then what is followed. A score's bound
 * comes next, and has a line too. */
enum { BY_ITERATION, BY_TIME, AXES };
enum { FOLLOWED, BOUND, LINES };

typedef struct {
    const char *measure; /* NULL if the run has no trace */
    series lines[AXES][LINES];
} trace;

static trace read_trace(const report *page, const cJSON *record, pool *owner) {
    trace out = {0};
    table in;
    text heading = {.owner = owner};
    const char *path =
        pool_format(owner, "%s/%s/trace.csv", page->directory, json_text(record, "dir"));
    if (!path || !table_open(&in, owner, (text_source){.path = path}, NULL, &(settle_error){0}) ||
        !table_next(&in))
        return out;
    cell_text(table_cell(&in, AXES), &heading);
    out.measure = text_string(&heading);
    const size_t lines = cell_is(table_cell(&in, AXES + BOUND), "log10_bound") ? LINES : 1;
    while (table_next(&in))
        for (size_t i = 0; i < AXES * lines; i++) {
            point next = {0};
            if (cell_number(table_cell(&in, i % AXES), &next.x) &&
                cell_number(table_cell(&in, AXES + i / AXES), &next.y))
                series_add(&out.lines[i % AXES][i / AXES], owner, next);
        }
    return out;
}

static double last_x(const series *line) {
    return line->count ? line->points[line->count - 1].x : -INFINITY;
}

/* Makes `mean`, which is of `runs` lines, that of one more. It grows to the longer's length. */
static void average_in(series *mean, size_t runs, const series *own, pool *owner) {
    const double held = mean->count ? mean->points[mean->count - 1].y : 0, end = last_x(mean);
    for (size_t i = 0; i < own->count; i++)
        if (own->points[i].x > end)
            series_add(mean, owner,
                       (point){.x = own->points[i].x, .y = runs ? held : own->points[i].y});
    for (size_t i = 0, at = 0; runs && own->count && i < mean->count; i++) {
        while (at + 1 < own->count && own->points[at + 1].x <= mean->points[i].x)
            at++;
        mean->points[i].y += (own->points[at].y - mean->points[i].y) / (double)(runs + 1);
    }
}

/* Of the runs that follow the same measure as the first. */
static trace mean_trace(report *page, const run_group *group) {
    trace mean = {0};
    size_t runs[LINES] = {0};
    for (size_t r = 0; r < group->count; r++) {
        pool scratch = {0};
        const trace own = read_trace(page, group->records[r], &scratch);
        if (own.measure && !mean.measure)
            mean.measure = pool_format(&page->memory, "%s", own.measure);
        for (size_t line = 0;
             own.measure && mean.measure && same(own.measure, mean.measure) && line < LINES;
             line++) {
            for (size_t by = 0; by < AXES; by++)
                average_in(&mean.lines[by][line], runs[line], &own.lines[by][line], &page->memory);
            runs[line] += own.lines[BY_ITERATION][line].count > 0;
        }
        page->memory.refused = size_max(page->memory.refused, scratch.refused);
        pool_free(&scratch);
    }
    return mean;
}

/* Runs that follow the same measure share two plots. */
typedef struct {
    const char *measure;
    plot by[AXES];
} trace_plots;

typedef struct {
    trace_plots *each;
    size_t count;
} trace_list;

static trace_plots *plots_following(report *page, trace_list *all, const char *measure) {
    for (size_t i = 0; i < all->count; i++)
        if (same(measure, all->each[i].measure))
            return &all->each[i];
    if (!pool_grow(&page->memory, all->each, all->count + 1))
        return NULL;
    const char *seeds = seeds_text(page), *label = quantity_of(page, measure),
               *caption = seeds ? pool_format(&page->memory, "Mean of %s", seeds) : NULL;
    const scale y = same(measure, "unconverged") ? SCALE_COUNT : SCALE_LINEAR;
    all->each[all->count] = (trace_plots){
        measure,
        {{"Progress by iteration", caption, "iteration", label, .y_scale = y},
         {"Progress by time", caption, quantity_of(page, "seconds"), label, .y_scale = y}}};
    return &all->each[all->count++];
}

static void add_group(report *page, const run_group *group, trace_list *all) {
    const trace mean = mean_trace(page, group);
    trace_plots *plots = mean.measure ? plots_following(page, all, mean.measure) : NULL;
    const char *name = legend_name(page, group, ""),
               *names[LINES] = {name, pool_format(&page->memory, "bound, %s", name)};
    for (size_t i = 0; plots && names[BOUND] && i < (size_t)AXES * LINES; i++) {
        const series *from = &mean.lines[i % AXES][i / AXES];
        series *to = from->count ? plot_series(&plots->by[i % AXES], names[i / AXES]) : NULL;
        if (!to)
            continue;
        to->points = from->points;
        to->count = from->count;
        to->points[to->count - 1].cut_short = group_is_cut_short(group);
    }
}

/* Runs of very unequal length need a log axis, or the short ones vanish. */
static scale scale_for(const plot *figure) {
    double shortest = INFINITY, longest = 0;
    for (const series *line = figure->lines; line < figure->lines + figure->count; line++) {
        if (line->count == 0)
            continue;
        shortest = fmin(shortest, last_x(line));
        longest = fmax(longest, last_x(line));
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
        if (!pool_ok(&page->memory, page->error) || !plot_publish(page, &plots->by[i], name))
            return false;
    }
    return true;
}

bool report_traces(report *page) {
    trace_list all = {0};
    const size_t shown = page->sweep ? TRACED_GROUPS : PLOT_SERIES,
                 step = divide_up(size_max(page->group_count, 1), shown);
    for (size_t g = 0; g < page->group_count; g += step)
        add_group(page, &page->groups[g], &all);
    if (all.count > 0)
        text_add(&page->html, "<h2>Progress</h2>\n%s",
                 step > 1 ? "<p class='note'>Some of the runs; each has its trace.csv.</p>" : "");
    for (size_t i = 0; i < all.count; i++)
        if (!publish_traces(page, &all.each[i], i == 0))
            return false;
    return pool_ok(&page->memory, page->error);
}
