/*
 * Runs a program. Lanes that branch apart wait at their next step, and the earliest step runs
 * first, so that they meet again where structured code joins.
 */
#include "tools/vgpu/adreno/shader.h"

#define MAX_BACKWARD_BRANCHES 200000

static void cover_source(const struct ir3_instruction *in, const struct ir3_operand *source)
{
    static const char *const kinds[] = {"register",    "constant",          "immediate",
                                        "float-table", "relative-register", "relative-constant"};
    unsigned category = ir3_opcodes[in->opcode].category;
    vgpu_cover("source category-%u %s%s", category,
               source->half && source->kind != IR3_IMMEDIATE ? "half-" : "", kinds[source->kind]);
    if (source->negate || source->absolute || source->increment)
        vgpu_cover("source category-%u %s%s%s", category, source->negate ? "(neg)" : "",
                   source->absolute ? "(abs)" : "", source->increment ? "(r)" : "");
}

__attribute__((noinline)) static void cover(const struct ir3_instruction *in)
{
    static const char *const types[] = {"f16", "f32", "u16", "u32", "s16", "s32", "u8", "s8"};
    const struct ir3_opcode_info *info = &ir3_opcodes[in->opcode];
    const struct {
        bool set;
        const char *name;
    } flags[] = {{in->ss, "(ss)"},
                 {in->sy, "(sy)"},
                 {in->jump_target, "(jp)"},
                 {in->unlock, "(ul)"},
                 {in->saturate, "(sat)"},
                 {in->end_input, "(ei)"},
                 {in->repeat, "(rpt)"},
                 {in->nops, "(nop)"},
                 {in->rounding, "rounding"},
                 {in->three_d, ".3d"},
                 {in->array, ".a"},
                 {in->shadow, ".s"},
                 {in->has_offset, ".o"},
                 {in->projected, ".p"},
                 {in->indirect, ".s2en"},
                 {in->destination.half, "half-result"},
                 {in->destination.kind == IR3_RELATIVE_REGISTER, "relative-result"}};
    if (in->opcode == IR3_MOV)
        vgpu_cover("opcode mov.%s%s", types[in->source_type], types[in->type]);
    else
        vgpu_cover("opcode %s", info->text);
    for (size_t i = 0; i < UTIL_COUNT(flags); i++)
        if (flags[i].set)
            vgpu_cover("flag category-%u %s", info->category, flags[i].name);
    for (unsigned i = 0; i < info->sources; i++)
        cover_source(in, &in->sources[i]);
}

static unsigned varying_at(struct adreno_thread *thread, int location)
{
    if (location < 0 || location >= ADRENO_VARYINGS || !thread->varyings->mapped[location])
        adreno_fail(thread->gpu, "no SP_VS_OUT fills varying %d, which hangs the GPU", location);
    return location;
}

static union vgpu_value corner_value(const struct vgpu_quad *quad, unsigned corner,
                                     unsigned location)
{
    return ((const struct adreno_vertex *)quad->vertices[corner])->varyings[location];
}

static void interpolate(struct adreno_thread *thread, const struct ir3_instruction *in)
{
    const struct adreno_varyings *varyings = thread->varyings;
    unsigned location = varying_at(thread, in->sources[0].value);
    unsigned mode = varyings->modes[location], replacement = varyings->replacements[location];
    const union vgpu_value *i = thread->registers[in->sources[1].value];
    const union vgpu_value *j = thread->registers[in->sources[1].value + 1];
    _Alignas(32) adreno_lanes result = {{0}};
    for (unsigned first = 0; first < ADRENO_LANES && thread->all >> first; first += 4) {
        const struct vgpu_quad *quad = &thread->quads[first / 4];
        union vgpu_value base = corner_value(quad, 0, location), *out = result + first;
        if (replacement && quad->point) {
            for (unsigned pixel = 0; pixel < 4; pixel++) {
                float coord = quad->point_coord[replacement != MSM_REPL_S][pixel];
                out[pixel].f = replacement == MSM_REPL_ONE_MINUS_T ? 1 - coord : coord;
            }
        } else if (mode == MSM_INTERP_SMOOTH) {
            float to_second = corner_value(quad, 1, location).f - base.f;
            float to_third = corner_value(quad, 2, location).f - base.f;
            for (unsigned pixel = 0; pixel < 4; pixel++)
                out[pixel].f =
                    base.f + i[first + pixel].f * to_second + j[first + pixel].f * to_third;
        } else {
            base = mode == MSM_INTERP_FLAT ? corner_value(quad, varyings->provoking, location)
                                           : (union vgpu_value){.f = mode == MSM_INTERP_ONE};
            /* On a4xx even a flat value passes through the arithmetic, which spoils integers. */
            if (thread->gpu->generation == MSM_A4XX)
                base.f += 0.0f;
            out[0] = out[1] = out[2] = out[3] = base;
        }
    }
    adreno_store_floats(thread, in, result);
}

