/* The plain C peers, for -O3 -march=native -fopenmp. Each prints seconds, a sample a line.
 *
 *     baseline           a flood iteration on a 1500 x 1500 Ising grid, with its residual count
 *     baseline FILE      strtod over every number of a file that is already in memory */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SIDE = 1500, PITCH = SIDE + 2, CELLS = PITCH * PITCH, SAMPLES = 21 };

/* Ratios p0 / p1, with a margin of ones. Messages come from the left, right, above and below. */
static float unary[CELLS], right[CELLS], down[CELLS], messages[2][4][CELLS];

static double now(void) {
    struct timespec clock;
    timespec_get(&clock, TIME_UTC);
    return (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
}

static inline int update(float cavity, float edge, float old, float *out) {
    *out = (cavity * edge + 1) / (cavity + edge);
    return fabsf(*out - old) > 1e-4F * (1 + *out) * (1 + old);
}

static int flood(float (*restrict in)[CELLS], float (*restrict out)[CELLS]) {
    int unconverged = 0;
#pragma omp parallel for reduction(+ : unconverged)
    for (int row = 1; row <= SIDE; row++) {
#pragma omp simd reduction(+ : unconverged)
        for (int i = row * PITCH + 1; i <= row * PITCH + SIDE; i++) {
            const int l = i - 1, r = i + 1, u = i - PITCH, d = i + PITCH;
            unconverged +=
                update(unary[l] * in[0][l] * in[2][l] * in[3][l], right[l], in[0][i], &out[0][i]) +
                update(unary[r] * in[1][r] * in[2][r] * in[3][r], right[i], in[1][i], &out[1][i]) +
                update(unary[u] * in[0][u] * in[1][u] * in[2][u], down[u], in[2][i], &out[2][i]) +
                update(unary[d] * in[0][d] * in[1][d] * in[3][d], down[i], in[3][i], &out[3][i]);
        }
    }
    return unconverged;
}

static int time_floods(void) {
    for (int i = 0; i < CELLS; i++) {
        const int row = i / PITCH, col = i % PITCH,
                  inside = row > 0 && row <= SIDE && col > 0 && col <= SIDE;
        unary[i] = (float)exp(2 * drand48() - 1);
        right[i] = inside && col < SIDE ? (float)exp(6 * drand48() - 3) : 1;
        down[i] = inside && row < SIDE ? (float)exp(6 * drand48() - 3) : 1;
        for (int plane = 0; plane < 8; plane++)
            messages[plane / 4][plane % 4][i] = 1;
    }
    for (int sample = 0; sample < SAMPLES; sample++) {
        const double began = now();
        if (flood(messages[sample % 2], messages[1 - sample % 2]) == 0)
            return 1;
        printf("%g\n", now() - began);
    }
    return 0;
}

static int time_strtod(const char *path) {
    char *text = NULL;
    FILE *file = fopen(path, "r");
    if (!file)
        return 1;
    const int failed = getdelim(&text, &(size_t){0}, '\0', file) < 7;
    for (int sample = 0; sample < 3 && !failed; sample++) {
        const double began = now();
        for (char *at = NULL, *next = text + 6; next != at;)
            strtod(at = next, &next); /* past MARKOV */
        printf("%g\n", now() - began);
    }
    free(text);
    fclose(file);
    return failed;
}

int main(int count, char **words) {
    return count > 1 ? time_strtod(words[1]) : time_floods();
}
