/*
 * Legal operands. An instruction's first source may be an input, and one of its others a constant.
 * What does not fit is copied to a register, which serves again while it is recent.
 */
#include "compiler/nv50/select.h"

enum trait {
    INPUT = 1 << 0,
    CONSTANT = 1 << 1,
    NEGATES = 1 << 2,
    ABSOLUTE = 1 << 3,
    INVERTS = 1 << 4,
    SWAPS = 1 << 5,
    WIDE = 1 << 6, /* it has a bit for 32-bit operands */
    BINARY = INPUT | CONSTANT | SWAPS,
    CONVERTS = INPUT | WIDE,
};

static const uint8_t traits[NV50_OPCODE_COUNT] = {
    [NV50_MOVE] = INPUT | WIDE,
    [NV50_ADD] = BINARY | NEGATES | WIDE,
    [NV50_MULTIPLY] = CONSTANT | SWAPS,
    [NV50_MULTIPLY_ADD] = CONSTANT | SWAPS,
    [NV50_SET] = BINARY | WIDE,
    [NV50_MAXIMUM] = BINARY | WIDE,
    [NV50_MINIMUM] = BINARY | WIDE,
    [NV50_SHIFT_LEFT] = INPUT | CONSTANT | WIDE,
    [NV50_SHIFT_RIGHT] = INPUT | CONSTANT | WIDE,
    [NV50_LOGIC] = BINARY | INVERTS | WIDE,
    [NV50_INTEGER_TO_INTEGER] = CONVERTS | NEGATES | ABSOLUTE,
    [NV50_FLOAT_TO_INTEGER] = CONVERTS | NEGATES | ABSOLUTE,
    [NV50_INTEGER_TO_FLOAT] = CONVERTS,
    [NV50_FLOAT_TO_FLOAT] = CONVERTS | NEGATES | ABSOLUTE,
    [NV50_FLOAT_ADD] = BINARY | NEGATES,
    [NV50_FLOAT_MULTIPLY] = BINARY | NEGATES,
    [NV50_FLOAT_MULTIPLY_ADD] = BINARY | NEGATES,
    [NV50_FLOAT_SET] = BINARY | NEGATES | ABSOLUTE,
    [NV50_FLOAT_MAXIMUM] = BINARY | NEGATES | ABSOLUTE,
    [NV50_FLOAT_MINIMUM] = BINARY | NEGATES | ABSOLUTE,
    [NV50_RECIPROCAL] = NEGATES | ABSOLUTE,
    [NV50_RECIPROCAL_ROOT] = NEGATES | ABSOLUTE,
    [NV50_LOG2] = NEGATES | ABSOLUTE,
    [NV50_PREPARE_SINE] = INPUT | NEGATES | ABSOLUTE,
    [NV50_PREPARE_EXP2] = INPUT | NEGATES | ABSOLUTE,
};

/* A copy that has waited for more instructions than this is not worth its register. */
enum { COPY_LIFETIME = 64 };

bool nv50_same_value(struct nv50_value a, struct nv50_value b)
{
    return a.kind == b.kind && a.number == b.number && a.word == b.word && a.shift == b.shift &&
           a.negate == b.negate && a.absolute == b.absolute && a.invert == b.invert;
}

struct nv50_value nv50_integer(struct nv50_selector *selector, uint32_t bits)
{
    return nv50_uniform(backend_add_number(selector->uniforms, bits));
}

struct nv50_value nv50_float(struct nv50_selector *selector, float value)
{
    return nv50_integer(selector, (union ir_scalar){.f = value}.u);
}

bool nv50_is_number(const struct nv50_selector *selector, struct nv50_value value, uint32_t *bits)
{
    return value.kind == NV50_UNIFORM && !nv50_is_modified(value) &&
           backend_is_number(selector->uniforms, value.number, bits);
}

struct nv50_value nv50_driver_value(struct nv50_selector *selector, unsigned which)
{
    return nv50_uniform(backend_add_step(
        selector->uniforms, (struct backend_step){IR_OP_LOAD_SYSTEM, .operands = {which}}));
}

struct nv50_value nv50_on_cpu(struct nv50_selector *selector, enum ir_op op, struct nv50_value a,
                              struct nv50_value b)
{
    return nv50_uniform(backend_add_step(
        selector->uniforms, (struct backend_step){op, .operands = {a.number, b.number}}));
}

