/* A solve's state in one file, from which any number of ranks can go on. docs/formats.md has its
 * layout. A solver writes one function that lists its state, and that serves both directions. The
 * first fault is remembered, and turns the later calls into nothing. */
#ifndef SETTLE_SOLVE_CHECKPOINT_H
#define SETTLE_SOLVE_CHECKPOINT_H

#include "base/files.h"
#include "base/warnings.h"
#include "device/workspace.h"

#define CHECKPOINT_MAGIC "settle state\n"

typedef struct {
    const char *path;
    /* Of the config and the inputs: ours, and then as earlier releases reckoned it. A checkpoint
     * with any other is passed over. */
    const uint64_t *identities;
    size_t identity_count;
    double seconds; /* of solving, between two */
    bool resume;
    /* Marks the checkpoint's directory as this run's, before each is written there. */
    bool (*claim)(void *run, const char *directory, settle_error *error);
    void *run;
} checkpoint_terms;

typedef struct {
    bool loading;
    settle_error fault;
    settle_error miss; /* why this rank could not write; the solve goes on all the same */
    pool memory;       /* lasts until the transfer ends */

    const checkpoint_terms *terms;
    ranks *ranks;
    draft out;
    text in;
    bool mapped;
    uint64_t at;
    uint32_t sum; /* of what this rank has written */
} checkpoint;

typedef void (*state_transfer)(void *state, checkpoint *file);

/* If the disk will not take it, the last one stays, and that is only a warning. */
bool checkpoint_save(const checkpoint_terms *terms, ranks *all, state_transfer transfer,
                     void *state, warning_list *warnings, settle_error *error);
/* Does nothing unless the terms say to resume, and the file is there and is theirs. They may be
 * NULL. */
bool checkpoint_load(const checkpoint_terms *terms, ranks *all, state_transfer transfer,
                     void *state, settle_error *error);

/* What is the same on every rank, in whole words of four bytes. */
void checkpoint_bytes(checkpoint *file, void *data, size_t bytes);
#define checkpoint_value(file, value) checkpoint_bytes(file, &(value), sizeof(value))
void checkpoint_flag(checkpoint *file, bool *flag);
/* Whether a file that is being loaded holds no more. What a later version adds comes at the end. */
bool checkpoint_is_at_end(const checkpoint *file);
/* A number that the state must have been saved with, such as a size. */
void checkpoint_require(checkpoint *file, uint64_t number);

/* An array of which each rank has a slab, in layers of `bytes`. The second has it on a device. */
void checkpoint_slab(checkpoint *file, void *own, slab part, size_t bytes);
void checkpoint_buffer(checkpoint *file, workspace *work, buffer own, slab part, size_t bytes);

#endif
