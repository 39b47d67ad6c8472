/* CLM = operator x dynamics. An operator computes F = f Z, and the dynamics see nothing else
 * of f. */
#ifndef SETTLE_SOLVERS_CLM_OPERATOR_H
#define SETTLE_SOLVERS_CLM_OPERATOR_H

#include "clm/clm_shared.h"
#include "device/workspace.h"
#include "model/interaction.h"

typedef struct clm_operator clm_operator;

struct clm_operator {
    const char *name;
    const interaction *f;
    workspace *work;
    shape form;
    slab rows; /* of f, and of F: those that this rank works out */
    uint32_t pitch, columns;
    uint32_t room;        /* the columns that Z and F must have room for */
    const buffer *halted; /* while its first word is set, a product may be skipped */

    /* Once, after the buffers are allocated. */
    bool (*load)(clm_operator *self, settle_error *error);
    /* `columns` is self->columns, or 1. */
    void (*multiply)(clm_operator *self, buffer z, buffer product, uint32_t columns);
    /* The largest sum of one of its rows' positive entries; NULL for an operator without rows. */
    bool (*positive_bound)(clm_operator *self, buffer scratch, double *bound, settle_error *error);
};

/* Each takes the fields of `common` above the functions, and plans its buffers. */
clm_operator *dense_operator_new(const clm_operator *common, pool *owner, bool use_clblast,
                                 settle_error *error);
clm_operator *sparse_operator_new(const clm_operator *common, pool *owner, settle_error *error);
clm_operator *image_operator_new(const clm_operator *common, pool *owner, settle_error *error);

/* For a sparse f too large for a CPU's cache. Several columns must be of a Z from 0 to 1, which it
 * rounds to 255ths. */
clm_operator *panel_operator_new(const clm_operator *common, pool *owner, settle_error *error);
bool panels_suit(const clm_operator *common);

/* What the two sparse operators share. */
bool sparse_positive_bound(clm_operator *base, buffer scratch, double *bound, settle_error *error);
void sparse_plan_masses(const clm_operator *common, buffer *out, pool *owner);

image_layout image_layout_of(const image_affinity *image);

#endif
