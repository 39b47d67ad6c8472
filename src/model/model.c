#include "model/model.h"

settle_model *model_new(model_kind kind, settle_error *error) {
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
