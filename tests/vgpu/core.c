#include "tests/vgpu/core.h"

#define CODE_ADDRESS 0x1000

static struct adreno gpu;
static struct adreno_thread thread;

static void set(enum msm_register name, enum msm_stage stage, uint32_t value)
{
    uint32_t offset = msm_offset(gpu.generation, name, stage);
    gpu.registers[offset] = value;
    gpu.submit.written[offset] = true;
}

static void set_state(const struct core_run *run, unsigned units)
{
    enum msm_generation generation = gpu.generation;
    set(MSM_SP_CTRL0, run->stage,
        msm_pack(generation, MSM_SP_CTRL0_FULLREGFOOTPRINT, run->footprint[0]) |
            msm_pack(generation, MSM_SP_CTRL0_HALFREGFOOTPRINT, run->footprint[1]) |
            msm_pack(generation, MSM_SP_CTRL0_PIXLODENABLE, true));
    set(MSM_HLSQ_STAGE_CONTROL, run->stage,
        msm_pack(generation, MSM_HLSQ_STAGE_CONTROL_CONSTLENGTH,
                 UTIL_DIVIDE_UP(run->constant_count, generation == MSM_A3XX ? 4 : 16)));
    set(MSM_SP_LENGTH, run->stage, units);
    set(MSM_SP_OBJ_START, run->stage, CODE_ADDRESS);
    gpu.submit.cache_invalidated = true;
    struct adreno_words *constants = &gpu.submit.tables[ADRENO_CONSTANTS][run->stage];
    unsigned count = UTIL_MIN(run->constant_count, ADRENO_TABLE_WORDS);
    if (count)
        memcpy(constants->values, run->constants, 4 * count);
    memset(constants->written, true, count);
}

static void execute(struct vgpu_job *job, struct core_run *run)
{
    static struct vgpu_quad quads[ADRENO_LANES / 4];
    static struct adreno_varyings varyings = {.provoking = 2};
    adreno_begin(job);
    unsigned unit = gpu.generation == MSM_A3XX ? 4 : 16;
    unsigned units = UTIL_DIVIDE_UP(run->code_count, unit);
    job->bindings->size = 8 * units * unit;
    job->bindings->data =
        memcpy(vgpu_scratch(job, job->bindings->size), run->code, 8 * run->code_count);
    set_state(run, units);
    adreno_thread_begin(&gpu, &thread, run->stage);

    for (unsigned slot = 0; slot < ADRENO_SLOTS; slot++) {
        if (adreno_has(&run->inputs, slot)) {
            adreno_thread_input(&thread, slot % ADRENO_HALF, slot / ADRENO_HALF, 1);
            memcpy(thread.registers[slot], run->registers[slot], sizeof(adreno_lanes));
        }
        if (adreno_has(&run->outputs, slot))
            adreno_thread_output(&thread, slot % ADRENO_HALF, slot / ADRENO_HALF, "output");
    }
    adreno_thread_check_inputs(&thread);
    for (unsigned i = 0; i < ADRENO_VARYINGS; i++) {
        varyings.mapped[i] = true;
        varyings.modes[i] = run->flat[i] ? MSM_INTERP_FLAT : MSM_INTERP_SMOOTH;
    }
    for (unsigned i = 0; i < 3 * UTIL_COUNT(quads); i++)
        quads[i / 3].vertices[i % 3] = &run->corners[i / 3][i % 3].base;
    thread.quads = quads;
    thread.varyings = &varyings;
    thread.all = thread.covered = UINT64_MAX >> (ADRENO_LANES - run->lanes);
    if (run->prepare)
        run->prepare(run, &thread);
    run->executed = adreno_execute(&thread);
    run->survivors = thread.covered;
    memcpy(run->registers, thread.registers, sizeof(run->registers));
}

const char *core_execute(struct core_run *run)
{
    static struct vgpu_job job;
    static struct vgpu_binding code = {.address = CODE_ADDRESS, .access = VGPU_READ};
    const struct vgpu_model *model = vgpu_model_named(run->model);
    /* A program that passed on one model must be checked again for another. */
    for (size_t i = 0; model != job.model && i < ADRENO_CACHED_PROGRAMS; i++)
        if (gpu.programs[i])
            gpu.programs[i]->word_count = SIZE_MAX;
    job = (struct vgpu_job){.model = model, .gpu = &gpu, .bindings = &code, .binding_count = 1};
    if (!setjmp(job.escape))
        execute(&job, run);
    vgpu_job_finish(&job);
    return *job.violation ? job.violation : NULL;
}
