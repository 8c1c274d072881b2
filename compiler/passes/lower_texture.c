/* Lowerings that change a texture instruction's coordinates: projection and clamping. */
#include "compiler/passes/optimize.h"

#include "compiler/ir/builder.h"

static void rebuild(struct ir_builder *builder, struct ir_instr *instr,
                    const struct ir_ref sources[IR_SOURCE_COUNT])
{
    builder->precision = instr->precision;
    ir_replace(instr, ir_texture(builder, instr->type.base, instr->texture, sources));
}

/* The layer of an array is not projected. */
static void project(struct ir_builder *builder, enum compiler_target target,
                    struct ir_ref sources[IR_SOURCE_COUNT])
{
    struct ir_ref coord = sources[IR_SOURCE_COORD];
    struct ir_ref scale = ir_fdiv(builder, ir_float(builder, 1), sources[IR_SOURCE_PROJECTOR]);
    unsigned count = UTIL_MIN(ir_target_dimensions(target), coord.count);
    struct ir_ref parts[2] = {ir_fmul(builder, ir_channels(coord, 0, count), scale),
                              ir_channels(coord, count, coord.count - count)};
    sources[IR_SOURCE_COORD] = coord.count > count ? ir_vector(builder, 2, parts) : parts[0];
    if (sources[IR_SOURCE_COMPARE].instr)
        sources[IR_SOURCE_COMPARE] = ir_fmul(builder, sources[IR_SOURCE_COMPARE], scale);
    sources[IR_SOURCE_PROJECTOR] = IR_NONE;
}

/* The instruction's precision is that of the texels, and says nothing of the coordinates. */
static struct ir_builder coordinate_builder(struct ir_shader *shader, struct ir_instr *instr)
{
    struct ir_builder builder = ir_builder_before(shader, instr);
    builder.precision = IR_HIGH;
    return builder;
}

bool pass_lower_projection(struct ir_shader *shader)
{
    bool changed = false;
    ir_walk (instr, ir_main(shader)) {
        ir_resolve_sources(instr);
        if (instr->op != IR_OP_TEXTURE || instr->texture.sources[IR_SOURCE_PROJECTOR] < 0)
            continue;
        struct ir_builder builder = coordinate_builder(shader, instr);
        struct ir_ref sources[IR_SOURCE_COUNT];
        ir_texture_sources(instr, sources);
        project(&builder, instr->texture.target, sources);
        rebuild(&builder, instr, sources);
        changed = true;
    }
    return changed;
}

/* The level of detail must come from the coordinates as they were before the clamp. */
static void make_derivatives_explicit(struct ir_builder *builder, unsigned dimensions,
                                      struct ir_ref sources[IR_SOURCE_COUNT])
{
    struct ir_ref coord = ir_channels(sources[IR_SOURCE_COORD], 0, dimensions);
    sources[IR_SOURCE_DDX] = ir_derivative(builder, IR_OP_DDX, coord);
    sources[IR_SOURCE_DDY] = ir_derivative(builder, IR_OP_DDY, coord);
    if (sources[IR_SOURCE_BIAS].instr) {
        struct ir_ref scale = ir_fexp2(builder, sources[IR_SOURCE_BIAS]);
        sources[IR_SOURCE_DDX] = ir_fmul(builder, sources[IR_SOURCE_DDX], scale);
        sources[IR_SOURCE_DDY] = ir_fmul(builder, sources[IR_SOURCE_DDY], scale);
        sources[IR_SOURCE_BIAS] = IR_NONE;
    }
}

static struct ir_ref clamp_coordinate(struct ir_builder *builder, struct ir_texture texture,
                                      struct ir_ref value, unsigned axis)
{
    if (texture.target != COMPILER_TARGET_RECTANGLE)
        return ir_fsat(builder, value);
    struct ir_ref sources[IR_SOURCE_COUNT] = {[IR_SOURCE_LOD] = ir_int(builder, 0)};
    texture.op = IR_TEXTURE_SIZE;
    texture.component = 0;
    struct ir_ref size = ir_channel(ir_texture(builder, IR_INT, texture, sources), axis);
    value = ir_fmax(builder, value, ir_float(builder, 0));
    return ir_fmin(builder, value, ir_i2f(builder, size));
}

static unsigned axes_to_clamp(const struct ir_texture *texture, const uint8_t *axes)
{
    if ((texture->op != IR_TEXTURE_SAMPLE && texture->op != IR_TEXTURE_GATHER) ||
        texture->target == COMPILER_TARGET_CUBE || texture->target == COMPILER_TARGET_CUBE_ARRAY)
        return 0;
    return axes[texture->sampler] & ((1u << ir_target_dimensions(texture->target)) - 1);
}

bool pass_clamp_coordinates(struct ir_shader *shader, const uint8_t axes[COMPILER_MAX_SAMPLERS])
{
    bool changed = false;
    ir_walk (instr, ir_main(shader)) {
        ir_resolve_sources(instr);
        unsigned clamped = instr->op == IR_OP_TEXTURE ? axes_to_clamp(&instr->texture, axes) : 0;
        if (!clamped)
            continue;
        struct ir_texture texture = instr->texture;
        struct ir_builder builder = coordinate_builder(shader, instr);
        struct ir_ref sources[IR_SOURCE_COUNT], parts[4];
        ir_texture_sources(instr, sources);
        if (sources[IR_SOURCE_PROJECTOR].instr)
            project(&builder, texture.target, sources);
        if (texture.op == IR_TEXTURE_SAMPLE && !sources[IR_SOURCE_LOD].instr &&
            !sources[IR_SOURCE_DDX].instr)
            make_derivatives_explicit(&builder, ir_target_dimensions(texture.target), sources);

        struct ir_ref coord = sources[IR_SOURCE_COORD];
        for (unsigned i = 0; i < coord.count; i++) {
            parts[i] = ir_channel(coord, i);
            if (clamped >> i & 1)
                parts[i] = clamp_coordinate(&builder, texture, parts[i], i);
        }
        sources[IR_SOURCE_COORD] = ir_vector(&builder, coord.count, parts);
        rebuild(&builder, instr, sources);
        changed = true;
    }
    return changed;
}
