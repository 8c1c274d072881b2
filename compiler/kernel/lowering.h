/* What the files that build a kernel share. */
#pragma once

#include "compiler/ir/builder.h"
#include "compiler/kernel/kernel.h"

#define KERNEL_INT IR_TYPE(IR_INT, 1)
#define KERNEL_FLOAT IR_TYPE(IR_FLOAT, 1)
#define KERNEL_POINTER IR_TYPE(IR_POINTER, 1)

/* Which word of a vertex's varyings holds each component of a port, or -1. */
struct kernel_varyings {
    unsigned word_count, port_count;
    struct ir_port ports[IR_MAX_PORTS];
    int16_t words[IR_MAX_PORTS][4];
};

void kernel_find_varyings(const struct compiler_program *program, struct kernel_varyings *varyings);
int kernel_varying_word(const struct kernel_varyings *varyings, struct ir_port port,
                        unsigned component);

struct kernel_lowering {
    struct ir_shader *shader;
    const struct compiler_kernel_key *key;
    struct kernel_interface interface;
    struct kernel_varyings varyings;

    struct ir_block *stage; /* the shader's own code, until kernel_insert_stage() */
    struct ir_instr *loop;
    struct ir_builder once, each; /* before the loop, and in it */
    struct ir_ref draw, job, state, uniforms;
    struct ir_ref outputs[IR_MAX_PORTS][4]; /* what the stage stored */
};

/* A field, loaded before the loop. */
#define KERNEL_FIELD(lowering, type, pointer, structure, field)                                    \
    ir_load(&(lowering)->once, type, pointer, IR_NONE, (int32_t)offsetof(struct structure, field))

/* Gives the value of a LOAD_INPUT or LOAD_SYSTEM, built at the cursor, in any base type. */
typedef struct ir_ref kernel_input_function(void *data, struct ir_builder *builder,
                                            const struct ir_instr *instr);

/* Moves the stage to the cursor of `each`, lowers its inputs and uniforms, and fills `outputs`. */
void kernel_insert_stage(struct kernel_lowering *lowering, kernel_input_function *input,
                         void *data);

/* Some components of an output, with (0, 0, 0, 1) for those that the stage did not store. */
struct ir_ref kernel_output(struct kernel_lowering *lowering, enum ir_semantic semantic,
                            unsigned index, enum ir_base base, unsigned first, unsigned count);
bool kernel_has_output(const struct ir_shader *shader, enum ir_semantic semantic, unsigned index);

/* Both leave the cursor of `each` at the loop's end. */
void kernel_build_vertex(struct kernel_lowering *lowering);
void kernel_build_fragment(struct kernel_lowering *lowering, bool packed);

/* The first `count` components of an attribute, at a vertex's and an instance's index. */
struct ir_ref kernel_fetch(struct kernel_lowering *lowering, struct ir_builder *builder,
                           unsigned location, unsigned count, struct ir_ref vertex,
                           struct ir_ref instance);

/* Turns discards into a variable that is set at the cursor of `each`. Returns it, or NULL. */
struct ir_variable *kernel_lower_discards(struct kernel_lowering *lowering);

/* One sample of a vector of fragments. */
struct kernel_sample {
    unsigned index;
    struct ir_ref offset; /* in a plane */
    struct ir_ref back_facing;
    struct ir_ref depth;
    struct ir_ref stencil_reference; /* set if the shader wrote one */
};

/* Returns which of the covered lanes pass, and updates the tile if `write` is set. */
struct ir_ref kernel_test_depth_stencil(struct kernel_lowering *lowering,
                                        const struct kernel_sample *sample, struct ir_ref covered,
                                        bool write);

/* Blends a colour into each sample that it covers. `color` is a vector, or a packed pixel. */
void kernel_write_color(struct kernel_lowering *lowering, unsigned target, struct ir_ref color,
                        struct ir_ref offset, const struct ir_ref *covered);

/* These blend in the target's own bytes, and in floats. */
struct ir_ref kernel_blend_bytes(struct kernel_lowering *lowering,
                                 const struct compiler_color_target *target, struct ir_ref source,
                                 struct ir_ref old);
struct ir_ref kernel_blend_floats(struct kernel_lowering *lowering,
                                  const struct compiler_color_target *target, struct ir_ref source,
                                  struct ir_ref old);
