/* Where a program's uniforms and varyings lie, whatever the variant. */
#include "compiler/kernel/lowering.h"

#include <string.h>

/* For each port, a mask of the components that instructions of this kind name. */
static void find_components(const struct ir_shader *shader, enum ir_op op,
                            uint8_t masks[IR_MAX_PORTS])
{
    memset(masks, 0, IR_MAX_PORTS);
    ir_walk (instr, ir_main(shader)) {
        if (instr->op != op)
            continue;
        unsigned count = op == IR_OP_LOAD_INPUT ? instr->type.count : instr->sources[0].count;
        masks[instr->port.slot] |= ((1U << count) - 1) << instr->port.component;
    }
}

static void add_port(struct kernel_varyings *varyings, struct ir_port port, unsigned mask)
{
    if (!mask)
        return;
    unsigned slot = varyings->port_count++;
    varyings->ports[slot] = port;
    for (unsigned i = 0; i < 4; i++)
        varyings->words[slot][i] = (int16_t)(mask >> i & 1 ? (int)varyings->word_count++ : -1);
}

/* With one stage only, the other is taken to match it. */
void kernel_find_varyings(const struct compiler_program *program, struct kernel_varyings *varyings)
{
    const struct ir_shader *vertex = program->stages[COMPILER_VERTEX];
    const struct ir_shader *fragment = program->stages[COMPILER_FRAGMENT];
    uint8_t written[IR_MAX_PORTS], read[IR_MAX_PORTS];
    varyings->word_count = varyings->port_count = 0;
    if (fragment)
        find_components(fragment, IR_OP_LOAD_INPUT, read);
    if (!vertex) {
        for (unsigned i = 0; fragment && i < fragment->input_count; i++)
            add_port(varyings, fragment->inputs[i], read[i]);
        return;
    }

    find_components(vertex, IR_OP_STORE_OUTPUT, written);
    for (unsigned i = 0; i < vertex->output_count; i++) {
        struct ir_port port = vertex->outputs[i];
        if (!fragment) {
            if (port.semantic != IR_SEMANTIC_POSITION && port.semantic != IR_SEMANTIC_POINT_SIZE)
                add_port(varyings, port, written[i]);
            continue;
        }
        /* A two-sided variant reads the back colour wherever the shader reads the front one. */
        int slot = ir_find_port(fragment->inputs, fragment->input_count, port.semantic, port.index);
        if (slot < 0 && port.semantic == IR_SEMANTIC_BACK_COLOR)
            slot = ir_find_port(fragment->inputs, fragment->input_count, IR_SEMANTIC_COLOR,
                                port.index);
        if (slot >= 0)
            add_port(varyings, port, written[i] & read[slot]);
    }
}

int kernel_varying_word(const struct kernel_varyings *varyings, struct ir_port port,
                        unsigned component)
{
    int slot = ir_find_port(varyings->ports, varyings->port_count, port.semantic, port.index);
    return slot < 0 ? -1 : varyings->words[slot][component];
}

int compiler_kernel_varying_word(const struct compiler_program *program, unsigned semantic,
                                 unsigned index, unsigned component)
{
    struct kernel_varyings varyings;
    kernel_find_varyings(program, &varyings);
    return kernel_varying_word(&varyings, (struct ir_port){.semantic = semantic, .index = index},
                               component);
}

void compiler_kernel_interface(const struct compiler_program *program,
                               struct kernel_interface *interface)
{
    struct kernel_varyings varyings;
    kernel_find_varyings(program, &varyings);
    *interface = (struct kernel_interface){.varying_count = varyings.word_count};
    for (unsigned i = 0; i < COMPILER_MAX_UNIFORM_BUFFERS; i++)
        interface->uniform_offsets[i + 1] =
            interface->uniform_offsets[i] + program->uniform_slots[i] * 16;

    const struct ir_shader *fragment = program->stages[COMPILER_FRAGMENT];
    if (!fragment)
        return;
    interface->drops_fragments = kernel_has_output(fragment, IR_SEMANTIC_SAMPLE_MASK, 0);
    ir_walk (instr, ir_main(fragment)) {
        interface->drops_fragments |= instr->op == IR_OP_DISCARD;
        interface->fragment_loops |= instr->op == IR_OP_LOOP;
    }
    for (unsigned i = 0; i < fragment->input_count; i++)
        interface->linear_varyings |= fragment->inputs[i].interpolation == IR_INTERPOLATE_LINEAR;
}
