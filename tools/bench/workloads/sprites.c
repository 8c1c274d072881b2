/* Many small things: one draw for each, and all in one draw. */
#include "tools/bench/workloads/workload.h"

enum { DRAWS = 5000, ICON = 16, ATLAS = 512, GLYPH_WIDTH = 9, GLYPH_HEIGHT = 18 };

static GLuint program, textures[4];

static void prepare_tiny_draws(const struct frame *frame UTIL_UNUSED)
{
    static const float corners[] = {0, 0, 1, 0, 0, 1, 1, 1};
    program = bench_program(NULL, "precision mediump float; varying vec2 uv; uniform sampler2D s0;"
                                  "uniform vec4 tint;"
                                  "void main() { gl_FragColor = tint * texture2D(s0, uv); }");
    for (uint32_t i = 0; i < UTIL_COUNT(textures); i++)
        textures[i] = bench_texture(ICON, ICON, GL_RGBA, GL_LINEAR, i + 1);
    bench_buffer(GL_ARRAY_BUFFER, corners, sizeof(corners));
    bench_attribute(POSITION, 2, GL_FLOAT, 0, 0);
    glEnable(GL_BLEND);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
}

/* Each draw has its own uniforms, and every eighth another texture. */
static void draw_tiny_draws(const struct frame *frame)
{
    GLint place = glGetUniformLocation(program, "place"),
          tint = glGetUniformLocation(program, "tint");
    float across = 2.0F / (float)frame->width, up = 2.0F / (float)frame->height;
    glClear(GL_COLOR_BUFFER_BIT);
    for (int i = 0; i < DRAWS * frame->scale; i++) {
        int x = ((int)(bench_random(2 * i) * (float)frame->width) + frame->number) % frame->width;
        int y = (int)(bench_random(2 * i + 1) * (float)frame->height);
        if (i % 8 == 0)
            glBindTexture(GL_TEXTURE_2D, textures[i / 8 % UTIL_COUNT(textures)]);
        glUniform4f(place, (float)x * across - 1, (float)y * up - 1, ICON * across, ICON * up);
        glUniform4f(tint, 1, (float)(i % 5) / 4, (float)(i % 3) / 2, 1);
        glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    }
}

struct glyph_corner {
    float position[2], coord[2];
    uint8_t color[4];
};

static struct glyph_corner *corners;

static int glyph_count(const struct frame *frame)
{
    return frame->width / GLYPH_WIDTH * (frame->height / GLYPH_HEIGHT);
}

static void prepare_text(const struct frame *frame)
{
    program = bench_program(
        "attribute vec2 position, coord; attribute vec4 color; uniform vec4 scale;"
        "varying vec2 uv; varying vec4 ink; void main() { uv = coord * scale.zw; ink = color;"
        "gl_Position = vec4(position * scale.xy - 1.0, 0, 1); }",
        "precision mediump float; varying vec2 uv; varying vec4 ink; uniform sampler2D s0;"
        "void main() { gl_FragColor = ink * texture2D(s0, uv).a; }");
    bench_uniform(program, "scale", 2.0F / (float)frame->width, 2.0F / (float)frame->height,
                  1.0F / ATLAS, 1.0F / ATLAS);
    bench_texture(ATLAS, ATLAS, GL_ALPHA, GL_LINEAR, 1);
    corners = bench_allocate(sizeof(*corners) * 6 * glyph_count(frame));
    bench_buffer(GL_ARRAY_BUFFER, NULL, 0);
    bench_attribute(POSITION, 2, GL_FLOAT, sizeof(*corners),
                    offsetof(struct glyph_corner, position));
    bench_attribute(COORD, 2, GL_FLOAT, sizeof(*corners), offsetof(struct glyph_corner, coord));
    bench_attribute(COLOR, 4, GL_UNSIGNED_BYTE, sizeof(*corners),
                    offsetof(struct glyph_corner, color));
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
}

/* A terminal that scrolls: a screen of glyphs, with new vertices for each frame. */
static void draw_text(const struct frame *frame)
{
    static const int xs[] = {0, 1, 0, 0, 1, 1}, ys[] = {0, 0, 1, 1, 0, 1};
    int columns = frame->width / GLYPH_WIDTH, count = glyph_count(frame);
    for (int i = 0; i < count; i++) {
        int letter = (int)(bench_random(i + frame->number * columns) * 800);
        int left = i % columns * GLYPH_WIDTH, low = i / columns * GLYPH_HEIGHT;
        int u = letter % 32 * 16, v = letter / 32 * 20;
        for (int j = 0; j < 6; j++) {
            int x = xs[j] * (GLYPH_WIDTH - 1), y = ys[j] * (GLYPH_HEIGHT - 4);
            corners[6 * i + j] = (struct glyph_corner){{(float)(left + x), (float)(low + y)},
                                                       {(float)(u + x), (float)(v + y)},
                                                       {255, (uint8_t)(letter * 8), 200, 255}};
        }
    }
    glClear(GL_COLOR_BUFFER_BIT);
    glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)sizeof(*corners) * 6 * count, corners,
                 GL_STREAM_DRAW);
    glDrawArrays(GL_TRIANGLES, 0, 6 * count);
}

const struct workload workload_tiny_draws = {"tiny-draws", prepare_tiny_draws, draw_tiny_draws};
const struct workload workload_text = {"text", prepare_text, draw_text};
