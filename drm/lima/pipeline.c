/* Packs all that a pipeline decides, once, so that a draw only copies it. */
#include "drm/lima/lima.h"

#include <stdlib.h>

enum {
    ALL_CHANNELS = 15,
    ALL_SAMPLES = (1 << LIMA_SAMPLES) - 1,
    EACH_SAMPLE = 0x1111,
    VARYING_TYPE_BITS = 3,
    STRIDE_UNIT = 8,
};

_Static_assert((int)COMPILER_GREATER == (int)LIMA_FUNC_GREATER &&
                   (int)COMPILER_LESS == (int)LIMA_FUNC_LESS &&
                   (int)COMPILER_EQUAL == (int)LIMA_FUNC_EQUAL,
               "comparisons have the same bits");

void lima_plain_state(const struct lima_device *device, enum compiler_mali_tile_program program,
                      uint32_t state[LIMA_STATE_WORDS])
{
    lima_start(state, LIMA_STATE);
    lima_pack(state, LIMA_STATE_COLOR_EQUATION, LIMA_EQUATION_ADD);
    lima_pack(state, LIMA_STATE_ALPHA_EQUATION, LIMA_EQUATION_ADD);
    lima_pack(state, LIMA_STATE_COLOR_SOURCE, LIMA_FACTOR_ONE);
    lima_pack(state, LIMA_STATE_ALPHA_SOURCE, LIMA_FACTOR_ONE);
    lima_pack(state, LIMA_STATE_COLOR_TARGET, LIMA_FACTOR_ZERO);
    lima_pack(state, LIMA_STATE_ALPHA_TARGET, LIMA_FACTOR_ZERO);
    lima_pack(state, LIMA_STATE_DEPTH_FUNC, LIMA_FUNC_ALWAYS);
    lima_pack(state, LIMA_STATE_FRONT_FUNC, LIMA_FUNC_ALWAYS);
    lima_pack(state, LIMA_STATE_BACK_FUNC, LIMA_FUNC_ALWAYS);
    lima_pack(state, LIMA_STATE_ALPHA_FUNC, LIMA_FUNC_ALWAYS);
    lima_pack(state, LIMA_STATE_PROGRAM, LIMA_CONSTANT(device, programs[program]));
    lima_pack(state, LIMA_STATE_FIRST_LENGTH, device->program_lengths[program]);
}

/* The tile has an alpha channel even where the image has none. */
static uint32_t translate_factor(enum compiler_blend_factor factor, bool for_alpha, bool has_alpha)
{
    static const uint8_t factors[] = {
        [COMPILER_FACTOR_ZERO] = LIMA_FACTOR_ZERO,
        [COMPILER_FACTOR_ONE] = LIMA_FACTOR_ONE,
        [COMPILER_FACTOR_SOURCE_COLOR] = LIMA_FACTOR_SOURCE,
        [COMPILER_FACTOR_INVERSE_SOURCE_COLOR] = LIMA_FACTOR_ONE_MINUS_SOURCE,
        [COMPILER_FACTOR_SOURCE_ALPHA] = LIMA_FACTOR_SOURCE_ALPHA,
        [COMPILER_FACTOR_INVERSE_SOURCE_ALPHA] = LIMA_FACTOR_ONE_MINUS_SOURCE_ALPHA,
        [COMPILER_FACTOR_TARGET_COLOR] = LIMA_FACTOR_TARGET,
        [COMPILER_FACTOR_INVERSE_TARGET_COLOR] = LIMA_FACTOR_ONE_MINUS_TARGET,
        [COMPILER_FACTOR_TARGET_ALPHA] = LIMA_FACTOR_TARGET_ALPHA,
        [COMPILER_FACTOR_INVERSE_TARGET_ALPHA] = LIMA_FACTOR_ONE_MINUS_TARGET_ALPHA,
        [COMPILER_FACTOR_CONSTANT_COLOR] = LIMA_FACTOR_CONSTANT,
        [COMPILER_FACTOR_INVERSE_CONSTANT_COLOR] = LIMA_FACTOR_ONE_MINUS_CONSTANT,
        [COMPILER_FACTOR_CONSTANT_ALPHA] = LIMA_FACTOR_CONSTANT_ALPHA,
        [COMPILER_FACTOR_INVERSE_CONSTANT_ALPHA] = LIMA_FACTOR_ONE_MINUS_CONSTANT_ALPHA,
        [COMPILER_FACTOR_SOURCE_ALPHA_SATURATE] = LIMA_FACTOR_SATURATE,
    };
    uint32_t result = factors[factor];
    if (for_alpha)
        return result == LIMA_FACTOR_SATURATE ? LIMA_FACTOR_ONE : result % LIMA_FACTOR_SOURCE_ALPHA;
    if (!has_alpha && result == LIMA_FACTOR_TARGET_ALPHA)
        return LIMA_FACTOR_ONE;
    if (!has_alpha &&
        (result == LIMA_FACTOR_ONE_MINUS_TARGET_ALPHA || result == LIMA_FACTOR_SATURATE))
        return LIMA_FACTOR_ZERO;
    return result;
}

