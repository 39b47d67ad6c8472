#include "device/workspace.h"
#include "device/opencl.h"

#include "base/numbers.h"

#include <string.h>

enum { LONGEST_FILL = 1 << 30 }; /* bytes; one of 2 GiB has hung NVIDIA's drivers */

typedef struct planned_buffer {
    buffer *out;
    const char *name;
    const void *initial;
    bool blank;    /* it need not start as anything */
    cl_mem handle; /* NULL until it is allocated */
    float value;   /* of every item, if there is no `initial` */
} planned_buffer;

/* A caller that learns of a fault frees its data, which a queued transfer may still be reading. */
bool workspace_ok(const workspace *work, settle_error *error) {
    if (work->fault.code && opencl_usable(NULL))
        clFinish(work->queue);
    if (work->fault.code && error)
        *error = work->fault;
    return !work->fault.code && opencl_usable(error);
}

workspace *workspace_new(settle_device *device, struct replacements *kernels, settle_error *error) {
    pool memory = {0};
    workspace *work = opencl_usable(error) && device_connect(device, error)
                          ? pool_array(&memory, workspace, 1)
                          : NULL;
    if (!pool_ok(&memory, error) || !work)
        return NULL;
    *work = (workspace){memory, device, .kernels = kernels};
    cl_int code = CL_SUCCESS;
    work->queue =
        clCreateCommandQueue(device->context, device->entry.id, CL_QUEUE_PROFILING_ENABLE, &code);
    if (code == CL_SUCCESS)
        return work;
    opencl_fail(error, "clCreateCommandQueue", code);
    workspace_free(work);
    return NULL;
}

void workspace_free(workspace *work) {
    if (!work || !opencl_usable(NULL))
        return;
    if (work->queue) {
        clFinish(work->queue);
        clReleaseCommandQueue(work->queue);
    }
    if (work->second_queue)
        clReleaseCommandQueue(work->second_queue);
    for (size_t i = 0; i < work->planned; i++)
        if (work->plan[i].handle)
            clReleaseMemObject(work->plan[i].handle);
    pool_free(&work->memory);
}

static bool memory_ok(workspace *work) {
    return !work->fault.code && pool_ok(&work->memory, &work->fault);
}

void *workspace_alloc(workspace *work, size_t count, size_t size) {
    void *data = pool_alloc(&work->memory, count, size);
    return memory_ok(work) ? data : NULL;
}

const settle_device *workspace_device(const workspace *work) {
    return work->device;
}
const double *workspace_compile_seconds(const workspace *work) {
    return &work->compile_seconds;
}
uint64_t workspace_source_hash(const workspace *work) {
    return work->source_hash;
}

void buffer_plan(workspace *work, buffer *out, const char *name, size_t items,
                 const void *initial) {
    *out = (buffer){NULL, size_times(size_max(items, 1), 4), 0};
    pool_grow(&work->memory, work->plan, work->planned + 1);
    if (memory_ok(work))
        work->plan[work->planned++] =
            (planned_buffer){out, name, .initial = items ? initial : NULL};
}

void buffers_forget(workspace *work, const void *holder, size_t bytes) {
    for (size_t i = work->planned; i-- > 0;)
        if ((uintptr_t)work->plan[i].out - (uintptr_t)holder < bytes) {
            if (work->plan[i].handle) /* it lasts until the queue is done with it */
                clReleaseMemObject(work->plan[i].handle);
            work->plan[i] = work->plan[--work->planned];
        }
}

void buffer_plan_anew(workspace *work, buffer *out, const char *name, size_t items,
                      const void *initial) {
    buffers_forget(work, out, sizeof *out);
    buffer_plan(work, out, name, items, initial);
    if (!work->fault.code)
        work->plan[work->planned - 1].blank = true;
}

void buffer_plan_value(workspace *work, const buffer *planned, float value) {
    for (planned_buffer *each = work->plan; each < work->plan + work->planned; each++)
        if (each->out == planned)
            each->value = value;
}

