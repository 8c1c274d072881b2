/*
 * The interpreter, which defines what the IR means. It takes valid IR and only reads it, so many
 * threads may run one shader.
 *
 * Each function that runs a shader returns false if the loop budget ran out. From then on, each
 * loop that is not IR_KEEP ends at the end of its body, with any results.
 */
#pragma once

#include "compiler/ir/ir.h"

/* An iteration spends one more of IR_LOOP_BUDGET for each this many instructions, so that a long
 * body does not make the wait longer. */
enum { IR_INSTRUCTIONS_PER_ITERATION = 256 };

/* Running a kernel needs no guard and allocates nothing. `scratch` is aligned to 16 bytes. */
size_t ir_kernel_scratch_bytes(const struct ir_shader *kernel);
bool ir_run_kernel(const struct ir_shader *kernel, const void *const arguments[2], void *scratch);

enum { IR_QUAD = 4, IR_MAX_BUFFERS = 32, IR_MAX_BLOCK_THREADS = 1024 };

/* One vertex, fragment or input primitive. */
struct ir_invocation {
    /* By slot. A geometry shader's vertices follow one another, `input_count` slots to each. */
    const union ir_scalar (*inputs)[4];
    union ir_scalar system[IR_SYSTEM_COUNT][4];
    /* What the shader does not store is left as it was. */
    union ir_scalar outputs[IR_MAX_PORTS][4];
    bool discarded;
};

/* A shader in the middle of its run. */
struct ir_machine;

/* What a shader reaches outside itself. Any callback may be NULL. */
struct ir_environment {
    struct {
        const union ir_scalar (*slots)[4];
        uint32_t count; /* past it, a read gives zeros */
    } uniforms[COMPILER_MAX_UNIFORM_BUFFERS];
    struct ir_buffer {
        void *data;
        uint32_t size;
    } buffers[IR_MAX_BUFFERS];

    void *data; /* for the callbacks */
    /* Gives one active lane's result, which starts as zeros. It sees the sources of the whole quad,
     * for derivatives; those that the instruction lacks are 0. */
    void (*texture)(void *data, const struct ir_instr *instr, unsigned lane,
                    const union ir_scalar sources[IR_QUAD][IR_SOURCE_COUNT][4],
                    union ir_scalar result[4]);
    /* The vertex is the invocation's outputs. Those past `max_vertices` are dropped. */
    void (*emit_vertex)(void *data, const struct ir_invocation *invocation);
    void (*end_primitive)(void *data, const struct ir_invocation *invocation);
    /*
     * Sees each instruction that runs, with a bit for each active lane: after it has its value, but
     * before an if, loop, call or terminator takes effect. ir_receiver() says where the sources of
     * a loop or terminator will go.
     */
    void (*observe)(void *data, const struct ir_machine *machine, const struct ir_instr *instr,
                    uint32_t active);
};

/* For an observer: a component of the instruction itself, or of any value visible to it. */
union ir_scalar ir_machine_read(const struct ir_machine *machine, struct ir_ref ref,
                                unsigned component, unsigned lane);

/* These run under a guard. */

/* One to four invocations of a vertex, geometry or fragment shader, one in each lane. Fragments
 * are a quad, so derivatives need all four. */
bool ir_run(const struct ir_shader *shader, const struct ir_environment *environment,
            struct ir_invocation *invocations, unsigned count);
/* A grid of blocks, one after another. Shared memory starts as 0 in each. Fails with UTIL_LIMIT if
 * a block has more than IR_MAX_BLOCK_THREADS threads. */
bool ir_run_compute(const struct ir_shader *shader, const struct ir_environment *environment,
                    const uint32_t grid[3]);
