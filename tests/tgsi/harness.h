/* Runs TGSI on the CPU device, with the engine that the command line names. */
#pragma once

#include "compiler/ir/interpreter.h"
#include "device/device.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { SIDE = 8, PIXELS = SIDE * SIDE };

struct scene {
    const char *vertex; /* NULL for a triangle over the whole target */
    const char *fragment;
    struct device_pipeline_state state;
    struct device_bindings bindings;
    struct device_draw draw; /* only the vertices' range and the instances */
    bool integer;            /* the type of the target's four words */
    struct device_program *program;
    /* Row by row. A word that was not drawn is UNDRAWN. */
    union ir_scalar pixels[PIXELS][4];
};

enum { UNDRAWN = 0x40490000 };

extern struct device *harness_device;
extern struct device_queue *harness_queue;

/* The first two words of TEMP[0] are the pixel's x and y as floats, and ADDR[0].x is its number. */
#define FRAGMENT_HEAD                                                                              \
    "FRAG\nPROPERTY FS_COORD_ORIGIN LOWER_LEFT\nPROPERTY FS_COORD_PIXEL_CENTER INTEGER\n"          \
    "DCL IN[0], POSITION, LINEAR\nDCL OUT[0], COLOR\nDCL TEMP[0..7]\nDCL ADDR[0]\n"                \
    "IMM[0] FLT32 {1.0, 8.0, 0.0, 0.5}\n"
#define FRAGMENT_START                                                                             \
    "MOV TEMP[0].xy, IN[0]\nDP2 TEMP[0].z, IN[0], IMM[0]\nARL ADDR[0].x, TEMP[0].z\n"

/* Fails the test with the log if the texts do not compile. */
struct compiler_program *harness_compile(const char *first, const char *second);
/* Compiles on the first call. */
void scene_draw(struct scene *scene);
void scene_finish(struct scene *scene);
/* Fails the test, and names `what`, unless the pixel is within 1e-5. */
void scene_expect(const struct scene *scene, const char *what, unsigned pixel,
                  const float expected[4]);

/* Each returns how many of its tests failed. */
int run_arithmetic_tests(void);
int run_control_tests(void);
int run_texture_tests(void);
int run_stage_tests(void);
