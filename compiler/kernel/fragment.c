/*
 * The fragment kernel: for each block of a list, coverage, interpolation, the tests, the shader and
 * the write. Tests come before the shader wherever it cannot tell.
 */
#include "compiler/kernel/lowering.h"
#include "compiler/sampler/sampler.h"

struct fragment {
    struct kernel_lowering *lowering;
    unsigned samples;
    bool packed;
    struct ir_ref primitives, primitive; /* a pointer and an offset */
    struct ir_ref offset;                /* in a plane */
    struct ir_ref steps[2];              /* from the origin, as integers */
    struct ir_ref x, y;                  /* and as floats */
    struct ir_ref q, weights[2], linear_weights[2];
    struct ir_ref covered[KERNEL_MAX_SAMPLES];
};

#define PRIMITIVE(fragment, builder, type, field)                                                  \
    ir_load(builder, type, (fragment)->primitives, (fragment)->primitive,                          \
            (int32_t)offsetof(struct kernel_primitive, field))
#define PLANE(fragment, builder, field, x, y)                                                      \
    evaluate_plane(fragment, builder, offsetof(struct kernel_primitive, field), x, y)

static struct ir_ref evaluate_plane(const struct fragment *fragment, struct ir_builder *builder,
                                    size_t offset, struct ir_ref x, struct ir_ref y)
{
    struct ir_ref plane[3];
    for (unsigned i = 0; i < 3; i++)
        plane[i] = ir_load(builder, KERNEL_FLOAT, fragment->primitives, fragment->primitive,
                           (int32_t)(offset + i * sizeof(float)));
    return ir_fmad(builder, plane[1], x, ir_fmad(builder, plane[2], y, plane[0]));
}

static struct ir_ref is_back_facing(const struct fragment *fragment, struct ir_builder *builder)
{
    struct ir_ref flags = PRIMITIVE(fragment, builder, KERNEL_INT, flags);
    return ir_ine(builder, ir_iand(builder, flags, ir_int(builder, KERNEL_BACK_FACING)),
                  ir_int(builder, 0));
}

static struct ir_ref load_varying(const struct fragment *fragment, struct ir_builder *builder,
                                  const struct ir_instr *instr)
{
    const struct kernel_varyings *varyings = &fragment->lowering->varyings;
    struct ir_port port = fragment->lowering->shader->inputs[instr->port.slot];
    const struct ir_ref *weights =
        port.interpolation == IR_INTERPOLATE_LINEAR ? fragment->linear_weights : fragment->weights;
    struct ir_ref parts[4];
    for (unsigned i = 0; i < instr->type.count; i++) {
        unsigned component = instr->port.component + i;
        int word = kernel_varying_word(varyings, port, component);
        if (word < 0) {
            parts[i] = ir_float(builder, component == 3);
            continue;
        }
        unsigned term_count = port.interpolation == IR_INTERPOLATE_FLAT ? 1 : 3;
        for (unsigned term = 0; term < term_count; term++) {
            size_t offset = offsetof(struct kernel_primitive, varyings) +
                            (term * varyings->word_count + (unsigned)word) * sizeof(float);
            struct ir_ref value = ir_load(builder, KERNEL_FLOAT, fragment->primitives,
                                          fragment->primitive, (int32_t)offset);
            parts[i] = term ? ir_fmad(builder, value, weights[term - 1], parts[i]) : value;
        }
    }
    return instr->type.count == 1 ? parts[0] : ir_vector(builder, instr->type.count, parts);
}

static struct ir_ref load_coordinates(const struct fragment *fragment, struct ir_builder *builder)
{
    struct kernel_lowering *lowering = fragment->lowering;
    const struct ir_properties *properties = &lowering->shader->properties;
    struct ir_ref origin = PRIMITIVE(fragment, builder, IR_TYPE(IR_INT, 2), origin), parts[4];
    for (unsigned i = 0; i < 2; i++) {
        struct ir_ref window = ir_iadd(builder, ir_channel(origin, i), fragment->steps[i]);
        parts[i] =
            ir_fmul(builder, ir_i2f(builder, window), ir_float(builder, 1.0F / KERNEL_PIXEL));
        if (i == 1 && properties->origin_upper_left)
            parts[i] =
                ir_fsub(builder,
                        KERNEL_FIELD(lowering, KERNEL_FLOAT, lowering->state, kernel_state, height),
                        parts[i]);
        if (properties->integer_pixel_center)
            parts[i] = ir_fsub(builder, parts[i], ir_float(builder, 0.5F));
    }
    parts[2] = ir_fsat(builder, PLANE(fragment, builder, z, fragment->x, fragment->y));
    parts[3] = ir_fmul(builder, fragment->q, PRIMITIVE(fragment, builder, KERNEL_FLOAT, q_scale));
    return ir_vector(builder, 4, parts);
}

