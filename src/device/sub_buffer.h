/* A kernel cannot take an offset, so a part of a buffer gets a stand-in for the launch: a
 * sub-buffer if the device allows one there, else a copy. */
#ifndef SETTLE_DEVICE_SUB_BUFFER_H
#define SETTLE_DEVICE_SUB_BUFFER_H

#include "device/workspace.h"

typedef struct {
    buffer part, stand_in;
    bool copied;
} sub_buffer;

sub_buffer sub_buffer_open(workspace *work, buffer part);
void sub_buffer_close(workspace *work, sub_buffer view);

#endif
