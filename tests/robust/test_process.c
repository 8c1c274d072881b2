/* The driver in the life of a process: threads, fork, exit, signals and floating point. */
#include "tests/robust/support.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fenv.h>
#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 8 };

static atomic_bool stopping;
static atomic_uint rounds;

struct sharer {
    const struct scene *first;
    unsigned number;
    pthread_t thread;
};

/* Makes objects of its own among the others', and then draws with the ones that all use. */
static void *share(void *data)
{
    const struct sharer *sharer = data;
    struct scene scene = {
        .share = sharer->first->context, .keeps_display = true, .variety = sharer->number};
    bool right = scene_begin(&scene) == SCENE_RIGHT;
    glUseProgram(sharer->first->program);
    glBindTexture(GL_TEXTURE_2D, sharer->first->textures[0]);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, sharer->first->buffers[0]);
    for (unsigned i = 0; right && i < 10; i++) {
        /* Several threads ask for each new variant at once. */
        (i % 2 ? glEnable : glDisable)(GL_STENCIL_TEST);
        glColorMask(true, true, true, i % 3);
        right = scene_draws(&scene);
    }
    scene_end(&scene);
    return right ? data : NULL;
}

TEST(threads_share_objects)
{
    struct scene first = {0};
    assert_int_equal(scene_begin(&first), SCENE_RIGHT);
    struct sharer sharers[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        sharers[i] = (struct sharer){.first = &first, .number = i};
        assert_int_equal(pthread_create(&sharers[i].thread, NULL, share, &sharers[i]), 0);
    }
    unsigned right = 0;
    for (unsigned i = 0; i < THREADS; i++) {
        void *result;
        pthread_join(sharers[i].thread, &result);
        right += result != NULL;
    }
    scene_end(&first);
    assert_int_equal(right, THREADS);
}

TEST(initialising_and_terminating_leaves_nothing)
{
    assert_int_equal(scene_run(&(struct scene){0}), SCENE_RIGHT);
    unsigned files = count_entries("/proc/self/fd"), shared = count_mappings("rw-s");
    unsigned code = count_mappings("r-xp");
    for (unsigned i = 0; i < 3; i++) {
        /* Nothing is destroyed first, and the context is still current. */
        struct scene scene = {0};
        assert_int_equal(scene_begin(&scene), SCENE_RIGHT);
        assert_true(eglTerminate(scene.display) && eglReleaseThread());
    }
    assert_int_equal(count_entries("/proc/self/fd"), files);
    assert_int_equal(count_mappings("rw-s"), shared);
    assert_int_equal(count_mappings("r-xp"), code);
}

/* Returns how many workers there are, or -1 if one of our threads would take a signal. */
static int count_workers(void)
{
    static const int signals[] = {SIGINT,  SIGTERM, SIGHUP,  SIGALRM,
                                  SIGCHLD, SIGUSR1, SIGPIPE, SIGPROF};
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task; count >= 0 && (task = readdir(tasks));) {
        char path[300], text[4096] = "";
        snprintf(path, sizeof(path), "/proc/self/task/%s/status", task->d_name);
        FILE *file = fopen(path, "r");
        if (!file)
            continue;
        bool ours = fread(text, 1, sizeof(text) - 1, file) && strstr(text, "Name:\tdrmshader\n");
        fclose(file);
        if (!ours)
            continue;
        uint64_t blocked = strtoull(strstr(text, "SigBlk:") + strlen("SigBlk:"), NULL, 16);
        count++;
        for (size_t i = 0; i < UTIL_COUNT(signals); i++)
            count = blocked >> (signals[i] - 1) & 1 ? count : -1;
    }
    closedir(tasks);
    return count;
}

static bool has_workers_if_on_cpu(void)
{
    return count_workers() >= is_on_cpu();
}

TEST(threads_of_ours_take_no_signal)
{
    struct scene scene = {0};
    assert_int_equal(scene_begin(&scene), SCENE_RIGHT);
    assert_true(has_workers_if_on_cpu());
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    assert_false(sigismember(&blocked, SIGTERM));
    scene_end(&scene);
}

static bool run_own_scene(void *data)
{
    struct scene scene = {.variety = 7};
    /* The display is as initialised as it was in the parent. */
    bool right = (!data || eglQueryString(data, EGL_VENDOR)) &&
                 scene_begin(&scene) == SCENE_RIGHT && has_workers_if_on_cpu();
    scene_end(&scene);
    return right;
}

TEST(fork_after_drawing)
{
    struct scene scene = {0};
    assert_int_equal(scene_begin(&scene), SCENE_RIGHT);
    for (unsigned i = 0; i < 2; i++) {
        clear_to(BLUE);
        assert_true(succeeds_in_child(run_own_scene, scene.display));
        assert_int_equal(read_pixel(1, 1), BLUE);
        assert_true(scene_draws(&scene));
    }
    scene_end(&scene);
}

/* libglvnd 1.6 hangs in the child if another thread was changing its current context at the fork,
 * whoever the vendor is. */
static pthread_mutex_t binding = PTHREAD_MUTEX_INITIALIZER;

static void *keep_busy(void *data)
{
    bool right = true;
    for (unsigned i = 0; right && !stopping; i++) {
        struct scene scene = {.keeps_display = true, .variety = i};
        unsigned step = 0;
        pthread_mutex_lock(&binding);
        while (right && !eglGetCurrentContext())
            right = scene_step(&scene, step++) == SCENE_RIGHT;
        pthread_mutex_unlock(&binding);
        while (right && step < scene_step_count)
            right = scene_step(&scene, step++) == SCENE_RIGHT;
        pthread_mutex_lock(&binding);
        scene_end(&scene);
        pthread_mutex_unlock(&binding);
    }
    return right ? data : NULL;
}

