/* Grouping edge elements into contours. Two elements attract when one gentle arc could pass
 * through both; all repel a little; and the ground layer collects those with little support. */
#include "base/buckets.h"
#include "base/numbers.h"
#include "imaging/picture.h"
#include "io/graphs/matrix.h"
#include "problems/grouping/edge_elements.h"

#include <math.h>
#include <stdlib.h>

enum { PICTURE_SIDE = 512, MOST_CELLS = 2048 };
/* Contours that do not meet can share a layer, so a few do for any number, like a map's colours. */
enum { SHARED_LAYERS = 7 };

static const double CUT_OFF = 2.5; /* reaches, beyond which attraction counts as none */

static const key keys[] = {
    {"file", KEY_PATH, .help = "an image, or a table or .npy of x, y, angle", .required = true},
    {"angles", KEY_CHOICE, "radians", "the unit of a table's angles", .choices = "radians|degrees"},
    {"interaction.reach", KEY_NUMBER | KEY_CHOICE, "auto",
     "the distance over which attraction fades; auto is 4 times the median gap between elements",
     .min = 1e-9, .max = 1e12, .choices = "auto"},
    {"interaction.twist", KEY_NUMBER, "0.2",
     "how far, in radians, two elements may be from lying on one circle", .min = 1e-3, .max = 10},
    {"interaction.bend", KEY_NUMBER, "0.45",
     "how far, in radians, they may turn from the line between them", .min = 1e-3, .max = 10},
    {"interaction.inhibition", KEY_NUMBER, "1",
     "the constant repulsion, times the number of elements", .max = 1e9},
    {"layers", KEY_INTEGER | KEY_CHOICE, "any", "the most groups; any sets no bound", .min = 1,
     .max = MAX_LAYERS, .choices = "any"},
    {0},
};

typedef struct {
    elements list;
    double left, top, extent; /* of a square around them all */
} scene;

/* Square cells over the scene, so that an element's neighbours are in the nine around its own. */
typedef struct {
    buckets members;
    uint32_t *cell_of;
    size_t across;
} cells;

static bool sort_into_cells(const scene *own, double side, cells *out, pool *scratch,
                            settle_error *error) {
    side = fmax(side, own->extent / MOST_CELLS);
    out->across = (size_t)(own->extent / side) + 3;
    out->cell_of = pool_array(scratch, uint32_t, own->list.count);
    for (size_t i = 0; out->cell_of && i < own->list.count; i++)
        out->cell_of[i] =
            (uint32_t)(((size_t)((own->list.all[i].y - own->top) / side) + 1) * out->across +
                       (size_t)((own->list.all[i].x - own->left) / side) + 1);
    buckets_fill(&out->members, scratch, out->cell_of, NULL, own->list.count,
                 out->across * out->across);
    return pool_ok(scratch, error);
}

/* The members of three cells side by side: row 0, 1 or 2 of the nine around element i. */
static const uint32_t *nearby(const cells *grid, size_t i, size_t row, const uint32_t **end) {
    const size_t middle = grid->cell_of[i] + row * grid->across - grid->across;
    *end = grid->members.item + grid->members.start[middle + 2];
    return grid->members.item + grid->members.start[middle - 1];
}

static double distance_between(element a, element b) {
    return hypot((double)b.x - a.x, (double)b.y - a.y);
}

static bool median_gap(const scene *own, double *gap, pool *scratch, settle_error *error) {
    const size_t n = own->list.count;
    const double side = 2 * own->extent / sqrt((double)n);
    double *nearest = pool_array(scratch, double, n);
    cells grid;
    if (!sort_into_cells(own, side, &grid, scratch, error))
        return false;
    for (size_t i = 0; i < n; i++) {
        nearest[i] = side;
        for (size_t row = 0; row < 3; row++)
            for (const uint32_t *end = NULL, *j = nearby(&grid, i, row, &end); j < end; j++) {
                const double distance = distance_between(own->list.all[i], own->list.all[*j]);
                if (distance > 0)
                    nearest[i] = fmin(nearest[i], distance);
            }
    }
    qsort(nearest, n, sizeof *nearest, compare_numbers);
    *gap = nearest[n / 2];
    return true;
}

/* On one circle, the two turn from their chord by equal and opposite angles. */
static double attraction(element a, element b, double reach, double twist_width,
                         double bend_width) {
    const double chord = atan2((double)b.y - a.y, (double)b.x - a.x),
                 far = distance_between(a, b) / reach;
    const double turn_a = remainder(a.angle - chord, M_PI),
                 turn_b = remainder(b.angle - chord, M_PI);
    const double twist = (turn_a + turn_b) / twist_width, bend = (turn_a - turn_b) / 2 / bend_width;
    return exp(-(far * far + twist * twist + bend * bend) / 2);
}

