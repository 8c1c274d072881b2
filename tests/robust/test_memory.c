/*
 * Fails each of the driver's allocations in turn. The driver is the shipped code, linked again so
 * that it calls the wrappers here.
 *
 * usage: test_robust_memory VENDOR_FILE STRIDE
 */
#include "tests/egl/window.h"
#include "tests/robust/support.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static atomic_long attempts, live_blocks, live_mappings;
/* The attempts from `first_failure` to `last_failure` fail. */
static atomic_long first_failure, last_failure;
static long stride;

static bool may_allocate(void)
{
    long attempt = ++attempts;
    bool fails = attempt >= first_failure && attempt <= last_failure;
    if (fails)
        errno = ENOMEM;
    return !fails;
}

static void *counted(void *block)
{
    live_blocks += block != NULL;
    return block;
}

#define WRAP(type, name, ...)                                                                      \
    __attribute__((visibility("default"))) type __wrap_##name(__VA_ARGS__);                        \
    type __wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t size)
{
    return may_allocate() ? counted(malloc(size)) : NULL;
}

WRAP(void *, calloc, size_t count, size_t size)
{
    return may_allocate() ? counted(calloc(count, size)) : NULL;
}

WRAP(void *, aligned_alloc, size_t alignment, size_t size)
{
    return may_allocate() ? counted(aligned_alloc(alignment, size)) : NULL;
}

WRAP(void *, reallocarray, void *old, size_t count, size_t size)
{
    if (!may_allocate())
        return NULL;
    live_blocks += !old;
    return reallocarray(old, count, size);
}

WRAP(void *, realloc, void *old, size_t size)
{
    return __wrap_reallocarray(old, 1, size);
}

WRAP(char *, strndup, const char *text, size_t length)
{
    return may_allocate() ? counted(strndup(text, length)) : NULL;
}

WRAP(char *, strdup, const char *text)
{
    return __wrap_strndup(text, strlen(text));
}

WRAP(void, free, void *block)
{
    live_blocks -= block != NULL;
    free(block);
}

WRAP(void *, mmap64, void *place, size_t size, int access, int flags, int file, off_t offset)
{
    void *memory = may_allocate() ? mmap(place, size, access, flags, file, offset) : MAP_FAILED;
    live_mappings += memory != MAP_FAILED && !(flags & MAP_FIXED);
    return memory;
}

WRAP(int, munmap, void *memory, size_t size)
{
    live_mappings--;
    return munmap(memory, size);
}

WRAP(int, memfd_create, const char *name, unsigned flags)
{
    return may_allocate() ? memfd_create(name, flags) : -1;
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
     void *(*body)(void *data), void *data)
{
    return may_allocate() ? pthread_create(thread, attributes, body, data) : EAGAIN;
}

/*
 * Lives through the scene while `count` allocations fail, or fewer if a step reports it first.
 * Returns how many steps reported it.
 */
static unsigned live_through(struct scene *scene, long first, long count)
{
    unsigned reported = 0;
    attempts = 0;
    first_failure = first;
    last_failure = first + count - 1;
    for (unsigned step = 0; step < scene_step_count; step++) {
        enum scene_outcome outcome = scene_step(scene, step);
        if (outcome == SCENE_RIGHT)
            continue;
        const char *name = scene_step_name(step);
        last_failure = 0;
        if (outcome > SCENE_NO_MEMORY || reported++)
            fail_msg("allocation %ld: %s is %s", first, name, scene_outcome_names[outcome]);
        if (!scene_is_intact(scene, step))
            fail_msg("allocation %ld: %s failed, and yet changed something", first, name);
        if (scene_step(scene, step) != SCENE_RIGHT)
            fail_msg("allocation %ld: %s fails although there is memory again", first, name);
    }
    scene_end(scene);
    last_failure = 0;
    /* The compositor is in this process, and must close its descriptors too. */
    if (scene->connection)
        wl_display_roundtrip(scene->connection);
    return reported;
}

/* Another thread, such as the compositor's, may be about to close one. A leak stays. */
static unsigned count_files(unsigned expected)
{
    unsigned count = count_entries("/proc/self/fd");
    for (unsigned tries = 0; count > expected && tries < 200; tries++) {
        usleep(5000);
        count = count_entries("/proc/self/fd");
    }
    return count;
}

static void fail_in_turn(struct scene scene, long step, long count)
{
    live_through(&scene, 0, 0);
    long total = attempts, blocks = live_blocks, mappings = live_mappings;
    unsigned files = count_files(0), rounds = 0, reported = 0;
    for (long first = 1; first <= total; first += step, rounds++) {
        reported += live_through(&scene, first, count);
        unsigned files_now = count_files(files);
        if (live_blocks != blocks || live_mappings != mappings || files_now > files)
            fail_msg("allocation %ld: %ld blocks, %ld mappings and %d descriptors leaked", first,
                     live_blocks - blocks, live_mappings - mappings, (int)(files_now - files));
    }
    print_message("%ld allocations; %u failed in turn, and %u were reported\n", total, rounds,
                  reported);
    assert_true(total > 100 && reported > 0);
}

TEST(one_allocation_fails)
{
    struct window window = window_connect((struct compositor_options){0});
    fail_in_turn((struct scene){.connection = window.connection, .window = window.native}, stride,
                 1);
    window_close(&window);
}

TEST(every_allocation_fails_until_it_is_reported)
{
    fail_in_turn((struct scene){0}, stride * 7, INT32_MAX / 2);
}

int main(int argc, char **argv)
{
    if (argc != 3 || (stride = strtol(argv[2], NULL, 10)) < 1)
        return 2;
    cap_resources();
    setenv("__EGL_VENDOR_LIBRARY_FILENAMES", argv[1], true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_allocation_fails),
        cmocka_unit_test(every_allocation_fails_until_it_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
