/*
 * Runs a fragment program on a quad. Every result is rounded to fp16, except a coordinate on its
 * way from the varying slot to the sampler. Pixels that branch apart take turns: the earliest
 * instruction goes first, so they meet again as soon as they can.
 */
#include "tools/vgpu/mali/pixel.h"

#include <math.h>

/* In registers that were not written. Mesa may read them for undefined values. */
#define POISON 12344.0f
#define FINISHED UINT32_MAX
#define LARGEST_OFFSET 65536.0f

typedef int32_t lane_mask __attribute__((vector_size(16)));

struct thread {
    struct mali_frame *frame;
    struct mali_state *state;
    const struct vgpu_quad *quad;
    unsigned active, covered;
    lane_mask active_mask;
    struct mali_vector registers[PPIR_LOADED + 1], coordinate;
    struct mali_vector products[2]; /* ^vmul and ^fmul */
};

static mali_lanes splat(float value)
{
    return (mali_lanes){value, value, value, value};
}

static mali_lanes choose(lane_mask condition, mali_lanes a, mali_lanes b)
{
    return (mali_lanes)((condition & (lane_mask)a) | (~condition & (lane_mask)b));
}

static mali_lanes truth(lane_mask condition)
{
    return (mali_lanes)(condition & (lane_mask)splat(1));
}

static mali_lanes magnitude(mali_lanes value)
{
    return (mali_lanes)((lane_mask)value & INT32_MAX);
}

/*
 * Adding a number 2^13 times as large pushes out the bits that fp16 cannot keep. Denormals become
 * 0: piglit's matrix tests pass on silicon only because the squares of their errors do.
 */
static mali_lanes round_to_half(mali_lanes value)
{
    mali_lanes size = magnitude(value);
    mali_lanes scale = (mali_lanes)((lane_mask)size & (lane_mask)splat(INFINITY)) * 0x1p13f;
    mali_lanes rounded = choose(size >= 65520.0f, splat(INFINITY), size + scale - scale);
    rounded = choose(rounded < 0x1p-14f, splat(0), rounded);
    return (mali_lanes)((lane_mask)rounded | ((lane_mask)value & INT32_MIN));
}

static mali_lanes read_from(const struct mali_vector *vector, const struct ppir_source *source,
                            unsigned component)
{
    mali_lanes value = vector->components[source->swizzle >> 2 * component & 3];
    value = source->absolute ? magnitude(value) : value;
    return source->negate ? -value : value;
}

static mali_lanes read_source(const struct thread *thread, const struct ppir_source *source,
                              unsigned component)
{
    return read_from(&thread->registers[source->number], source, component);
}

static void write_register(struct thread *thread, uint32_t number, uint32_t mask,
                           const struct mali_vector *value)
{
    mali_lanes *components = thread->registers[number].components;
    util_for_each_bit (i, mask)
        components[i] = choose(thread->active_mask, value->components[i], components[i]);
}

static int32_t read_offset(const struct thread *thread, const struct ppir_source *source,
                           unsigned lane)
{
    float offset = read_source(thread, source, 0)[lane];
    return (int32_t)UTIL_CLAMP(offset, -LARGEST_OFFSET, LARGEST_OFFSET);
}

/* ---- Inputs ---- */

static mali_lanes interpolate(const struct thread *thread, uint32_t scalar)
{
    const struct vgpu_quad *quad = thread->quad;
    float values[3];
    mali_lanes weights[2];
    memcpy(weights, quad->weights, sizeof(weights));
    for (unsigned i = 0; i < 3; i++)
        values[i] =
            ((const struct mali_vertex *)quad->vertices[i])->varyings[scalar / 4][scalar % 4];
    return values[0] + weights[0] * (values[1] - values[0]) + weights[1] * (values[2] - values[0]);
}

