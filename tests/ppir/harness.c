#include "tests/ppir/harness.h"

#define CODE_ADDRESS 0x1000
#define RUBBISH 4321.0f

static struct mali gpu;
static struct vgpu_job job;

void harness_set_texture(struct harness *harness, unsigned slot, unsigned width, unsigned height,
                         const float *texels, bool linear)
{
    uint64_t row = 4 * sizeof(float) * width;
    harness->textures[slot] = (struct mali_texture){
        .texture = {.format = {VGPU_FLOAT, {32, 32, 32, 32}, VGPU_RGBA, false},
                    .swizzle = VGPU_RGBA,
                    .dimensions = 2,
                    .level_count = 1,
                    .levels = {{.width = width,
                                .height = height,
                                .depth = 1,
                                .row_pitch = row,
                                .memory = {(uint8_t *)texels, 0, row * height, "texels"}}}},
        .sampler = {.wrap = {VGPU_CLAMP_TO_EDGE, VGPU_CLAMP_TO_EDGE},
                    .magnify_linear = linear,
                    .minify_linear = linear,
                    .max_lod = VGPU_MAX_LEVELS},
    };
}

static void set_varyings(const struct harness *harness,
                         const struct compiler_mali_varyings *varyings,
                         struct mali_vertex corners[3])
{
    for (unsigned k = 0; k < 3 * 4 * COMPILER_MALI_VARYINGS; k++) {
        unsigned corner = k % 3, index = k / 3 / 4, component = k / 3 % 4;
        const struct compiler_mali_varying *varying = &varyings->items[index];
        struct compiler_mali_source source = varying->sources[component];
        float value = index < varyings->count && component < varying->components
                          ? harness->inputs[corner][source.index][source.component]
                          : RUBBISH;
        corners[corner].varyings[index][component] =
            varying->half ? util_half_to_float(util_float_to_half(value)) : value;
    }
}

static void execute(struct harness *harness, const struct compiler_mali_code *code)
{
    static uint16_t constants[4 * COMPILER_MALI_FRAGMENT_CONSTANTS];
    static struct mali_vector stack[COMPILER_MALI_STACK];
    static struct mali_frame frame;
    struct lima_task task = {0};
    struct mali_vertex corners[3];
    struct mali_texture *textures[COMPILER_MALI_SAMPLERS];
    struct mali_vector results[PPIR_REGISTERS];
    compiler_mali_fragment_constants(code, &harness->uniforms, constants);
    set_varyings(harness, &code->varyings, corners);
    lima_pack(task.frame, LIMA_PP_FRAME_LAST_SAMPLE_Y, 2 * (uint32_t)harness->uniforms.height - 1);
    for (unsigned i = 0; i < code->fragment.sampler_count; i++)
        textures[i] = &harness->textures[code->fragment.samplers[i].view % HARNESS_TEXTURES];
    for (unsigned i = 0; i < 4 * code->fragment.stack_size; i++)
        stack[i / 4].components[i % 4] = (mali_lanes){RUBBISH, RUBBISH, RUBBISH, RUBBISH};
    frame.job = &job;
    frame.task = &task;
    frame.stack = stack;
    frame.stack_size = frame.stack_offset = code->fragment.stack_size;
    struct mali_state state = {
        .program = mali_pp_load(&job, CODE_ADDRESS),
        .varying_count = code->varyings.count,
        .uniform_count = code->constant_count,
        .texture_count = code->fragment.sampler_count,
        .uniforms = {(uint8_t *)constants, 0, UINT64_C(8) * code->constant_count, "uniforms"},
        .textures = textures,
    };
    if (state.program->length != code->word_count ||
        state.program->discards != code->fragment.discards ||
        ppir_length(state.program->steps[0].instruction.slots) != code->fragment.first_length)
        vgpu_violation(&job, "the code is not as it is described");
    struct vgpu_quad quad = {
        .x = harness->x,
        .y = harness->y,
        .coverage = {1, 1, 1, 1},
        .front = !harness->back_facing,
        .vertices = {&corners[0].base, &corners[1].base, &corners[2].base},
        .weights = {{0, 1, 0, 1}, {0, 0, 1, 1}},
        .z = {0.5f, 0.5f, 0.5f, 0.5f},
        .inverse_w = {0.25f, 0.25f, 0.25f, 0.25f},
        .point_coord = {{0.25f, 0.75f, 0.25f, 0.75f}, {0.25f, 0.25f, 0.75f, 0.75f}},
    };
    harness->survivors = mali_pp_run(&frame, &state, &quad, results);
    harness->executed = job.counters.fragment_instructions;
    for (unsigned pixel = 0; pixel < 4; pixel++) {
        for (unsigned i = 0; i < 4; i++)
            harness->colors[pixel][i] = results[code->fragment.color_register].components[i][pixel];
        if (code->fragment.depth_register != COMPILER_MALI_NONE)
            harness->depths[pixel] = results[code->fragment.depth_register].components[0][pixel];
    }
}

const char *harness_run(struct harness *harness, const struct compiler_mali_code *code)
{
    static struct vgpu_binding binding = {.address = CODE_ADDRESS, .access = VGPU_READ};
    binding.size = sizeof(*code->words) * code->word_count;
    binding.data = (uint8_t *)code->words;
    job = (struct vgpu_job){.model = vgpu_model_named("mali400"),
                            .gpu = &gpu,
                            .bindings = &binding,
                            .binding_count = 1};
    if (!setjmp(job.escape))
        execute(harness, code);
    vgpu_job_finish(&job);
    return *job.violation ? job.violation : NULL;
}
