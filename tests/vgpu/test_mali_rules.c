/* The virtual Mali draws a frame of two tiles, and stops at each way of spoiling it. */
#include "tools/vgpu/mali/geometry.h"
#include "tools/vgpu/mali/pixel.h"

#include <cmocka.h>

#define BASE 0x01000000u
#define WIDTH 32
#define HEIGHT 16
#define CLEAR 0xff0000ffu
#define MAX_COMMANDS 32
#define AT(member) (BASE + (uint32_t)offsetof(struct memory, member))
#define ALIGNED __attribute__((aligned(128)))

struct memory {
    uint32_t vs[MAX_COMMANDS][2] ALIGNED, plbu[MAX_COMMANDS][2] ALIGNED;
    uint32_t vertex_program[4][GPIR_WORDS] ALIGNED, fragment_program[2 * PPIR_MAX_WORDS] ALIGNED;
    uint32_t attributes[2] ALIGNED, outputs[2][2] ALIGNED, list_array[2] ALIGNED;
    uint32_t state[LIMA_STATE_WORDS] ALIGNED;
    float corners[3][4] ALIGNED, color[4] ALIGNED, positions[3][4] ALIGNED, varyings[3][4] ALIGNED;
    uint8_t lists[2][LIMA_LIST_BYTES] ALIGNED, heap[1024] ALIGNED;
    uint32_t image[HEIGHT][WIDTH] ALIGNED;
};

static struct memory memory;

static struct {
    uint32_t *commands[LIMA_RECORD_COUNT];
    uint32_t (*next)[2];
    enum lima_record omitted;
    struct gpir_instruction vertex[4];
    struct ppir_instruction fragment[2];
    struct lima_task geometry, pixels;
    struct vgpu_binding binding;
    struct vgpu_job job;
    struct mali gpu;
} scene;

static void command(enum lima_record record)
{
    static uint32_t dropped[2];
    scene.commands[record] = record == scene.omitted ? dropped : *scene.next++;
    lima_start(scene.commands[record], record);
}

/* Sets a field of the last such command, and adds the command if there is none. */
static void set(enum lima_field field, uint32_t value)
{
    if (!scene.commands[lima_field_owners[field]])
        command(lima_field_owners[field]);
    util_field_set(lima_fields[field], scene.commands[lima_field_owners[field]], value);
}

static void set_float(enum lima_field field, float value)
{
    command(lima_field_owners[field]);
    lima_pack_float(scene.commands[lima_field_owners[field]], field, value);
}

static void start(enum lima_record record, uint32_t *words)
{
    scene.commands[record] = words;
    lima_start(words, record);
}

static void array(uint32_t *words, uint32_t address, uint32_t type, uint32_t last_component)
{
    start(LIMA_ARRAY, words);
    set(LIMA_ARRAY_ADDRESS, address);
    set(LIMA_ARRAY_TYPE, type);
    set(LIMA_ARRAY_LAST_COMPONENT, last_component);
    set(LIMA_ARRAY_STRIDE, 4 * sizeof(float));
}

static struct gpir_instruction copy_vector(enum gpir_source from, struct gpir_store to)
{
    struct gpir_instruction copy = gpir_nop();
    for (unsigned i = 0; i < 4; i++) {
        copy.sources[i][0] = from + i;
        copy.sources[i][1] = GPIR_IDENTITY;
        copy.stored[i] = i;
        copy.stores[i / 2] = to;
    }
    return copy;
}