TEST(fork_while_another_thread_compiles_and_draws)
{
    pthread_t thread;
    void *right;
    stopping = false;
    assert_int_equal(pthread_create(&thread, NULL, keep_busy, &stopping), 0);
    bool succeeded = true;
    for (unsigned i = 0; i < 8 && succeeded; i++) {
        usleep(i * 3000);
        pthread_mutex_lock(&binding);
        succeeded = succeeds_in_child(run_own_scene, NULL);
        pthread_mutex_unlock(&binding);
    }
    stopping = true;
    pthread_join(thread, &right);
    eglTerminate(eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL));
    assert_true(succeeded && right);
}

/* libglvnd frees its own tables at exit, so the thread makes only GL calls by then. */
static void *draw_for_ever(void *data UTIL_UNUSED)
{
    struct scene scene = {0};
    if (scene_begin(&scene) != SCENE_RIGHT)
        _exit(1);
    for (;; rounds++) {
        glBlendFunc(GL_SRC_COLOR + rounds % 8, GL_SRC_COLOR + rounds / 8 % 6);
        (rounds % 2 ? glEnable : glDisable)(GL_BLEND);
        scene_draws(&scene);
    }
}

static bool leave_a_thread_drawing(void *microseconds)
{
    pthread_t thread;
    rounds = 0;
    /* GL calls too go through a table that libglvnd frees at exit, whoever the vendor is. It still
     * works unless freed memory is overwritten, as Meson asks. */
    mallopt(M_PERTURB, 0);
    if (pthread_create(&thread, NULL, draw_for_ever, NULL) != 0)
        return false;
    pthread_detach(thread);
    while (!rounds)
        usleep(1000);
    usleep(*(unsigned *)microseconds);
    return true;
}

TEST(exit_while_another_thread_draws)
{
    for (unsigned microseconds = 0; microseconds < 20000; microseconds += 4000)
        assert_true(succeeds_in_child(leave_a_thread_drawing, &microseconds));
}

static bool draw_with_traps(void *data UTIL_UNUSED)
{
    const int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
    if (fesetround(FE_UPWARD) != 0)
        return false;
    /* Most ARM processors have no traps. */
    feenableexcept(traps);
    int enabled = fegetexcept();
    struct scene scene = {0};
    bool right = scene_begin(&scene) == SCENE_RIGHT;

    /* Rounded to nearest, the sum is 1. Rounded upward, it is more. */
    glUseProgram(link_program(
        "attribute vec4 corner; varying vec4 v; uniform float zero; const float sum = 1.0 + "
        "1e-10;\n"
        "void main() { gl_Position = corner; v = vec4(sum > 1.0, 1, zero / zero, 1.0 / 0.0 + 1e38 "
        "* 1e38); }",
        "varying mediump vec4 v; void main() { gl_FragColor = vec4(v.xy, v.z * v.w == 7.0, 1); }"));
    right = right && scene_draws(&scene);
    scene_end(&scene);
    volatile float tiny = 1e-40F;
    return right && fegetround() == FE_UPWARD && fegetexcept() == enabled && tiny * 2 > 0;
}

TEST(the_callers_floating_point_state_is_kept_and_has_no_effect)
{
    assert_true(succeeds_in_child(draw_with_traps, NULL));
}

static bool use_llvm(void *library)
{
    void *(*create_module)(const char *name) = dlsym(library, "LLVMModuleCreateWithName");
    void (*dispose_module)(void *module) = dlsym(library, "LLVMDisposeModule");
    void (*add_target)(void) = dlsym(library, "LLVMInitializeX86TargetInfo");
    add_target();
    void *module = create_module("theirs");
    dispose_module(module);
    return module;
}

static bool draw_beside_another_llvm(void *data UTIL_UNUSED)
{
    /* It is Mesa's, in Debian 12. */
    void *other = dlopen("libLLVM-15.so.1", RTLD_NOW | RTLD_GLOBAL);
    return other && use_llvm(other) && !count_mappings("libLLVM.so.19") &&
           scene_run(&(struct scene){0}) == SCENE_RIGHT && use_llvm(other);
}

TEST(another_llvm_is_in_the_process)
{
    assert_true(succeeds_in_child(draw_beside_another_llvm, NULL));
}

/* An argument picks tests by a pattern. */
int main(int argc, char **argv)
{
    cap_resources();
    setenv("DRMSHADER_THREADS", "3", true);
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    /* These fork while the driver has threads. ThreadSanitizer cannot then start one in the child,
     * and AddressSanitizer's allocator may stay locked there. */
    if (SANITIZED)
        cmocka_set_skip_filter("fork_*");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_llvm_is_in_the_process), /* before ours is loaded */
        cmocka_unit_test(threads_share_objects),
        cmocka_unit_test(threads_of_ours_take_no_signal),
        cmocka_unit_test(initialising_and_terminating_leaves_nothing),
        cmocka_unit_test(fork_after_drawing),
        cmocka_unit_test(fork_while_another_thread_compiles_and_draws),
        cmocka_unit_test(exit_while_another_thread_draws),
        cmocka_unit_test(the_callers_floating_point_state_is_kept_and_has_no_effect),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
