/* Walks a kernel's texture instructions, chooses each one's path, and deals with levels. */
#include "compiler/sampler/internal.h"

#include <string.h>

static bool has_levels(enum compiler_target target)
{
    return target != COMPILER_TARGET_RECTANGLE && target != COMPILER_TARGET_BUFFER &&
           target != COMPILER_TARGET_2D_MULTISAMPLE &&
           target != COMPILER_TARGET_2D_MULTISAMPLE_ARRAY;
}

/* The tap, as far as it follows from the state. */
static struct sampler_tap describe(const struct ir_instr *instr,
                                   const struct compiler_sampler *samplers)
{
    struct sampler_tap tap = {.texture = instr->texture,
                              .state = samplers[instr->texture.sampler % COMPILER_MAX_SAMPLERS]};
    const struct compiler_sampler *view = &samplers[instr->texture.view % COMPILER_MAX_SAMPLERS];
    tap.state.format = view->format;
    tap.state.depth_as_luminance = view->depth_as_luminance;
    tap.format = util_format_info(view->format);
    tap.axes = sampler_is_cube(&tap) ? 2 : ir_target_dimensions(tap.texture.target);
    ir_texture_sources(instr, tap.sources);

    if (!has_levels(tap.texture.target))
        tap.state.mipmap = COMPILER_MIPMAP_NONE;
    if (util_format_is_integer(tap.format)) {
        tap.state.min_filter = tap.state.mag_filter = COMPILER_NEAREST;
        tap.state.mipmap = UTIL_MIN(tap.state.mipmap, COMPILER_MIPMAP_NEAREST);
    }
    if (sampler_is_cube(&tap) && tap.state.seamless_cube)
        tap.state.wrap[0] = tap.state.wrap[1] = COMPILER_WRAP_CLAMP_TO_EDGE;
    return tap;
}

static bool takes_packed_path(const struct sampler_tap *tap)
{
    const struct util_format_info *format = tap->format;
    if (tap->texture.op != IR_TEXTURE_SAMPLE || format->type != UTIL_UNORM || !format->bytes ||
        format->bytes == 3 || format->stencil_bits)
        return false;
    for (unsigned channel = 0; channel < 4; channel++) {
        if (format->channels[channel].bits && format->channels[channel].bits != 8)
            return false;
    }
    return tap->axes == 2 && tap->texture.target != COMPILER_TARGET_RECTANGLE &&
           !(sampler_is_cube(tap) && tap->state.seamless_cube) &&
           tap->state.wrap[0] != COMPILER_WRAP_CLAMP_TO_BORDER &&
           tap->state.wrap[1] != COMPILER_WRAP_CLAMP_TO_BORDER &&
           !tap->sources[IR_SOURCE_COMPARE].instr && !tap->sources[IR_SOURCE_OFFSET].instr;
}

bool sampler_can_pack(const struct ir_instr *instr, const struct compiler_sampler *samplers)
{
    struct sampler_tap tap = describe(instr, samplers);
    return takes_packed_path(&tap);
}

bool sampler_reads_one_texel(const struct ir_instr *instr, const struct compiler_sampler *samplers)
{
    struct sampler_tap tap = describe(instr, samplers);
    return !sampler_is_linear(&tap.state) && tap.state.mipmap != COMPILER_MIPMAP_LINEAR;
}

/* What is not used goes as dead code. */
static void load_fields(struct ir_shader *shader, int32_t table_offset, unsigned slot,
                        struct sampler_fields *fields)
{
    struct ir_builder builder = ir_builder_at_start(shader, ir_main(shader)), *b = &builder;
    struct ir_ref table =
        ir_load(b, IR_TYPE(IR_POINTER, 1), ir_argument(b, 0), IR_NONE, table_offset);
#define FIELD(base, member)                                                                        \
    ir_load(b, IR_TYPE(base, 1), table, IR_NONE,                                                   \
            (int32_t)(slot * sizeof(struct sampler_texture) +                                      \
                      offsetof(struct sampler_texture, member)))
    fields->texels = FIELD(IR_POINTER, image.texels);
    fields->second_row = FIELD(IR_POINTER, second_row);
    fields->size[0] = FIELD(IR_INT, image.width);
    fields->size[1] = FIELD(IR_INT, image.height);
    fields->size[2] = FIELD(IR_INT, image.layers);
    fields->samples = FIELD(IR_INT, image.samples);
    fields->last_level = FIELD(IR_INT, last_level);
    fields->row_stride = FIELD(IR_INT, image.levels[0].row_stride);
    fields->layer_stride = FIELD(IR_INT, image.levels[0].layer_stride);
    fields->chain_offset = FIELD(IR_INT, image.levels[1].offset);
    fields->chain_span = FIELD(IR_INT, chain_span);
#undef FIELD
}