/* The colour goes from a uniform through a register, as soon as that can be loaded. */
static void write_vertex_stream(void)
{
    scene.vertex[0] = copy_vector(GPIR_UNIFORM, (struct gpir_store){0});
    scene.vertex[1] = copy_vector(GPIR_FIRST_LOAD, (struct gpir_store){.varying = true});
    scene.vertex[1].loads_attribute = true;
    scene.vertex[2] = gpir_nop();
    scene.vertex[3] = copy_vector(GPIR_SECOND_LOAD, (struct gpir_store){true, false, 1});
    array(memory.attributes, AT(corners), LIMA_TYPE_FLOAT, 3);
    array(memory.outputs[0], AT(positions), LIMA_TYPE_FOR_TILER, LIMA_TILER_POSITION);
    array(memory.outputs[1], AT(varyings), LIMA_TYPE_FLOAT, 3);
    scene.next = memory.vs;
    command(LIMA_VS_BEGIN_ARRAYS);
    command(LIMA_VS_WAIT);
    set(LIMA_VS_UNIFORMS_ADDRESS, AT(color));
    set(LIMA_VS_UNIFORMS_COUNT, 1);
    set(LIMA_VS_PROGRAM_ADDRESS, AT(vertex_program));
    set(LIMA_VS_PROGRAM_COUNT, 4);
    set(LIMA_VS_PROGRAM_INFO_LAST, 3);
    set(LIMA_VS_PROGRAM_INFO_LAST_ATTRIBUTE_LOAD, 1);
    set(LIMA_VS_COUNTS_LAST_VARYING, 1);
    command(LIMA_VS_UNKNOWN_41);
    set(LIMA_VS_ATTRIBUTES_ADDRESS, AT(attributes));
    set(LIMA_VS_ATTRIBUTES_COUNT, 1);
    set(LIMA_VS_VARYINGS_ADDRESS, AT(outputs));
    set(LIMA_VS_VARYINGS_COUNT, 2);
    set(LIMA_VS_DRAW_COUNT, 3);
    command(LIMA_VS_FLUSH);
    command(LIMA_VS_END_ARRAYS);
    set(LIMA_GP_FRAME_VS_START, AT(vs));
    set(LIMA_GP_FRAME_VS_END, AT(vs) + (scene.next - memory.vs) * MALI_COMMAND_BYTES);
}

static void write_tiler_stream(void)
{
    scene.next = memory.plbu;
    set(LIMA_PLBU_TILES_LAST_X, 1);
    command(LIMA_PLBU_BLOCKS);
    set(LIMA_PLBU_BLOCK_STRIDE_BLOCKS, 2);
    set(LIMA_PLBU_LISTS_ADDRESS, AT(list_array));
    set(LIMA_PLBU_LISTS_LAST, 1);
    set_float(LIMA_PLBU_VIEWPORT_X0_VALUE, 0);
    set_float(LIMA_PLBU_VIEWPORT_X1_VALUE, WIDTH);
    set_float(LIMA_PLBU_VIEWPORT_Y0_VALUE, 0);
    set_float(LIMA_PLBU_VIEWPORT_Y1_VALUE, HEIGHT);
    set_float(LIMA_PLBU_NEAR_VALUE, 0);
    set_float(LIMA_PLBU_FAR_VALUE, 1);
    command(LIMA_PLBU_BEGIN_ARRAYS);
    command(LIMA_PLBU_SETUP);
    command(LIMA_PLBU_UNKNOWN_10A);
    set(LIMA_PLBU_STATE_ADDRESS, AT(state));
    set(LIMA_PLBU_STATE_POSITIONS, AT(positions));
    set(LIMA_PLBU_DRAW_MODE, LIMA_MODE_TRIANGLES);
    set(LIMA_PLBU_DRAW_COUNT, 3);
    command(LIMA_PLBU_WAIT);
    command(LIMA_PLBU_END);
    set(LIMA_GP_FRAME_PLBU_START, AT(plbu));
    set(LIMA_GP_FRAME_PLBU_END, AT(plbu) + (scene.next - memory.plbu) * MALI_COMMAND_BYTES);
    set(LIMA_GP_FRAME_HEAP_START, AT(heap));
    set(LIMA_GP_FRAME_HEAP_END, AT(heap) + sizeof(memory.heap));
}

