#include "solvers/clm/lanczos.h"

#include "base/numbers.h"
#include "base/random.h"

#include <math.h>

typedef struct {
    size_t size;
    double diagonal[LANCZOS_MOST], beside[LANCZOS_MOST]; /* beside[i] joins rows i - 1 and i */
    double bound;                                        /* on every eigenvalue's size */
} tridiagonal;

/* Sturm's count. */
static size_t eigenvalues_below(const tridiagonal *matrix, double x) {
    size_t count = 0;
    double pivot = 1;
    for (size_t i = 0; i < matrix->size; i++) {
        pivot = matrix->diagonal[i] - x - matrix->beside[i] * matrix->beside[i] / pivot;
        if (pivot == 0)
            pivot = -1e-300;
        count += pivot < 0;
    }
    return count;
}

static double eigenvalue(const tridiagonal *matrix, size_t index) {
    double low = -matrix->bound, high = matrix->bound;
    for (int halving = 0; halving < 48; halving++) {
        const double middle = (low + high) / 2;
        *(eigenvalues_below(matrix, middle) > index ? &high : &low) = middle;
    }
    return (low + high) / 2;
}

bool lanczos(vector_product multiply, void *context, size_t size, size_t steps, monitor *watch,
             spectrum *out, settle_error *error) {
    pool scratch = {0};
    float *before = pool_array(&scratch, float, size), *vector = pool_array(&scratch, float, size),
          *next = pool_array(&scratch, float, size);
    bool ok = pool_ok(&scratch, error);
    for (uint32_t i = 0; ok && i < size; i++)
        next[i] = random_uniform(random_key(0, 0), i) - 0.5F;
    tridiagonal matrix = {0};
    *out = (spectrum){0, 0};
    for (double length = ok ? sqrt(dot_product(next, next, size)) : 0;
         length > 1e-5 * matrix.bound && matrix.size < steps && monitor_work_on(watch);) {
        const float beside = matrix.size ? (float)length : 0, scale = (float)(1 / length);
        for (size_t i = 0; i < size; i++) {
            before[i] = vector[i];
            vector[i] = next[i] * scale;
        }
        ok = multiply(context, vector, next, error);
        if (!ok)
            break;
        const float diagonal = (float)dot_product(vector, next, size);
        for (size_t i = 0; i < size; i++)
            next[i] -= diagonal * vector[i] + beside * before[i];
        length = sqrt(dot_product(next, next, size));
        matrix.diagonal[matrix.size] = diagonal;
        matrix.beside[matrix.size++] = beside;
        matrix.bound = fmax(matrix.bound, fabsf(diagonal) + beside + length);

        const spectrum last = *out;
        *out = (spectrum){eigenvalue(&matrix, 0), eigenvalue(&matrix, matrix.size - 1)};
        if (matrix.size > 12 &&
            last.lowest - out->lowest + out->highest - last.highest < 1e-6 * matrix.bound)
            break;
    }
    pool_free(&scratch);
    return ok;
}
