/*
 * Instruction selection: what its files share.
 *
 * Each register remembers the operation that made it. Saturation, predication and conditions emit
 * that operation again in the form that they want, and the first one goes as dead code.
 */
#pragma once

#include "compiler/nv50/compile.h"
#include "compiler/passes/range.h"

enum nv50_value_kind {
    NV50_NO_VALUE,
    NV50_IN_REGISTER,
    NV50_IN_INPUT,
    NV50_UNIFORM,
    NV50_IN_TABLE, /* the constant at (register << shift) bytes from `word` */
};

/* One word, with modifiers that its readers apply. A boolean is 0 or ~0. */
struct nv50_value {
    uint32_t number; /* a virtual register, an input's word, or a step */
    uint16_t word;
    uint8_t kind, shift;
    bool negate, absolute, invert;
    uint8_t half; /* enum nv50_half */
    bool sole;    /* nothing else reads it */
    bool last;    /* nothing later in the text does */
};

#define NV50_NONE ((struct nv50_value){0})

struct nv50_operation {
    uint8_t opcode; /* NV50_NOP if there is none */
    uint8_t compare, function, round, type, is_signed;
    bool saturate, exact;
    struct nv50_value sources[3];
};

enum { NV50_NEVER = 0, NV50_IS_ZERO = 2, NV50_NOT_ZERO = 5 };
enum nv50_compare { NV50_LESS = 1, NV50_EQUAL = 2, NV50_GREATER = 4, NV50_UNORDERED = 8 };

/* Accepts NULL. */
static inline bool nv50_is_comparison(const struct nv50_operation *operation)
{
    return operation && (operation->opcode == NV50_SET || operation->opcode == NV50_FLOAT_SET);
}

static inline void nv50_invert_comparison(struct nv50_operation *comparison)
{
    comparison->compare ^= NV50_LESS | NV50_EQUAL | NV50_GREATER |
                           (comparison->opcode == NV50_FLOAT_SET ? NV50_UNORDERED : 0);
}

struct nv50_condition {
    uint32_t flags; /* a virtual register, unless the code is NV50_ALWAYS or NV50_NEVER */
    uint8_t code;
};

static inline struct nv50_condition nv50_opposite(struct nv50_condition condition)
{
    return (struct nv50_condition){condition.flags, NV50_ALWAYS - condition.code};
}

/* A value that some register holds in another form. */
struct nv50_holding {
    struct nv50_value value;
    uint32_t detail; /* the register of a copy, a condition's code, or an address's offset */
    uint32_t time;   /* of its last use */
};

enum { NV50_HELD_COPIES = 24 };

struct nv50_held {
    struct nv50_holding flags[NV50_FLAG_REGISTERS], addresses[NV50_ADDRESS_REGISTERS];
    struct nv50_holding copies[NV50_HELD_COPIES];
};

/* What is known of one instruction of the IR. */
struct nv50_selected {
    struct nv50_value values[4];
    uint32_t reads[4];               /* so far */
    uint32_t lookups[4];             /* how many of all the reads are those of a lookup */
    uint32_t arrival;                /* of a parameter or result: the register that jumps write */
    struct nv50_block *again, *exit; /* of a loop, and of either construct */
};

struct nv50_selector {
    struct nv50_context *context;
    struct compiler_tesla_code *code;
    struct backend_program *program;
    struct backend_uniforms *uniforms;
    struct nv50_selected *selected; /* by index, as the next two */
    uint32_t (*uses)[4];
    const uint8_t *spreads;
    struct pass_ranges ranges;

    struct nv50_block *block;
    unsigned loop_depth, stack_depth;
    uint32_t time; /* instructions so far */
    bool exact;    /* the instruction of the IR that is being selected */
    UTIL_ARRAY(struct nv50_definition {
        struct nv50_operation operation;
        const struct nv50_block *block;
    })
    definitions;                         /* by register */
    uint32_t first_flags, first_address; /* virtual registers */
    struct nv50_held held;

