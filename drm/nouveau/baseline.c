/* What a channel is given once: its objects, and the state that no job changes. */
#include "drm/nouveau/nouveau.h"

enum { VIEWPORTS = 16, GLOBALS = 16 };

static uint32_t *bind_object(uint32_t *words, uint32_t subchannel)
{
    uint32_t place = PACK(PACKET_SUBCHANNEL, subchannel);
    PUT_TO(place | nouveau_offset(NOUVEAU_ANY_OBJECT, 0), subchannel);
    if (subchannel != NOUVEAU_SUBCHANNEL_COMPUTE)
        PUT_TO(place | nouveau_offset(NOUVEAU_ANY_DMA_NOTIFY, 0), NOUVEAU_HANDLE_NOTIFIER);
    return words;
}

static uint32_t *set_methods(uint32_t *words, uint32_t place, enum nouveau_method method,
                             uint32_t value)
{
    return nouveau_fill(words, place, value, nouveau_methods[method].count);
}

/* Gives one value to all elements of a method, which lie side by side. */
#define ALL(method, value) (words = set_methods(words, AT(method, 0), NOUVEAU_##method, value))

/* The object that is named for VRAM spans the channel's whole address space. */
static uint32_t *set_up_copies(uint32_t *words)
{
    words = bind_object(words, NOUVEAU_SUBCHANNEL_M2MF);
    ALL(M2MF_DMA_BUFFER, NOUVEAU_HANDLE_VRAM);
    words = bind_object(words, NOUVEAU_SUBCHANNEL_2D);
    ALL(2D_DMA, NOUVEAU_HANDLE_VRAM);
    PUT(2D_OPERATION, NOUVEAU_OPERATION_COPY);
    PUT(2D_CLIP_ENABLE, false);
    PUT(2D_COLOR_KEY_ENABLE, false);
    PUT(2D_SAFE_OVERLAP, true);
    PUT(2D_COND_MODE, NOUVEAU_COND_ALWAYS);
    return words;
}

static uint32_t *set_up_programs(uint32_t *words, const struct nouveau_device *device)
{
    static const uint32_t programs[] = {[COMPILER_VERTEX] = NOUVEAU_PROGRAM_VERTEX,
                                        [COMPILER_FRAGMENT] = NOUVEAU_PROGRAM_FRAGMENT,
                                        [COMPILER_GEOMETRY] = NOUVEAU_PROGRAM_GEOMETRY};
    PUT(3D_REG_MODE, NOUVEAU_REG_MODE_STRIPED);
    PUT(3D_UNKNOWN_1400, NOUVEAU_SETTING_UNKNOWN_1400);
    PUT(3D_WATCHDOG_TIMER, NOUVEAU_SETTING_WATCHDOG);
    /* Each stage's buffer has the stage's number. A size of 0 is the whole 64 KB. */
    for (uint32_t stage = 0; stage < NOUVEAU_BANKS; stage++) {
        PUT(3D_CB_DEF_ADDRESS,
            ADDRESS(device->constants->address + (uint64_t)stage * NOUVEAU_BANK_BYTES),
            PACK(3D_CB_DEF_SET_BUFFER, stage));
        PUT(3D_BIND_CB, FLAG(3D_BIND_CB_VALID) | PACK(3D_BIND_CB_PROGRAM, programs[stage]) |
                            PACK(3D_BIND_CB_BUFFER, stage));
    }
    ALL(3D_TEX_LIMITS, NOUVEAU_SETTING_TEX_LIMITS);
    PUT(3D_LINKED_TSC, false);
    if (device->chipset > 0xa0) {
        PUT(3D_FP_MULTISAMPLE, 0);
        PUT(3D_SAMPLE_SHADING, 1);
    }
    PUT(3D_STRMOUT_ENABLE, false);
    if (device->chipset < 0xa0)
        PUT(3D_STRMOUT_PRIMITIVE_LIMIT, 0);
    PUT(3D_STRMOUT_LATCH, true);
    return words;
}

static uint32_t *set_up_vertices(uint32_t *words, const struct nouveau_device *device)
{
    PUT(3D_RUNOUT_ADDRESS, ADDRESS(device->zeros->address));
    for (unsigned i = 0; i < COMPILER_MAX_ATTRIBUTES; i++)
        PUT_AT(3D_ARRAY_DIVISOR, i, 1);
    PUT(3D_RESTART_WITH_ARRAYS, true);
    PUT(3D_EDGEFLAG, true);
    if (device->chipset >= nouveau_methods[NOUVEAU_3D_VERTEX_ID_BASE].first_chipset)
        PUT(3D_VERTEX_ID_BASE, 0);
    return words;
}

