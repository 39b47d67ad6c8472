#include "io/codes/qc.h"

#include "base/numbers.h"
#include "io/text/scanner.h"

#include <math.h>

/* A short file can stand for a long code, so these are well below those of a listed one. */
enum { LARGEST_BLOCK = 1 << 16, MOST_BITS = 1 << 22, MOST_EDGES = 1 << 25 };

static bool read_header(scanner *in, circulants *blocks) {
    if (!scan_count(in, "the number of block columns", 1, MOST_BITS, &blocks->columns) ||
        !scan_count(in, "the number of block rows", 1, MOST_BITS, &blocks->rows) ||
        !scan_count(in, "the size of a block", 1, LARGEST_BLOCK, &blocks->size))
        return false;
    if (size_max(blocks->columns, blocks->rows) * blocks->size > MOST_BITS)
        return scanner_fail(in, "this code has more than the limit of %d bits or checks",
                            MOST_BITS);
    return scanner_can_hold(in, (size_t)blocks->columns * blocks->rows, 1, "shifts");
}

/* Files that serve several sizes have shifts beyond the size, which wrap round. */
static bool read_row(scanner *in, circulants *blocks, uint32_t row) {
    uint32_t count = blocks->first_block[row];
    for (uint32_t column = 0; column < blocks->columns; column++) {
        double shift = 0;
        if (column > 0 && scanner_at_line_end(in))
            return scanner_fail(in, "this row has %u shifts, and the header promises %u columns",
                                column, blocks->columns);
        if (!scan_number(in, "a shift", &shift))
            return false;
        if (!(shift >= -1 && shift <= INT32_MAX) || shift != floor(shift))
            return scanner_fail(
                in, "a shift is a whole number from 0, or -1 for a block of zeros, not %g", shift);
        blocks->column[count] = column;
        blocks->shift[count] = (uint32_t)fmax(shift, 0) % blocks->size;
        count += shift >= 0;
    }
    blocks->first_block[row + 1] = count;
    if ((size_t)count * blocks->size > MOST_EDGES)
        return scanner_fail(in, "this code has more than the limit of %d ones", MOST_EDGES);
    return scanner_at_line_end(in) ||
           scanner_fail(in, "this row has more shifts than the %u columns that the header promises",
                        blocks->columns);
}

static bool read_puncturing(scanner *in, code_model *code, pool *owner) {
    const uint32_t size = code->blocks.size;
    code->sent = pool_array(owner, uint32_t, (size_t)code->blocks.columns * size);
    if (!pool_ok(owner, in->error))
        return false;
    for (uint32_t column = 0, is_sent = 0; column < code->blocks.columns; column++) {
        if (!scan_count(in, "a column's flag (1 if it is sent)", 0, 1, &is_sent))
            return false;
        for (uint32_t i = 0; is_sent && i < size; i++)
            code->sent[code->sent_count++] = column * size + i;
    }
    return (code->sent_count > 0 || scanner_fail(in, "no column is sent")) &&
           scanner_finish(in, "the columns that are sent");
}

static bool read_code(scanner *in, code_model *code, pool *owner) {
    circulants *blocks = &code->blocks;
    if (!read_header(in, blocks))
        return false;
    const size_t most = (size_t)blocks->columns * blocks->rows;
    blocks->first_block = pool_array(owner, uint32_t, (size_t)blocks->rows + 1);
    blocks->column = pool_array(owner, uint32_t, most);
    blocks->shift = pool_array(owner, uint32_t, most);
    bool ok = pool_ok(owner, in->error);
    for (uint32_t row = 0; ok && row < blocks->rows; row++)
        ok = read_row(in, blocks, row);
    return ok && (scanner_at_end(in) || read_puncturing(in, code, owner)) &&
           code_from_blocks(code, owner, in->error);
}

bool qc_read(text_source source, code_model *code, pool *owner, settle_error *error) {
    pool scratch = {0};
    scanner in;
    *code = (code_model){0};
    const bool ok = scanner_open(&in, &scratch, source, error) && read_code(&in, code, owner);
    pool_free(&scratch);
    return ok;
}