/* A value shorter than four components is repeated. Mesa may read a varying that is absent. */
static void load_varying(struct thread *thread, const struct ppir_varying *varying)
{
    mali_lanes *result = thread->coordinate.components;
    uint32_t limit = thread->state->varying_count * 4, first = varying->index * varying->size;
    if (varying->source.number == PPIR_NOWHERE) {
        for (unsigned i = 0; i < varying->size; i++)
            result[i] = first < limit ? interpolate(thread, first + i) : splat(POISON);
        for (unsigned i = varying->size; i < 4; i++)
            result[i] = result[i - varying->size];
        return;
    }
    for (unsigned lane = 0; lane < 4; lane++) {
        uint32_t scalar = first + 4 * read_offset(thread, &varying->source, lane);
        for (unsigned i = 0; i < 4; i++)
            result[i][lane] =
                scalar < limit ? interpolate(thread, scalar + i % varying->size)[lane] : POISON;
    }
}

static void run_varying(struct thread *thread, const struct ppir_varying *varying)
{
    const struct vgpu_quad *quad = thread->quad;
    mali_lanes *result = thread->coordinate.components;
    if (ppir_input_is_register(varying->input)) {
        for (unsigned i = 0; i < 4; i++)
            result[i] = read_source(thread, &varying->source, i);
    } else if (varying->input == PPIR_FRAGMENT_COORD) {
        result[0] = (float)quad->x + (mali_lanes){0.5f, 1.5f, 0.5f, 1.5f};
        uint32_t rows = lima_unpack(thread->frame->task->frame, LIMA_PP_FRAME_LAST_SAMPLE_Y) + 1;
        result[1] = (float)rows / 2 - (float)quad->y - (mali_lanes){0.5f, 0.5f, 1.5f, 1.5f};
        memcpy(&result[2], quad->z, sizeof(*result));
        memcpy(&result[3], quad->inverse_w, sizeof(*result));
        result[3] = 1 / result[3];
    } else if (varying->input == PPIR_POINT_COORD) {
        memcpy(result, quad->point_coord, sizeof(quad->point_coord));
        result[2] = result[0];
        result[3] = result[1] = 1 - result[1];
    } else if (varying->input == PPIR_FRONT_FACING) {
        result[0] = result[1] = result[2] = result[3] = splat(quad->front);
    } else {
        load_varying(thread, varying);
    }
    if (varying->input < PPIR_VARYING_CUBE && varying->input % 4) {
        mali_lanes divisor = result[varying->input % 4];
        for (unsigned i = 0; i < 4; i++)
            result[i] /= divisor;
    }
    if (varying->destination != PPIR_NOWHERE) {
        struct mali_vector rounded;
        util_for_each_bit (i, varying->mask)
            rounded.components[i] = round_to_half(result[i]);
        write_register(thread, varying->destination, varying->mask, &rounded);
    }
}

static void run_sampler(struct thread *thread, const struct ppir_sampler *sampler)
{
    struct vgpu_job *job = thread->frame->job;
    const mali_lanes *coordinate = thread->coordinate.components;
    mali_lanes *result = thread->registers[PPIR_SAMPLED].components;
    const struct mali_texture *previous = NULL;
    float lod = 0, dx[3], dy[3];
    for (unsigned i = 0; i < 3; i++) {
        dx[i] = coordinate[i][1] - coordinate[i][0];
        dy[i] = coordinate[i][2] - coordinate[i][0];
    }
    util_for_each_bit (lane, thread->active) {
        uint32_t index = sampler->index;
        if (sampler->has_offset)
            index += read_offset(thread, &sampler->offset, lane);
        struct mali_texture *texture = mali_find_texture(job, thread->state, index);
        struct vgpu_lookup lookup = {
            .coord = {coordinate[0][lane], coordinate[1][lane], coordinate[2][lane]}};
        union vgpu_value texel[4];
        if (texture->texture.cube != sampler->cube)
            vgpu_violation(job, "the lookup and the texture differ in being a cube");
        if (texture != previous && !sampler->explicit_lod)
            lod = vgpu_texture_lod(&texture->texture, &texture->sampler, lookup.coord, dx, dy);
        previous = texture;
        lookup.lod = lod + (sampler->has_lod ? read_source(thread, &sampler->lod, 0)[lane] : 0);
        vgpu_texture_sample(job, &texture->texture, &texture->sampler, &lookup, texel);
        for (unsigned i = 0; i < 4; i++)
            result[i][lane] = texel[i].f;
    }
    for (unsigned i = 0; i < 4; i++)
        result[i] = round_to_half(result[i]);
}

