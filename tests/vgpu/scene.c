#include "tests/vgpu/scene.h"

#include <stdlib.h>

#define VERTEX_BYTES 16
#define RECTANGLE_START 3

struct scene scene;

void scene_words(const uint32_t *words, size_t count)
{
    assert_true(scene.length + count <= UTIL_COUNT(scene.memory[SCENE_COMMANDS]));
    memcpy(scene.memory[SCENE_COMMANDS] + scene.length, words, 4 * count);
    scene.length += count;
}

static enum msm_register omitted_register;

void scene_write(enum msm_register name, unsigned index, uint32_t value)
{
    uint32_t offset = msm_offset(scene.generation, name, index);
    if (offset && name != omitted_register)
        scene_words((uint32_t[]){msm_register_packet(offset, 1), scene.shadow[offset] = value}, 2);
}

void scene_set_at(enum msm_field field, unsigned index, uint32_t value)
{
    enum msm_generation generation = scene.generation;
    enum msm_register name = msm_field_owners[field];
    uint32_t word = scene.shadow[msm_offset(generation, name, index)];
    word ^= msm_pack(generation, field, msm_unpack(generation, field, word));
    scene_write(name, index, word | msm_pack(generation, field, value));
}

void scene_set(enum msm_field field, uint32_t value)
{
    scene_set_at(field, 0, value);
}

static void load(enum msm_stage stage, enum msm_value type, const void *data, unsigned words,
                 unsigned units)
{
    enum msm_generation generation = scene.generation;
    static const uint32_t blocks[][2] = {{MSM_A3XX_BLOCK_VS_SHADER, MSM_A3XX_BLOCK_FS_SHADER},
                                         {MSM_A4XX_BLOCK_VS_SHADER, MSM_A4XX_BLOCK_FS_SHADER}};
    scene_words(
        (uint32_t[]){msm_command_packet(MSM_CP_LOAD_STATE, 2 + words),
                     msm_pack(generation, MSM_LOAD_STATE_0_BLOCK, blocks[generation][stage]) |
                         msm_pack(generation, MSM_LOAD_STATE_0_NUM_UNIT, units),
                     msm_pack(generation, MSM_LOAD_STATE_1_TYPE, type)},
        3);
    scene_words(data, words);
}

void scene_shader(enum msm_stage stage, const struct ir3_instruction *code, size_t count)
{
    uint64_t words[16] = {0};
    unsigned units = scene.generation == MSM_A3XX ? 4 : 1;
    assemble(words, code, count);
    load(stage, MSM_STATE_SHADER, words, 2 * UTIL_COUNT(words), units);
    scene_write(MSM_SP_LENGTH, stage, units);
    scene_set_at(MSM_HLSQ_STAGE_CONTROL_INSTRLENGTH, stage, units);
    scene_set_at(MSM_HLSQ_STAGE_CONTROL_CONSTLENGTH, stage, 1);
    scene_set_at(MSM_SP_CTRL0_BUFFERED, stage, true);
    scene_set_at(MSM_SP_CTRL0_FULLREGFOOTPRINT, stage, 2);
}

void scene_pass(enum msm_value pass)
{
    SCENE_COMMAND(MSM_CP_WAIT_FOR_IDLE, 0);
    scene_set(MSM_GRAS_SC_CONTROL_RENDER_MODE, pass);
    scene_set(MSM_RB_MODE_CONTROL_RENDER_MODE, pass);
    scene_set(MSM_RB_RENDER_CONTROL_BINNING_PASS, pass == MSM_PASS_TILING);
    scene_set(MSM_SP_SP_CTRL_BINNING, pass == MSM_PASS_TILING);
    scene_set(MSM_RB_LRZ_VSC_CONTROL_BINNING_ENABLE, pass == MSM_PASS_TILING);
    scene_set(MSM_VSC_BIN_CONTROL_BINNING_ENABLE, pass == MSM_PASS_TILING);
}

void scene_select_bin(unsigned bin)
{
    scene_set(MSM_RB_WINDOW_OFFSET_X, bin * SCENE_BIN);
    scene_set(MSM_GRAS_SC_SCREEN_SCISSOR_TL_X, bin * SCENE_BIN);
    scene_set(MSM_GRAS_SC_SCREEN_SCISSOR_BR_X, (bin + 1) * SCENE_BIN - 1);
    scene_set(MSM_PC_VSTREAM_CONTROL_N, bin);
    SCENE_COMMAND(MSM_CP_SET_BIN, 0, msm_pack(scene.generation, MSM_SET_BIN_X, bin * SCENE_BIN), 0);
}

void scene_invalidate(void)
{
    SCENE_COMMAND(MSM_CP_WAIT_FOR_IDLE, 0);
    scene_set(MSM_UCHE_INVALIDATE1_INVALIDATE, true);
    scene_set(MSM_UCHE_INVALIDATE1_ENTIRE_CACHE, true);
}

