/* The virtual Adreno draws a frame, and stops at each way of spoiling it. argv[1] is the model. */
#include "tests/vgpu/scene.h"

#define STALE_BYTE 0xa5

static const char *model;

static void begin(void)
{
    scene_begin(model, MSM_REGISTER_COUNT);
}

static void expect(const char *words)
{
    expect_violation(scene_run(), words);
}

static void draw_and_expect(const char *words)
{
    scene_draw(MSM_PRIMITIVE_TRILIST, 3, false);
    scene_resolve();
    expect(words);
}

static uint32_t pixel(unsigned x, unsigned y)
{
    return scene.memory[SCENE_IMAGE][y * SCENE_PITCH / 4 + x];
}

static void draws_and_resolves(void **state UTIL_UNUSED)
{
    begin();
    draw_and_expect(NULL);
    /* The centres on the slanted edge belong to its other side, for it is a right edge. */
    for (unsigned y = 0; y < SCENE_BIN; y++)
        for (unsigned x = 0; x < 2 * SCENE_BIN; x++)
            assert_int_equal(pixel(x, y), x + y + 1 < SCENE_BIN ? SCENE_GREEN
                                          : x < SCENE_BIN       ? STALE_BYTE * 0x01010101u
                                                                : 0);
    assert_int_equal(scene.job.counters.fragments, SCENE_BIN * (SCENE_BIN - 1) / 2);
    assert_int_equal(scene.job.counters.fragment_instructions, 5 * scene.job.counters.fragments);
    assert_int_equal(scene.job.counters.bytes_resolved, 4 * SCENE_BIN * SCENE_BIN);
}

static void four_samples_are_averaged(void **state UTIL_UNUSED)
{
    begin();
    scene_set(MSM_GRAS_SC_CONTROL_MSAA_SAMPLES, MSM_MSAA_FOUR);
    scene_set(MSM_RB_MSAA_CONTROL_SAMPLES, MSM_MSAA_FOUR);
    scene_set(MSM_RB_MSAA_CONTROL_SAMPLE_MASK, 15);
    scene_set(MSM_RB_FS_OUTPUT_SAMPLE_MASK, 15);
    scene_set(MSM_RB_MRT_BUF_INFO_PITCH, 16 * SCENE_BIN);
    scene_set(MSM_RB_COPY_CONTROL_MSAA_RESOLVE, MSM_MSAA_FOUR);
    draw_and_expect(NULL);
    assert_int_equal(pixel(3, 3), SCENE_GREEN);
    /* A diagonal through a pixel's centre leaves two samples on each side. */
    assert_int_equal(pixel(10, SCENE_BIN - 11) >> 8 & 255, (255 + STALE_BYTE) / 2);
}

static void bin(uint32_t count)
{
    scene_set(MSM_GRAS_SC_SCREEN_SCISSOR_BR_X, 2 * SCENE_BIN - 1);
    scene_pass(MSM_PASS_TILING);
    scene_draw(MSM_PRIMITIVE_TRISTRIP, count, false);
    scene_pass(MSM_PASS_RENDERING);
}

static void follow_stream(unsigned index, uint32_t count)
{
    scene_select_bin(index);
    SCENE_COMMAND(MSM_CP_SET_BIN_DATA, SCENE_ADDRESS(SCENE_STREAM), SCENE_ADDRESS(SCENE_SIZES));
    scene_draw(MSM_PRIMITIVE_TRISTRIP, count, true);
}

static void binning_removes_work(void **state UTIL_UNUSED)
{
    begin();
    bin(3);
    SCENE_COMMAND(MSM_CP_EVENT_WRITE, MSM_EVENT_CACHE_FLUSH);
    follow_stream(0, 3);
    scene_resolve();
    follow_stream(1, 3);
    expect(NULL);
    assert_int_equal(pixel(1, 1), SCENE_GREEN);
    assert_int_equal(scene.job.tile_count, 2);
    assert_int_equal(scene.job.tiles[0].primitives, 1);
    assert_int_equal(scene.job.tiles[1].primitives, 0);
    assert_int_equal(scene.job.counters.primitives_skipped, 1);
    assert_int_equal(scene.job.counters.binning_vertices, 3);
}