/* ---- Uniforms and temporaries ---- */

/* The first scalar that is accessed, or -1 if a computed index strays. */
static int64_t locate_access(const struct thread *thread, const struct ppir_access *access,
                             unsigned lane)
{
    const struct mali_frame *frame = thread->frame;
    uint32_t count = access->temporary ? frame->stack_size : thread->state->uniform_count;
    int64_t index =
        access->index + (access->has_offset ? read_offset(thread, &access->offset, lane) : 0);
    int64_t first = index * access->size + (access->temporary ? 4 * frame->stack_offset : 0);
    if (first >= 0 && first < 4 * (int64_t)count)
        return first;
    if (!access->has_offset)
        vgpu_violation(frame->job, "the access is outside the %u vectors of %s", count,
                       access->temporary ? "the stack" : "uniforms");
    return -1;
}

static float read_uniform(struct thread *thread, uint64_t scalar, bool computed)
{
    struct vgpu_job *job = thread->frame->job;
    struct vgpu_span *uniforms = &thread->state->uniforms;
    uint16_t half;
    if (!uniforms->data) {
        const uint32_t *address =
            vgpu_memory(job, lima_unpack(thread->state->words, LIMA_STATE_UNIFORMS),
                        sizeof(*address), VGPU_READ, "uniform table");
        *uniforms = vgpu_span(job, *address, VGPU_READ, "uniforms");
    }
    if (computed && (scalar + 1) * sizeof(half) > uniforms->size)
        return POISON;
    memcpy(&half, vgpu_span_at(job, uniforms, scalar * sizeof(half), sizeof(half)), sizeof(half));
    return vgpu_from_half(half);
}

static void run_load(struct thread *thread, const struct ppir_access *load)
{
    mali_lanes *result = thread->registers[PPIR_LOADED].components;
    if (!load->temporary && !load->has_offset) {
        int64_t first = locate_access(thread, load, 0);
        for (unsigned i = 0; i < 4; i++)
            result[i] = splat(read_uniform(thread, first + (i & (load->size - 1)), false));
        return;
    }
    util_for_each_bit (lane, thread->active) {
        int64_t first = locate_access(thread, load, lane);
        for (unsigned i = 0; i < 4; i++) {
            int64_t scalar = first + i % load->size;
            if (first < 0)
                result[i][lane] = POISON;
            else if (load->temporary)
                result[i][lane] = thread->frame->stack[scalar / 4].components[scalar % 4][lane];
            else
                result[i][lane] = read_uniform(thread, scalar, true);
        }
    }
}

static void run_store(struct thread *thread, const struct ppir_access *store)
{
    const mali_lanes *value = thread->registers[store->value.number].components;
    util_for_each_bit (lane, thread->active) {
        int64_t first = locate_access(thread, store, lane);
        if (first < 0 && thread->covered >> lane & 1)
            vgpu_violation(thread->frame->job, "the store is outside the stack");
        for (unsigned i = 0; i < store->size && first >= 0; i++)
            thread->frame->stack[first / 4].components[first % 4 + i][lane] =
                value[(store->value.swizzle + i) % 4][lane];
    }
}

/* ---- Arithmetic ---- */

static float apply_function(enum ppir_opcode opcode, float a)
{
    switch (opcode) {
    case PPIR_FRACT:
        return a - floorf(a);
    case PPIR_FLOOR:
        return floorf(a);
    case PPIR_CEIL:
        return ceilf(a);
    case PPIR_SQRT:
        return sqrtf(a);
    case PPIR_RSQRT:
        return 1 / sqrtf(a);
    case PPIR_EXP2:
        return exp2f(a);
    case PPIR_LOG2:
        return log2f(a);
    default:
        return (opcode == PPIR_SIN ? sinf : cosf)((a - floorf(a)) * (float)(2 * M_PI));
    }
}

