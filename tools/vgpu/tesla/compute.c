/* The compute class: a grid of blocks, whose warps take turns from one barrier to the next. */
#include "tools/vgpu/tesla/draw.h"

#include <stdlib.h>

#define MAX_THREADS 512u
#define MAX_DEPTH 64
#define MAX_PARAMETERS 64
#define MAX_BARRIERS 16
#define SHARED_ALIGNMENT 64
#define MAX_GRID_THREADS (UINT64_C(1) << 28)
#define RUBBISH 0xa5

struct tesla_grid {
    struct tesla_block block;
    struct tesla_warp warps[MAX_THREADS / TESLA_LANES];
};

/* Mesa never gives compute a code segment or its own constants: they are the fragment stage's. */
static const struct {
    uint16_t compute, graphics;
    uint8_t first_index;
} twins[] = {
#define TWIN(name)                                                                                 \
    {                                                                                              \
        NOUVEAU_COMPUTE_##name, NOUVEAU_3D_##name, 0                                               \
    }
    {NOUVEAU_COMPUTE_START, NOUVEAU_3D_FP_START, 0},
    {NOUVEAU_COMPUTE_REGISTERS, NOUVEAU_3D_FP_REGISTERS, 0},
    {NOUVEAU_COMPUTE_BIND_TIC, NOUVEAU_3D_BIND_TIC, TESLA_FRAGMENT},
    {NOUVEAU_COMPUTE_BIND_TSC, NOUVEAU_3D_BIND_TSC, TESLA_FRAGMENT},
    TWIN(BIND_CB),
    TWIN(CB_DEF_ADDRESS),
    TWIN(CB_DEF_SET),
    TWIN(CB_POSITION),
    TWIN(CB_DATA),
    TWIN(TIC_ADDRESS),
    TWIN(TIC_LIMIT),
    TWIN(TSC_ADDRESS),
    TWIN(TSC_LIMIT),
    TWIN(LINKED_TSC),
    TWIN(TIC_FLUSH),
    TWIN(TSC_FLUSH),
    TWIN(TEX_CACHE_CTL),
    TWIN(CODE_CB_FLUSH),
};

static uint32_t thread_count(const uint16_t size[3])
{
    return (uint32_t)size[0] * size[1] * size[2];
}

static void latch_block(struct tesla *gpu)
{
    uint32_t x = tesla_field(gpu, NOUVEAU_COMPUTE_BLOCK_SIZE_X);
    uint32_t y = tesla_field(gpu, NOUVEAU_COMPUTE_BLOCK_SIZE_Y);
    uint32_t z = tesla_get(gpu, NOUVEAU_COMPUTE_BLOCK_DEPTH);
    if (z > MAX_DEPTH || (uint64_t)x * y * z - 1 >= MAX_THREADS)
        tesla_violation(gpu, "a block of %u by %u by %u threads is impossible", x, y, z);
    memcpy(gpu->channel->block_size, (uint16_t[]){x, y, z}, sizeof(gpu->channel->block_size));
}

static void check_launch(const struct tesla *gpu, const struct tesla_program *program)
{
    const struct tesla_block *block = program->block;
    uint32_t threads = thread_count(gpu->channel->block_size);
    uint32_t parameters = tesla_field(gpu, NOUVEAU_COMPUTE_USER_PARAM_COUNT_WORDS);
    if (!threads)
        tesla_violation(gpu, "the size of a block was not latched with BLOCK_LATCH");
    if (threads > tesla_field(gpu, NOUVEAU_COMPUTE_BLOCK_ALLOCATION_THREADS) ||
        block->barrier_count > MAX_BARRIERS)
        tesla_violation(gpu, "BLOCK_ALLOCATION does not fit a block of %u threads", threads);
    if (block->shared_bytes % SHARED_ALIGNMENT || block->shared_bytes > TESLA_SHARED_BYTES ||
        parameters > MAX_PARAMETERS ||
        NV50_HEADER_PARAMETERS + 4 * parameters > block->shared_bytes)
        tesla_violation(gpu, "SHARED_SIZE cannot be %u, with %u parameters", block->shared_bytes,
                        parameters);
    if (UTIL_ALIGN(threads, TESLA_LANES) * program->register_count > gpu->model->registers)
        tesla_objection(gpu, "%u threads with %u registers each do not fit a processor", threads,
                        program->register_count);
}