uint32_t nv50_new_register(struct nv50_selector *selector)
{
    return backend_add_registers(selector->program, NV50_GENERAL_FILE, 1).first;
}

struct backend_span nv50_new_group(struct nv50_selector *selector, unsigned count)
{
    struct backend_span group = backend_add_registers(selector->program, NV50_GENERAL_FILE, count);
    selector->program->registers.items[group.first].alignment = count > 2 ? 2 : count - 1;
    return group;
}

struct nv50_node *nv50_node_create(struct util_arena *arena, enum nv50_opcode opcode)
{
    struct nv50_node *node = UTIL_NEW(arena, struct nv50_node);
    node->machine = nv50_instruction(opcode, NV50_LONG);
    node->machine.parts[NV50_WIDE] = !!(traits[opcode] & WIDE);
    return node;
}

struct nv50_node *nv50_append(struct nv50_selector *selector, enum nv50_opcode opcode)
{
    struct nv50_node *node = nv50_node_create(selector->program->arena, opcode);
    UTIL_PUSH(selector->program->arena, selector->block->base.instrs, &node->base);
    selector->time++;
    return node;
}

void nv50_set_register(struct nv50_node *node, unsigned operand, struct backend_span span)
{
    node->operands[operand].kind = NV50_REGISTER_OPERAND;
    node->base.sources[operand] = span;
}

void nv50_set_address(struct nv50_node *node, unsigned operand, struct backend_span address)
{
    node->operands[operand].kind = NV50_ADDRESS_OPERAND;
    node->base.sources[operand] = address;
}

struct nv50_value nv50_define(struct nv50_selector *selector, struct nv50_node *node)
{
    node->base.result = backend_single(nv50_new_register(selector));
    struct nv50_value value = nv50_in_register(node->base.result.first);
    value.sole = value.last = true;
    return value;
}

void nv50_predicate(struct nv50_node *node, struct nv50_condition condition)
{
    node->machine.parts[NV50_CONDITION] = condition.code;
    if (condition.code == NV50_ALWAYS)
        return;
    if (condition.code != NV50_NEVER)
        node->base.sources[NV50_FLAGS_SOURCE] = backend_single(condition.flags);
    node->base.sources[NV50_KEPT_SOURCE] = node->base.result;
}

struct nv50_holding *nv50_find_holding(struct nv50_selector *selector, struct nv50_holding *entries,
                                       unsigned count, struct nv50_value value,
                                       const uint32_t *detail, bool *found)
{
    struct nv50_holding *best = entries;
    *found = false;
    for (struct nv50_holding *entry = entries; entry < entries + count && !*found; entry++) {
        *found = entry->time && nv50_same_value(entry->value, value) &&
                 (!detail || entry->detail == *detail);
        if (*found || entry->time < best->time)
            best = entry;
    }
    best->time = ++selector->time;
    best->value = value;
    return best;
}

struct backend_span nv50_address(struct nv50_selector *selector, struct nv50_value index,
                                 unsigned shift, uint32_t offset)
{
    struct nv50_holding *entries = selector->held.addresses;
    struct nv50_value key = index;
    bool found;
    if (index.kind && index.kind != NV50_IN_INPUT)
        key = index = nv50_in_register(nv50_register_of(selector, index).first);
    key.shift = shift;
    struct nv50_holding *entry =
        nv50_find_holding(selector, entries, NV50_ADDRESS_REGISTERS, key, &offset, &found);
    struct backend_span address = backend_single(selector->first_address + (entry - entries));
    if (found)
        return address;
    entry->detail = offset;
    struct backend_span base = {0};
    if (index.kind && offset)
        base = nv50_address(selector, index, shift, 0);
    struct nv50_node *node =
        nv50_append(selector, index.kind && !offset ? NV50_TO_ADDRESS : NV50_ADD_ADDRESS);
    node->base.result = address;
    node->machine.parts[NV50_OFFSET] = offset;
    if (node->machine.opcode == NV50_ADD_ADDRESS) {
        nv50_set_address(node, 0, base);
        return address;
    }
    node->machine.parts[NV50_B] = shift;
    if (index.kind == NV50_IN_INPUT)
        node->operands[0] = (struct nv50_operand){NV50_INPUT_OPERAND, .number = index.number};
    else
        nv50_set_register(node, 0, backend_single(index.number));
    return address;
}