static void visibility_rules(void **state UTIL_UNUSED)
{
    begin();
    bin(3);
    follow_stream(0, 3);
    expect("without CACHE_FLUSH");
    for (uint32_t binned = 3; binned <= 5; binned += 2) {
        begin();
        bin(binned);
        SCENE_COMMAND(MSM_CP_EVENT_WRITE, MSM_EVENT_CACHE_FLUSH);
        follow_stream(0, 4);
        expect(binned == 3 ? "more primitives than" : "fewer primitives than");
    }
    begin();
    scene_draw(MSM_PRIMITIVE_TRILIST, 3, true);
    expect("no stream has an entry");
    begin();
    scene_write(MSM_VSC_PIPE_DATA_LENGTH, 0, 2);
    bin(3);
    expect("of the visibility stream");
    begin();
    scene_set(MSM_VSC_PIPE_CONFIG_W, 11);
    scene_set(MSM_VSC_PIPE_CONFIG_H, 3);
    bin(3);
    expect("more than 32 bins");
}

static void unknown_things(void **state UTIL_UNUSED)
{
    begin();
    scene_words((uint32_t[]){msm_register_packet(0x2ff0, 1), 0}, 2);
    expect("register 0x2ff0 is unknown, at packet 0x001");
    begin();
    SCENE_COMMAND((enum msm_value)0x7e, 0);
    expect("command 0x7e is unknown");
    begin();
    scene_write(MSM_RB_STENCIL_CONTROL, 0, 1 << 4);
    expect("RB_STENCIL_CONTROL has the unknown bits 0x00000010");
    begin();
    scene_set(MSM_RB_MRT_BLEND_CONTROL_RGB_SRC_FACTOR, 2);
    expect("RGB_SRC_FACTOR has the unknown value 2");
    begin();
    scene_set(MSM_RB_MRT_BUF_INFO_FORMAT, 0x3f);
    draw_and_expect("colour format 0x3f is unknown");
}

static void malformed_packets(void **state UTIL_UNUSED)
{
    begin();
    scene_words((uint32_t[]){msm_command_packet(MSM_CP_NOP, 2), 0}, 2);
    expect("longer than the rest of its stream");
    begin();
    scene_words((uint32_t[]){1u << 30}, 1);
    expect("not a packet's header");
    begin();
    SCENE_COMMAND(MSM_CP_SET_BIN, 0);
    expect("wrong length, at CP_SET_BIN");
    begin();
    SCENE_COMMAND(MSM_CP_INDIRECT_BUFFER_PFD, SCENE_ADDRESS(SCENE_COMMANDS) + 4 * scene.length, 3);
    expect("a stream that was called calls another");
}

static void memory_bounds(void **state UTIL_UNUSED)
{
    begin();
    scene_write(MSM_VFD_FETCH_ADDRESS, 0, SCENE_ADDRESS(SCENE_BUFFERS));
    draw_and_expect("vertex buffer at 0x00600000 is in no buffer of the submit, at CP_DRAW_INDX");
    begin();
    scene_write(MSM_VFD_FETCH_ADDRESS, 0, SCENE_ADDRESS(SCENE_VERTICES) + SCENE_BUFFER_SIZE - 40);
    draw_and_expect("16 bytes of the vertex buffer at 0x0020fff8 pass the end");
    begin();
    scene.bindings[SCENE_IMAGE].access = VGPU_READ;
    draw_and_expect("was submitted as read-only");
    begin();
    scene_set(MSM_RB_MRT_BASE_ADDRESS,
              ((const struct adreno_model *)scene.job.model->details)->gmem_size - 1024);
    draw_and_expect("of the colour buffer in GMEM");
    begin();
    scene_set(MSM_RB_WINDOW_OFFSET_X, SCENE_BIN);
    draw_and_expect("outside the rows");
}

static void state_never_written(void **state UTIL_UNUSED)
{
    static const enum msm_register needed[] = {
        MSM_GRAS_CL_VPORT_SCALE, MSM_RB_DEPTH_CONTROL,  MSM_RB_MRT_BASE, MSM_VFD_INDEX_OFFSET,
        MSM_RB_COPY_DEST_PITCH,  MSM_GRAS_CL_CLIP_CNTL, MSM_SP_CTRL0,    MSM_HLSQ_CONTROL_3};
    for (size_t i = 0; i < UTIL_COUNT(needed); i++) {
        scene_begin(model, needed[i]);
        scene_set(MSM_GRAS_CL_CLIP_CNTL_IJ_PERSP_CENTER, true);
        draw_and_expect("is needed, but this submit never wrote it");
        expect_violation(scene.job.violation, adreno_register_text(needed[i]));
    }
    /* State does not last from one submit to the next. */
    begin();
    draw_and_expect(NULL);
    scene.length = 0;
    draw_and_expect("never wrote it");

    begin();
    scene_set(MSM_TPL1_TP_TEX_COUNT_COUNT, 1);
    scene_shader(MSM_VERTEX_STAGE,
                 CODE({IR3_SAM, R(4), {R(0)}, .type = IR3_F32, .write_mask = 1}, END));
    draw_and_expect("vertex shader's textures are needed, but were never loaded");
}

