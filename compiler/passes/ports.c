/* Removes inputs and outputs, and numbers the rest anew. */
#include "compiler/passes/optimize.h"

static bool keep_ports(struct ir_shader *shader, enum ir_op access, struct ir_port *ports,
                       uint32_t *count, uint64_t kept)
{
    uint8_t new_slots[IR_MAX_PORTS] = {0};
    unsigned old_count = *count;
    *count = 0;
    for (unsigned slot = 0; slot < old_count; slot++) {
        new_slots[slot] = *count;
        if (kept >> slot & 1)
            ports[(*count)++] = ports[slot];
    }
    ir_walk (instr, ir_main(shader)) {
        if (instr->op != access)
            continue;
        if (kept >> instr->port.slot & 1)
            instr->port.slot = new_slots[instr->port.slot];
        else
            ir_instr_remove(instr);
    }
    return *count != old_count;
}

bool pass_keep_outputs(struct ir_shader *shader, uint64_t slots)
{
    return keep_ports(shader, IR_OP_STORE_OUTPUT, shader->outputs, &shader->output_count, slots);
}

bool pass_remove_unused_inputs(struct ir_shader *shader)
{
    uint64_t read = 0;
    ir_walk (instr, ir_main(shader)) {
        if (instr->op == IR_OP_LOAD_INPUT)
            read |= UINT64_C(1) << instr->port.slot;
    }
    return keep_ports(shader, IR_OP_LOAD_INPUT, shader->inputs, &shader->input_count, read);
}
