/* Labels and their polish: move a random share of the features that would gain, and when Q does
 * not rise, undo that and halve the share. */
#include "solvers/clm/dynamics.h"

#include "base/random.h"

#include <math.h>

typedef struct {
    double objective, worth; /* Q; and Q with the ground's part */
    double would_move;
} label_sums;

static label_sums total_of(const clm *self, const float *sums, size_t restart) {
    double totals[CLM_SUMS] = {0};
    for (size_t part = 0; part < self->layout.parts; part++)
        for (size_t i = 0; i <= GAINING; i++)
            totals[i] += sums[(restart * self->layout.parts + part) * CLM_SUMS + i];
    return (label_sums){totals[OBJECTIVE] / 2,
                        (totals[OBJECTIVE] + self->layout.ground * totals[GROUNDED]) / 2,
                        totals[GAINING]};
}

/* Returns whether any restart has more to try. */
static bool accept_or_undo(const clm *self, const float *sums, bool first, label_sums *accepted,
                           polish_order *orders) {
    bool more = false;
    for (size_t r = 0; r < self->layout.restarts; r++) {
        const label_sums trial = total_of(self, sums, r);
        orders[r].accept = first || trial.worth > accepted[r].worth;
        if (orders[r].accept)
            accepted[r] = trial;
        orders[r].share = first ? 1 : orders[r].accept ? orders[r].share : orders[r].share / 2;
        more |= accepted[r].would_move * orders[r].share > 0.1;
    }
    return more;
}

bool clm_label(clm *self, monitor *watch, uint32_t rounds, double scale, grouping *out,
               settle_error *error) {
    const clm_layout *layout = &self->layout;
    pool scratch = {0};
    float *sums = pool_alloc(&scratch, self->sums.bytes, 1);
    label_sums *accepted = pool_array(&scratch, label_sums, layout->restarts);
    polish_order *orders = pool_array(&scratch, polish_order, layout->restarts);
    bool ok = pool_ok(&scratch, error);
    clm_pin(self);
    launch(self->harden, JOBS(self), BUF(self->z), BUF(self->labels));
    for (uint32_t round = 0; ok; round++) {
        clm_multiply(self);
        launch(self->assess, JOBS(self), BUF(self->product), BUF(self->labels), BUF(self->sums),
               F32(1e-5 * scale));
        ok = buffer_read(self->work, self->sums, sums, self->sums.bytes, error);
        const bool more = ok && accept_or_undo(self, sums, round == 0, accepted, orders);
        buffer_write(self->work, self->orders, orders, self->orders.bytes);
        launch(self->move, JOBS(self), BUF(self->z), BUF(self->labels), BUF(self->orders),
               U32(random_key(~self->seed, round)));
        if (!more || round == rounds ||
            !monitor_go_on(watch, out->iterations, "objective", accepted[0].objective))
            break;
    }
    if (ok) {
        size_t best = 0;
        for (size_t r = 1; r < layout->restarts; r++)
            best = accepted[r].worth > accepted[best].worth ? r : best;
        out->objective = accepted[best].objective;
        out->worth = accepted[best].worth;
        const buffer labels = buffer_part(self->labels, best * LABEL_ROWS * layout->pitch);
        ok = buffer_read(self->work, labels, out->labels, layout->features * sizeof *out->labels,
                         error);
    }
    pool_free(&scratch);
    return ok;
}
