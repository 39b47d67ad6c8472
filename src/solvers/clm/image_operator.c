/* The matrix-free operator; image_product.cl has the method. */
#include "solvers/clm/operator.h"

#include "base/buckets.h"
#include "base/numbers.h"
#include "solvers/clm/palette.h"

enum {
    GREYS = 256, /* colours in the palette of one channel: all that 8 bits can hold */
    COLOURS = 512,
    HIGHEST_RANK = 32,
    BAND = 1 << 16, /* pixels sorted by colour together, so that their activities stay cached */
};

static const double COLOUR_TOLERANCE = 5e-4, SPACE_TOLERANCE = 4e-3;

typedef struct {
    clm_operator base;
    image_layout layout;
    uint32_t rank;
    buffer first_pixel, pixels, first_chunk, chunks, colour_of, by_row, by_col, to_ranks,
        to_colours, moments, by_colour, by_rank;
    kernel *splat, *collect, *mix, *slice;
} image_operator;

image_layout image_layout_of(const image_affinity *image) {
    return (image_layout){image->rows,  image->cols, image->channels,  0, 0, 0,
                          image->reach, image->near, image->inhibition};
}

static size_t moment_count(const image_operator *self) {
    return (size_t)self->rank * self->rank + 8;
}

static void multiply(clm_operator *base, buffer z, buffer product, uint32_t columns) {
    image_operator *self = (image_operator *)base;
    const image_layout layout = self->layout;
    const shape form = base->form;
    const size_t pixels = base->f->features, each = columns * moment_count(self) / 8,
                 tiles = moment_count(self) / (form.group > 1 ? 8 : 64);
    launch(self->splat,
           groups_for(form, (size_t)layout.chunks * columns * tiles, 20 * pixels / layout.chunks),
           STRUCT(layout), U32(base->pitch), U32(columns), BUF(self->first_pixel),
           BUF(self->pixels), BUF(self->by_row), BUF(self->by_col), BUF(z), BUF(self->moments));
    launch(self->collect,
           groups_for(form, layout.colours * each, 8 * (size_t)layout.chunks / layout.colours),
           STRUCT(layout), U32(columns), BUF(self->first_chunk), BUF(self->chunks),
           BUF(self->moments), BUF(self->by_colour));
    launch(self->mix, groups_for(form, layout.colour_rank * each, 2 * (size_t)layout.colours),
           STRUCT(layout), U32(columns), U32(layout.colour_rank), U32(layout.colours),
           BUF(self->to_ranks), BUF(self->by_colour), BUF(self->by_rank), U32(true));
    launch(self->mix, groups_for(form, layout.colours * each, 2 * (size_t)layout.colour_rank),
           STRUCT(layout), U32(columns), U32(layout.colours), U32(layout.colour_rank),
           BUF(self->to_colours), BUF(self->by_rank), BUF(self->by_colour), U32(false));
    launch(self->slice, groups_for(form, pixels, 3 * each), STRUCT(layout), U32(base->pitch),
           U32(columns), BUF(self->colour_of), BUF(self->by_row), BUF(self->by_col),
           BUF(self->by_colour), BUF(z), BUF(product));
}

static bool load(clm_operator *base, settle_error *error) {
    image_operator *self = (image_operator *)base;
    program *built = program_build(base->work, base->form, "image_product.cl",
                                   (const define[]){{"RANK", self->rank}, {0}});
    self->splat = program_kernel(built, "image_splat");
    self->collect = program_kernel(built, "image_collect");
    self->mix = program_kernel(built, "image_mix");
    self->slice = program_kernel(built, "image_slice");
    return workspace_ok(base->work, error);
}

/* Factors the closeness along one axis; returns how far off it is. */
static double factor_axis(const image_operator *self, pool *owner, size_t length, float **factor) {
    float *positions = pool_array(owner, float, length);
    double left = 0;
    *factor = pool_array(owner, float, length * self->rank);
    if (owner->refused)
        return 0;
    for (size_t i = 0; i < length; i++)
        positions[i] = (float)i / self->layout.reach;
    gaussian_factor(positions, length, 1, self->rank, 1e-5, *factor, &left);
    return left;
}

static bool plan_space(image_operator *self, pool *owner, settle_error *error) {
    for (self->rank = 8; self->rank <= HIGHEST_RANK; self->rank += 8) {
        float *by_row = NULL, *by_col = NULL;
        const double off_down = factor_axis(self, owner, self->layout.rows, &by_row),
                     off_along = factor_axis(self, owner, self->layout.cols, &by_col);
        if (!pool_ok(owner, error))
            return false;
        if (off_down > SPACE_TOLERANCE || off_along > SPACE_TOLERANCE)
            continue;
        buffer_plan(self->base.work, &self->by_row, "rows", (size_t)self->layout.rows * self->rank,
                    by_row);
        buffer_plan(self->base.work, &self->by_col, "columns",
                    (size_t)self->layout.cols * self->rank, by_col);
        return true;
    }
    return fail_input(error, "problem.interaction.reach is too short for the matrix-free operator; "
                             "use 0.05 or more, or solver.operator \"dense\"");
}

