/*
 * Each form of lookup, for the back ends' tests. The texel at (x, y, layer) of a level holds those
 * four numbers, so a result says which one was read.
 */
#pragma once

#include "tests/backend/glsl.h"
#include "tools/vgpu/units/texture.h"

enum { TEST_SIDE = 8, TEST_LAYERS = 6, TEST_LEVELS = 3 };

struct test_lookup {
    const char *instruction, *target; /* in TGSI; `$` is a temporary, and IN[0] the position */
    const char *operands;             /* IMM[0] and on */
    float expected[4];                /* for the first pixel */
    bool is_recent;                   /* only a family's later models have it */
};

/* A fragment program that reads sampler 3. */
struct compiler_program *test_lookup_program(const struct test_lookup *lookup);

/* It takes the nearest texel of the nearest level, and compares by `less`. */
void test_make_texture(const char *target, struct vgpu_texture *texture,
                       struct vgpu_sampler *sampler);

/* Runs the test for each lookup, which is its state. */
int test_run_lookups(CMUnitTestFunction test, CMFixtureFunction finish);
