/* Whether the first row of an edge list is headings or an edge: see RULES. */
#include "base/dictionary.h"
#include "io/graphs/edge_headings.h"

#include <ctype.h>
#include <math.h>

enum { TELLING_ROWS = 4 }; /* fewer do not show what a file's edges are like */

/* Of a column of nodes, if no edge has a node of that name. */
static const char *const NODES[] = {
    "node",   "vertex", "name",  "id",   "person", "user",   "friend",   "parent",    "child",
    "head",   "tail",   "start", "end",  "origin", "sender", "receiver", "recipient", "follower",
    "author", "citing", "gene",  "item", "left",   "right",  NULL};

typedef struct {
    const headings *all;
    cell a, b; /* the first two cells */
    bool has_edges_below;
    bool numbered;          /* the next row has a number for a node */
    bool words_over_weight; /* and a number further on, under a word */
    pool *scratch;
} first_row;

bool cell_has_digit(cell one) {
    while (one.begin < one.end && !isdigit((unsigned char)*one.begin))
        one.begin++;
    return one.begin < one.end;
}

/* A lone letter is as likely a node as a heading. */
static bool is_plain_word(cell one) {
    return cell_length(one) > 1 && !cell_has_digit(one);
}

static bool lacks_digit(cell node, cell unused) {
    (void)unused;
    return !cell_has_digit(node);
}

/* As node17 is to node1, and c to a. */
static bool is_in_series(cell node, cell word) {
    const size_t stem = cell_length(word) - 1;
    return cell_length(node) > stem && memcmp(node.begin, word.begin, stem) == 0 &&
           (cell_length(node) == stem + 1 ||
            (stem > 0 && isdigit((unsigned char)node.begin[stem])));
}

static int class_of(char c) {
    const unsigned char byte = (unsigned char)c;
    return isdigit(byte) ? '0' : isalpha(byte) || byte > 127 ? 'a' : byte;
}

/* Whether the word is no plain word, and the node is built like it, as TP53 is like MDM2. */
static bool is_like_code(cell node, cell word) {
    if (!memchr(word.begin, '@', cell_length(word)) && !cell_has_digit(word))
        return cell_length(word) == 1 && cell_length(node) == 1;
    while (node.begin < node.end && word.begin < word.end) {
        const int run = class_of(*word.begin);
        if (class_of(*node.begin) != run)
            return false;
        while (node.begin < node.end && class_of(*node.begin) == run)
            node.begin++;
        while (word.begin < word.end && class_of(*word.begin) == run)
            word.begin++;
    }
    return node.begin == node.end && word.begin == word.end;
}

static bool some_node(const first_row *row, bool (*fits)(cell node, cell word), cell word) {
    for (table body = row->all->body; table_next(&body);)
        if (fits(table_cell(&body, 0), word) || fits(table_cell(&body, 1), word))
            return true;
    return false;
}

static bool is_telling(table body) {
    size_t rows = 0;
    while (rows < TELLING_ROWS && table_next(&body))
        rows++;
    return rows == TELLING_ROWS;
}

static bool repeats_an_edge(table body, pool *scratch) {
    dictionary seen = {.owner = scratch};
    for (size_t row = 0; table_next(&body); row++) {
        const char *begin = body.cells[0].begin, *end = body.cells[body.count > 1].end;
        if (dictionary_add(&seen, begin, (size_t)(end - begin)) != row)
            return true;
    }
    return false;
}

/* Whether the edge 0,1,2 would be the only repeat, or far from all other nodes, or the only weight
 * above 1 among fractions. */
static bool is_odd_edge(const headings *all, pool *scratch) {
    bool repeated = false, far = true, fractions = false, within_one = true;
    for (table body = all->body; table_next(&body);) {
        double numbers[3] = {0};
        for (size_t i = 0; i < 3; i++)
            cell_number(table_cell(&body, i), &numbers[i]);
        repeated |= numbers[0] == 0 && numbers[1] == 1;
        far &= fmin(numbers[0], numbers[1]) >= 10;
        fractions |= numbers[2] != floor(numbers[2]);
        within_one &= numbers[2] >= 0 && numbers[2] <= 1;
    }
    return far || (fractions && within_one) || (repeated && !repeats_an_edge(all->body, scratch));
}

static bool names_the_ends(const first_row *row) {
    return headings_name_ends(row->all, (size_t[2]){0});
}

static bool has_empty_corner(const first_row *row) {
    return cell_length(row->a) == 0;
}

static bool stands_alone(const first_row *row) {
    return row->all->count < 2 || !row->has_edges_below;
}

static bool has_word_over_weight(const first_row *row) {
    return row->words_over_weight;
}

static bool recurs_below(const first_row *row) {
    return some_node(row, cells_match, row->a) || some_node(row, cells_match, row->b);
}

/* pandas heads columns that have no names so, and many lists of numbered nodes start with that
 * edge. */
