#include "base/files.h"

#include "base/hash.h"
#include "base/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* Where a pipe or device that never ends is given up on. */
static const size_t LONGEST_STREAM = (size_t)1 << 32;

static const off_t WORTH_MAPPING = 1 << 27;
static const size_t PIECE = 1 << 16;

/* Returns -1 on failure. */
static int open_to_read(const char *path, size_t *size, settle_error *error) {
    struct stat status;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || fstat(file, &status) != 0) {
        error_set(error, SETTLE_ERROR_INPUT, "%s: cannot open it: %s", path, strerror(errno));
    } else if (S_ISCHR(status.st_mode) && !isatty(file)) {
        error_set(error, SETTLE_ERROR_INPUT, "%s: this is a device, not a file", path);
    } else {
        *size = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
        return file;
    }
    if (file >= 0)
        close(file);
    return -1;
}

static bool refuse_long_pipe(const char *path, settle_error *error) {
    return fail_input(error, "%s: a pipe may give at most 4 GiB; save it to a file", path);
}

static bool read_all(int file, size_t size, const char *path, text *out, settle_error *error) {
    for (size_t room = size + PIECE;; room = PIECE) {
        if (!pool_grow(out->owner, out->data, out->length + room + 1))
            return pool_ok(out->owner, error);
        const ssize_t count = read(file, out->data + out->length, room);
        if (count < 0 && errno != EINTR)
            return fail_input(error, "%s: cannot read it: %s", path, strerror(errno));
        out->length += count > 0 ? (size_t)count : 0;
        out->data[out->length] = '\0';
        if (count == 0)
            return true;
        if (!size && out->length > LONGEST_STREAM)
            return refuse_long_pipe(path, error);
    }
}

bool file_read(const char *path, text *out, settle_error *error) {
    size_t size = 0;
    const int file = open_to_read(path, &size, error);
    if (file < 0)
        return false;
    const bool ok = read_all(file, size, path, out, error);
    close(file);
    return ok;
}

static void close_stream(void *file) {
    gzclose(file);
}

bool stream_open(byte_stream *in, pool *owner, const char *path, settle_error *error) {
    *in = (byte_stream){.path = path};
    const int file = open_to_read(path, &in->size, error);
    if (file < 0)
        return false;
    in->file = gzdopen(file, "rb");
    if (in->file)
        return pool_defer(owner, close_stream, in->file) || pool_ok(owner, error);
    close(file);
    return fail_memory(error);
}

bool stream_read(byte_stream *in, size_t count, text *out, settle_error *error) {
    int code = Z_OK;
    if (!pool_grow(out->owner, out->data, out->length + count + 1))
        return pool_ok(out->owner, error);
    const size_t got = gzfread(out->data + out->length, 1, count, in->file);
    out->length += got;
    out->data[out->length] = '\0';
    in->ended = got < count;
    gzerror(in->file, &code);
    if (code == Z_MEM_ERROR)
        return fail_memory(error);
    return code == Z_OK || fail_input(error, "%s: cannot read it: %s", in->path,
                                      code == Z_ERRNO       ? strerror(errno)
                                      : code == Z_BUF_ERROR ? "its gzip data is cut short"
                                                            : "its gzip data is damaged");
}

bool stream_read_rest(byte_stream *in, text *out, settle_error *error) {
    for (size_t count = in->size + PIECE; !in->ended; count = PIECE) {
        if (!stream_read(in, count, out, error))
            return false;
        if (!gzdirect(in->file) && out->length > MAX_UNPACKED)
            return fail_input(error, "%s: it unpacks to more than %s; unpack it first", in->path,
                              bytes_text(MAX_UNPACKED).text);
        if (!in->size && out->length > LONGEST_STREAM)
            return refuse_long_pipe(in->path, error);
    }
    return true;
}

typedef struct {
    void *data;
    size_t bytes;
} mapping;

static void unmap(void *mapped) {
    munmap(((mapping *)mapped)->data, ((mapping *)mapped)->bytes);
}