static mali_lanes operate(const struct thread *thread, enum ppir_opcode opcode, mali_lanes a,
                          mali_lanes b)
{
    switch (opcode) {
    case PPIR_MOV:
    case PPIR_SUM3:
    case PPIR_SUM4:
        return a;
    case PPIR_MUL:
        /* Zero times infinity is zero, or piglit's fs-sign-times-abs would fail on silicon. */
        return choose(b == 0, splat(0), a) * choose(a == 0, splat(0), b);
    case PPIR_ADD:
        return a + b;
    case PPIR_RCP:
        return 1 / a;
    case PPIR_NOT:
        return truth(a == 0);
    case PPIR_AND:
        return truth((a != 0) & (b != 0));
    case PPIR_OR:
        return truth((a != 0) | (b != 0));
    case PPIR_XOR:
        return truth((a != 0) ^ (b != 0));
    case PPIR_NE:
        return truth(a != b);
    case PPIR_GT:
        return truth(a > b);
    case PPIR_GE:
        return truth(a >= b);
    case PPIR_EQ:
        return truth(a == b);
    case PPIR_MIN:
        return choose((a < b) | ~(b <= INFINITY), a, b);
    case PPIR_MAX:
        return choose((a > b) | ~(b <= INFINITY), a, b);
    case PPIR_SELECT:
        return choose(thread->products[1].components[0] != 0, a, b);
    case PPIR_DDX:
        return (mali_lanes){a[1], a[1], a[3], a[3]} + (mali_lanes){b[0], b[0], b[2], b[2]};
    case PPIR_DDY:
        return (mali_lanes){a[0], a[1], a[0], a[1]} + (mali_lanes){b[2], b[3], b[2], b[3]};
    default:
        for (unsigned lane = 0; lane < 4; lane++)
            a[lane] = apply_function(opcode, a[lane]);
        return a;
    }
}

static mali_lanes modify(enum ppir_modifier modifier, mali_lanes value)
{
    if (modifier == PPIR_SATURATE || modifier == PPIR_POSITIVE)
        value = choose(value > 0, value, splat(0));
    if (modifier == PPIR_SATURATE)
        value = choose(value < 1, value, splat(1));
    for (unsigned lane = 0; lane < 4 && modifier == PPIR_TRUNCATE; lane++)
        value[lane] = truncf(value[lane]);
    return round_to_half(value);
}

static void run_alu(const struct thread *thread, const struct ppir_alu *alu, bool vector,
                    struct mali_vector *result)
{
    const struct ppir_source *sources = alu->sources;
    const struct mali_vector *first =
        alu->chained ? &thread->products[!vector] : &thread->registers[sources[0].number];
    unsigned summed = alu->opcode == PPIR_SUM3 ? 3 : alu->opcode == PPIR_SUM4 ? 4 : 0;
    for (unsigned i = 0; i < 4; i++) {
        if (i && (!vector || summed)) {
            result->components[i] = result->components[0];
            continue;
        }
        mali_lanes value = read_from(first, &sources[0], i);
        for (unsigned term = 1; term < summed; term++)
            value += read_from(first, &sources[0], term);
        value = operate(thread, alu->opcode, value, read_source(thread, &sources[1], i));
        result->components[i] = modify(alu->modifier, value);
    }
}

/* The units of a stage read their sources before any of them writes. */
static void run_stage(struct thread *thread, const struct ppir_instruction *instruction,
                      enum ppir_slot first, unsigned count, struct mali_vector *results)
{
    const struct ppir_alu *alus = &instruction->alus[first - PPIR_SLOT_VECTOR_MULTIPLY];
    unsigned present = instruction->slots >> first & ((1u << count) - 1);
    util_for_each_bit (i, present)
        run_alu(thread, &alus[i], ppir_slot_is_vector(first + i), &results[i]);
    util_for_each_bit (i, present)
        write_register(thread, alus[i].destination, alus[i].mask, &results[i]);
}