static void write_state(void)
{
    scene.fragment[0] = (struct ppir_instruction){
        .slots = 1 << PPIR_SLOT_VARYING,
        .varying = {.size = 4, .source.number = PPIR_NOWHERE, .destination = 1, .mask = 15},
        .prefetch = true,
        .next_length = 3};
    scene.fragment[1] = (struct ppir_instruction){
        .slots = 1 << PPIR_SLOT_VECTOR_MULTIPLY,
        .alus[0] = {.sources[0] = {.number = 1, .swizzle = PPIR_IDENTITY}, .mask = 15},
        .stop = true};
    start(LIMA_STATE, memory.state);
    for (unsigned alpha = 0; alpha < 2; alpha++) {
        set(alpha ? LIMA_STATE_ALPHA_EQUATION : LIMA_STATE_COLOR_EQUATION, LIMA_EQUATION_ADD);
        set(alpha ? LIMA_STATE_ALPHA_SOURCE : LIMA_STATE_COLOR_SOURCE, LIMA_FACTOR_ONE);
        set(alpha ? LIMA_STATE_ALPHA_TARGET : LIMA_STATE_COLOR_TARGET, LIMA_FACTOR_ZERO);
    }
    set(LIMA_STATE_COLOR_MASK, 15);
    set(LIMA_STATE_SAMPLE_MASK, 15);
    set(LIMA_STATE_DEPTH_FUNC, LIMA_FUNC_ALWAYS);
    set(LIMA_STATE_FRONT_FUNC, LIMA_FUNC_ALWAYS);
    set(LIMA_STATE_BACK_FUNC, LIMA_FUNC_ALWAYS);
    set(LIMA_STATE_ALPHA_FUNC, LIMA_FUNC_ALWAYS);
    set(LIMA_STATE_PRIMITIVE, LIMA_PRIMITIVE_TRIANGLES);
    set(LIMA_STATE_PROGRAM, AT(fragment_program));
    set(LIMA_STATE_FIRST_LENGTH, 3);
    set(LIMA_STATE_VARYINGS, AT(varyings));
    set(LIMA_STATE_VARYING_STRIDE, sizeof(memory.varyings[0]));
}

static void write_pixel_frame(void)
{
    scene.pixels = (struct lima_task){.pipe = LIMA_PIPE_PP, .processors = 1, .use_dlbu = true};
    start(LIMA_PP_FRAME, scene.pixels.frame);
    set(LIMA_PP_FRAME_STATE, AT(state));
    set(LIMA_PP_FRAME_LAST_X, WIDTH - 1);
    set(LIMA_PP_FRAME_LAST_Y, HEIGHT - 1);
    for (unsigned i = 0; i < LIMA_SAMPLES; i++)
        set(LIMA_PP_FRAME_CLEAR_COLOR_0 + i, CLEAR);
    start(LIMA_WRITE_BACK, scene.pixels.write_backs[0]);
    set(LIMA_WRITE_BACK_SOURCE, LIMA_SOURCE_COLOR);
    set(LIMA_WRITE_BACK_ADDRESS, AT(image));
    set(LIMA_WRITE_BACK_FORMAT, LIMA_PIXEL_B8G8R8A8);
    set(LIMA_WRITE_BACK_SWAP_RED_BLUE, 1);
    set(LIMA_WRITE_BACK_PITCH, sizeof(memory.image[0]) / 8);
    start(LIMA_DLBU, scene.pixels.dlbu);
    set(LIMA_DLBU_LISTS, AT(lists));
    set(LIMA_DLBU_LIST_SHIFT, 2);
    set(LIMA_DLBU_FRAME_LAST_X, 1);
    set(LIMA_DLBU_LAST_X, 1);
}

static void begin_without(enum lima_record omitted)
{
    memset(&scene, 0, sizeof(scene));
    memory =
        (struct memory){.corners = {{0, 0, 0.5f, 1}, {WIDTH, 0, 0.5f, 1}, {0, HEIGHT, 0.5f, 1}},
                        .color = {0, 1, 0, 1},
                        .list_array = {AT(lists[0]), AT(lists[1])}};
    scene.omitted = omitted;
    scene.binding = (struct vgpu_binding){
        BASE, sizeof(memory), (uint8_t *)&memory, VGPU_READ | VGPU_WRITE, {0}};
    start(LIMA_GP_FRAME, scene.geometry.frame);
    write_vertex_stream();
    write_tiler_stream();
    write_state();
    write_pixel_frame();
}