size_t workspace_planned_bytes(const workspace *work) {
    size_t total = 0;
    for (size_t i = 0; i < work->planned; i++)
        total = size_plus(total, work->plan[i].out->bytes);
    return total;
}

static bool plan_fits(const workspace *work, settle_error *error) {
    const settle_device_info *info = &work->device->entry.info;
    const size_t total = workspace_planned_bytes(work);
    if (total > info->memory)
        return fail(error, SETTLE_ERROR_DEVICE,
                    "the model needs %zu bytes (%s) of device memory, and %s has %zu (%s)", total,
                    bytes_text((double)total).text, info->name, (size_t)info->memory,
                    bytes_text((double)info->memory).text);
    for (const planned_buffer *each = work->plan; each < work->plan + work->planned; each++)
        if (each->out->bytes > info->largest_buffer)
            return fail(
                error, SETTLE_ERROR_DEVICE,
                "the array of %s needs %zu bytes (%s), and one buffer on %s holds at most %zu (%s)",
                each->name, each->out->bytes, bytes_text((double)each->out->bytes).text, info->name,
                (size_t)info->largest_buffer, bytes_text((double)info->largest_buffer).text);
    return true;
}

static bool is_on_cpu(const workspace *work) {
    return same(work->device->entry.info.type, "cpu");
}

typedef struct {
    float *to;
    const float *from; /* NULL for copies of `value` */
    float value;
} contents;

static void write_span(void *context, size_t first, size_t end) {
    const contents given = *(const contents *)context;
    if (given.from)
        memcpy(given.to + first, given.from + first, (end - first) * sizeof(float));
    else
        for (size_t i = first; i < end; i++)
            given.to[i] = given.value;
}

static void write_on_all_cores(contents given, size_t bytes) {
    run_in_spans(bytes / sizeof(float), bytes / 128, write_span, &given);
}

/* A CPU's buffer is host memory, which mapping it reveals. Its first touch is slow, so it gets huge
 * pages, and all cores. */
static void prepare_in_place(workspace *work, const planned_buffer *planned) {
    const buffer whole = *planned->out;
    cl_int code = CL_SUCCESS;
    void *data =
        clEnqueueMapBuffer(work->queue, whole.handle, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0,
                           whole.bytes, 0, NULL, NULL, &code);
    if (!workspace_check(work, "clEnqueueMapBuffer", code))
        return;
    prefer_huge_pages(data, whole.bytes);
    if (planned->initial || !planned->blank)
        write_on_all_cores((contents){data, planned->initial, planned->value}, whole.bytes);
    buffer_unmap(work, whole, data);
}

static void allocate(workspace *work, planned_buffer *planned) {
    cl_int code = CL_SUCCESS;
    /* PoCL allocates lazily and aborts if it cannot, unless it is asked for host memory. */
    const cl_mem_flags place = is_on_cpu(work) ? CL_MEM_ALLOC_HOST_PTR : 0;
    cl_mem handle = clCreateBuffer(work->device->context, CL_MEM_READ_WRITE | place,
                                   planned->out->bytes, NULL, &code);
    if (!workspace_check(work, "clCreateBuffer", code))
        return;
    planned->out->handle = planned->handle = handle;
    if (is_on_cpu(work) && planned->out->bytes >= LARGE_ARRAY)
        prepare_in_place(work, planned);
    else if (planned->initial)
        buffer_write(work, *planned->out, planned->initial, planned->out->bytes);
    else if (!planned->blank)
        buffer_fill(work, *planned->out, planned->value);
}

bool workspace_allocate(workspace *work, settle_error *error) {
    if (!work->fault.code)
        plan_fits(work, &work->fault);
    for (size_t i = 0; i < work->planned && !work->fault.code; i++)
        if (!work->plan[i].handle)
            allocate(work, &work->plan[i]);
    return workspace_ok(work, error);
}

