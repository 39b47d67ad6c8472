#include "model/model.h"

#include "base/system.h"

settle_model *model_new(model_kind kind, settle_error *error) {
    if (!thread_limit_check(error)) /* all work on threads starts from a model */
        return NULL;
    pool memory = {0};
    settle_model *model = pool_array(&memory, settle_model, 1);
    if (pool_ok(&memory, error))
        *model = (settle_model){
            .memory = memory,
            .kind = kind,
            .beta = 1,
            .warnings = {.owner = &model->memory},
        };
    return model;
}

size_t settle_model_size(const settle_model *model) {
    if (model->kind == MODEL_GRID)
        return grid_sites(&model->grid);
    return model->kind == MODEL_GRAPH    ? model->graph.variables
           : model->kind == MODEL_CODE   ? model->code.bits
           : model->kind == MODEL_FAULTS ? model->faults.faults
                                         : model->affinity.features;
}
