/* Decodes render states, and refuses combinations that draw wrongly on silicon. */
#include "tools/vgpu/mali/pixel.h"

#define FACTOR_KIND 7
#define VARYING_TYPE_BITS 3
#define STATE_ALIGNMENT 64

static unsigned decode_factor(uint32_t factor)
{
    static const uint8_t kinds[][2] = {
        [LIMA_FACTOR_SOURCE] = {VGPU_SOURCE_COLOR, VGPU_SOURCE_ALPHA},
        [LIMA_FACTOR_TARGET] = {VGPU_TARGET_COLOR, VGPU_TARGET_ALPHA},
        [LIMA_FACTOR_CONSTANT] = {VGPU_CONSTANT_COLOR, VGPU_CONSTANT_ALPHA},
        [LIMA_FACTOR_ZERO] = {VGPU_FACTOR_ZERO},
        [LIMA_FACTOR_SATURATE] = {VGPU_ALPHA_SATURATE},
        [LIMA_FACTOR_SECOND] = {VGPU_SECOND_COLOR, VGPU_SECOND_ALPHA}};
    return kinds[factor & FACTOR_KIND][factor >= LIMA_FACTOR_SOURCE_ALPHA] |
           (factor & LIMA_FACTOR_ONE_MINUS_SOURCE ? VGPU_ONE_MINUS : 0);
}

/* Returns whether the function does more than take the source. */
static bool decode_function(struct vgpu_job *job, const uint32_t *words, bool alpha,
                            struct vgpu_blend_function *function)
{
    static const enum vgpu_equation equations[] = {[LIMA_EQUATION_SUBTRACT] = VGPU_SUBTRACT,
                                                   [LIMA_EQUATION_REVERSE_SUBTRACT] =
                                                       VGPU_REVERSE_SUBTRACT,
                                                   [LIMA_EQUATION_ADD] = VGPU_ADD,
                                                   [LIMA_EQUATION_MIN] = VGPU_MINIMUM,
                                                   [LIMA_EQUATION_MAX] = VGPU_MAXIMUM};
    uint32_t equation =
        lima_unpack(words, alpha ? LIMA_STATE_ALPHA_EQUATION : LIMA_STATE_COLOR_EQUATION);
    uint32_t source = lima_unpack(words, alpha ? LIMA_STATE_ALPHA_SOURCE : LIMA_STATE_COLOR_SOURCE);
    uint32_t target = lima_unpack(words, alpha ? LIMA_STATE_ALPHA_TARGET : LIMA_STATE_COLOR_TARGET);
    bool plain = source == LIMA_FACTOR_ONE && target == LIMA_FACTOR_ZERO;
    if (equation >= LIMA_EQUATION_MIN && !plain)
        vgpu_violation(job, "MIN and MAX apply their factors, which must be ONE and ZERO");
    if (alpha && (source == LIMA_FACTOR_SATURATE || target == LIMA_FACTOR_SATURATE))
        vgpu_violation(job, "SATURATE is not a factor for alpha");
    *function = (struct vgpu_blend_function){equations[equation], decode_factor(source),
                                             decode_factor(target)};
    return !plain || equation != LIMA_EQUATION_ADD;
}

static void decode_blend(struct vgpu_job *job, const uint32_t *words, struct vgpu_blend *blend)
{
    static const enum lima_field constants[] = {LIMA_STATE_BLEND_RED, LIMA_STATE_BLEND_GREEN,
                                                LIMA_STATE_BLEND_BLUE, LIMA_STATE_BLEND_ALPHA};
    blend->enabled = decode_function(job, words, false, &blend->color);
    blend->enabled |= decode_function(job, words, true, &blend->alpha);
    blend->write_mask = lima_unpack(words, LIMA_STATE_COLOR_MASK);
    for (unsigned i = 0; i < 4; i++)
        blend->constant[i] = (float)lima_unpack(words, constants[i]) / UINT8_MAX;
}

static struct vgpu_stencil_face decode_face(const uint32_t *words, bool back)
{
    static const enum vgpu_stencil_op operations[] = {
        [LIMA_STENCIL_KEEP] = VGPU_KEEP,
        [LIMA_STENCIL_REPLACE] = VGPU_REPLACE,
        [LIMA_STENCIL_ZERO] = VGPU_ZERO,
        [LIMA_STENCIL_INVERT] = VGPU_INVERT,
        [LIMA_STENCIL_INCREMENT_WRAP] = VGPU_INCREMENT_WRAP,
        [LIMA_STENCIL_DECREMENT_WRAP] = VGPU_DECREMENT_WRAP,
        [LIMA_STENCIL_INCREMENT] = VGPU_INCREMENT,
        [LIMA_STENCIL_DECREMENT] = VGPU_DECREMENT};
    unsigned side = back ? LIMA_STATE_BACK_FUNC - LIMA_STATE_FRONT_FUNC : 0;
    return (struct vgpu_stencil_face){
        .function = lima_unpack(words, LIMA_STATE_FRONT_FUNC + side),
        .fail = operations[lima_unpack(words, LIMA_STATE_FRONT_FAIL + side)],
        .depth_fail = operations[lima_unpack(words, LIMA_STATE_FRONT_DEPTH_FAIL + side)],
        .pass = operations[lima_unpack(words, LIMA_STATE_FRONT_PASS + side)],
        .reference = lima_unpack(words, LIMA_STATE_FRONT_REFERENCE + side),
        .read_mask = lima_unpack(words, LIMA_STATE_FRONT_READ_MASK + side),
        .write_mask = lima_unpack(words, LIMA_STATE_FRONT_WRITE_MASK + side),
    };
}

