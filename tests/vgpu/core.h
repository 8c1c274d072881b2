/* Runs machine code on the virtual Adreno's shader processor, in this process. */
#pragma once

#include "tools/vgpu/adreno/shader.h"

struct core_run {
    const char *model;
    enum msm_stage stage;
    const uint64_t *code;
    size_t code_count;
    const void *constants;
    unsigned constant_count; /* in words */
    unsigned footprint[2];   /* full and half registers declared, in vectors */
    unsigned lanes;          /* 1 to 64; whole quads for fragments */

    /* By adreno_slot(). The registers hold the inputs before the run, and everything after it. */
    struct adreno_set inputs, outputs;
    adreno_lanes registers[ADRENO_SLOTS];

    /* Of fragments: the corners of each quad's triangle. A flat varying comes from the last. */
    struct adreno_vertex corners[ADRENO_LANES / 4][3];
    bool flat[ADRENO_VARYINGS];

    /* Optional: sets up textures, through adreno_thread's `textures` and `samplers`. */
    void (*prepare)(struct core_run *run, struct adreno_thread *thread);

    uint64_t survivors; /* the lanes that were not killed */
    uint64_t executed;
};

/* Returns NULL, or the violation, which lasts until the next call. Not for several threads. */
const char *core_execute(struct core_run *run);