static struct ir_ref load_input(void *data, struct ir_builder *builder,
                                const struct ir_instr *instr)
{
    const struct fragment *fragment = data;
    if (instr->op == IR_OP_LOAD_INPUT)
        return load_varying(fragment, builder, instr);
    switch (instr->system) {
    case IR_SYSTEM_FRAGMENT_COORD:
        return load_coordinates(fragment, builder);
    case IR_SYSTEM_FRONT_FACING:
        return ir_bnot(builder, is_back_facing(fragment, builder));
    case IR_SYSTEM_POINT_COORD:
        return ir_vector(
            builder, 2,
            (struct ir_ref[]){PLANE(fragment, builder, weights[0], fragment->x, fragment->y),
                              PLANE(fragment, builder, weights[1], fragment->x, fragment->y)});
    case IR_SYSTEM_PRIMITIVE_ID:
        return ir_ushr(builder, PRIMITIVE(fragment, builder, KERNEL_INT, flags),
                       ir_int(builder, KERNEL_ID_SHIFT));
    case IR_SYSTEM_SAMPLE_MASK: {
        struct ir_ref mask = ir_int(builder, 0);
        for (unsigned i = 0; i < fragment->samples; i++)
            mask =
                ir_ior(builder, mask,
                       ir_ishl(builder, ir_b2i(builder, fragment->covered[i]), ir_int(builder, i)));
        return mask;
    }
    default:
        return ir_zero(builder, instr->type);
    }
}

/* What a shader does not use of this is dead code. */
static void find_weights(struct fragment *fragment)
{
    struct ir_builder *builder = &fragment->lowering->each;
    fragment->q = PLANE(fragment, builder, q, fragment->x, fragment->y);
    struct ir_ref w = ir_fdiv(builder, ir_float(builder, 1), fragment->q);
    struct ir_ref raw[] = {PLANE(fragment, builder, weights[0], fragment->x, fragment->y),
                           PLANE(fragment, builder, weights[1], fragment->x, fragment->y)};
    struct ir_ref corner_w = PRIMITIVE(fragment, builder, IR_TYPE(IR_FLOAT, 2), corner_w);
    for (unsigned i = 0; i < 2; i++) {
        fragment->weights[i] = ir_fmul(builder, raw[i], w);
        fragment->linear_weights[i] = ir_fmul(builder, raw[i], ir_channel(corner_w, i));
    }
}

static void load_block(struct fragment *fragment, struct ir_ref at)
{
    struct kernel_lowering *lowering = fragment->lowering;
    struct ir_builder *builder = &lowering->each;
    struct ir_ref blocks =
        KERNEL_FIELD(lowering, KERNEL_POINTER, lowering->job, kernel_fragment_job, blocks);
#define BLOCK(offset) ir_load(builder, KERNEL_INT, blocks, at, (int32_t)(offset))
    struct ir_ref place = BLOCK(offsetof(struct kernel_block, place));
    fragment->offset = ir_ushr(builder, place, ir_int(builder, KERNEL_PLACE_SHIFT));
    fragment->primitive = BLOCK(offsetof(struct kernel_block, primitive));
    struct ir_ref lane[2];
    sampler_lane_place(&lowering->once, lane);
    for (unsigned i = 0; i < 2; i++)
        lane[i] = ir_ishl(&lowering->once, lane[i], ir_int(&lowering->once, KERNEL_SUBPIXEL_BITS));
    fragment->steps[0] = ir_iadd(builder, BLOCK(offsetof(struct kernel_block, x)), lane[0]);
    fragment->steps[1] = ir_iadd(builder, BLOCK(offsetof(struct kernel_block, y)), lane[1]);
    for (unsigned i = 0; i < fragment->samples; i++)
        fragment->covered[i] =
            ir_lane_bit(builder, fragment->samples > 1
                                     ? BLOCK(sizeof(struct kernel_block) + i * sizeof(uint32_t))
                                     : place);
#undef BLOCK
    fragment->x = ir_i2f(builder, fragment->steps[0]);
    fragment->y = ir_i2f(builder, fragment->steps[1]);
}

