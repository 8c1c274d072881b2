/* usage: test_tgsi_execute interpreter|aos|soa. The interpreter gets -O0, and the layouts -O2. */
#include "tests/tgsi/harness.h"

#include "compiler/tgsi/tgsi.h"
#include "soft/soft.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SKIPPED = 77 };

struct device *harness_device;
struct device_queue *harness_queue;
static struct compiler_options options;
static bool compiled_opcodes[TGSI_OP_COUNT];

static const char whole_target[] = "VERT\nDCL SV[0], VERTEXID\nDCL OUT[0], POSITION\nDCL ADDR[0]\n"
                                   "IMM[0] FLT32 {-1, -1, 0, 1}\n"
                                   "IMM[1] FLT32 {3, -1, 0, 1}\n"
                                   "IMM[2] FLT32 {-1, 3, 0, 1}\n"
                                   "UARL ADDR[0].x, SV[0]\nMOV OUT[0], IMM[ADDR[0].x]\nEND\n";

static void note_opcodes(void *data)
{
    const struct compiler_text *text = data;
    struct tgsi_program program = {.arena = util_arena_create()};
    tgsi_parse(&program, text->data, text->length);
    for (uint32_t i = 0; i < program.instructions.count; i++)
        compiled_opcodes[program.instructions.items[i].opcode] = true;
    ir_shader_destroy(program.shader);
    util_arena_destroy(program.arena);
}

struct compiler_program *harness_compile(const char *first, const char *second)
{
    struct compiler_text texts[] = {{first, strlen(first)}, {second, second ? strlen(second) : 0}};
    struct util_text log = {0};
    struct compiler_program *program;
    if (compiler_program_from_tgsi(texts, second ? 2 : 1, &options, &log, &program) != UTIL_OK)
        fail_msg("%s%s%s", util_text_string(&log), first, second ? second : "");
    assert_true(util_try(note_opcodes, &texts[0], NULL));
    return program;
}

void scene_draw(struct scene *scene)
{
    if (!scene->program) {
        struct compiler_program *source =
            harness_compile(scene->fragment, scene->vertex ? scene->vertex : whole_target);
        struct util_text log = {0};
        assert_int_equal(device_program_create(harness_device, source, &log, &scene->program),
                         DEVICE_OK);
        compiler_program_unref(source);
    }
    enum util_format format =
        scene->integer ? UTIL_FORMAT_R32G32B32A32_UINT : UTIL_FORMAT_R32G32B32A32_FLOAT;
    struct device_resource_desc description = {
        .format = format, .width = SIDE, .height = SIDE, .usage = DEVICE_USE_RENDER};
    struct device_image target = {.resource = device_resource_create(harness_device, &description)};
    assert_non_null(target.resource);

    const struct device_rect all = {0, 0, SIDE, SIDE};
    scene->state.targets[0] = (struct compiler_color_target){.format = format, .write_mask = 15};
    scene->state.samples = 1;
    scene->bindings.dynamic.viewport = scene->bindings.dynamic.scissor = all;
    scene->bindings.dynamic.depth_far = 1;
    bool recompiled;
    struct device_draw draw = scene->draw;
    draw.pipeline = device_pipeline_get(scene->program, &scene->state, &recompiled);
    assert_non_null(draw.pipeline);
    draw.bindings = &scene->bindings;
    draw.changes = DEVICE_CHANGED_ALL;
    if (!draw.count) {
        draw.topology = DEVICE_TRIANGLES;
        draw.count = 3;
    }

    struct device_pass pass = {.width = SIDE, .height = SIDE, .colors = {target}};
    struct device_clear clear = {.aspects = DEVICE_COLOR,
                                 .rect = all,
                                 .color.u = {UNDRAWN, UNDRAWN, UNDRAWN, UNDRAWN},
                                 .color_mask = 15};
    assert_int_equal(device_begin_pass(harness_queue, &pass), DEVICE_OK);
    assert_int_equal(device_clear(harness_queue, &clear), DEVICE_OK);
    assert_int_equal(device_draw(harness_queue, &draw), DEVICE_OK);
    assert_int_equal(device_end_pass(harness_queue, 0), DEVICE_OK);
    struct util_pixels pixels = {scene->pixels, SIDE * sizeof(scene->pixels[0]), format};
    assert_int_equal(device_read_image(harness_queue, target, all, pixels), DEVICE_OK);
    device_resource_unref(target.resource);
}

void scene_finish(struct scene *scene)
{
    device_program_unref(scene->program);
    scene->program = NULL;
}

void scene_expect(const struct scene *scene, const char *what, unsigned pixel,
                  const float expected[4])
{
    for (unsigned i = 0; i < 4; i++) {
        float observed = scene->pixels[pixel][i].f;
        if (!(fabsf(observed - expected[i]) <= 1e-5f * fmaxf(1, fabsf(expected[i]))))
            fail_msg("%s: pixel %u, component %u is %g, not %g", what, pixel, i, observed,
                     expected[i]);
    }
}

static void every_opcode_was_in_a_test(void **state)
{
    (void)state;
    for (unsigned opcode = 0; opcode < TGSI_OP_COUNT; opcode++) {
        if (!compiled_opcodes[opcode])
            fail_msg("no test has %s", tgsi_opcode_infos[opcode].name);
    }
}

/* Without LLVM the device would interpret, and the layout would pass without being tested. */
static bool makes_machine_code(void)
{
    struct compiler_kernel_key key;
    compiler_kernel_key_init(&key, COMPILER_VERTEX);
    struct compiler_kernel_params params = {.program = harness_compile(whole_target, NULL), &key};
    struct util_error error;
    struct compiler_kernel *kernel = compiler_kernel_create(&params, &error);
    assert_non_null(kernel);
    bool interpreted = compiler_kernel_info(kernel)->interpreted;
    compiler_kernel_destroy(kernel);
    compiler_program_unref((struct compiler_program *)params.program);
    return !interpreted;
}

int main(int count, char **arguments)
{
    if (count != 2) {
        fputs("usage: test_tgsi_execute interpreter|aos|soa\n", stderr);
        return 2;
    }
    bool interpret = strcmp(arguments[1], "interpreter") == 0;
    options.level = interpret ? 0 : 2;
    setenv("DRMSHADER_CACHE", "off", 1);
    setenv("DRMSHADER_DEBUG", interpret ? "validate,noguess,interpret" : "validate,noguess", 1);
    if (!interpret) {
        setenv("DRMSHADER_LAYOUT", arguments[1], 1);
        if (!makes_machine_code())
            return SKIPPED;
    }
    struct util_error error;
    harness_device = soft_device_create(&error);
    if (!harness_device) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    harness_queue = device_queue_create(harness_device);

    int failed = run_arithmetic_tests();
    failed += run_control_tests();
    failed += run_texture_tests();
    failed += run_stage_tests();
    const struct CMUnitTest coverage[] = {cmocka_unit_test(every_opcode_was_in_a_test)};
    failed += cmocka_run_group_tests(coverage, NULL, NULL);
    device_queue_destroy(harness_queue);
    device_destroy(harness_device);
    return failed != 0;
}