/* The scissors do the clipping in x and y. Clears keep to the screen scissor. */
static uint32_t *set_up_rasterizer(uint32_t *words)
{
    for (unsigned i = 0; i < VIEWPORTS; i++) {
        PUT_AT(3D_VIEWPORT_HORIZ, i, PACK(3D_VIEWPORT_HORIZ_SIZE, NOUVEAU_MAX_SIZE),
               PACK(3D_VIEWPORT_VERT_SIZE, NOUVEAU_MAX_SIZE), 0, drm_float_bits(1));
        PUT_AT(3D_SCISSOR_ENABLE, i, true, PACK(3D_SCISSOR_HORIZ_MAX, NOUVEAU_MAX_SIZE),
               PACK(3D_SCISSOR_VERT_MAX, NOUVEAU_MAX_SIZE));
    }
    PUT(3D_VIEWPORT_ENABLE, true);
    PUT(3D_VOLUME_CLIP, 0);
    PUT(3D_NEAR_IS_ZERO, false);
    PUT(3D_CLIP_DISTANCE_ENABLE, 0);
    PUT(3D_CLEAR_FLAGS, FLAG(3D_CLEAR_FLAGS_IN_VIEWPORT));
    PUT(3D_SCREEN_Y_CONTROL, 0);
    PUT(3D_WINDOW_OFFSET, 0, 0);
    PUT(3D_CLIP_RECTS_ENABLE, false, 0);
    ALL(3D_CLIP_RECT, 0);
    PUT(3D_CLIPID_ENABLE, false);
    PUT(3D_LAYER, 0);
    PUT(3D_RASTERIZE_ENABLE, true);
    PUT(3D_PIXEL_CENTER_INTEGER, false);
    PUT(3D_SHADE_MODEL, NOUVEAU_SHADE_SMOOTH);
    PUT(3D_PROVOKING_LAST, true);
    PUT(3D_TWO_SIDE_ENABLE, false);
    PUT(3D_POLYGON_MODE, NOUVEAU_FILL_SOLID, NOUVEAU_FILL_SOLID);
    PUT(3D_POLYGON_SMOOTH, false);
    PUT(3D_POLYGON_STIPPLE_ENABLE, false);
    PUT(3D_OFFSET_ENABLE, false, false);
    PUT(3D_OFFSET_CLAMP, 0);
    PUT(3D_LINE_SMOOTH, false);
    PUT(3D_LINE_STIPPLE_ENABLE, false);
    PUT(3D_POINT_SIZE, drm_float_bits(1));
    PUT(3D_POINT_SPRITE_ENABLE, true);
    PUT(3D_POINT_SMOOTH, false);
    PUT(3D_POINT_RULES, 0);
    return words;
}

static uint32_t *set_up_targets(uint32_t *words, const struct nouveau_device *device)
{
    PUT(3D_ZETA_COMP_ENABLE, false);
    ALL(3D_RT_COMP_ENABLE, false);
    PUT(3D_ZCULL_REGION, NOUVEAU_SETTING_NO_ZCULL_REGION);
    PUT(3D_CSAA_ENABLE, false);
    PUT(3D_COLOR_CLAMP, 0);
    PUT(3D_ALPHA_ENABLE, false);
    PUT(3D_DEPTH_BOUNDS_ENABLE, false);
    PUT(3D_LOGIC_OP_ENABLE, false);
    PUT(3D_COLOR_MASK_COMMON, false);
    PUT(3D_BLEND_ENABLE_COMMON, false);
    ALL(3D_BLEND_ENABLE, false);
    PUT(3D_BLEND_SEPARATE_ALPHA, true);
    if (device->chipset > 0xa0)
        PUT(3D_BLEND_INDEPENDENT, false);
    return words;
}

static uint32_t *set_up_compute(uint32_t *words, const struct nouveau_device *device)
{
    words = bind_object(words, NOUVEAU_SUBCHANNEL_COMPUTE);
    PUT(COMPUTE_DMA_GLOBAL, NOUVEAU_HANDLE_VRAM);
    ALL(COMPUTE_DMA, NOUVEAU_HANDLE_VRAM);
    PUT(COMPUTE_UNKNOWN_0290, 1);
    PUT(COMPUTE_UNKNOWN_02A0, 1);
    PUT(COMPUTE_UNKNOWN_0384, NOUVEAU_SETTING_UNKNOWN_0384);
    PUT(COMPUTE_LANES32_ENABLE, true);
    PUT(COMPUTE_REG_MODE, NOUVEAU_REG_MODE_STRIPED);
    PUT(COMPUTE_WARP_ALLOCATION, NOUVEAU_WARPS_LOG, true, NOUVEAU_WARPS_LOG, true);
    PUT(COMPUTE_TEX_LIMITS, NOUVEAU_SETTING_TEX_LIMITS);
    PUT(COMPUTE_LINKED_TSC, false);
    PUT(COMPUTE_CB_DEF_ADDRESS,
        ADDRESS(device->constants->address + (uint64_t)COMPILER_FRAGMENT * NOUVEAU_BANK_BYTES),
        PACK(3D_CB_DEF_SET_BUFFER, COMPILER_FRAGMENT));
    for (unsigned i = 0; i < GLOBALS; i++)
        PUT_AT(COMPUTE_GLOBAL_ADDRESS_HIGH, i, 0, 0, 0, 0, NOUVEAU_GLOBAL_LINEAR);
    return words;
}

void nouveau_emit_baseline(struct nouveau_queue *queue)
{
    const struct nouveau_device *device = nouveau_device(queue->base.device);
    uint32_t *words = set_up_copies(nouveau_reserve(queue, 2 * NOUVEAU_ROOM));
    words = bind_object(words, NOUVEAU_SUBCHANNEL_3D);
    ALL(3D_DMA, NOUVEAU_HANDLE_VRAM);
    ALL(3D_DMA_COLOR, NOUVEAU_HANDLE_VRAM);
    PUT(3D_COND_MODE, NOUVEAU_COND_ALWAYS);
    PUT(3D_UNKNOWN_0FDC, 1);
    PUT(3D_UNKNOWN_19C0, 1);
    words = set_up_programs(words, device);
    words = set_up_vertices(words, device);
    words = set_up_rasterizer(words);
    words = set_up_targets(words, device);
    queue->cursor = set_up_compute(words, device);
}
