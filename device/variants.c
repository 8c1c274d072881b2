/*
 * Programs, and the two caches in each. A pipeline is found by its whole state, which is quick. Its
 * variants are found by keys that hold only what the program depends on, so that many pipelines
 * share one, and nothing is compiled twice.
 */
#include "device/implementation.h"

#include "util/log.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Returns why the device cannot run this set of stages, or NULL. */
static const char *stages_fault(const struct device_caps *caps, struct ir_shader *const *stages)
{
    if (stages[COMPILER_COMPUTE] && !caps->has_compute)
        return "this device has no compute programs";
    if (stages[COMPILER_GEOMETRY] && !caps->has_geometry)
        return "this device has no geometry programs";
    if (stages[COMPILER_COMPUTE])
        return stages[COMPILER_VERTEX] || stages[COMPILER_FRAGMENT] || stages[COMPILER_GEOMETRY]
                   ? "a compute program has no other stage"
                   : NULL;
    return stages[COMPILER_VERTEX] && stages[COMPILER_FRAGMENT]
               ? NULL
               : "a program that draws needs a vertex and a fragment stage";
}

enum device_result device_program_create(struct device *device, struct compiler_program *source,
                                         struct util_text *log, struct device_program **result)
{
    const char *fault = stages_fault(&device->caps, source->stages);
    if (fault) {
        util_text_printf(log, "error: %s\n", fault);
        return DEVICE_DOES_NOT_FIT;
    }
    struct device_program *program = calloc(1, sizeof(*program));
    if (!program)
        return DEVICE_OUT_OF_MEMORY;
    program->device = device;
    program->source = compiler_program_ref(source);
    if (!source->stages[COMPILER_GEOMETRY] && !source->stages[COMPILER_COMPUTE])
        compiler_kernel_interface(source, &program->interface);
    atomic_init(&program->references, 1);
    pthread_mutex_init(&program->lock, NULL);
    const struct device_compiler_impl *impl = device->impl->compiler;
    enum device_result checked = impl->check ? impl->check(program, log) : DEVICE_OK;
    if (checked == DEVICE_OK)
        *result = program;
    else
        device_program_unref(program);
    return checked;
}

const char *device_program_cpu_vertices(const struct device_program *program)
{
    return program->cpu_vertices;
}

struct device_program *device_program_ref(struct device_program *program)
{
    if (program)
        atomic_fetch_add_explicit(&program->references, 1, memory_order_relaxed);
    return program;
}

void device_program_unref(struct device_program *program)
{
    if (!program || atomic_fetch_sub(&program->references, 1) != 1)
        return;
    for (struct device_variant *variant = program->variants, *next; variant; variant = next) {
        next = variant->next;
        util_task_cancel(&variant->task);
        if (variant->code)
            program->device->impl->compiler->destroy(variant->code);
        free(variant);
    }
    for (uint32_t i = 0; i < program->bucket_count; i++) {
        for (struct device_pipeline *pipeline = program->buckets[i], *next; pipeline;
             pipeline = next) {
            next = pipeline->next;
            free(pipeline->prepared);
            free(pipeline);
        }
    }
    free((void *)program->buckets);
    free(program->cpu_vertices);
    pthread_mutex_destroy(&program->lock);
    compiler_program_unref(program->source);
    free(program);
}

static void compile(struct util_task *task)
{
    struct device_variant *variant = UTIL_CONTAINER(task, struct device_variant, task);
    const struct device_program *program = variant->program;
    variant->error = (struct util_error){.status = UTIL_OUT_OF_MEMORY};
    variant->code =
        program->device->impl->compiler->compile(program, variant->key, &variant->error);
    if (!variant->code)
        util_debug(UTIL_DEBUG_DEVICE, "a variant did not compile: %s", variant->error.message);
}

void *device_variant_code(struct device_variant *variant)
{
    util_task_wait(&variant->task);
    if (!variant->code) {
        pthread_mutex_lock(&variant->program->lock);
        if (device_variant_check(variant, NULL) == DEVICE_OUT_OF_MEMORY)
            compile(&variant->task);
        pthread_mutex_unlock(&variant->program->lock);
    }
    return variant->code;
}

/* A new variant starts compiling in the background, unless the caller would only wait for that.
 * `created` says whether it is one. */
static struct device_variant *find_variant(struct device_program *program,
                                           enum compiler_stage stage,
                                           const struct device_pipeline_state *state,
                                           bool needed_now, bool *created)
{
    const struct device_compiler_impl *impl = program->device->impl->compiler;
    _Alignas(8) uint8_t key[DEVICE_MAX_KEY_BYTES];
    impl->make_key(program, stage, state, key);
    uint64_t hash = util_hash(key, impl->key_size);
    *created = false;
    struct device_variant *variant = program->variants;
    for (; variant; variant = variant->next) {
        if (variant->hash == hash && variant->stage == stage &&
            memcmp(variant->key, key, impl->key_size) == 0)
            return variant;
    }

    variant = malloc(sizeof(*variant) + impl->key_size);
    if (!variant)
        return NULL;
    *variant = (struct device_variant){.task.run = compile,
                                       .program = program,
                                       .next = program->variants,
                                       .stage = stage,
                                       .hash = hash};
    memcpy(variant->key, key, impl->key_size);
    program->variants = variant;
    program->variant_count++;
    *created = true;
    if (program->device->compiles_in_background && !needed_now)
        util_task_start(&variant->task);
    return variant;
}

