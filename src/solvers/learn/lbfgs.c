#include "solvers/learn/lbfgs.h"

#include <math.h>
#include <string.h>

enum { MOST_TRIALS = 12 };
/* A step must gain this share of what its slope promises. */
static const double ENOUGH = 1e-4;
/* The most that a step changes a coordinate. */
static const double LONGEST_STEP = 4;

bool lbfgs_init(lbfgs *out, pool *owner, size_t size, objective_function objective, void *context,
                settle_error *error) {
    *out = (lbfgs){objective, context, .size = size};
    out->point = pool_array(owner, double, size);
    out->slopes = pool_array(owner, double, size);
    out->direction = pool_array(owner, double, size);
    out->trial = pool_array(owner, double, size);
    out->trial_slopes = pool_array(owner, double, size);
    for (size_t i = 0; i < REMEMBERED_STEPS; i++)
        out->past[i] =
            (struct past_step){pool_array(owner, double, size), pool_array(owner, double, size), 0};
    return pool_ok(owner, error);
}

static double dot(const lbfgs *self, const double *a, const double *b) {
    double sum = 0;
    for (size_t i = 0; i < self->size; i++)
        sum += a[i] * b[i];
    return sum;
}

static void add_to_direction(const lbfgs *self, double weight, const double *by) {
    for (size_t i = 0; i < self->size; i++)
        self->direction[i] += weight * by[i];
}

/* Nocedal's two loops. */
static void find_direction(const lbfgs *self) {
    const struct past_step *past = self->past;
    double weights[REMEMBERED_STEPS];
    memcpy(self->direction, self->slopes, self->size * sizeof *self->slopes);
    for (size_t k = 0; k < self->remembered; k++) {
        weights[k] = dot(self, past[k].move, self->direction) / past[k].product;
        add_to_direction(self, -weights[k], past[k].fall);
    }
    const double scale = self->remembered ? past->product / dot(self, past->fall, past->fall)
                                          : 1 / sqrt(dot(self, self->slopes, self->slopes));
    for (size_t i = 0; i < self->size; i++)
        self->direction[i] *= scale;
    for (size_t k = self->remembered; k-- > 0;)
        add_to_direction(self,
                         weights[k] - dot(self, past[k].fall, self->direction) / past[k].product,
                         past[k].move);
}

/* A step over which the function curves upward would spoil the next directions. */
static void accept(lbfgs *self, double length, double value) {
    const size_t bytes = self->size * sizeof *self->point;
    struct past_step latest = self->past[REMEMBERED_STEPS - 1];
    latest.product = length * (dot(self, self->direction, self->slopes) -
                               dot(self, self->direction, self->trial_slopes));
    if (latest.product > 0) {
        for (size_t i = 0; i < self->size; i++) {
            latest.move[i] = length * self->direction[i];
            latest.fall[i] = self->slopes[i] - self->trial_slopes[i];
        }
        memmove(self->past + 1, self->past, (REMEMBERED_STEPS - 1) * sizeof *self->past);
        self->past[0] = latest;
        self->remembered += self->remembered < REMEMBERED_STEPS;
    } else {
        self->remembered = 0;
    }
    self->value = value;
    memcpy(self->point, self->trial, bytes);
    memcpy(self->slopes, self->trial_slopes, bytes);
}

/* After a step that is too long, it tries the top of the parabola through what it has seen. */
static bool search_line(lbfgs *self, bool *moved, settle_error *error) {
    const double rise = dot(self, self->direction, self->slopes);
    double length = 1;
    for (size_t i = 0; i < self->size; i++)
        length = fmin(length, LONGEST_STEP / fabs(self->direction[i]));
    for (size_t trial = 0; rise > 0 && trial < MOST_TRIALS && !*moved; trial++) {
        double value = 0;
        for (size_t i = 0; i < self->size; i++)
            self->trial[i] = self->point[i] + length * self->direction[i];
        if (!self->objective(self->context, self->trial, &value, self->trial_slopes, error))
            return false;
        const double share = (value - self->value) / (length * rise);
        *moved = share >= ENOUGH;
        if (*moved)
            accept(self, length, value);
        length *= fmax(0.5 / (1 - share), 0.1);
    }
    return true;
}

bool lbfgs_step(lbfgs *self, bool *moved, settle_error *error) {
    *moved = false;
    find_direction(self);
    if (!search_line(self, moved, error))
        return false;
    if (*moved || self->remembered == 0)
        return true;
    self->remembered = 0;
    return lbfgs_step(self, moved, error);
}
