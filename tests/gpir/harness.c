#include "tests/gpir/harness.h"

#include <string.h>

#define CODE_ADDRESS 0x1000

static struct mali gpu;
static struct vgpu_job job;
static struct mali_gp_program loaded;
static bool jumps[GPIR_MAX_INSTRUCTIONS]; /* branches just before a target: maybe always taken */

void harness_compile(struct harness *harness, const struct compiler_program *program)
{
    struct backend_mali_code *code = &harness->code;
    *code = (struct backend_mali_code){.stage = COMPILER_VERTEX, .arena = util_arena_create()};
    backend_mali_place_varyings(code->arena, program, &code->public.varyings);
    gpir_compile(program, &(struct compiler_mali_key){.stage = COMPILER_VERTEX}, NULL, code);
}

static bool loads_lane(const struct mali_gp_step *step, const struct mali_gp_step *next,
                       unsigned lane)
{
    const struct gpir_instruction *instruction = &step->instruction;
    bool first = !instruction->loads_attribute && instruction->first_load == lane / 4;
    for (unsigned i = 0; i < 4 * GPIR_NO_UNIT; i++) {
        unsigned source = i % 4 < step->counts[i / 4] ? step->sources[i / 4][i % 4] : GPIR_UNUSED;
        if ((first && source == GPIR_FIRST_LOAD + lane % 4) ||
            (instruction->second_load == lane / 4 && source == GPIR_SECOND_LOAD + lane % 4) ||
            (first && next && i % 4 < next->counts[i / 4] &&
             next->sources[i / 4][i % 4] == GPIR_LAST_FIRST_LOAD + lane % 4))
            return true;
    }
    return false;
}

/* Is the lane loaded within `reach` instructions after this one, on any path? */
static bool is_loaded_within(uint32_t position, unsigned lane, unsigned reach)
{
    const struct gpir_instruction *instruction = &loaded.steps[position].instruction;
    for (unsigned taken = jumps[position]; reach && taken <= instruction->branches; taken++) {
        uint32_t next = taken ? instruction->target : position + 1;
        if (next < loaded.count &&
            (loads_lane(&loaded.steps[next],
                        next + 1 < loaded.count ? &loaded.steps[next + 1] : NULL, lane) ||
             is_loaded_within(next, lane, reach - 1)))
            return true;
    }
    return false;
}

/* The simulator follows registers only within straight code, as Mesa does. Our code allows a branch
 * no time at all. */
static const char *check_branches(void)
{
    memset(jumps, 0, sizeof(jumps));
    for (uint32_t position = 0; position < loaded.count; position++) {
        const struct gpir_instruction *instruction = &loaded.steps[position].instruction;
        if (instruction->branches && instruction->target)
            jumps[instruction->target - 1] =
                loaded.steps[instruction->target - 1].instruction.branches;
    }
    for (uint32_t position = 0; position < loaded.count; position++) {
        const struct gpir_instruction *instruction = &loaded.steps[position].instruction;
        for (unsigned i = 0; i < 4; i++) {
            const struct gpir_store *store = &instruction->stores[i / 2];
            if (instruction->stored[i] != GPIR_NO_UNIT && !store->varying && !store->temporary &&
                is_loaded_within(position, 4 * store->index + i, GPIR_REGISTER_DELAY - 1))
                return "a register is loaded too soon after a branch";
        }
    }
    return NULL;
}

const char *harness_load(struct harness *harness)
{
    static struct vgpu_binding binding = {.address = CODE_ADDRESS, .access = VGPU_READ};
    const struct compiler_mali_code *code = &harness->code.public;
    binding.size = 4 * code->word_count;
    binding.data = (uint8_t *)code->words;
    job = (struct vgpu_job){.model = vgpu_model_named("mali400"),
                            .gpu = &gpu,
                            .bindings = &binding,
                            .binding_count = 1};
    if (setjmp(job.escape))
        return job.violation;
    mali_gp_load(&job, &loaded, CODE_ADDRESS, code->instructions);
    if (code->constant_count > GPIR_MAX_UNIFORMS || loaded.uniform_count > code->constant_count ||
        loaded.attributes != (1u << code->vertex.attribute_count) - 1 ||
        loaded.last_attribute_load != code->vertex.prefetch)
        return "the code's counts are wrong";
    backend_follow_recipe(&harness->code.recipe, &harness->uniforms,
                          (uint32_t *)harness->vertex.uniforms);
    harness->vertex.uniform_count = code->constant_count;
    return check_branches();
}

const char *harness_run(struct harness *harness)
{
    const struct compiler_mali_code *code = &harness->code.public;
    for (unsigned i = 0; i < code->vertex.attribute_count; i++)
        memcpy(harness->vertex.attributes[i], harness->attributes[code->vertex.attributes[i]],
               sizeof(harness->attributes[0]));
    if (setjmp(job.escape))
        return job.violation;
    mali_gp_run(&job, &loaded, &harness->vertex);
    return NULL;
}
