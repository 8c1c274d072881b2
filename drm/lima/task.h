/* What the kernel writes to the GPU's registers for one of its jobs. A capture holds this. */
#pragma once

#include "drm/lima/description.h"

enum { LIMA_MAX_PROCESSORS = 8, LIMA_WRITE_BACKS = 3 };

struct lima_task {
    uint32_t pipe;
    uint32_t frame[LIMA_MAX_WORDS];
    uint32_t write_backs[LIMA_WRITE_BACKS][LIMA_WRITE_BACK_WORDS];
    uint32_t processors, use_dlbu;
    uint32_t dlbu[LIMA_DLBU_WORDS];
    uint32_t streams[LIMA_MAX_PROCESSORS], stacks[LIMA_MAX_PROCESSORS];
};
