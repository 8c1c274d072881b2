/* Grids of a compute program. */
#include "drm/nouveau/nouveau.h"

enum {
    MOST_THREADS = 512,
    DEEPEST_BLOCK = 64,
    ALLOCATED_THREADS = 64, /* a block gets registers for whole pairs of warps */
    NV50_REGISTER_FILE = 8192,
    GLOBAL_ALIGNMENT = 256,
};

static bool fits(const struct nouveau_device *device, const struct compiler_tesla_code *code,
                 const uint32_t *block)
{
    if (block[0] > MOST_THREADS || block[1] > MOST_THREADS || block[2] > DEEPEST_BLOCK)
        return false;
    uint32_t threads = block[0] * block[1] * block[2];
    uint32_t registers = NV50_REGISTER_FILE * (device->chipset < 0xa0 ? 1 : 2);
    return threads <= MOST_THREADS &&
           UTIL_ALIGN(threads, ALLOCATED_THREADS) * code->registers <= registers;
}

static void emit_buffers(struct nouveau_queue *queue, const struct drm_draw_call *call,
                         const struct compiler_tesla_code *code, const struct drm_span *buffers)
{
    uint32_t sizes[DEVICE_MAX_STORAGE_BUFFERS];
    for (unsigned i = 0; i < DEVICE_MAX_STORAGE_BUFFERS; i++)
        sizes[i] = (uint32_t)buffers[i].size;
    /* One that is missing gets memory all the same. */
    struct drm_span spare = drm_allocate(&queue->base, GLOBAL_ALIGNMENT, GLOBAL_ALIGNMENT);
    uint32_t *words = nouveau_reserve(queue, NOUVEAU_ROOM);
    util_for_each_bit (i, code->compute.buffers_read | code->compute.buffers_written) {
        struct drm_span buffer = sizes[i] ? buffers[i] : spare;
        PUT_AT(COMPUTE_GLOBAL_ADDRESS_HIGH, i, ADDRESS(buffer.address), 0,
               (uint32_t)UTIL_ALIGN(buffer.size, GLOBAL_ALIGNMENT) - 1, NOUVEAU_GLOBAL_LINEAR);
    }
    queue->cursor =
        PUT(COMPUTE_BIND_CB, FLAG(3D_BIND_CB_VALID) | PACK(3D_BIND_CB_BUFFER, COMPILER_FRAGMENT));
    struct compiler_uniforms uniforms = call->uniforms;
    uniforms.storage_sizes = sizes;
    if (code->constant_count)
        nouveau_emit_constants(queue, code, &uniforms);
}

bool nouveau_dispatch(struct drm_queue *base, const struct drm_draw_call *call,
                      const struct device_dispatch *dispatch, const struct drm_span *buffers)
{
    struct nouveau_queue *queue = nouveau_queue(base);
    const struct nouveau_pipeline *pipeline = call->pipeline->prepared;
    const struct compiler_tesla_code *code = pipeline->stages[0].shader.code;
    const uint32_t *grid = dispatch->grid;
    const uint32_t *block =
        code->compute.block_size[0] ? code->compute.block_size : dispatch->block;
    if (!fits(nouveau_device(base->device), code, block))
        return false;
    nouveau_serialize(queue);
    nouveau_emit_programs(queue, pipeline);
    if (pipeline->sampler_count)
        nouveau_emit_textures(queue, call);
    emit_buffers(queue, call, code, buffers);

    uint32_t *words = nouveau_reserve(queue, NOUVEAU_ROOM);
    PUT(COMPUTE_CODE_CB_FLUSH, 0);
    PUT(COMPUTE_TEX_CACHE_CTL, NOUVEAU_SETTING_TEX_CACHE_FLUSH);
    PUT(COMPUTE_USER_PARAM_COUNT, PACK(COMPUTE_USER_PARAM_COUNT_WORDS, 1));
    PUT(COMPUTE_SHARED_SIZE, code->compute.shared_bytes);
    PUT(COMPUTE_REGISTERS, code->registers);
    PUT(COMPUTE_BLOCK_SIZE,
        PACK(COMPUTE_BLOCK_SIZE_X, block[0]) | PACK(COMPUTE_BLOCK_SIZE_Y, block[1]), block[2]);
    PUT(COMPUTE_BLOCK_ALLOCATION,
        PACK(COMPUTE_BLOCK_ALLOCATION_THREADS, block[0] * block[1] * block[2]) |
            PACK(COMPUTE_BLOCK_ALLOCATION_BARRIERS, 1));
    PUT(COMPUTE_BLOCK_LATCH, true);
    PUT(COMPUTE_GRID_SIZE, PACK(COMPUTE_GRID_SIZE_X, grid[0]) | PACK(COMPUTE_GRID_SIZE_Y, grid[1]));
    queue->cursor = PUT(COMPUTE_GRID_ID, 1);
    for (uint32_t z = 0; z < grid[2]; z++) {
        words = nouveau_reserve(queue, 4);
        PUT(COMPUTE_USER_PARAM, z << 16 | grid[2]);
        queue->cursor = PUT(COMPUTE_LAUNCH, 0);
    }
    words = nouveau_reserve(queue, 2);
    queue->cursor = PUT_TO(PACK(PACKET_SUBCHANNEL, NOUVEAU_SUBCHANNEL_COMPUTE) |
                               nouveau_offset(NOUVEAU_ANY_SERIALIZE, 0),
                           0);
    return true;
}
