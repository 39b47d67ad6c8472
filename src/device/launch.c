/* Queues kernels, and CLBlast's product. */
#include "device/opencl.h"
#include "device/workspace.h"

#include "base/numbers.h"

#include <clblast_c.h>

size_t groups_for(shape form, size_t items, size_t effort) {
    enum { WORTH_A_THREAD = 1 << 16 }; /* operations that outweigh waking a CPU's thread */
    const size_t groups = form.group > 1
                              ? divide_up(items, form.group)
                              : size_min(items, size_times(items, effort) / WORTH_A_THREAD);
    return size_min(size_max(groups, 1), form.groups);
}

static void enqueue(kernel *code, size_t groups, cl_event *event) {
    const size_t local = code->form.group;
    const size_t global = local * size_min(size_max(groups, 1), code->form.groups);
    (void)CALL(code->work, clEnqueueNDRangeKernel, code->work->queue, code->handle, 1, NULL,
               &global, &local, 0, NULL, event);
}

/* Drivers finish compiling at a kernel's first launch: what it takes beyond running is
 * counted so. */
static void enqueue_first(kernel *code, size_t groups) {
    workspace *work = code->work;
    cl_event event = NULL;
    cl_ulong start = 0, end = 0;
    workspace_finish(work, NULL);
    const double began = clock_now();
    enqueue(code, groups, &event);
    if (workspace_finish(work, NULL) &&
        CALL(work, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START, sizeof start, &start,
             NULL) &&
        CALL(work, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, sizeof end, &end,
             NULL)) {
        const double beyond = clock_now() - began - 1e-9 * (double)(end - start);
        if (beyond > 0 && end > start)
            work->compile_seconds += beyond;
    }
    if (event)
        clReleaseEvent(event);
    code->launched = true;
}

enum { MOST_PARTS = 32 };

/* A kernel cannot take an offset, so a part of a buffer gets a stand-in for the launch: a
 * sub-buffer if the device allows one there, else a copy. */
typedef struct {
    buffer part, stand_in;
    bool copied;
} loan;

static loan lend(workspace *work, buffer part) {
    cl_int code = CL_SUCCESS;
    cl_uint bits = 0;
    (void)CALL(work, clGetDeviceInfo, work->device->entry.id, CL_DEVICE_MEM_BASE_ADDR_ALIGN,
               sizeof bits, &bits, NULL);
    loan out = {part, {NULL, part.bytes, 0}, part.offset % size_max(bits / 8, 1) != 0};
    const cl_buffer_region region = {part.offset, part.bytes};
    out.stand_in.handle =
        out.copied
            ? clCreateBuffer(work->device->context, CL_MEM_READ_WRITE, part.bytes, NULL, &code)
            : clCreateSubBuffer(part.handle, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    if (workspace_check(work, out.copied ? "clCreateBuffer" : "clCreateSubBuffer", code) &&
        out.copied)
        buffer_copy(work, out.stand_in, part);
    return out;
}

static void take_back(workspace *work, loan lent) {
    if (lent.copied)
        buffer_copy(work, lent.part, lent.stand_in);
    if (lent.stand_in.handle)
        clReleaseMemObject(lent.stand_in.handle); /* it lasts until the queue is done with it */
}

void kernel_launch(kernel *code, size_t groups, argument_list shared, argument_list own) {
    if (!code || code->work->fault.code)
        return;
    workspace *work = code->work;
    loan loans[MOST_PARTS];
    size_t lent = 0;
    for (size_t i = 0; i < shared.count + own.count; i++) {
        argument one = i < shared.count ? shared.each[i] : own.each[i - shared.count];
        if (one.memory && one.memory->offset > 0) {
            if (!workspace_check(work, "kernel_launch",
                                 lent < MOST_PARTS ? CL_SUCCESS : CL_INVALID_KERNEL_ARGS))
                break;
            loans[lent] = lend(work, *one.memory);
            one.memory = &loans[lent++].stand_in;
        }
        if (one.memory)
            one = (argument){sizeof one.memory->handle, &one.memory->handle, NULL};
        (void)CALL(work, clSetKernelArg, code->handle, (cl_uint)i, one.size, one.value);
    }
    if (code->launched)
        enqueue(code, groups, NULL);
    else
        enqueue_first(code, groups);
    while (lent > 0)
        take_back(work, loans[--lent]);
    if (work->fault.code)
        error_prefix(&work->fault, "kernel %s: ", code->name);
}

void blas_product(workspace *work, buffer a, buffer b, buffer c, size_t n, size_t pitch,
                  size_t rows) {
    const double began = clock_now();
    (void)CALL(work, CLBlastSgemm, CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo,
               rows, n, n, 1, b.handle, b.offset / 4, pitch, a.handle, a.offset / 4, pitch, 0,
               c.handle, c.offset / 4, pitch, &work->queue, NULL);
    if (!work->blas_compiled)
        work->compile_seconds += clock_now() - began; /* the call only queues */
    work->blas_compiled = true;
}
