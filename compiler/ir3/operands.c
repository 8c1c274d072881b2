/*
 * Builds instructions, and folds constants, numbers and modifiers into their operands where the
 * hardware takes them. Anything else goes through a register, once for each block.
 */
#include "compiler/ir3/select.h"

/* Cycles until a result comes through its queue. They only guide the scheduler. */
enum { SPECIAL_LATENCY = 8, TEXTURE_LATENCY = 24 };
/* Overwriting a source of such an instruction waits until it has been read. */
enum { SOURCE_HOLD = 6 };
enum { LARGEST_IMMEDIATE = 511, MAX_INSTRUCTIONS = 1 << 18 };

#define SIGN_BIT 0x80000000u

struct ir3_node *ir3_node_create(struct util_arena *arena, enum ir3_opcode opcode)
{
    const struct ir3_opcode_info *info = &ir3_opcodes[opcode];
    struct ir3_node *node = UTIL_NEW(arena, struct ir3_node);
    node->machine.opcode = opcode;
    if (info->category >= 4) {
        node->base.queue = info->category == 5 ? IR3_QUEUE_SY : IR3_QUEUE_SS;
        node->base.latency = info->category == 5 ? TEXTURE_LATENCY : SPECIAL_LATENCY;
        node->base.hold = SOURCE_HOLD;
    }
    /* Mesa's ir3_delay.c does not count these either. */
    if (info->category >= 4 || info->flags & IR3_BRANCHES)
        node->base.flags = BACKEND_NO_SLOT;
    return node;
}

struct ir3_node *ir3_append(struct ir3_selector *selector, enum ir3_opcode opcode)
{
    if (selector->program->registers.count > MAX_INSTRUCTIONS)
        util_fail(UTIL_LIMIT, "it has over %d instructions", MAX_INSTRUCTIONS);
    selector->last = ir3_node_create(selector->program->arena, opcode);
    UTIL_PUSH(selector->program->arena, selector->block->instrs, &selector->last->base);
    return selector->last;
}

static bool is_half(const struct ir3_selector *selector, uint32_t number)
{
    unsigned file = selector->program->registers.items[number].file;
    return file == IR3_HALF_FILE || file == IR3_ADDRESS_FILE;
}

void ir3_set_result(struct ir3_selector *selector, struct ir3_node *node, struct backend_span span)
{
    node->base.result = span;
    node->machine.destination.half = is_half(selector, span.first);
}

void ir3_set_source(struct ir3_selector *selector, struct ir3_node *node, unsigned source,
                    struct backend_span span)
{
    node->base.sources[source] = span;
    node->machine.sources[source].half = is_half(selector, span.first);
}

struct ir3_value ir3_define(struct ir3_selector *selector, struct ir3_node *node, bool half)
{
    ir3_set_result(
        selector, node,
        backend_add_registers(selector->program, half ? IR3_HALF_FILE : IR3_FULL_FILE, 1));
    return ir3_in_register(node->base.result.first);
}

struct ir3_value ir3_integer(struct ir3_selector *selector, int32_t value)
{
    return ir3_uniform(backend_add_number(selector->uniforms, (uint32_t)value));
}

struct ir3_value ir3_float(struct ir3_selector *selector, float value)
{
    return ir3_integer(selector, (union ir_scalar){.f = value}.i);
}

struct ir3_value ir3_driver_value(struct ir3_selector *selector, enum backend_driver_value which)
{
    struct backend_step step = {IR_OP_LOAD_SYSTEM, .operands = {which}};
    return ir3_uniform(backend_add_step(selector->uniforms, step));
}

static uint32_t step_of(struct ir3_selector *selector, struct ir3_value value)
{
    uint32_t step = value.number;
    if (value.absolute)
        step = backend_add_step(selector->uniforms, (struct backend_step){IR_OP_FABS, 0, {step}});
    if (value.negate)
        step = backend_add_step(selector->uniforms, (struct backend_step){IR_OP_FNEG, 0, {step}});
    return step;
}