    struct nv50_array *arrays;                 /* by variable */
    uint8_t input_words[IR_MAX_PORTS][4];      /* where the hardware has each component */
    uint8_t output_words[IR_MAX_PORTS][4];     /* of a geometry program */
    uint8_t system_words[IR_SYSTEM_COUNT][4];  /* as the inputs */
    struct nv50_value inverse_w, w[2], thread; /* `w` is at the centre and at the centroid */
    struct nv50_value outputs[IR_MAX_PORTS][4];
};

/* select.c */

struct nv50_value nv50_read(struct nv50_selector *selector, struct ir_ref ref, unsigned channel);
struct nv50_block *nv50_new_block(const struct nv50_selector *selector);
void nv50_enter(struct nv50_selector *selector, struct nv50_block *block);
/* The current block pushes `meeting`, until nv50_meet() enters that. */
void nv50_push(struct nv50_selector *selector, enum nv50_opcode push, struct nv50_block *meeting);
void nv50_meet(struct nv50_selector *selector, struct nv50_block *meeting);
/* Ends the block. Threads for which the condition holds go to `taken`. */
void nv50_branch(struct nv50_selector *selector, struct nv50_condition condition,
                 struct nv50_block *taken, struct nv50_block *other);

/* operands.c: values, and instructions whose operands are legal. */

static inline struct nv50_value nv50_in_register(uint32_t number)
{
    return (struct nv50_value){.number = number, .kind = NV50_IN_REGISTER};
}

static inline struct nv50_value nv50_uniform(uint32_t step)
{
    return (struct nv50_value){.number = step, .kind = NV50_UNIFORM};
}

static inline struct nv50_value nv50_negated(struct nv50_value value)
{
    value.negate = !value.negate;
    return value;
}

static inline bool nv50_is_modified(struct nv50_value value)
{
    return value.negate || value.absolute || value.invert;
}

bool nv50_same_value(struct nv50_value a, struct nv50_value b);
struct nv50_value nv50_integer(struct nv50_selector *selector, uint32_t bits);
struct nv50_value nv50_float(struct nv50_selector *selector, float value);
bool nv50_is_number(const struct nv50_selector *selector, struct nv50_value value, uint32_t *bits);
struct nv50_value nv50_driver_value(struct nv50_selector *selector, unsigned which);
/* Arithmetic on uniform values without modifiers, which the CPU does. `b` may be NV50_NONE. */
struct nv50_value nv50_on_cpu(struct nv50_selector *selector, enum ir_op op, struct nv50_value a,
                              struct nv50_value b);

uint32_t nv50_new_register(struct nv50_selector *selector);
/* Consecutive registers, aligned as the units that read or write several want them. */
struct backend_span nv50_new_group(struct nv50_selector *selector, unsigned count);
/* Appends an instruction with no operands. */
struct nv50_node *nv50_append(struct nv50_selector *selector, enum nv50_opcode opcode);
/* Appends the operation, after whatever its operands need, with no result. */
struct nv50_node *nv50_append_operation(struct nv50_selector *selector,
                                        struct nv50_operation operation);
/* Gives the instruction a new register as its result. */
struct nv50_value nv50_define(struct nv50_selector *selector, struct nv50_node *node);
/* Call it once the node has its result, which the other threads keep. */
void nv50_predicate(struct nv50_node *node, struct nv50_condition condition);