/* In 256ths, from 0 to the last level. */
static struct ir_ref clamp_detail(const struct sampler_tap *tap, struct ir_ref detail)
{
    struct ir_builder *b = tap->builder;
    struct ir_ref last = ir_i2f(b, ir_ishl(b, tap->fields->last_level, ir_int(b, 8)));
    return ir_f2i_round(b, ir_fmin(b, ir_fmax(b, detail, ir_float(b, 0)), last));
}

static struct ir_ref first_level(const struct sampler_tap *tap, struct ir_ref clamped)
{
    struct ir_builder *b = tap->builder;
    if (tap->state.mipmap == COMPILER_MIPMAP_NEAREST)
        clamped = ir_iadd(b, clamped, ir_int(b, 127));
    return ir_ushr(b, clamped, ir_int(b, 8));
}

/* Gives the clamped level of detail where there are levels, and sets `is_nearest`. */
static struct sampler_mip find_first_mip(struct sampler_tap *tap, struct ir_ref *clamped)
{
    struct ir_builder *b = tap->builder;
    const struct compiler_sampler *state = &tap->state;
    bool has_mipmap = state->mipmap != COMPILER_MIPMAP_NONE;
    if (!has_mipmap && state->min_filter == state->mag_filter)
        return sampler_select_mip(tap, IR_NONE);

    struct ir_ref detail = sampler_level_of_detail(tap);
    if (state->min_filter != state->mag_filter) {
        /* OpenGL ES 2.0 magnifies for half a level more here, lest minifying look the sharper.
         * The limit is where the rounded level of detail passes a half. */
        bool later = state->mag_filter == COMPILER_LINEAR && has_mipmap;
        struct ir_ref minifies = ir_flt(b, ir_float(b, later ? 128.5f : 0), detail);
        if (later)
            detail = ir_select(b, minifies, detail, ir_float(b, 0));
        tap->is_nearest = state->min_filter == COMPILER_NEAREST ? minifies : ir_bnot(b, minifies);
    }
    if (!has_mipmap)
        return sampler_select_mip(tap, IR_NONE);

    /* Where no lane leaves level 0, the loads need not wait for the logarithm. */
    struct ir_instr *minified = sampler_begin_if_any(b, ir_flt(b, ir_float(b, 0.5f), detail));
    detail = clamp_detail(tap, detail);
    struct sampler_mip mip = sampler_select_mip(tap, first_level(tap, detail));
    struct ir_ref values[] = {detail, mip.offset, mip.size[0], mip.size[1], mip.size[2]};
    sampler_begin_else(b, minified, 2 + tap->axes, values);
    mip = sampler_select_mip(tap, IR_NONE);
    values[0] = ir_int(b, 0);
    values[1] = mip.offset.instr ? mip.offset : values[0];
    memcpy(&values[2], mip.size, sizeof(mip.size));
    sampler_end_if(b, minified, 2 + tap->axes, values);
    *clamped = values[0];
    return (struct sampler_mip){{values[2], values[3], values[4]}, values[1]};
}

