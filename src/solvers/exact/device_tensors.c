#include "solvers/exact/device_tensors.h"

#include "base/numbers.h"

#include <math.h>

/* The most multiply-adds in a launch: a fraction of a second, for Ctrl-C and a GPU's watchdog. */
static const double LONGEST_LAUNCH = 0x1p30;

static shape form_of(const workspace *work) {
    return device_shape(workspace_device(work), FAMILY_EXACT);
}

/* A cache line for a CPU, and a warp for a GPU. */
uint32_t device_grain(const workspace *work) {
    return form_of(work).group > 1 ? 32 : 16;
}

double device_room(const workspace *work) {
    const settle_device_info *info = settle_device_describe(workspace_device(work));
    return fmin(fmin((double)info->largest_buffer, (double)info->memory), 4.0 * INT32_MAX);
}

bool device_adopt(device_tensors *self, const contraction_plan *plan, settle_error *error) {
    static const char *const names[STORE_COUNT] = {"small tensors", "large tensors",
                                                   "environments"};
    const launch_list *list = &plan->launches;
    self->plan = plan;
    for (store each = 0; each < STORE_COUNT; each++)
        buffer_plan_anew(self->work, &self->stores[each], names[each], list->words[each], NULL);
    buffer_plan_anew(self->work, &self->table, "offsets", list->table_size * sizeof(offsets) / 4,
                     list->table);
    buffer_plan_anew(self->work, &self->lane_table, "lanes", list->lane_table_size,
                     list->lane_table);
    buffer_plan_anew(self->work, &self->scales, "scales", list->scales * sizeof(tensor_scale) / 4,
                     NULL);
    pool_free(&self->memory);
    self->words = pool_alloc(&self->memory, size_max(list->words[SENT], list->words[FETCHED]), 4);
    self->own_scales = pool_array(&self->memory, tensor_scale, list->scales);
    return pool_ok(&self->memory, error) && workspace_ok(self->work, error);
}

static size_t tensor_count(const device_tensors *self) {
    return 2 * (size_t)self->plan->order.count;
}

