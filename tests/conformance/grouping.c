/* Solvers of interactions, with two layers. */
#include "conformance/checks.h"

enum { MOST_FEATURES = 2 * SMALL };

static const double ROUNDING = 1e-4; /* of an objective, which adds up a hundred floats */

static double objective_of(const interaction *f, const int32_t *labels) {
    float row[MOST_FEATURES];
    double sum = 0;
    for (size_t i = 0; i < f->features; i++) {
        interaction_row(f, i, row);
        for (size_t j = 0; j < i; j++)
            sum += labels[i] == labels[j] ? row[j] : 0;
    }
    return sum;
}

typedef struct {
    int32_t labels[MOST_FEATURES];
    double objective;
} found_groups;

/* The objective must be that of the labels. In a stable state of the CLM each feature is in the
 * layer that gives it most support (Wersing, Steil and Ritter), so no single move may gain. */
static found_groups group(const subject *one, const settle_model *model, uint32_t seed) {
    const interaction *f = &model->affinity;
    settle_result *result =
        solved(one->device, model, one->class->name, "%s,seed=%u", one->variant, seed);
    found_groups out = {.objective = number_of(result, "objective")};
    memcpy(out.labels, result_data(result, "labels"), f->features * sizeof *out.labels);
    result_free(result);
    assert_near(out.objective, objective_of(f, out.labels), ROUNDING, one->name);
    for (size_t i = 0; i < f->features; i++) {
        assert_in_range(out.labels[i], 0, 1);
        found_groups moved = out;
        moved.labels[i] ^= 1;
        if (is_fixed(f, i))
            assert_int_equal(out.labels[i], f->fixed[i]);
        else
            assert_at_most(objective_of(f, moved.labels), out.objective + ROUNDING, one->name);
    }
    return out;
}

static double best_objective(const interaction *f) {
    double best = -INFINITY;
    for (uint32_t split = 0; split < 1U << SMALL; split++) {
        int32_t labels[SMALL];
        for (size_t i = 0; i < SMALL; i++)
            labels[i] = (int32_t)(split >> i & 1);
        best = fmax(best, objective_of(f, labels));
    }
    return best;
}

/* With no signs flipped the groups are plain, and must be found. */
void check_on_interactions(const subject *one) {
    for (uint32_t seed = 0; seed < 2 * SEEDS; seed++) {
        const bool plain = seed < SEEDS;
        settle_model *model = make(
            (recipe){SYNTHETIC_GROUPS, SMALL, 0, 2, plain ? 0 : 0.2, "layers=2", .seed = seed});
        const double found = group(one, model, seed).objective;
        if (plain)
            assert_near(found, best_objective(&model->affinity), ROUNDING, one->name);
        settle_model_free(model);
    }
}

/* Two halves of SMALL features, which nothing joins. Within one, features of the same parity
 * attract and others repel, by 1 to 1.3. However they are split, one of the fewer then gains by
 * joining the rest, since 3 x 1.3 < 4. So there is one stable grouping, and answers must agree. */
static float planted(uint32_t a, uint32_t b) {
    const float size = 1 + 0.3F * random_uniform(a * b, a + b);
    return a == b || a / SMALL != b / SMALL ? 0 : a % 2 == b % 2 ? size : -size;
}

/* Four features are held where they belong and one where it does not, which leaves one stable
 * grouping too. Ties of this weight between them outweigh all their others. */
static const float HELD_IN[SMALL] = {0, 1, 0, 1, 1, -1, -1, -1}, TIE = 5;

static float tied(uint32_t a, uint32_t b) {
    const bool has_tie = a != b && HELD_IN[a] >= 0 && HELD_IN[b] >= 0;
    return planted(a, b) + (!has_tie ? 0 : HELD_IN[a] == HELD_IN[b] ? TIE : -TIE);
}

static found_groups group_some(const subject *one, float (*weight)(uint32_t, uint32_t),
                               const uint32_t *features, size_t count, const float *fixed) {
    float matrix[MOST_FEATURES * MOST_FEATURES];
    for (size_t i = 0; i < count * count; i++)
        matrix[i] = weight(features[i / count], features[i % count]);
    settle_model *model = model_of(
        "matrix", "layers=2",
        (settle_array[]){{"file", SETTLE_FLOAT32, 2, {count, count}, matrix},
                         {fixed ? "fixed" : NULL, SETTLE_FLOAT32, 1, {count}, (void *)fixed},
                         {0}});
    const found_groups out = group(one, model, 1);
    settle_model_free(model);
    return out;
}

static void check_same_groups(const found_groups *whole, const found_groups *part,
                              const uint32_t *features, size_t count) {
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if (features[i] / SMALL == features[j] / SMALL)
                assert_int_equal(part->labels[i] == part->labels[j],
                                 whole->labels[features[i]] == whole->labels[features[j]]);
}

void check_properties_of_groups(const subject *one) {
    uint32_t all[MOST_FEATURES], mixed[MOST_FEATURES];
    for (uint32_t i = 0; i < MOST_FEATURES; i++)
        all[i] = mixed[i] = i;
    shuffle(mixed, MOST_FEATURES, 1);
    const found_groups whole = group_some(one, planted, all, MOST_FEATURES, NULL),
                       renumbered = group_some(one, planted, mixed, MOST_FEATURES, NULL);
    check_same_groups(&whole, &renumbered, mixed, MOST_FEATURES);
    assert_near(renumbered.objective, whole.objective, ROUNDING, one->name);

    const found_groups held = group_some(one, planted, all, SMALL, HELD_IN),
                       by_ties = group_some(one, tied, all, SMALL, NULL);
    check_same_groups(&held, &by_ties, all, SMALL);

    const found_groups first = group_some(one, planted, all, SMALL, NULL),
                       second = group_some(one, planted, all + SMALL, SMALL, NULL);
    check_same_groups(&whole, &first, all, SMALL);
    check_same_groups(&whole, &second, all + SMALL, SMALL);
    assert_near(first.objective + second.objective, whole.objective, ROUNDING, one->name);
}
