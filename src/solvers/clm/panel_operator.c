#include "solvers/clm/operator.h"

#include "base/numbers.h"
#include "clm/panel_shared.h"

enum {
    CACHED_FEATURES = 1 << 16, /* up to here Z stays near a core's cache as it is */
    MOST_LAYERS = 16,          /* with more, 255ths are too coarse for the start, 1 / layers */
};

typedef struct {
    clm_operator base;
    panel_layout layout;
    size_t groups;
    pool laid_out; /* the entries, until they are on the device */
    buffer first_entry, entries, mass, packed, totals, room;
    kernel *pack, *product, *vector_product;
} panel_operator;

bool panels_suit(const clm_operator *common) {
    const interaction *f = common->f;
    return common->form.group == 1 && f->features > CACHED_FEATURES && f->layers <= MOST_LAYERS &&
           f->first_entry[f->features] <= MAX_PAIRS;
}

static void multiply(clm_operator *base, buffer z, buffer product, uint32_t columns) {
    panel_operator *self = (panel_operator *)base;
    if (columns > 1 || base->f->offset != 0)
        launch(self->pack, self->groups, STRUCT(self->layout), U32(columns), BUF(z),
               BUF(self->mass), BUF(self->packed), BUF(self->totals));
    if (columns == 1)
        launch(self->vector_product, self->groups, STRUCT(self->layout), BUF(self->first_entry),
               BUF(self->entries), BUF(self->mass), BUF(self->totals), BUF(z), BUF(product));
    else
        launch(self->product, self->groups, STRUCT(self->layout), U32(columns),
               BUF(self->first_entry), BUF(self->entries), BUF(self->mass), BUF(self->packed),
               BUF(self->totals), BUF(z), BUF(self->room), BUF(product));
}

static bool load(clm_operator *base, settle_error *error) {
    panel_operator *self = (panel_operator *)base;
    pool_free(&self->laid_out);
    program *built = program_build(base->work, base->form, "panel_product.cl", NULL);
    self->pack = program_kernel(built, "panel_pack");
    self->product = program_kernel(built, "panel_product");
    self->vector_product = program_kernel(built, "panel_vector_product");
    return workspace_ok(base->work, error);
}

/* Entries of no value bridge a stride that is too long, and fill a panel's last run. */
static uint32_t panel_start(const interaction *f, size_t panel) {
    const size_t spare = f->features / LONGEST_STRIDE + PANEL_RUN;
    return (uint32_t)round_up(
        f->first_entry[size_min(panel * PANEL_ROWS, f->features)] + panel * spare, PANEL_RUN);
}

/* f is symmetric, so going down its rows gives each panel its entries in order of column. */
static void lay_out(const interaction *f, size_t panels, uint32_t *first, panel_entry *entries,
                    uint32_t *next, uint32_t *last_column) {
    for (size_t panel = 0; panel <= panels; panel++)
        first[panel] = next[panel] = panel_start(f, panel);
    for (uint32_t column = 0; column < f->features; column++)
        for (uint32_t at = f->first_entry[column]; at < f->first_entry[column + 1]; at++) {
            const uint32_t row = f->column[at], panel = row / PANEL_ROWS;
            uint32_t stride = column - last_column[panel];
            for (; stride > LONGEST_STRIDE; stride -= LONGEST_STRIDE)
                entries[next[panel]++] = (panel_entry){(uint32_t)LONGEST_STRIDE << PANEL_BITS, 0};
            entries[next[panel]++] = (panel_entry){stride << PANEL_BITS | row % PANEL_ROWS,
                                                   (float)real_at(&f->value, at)};
            last_column[panel] = column;
        }
}

clm_operator *panel_operator_new(const clm_operator *common, pool *owner, settle_error *error) {
    const interaction *f = common->f;
    const size_t panels = divide_up(f->features, PANEL_ROWS),
                 count = panel_start(f, panels) + SUMS_AHEAD,
                 blocks = divide_up(common->columns, PANEL_BLOCK);
    panel_operator *self = pool_array(owner, panel_operator, 1);
    if (!pool_ok(owner, error))
        return NULL;
    *self = (panel_operator){*common,
                             {f->features, common->pitch, (uint32_t)panels, (float)f->offset},
                             .groups = size_min(blocks * panels, common->form.groups)};
    pool *scratch = &self->laid_out;
    pool_adopt(owner, scratch);
    uint32_t *first = pool_array(scratch, uint32_t, panels + 1),
             *next = pool_array(scratch, uint32_t, panels + 1),
             *last_column = pool_array(scratch, uint32_t, panels);
    panel_entry *entries = pool_array(scratch, panel_entry, count);
    sparse_plan_masses(common, &self->mass, scratch);
    if (!pool_ok(owner, error) || !pool_ok(scratch, error)) {
        pool_free(scratch);
        return NULL;
    }
    lay_out(f, panels, first, entries, next, last_column);
    self->base.name = "sparse";
    self->base.load = load;
    self->base.multiply = multiply;
    self->base.positive_bound = sparse_positive_bound;
    workspace *work = common->work;
    buffer_plan(work, &self->first_entry, "the sparse interaction", panels + 1, first);
    buffer_plan(work, &self->entries, "the sparse interaction", count * sizeof *entries / 4,
                entries);
    buffer_plan(work, &self->packed, "activities", blocks * common->pitch * PANEL_BLOCK / 4, NULL);
    buffer_plan(work, &self->totals, "sums", blocks * PANEL_BLOCK * panels, NULL);
    buffer_plan(work, &self->room, "sums", self->groups * PANEL_ROWS * PANEL_BLOCK, NULL);
    return &self->base;
}
