/* A job of the pixel processors: which tiles there are, and what happens to each. */
#include "tools/vgpu/mali/pixel.h"

#define SMALLEST_LIST_BYTES 128

static struct mali_block block_of(const struct lima_task *task, uint32_t x, uint32_t y)
{
    uint32_t shift_x = lima_unpack(task->frame, LIMA_PP_FRAME_SHIFT_X);
    uint32_t shift_y = lima_unpack(task->frame, LIMA_PP_FRAME_SHIFT_Y);
    return (struct mali_block){x >> shift_x, y >> shift_y, shift_x, shift_y};
}

static void walk_dlbu(struct vgpu_job *job, const struct lima_task *task, mali_tile_visitor *visit,
                      void *context)
{
    const uint32_t *words = task->dlbu;
    struct mali_block origin = block_of(task, 0, 0);
    mali_check(job, LIMA_DLBU, words, 0);
    if (lima_unpack(words, LIMA_DLBU_SHIFT_X) != origin.shift_x ||
        lima_unpack(words, LIMA_DLBU_SHIFT_Y) != origin.shift_y)
        vgpu_violation(job, "the DLBU's blocks are not the frame's");
    uint32_t stride = (lima_unpack(words, LIMA_DLBU_FRAME_LAST_X) >> origin.shift_x) + 1;
    uint32_t bytes = SMALLEST_LIST_BYTES << lima_unpack(words, LIMA_DLBU_LIST_SHIFT);
    for (uint32_t y = lima_unpack(words, LIMA_DLBU_FIRST_Y);
         y <= lima_unpack(words, LIMA_DLBU_LAST_Y); y++) {
        for (uint32_t x = lima_unpack(words, LIMA_DLBU_FIRST_X);
             x <= lima_unpack(words, LIMA_DLBU_LAST_X); x++) {
            struct mali_block block = block_of(task, x, y);
            *mali_place(job) = (struct mali_place){.record = mali_record_name(LIMA_DLBU)};
            visit(context, x, y,
                  lima_unpack(words, LIMA_DLBU_LISTS) + (block.y * stride + block.x) * bytes,
                  block);
        }
    }
}

static void walk_stream(struct vgpu_job *job, const struct lima_task *task, uint32_t address,
                        mali_tile_visitor *visit, void *context)
{
    if (!util_field_fits(lima_fields[LIMA_PP_FRAME_STREAM], address))
        vgpu_violation(job, "the stream at 0x%08x is not aligned to 32 bytes", address);
    for (;; address += 2 * MALI_COMMAND_BYTES) {
        uint32_t tile[2], list[2];
        enum lima_record command = mali_read_command(job, MALI_PP_STREAM, address, tile);
        if (command == LIMA_PP_END)
            return;
        if (command != LIMA_PP_TILE ||
            mali_read_command(job, MALI_PP_STREAM, address + MALI_COMMAND_BYTES, list) !=
                LIMA_PP_LIST)
            vgpu_violation(job, "a tile takes PP_TILE and then PP_LIST");
        uint32_t x = lima_unpack(tile, LIMA_PP_TILE_X), y = lima_unpack(tile, LIMA_PP_TILE_Y);
        visit(context, x, y, lima_unpack(list, LIMA_PP_LIST_ADDRESS), block_of(task, x, y));
    }
}

void mali_walk_tiles(struct vgpu_job *job, const struct lima_task *task, mali_tile_visitor *visit,
                     void *context)
{
    mali_check(job, LIMA_PP_FRAME, task->frame, 0);
    if (lima_unpack(task->frame, LIMA_PP_FRAME_SHIFT_X) > MALI_MAX_BLOCK_SHIFT ||
        lima_unpack(task->frame, LIMA_PP_FRAME_SHIFT_Y) > MALI_MAX_BLOCK_SHIFT)
        vgpu_violation(job, "a block is larger than any frame");
    if (task->use_dlbu)
        walk_dlbu(job, task, visit, context);
    for (unsigned i = 0; i < task->processors && !task->use_dlbu; i++)
        walk_stream(job, task, task->streams[i], visit, context);
}

static void draw_tile(void *context, uint32_t x, uint32_t y, uint32_t list, struct mali_block block)
{
    struct mali_frame *frame = context;
    const struct lima_task *task = frame->task;
    if (x * LIMA_TILE > lima_unpack(task->frame, LIMA_PP_FRAME_LAST_X) ||
        y * LIMA_TILE > lima_unpack(task->frame, LIMA_PP_FRAME_LAST_Y))
        vgpu_violation(frame->job, "tile %u, %u is outside the frame", x, y);
    vgpu_count_tile(frame->job, x, y);
    mali_tile_clear(frame, x, y);
    mali_list_walk(frame->job, list, block, mali_draw_primitive, frame);
    for (unsigned i = 0; i < LIMA_WRITE_BACKS; i++)
        if (lima_unpack(task->write_backs[i], LIMA_WRITE_BACK_SOURCE) != LIMA_SOURCE_NONE)
            mali_tile_write_back(frame, task->write_backs[i]);
}

/* Mesa lists the stacks as read-only, so they are checked but their contents are kept here. */
static void prepare_stack(struct mali_frame *frame)
{
    const struct lima_task *task = frame->task;
    frame->stack_size = lima_unpack(task->frame, LIMA_PP_FRAME_STACK_SIZE);
    frame->stack_offset = lima_unpack(task->frame, LIMA_PP_FRAME_STACK_OFFSET);
    uint64_t bytes = (uint64_t)frame->stack_size * LIMA_STACK_BYTES;
    for (unsigned i = 0; i < task->processors && bytes; i++) {
        vgpu_memory(frame->job, task->stacks[i], bytes, 0, "fragment stack");
        for (unsigned other = 0; other < i; other++)
            if (task->stacks[i] < task->stacks[other] + bytes &&
                task->stacks[other] < task->stacks[i] + bytes)
                vgpu_violation(frame->job, "the stacks of processors %u and %u overlap", other, i);
    }
    frame->stack = vgpu_scratch(frame->job, frame->stack_size * sizeof(*frame->stack));
}

void mali_run_pixels(struct vgpu_job *job, const struct lima_task *task)
{
    struct mali_frame *frame = vgpu_scratch(job, sizeof(*frame));
    frame->job = job;
    frame->task = task;
    frame->format = lima_unpack(task->frame, LIMA_PP_FRAME_HALF_COLOR)
                        ? (struct vgpu_format){VGPU_FLOAT, {16, 16, 16, 16}, VGPU_RGBA, false}
                        : (struct vgpu_format){VGPU_UNORM, {8, 8, 8, 8}, VGPU_RGBA, false};
    for (unsigned i = 0; i < LIMA_WRITE_BACKS; i++) {
        mali_check(job, LIMA_WRITE_BACK, task->write_backs[i], 0);
        frame->keeps_depth |=
            lima_unpack(task->write_backs[i], LIMA_WRITE_BACK_SOURCE) == LIMA_SOURCE_DEPTH_STENCIL;
    }
    mali_check(job, LIMA_PP_FRAME, task->frame, 0);
    vgpu_memory(job, lima_unpack(task->frame, LIMA_PP_FRAME_STATE),
                LIMA_STATE_WORDS * sizeof(uint32_t), VGPU_READ, "frame's own state");
    prepare_stack(frame);
    mali_walk_tiles(job, task, draw_tile, frame);
}
