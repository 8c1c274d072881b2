/* Texture images: formats, completeness, and pixels that survive moving between resources. */
#include "tests/gles/fixture.h"

TEST(each_format_samples_as_table_3_12_says)
{
    static const struct {
        GLenum format, type;
        uint16_t texel[4];
        uint32_t expected;
    } cases[] = {
        {GL_RGBA, GL_UNSIGNED_BYTE, {0x2211, 0x4433}, 0x44332211},
        {GL_RGB, GL_UNSIGNED_BYTE, {0x2211, 0x4433}, 0xff332211},
        {GL_BGRA_EXT, GL_UNSIGNED_BYTE, {0x2211, 0x4433}, 0x44112233},
        {GL_LUMINANCE_ALPHA, GL_UNSIGNED_BYTE, {0x2211}, 0x22111111},
        {GL_ALPHA, GL_UNSIGNED_BYTE, {0x2211}, 0x11000000},
        {GL_RG_EXT, GL_UNSIGNED_BYTE, {0x2211}, 0xff002211},
        {GL_RGBA, GL_UNSIGNED_SHORT_4_4_4_4, {0x1234}, 0x44332211},
        {GL_RGBA, GL_UNSIGNED_SHORT_5_5_5_1, {0xf801}, RED},
        {GL_RGB, GL_UNSIGNED_SHORT_5_6_5, {0x001f}, BLUE},
        {GL_RGB, GL_HALF_FLOAT_OES, {0, 0x3c00, 0x3400}, 0xff40ff00},
        {GL_DEPTH_COMPONENT, GL_UNSIGNED_INT, {0x3333, 0x3333}, 0xff333333},
        {GL_DEPTH_STENCIL_OES, GL_UNSIGNED_INT_24_8_OES, {0x33ff, 0x3333}, 0xff333333},
    };
    use_fragment_shader(texture_source);
    bind_texture(GL_TEXTURE_2D);
    for (size_t i = 0; i < UTIL_COUNT(cases); i++) {
        GL(TexImage2D, GL_TEXTURE_2D, 0, cases[i].format, 1, 1, 0, cases[i].format, cases[i].type,
           cases[i].texel);
        assert_int_equal(sample(), cases[i].expected);
    }
}

TEST(etc1_decodes_both_modes)
{
    /* Individual: bases 0x44 and 0x88 in red, tables 0 and 1; pixel (0, 0) has index 3, -8.
     * Differential and flipped: green 16 and 16 - 1, widened to 132 and 123; table 7, +47. */
    const uint8_t blocks[16] = {0x48, 0, 0, 0x04, 0, 1, 0, 1, 0, 0x87, 0, 0xff, 0, 0, 0, 0};
    use_fragment_shader(texture_source);
    bind_texture(GL_TEXTURE_2D);
    GL(CompressedTexImage2D, GL_TEXTURE_2D, 0, GL_ETC1_RGB8_OES, 7, 3, 0, 16, blocks);
    GL(Viewport, 0, 0, 7, 3);
    assert_int_equal(sample(), 0xff00003c);
    assert_pixel(1, 0, 0xff020246);
    assert_pixel(2, 2, 0xff05058d);
    assert_pixel(6, 1, 0xff2fb32f);
    assert_pixel(4, 2, 0xff2faa2f);
}

TEST(unpacking_skips_and_aligns)
{
    const uint8_t bytes[] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 0, 0, 3, 4};
    use_fragment_shader(texture_source);
    bind_texture(GL_TEXTURE_2D);
    GL(PixelStorei, GL_UNPACK_ROW_LENGTH_EXT, 5);
    GL(PixelStorei, GL_UNPACK_SKIP_ROWS_EXT, 1);
    GL(PixelStorei, GL_UNPACK_SKIP_PIXELS_EXT, 2);
    GL(TexImage2D, GL_TEXTURE_2D, 0, GL_ALPHA, 2, 2, 0, GL_ALPHA, GL_UNSIGNED_BYTE, bytes);
    assert_int_equal(sample(), 0x01000000);
    assert_pixel(SIZE - 1, SIZE - 1, 0x04000000);
}

