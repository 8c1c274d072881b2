/* A compute program's grid, shared memory, buffers and barriers. */
#include "compiler/nv50/select.h"

enum {
    SHARED_START = NV50_HEADER_PARAMETERS + 4, /* bytes: after the one parameter */
    SHARED_BYTES = 1 << 14,
    SHARED_UNIT = 64,
    HAS_SIGN = 1, /* the condition "less", which holds once a load has taken its lock */
};

/* TGSI gives shared memory no size, so a program gets no more than a block has. */
static uint32_t own_shared_bytes(const struct nv50_selector *selector)
{
    uint32_t declared = selector->context->shader->properties.shared_bytes;
    return declared && declared < SHARED_BYTES - SHARED_START ? declared
                                                              : SHARED_BYTES - SHARED_START;
}

void nv50_declare_compute(struct nv50_selector *selector)
{
    struct backend_program *program = selector->program;
    const struct ir_properties *properties = &selector->context->shader->properties;
    struct backend_span input = backend_single(nv50_new_register(selector));
    program->registers.items[input.first].alignment = BACKEND_AT_START;
    UTIL_PUSH(program->arena, program->inputs, input);
    selector->thread = nv50_in_register(nv50_new_register(selector));
    nv50_copy(selector, selector->thread.number, nv50_in_register(input.first));
    for (unsigned i = 0; i < 3; i++)
        selector->code->compute.block_size[i] = properties->block_size[i];
    selector->code->compute.shared_bytes = SHARED_UNIT;
}

/* Any instruction reads shared memory as its first source, which the first model needs. */
static struct nv50_node *read_shared(struct nv50_selector *selector, enum nv50_shared_type type,
                                     struct backend_span address, unsigned byte)
{
    bool wide = type == NV50_SHARED_32;
    struct nv50_node *node = nv50_append(selector, wide ? NV50_MOVE : NV50_INTEGER_TO_INTEGER);
    nv50_set_address(node, 0, address);
    node->machine.parts[NV50_A_IS_INPUT] = true;
    node->machine.parts[NV50_A] = type << nv50_shared_source(NV50_LONG) | byte / (wide ? 4 : 2);
    return node;
}

struct nv50_value nv50_select_grid_value(struct nv50_selector *selector, enum ir_system_value which,
                                         unsigned axis)
{
    static const uint8_t bytes[][3] = {
        {NV50_HEADER_BLOCK_ID, NV50_HEADER_BLOCK_ID + 2, NV50_HEADER_PARAMETERS + 2},
        {NV50_HEADER_BLOCK_SIZE, NV50_HEADER_BLOCK_SIZE + 2, NV50_HEADER_BLOCK_SIZE + 4},
        {NV50_HEADER_GRID_SIZE, NV50_HEADER_GRID_SIZE + 2, NV50_HEADER_PARAMETERS},
    };
    static const uint8_t shifts[] = {0, 16, 26, 32};
    const uint32_t *size = selector->code->compute.block_size;
    if (which == IR_SYSTEM_BLOCK_SIZE && size[axis])
        return nv50_integer(selector, size[axis]);
    if (which != IR_SYSTEM_THREAD_ID)
        return nv50_define(selector,
                           read_shared(selector, NV50_SHARED_U16, (struct backend_span){0},
                                       bytes[which - IR_SYSTEM_BLOCK_ID][axis]));
    if (size[axis] == 1)
        return nv50_integer(selector, 0);
    struct nv50_value value = selector->thread;
    if (axis)
        value = NV50_COMPUTE(selector, SHIFT_RIGHT, value, nv50_integer(selector, shifts[axis]));
    if (axis == 2 || (size[2] == 1 && (axis == 1 || size[1] == 1)))
        return value;
    return nv50_logic(selector, NV50_AND, value,
                      nv50_integer(selector, (1u << (shifts[axis + 1] - shifts[axis])) - 1));
}

/* One word of an access. */
struct place {
    bool shared;
    unsigned slot;
    struct nv50_value byte, inside;
};

