/* What vertex and fragment kernels have in common: the loop, uniforms, and the stage's place. */
#include "compiler/kernel/lowering.h"
#include "compiler/passes/passes.h"
#include "compiler/sampler/sampler.h"

/* Up to this length, selects cost less than an array in memory. */
enum { LONGEST_SELECTED_ARRAY = 8 };

struct ir_shader *kernel_specialize(const struct compiler_program *program,
                                    const struct compiler_kernel_key *key,
                                    const struct compiler_options *options)
{
    if (!program->stages[key->stage])
        util_fail(UTIL_INVALID, "the program has no such stage");
    struct ir_shader *shader = ir_shader_clone(program->stages[key->stage]);
    pass_specialize(shader, &key->variant, options);
    bool changed = PASS_RUN(shader, options, pass_lower_projection);
    changed |= PASS_RUN(shader, options, pass_lower_indirects, LONGEST_SELECTED_ARRAY);
    if (changed)
        pass_clean_up(shader, options);
    return shader;
}

/* The same bits in another type. */
static struct ir_ref cast(struct ir_builder *builder, struct ir_ref value, enum ir_base base)
{
    if (value.instr->type.base == base)
        return value;
    if (value.instr->type.base == IR_BOOL)
        return cast(builder, ir_b2i(builder, value), base);
    if (base == IR_BOOL)
        return ir_ine(builder, cast(builder, value, IR_INT), ir_int(builder, 0));
    return base == IR_INT ? ir_to_bits(builder, value) : ir_from_bits(builder, value);
}

bool kernel_has_output(const struct ir_shader *shader, enum ir_semantic semantic, unsigned index)
{
    return ir_find_port(shader->outputs, shader->output_count, semantic, index) >= 0;
}

struct ir_ref kernel_output(struct kernel_lowering *lowering, enum ir_semantic semantic,
                            unsigned index, enum ir_base base, unsigned first, unsigned count)
{
    struct ir_builder *builder = &lowering->each;
    const struct ir_shader *shader = lowering->shader;
    int slot = ir_find_port(shader->outputs, shader->output_count, semantic, index);
    struct ir_ref parts[4];
    for (unsigned i = 0; i < count; i++) {
        bool last = first + i == 3;
        if (slot >= 0 && lowering->outputs[slot][first + i].instr)
            parts[i] = cast(builder, lowering->outputs[slot][first + i], base);
        else
            parts[i] = base == IR_INT ? ir_int(builder, last) : ir_float(builder, last);
    }
    return count == 1 ? parts[0] : ir_vector(builder, count, parts);
}

static struct ir_ref load_uniform(struct kernel_lowering *lowering, struct ir_builder *builder,
                                  const struct ir_instr *instr)
{
    const uint32_t *offsets = &lowering->interface.uniform_offsets[instr->uniform.buffer];
    uint32_t slots = (offsets[1] - offsets[0]) / 16, base = instr->uniform.base;
    if (base >= slots)
        return ir_zero(builder, instr->type);
    uint32_t last = slots - base - 1;
    if (instr->uniform.length)
        last = UTIL_MIN(last, instr->uniform.length - 1);

    struct ir_type type = instr->type;
    if (type.base == IR_BOOL)
        type.base = IR_INT;
    int32_t start = (int32_t)(offsets[0] + base * 16);
    struct ir_ref element = instr->sources[0];
    if (ir_is_constant(element)) {
        uint32_t index = UTIL_MIN(ir_constant_at(element, 0).u, last);
        return ir_load(&lowering->once, type, lowering->uniforms, IR_NONE,
                       start + (int32_t)index * 16);
    }
    element = ir_umin(builder, element, ir_int(builder, last));
    return ir_load(builder, type, lowering->uniforms, ir_ishl(builder, element, ir_int(builder, 4)),
                   start);
}

void kernel_insert_stage(struct kernel_lowering *lowering, kernel_input_function *input, void *data)
{
    ir_walk (instr, lowering->stage) {
        ir_resolve_sources(instr);
        struct ir_builder builder = ir_builder_before(lowering->shader, instr);
        builder.precision = IR_HIGH;
        if (instr->op == IR_OP_LOAD_INPUT || instr->op == IR_OP_LOAD_SYSTEM) {
            struct ir_ref value = ir_channels(input(data, &builder, instr), 0, instr->type.count);
            ir_replace(instr, cast(&builder, value, instr->type.base));
        } else if (instr->op == IR_OP_LOAD_UNIFORM) {
            struct ir_ref value = load_uniform(lowering, &builder, instr);
            ir_replace(instr, cast(&builder, value, instr->type.base));
        } else if (instr->op == IR_OP_STORE_OUTPUT) {
            struct ir_ref *output = &lowering->outputs[instr->port.slot][instr->port.component];
            for (unsigned i = 0; i < instr->sources[0].count; i++)
                output[i] = ir_channel(instr->sources[0], i);
            ir_instr_remove(instr);
        } else if (instr->op >= IR_OP_BUFFER_LOAD && instr->op <= IR_OP_MEMORY_BARRIER) {
            util_fail(UTIL_INVALID, "only a compute shader may use %s",
                      ir_op_infos[instr->op].name);
        }
    }
    while (lowering->stage->first != lowering->stage->last) {
        struct ir_instr *instr = lowering->stage->first;
        ir_instr_remove(instr);
        ir_instr_insert(lowering->each.block, lowering->each.before, instr);
    }
}

static void wrap_in_loop(struct ir_shader *shader, const struct compiler_program *program,
                         const struct compiler_kernel_key *key, bool packed)
{
    struct kernel_lowering *lowering = UTIL_NEW(shader->arena, struct kernel_lowering);
    lowering->shader = shader;
    lowering->key = key;
    compiler_kernel_interface(program, &lowering->interface);
    kernel_find_varyings(program, &lowering->varyings);
    shader->properties.lanes = key->lanes;

    lowering->stage = ir_main(shader);
    struct ir_block *body = UTIL_NEW(shader->arena, struct ir_block);
    ir_instr_insert(body, NULL, ir_instr_create(shader, IR_OP_RETURN, IR_TYPE(IR_VOID, 0), 0));
    shader->functions.items[0]->body = body;

    lowering->each = ir_builder_at_end(shader, body);
    lowering->loop = ir_begin_loop(&lowering->each);
    lowering->once = ir_builder_before(shader, lowering->loop);
    lowering->loop->flags |= IR_KEEP;

    lowering->draw = ir_argument(&lowering->once, 0);
    lowering->job = ir_argument(&lowering->once, 1);
    lowering->state = KERNEL_FIELD(lowering, KERNEL_POINTER, lowering->draw, kernel_draw, state);
    lowering->uniforms =
        KERNEL_FIELD(lowering, KERNEL_POINTER, lowering->draw, kernel_draw, uniforms);
    if (key->stage == COMPILER_VERTEX)
        kernel_build_vertex(lowering);
    else
        kernel_build_fragment(lowering, packed);
    shader->input_count = shader->output_count = 0;
}

void kernel_lower(struct ir_shader *shader, const struct compiler_program *program,
                  const struct compiler_kernel_key *key, bool packed,
                  const struct compiler_options *options)
{
    struct compiler_kernel_key reduced = *key;
    compiler_kernel_key_reduce(program, &reduced);
    wrap_in_loop(shader, program, &reduced, packed);
    sampler_lower(shader, reduced.samplers, offsetof(struct kernel_draw, textures));
    pass_finished(shader, options, "kernel_lower", true);
    pass_clean_up(shader, options);
}