TEST(levels_may_come_in_any_order_and_disagree_meanwhile)
{
    use_fragment_shader(texture_source);
    bind_texture(GL_TEXTURE_2D);
    GL(Viewport, 0, 0, 2, 2);
    fill_level(GL_TEXTURE_2D, 2, 1, BLUE);
    fill_level(GL_TEXTURE_2D, 1, 2, GREEN);
    assert_int_equal(sample(), BLACK);
    fill_level(GL_TEXTURE_2D, 0, 4, RED);
    assert_int_equal(sample(), RED);
    GL(TexParameteri, GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_NEAREST);
    assert_int_equal(sample(), GREEN);
    fill_level(GL_TEXTURE_2D, 0, 8, WHITE);
    assert_int_equal(sample(), BLACK);
    fill_level(GL_TEXTURE_2D, 0, 4, WHITE);
    assert_int_equal(sample(), GREEN);
    GL(TexImage2D, GL_TEXTURE_2D, 2, GL_RGB, 1, 1, 0, GL_RGB, GL_UNSIGNED_BYTE, "abc");
    assert_int_equal(sample(), BLACK);
    GL(GenerateMipmap, GL_TEXTURE_2D);
    assert_int_equal(sample(), WHITE);
}

TEST(a_cube_needs_all_faces_and_each_can_be_drawn_to)
{
    use_fragment_shader("uniform samplerCube cube;\n"
                        "void main() { gl_FragColor = textureCube(cube, vec3(0, -1, 0)); }");
    GLuint cube = bind_texture(GL_TEXTURE_CUBE_MAP);
    for (GLenum face = 6; face--;) {
        assert_int_equal(sample(), BLACK);
        fill_level(GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, 0, 2, face == 3 ? GREEN : RED);
    }
    assert_int_equal(sample(), GREEN);
    bind_framebuffer(0);
    GL(FramebufferTexture2D, GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_CUBE_MAP_NEGATIVE_Y,
       cube, 0);
    assert_pixel(1, 1, GREEN);
    clear_to(BLUE);
    GL(BindFramebuffer, GL_FRAMEBUFFER, 0);
    assert_int_equal(sample(), BLUE);
}

TEST(an_upload_does_not_reach_earlier_draws)
{
    use_fragment_shader(texture_source);
    bind_texture(GL_TEXTURE_2D);
    const uint32_t colors[] = {RED, GREEN, BLUE};
    for (int i = 0; i < 3; i++) {
        if (i < 2)
            fill_level(GL_TEXTURE_2D, 0, 1, colors[i]);
        else
            GL(TexSubImage2D, GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &colors[i]);
        GL(Viewport, i, 0, 1, 1);
        draw_quad(0);
    }
    for (int i = 0; i < 3; i++)
        assert_pixel(i, 0, colors[i]);
}

TEST(a_copy_is_cut_to_the_framebuffer_and_converted)
{
    use_fragment_shader(texture_source);
    bind_texture(GL_TEXTURE_2D);
    clear_to(0x44332211);
    GL(CopyTexImage2D, GL_TEXTURE_2D, 0, GL_LUMINANCE_ALPHA, 0, 0, 2, 2, 0);
    clear_to(WHITE);
    GL(CopyTexSubImage2D, GL_TEXTURE_2D, 0, 0, 0, -1, -1, 2, 2);
    GL(CopyTexSubImage2D, GL_TEXTURE_2D, 0, 0, 0, INT32_MAX, INT32_MIN, 2, 2);
    assert_int_equal(sample(), 0x44111111);
    assert_pixel(SIZE - 1, SIZE - 1, WHITE);
}

enum { MODEL_LEVELS = 4 };

struct model {
    GLsizei sizes[MODEL_LEVELS];
    uint32_t colors[MODEL_LEVELS];
};

/* What sampling gives when every texel of this level covers one pixel. */
static uint32_t model_sample(const struct model *model, bool mipmaps, unsigned level)
{
    for (unsigned i = 0; mipmaps && model->sizes[0] >> i; i++)
        if (model->sizes[i] != model->sizes[0] >> i)
            return BLACK;
    return model->sizes[0] ? model->colors[mipmaps ? level : 0] : BLACK;
}

