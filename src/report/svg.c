#include "report/svg.h"

#include "base/numbers.h"
#include "imaging/picture.h"
#include "io/text/text_file.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    WIDTH = 560, /* as in SVG_START */
    LEFT = 78,
    RIGHT = 540,
    TOP = 44,
    BOTTOM = 290,
    LEGEND = 346,
    LEGEND_LINE = 17,
    MOST_MARKERS = 40
};

void markup_add_text(text *out, const char *words) {
    const bool valid = is_utf8(words, strlen(words));
    for (const unsigned char *at = (const unsigned char *)words; *at; at++) {
        if (strchr("&<>\"'", *at) || (*at >= 0x80 && !valid))
            text_add(out, "&#%u;", *at);
        else
            text_append(out, *at < ' ' && *at != '\n' ? (const void *)" " : at, 1);
    }
}

series *plot_series(plot *figure, const char *name) {
    for (size_t i = 0; i < figure->count; i++)
        if (same(figure->lines[i].name, name))
            return &figure->lines[i];
    figure->is_full = figure->count == PLOT_SERIES;
    if (figure->is_full)
        return NULL;
    figure->lines[figure->count] = (series){.name = name, .colour = figure->count};
    return &figure->lines[figure->count++];
}

void series_add(series *line, pool *owner, point next) {
    if (line && isfinite(next.x) && isfinite(next.y) &&
        pool_grow(owner, line->points, line->count + 1))
        line->points[line->count++] = next;
}

static int by_x(const void *a, const void *b) {
    return compare_numbers(&((const point *)a)->x, &((const point *)b)->x);
}

void plot_sort(plot *figure) {
    for (series *line = figure->lines; line < figure->lines + figure->count; line++)
        if (line->count > 1)
            qsort(line->points, line->count, sizeof *line->points, by_x);
}

typedef struct {
    scale kind;
    double low, high; /* after warping */
    double from, to;  /* in the picture */
} axis;

static double warp(scale kind, double value) {
    return kind == SCALE_LINEAR ? value : log10(value + (kind == SCALE_COUNT));
}

static void include(axis *range, double value) {
    const double warped = warp(range->kind, value);
    if (!isfinite(warped))
        return;
    range->low = fmin(range->low, warped);
    range->high = fmax(range->high, warped);
}

static void pad(axis *range) {
    const double span = range->high - range->low,
                 margin = span > 1e-9 * fabs(range->high) ? 0.04 * span
                                                          : fmax(0.05 * fabs(range->high), 0.5);
    range->low -= margin;
    range->high += margin;
}

static double place(const axis *range, double value) {
    const double along =
        (fmax(warp(range->kind, value), range->low) - range->low) / (range->high - range->low);
    return range->from + along * (range->to - range->from);
}

static void add_label(text *out, double x, double y, const char *attributes, const char *words,
                      size_t longest) {
    char brief[128];
    size_t length = size_min(strlen(words), longest);
    while (length > 0 && ((unsigned char)words[length] & 0xC0) == 0x80)
        length--;
    snprintf(brief, sizeof brief, "%.*s%s", (int)length, words, words[length] ? "..." : "");
    text_add(out, "<text x='%.1f' y='%.1f' %s>", x, y, attributes);
    markup_add_text(out, brief);
    text_add(out, "</text>\n");
}

/* 10 to the minus `exponent`, in superscripts. */
static void add_small_power(text *out, unsigned exponent) {
    static const char *const digits[] = {"\u2070", "\u00b9", "\u00b2", "\u00b3", "\u2074",
                                         "\u2075", "\u2076", "\u2077", "\u2078", "\u2079"};
    text_add(out, "10\u207b");
    for (unsigned place = 100; place > 0; place /= 10)
        if (exponent >= place)
            text_add(out, "%s", digits[exponent / place % 10]);
}