static void fill_shared(const struct tesla *gpu, struct tesla_block *block, uint16_t x, uint16_t y)
{
    const uint16_t *size = gpu->channel->block_size;
    const uint16_t header[NV50_HEADER_PARAMETERS / 2] = {
        tesla_get(gpu, NOUVEAU_COMPUTE_GRID_ID),
        size[0],
        size[1],
        size[2],
        tesla_field(gpu, NOUVEAU_COMPUTE_GRID_SIZE_X),
        tesla_field(gpu, NOUVEAU_COMPUTE_GRID_SIZE_Y),
        x,
        y};
    memset(block->shared, RUBBISH, block->shared_bytes);
    memset(block->locks, false, block->shared_bytes / 4);
    memcpy(block->shared, header, sizeof(header));
    for (size_t i = 0; i < tesla_field(gpu, NOUVEAU_COMPUTE_USER_PARAM_COUNT_WORDS); i++)
        memcpy(block->shared + sizeof(header) + 4 * i,
               &(uint32_t){tesla_at(gpu, NOUVEAU_COMPUTE_USER_PARAM, i)}, 4);
}

/* A warp that has ended no longer counts at a barrier. */
static void run_block(struct tesla *gpu, struct tesla_program *program)
{
    const uint16_t *size = gpu->channel->block_size;
    uint32_t threads = thread_count(size);
    uint64_t *instructions = &gpu->job->counters.compute_instructions;
    struct tesla_warp *first = gpu->grid->warps, *end = first;
    for (uint32_t thread = 0; thread < threads; thread += TESLA_LANES, end++) {
        end->gpu = gpu;
        end->program = program;
        tesla_for_lanes (lane) {
            uint32_t row = (thread + lane) / size[0];
            end->registers[0][lane].u =
                row / size[1] << 26 | row % size[1] << 16 | (thread + lane) % size[0];
        }
        *instructions +=
            tesla_run_warp(end, tesla_first_lanes(UTIL_MIN(threads - thread, TESLA_LANES)));
    }
    gpu->job->counters.compute_threads += threads;
    for (uint32_t barrier = 1; barrier;) {
        barrier = 0;
        for (const struct tesla_warp *warp = first; warp < end; warp++) {
            if (barrier && warp->barrier && warp->barrier != barrier)
                vgpu_hang(gpu->job, "the warps of a block wait at different barriers");
            barrier = UTIL_MAX(barrier, warp->barrier);
        }
        for (struct tesla_warp *warp = first; warp < end; warp++)
            if (warp->barrier)
                *instructions += tesla_resume_warp(warp);
    }
}

static void launch(struct tesla *gpu)
{
    struct tesla_program *program = &tesla_draw_state(gpu)->programs[TESLA_COMPUTE];
    uint32_t width = tesla_field(gpu, NOUVEAU_COMPUTE_GRID_SIZE_X);
    uint32_t height = tesla_field(gpu, NOUVEAU_COMPUTE_GRID_SIZE_Y);
    if (!gpu->grid && !(gpu->grid = calloc(1, sizeof(*gpu->grid))))
        tesla_violation(gpu, "there is no memory for a grid");
    if (gpu->job->shaders)
        tesla_list_program(gpu, TESLA_COMPUTE);
    tesla_open_program(gpu, program, TESLA_COMPUTE);
    program->block = &gpu->grid->block;
    program->block->shared_bytes = tesla_get(gpu, NOUVEAU_COMPUTE_SHARED_SIZE);
    program->block->barrier_count = tesla_field(gpu, NOUVEAU_COMPUTE_BLOCK_ALLOCATION_BARRIERS);
    check_launch(gpu, program);
    if ((uint64_t)width * height * thread_count(gpu->channel->block_size) > MAX_GRID_THREADS)
        vgpu_hang(gpu->job, "a grid is too large to end");
    for (uint32_t y = 0; y < height; y++) {
        for (uint32_t x = 0; x < width; x++) {
            fill_shared(gpu, program->block, x, y);
            run_block(gpu, program);
        }
    }
    tesla_close_program(gpu, program, &(struct vgpu_ranges){0});
}

void tesla_compute_method(struct tesla *gpu, enum nouveau_method method, unsigned index,
                          uint32_t value)
{
    if (method == NOUVEAU_COMPUTE_BIND_CB)
        util_field_set(nouveau_fields[NOUVEAU_3D_BIND_CB_PROGRAM], &value,
                       NOUVEAU_PROGRAM_FRAGMENT);
    for (size_t i = 0; i < UTIL_COUNT(twins); i++) {
        if (twins[i].compute == method) {
            tesla_set(gpu->channel, twins[i].graphics, twins[i].first_index + index, value);
            tesla_graphics_method(gpu, twins[i].graphics, twins[i].first_index + index, value);
        }
    }
    if (method == NOUVEAU_COMPUTE_BLOCK_LATCH)
        latch_block(gpu);
    else if (method == NOUVEAU_COMPUTE_LAUNCH && gpu->output)
        tesla_print_program(gpu, TESLA_COMPUTE);
    else if (method == NOUVEAU_COMPUTE_LAUNCH && !gpu->job->idle)
        launch(gpu);
}
