/*
 * Replaces a run-time index into a short variable with an access to every element, and selects.
 * The last element takes all the indices past it, as the IR's clamp does.
 */
#include "compiler/ir/builder.h"
#include "compiler/passes/optimize.h"

static void lower_load(struct ir_builder *builder, struct ir_instr *load)
{
    struct ir_variable *variable = load->variable;
    struct ir_ref value = ir_load_element(builder, variable, ir_int(builder, variable->length - 1));
    for (unsigned i = 0; i + 1 < variable->length; i++) {
        struct ir_ref element = ir_int(builder, i);
        struct ir_ref chosen = ir_ieq(builder, load->sources[0], element);
        value = ir_select(builder, chosen, ir_load_element(builder, variable, element), value);
    }
    ir_replace(load, value);
}

static void lower_store(struct ir_builder *builder, struct ir_instr *store)
{
    struct ir_variable *variable = store->variable;
    for (unsigned i = 0; i < variable->length; i++) {
        struct ir_ref element = ir_int(builder, i);
        struct ir_ref chosen =
            (i + 1 < variable->length ? ir_ieq : ir_uge)(builder, store->sources[0], element);
        struct ir_ref old = ir_load_element(builder, variable, element);
        ir_store_element(builder, variable, element,
                         ir_select(builder, chosen, store->sources[1], old));
    }
    ir_instr_remove(store);
}

bool pass_lower_indirects(struct ir_shader *shader, unsigned max_length)
{
    bool changed = false;
    ir_walk (instr, ir_main(shader)) {
        ir_resolve_sources(instr);
        if ((instr->op != IR_OP_LOAD_VARIABLE && instr->op != IR_OP_STORE_VARIABLE) ||
            ir_is_constant(instr->sources[0]) || instr->variable->length > max_length)
            continue;
        struct ir_builder builder = ir_builder_before(shader, instr);
        builder.precision = instr->variable->precision;
        if (instr->op == IR_OP_LOAD_VARIABLE)
            lower_load(&builder, instr);
        else
            lower_store(&builder, instr);
        changed = true;
    }
    if (changed)
        pass_variables_to_values(shader);
    return changed;
}