/* The minimum and maximum apply the factors too, so those stay one and zero. */
static void pack_blend(uint32_t *words, struct compiler_blend blend, bool alpha, bool has_alpha)
{
    static const uint8_t equations[] = {
        [COMPILER_BLEND_ADD] = LIMA_EQUATION_ADD,
        [COMPILER_BLEND_SUBTRACT] = LIMA_EQUATION_SUBTRACT,
        [COMPILER_BLEND_REVERSE_SUBTRACT] = LIMA_EQUATION_REVERSE_SUBTRACT,
        [COMPILER_BLEND_MIN] = LIMA_EQUATION_MIN,
        [COMPILER_BLEND_MAX] = LIMA_EQUATION_MAX,
    };
    lima_pack(words, alpha ? LIMA_STATE_ALPHA_EQUATION : LIMA_STATE_COLOR_EQUATION,
              equations[blend.op]);
    if (blend.op == COMPILER_BLEND_MIN || blend.op == COMPILER_BLEND_MAX)
        return;
    lima_pack(words, alpha ? LIMA_STATE_ALPHA_SOURCE : LIMA_STATE_COLOR_SOURCE,
              translate_factor(blend.source, alpha, has_alpha));
    lima_pack(words, alpha ? LIMA_STATE_ALPHA_TARGET : LIMA_STATE_COLOR_TARGET,
              translate_factor(blend.target, alpha, has_alpha));
}

static void pack_tests(uint32_t *words, const struct compiler_depth_stencil *tests)
{
    static const uint8_t operations[] = {
        [COMPILER_STENCIL_KEEP] = LIMA_STENCIL_KEEP,
        [COMPILER_STENCIL_ZERO] = LIMA_STENCIL_ZERO,
        [COMPILER_STENCIL_REPLACE] = LIMA_STENCIL_REPLACE,
        [COMPILER_STENCIL_INCREMENT] = LIMA_STENCIL_INCREMENT,
        [COMPILER_STENCIL_DECREMENT] = LIMA_STENCIL_DECREMENT,
        [COMPILER_STENCIL_INVERT] = LIMA_STENCIL_INVERT,
        [COMPILER_STENCIL_INCREMENT_WRAP] = LIMA_STENCIL_INCREMENT_WRAP,
        [COMPILER_STENCIL_DECREMENT_WRAP] = LIMA_STENCIL_DECREMENT_WRAP,
    };
    if (tests->depth_test) {
        lima_pack(words, LIMA_STATE_DEPTH_FUNC, tests->depth_compare);
        lima_pack(words, LIMA_STATE_DEPTH_WRITE, tests->depth_write);
    }
    for (unsigned side = 0; tests->stencil_test && side < 2; side++) {
        const struct compiler_stencil *stencil = &tests->stencil[side];
        unsigned step = side * (LIMA_STATE_BACK_FUNC - LIMA_STATE_FRONT_FUNC);
        lima_pack(words, LIMA_STATE_FRONT_FUNC + step, stencil->compare);
        lima_pack(words, LIMA_STATE_FRONT_FAIL + step, operations[stencil->fail]);
        lima_pack(words, LIMA_STATE_FRONT_DEPTH_FAIL + step, operations[stencil->depth_fail]);
        lima_pack(words, LIMA_STATE_FRONT_PASS + step, operations[stencil->pass]);
    }
}

