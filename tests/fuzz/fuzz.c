/* A libFuzzer target for each parser; SETTLE_FUZZ names the one to run. seeds/ has their
 * seeds. */
#include "base/numbers.h"
#include "config/expand.h"
#include "io/alist.h"
#include "io/fg.h"
#include "io/matrix.h"
#include "io/uai.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void config(const char *path, pool *memory, settle_error *error) {
    (void)memory;
    settle_experiment *experiment = settle_experiment_open(path, error);
    if (experiment)
        experiment_expand(experiment, error);
    settle_experiment_free(experiment);
}

static void uai(const char *path, pool *memory, settle_error *error) {
    uai_read(path, &(factor_graph){0}, memory, &(warning_list){.owner = memory}, error);
}
static void fg(const char *path, pool *memory, settle_error *error) {
    fg_read(path, &(factor_graph){0}, memory, &(warning_list){.owner = memory}, error);
}
static void picture(const char *path, pool *memory, settle_error *error) {
    image_read(path, &(image){0}, memory, error);
}

static void observations(const char *path, pool *memory, settle_error *error) {
    factor_graph graph;
    double marginals[12];
    graph_init(&graph, memory, 4, NULL, 3, error);
    evidence_read(path, &graph, &(evidence){0}, memory, NULL, error);
    graph.labels = (uint32_t[]){0, 1, 5, 9};
    likelihoods_read(path, &graph, error);
    query_file_read(path, &graph, &(uint32_t *){NULL}, &(size_t){0}, memory, error);
    marginals_read(path, &graph, marginals, error);
}

static void alist(const char *path, pool *memory, settle_error *error) {
    code_model code;
    if (alist_read(path, &code, memory, error) && code_transpose(&code, memory, error))
        code_rank(&code, &(uint32_t){0}, error);
}

static void npy(const char *path, pool *memory, settle_error *error) {
    ndarray array;
    if (npy_read(path, &array, memory, error) && ndarray_check_finite(&array, error))
        ndarray_to_floats(&array, pool_array(memory, float, array.count));
}

static void use_matrix(matrix_file file, settle_error *error) {
    interaction f = {0};
    if (!file.dense && file.size < 100000)
        interaction_from_pairs(&f, file.owner, file.size, file.pairs, file.pair_count, file.meaning,
                               &(matrix_losses){0}, error);
}

static void mtx(const char *path, pool *memory, settle_error *error) {
    matrix_file file = {.owner = memory};
    if (matrix_market_read(path, &file, error))
        use_matrix(file, error);
}

static void csv(const char *path, pool *memory, settle_error *error) {
    for (table_form form = TABLE_UNKNOWN; form <= TABLE_EDGES; form++) {
        matrix_file file = {.owner = memory, .warnings = &(warning_list){.owner = memory}};
        if (matrix_table_read(path, form, (edge_columns){0}, &file, error))
            use_matrix(file, error);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct {
        const char *name;
        void (*parse)(const char *path, pool *memory, settle_error *error);
    } targets[] = {{"config", config},
                   {"uai", uai},
                   {"fg", fg},
                   {"image", picture},
                   {"evidence", observations},
                   {"alist", alist},
                   {"npy", npy},
                   {"mtx", mtx},
                   {"table", csv}};
    const char *wanted = getenv("SETTLE_FUZZ");
    size_t target = 0;
    while (wanted && target < COUNT_OF(targets) && !same(targets[target].name, wanted))
        target++;
    const int file = memfd_create("input", 0);
    if (!wanted || target == COUNT_OF(targets) || write(file, data, size) != (ssize_t)size)
        abort();
    char path[64];
    pool memory = {0};
    settle_error error = {0};
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    targets[target].parse(path, &memory, &error);
    pool_free(&memory);
    close(file);
    return 0;
}