static struct ir_ref any_sample(struct ir_builder *builder, const struct ir_ref *covered,
                                unsigned samples)
{
    struct ir_ref any = covered[0];
    for (unsigned i = 1; i < samples; i++)
        any = ir_bor(builder, any, covered[i]);
    return any;
}

static void test_samples(const struct fragment *fragment, struct ir_ref *covered, bool write)
{
    struct kernel_lowering *lowering = fragment->lowering;
    struct ir_builder *builder = &lowering->each;
    struct kernel_sample sample = {.offset = fragment->offset,
                                   .back_facing = is_back_facing(fragment, builder)};
    if (kernel_has_output(lowering->shader, IR_SEMANTIC_STENCIL, 0))
        sample.stencil_reference = kernel_output(lowering, IR_SEMANTIC_STENCIL, 0, IR_INT, 0, 1);
    for (; sample.index < fragment->samples; sample.index++) {
        struct ir_ref x = fragment->x, y = fragment->y;
        if (fragment->samples > 1) {
            x = ir_fadd(builder, x, ir_float(builder, kernel_sample_positions[sample.index][0]));
            y = ir_fadd(builder, y, ir_float(builder, kernel_sample_positions[sample.index][1]));
        }
        sample.depth = kernel_has_output(lowering->shader, IR_SEMANTIC_DEPTH, 0)
                           ? kernel_output(lowering, IR_SEMANTIC_DEPTH, 0, IR_FLOAT, 0, 1)
                           : PLANE(fragment, builder, z, x, y);
        covered[sample.index] =
            kernel_test_depth_stencil(lowering, &sample, covered[sample.index], write);
    }
}

/*
 * A lane outside the primitive holds values that the program never meant, and might keep a loop
 * going. So a shader with loops runs only where it is needed: in covered lanes, or in their quads
 * if it looks at neighbours.
 */
static void run_shader(struct fragment *fragment, struct ir_ref needed)
{
    struct kernel_lowering *lowering = fragment->lowering;
    struct ir_builder *builder = &lowering->each;
    bool loops = false, neighbours = false;
    ir_walk (instr, lowering->stage) {
        loops |= instr->op == IR_OP_LOOP;
        neighbours |= ir_has(instr, IR_CROSS_LANE);
    }
    if (!loops) {
        kernel_insert_stage(lowering, load_input, fragment);
        return;
    }

    if (neighbours) {
        needed = ir_bor(builder, needed, ir_quad_read(builder, needed, (uint8_t[]){1, 0, 3, 2}));
        needed = ir_bor(builder, needed, ir_quad_read(builder, needed, (uint8_t[]){2, 3, 0, 1}));
    }
    struct ir_instr *branch = ir_begin_if(builder, needed);
    kernel_insert_stage(lowering, load_input, fragment);
    struct ir_builder before = ir_builder_before(lowering->shader, branch), inside = *builder;
    ir_end(builder, branch);
    for (unsigned i = 0; i < lowering->shader->output_count * 4; i++) {
        struct ir_ref *output = &lowering->outputs[i / 4][i % 4];
        if (!output->instr)
            continue;
        struct ir_variable *variable = ir_local(&before, ir_zero(&before, ir_ref_type(*output)));
        ir_set(&inside, variable, *output);
        *output = ir_get(builder, variable);
    }
}

static struct ir_ref source_color(const struct fragment *fragment, unsigned target)
{
    struct kernel_lowering *lowering = fragment->lowering;
    unsigned index = lowering->shader->properties.color_broadcast ? 0 : target;
    if (fragment->packed && index == 0)
        return kernel_output(lowering, IR_SEMANTIC_COLOR, 0, IR_INT, 0, 1);
    unsigned type = util_format_info(lowering->key->targets[target].format)->type;
    return kernel_output(lowering, IR_SEMANTIC_COLOR, index,
                         type == UTIL_UINT || type == UTIL_SINT ? IR_INT : IR_FLOAT, 0, 4);
}

static struct ir_ref source_alpha(const struct fragment *fragment)
{
    struct kernel_lowering *lowering = fragment->lowering;
    struct ir_builder *builder = &lowering->each;
    if (!fragment->packed)
        return kernel_output(lowering, IR_SEMANTIC_COLOR, 0, IR_FLOAT, 3, 1);
    unsigned shift = util_format_info(lowering->key->targets[0].format)->channels[3].shift;
    struct ir_ref byte = ir_ushr(builder, source_color(fragment, 0), ir_int(builder, shift));
    return ir_fmul(builder, ir_i2f(builder, ir_iand(builder, byte, ir_int(builder, 255))),
                   ir_float(builder, 1.0F / 255));
}