static void add_tick(text *out, const axis *range, double value, const char *name) {
    const double warped = warp(range->kind, value), at = place(range, value);
    text number = {.owner = out->owner};
    if (warped < range->low || warped > range->high)
        return;
    if (range->kind == SCALE_LOG && range->low < -3 && warped < 0 &&
        fabs(warped - round(warped)) < 1e-9)
        add_small_power(&number, (unsigned)-round(warped));
    else
        text_add(&number, fabs(value) >= 1e4 && fabs(value) < 1e9 ? "%.0f" : "%.6g", value + 0.0);
    if (range->from == LEFT) {
        text_add(out, "<path d='M%.1f %dV%d' stroke='#e4e4e4'/>", at, TOP, BOTTOM);
        add_label(out, at, BOTTOM + 16, "text-anchor='middle'", name ? name : text_string(&number),
                  14);
    } else {
        text_add(out, "<path d='M%d %.1fH%d' stroke='#e4e4e4'/>", LEFT, at, RIGHT);
        add_label(out, LEFT - 6, at + 4, "text-anchor='end'", text_string(&number), 14);
    }
}

static void add_ticks(text *out, const axis *range) {
    const double span = range->high - range->low;
    if (range->kind != SCALE_LINEAR && span > 0.8) {
        const int step = 1 + (int)(span / 9);
        if (range->kind == SCALE_COUNT)
            add_tick(out, range, 0, NULL);
        for (int power = range->kind == SCALE_COUNT ? span > 4 : (int)floor(range->low);
             power <= range->high; power += step) {
            add_tick(out, range, pow(10, power), NULL);
            if (span < 2.5)
                add_tick(out, range, 3 * pow(10, power), NULL);
        }
        return;
    }
    const double shift = range->kind == SCALE_COUNT;
    const double low = range->kind == SCALE_LINEAR ? range->low : pow(10, range->low) - shift,
                 high = range->kind == SCALE_LINEAR ? range->high : pow(10, range->high) - shift;
    const double unit = pow(10, floor(log10((high - low) / 6))), rough = (high - low) / 6 / unit,
                 step = unit * (rough > 5   ? 10
                                : rough > 2 ? 5
                                : rough > 1 ? 2
                                            : 1);
    for (int i = 0; i < 8; i++)
        add_tick(out, range, (ceil(low / step) + i) * step, NULL);
}

static void add_stroke(text *out, size_t colour) {
    static const int32_t legible[] = {0, 1, 2, 3, 4, 5, 7}; /* yellow is not */
    const rgb ink = label_colour(legible[colour % COUNT_OF(legible)]);
    text_add(
        out, "<g stroke='#%02x%02x%02x' stroke-width='1.7' fill='none' stroke-linejoin='round'%s>",
        ink.red, ink.green, ink.blue, colour < COUNT_OF(legible) ? "" : " stroke-dasharray='5 3'");
}

static void add_cross(text *out, double x, double y) {
    text_add(out, "<path class='short' d='M%.1f %.1fl10 10m0 -10l-10 10' stroke-dasharray='none'/>",
             x - 5, y - 5);
}

/* A rate of 0 has no place on a log axis, so the top of its interval stands for it. */
static bool is_bound(const point *at, scale up) {
    return up == SCALE_LOG && at->y == 0 && at->high > 0;
}

static void add_triangle(text *out, double x, double y) {
    text_add(out, "<path class='bound' d='M%.1f %.1fh9l-4.5 8z' stroke-dasharray='none'/>", x - 4.5,
             y - 3);
}

static void add_series(text *out, const series *line, const axis *across, const axis *up) {
    double last = -INFINITY;
    if (line->count == 0)
        return;
    add_stroke(out, line->colour);
    text_add(out, "<polyline points='");
    for (const point *at = line->points; at < line->points + line->count; at++) {
        const double x = place(across, at->x);
        if (!isfinite(warp(up->kind, at->y)) ||
            (fabs(x - last) < 0.7 && at + 1 < line->points + line->count))
            continue;
        text_add(out, "%.1f,%.1f ", x, place(up, at->y));
        last = x;
    }
    text_add(out, "'/>");
    for (const point *at = line->points;
         line->count <= MOST_MARKERS && at < line->points + line->count; at++) {
        const double x = place(across, at->x);
        if (isfinite(warp(up->kind, at->y)))
            text_add(out, "<circle cx='%.1f' cy='%.1f' r='2.2'/>", x, place(up, at->y));
        if (is_bound(at, up->kind))
            add_triangle(out, x, place(up, at->high));
        else if (at->high > at->low)
            text_add(out, "<path d='M%.1f %.1fh6m-3 0V%.1fm-3 0h6' stroke-width='1'/>", x - 3,
                     place(up, at->high), place(up, at->low));
    }
    for (const point *at = line->points; at < line->points + line->count; at++)
        if (at->cut_short)
            add_cross(out, place(across, at->x), place(up, at->y));
    text_add(out, "</g>\n");
}

