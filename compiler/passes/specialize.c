/* Variants: the passes that a compiler_variant_key drives. None changes how a position rounds. */
#include "compiler/ir/builder.h"
#include "compiler/passes/liveness.h"
#include "compiler/passes/optimize.h"

static bool pass_binning(struct ir_shader *shader)
{
    uint64_t kept = 0;
    for (unsigned slot = 0; slot < shader->output_count; slot++) {
        enum ir_semantic semantic = shader->outputs[slot].semantic;
        if (semantic == IR_SEMANTIC_POSITION || semantic == IR_SEMANTIC_POINT_SIZE)
            kept |= UINT64_C(1) << slot;
    }
    return pass_keep_outputs(shader, kept);
}

static bool pass_flat_shading(struct ir_shader *shader)
{
    bool changed = false;
    for (unsigned slot = 0; slot < shader->input_count; slot++) {
        if (shader->inputs[slot].interpolation == IR_INTERPOLATE_COLOR) {
            shader->inputs[slot].interpolation = IR_INTERPOLATE_FLAT;
            changed = true;
        }
    }
    return changed;
}

static unsigned back_color_slot(struct ir_shader *shader, struct ir_port port)
{
    port.semantic = IR_SEMANTIC_BACK_COLOR;
    int slot = ir_find_port(shader->inputs, shader->input_count, port.semantic, port.index);
    return slot < 0 ? ir_add_input(shader, port) : (unsigned)slot;
}

static bool pass_two_sided_color(struct ir_shader *shader)
{
    bool changed = false;
    ir_walk (instr, ir_main(shader)) {
        ir_resolve_sources(instr);
        if (instr->op != IR_OP_LOAD_INPUT ||
            shader->inputs[instr->port.slot].semantic != IR_SEMANTIC_COLOR)
            continue;
        struct ir_builder builder = ir_builder_before(shader, instr);
        unsigned slot = instr->port.slot, component = instr->port.component;
        unsigned back_slot = back_color_slot(shader, shader->inputs[slot]);
        struct ir_ref facing = ir_load_system(&builder, IR_SYSTEM_FRONT_FACING);
        struct ir_ref front = ir_load_input(&builder, instr->type, slot, component);
        struct ir_ref back = ir_load_input(&builder, instr->type, back_slot, component);
        ir_replace(instr, ir_select(&builder, facing, front, back));
        changed = true;
    }
    return changed;
}

static bool pass_half_precision(struct ir_shader *shader)
{
    struct util_arena *arena = util_arena_create();
    const uint8_t *slice = pass_find_invariant_slice(arena, shader);
    bool changed = false;
    ir_walk (instr, ir_main(shader)) {
        if (instr->type.base == IR_FLOAT && instr->precision != IR_HIGH && !slice[instr->index] &&
            !(instr->flags & IR_HALF)) {
            instr->flags |= IR_HALF;
            changed = true;
        }
    }
    util_arena_destroy(arena);
    return changed;
}

void pass_specialize(struct ir_shader *shader, const struct compiler_variant_key *key,
                     const struct compiler_options *options)
{
    bool is_fragment = shader->stage == COMPILER_FRAGMENT;
    bool changed = PASS_RUN(shader, options, pass_clamp_coordinates, key->clamp);
    if (key->two_side && is_fragment)
        changed |= PASS_RUN(shader, options, pass_two_sided_color);
    if (key->flat && is_fragment)
        PASS_RUN(shader, options, pass_flat_shading);
    bool binning = key->binning && shader->stage == COMPILER_VERTEX;
    if (binning)
        changed |= PASS_RUN(shader, options, pass_binning);
    if (changed)
        pass_clean_up(shader, options);
    if (binning)
        PASS_RUN(shader, options, pass_remove_unused_inputs);
    if (key->half)
        PASS_RUN(shader, options, pass_half_precision);
}