void scene_draw(enum msm_value primitive, uint32_t count, bool use_visibility)
{
    enum msm_generation generation = scene.generation;
    uint32_t initiator = msm_pack(generation, MSM_DRAW_PRIM_TYPE, primitive) |
                         msm_pack(generation, MSM_DRAW_SOURCE_SELECT, MSM_SOURCE_AUTO_INDEX) |
                         msm_pack(generation, MSM_DRAW_USE_VISIBILITY, use_visibility);
    if (generation == MSM_A3XX)
        SCENE_COMMAND(MSM_CP_DRAW_INDX, 0, initiator, count);
    else
        SCENE_COMMAND(MSM_CP_DRAW_INDX_OFFSET, initiator, 1, count);
}

void scene_resolve(void)
{
    scene_pass(MSM_PASS_RESOLVE);
    scene_write(MSM_VFD_INDEX_OFFSET, 0, RECTANGLE_START);
    scene_draw(MSM_PRIMITIVE_RECTLIST, 2, false);
    scene_write(MSM_VFD_INDEX_OFFSET, 0, 0);
    scene_pass(MSM_PASS_RENDERING);
}

static void set_geometry(void)
{
    static const float vertices[][4] = {
        {-1, -1, 0, 1}, {0, -1, 0, 1}, {-1, 1, 0, 1}, {-1, -1, 0, 1}, {1, 1, 0, 1}};
    static const float sizes[3] = {SCENE_BIN, SCENE_BIN / 2.0f, 0.5f};
    enum msm_generation generation = scene.generation;
    memcpy(scene.memory[SCENE_VERTICES], vertices, sizeof(vertices));
    scene_set(MSM_VFD_CONTROL_0_STRMDECINSTRCNT, 1);
    scene_set(MSM_VFD_CONTROL_0_STRMFETCHINSTRCNT, 1);
    scene_set(MSM_VFD_FETCH_FETCHSIZE, VERTEX_BYTES - 1);
    scene_set(MSM_VFD_FETCH_BUFSTRIDE, VERTEX_BYTES);
    scene_write(MSM_VFD_FETCH_ADDRESS, 0, SCENE_ADDRESS(SCENE_VERTICES));
    scene_write(MSM_VFD_FETCH_SIZE, 0, UINT32_MAX);
    scene_write(MSM_VFD_INDEX_MAX, 0, UINT32_MAX);
    scene_set(MSM_VFD_DECODE_FORMAT,
              msm_formats[MSM_FORMAT_32_32_32_32_FLOAT][MSM_AS_VERTEX][generation]);
    scene_set(MSM_VFD_DECODE_REGID, 0);
    scene_set(MSM_VFD_DECODE_WRITEMASK, 15);
    scene_set(MSM_VFD_DECODE_CONSTFILL, true);
    scene_set(MSM_VFD_DECODE_SHIFTCNT, VERTEX_BYTES);
    scene_set(MSM_SP_VS_PARAM_POSREGID, 0);
    for (unsigned i = 0; i < 3; i++) {
        float offset = sizes[i] - (generation == MSM_A3XX && i < 2 ? 0.5f : 0);
        scene_write(MSM_GRAS_CL_VPORT_SCALE, i, (union vgpu_value){.f = sizes[i]}.u);
        scene_write(MSM_GRAS_CL_VPORT_OFFSET, i, (union vgpu_value){.f = offset}.u);
    }
    scene_set(MSM_GRAS_SC_WINDOW_SCISSOR_BR_X, 2 * SCENE_BIN - 1);
    scene_set(MSM_GRAS_SC_WINDOW_SCISSOR_BR_Y, SCENE_BIN - 1);
    scene_set(MSM_GRAS_SC_SCREEN_SCISSOR_BR_X, SCENE_BIN - 1);
    scene_set(MSM_GRAS_SC_SCREEN_SCISSOR_BR_Y, SCENE_BIN - 1);
}

