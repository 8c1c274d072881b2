/* Watches the driver's calls, through the linker's --wrap, and makes allocations fail. */
#include "tests/gles/fixture.h"

#include <pthread.h>

_Thread_local struct spy spy;

#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

static bool may_allocate(void)
{
    spy.allocations++;
    return !spy.failing || --spy.failing;
}

WRAP(void *, malloc, size_t size)
{
    return may_allocate() ? __real_malloc(size) : NULL;
}

WRAP(void *, calloc, size_t count, size_t size)
{
    return may_allocate() ? __real_calloc(count, size) : NULL;
}

WRAP(void *, realloc, void *old, size_t size)
{
    return may_allocate() ? __real_realloc(old, size) : NULL;
}

WRAP(void *, reallocarray, void *old, size_t count, size_t size)
{
    return may_allocate() ? __real_reallocarray(old, count, size) : NULL;
}

WRAP(char *, strndup, const char *text, size_t length)
{
    return may_allocate() ? __real_strndup(text, length) : NULL;
}

WRAP(int, pthread_mutex_lock, pthread_mutex_t *mutex)
{
    spy.locks++;
    return __real_pthread_mutex_lock(mutex);
}

WRAP(uint64_t, util_hash, const void *data, size_t size)
{
    spy.hashes++;
    return __real_util_hash(data, size);
}

WRAP(struct device_resource *, device_resource_create, struct device *device,
     const struct device_resource_desc *desc)
{
    spy.usage = desc->usage;
    return may_allocate() ? __real_device_resource_create(device, desc) : NULL;
}

WRAP(enum device_result, device_begin_pass, struct device_queue *queue,
     const struct device_pass *pass)
{
    spy.passes++;
    spy.undefined = pass->undefined;
    return __real_device_begin_pass(queue, pass);
}

WRAP(enum device_result, device_end_pass, struct device_queue *queue, uint32_t discard)
{
    spy.discard = discard;
    return __real_device_end_pass(queue, discard);
}

WRAP(enum device_result, device_draw, struct device_queue *queue, const struct device_draw *draw)
{
    struct spy before = spy;
    enum device_result result = __real_device_draw(queue, draw);
    before.failing = spy.failing;
    before.changes = draw->changes;
    spy = before;
    return result;
}

WRAP(void, device_program_guess, struct device_program *program,
     const struct device_pipeline_state *state)
{
    spy.guesses++;
    __real_device_program_guess(program, state);
}
