/* A kernel cannot take an offset, so a part of a buffer gets a stand-in for the launch: a
 * sub-buffer if the device allows one there, else a copy. */
#ifndef SETTLE_DEVICE_LOAN_H
#define SETTLE_DEVICE_LOAN_H

#include "device/workspace.h"

typedef struct {
    buffer part, stand_in;
    bool copied;
} loan;

loan buffer_lend(workspace *work, buffer part);
void buffer_take_back(workspace *work, loan lent);

#endif
