/* A CPU device with one colour and one depth-stencil image, driven through the device interface. */
#pragma once

#include "soft/soft.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Several tiles, of which the last are partial and of odd size. */
enum { WIDTH = 149, HEIGHT = 135 };

struct vertex {
    float position[4], value[4];
};

struct picture {
    uint32_t pixels[HEIGHT][WIDTH];
};

struct scene {
    struct device *device;
    struct device_queue *queue;
    struct device_pass pass; /* open from scene_begin() */
    struct device_program *program;
    struct device_pipeline_state state;
    struct device_bindings bindings;
};

/* `setting` is NULL or "NAME=value", for the device's environment. The first program draws each
 * vertex's value as its colour. The images start as zeros. */
void scene_begin(struct scene *scene, const char *setting, enum util_format format,
                 unsigned samples);
void scene_end(struct scene *scene);

/* Attributes are `position` and `value`. A NULL vertex shader passes `value` on as `v`. */
void scene_use(struct scene *scene, const char *vertex, const char *fragment);
void scene_add_colors(struct scene *scene);

void scene_clear(struct scene *scene, const float color[4], float depth, uint8_t stencil);
/* A draw with the scene's state, for the caller to complete. */
struct device_draw scene_prepare(struct scene *scene, enum device_topology topology,
                                 uint32_t count);
void scene_draw(struct scene *scene, enum device_topology topology, const struct vertex *vertices,
                uint32_t count);
void scene_fill(struct scene *scene, float z, const float value[4]);

/* Colours come as R8G8B8A8, and depth and stencil as Z24S8. */
void scene_read(struct scene *scene, struct picture *colors);
void scene_read_depth(struct scene *scene, struct picture *depths);
void assert_pictures_equal(const struct picture *observed, const struct picture *expected);
#define assert_near(observed, expected, tolerance)                                                 \
    assert_float_equal((observed), (expected), (tolerance))

/* At a position in 256ths of a pixel, with a value that adds one to the red byte. */
struct vertex scene_vertex(int64_t x, int64_t y);

/* From `low` to `high`, inclusive. Each scene_begin() starts the sequence again. */
int32_t random_int(int32_t low, int32_t high);
float random_float(float low, float high);
