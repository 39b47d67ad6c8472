/* A grey image with its noise taken out: each level pays its squared distance from the pixel, up
 * to a cap that lets an outlier go, and by default neighbours pay their truncated difference. */
#include "base/limits.h"
#include "base/numbers.h"
#include "imaging/filters.h"
#include "imaging/picture.h"
#include "problems/labelling.h"

#include <math.h>

static const double OUTLIER_COST = 6; /* 3.5 standard deviations */

static const key keys[] = {
    {"file", KEY_PATH, .help = "the noisy image", .required = true},
    {"levels", KEY_INTEGER, "64", "of grey in the result", .min = 2, .max = MAX_GRID_STATES},
    {"noise", KEY_NUMBER | KEY_CHOICE, "auto",
     "its standard deviation, where white is 1; auto estimates it", .min = 1e-4, .max = 10,
     .choices = "auto"},
    {"truth", KEY_PATH, .help = "the clean image, against which the error is measured"},
    {0},
};

typedef struct {
    image noisy, truth;
} details;

/* Immerkaer's estimate (1996): a 3 x 3 mask of norm 6 that no smooth shading gets through. */
static double estimate_noise(const image *from) {
    double sum = 0, count = 0;
    for (size_t r = 1; r + 1 < from->rows; r++)
        for (size_t c = 1; c + 1 < from->cols; c++) {
            double response = 0;
            for (size_t row = r - 1; row <= r + 1; row++) {
                const float *at = from->values + row * from->cols + c;
                response += (row == r ? -2.0 : 1.0) * (at[-1] - 2.0 * at[0] + at[1]);
            }
            sum += fabs(response);
            count += 1;
        }
    return sqrt(M_PI / 2) * sum / (6 * fmax(count, 1));
}

static bool read_grey(settle_model *model, const char *name, image *out, pool *scratch,
                      settle_error *error) {
    image given;
    if (!input_image(model, name, &given, scratch, error))
        return false;
    if (same(name, "file") && image_has_colour(&given))
        warning_add(&model->warnings, "the image has colour, and is denoised as grey");
    return image_to_grey(&given, out, &model->memory, error);
}

static bool load(settle_model *model, pool *scratch, settle_error *error) {
    const settle_options *options = model->options;
    grid_model *grid = &model->grid;
    details *own = problem_details(model, sizeof *own, error);
    if (!own || !read_grey(model, "file", &own->noisy, scratch, error) ||
        !labelling_init(model, (grid_shape){1, own->noisy.rows, own->noisy.cols, 4},
                        option_count(options, "levels"), error))
        return false;
    const double step = 1 / (grid->states - 1.0);
    const double noise = option_is(options, "noise", "auto")
                             ? fmax(estimate_noise(&own->noisy), step / 2)
                             : option_number(options, "noise");
    for (size_t site = 0; site < grid_sites(grid); site++)
        for (size_t k = 0; k < grid->states; k++) {
            const double gap = ((double)k * step - own->noisy.values[site]) / noise,
                         cost = gap * gap / 2;
            grid->unary[site * grid->states + k] =
                (float)(cost < OUTLIER_COST ? cost : OUTLIER_COST);
        }
    /* In units of the noise, the slope is that of total-variation denoising at its usual best. */
    const smoothness usual = {SMOOTH_LINEAR, (float)(0.6 * step / noise), (float)(8 * noise / step),
                              NULL};
    if (!load_smoothness(model, NULL, usual, scratch, error))
        return false;
    return !input_given(model, "truth") ||
           (read_grey(model, "truth", &own->truth, scratch, error) &&
            same_size(model, "truth", own->truth.rows, own->truth.cols, error));
}

static bool finish(const settle_model *model, const settle_options *solver, settle_result *result,
                   settle_error *error) {
    (void)solver;
    const details *own = model->details;
    const int32_t *labels = finish_labelling(model, result);
    image clean = own->noisy;
    clean.values =
        labels ? result_add(result, "denoised", SETTLE_FLOAT32, clean.rows, clean.cols) : NULL;
    if (!clean.values)
        return pool_ok(&result->memory, error);
    double squares = 0;
    for (size_t i = 0; i < clean.rows * clean.cols; i++) {
        clean.values[i] = (float)labels[i] / (float)(model->grid.states - 1);
        if (own->truth.values)
            squares += pow(clean.values[i] - own->truth.values[i], 2);
    }
    if (own->truth.values) {
        const double rms = sqrt(squares / (double)(clean.rows * clean.cols));
        result_set(result, "error", rms);
        result_set(result, "psnr_db", -20 * log10(rms));
    }
    if (result->wanted & WANT_PICTURES) {
        picture_of_image(result, "input.png", &own->noisy);
        picture_of_image(result, "labels.png", &clean);
    }
    return pool_ok(&result->memory, error);
}

const problem_kind denoise_problem = {"denoise",
                                      "a grey image without its noise",
                                      (const key *const[]){keys, smoothness_keys, beta_keys, NULL},
                                      .model = MODEL_GRID,
                                      .solver_defaults = "task=map,max_iterations=40",
                                      .load = load,
                                      .finish = finish};