static bool is_012(const first_row *row) {
    return cell_is(row->a, "0") && cell_is(row->b, "1") &&
           (row->all->count == 2 || cell_is(row->all->of[2], "2"));
}

static bool is_012_over_names(const first_row *row) {
    return is_012(row) && !row->numbered && !recurs_below(row);
}

static bool is_012_out_of_place(const first_row *row) {
    const table body = row->all->body;
    return is_012(row) && row->numbered && body.separator == ',' && is_telling(body) &&
           is_odd_edge(row->all, row->scratch);
}

static bool is_pair(const first_row *row) {
    return headings_make_a_pair(row->a, row->b);
}

/* But pandas may put a number after a pair of names. */
static bool has_a_number(const first_row *row) {
    return cell_is_number(row->a) ||
           (!row->all->wordy && (!is_pair(row) || cell_length(row->a) == 1));
}

static bool has_words_over_numbers(const first_row *row) {
    return row->all->wordy && row->numbered;
}

static bool has_word_for_node(const first_row *row) {
    return row->all->wordy && (cell_is_one_of(row->a, NODES) || cell_is_one_of(row->b, NODES));
}

static bool is_pair_in_series(const first_row *row) {
    return is_pair(row) && some_node(row, is_in_series, row->a);
}

static bool has_attributes(const first_row *row) {
    return row->all->count > 2 && *row->all->of[2].begin == '{';
}

static bool looks_like_nodes(const first_row *row) {
    return some_node(row, is_like_code, row->a) && some_node(row, is_like_code, row->b);
}

static bool has_words_over_codes(const first_row *row) {
    return is_plain_word(row->a) && is_plain_word(row->b) && is_telling(row->all->body) &&
           !some_node(row, lacks_digit, row->a);
}

/* The first that applies decides; if none does, the row could be either. In the examples, / starts
 * a new row. */
static const struct {
    bool (*applies)(const first_row *row);
    row_kind kind;
} RULES[] = {
    {names_the_ends, HEADINGS},         /* source,target */
    {has_empty_corner, HEADINGS},       /* ,u,v */
    {stands_alone, AN_EDGE},            /* ann,bob */
    {has_word_over_weight, HEADINGS},   /* who,whom,calls / ann,bob,3 */
    {is_012_over_names, HEADINGS},      /* 0,1 / ann,bob */
    {is_012_out_of_place, EITHER},      /* 0,1 / 17,25 / 25,31 / ... */
    {has_a_number, AN_EDGE},            /* 4,7 or ann,bob,3 */
    {recurs_below, AN_EDGE},            /* ann,bob / bob,cy */
    {has_words_over_numbers, HEADINGS}, /* who,whom / 4,7 */
    {has_word_for_node, HEADINGS},      /* parent,kid / ann,bob */
    {is_pair_in_series, AN_EDGE},       /* n1,n2 / n3,n17 */
    {is_pair, HEADINGS},                /* id1,id2 / ann,bob */
    {has_attributes, AN_EDGE},          /* ann bob {} / cy di {} */
    {looks_like_nodes, AN_EDGE},        /* TP53,MDM2 / BRCA1,RAD51 */
    {has_words_over_codes, HEADINGS},   /* bait,prey / BRCA1,RAD51 / ... */
};

static row_kind classify(const headings *all, pool *scratch) {
    table next = all->body;
    first_row row = {all, all->of[0], all->of[all->count > 1], table_next(&next),
                     .scratch = scratch};
    for (size_t i = 0; row.has_edges_below && i < size_min(next.count, all->count); i++) {
        row.numbered |= i < 2 && cell_is_number(next.cells[i]);
        row.words_over_weight |= i >= 2 && all->wordy && cell_is_number(next.cells[i]);
    }
    for (size_t i = 0; i < COUNT_OF(RULES); i++)
        if (RULES[i].applies(&row))
            return RULES[i].kind;
    return EITHER;
}

/* Two headings over three columns leave out R's row names, or else the weight. R puts its names in
 * quotes, or they count from 1; and its last column would be nodes. */
static bool omits_the_weight(const headings *all) {
    bool named = true;
    double number = 0, row = 1;
    if (all->count != 3 || all->body.count != 2)
        return false;
    for (table body = all->body; named && table_next(&body); row++)
        named = (body.cells[0].quoted || (cell_number(body.cells[0], &number) && number == row)) &&
                !(cell_number(table_cell(&body, 2), &number) &&
                  (number < 0 || number != floor(number)));
    return !named;
}

row_kind edge_first_row_read(table in, headings *row, pool *scratch) {
    if (!headings_of_first_row(in, row, scratch))
        return AN_EDGE;
    if (omits_the_weight(row))
        *row = (headings){
            .of = {row->of[1], row->of[2]}, .count = 2, .wordy = true, .body = row->body};
    return classify(row, scratch);
}