struct ir3_value ir3_combine_uniforms(struct ir3_selector *selector, enum ir_op op,
                                      struct ir3_value a, struct ir3_value b)
{
    struct backend_step step = {.op = op, .operands = {step_of(selector, a)}};
    step.operands[1] = step_of(selector, b);
    return ir3_uniform(backend_add_step(selector->uniforms, step));
}

static bool is_number(const struct ir3_selector *selector, struct ir3_value value, uint32_t *bits)
{
    if (value.kind != IR3_UNIFORM || !backend_is_number(selector->uniforms, value.number, bits))
        return false;
    *bits = (value.absolute ? *bits & ~SIGN_BIT : *bits) ^ (value.negate ? SIGN_BIT : 0);
    return true;
}

static void set_operand(struct ir3_node *node, unsigned source, struct ir3_value value, bool half)
{
    node->machine.sources[source] = (struct ir3_operand){
        .kind = value.kind == IR3_UNIFORM ? IR3_CONSTANT : IR3_REGISTER,
        .value = (int32_t)value.number,
        .half = half,
        .negate = value.negate,
        .absolute = value.absolute,
    };
    if (value.kind == IR3_IN_REGISTER)
        node->base.sources[source] = backend_single(value.number);
}

/* The value has no modifiers, unless it is a number. */
static struct ir3_node *move(struct ir3_selector *selector, enum ir3_type from, enum ir3_type to,
                             struct ir3_value value)
{
    struct ir3_node *node = ir3_append(selector, IR3_MOV);
    uint32_t bits;
    node->machine.source_type = from;
    node->machine.type = to;
    node->machine.rounding = from == IR3_F32 && to == IR3_F16 ? IR3_ROUND_EVEN : IR3_ROUND_ZERO;
    if (is_number(selector, value, &bits))
        node->machine.sources[0] = (struct ir3_operand){IR3_IMMEDIATE, .value = (int32_t)bits};
    else
        set_operand(node, 0, value, ir3_type_is_half(from));
    return node;
}

void ir3_copy(struct ir3_selector *selector, uint32_t to, struct ir3_value value)
{
    bool half = is_half(selector, to);
    enum ir3_type type = half ? IR3_F16 : IR3_U32;
    union ir_scalar number[3] = {0};
    struct ir3_node *node;
    if (is_number(selector, value, &number[0].u)) {
        if (half) {
            number[0] = ir_evaluate(IR_OP_TO_HALF, number);
            number[0] = ir_evaluate(IR_OP_FROM_HALF, number);
        }
        node = move(selector, half ? IR3_F32 : type, type, ir3_integer(selector, number[0].i));
        node->machine.rounding = IR3_ROUND_ZERO;
    } else if (value.negate || value.absolute) {
        node = ir3_append(selector, IR3_ABSNEG_F);
        set_operand(node, 0, value, half);
    } else {
        node = move(selector, half && value.kind == IR3_UNIFORM ? IR3_F32 : type, type, value);
        node->base.flags |= value.kind == IR3_IN_REGISTER ? BACKEND_COPY : 0;
    }
    ir3_set_result(selector, node, backend_single(to));
}

struct backend_span ir3_gather(struct ir3_selector *selector, const struct ir3_value *values,
                               unsigned count, bool half)
{
    struct backend_span group =
        backend_add_registers(selector->program, half ? IR3_HALF_FILE : IR3_FULL_FILE, count);
    for (unsigned i = 0; i < count; i++)
        ir3_copy(selector, group.first + i, values[i]);
    return group;
}

static struct ir3_value to_register(struct ir3_selector *selector, struct ir3_value value,
                                    bool half)
{
    struct {
        struct ir3_value value;
        uint32_t block, half;
    } key = {value, selector->block->index, half};
    struct ir3_node **known =
        (struct ir3_node **)util_map_slot(&selector->copies, &key, sizeof(key));
    if (!*known) {
        ir3_gather(selector, &value, 1, half);
        *known = selector->last;
    }
    return ir3_in_register((*known)->base.result.first);
}

