#include "tests/vgpu/tesla_scene.h"

#include "drm/nouveau/uapi.h"

#include <cmocka.h>

#define BUFFER_BYTES (1u << 18)
#define TIC_OFFSET 1024u
#define TSC_OFFSET 2048u
#define REGISTERS 8
#define RGBA8_TARGET 0xd5
#define FOUR_FLOATS 1
#define ONE 0x3f800000u
#define HALF_SIDE 0x41000000u

struct tesla_scene scene;

static uint32_t memory[SCENE_BUFFERS][BUFFER_BYTES / 4];
static struct tesla gpu;
static struct {
    struct nouveau_objects objects;
    struct nouveau_push push;
} submit;

uint32_t scene_address(enum scene_buffer buffer)
{
    return (buffer + 1) * 2 * BUFFER_BYTES;
}

uint32_t *scene_words(enum scene_buffer buffer)
{
    return memory[buffer];
}

uint32_t scene_field(enum nouveau_field field, uint32_t value)
{
    uint32_t words[2] = {0};
    util_field_set(nouveau_fields[field], words, value);
    return words[0];
}

void scene_raw(uint32_t word)
{
    memory[SCENE_STREAM][scene.words++] = word;
}

static void send_on(unsigned subchannel, uint32_t offset, uint32_t value)
{
    scene_raw(scene_field(NOUVEAU_PACKET_SUBCHANNEL, subchannel) |
              scene_field(NOUVEAU_PACKET_COUNT, 1) | offset);
    scene_raw(value);
}

/* An engine's subchannel and handle are its own number. */
void scene_send_at(enum nouveau_method method, unsigned index, uint32_t value)
{
    unsigned engine = nouveau_methods[method].engine;
    if (method != scene.omitted)
        send_on(engine ? engine : NOUVEAU_ENGINE_3D, nouveau_offset(method, index), value);
}

void scene_send(enum nouveau_method method, uint32_t value)
{
    scene_send_at(method, 0, value);
}

void scene_send_address(enum nouveau_method pair, uint32_t address)
{
    bool is_pair = nouveau_methods[pair].stride == 4;
    scene_send(pair, 0);
    scene_send_at(pair + !is_pair, is_pair, address);
}

void scene_program(enum tesla_stage stage, struct nv50_instruction *code, size_t count)
{
    uint32_t *words = memory[SCENE_CODE] + tesla_bindings_of(stage) * SCENE_SEGMENT_BYTES / 4;
    code[count - 1].parts[NV50_EXIT] = true;
    for (size_t i = 0; i < count; i++) {
        uint32_t *parts = code[i].parts;
        parts[NV50_CONDITION] = parts[NV50_CONDITION] ? parts[NV50_CONDITION] : NV50_ALWAYS;
        parts[NV50_LANES] = parts[NV50_LANES] ? parts[NV50_LANES] : NV50_ALL_LANES;
        assert_true(nv50_encode(&code[i], words + 2 * i));
    }
}

#define FROM_INPUT(i)                                                                              \
    OP(MOVE, [NV50_DEST] = (i), [NV50_DEST_IS_OUTPUT] = 1, [NV50_A] = (i), [NV50_A_IS_INPUT] = 1,  \
       [NV50_WIDE] = 1)
#define FROM_CONSTANT(i) OP(LOAD_CONSTANT, [NV50_DEST] = (i), [NV50_OFFSET] = (i))

static void send_programs(void)
{
    static const uint16_t segments[] = {NOUVEAU_3D_VP_ADDRESS, NOUVEAU_3D_GP_ADDRESS,
                                        NOUVEAU_3D_FP_ADDRESS};
    for (unsigned stage = 0; stage < UTIL_COUNT(segments); stage++)
        scene_send_address(segments[stage],
                           scene_address(SCENE_CODE) + stage * SCENE_SEGMENT_BYTES);
    SCENE_PROGRAM(TESLA_VERTEX, FROM_INPUT(0), FROM_INPUT(1), FROM_INPUT(2), FROM_INPUT(3));
    SCENE_PROGRAM(TESLA_FRAGMENT, FROM_CONSTANT(0), FROM_CONSTANT(1), FROM_CONSTANT(2),
                  FROM_CONSTANT(3));
    memcpy(memory[SCENE_TABLES], (float[]){0, 1, 0, 1}, 4 * sizeof(float));
    scene_send_address(NOUVEAU_3D_CB_DEF_ADDRESS, scene_address(SCENE_TABLES));
    scene_send(NOUVEAU_3D_CB_DEF_SET, scene_field(NOUVEAU_3D_CB_DEF_SET_SIZE, 256));
    scene_send(NOUVEAU_3D_BIND_CB,
               scene_field(NOUVEAU_3D_BIND_CB_VALID, true) |
                   scene_field(NOUVEAU_3D_BIND_CB_PROGRAM, NOUVEAU_PROGRAM_FRAGMENT));
    scene_send_address(NOUVEAU_3D_LOCAL_ADDRESS, scene_address(SCENE_LOCAL));
    scene_send_address(NOUVEAU_3D_STACK_ADDRESS, scene_address(SCENE_STACK));
}

