/* What the sampler's tests share: seeded numbers, random textures, and ways to run a kernel. */
#pragma once

#include "compiler/api/kernel.h"
#include "compiler/sampler/sampler.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

void random_seed(uint64_t seed);
uint32_t random_below(uint32_t limit);
float random_between(float low, float high);

/* Random texels, between pages that cannot be read. */
struct test_texture {
    struct sampler_image image;
    enum util_format format;
    char *mapping;
    size_t mapping_bytes;
};

/* Takes the sizes from `texture->image`. One end of its padding touches such a page. */
void test_texture_init(struct test_texture *texture, bool guard_end);
void test_texture_finish(struct test_texture *texture);

enum { TEST_ROWS = 20 };

/* Argument 1 of a test's kernel: rows with one word for each lane. */
struct test_rows {
    _Alignas(64) union ir_scalar in[TEST_ROWS][IR_MAX_LANES];
    union ir_scalar out[4][IR_MAX_LANES];
};

struct ir_ref test_load_rows(struct ir_builder *builder, enum ir_base base, unsigned first,
                             unsigned count);
void test_store_rows(struct ir_builder *builder, struct ir_ref value);

enum test_runner { TEST_INTERPRETER, TEST_SOA, TEST_AOS, TEST_RUNNER_COUNT };

/* Lowers the texturing of a kernel, which is validated and then destroyed. Needs a guard. */
struct compiler_kernel *test_compile(struct ir_shader *shader,
                                     const struct compiler_sampler *samplers,
                                     enum test_runner runner);
void test_run(const struct compiler_kernel *kernel, const struct kernel_draw *draw,
              struct test_rows *rows);
/* Runs `body` under a guard, and fails the test if that ends it. */
void test_guarded(void (*body)(void *data), void *data);