const struct device_variant *device_program_compile(struct device_program *program,
                                                    enum compiler_stage stage,
                                                    const struct device_pipeline_state *state)
{
    bool created;
    pthread_mutex_lock(&program->lock);
    struct device_variant *variant = find_variant(program, stage, state, true, &created);
    pthread_mutex_unlock(&program->lock);
    if (variant)
        util_task_wait(&variant->task);
    return variant;
}

enum device_result device_variant_check(const struct device_variant *variant, struct util_text *log)
{
    if (variant && variant->code)
        return DEVICE_OK;
    if (!variant || variant->error.status == UTIL_OUT_OF_MEMORY || variant->error.status == UTIL_OK)
        return DEVICE_OUT_OF_MEMORY;
    if (log)
        util_text_printf(log, "error: %s\n", variant->error.message);
    return DEVICE_DOES_NOT_FIT;
}

void device_program_guess(struct device_program *program, const struct device_pipeline_state *state)
{
    if (!program->device->compiles_in_background || util_debug_enabled(UTIL_DEBUG_NO_GUESS))
        return;
    bool created;
    pthread_mutex_lock(&program->lock);
    for (int stage = COMPILER_STAGE_COUNT - 1; stage >= COMPILER_VERTEX; stage--)
        if (program->source->stages[stage])
            find_variant(program, stage, state, false, &created);
    pthread_mutex_unlock(&program->lock);
}

static bool was_drawn(const struct device_program *program, enum compiler_stage stage)
{
    for (const struct device_variant *variant = program->variants; variant;
         variant = variant->next) {
        if (variant->stage == stage && variant->drawn)
            return true;
    }
    return false;
}

static void add_to_bucket(struct device_program *program, struct device_pipeline *pipeline)
{
    struct device_pipeline **bucket =
        &program->buckets[pipeline->hash & (program->bucket_count - 1)];
    pipeline->next = *bucket;
    *bucket = pipeline;
}

static bool grow_buckets(struct device_program *program)
{
    uint32_t old_count = program->bucket_count, count = UTIL_MAX(old_count * 4, 4U);
    struct device_pipeline **old = program->buckets;
    struct device_pipeline **buckets = calloc(count, sizeof(void *));
    if (!buckets)
        return false;
    program->buckets = buckets;
    program->bucket_count = count;
    for (uint32_t i = 0; i < old_count; i++) {
        for (struct device_pipeline *pipeline = old[i], *next; pipeline; pipeline = next) {
            next = pipeline->next;
            add_to_bucket(program, pipeline);
        }
    }
    free((void *)old);
    return true;
}

static struct device_pipeline *create_pipeline(struct device_program *program,
                                               const struct device_pipeline_state *state,
                                               uint64_t hash, bool *recompiled)
{
    if (program->pipeline_count == program->bucket_count && !grow_buckets(program))
        return NULL;
    struct device_pipeline *pipeline = malloc(sizeof(*pipeline));
    if (!pipeline)
        return NULL;
    *pipeline = (struct device_pipeline){.program = program, .hash = hash, .state = *state};
    /* The background thread takes the fragment stage, and the caller soon needs the other. */
    for (int stage = COMPILER_STAGE_COUNT - 1; stage >= COMPILER_VERTEX; stage--) {
        if (!program->source->stages[stage])
            continue;
        bool created;
        struct device_variant *variant = find_variant(program, stage, state, false, &created);
        if (!variant) {
            free(pipeline);
            return NULL;
        }
        *recompiled |= created && was_drawn(program, stage);
        variant->drawn = true;
        pipeline->variants[stage] = variant;
    }
    /* A guess that proved wrong would hold up the next program's variants. */
    for (struct device_variant *variant = program->variants; variant; variant = variant->next) {
        if (!variant->drawn)
            util_task_withdraw(&variant->task);
    }
    add_to_bucket(program, pipeline);
    program->pipeline_count++;
    return pipeline;
}

struct device_pipeline *device_pipeline_get(struct device_program *program,
                                            const struct device_pipeline_state *state,
                                            bool *recompiled)
{
    struct device_pipeline *latest = atomic_load_explicit(&program->latest, memory_order_acquire);
    if (recompiled)
        *recompiled = false;
    if (latest && !memcmp(&latest->state, state, sizeof(*state)))
        return latest;
    uint64_t hash = util_hash(state, sizeof(*state));
    bool compiled_again = false;
    pthread_mutex_lock(&program->lock);
    struct device_pipeline *pipeline =
        program->bucket_count ? program->buckets[hash & (program->bucket_count - 1)] : NULL;
    while (pipeline &&
           (pipeline->hash != hash || memcmp(&pipeline->state, state, sizeof(*state)) != 0))
        pipeline = pipeline->next;
    if (!pipeline)
        pipeline = create_pipeline(program, state, hash, &compiled_again);
    atomic_store_explicit(&program->latest, pipeline, memory_order_release);
    pthread_mutex_unlock(&program->lock);
    if (recompiled)
        *recompiled = compiled_again;
    return pipeline;
}

unsigned device_program_variant_count(struct device_program *program)
{
    pthread_mutex_lock(&program->lock);
    unsigned count = program->variant_count;
    pthread_mutex_unlock(&program->lock);
    return count;
}
