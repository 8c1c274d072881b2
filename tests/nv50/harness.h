/* Runs compiled code on the virtual Tesla's shader processor, set up as a driver would. */
#pragma once

#include "compiler/compiler.h"
#include "compiler/ir/ir.h"
#include "tools/vgpu/tesla/shader.h"

enum { HARNESS_PORTS = 16, HARNESS_EMITTED = 16, HARNESS_BUFFER_WORDS = 1024 };

typedef union ir_scalar harness_ports[HARNESS_PORTS][4];

struct harness {
    const char *model;
    struct compiler_uniforms uniforms;
    unsigned lanes;
    /* By a port's index: each thread's attributes or varyings. Every primitive of a geometry
     * program has the first few as its vertices. Quad q starts at pixel (2q, 0), and w is 2
     * throughout. */
    harness_ports inputs[TESLA_LANES];
    bool back_facing;
    void (*bind_textures)(struct tesla_program *program);

    /* A compute program runs one block, at this place in this grid, on buffer 0. */
    uint16_t block_id[3], grid_size[3];
    uint32_t buffer[HARNESS_BUFFER_WORDS], buffer_bytes;

    uint32_t discarded;
    uint64_t executed;
    /* What the last thread of a geometry program emitted: each vertex's results, or none for the
     * end of a strip. */
    unsigned emitted_count;
    struct harness_vertex {
        bool ends_strip;
        union ir_scalar results[TESLA_RESULTS];
    } emitted[HARNESS_EMITTED];
};

uint8_t harness_chipset(const char *model);

/* Returns NULL, or the rule that the code broke. If HARNESS_LISTING is set, it prints the code. */
const char *harness_run(struct harness *harness, const struct compiler_tesla_code *code);

/* One component of an output of the last run. For a geometry program, `lane` is an emitted vertex.
 */
union ir_scalar harness_output(const struct harness *harness,
                               const struct compiler_tesla_code *code, enum ir_semantic semantic,
                               unsigned index, unsigned component, unsigned lane);
