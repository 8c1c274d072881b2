/*
 * Workloads in the shapes that users run. They use only what OpenGL ES 2.0 and desktop GL share, so
 * one binary runs on every driver. A frame depends only on its number.
 */
#pragma once

#include "util/macros.h"

#include <GLES2/gl2.h>

struct frame {
    int width, height;
    int scale; /* multiplies the draws or triangles, in workloads that have many */
    int number;
    GLuint framebuffer;
};

struct workload {
    const char *name;
    void (*prepare)(const struct frame *frame);
    void (*draw)(const struct frame *frame);
};

extern const struct workload workload_windows, workload_tiny_draws, workload_text, workload_rounded,
    workload_video, workload_divergent, workload_mesh, workload_overdraw, workload_transfers,
    workload_clear, workload_blit, workload_arithmetic;

/* Each prints one JSON object's fields. */
void measure_compiles(void);
void measure_triangle(void);
void measure_machine(const struct frame *frame);

enum { MULTIPLY_ADDS = 512 }; /* for each pixel of the arithmetic workload */

_Noreturn void bench_fail(const char *format, ...) UTIL_PRINTF(1, 2);
double bench_milliseconds(void);
/* From 0 to 1, and always the same for a seed. */
float bench_random(uint32_t seed);
void *bench_allocate(size_t size);

enum { POSITION, COORD, COLOR };

/*
 * Links and uses a program, with `position`, `coord` and `color` at those locations, and samplers
 * `s0` to `s2` on those units. A NULL vertex shader puts bench_rectangle() on the screen, and
 * passes `uv` on.
 */
GLuint bench_program(const char *vertex, const char *fragment);
void bench_uniform(GLuint program, const char *name, float x, float y, float z, float w);
/* In pixels of a target of the frame's size. */
void bench_rectangle(GLuint program, const struct frame *frame, float x, float y, float width,
                     float height);

/* A pattern with both smooth parts and detail. Four channels have premultiplied alpha. */
uint8_t *bench_pixels(int width, int height, int channels, uint32_t seed);
/* Made and bound on the active unit. Without a seed it is empty. */
GLuint bench_texture(int width, int height, GLenum format, GLenum filter, uint32_t seed);
GLuint bench_framebuffer(GLuint texture);
GLuint bench_buffer(GLenum target, const void *data, size_t size);
void bench_attribute(GLuint location, int count, GLenum type, size_t stride, size_t offset);
