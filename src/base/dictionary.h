/* Numbers distinct strings of bytes 0, 1, 2, ... in order of first appearance. It keeps its own
 * copy of each. It starts as {owner}. */
#ifndef SETTLE_BASE_DICTIONARY_H
#define SETTLE_BASE_DICTIONARY_H

#include "base/pool.h"

#include <stdint.h>

#define DICTIONARY_NONE UINT32_MAX

typedef struct {
    pool *owner;
    size_t count;
    char *bytes;     /* the keys, each followed by a NUL */
    size_t *start;   /* count + 1 offsets into bytes */
    uint32_t *slots; /* open addressing: a key's number + 1, or 0 */
    size_t capacity;
} dictionary;

/* The key's number, which is the old count if it is new; DICTIONARY_NONE if memory ran out. */
uint32_t dictionary_add(dictionary *words, const void *key, size_t length);
uint32_t dictionary_find(const dictionary *words, const void *key, size_t length);

static inline const char *dictionary_key(const dictionary *words, size_t number) {
    return words->bytes + words->start[number];
}
static inline size_t dictionary_length(const dictionary *words, size_t number) {
    return words->start[number + 1] - words->start[number] - 1;
}

#endif
