/* Reads shots, block by block: from an array or a .npy, packed or not, or from Stim's .01 or .b8.
 */
#ifndef SETTLE_IO_CODES_SHOTS_H
#define SETTLE_IO_CODES_SHOTS_H

#include "io/arrays/npy.h"
#include "io/text/text_file.h"
#include "model/codes/faults.h"

typedef struct {
    const char *name;
    size_t bits; /* of a shot */
    size_t done; /* shots */

    ndarray array; /* of shots x bits or x bytes, unless the file is text */
    bool is_packed, is_text;
    bool hides_width; /* nothing marks where one shot ends */
    text_stream lines;
    const char *at; /* in their piece */
} shot_reader;

/* A shot has `bits`, which are `what`. Where the file shows its width, it may have `spare` more. */
bool shots_open(shot_reader *in, const shot_input *input, size_t bits, size_t spare,
                const char *what, pool *owner, settle_error *error);
/* No fewer than are left. */
size_t shots_most_left(const shot_reader *in);
/* Reads up to `*count` shots into zeroed rows of `pitch` words, from their bit `first` on, and
 * leaves the number that there were. */
bool shots_next(shot_reader *in, uint32_t *rows, size_t pitch, size_t first, size_t *count,
                settle_error *error);

#endif
