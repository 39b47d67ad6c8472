/* Whether the first row of an edge list is headings or an edge. */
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

static bool some_node(table body, bool (*fits)(cell node, cell word), cell word) {
    while (table_next(&body))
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

/* pandas heads columns that have no names with 0,1,2, and many lists of numbered nodes start with
 * that edge. It is in doubt where it would be the only repeat, or far from all other nodes, or the
 * only weight above 1 among fractions. */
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

static row_verdict judge_numbers(const headings *all, bool numbered, pool *scratch) {
    if (!cell_is(all->of[0], "0") || !cell_is(all->of[1], "1") ||
        (all->count > 2 && !cell_is(all->of[2], "2")))
        return AN_EDGE;
    if (!numbered)
        return some_node(all->body, cells_match, all->of[0]) ||
                       some_node(all->body, cells_match, all->of[1])
                   ? AN_EDGE
                   : HEADINGS;
    return all->body.separator == ',' && is_telling(all->body) && is_odd_edge(all, scratch)
               ? EITHER
               : AN_EDGE;
}

/* Of a row whose first two cells are in no edge below. */
static row_verdict judge_words(const headings *all, bool numbered) {
    const cell a = all->of[0], b = all->of[1];
    if (all->wordy && (numbered || cell_is_one_of(a, NODES) || cell_is_one_of(b, NODES)))
        return HEADINGS;
    if (headings_make_a_pair(a, b))
        return some_node(all->body, is_in_series, a) ? AN_EDGE : HEADINGS;
    if ((all->count > 2 && *all->of[2].begin == '{') ||
        (some_node(all->body, is_like_code, a) && some_node(all->body, is_like_code, b)))
        return AN_EDGE;
    return is_plain_word(a) && is_plain_word(b) && is_telling(all->body) &&
                   !some_node(all->body, lacks_digit, a)
               ? HEADINGS
               : EITHER;
}

static row_verdict judge_first_row(const headings *all, pool *scratch) {
    size_t ends[2];
    table next = all->body;
    if (headings_name_ends(all, ends) || cell_length(all->of[0]) == 0)
        return HEADINGS;
    if (all->count < 2 || !table_next(&next))
        return AN_EDGE;
    for (size_t i = 2; all->wordy && i < size_min(next.count, all->count); i++)
        if (cell_is_number(next.cells[i]))
            return HEADINGS;
    const bool numbered = cell_is_number(next.cells[0]) || cell_is_number(table_cell(&next, 1));
    const cell a = all->of[0], b = all->of[1];
    if (cell_is_number(a))
        return judge_numbers(all, numbered, scratch);
    if ((!all->wordy && (!headings_make_a_pair(a, b) || cell_length(a) == 1)) ||
        some_node(all->body, cells_match, a) || some_node(all->body, cells_match, b))
        return AN_EDGE;
    return judge_words(all, numbered);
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

row_verdict edge_first_row_read(table in, headings *row, pool *scratch) {
    if (!headings_of_first_row(in, row, scratch))
        return AN_EDGE;
    if (omits_the_weight(row))
        *row = (headings){
            .of = {row->of[1], row->of[2]}, .count = 2, .wordy = true, .body = row->body};
    return judge_first_row(row, scratch);
}
