#include "base/files.h"

#include "base/numbers.h"
#include "base/random.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where a pipe or device that never ends is given up on. */
static const size_t LONGEST_STREAM = (size_t)1 << 32;

static const off_t WORTH_MAPPING = 1 << 27;

static bool read_all(int file, const char *path, text *out, settle_error *error) {
    struct stat status;
    const bool sized = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    if (!sized && S_ISCHR(status.st_mode) && !isatty(file))
        return fail_input(error, "%s: this is a device, not a file", path);
    for (size_t room = sized ? (size_t)status.st_size + 4096 : 65536;; room = 65536) {
        if (!pool_grow(out->owner, out->data, out->length + room + 1))
            return pool_ok(out->owner, error);
        const ssize_t count = read(file, out->data + out->length, room);
        if (count < 0 && errno != EINTR)
            return fail_input(error, "%s: cannot read it: %s", path, strerror(errno));
        out->length += count > 0 ? (size_t)count : 0;
        out->data[out->length] = '\0';
        if (count == 0)
            return true;
        if (!sized && out->length > LONGEST_STREAM)
            return fail_input(error, "%s: a pipe may give at most 4 GiB; save it to a file", path);
    }
}

bool file_read(const char *path, text *out, settle_error *error) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_input(error, "%s: cannot open it: %s", path, strerror(errno));
    const bool ok = read_all(file, path, out, error);
    close(file);
    return ok;
}

typedef struct {
    void *data;
    size_t bytes;
} mapping;

static void unmap(void *mapped) {
    munmap(((mapping *)mapped)->data, ((mapping *)mapped)->bytes);
}

bool file_view(const char *path, text *out, settle_error *error) {
    struct stat status;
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
    return pool_defer(out->owner, unmap, view) || pool_ok(out->owner, error);
}

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

static bool cannot_write(const char *path, int cause, settle_error *error) {
    return fail(error, SETTLE_ERROR_SYSTEM, "%s: cannot write it: %s", path, strerror(cause));
}

/* Returns 0 or an errno, and closes the file. */
static int write_all(int file, const text *content, bool durable) {
    int cause = 0;
    for (size_t done = 0; done < content->length && !cause;) {
        const ssize_t count = write(file, content->data + done, content->length - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            cause = errno;
    }
    if (!cause && durable && fdatasync(file) != 0 && errno != EINVAL)
        cause = errno;
    return close(file) != 0 && !cause ? errno : cause;
}

static void remove_draft(void *hidden) {
    unlink(hidden);
}

bool draft_write(draft *out, pool *owner, const char *path, const text *content,
                 settle_error *error) {
    if (!pool_ok(content->owner, error))
        return false;
    const double now = clock_now(); /* with the process and the address, unique among writers */
    const uint64_t tag = hash_bytes((uintptr_t)out, &now, sizeof now);
    const char *directory = path_directory(owner, path);
    *out = (draft){path, pool_format(owner, "%s/.settle-%ld-%llx", directory ? directory : "",
                                     (long)getpid(), (unsigned long long)tag)};
    if (!pool_ok(owner, error))
        return false;
    const int file = open(out->hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return cannot_write(path, errno, error);
    const int cause = write_all(file, content, true);
    if (!pool_defer(owner, remove_draft, out->hidden))
        return pool_ok(owner, error);
    return !cause || cannot_write(path, cause, error);
}

bool draft_publish(const draft *file, settle_error *error) {
    return rename(file->hidden, file->path) == 0 || cannot_write(file->path, errno, error);
}

bool file_write(const char *path, const text *content, settle_error *error) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) { /* never rename over /dev/null */
        const int file = open(path, O_WRONLY | O_CLOEXEC);
        const int cause = file < 0 ? errno : write_all(file, content, false);
        return !cause || cannot_write(path, cause, error);
    }
    pool scratch = {0};
    draft file;
    const bool ok =
        draft_write(&file, &scratch, path, content, error) && draft_publish(&file, error);
    pool_free(&scratch);
    return ok;
}

bool directory_make(const char *path, settle_error *error) {
    char part[PATH_MAX];
    const size_t length = strlen(path);
    int cause = length == 0 ? ENOENT : length >= sizeof part ? ENAMETOOLONG : 0;
    for (size_t end = 1; end <= length && !cause; end++) {
        if (end < length && path[end] != '/')
            continue;
        snprintf(part, sizeof part, "%.*s", (int)end, path);
        struct stat status;
        if (mkdir(part, 0777) == 0)
            continue;
        const int refusal = errno;
        cause = stat(part, &status) != 0 ? refusal : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    }
    return !cause || fail(error, SETTLE_ERROR_SYSTEM, "%s: cannot make the directory: %s", path,
                          strerror(cause));
}

bool directory_prepare(const char *path, settle_error *error) {
    pool scratch = {0};
    const char *inside = pool_format(&scratch, "%s/", path);
    const text probe = {&scratch, pool_alloc(&scratch, 4096, 1), 4096};
    draft file;
    const bool ok = pool_ok(&scratch, error) && directory_make(path, error) &&
                    draft_write(&file, &scratch, inside, &probe, error);
    pool_free(&scratch);
    return ok;
}

char *path_directory(pool *owner, const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash)
        return pool_format(owner, ".");
    return pool_format(owner, "%.*s", (int)size_max((size_t)(slash - path), 1), path);
}

char *path_absolute(pool *owner, const char *base, const char *path) {
    if (path[0] == '/')
        return pool_format(owner, "%s", path);
    char resolved[PATH_MAX];
    if (!base)
        base = ".";
    return pool_format(owner, "%s/%s", realpath(base, resolved) ? resolved : base, path);
}