static struct place find_place(struct nv50_selector *selector, const struct ir_instr *instr,
                               struct nv50_value offset, unsigned word)
{
    struct place place = {instr->buffer.shared, instr->buffer.slot, .byte = offset};
    struct nv50_value size = place.shared
                                 ? nv50_integer(selector, own_shared_bytes(selector))
                                 : nv50_driver_value(selector, BACKEND_STORAGE_SIZE + place.slot);
    /* The word is inside if the offset is below this, and no sum on the way can wrap. */
    struct nv50_value end = nv50_integer(selector, 4 * word + 3);
    struct nv50_value limit =
        nv50_on_cpu(selector, IR_OP_ISUB, nv50_on_cpu(selector, IR_OP_UMAX, size, end), end);
    uint32_t bits[2];
    if (nv50_is_number(selector, offset, &bits[0]) && nv50_is_number(selector, limit, &bits[1]))
        place.inside = nv50_integer(selector, bits[0] < bits[1] ? UINT32_MAX : 0);
    else
        place.inside = nv50_compare(selector, IR_OP_ULT, offset, limit);
    if (word && !place.shared)
        place.byte = NV50_COMPUTE(selector, ADD, offset, nv50_integer(selector, 4 * word));
    return place;
}

static struct nv50_node *write_shared(struct nv50_selector *selector, struct nv50_value byte,
                                      unsigned word, struct nv50_value value)
{
    struct backend_span data = nv50_register_of(selector, value);
    struct backend_span address = nv50_address(selector, byte, 0, 0);
    struct nv50_node *node = nv50_append(selector, NV50_STORE_SHARED);
    node->base.flags = BACKEND_EFFECT | BACKEND_FENCE;
    nv50_set_address(node, 0, address);
    nv50_set_register(node, 1, data);
    node->machine.parts[NV50_OFFSET] = SHARED_START / 4 + word;
    node->machine.parts[NV50_TYPE] = NV50_STORE_32;
    node->machine.parts[NV50_WIDE] = true;
    return node;
}

static struct nv50_node *access_global(struct nv50_selector *selector, enum nv50_opcode opcode,
                                       const struct place *place, struct nv50_value first,
                                       struct nv50_value second)
{
    struct nv50_value operands[3] = {place->byte, first, second};
    struct backend_span spans[3];
    for (unsigned i = 0; i < 3 && operands[i].kind; i++)
        spans[i] = nv50_register_of(selector, operands[i]);
    struct nv50_node *node = nv50_append(selector, opcode);
    for (unsigned i = 0; i < 3 && operands[i].kind; i++)
        nv50_set_register(node, i, spans[i]);
    node->machine.parts[NV50_BANK] = place->slot;
    node->machine.parts[NV50_TYPE] = NV50_LOCAL_32;
    node->base.flags = BACKEND_EFFECT | BACKEND_FENCE;
    if (opcode != NV50_STORE_GLOBAL)
        selector->code->compute.buffers_read |= 1u << place->slot;
    if (opcode != NV50_LOAD_GLOBAL)
        selector->code->compute.buffers_written |= 1u << place->slot;
    return node;
}

static struct nv50_value zeroed_register(struct nv50_selector *selector)
{
    struct nv50_value value = nv50_in_register(nv50_new_register(selector));
    nv50_copy(selector, value.number, nv50_integer(selector, 0));
    return value;
}

static struct nv50_value load(struct nv50_selector *selector, const struct place *place,
                              unsigned word)
{
    struct nv50_value value = zeroed_register(selector);
    struct nv50_condition inside = nv50_condition(selector, place->inside);
    struct nv50_node *node =
        place->shared
            ? read_shared(selector, NV50_SHARED_32, nv50_address(selector, place->byte, 0, 0),
                          SHARED_START + 4 * word)
            : access_global(selector, NV50_LOAD_GLOBAL, place, NV50_NONE, NV50_NONE);
    node->base.flags = BACKEND_FENCED;
    node->base.queue = !place->shared;
    node->base.result = backend_single(value.number);
    nv50_predicate(node, inside);
    return value;
}