static void send_state(void)
{
    static const uint16_t zeros[] = {NOUVEAU_3D_VP_START,
                                     NOUVEAU_3D_FP_START,
                                     NOUVEAU_3D_GP_START,
                                     NOUVEAU_3D_GP_ENABLE,
                                     NOUVEAU_3D_GP_VIEWPORT_ENABLE,
                                     NOUVEAU_3D_VP_BUILTINS,
                                     NOUVEAU_3D_FP_CONTROL,
                                     NOUVEAU_3D_SLOT_COLOR,
                                     NOUVEAU_3D_SLOT_CLIP,
                                     NOUVEAU_3D_SLOT_POINT_SIZE,
                                     NOUVEAU_3D_INTERPOLANTS,
                                     NOUVEAU_3D_NOPERSPECTIVE,
                                     NOUVEAU_3D_TWO_SIDE_ENABLE,
                                     NOUVEAU_3D_LAYER,
                                     NOUVEAU_3D_CLIP_RECTS_ENABLE,
                                     NOUVEAU_3D_SCREEN_Y_CONTROL,
                                     NOUVEAU_3D_DEPTH_BOUNDS_ENABLE,
                                     NOUVEAU_3D_POLYGON_STIPPLE_ENABLE,
                                     NOUVEAU_3D_WINDOW_OFFSET,
                                     NOUVEAU_3D_MULTISAMPLE_MODE,
                                     NOUVEAU_3D_MULTISAMPLE_ENABLE,
                                     NOUVEAU_3D_ZETA_ENABLE,
                                     NOUVEAU_3D_RT_ARRAY_MODE,
                                     NOUVEAU_3D_RT_LAYER_WORDS,
                                     NOUVEAU_3D_BLEND_ENABLE,
                                     NOUVEAU_3D_LOGIC_OP_ENABLE,
                                     NOUVEAU_3D_VOLUME_CLIP,
                                     NOUVEAU_3D_SCISSOR_ENABLE,
                                     NOUVEAU_3D_CULL_ENABLE,
                                     NOUVEAU_3D_OFFSET_ENABLE,
                                     NOUVEAU_3D_COLOR_CLAMP,
                                     NOUVEAU_3D_ALPHA_ENABLE,
                                     NOUVEAU_3D_DEPTH_NEAR,
                                     NOUVEAU_3D_DEPTH_FAR,
                                     NOUVEAU_3D_VIEWPORT,
                                     NOUVEAU_3D_VP_ATTRIBUTES,
                                     NOUVEAU_3D_LINKED_TSC,
                                     NOUVEAU_3D_TIC_LIMIT,
                                     NOUVEAU_3D_TSC_LIMIT,
                                     NOUVEAU_3D_LOCAL_SIZE_LOG,
                                     NOUVEAU_3D_STACK_SIZE_LOG,
                                     NOUVEAU_3D_VERTEX_FIRST};
    const uint32_t values[][3] = {
        {NOUVEAU_3D_COND_MODE, 0, NOUVEAU_COND_ALWAYS},
        {NOUVEAU_3D_RASTERIZE_ENABLE, 0, true},
        {NOUVEAU_3D_VP_REGISTERS, 0, REGISTERS},
        {NOUVEAU_3D_FP_REGISTERS, 0, REGISTERS},
        {NOUVEAU_3D_GP_REGISTERS, 0, REGISTERS},
        {NOUVEAU_3D_VP_RESULTS, 0, 4},
        {NOUVEAU_3D_FP_RESULTS, 0, 4},
        {NOUVEAU_3D_GP_RESULTS, 0, 4},
        {NOUVEAU_3D_RESULT_MAP_SIZE, 0, 4},
        {NOUVEAU_3D_RESULT_MAP, 0, 0x03020100},
        {NOUVEAU_3D_GP_RESULT_MAP_SIZE, 0, 4},
        {NOUVEAU_3D_GP_RESULT_MAP, 0, 0x03020100},
        {NOUVEAU_3D_VP_ATTRIBUTES, 0, 0xf},
        {NOUVEAU_3D_ATTRIBUTE, 0,
         scene_field(NOUVEAU_3D_ATTRIBUTE_LAYOUT, FOUR_FLOATS) |
             scene_field(NOUVEAU_3D_ATTRIBUTE_TYPE, NOUVEAU_TYPE_FLOAT)},
        {NOUVEAU_3D_ARRAY_FETCH, 0, scene_field(NOUVEAU_3D_ARRAY_FETCH_ENABLE, true) | 16},
        {NOUVEAU_3D_RT_CONTROL, 0, 1},
        {NOUVEAU_3D_RT_FORMAT, 0, RGBA8_TARGET},
        {NOUVEAU_3D_RT_TILE_MODE, 0, scene_field(NOUVEAU_TILE_MODE_Y, 2)},
        {NOUVEAU_3D_RT_HORIZ, 0, SCENE_SIDE},
        {NOUVEAU_3D_RT_VERT, 0, SCENE_SIDE},
        {NOUVEAU_3D_COLOR_MASK, 0, 0x1111},
        {NOUVEAU_3D_SCREEN_SCISSOR, 0, scene_field(NOUVEAU_3D_SCREEN_SCISSOR_SIZE, SCENE_SIDE)},
        {NOUVEAU_3D_SCREEN_SCISSOR, 1, scene_field(NOUVEAU_3D_SCREEN_SCISSOR_SIZE, SCENE_SIDE)},
        {NOUVEAU_3D_POLYGON_MODE, 0, NOUVEAU_FILL_SOLID},
        {NOUVEAU_3D_POLYGON_MODE, 1, NOUVEAU_FILL_SOLID},
        {NOUVEAU_3D_POINT_SIZE, 0, ONE},
        {NOUVEAU_3D_VIEWPORT_ENABLE, 0, true},
        {NOUVEAU_3D_VIEWPORT, 0, HALF_SIDE},
        {NOUVEAU_3D_VIEWPORT, 1, HALF_SIDE},
        {NOUVEAU_3D_VIEWPORT, 3, HALF_SIDE},
        {NOUVEAU_3D_VIEWPORT, 4, HALF_SIDE}};
    for (size_t i = 0; i < UTIL_COUNT(zeros); i++)
        for (unsigned index = 0; index < nouveau_methods[zeros[i]].count; index++)
            scene_send_at(zeros[i], index, 0);
    for (size_t i = 0; i < UTIL_COUNT(values); i++)
        scene_send_at(values[i][0], values[i][1], values[i][2]);
    scene_send_address(NOUVEAU_3D_RT_ADDRESS_HIGH, scene_address(SCENE_TARGET));
    scene_send_address(NOUVEAU_3D_ARRAY_START_HIGH, scene_address(SCENE_VERTICES));
    scene_send_address(NOUVEAU_3D_ARRAY_LIMIT_HIGH, UINT32_MAX);
    memcpy(memory[SCENE_VERTICES], (float[]){-1, -1, 0, 1, 3, -1, 0, 1, -1, 3, 0, 1},
           12 * sizeof(float));
}