const struct nv50_operation *nv50_definition(const struct nv50_selector *selector,
                                             struct nv50_value value)
{
    if (value.kind != NV50_IN_REGISTER || value.number >= selector->definitions.count)
        return NULL;
    const struct nv50_operation *operation = &selector->definitions.items[value.number].operation;
    return operation->opcode == NV50_NOP ? NULL : operation;
}

const struct nv50_operation *nv50_movable_definition(const struct nv50_selector *selector,
                                                     struct nv50_value value)
{
    const struct nv50_operation *operation = nv50_definition(selector, value);
    return operation && value.sole && selector->context->level &&
                   selector->definitions.items[value.number].block == selector->block
               ? operation
               : NULL;
}

static struct nv50_value fold_modifiers(struct nv50_selector *selector, struct nv50_value value)
{
    struct nv50_value folded = nv50_uniform(value.number);
    if (value.absolute)
        folded = nv50_on_cpu(selector, IR_OP_FABS, folded, NV50_NONE);
    if (value.negate)
        folded = nv50_on_cpu(selector, IR_OP_FNEG, folded, NV50_NONE);
    return value.invert ? nv50_on_cpu(selector, IR_OP_INOT, folded, NV50_NONE) : folded;
}

/* Returns whether the operation can give its result with the value's modifiers. */
static bool absorb_modifiers(struct nv50_operation *operation, struct nv50_value value)
{
    bool adds = operation->opcode == NV50_FLOAT_ADD || operation->opcode == NV50_FLOAT_MULTIPLY_ADD;
    if (value.invert && nv50_is_comparison(operation)) {
        nv50_invert_comparison(operation);
        return true;
    }
    if (!value.negate || value.absolute || operation->saturate)
        return !nv50_is_modified(value);
    operation->sources[0].negate ^= true;
    if (adds)
        operation->sources[operation->opcode == NV50_FLOAT_ADD ? 1 : 2].negate ^= true;
    /* A sum that cancels is +0 either way. */
    return operation->opcode == NV50_FLOAT_MULTIPLY || operation->opcode == NV50_RECIPROCAL ||
           (adds && !operation->exact);
}

struct nv50_operation nv50_operation_for(struct nv50_selector *selector, struct nv50_value value)
{
    const struct nv50_operation *definition = nv50_movable_definition(selector, value);
    struct nv50_operation operation = definition ? *definition : (struct nv50_operation){0};
    if (definition && absorb_modifiers(&operation, value))
        return operation;
    value.half = NV50_WHOLE;
    if (value.kind == NV50_UNIFORM)
        value = fold_modifiers(selector, value);
    if (value.invert)
        return (struct nv50_operation){NV50_LOGIC, .function = NV50_OR,
                                       .sources = {value, nv50_integer(selector, 0)}};
    if (nv50_is_modified(value))
        return (struct nv50_operation){NV50_FLOAT_TO_FLOAT, .type = NV50_FROM_WIDE,
                                       .sources = {value}};
    return (struct nv50_operation){NV50_MOVE, .sources = {value}};
}

static bool is_held(const struct nv50_selector *selector, struct nv50_value value)
{
    value.negate = value.absolute = value.invert = false;
    for (unsigned i = 0; i < NV50_HELD_COPIES; i++) {
        const struct nv50_holding *entry = &selector->held.copies[i];
        if (nv50_same_value(entry->value, value) && selector->time - entry->time < COPY_LIFETIME)
            return true;
    }
    return false;
}

struct backend_span nv50_register_of(struct nv50_selector *selector, struct nv50_value value)
{
    if (value.kind == NV50_IN_REGISTER && !nv50_is_modified(value))
        return backend_single(value.number);
    struct nv50_holding *entries = selector->held.copies;
    for (unsigned i = 0; i < NV50_HELD_COPIES; i++) {
        if (nv50_same_value(entries[i].value, value) &&
            selector->time - entries[i].time < COPY_LIFETIME) {
            entries[i].time = selector->time;
            return backend_single(entries[i].detail);
        }
    }
    uint32_t number = nv50_emit(selector, nv50_operation_for(selector, value)).number;
    bool found;
    nv50_find_holding(selector, entries, NV50_HELD_COPIES, value, NULL, &found)->detail = number;
    return backend_single(number);
}

