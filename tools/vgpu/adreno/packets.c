/* Splits command streams into packets, for the simulator and for the decoder. */
#include "tools/vgpu/adreno/adreno.h"

/* The kernel's ring calls the submit's streams, and the hardware has one level more. */
#define MAX_DEPTH 2

static void walk(struct adreno *gpu, const struct adreno_visitor *visitor, uint32_t address,
                 uint32_t length, unsigned depth)
{
    enum msm_generation generation = gpu->generation;
    if (depth > MAX_DEPTH)
        adreno_fail(gpu, "a stream that was called calls another");
    if (address % 4)
        adreno_fail(gpu, "the command stream at 0x%08x is not aligned", address);
    const uint32_t *words =
        vgpu_memory(gpu->job, address, 4 * (uint64_t)length, VGPU_READ, "command stream");
    for (uint32_t at = 0; at < length;) {
        vgpu_watch(gpu->job);
        gpu->submit.packet_address = address + 4 * at;
        uint32_t header = gpu->submit.packet_header = words[at++];
        uint32_t type = msm_unpack(generation, MSM_PACKET_TYPE, header);
        uint32_t count = msm_unpack(generation, MSM_PACKET_COUNT, header) + 1;
        if (header == MSM_FILLER_PACKET)
            continue;
        if (type == 1 || type == 2 || (type == 3 && (header & 0xff)))
            adreno_fail(gpu, "0x%08x is not a packet's header", header);
        if (count > length - at)
            adreno_fail(gpu, "the packet is longer than the rest of its stream");
        const uint32_t *body = words + at;
        at += count;
        if (type == 0) {
            uint32_t offset = msm_unpack(generation, MSM_PACKET_REGISTER, header);
            uint32_t step = !msm_unpack(generation, MSM_PACKET_SAME_REGISTER, header);
            for (uint32_t i = 0; i < count; i++)
                visitor->write(gpu, offset + i * step, body[i], visitor->context);
            continue;
        }
        uint32_t opcode = msm_unpack(generation, MSM_PACKET_OPCODE, header);
        visitor->command(gpu, opcode, body, count, visitor->context);
        if (count == 2 &&
            (opcode == MSM_CP_INDIRECT_BUFFER_PFE || opcode == MSM_CP_INDIRECT_BUFFER_PFD))
            walk(gpu, visitor, body[0], body[1], depth + 1);
    }
}

void adreno_walk(struct adreno *gpu, const struct adreno_visitor *visitor)
{
    const struct adreno_stream *streams = gpu->job->commands;
    for (size_t i = 0; i < gpu->job->commands_size / sizeof(*streams); i++)
        walk(gpu, visitor, streams[i].address, streams[i].words, 1);
}

static uint32_t unit_words(enum msm_generation generation, enum adreno_table table)
{
    static const uint8_t words[ADRENO_TABLES][MSM_GENERATIONS] = {[ADRENO_CODE] = {8, 32},
                                                                  [ADRENO_CONSTANTS] = {2, 4},
                                                                  [ADRENO_SAMPLERS] = {2, 2},
                                                                  [ADRENO_TEXTURES] = {4, 8},
                                                                  [ADRENO_LEVELS] = {1, 1}};
    return words[table][generation];
}

struct adreno_load adreno_parse_load(struct adreno *gpu, const uint32_t *words, uint32_t count)
{
    enum msm_generation generation = gpu->generation;
    if (count < 2)
        adreno_fail(gpu, "the packet has a wrong length");
    adreno_inspect(gpu, MSM_LOAD_STATE_0, words[0]);
    adreno_inspect(gpu, MSM_LOAD_STATE_1, words[1]);
    uint32_t block = msm_unpack(generation, MSM_LOAD_STATE_0_BLOCK, words[0]);
    bool constants = msm_unpack(generation, MSM_LOAD_STATE_1_TYPE, words[1]) == MSM_STATE_CONSTANTS;
    bool a3xx = generation == MSM_A3XX;
    struct adreno_load load = {
        .stage = block & (a3xx ? MSM_A3XX_BLOCK_FS_TEX : MSM_A4XX_BLOCK_FS_TEX) ? MSM_FRAGMENT_STAGE
                                                                                : MSM_VERTEX_STAGE};
    if (block >= (a3xx ? MSM_A3XX_BLOCK_VS_SHADER : MSM_A4XX_BLOCK_VS_SHADER))
        load.table = constants ? ADRENO_CONSTANTS : ADRENO_CODE;
    else if (block == MSM_A3XX_BLOCK_VS_MIPADDR || block == MSM_A3XX_BLOCK_FS_MIPADDR)
        load.table = ADRENO_LEVELS;
    else
        load.table = constants ? ADRENO_TEXTURES : ADRENO_SAMPLERS;

    load.unit = unit_words(generation, load.table);
    load.first = load.unit * msm_unpack(generation, MSM_LOAD_STATE_0_DST_OFF, words[0]);
    load.count = load.unit * msm_unpack(generation, MSM_LOAD_STATE_0_NUM_UNIT, words[0]);
    bool indirect = msm_unpack(generation, MSM_LOAD_STATE_0_INDIRECT, words[0]);
    if (count != 2 + (indirect ? 0 : load.count))
        adreno_fail(gpu, "the packet's length does not match its %u units", load.count / load.unit);
    if (load.first + load.count > ADRENO_TABLE_WORDS)
        adreno_fail(gpu, "the state is loaded past the end of its memory");
    load.data = !indirect ? words + 2
                          : vgpu_memory(gpu->job,
                                        msm_unpack(generation, MSM_LOAD_STATE_1_ADDRESS, words[1]),
                                        4 * load.count, VGPU_READ, "state to load");
    return load;
}

bool adreno_code_is_buffered(struct adreno *gpu, enum msm_stage stage)
{
    return adreno_field_at(gpu,
                           gpu->generation == MSM_A3XX ? MSM_SP_CTRL0_BUFFERED
                                                       : MSM_HLSQ_STAGE_CONTROL_INSTRLENGTH,
                           stage);
}

const uint32_t *adreno_code(struct adreno *gpu, enum msm_stage stage, bool buffered, size_t *count)
{
    uint64_t words = (uint64_t)adreno_register(gpu, MSM_SP_LENGTH, stage) *
                     unit_words(gpu->generation, ADRENO_CODE);
    *count = words / 2;
    if (buffered)
        return adreno_loaded(gpu, ADRENO_CODE, stage, 0, (uint32_t)UTIL_MIN(words, UINT32_MAX));
    uint32_t address = adreno_register(gpu, MSM_SP_OBJ_START, stage);
    if (address % 32)
        adreno_fail(gpu, "the shader at 0x%08x is not aligned", address);
    return vgpu_memory(gpu->job, address, 4 * words, VGPU_READ, "shader");
}
