/* Packs scattered items of up to three arrays for other ranks, or unpacks theirs. A place is an
 * item's number in its array, and then its first word among those packed. */
/* Interface 6 */
#include "border_shared.h"
#include "common.cl"

typedef struct {
    global uint *word;
    uint packed; /* where it lies among those */
    uint count;  /* of the words from here on that a work-item takes: on a CPU, the item's rest */
    bool merges;
} word_run;

#define BORDER_ARGUMENTS                                                                           \
    border_list list, global const uint2 *places, global uint *first, global uint *second,         \
        global uint *third, global uint *packed

/* Of the word `index`, counted through the items of one payload after another. */
INLINE word_run run_at(uint index, uint end, BORDER_ARGUMENTS) {
    const uint which =
        (index >= list.payloads[1].first_word) + (index >= list.payloads[2].first_word);
    const border_payload own = which == 0   ? list.payloads[0]
                               : which == 1 ? list.payloads[1]
                                            : list.payloads[2];
    const uint word = (index - own.first_word) % own.grain;
    const uint2 place = places[own.first_place + (index - own.first_word) / own.grain];
    global uint *array = which == 0 ? first : which == 1 ? second : third;
    return (word_run){array + (size_t)place.x * own.grain + word, place.y + word,
                      GROUP == 1 ? min(own.grain - word, end - index) : 1, own.merges};
}

KERNEL border_pack(BORDER_ARGUMENTS) {
    const span own = share_of(list.words);
    for (uint i = own.first; i < own.end;) {
        const word_run at = run_at(i, own.end, list, places, first, second, third, packed);
        for (uint k = 0; k < at.count; k++)
            packed[at.packed + k] = at.word[k];
        i += at.count * STRIDE;
    }
}

/* Several ranks may send a word that merges. */
KERNEL border_unpack(BORDER_ARGUMENTS) {
    const span own = share_of(list.words);
    for (uint i = own.first; i < own.end;) {
        const word_run at = run_at(i, own.end, list, places, first, second, third, packed);
        for (uint k = 0; !at.merges && k < at.count; k++)
            at.word[k] = packed[at.packed + k];
        for (uint k = 0; at.merges && k < at.count; k++)
            if (packed[at.packed + k])
                atomic_max(at.word + k, packed[at.packed + k]);
        i += at.count * STRIDE;
    }
}
