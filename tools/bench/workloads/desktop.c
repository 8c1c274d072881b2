/* What compositors, toolkits and players draw: rectangles of pictures. */
#include "tools/bench/workloads/workload.h"

enum { WINDOWS = 6, CARDS = 24, BLUR_SHRINK = 2 };

static GLuint programs[3], textures[WINDOWS + 1], framebuffers[2];
static uint8_t *pixels[3];

static const char copy_shader[] = "precision mediump float; varying vec2 uv; uniform sampler2D s0;"
                                  "void main() { gl_FragColor = texture2D(s0, uv); }";

static void fill_screen(GLuint program, const struct frame *frame, GLuint texture)
{
    glUseProgram(program);
    glBindTexture(GL_TEXTURE_2D, texture);
    bench_rectangle(program, frame, 0, 0, (float)frame->width, (float)frame->height);
}

static float wander(const struct frame *frame, int seed, int room)
{
    return (float)(((int)(bench_random(seed) * (float)room) + frame->number * 3) % room);
}

static void prepare_windows(const struct frame *frame)
{
    programs[0] = bench_program(NULL, copy_shader);
    programs[1] = bench_program(NULL, "precision mediump float; varying vec2 uv;"
                                      "uniform sampler2D s0; uniform vec4 fade;"
                                      "void main() { gl_FragColor = fade.a * texture2D(s0, uv); }");
    for (int i = 0; i < WINDOWS; i++)
        textures[i] = bench_texture(frame->width / 2, frame->height / 2, GL_RGBA, GL_LINEAR, i + 1);
    textures[WINDOWS] = bench_texture(frame->width, frame->height, GL_RGBA, GL_LINEAR, 9);
    glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
}

/* The top window is in the middle of an animation: scaled and fading. */
static void draw_windows(const struct frame *frame)
{
    glDisable(GL_BLEND);
    fill_screen(programs[0], frame, textures[WINDOWS]);
    glEnable(GL_BLEND);
    glUseProgram(programs[1]);
    int width = frame->width / 2, height = frame->height / 2;
    for (int i = 0; i < WINDOWS; i++) {
        float zoom = i == WINDOWS - 1 ? 0.83F : 1;
        glBindTexture(GL_TEXTURE_2D, textures[i]);
        bench_uniform(programs[1], "fade", 0, 0, 0, zoom);
        bench_rectangle(programs[1], frame, wander(frame, i, width), wander(frame, i + 50, height),
                        (float)width * zoom, (float)height * zoom);
    }
}

static void prepare_rounded(const struct frame *frame)
{
    programs[0] = bench_program(NULL, copy_shader);
    programs[1] = bench_program(
        NULL, "precision mediump float; varying vec2 uv; uniform sampler2D s0; uniform vec4 step;"
              "void main() { vec4 sum = texture2D(s0, uv) * 0.2;"
              "for (int i = 1; i <= 4; i++) sum += (0.2 - 0.04 * float(i)) *"
              "(texture2D(s0, uv + step.xy * float(i)) + texture2D(s0, uv - step.xy * float(i)));"
              "gl_FragColor = sum; }");
    programs[2] = bench_program(
        NULL, "precision highp float; varying vec2 uv; uniform vec4 shape, paint;"
              "float edge(vec2 p) { vec2 q = abs(p) - shape.xy * 0.5 + shape.z + shape.w;"
              "return length(max(q, 0.0)) + min(max(q.x, q.y), 0.0) - shape.z; }"
              "void main() { vec2 p = (uv - 0.5) * shape.xy; float d = edge(p);"
              "float shadow = 0.4 * (1.0 - smoothstep(0.0, shape.w - 4.0, edge(p + vec2(0, 4))));"
              "vec3 face = mix(paint.rgb * (0.7 + 0.3 * uv.y), vec3(1), clamp(d + 2.5, 0.0, 1.0));"
              "gl_FragColor = mix(vec4(face, 1) * paint.a, vec4(0, 0, 0, shadow),"
              "clamp(d + 0.5, 0.0, 1.0)); }");
    textures[2] = bench_texture(frame->width, frame->height, GL_RGBA, GL_LINEAR, 3);
    for (int i = 0; i < 2; i++) {
        textures[i] = bench_texture(frame->width / BLUR_SHRINK, frame->height / BLUR_SHRINK,
                                    GL_RGBA, GL_LINEAR, 0);
        framebuffers[i] = bench_framebuffer(textures[i]);
    }
    glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
}

