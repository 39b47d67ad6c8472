/* Joins an operator to a method. */

#include "base/limits.h"
#include "base/numbers.h"
#include "base/random.h"
#include "solvers/clm/refine.h"

#include <math.h>

enum {
    SMALL_IMAGE = 1024, /* pixels; up to here the dense product is exact and no slower */
    MOST_PARTS = 512,
};

#define ON_DEVICE "method=anneal|sclm"

static const key clm_keys[] = {
    {"method", KEY_CHOICE, "anneal",
     "annealing on the simplex, or the paper's synchronous or asynchronous update",
     .choices = "anneal|sclm|aclm"},
    {"operator", KEY_CHOICE, "auto", "how f is held", .choices = "auto|dense|sparse|matrix_free",
     .when = ON_DEVICE},
    {"product", KEY_CHOICE, "auto", "who multiplies by a dense f", .choices = "auto|kernel|clblast",
     .when = ON_DEVICE},
    {"ground", KEY_NUMBER, "0",
     "m, for a further layer that collects weakly supported features; 0 for none", .max = KEY_HUGE},
    {0},
};

void clm_multiply(clm *self) {
    self->op->multiply(self->op, self->z, self->product, self->op->columns);
    self->products += 1;
}

static bool multiply_vector(void *context, const float *vector, float *product,
                            settle_error *error) {
    clm *self = context;
    const size_t bytes = self->f->features * sizeof *vector;
    buffer_write(self->work, self->z, vector, bytes);
    self->op->multiply(self->op, self->z, self->product, 1);
    self->products += 1;
    return buffer_read(self->work, self->product, product, bytes, error);
}

bool clm_spectrum(clm *self, monitor *watch, size_t steps, spectrum *out, settle_error *error) {
    return lanczos(multiply_vector, self, self->f->features, steps, watch, out, error);
}

double clm_inhibition(const clm *self, spectrum ends, double row_bound, double margin) {
    const double bound =
        fmax(fmax(fabs(ends.lowest), fabs(ends.highest)), fmax(row_bound, self->layout.ground));
    return margin * (bound > 0 ? bound : 1);
}

static bool load(clm *self, settle_error *error) {
    const bool paper = option_is(self->options, "method", "sclm");
    if (!workspace_allocate(self->work, error) || !self->op->load(self->op, error))
        return false;
    const char *const files[] = {"clm_shared.h",
                                 "clm_common.cl",
                                 "clm_labels.cl",
                                 paper ? "lt_threshold.cl" : "",
                                 paper ? "sclm_update.cl" : "anneal.cl",
                                 NULL};
    program *built = program_build(self->work, self->op->form, files, NULL);
    self->update = program_kernel(built, paper ? "sclm_update" : "anneal_update");
    if (paper)
        self->tick = program_kernel(built, "sclm_tick");
    self->harden = program_kernel(built, "clm_harden");
    self->assess = program_kernel(built, "clm_assess");
    self->move = program_kernel(built, "clm_move");
    self->start = program_kernel(built, "clm_start");
    return workspace_ok(self->work, error) && (!self->levelled || load(self->levelled, error));
}

/* Numbers the groups in order of first appearance, with -1 for the ground; returns their count. */
static uint32_t renumber(int32_t *labels, size_t count, uint32_t layers) {
    int32_t number[MAX_LAYERS + 1] = {0};
    int32_t groups = 0;
    for (size_t i = 0; i < count; i++) {
        if (!number[labels[i]] && labels[i] < (int32_t)layers)
            number[labels[i]] = ++groups;
        labels[i] = number[labels[i]] - 1;
    }
    return (uint32_t)groups;
}

static void advise(const interaction *f, uint32_t groups, settle_result *result) {
    if (groups <= 1 && f->layers > 1 && f->features > 1)
        result_warn(result, "%s; for more groups, make features repel: %s",
                    groups ? "there is only one group" : "every feature is in the ground",
                    !groups ? "lower solver.ground"
                    : f->kind == INTERACTION_IMAGE
                        ? "raise problem.interaction.inhibition or lower problem.interaction.width"
                        : "set problem.offset below 0, or to \"mean\"");
    else if (groups == f->layers && groups > 2 && groups < f->features)
        result_warn(result,
                    "all %u layers are in use, so there may be more groups; raise problem.layers "
                    "(--layers) to see",
                    groups);
}

