/*
 * A PM4 command stream that knows what its registers hold, and leaves out writes that would change
 * nothing. Running out of memory sets `failed`, after which it takes words and keeps none.
 */
#pragma once

#include "device/device.h"
#include "drm/msm/description.h"

#include <string.h>

enum {
    MSM_CONTEXT_REGISTER_COUNT = 0x400,
    MSM_LARGEST_PACKET = 1100, /* a stage's constants, with their header */
    MSM_MOST_SETTINGS = 160,
    MSM_TRANSITIONS = 32,
};

/* Register values that are worked out once and set many times. */
struct msm_settings {
    uint64_t name; /* unique, and not 0 */
    uint32_t count;
    struct msm_setting {
        uint32_t offset, value;
    } items[MSM_MOST_SETTINGS];
};

/* Runs of packets that are left out if they repeat the last of their kind. */
enum msm_block { MSM_CONSTANT_BLOCK, MSM_TEXTURE_BLOCK = MSM_STAGES, MSM_BLOCKS = 2 * MSM_STAGES };

struct msm_stream {
    enum msm_generation generation;
    struct msm_settings *settings; /* if set, register writes go there, and nothing else is used */
    uint32_t *words;
    uint32_t count, capacity;
    bool failed;

    struct msm_knowledge {
        bool idle;            /* nothing was drawn since the last wait */
        uint32_t header, end; /* of the last register packet, which the next write may extend */
        uint32_t next_offset; /* the register that it would write next */
        uint64_t code[MSM_STAGES]; /* the addresses of the shaders that are loaded */
        struct {
            uint32_t start, count;
        } blocks[MSM_BLOCKS];
        /* What msm_emit_state() last set. Forget these after setting their registers otherwise. */
        struct msm_dynamic {
            struct device_dynamic_state state;
            uint32_t depth_format, stencil_test;
        } dynamic;
        uint64_t applied_name;
        uint32_t applied_count;
        uint32_t copied_constants; /* where the other stream has the vertex shader's */
        bool replaces_nothing;     /* VPC_VARYING_PS_REPL is all 0 */
        uint64_t registers[MSM_CONTEXT_REGISTER_COUNT / 64];
    } known;
    uint32_t values[MSM_CONTEXT_REGISTER_COUNT];
    struct msm_setting applied[MSM_MOST_SETTINGS];
    struct msm_transition {
        uint64_t from, to; /* names of settings */
        uint8_t count, differing[MSM_MOST_SETTINGS];
    } transitions[MSM_TRANSITIONS];
    uint32_t overflow[MSM_LARGEST_PACKET];
};

/* Empties it, and keeps its memory. */
void msm_stream_reset(struct msm_stream *stream, enum msm_generation generation);
void msm_stream_finish(struct msm_stream *stream);

uint32_t *msm_grow(struct msm_stream *stream, uint32_t count);

/* Room for at most MSM_LARGEST_PACKET words, valid until the next call. */
static inline uint32_t *msm_append(struct msm_stream *stream, uint32_t count)
{
    if (UTIL_UNLIKELY(stream->count + count > stream->capacity))
        return msm_grow(stream, count);
    stream->count += count;
    return stream->words + stream->count - count;
}

/* Writes whatever the register holds, after a wait if it needs one. Offset 0 is ignored. */
void msm_write(struct msm_stream *stream, uint32_t offset, uint32_t value);

static inline bool msm_holds(const struct msm_stream *stream, uint32_t offset, uint32_t value)
{
    uint32_t index = offset - MSM_CONTEXT_REGISTERS;
    return index < MSM_CONTEXT_REGISTER_COUNT &&
           stream->known.registers[index / 64] >> index % 64 & 1 && stream->values[index] == value;
}

static inline void msm_set(struct msm_stream *stream, uint32_t offset, uint32_t value)
{
    if (offset && !msm_holds(stream, offset, value))
        msm_write(stream, offset, value);
}

void msm_apply(struct msm_stream *stream, const struct msm_settings *settings);

static inline void msm_command(struct msm_stream *stream, enum msm_value opcode,
                               const uint32_t *words, uint32_t count)
{
    uint32_t *packet = msm_append(stream, 1 + count);
    packet[0] = msm_command_packet(opcode, count);
    memcpy(packet + 1, words, count * sizeof(*words));
}

void msm_wait_for_idle(struct msm_stream *stream);
void msm_event(struct msm_stream *stream, enum msm_value event);
/* Runs another stream, after which nothing is known. */
void msm_call(struct msm_stream *stream, uint64_t address, uint32_t count);

/* Takes back the packets from `start` on, if they are what this block was last time. */
void msm_end_block(struct msm_stream *stream, enum msm_block block, uint32_t start);

/* Shorthands, for functions that have a `stream`. */
#define IS_A3XX (stream->generation == MSM_A3XX)
#define PACK(field, value) msm_pack_named(stream->generation, MSM_##field, value)
#define FLAG(field) PACK(field, 1)
#define REAL(field, value) msm_pack_float(stream->generation, MSM_##field, value)
#define OFFSET(name, index) msm_offset(stream->generation, MSM_##name, index)
#define SET_AT(name, index, value) msm_set(stream, OFFSET(name, index), value)
#define SET(name, value) SET_AT(name, 0, value)
#define WRITE(name, value) msm_write(stream, OFFSET(name, 0), value)
#define COMMAND(opcode, ...)                                                                       \
    msm_command(stream, MSM_CP_##opcode, (const uint32_t[]){__VA_ARGS__},                          \
                sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

/* Starts CP_LOAD_STATE, and returns the room for its `count` words. */
static inline uint32_t *msm_load_state(struct msm_stream *stream, enum msm_value block,
                                       enum msm_value type, uint32_t first_unit, uint32_t units,
                                       uint32_t count)
{
    uint32_t *packet = msm_append(stream, 3 + count);
    packet[0] = msm_command_packet(MSM_CP_LOAD_STATE, 2 + count);
    packet[1] = PACK(LOAD_STATE_0_DST_OFF, first_unit) | PACK(LOAD_STATE_0_BLOCK, block) |
                PACK(LOAD_STATE_0_NUM_UNIT, units);
    packet[2] = PACK(LOAD_STATE_1_TYPE, type);
    return packet + 3;
}