static struct nv50_value updated(struct nv50_selector *selector, enum ir_atomic atomic,
                                 struct nv50_value old, const struct nv50_value *in)
{
    struct nv50_value zero = nv50_integer(selector, 0), wraps;
    switch (atomic) {
    case IR_ATOMIC_ADD:
        return NV50_COMPUTE(selector, ADD, old, in[0]);
    case IR_ATOMIC_FADD:
        return NV50_COMPUTE(selector, FLOAT_ADD, old, in[0]);
    case IR_ATOMIC_AND ... IR_ATOMIC_XOR:
        return nv50_logic(selector, NV50_AND + (atomic - IR_ATOMIC_AND), old, in[0]);
    case IR_ATOMIC_IMIN ... IR_ATOMIC_UMAX:
        return nv50_emit(
            selector,
            (struct nv50_operation){(atomic - IR_ATOMIC_IMIN) % 2 ? NV50_MAXIMUM : NV50_MINIMUM,
                                    .is_signed = atomic < IR_ATOMIC_UMIN, .sources = {old, in[0]}});
    case IR_ATOMIC_EXCHANGE:
        return in[0];
    case IR_ATOMIC_COMPARE_EXCHANGE:
        return nv50_choose(selector, nv50_compare(selector, IR_OP_IEQ, old, in[1]), in[0], old);
    case IR_ATOMIC_INCREMENT_WRAP:
        wraps = nv50_compare(selector, IR_OP_UGE, old, in[0]);
        return nv50_choose(selector, wraps, zero,
                           NV50_COMPUTE(selector, ADD, old, nv50_integer(selector, 1)));
    default:
        /* One less than 0 is above every bound. */
        return NV50_COMPUTE(selector, MINIMUM,
                            NV50_COMPUTE(selector, ADD, old, nv50_integer(selector, -1)), in[0]);
    }
}

/* Each thread tries to take the word's lock until it has it, and leaves once it has stored. */
static struct nv50_value update_shared(struct nv50_selector *selector, const struct ir_instr *instr,
                                       const struct place *place, const struct nv50_value *in)
{
    struct nv50_block *again = nv50_new_block(selector), *exit = nv50_new_block(selector);
    struct nv50_value old = zeroed_register(selector);
    struct nv50_condition outside = nv50_opposite(nv50_condition(selector, place->inside));
    nv50_push(selector, NV50_BREAK_AT, exit);
    nv50_branch(selector, outside, exit, again);
    selector->block->breaks[1] = true;
    selector->held = (struct nv50_held){0};
    nv50_enter(selector, again);

    struct backend_span address = nv50_address(selector, place->byte, 0, 0);
    struct nv50_condition locked = {nv50_scratch_flags(selector), HAS_SIGN};
    /* An instruction has one result, so a nop that is never emitted claims the load's flags. */
    struct nv50_node *claim = nv50_append(selector, NV50_NOP);
    claim->base.result = backend_single(locked.flags);
    struct nv50_node *node = nv50_append(selector, NV50_LOAD_SHARED);
    node->base.sources[NV50_KEPT_SOURCE] = claim->base.result;
    node->base.flags = BACKEND_EFFECT | BACKEND_FENCE;
    node->base.result = backend_single(old.number);
    nv50_set_address(node, 0, address);
    node->machine.parts[NV50_OFFSET] = SHARED_START / 4;
    node->machine.parts[NV50_TYPE] = NV50_SHARED_32;
    node->machine.parts[NV50_WIDE] = node->machine.parts[NV50_LOCK] = true;
    node = write_shared(selector, place->byte, 0, updated(selector, instr->buffer.atomic, old, in));
    node->machine.parts[NV50_LOCK] = true;
    nv50_predicate(node, locked);
    nv50_branch(selector, locked, exit, again);
    selector->block->breaks[1] = true;
    selector->held = (struct nv50_held){0};
    nv50_meet(selector, exit);
    return old;
}

