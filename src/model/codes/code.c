#include "model/codes/code.h"

#include "base/buckets.h"
#include "model/codes/bit_matrix.h"

uint32_t *code_checks_by_edge(const code_model *code, pool *owner) {
    uint32_t *check_of = pool_array(owner, uint32_t, code->first_bit[code->checks]);
    for (uint32_t check = 0; check_of && check < code->checks; check++)
        for (uint32_t edge = code->first_bit[check]; edge < code->first_bit[check + 1]; edge++)
            check_of[edge] = check;
    return check_of;
}

/* A check that alone holds some bit is independent of the rest. Taking such checks away one after
 * another empties the staircase of most long codes, and leaves little for dense elimination. */
static uint32_t peel(const code_model *code, bool *peeled, pool *scratch) {
    const uint32_t edges = code->first_bit[code->checks];
    uint32_t *check_of = code_checks_by_edge(code, scratch),
             *degree = pool_array(scratch, uint32_t, code->bits);
    uint32_t *lonely = pool_array(scratch, uint32_t, code->bits), waiting = 0, count = 0;
    buckets of_bit;
    if (!buckets_fill(&of_bit, scratch, code->bit_of, NULL, edges, code->bits))
        return 0;
    for (uint32_t bit = 0; bit < code->bits; bit++) {
        degree[bit] = bucket_size(&of_bit, bit);
        if (degree[bit] == 1)
            lonely[waiting++] = bit;
    }
    while (waiting > 0) {
        const uint32_t bit = lonely[--waiting];
        for (uint32_t i = of_bit.start[bit]; i < of_bit.start[bit + 1]; i++) {
            const uint32_t check = check_of[of_bit.item[i]];
            if (peeled[check])
                continue;
            peeled[check] = true;
            count++;
            for (uint32_t edge = code->first_bit[check]; edge < code->first_bit[check + 1]; edge++)
                if (--degree[code->bit_of[edge]] == 1)
                    lonely[waiting++] = code->bit_of[edge];
        }
    }
    return count;
}

static uint32_t rank_of_rest(const code_model *code, const bool *peeled, uint32_t left,
                             pool *scratch) {
    bit_matrix rest = bit_matrix_new(left, code->bits, scratch);
    if (scratch->refused)
        return 0;
    for (uint32_t check = 0, row = 0; check < code->checks; row += !peeled[check++])
        for (uint32_t edge = code->first_bit[check];
             !peeled[check] && edge < code->first_bit[check + 1]; edge++)
            bit_matrix_flip(&rest, row, code->bit_of[edge]);
    bit_matrix_eliminate(&rest, 0);
    return rest.rank;
}

bool code_rank(const code_model *code, uint32_t *rank, settle_error *error) {
    pool scratch = {0};
    bool *peeled = pool_array(&scratch, bool, code->checks);
    *rank = peel(code, peeled, &scratch);
    *rank += rank_of_rest(code, peeled, code->checks - *rank, &scratch);
    const bool ok = pool_ok(&scratch, error);
    pool_free(&scratch);
    return ok;
}

bool code_from_ones(code_model *code, pool *owner, const uint32_t *checks, const uint32_t *bits,
                    size_t count, settle_error *error) {
    pool scratch = {0};
    buckets by_bit, by_check;
    const bool sorted = buckets_fill(&by_bit, &scratch, bits, NULL, count, code->bits) &&
                        buckets_fill(&by_check, owner, checks, by_bit.item, count, code->checks);
    pool_free(&scratch);
    if (!sorted)
        return fail_memory(error);
    code->first_bit = by_check.start;
    code->bit_of = by_check.item;
    for (uint32_t edge = 0; edge < count; edge++) {
        const uint32_t one = by_check.item[edge], check = checks[one];
        code->bit_of[edge] = bits[one];
        if (edge > code->first_bit[check] && code->bit_of[edge - 1] == bits[one])
            return fail_input(error, "check %u lists bit %u twice", check, bits[one]);
    }
    return true;
}

bool code_from_blocks(code_model *code, pool *owner, settle_error *error) {
    const circulants *blocks = &code->blocks;
    const uint32_t size = blocks->size;
    code->bits = blocks->columns * size;
    code->checks = blocks->rows * size;
    code->first_bit = pool_array(owner, uint32_t, (size_t)code->checks + 1);
    code->bit_of = pool_array(owner, uint32_t, (size_t)blocks->first_block[blocks->rows] * size);
    for (uint32_t check = 0, edge = 0; !owner->refused && check < code->checks;
         code->first_bit[++check] = edge)
        for (uint32_t b = blocks->first_block[check / size];
             b < blocks->first_block[check / size + 1]; b++)
            code->bit_of[edge++] =
                blocks->column[b] * size + (check % size + blocks->shift[b]) % size;
    return pool_ok(owner, error);
}

bool code_transpose(code_model *code, pool *owner, settle_error *error) {
    pool scratch = {0};
    const code_model old = *code;
    const uint32_t *check_of = code_checks_by_edge(&old, &scratch);
    code->bits = old.checks;
    code->checks = old.bits;
    const bool ok = pool_ok(&scratch, error) && code_from_ones(code, owner, old.bit_of, check_of,
                                                               old.first_bit[old.checks], error);
    pool_free(&scratch);
    return ok;
}
