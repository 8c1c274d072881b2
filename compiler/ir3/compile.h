/* The steps from the IR to machine code. compile.c has their order. All run under a guard. */
#pragma once

#include "compiler/api/adreno.h"
#include "compiler/backend/program.h"
#include "compiler/backend/uniforms.h"
#include "compiler/ir3/isa.h"

enum ir3_file { IR3_FULL_FILE, IR3_HALF_FILE, IR3_ADDRESS_FILE, IR3_PREDICATE_FILE };
enum ir3_queue { IR3_NO_QUEUE, IR3_QUEUE_SS, IR3_QUEUE_SY };

/* Sources 0 to 2 are the machine's. A relative operand's span is all that it may reach. */
enum { IR3_ADDRESS_SOURCE = 3 };

/* Until ir3_assemble(), a register operand has no number, and a constant's is a step. */
struct ir3_node {
    struct backend_instr base;
    struct ir3_instruction machine;
};

static inline struct ir3_node *ir3_node(const struct backend_instr *instr)
{
    return UTIL_CONTAINER(instr, struct ir3_node, base);
}

/* Where the varyings are, for both stages and every variant. */
struct ir3_varyings {
    unsigned count, locations;
    struct ir3_varying {
        uint8_t semantic, index; /* IR_SEMANTIC_COUNT for the point coordinate */
        uint8_t location, components;
    } items[COMPILER_ADRENO_VARYINGS];
};

/* A field of the result that receives the place of an input or output. */
struct ir3_binding {
    struct compiler_adreno_registers *registers;
    bool is_output;
    uint32_t index; /* in the program's inputs or outputs */
};

/* One attempt at one stage. */
struct ir3_context {
    struct util_arena *arena;
    const struct compiler_adreno_key *key;
    const struct ir_shader *shader; /* lowered */
    const struct ir3_varyings *varyings;
    /* Constants are scarce: arithmetic on uniforms stays in the shader, and numbers in its code. */
    bool frugal;
    struct backend_uniforms uniforms;
    struct backend_program program;
    UTIL_ARRAY(struct ir3_binding) bindings;
    struct compiler_adreno_code *code;
};

struct ir3_code {
    struct compiler_adreno_code public;
    struct backend_recipe recipe;
    struct util_arena *arena;
};

struct ir3_code *ir3_compile(const struct compiler_program *program,
                             const struct compiler_adreno_key *key,
                             const struct compiler_options *options);

void ir3_place_varyings(struct util_arena *arena, const struct compiler_program *program,
                        struct ir3_varyings *varyings);
/* Returns NULL if there is none. */
const struct ir3_varying *ir3_find_varying(const struct ir3_varyings *varyings, unsigned semantic,
                                           unsigned index);

/* Leaves scalar IR, in the operations that ir3_select() knows. */
void ir3_lower(struct ir_shader *shader, unsigned generation, unsigned level,
               const struct compiler_options *options);

/* Fills the context's program and bindings, and what the code says of samplers and varyings. */
void ir3_select(struct ir3_context *context);

unsigned ir3_delay(const struct backend_instr *producer, const struct backend_instr *consumer,
                   unsigned source);

/* Straightens the jumps, drops the blocks that nothing reaches, and ends each block with the
 * instructions that its edges need. A branch's `offset` is then the index of its target. */
void ir3_finish_flow(struct ir3_context *context);

/* Adds the nops, waits and marks that allocated code needs to run correctly. */
void ir3_resolve_hazards(struct ir3_context *context);

/* Numbers the operands, joins repeats and nops, and encodes into `arena`. Returns false if the
 * constants do not fit. */
bool ir3_assemble(struct ir3_context *context, struct util_arena *arena);

/* An instruction with no operands, in no block. */
struct ir3_node *ir3_node_create(struct util_arena *arena, enum ir3_opcode opcode);
