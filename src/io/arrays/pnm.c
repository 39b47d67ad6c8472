/* PBM, PGM and PPM, as text (P1 to P3) or binary (P4 to P6). */
#include "io/arrays/image.h"

#include "base/numbers.h"

typedef struct {
    const unsigned char *at, *end;
    settle_error *error;
} cursor;

static bool read_number(cursor *in, const char *what, size_t digits, size_t *out) {
    for (bool comment = false; in->at < in->end && (comment || *in->at <= ' ' || *in->at == '#');
         in->at++)
        comment = (comment || *in->at == '#') && *in->at != '\n' && *in->at != '\r';
    const unsigned char *first = in->at;
    for (*out = 0; in->at < in->end && *in->at >= '0' && *in->at <= '9' && digits > 0; digits--)
        *out = size_plus(size_times(*out, 10), (size_t)(*in->at++ - '0'));
    return in->at > first ||
           fail_input(in->error, "%s is %s", what,
                      in->at < in->end ? "not a whole number" : "missing: the file ends early");
}

static size_t binary_sample(const unsigned char *data, size_t index, size_t cols, size_t white,
                            bool bits) {
    if (bits)
        return data[index / cols * divide_up(cols, 8) + index % cols / 8] >>
                   (7 - index % cols % 8) &
               1;
    return white > 255 ? (size_t)data[2 * index] << 8 | data[2 * index + 1] : data[index];
}

bool pnm_decode(const text *file, image *out, pool *owner, pool *scratch, settle_error *error) {
    (void)scratch;
    const unsigned char *bytes = (const unsigned char *)file->data + (file->data[0] == 'P' ? 0 : 3);
    const int kind = bytes[1] - '0';
    if (kind < 1 || kind > 6)
        return fail_input(error, "this is not a PNM image");
    cursor in = {bytes + 2, (const unsigned char *)file->data + file->length, error};
    const bool binary = kind > 3, bits = kind % 3 == 1;
    const size_t channels = kind % 3 == 0 ? 3 : 1;
    size_t cols = 0, rows = 0, white = 1;
    if (!read_number(&in, "the width", SIZE_MAX, &cols) ||
        !read_number(&in, "the height", SIZE_MAX, &rows) ||
        (!bits && !read_number(&in, "the largest value", SIZE_MAX, &white)))
        return false;
    if (white < 1 || white > 65535)
        return fail_input(error, "its largest value is %zu, and must be from 1 to 65535", white);
    if (in.at < in.end && *in.at == '#') /* its line's end is then what ends the header */
        while (in.at < in.end && *in.at != '\n' && *in.at != '\r')
            in.at++;

    const size_t row_bytes = kind == 4
                                 ? divide_up(cols, 8)
                                 : size_times(cols, channels * (binary && white > 255 ? 2 : 1));
    const size_t needed = size_times(rows, row_bytes), left = (size_t)(in.end - in.at);
    if (!image_fits_file(rows, cols, needed < left ? SIZE_MAX : 0, error) ||
        !image_init(out, owner, rows, cols, channels, error))
        return false;
    in.at += !binary ? 0 : in.at[0] == '\r' && in.at[1] == '\n' && left == needed + 2 ? 2 : 1;
    out->white = (uint32_t)white;
    for (size_t i = 0, value = 0; i < rows * cols * channels; i++) {
        if (binary)
            value = binary_sample(in.at, i, cols, white, bits);
        else if (!read_number(&in, "a pixel", bits ? 1 : SIZE_MAX, &value))
            return false;
        if (value > white)
            return fail_input(error, "pixel %zu is %zu, above the largest value of %zu",
                              i / channels, value, white);
        out->values[i] = (float)(bits ? 1 - value : value) / (float)white;
    }
    return true;
}