static void caches_and_waits(void **state UTIL_UNUSED)
{
    scene_begin(model, MSM_UCHE_INVALIDATE1);
    draw_and_expect("never invalidated");
    for (int invalidates = 0; invalidates < 2; invalidates++) {
        begin();
        SCENE_COMMAND(MSM_CP_MEM_WRITE, SCENE_ADDRESS(SCENE_VERTICES) + 8, 0);
        if (invalidates)
            scene_invalidate();
        draw_and_expect(invalidates ? NULL : "UCHE was not invalidated since");
    }
    begin();
    scene_draw(MSM_PRIMITIVE_TRILIST, 3, false);
    scene_set(MSM_VSC_BIN_SIZE_WIDTH, SCENE_BIN);
    expect("VSC_BIN_SIZE is written after a draw without CP_WAIT_FOR_IDLE");
}

static void state_that_must_agree(void **state UTIL_UNUSED)
{
    static const struct {
        enum msm_field field;
        uint32_t value;
        const char *violation;
    } cases[] = {
        {MSM_GRAS_SC_CONTROL_RENDER_MODE, MSM_PASS_TILING, "different passes"},
        {MSM_SP_SP_CTRL_BINNING, true, "does not match the pass"},
        {MSM_GRAS_SC_CONTROL_MSAA_SAMPLES, MSM_MSAA_FOUR, "disagree about multisampling"},
        {MSM_RB_MRT_CONTROL_BLEND, true, "without READ_DEST_ENABLE"},
        {MSM_RB_STENCIL_CONTROL_STENCIL_ENABLE, true, "without STENCIL_READ"},
        {MSM_RB_MRT_BUF_INFO_TILE_MODE, MSM_TILE_LINEAR, "32X32 in GMEM"},
        {MSM_RB_COPY_DEST_INFO_SWAP, MSM_SWAP_WXYZ, "another swap"},
        {MSM_VFD_FETCH_FETCHSIZE, 3, "one whole value"},
        {MSM_VFD_CONTROL_0_STRMDECINSTRCNT, 0, "at least one attribute"},
        {MSM_VFD_DECODE_REGID, 8, "past those declared"},
    };
    for (size_t i = 0; i < UTIL_COUNT(cases); i++) {
        begin();
        scene_set(cases[i].field, cases[i].value);
        draw_and_expect(cases[i].violation);
    }
    begin();
    scene_set(MSM_RB_DEPTH_CONTROL_Z_TEST_ENABLE, true);
    scene_set(MSM_RB_DEPTH_CONTROL_ZFUNC, MSM_FUNC_LESS);
    draw_and_expect("without Z_READ_ENABLE");
    begin();
    scene_draw(MSM_PRIMITIVE_POINTLIST_PSIZE, 1, false);
    expect("sized points need");
}

