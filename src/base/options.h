/* The values of some tables of keys: what was given, and else the defaults. */
#ifndef SETTLE_BASE_OPTIONS_H
#define SETTLE_BASE_OPTIONS_H

#include "base/files.h"
#include "base/keys.h"

typedef struct {
    const key *key;
    option_value value;
    bool given;
    bool chosen_by_solver; /* unless it is given: its default says nothing, and is not recorded */
} option;

struct settle_options {
    pool memory;
    const char *kind;
    const key *const *tables; /* only to tell kinds apart */
    size_t count;
    option *entries;
    file_source *files; /* that the caller holds in memory */
    size_t file_count;
};

/* `tables` ends with NULL, and each table with a nameless key. */
settle_options *options_new(const char *kind, const key *const *tables, settle_error *error);
/* Adds those keys that the options lack. */
bool options_extend(settle_options *options, const key *const *tables, settle_error *error);
settle_options *options_copy(const settle_options *original, settle_error *error);
/* Has a pool free the options, which may be NULL. Returns them, or NULL on failure. */
settle_options *options_own(pool *owner, settle_options *options, settle_error *error);

/* Messages start with the key's name, so that a caller can put its place in front. */
bool options_assign(settle_options *options, const char *name, option_value value,
                    settle_error *error);
/* Makes a key such as "drop" an object, of the keys nested under it. */
void options_open(settle_options *options, const char *name);
/* Changes the defaults of keys that were not given: "key=value,key=value", or NULL. Keys that
 * these options do not have are passed over. */
bool options_default(settle_options *options, const char *settings, settle_error *error);
/* Sets each of "key=value,key=value". */
bool options_set_all(settle_options *options, const char *settings, settle_error *error);
/* Refuses a given key that does not apply, and a required one that is missing. */
bool options_check(const settle_options *options, settle_error *error);

/* From memory if the options, which may be NULL, have it there. */
file_source options_file(const settle_options *options, const char *path);

option *options_find(const settle_options *options, const char *name);
/* Whether some key is nested under `name`. */
bool options_nest(const settle_options *options, const char *name);
bool option_applies(const settle_options *options, const option *entry);
/* Whether it has the value that is written so; NULL stands for absent. */
bool option_equals(const option *entry, const char *written, pool *scratch);
bool options_refuse_unknown(const settle_options *options, const char *name, settle_error *error);
bool option_refuse_misplaced(const option *entry, settle_error *error);

/* A key that the tables lack is absent, since code may serve kinds that have other keys. So that
 * none is misspelt, tests/config/test_key_names.py looks up each name that src/ reads or sets. */
const option_value *option_get(const settle_options *options, const char *name);
bool option_given(const settle_options *options, const char *name);
double option_number(const settle_options *options, const char *name);
uint32_t option_count(const settle_options *options, const char *name);
const char *option_text(const settle_options *options, const char *name); /* NULL if not text */
bool option_is(const settle_options *options, const char *name, const char *word);
bool option_lists(const settle_options *options, const char *name, const char *word);

#endif
