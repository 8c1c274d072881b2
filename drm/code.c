/* What every family does with its shaders' variants. */
#include "drm/family.h"

#include <string.h>

struct compiler_variant_key drm_variant_key(const struct device_pipeline_state *state, bool half)
{
    struct compiler_variant_key key = {
        .half = half, .flat = state->flat, .two_side = state->two_side};
    memcpy(key.clamp, state->clamp, sizeof(key.clamp));
    return key;
}

struct drm_memory *drm_code_create(const struct device_program *program, const void *code,
                                   size_t size, size_t spare)
{
    struct drm_memory *memory =
        drm_memory_create(drm_device(program->device), size + spare, DRM_KIND_CODE, 0);
    if (memory) {
        memcpy(memory->bytes, code, size);
        memset(memory->bytes + size, 0, spare);
    }
    return memory;
}
