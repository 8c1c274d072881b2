/* The virtual Tesla draws, feeds back and computes, and stops at each way of spoiling that. */
#include "tests/vgpu/tesla_scene.h"

#include <cmocka.h>

#define NOTHING NOUVEAU_METHOD_COUNT
#define RGBA8_TEXTURE 0x08
#define TIC_WORD 256
#define WORD [NV50_WIDE] = 1
#define TEST(name) static void name(void **state UTIL_UNUSED)

static void begin(void)
{
    scene_begin("nva5", NOTHING);
}

static void draw(void)
{
    scene_draw(NOUVEAU_PRIMITIVE_TRIANGLES, 3);
}

static void expect(const char *cause)
{
    const char *violation = scene_run();
    if (*cause ? !strstr(violation, cause) : *violation)
        fail_msg("expected \"%s\", but got \"%s\"", cause, violation);
}

static void expect_draw(const char *cause)
{
    draw();
    expect(cause);
}

#define EXPECT_FRAGMENT(cause, ...)                                                                \
    (begin(), SCENE_PROGRAM(TESLA_FRAGMENT, __VA_ARGS__), expect_draw(cause))
#define EXPECT_COMPUTE(model, cause, ...)                                                          \
    (scene_begin(model, NOTHING), SCENE_PROGRAM(TESLA_COMPUTE, __VA_ARGS__), scene_launch(1, 1),   \
     expect(cause))

static void expect_filled(uint32_t color)
{
    for (unsigned i = 0; i < SCENE_SIDE * SCENE_SIDE; i++)
        assert_int_equal(scene_words(SCENE_TARGET)[i], color);
}

TEST(a_triangle_is_drawn_and_counted)
{
    static const char *const models[] = {"nv50", "nva0", "nva5"};
    for (size_t i = 0; i < UTIL_COUNT(models); i++) {
        scene_begin(models[i], NOTHING);
        expect_draw("");
        expect_filled(SCENE_COLOR);
        assert_int_equal(scene.job.counters.vertex_instructions, 3 * 4);
        assert_int_equal(scene.job.counters.fragments, SCENE_SIDE * SCENE_SIDE);
        assert_int_equal(scene.job.counters.fragment_instructions, SCENE_SIDE * SCENE_SIDE * 4);
    }
}

TEST(what_is_unknown_is_refused)
{
    begin();
    scene_raw(scene_field(NOUVEAU_PACKET_SUBCHANNEL, NOUVEAU_ENGINE_3D) |
              scene_field(NOUVEAU_PACKET_COUNT, 1) | 0x1ffc);
    scene_raw(0);
    expect("method 0x1ffc of subchannel 3 is unknown");
    begin();
    scene_send(NOUVEAU_3D_FP_CONTROL, 2);
    expect("the bits 0x2 are unknown, at 3D_FP_CONTROL");
    scene_begin("nv50", NOTHING);
    scene_send(NOUVEAU_3D_TEX_MISC, 0);
    expect("is unknown");
    begin();
    scene_words(SCENE_CODE)[1] |= 7u << 29;
    expect_draw("at 0x0 is unknown");
    begin();
    scene_send(NOUVEAU_3D_RT_FORMAT, 1);
    expect_draw("the colour format 0x1");
    begin();
    scene_sample(RGBA8_TEXTURE);
    scene_words(SCENE_TABLES)[TIC_WORD + 6] = 1;
    expect_draw("word 6 of a texture has the unknown bits 0x1");
}

TEST(an_instruction_needs_its_stage_and_chipset)
{
    EXPECT_FRAGMENT("a fragment program has no such instruction", OP(EMIT));
    EXPECT_FRAGMENT("FP_CONTROL does not allow a discard", OP(DISCARD));
    EXPECT_COMPUTE("nv50", "nv50 has no such instruction", OP(REDUCE, [NV50_TYPE] = NV50_LOCAL_32));
    EXPECT_COMPUTE("nva0", "", OP(REDUCE, [NV50_TYPE] = NV50_LOCAL_32));
}