static void run_step(struct thread *thread, const struct mali_pp_step *step)
{
    const struct ppir_instruction *instruction = &step->instruction;
    struct mali_vector results[2];
    util_for_each_bit (i, instruction->slots >> PPIR_SLOT_CONSTANT_0)
        for (unsigned component = 0; component < 4; component++)
            thread->registers[PPIR_CONSTANT_0 + i].components[component] =
                splat(step->constants[i][component]);
    if (ppir_has(instruction, PPIR_SLOT_VARYING))
        run_varying(thread, &instruction->varying);
    if (ppir_has(instruction, PPIR_SLOT_SAMPLER))
        run_sampler(thread, &instruction->sampler);
    if (ppir_has(instruction, PPIR_SLOT_LOAD))
        run_load(thread, &instruction->load);
    run_stage(thread, instruction, PPIR_SLOT_VECTOR_MULTIPLY, 2, thread->products);
    run_stage(thread, instruction, PPIR_SLOT_VECTOR_ADD, 2, results);
    run_stage(thread, instruction, PPIR_SLOT_COMBINE, 1, results);
    if (ppir_has(instruction, PPIR_SLOT_STORE))
        run_store(thread, &instruction->store);
}

static lane_mask branch_taken(const struct thread *thread, const struct ppir_branch *branch)
{
    mali_lanes a = read_source(thread, &branch->sources[0], 0);
    mali_lanes b = read_source(thread, &branch->sources[1], 0);
    lane_mask less = a < b, equal = a == b;
    return (less & -branch->less) | (equal & -branch->equal) | (~(less | equal) & -branch->greater);
}

unsigned mali_pp_run(struct mali_frame *frame, struct mali_state *state,
                     const struct vgpu_quad *quad, struct mali_vector results[PPIR_REGISTERS])
{
    const struct mali_pp_program *program = state->program;
    struct thread thread = {.frame = frame, .state = state, .quad = quad};
    uint32_t next[4] = {0}, current = 0;
    unsigned kept = 15;
    for (unsigned i = 0; i < PPIR_REGISTERS * 4; i++)
        thread.registers[i / 4].components[i % 4] = splat(POISON);
    for (unsigned lane = 0; lane < 4; lane++)
        thread.covered |= (quad->coverage[lane] != 0) << lane;

    for (uint32_t steps = 0; current != FINISHED; steps++) {
        const struct mali_pp_step *step = &program->steps[current];
        const struct ppir_instruction *instruction = &step->instruction;
        mali_pp_stand_at(frame->job, program, step->position);
        if (steps == MALI_MAX_STEPS)
            vgpu_hang(frame->job, "a fragment program does not end");
        vgpu_watch(frame->job);
        thread.active = 0;
        for (unsigned lane = 0; lane < 4; lane++) {
            thread.active |= (next[lane] == current) << lane;
            thread.active_mask[lane] = -(next[lane] == current);
        }
        frame->job->counters.fragment_instructions += __builtin_popcount(thread.active);
        run_step(&thread, step);

        lane_mask taken = {0};
        if (ppir_has(instruction, PPIR_SLOT_BRANCH))
            taken = branch_taken(&thread, &instruction->branch);
        bool ends = instruction->stop || instruction->branch.discard;
        kept &= instruction->branch.discard ? ~thread.active : kept;
        util_for_each_bit (lane, thread.active)
            next[lane] = taken[lane] ? step->target : ends ? FINISHED : current + 1;
        current = UTIL_MIN(UTIL_MIN(next[0], next[1]), UTIL_MIN(next[2], next[3]));
    }
    mali_place(frame->job)->instruction = NULL;
    memcpy(results, thread.registers, PPIR_REGISTERS * sizeof(*results));
    return kept;
}
