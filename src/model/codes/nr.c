#include "model/codes/nr.h"

#include "base/numbers.h"
#include "model/codes/nr_tables.h"

#include <stdlib.h>

enum {
    LARGEST_LIFTING = 384,
    UNSENT_COLUMNS = 2, /* at the start */
    CORE_ROWS = 4,      /* each later row has a parity column of its own */
    MOST_COLUMNS = 68,
};

typedef struct {
    const base_entry *entries;
    uint32_t count, rows, information_columns;
    uint32_t start[4]; /* the column at which each redundancy version starts, past the unsent */
} base_graph;

static const base_graph graphs[] = {{base_graph_1, GRAPH_1_ENTRIES, 46, 22, {0, 17, 33, 56}},
                                    {base_graph_2, GRAPH_2_ENTRIES, 42, 10, {0, 13, 25, 43}}};

static uint32_t usual_graph(nr_terms terms) {
    const double rate = (double)terms.k / terms.n;
    const bool short_enough = terms.k <= graphs[1].information_columns * LARGEST_LIFTING;
    return terms.k <= 292 || (terms.k <= 3824 && rate <= 0.67) || (rate <= 0.25 && short_enough)
               ? 2
               : 1;
}

/* The least lifting size whose columns hold k bits; 0 if there is none. */
static uint32_t lifting_for(uint32_t graph, uint32_t k, uint32_t *set) {
    static const uint32_t odd_parts[LIFTING_SETS] = {2, 3, 5, 7, 9, 11, 13, 15};
    const uint32_t columns = graph == 1 ? 22 : k > 640 ? 10 : k > 560 ? 9 : k > 192 ? 8 : 6;
    uint32_t best = 0;
    for (uint32_t i = 0; i < LIFTING_SETS; i++)
        for (uint32_t size = odd_parts[i]; size <= LARGEST_LIFTING; size *= 2)
            if (columns * size >= k && (!best || size < best)) {
                best = size;
                *set = i;
            }
    return best;
}

/* Reads round the buffer, past the fillers. The interleaver writes rows and reads columns. */
static void match_rate(code_model *code, const base_graph *graph, nr_terms terms) {
    const uint32_t size = code->blocks.size, first = UNSENT_COLUMNS * size,
                   length = (graph->information_columns + graph->rows) * size - first,
                   symbols = terms.n / terms.symbol_bits;
    for (uint32_t read = 0, at = graph->start[terms.redundancy_version] * size; read < terms.n;
         at = (at + 1) % length) {
        const uint32_t bit = first + at;
        if (bit >= terms.k && bit < terms.k + code->fillers)
            continue;
        code->sent[read % symbols * terms.symbol_bits + read / symbols] = bit;
        read++;
    }
}

static void keep_sent_blocks(code_model *code, const base_graph *graph, uint32_t set) {
    circulants *blocks = &code->blocks;
    const uint32_t size = blocks->size, information = graph->information_columns;
    bool is_sent[MOST_COLUMNS] = {false};
    uint32_t new_column[MOST_COLUMNS] = {0}, count = 0;
    for (uint32_t place = 0; place < code->sent_count; place++)
        is_sent[code->sent[place] / size] = true;
    for (uint32_t column = 0; column < information + graph->rows; column++) {
        new_column[column] = blocks->columns;
        blocks->columns += is_sent[column] || column < information + CORE_ROWS;
    }
    for (uint32_t place = 0; place < code->sent_count; place++)
        code->sent[place] = new_column[code->sent[place] / size] * size + code->sent[place] % size;
    for (const base_entry *entry = graph->entries; entry < graph->entries + graph->count; entry++) {
        if (entry->row >= CORE_ROWS && !is_sent[information + entry->row])
            continue;
        blocks->column[count] = new_column[entry->column];
        blocks->shift[count++] = entry->shift[set] % size;
        blocks->rows = new_column[information + entry->row] - information + 1;
        blocks->first_block[blocks->rows] = count;
    }
}

bool nr_ldpc_code(code_model *code, pool *owner, nr_terms terms, settle_error *error) {
    const uint32_t number = terms.base_graph ? terms.base_graph : usual_graph(terms);
    const base_graph *graph = &graphs[number - 1];
    uint32_t set = 0;
    const uint32_t size = lifting_for(number, terms.k, &set);
    if (size == 0)
        return fail_input(error, "k is %u, and a code block of base graph %u holds at most %u bits",
                          terms.k, number, graph->information_columns * LARGEST_LIFTING);
    if (terms.n <= terms.k)
        return fail_input(error, "n is %u, and must be more than k, which is %u", terms.n, terms.k);
    *code =
        (code_model){.blocks = {size, .first_block = pool_array(owner, uint32_t, graph->rows + 1),
                                pool_array(owner, uint32_t, graph->count),
                                pool_array(owner, uint32_t, graph->count)},
                     .information = terms.k,
                     .fillers = graph->information_columns * size - terms.k,
                     .sent_count = terms.n,
                     .sent = pool_array(owner, uint32_t, terms.n)};
    if (!pool_ok(owner, error))
        return false;
    match_rate(code, graph, terms);
    keep_sent_blocks(code, graph, set);
    return code_from_blocks(code, owner, error);
}

/* With its leading term. That of 24 bits is the one for control channels. */
static uint32_t crc_polynomial(uint32_t bits) {
    return bits == 6    ? 0x61
           : bits == 11 ? 0xE21
           : bits == 16 ? 0x11021
           : bits == 24 ? 0x1B2B117
                        : 0;
}

bool nr_polar_code(code_model *code, pool *owner, uint32_t k, uint32_t n, uint32_t crc_bits,
                   settle_error *error) {
    const uint32_t count = k + crc_bits, polynomial = crc_polynomial(crc_bits);
    if (n < 2 || n > LONGEST_POLAR || n & (n - 1))
        return fail_input(error, "n is %u, and must be a power of two from 2 to %d", n,
                          LONGEST_POLAR);
    if (crc_bits && !polynomial)
        return fail_input(error, "crc is %u, and must be 0, 6, 11, 16 or 24", crc_bits);
    if (count > n)
        return fail_input(error, "k and the CRC are %u bits, which is more than n, %u", count, n);
    *code = (code_model){n,
                         .polar = {0, crc_bits, pool_array(owner, uint32_t, count),
                                   pool_array(owner, uint32_t, count)},
                         .information = k};
    if (!pool_ok(owner, error))
        return false;
    polar_form *polar = &code->polar;
    while (1U << polar->stages < n)
        polar->stages++;
    for (uint32_t rank = LONGEST_POLAR, found = 0; found < count;)
        if (polar_sequence[--rank] < n)
            polar->free[found++] = polar_sequence[rank];
    qsort(polar->free, count, sizeof *polar->free, compare_counts);
    for (uint32_t i = count, power = crc_bits > 0; i-- > 0;) {
        polar->remainders[i] = power;
        power = power << 1 ^ (power << 1 >> crc_bits ? polynomial : 0);
    }
    return true;
}