static void change_at_random(struct model *model, GLuint texture, GLuint framebuffer, uint32_t dice)
{
    unsigned level = dice >> 4 & 3;
    uint32_t color = dice >> 8 | BLACK;
    if (dice % 16 < 9) {
        model->sizes[level] = dice % 16 ? 8 >> level : 1 << (dice >> 6 & 3);
        model->colors[level] = color;
        fill_level(GL_TEXTURE_2D, (GLint)level, model->sizes[level], color);
    } else if (dice % 16 == 9) {
        GL(GenerateMipmap, GL_TEXTURE_2D);
        for (unsigned i = 1; model->sizes[0] >> i; i++) {
            model->sizes[i] = model->sizes[0] >> i;
            model->colors[i] = model->colors[0];
        }
    } else if (dice % 16 < 13 && model->sizes[level]) {
        GL(BindFramebuffer, GL_FRAMEBUFFER, framebuffer);
        GL(FramebufferTexture2D, GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture,
           level);
        assert_pixel(0, 0, model->colors[level]);
        clear_to(model->colors[level] = color);
        GL(BindFramebuffer, GL_FRAMEBUFFER, 0);
    } else if (model->sizes[level]) {
        clear_to(model->colors[level] = color);
        GL(CopyTexSubImage2D, GL_TEXTURE_2D, level, 0, 0, 0, 0, model->sizes[level],
           model->sizes[level]);
    }
}

TEST(levels_agree_with_a_model_however_they_are_written)
{
    use_fragment_shader(texture_source);
    GLuint framebuffer;
    GL(GenFramebuffers, 1, &framebuffer);
    uint64_t seed = 1;
    unsigned minified = 0;
    for (unsigned round = 0; round < 200; round++) {
        struct model model = {0};
        GLuint texture = bind_texture(GL_TEXTURE_2D);
        for (unsigned step = 0; step < 40; step++) {
            seed = seed * 6364136223846793005u + 1442695040888963407u;
            change_at_random(&model, texture, framebuffer, (uint32_t)(seed >> 32));
            bool mipmaps = seed >> 31 & 1;
            unsigned level = seed >> 29 & 3;
            if (seed >> 28 & 1 || !(model.sizes[0] >> level))
                continue;
            GL(TexParameteri, GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER,
               mipmaps ? GL_NEAREST_MIPMAP_NEAREST : GL_NEAREST);
            GL(Viewport, 0, 0, model.sizes[0] >> level, model.sizes[0] >> level);
            uint32_t expected = model_sample(&model, mipmaps, level);
            assert_int_equal(sample(), expected);
            minified += mipmaps && level && expected != BLACK;
        }
        GL(DeleteTextures, 1, &texture);
    }
    assert_true(minified > 100);
}

TEST(a_nearest_sample_between_two_texels_takes_the_later)
{
    uint8_t ramp[2 * SIZE];
    for (unsigned i = 0; i < sizeof(ramp); i++)
        ramp[i] = (uint8_t)i;
    use_fragment_shader(texture_source);
    bind_texture(GL_TEXTURE_2D);
    for (GLsizei width = 3; width < SIZE; width++) {
        GL(TexImage2D, GL_TEXTURE_2D, 0, GL_ALPHA, 2 * width, 1, 0, GL_ALPHA, GL_UNSIGNED_BYTE,
           ramp);
        GL(Viewport, 0, 0, width, 7);
        draw_quad(0);
        for (int pixel = 0; pixel < width * 7; pixel++)
            assert_pixel(pixel % width, pixel / width, (2u * (pixel % width) + 1) << 24);
    }
}

SUITE(textures, CASE(a_nearest_sample_between_two_texels_takes_the_later),
      CASE(levels_agree_with_a_model_however_they_are_written),
      CASE(each_format_samples_as_table_3_12_says), CASE(etc1_decodes_both_modes),
      CASE(unpacking_skips_and_aligns), CASE(levels_may_come_in_any_order_and_disagree_meanwhile),
      CASE(a_cube_needs_all_faces_and_each_can_be_drawn_to),
      CASE(an_upload_does_not_reach_earlier_draws),
      CASE(a_copy_is_cut_to_the_framebuffer_and_converted))
