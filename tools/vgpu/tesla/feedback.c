/*
 * Transform feedback. STRMOUT_MAP gives each slot its word in a record, in which the words of the
 * buffers follow each other, each buffer's from a multiple of 4.
 */
#include "tools/vgpu/tesla/draw.h"

#define MAPPED 0x80

enum { ADDRESS_HIGH, ADDRESS_LOW, WORD_COUNT, BYTE_LIMIT, BUFFER_WORDS };

static uint32_t word_of(const struct tesla *gpu, unsigned buffer, unsigned which)
{
    return tesla_at(gpu, NOUVEAU_3D_STRMOUT_BUFFER, BUFFER_WORDS * buffer + which);
}

static uint32_t stride_of(const struct tesla *gpu, unsigned buffer)
{
    return tesla_field(gpu, NOUVEAU_3D_STRMOUT_CONTROL_INTERLEAVED)
               ? tesla_field(gpu, NOUVEAU_3D_STRMOUT_CONTROL_STRIDE)
               : 4 * word_of(gpu, buffer, WORD_COUNT);
}

static bool has_room(const struct tesla *gpu, unsigned buffer_count, unsigned vertex_count)
{
    const struct tesla_channel *channel = gpu->channel;
    if (!tesla_field(gpu, NOUVEAU_3D_STRMOUT_CONTROL_LIMIT_IN_BYTES))
        return channel->primitives_fed < tesla_get(gpu, NOUVEAU_3D_STRMOUT_PRIMITIVE_LIMIT);
    for (unsigned i = 0; i < buffer_count; i++)
        if (channel->feedback_offsets[i] + (uint64_t)vertex_count * stride_of(gpu, i) >
            word_of(gpu, i, BYTE_LIMIT))
            return false;
    return true;
}

static void write_vertex(struct tesla *gpu, unsigned buffer, uint32_t first_word,
                         const struct tesla_vertex *vertex)
{
    uint32_t *offset = &gpu->channel->feedback_offsets[buffer];
    uint32_t count = word_of(gpu, buffer, WORD_COUNT);
    uint32_t slots = tesla_get(gpu, gpu->draw->has_geometry ? NOUVEAU_3D_GP_RESULT_MAP_SIZE
                                                            : NOUVEAU_3D_RESULT_MAP_SIZE);
    uint64_t address =
        ((uint64_t)word_of(gpu, buffer, ADDRESS_HIGH) << 32 | word_of(gpu, buffer, ADDRESS_LOW)) +
        *offset;
    for (uint32_t slot = 0; slot < slots; slot++) {
        uint32_t entry = tesla_at(gpu, NOUVEAU_3D_STRMOUT_MAP, slot / 4) >> slot % 4 * 8 & 0xff;
        uint64_t word = entry - MAPPED - first_word;
        if (word < count)
            memcpy(vgpu_memory(gpu->job, address + 4 * word, 4, VGPU_WRITE, "feedback"),
                   &vertex->slots[slot], 4);
    }
    tesla_cache_write(gpu, address, stride_of(gpu, buffer));
    *offset += stride_of(gpu, buffer);
}

void tesla_feed_back(struct tesla *gpu, const struct tesla_primitive *primitive)
{
    unsigned count = tesla_field(gpu, NOUVEAU_3D_STRMOUT_CONTROL_INTERLEAVED)
                         ? 1
                         : tesla_field(gpu, NOUVEAU_3D_STRMOUT_CONTROL_SEPARATE);
    if (count > TESLA_FEEDBACK_BUFFERS)
        tesla_violation(gpu, "there are no %u buffers for feedback", count);
    if (!has_room(gpu, count, primitive->count))
        return;
    for (uint32_t buffer = 0, first_word = 0; buffer < count; buffer++) {
        for (unsigned i = 0; i < primitive->count; i++)
            write_vertex(gpu, buffer, first_word, primitive->corners[i]);
        first_word += UTIL_ALIGN(word_of(gpu, buffer, WORD_COUNT), 4);
    }
    gpu->channel->primitives_fed++;
    gpu->channel->statistics[TESLA_PRIMITIVES_FED]++;
}