static uint32_t bits_of(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

bool device_send(device_tensors *self, const host_tensors *host, settle_error *error) {
    const launch_list *list = &self->plan->launches;
    if (!workspace_allocate(self->work, error))
        return false;
    memset(self->own_scales, 0, self->scales.bytes);
    for (uint32_t tensor = 0; tensor < tensor_count(self); tensor++) {
        const device_tensor *sent = list->tensors[tensor].shared;
        if (!sent || sent->where != SENT)
            continue;
        const bool raised =
            numbers_encode(self->format, host->logs[tensor], (size_t)sent->shape.size,
                           sent->place.plane, (uint32_t *)self->words + sent->place.at);
        self->own_scales[sent->place.scale] =
            (tensor_scale){bits_of(exp2f(CEILING_BITS)), -CEILING_BITS, raised};
    }
    buffer_write(self->work, self->stores[SENT], self->words, 4 * list->words[SENT]);
    buffer_write(self->work, self->scales, self->own_scales, self->scales.bytes);
    return true;
}

static kernel *kernel_for(device_tensors *self, bool maximises, bool rearranges) {
    const bool wide = self->format.kind == WIDE;
    if (!self->kernels[wide][maximises].multiply) {
        program *built =
            program_build(self->work, form_of(self->work), "contract.cl",
                          (const define[]){{"WIDE", wide}, {"MAXIMISE", maximises}, {0}});
        self->kernels[wide][maximises].multiply = program_kernel(built, "exact_multiply");
        self->kernels[wide][maximises].rearrange = program_kernel(built, "exact_rearrange");
    }
    return rearranges ? self->kernels[wide][maximises].rearrange
                      : self->kernels[wide][maximises].multiply;
}

/* `products` is the launch's share of the plan's. */
static void run_launch(device_tensors *self, const launch_plan *next, bool maximises,
                       double products, contraction_progress *progress) {
    const shape form = form_of(self->work);
    const exact_job job = next->job;
    const size_t rows = (size_t)job.high.count * job.low.count,
                 effort = (job.terms.count + ENTRY_COST) * size_max(job.columns.count, 1),
                 most = (size_t)ceil(LONGEST_LAUNCH / (double)(effort * job.lanes));
    kernel *code = kernel_for(self, maximises, next->rearranges);
    for (size_t first = 0; first < rows && !progress_halted(progress); first += most) {
        const size_t count = size_min(most, rows - first), items = count * job.lanes;
        launch(code, groups_for(form, items / form.width, effort), BUF(self->stores[next->a]),
               BUF(self->stores[next->b]), BUF(self->stores[next->out]), BUF(self->table),
               BUF(self->lane_table), BUF(self->scales), STRUCT(job), U32(first), U32(count));
        if (progress_add(progress, products * (double)count / (double)rows,
                         (double)(items * effort) + HOST_COST * SMALL_STEP) &&
            workspace_finish(self->work, NULL))
            progress_report(progress);
    }
}

void device_multiply(device_tensors *self, size_t index, contraction_progress *progress) {
    const launch_list *list = &self->plan->launches;
    const tree_node *node = &self->plan->order.nodes[self->plan->steps.steps[index].node];
    /* A model's maxima need only one program, even in steps that eliminate nothing. */
    const bool maximises = node->maximises || self->only_maxima;
    progress->steps++;
    for (size_t i = index ? list->steps[index - 1].end : 0; i < list->steps[index].end; i++)
        run_launch(self, &list->launches[i], maximises,
                   list->launches[i].rearranges ? 0 : node->products, progress);
}

static tensor_view view_of(const device_tensors *self, const device_tensor *tensor,
                           const void *data) {
    return (tensor_view){tensor->shape.form, self->format, data, tensor->place.plane,
                         self->own_scales[tensor->place.scale].exponent};
}

bool device_fetch(device_tensors *self, host_tensors *host, settle_error *error) {
    const launch_list *list = &self->plan->launches;
    if (!buffer_read(self->work, self->stores[FETCHED], self->words, 4 * list->words[FETCHED],
                     error))
        return false;
    for (uint32_t tensor = 0; tensor < tensor_count(self); tensor++) {
        const device_tensor *fetched = list->tensors[tensor].shared;
        if (!fetched || fetched->where != FETCHED)
            continue;
        const tensor_view view =
            view_of(self, fetched, (uint32_t *)self->words + fetched->place.at);
        host_take(host, tensor, &view);
    }
    return true;
}

bool device_open_view(device_tensors *self, const device_tensor *tensor, tensor_view *out,
                      settle_error *error) {
    const void *data =
        buffer_map(self->work, buffer_part(self->stores[tensor->where], tensor->place.at),
                   4 * words_in(self->format.kind) * tensor->place.plane, error);
    *out = view_of(self, tensor, data);
    return data != NULL;
}

void device_close_view(device_tensors *self, const device_tensor *tensor, const tensor_view *view) {
    buffer_unmap(self->work, self->stores[tensor->where], view->data);
}

bool device_read_scales(device_tensors *self, settle_error *error) {
    return self->format.kind != FLOATS ||
           buffer_read(self->work, self->scales, self->own_scales, self->scales.bytes, error);
}

bool device_raised_any(const device_tensors *self) {
    for (uint32_t i = 0; i < self->plan->launches.scales; i++)
        if (self->own_scales[i].raised)
            return true;
    return false;
}

/* What is added to a tensor reaches the root multiplied by the node's other tensor. That one is
 * itself no smaller than it should be, so its largest entry gives a bound. */
double device_excess(const device_tensors *self) {
    const tensor_plan *tensors = self->plan->launches.tensors;
    double excess = -INFINITY;
    for (uint32_t tensor = 0; tensor < tensor_count(self); tensor++) {
        const tensor_scale own = self->own_scales[tensors[tensor].scale],
                           other = self->own_scales[tensors[tensor ^ 1].scale];
        if (tensors[tensor].parts == 0 || !own.raised)
            continue;
        float top = 0;
        memcpy(&top, &other.top, sizeof top);
        const double entries = self->plan->order.nodes[node_of(tensor)].entries;
        excess = log_add(excess, log(entries * tensors[tensor].parts * top) +
                                     M_LN2 * ((double)own.exponent + other.exponent + FLOOR_BITS));
    }
    return excess;
}
