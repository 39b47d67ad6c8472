/* A key is declared once, in a table beside the code that uses it: the values that it takes, its
 * default and its meaning. Validation, --set, the schema and the help all read these tables. */
#ifndef SETTLE_BASE_KEYS_H
#define SETTLE_BASE_KEYS_H

#include "base/text.h"
#include "settle/options.h"

#include <stdint.h>

/* A key may take several types, joined with |. */
enum {
    KEY_NUMBER = 1,
    KEY_INTEGER = 2,
    KEY_FLAG = 4,
    KEY_CHOICE = 8,
    KEY_TEXT = 16,
    KEY_PATH = 32,
    KEY_LIST = 64,   /* of the numbers, integers or choices that the other bits allow */
    KEY_ARRAY = 128, /* a value only: a caller's array, in place of a path */
    KEY_NAMES = 256, /* a list of users' names, held as text with one on each line */
    KEY_PAIRS = 512, /* the same, of NAME=VALUE; a tab in place of = lets the name hold one */
};

#define KEY_HUGE 1e30
#define KEY_WHOLE 9007199254740991.0 /* 2^53 - 1: above it, different integers read alike */

typedef struct {
    const char *name; /* dots nest it: "drop.floor" */
    unsigned type;
    const char *fallback; /* the default, as text; NULL if none holds for all data */
    const char *help;
    double min, max;
    const char *choices;                 /* "one|two" */
    const char *(*choice)(size_t index); /* or a function that lists them, ending with NULL */
    const char *when; /* "schedule=sweep|auto": applies only then; or any of "a=1,b=2" */
    bool required, may_be_empty;
    /* If the default has been changed, what it was at first: fingerprints leave that value out. */
    const char *first_fallback;
} key;

typedef struct {
    unsigned type; /* one KEY_ bit, or 0 for absent */
    double number; /* also a flag, and the index of a choice */
    const char *text;
    const double *list;
    size_t count;
    settle_array array;
} option_value;

/* Takes the next line off the text of names or pairs, which may be NULL; false at the end. */
bool next_name(const char **cursor, text_span *out);
/* Cuts the value off a pair, and returns it. It is empty if there is none. */
text_span split_pair(text_span *pair);

/* Word `index` of "one|two"; false past the last. */
bool nth_word(const char *words, size_t index, char word[static 32]);
/* Choice `index` of a key, in `word`; false past the last. */
bool key_choice(const key *entry, size_t index, char word[static 32]);
/* The index of a choice, or -1. */
int key_choice_index(const key *entry, const char *word);
/* "a number from 0 to 1, or "mean"" */
void key_describe(const key *entry, text *out);

/* Refuses a value that the key does not take. Text becomes a choice or a path. */
bool key_accept(const key *entry, option_value *value, settle_error *error);
/* The same for a value that is written as text, as a default is. `out` may point into that text,
 * and a list goes in `owner`. */
bool key_parse(const key *entry, const char *source, option_value *out, pool *owner,
               settle_error *error);

typedef struct {
    char name[32], value[256];
} setting;

/* Reads the next of "key=value,key=value" and moves past it; false at the end, or at a bad one. */
bool next_setting(const char **cursor, setting *out);

#endif