static struct nv50_value update_global(struct nv50_selector *selector, const struct ir_instr *instr,
                                       const struct place *place, const struct nv50_value *in)
{
    static const uint8_t functions[] = {
        [IR_ATOMIC_ADD] = NV50_ATOMIC_ADD,
        [IR_ATOMIC_AND] = NV50_ATOMIC_AND,
        [IR_ATOMIC_OR] = NV50_ATOMIC_OR,
        [IR_ATOMIC_XOR] = NV50_ATOMIC_XOR,
        [IR_ATOMIC_IMIN] = NV50_ATOMIC_MINIMUM,
        [IR_ATOMIC_IMAX] = NV50_ATOMIC_MAXIMUM,
        [IR_ATOMIC_UMIN] = NV50_ATOMIC_MINIMUM,
        [IR_ATOMIC_UMAX] = NV50_ATOMIC_MAXIMUM,
        [IR_ATOMIC_EXCHANGE] = NV50_ATOMIC_EXCHANGE,
        [IR_ATOMIC_COMPARE_EXCHANGE] = NV50_ATOMIC_COMPARE_EXCHANGE,
        [IR_ATOMIC_INCREMENT_WRAP] = NV50_ATOMIC_INCREMENT,
        [IR_ATOMIC_DECREMENT_WRAP] = NV50_ATOMIC_DECREMENT,
    };
    enum ir_atomic atomic = instr->buffer.atomic;
    bool compares = atomic == IR_ATOMIC_COMPARE_EXCHANGE;
    if (atomic == IR_ATOMIC_FADD)
        util_fail(UTIL_LIMIT, "the GPU cannot add floats in a buffer atomically");
    struct nv50_value old = zeroed_register(selector);
    struct nv50_condition inside = nv50_condition(selector, place->inside);
    struct nv50_node *node =
        access_global(selector, NV50_ATOMIC, place, in[compares], compares ? in[0] : NV50_NONE);
    node->machine.parts[NV50_FUNCTION] = functions[atomic];
    if (atomic == IR_ATOMIC_IMIN || atomic == IR_ATOMIC_IMAX)
        node->machine.parts[NV50_TYPE] = NV50_LOCAL_S32;
    node->base.result = backend_single(old.number);
    nv50_predicate(node, inside);
    return old;
}

/* These are read more than once, or in a loop. */
static struct nv50_value read_source(struct nv50_selector *selector, const struct ir_instr *instr,
                                     unsigned source, unsigned channel)
{
    if (source >= instr->source_count)
        return NV50_NONE;
    struct nv50_value value =
        nv50_plain(selector, nv50_read(selector, instr->sources[source], channel));
    value.sole = value.last = false;
    return value;
}

void nv50_select_memory(struct nv50_selector *selector, const struct ir_instr *instr)
{
    struct nv50_value *results = selector->selected[instr->index].values;
    if (instr->op == IR_OP_BARRIER)
        nv50_append(selector, NV50_BARRIER)->base.flags = BACKEND_EFFECT | BACKEND_FENCE;
    /* A thread's accesses stay in order, and the hardware has no fence beyond that. */
    if (instr->op == IR_OP_BARRIER || instr->op == IR_OP_MEMORY_BARRIER)
        return;
    if (!instr->buffer.shared && instr->buffer.slot >= COMPILER_TESLA_BUFFERS)
        util_fail(UTIL_LIMIT, "it uses buffer %u, and the GPU has %d", instr->buffer.slot,
                  COMPILER_TESLA_BUFFERS);
    if (instr->op == IR_OP_BUFFER_SIZE) {
        results[0] = instr->buffer.shared
                         ? nv50_integer(selector, own_shared_bytes(selector))
                         : nv50_driver_value(selector, BACKEND_STORAGE_SIZE + instr->buffer.slot);
        return;
    }
    if (instr->buffer.shared)
        selector->code->compute.shared_bytes =
            UTIL_ALIGN(SHARED_START + own_shared_bytes(selector), SHARED_UNIT);
    struct nv50_value offset = read_source(selector, instr, 0, 0);
    if (instr->op == IR_OP_BUFFER_ATOMIC) {
        if (selector->context->key->chipset < 0xa0)
            util_fail(UTIL_LIMIT, "atomic operations need an nva0 or later");
        struct nv50_value in[2] = {read_source(selector, instr, 1, 0),
                                   read_source(selector, instr, 2, 0)};
        struct place place = find_place(selector, instr, offset, 0);
        results[0] = (place.shared ? update_shared : update_global)(selector, instr, &place, in);
        return;
    }
    for (unsigned i = 0; i < instr->type.count; i++) {
        struct place place = find_place(selector, instr, offset, i);
        results[i] = load(selector, &place, i);
    }
    for (unsigned i = 0; instr->op == IR_OP_BUFFER_STORE && i < instr->sources[1].count; i++) {
        struct place place = find_place(selector, instr, offset, i);
        struct nv50_value value = read_source(selector, instr, 1, i);
        struct nv50_condition inside = nv50_condition(selector, place.inside);
        nv50_predicate(place.shared
                           ? write_shared(selector, place.byte, i, value)
                           : access_global(selector, NV50_STORE_GLOBAL, &place, value, NV50_NONE),
                       inside);
    }
}
