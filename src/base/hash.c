#include "base/hash.h"

#include <string.h>
#include <xxhash.h>

uint64_t hash_bytes(uint64_t hash, const void *data, size_t count) {
    return XXH3_64bits_withSeed(data, count, hash);
}

static uint64_t absorb(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93U;
    return hash ^ hash >> 32;
}

uint64_t stored_hash(uint64_t hash, const void *data, size_t count) {
    const unsigned char *at = data;
    hash = absorb(hash, count);
    for (; count >= sizeof hash; count -= sizeof hash, at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, at, sizeof word);
        hash = absorb(hash, word);
    }
    uint64_t tail = 0;
    for (size_t i = 0; i < count; i++)
        tail = tail << 8 | at[i];
    return absorb(hash, tail);
}