void scene_end(void)
{
    if (scene.job.model)
        scene.job.model->family->finish(scene.job.model, &gpu);
    scene.job.model = NULL;
}

void scene_begin(const char *model, enum nouveau_method omitted)
{
    scene_end();
    memset(&gpu, 0, sizeof(gpu));
    memset(memory, 0, sizeof(memory));
    scene = (struct tesla_scene){.omitted = omitted,
                                 .job = {.model = vgpu_model_named(model),
                                         .gpu = &gpu,
                                         .commands = &submit,
                                         .commands_size = sizeof(submit),
                                         .bindings = scene.bindings,
                                         .binding_count = SCENE_BUFFERS}};
    for (unsigned i = 0; i < SCENE_BUFFERS; i++) {
        scene.bindings[i] = (struct vgpu_binding){
            scene_address(i), BUFFER_BYTES, (uint8_t *)memory[i], VGPU_READ | VGPU_WRITE, {0}};
        if (i == SCENE_TARGET || i == SCENE_IMAGE)
            scene.bindings[i].attributes[NOUVEAU_BUFFER_TILE_FLAGS] = NOUVEAU_GEM_TILE_LAYOUT_MASK;
    }
    const struct tesla_model *details = scene.job.model->details;
    const uint32_t classes[] = {0, NOUVEAU_CLASS_M2MF, NOUVEAU_CLASS_2D, details->class_3d,
                                details->class_compute};
    for (unsigned engine = NOUVEAU_ENGINE_M2MF; engine < NOUVEAU_ENGINES; engine++) {
        submit.objects.list[engine].handle = engine;
        submit.objects.list[engine].class = classes[engine];
        send_on(engine, nouveau_offset(NOUVEAU_ANY_OBJECT, 0), engine);
    }
    send_programs();
    send_state();
}