/* Returns how many values the filter gave. */
static unsigned filter_levels(struct sampler_tap *tap, bool packed, struct ir_ref values[2])
{
    struct ir_builder *b = tap->builder;
    sampler_filter_function *filter = packed ? sampler_filter_packed : sampler_filter_general;
    struct ir_ref detail = IR_NONE;
    struct sampler_mip mip = find_first_mip(tap, &detail);
    unsigned count = filter(tap, &mip, true, values);
    if (tap->state.mipmap != COMPILER_MIPMAP_LINEAR)
        return count;

    struct ir_ref fraction = ir_iand(b, detail, ir_int(b, 255)), mixed[2];
    struct ir_instr *between = sampler_begin_if_any(b, ir_ine(b, fraction, ir_int(b, 0)));
    struct ir_ref next = ir_iadd(b, first_level(tap, detail), ir_int(b, 1));
    mip = sampler_select_mip(tap, ir_umin(b, next, tap->fields->last_level));
    filter(tap, &mip, false, mixed);
    struct ir_ref weight =
        packed ? sampler_weight(b, detail) : ir_fmul(b, ir_i2f(b, fraction), ir_float(b, 0x1p-8f));
    for (unsigned i = 0; i < count; i++)
        mixed[i] = packed ? sampler_mix_halves(b, values[i], mixed[i], weight)
                          : sampler_mix_floats(tap, values[i], mixed[i], weight);
    sampler_begin_else(b, between, count, mixed);
    sampler_end_if(b, between, count, values);
    return count;
}

static struct ir_ref halves_to_floats(const struct sampler_tap *tap, const struct ir_ref halves[2])
{
    struct ir_builder *b = tap->builder;
    struct ir_ref channels[4];
    for (unsigned channel = 0; channel < 4; channel++) {
        if (!tap->format->channels[channel].bits) {
            channels[channel] = ir_float(b, channel == 3);
            continue;
        }
        unsigned byte = tap->format->channels[channel].shift / 8;
        struct ir_ref half = byte < 2 ? ir_iand(b, halves[byte % 2], ir_int(b, 0xffff))
                                      : ir_ushr(b, halves[byte % 2], ir_int(b, 16));
        channels[channel] = ir_fmul(b, ir_i2f(b, half), ir_float(b, 1.0f / (255 * 256)));
    }
    return ir_vector(b, 4, channels);
}

struct ir_ref sampler_packed_to_floats(struct ir_builder *builder, struct ir_ref packed,
                                       const struct compiler_sampler *samplers)
{
    struct sampler_tap tap = describe(packed.instr, samplers);
    tap.builder = builder;
    if (sampler_reads_one_texel(packed.instr, samplers))
        return sampler_unpack(builder, tap.state.format, ir_channel(packed, SAMPLER_PACKED_BYTES));
    return halves_to_floats(&tap, (struct ir_ref[]){ir_channel(packed, SAMPLER_PACKED_EVEN),
                                                    ir_channel(packed, SAMPLER_PACKED_ODD)});
}

static struct ir_ref sample(struct sampler_tap *tap, struct ir_instr *instr,
                            struct sampler_filtered *filtered)
{
    struct ir_builder *b = tap->builder;
    bool packed = takes_packed_path(tap);
    struct sampler_filtered *own = &filtered[instr->index];
    if (packed && !own->count)
        sampler_filter_group(tap, instr, filtered);
    struct ir_ref *values = own->values;
    unsigned count = own->count ? own->count : filter_levels(tap, packed, values);
    if (!packed)
        return values[0];
    if (!tap->texture.packed)
        return count == 1 ? sampler_unpack(b, tap->state.format, values[0])
                          : halves_to_floats(tap, values);
    struct ir_ref bytes = count == 1 ? values[0] : sampler_join_halves(b, values);
    if (count == 1)
        sampler_split_bytes(b, bytes, values);
    return ir_vector(b, 4, (struct ir_ref[]){bytes, values[0], values[1], ir_int(b, 0)});
}

static struct ir_ref query_size(const struct sampler_tap *tap)
{
    struct ir_builder *b = tap->builder;
    struct ir_ref level = tap->sources[IR_SOURCE_LOD], zero = ir_int(b, 0);
    if (level.instr)
        level = ir_umin(b, level, tap->fields->last_level);
    struct sampler_mip mip = sampler_select_mip(tap, level);
    struct ir_ref parts[4] = {zero, zero, zero, ir_iadd(b, tap->fields->last_level, ir_int(b, 1))};
    for (unsigned axis = 0; axis < tap->axes; axis++)
        parts[axis] = mip.size[axis];
    if (ir_target_is_array(tap->texture.target))
        parts[tap->axes] = sampler_is_cube(tap) ? ir_udiv(b, tap->fields->size[2], ir_int(b, 6))
                                                : tap->fields->size[2];
    return ir_vector(b, 4, parts);
}