/* As Mesa lays them out: each has the room of four components, but the last may be cut to two. */
static void decode_varyings(struct vgpu_job *job, struct mali_state *state)
{
    uint64_t types = lima_unpack(state->words, LIMA_STATE_VARYING_TYPES) |
                     (uint64_t)lima_unpack(state->words, LIMA_STATE_MORE_VARYING_TYPES) << 32;
    state->varying_stride = lima_unpack(state->words, LIMA_STATE_VARYING_STRIDE);
    for (unsigned i = 0, offset = 0; i < LIMA_MAX_VARYINGS; i++, types >>= VARYING_TYPE_BITS) {
        unsigned type = types % (1u << VARYING_TYPE_BITS);
        if (type > LIMA_VARYING_HALF2)
            vgpu_violation(job, "varying %u has the unknown type %u", i, type);
        unsigned bytes = type >= LIMA_VARYING_HALF4 ? 2 : 4, components = type % 2 ? 2 : 4;
        offset = UTIL_ALIGN(offset, 4 * bytes);
        if (offset + components * bytes > state->varying_stride)
            return;
        state->varyings[i].offset = offset;
        state->varyings[i].components = components;
        state->varyings[i].half = bytes == 2;
        state->varying_count++;
        offset += 4 * bytes;
    }
}

static const struct mali_pp_program *find_program(struct mali_frame *frame, uint32_t address)
{
    struct mali_pp_program *program = frame->programs;
    while (program && program->address != address)
        program = program->next;
    if (!program) {
        program = mali_pp_load(frame->job, address);
        program->next = frame->programs;
        frame->programs = program;
    }
    return program;
}

static void check_state(struct vgpu_job *job, const struct mali_state *state)
{
    const uint32_t *words = state->words;
    bool late = state->program->discards || lima_unpack(words, LIMA_STATE_SHADER_DEPTH) ||
                lima_unpack(words, LIMA_STATE_ALPHA_TO_COVERAGE) ||
                lima_unpack(words, LIMA_STATE_ALPHA_FUNC) != LIMA_FUNC_ALWAYS;
    if (lima_unpack(words, LIMA_STATE_FIRST_LENGTH) !=
        ppir_length(state->program->steps[0].instruction.slots))
        vgpu_violation(job, "FIRST_LENGTH is not that of the program's first instruction");
    if (state->early_depth && late)
        vgpu_violation(job, "EARLY_DEPTH is set, but the shader decides the depth or coverage");
    if (lima_unpack(words, LIMA_STATE_PIXEL_KILL) &&
        (late || state->blend.enabled || state->blend.write_mask != 15))
        vgpu_violation(job, "PIXEL_KILL is set, but fragments do not hide those under them");
    uint32_t colors = lima_unpack(words, LIMA_STATE_COLOR_REGISTERS);
    if (colors != colors % 16 * 0x1111)
        vgpu_violation(job, "a colour register for each sample is not simulated");
    if (colors % 16 >= PPIR_REGISTERS ||
        lima_unpack(words, LIMA_STATE_DEPTH_REGISTER) >= PPIR_REGISTERS ||
        lima_unpack(words, LIMA_STATE_SECOND_COLOR_REGISTER) >= PPIR_REGISTERS)
        vgpu_violation(job, "an output is past the %d registers", PPIR_REGISTERS);
}

static void decode_state(struct mali_frame *frame, struct mali_state *state)
{
    struct vgpu_job *job = frame->job;
    const uint32_t *words = state->words;
    mali_read(job, LIMA_STATE, state->address, state->words);
    state->program = find_program(frame, lima_unpack(words, LIMA_STATE_PROGRAM));
    state->tests = (struct vgpu_depth_stencil){
        .depth_test = true,
        .depth_write = lima_unpack(words, LIMA_STATE_DEPTH_WRITE),
        .stencil_test = true,
        .depth_function = lima_unpack(words, LIMA_STATE_DEPTH_FUNC),
        .front = decode_face(words, false),
        .back = decode_face(words, true),
    };
    state->multisample = lima_unpack(words, LIMA_STATE_MULTISAMPLE);
    state->early_depth = lima_unpack(words, LIMA_STATE_EARLY_DEPTH);
    decode_blend(job, words, &state->blend);
    decode_varyings(job, state);
    if (lima_unpack(words, LIMA_STATE_HAS_UNIFORMS) &&
        lima_unpack(words, LIMA_STATE_UNIFORM_TABLES))
        state->uniform_count = 1u << lima_unpack(words, LIMA_STATE_UNIFORM_SHIFT);
    if (lima_unpack(words, LIMA_STATE_HAS_TEXTURES))
        state->texture_count = lima_unpack(words, LIMA_STATE_TEXTURE_COUNT);
    state->textures = vgpu_scratch(job, state->texture_count * sizeof(struct mali_texture *));
    check_state(job, state);
}

struct mali_state *mali_find_state(struct mali_frame *frame, uint32_t address)
{
    struct mali_state **bucket = &frame->states[address / STATE_ALIGNMENT % MALI_STATE_BUCKETS];
    struct mali_state *state = *bucket;
    *mali_place(frame->job) =
        (struct mali_place){.record = mali_record_name(LIMA_STATE), .address = address};
    while (state && state->address != address)
        state = state->next;
    if (!state) {
        state = vgpu_scratch(frame->job, sizeof(*state));
        state->address = address;
        decode_state(frame, state);
        state->next = *bucket;
        *bucket = state;
    }
    return state;
}
