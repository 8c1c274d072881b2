#include "tests/sampler/harness.h"

#include "compiler/passes/passes.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static uint64_t random_state;

void random_seed(uint64_t seed)
{
    random_state = seed;
}

uint32_t random_below(uint32_t limit)
{
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    uint64_t mixed = (random_state ^ random_state >> 29) * 0xbf58476d1ce4e5b9u;
    return (uint32_t)((mixed >> 32) * limit >> 32);
}

float random_between(float low, float high)
{
    return low + (high - low) * (float)random_below(1 << 24) * 0x1p-24f;
}

void test_texture_init(struct test_texture *texture, bool guard_end)
{
    const struct util_format_info *info = util_format_info(texture->format);
    size_t bytes = sampler_image_layout(&texture->image, info->bytes);
    size_t page = (size_t)sysconf(_SC_PAGESIZE), padded = bytes + 2 * (size_t)SAMPLER_PADDING;
    size_t readable = UTIL_ALIGN(padded, page);
    texture->mapping_bytes = readable + 2 * page;
    texture->mapping =
        mmap(NULL, texture->mapping_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(bytes && texture->mapping != MAP_FAILED);
    assert_int_equal(mprotect(texture->mapping + page, readable, PROT_READ | PROT_WRITE), 0);
    char *texels = texture->mapping + page + SAMPLER_PADDING + (guard_end ? readable - padded : 0);
    texture->image.texels = texels;

    for (size_t at = 0; at < bytes; at++)
        texels[at] = (char)random_below(256);
    for (size_t at = 0; info->type == UTIL_SFLOAT && at < bytes; at += info->bytes) {
        union util_color color;
        for (unsigned i = 0; i < 4; i++)
            color.f[i] = random_between(-0.25f, 1);
        util_format_pack(texture->format, &color, texels + at);
    }
}

void test_texture_finish(struct test_texture *texture)
{
    munmap(texture->mapping, texture->mapping_bytes);
}

struct ir_ref test_load_rows(struct ir_builder *builder, enum ir_base base, unsigned first,
                             unsigned count)
{
    struct ir_ref parts[4];
    for (unsigned i = 0; i < count; i++)
        parts[i] = ir_load_lanes(builder, base, ir_argument(builder, 1), IR_NONE,
                                 (int32_t)((first + i) * IR_MAX_LANES * 4));
    return count == 1 ? parts[0] : ir_vector(builder, count, parts);
}

void test_store_rows(struct ir_builder *builder, struct ir_ref value)
{
    for (unsigned i = 0; i < value.count; i++)
        ir_store_lanes(builder, ir_argument(builder, 1), IR_NONE,
                       (int32_t)((TEST_ROWS + i) * IR_MAX_LANES * 4), ir_channel(value, i));
}

struct compiler_kernel *test_compile(struct ir_shader *shader,
                                     const struct compiler_sampler *samplers,
                                     enum test_runner runner)
{
    sampler_lower(shader, samplers, offsetof(struct kernel_draw, textures));
    ir_validate(shader, "sampler_lower");
    pass_clean_up(shader, &(struct compiler_options){.level = 2});
    struct compiler_kernel_key key = {
        .layout = runner == TEST_AOS ? COMPILER_LAYOUT_AOS : COMPILER_LAYOUT_SOA,
        .isa = (uint8_t)random_below(compiler_host_isa() + 1),
        .interpret = runner == TEST_INTERPRETER,
    };
    struct util_error error;
    struct compiler_kernel *kernel = compiler_kernel_from_ir(shader, &key, &error);
    if (!kernel)
        util_fail(error.status, "%s", error.message);
#ifdef LLVM_LIBRARY
    if (compiler_kernel_info(kernel)->interpreted != key.interpret)
        util_fail(UTIL_INTERNAL, "the kernel was not compiled");
#endif
    ir_shader_destroy(shader);
    return kernel;
}

void test_run(const struct compiler_kernel *kernel, const struct kernel_draw *draw,
              struct test_rows *rows)
{
    void *scratch =
        aligned_alloc(64, UTIL_ALIGN(compiler_kernel_info(kernel)->scratch_bytes + 1, 64));
    assert_non_null(scratch);
    bool finished = compiler_kernel_run(kernel, draw, rows, scratch);
    free(scratch);
    assert_true(finished);
}

void test_guarded(void (*body)(void *data), void *data)
{
    struct util_error error;
    if (!util_try(body, data, &error))
        fail_msg("%s", error.message);
}