TEST(what_was_never_written_is_refused)
{
    scene_begin("nva5", NOUVEAU_3D_CULL_ENABLE);
    expect_draw("3D_CULL_ENABLE[0] was never written");
    scene_begin("nva5", NOUVEAU_3D_BIND_CB);
    expect_draw("no constant buffer is bound to c0");
    scene_begin("nva5", NOUVEAU_3D_BIND_TSC);
    scene_sample(RGBA8_TEXTURE);
    expect_draw("no sampler is bound to unit 0");
    EXPECT_FRAGMENT("it reads r2, which the program has not written, at fragment instruction 0x0",
                    OP(RECIPROCAL, [NV50_A] = 2));
    EXPECT_FRAGMENT("it reads f1,", OP(BREAK, [NV50_CONDITION] = 2, [NV50_FLAGS_IN] = 1));
    EXPECT_FRAGMENT("it reads a3,", OP(LOAD_CONSTANT, [NV50_ADDRESS] = 3));
}

TEST(declared_sizes_hold)
{
    EXPECT_FRAGMENT("it uses r8, but the program declares 8", OP(LOAD_CONSTANT, [NV50_DEST] = 8));
    EXPECT_FRAGMENT("it reads varying 0, but INTERPOLANTS has 0", OP(INTERPOLATE));
    begin();
    scene_send(NOUVEAU_3D_VP_ATTRIBUTES, 7);
    expect_draw("input 3 is not enabled");
    begin();
    scene_send(NOUVEAU_3D_VP_RESULTS, 3);
    expect_draw("slot 3 takes result 3, but the program declares 3");
    begin();
    scene_send(NOUVEAU_3D_INTERPOLANTS, 5);
    expect_draw("the linkage does not fit a map of 4 slots");
}

TEST(local_memory_and_the_stack_need_room)
{
#define SPILL(byte) OP(STORE_LOCAL, [NV50_OFFSET] = (byte), [NV50_TYPE] = NV50_LOCAL_32)
#define ENTER OP(BREAK_AT, [NV50_TARGET] = 0)
    EXPECT_FRAGMENT("", SPILL(4));
    EXPECT_FRAGMENT("byte 8 is outside the 8 of local memory", SPILL(8));
    EXPECT_FRAGMENT("is not aligned", SPILL(2));
    begin();
    scene.bindings[SCENE_LOCAL].size = 4096;
    SCENE_PROGRAM(TESLA_FRAGMENT, SPILL(0));
    expect_draw("outside the 0 of local memory");
    EXPECT_FRAGMENT("", ENTER, ENTER, ENTER, ENTER, OP(NOP));
    EXPECT_FRAGMENT("has only 4 entries", ENTER, ENTER, ENTER, ENTER, ENTER, OP(NOP));
    EXPECT_FRAGMENT("there is no loop to leave", OP(BREAK), OP(NOP));
    EXPECT_FRAGMENT("there is no joinat", OP(NOP, [NV50_JOIN] = 1), OP(NOP));
}

TEST(the_rules_that_mesa_breaks_can_be_dropped)
{
    begin();
    scene.job.lenient = true;
    SCENE_PROGRAM(TESLA_FRAGMENT, OP(RECIPROCAL, [NV50_A] = 2), SPILL(64));
    expect_draw("");
}

TEST(memory_must_be_in_the_submit)
{
    begin();
    scene_send_address(NOUVEAU_3D_ARRAY_START_HIGH, scene_address(SCENE_BUFFERS));
    expect_draw("the vertex array at 0x00500000 is in no buffer of the submit");
    begin();
    scene.bindings[SCENE_TARGET].access = VGPU_READ;
    expect_draw("submitted as read-only");
    begin();
    scene.bindings[SCENE_TARGET].size = 512;
    expect_draw("pass the end of its buffer");
    begin();
    scene_send(NOUVEAU_3D_RT_VERT, SCENE_SIDE - 1);
    expect_draw("of row 15 is outside the render target");
    begin();
    scene.bindings[SCENE_TARGET].attributes[NOUVEAU_BUFFER_TILE_FLAGS] = 0;
    expect_draw("its buffer has a linear memory type");
}

