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

static void add_setting(struct msm_settings *settings, uint32_t offset, uint32_t value)
{
    assert(settings->count < MSM_MOST_SETTINGS);
    settings->items[settings->count++] = (struct msm_setting){offset, value};
}

/* There must be room for two words. */
static inline void put(struct msm_stream *stream, uint32_t offset, uint32_t value)
{
    struct msm_knowledge *known = &stream->known;
    uint32_t *words = stream->words, count = stream->count;
    if (offset == known->next_offset && count == known->end) {
        words[known->header] += msm_register_packet(0, 2);
    } else {
        known->header = count;
        words[count++] = msm_register_packet(offset, 1);
    }
    words[count++] = value;
    stream->count = known->end = count;
    known->next_offset = offset + 1;
}

static inline void remember(struct msm_stream *stream, uint32_t index, uint32_t value)
{
    stream->known.registers[index / 64] |= UINT64_C(1) << index % 64;
    stream->values[index] = value;
}

static __attribute__((noinline)) void write_with_care(struct msm_stream *stream, uint32_t offset,
                                                      uint32_t value)
{
    if (!offset)
        return;
    if (stream->settings)
        return add_setting(stream->settings, offset, value);
    if (offset - MSM_CONTEXT_REGISTERS < MSM_CONTEXT_REGISTER_COUNT)
        remember(stream, offset - MSM_CONTEXT_REGISTERS, value);
    else
        msm_wait_for_idle(stream);
    if (msm_append(stream, 2) == stream->overflow)
        return;
    stream->count -= 2;
    put(stream, offset, value);
}

static UTIL_ALWAYS_INLINE void write_register(struct msm_stream *stream, uint32_t offset,
                                              uint32_t value)
{
    /* A stream that fills settings has no capacity. */
    uint32_t index = offset - MSM_CONTEXT_REGISTERS;
    if (index >= MSM_CONTEXT_REGISTER_COUNT || stream->count + 2 > stream->capacity)
        return write_with_care(stream, offset, value);
    remember(stream, index, value);
    put(stream, offset, value);
}

void msm_write(struct msm_stream *stream, uint32_t offset, uint32_t value)
{
    write_register(stream, offset, value);
}

/* Most of a pipeline's settings are those of the one before, and in the same places. Programs go
 * round a few pipelines, so the differences are remembered. */
void msm_apply(struct msm_stream *stream, const struct msm_settings *settings)
{
    uint64_t from = stream->known.applied_name, to = settings->name;
    struct msm_transition *transition = &stream->transitions[(5 * from + to) % MSM_TRANSITIONS];
    if (transition->from != from || transition->to != to) {
        transition->from = from;
        transition->to = to;
        transition->count = 0;
        for (uint32_t i = 0; i < settings->count; i++)
            if (i >= stream->known.applied_count ||
                memcmp(&stream->applied[i], &settings->items[i], sizeof(*settings->items)) != 0)
                transition->differing[transition->count++] = (uint8_t)i;
    }
    for (uint32_t i = 0; i < transition->count; i++) {
        struct msm_setting setting = settings->items[transition->differing[i]];
        stream->applied[transition->differing[i]] = setting;
        if (!msm_holds(stream, setting.offset, setting.value))
            write_register(stream, setting.offset, setting.value);
    }
    stream->known.applied_name = to;
    stream->known.applied_count = settings->count;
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