static void shaders_need_state(void **state UTIL_UNUSED)
{
    for (int late = 0; late < 2; late++) {
        begin();
        scene_shader(MSM_FRAGMENT_STAGE,
                     CODE(MOVE(R(IR3_P0), I(1)), NOPS(6), {IR3_KILL, .sources = {R(IR3_P0)}}, END));
        scene_set(MSM_RB_DEPTH_CONTROL_Z_TEST_ENABLE, true);
        scene_set(MSM_RB_DEPTH_CONTROL_Z_WRITE_ENABLE, true);
        scene_set(MSM_RB_DEPTH_CONTROL_EARLY_Z_DISABLE, late);
        scene_set(MSM_GRAS_ALPHA_CONTROL_ALPHA_TEST_ENABLE, late);
        draw_and_expect(late ? NULL : "early depth tests are on");
    }
    begin();
    scene_shader(MSM_FRAGMENT_STAGE,
                 CODE(MOVE(R(0), I(0)), NOPS(6),
                      {IR3_DSX, R(4), {R(0)}, .type = IR3_F32, .write_mask = 1}, END));
    draw_and_expect("without SP_CTRL0.PIXLODENABLE");
    for (int missing = 0; missing < 3; missing++) {
        static const char *const violations[] = {
            "no room for the varyings", "nothing has written it", "no SP_VS_OUT fills varying 0"};
        begin();
        scene_shader(MSM_FRAGMENT_STAGE,
                     CODE({IR3_BARY_F, R(0), {I(0), R(4)}, .end_input = true}, END));
        scene_set(MSM_HLSQ_CONTROL_3_IJ_PERSP_PIXEL, 4);
        scene_set(MSM_PC_PRIM_VTX_CNTL_STRIDE_IN_VPC, 2);
        scene_set(MSM_PC_PRIM_VTX_CNTL_VAROUT, 1);
        scene_set(MSM_VPC_ATTR_TOTALATTR, missing > 0);
        scene_set(MSM_GRAS_CL_CLIP_CNTL_IJ_PERSP_CENTER, missing > 1);
        scene_set(MSM_GRAS_CNTL_IJ_PERSP, missing > 1);
        draw_and_expect(violations[missing]);
    }
}

static void fields_pack(void **state UTIL_UNUSED)
{
    assert_true(msm_fits(MSM_A3XX, MSM_VSC_BIN_SIZE_WIDTH, 992));
    assert_false(msm_fits(MSM_A3XX, MSM_VSC_BIN_SIZE_WIDTH, 1024));
    assert_false(msm_fits(MSM_A3XX, MSM_VSC_BIN_SIZE_WIDTH, 48));
    assert_int_equal(msm_pack_float(MSM_A3XX, MSM_TEX_SAMP_1_LOD_BIAS, -1.5f), 2048 - 96);
    assert_int_equal(msm_pack_float(MSM_A4XX, MSM_TEX_SAMP_1_MAX_LOD, 1000), 0xfff << 8);
    for (enum msm_generation generation = 0; generation < MSM_GENERATIONS; generation++) {
        uint64_t taken[MSM_REGISTER_COUNT] = {0};
        for (unsigned field = 0; field < MSM_FIELD_COUNT; field++) {
            struct util_field layout = msm_fields[field][generation];
            uint64_t mask = ((UINT64_C(1) << layout.width) - 1) << layout.low;
            assert_true(mask <= UINT32_MAX);
            if (msm_field_owners[field] != MSM_PACKET)
                assert_int_equal(taken[msm_field_owners[field]] & mask, 0);
            taken[msm_field_owners[field]] |= mask;
        }
        for (unsigned name = 0; name < MSM_REGISTER_COUNT; name++)
            for (uint32_t i = 0, offset; (offset = msm_offset(generation, name, i)); i++)
                assert_int_equal(adreno_register_at(generation, offset).name, name);
    }
}

/* Whatever the commands hold, the job ends, with or without a violation. */
static void survives_noise(void **state UTIL_UNUSED)
{
    uint64_t seed = 7;
    unsigned caught = 0;
    for (unsigned round = 0; round < 400; round++) {
        begin();
        bin(3);
        SCENE_COMMAND(MSM_CP_EVENT_WRITE, MSM_EVENT_CACHE_FLUSH);
        follow_stream(0, 3);
        scene_resolve();
        for (unsigned flip = 0; flip < 4; flip++) {
            seed = seed * 6364136223846793005u + 1442695040888963407u;
            scene.memory[SCENE_COMMANDS][scene.length - 1 - (seed >> 40) % 400] ^=
                1u << (seed >> 32) % 32;
        }
        caught += scene_run() != NULL;
    }
    assert_in_range(caught, 100, 399);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(draws_and_resolves),   cmocka_unit_test(four_samples_are_averaged),
        cmocka_unit_test(binning_removes_work), cmocka_unit_test(visibility_rules),
        cmocka_unit_test(unknown_things),       cmocka_unit_test(malformed_packets),
        cmocka_unit_test(memory_bounds),        cmocka_unit_test(state_never_written),
        cmocka_unit_test(caches_and_waits),     cmocka_unit_test(state_that_must_agree),
        cmocka_unit_test(shaders_need_state),   cmocka_unit_test(fields_pack),
        cmocka_unit_test(survives_noise),
    };
    model = argc > 1 ? argv[1] : "a320";
    return cmocka_run_group_tests(tests, NULL, NULL);
}
