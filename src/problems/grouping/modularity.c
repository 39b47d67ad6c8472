#include "problems/grouping/modularity.h"

#include "base/numbers.h"

static bool refuse_negative(const settle_model *model, const matrix_file *file, size_t node,
                            settle_error *error) {
    return fail_input(error,
                      "%s: node %.80s has an edge of negative weight, which modularity does not "
                      "allow; group a signed graph by its affinities, with problem.layers \"any\"",
                      input_name(model, "file"),
                      file->names ? file->names[node]
                                  : number_text((double)(node + file->first_id)).text);
}

bool modularity_pose(settle_model *model, const matrix_file *file, const double *loops,
                     modularity_terms *out, settle_error *error) {
    interaction *f = &model->affinity;
    if (!interaction_make_sparse(f, &model->memory, error))
        return false;
    f->mass = pool_array(&model->memory, double, f->features);
    if (!pool_ok(&model->memory, error))
        return false;
    double degrees = 0, squares = 0, looped = 0;
    for (size_t i = 0; i < f->features; i++) {
        const listed_row row = interaction_listed(f, i);
        double degree = 2 * loops[i];
        bool negative = degree < 0;
        for (size_t at = 0; at < row.count; at++) {
            degree += listed_value(row, at);
            negative |= listed_value(row, at) < 0;
        }
        if (negative)
            return refuse_negative(model, file, i, error);
        f->mass[i] = degree;
        degrees += degree;
        squares += degree * degree;
        looped += loops[i];
    }
    if (!(degrees > 1e-150)) /* the squares of degrees must fit a double */
        return fail_input(error, "%s: modularity needs some edge with a weight above 1e-150",
                          input_name(model, "file"));
    const double offset = -option_number(model->options, "resolution") / degrees;
    f->offset = offset;
    *out = (modularity_terms){degrees / 2, looped + offset * squares / 2};
    return true;
}