static struct ir_ref query_level(const struct sampler_tap *tap)
{
    struct ir_builder *b = tap->builder;
    struct ir_ref detail = sampler_level_of_detail(tap), used = clamp_detail(tap, detail);
    if (tap->state.mipmap == COMPILER_MIPMAP_NONE)
        used = ir_int(b, 0);
    else if (tap->state.mipmap == COMPILER_MIPMAP_NEAREST)
        used = ir_ishl(b, first_level(tap, used), ir_int(b, 8));
    struct ir_ref both = ir_vector(b, 2, (struct ir_ref[]){ir_i2f(b, used), detail});
    return ir_fmul(b, both, ir_float(b, 0x1p-8f));
}

static struct ir_ref read_nothing(struct ir_builder *b, const struct ir_instr *instr)
{
    union ir_scalar values[4] = {0};
    union ir_scalar one =
        instr->type.base == IR_FLOAT ? (union ir_scalar){.f = 1} : (union ir_scalar){.u = 1};
    if (instr->texture.op == IR_TEXTURE_SAMPLE || instr->texture.op == IR_TEXTURE_FETCH)
        values[3] = one;
    if (instr->texture.op == IR_TEXTURE_GATHER && instr->texture.component == 3)
        values[0] = values[1] = values[2] = values[3] = one;
    return ir_constant(b, instr->type, values);
}

static struct ir_ref lower_tap(struct sampler_tap *tap, struct ir_instr *instr,
                               struct sampler_filtered *filtered)
{
    if (tap->texture.op == IR_TEXTURE_SIZE)
        return query_size(tap);
    if (tap->texture.op == IR_TEXTURE_FETCH)
        return sampler_fetch(tap);
    sampler_locate(tap);
    if (tap->texture.op == IR_TEXTURE_GATHER)
        return sampler_gather(tap);
    return tap->texture.op == IR_TEXTURE_QUERY_LOD ? query_level(tap)
                                                   : sample(tap, instr, filtered);
}

void sampler_lower(struct ir_shader *shader, const struct compiler_sampler *samplers,
                   int32_t table_offset)
{
    struct sampler_fields fields[COMPILER_MAX_SAMPLERS] = {0};
    struct sampler_filtered *filtered =
        UTIL_NEW_ARRAY(shader->arena, struct sampler_filtered, shader->instr_count);
    ir_walk (instr, ir_main(shader)) {
        if (instr->op != IR_OP_TEXTURE)
            continue;
        ir_resolve_sources(instr);
        struct sampler_tap tap = describe(instr, samplers);
        struct ir_builder builder = ir_builder_before(shader, instr);
        /* The clamps must keep their meaning for NaN. */
        builder.precision = IR_HIGH;
        builder.flags = IR_EXACT;
        if (tap.state.format == UTIL_FORMAT_NONE) {
            ir_replace(instr, read_nothing(&builder, instr));
            continue;
        }
        if (tap.format->bytes & (tap.format->bytes - 1))
            util_fail(UTIL_INVALID, "the format %s cannot be sampled", tap.format->name);

        unsigned slot = tap.texture.view % COMPILER_MAX_SAMPLERS;
        if (!fields[slot].texels.instr)
            load_fields(shader, table_offset, slot, &fields[slot]);
        tap.builder = &builder;
        tap.fields = &fields[slot];
        tap.has_quads = shader->stage == COMPILER_FRAGMENT;
        struct ir_ref result = lower_tap(&tap, instr, filtered);
        /* A shader that expects the wrong kind of format gets the bits. */
        if (result.instr->type.base != instr->type.base)
            result = instr->type.base == IR_FLOAT ? ir_from_bits(&builder, result)
                                                  : ir_to_bits(&builder, result);
        ir_replace(instr, result);
    }
    ir_resolve_all(shader);
}
