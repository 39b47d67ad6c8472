#ifndef SETTLE_BASE_FILES_H
#define SETTLE_BASE_FILES_H

#include "base/ranks.h"
#include "base/text.h"

#include <stdint.h>

/* A file to read. If `content` has a beginning, a caller holds the file's bytes there, and the path
 * only names it. */
typedef struct {
    const char *path;
    text_span content;
} file_source;

static inline file_source on_disk(const char *path) {
    return (file_source){.path = path};
}

/* Appends the whole of a file or pipe to `out`. */
bool file_read(const char *path, text *out, settle_error *error);
/* For an empty `out` that will only be read. A large file is mapped instead, so that a header can
 * be refused before the rest is fetched; no NUL then follows it. */
bool file_view(file_source source, text *out, bool *mapped, settle_error *error);
/* Gives back the memory under a part of a mapped file, which is fetched again if it is read. */
void mapping_release(const void *data, size_t bytes);

/* Gives a file's bytes, unpacked if it is gzipped. It is closed when its pool is freed. */
typedef struct {
    const char *path;
    struct gzFile_s *file;
    size_t size; /* on disk; 0 for a pipe */
    bool ended;
} byte_stream;

bool stream_open(byte_stream *in, pool *owner, const char *path, settle_error *error);
/* Appends `count` bytes, or those that are left. */
bool stream_read(byte_stream *in, size_t count, text *out, settle_error *error);
bool stream_read_rest(byte_stream *in, text *out, settle_error *error);

bool file_exists(const char *path);
/* NULL if it can be read; else why not. */
const char *file_unreadable(const char *path);
void file_remove(const char *path);
bool file_move(const char *from, const char *to, settle_error *error);

typedef enum { FILE_ABSENT, FILE_PLAIN, FILE_DIRECTORY, FILE_STREAM } file_kind;

/* The same for all of a file's names. */
typedef struct {
    uint64_t volume, number;
} file_identity;

typedef struct {
    file_kind kind;
    file_identity identity;
    int64_t bytes;
    int64_t seconds, nanoseconds; /* of its last change, which a program can set back */
    int64_t touched;              /* in nanoseconds, when anything of it changed; none can */
} file_facts;

/* These follow links. */
bool file_describe(const char *path, file_facts *out);
file_kind file_kind_of(const char *path);
/* Of its last change, in seconds; infinite if it is not there. */
double file_date(const char *path);
/* Chains a plain file's content into `hash`. False if it cannot be read. */
bool file_hash(const char *path, uint64_t *hash);
/* Whether a plain file's first bytes are these, as far as it goes. */
bool file_begins(const char *path, const char *start);

/* Drops what is written there until `owner` is freed, for a library that cannot be told to keep
 * quiet. */
void descriptor_mute(pool *owner, int descriptor);

/* A file appears whole or not at all: it is drafted under a hidden name, and then renamed. */
typedef struct {
    const char *path;
    char *hidden;
} draft;

/* Writes the draft. Freeing `owner` removes it, unless it was published. */
bool draft_write(draft *out, pool *owner, const char *path, const text *content,
                 settle_error *error);
/* Adds to a draft that has been written. */
bool draft_append(const draft *file, const text *content, settle_error *error);
/* A draft that all ranks write, each at its own offsets. Rank 0 starts it with `head`, and owns it.
 * After the last of these three it is whole, and rank 0 may publish it. */
bool draft_begin_together(draft *out, pool *owner, ranks *all, const char *path, const text *head,
                          settle_error *error);
bool draft_patch(const draft *file, uint64_t offset, const void *data, size_t bytes,
                 settle_error *error);
bool draft_end_together(const draft *file, ranks *all, settle_error *error);
bool draft_publish(const draft *file, settle_error *error);
bool file_write(const char *path, const text *content, settle_error *error);
/* Removes the drafts that killed processes have left in a directory. */
void drafts_remove_abandoned(const char *directory);

typedef struct {
    const char **names;
    size_t count;
} name_list;

/* A NULL name is passed over. A failure shows in `owner`. */
void name_list_add(name_list *list, pool *owner, const char *name);

/* In order of name; empty if the directory cannot be read. */
name_list directory_list(pool *owner, const char *path);
/* Makes a directory and its parents. */
bool directory_make(const char *path, settle_error *error);
/* Makes the first of 1, 2, 3, ... that `parent` lacks, and returns its path. */
const char *directory_make_next(pool *owner, const char *parent, settle_error *error);
void directory_remove_if_empty(const char *path);
/* Waits for any other process that has it, and has it until `owner` is freed. Some shared file
 * systems have no locks, and there it does nothing. */
void directory_lock(pool *owner, const char *path);
/* Makes it, clears it of abandoned drafts, and proves that a file can be written there. */
bool directory_prepare(const char *path, settle_error *error);

/* What follows the last slash. */
const char *path_name(const char *path);
/* In any case, and before any ".gz". */
bool path_has_extension(const char *path, const char *extension);
/* These return NULL only when `owner` has run out of memory. */
char *path_directory(pool *owner, const char *path);
/* `path` as seen from `base`, or from the working directory if that is NULL. */
char *path_absolute(pool *owner, const char *base, const char *path);
/* The way from one directory to a file, with links resolved. NULL too if either is not there. */
const char *path_from(pool *owner, const char *directory, const char *path);
/* Whether two paths lead to one file, which need not exist yet. */
bool paths_meet(const char *one, const char *other);

#endif
