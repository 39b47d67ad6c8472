#include "solvers/lateral/training.h"

#include "base/numbers.h"
#include "base/random.h"

#include <string.h>

enum { BATCH = 128, REPORT_STEPS = 256 };
static const float FIRST_RATE = 4e-3F, DECAY = 0.05F; /* of the weights, over the rate */
static const float MEAN_MEMORY = 0.9F, SQUARE_MEMORY = 0.99F;

typedef struct {
    size_t inputs;
    float *weights, *slopes, *mean_slopes, *mean_squares;
    float *centre, *gain; /* by input: it learns on (x - centre) gain, which has a spread of 1 */
    float *x;
} trainer;

void examples_add(examples *all, const float *inputs, double together) {
    const size_t width = all->inputs + 1;
    if (!pool_grow(all->owner, all->rows, (all->count + 1) * width))
        return;
    float *row = all->rows + all->count++ * width;
    memcpy(row, inputs, all->inputs * sizeof *row);
    row[all->inputs] = (float)together;
}

static void add_scaled(float *restrict to, const float *restrict from, float factor) {
    for (size_t unit = 0; unit < HIDDEN; unit++)
        to[unit] += factor * from[unit];
}

static void forward(const float *layer, const float *below, size_t count,
                    float out[static HIDDEN]) {
    float sums[HIDDEN];
    memcpy(sums, layer + count * HIDDEN, sizeof sums);
    for (size_t i = 0; i < count; i++)
        add_scaled(sums, layer + i * HIDDEN, below[i]);
    for (size_t unit = 0; unit < HIDDEN; unit++)
        out[unit] = sums[unit] > 0 ? sums[unit] : 0;
}

static void add_slopes(float *layer, const float *below, size_t count, const float *blame) {
    for (size_t i = 0; i < count; i++)
        add_scaled(layer + i * HIDDEN, blame, below[i]);
    add_scaled(layer + count * HIDDEN, blame, 1);
}

/* Adds to the slopes, and returns the loss. */
static double learn_from(trainer *self, const float *row) {
    const size_t n = self->inputs, second = SECOND_LAYER(n), last = OUTPUT_LAYER(n);
    const float *weights = self->weights;
    float low[HIDDEN], high[HIDDEN], low_blame[HIDDEN], high_blame[HIDDEN];
    for (size_t i = 0; i < n; i++)
        self->x[i] = (row[i] - self->centre[i]) * self->gain[i];
    forward(weights, self->x, n, low);
    forward(weights + second, low, HIDDEN, high);
    const double log_odds = weights[last + HIDDEN] + dot_product(weights + last, high, HIDDEN);
    const float miss = (float)logistic(log_odds) - row[n];

    for (size_t unit = 0; unit < HIDDEN; unit++)
        high_blame[unit] = high[unit] > 0 ? miss * weights[last + unit] : 0;
    for (size_t unit = 0; unit < HIDDEN; unit++)
        low_blame[unit] =
            low[unit] > 0 ? (float)dot_product(weights + second + unit * HIDDEN, high_blame, HIDDEN)
                          : 0;
    add_scaled(self->slopes + last, high, miss);
    self->slopes[last + HIDDEN] += miss;
    add_slopes(self->slopes + second, low, HIDDEN, high_blame);
    add_slopes(self->slopes, self->x, n, low_blame);
    return log_add(0, log_odds) - row[n] * log_odds;
}

/* `tiny` keeps the memories of a dead unit from becoming subnormal, which is slow. */
static void take_step(trainer *self, float rate) {
    const float tiny = 1e-12F;
    for (size_t i = 0; i < WEIGHT_COUNT(self->inputs); i++) {
        const float slope = self->slopes[i] + tiny;
        self->mean_slopes[i] += (1 - MEAN_MEMORY) * (slope - self->mean_slopes[i]);
        self->mean_squares[i] += (1 - SQUARE_MEMORY) * (slope * slope - self->mean_squares[i]);
        self->weights[i] -= rate * (self->mean_slopes[i] / (sqrtf(self->mean_squares[i]) + 1e-6F) +
                                    DECAY * self->weights[i]);
        self->slopes[i] = 0;
    }
}

static void standardise(trainer *self, const examples *all) {
    const size_t width = all->inputs + 1;
    for (size_t i = 0; i < all->inputs; i++) {
        double sum = 0, squares = 0;
        for (const float *x = all->rows + i; x < all->rows + all->count * width; x += width)
            sum += *x;
        const double mean = sum / (double)all->count;
        for (const float *x = all->rows + i; x < all->rows + all->count * width; x += width)
            squares += (*x - mean) * (*x - mean);
        const double spread = sqrt(squares / (double)all->count);
        self->centre[i] = (float)mean;
        self->gain[i] = spread > 1e-6 * fabs(mean) + 1e-20 ? (float)(1 / spread) : 0;
    }
}

/* So that the perceptron takes its inputs as they are. */
static void absorb_standards(trainer *self) {
    float *biases = self->weights + self->inputs * HIDDEN;
    for (size_t i = 0; i < self->inputs; i++) {
        float *row = self->weights + i * HIDDEN;
        for (size_t unit = 0; unit < HIDDEN; unit++)
            row[unit] *= self->gain[i];
        add_scaled(biases, row, -self->centre[i]);
    }
}

static void train(trainer *self, const lateral_job *job, const examples *all, uint32_t steps) {
    monitor *watch = job->watch;
    for (uint32_t i = 0; i < WEIGHT_COUNT(self->inputs); i++)
        self->weights[i] =
            (2 * random_uniform(random_key(job->seed, UINT32_MAX), i) - 1) *
            sqrtf(3.0F / (float)(i < SECOND_LAYER(self->inputs) ? self->inputs : HIDDEN));
    double loss = 0;
    for (uint32_t step = 1; step <= steps; step++) {
        const uint32_t key = random_key(job->seed, step);
        for (uint32_t i = 0; i < BATCH; i++)
            loss +=
                learn_from(self, all->rows + random_below(key, i, all->count) * (all->inputs + 1));
        take_step(self, FIRST_RATE * (1 - (float)step / (float)steps));
        if (step % REPORT_STEPS)
            continue;
        if (!monitor_go_on(watch, watch->reported.iteration + REPORT_STEPS, "loss",
                           loss / (REPORT_STEPS * BATCH)))
            break;
        loss = 0;
    }
}

bool perceptron_fit(const lateral_job *job, const examples *all, double draws, perceptron *out,
                    settle_error *error) {
    const size_t n = all->inputs, count = WEIGHT_COUNT(n);
    pool scratch = {0};
    trainer self = {n,
                    pool_array(job->owner, float, count),
                    pool_array(&scratch, float, count),
                    pool_array(&scratch, float, count),
                    pool_array(&scratch, float, count),
                    pool_array(&scratch, float, n),
                    pool_array(&scratch, float, n),
                    pool_array(&scratch, float, n)};
    const bool ok =
        pool_ok(all->owner, error) && pool_ok(job->owner, error) && pool_ok(&scratch, error) &&
        (all->count > 0 || fail_input(error, "the examples have no pair to learn from"));
    if (ok) {
        standardise(&self, all);
        const double steps = fmin(ceil(draws / BATCH), 1e9);
        train(&self, job, all, (uint32_t)fmin(steps, job->watch->max_iterations));
        if (steps > job->watch->max_iterations)
            job->watch->result->status = SETTLE_ITERATION_LIMIT;
        absorb_standards(&self);
        *out = (perceptron){n, self.weights};
    }
    pool_free(&scratch);
    return ok;
}
