/* Queues kernels. */
#include "device/opencl.h"
#include "device/sub_buffer.h"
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
        (status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE ||
         status == CL_OUT_OF_RESOURCES))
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

void kernel_launch(kernel *code, size_t groups, argument_list shared, argument_list own) {
    if (!code || code->work->fault.code)
        return;
    workspace *work = code->work;
    sub_buffer sub_buffers[MOST_PARTS];
    size_t view = 0;
    for (size_t i = 0; i < shared.count + own.count; i++) {
        argument one = i < shared.count ? shared.each[i] : own.each[i - shared.count];
        if (one.memory && one.memory->offset > 0) {
            if (!workspace_check(work, "kernel_launch",
                                 view < MOST_PARTS ? CL_SUCCESS : CL_INVALID_KERNEL_ARGS))
                break;
            sub_buffers[view] = sub_buffer_open(work, *one.memory);
            one.memory = &sub_buffers[view++].stand_in;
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
    while (view > 0)
        sub_buffer_close(work, sub_buffers[--view]);
}
