#include "drm/msm/stream.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

void msm_stream_reset(struct msm_stream *stream, enum msm_generation generation)
{
    stream->generation = generation;
    stream->count = 0;
    stream->failed = false;
    stream->known = (struct msm_knowledge){0};
}

void msm_stream_finish(struct msm_stream *stream)
{
    free(stream->words);
}

uint32_t *msm_grow(struct msm_stream *stream, uint32_t count)
{
    size_t capacity = 2 * ((size_t)stream->count + MSM_LARGEST_PACKET);
    uint32_t *words = stream->failed ? NULL : realloc(stream->words, capacity * sizeof(*words));
    if (!words) {
        stream->failed = true;
        return stream->overflow;
    }
    stream->words = words;
    stream->capacity = (uint32_t)capacity;
    stream->count += count;
    return words + stream->count - count;
}

void msm_write(struct msm_stream *stream, uint32_t offset, uint32_t value)
{
    struct msm_knowledge *known = &stream->known;
    if (!offset)
        return;
    if (stream->settings) {
        struct msm_settings *settings = stream->settings;
        assert(settings->count < MSM_MOST_SETTINGS);
        settings->offsets[settings->count] = (uint16_t)offset;
        settings->values[settings->count++] = value;
        return;
    }
    uint32_t index = offset - MSM_CONTEXT_REGISTERS;
    if (index < MSM_CONTEXT_REGISTER_COUNT) {
        known->registers[index / 64] |= UINT64_C(1) << index % 64;
        stream->values[index] = value;
    } else {
        msm_wait_for_idle(stream);
    }
    if (offset != known->next_offset || stream->count != known->end) {
        known->header = stream->count;
        msm_append(stream, 1);
    }
    *msm_append(stream, 1) = value;
    uint32_t count = stream->count - known->header - 1;
    if (!stream->failed)
        stream->words[known->header] = msm_register_packet(offset + 1 - count, count);
    known->end = stream->count;
    known->next_offset = offset + 1;
}

void msm_apply(struct msm_stream *stream, const struct msm_settings *settings)
{
    for (uint32_t i = 0; i < settings->count; i++)
        msm_set(stream, settings->offsets[i], settings->values[i]);
}

void msm_wait_for_idle(struct msm_stream *stream)
{
    if (!stream->known.idle)
        COMMAND(WAIT_FOR_IDLE, 0);
    stream->known.idle = true;
}

void msm_event(struct msm_stream *stream, enum msm_value event)
{
    COMMAND(EVENT_WRITE, event);
    stream->known.idle = false;
}

void msm_call(struct msm_stream *stream, uint64_t address, uint32_t count)
{
    COMMAND(INDIRECT_BUFFER_PFE, (uint32_t)address, count);
    *msm_append(stream, 1) = MSM_FILLER_PACKET;
    stream->known = (struct msm_knowledge){0};
}

uint32_t *msm_load_state(struct msm_stream *stream, enum msm_value block, enum msm_value type,
                         uint32_t first_unit, uint32_t units, uint32_t count)
{
    uint32_t *packet = msm_append(stream, 3 + count);
    packet[0] = msm_command_packet(MSM_CP_LOAD_STATE, 2 + count);
    packet[1] = PACK(LOAD_STATE_0_DST_OFF, first_unit) | PACK(LOAD_STATE_0_BLOCK, block) |
                PACK(LOAD_STATE_0_NUM_UNIT, units);
    packet[2] = PACK(LOAD_STATE_1_TYPE, type);
    return packet + 3;
}

void msm_end_block(struct msm_stream *stream, enum msm_block block, uint32_t start)
{
    uint32_t count = stream->count - start;
    if (!stream->failed && count == stream->known.blocks[block].count &&
        !memcmp(stream->words + start, stream->words + stream->known.blocks[block].start,
                count * sizeof(uint32_t))) {
        stream->count = start;
    } else {
        stream->known.blocks[block].start = start;
        stream->known.blocks[block].count = count;
    }
}
