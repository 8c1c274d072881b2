/* The texture functions of section 8.7 and of the extensions. */
#include "compiler/glsl/builtin.h"
#include "compiler/glsl/link.h"

static struct ir_ref sample(struct glsl_emitter *emitter, enum compiler_target target,
                            unsigned slot, const struct ir_ref *sources)
{
    struct ir_texture texture = {
        .op = IR_TEXTURE_SAMPLE, .target = target, .view = (uint8_t)slot, .sampler = (uint8_t)slot};
    return ir_texture(&emitter->builder, IR_FLOAT, texture, sources);
}

/* A sampler that is a parameter, or has a loop's index, is not known yet. Each one that it could
 * be gets a branch, and inlining and unrolling leave just one. */
static struct ir_ref sample_any(struct glsl_emitter *emitter, enum compiler_target target,
                                const struct glsl_builtin_call *call, const struct ir_ref *sources)
{
    struct ir_builder *builder = &emitter->builder;
    struct ir_variable *result = ir_local(builder, ir_zero(builder, IR_TYPE(IR_FLOAT, 4)));
    util_for_each_bit (slot, emitter->uniforms->samplers_used[emitter->shader->stage]) {
        if (emitter->uniforms->sampler_kinds[slot] != call->first_type->base)
            continue;
        struct ir_instr *branch =
            ir_begin_if(builder, ir_ieq(builder, call->arguments[0], ir_int(builder, slot)));
        ir_set(builder, result, sample(emitter, target, slot, sources));
        ir_end(builder, branch);
    }
    return ir_get(builder, result);
}

struct ir_ref glsl_emit_lookup(struct glsl_emitter *emitter, const struct glsl_builtin_call *call)
{
    const struct ir_ref *arguments = call->arguments;
    unsigned form = call->builtin->op;
    struct ir_ref sources[IR_SOURCE_COUNT] = {[IR_SOURCE_COORD] = arguments[1]};
    if (form & GLSL_LOOKUP_PROJECTIVE) {
        sources[IR_SOURCE_COORD] = ir_channels(arguments[1], 0, 2);
        sources[IR_SOURCE_PROJECTOR] = ir_channel(arguments[1], arguments[1].count - 1U);
    }
    if (form & GLSL_LOOKUP_GRADIENT) {
        sources[IR_SOURCE_DDX] = arguments[2];
        sources[IR_SOURCE_DDY] = arguments[3];
    } else if (call->count == 3) {
        sources[form & GLSL_LOOKUP_LOD ? IR_SOURCE_LOD : IR_SOURCE_BIAS] = arguments[2];
    } else if (emitter->shader->stage == COMPILER_VERTEX) {
        sources[IR_SOURCE_LOD] = ir_float(&emitter->builder, 0);
    }

    enum compiler_target target =
        call->first_type->base == GLSL_SAMPLER_CUBE ? COMPILER_TARGET_CUBE : COMPILER_TARGET_2D;
    if (ir_is_constant(arguments[0]) && ir_constant_at(arguments[0], 0).u < COMPILER_MAX_SAMPLERS)
        return sample(emitter, target, ir_constant_at(arguments[0], 0).u, sources);
    return sample_any(emitter, target, call, sources);
}
