/* Queues kernels. */
#include "device/opencl.h"
#include "device/workspace.h"

#include "base/numbers.h"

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
    if (code->work->fault.code)
        return;
    const cl_int status = clEnqueueNDRangeKernel(code->work->queue, code->handle, 1, NULL, &global,
                                                 &local, 0, NULL, event);
    /* Some drivers tell only now that a group needs more registers than they have. */
    if (!code->launched && local > 1 &&
        (status == CL_INVALID_WORK_GROUP_SIZE || status == CL_OUT_OF_RESOURCES))
        refuse_group(code->work, code->name, local, local / 2);
    else if (!workspace_check(code->work, "clEnqueueNDRangeKernel", status))
        error_prefix(&code->work->fault, "kernel %s: ", code->name);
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

loan buffer_lend(workspace *work, buffer part) {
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

void buffer_take_back(workspace *work, loan lent) {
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
            loans[lent] = buffer_lend(work, *one.memory);
            one.memory = &loans[lent++].stand_in;
        }
        if (one.memory)
            one = (argument){sizeof one.memory->handle, &one.memory->handle, NULL};
        (void)CALL(work, clSetKernelArg, code->handle, (cl_uint)i, one.size, one.value);
    }
    if (work->fault.code)
        error_prefix(&work->fault, "kernel %s: ", code->name);
    if (code->launched)
        enqueue(code, groups, NULL);
    else
        enqueue_first(code, groups);
    while (lent > 0)
        buffer_take_back(work, loans[--lent]);
}