static bool run_task(const struct lima_task *task)
{
    scene.job = (struct vgpu_job){.model = vgpu_model_named("mali450"),
                                  .gpu = &scene.gpu,
                                  .commands = task,
                                  .commands_size = sizeof(*task),
                                  .bindings = &scene.binding,
                                  .binding_count = 1};
    bool good = vgpu_job_execute(&scene.job, NULL);
    vgpu_job_finish(&scene.job);
    return good;
}

/* Runs both jobs, expecting a violation with these words, or none. */
static void expect(const char *words)
{
    for (unsigned i = 0; i < UTIL_COUNT(scene.vertex); i++)
        assert_null(gpir_encode(&scene.vertex[i], memory.vertex_program[i]));
    assert_null(ppir_encode(&scene.fragment[0], memory.fragment_program));
    assert_null(ppir_encode(&scene.fragment[1],
                            memory.fragment_program + ppir_length(scene.fragment[0].slots)));
    bool good = run_task(&scene.geometry) && run_task(&scene.pixels);
    if (words ? good || !strstr(scene.job.violation, words) : !good)
        fail_msg("expected \"%s\", but got \"%s\"", words ? words : "", scene.job.violation);
}

#define SPOIL(change, words) (begin_without(LIMA_RECORD_COUNT), (void)(change), expect(words))

static void draws_a_triangle(void **state UTIL_UNUSED)
{
    SPOIL(0, NULL);
    for (unsigned y = 0; y < HEIGHT; y++)
        for (unsigned x = 0; x < WIDTH; x++)
            assert_int_equal(memory.image[y][x],
                             x + 0.5 + 2 * (y + 0.5) < WIDTH ? 0xff00ff00 : CLEAR);
    SPOIL(set(LIMA_PLBU_SETUP_CULL_CLOCKWISE, 1), NULL);
    assert_int_equal(memory.image[0][0], CLEAR);
}

/* Above 2048, fp16 has only even numbers; and a tie goes to a multiple of four. */
static void fragments_are_fp16(void **state UTIL_UNUSED)
{
    static const float values[][2] = {
        {2049, 2048}, {2051, 2052}, {-2049.5f, -2050}, {0x1p-15f, 0}, {65519, 65504}};
    for (size_t i = 0; i < UTIL_COUNT(values); i++) {
        begin_without(LIMA_RECORD_COUNT);
        memory.color[0] = values[i][0];
        set(LIMA_PP_FRAME_HALF_COLOR, 1);
        set(LIMA_WRITE_BACK_FORMAT, LIMA_PIXEL_BG_HALF);
        expect(NULL);
        assert_true(vgpu_from_half(memory.image[0][0] & UINT16_MAX) == values[i][1]);
    }
}

static void streams_must_be_whole(void **state UTIL_UNUSED)
{
    static const struct {
        enum lima_record omitted;
        const char *words;
    } cases[] = {
        {LIMA_VS_UNIFORMS, "has not given VS_UNIFORMS, at VS_DRAW 0x010000"},
        {LIMA_VS_WAIT, "VS_BEGIN_ARRAYS and VS_WAIT come before"},
        {LIMA_VS_FLUSH, "without a VS_FLUSH"},
        {LIMA_VS_END_ARRAYS, "a signal that never comes"},
        {LIMA_PLBU_BEGIN_ARRAYS, "PLBU_BEGIN_ARRAYS comes before"},
        {LIMA_PLBU_FAR, "has not given PLBU_FAR"},
        {LIMA_PLBU_END, "has no PLBU_END"},
    };
    for (size_t i = 0; i < UTIL_COUNT(cases); i++) {
        begin_without(cases[i].omitted);
        expect(cases[i].words);
    }
}