static void load_flat(struct adreno_thread *thread, const struct adreno_step *step)
{
    if (thread->gpu->generation == MSM_A3XX)
        adreno_fail(thread->gpu, "a3xx has no ldlv");
    for (unsigned i = 0; i < step->write_count; i++) {
        unsigned location = varying_at(thread, step->in.offset + (int)i);
        if (thread->varyings->modes[location] != MSM_INTERP_FLAT)
            adreno_fail(thread->gpu, "VPC_VARYING_INTERP does not make varying %u flat", location);
        adreno_for_each_lane (lane, thread->active)
            thread->registers[step->writes[i]][lane] =
                corner_value(&thread->quads[lane / 4], thread->varyings->provoking, location);
    }
}

/* A helper's address may be anything, so it has no access. */
static void access_memory(struct adreno_thread *thread, const struct adreno_step *step)
{
    const struct ir3_instruction *in = &step->in;
    bool stores = in->opcode == IR3_STG;
    adreno_for_each_lane (lane, thread->active & thread->covered) {
        uint32_t address = thread->registers[step->reads[0]][lane].u + (uint32_t)in->offset;
        if (address % 4)
            adreno_fail(thread->gpu, "the address 0x%08x is not aligned", address);
        union vgpu_value *memory = vgpu_memory(thread->gpu->job, address, 4 * in->count,
                                               stores ? VGPU_WRITE : VGPU_READ, "shader's data");
        if (!stores)
            adreno_cache_read(thread->gpu, address, 4 * in->count, "shader's data");
        for (unsigned i = 0; i < (stores ? in->count : step->write_count); i++) {
            if (stores)
                memory[i] = thread->registers[step->reads[1 + i]][lane];
            else
                thread->registers[step->writes[i]][lane] = memory[i];
        }
    }
}

static uint64_t lanes_where(const struct adreno_thread *thread, const struct ir3_operand *predicate)
{
    uint64_t lanes = 0;
    for (unsigned i = 0; i < thread->lane_count; i++)
        lanes |= (uint64_t)((thread->registers[predicate->value][i].u != 0) != predicate->negate)
                 << i;
    return lanes & thread->active;
}

static void activate(struct adreno_thread *thread, uint64_t lanes)
{
    thread->active = lanes;
    for (unsigned i = 0; i < ADRENO_LANES; i++)
        thread->mask[i] = -(uint32_t)(lanes >> i & 1);
}

static void operate(struct adreno_thread *thread, const struct adreno_step *step)
{
    const struct ir3_instruction *in = &step->in;
    unsigned category = ir3_opcodes[in->opcode].category;
    if (in->opcode == IR3_BARY_F) {
        if (step->write_count)
            interpolate(thread, in);
    } else if (in->opcode == IR3_KILL) {
        /* A killed lane runs on to the end. */
        thread->covered &= ~lanes_where(thread, in->sources);
    } else if (in->opcode == IR3_LDLV) {
        load_flat(thread, step);
    } else if (category == 6) {
        access_memory(thread, step);
    } else if (category == 5) {
        adreno_sample(thread, in);
    } else if (category) {
        adreno_compute(thread, in);
    }
}

VGPU_WIDE static uint64_t execute(struct adreno_thread *thread)
{
    struct adreno_program *program = thread->program;
    uint64_t lanes = thread->all, executed = 0;
    unsigned backward_branches = 0, counted = 0;
    thread->active = 0;
    vgpu_watch(thread->gpu->job);
    thread->lane_count = UTIL_ALIGN(64 - __builtin_clzll(thread->all), 8);
    memset(program->waiting, 0, program->step_count * sizeof(*program->waiting));
    for (unsigned index = 0; index < program->step_count;) {
        struct adreno_step *step = &program->steps[index];
        enum ir3_opcode opcode = step->in.opcode;
        lanes |= program->waiting[index];
        program->waiting[index++] = 0;
        if (!lanes)
            continue;
        if (lanes != thread->active) {
            activate(thread, lanes);
            counted = __builtin_popcountll(lanes);
        }
        if (!step->executed)
            cover(&step->in);
        step->executed = true;
        executed += step->cycles * counted;
        adreno_stand_at(thread->gpu, thread->stage, step);
        if (opcode == IR3_END) {
            lanes = 0;
        } else if (opcode == IR3_BR || opcode == IR3_JUMP) {
            uint64_t taken = opcode == IR3_JUMP ? lanes : lanes_where(thread, step->in.sources);
            program->waiting[step->target] |= taken;
            lanes &= ~taken;
            if (!taken || step->target >= index)
                continue;
            if (++backward_branches > MAX_BACKWARD_BRANCHES)
                vgpu_hang(thread->gpu->job, "the shader does not end");
            vgpu_watch(thread->gpu->job);
            program->waiting[index] |= lanes;
            lanes = 0;
            index = step->target;
        } else {
            operate(thread, step);
        }
    }
    adreno_stand_at(thread->gpu, thread->stage, NULL);
    return executed;
}

uint64_t adreno_execute(struct adreno_thread *thread)
{
    return execute(thread);
}
