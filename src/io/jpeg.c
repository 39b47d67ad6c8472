#include "io/image.h"

#include "base/numbers.h"

#include <setjmp.h>
#include <stdio.h>

#include <jerror.h>
#include <jpeglib.h>

enum { PIXELS_A_BYTE = 2048 }; /* a bit for each 16 x 16 block, less than any JPEG spends */

typedef struct {
    struct jpeg_error_mgr base;
    jmp_buf escape;
    settle_error *error;
} jpeg_errors;

static void on_error(j_common_ptr codec) {
    jpeg_errors *errors = (jpeg_errors *)codec->err;
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    error_set(errors->error,
              codec->err->msg_code == JERR_OUT_OF_MEMORY ? SETTLE_ERROR_SYSTEM : SETTLE_ERROR_INPUT,
              "cannot read the JPEG: %s", message);
    longjmp(errors->escape, 1);
}

/* libjpeg fills missing data with grey and only warns. */
static void on_message(j_common_ptr codec, int level) {
    const int code = codec->err->msg_code;
    if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER ||
                      code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC))
        on_error(codec);
}

static size_t exif_number(const JOCTET *tiff, size_t at, size_t bytes) {
    size_t value = 0;
    for (size_t i = 0; i < bytes; i++)
        value = value << 8 | tiff[at + (tiff[0] == 'M' ? i : bytes - 1 - i)];
    return value;
}

/* EXIF's tag 0x112, from 1 (upright) to 8. */
static size_t orientation_of(const struct jpeg_decompress_struct *codec) {
    for (jpeg_saved_marker_ptr marker = codec->marker_list; marker; marker = marker->next) {
        if (marker->data_length < 14 || memcmp(marker->data, "Exif\0", 6) != 0)
            continue;
        const JOCTET *tiff = marker->data + 6;
        const size_t size = marker->data_length - 6, directory = exif_number(tiff, 4, 4);
        for (size_t i = 0, at = directory + 2;
             at + 12 <= size && i < exif_number(tiff, directory, 2); i++, at += 12)
            if (exif_number(tiff, at, 2) == 0x112 && exif_number(tiff, at + 8, 2) - 1 < 8)
                return exif_number(tiff, at + 8, 2);
    }
    return 1;
}

/* Where the stored pixel (r, c) belongs in the upright image. */
static size_t upright(const image *out, size_t orientation, size_t r, size_t c) {
    const size_t y = orientation >= 5 ? c : r, x = orientation >= 5 ? r : c;
    const bool mirror = orientation % 4 >= 2, flip = orientation % 4 == 3 || orientation % 4 == 0;
    return (flip ? out->rows - 1 - y : y) * out->cols + (mirror ? out->cols - 1 - x : x);
}

static bool read_pixels(struct jpeg_decompress_struct *codec, const text *file, image *out,
                        pool *owner, pool *scratch, settle_error *error) {
    jpeg_create_decompress(codec);
    jpeg_mem_src(codec, (const unsigned char *)file->data, file->length);
    jpeg_save_markers(codec, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(codec, TRUE);
    const size_t rows = codec->image_height, cols = codec->image_width,
                 orientation = orientation_of(codec);
    const size_t stored = (size_t)codec->num_components, channels = stored >= 3 ? 3 : 1;
    if (!image_fits_file(rows, cols, size_times(file->length, PIXELS_A_BYTE), error) ||
        !image_init(out, owner, orientation >= 5 ? cols : rows, orientation >= 5 ? rows : cols,
                    channels, error))
        return false;
    JSAMPROW line = pool_alloc(scratch, cols, stored);
    if (!pool_ok(scratch, error))
        return false;
    jpeg_start_decompress(codec);
    for (size_t r = 0; r < rows; r++) {
        jpeg_read_scanlines(codec, &line, 1);
        for (size_t c = 0; c < cols; c++) {
            const float ink =
                stored == 4 ? (float)line[4 * c + 3] / 255 : 1; /* Adobe stores CMYK inverted */
            for (size_t i = 0; i < channels; i++)
                out->values[upright(out, orientation, r, c) * channels + i] =
                    ink * (float)line[c * stored + i] / 255;
        }
    }
    return true;
}

static bool read_guarded(struct jpeg_decompress_struct *codec, const text *file, image *out,
                         pool *owner, pool *scratch) {
    jpeg_errors *errors = (jpeg_errors *)codec->err;
    if (setjmp(errors->escape))
        return false;
    return read_pixels(codec, file, out, owner, scratch, errors->error);
}

bool jpeg_decode(const text *file, image *out, pool *owner, pool *scratch, settle_error *error) {
    jpeg_errors errors = {.error = error};
    struct jpeg_decompress_struct codec = {.err = jpeg_std_error(&errors.base)};
    errors.base.error_exit = on_error;
    errors.base.emit_message = on_message;
    const bool ok = read_guarded(&codec, file, out, owner, scratch);
    jpeg_destroy_decompress(&codec);
    return ok;
}
