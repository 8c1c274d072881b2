#include "drm/nouveau/description.h"

const struct nouveau_method_layout nouveau_methods[NOUVEAU_METHOD_COUNT] = {
#define METHOD(engine, name, offset, count, stride, chipset, zero)                                 \
    {offset, stride, NOUVEAU_ENGINE_##engine, count, chipset, zero},
#define FIELD(...)
#include "drm/nouveau/methods.def"
#undef METHOD
#undef FIELD
};

#define METHOD(...)

const struct util_field nouveau_fields[NOUVEAU_FIELD_COUNT] = {
#define BITS(record, name, word, low, high) {32 * (word) + (low), (high) - (low) + 1, 0, 0, 0},
#define FIELD(engine, method, name, low, high) BITS(method, name, 0, low, high)
#include "drm/nouveau/methods.def"

#include "drm/nouveau/descriptors.def"
#undef BITS
#undef FIELD
};

const uint16_t nouveau_field_owners[NOUVEAU_FIELD_COUNT] = {
#define BITS(...) NOUVEAU_METHOD_COUNT,
#define FIELD(engine, method, ...) NOUVEAU_##engine##_##method,
#include "drm/nouveau/methods.def"

#include "drm/nouveau/descriptors.def"
};

struct nouveau_block nouveau_level_block(struct nouveau_block first, uint32_t height,
                                         uint32_t depth)
{
    while (1u << first.rows > NOUVEAU_GROUP_ROWS && 1u << (first.rows - 1) >= height)
        first.rows--;
    while (first.slices && 1u << (first.slices - 1) >= depth)
        first.slices--;
    return first;
}

uint64_t nouveau_tiled_size(struct nouveau_block block, uint32_t pitch, uint32_t height,
                            uint32_t depth)
{
    return UTIL_ALIGN((uint64_t)pitch, NOUVEAU_GROUP_BYTES) *
           UTIL_ALIGN((uint64_t)height, 1u << block.rows) *
           UTIL_ALIGN((uint64_t)depth, 1u << block.slices);
}
