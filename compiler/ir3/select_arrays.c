/*
 * Indices that are known only at run time, through the address register.
 *
 * Each component of a variable is a row of consecutive registers, so one unscaled index serves all
 * of them, and a component that is never read takes no room.
 */
#include "compiler/ir3/select.h"

#include <string.h>

/* What a relative operand can add to a0. */
enum { LARGEST_OFFSET = 511 };

/* Makes a0 = (min(index, last) << shift) + offset, unless it is that already. */
static void set_address(struct ir3_selector *selector, struct ir_ref element, uint32_t last,
                        uint32_t shift, uint32_t offset)
{
    struct ir3_value value = ir3_read(selector, element, 0);
    struct ir3_address *held = &selector->address;
    if (held->block == selector->block && !memcmp(&held->index, &value, sizeof(value)) &&
        held->last == last && held->shift == shift && held->offset == offset)
        return;
    *held = (struct ir3_address){selector->block, value, last, shift, offset};

    const struct {
        enum ir3_opcode opcode;
        uint32_t operand;
        bool needed;
    } steps[] = {
        {IR3_MIN_U, last, pass_range_of(&selector->ranges, element, 0).bits > last || !shift},
        {IR3_SHL_B, shift, shift},
        {IR3_ADD_U, offset, offset},
    };
    unsigned final = offset ? 2 : shift ? 1 : 0;
    for (unsigned i = 0; i <= final; i++) {
        struct ir3_value sources[3] = {value, ir3_integer(selector, (int32_t)steps[i].operand)};
        if (steps[i].needed)
            value = ir3_emit_sized(selector, steps[i].opcode, i == final, sources);
    }
    ir3_convert(selector, IR3_S16, IR3_S16, value);
    ir3_set_result(selector, selector->last, backend_single(selector->address_register));
}

static struct ir3_node *append_relative_move(struct ir3_selector *selector)
{
    struct ir3_node *node = ir3_append(selector, IR3_MOV);
    node->machine.type = node->machine.source_type = IR3_U32;
    node->base.sources[IR3_ADDRESS_SOURCE] = backend_single(selector->address_register);
    return node;
}

void ir3_select_table_load(struct ir3_selector *selector, const struct ir_instr *instr)
{
    uint32_t word =
        backend_table_word(selector->uniforms, instr->uniform.buffer, 4 * instr->uniform.base);
    uint32_t offset = word & ~(uint32_t)LARGEST_OFFSET;
    set_address(selector, instr->sources[0], backend_last_element(selector->uniforms, instr), 2,
                offset);
    for (unsigned i = 0; i < instr->type.count; i++) {
        struct ir3_node *node = append_relative_move(selector);
        node->machine.sources[0] =
            (struct ir3_operand){IR3_RELATIVE_CONSTANT, .value = (int32_t)(word - offset + i)};
        selector->selected[instr->index].values[i] = ir3_define(selector, node, false);
    }
}

static void clear_variable(struct ir3_selector *selector, const struct ir_variable *variable)
{
    struct backend_span *rows = &selector->arrays[(size_t)4 * variable->index];
    if (rows[0].count)
        return;
    if (variable->length > IR3_REGISTERS)
        util_fail(UTIL_LIMIT,
                  "it indexes an array of %u elements at run time, and the GPU's registers hold "
                  "at most %d floats",
                  variable->length, IR3_REGISTERS);
    for (unsigned i = 0; i < variable->type.count; i++) {
        rows[i] = backend_add_registers(selector->program, IR3_FULL_FILE, variable->length);
        backend_for_each_register (number, rows[i])
            ir3_copy(selector, number, ir3_integer(selector, 0));
    }
}

void ir3_clear_new_variables(struct ir3_selector *selector, const struct ir_instr *instr)
{
    for (const struct ir_instr *inner = instr; inner != instr->next;
         inner = ir_walk_next(inner, instr->block)) {
        if (inner->op == IR_OP_LOAD_VARIABLE || inner->op == IR_OP_STORE_VARIABLE)
            clear_variable(selector, inner->variable);
    }
}

static struct ir3_value load_relative(struct ir3_selector *selector, struct backend_span row)
{
    struct ir3_node *node = append_relative_move(selector);
    ir3_set_source(selector, node, 0, row);
    node->machine.sources[0].kind = IR3_RELATIVE_REGISTER;
    return ir3_define(selector, node, false);
}

static void store_relative(struct ir3_selector *selector, struct backend_span row,
                           struct ir3_value value)
{
    struct backend_span source = ir3_gather(selector, &value, 1, false);
    struct ir3_node *node = append_relative_move(selector);
    ir3_set_source(selector, node, 0, source);
    ir3_set_source(selector, node, 1, row);
    ir3_set_result(selector, node, row);
    node->machine.destination.kind = IR3_RELATIVE_REGISTER;
}

void ir3_select_variable(struct ir3_selector *selector, const struct ir_instr *instr)
{
    const struct ir_variable *variable = instr->variable;
    struct ir3_value *results = selector->selected[instr->index].values;
    bool fixed = ir_is_constant(instr->sources[0]);
    uint32_t last = variable->length - 1;
    uint32_t element = fixed ? UTIL_MIN(ir_constant_at(instr->sources[0], 0).u, last) : 0;
    if (!fixed)
        set_address(selector, instr->sources[0], last, 0, 0);
    bool stores = instr->op == IR_OP_STORE_VARIABLE;
    for (unsigned i = 0; i < (stores ? instr->sources[1].count : instr->type.count); i++) {
        struct backend_span row = selector->arrays[4 * variable->index + i];
        struct ir3_value place = ir3_in_register(row.first + element);
        if (stores && fixed)
            ir3_copy(selector, place.number, ir3_read(selector, instr->sources[1], i));
        else if (stores)
            store_relative(selector, row, ir3_read(selector, instr->sources[1], i));
        else if (fixed)
            results[i] = ir3_in_register(ir3_gather(selector, &place, 1, false).first);
        else
            results[i] = load_relative(selector, row);
    }
}