static void pack_fragment_state(uint32_t *words, const struct device_pipeline_state *state,
                                const struct compiler_mali_code *code)
{
    const struct compiler_color_target *target = &state->targets[0];
    uint32_t mask = target->format ? target->write_mask : 0;
    lima_pack(words, LIMA_STATE_UNKNOWN_2_26, 3);
    lima_pack(words, LIMA_STATE_COLOR_MASK, mask);
    if (target->blend) {
        bool has_alpha = util_format_info(target->format)->channels[3].bits;
        pack_blend(words, target->color, false, has_alpha);
        pack_blend(words, target->alpha, true, has_alpha);
    }
    pack_tests(words, &state->depth_stencil);
    lima_pack(words, LIMA_STATE_MULTISAMPLE,
              state->samples > 1 ? LIMA_MULTISAMPLE_FOUR : LIMA_MULTISAMPLE_OFF);
    lima_pack(words, LIMA_STATE_SAMPLE_MASK, state->samples > 1 ? 0 : ALL_SAMPLES);
    lima_pack(words, LIMA_STATE_ALPHA_TO_COVERAGE, state->alpha_to_coverage);

    bool writes_depth = code->fragment.depth_register != COMPILER_MALI_NONE;
    bool early = !code->fragment.discards && !writes_depth && !state->alpha_to_coverage;
    lima_pack(words, LIMA_STATE_EARLY_DEPTH, early ? 3 : 0);
    lima_pack(words, LIMA_STATE_PIXEL_KILL, early && !target->blend && mask == ALL_CHANNELS);
    lima_pack(words, LIMA_STATE_SHADER_DEPTH, writes_depth);
    lima_pack(words, LIMA_STATE_DEPTH_REGISTER, writes_depth ? code->fragment.depth_register : 0);
    lima_pack(words, LIMA_STATE_COLOR_REGISTERS, code->fragment.color_register * EACH_SAMPLE);
    lima_pack(words, LIMA_STATE_FIRST_LENGTH, code->fragment.first_length);
    lima_pack(words, LIMA_STATE_HAS_TEXTURES, code->fragment.sampler_count != 0);
    lima_pack(words, LIMA_STATE_TEXTURE_COUNT, code->fragment.sampler_count);
    if (code->constant_count) {
        lima_pack(words, LIMA_STATE_HAS_UNIFORMS, true);
        lima_pack(words, LIMA_STATE_UNIFORM_TABLES, 1);
        lima_pack(words, LIMA_STATE_UNIFORM_SHIFT,
                  31 - (uint32_t)__builtin_clz(2 * code->constant_count - 1));
    }
}

static void place_on_cpu(struct lima_pipeline *packed, const struct compiler_program *program,
                         const struct compiler_mali_varying *varying, uint32_t offset)
{
    for (unsigned i = 0; i < varying->components; i++) {
        struct compiler_mali_source source = varying->sources[i];
        bool exists = source.slot != COMPILER_MALI_NONE;
        packed->layout[packed->layout_count++] = (struct device_varying){
            .word = (int16_t)(exists ? compiler_kernel_varying_word(program, source.semantic,
                                                                    source.index, source.component)
                                     : -1),
            .constant = !exists && source.component == 3,
            .offset = (uint8_t)(offset + i * (varying->half ? sizeof(uint16_t) : sizeof(float))),
            .half = varying->half};
    }
}

/* Each varying has the room of four components, and is aligned to that. */
static void place_varyings(struct lima_pipeline *packed, const struct compiler_program *program)
{
    const struct compiler_mali_varyings *varyings = &packed->fragment->code->varyings;
    uint32_t offset = 0, end = 0, alignment = STRIDE_UNIT;
    uint64_t types = 0;
    for (uint32_t i = 0; i < varyings->count; i++) {
        const struct compiler_mali_varying *varying = &varyings->items[i];
        uint32_t room = 4 * (varying->half ? sizeof(uint16_t) : sizeof(float));
        uint64_t type = varying->half             ? LIMA_VARYING_HALF4
                        : varying->components > 2 ? LIMA_VARYING_FLOAT4
                                                  : LIMA_VARYING_FLOAT2;
        types |= type << VARYING_TYPE_BITS * i;
        offset = UTIL_ALIGN(offset, room);
        alignment = UTIL_MAX(alignment, room);
        packed->varyings[i] =
            lima_bits(LIMA_ARRAY_ADDRESS, offset) |
            lima_bits(LIMA_ARRAY_LAST_COMPONENT, varying->components - 1U) |
            lima_bits(LIMA_ARRAY_TYPE, varying->half ? LIMA_TYPE_HALF : LIMA_TYPE_FLOAT);
        if (packed->vertex->kernel)
            place_on_cpu(packed, program, varying, offset);
        end = offset + (type == LIMA_VARYING_FLOAT2 ? room / 2 : room);
        offset += room;
    }
    packed->varying_stride = end > STRIDE_UNIT ? UTIL_ALIGN(end, alignment) : end;
    for (uint32_t i = 0; i < varyings->count; i++)
        packed->varyings[i] |= lima_bits(LIMA_ARRAY_STRIDE, packed->varying_stride);
    lima_pack(packed->state, LIMA_STATE_VARYING_STRIDE, packed->varying_stride);
    lima_pack(packed->state, LIMA_STATE_VARYING_TYPES, (uint32_t)types);
    lima_pack(packed->state, LIMA_STATE_MORE_VARYING_TYPES, (uint32_t)(types >> 32));
}