static void add_note(text *out, size_t y, void (*mark)(text *, double, double), const char *words) {
    text_add(out, "<g stroke='#555' stroke-width='1.7' fill='none'>");
    mark(out, LEFT + 9, (double)y - 4);
    text_add(out, "</g>");
    add_label(out, LEFT + 23, (double)y, "", words, 70);
}

/* From `y`, under the legend. Returns where they end. */
static size_t add_notes(text *out, const plot *figure, size_t y) {
    bool crosses = false, triangles = false;
    for (const series *line = figure->lines; line < figure->lines + figure->count; line++)
        for (size_t i = 0; i < line->count; i++) {
            crosses |= line->points[i].cut_short;
            triangles |= is_bound(&line->points[i], figure->y_scale);
        }
    if (crosses)
        add_note(out, y, add_cross, "a run reached a limit, or stalled");
    y += crosses ? LEGEND_LINE : 0;
    if (triangles)
        add_note(out, y, add_triangle, "no errors were seen; the 95% interval ends here");
    y += triangles ? LEGEND_LINE : 0;
    if (figure->is_full)
        text_add(out, "<text x='%d' y='%zu'>Only the first %d lines are drawn.</text>\n", LEFT, y,
                 PLOT_SERIES);
    return y + (figure->is_full ? LEGEND_LINE : 0);
}

bool plot_draw(const plot *figure, text *out) {
    axis across = {figure->x_scale, INFINITY, -INFINITY, LEFT, RIGHT},
         up = {figure->y_scale, INFINITY, -INFINITY, BOTTOM, TOP};
    size_t columns = 4;
    for (const series *line = figure->lines; line < figure->lines + figure->count; line++) {
        columns = size_min(columns, size_max(64 / (strlen(line->name) + 5), 1));
        for (size_t i = 0; i < line->count; i++) {
            const point *at = &line->points[i];
            include(&across, at->x);
            include(&up, at->y);
            include(&up, at->high > at->low ? at->low : at->y);
            include(&up, at->high > at->low ? at->high : at->y);
        }
    }
    if (across.low > across.high || up.low > up.high)
        return false;
    pad(&across);
    pad(&up);

    text notes = {.owner = out->owner};
    const size_t height =
        add_notes(&notes, figure, LEGEND + LEGEND_LINE * divide_up(figure->count, columns));
    text_add(out,
             SVG_START "%zu' viewBox='0 0 %d %zu' "
                       "font-family='sans-serif' font-size='11'>\n"
                       "<rect width='100%%' height='100%%' fill='white'/>\n",
             height, WIDTH, height);
    if (figure->title)
        add_label(out, LEFT, 20, "font-size='13' font-weight='bold'", figure->title, 70);
    if (figure->caption)
        add_label(out, LEFT, 36, "fill='#555'", figure->caption, 70);
    for (size_t i = 0; i < figure->category_count; i++)
        add_tick(out, &across, (double)i, figure->categories[i]);
    if (!figure->categories)
        add_ticks(out, &across);
    add_ticks(out, &up);
    text_add(out, "<path d='M%d %dV%dH%d' fill='none' stroke='#555'/>\n", LEFT, TOP, BOTTOM, RIGHT);
    add_label(out, (LEFT + RIGHT) / 2.0, BOTTOM + 34, "text-anchor='middle'", figure->x_label, 70);
    add_label(out, -(TOP + BOTTOM) / 2.0, 13, "text-anchor='middle' transform='rotate(-90)'",
              figure->y_label, 44);
    for (size_t i = 0; i < figure->count; i++) {
        const size_t x = LEFT + i % columns * (RIGHT - LEFT) / columns,
                     y = LEGEND + i / columns * LEGEND_LINE;
        add_series(out, &figure->lines[i], &across, &up);
        add_stroke(out, figure->lines[i].colour);
        text_add(out, "<path d='M%zu %zuh18'/></g>", x, y - 4);
        add_label(out, (double)x + 23, (double)y, "", figure->lines[i].name, 70);
    }
    text_add(out, "%s</svg>\n", text_string(&notes));
    return true;
}
