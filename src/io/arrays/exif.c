#include "io/arrays/exif.h"

enum { HEADER_BYTES = 8, ENTRY_BYTES = 12, ORIENTATION_TAG = 0x112 };

static size_t number_at(const uint8_t *tiff, size_t at, size_t bytes) {
    size_t value = 0;
    for (size_t i = 0; i < bytes; i++)
        value = value << 8 | tiff[at + (tiff[0] == 'M' ? i : bytes - 1 - i)];
    return value;
}

/* From 1, which is upright, to 8. */
static size_t tag_value(const uint8_t *tiff, size_t size) {
    const size_t directory = size >= HEADER_BYTES ? number_at(tiff, 4, 4) : size;
    for (size_t i = 0, at = directory + 2;
         at + ENTRY_BYTES <= size && i < number_at(tiff, directory, 2); i++, at += ENTRY_BYTES)
        if (number_at(tiff, at, 2) == ORIENTATION_TAG && number_at(tiff, at + 8, 2) - 1 < 8)
            return number_at(tiff, at + 8, 2);
    return 1;
}

orientation exif_orientation(const uint8_t *tiff, size_t size) {
    const size_t value = tag_value(tiff, size);
    return (orientation){value >= 5, value % 4 >= 2, value % 4 == 3 || value % 4 == 0};
}
