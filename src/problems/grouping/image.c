/* Segmenting an image: pixels attract when they look alike and lie near. */
#include "base/limits.h"
#include "base/numbers.h"
#include "imaging/exposure.h"
#include "imaging/filters.h"
#include "imaging/picture.h"
#include "problems/problem.h"

#include <math.h>

static const double GREY_WIDTH = 0.1;   /* of the likeness of greys, where white is 1 */
static const double SPREAD_WIDTH = 0.6; /* of other features, over their spread in the image */
static const double TEXTURE_REACH = 7;  /* pixels over which the strength of a band is averaged */

static const key keys[] = {
    {"file", KEY_PATH, .help = "a PNG, JPEG or PNM image", .required = true},
    {"size", KEY_LIST | KEY_INTEGER,
     .help = "[rows, cols] to resize it to; absent, it stays as it is", .min = 1, .max = MAX_SIDE},
    {"features", KEY_LIST | KEY_CHOICE, "auto",
     "what pixels are compared by; auto is color if the image has any, else grey",
     .choices = "auto|grey|color|texture"},
    {"interaction.width", KEY_NUMBER | KEY_CHOICE, "auto",
     "how unlike two pixels may be and still attract; auto is 0.1 for grey alone, else 0.6 of the "
     "features' spread",
     .min = 1e-4, .max = 100, .choices = "auto"},
    {"interaction.reach", KEY_NUMBER, "0.25", "the width of closeness, over the longer side",
     .min = 1e-4, .max = 100},
    {"interaction.near", KEY_NUMBER, "0.5", "the share of attraction that needs closeness",
     .max = 1},
    {"interaction.inhibition", KEY_NUMBER, "0.3", "the constant repulsion", .min = -1, .max = 1},
    {"interaction.smooth", KEY_NUMBER | KEY_CHOICE, "auto",
     "pixels over which greys and colours are first smoothed, but not across edges; auto is none "
     "for the feature grey or an image under 128 a side, else 1/40 of the longer side",
     .max = 1e4, .choices = "auto"},
    {0},
};

/* The root of the summed variances of the channels. */
static double spread_of(const image *features) {
    const size_t count = features->rows * features->cols;
    double variance = 0;
    for (size_t c = 0; c < features->channels; c++) {
        double sum = 0, squares = 0;
        for (size_t i = 0; i < count; i++) {
            const double value = features->values[i * features->channels + c];
            sum += value;
            squares += value * value;
        }
        variance += (squares - sum * sum / (double)count) / (double)count;
    }
    return sqrt(fmax(variance, 0));
}

static bool shades_of(const settle_options *options, const image *photo, bool colour, image *out,
                      pool *scratch, settle_error *error) {
    const double side = (double)size_max(photo->rows, photo->cols);
    const double usual = option_lists(options, "features", "grey") || side < 128 ? 0 : side / 40;
    const double reach = option_is(options, "interaction.smooth", "auto")
                             ? usual
                             : option_number(options, "interaction.smooth");
    const bool is_rgb = photo->channels == 1 || photo->channels == 3;
    if (!(!colour ? image_to_grey : is_rgb ? image_to_lab : image_copy)(photo, out, scratch, error))
        return false;
    for (int round = 0; reach > 0 && round < 2;
         round++) /* the second sees only the edges that outlast the first */
        if (!image_smooth(out, reach, fmax(0.8 * spread_of(out), 1e-3), error))
            return false;
    return true;
}

static bool load_features(const settle_options *options, const image *photo, image parts[2],
                          size_t *count, pool *scratch, settle_error *error) {
    const bool automatic =
        option_lists(options, "features", "auto") || option_get(options, "features")->count == 0;
    const bool colour =
        option_lists(options, "features", "color") || (automatic && image_has_colour(photo));
    *count = 0;
    if ((automatic || colour || option_lists(options, "features", "grey")) &&
        !shades_of(options, photo, colour, &parts[(*count)++], scratch, error))
        return false;
    if (!option_lists(options, "features", "texture"))
        return true;
    image *texture = &parts[(*count)++];
    return image_to_grey(photo, texture, scratch, error) &&
           image_texture(texture, texture, scratch, error) &&
           image_smooth(texture, TEXTURE_REACH, INFINITY, error);
}

