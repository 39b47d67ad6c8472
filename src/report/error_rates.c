/* A code's error rates against the noise, over the frames of all of a group's runs. */
#include "report/plots.h"

#include "base/numbers.h"

#include <math.h>

typedef struct {
    double frames, frame_errors;
    double lost;         /* the sum over frames of their shares of wrong bits */
    double below, above; /* how far the 95% interval of that reaches */
} error_totals;

/* Bits err together, so their interval is made of each run's own. */
static error_totals totals_at(const run_group *group, const char *axis, double x) {
    error_totals sum = {0};
    for (size_t i = 0; i < group->count; i++) {
        const cJSON *points = json_find(group->records[i], "points");
        for (const cJSON *at = points ? points->child : NULL; at; at = at->next) {
            const double frames = json_number(at, "frames"), ber = json_number(at, "ber");
            if (json_number(at, axis) != x || !(frames > 0))
                continue;
            sum.frames += frames;
            sum.frame_errors += json_number(at, "frame_errors");
            if (!(ber > 0))
                continue;
            sum.lost += frames * ber;
            sum.below = hypot(sum.below, frames * (ber - json_number(at, "ber_low")));
            sum.above = hypot(sum.above, frames * (json_number(at, "ber_high") - ber));
        }
    }
    return sum;
}

static point frame_rate(double x, error_totals sum) {
    const interval rate = error_rate_interval(sum.frame_errors, sum.frames);
    return (point){x, sum.frame_errors / sum.frames, rate.low, rate.high, false};
}

static point bit_rate(double x, error_totals sum) {
    if (sum.frame_errors == 0) /* then only the rate of frames bounds that of bits */
        return frame_rate(x, sum);
    return (point){x, sum.lost / sum.frames, (sum.lost - sum.below) / sum.frames,
                   (sum.lost + sum.above) / sum.frames, false};
}

static const cJSON *most_points(const run_group *group) {
    const cJSON *most = NULL;
    for (size_t i = 0; i < group->count; i++)
        if (cJSON_GetArraySize(json_find(group->records[i], "points")) > cJSON_GetArraySize(most))
            most = json_find(group->records[i], "points");
    return most;
}

enum { OF_FRAMES, OF_BITS, RATES };

static void add_group(report *page, const run_group *group, const char *axis, plot figures[RATES],
                      text *rows) {
    const cJSON *points = most_points(group);
    if (!points)
        return;
    const char *name = legend_name(page, group, "");
    for (const cJSON *at = points->child; at && json_find(at, axis); at = at->next) {
        const double x = json_number(at, axis);
        const error_totals sum = totals_at(group, axis, x);
        point rates[RATES] = {frame_rate(x, sum), bit_rate(x, sum)};
        for (size_t i = 0; i < RATES; i++) {
            rates[i].cut_short = !at->next && group_is_cut_short(group);
            series_add(plot_series(&figures[i], name), &page->memory, rates[i]);
        }
        text_add(rows, "<tr><td>");
        markup_add_text(rows, group->name);
        text_add(rows,
                 "</td><td>%g</td><td>%.0f</td><td>%.0f</td><td>%.3g</td><td>%.3g</td></tr>\n", x,
                 sum.frames, sum.frame_errors, rates[OF_FRAMES].y, rates[OF_BITS].y);
    }
}

static bool add_error_rates(report *page, const char *axis, const char *suffix) {
    static const char *const fields[RATES] = {"fer", "ber"};
    static const char *const titles[RATES] = {"Frame error rate", "Bit error rate"};
    plot figures[RATES];
    text rows = {.owner = &page->memory};
    for (size_t i = 0; i < RATES; i++)
        figures[i] = (plot){titles[i], interval_caption(page), quantity_of(page, axis),
                            quantity_of(page, fields[i]), .y_scale = SCALE_LOG};
    for (size_t g = 0; g < page->group_count; g++)
        add_group(page, &page->groups[g], axis, figures, &rows);
    if (rows.length == 0)
        return true;
    text_add(&page->html, "<h2>Error rates</h2>\n");
    for (size_t i = 0; i < RATES; i++) {
        const char *name = pool_format(&page->memory, "%s%s", fields[i], suffix);
        plot_sort(&figures[i]);
        if (!pool_ok(&page->memory, page->error) || !plot_publish(page, &figures[i], name))
            return false;
    }
    text_add(&page->html,
             "<details><summary>The points</summary><div class='wide'><table><tr><th>run</th>"
             "<th>%s</th><th>frames</th><th>frame errors</th><th>frame error rate</th>"
             "<th>bit error rate</th></tr>\n%s</table></div></details>\n",
             quantity_of(page, axis), text_string(&rows));
    return true;
}

bool report_error_rates(report *page) {
    return add_error_rates(page, "ebn0_db", "") &&
           add_error_rates(page, "probability", "_by_probability");
}