static bool solve(void *state, monitor *watch, bool warm, settle_error *error) {
    (void)warm;
    clm *self = state;
    const interaction *f = self->f;
    settle_result *result = watch->result;
    grouping found = {
        .labels = f->kind == INTERACTION_IMAGE
                      ? result_add(result, "labels", SETTLE_INT32, f->image.rows, f->image.cols)
                      : result_add(result, "labels", SETTLE_INT32, f->features)};
    if (!pool_ok(&result->memory, error) || (self->work && !self->start && !load(self, error)))
        return false;
    self->products = 0;
    if (self->work)
        buffer_zero(self->work, self->state);
    if (!(!self->work ? aclm_run : self->tick ? sclm_run : anneal_run)(self, watch, &found, error))
        return false;

    if (!option_is(self->options, "method", "anneal")) {
        if (self->level.uneven)
            result_warn(result,
                        "the weights differ greatly in size, and this method may resolve only "
                        "the largest; the method \"anneal\" allows for that");
        if (!clm_part(self, watch, &found, error))
            return false;
    }

    const uint32_t groups = renumber(found.labels, f->features, f->layers);
    result_set(result, "iterations", found.iterations);
    result_set(result, "products", self->products);
    result_set(result, "objective", found.objective);
    result_set(result, "energy", found.energy);
    result_set(result, "inhibition", found.inhibition);
    result_set(result, "groups", groups);
    result_set_text(result, "operator", self->op ? self->op->name : "dense, on the host");
    advise(f, groups, result);
    return true;
}

static clm_operator *choose_operator(const clm *self, const clm_operator *common, pool *owner,
                                     settle_error *error) {
    static const char *const natural[] = {"dense", "sparse", "matrix_free"};
    const settle_options *options = self->options;
    const interaction *f = self->f;
    const bool image = f->kind == INTERACTION_IMAGE, paper = option_is(options, "method", "sclm"),
               clblast = option_is(options, "product", "clblast");
    const char *name = option_text(options, "operator");
    if (same(name, "auto"))
        name = clblast || (image && (paper || f->features <= SMALL_IMAGE)) ? "dense"
                                                                           : natural[f->kind];

    if (same(name, "dense")) {
        const uint32_t from =
            option_count(device_tuning(workspace_device(self->work)), "clblast_columns");
        const bool wide = option_is(options, "product", "auto") && from > 0 &&
                          common->columns >= from && f->features > SMALL_IMAGE;
        if (f->features <= MAX_DENSE)
            return dense_operator_new(common, owner, clblast || wide, error);
        error_set(
            error, SETTLE_ERROR_INPUT,
            "a dense interaction may have %d features, and this has %u; %s", MAX_DENSE, f->features,
            image ? "set problem.size, or use the method \"anneal\"" : "use the sparse operator");
    } else if (!same(name, natural[f->kind])) {
        error_set(error, SETTLE_ERROR_INPUT,
                  "solver.operator \"%s\" does not suit this problem; use \"%s\"", name,
                  natural[f->kind]);
    } else if (clblast || (image && paper)) {
        error_set(error, SETTLE_ERROR_INPUT, "solver.%s needs solver.operator \"dense\"",
                  clblast ? "product \"clblast\"" : "method \"sclm\" on an image");
    } else {
        return image ? image_operator_new(common, owner, error)
                     : sparse_operator_new(common, owner, error);
    }
    return NULL;
}