/* Cards with borders and shadows, over a backdrop that is blurred at half its size. */
static void draw_rounded(const struct frame *frame)
{
    float width = (float)frame->width, height = (float)frame->height;
    glDisable(GL_BLEND);
    glViewport(0, 0, frame->width / BLUR_SHRINK, frame->height / BLUR_SHRINK);
    glUseProgram(programs[1]);
    for (int i = 0; i < 2; i++) {
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffers[i]);
        bench_uniform(programs[1], "step", i ? 0 : 3 / width, i ? 3 / height : 0, 0, 0);
        fill_screen(programs[1], frame, textures[i ? 0 : 2]);
    }
    glBindFramebuffer(GL_FRAMEBUFFER, frame->framebuffer);
    glViewport(0, 0, frame->width, frame->height);
    fill_screen(programs[0], frame, textures[1]);

    glEnable(GL_BLEND);
    glUseProgram(programs[2]);
    bench_uniform(programs[2], "shape", width / 5, height / 5, 14, 16);
    for (int i = 0; i < CARDS; i++) {
        bench_uniform(programs[2], "paint", bench_random(i), bench_random(i + 99), 0.8F, 0.9F);
        bench_rectangle(programs[2], frame, wander(frame, i + 200, frame->width * 4 / 5),
                        wander(frame, i + 300, frame->height * 4 / 5), width / 5, height / 5);
    }
}

static void prepare_video(const struct frame *frame)
{
    programs[0] = bench_program(
        NULL, "precision mediump float; varying vec2 uv; uniform sampler2D s0, s1, s2;"
              "void main() { vec3 yuv = vec3(texture2D(s0, uv).r, texture2D(s1, uv).r,"
              "texture2D(s2, uv).r) - vec3(0.0627, 0.5, 0.5);"
              "gl_FragColor = vec4(mat3(1.164, 1.164, 1.164, 0, -0.213, 2.112, 1.793, -0.533, 0) *"
              "yuv, 1); }");
    for (int i = 0; i < 3; i++) {
        int width = frame->width >> (i > 0), height = frame->height >> (i > 0);
        glActiveTexture(GL_TEXTURE0 + i);
        textures[i] = bench_texture(width, height, GL_LUMINANCE, GL_LINEAR, 0);
        pixels[i] = bench_pixels(width, height + 16, 1, i + 1);
    }
}

/* Three planes of 4:2:0, uploaded for each frame. */
static void draw_video(const struct frame *frame)
{
    for (int i = 0; i < 3; i++) {
        int width = frame->width >> (i > 0), height = frame->height >> (i > 0);
        glActiveTexture(GL_TEXTURE0 + i);
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, width, height, GL_LUMINANCE, GL_UNSIGNED_BYTE,
                        pixels[i] + frame->number % 16 * width);
    }
    fill_screen(programs[0], frame, textures[2]);
}

static void prepare_copy(const struct frame *frame)
{
    programs[0] = bench_program(NULL, copy_shader);
    textures[0] = bench_texture(frame->width, frame->height, GL_RGBA, GL_NEAREST, 1);
    pixels[0] = bench_pixels(frame->width, frame->height + 16, 4, 2);
    pixels[1] = bench_allocate((size_t)frame->width * frame->height * 4);
}

static void draw_blit(const struct frame *frame)
{
    fill_screen(programs[0], frame, textures[0]);
}

/* A remote desktop's frame: uploaded, drawn and read back. */
static void draw_transfers(const struct frame *frame)
{
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, frame->width, frame->height, GL_RGBA, GL_UNSIGNED_BYTE,
                    pixels[0] + frame->number % 16 * frame->width * 4);
    draw_blit(frame);
    glReadPixels(0, 0, frame->width, frame->height, GL_RGBA, GL_UNSIGNED_BYTE, pixels[1]);
}

/* The colour changes, so that every pixel must be written. */
static void draw_clear(const struct frame *frame)
{
    glClearColor((float)(frame->number % 256) / 255, 0.4F, 0.2F, 1);
    glClear(GL_COLOR_BUFFER_BIT);
}

const struct workload workload_windows = {"windows", prepare_windows, draw_windows};
const struct workload workload_rounded = {"rounded", prepare_rounded, draw_rounded};
const struct workload workload_video = {"video", prepare_video, draw_video};
const struct workload workload_transfers = {"transfers", prepare_copy, draw_transfers};
const struct workload workload_blit = {"blit", prepare_copy, draw_blit};
const struct workload workload_clear = {"clear", NULL, draw_clear};