/* Each case must fail without its method, and pass with it. */
static void check_flush(void (*scenario)(enum nouveau_method flush), enum nouveau_method flush,
                        const char *cause)
{
    begin();
    scenario(NOUVEAU_ANY_NOP);
    expect_draw(cause);
    begin();
    scenario(flush);
    expect_draw("");
}

static void change_code(enum nouveau_method flush)
{
    expect_draw("");
    SCENE_PROGRAM(TESLA_FRAGMENT, OP(NOP));
    scene_send(flush, 0);
}

static void change_descriptor(enum nouveau_method flush)
{
    scene_sample(RGBA8_TEXTURE);
    expect_draw("");
    scene_sample(NOUVEAU_LAYOUT_DXT1);
    scene_send(flush, 0);
}

static void render_then_sample(enum nouveau_method flush)
{
    scene_send_address(NOUVEAU_3D_RT_ADDRESS_HIGH, scene_address(SCENE_IMAGE));
    scene_send(NOUVEAU_3D_CLEAR_FLAGS, scene_field(NOUVEAU_3D_CLEAR_FLAGS_IN_VIEWPORT, true));
    scene_send(NOUVEAU_3D_VIEWPORT_HORIZ, scene_field(NOUVEAU_3D_VIEWPORT_HORIZ_SIZE, SCENE_SIDE));
    scene_send(NOUVEAU_3D_VIEWPORT_VERT, scene_field(NOUVEAU_3D_VIEWPORT_VERT_SIZE, SCENE_SIDE));
    for (unsigned i = 0; i < 4; i++)
        scene_send_at(NOUVEAU_3D_CLEAR_COLOR, i, 0);
    scene_send(NOUVEAU_3D_CLEAR_BUFFERS, scene_field(NOUVEAU_3D_CLEAR_BUFFERS_CHANNELS, 0xf));
    scene_send_address(NOUVEAU_3D_RT_ADDRESS_HIGH, scene_address(SCENE_TARGET));
    scene_sample(RGBA8_TEXTURE);
    scene_send(flush, 0);
}

static void sample_then_render(enum nouveau_method flush)
{
    scene_sample(RGBA8_TEXTURE);
    draw();
    scene_send_address(NOUVEAU_3D_RT_ADDRESS_HIGH, scene_address(SCENE_IMAGE));
    /* The first draw has yet to run, so the second takes its program from another segment. */
    SCENE_PROGRAM(TESLA_GEOMETRY, OP(NOP));
    scene_send_address(NOUVEAU_3D_FP_ADDRESS, scene_address(SCENE_CODE) + SCENE_SEGMENT_BYTES);
    scene_send(flush, 0);
}

/* Feeds the positions of two triangles into a buffer that has room for only one. */
static void feed_back(enum scene_buffer buffer)
{
    const uint32_t description[] = {0, scene_address(buffer), 4, 5 * 16};
    for (unsigned i = 0; i < UTIL_COUNT(description); i++)
        scene_send_at(NOUVEAU_3D_STRMOUT_BUFFER, i, description[i]);
    scene_send(NOUVEAU_3D_STRMOUT_CONTROL,
               scene_field(NOUVEAU_3D_STRMOUT_CONTROL_INTERLEAVED, true) |
                   scene_field(NOUVEAU_3D_STRMOUT_CONTROL_LIMIT_IN_BYTES, true) |
                   scene_field(NOUVEAU_3D_STRMOUT_CONTROL_STRIDE, 16));
    scene_send(NOUVEAU_3D_STRMOUT_MAP, 0x83828180);
    scene_send(NOUVEAU_3D_STRMOUT_ENABLE, true);
    scene_send(NOUVEAU_3D_RASTERIZE_ENABLE, false);
    draw();
    draw();
    scene_send(NOUVEAU_3D_STRMOUT_ENABLE, false);
    scene_send(NOUVEAU_3D_RASTERIZE_ENABLE, true);
}