static bool plan_device(clm *self, pool *owner, settle_error *error) {
    clm_layout *layout = &self->layout;
    workspace *work = self->work;
    const shape form = device_shape(workspace_device(work), FAMILY_CLM);
    const uint32_t columns = layout->layers * layout->restarts;
    const clm_operator common = {.f = self->f,
                                 .work = work,
                                 .form = form,
                                 .pitch = layout->pitch,
                                 .columns = columns,
                                 .room = columns,
                                 .halted = &self->state};
    self->op = choose_operator(self, &common, owner, error);
    if (!self->op)
        return false;

    const size_t groups =
        groups_for(form, divide_up(layout->features, form.width) * layout->restarts,
                   100 * (size_t)layout->layers);
    layout->parts = (uint32_t)size_min(divide_up(groups, layout->restarts), MOST_PARTS);
    const size_t cells = (size_t)self->op->room * layout->pitch,
                 sums = (size_t)layout->restarts * layout->parts * CLM_SUMS;
    buffer_plan(work, &self->z, "activities", cells, NULL);
    buffer_plan(work, &self->product, "activities", cells, NULL);
    buffer_plan(work, &self->sums, "sums", sums, NULL);
    buffer_plan(work, &self->labels, "labels",
                (size_t)layout->restarts * LABEL_ROWS * layout->pitch, NULL);
    buffer_plan(work, &self->orders, "counters", layout->restarts * sizeof(polish_order) / 4, NULL);
    buffer_plan(work, &self->state, "counters", sizeof(sclm_state) / 4, NULL);
    if (option_is(self->options, "method", "anneal")) {
        buffer_plan(work, &self->z_old, "activities", cells, NULL);
        buffer_plan(work, &self->product_old, "activities", cells, NULL);
        buffer_plan(work, &self->last_sums, "sums", sums, NULL);
        buffer_plan(work, &self->agreement, "sums", (size_t)CLM_BATCH * layout->parts, NULL);
    }
    return workspace_ok(work, error);
}

static bool plan_levelled(clm *self, pool *owner, settle_error *error) {
    interaction *f = pool_array(owner, interaction, 1);
    clm *twin = pool_copy(owner, self, 1, sizeof *self);
    if (!pool_ok(owner, error) || !levelling_apply(&self->level, self->f, f, owner, error))
        return false;
    twin->f = f;
    twin->untraced = true;
    self->levelled = twin;
    return plan_device(twin, owner, error);
}

static void *plan(const solver_context *context, settle_error *error) {
    const interaction *f = &context->model->affinity;
    const settle_options *options = context->options;
    clm *self = pool_array(context->memory, clm, 1);
    if (!pool_ok(context->memory, error))
        return NULL;
    const float ground = (float)option_number(options, "ground");
    /* Columns a power of two apart would all fall in one set of the cache. */
    const size_t padded = round_up(f->features, CLM_PANEL),
                 pitch = padded + (padded % 256 ? 0 : CLM_PANEL);
    *self = (clm){f,
                  options,
                  context->work,
                  NULL,
                  {f->features, (uint32_t)pitch, f->layers + (ground > 0),
                   option_count(options, "restarts"), 1, ground},
                  .seed = seed_bits(option_number(options, "seed"))};
    if (!levelling_find(&self->level, context->memory, f, error) ||
        (self->level.uneven && option_is(options, "method", "anneal") &&
         !plan_levelled(self, context->memory, error)))
        return NULL;
    return !self->work || plan_device(self, context->memory, error) ? self : NULL;
}

static bool needs_device(const settle_options *options) {
    return !option_is(options, "method", "aclm");
}

/* Products of f with every layer. An image's f is of low rank, and never written out. */
static bool cost(void *state, const solver_context *context, double *operations,
                 settle_error *error) {
    (void)state;
    (void)error;
    const double typical_products = 200, image_rank = 256;
    const interaction *f = &context->model->affinity;
    const double entries =
        f->kind == INTERACTION_SPARSE
            ? f->first_entry[f->features]
            : f->features * (f->kind == INTERACTION_DENSE ? f->features : image_rank);
    *operations =
        typical_products * entries * f->layers * option_number(context->options, "restarts");
    return true;
}

const solver_class clm_solver = {
    .name = "clm",
    .help = "the competitive layer model",
    .keys = (const key *const[]){solver_keys, clm_keys, anneal_keys, sclm_keys, aclm_keys, NULL},
    .defaults = "tolerance=1e-3",
    .models = BIT(MODEL_INTERACTION),
    .variants = (const char *const[]){"method=anneal", "operator=dense", "method=sclm",
                                      "method=aclm", NULL},
    .cost = cost,
    .needs_device = needs_device,
    .plan = plan,
    .solve = solve,
};
