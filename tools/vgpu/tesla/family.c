#include "tools/vgpu/tesla/shader.h"

#include <stdlib.h>

extern const struct vgpu_family vgpu_tesla_family;

/* A GeForce 8800 GTX, a GTX 280 and a GT 220. */
static const struct vgpu_model models[] = {
    {"nv50", &vgpu_tesla_family,
     &(struct tesla_model){0x50, 0x0191, 0x030000ff, 768, NOUVEAU_CLASS_3D_NV50,
                           NOUVEAU_CLASS_COMPUTE_NV50, 8192}},
    {"nva0", &vgpu_tesla_family,
     &(struct tesla_model){0xa0, 0x05e1, 0x070003ff, 1024, NOUVEAU_CLASS_3D_NVA0,
                           NOUVEAU_CLASS_COMPUTE_NV50, 16384}},
    {"nva5", &vgpu_tesla_family,
     &(struct tesla_model){0xa5, 0x0a20, 0x07000003, 512, NOUVEAU_CLASS_3D_NVA3,
                           NOUVEAU_CLASS_COMPUTE_NVA3, 16384}},
};

static void run(struct vgpu_job *job)
{
    tesla_run(job, NULL);
}

static void locate(const struct vgpu_job *job, struct util_text *place)
{
    const struct tesla *gpu = job->gpu;
    if (gpu->operation) {
        util_text_printf(place, "%s instruction 0x%x `", tesla_stage_names[gpu->operation->stage],
                         gpu->operation->position);
        nv50_print(place, &gpu->operation->instruction);
        util_text_printf(place, "` of ");
    }
    util_text_printf(place, "%s 0x%08x", gpu->slot ? tesla_method_names[gpu->slot->method] : "word",
                     gpu->address);
}

static void finish(const struct vgpu_model *model UTIL_UNUSED, void *state)
{
    struct tesla *gpu = state;
    while (gpu->channels) {
        struct tesla_channel *channel = gpu->channels;
        gpu->channels = channel->next;
        free(channel->elements.data);
        free(channel->words.data);
        free(channel);
    }
    free(gpu->vertices.data);
    free(gpu->emitted.data);
    free(gpu->draw);
    free(gpu->grid);
}

const struct vgpu_family vgpu_tesla_family = {
    .models = models,
    .model_count = UTIL_COUNT(models),
    .driver = "nouveau",
    .version = {1, 3, 0}, /* from 1.3.1 on, libdrm makes objects through NVIF */
    .ioctls = tesla_ioctls,
    .ioctl_count = TESLA_IOCTLS,
    .file_state_size = sizeof(struct tesla_file),
    .delay_ms = 1, /* Mesa spins on its fence until the job has run */
    .gpu_size = sizeof(struct tesla),
    .writes_fences = true,
    .run = run,
    .decode = tesla_run,
    .locate = locate,
    .finish = finish,
};