struct nv50_value nv50_emit(struct nv50_selector *selector, struct nv50_operation operation);
#define NV50_COMPUTE(selector, name, ...)                                                          \
    nv50_emit(selector, (struct nv50_operation){NV50_##name, .sources = {__VA_ARGS__}})

/* What made the value's register, or NULL. The value's modifiers are not in it. */
const struct nv50_operation *nv50_definition(const struct nv50_selector *selector,
                                             struct nv50_value value);
/* The same, but only if emitting it again here leaves the first one dead. */
const struct nv50_operation *nv50_movable_definition(const struct nv50_selector *selector,
                                                     struct nv50_value value);
/* One operation that gives the value, modifiers and all. */
struct nv50_operation nv50_operation_for(struct nv50_selector *selector, struct nv50_value value);
/* The value with no modifiers, and the value in a register. */
struct nv50_value nv50_plain(struct nv50_selector *selector, struct nv50_value value);
struct backend_span nv50_register_of(struct nv50_selector *selector, struct nv50_value value);
void nv50_copy(struct nv50_selector *selector, uint32_t to, struct nv50_value value);

/* The entry that holds the value with this detail, or else the oldest, which is then not `found`.
 */
struct nv50_holding *nv50_find_holding(struct nv50_selector *selector, struct nv50_holding *entries,
                                       unsigned count, struct nv50_value value,
                                       const uint32_t *detail, bool *found);
/* An address register with (index << shift) + offset. The index may be NV50_NONE. */
struct backend_span nv50_address(struct nv50_selector *selector, struct nv50_value index,
                                 unsigned shift, uint32_t offset);
void nv50_set_address(struct nv50_node *node, unsigned operand, struct backend_span address);

/* select_conditions.c */

/* It holds until NV50_FLAG_REGISTERS - 1 further conditions have been made. */
struct nv50_condition nv50_condition(struct nv50_selector *selector, struct nv50_value boolean);
/* A condition register for the caller's own use, on the same terms. */
uint32_t nv50_scratch_flags(struct nv50_selector *selector);
struct nv50_value nv50_compare(struct nv50_selector *selector, enum ir_op op, struct nv50_value a,
                               struct nv50_value b);
struct nv50_value nv50_choose(struct nv50_selector *selector, struct nv50_value boolean,
                              struct nv50_value if_true, struct nv50_value if_false);

/* select_arithmetic.c */
struct nv50_value nv50_select_arithmetic(struct nv50_selector *selector,
                                         const struct ir_instr *instr, unsigned channel);
struct nv50_value nv50_logic(struct nv50_selector *selector, enum nv50_logic function,
                             struct nv50_value a, struct nv50_value b);
/* The element, clamped as unsigned to `last`. */
struct nv50_value nv50_clamped_index(struct nv50_selector *selector, struct ir_ref element,
                                     uint32_t last);

/* select_arrays.c */
void nv50_plan_arrays(struct nv50_selector *selector);
/* Clears what this instruction of main, or one inside it, could read before anything wrote it. */
void nv50_clear_new_arrays(struct nv50_selector *selector, const struct ir_instr *instr);
void nv50_select_variable(struct nv50_selector *selector, const struct ir_instr *instr);
void nv50_select_table_load(struct nv50_selector *selector, const struct ir_instr *instr);

/* select_inputs.c */
void nv50_declare_inputs(struct nv50_selector *selector);
struct nv50_value nv50_select_input(struct nv50_selector *selector, const struct ir_instr *instr,
                                    unsigned channel);

/* select_outputs.c */
void nv50_declare_geometry(struct nv50_selector *selector);
void nv50_select_store(struct nv50_selector *selector, const struct ir_instr *instr);
void nv50_select_outputs(struct nv50_selector *selector);

/* select_compute.c */
void nv50_declare_compute(struct nv50_selector *selector);
struct nv50_value nv50_select_grid_value(struct nv50_selector *selector, enum ir_system_value which,
                                         unsigned axis);
/* Any operation from BUFFER_LOAD to MEMORY_BARRIER. */
void nv50_select_memory(struct nv50_selector *selector, const struct ir_instr *instr);

/* select_texture.c */
void nv50_count_arguments(struct nv50_selector *selector);
void nv50_select_texture(struct nv50_selector *selector, const struct ir_instr *instr);
struct nv50_value nv50_select_derivative(struct nv50_selector *selector,
                                         const struct ir_instr *instr, unsigned channel);