static bool plan_colours(image_operator *self, pool *owner, const palette *colours,
                         settle_error *error) {
    const size_t count = colours->count;
    float *factor = pool_array(owner, float, size_times(count, count));
    double left = 0;
    if (!pool_ok(owner, error))
        return false;
    const size_t rank = 1 + gaussian_factor(colours->colours, count, self->layout.channels, count,
                                            COLOUR_TOLERANCE, factor, &left);
    float *to_ranks = pool_array(owner, float, size_times(rank, count)),
          *to_colours = pool_array(owner, float, size_times(rank, count));
    if (!pool_ok(owner, error))
        return false;
    for (size_t c = 0; c < count; c++)
        for (size_t r = 0; r < rank; r++)
            to_ranks[r * count + c] = to_colours[c * rank + r] =
                r + 1 < rank ? factor[c * count + r] : 1;
    self->layout.colours = (uint32_t)count;
    self->layout.colour_rank = (uint32_t)rank;
    buffer_plan(self->base.work, &self->to_ranks, "colours", rank * count, to_ranks);
    buffer_plan(self->base.work, &self->to_colours, "colours", rank * count, to_colours);
    buffer_plan(self->base.work, &self->colour_of, "pixels", self->base.f->features,
                colours->colour_of);
    return true;
}

/* Sorts each band of pixels by colour, and cuts each colour's run into chunks. */
static bool plan_chunks(image_operator *self, pool *owner, pool *scratch, const palette *colours,
                        settle_error *error) {
    const size_t count = self->base.f->features, cols = self->layout.cols,
                 longest = self->base.form.group > 1 ? 64 : 512;
    const size_t most = count / longest + divide_up(count, BAND) * colours->count;
    uint32_t *pixels = pool_array(owner, uint32_t, 2 * count),
             *first_pixel = pool_array(owner, uint32_t, most + 1);
    uint32_t *chunk_colour = pool_array(scratch, uint32_t, most), chunks = 0;
    buckets sorted;
    for (size_t band = 0; band < count; band += BAND) {
        if (!pool_ok(owner, error))
            return false;
        if (!buckets_fill(&sorted, scratch, colours->colour_of + band, NULL,
                          size_min(BAND, count - band), colours->count))
            return pool_ok(scratch, error);
        for (uint32_t colour = 0; colour < colours->count; colour++)
            for (size_t at = sorted.start[colour]; at < sorted.start[colour + 1]; at++) {
                if ((at - sorted.start[colour]) % longest == 0)
                    chunk_colour[chunks++] = colour;
                pixels[2 * (band + at)] = (uint32_t)((band + sorted.item[at]) % cols);
                pixels[2 * (band + at) + 1] = (uint32_t)((band + sorted.item[at]) / cols);
                first_pixel[chunks] = (uint32_t)(band + at + 1);
            }
    }
    if (!buckets_fill(&sorted, owner, chunk_colour, NULL, chunks, colours->count))
        return pool_ok(owner, error);
    self->layout.chunks = chunks;
    buffer_plan(self->base.work, &self->pixels, "pixels", 2 * count, pixels);
    buffer_plan(self->base.work, &self->first_pixel, "chunks", (size_t)chunks + 1, first_pixel);
    buffer_plan(self->base.work, &self->first_chunk, "chunks", colours->count + 1, sorted.start);
    buffer_plan(self->base.work, &self->chunks, "chunks", chunks, sorted.item);
    return true;
}

clm_operator *image_operator_new(const clm_operator *common, pool *owner, settle_error *error) {
    const image_affinity *image = &common->f->image;
    image_operator *self = pool_array(owner, image_operator, 1);
    if (!pool_ok(owner, error))
        return NULL;
    self->base = *common;
    self->base.name = "matrix-free";
    self->base.load = load;
    self->base.multiply = multiply;
    self->layout = image_layout_of(image);
    pool scratch = {0};
    palette colours;
    const bool ok = palette_build(&colours, owner, image->values, common->f->features,
                                  image->channels, image->channels == 1 ? GREYS : COLOURS, error) &&
                    plan_space(self, owner, error) && plan_colours(self, owner, &colours, error) &&
                    plan_chunks(self, owner, &scratch, &colours, error);
    pool_free(&scratch);
    if (!ok)
        return NULL;
    const size_t each = common->columns * moment_count(self);
    buffer_plan(common->work, &self->moments, "moments", self->layout.chunks * each, NULL);
    buffer_plan(common->work, &self->by_colour, "moments", self->layout.colours * each, NULL);
    buffer_plan(common->work, &self->by_rank, "moments", self->layout.colour_rank * each, NULL);
    return &self->base;
}
