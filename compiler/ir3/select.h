/* Instruction selection: what its files share. */
#pragma once

#include "compiler/ir3/compile.h"
#include "compiler/passes/range.h"

enum ir3_value_kind { IR3_NO_VALUE, IR3_IN_REGISTER, IR3_UNIFORM };

/* One word, with modifiers that its readers apply. It has no padding, and can be a map's key. */
struct ir3_value {
    uint32_t number; /* a virtual register, or a step */
    uint16_t kind;   /* enum ir3_value_kind */
    bool negate, absolute;
};

/* What is known of one instruction of the IR. */
struct ir3_selected {
    struct ir3_value values[4];
    struct ir3_node *producer; /* of a scalar, if its last instruction may take (sat) */
    uint32_t uses;
    bool half; /* its result is in half registers */
    /* Of a parameter or result: the register that jumps write. Of an if or loop: */
    uint32_t arrival;
    struct backend_block *header, *exit;
};

struct ir3_selector {
    struct ir3_context *context;
    struct backend_program *program;
    struct backend_uniforms *uniforms;
    struct ir3_selected *selected; /* by index */
    struct pass_ranges ranges;

    struct backend_block *block;
    struct ir3_node *last;
    unsigned loop_depth;
    struct util_map copies; /* of values into registers, for each block */
    uint32_t address_register, predicate;
    struct ir3_address {
        const struct backend_block *block;
        struct ir3_value index;
        uint32_t last, shift, offset;
    } address; /* what a0 holds */

    struct backend_span *arrays; /* for each variable, one for each component */
    bool inputs_loaded;
    struct backend_span attributes[IR_MAX_PORTS], barycentrics[COMPILER_ADRENO_BARYCENTRICS];
    struct backend_span system[IR_SYSTEM_COUNT];
    struct ir3_value outputs[IR_MAX_PORTS][4];
    bool half_outputs[IR_MAX_PORTS];
};

/* operands.c: values, and instructions whose operands are legal. */

static inline struct ir3_value ir3_in_register(uint32_t number)
{
    return (struct ir3_value){.number = number, .kind = IR3_IN_REGISTER};
}

static inline struct ir3_value ir3_uniform(uint32_t step)
{
    return (struct ir3_value){.number = step, .kind = IR3_UNIFORM};
}

static inline struct ir3_value ir3_negated(struct ir3_value value)
{
    value.negate = !value.negate;
    return value;
}

struct ir3_value ir3_read(struct ir3_selector *selector, struct ir_ref ref, unsigned channel);
struct ir3_value ir3_integer(struct ir3_selector *selector, int32_t value);
struct ir3_value ir3_float(struct ir3_selector *selector, float value);
struct ir3_value ir3_driver_value(struct ir3_selector *selector, enum backend_driver_value which);
/* Arithmetic on two uniform values, which the CPU does. */
struct ir3_value ir3_combine_uniforms(struct ir3_selector *selector, enum ir_op op,
                                      struct ir3_value a, struct ir3_value b);

/* Appends an instruction with no operands. It is then `selector->last`. */
struct ir3_node *ir3_append(struct ir3_selector *selector, enum ir3_opcode opcode);
void ir3_set_result(struct ir3_selector *selector, struct ir3_node *node, struct backend_span span);
void ir3_set_source(struct ir3_selector *selector, struct ir3_node *node, unsigned source,
                    struct backend_span span);
/* Gives the instruction a new register as its result. */
struct ir3_value ir3_define(struct ir3_selector *selector, struct ir3_node *node, bool half);

/* Categories 2 to 4. The sources have the size of those that are registers. */
struct ir3_value ir3_emit_sized(struct ir3_selector *selector, enum ir3_opcode opcode, bool half,
                                const struct ir3_value sources[3]);
#define IR3_EMIT(selector, opcode, ...)                                                            \
    ir3_emit_sized(selector, opcode, false, (struct ir3_value[3]){__VA_ARGS__})

struct ir3_value ir3_convert(struct ir3_selector *selector, enum ir3_type from, enum ir3_type to,
                             struct ir3_value value);
/* Only a uniform float may differ from the register in size. */
void ir3_copy(struct ir3_selector *selector, uint32_t to, struct ir3_value value);
/* A new group with a copy of each value. */
struct backend_span ir3_gather(struct ir3_selector *selector, const struct ir3_value *values,
                               unsigned count, bool half);

/* precision.c: sets each `half`, and `half_outputs`. */
void ir3_choose_sizes(struct ir3_selector *selector);

/* select_arithmetic.c */
struct ir3_value ir3_select_arithmetic(struct ir3_selector *selector, const struct ir_instr *instr,
                                       unsigned channel);
/* Sets p0.x. Returns whether it is the opposite of the condition, which `may_invert` allows. */
bool ir3_select_predicate(struct ir3_selector *selector, struct ir_ref condition, bool may_invert);

/* select_arrays.c */
/* Clears the variables that this instruction of main, or one inside it, is the first to use. */
void ir3_clear_new_variables(struct ir3_selector *selector, const struct ir_instr *instr);
void ir3_select_variable(struct ir3_selector *selector, const struct ir_instr *instr);
void ir3_select_table_load(struct ir3_selector *selector, const struct ir_instr *instr);

/* select_interface.c */
void ir3_declare_attributes(struct ir3_selector *selector);
/* Loads one component of an input or system value. The selector must be in the first block. */
struct ir3_value ir3_select_input(struct ir3_selector *selector, const struct ir_instr *instr,
                                  unsigned channel);
void ir3_select_outputs(struct ir3_selector *selector);

/* select_texture.c */
void ir3_select_texture(struct ir3_selector *selector, const struct ir_instr *instr);
struct ir3_value ir3_select_derivative(struct ir3_selector *selector, const struct ir_instr *instr,
                                       unsigned channel);