struct nv50_value nv50_plain(struct nv50_selector *selector, struct nv50_value value)
{
    if (!nv50_is_modified(value))
        return value;
    if (value.kind == NV50_UNIFORM)
        return fold_modifiers(selector, value);
    return nv50_in_register(nv50_register_of(selector, value).first);
}

void nv50_copy(struct nv50_selector *selector, uint32_t to, struct nv50_value value)
{
    struct nv50_node *node;
    if (value.kind == NV50_IN_REGISTER && !nv50_is_modified(value)) {
        node = nv50_append(selector, NV50_MOVE);
        node->base.flags = BACKEND_COPY;
        nv50_set_register(node, 0, backend_single(value.number));
    } else {
        node = nv50_append_operation(selector, nv50_operation_for(selector, value));
    }
    node->base.result = backend_single(to);
}

static bool is_zero(const struct nv50_selector *selector, struct nv50_value value)
{
    uint32_t bits;
    return !value.half && nv50_is_number(selector, value, &bits) && !bits;
}

static bool is_constant(const struct nv50_selector *selector, struct nv50_value value)
{
    return value.kind == NV50_IN_TABLE || (value.kind == NV50_UNIFORM && !is_zero(selector, value));
}

/* The reader still applies the modifiers. */
static void move_to_register(struct nv50_selector *selector, struct nv50_value *value)
{
    struct nv50_value bare = *value;
    bare.negate = bare.absolute = bare.invert = false;
    value->number = nv50_register_of(selector, bare).first;
    value->kind = NV50_IN_REGISTER;
}

/* How much the value wants to be the first source. */
static int leftness(const struct nv50_selector *selector, struct nv50_value value)
{
    int cost = is_held(selector, value) ? 1 : 2;
    return value.kind == NV50_IN_INPUT ? cost : is_constant(selector, value) ? -cost : 0;
}

static void drop_modifiers(struct nv50_selector *selector, struct nv50_operation *operation)
{
    unsigned has = traits[operation->opcode];
    uint32_t bits;
    for (struct nv50_value *value = operation->sources; value < operation->sources + 3; value++) {
        bool is_float = operation->opcode >= NV50_FLOAT_ADD, negate = value->negate;
        if (value->kind == NV50_UNIFORM && (is_float || value->invert) &&
            backend_is_number(selector->uniforms, value->number, &bits)) {
            *value = fold_modifiers(selector, *value);
        } else if ((value->absolute && !(has & ABSOLUTE)) || (negate && !(has & NEGATES)) ||
                   (value->invert && !(has & INVERTS))) {
            enum nv50_half half = value->half;
            value->negate &= !(has & NEGATES);
            *value = nv50_plain(selector, *value);
            value->negate = negate && has & NEGATES;
            value->half = half;
        }
    }
}

static void legalise(struct nv50_selector *selector, struct nv50_operation *operation)
{
    struct nv50_value *in = operation->sources;
    unsigned has = traits[operation->opcode];
    drop_modifiers(selector, operation);
    if (has & SWAPS && leftness(selector, in[1]) > leftness(selector, in[0])) {
        struct nv50_value first = in[0];
        unsigned compare = operation->compare;
        in[0] = in[1];
        in[1] = first;
        operation->compare = (compare & (NV50_EQUAL | NV50_UNORDERED)) |
                             (compare & NV50_LESS ? NV50_GREATER : 0) |
                             (compare & NV50_GREATER ? NV50_LESS : 0);
    }
    if (operation->opcode == NV50_MOVE)
        return;
    for (unsigned i = 0; i < 3; i++) {
        if (in[i].kind == NV50_IN_INPUT ? i || !(has & INPUT) || in[i].half
                                        : is_constant(selector, in[i]) && (!i || !(has & CONSTANT)))
            move_to_register(selector, &in[i]);
    }
    if (is_constant(selector, in[1]) && is_constant(selector, in[2]))
        move_to_register(selector, &in[is_held(selector, in[1]) ? 1 : 2]);
}

/* A constant that is not near is reached from an address register, which then serves its
 * neighbours too. In a compute program those apply to shared memory alone. */