static void set_targets(void)
{
    uint32_t format = msm_formats[MSM_FORMAT_8_8_8_8_UNORM][MSM_AS_COLOR][scene.generation];
    scene_set(MSM_SP_FS_MRT_REGID, 0);
    scene_set(MSM_SP_FS_OUTPUT_MRT, scene.generation == MSM_A4XX);
    scene_set(MSM_RB_FS_OUTPUT_REG_MRT, 1);
    scene_write(MSM_RB_RENDER_COMPONENTS, 0, 15);
    scene_set(MSM_RB_MRT_CONTROL_COMPONENT_ENABLE, 15);
    scene_set(MSM_RB_MRT_CONTROL_ROP_CODE, MSM_ROP_COPY);
    scene_set(MSM_RB_MRT_BUF_INFO_FORMAT, format);
    scene_set(MSM_RB_MRT_BUF_INFO_TILE_MODE, MSM_TILE_32X32);
    scene_set(MSM_RB_MRT_BUF_INFO_PITCH, 4 * SCENE_BIN);
    scene_set(MSM_RB_DEPTH_INFO_FORMAT,
              scene.generation == MSM_A3XX ? MSM_A3XX_DEPTH_24_8 : MSM_A4XX_DEPTH_24_8);
    scene_set(MSM_GRAS_DEPTH_CONTROL_FORMAT, MSM_A4XX_DEPTH_24_8);
    scene_set(MSM_RB_DEPTH_INFO_BASE, 2 * ADRENO_GMEM_PAGE);
    scene_set(MSM_RB_DEPTH_PITCH_PITCH, 4 * SCENE_BIN);
    scene_set(MSM_RB_RENDER_CONTROL_BIN_WIDTH, SCENE_BIN);
    scene_set(MSM_RB_MODE_CONTROL_WIDTH, SCENE_BIN);
    scene_set(MSM_RB_COPY_CONTROL_MODE, MSM_COPY_RESOLVE);
    scene_set(MSM_RB_COPY_DEST_BASE_ADDRESS, SCENE_ADDRESS(SCENE_IMAGE));
    scene_set(MSM_RB_COPY_DEST_PITCH_PITCH, SCENE_PITCH);
    scene_set(MSM_RB_COPY_DEST_INFO_FORMAT, format);
    scene_set(MSM_RB_COPY_DEST_INFO_COMPONENT_ENABLE, 15);

    scene_set(MSM_VSC_BIN_SIZE_WIDTH, SCENE_BIN);
    scene_set(MSM_VSC_BIN_SIZE_HEIGHT, SCENE_BIN);
    scene_set(MSM_VSC_PIPE_CONFIG_W, 2);
    scene_set(MSM_VSC_PIPE_CONFIG_H, 1);
    scene_set(MSM_PC_VSTREAM_CONTROL_SIZE, 2);
    scene_write(MSM_VSC_PIPE_DATA_ADDRESS, 0, SCENE_ADDRESS(SCENE_STREAM));
    scene_write(MSM_VSC_PIPE_DATA_LENGTH, 0, SCENE_BUFFER_SIZE);
    scene_write(MSM_VSC_SIZE_ADDRESS, 0, SCENE_ADDRESS(SCENE_SIZES));
}

/* Every field is 0, but that none names a register. */
static void clear_registers(void)
{
    for (unsigned name = 0; name < MSM_REGISTER_COUNT; name++) {
        enum msm_field field, end;
        uint32_t value = 0;
        for (adreno_fields_of(name, &field, &end); field < end; field++)
            if (msm_fields[field][scene.generation].type == MSM_IS_REGID)
                value |= msm_pack(scene.generation, field, IR3_NO_REGISTER);
        for (unsigned i = 0; msm_offset(scene.generation, name, i); i++)
            scene_write(name, i, value);
    }
}

void scene_begin(const char *model, enum msm_register omitted)
{
    static const float green[4] = {0, 1, 0, 1};
    if (scene.job.gpu)
        scene.job.model->family->finish(scene.job.model, scene.job.gpu);
    vgpu_job_finish(&scene.job);
    free(scene.job.gpu);
    memset(&scene, 0, sizeof(scene));
    scene.job = (struct vgpu_job){.model = vgpu_model_named(model),
                                  .gpu = calloc(1, sizeof(struct adreno)),
                                  .bindings = scene.bindings,
                                  .binding_count = SCENE_BUFFERS};
    for (unsigned i = 0; i < SCENE_BUFFERS; i++)
        scene.bindings[i] = (struct vgpu_binding){SCENE_ADDRESS(i),
                                                  SCENE_BUFFER_SIZE,
                                                  (uint8_t *)scene.memory[i],
                                                  VGPU_READ | VGPU_WRITE,
                                                  {0}};
    scene.generation = ((const struct adreno_model *)scene.job.model->details)->generation;
    omitted_register = omitted;
    clear_registers();
    scene_invalidate();
    set_geometry();
    set_targets();
    scene_shader(MSM_VERTEX_STAGE, CODE(END));
    scene_shader(MSM_FRAGMENT_STAGE, CODE({IR3_MOV,
                                           R(0),
                                           {{.kind = IR3_CONSTANT, .increment = true}},
                                           .repeat = 3,
                                           .type = IR3_F32,
                                           .source_type = IR3_F32},
                                          END));
    load(MSM_FRAGMENT_STAGE, MSM_STATE_CONSTANTS, green, 4, scene.generation == MSM_A3XX ? 2 : 1);
}

const char *scene_run(void)
{
    static struct adreno_stream stream;
    stream = (struct adreno_stream){SCENE_ADDRESS(SCENE_COMMANDS), scene.length};
    scene.job.commands = &stream;
    scene.job.commands_size = sizeof(stream);
    return vgpu_job_execute(&scene.job, NULL) ? NULL : scene.job.violation;
}
