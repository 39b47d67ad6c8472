/* A solver's queue, buffers and kernels on one device.
 *
 * The first fault is remembered and turns every later call into nothing, so a solver queues its
 * steps plainly and asks once, when it reads something back. */
#ifndef SETTLE_DEVICE_WORKSPACE_H
#define SETTLE_DEVICE_WORKSPACE_H

#include "device/device.h"

typedef struct workspace workspace;
typedef struct program program;
typedef struct kernel kernel;
struct replacements;

typedef struct {
    void *handle; /* NULL until workspace_allocate() */
    size_t bytes;
    size_t offset; /* in bytes, where this part of the allocation starts */
} buffer;

/* The replacements must outlast it. With none, it takes those of SETTLE_KERNEL_PATH. */
workspace *workspace_new(settle_device *device, struct replacements *kernels, settle_error *error);
void workspace_free(workspace *work);
bool workspace_ok(const workspace *work, settle_error *error);
/* Zeroed host memory that lasts as long as the workspace; NULL is a fault. */
void *workspace_alloc(workspace *work, size_t count, size_t size);
const settle_device *workspace_device(const workspace *work);
/* The running total. */
const double *workspace_compile_seconds(const workspace *work);
uint64_t workspace_source_hash(const workspace *work);

/* Memory is planned whole before any is allocated, so that a refusal can name the total. Items
 * are four bytes. A buffer starts as `initial`, which must last until it is allocated, or as zeros.
 */
void buffer_plan(workspace *work, buffer *out, const char *name, size_t items, const void *initial);
/* The same in place of any earlier plan for `out`, whose memory it frees. With no `initial`, its
 * contents are unknown. */
void buffer_plan_anew(workspace *work, buffer *out, const char *name, size_t items,
                      const void *initial);
/* Has it start as copies of `value`, if it is planned. */
void buffer_plan_value(workspace *work, const buffer *planned, float value);
/* Drops the plans of all buffers that are members of a struct, and frees their memory. */
void buffers_forget(workspace *work, const void *holder, size_t bytes);
size_t workspace_planned_bytes(const workspace *work);
bool workspace_allocate(workspace *work, settle_error *error);

void buffer_write(workspace *work, buffer to, const void *data, size_t bytes);
/* The same without waiting. The data must stay as it is until something has been read back. */
void buffer_send(workspace *work, buffer to, const void *data, size_t bytes);
void buffer_copy(workspace *work, buffer to, buffer from);
void buffer_fill(workspace *work, buffer to, float value);
static inline void buffer_zero(workspace *work, buffer to) {
    buffer_fill(work, to, 0);
}
/* Waits for all that is queued. */
bool buffer_read(workspace *work, buffer from, void *data, size_t bytes, settle_error *error);
/* Waits for nothing that is queued, so the transfer overlaps that work. None of it may use `from`.
 */
bool buffer_read_now(workspace *work, buffer from, void *data, size_t bytes, settle_error *error);
/* As buffer_read(), but in place, which on a CPU copies nothing. Unmap it before the next launch.
 */
const void *buffer_map(workspace *work, buffer from, size_t bytes, settle_error *error);
void buffer_unmap(workspace *work, buffer from, const void *data);
/* Has the device begin on what is queued, while the host does something else. */
void workspace_flush(workspace *work);
bool workspace_finish(workspace *work, settle_error *error);

/* From item `first` on. A part serves wherever a buffer does. As a kernel's argument it costs two
 * copies, unless it starts at a multiple of the device's alignment. */
static inline buffer buffer_part(buffer whole, size_t first) {
    return (buffer){whole.handle, whole.bytes - 4 * first, whole.offset + 4 * first};
}

static inline void buffer_swap(buffer *a, buffer *b) {
    const buffer old = *a;
    *a = *b;
    *b = old;
}

typedef struct {
    const char *name;
    uint32_t value;
} define;

/* What a kernel file gets for `#include MACRO`: a kernel's name, or a path with a slash. */
typedef struct {
    const char *macro, *file;
} file_choice;

/* Builds a file with all that it includes, under the shape and those of the defines that it reads.
 * A list is NULL, or ends with {0}. kernels.cl.d/README.md has every macro. */
program *program_build_with(workspace *work, shape form, const char *file, const define *defines,
                            const file_choice *choices);
static inline program *program_build(workspace *work, shape form, const char *file,
                                     const define *defines) {
    return program_build_with(work, form, file, defines, NULL);
}
/* Whether a user has edited the file `plain`, such as "codes/ldpc.cl", and not the one that would
 * otherwise do its work, if any. A solver then keeps to the plain one. */
bool workspace_insists_on(const workspace *work, const char *plain, const char *faster);
kernel *program_kernel(program *from, const char *name);

typedef struct {
    size_t size;
    const void *value;
    const buffer *memory; /* in place of those two */
} argument;

typedef struct {
    const argument *each;
    size_t count;
} argument_list;

#define BUF(x) ((argument){.memory = &(x)})
#define U32(x) ((argument){sizeof(uint32_t), (uint32_t[]){(uint32_t)(x)}, NULL})
#define F32(x) ((argument){sizeof(float), (float[]){(float)(x)}, NULL})
#define STRUCT(x) ((argument){sizeof(x), &(x), NULL})
#define ARGUMENTS(...)                                                                             \
    ((argument_list){(const argument[]){__VA_ARGS__},                                              \
                     sizeof((const argument[]){__VA_ARGS__}) / sizeof(argument)})

/* Queues up to `groups` work-groups, which divide the work among themselves (share_of() in
 * common.cl). The kernel takes the arguments that its family shares, and then its own. */
void kernel_launch(kernel *code, size_t groups, argument_list shared, argument_list own);
/* In two steps, so that one macro may supply `groups` and some arguments. */
#define launch(...) LAUNCH(__VA_ARGS__)
#define LAUNCH(code, groups, ...)                                                                  \
    kernel_launch(code, groups, (argument_list){0}, ARGUMENTS(__VA_ARGS__))

/* How many work-groups are worth starting for `items` that cost about `effort` operations each. */
size_t groups_for(shape form, size_t items, size_t effort);

#endif