static void unknown_bits_and_stray_memory(void **state UTIL_UNUSED)
{
    SPOIL(memory.plbu[0][1] = 0x10000110, "an unknown command");
    SPOIL(memory.state[3] |= 1 << 14, "bits 0x00004000 of word 3 have an unknown meaning");
    SPOIL(set(LIMA_STATE_COLOR_EQUATION, 3), "COLOR_EQUATION has the unknown value 3");
    SPOIL(set(LIMA_STATE_VARYINGS, 2 * BASE), "is in no buffer of the submit");
    SPOIL(set(LIMA_WRITE_BACK_ADDRESS, AT(image[1])), "render target at");
    SPOIL(scene.binding.access = VGPU_READ, "submitted as read-only");
    SPOIL(set(LIMA_DLBU_LISTS, AT(image)), "the tiler did not write the polygon list");
    SPOIL(set(LIMA_DLBU_LISTS, AT(lists[1])), "is for other tiles");
    SPOIL(set(LIMA_PLBU_BLOCK_STRIDE_BLOCKS, 1), "the blocks do not cover");
    SPOIL(set(LIMA_GP_FRAME_HEAP_END, AT(heap)), "the tile heap is full");
    assert_true(scene.job.hung);
}

static void vertex_programs_keep_time(void **state UTIL_UNUSED)
{
    SPOIL(scene.vertex[2] = scene.vertex[3],
          "$0.x is loaded before its store in instruction 0 has finished, at vertex instruction 2");
    SPOIL(scene.vertex[3].sources[0][0] = GPIR_LAST, "no result from instruction 2");
    SPOIL(scene.vertex[0].sources[0][0] = GPIR_EARLIER, "comes from before");
    SPOIL(scene.vertex[2].stored[0] = GPIR_PASS_UNIT, "a store's unit has no result");
    SPOIL(scene.vertex[0].uniform = 1, "reads uniform 1, but 1 were loaded");
    SPOIL(scene.vertex[1].first_load = 1, "more than the 1 attributes");
    SPOIL(set(LIMA_VS_PROGRAM_INFO_LAST_ATTRIBUTE_LOAD, 0), "after LAST_ATTRIBUTE_LOAD");
    SPOIL(set(LIMA_VS_PROGRAM_COUNT, 513), "1 to 512 instructions");
}

static void fragment_programs_agree_with_their_state(void **state UTIL_UNUSED)
{
    SPOIL(scene.fragment[1].alus[0].sources[0].number = PPIR_CONSTANT_0,
          "no earlier slot fills it, at fragment instruction 3 `mov.vmul $0 ^const0; stop`");
    SPOIL(scene.fragment[1].alus[0].destination = PPIR_REGISTERS, "$6 is past the 6 registers");
    SPOIL(scene.fragment[0].next_length = 4, "the length of the next instruction");
    SPOIL(scene.fragment[0].slots |= 1 << PPIR_SLOT_SAMPLER, "the sync flag");
    SPOIL((scene.fragment[1].slots |= 1 << PPIR_SLOT_LOAD, scene.fragment[1].load.size = 4,
           scene.fragment[0].next_length = 4),
          "outside the 0 vectors of uniforms");
    SPOIL(set(LIMA_STATE_FIRST_LENGTH, 2), "FIRST_LENGTH");
    SPOIL(set(LIMA_STATE_PRIMITIVE, LIMA_PRIMITIVE_LINES), "PRIMITIVE is not the kind");
    SPOIL((set(LIMA_STATE_EARLY_DEPTH, 3), set(LIMA_STATE_SHADER_DEPTH, 1)), "EARLY_DEPTH is set");
    SPOIL((set(LIMA_STATE_PIXEL_KILL, 1), set(LIMA_STATE_COLOR_MASK, 7)), "PIXEL_KILL is set");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(draws_a_triangle),
        cmocka_unit_test(fragments_are_fp16),
        cmocka_unit_test(streams_must_be_whole),
        cmocka_unit_test(unknown_bits_and_stray_memory),
        cmocka_unit_test(vertex_programs_keep_time),
        cmocka_unit_test(fragment_programs_agree_with_their_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
