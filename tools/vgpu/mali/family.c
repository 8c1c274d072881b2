#include "tools/vgpu/mali/geometry.h"
#include "tools/vgpu/mali/pixel.h"

extern const struct vgpu_family vgpu_mali_family;

/* A version is the product's number, then the major and minor revision. */
static const struct vgpu_model models[] = {
    {"mali400", &vgpu_mali_family,
     &(struct mali_model){DRM_LIMA_PARAM_GPU_ID_MALI400, 2, 0x0b070101, 0xcd070101}},
    {"mali450", &vgpu_mali_family,
     &(struct mali_model){DRM_LIMA_PARAM_GPU_ID_MALI450, 4, 0x0d070000, 0xcf070000}},
};

static void run(struct vgpu_job *job)
{
    const struct lima_task *task = mali_begin(job);
    /* Its polygon lists were not written. On silicon it draws rubbish, and reports no error. */
    if (task->pipe == LIMA_PIPE_PP && job->follows_fault)
        return;
    if (task->pipe == LIMA_PIPE_PP && job->shaders)
        mali_list_fragment_program(job);
    if (task->pipe == LIMA_PIPE_GP)
        mali_run_geometry(job, task);
    else
        mali_run_pixels(job, task);
}

static void print_instruction(struct util_text *text, const struct mali_place *place)
{
    struct ppir_instruction pixel;
    struct gpir_instruction geometry;
    if (place->fragment && !ppir_decode(place->instruction, place->words_left, &pixel))
        ppir_print(text, &pixel);
    else if (!place->fragment && !gpir_decode(place->instruction, &geometry))
        gpir_print(text, &geometry);
    else
        util_text_printf(text, "%08x...", place->words_left ? place->instruction[0] : 0);
}

static void locate(const struct vgpu_job *job, struct util_text *description)
{
    const struct mali_place *place = &((const struct mali *)job->gpu)->place;
    if (place->instruction) {
        util_text_printf(description, "%s instruction %u `",
                         place->fragment ? "fragment" : "vertex", place->position);
        print_instruction(description, place);
        util_text_printf(description, "` of ");
    }
    if (place->record)
        util_text_printf(description, "%s", place->record);
    if (place->address)
        util_text_printf(description, " 0x%08x", place->address);
}

static uint64_t tiled_offset(uint32_t x, uint32_t y, uint32_t stride, uint32_t pixel_bytes)
{
    return (uint64_t)(y - y % LIMA_TILE) * stride +
           ((uint64_t)(x - x % LIMA_TILE) * LIMA_TILE + lima_tile_index(x, y)) * pixel_bytes;
}

static void finish(const struct vgpu_model *model UTIL_UNUSED, void *gpu)
{
    mali_list_coverage(gpu);
}

const struct vgpu_family vgpu_mali_family = {
    .models = models,
    .model_count = UTIL_COUNT(models),
    .driver = "lima",
    .version = {1, 1, 0}, /* Linux 6.1 */
    .has_sync_objects = true,
    .ioctls = mali_ioctls,
    .ioctl_count = MALI_IOCTLS,
    .file_state_size = sizeof(struct mali_file),
    .delay_ms = 10,
    .gpu_size = sizeof(struct mali),
    .run = run,
    .decode = mali_decode,
    .tiled_offset = tiled_offset,
    .locate = locate,
    .finish = finish,
};
