#include "problems/photo/label_input.h"

#include "base/dictionary.h"
#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>

typedef double (*value_at)(const void *source, size_t index);

static bool number_labels(const void *source, value_at value, label_stack *out, pool *owner,
                          settle_error *error) {
    const size_t count = out->depth * out->rows * out->cols;
    pool scratch = {0};
    dictionary seen = {.owner = &scratch};
    out->labels = pool_array(owner, int32_t, count);
    double last = NAN;
    for (size_t i = 0; out->labels && i < count; i++) {
        const double now = value(source, i) + 0.0; /* -0 is 0 */
        out->labels[i] = now == last ? out->labels[i - 1]
                         : now < 0   ? -1
                                     : (int32_t)dictionary_add(&seen, &now, sizeof now);
        last = now;
    }
    struct ranked {
        double value;
        size_t number;
    } *order = pool_array(&scratch, struct ranked, seen.count);
    int32_t *rank = pool_array(&scratch, int32_t, seen.count);
    const bool ok = pool_ok(owner, error) && pool_ok(&scratch, error);
    for (size_t i = 0; ok && i < seen.count; i++) {
        memcpy(&order[i].value, dictionary_key(&seen, i), sizeof order[i].value);
        order[i].number = i;
    }
    if (ok)
        qsort(order, seen.count, sizeof *order, compare_numbers);
    for (size_t i = 0; ok && i < seen.count; i++)
        rank[order[i].number] = (int32_t)i;
    for (size_t i = 0; ok && i < count; i++)
        out->labels[i] = out->labels[i] < 0 ? -1 : rank[out->labels[i]];
    out->count = (uint32_t)seen.count;
    pool_free(&scratch);
    return ok;
}

static double array_value(const void *array, size_t index) {
    return ndarray_at(array, index);
}

static double colour_value(const void *source, size_t pixel) {
    const image *picture = source;
    if (picture->clear && picture->clear[pixel])
        return -1;
    double value = 0;
    for (size_t c = 0; c < picture->channels; c++)
        value = value * 65536 + round(picture->values[pixel * picture->channels + c] * 65535.0);
    return value;
}

bool labels_from_array(const ndarray *array, const image *photo, label_stack *out, pool *owner,
                       settle_error *error) {
    const size_t rank = array->rank;
    if (rank < 2 || rank > 3 || array->shape[rank - 2] != photo->rows ||
        array->shape[rank - 1] != photo->cols || array->count == 0 || array->count > MAX_VARIABLES)
        return fail_input(error, "%s: it is %s, and the photograph is %zu x %zu", array->name,
                          ndarray_shape(array).text, photo->rows, photo->cols);
    for (size_t i = 0; array->kind == 'f' && i < array->count; i++)
        if (ndarray_at(array, i) != floor(ndarray_at(array, i)))
            return fail_input(error, "%s: %s is %g, and a label must be a whole number",
                              array->name, ndarray_place(array, i).text, ndarray_at(array, i));
    *out = (label_stack){rank == 3 ? array->shape[0] : 1, photo->rows, .cols = photo->cols};
    return number_labels(array, array_value, out, owner, error);
}

static bool labels_from_picture(const char *path, const image *picture, const image *photo,
                                label_stack *out, pool *owner, settle_error *error) {
    if (picture->rows != photo->rows || picture->cols != photo->cols)
        return fail_input(error, "%s: it is %zu x %zu, and the photograph is %zu x %zu", path,
                          picture->rows, picture->cols, photo->rows, photo->cols);
    *out = (label_stack){1, photo->rows, .cols = photo->cols};
    return number_labels(picture, colour_value, out, owner, error);
}

bool labels_from_file(file_source source, const image *photo, label_stack *out, pool *owner,
                      settle_error *error) {
    pool scratch = {0};
    ndarray array;
    image picture;
    const bool ok = is_npy(source.path)
                        ? npy_read(source, &array, &scratch, error) &&
                              labels_from_array(&array, photo, out, owner, error)
                        : image_read(source, &picture, &scratch, error) &&
                              labels_from_picture(source.path, &picture, photo, out, owner, error);
    pool_free(&scratch);
    return ok;
}
