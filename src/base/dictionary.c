#include "base/dictionary.h"

#include "base/hash.h"

#include <string.h>

/* The slot that holds the key, or the empty one where it belongs. */
static uint32_t *slot_of(const dictionary *words, const void *key, size_t length) {
    for (size_t at = hash_bytes(0, key, length);; at++) {
        uint32_t *slot = &words->slots[at & (words->capacity - 1)];
        if (!*slot || (dictionary_length(words, *slot - 1) == length &&
                       memcmp(dictionary_key(words, *slot - 1), key, length) == 0))
            return slot;
    }
}

static bool widen(dictionary *words) {
    const size_t capacity = words->capacity ? 2 * words->capacity : 64;
    uint32_t *slots = pool_array(words->owner, uint32_t, capacity);
    if (!slots)
        return false;
    pool_release(words->owner, words->slots);
    words->slots = slots;
    words->capacity = capacity;
    for (uint32_t i = 0; i < words->count; i++)
        *slot_of(words, dictionary_key(words, i), dictionary_length(words, i)) = i + 1;
    return true;
}

uint32_t dictionary_find(const dictionary *words, const void *key, size_t length) {
    return words->count ? *slot_of(words, key, length) - 1 : DICTIONARY_NONE;
}

uint32_t dictionary_add(dictionary *words, const void *key, size_t length) {
    if (2 * words->count >= words->capacity && !widen(words))
        return DICTIONARY_NONE;
    uint32_t *slot = slot_of(words, key, length);
    if (*slot)
        return *slot - 1;
    if (!pool_grow(words->owner, words->start, words->count + 2))
        return DICTIONARY_NONE;
    const size_t at = words->start[words->count];
    if (!pool_grow(words->owner, words->bytes, at + length + 1))
        return DICTIONARY_NONE;
    memcpy(words->bytes + at, key, length);
    words->bytes[at + length] = '\0';
    words->start[++words->count] = at + length + 1;
    *slot = (uint32_t)words->count;
    return *slot - 1;
}