struct ir3_value ir3_convert(struct ir3_selector *selector, enum ir3_type from, enum ir3_type to,
                             struct ir3_value value)
{
    if (value.negate || value.absolute)
        value = to_register(selector, value, ir3_type_is_half(from));
    return ir3_define(selector, move(selector, from, to, value), ir3_type_is_half(to));
}

static bool find_immediate(const struct ir3_opcode_info *info, uint32_t bits,
                           struct ir3_operand *operand)
{
    union ir_scalar number = {.u = bits};
    if (!(info->flags & IR3_FLOAT)) {
        *operand = (struct ir3_operand){IR3_IMMEDIATE, .value = number.i};
        return number.i >= -LARGEST_IMMEDIATE && number.i <= LARGEST_IMMEDIATE;
    }
    for (int i = 0; i < IR3_FLOAT_TABLE_SIZE; i++) {
        if ((bits & ~SIGN_BIT) == (union ir_scalar){.f = ir3_float_table[i]}.u) {
            *operand = (struct ir3_operand){IR3_FLOAT_TABLE, i, .negate = bits & SIGN_BIT};
            return true;
        }
    }
    return false;
}

/* The rules are those of ir3_valid_flags() in Mesa: two sources never are both constants or both
 * immediates, and neither the middle of three nor a special function's is either. */
static void add_source(struct ir3_selector *selector, struct ir3_node *node, unsigned source,
                       struct ir3_value value, bool half)
{
    const struct ir3_opcode_info *info = &ir3_opcodes[node->machine.opcode];
    enum ir3_operand_kind first = node->machine.sources[0].kind;
    struct ir3_operand immediate;
    uint32_t bits;
    bool number = is_number(selector, value, &bits);
    /* Only decoders of later generations know a half form of the table of floats. */
    if (number && info->category == 2 && !(half && info->flags & IR3_FLOAT) &&
        (first == IR3_REGISTER || first == IR3_CONSTANT) &&
        find_immediate(info, bits, &immediate)) {
        immediate.half = half;
        node->machine.sources[source] = immediate;
        return;
    }
    if (number)
        value = ir3_integer(selector, (int32_t)bits);
    bool takes_constant =
        info->category == 2 ? first != IR3_CONSTANT : info->category == 3 && source != 1;
    bool takes_modifiers = info->flags & IR3_FLOAT && !(info->category == 3 && value.absolute);
    if (value.kind == IR3_UNIFORM && (!takes_constant || (number && selector->context->frugal)))
        value = to_register(selector, value, half);
    if ((value.negate || value.absolute) && !takes_modifiers)
        value = to_register(selector, value, half);
    set_operand(node, source, value, half);
}

struct ir3_value ir3_emit_sized(struct ir3_selector *selector, enum ir3_opcode opcode, bool half,
                                const struct ir3_value sources[3])
{
    unsigned count = ir3_opcodes[opcode].sources;
    bool half_sources = false;
    for (unsigned i = 0; i < count; i++)
        half_sources |= sources[i].kind == IR3_IN_REGISTER && is_half(selector, sources[i].number);
    bool swap = opcode == IR3_MAD_F32 && sources[1].kind == IR3_UNIFORM;
    if (opcode == IR3_MAD_F32 && half_sources)
        opcode = IR3_MAD_F16;

    struct ir3_node *node = ir3_node_create(selector->program->arena, opcode);
    for (unsigned i = 0; i < count; i++)
        add_source(selector, node, i, sources[swap && i < 2 ? !i : i], half_sources);
    UTIL_PUSH(selector->program->arena, selector->block->instrs, &node->base);
    selector->last = node;
    return ir3_define(selector, node, half);
}