static void frame(scene *own) {
    double right = -INFINITY, bottom = -INFINITY;
    own->left = own->top = INFINITY;
    for (const element *each = own->list.all; each < own->list.all + own->list.count; each++) {
        own->left = fmin(own->left, each->x);
        own->top = fmin(own->top, each->y);
        right = fmax(right, each->x);
        bottom = fmax(bottom, each->y);
    }
    own->extent = fmax(fmax(right - own->left, bottom - own->top), 1e-9);
}

static bool load(settle_model *model, pool *scratch, settle_error *error) {
    const settle_options *options = model->options;
    scene *own = problem_details(model, sizeof *own, error);
    if (!own || !elements_read(model, &own->list, scratch, error))
        return false;
    frame(own);
    const bool automatic = option_is(options, "interaction.reach", "auto");
    const double twist = option_number(options, "interaction.twist"),
                 bend = option_number(options, "interaction.bend");
    double reach = option_number(options, "interaction.reach");
    if (automatic && !median_gap(own, &reach, scratch, error))
        return false;
    reach *= automatic ? 4 : 1;

    matrix_file links = {.owner = scratch};
    cells grid;
    if (!sort_into_cells(own, CUT_OFF * reach, &grid, scratch, error))
        return false;
    for (uint32_t i = 0; i < own->list.count; i++)
        for (size_t row = 0; row < 3; row++)
            for (const uint32_t *end = NULL, *j = nearby(&grid, i, row, &end); j < end; j++) {
                const double value =
                    *j > i ? attraction(own->list.all[i], own->list.all[*j], reach, twist, bend)
                           : 0;
                if (value > exp(-CUT_OFF * CUT_OFF / 2) &&
                    !matrix_add_pair(&links, (weighted_pair){i, *j, value}, error))
                    return false;
            }
    if (!interaction_from_pairs(&model->affinity, &model->memory, own->list.count, links.pairs,
                                links.pair_count, PAIRS_OF_GRAPH, &(matrix_losses){0}, error))
        return false;
    interaction_rescale(&model->affinity, &model->memory, 1,
                        -option_number(options, "interaction.inhibition") /
                            (double)own->list.count);
    model->affinity.shares_layers = option_is(options, "layers", "any");
    model->affinity.layers =
        model->affinity.shares_layers ? SHARED_LAYERS : option_count(options, "layers");
    return true;
}

/* With no labels, every element is black. */
static void draw(const scene *own, const int32_t *labels, rgb *pixels) {
    const double margin = 12, scale = (PICTURE_SIDE - 2 * margin) / own->extent;
    const int half = (int)fmin(fmax(160 / sqrt((double)own->list.count), 2), 7);
    for (size_t i = 0; i < (size_t)PICTURE_SIDE * PICTURE_SIDE; i++)
        pixels[i] = grey_colour(1);
    for (size_t i = 0; i < own->list.count; i++) {
        const element one = own->list.all[i];
        for (int t = -2 * half; t <= 2 * half; t++) {
            const size_t x =
                (size_t)(margin + scale * (one.x - own->left) + t * cos((double)one.angle) / 2.0);
            const size_t y =
                (size_t)(margin + scale * (one.y - own->top) + t * sin((double)one.angle) / 2.0);
            for (size_t corner = 0; corner < 4; corner++)
                pixels[(y + corner / 2) * PICTURE_SIDE + x + corner % 2] =
                    labels ? label_colour(labels[i]) : grey_colour(0);
        }
    }
}

static bool finish(const settle_model *model, const settle_options *solver, settle_result *result,
                   settle_error *error) {
    (void)solver;
    const scene *own = model->details;
    const int32_t *labels = result_data(result, ARRAY_LABELS);
    text *out = result_add_file(result, "labels.csv");
    text_add(out, "x,y,angle,group\n");
    for (size_t i = 0; i < own->list.count; i++)
        text_add(out, "%g,%g,%g,%d\n", (double)own->list.all[i].x, (double)own->list.all[i].y,
                 (double)own->list.all[i].angle, labels[i]);
    for (int coloured = 0; result->wanted & WANT_PICTURES && coloured < 2; coloured++) {
        rgb *pixels =
            picture_new(result, coloured ? "labels.png" : "input.png", PICTURE_SIDE, PICTURE_SIDE);
        if (pixels)
            draw(own, coloured ? labels : NULL, pixels);
    }
    return pool_ok(&result->memory, error);
}

const problem_kind contour_problem = {"contour",
                                      "grouping edge elements into contours, apart from clutter",
                                      (const key *const[]){keys, text_keys, NULL},
                                      .model = MODEL_INTERACTION,
                                      .solver_defaults = "ground=2,steps=300,restarts=8",
                                      .load = load,
                                      .finish = finish};