static void drop_fragments(const struct fragment *fragment, struct ir_ref *covered,
                           struct ir_variable *discarded)
{
    struct kernel_lowering *lowering = fragment->lowering;
    struct ir_builder *builder = &lowering->each;
    for (unsigned i = 0; i < fragment->samples; i++) {
        if (discarded)
            covered[i] = ir_band(builder, covered[i], ir_bnot(builder, ir_get(builder, discarded)));
        if (lowering->key->alpha_to_coverage) {
            struct ir_ref threshold =
                ir_float(builder, ((float)i + 0.5F) / (float)fragment->samples);
            covered[i] =
                ir_band(builder, covered[i], ir_flt(builder, threshold, source_alpha(fragment)));
        }
        if (fragment->samples > 1 &&
            kernel_has_output(lowering->shader, IR_SEMANTIC_SAMPLE_MASK, 0)) {
            struct ir_ref mask = kernel_output(lowering, IR_SEMANTIC_SAMPLE_MASK, 0, IR_INT, 0, 1);
            mask = ir_iand(builder, mask, ir_int(builder, 1U << i));
            covered[i] = ir_band(builder, covered[i], ir_ine(builder, mask, ir_int(builder, 0)));
        }
    }
}

static bool failing_changes_stencil(const struct compiler_depth_stencil *state)
{
    return state->stencil_test && (state->stencil[0].fail || state->stencil[0].depth_fail ||
                                   state->stencil[1].fail || state->stencil[1].depth_fail);
}

static void shade_block(struct fragment *fragment)
{
    struct kernel_lowering *lowering = fragment->lowering;
    const struct compiler_kernel_key *key = lowering->key;
    struct ir_builder *builder = &lowering->each;
    bool tests = key->depth_stencil.depth_test || key->depth_stencil.stencil_test;
    bool known_early = !kernel_has_output(lowering->shader, IR_SEMANTIC_DEPTH, 0) &&
                       !kernel_has_output(lowering->shader, IR_SEMANTIC_STENCIL, 0);
    bool early = known_early && !lowering->interface.drops_fragments && !key->alpha_to_coverage;

    struct ir_ref covered[KERNEL_MAX_SAMPLES];
    for (unsigned i = 0; i < KERNEL_MAX_SAMPLES; i++)
        covered[i] = fragment->covered[i];
    struct ir_instr *visible = NULL;
    /* Where the write must wait for the shader, a test without one still saves running it. */
    if (tests && (early || (known_early && !failing_changes_stencil(&key->depth_stencil)))) {
        test_samples(fragment, covered, early);
        visible = ir_begin_if(
            builder, ir_any_lane(builder, any_sample(builder, covered, fragment->samples)));
        visible->flags |= IR_KEEP;
    }

    find_weights(fragment);
    struct ir_variable *discarded = kernel_lower_discards(lowering);
    run_shader(fragment, any_sample(builder, covered, fragment->samples));
    drop_fragments(fragment, covered, discarded);
    if (tests && !early)
        test_samples(fragment, covered, true);
    for (unsigned i = 0; i < COMPILER_MAX_TARGETS; i++) {
        if (key->targets[i].write_mask)
            kernel_write_color(lowering, i, source_color(fragment, i), fragment->offset, covered);
    }
    if (visible)
        ir_end(builder, visible);
}

void kernel_build_fragment(struct kernel_lowering *lowering, bool packed)
{
    struct ir_builder *builder = &lowering->each;
    struct fragment fragment = {
        .lowering = lowering,
        .samples = lowering->key->samples > 1 ? KERNEL_MAX_SAMPLES : 1,
        .packed = packed,
        .primitives =
            KERNEL_FIELD(lowering, KERNEL_POINTER, lowering->job, kernel_fragment_job, primitives),
    };
    struct ir_ref end =
        KERNEL_FIELD(lowering, KERNEL_INT, lowering->job, kernel_fragment_job, bytes);
    struct ir_variable *cursor = ir_local(&lowering->once, ir_int(&lowering->once, 0));
    struct ir_ref at = ir_get(builder, cursor);
    load_block(&fragment, at);
    shade_block(&fragment);

    struct ir_ref next =
        ir_iadd(builder, at, ir_int(builder, kernel_block_bytes(fragment.samples)));
    ir_set(builder, cursor, next);
    ir_jump_if(builder, IR_OP_BREAK, ir_uge(builder, next, end));
}