/* `shown` is for the report, and `seen` is what is compared. A width that the user states is on the
 * picture's own scale, and so is the paper's, of the feature grey, if that scale is of any use. */
static bool read_photo(settle_model *model, image *shown, image *seen, pool *scratch,
                       settle_error *error) {
    const settle_options *options = model->options;
    const option_value *size = option_get(options, "size");
    exposure by;
    if (size->type && size->count != 2)
        return fail_input(error, "problem.size must be [rows, cols]");
    if (!input_image(model, "file", shown, size->type ? scratch : &model->memory, error) ||
        (size->type && !image_resize(shown, (size_t)size->list[0], (size_t)size->list[1], shown,
                                     &model->memory, error)) ||
        (option_is(options, "interaction.width", "auto") && !image_balance(shown, error)) ||
        !exposure_find(shown, &by, error) || !image_copy(shown, seen, scratch, error))
        return false;
    if (!option_is(options, "interaction.width", "auto")
            ? by.overflows
            : exposure_is_needed(by) || !option_lists(options, "features", "grey"))
        image_expose(seen, by);
    if (exposure_is_needed(by))
        image_expose(shown, by);
    return true;
}

static bool load(settle_model *model, pool *scratch, settle_error *error) {
    const settle_options *options = model->options;
    image *photo = problem_details(model, sizeof *photo, error), seen, parts[2] = {{0}};
    size_t count = 0;
    if (!photo || !read_photo(model, photo, &seen, scratch, error) ||
        !load_features(options, &seen, parts, &count, scratch, error))
        return false;

    const size_t pixels = photo->rows * photo->cols,
                 channels = parts[0].channels + (count > 1 ? parts[1].channels : 0);
    float *values = pool_array(&model->memory, float, size_times(pixels, channels));
    if (!pool_ok(&model->memory, error))
        return false;
    for (size_t part = 0, first = 0; part < count; first += parts[part++].channels) {
        const double usual =
            channels == 1
                ? GREY_WIDTH
                : fmax(SPREAD_WIDTH * spread_of(&parts[part]) * sqrt((double)count), 0.02);
        const double width = option_is(options, "interaction.width", "auto")
                                 ? usual
                                 : option_number(options, "interaction.width");
        for (size_t i = 0; i < pixels; i++)
            for (size_t c = 0; c < parts[part].channels; c++)
                values[i * channels + first + c] =
                    (float)(parts[part].values[i * parts[part].channels + c] / width);
    }
    const double reach =
        option_number(options, "interaction.reach") * (double)size_max(photo->rows, photo->cols);
    model->affinity.kind = INTERACTION_IMAGE;
    model->affinity.features = (uint32_t)pixels;
    model->affinity.image =
        (image_affinity){(uint32_t)photo->rows,
                         (uint32_t)photo->cols,
                         (uint32_t)channels,
                         values,
                         (float)reach,
                         (float)option_number(options, "interaction.near"),
                         (float)option_number(options, "interaction.inhibition")};
    return true;
}

static bool finish(const settle_model *model, const settle_options *solver, settle_result *result,
                   settle_error *error) {
    (void)solver;
    const image *photo = model->details;
    const int32_t *labels = result_data(result, ARRAY_LABELS);
    if (!(result->wanted & WANT_PICTURES))
        return true;
    picture_of_image(result, "input.png", photo);
    picture_of_labels(result, photo->rows, photo->cols);
    rgb *overlay = picture_new(result, "segments.png", photo->rows, photo->cols);
    for (size_t i = 0; overlay && i < photo->rows * photo->cols; i++)
        overlay[i] = mix_colours(pixel_colour(photo, i), label_colour(labels[i]), 0.45);
    return pool_ok(&result->memory, error);
}

const problem_kind image_problem = {"image",
                                    "segmenting an image",
                                    (const key *const[]){keys, layer_keys, NULL},
                                    .model = MODEL_INTERACTION,
                                    .load = load,
                                    .finish = finish};