static struct nv50_operand place(struct nv50_selector *selector, struct nv50_value value,
                                 bool is_move, struct backend_span *source)
{
    struct nv50_operand operand = {.half = value.half, .number = value.number};
    selector->context->uses_halves |= value.half != NV50_WHOLE;
    if (!value.kind)
        return operand;
    if (!is_move && is_zero(selector, value))
        return (struct nv50_operand){.kind = NV50_ZERO_OPERAND};
    if (value.kind == NV50_IN_INPUT) {
        operand.kind = NV50_INPUT_OPERAND;
        return operand;
    }
    bool indexed = value.kind == NV50_IN_TABLE;
    uint32_t word = value.word;
    if (value.kind == NV50_UNIFORM)
        word = backend_place_step(selector->uniforms, value.number);
    if (value.kind == NV50_UNIFORM && (is_move || word < NV50_NEAR_CONSTANTS >> !!value.half)) {
        operand.kind = NV50_STEP_OPERAND;
        return operand;
    }
    if (value.kind != NV50_IN_REGISTER && !value.half &&
        (is_move || selector->code->stage != COMPILER_COMPUTE)) {
        operand.kind = NV50_CONSTANT_OPERAND;
        operand.number = is_move ? word : word % NV50_NEAR_CONSTANTS;
        *source = nv50_address(selector, indexed ? nv50_in_register(value.number) : NV50_NONE,
                               value.shift, 4 * (word - operand.number));
        return operand;
    }
    move_to_register(selector, &value);
    *source = backend_single(value.number);
    operand.kind = NV50_REGISTER_OPERAND;
    return operand;
}

static void set_modifiers(uint32_t *parts, const struct nv50_operation *operation)
{
    const struct nv50_value *in = operation->sources;
    bool multiplies =
        operation->opcode == NV50_FLOAT_MULTIPLY || operation->opcode == NV50_FLOAT_MULTIPLY_ADD;
    parts[NV50_NEGATE_A] = (in[0].negate != (multiplies && in[1].negate)) || in[0].invert;
    parts[NV50_NEGATE_B] = in[multiplies ? 2 : 1].negate || in[1].invert;
    parts[NV50_ABSOLUTE_A] = in[0].absolute;
    parts[NV50_ABSOLUTE_B] = in[1].absolute;
    parts[NV50_COMPARE] = operation->compare;
    parts[NV50_FUNCTION] = operation->function;
    parts[NV50_ROUND] = operation->round;
    parts[NV50_TYPE] = operation->type;
    parts[NV50_SIGNED] = operation->is_signed;
    parts[NV50_SATURATE] = operation->saturate;
}

struct nv50_node *nv50_append_operation(struct nv50_selector *selector,
                                        struct nv50_operation operation)
{
    struct nv50_operand operands[3];
    struct backend_span sources[3] = {0};
    uint32_t count = 0;
    bool counts = (operation.opcode == NV50_SHIFT_LEFT || operation.opcode == NV50_SHIFT_RIGHT) &&
                  nv50_is_number(selector, operation.sources[1], &count);
    if (counts)
        operation.sources[1] = NV50_NONE;
    legalise(selector, &operation);
    for (unsigned i = 0; i < 3; i++)
        operands[i] =
            place(selector, operation.sources[i], operation.opcode == NV50_MOVE, &sources[i]);
    struct nv50_node *node = nv50_append(selector, operation.opcode);
    for (unsigned i = 0; i < 3; i++) {
        node->operands[i] = operands[i];
        node->base.sources[i] = sources[i];
    }
    set_modifiers(node->machine.parts, &operation);
    node->machine.parts[NV50_B_IS_NUMBER] = counts;
    node->machine.parts[NV50_B] = count;
    return node;
}

struct nv50_value nv50_emit(struct nv50_selector *selector, struct nv50_operation operation)
{
    operation.exact |= selector->exact;
    struct nv50_value value = nv50_define(selector, nv50_append_operation(selector, operation));
    while (selector->definitions.count <= value.number)
        UTIL_PUSH(selector->program->arena, selector->definitions, (struct nv50_definition){0});
    selector->definitions.items[value.number] =
        (struct nv50_definition){operation, selector->block};
    return value;
}
