#include "io/arrays/image.h"

#include "base/numbers.h"
#include "io/arrays/exif.h"

#include <png.h>

enum { DEFLATE_RATIO = 1032 }; /* the most that a byte can expand to */

typedef struct {
    const text *file;
    size_t at;
    settle_error *error;
} png_source;

static void on_error(png_structp png, png_const_charp message) {
    const bool memory = contains_any_case(message, "memory");
    error_set(png_get_error_ptr(png), memory ? SETTLE_ERROR_SYSTEM : SETTLE_ERROR_INPUT, "%s: %s",
              memory ? "PNG" : "the PNG is damaged", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) {
    (void)png;
    (void)message;
}

static void on_read(png_structp png, png_bytep to, size_t count) {
    png_source *source = png_get_io_ptr(png);
    if (count > source->file->length - source->at)
        png_error(png, "the file ends early");
    memcpy(to, source->file->data + source->at, count);
    source->at += count;
}

static void on_write(png_structp png, png_bytep from, size_t count) {
    text_append(png_get_io_ptr(png), from, count);
}
static void on_flush(png_structp png) {
    (void)png;
}

static float sample_at(const uint8_t *samples, size_t index, bool wide) {
    return wide ? (float)(samples[2 * index] << 8 | samples[2 * index + 1]) / 65535
                : (float)samples[index] / 255;
}

/* The chunk may follow the pixels, where libpng would come to it too late. */
static orientation orientation_of(const text *file) {
    enum { SIGNATURE_BYTES = 8, FRAME_BYTES = 12 }; /* a chunk's length, name and checksum */
    for (size_t at = SIGNATURE_BYTES; size_plus(at, FRAME_BYTES) <= file->length;) {
        const uint8_t *chunk = (const uint8_t *)file->data + at;
        const size_t length = png_get_uint_32(chunk);
        at = size_plus(at + FRAME_BYTES, length);
        if (at <= file->length && memcmp(chunk + 4, "eXIf", 4) == 0)
            return exif_orientation(chunk + 8, length);
    }
    return (orientation){0};
}

static bool read_pixels(png_structp png, png_infop info, const text *file, image *out, pool *owner,
                        pool *scratch, settle_error *error) {
    png_read_info(png, info);
    const size_t rows = png_get_image_height(png, info), cols = png_get_image_width(png, info);
    const size_t bits = (size_t)png_get_bit_depth(png, info) * png_get_channels(png, info);
    if (!image_fits_file(rows, cols, size_times(file->length, 8 * (size_t)DEFLATE_RATIO) / bits,
                         error))
        return false;
    png_set_expand(png);
    png_set_interlace_handling(png);
    png_read_update_info(png, info);
    const size_t stored = png_get_channels(png, info), channels = stored >= 3 ? 3 : 1,
                 row_bytes = png_get_rowbytes(png, info);
    const bool wide = png_get_bit_depth(png, info) == 16;
    const orientation turn = orientation_of(file);
    if (!upright_init(out, owner, turn, rows, cols, channels, error))
        return false;
    if (stored > channels && !(out->clear = pool_array(owner, bool, rows *cols)))
        return fail_memory(error);
    uint8_t *samples = pool_alloc(scratch, rows, row_bytes);
    png_bytep *row_starts = pool_array(scratch, png_bytep, rows);
    if (!pool_ok(scratch, error))
        return false;
    for (size_t r = 0; r < rows; r++)
        row_starts[r] = samples + r * row_bytes;
    png_read_image(png, row_starts);

    out->white = wide ? 65535 : 255;
    for (size_t i = 0; i < rows * cols; i++) {
        const size_t pixel = upright_pixel(out, turn, i / cols, i % cols);
        const float alpha = stored > channels ? sample_at(samples, i * stored + channels, wide) : 1;
        if (out->clear)
            out->clear[pixel] = alpha == 0;
        for (size_t c = 0; c < channels; c++)
            out->values[pixel * channels + c] =
                alpha * sample_at(samples, i * stored + c, wide) + (1 - alpha);
    }
    return true;
}

/* Apart from the callers, so that none of their variables lives across the jump. */
static bool read_guarded(png_structp png, png_infop info, png_source *source, image *out,
                         pool *owner, pool *scratch) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, source, on_read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    return read_pixels(png, info, source->file, out, owner, scratch, source->error);
}

bool png_decode(const text *file, image *out, pool *owner, pool *scratch, settle_error *error) {
    png_source source = {file, 0, error};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    const bool ok =
        info ? read_guarded(png, info, &source, out, owner, scratch) : fail_memory(error);
    png_destroy_read_struct(&png, &info, NULL);
    return ok;
}

static bool write_guarded(png_structp png, png_infop info, const uint8_t *rgb, size_t rows,
                          size_t cols, text *out) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_write_fn(png, out, on_write, on_flush);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, (png_uint_32)cols, (png_uint_32)rows, 8, PNG_COLOR_TYPE_RGB,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_compression_level(png, 2); /* the default takes longer than the solve */
    png_set_filter(png, 0, PNG_FILTER_SUB);
    png_write_info(png, info);
    for (size_t r = 0; r < rows; r++)
        png_write_row(png, rgb + 3 * r * cols);
    png_write_end(png, info);
    return true;
}

bool png_encode(const uint8_t *rgb, size_t rows, size_t cols, text *out, settle_error *error) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    const bool ok = info ? write_guarded(png, info, rgb, rows, cols, out) : fail_memory(error);
    png_destroy_write_struct(&png, &info);
    return ok && pool_ok(out->owner, error);
}
