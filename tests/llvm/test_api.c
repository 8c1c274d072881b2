/*
 * compiler_kernel_create() as a device sees it. Each test runs in a child process of its own, so it
 * starts without LLVM, and may end or restrict that process.
 */
#include "compiler/compiler.h"
#include "tests/child.h"
#include "tests/llvm/harness.h"

#include <elf.h>
#include <fenv.h>
#include <ftw.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { SET_MDWE = 65, MDWE_REFUSE_EXEC_GAIN = 1, SKIPPED = 77, THREADS = 4 };

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);                        \
            _exit(1);                                                                              \
        }                                                                                          \
    } while (0)

static char folder[] = "/tmp/drmshader-test-XXXXXX";

static void in_child(void (*body)(void))
{
    pid_t child = fork_for_at_most(120);
    if (child == 0) {
        body();
        exit(0);
    }
    int status = status_of(child);
    assert_true(WIFEXITED(status));
    if (WEXITSTATUS(status) == SKIPPED)
        skip();
    assert_int_equal(WEXITSTATUS(status), 0);
}

static int is_llvm(struct dl_phdr_info *info, UTIL_UNUSED size_t size, UTIL_UNUSED void *data)
{
    return strstr(info->dlpi_name, "libLLVM") != NULL;
}

static bool llvm_is_loaded(void)
{
    return dl_iterate_phdr(is_llvm, NULL);
}

/* The kernel of a fragment shader that writes (red, 0, 1, 1). */
static struct compiler_kernel *create(float red, struct compiler_kernel_params params,
                                      enum compiler_layout layout)
{
    char text[200];
    snprintf(text, sizeof(text),
             "FRAG\nDCL OUT[0], COLOR\nIMM[0] FLT32 {%f, 0, 1, 1}\nMOV OUT[0], IMM[0]\nEND\n", red);
    struct compiler_program *program;
    struct util_text log = {0};
    CHECK(compiler_program_from_tgsi(&(struct compiler_text){text, strlen(text)}, 1,
                                     &(struct compiler_options){.level = 2}, &log,
                                     &program) == UTIL_OK);
    struct compiler_kernel_key key;
    compiler_kernel_key_init(&key, COMPILER_FRAGMENT);
    key.layout = layout;
    compiler_kernel_key_reduce(program, &key);
    params.program = program;
    params.key = &key;
    struct compiler_kernel *kernel = compiler_kernel_create(&params, NULL);
    CHECK(kernel);
    compiler_program_unref(program);
    util_text_finish(&log);
    return kernel;
}

/* Draws one pixel, checks it, and destroys the kernel. */
static struct compiler_kernel_info draw(struct compiler_kernel *kernel, uint8_t red)
{
    struct compiler_kernel_info info = *compiler_kernel_info(kernel);
    uint32_t tile[IR_MAX_LANES] = {0};
    static const struct kernel_primitive primitive;
    static const struct kernel_state state;
    struct kernel_block block = {.place = 1};
    struct kernel_fragment_job job = {&block, &primitive, {tile}, NULL, sizeof(block)};
    void *scratch = aligned_alloc(64, UTIL_ALIGN(info.scratch_bytes + 1, 64));
    CHECK(compiler_kernel_run(kernel, &(struct kernel_draw){.state = &state}, &job, scratch));
    CHECK(tile[0] == (0xffff0000 | red) && tile[1] == 0);
    free(scratch);
    compiler_kernel_destroy(kernel);
    return info;
}

static struct compiler_kernel_info draw_cached(uint8_t red, enum compiler_layout layout)
{
    return draw(
        create((float)red / 255, (struct compiler_kernel_params){.use_cache = true}, layout), red);
}

static void compile_afresh(void)
{
    struct compiler_kernel_info info = draw_cached(51, COMPILER_LAYOUT_AOS);
    CHECK(!info.cached && !info.interpreted && llvm_is_loaded());
}

static void find_in_cache(void)
{
    struct compiler_kernel_info info = draw_cached(51, COMPILER_LAYOUT_AOS);
    CHECK(info.cached && info.layout == COMPILER_LAYOUT_AOS && info.bytes && !llvm_is_loaded());
}

static void miss_for_another_key_or_program(void)
{
    CHECK(!draw_cached(51, COMPILER_LAYOUT_SOA).cached);
    CHECK(!draw_cached(102, COMPILER_LAYOUT_AOS).cached);
}

static int damage(const char *path, const struct stat *status, int kind,
                  UTIL_UNUSED struct FTW *place)
{
    return kind == FTW_F ? truncate(path, status->st_size / 2) : 0;
}

static int delete_entry(const char *path, UTIL_UNUSED const struct stat *status,
                        UTIL_UNUSED int kind, UTIL_UNUSED struct FTW *place)
{
    return remove(path);
}

