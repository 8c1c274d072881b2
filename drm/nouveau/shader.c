/* Which variant a pipeline's state needs, and whether a program fits the GPU. */
#include "drm/nouveau/nouveau.h"
#include "util/log.h"

#include <stdlib.h>

enum {
    WARP_THREADS = 32,
    LOCAL_UNIT = 8,  /* bytes a thread, at a LOCAL_SIZE_LOG of 0 */
    STACK_UNIT = 32, /* bytes a warp, at a STACK_SIZE_LOG of 0 */
    STACK_ENTRY = 8,
    LEAST_LOCAL_LOG = 1,
    LEAST_STACK_LOG = 4,
};

uint32_t nouveau_scratch_log(const struct compiler_tesla_code *code, enum nouveau_scratch_kind kind)
{
    bool local = kind == NOUVEAU_LOCAL;
    uint32_t log = local ? LEAST_LOCAL_LOG : LEAST_STACK_LOG;
    while (local ? (uint32_t)LOCAL_UNIT << log < code->local_bytes
                 : (uint32_t)STACK_UNIT << log < code->stack_depth * STACK_ENTRY)
        log++;
    return log;
}

uint64_t nouveau_scratch_bytes(const struct nouveau_device *device, enum nouveau_scratch_kind kind,
                               uint32_t log)
{
    uint64_t unit = kind == NOUVEAU_LOCAL ? LOCAL_UNIT * WARP_THREADS : STACK_UNIT;
    return unit * device->processors << (log + NOUVEAU_WARPS_LOG);
}

static void make_key(const struct device_program *program, enum compiler_stage stage,
                     const struct device_pipeline_state *state, void *result)
{
    struct compiler_tesla_key *key = result;
    *key = (struct compiler_tesla_key){
        .stage = stage,
        .chipset = (uint8_t)nouveau_device(drm_device(program->device))->chipset,
        .variant = drm_variant_key(state, false),
    };
    /* Every multisample texture has four samples. */
    memset(key->sample_shifts, 2, sizeof(key->sample_shifts));
    compiler_tesla_key_reduce(program->source, key);
}

static struct compiler_tesla_code *build(const struct device_program *program, const void *key,
                                         struct util_error *error)
{
    const struct nouveau_device *device = nouveau_device(drm_device(program->device));
    struct compiler_tesla_code *code =
        compiler_tesla_compile(program->source, key, &(struct compiler_options){0}, error);
    if (!code ||
        nouveau_scratch_bytes(device, NOUVEAU_LOCAL, nouveau_scratch_log(code, NOUVEAU_LOCAL)) <=
            device->vram_bytes / 2)
        return code;
    util_refuse(error, UTIL_LIMIT,
                "the shader does not fit: %u bytes of arrays for each thread would take more than "
                "half of the GPU's memory",
                code->local_bytes);
    compiler_tesla_destroy(code);
    return NULL;
}

static void destroy(void *code)
{
    compiler_tesla_destroy(((struct nouveau_shader *)code)->code);
    free(code);
}

static void *compile(const struct device_program *program, const void *key,
                     struct util_error *error)
{
    struct compiler_tesla_code *code = build(program, key, error);
    struct nouveau_shader *shader = code ? malloc(sizeof(*shader)) : NULL;
    if (!shader) {
        compiler_tesla_destroy(code);
        return NULL;
    }
    util_debug(UTIL_DEBUG_VARIANTS, "%s shader: %u instructions, %u registers",
               compiler_stage_names[code->stage], code->instructions, code->registers);
    *shader = (struct nouveau_shader){code, ++drm_device(program->device)->versions};
    return shader;
}

static enum device_result check(struct device_program *program, struct util_text *log)
{
    static const enum compiler_stage order[] = {COMPILER_VERTEX, COMPILER_GEOMETRY,
                                                COMPILER_FRAGMENT, COMPILER_COMPUTE};
    static const struct device_pipeline_state usual = {0};
    const struct nouveau_shader *producer = NULL;
    for (size_t i = 0; i < UTIL_COUNT(order); i++) {
        if (!program->source->stages[order[i]])
            continue;
        const struct device_variant *variant = device_program_compile(program, order[i], &usual);
        enum device_result result = device_variant_check(variant, log);
        if (result != DEVICE_OK)
            return result;
        const struct nouveau_shader *shader = variant->code;
        struct compiler_tesla_linkage linkage;
        if (producer && !compiler_tesla_link(producer->code, shader->code, &linkage)) {
            util_text_printf(
                log, "error: the program does not fit: more than %d words pass between stages\n",
                COMPILER_TESLA_SLOTS);
            return DEVICE_DOES_NOT_FIT;
        }
        producer = shader;
    }
    return DEVICE_OK;
}

const struct device_compiler_impl nouveau_compiler_impl = {sizeof(struct compiler_tesla_key),
                                                           make_key, compile, destroy, check};
