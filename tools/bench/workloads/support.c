#include "tools/bench/workloads/workload.h"
#include "util/clock.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

double bench_milliseconds(void)
{
    return (double)util_now() * 1e-6;
}

float bench_random(uint32_t seed)
{
    uint64_t mixed = (seed + 1) * UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 29) * UINT64_C(0x9e3779b97f4a7c15);
    return (float)(mixed >> 40) / (1 << 24);
}

void *bench_allocate(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        bench_fail("out of memory");
    return memory;
}

static void attach(GLuint program, GLenum type, const char *source)
{
    GLuint shader = glCreateShader(type);
    glShaderSource(shader, 2, (const char *[]){"#version 100\n", source}, NULL);
    glCompileShader(shader);
    GLint compiled;
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    if (!compiled) {
        char log[1024];
        glGetShaderInfoLog(shader, sizeof(log), NULL, log);
        bench_fail("%s", log);
    }
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

GLuint bench_program(const char *vertex, const char *fragment)
{
    GLuint program = glCreateProgram();
    attach(program, GL_VERTEX_SHADER,
           vertex ? vertex
                  : "attribute vec2 position; uniform vec4 place; varying vec2 uv;"
                    "void main() { uv = position;"
                    "gl_Position = vec4(place.xy + position * place.zw, 0, 1); }");
    attach(program, GL_FRAGMENT_SHADER, fragment);
    glBindAttribLocation(program, POSITION, "position");
    glBindAttribLocation(program, COORD, "coord");
    glBindAttribLocation(program, COLOR, "color");
    glLinkProgram(program);
    GLint linked;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (!linked)
        bench_fail("a program did not link");
    glUseProgram(program);
    for (int unit = 0; unit < 3; unit++)
        glUniform1i(glGetUniformLocation(program, (char[]){'s', (char)('0' + unit), '\0'}), unit);
    return program;
}

void bench_uniform(GLuint program, const char *name, float x, float y, float z, float w)
{
    glUniform4f(glGetUniformLocation(program, name), x, y, z, w);
}

void bench_rectangle(GLuint program, const struct frame *frame, float x, float y, float width,
                     float height)
{
    static const float corners[] = {0, 0, 1, 0, 0, 1, 1, 1};
    float across = 2.0F / (float)frame->width, up = 2.0F / (float)frame->height;
    bench_uniform(program, "place", x * across - 1, y * up - 1, width * across, height * up);
    glVertexAttribPointer(POSITION, 2, GL_FLOAT, GL_FALSE, 0, corners);
    glEnableVertexAttribArray(POSITION);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
}

uint8_t *bench_pixels(int width, int height, int channels, uint32_t seed)
{
    uint8_t *pixels = bench_allocate((size_t)width * height * channels), *at = pixels;
    float *waves = bench_allocate(sizeof(float[4]) * (width + height));
    for (int i = 0; i < 4 * (width + height); i++)
        waves[i] = sinf(floorf((float)i / 4) * (0.01F + 0.1F * bench_random(seed * 4 + i % 4)));
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            float alpha = 0.85F + 0.1F * waves[4 * x + 3];
            for (int i = 0; i < channels; i++) {
                float value = 0.45F + 0.2F * (waves[4 * x + i] + waves[4 * (width + y) + i]) +
                              0.1F * (float)((x / 8 + y / 8) % 2);
                *at++ = (uint8_t)(255 * (channels < 4 ? value : i == 3 ? alpha : alpha * value));
            }
        }
    }
    free(waves);
    return pixels;
}

GLuint bench_texture(int width, int height, GLenum format, GLenum filter, uint32_t seed)
{
    bool mipmapped = filter == GL_LINEAR_MIPMAP_LINEAR;
    uint8_t *pixels = seed ? bench_pixels(width, height, format == GL_RGBA ? 4 : 1, seed) : NULL;
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    glTexImage2D(GL_TEXTURE_2D, 0, (GLint)format, width, height, 0, format, GL_UNSIGNED_BYTE,
                 pixels);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, (GLint)filter);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, mipmapped ? GL_LINEAR : (GLint)filter);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, mipmapped ? GL_REPEAT : GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, mipmapped ? GL_REPEAT : GL_CLAMP_TO_EDGE);
    if (mipmapped)
        glGenerateMipmap(GL_TEXTURE_2D);
    free(pixels);
    return texture;
}

GLuint bench_framebuffer(GLuint texture)
{
    GLuint framebuffer;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    return framebuffer;
}

GLuint bench_buffer(GLenum target, const void *data, size_t size)
{
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(target, buffer);
    glBufferData(target, (GLsizeiptr)size, data, GL_STATIC_DRAW);
    return buffer;
}

void bench_attribute(GLuint location, int count, GLenum type, size_t stride, size_t offset)
{
    glVertexAttribPointer(location, count, type, type != GL_FLOAT, (GLsizei)stride, (void *)offset);
    glEnableVertexAttribArray(location);
}