bool file_view(file_source source, text *out, bool *mapped, settle_error *error) {
    const char *path = source.path;
    struct stat status;
    *mapped = false;
    if (source.content.begin) {
        text_append(out, source.content.begin, span_length(source.content));
        return pool_ok(out->owner, error);
    }
    if (stat(path, &status) != 0 || status.st_size < WORTH_MAPPING)
        return file_read(path, out, error);
    mapping *view = pool_array(out->owner, mapping, 1);
    if (!view)
        return pool_ok(out->owner, error);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    view->bytes = (size_t)status.st_size;
    view->data = mmap(NULL, view->bytes, PROT_READ, MAP_PRIVATE, file, 0);
    if (file >= 0)
        close(file);
    if (view->data == MAP_FAILED)
        return file_read(path, out, error);
    *out = (text){out->owner, view->data, view->bytes};
    *mapped = true;
    return pool_defer(out->owner, unmap, view) || pool_ok(out->owner, error);
}

void mapping_release(const void *data, size_t bytes) {
    const size_t before = (uintptr_t)data % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)data - before, before + bytes, MADV_DONTNEED);
}

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

const char *file_unreadable(const char *path) {
    return access(path, R_OK) == 0 ? NULL : strerror(errno);
}

void file_remove(const char *path) {
    remove(path);
}

bool file_move(const char *from, const char *to, settle_error *error) {
    return rename(from, to) == 0 || fail(error, SETTLE_ERROR_SYSTEM, "%s: cannot move it to %s: %s",
                                         from, to, strerror(errno));
}

bool file_describe(const char *path, file_facts *out) {
    struct stat status;
    *out = (file_facts){FILE_ABSENT, .bytes = 0};
    if (!path || stat(path, &status) != 0)
        return false;
    *out = (file_facts){S_ISREG(status.st_mode)   ? FILE_PLAIN
                        : S_ISDIR(status.st_mode) ? FILE_DIRECTORY
                                                  : FILE_STREAM,
                        {status.st_dev, status.st_ino},
                        status.st_size,
                        status.st_mtim.tv_sec,
                        status.st_mtim.tv_nsec,
                        (int64_t)status.st_ctim.tv_sec * 1000000000 + status.st_ctim.tv_nsec};
    return true;
}

file_kind file_kind_of(const char *path) {
    file_facts facts;
    file_describe(path, &facts);
    return facts.kind;
}

double file_date(const char *path) {
    file_facts facts;
    return file_describe(path, &facts) ? (double)facts.seconds + 1e-9 * (double)facts.nanoseconds
                                       : INFINITY;
}

static FILE *open_plain(const char *path) {
    return file_kind_of(path) == FILE_PLAIN ? fopen(path, "rbe") : NULL;
}

bool file_hash(const char *path, uint64_t *hash) {
    char piece[1 << 16]; /* its size is part of every stored checksum */
    FILE *file = open_plain(path);
    if (!file)
        return false;
    for (size_t count = sizeof piece; count == sizeof piece;) {
        count = fread(piece, 1, sizeof piece, file);
        *hash = hash_bytes(*hash, piece, count);
    }
    const bool ok = !ferror(file);
    fclose(file);
    return ok;
}

bool file_begins(const char *path, const char *start) {
    char head[256];
    FILE *file = open_plain(path);
    if (!file)
        return false;
    const size_t count = fread(head, 1, size_min(strlen(start), sizeof head), file);
    const bool begins = !ferror(file) && memcmp(head, start, count) == 0;
    fclose(file);
    return begins;
}

typedef struct {
    int descriptor, copy;
} muted;

static void unmute(void *context) {
    const muted *saved = context;
    dup2(saved->copy, saved->descriptor);
    close(saved->copy);
}

void descriptor_mute(pool *owner, int descriptor) {
    muted *saved = pool_array(owner, muted, 1);
    const int nowhere = saved ? open("/dev/null", O_WRONLY | O_CLOEXEC) : -1;
    if (nowhere < 0)
        return;
    *saved = (muted){descriptor, dup(descriptor)};
    if (saved->copy >= 0 && pool_defer(owner, unmute, saved))
        dup2(nowhere, descriptor);
    close(nowhere);
}
