/* The steps from the IR to machine code. compile.c has their order. All run under a guard. */
#pragma once

#include "compiler/api/tesla.h"
#include "compiler/backend/program.h"
#include "compiler/backend/uniforms.h"
#include "compiler/nv50/isa.h"

/* A register of the last file is a result of the stage, and is not allocated. */
enum nv50_file { NV50_GENERAL_FILE, NV50_FLAGS_FILE, NV50_ADDRESS_FILE, NV50_RESULT_FILE };

enum {
    NV50_FLAG_REGISTERS = 4,
    NV50_ADDRESS_REGISTERS = 4,
    NV50_NEAR_CONSTANTS = 128, /* the words that an operand reaches */
    NV50_FEWEST_REGISTERS = 4,
    /* Entries of a result map that need no result: the floats 0 and, in the next entry, 1. */
    NV50_VERTEX_ZERO = 0x40,
    NV50_GEOMETRY_ZERO = 0x80,
    NV50_POINT_COORD = IR_SEMANTIC_COUNT, /* as a varying's semantic */
};

/* Sources 0 to 2 are the operands' registers, or the address registers of their memory. */
enum { NV50_FLAGS_SOURCE = 3, NV50_KEPT_SOURCE };

enum nv50_half { NV50_WHOLE, NV50_LOW_HALF, NV50_HIGH_HALF };

struct nv50_operand {
    enum {
        NV50_NO_OPERAND,
        NV50_REGISTER_OPERAND,
        NV50_ZERO_OPERAND, /* a register past those declared */
        NV50_INPUT_OPERAND,
        NV50_STEP_OPERAND,     /* of the recipe: an immediate, or a word that is near */
        NV50_CONSTANT_OPERAND, /* a word from an address register */
        NV50_ADDRESS_OPERAND,  /* with the instruction's OFFSET */
    } kind : 8;
    enum nv50_half half : 8;
    uint32_t number;
};

/* Until nv50_assemble(), the machine instruction has no size, registers or operands. Every node has
 * a long form. */
struct nv50_node {
    struct backend_instr base;
    struct nv50_operand operands[3];
    enum nv50_half result_half;
    struct nv50_block *target;
    struct nv50_instruction machine;
};

struct nv50_block {
    struct backend_block base;
    /* At its end, the place where its threads will meet again goes on the stack. */
    struct nv50_block *meeting;
    enum nv50_opcode push; /* JOIN_AT or BREAK_AT */
    bool joins;
    bool splits;           /* its branch parts the threads, even if both ways lead to one place */
    bool breaks[2];        /* the edge to this successor is a break */
    uint32_t predecessors; /* and pushes that name it */
    uint32_t position;     /* of its first instruction */
};

static inline struct nv50_node *nv50_node(const struct backend_instr *instr)
{
    return UTIL_CONTAINER(instr, struct nv50_node, base);
}

static inline struct nv50_block *nv50_block(const struct backend_block *block)
{
    return UTIL_CONTAINER(block, struct nv50_block, base);
}

struct nv50_code {
    struct compiler_tesla_code public;
    struct backend_recipe recipe;
    uint32_t *words;            /* for a start of 0 */
    UTIL_ARRAY(uint32_t) jumps; /* the first word of each instruction that has a target */
    struct util_arena *arena;
};

/* One attempt at one stage. */
struct nv50_context {
    struct util_arena *arena;
    const struct compiler_tesla_key *key;
    const struct ir_shader *shader; /* lowered */
    unsigned level;
    bool affine;      /* every vertex has a w of 1, so nothing needs perspective */
    bool is_last;     /* its vertices go to the rasteriser */
    bool uses_halves; /* which only the first 64 registers have */
    struct backend_uniforms uniforms;
    uint32_t fixed_words; /* of the recipe, which must keep their places */
    uint32_t array_bytes; /* of local memory, before what is spilled */
    struct backend_program program;
    struct backend_target target;
    UTIL_ARRAY(struct nv50_node *) nodes; /* the whole code, once it is laid out */
    struct nv50_code *code;
};

struct nv50_code *nv50_compile(const struct compiler_program *program,
                               const struct compiler_tesla_key *key,
                               const struct compiler_options *options);

/* Leaves scalar IR, in the operations that nv50_select() knows. */
void nv50_lower(struct ir_shader *shader, const struct compiler_tesla_key *key, unsigned level,
                const struct compiler_options *options);
/* Leaves lookups whose coordinates are the hardware's arguments. Only a comparison with three
 * coordinates keeps its gradients. */
bool nv50_lower_textures(struct ir_shader *shader, const struct compiler_tesla_key *key);

/* Fills the context's program, and what the code says of the stage's interface. */
void nv50_select(struct nv50_context *context);

/* After coalescing: a vertex program's instructions write its results themselves where they can. */
void nv50_forward_results(struct nv50_context *context);

/* Predicates short branches, straightens the jumps, and fills `nodes`. */
void nv50_lay_out(struct nv50_context *context);

/* Numbers the operands, chooses the sizes and encodes. */
void nv50_assemble(struct nv50_context *context);

/* An instruction with no operands, in no block. */
struct nv50_node *nv50_node_create(struct util_arena *arena, enum nv50_opcode opcode);
void nv50_set_register(struct nv50_node *node, unsigned operand, struct backend_span span);