void scene_sample(uint32_t layout)
{
    const uint32_t fields[][2] = {{NOUVEAU_TIC_LAYOUT, layout},
                                  {NOUVEAU_TIC_TYPES, NOUVEAU_TYPE_UNORM * 01111},
                                  {NOUVEAU_TIC_SOURCES, 05432},
                                  {NOUVEAU_TIC_ADDRESS_LOW, scene_address(SCENE_IMAGE)},
                                  {NOUVEAU_TIC_TARGET, NOUVEAU_TARGET_2D},
                                  {NOUVEAU_TIC_TILE_Y, 2},
                                  {NOUVEAU_TIC_WIDTH, SCENE_SIDE},
                                  {NOUVEAU_TIC_HEIGHT, SCENE_SIDE}};
    for (size_t i = 0; i < UTIL_COUNT(fields); i++)
        util_field_set(nouveau_fields[fields[i][0]], memory[SCENE_TABLES] + TIC_OFFSET / 4,
                       fields[i][1]);
    scene_send_address(NOUVEAU_3D_TIC_ADDRESS, scene_address(SCENE_TABLES) + TIC_OFFSET);
    scene_send_address(NOUVEAU_3D_TSC_ADDRESS, scene_address(SCENE_TABLES) + TSC_OFFSET);
    scene_send_at(NOUVEAU_3D_BIND_TIC, TESLA_FRAGMENT, true);
    scene_send_at(NOUVEAU_3D_BIND_TSC, TESLA_FRAGMENT, true);
    /* The window's coordinates are those of the texel. */
    scene_send(NOUVEAU_3D_INTERPOLANTS, scene_field(NOUVEAU_3D_INTERPOLANTS_POSITION, 3));
    SCENE_PROGRAM(TESLA_FRAGMENT, OP(INTERPOLATE, [NV50_DEST] = 0),
                  OP(INTERPOLATE, [NV50_DEST] = 1, [NV50_OFFSET] = 1),
                  OP(SAMPLE, [NV50_LAST_ARGUMENT] = 1, [NV50_MASK] = 0xf));
}

void scene_draw(uint32_t primitive, uint32_t vertex_count)
{
    scene_send(NOUVEAU_3D_BEGIN, primitive);
    scene_send(NOUVEAU_3D_VERTEX_COUNT, vertex_count);
    scene_send(NOUVEAU_3D_END, 0);
}

void scene_launch(uint32_t blocks, uint32_t threads)
{
    const uint32_t values[][2] = {
        {NOUVEAU_COMPUTE_GLOBAL_LIMIT, 4095},
        {NOUVEAU_COMPUTE_GLOBAL_MODE, scene_field(NOUVEAU_COMPUTE_GLOBAL_MODE_LINEAR, true)},
        {NOUVEAU_COMPUTE_START, 0},
        {NOUVEAU_COMPUTE_REGISTERS, REGISTERS},
        {NOUVEAU_COMPUTE_SHARED_SIZE, 512},
        {NOUVEAU_COMPUTE_USER_PARAM_COUNT, 0},
        {NOUVEAU_COMPUTE_BLOCK_SIZE, scene_field(NOUVEAU_COMPUTE_BLOCK_SIZE_Y, 1) | threads},
        {NOUVEAU_COMPUTE_BLOCK_DEPTH, 1},
        {NOUVEAU_COMPUTE_BLOCK_ALLOCATION,
         scene_field(NOUVEAU_COMPUTE_BLOCK_ALLOCATION_BARRIERS, 1) | threads},
        {NOUVEAU_COMPUTE_BLOCK_LATCH, 1},
        {NOUVEAU_COMPUTE_GRID_SIZE, scene_field(NOUVEAU_COMPUTE_GRID_SIZE_Y, 1) | blocks},
        {NOUVEAU_COMPUTE_GRID_ID, 1},
        {NOUVEAU_COMPUTE_LAUNCH, 0}};
    scene_send_address(NOUVEAU_COMPUTE_GLOBAL_ADDRESS_HIGH, scene_address(SCENE_STORAGE));
    for (size_t i = 0; i < UTIL_COUNT(values); i++)
        scene_send(values[i][0], values[i][1]);
}

const char *scene_run(void)
{
    submit.push = (struct nouveau_push){scene_address(SCENE_STREAM), 4 * scene.words};
    scene.words = 0;
    vgpu_job_execute(&scene.job, NULL);
    vgpu_job_finish(&scene.job);
    return scene.job.violation;
}