void buffer_write(workspace *work, buffer to, const void *data, size_t bytes) {
    if (bytes)
        (void)CALL(work, clEnqueueWriteBuffer, work->queue, to.handle, CL_TRUE, to.offset, bytes,
                   data, 0, NULL, NULL);
}

void buffer_send(workspace *work, buffer to, const void *data, size_t bytes) {
    if (bytes)
        (void)CALL(work, clEnqueueWriteBuffer, work->queue, to.handle, CL_FALSE, to.offset, bytes,
                   data, 0, NULL, NULL);
}

void buffer_copy(workspace *work, buffer to, buffer from) {
    (void)CALL(work, clEnqueueCopyBuffer, work->queue, from.handle, to.handle, from.offset,
               to.offset, size_min(to.bytes, from.bytes), 0, NULL, NULL);
}

void buffer_fill(workspace *work, buffer to, float value) {
    float values[16]; /* a long pattern fills faster */
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = value;
    const size_t pattern =
        (to.bytes | to.offset) % sizeof values == 0 ? sizeof values : sizeof value;
    for (size_t done = 0; done < to.bytes; done += LONGEST_FILL) {
        cl_event event = NULL; /* Apple's driver is reported to misorder a fill that has none */
        (void)CALL(work, clEnqueueFillBuffer, work->queue, to.handle, values, pattern,
                   to.offset + done, size_min(to.bytes - done, LONGEST_FILL), 0, NULL, &event);
        if (event)
            clReleaseEvent(event);
    }
}

/* A CPU's driver would copy on one core. */
bool buffer_read(workspace *work, buffer from, void *data, size_t bytes, settle_error *error) {
    if (is_on_cpu(work) && bytes >= LARGE_ARRAY && bytes % sizeof(float) == 0) {
        const void *mapped = buffer_map(work, from, bytes, error);
        if (mapped)
            write_on_all_cores((contents){data, mapped, 0}, bytes);
        buffer_unmap(work, from, mapped);
    } else if (bytes) {
        (void)CALL(work, clEnqueueReadBuffer, work->queue, from.handle, CL_TRUE, from.offset, bytes,
                   data, 0, NULL, NULL);
    }
    return workspace_ok(work, error);
}

bool buffer_read_now(workspace *work, buffer from, void *data, size_t bytes, settle_error *error) {
    cl_int code = CL_SUCCESS;
    if (!work->second_queue && !work->fault.code)
        work->second_queue =
            clCreateCommandQueue(work->device->context, work->device->entry.id, 0, &code);
    if (workspace_check(work, "clCreateCommandQueue", code) && bytes)
        (void)CALL(work, clEnqueueReadBuffer, work->second_queue, from.handle, CL_TRUE, from.offset,
                   bytes, data, 0, NULL, NULL);
    return workspace_ok(work, error);
}

const void *buffer_map(workspace *work, buffer from, size_t bytes, settle_error *error) {
    cl_int code = CL_SUCCESS;
    const void *data = work->fault.code
                           ? NULL
                           : clEnqueueMapBuffer(work->queue, from.handle, CL_TRUE, CL_MAP_READ,
                                                from.offset, bytes, 0, NULL, NULL, &code);
    workspace_check(work, "clEnqueueMapBuffer", code);
    return workspace_ok(work, error) ? data : NULL;
}

void buffer_unmap(workspace *work, buffer from, const void *data) {
    (void)CALL(work, clEnqueueUnmapMemObject, work->queue, from.handle, (void *)data, 0, NULL,
               NULL);
}

/* Without the marker, Mesa 22's next clFinish would not wait for what has been flushed. */
void workspace_flush(workspace *work) {
    (void)CALL(work, clFlush, work->queue);
    (void)CALL(work, clEnqueueMarkerWithWaitList, work->queue, 0, NULL, NULL);
}

bool workspace_finish(workspace *work, settle_error *error) {
    (void)CALL(work, clFinish, work->queue);
    return workspace_ok(work, error);
}