static void test_cache(UTIL_UNUSED void **state)
{
    assert_non_null(mkdtemp(folder));
    setenv("DRMSHADER_CACHE", folder, true);
    in_child(compile_afresh);
    in_child(find_in_cache);
    in_child(miss_for_another_key_or_program);
    assert_int_equal(nftw(folder, damage, 8, FTW_PHYS), 0);
    in_child(compile_afresh);
    in_child(find_in_cache);
    setenv("DRMSHADER_CACHE", "off", true);
    assert_int_equal(nftw(folder, delete_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static void list(void)
{
    struct util_text assembly = {0}, object = {0};
    struct compiler_kernel_params params = {.assembly = &assembly, .object = &object};
    struct compiler_kernel_info info = draw(create(1, params, COMPILER_LAYOUT_SOA), 255);
    CHECK(strstr(util_text_string(&assembly), "kernel:"));
    CHECK(info.instructions > 5 && info.instructions < info.bytes);
    CHECK(info.registers > 0 && info.registers <= 8 && info.spills == 0);
    CHECK(object.length > info.bytes && memcmp(object.data, ELFMAG, SELFMAG) == 0);
    util_text_finish(&assembly);
    util_text_finish(&object);
}

static void test_listing_and_object(UTIL_UNUSED void **state)
{
    in_child(list);
}

static void forbid_executable_memory(void)
{
    draw(create(0, (struct compiler_kernel_params){0}, COMPILER_LAYOUT_SOA), 0);
    if (prctl(SET_MDWE, MDWE_REFUSE_EXEC_GAIN, 0L, 0L, 0L) != 0)
        _exit(SKIPPED);
    CHECK(
        draw(create(1, (struct compiler_kernel_params){0}, COMPILER_LAYOUT_SOA), 255).interpreted);
}

static void test_no_executable_memory(UTIL_UNUSED void **state)
{
    in_child(forbid_executable_memory);
}

static void *compile_several(void *forever)
{
    for (uint8_t red = 0; red < 8 || forever; red++)
        draw(create((float)red / 255, (struct compiler_kernel_params){0}, red % 3), red);
    return NULL;
}

static void compile_on_threads(void)
{
    pthread_t threads[THREADS];
    for (unsigned i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, compile_several, NULL) == 0);
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static unsigned delay;

static void exit_while_compiling(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, compile_several, &delay) == 0);
    usleep(delay);
}

static void test_threads(UTIL_UNUSED void **state)
{
    in_child(compile_on_threads);
    for (delay = 0; delay < 100000; delay += 5000)
        in_child(exit_while_compiling);
}

/* 1 + 2^-24 is a tie, and 2^-126 / 2 a denormal. */
static void run_in_another_mode(void)
{
    struct ir_shader *shader = harness_parse(
        "",
        "%zero = int constant 0\n%a = float4 load %in, %zero\n%sum = float fadd %a.x, %a.y\n"
        "%tiny = float fmul %a.z, %a.w\nstore_lanes %out, %zero, %sum\n"
        "store_lanes %out, %zero, %tiny offset=16",
        4);
    for (uint8_t interpret = 0; interpret < 2; interpret++) {
        struct compiler_kernel *kernel = compiler_kernel_from_ir(
            shader, &(struct compiler_kernel_key){.interpret = interpret}, NULL);
        CHECK(kernel && compiler_kernel_info(kernel)->interpreted == interpret);
        void *scratch =
            aligned_alloc(64, UTIL_ALIGN(compiler_kernel_info(kernel)->scratch_bytes + 1, 64));
        const float in[] = {1, 0x1p-24f, 0x1p-126f, 0.5f};
        uint32_t out[8];
        fesetround(FE_UPWARD);
        /* Few ARM cores can trap. */
        int traps = feenableexcept(FE_INEXACT) < 0 ? 0 : FE_INEXACT;
        compiler_kernel_run(kernel, (const void *)in, out, scratch);
        bool kept = fedisableexcept(FE_INEXACT) == traps && fegetround() == FE_UPWARD;
        fesetround(FE_TONEAREST);
        CHECK(kept && out[0] == 0x3f800000 && out[4] == 0);
        free(scratch);
        compiler_kernel_destroy(kernel);
    }
    ir_shader_destroy(shader);
}

static void test_the_floating_point_mode_is_set_and_restored(UTIL_UNUSED void **state)
{
    in_child(run_in_another_mode);
}

static void check_interpreted(const char *body, uint32_t second_word)
{
    struct ir_shader *shader = harness_parse("", body, 4);
    struct compiler_kernel *kernel =
        compiler_kernel_from_ir(shader, &(struct compiler_kernel_key){0}, NULL);
    CHECK(kernel && compiler_kernel_info(kernel)->interpreted);
    void *scratch = aligned_alloc(64, UTIL_ALIGN(compiler_kernel_info(kernel)->scratch_bytes, 64));
    uint32_t out[4] = {0};
    CHECK(compiler_kernel_run(kernel, NULL, out, scratch) && out[1] == second_word);
    free(scratch);
    compiler_kernel_destroy(kernel);
    ir_shader_destroy(shader);
}

static void pass_the_limit(void)
{
    struct util_text text = {0};
    util_text_printf(&text, "%%zero = int constant 0\n%%lane = int lane\n%%v0 = int mov %%lane\n");
    for (unsigned i = 0; i < 12000; i++)
        util_text_printf(&text, "%%v%u = int udiv %%v%u, %%lane\n", i + 1, i);
    util_text_printf(&text, "store_lanes %%out, %%zero, %%v12000");
    check_interpreted(text.data, 1);
    util_text_finish(&text);
}

static void test_a_huge_kernel_is_interpreted(UTIL_UNUSED void **state)
{
    in_child(pass_the_limit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_cache),
        cmocka_unit_test(test_listing_and_object),
        cmocka_unit_test(test_no_executable_memory),
        cmocka_unit_test(test_threads),
        cmocka_unit_test(test_a_huge_kernel_is_interpreted),
        cmocka_unit_test(test_the_floating_point_mode_is_set_and_restored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