static void feed_vertices(enum nouveau_method flush)
{
    feed_back(SCENE_STORAGE);
    scene_send_address(NOUVEAU_3D_ARRAY_START_HIGH, scene_address(SCENE_STORAGE));
    scene_send(flush, 0);
}

static void feed_constants(enum nouveau_method flush)
{
    feed_back(SCENE_TABLES);
    scene_send(flush, 0);
}

TEST(caches_need_their_flushes)
{
    check_flush(change_code, NOUVEAU_3D_CODE_CB_FLUSH, "changed without CODE_CB_FLUSH");
    check_flush(change_descriptor, NOUVEAU_3D_TIC_FLUSH, "changed without TIC_FLUSH");
    check_flush(render_then_sample, NOUVEAU_3D_TEX_CACHE_CTL, "reads it without TEX_CACHE_CTL");
    check_flush(sample_then_render, NOUVEAU_ANY_SERIALIZE, "there was no SERIALIZE");
    check_flush(feed_constants, NOUVEAU_3D_CODE_CB_FLUSH, "reads it without CODE_CB_FLUSH");
    check_flush(feed_vertices, NOUVEAU_3D_VERTEX_ARRAY_FLUSH, "without VERTEX_ARRAY_FLUSH");
    assert_memory_equal(scene_words(SCENE_STORAGE), scene_words(SCENE_VERTICES), 6 * 16);
    expect_filled(SCENE_COLOR);
}

TEST(a_draw_may_sample_its_own_target)
{
    begin();
    scene_sample(RGBA8_TEXTURE);
    scene_send_address(NOUVEAU_3D_RT_ADDRESS_HIGH, scene_address(SCENE_IMAGE));
    draw();
    expect_draw("");
}

TEST(a_compressed_block_is_decoded)
{
    /* Red and blue, with the codes 0 to 3 along each row. */
    begin();
    memcpy(scene_words(SCENE_IMAGE), (uint32_t[]){0x001ff800, 0xe4e4e4e4}, 8);
    scene_sample(NOUVEAU_LAYOUT_DXT1);
    expect_draw("");
    assert_memory_equal(scene_words(SCENE_TARGET) + SCENE_SIDE,
                        ((uint32_t[]){0xff0000ff, 0xffff0000, 0xff5500aa, 0xffaa0055, 0xff000000}),
                        20);
}

#define BASE_OF(vertex) OP(TO_ADDRESS, [NV50_DEST] = 1, [NV50_A] = (vertex), [NV50_A_IS_INPUT] = 1)
#define COPY(i)                                                                                    \
    OP(MOVE, WORD, [NV50_DEST] = (i), [NV50_DEST_IS_OUTPUT] = 1, [NV50_A] = (i),                   \
       [NV50_A_IS_VERTEX] = 1, [NV50_ADDRESS] = 1)
#define PASS_ON(vertex) BASE_OF(vertex), COPY(0), COPY(1), COPY(2), COPY(3), OP(EMIT)

static void enable_geometry(uint32_t vertex_limit)
{
    begin();
    scene_send(NOUVEAU_3D_GP_ENABLE, true);
    scene_send(NOUVEAU_3D_GP_PRIMITIVE, 3);
    scene_send(NOUVEAU_3D_GP_VERTEX_COUNT, vertex_limit);
    SCENE_PROGRAM(TESLA_GEOMETRY, PASS_ON(0), PASS_ON(1), PASS_ON(2));
}

TEST(a_geometry_program_emits_within_its_limits)
{
    enable_geometry(3);
    expect_draw("");
    expect_filled(SCENE_COLOR);
    assert_int_equal(scene.job.counters.geometry_instructions, 3 * 6);
    enable_geometry(2);
    expect_draw("");
    expect_filled(0);
    enable_geometry(0);
    expect_draw("GP_VERTEX_COUNT is 0");
    enable_geometry(3);
    scene_draw(NOUVEAU_PRIMITIVE_LINES, 2);
    expect("is no word of the primitive's vertices, at geometry instruction");
}