/* The hardware takes at least one attribute. */
static void pack_vertex_program(struct lima_pipeline *packed,
                                const struct device_pipeline_state *state)
{
    const struct compiler_mali_code *code = packed->vertex->code;
    uint64_t *commands = packed->program_commands;
    commands[0] = lima_command(LIMA_VS_PROGRAM) |
                  lima_bits(LIMA_VS_PROGRAM_ADDRESS, (uint32_t)packed->vertex->memory->address) |
                  lima_bits(LIMA_VS_PROGRAM_COUNT, code->instructions);
    commands[1] = lima_command(LIMA_VS_PROGRAM_INFO) |
                  lima_bits(LIMA_VS_PROGRAM_INFO_LAST, code->instructions - 1) |
                  lima_bits(LIMA_VS_PROGRAM_INFO_LAST_ATTRIBUTE_LOAD, code->vertex.prefetch);
    commands[2] =
        lima_command(LIMA_VS_COUNTS) |
        lima_bits(LIMA_VS_COUNTS_LAST_VARYING, code->vertex.output_count - 1) |
        lima_bits(LIMA_VS_COUNTS_LAST_ATTRIBUTE, UTIL_MAX(code->vertex.attribute_count, 1U) - 1);
    commands[3] = lima_command(LIMA_VS_UNKNOWN_41);
    for (uint32_t i = 0; i < code->vertex.attribute_count; i++) {
        struct compiler_attribute format = state->attributes[code->vertex.attributes[i]];
        packed->attributes[i] = lima_bits(LIMA_ARRAY_LAST_COMPONENT, format.count - 1U) |
                                lima_bits(LIMA_ARRAY_TYPE, lima_attribute_type(format));
    }
    packed->has_point_size = code->vertex.point_size != COMPILER_MALI_NONE;
}

/* A sampler without a texture still needs a descriptor of the kind that the shader reads. */
static bool is_cube(const struct compiler_program *program, uint32_t slot)
{
    for (uint32_t i = 0; i < program->uniform_count; i++) {
        const struct compiler_symbol *symbol = &program->uniforms[i];
        if (symbol->kind == COMPILER_SAMPLER_CUBE &&
            slot - symbol->slot < UTIL_MAX(symbol->array_length, 1U))
            return true;
    }
    return false;
}

void *lima_prepare(const struct drm_device *device, const struct device_pipeline *pipeline)
{
    const struct device_pipeline_state *state = &pipeline->state;
    const struct compiler_program *program = pipeline->program->source;
    const struct lima_variant *vertex = pipeline->variants[COMPILER_VERTEX]->code;
    const struct lima_variant *fragment = pipeline->variants[COMPILER_FRAGMENT]->code;
    struct lima_pipeline *packed = calloc(1, sizeof(*packed));
    if (!packed)
        return NULL;
    packed->vertex = vertex;
    packed->fragment = fragment;
    lima_plain_state(UTIL_CONTAINER(device, const struct lima_device, base),
                     COMPILER_MALI_TILE_IDLE, packed->state);
    lima_pack(packed->state, LIMA_STATE_PROGRAM, (uint32_t)fragment->memory->address);
    pack_fragment_state(packed->state, state, fragment->code);
    place_varyings(packed, program);
    if (vertex->code)
        pack_vertex_program(packed, state);
    for (uint32_t i = 0; i < fragment->code->fragment.sampler_count; i++) {
        struct compiler_mali_sampler slots = fragment->code->fragment.samplers[i];
        enum util_format format = state->samplers[slots.view].format;
        lima_pack_format(packed->samplers[i], format ? format : UTIL_FORMAT_L8);
        lima_pack_sampler(packed->samplers[i], &state->samplers[slots.sampler],
                          state->clamp[slots.sampler], !format && is_cube(program, slots.view));
    }
    return packed;
}
