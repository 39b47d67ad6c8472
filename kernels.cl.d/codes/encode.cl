/* Draws random information and encodes it, by the steps of model/codes/encoder.h. A word holds one
 * bit of each of a slice's 32 frames, and a work-group has a slice. The encoder's steps come as
 * tasks that each set their owner to the XOR of a list; `starts` parts them where one needs
 * another.
 *
 * `places` has, for each bit of the information, its place in the codeword and then among the
 * decoder's answers. `sources` has the bit of the codeword that each word of `sent` takes. */
/* Interface 6 */
#include "codes_shared.h"
#include "random.cl"

INLINE void draw_information(encode_job job, uint slice, global const uint *places,
                             global uint *word, global uint *truth) {
    const uint key = random_key(job.key, job.first_slice + slice);
    for (uint i = OWN_START; i < job.room; i += GROUP)
        word[i] = 0;
    wait_for_group();
    for (uint i = OWN_START; i < job.information; i += GROUP)
        word[places[2 * i]] = truth[places[2 * i + 1]] = random_bits(key, i);
    wait_for_group();
}

INLINE void set_to_sum(list_task task, global const uint *entries, global uint *word) {
    uint sum = 0;
#pragma unroll 4
    for (uint i = 0; i < task.count; i++)
        sum ^= word[entries[task.first + i * SIDE_BY_SIDE]];
    word[task.owner] = sum;
}

KERNEL encode(encode_job job, global const uint *starts, global const list_task *tasks,
              global const uint *entries, global const uint *places, global const uint *sources,
              global uint *room, global uint *sent, global uint *truth) {
    const span slices = group_share(job.slices, 1);
    for (uint slice = slices.first; slice < slices.end; slice++) {
        global uint *word = room + (size_t)slice * job.room;
        if (job.first_step == 0)
            draw_information(job, slice, places, word, truth + (size_t)slice * job.answer_pitch);
        for (uint step = job.first_step; step < job.end_step; step++) {
            for (uint i = starts[step] + OWN_START; i < starts[step + 1]; i += GROUP)
                set_to_sum(tasks[i], entries, word);
            wait_for_group();
        }
        for (uint i = OWN_START; i < (job.end_step == job.steps ? job.sent_words : 0); i += GROUP)
            sent[(size_t)slice * job.sent_words + i] = word[sources[i]];
    }
}