#define SHARED_WORD [NV50_ADDRESS] = 1, [NV50_OFFSET] = 4, WORD

TEST(warps_meet_at_a_barrier)
{
    /* Thread t stores t, and after the barrier adds what thread t + 32 stored to g0[0]. */
    begin();
    SCENE_PROGRAM(
        TESLA_COMPUTE, OP(TO_ADDRESS, [NV50_DEST] = 1, [NV50_B] = 2),
        OP(STORE_SHARED, [NV50_TYPE] = NV50_STORE_32, SHARED_WORD), OP(BARRIER),
        OP(SHIFT_RIGHT,
           WORD, [NV50_DEST] = 1, [NV50_B] = 5, [NV50_B_IS_NUMBER] = 1, [NV50_SETS_FLAGS] = 1),
        OP(RETURN, [NV50_CONDITION] = 5),
        OP(ADD_ADDRESS, [NV50_DEST] = 1, [NV50_ADDRESS] = 1, [NV50_OFFSET] = 4 * 32),
        OP(LOAD_SHARED, [NV50_DEST] = 2, [NV50_TYPE] = NV50_SHARED_32, SHARED_WORD),
        OP(REDUCE, [NV50_DEST] = 2, [NV50_A] = 1, [NV50_TYPE] = NV50_LOCAL_32));
    scene_launch(3, 64);
    expect("");
    assert_int_equal(scene_words(SCENE_STORAGE)[0], 3 * (32 + 63) * 32 / 2);
    assert_int_equal(scene.job.counters.compute_threads, 3 * 64);
    assert_int_equal(scene.job.counters.compute_instructions, 3 * (32 * 8 + 32 * 5));
}

TEST(a_launch_stays_within_what_it_declares)
{
    EXPECT_COMPUTE("nva5", "byte 512 is outside the 512 of shared memory",
                   OP(STORE_SHARED, WORD, [NV50_TYPE] = NV50_STORE_32, [NV50_OFFSET] = 128));
    EXPECT_COMPUTE("nva5", "has no barrier 1", OP(BARRIER, [NV50_BANK] = 1));
    EXPECT_COMPUTE("nva5", "a lock that nobody holds",
                   OP(STORE_SHARED, WORD, [NV50_TYPE] = NV50_STORE_32, [NV50_LOCK] = 1));
    EXPECT_COMPUTE("nva5", "0x3f800000 is past the limit of g0",
                   OP(LOAD_CONSTANT, [NV50_OFFSET] = 1),
                   OP(LOAD_GLOBAL, [NV50_TYPE] = NV50_LOCAL_32));
    begin();
    scene_launch(1, 513);
    expect("a block of 513 by 1 by 1 threads is impossible");
    scene_begin("nva5", NOUVEAU_COMPUTE_BLOCK_LATCH);
    scene_launch(1, 1);
    expect("was not latched");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_triangle_is_drawn_and_counted),
        cmocka_unit_test(what_is_unknown_is_refused),
        cmocka_unit_test(an_instruction_needs_its_stage_and_chipset),
        cmocka_unit_test(what_was_never_written_is_refused),
        cmocka_unit_test(declared_sizes_hold),
        cmocka_unit_test(local_memory_and_the_stack_need_room),
        cmocka_unit_test(the_rules_that_mesa_breaks_can_be_dropped),
        cmocka_unit_test(memory_must_be_in_the_submit),
        cmocka_unit_test(caches_need_their_flushes),
        cmocka_unit_test(a_draw_may_sample_its_own_target),
        cmocka_unit_test(a_compressed_block_is_decoded),
        cmocka_unit_test(a_geometry_program_emits_within_its_limits),
        cmocka_unit_test(warps_meet_at_a_barrier),
        cmocka_unit_test(a_launch_stays_within_what_it_declares),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    scene_end();
    return failures;
}
