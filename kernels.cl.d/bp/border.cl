/* Packs scattered items of an array for other ranks, and unpacks theirs. An item is `grain` words.
 * A place is its number in the array, and then its first word among those packed. */

#define BORDER_ARGUMENTS                                                                           \
    uint words, uint grain, global const uint2 *places, global uint *array, global uint *packed

KERNEL border_pack(BORDER_ARGUMENTS) {
    const span own = share_of(words);
    for (uint i = own.first; i < own.end; i += STRIDE) {
        const uint2 place = places[i / grain];
        packed[place.y + i % grain] = array[(size_t)place.x * grain + i % grain];
    }
}

/* If it `merges`, the larger word stays; several ranks may then send the same one. */
KERNEL border_unpack(BORDER_ARGUMENTS, uint merges) {
    const span own = share_of(words);
    for (uint i = own.first; i < own.end; i += STRIDE) {
        const uint2 place = places[i / grain];
        global uint *to = array + (size_t)place.x * grain + i % grain;
        const uint word = packed[place.y + i % grain];
        if (!merges)
            *to = word;
        else if (word)
            atomic_max(to, word);
    }
}
