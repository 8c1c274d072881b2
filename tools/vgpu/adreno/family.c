#include "compiler/ir3/isa.h"
#include "tools/vgpu/adreno/adreno.h"

#include <stdlib.h>

extern const struct vgpu_family vgpu_adreno_family;

/* As in the kernel's adreno_device.c, where the a306 has the number 307. */
static const struct vgpu_model models[] = {
    {"a307", &vgpu_adreno_family, &(struct adreno_model){MSM_A3XX, 307, 0x03000600, 128 << 10}},
    {"a320", &vgpu_adreno_family, &(struct adreno_model){MSM_A3XX, 320, 0x03020002, 512 << 10}},
    {"a420", &vgpu_adreno_family, &(struct adreno_model){MSM_A4XX, 420, 0x04020000, 1536 << 10}},
};

static void locate(const struct vgpu_job *job, struct util_text *place)
{
    const struct adreno *gpu = job->gpu;
    struct ir3_instruction instruction;
    if (gpu->submit.shader_stage) {
        util_text_printf(place, "%s instruction %u `", gpu->submit.shader_stage,
                         gpu->submit.shader_position);
        if (ir3_decode(gpu->submit.shader_word, &instruction))
            util_text_printf(place, "%016llx", (unsigned long long)gpu->submit.shader_word);
        else
            ir3_print(place, &instruction);
        util_text_printf(place, "` of ");
    }
    uint32_t header = gpu->submit.packet_header;
    const char *name =
        msm_unpack(gpu->generation, MSM_PACKET_TYPE, header) == 3
            ? adreno_value_text(gpu->generation, MSM_PACKET_OPCODE,
                                msm_unpack(gpu->generation, MSM_PACKET_OPCODE, header))
            : NULL;
    if (gpu->submit.packet_address)
        util_text_printf(place, "%s%s 0x%08x", name ? "CP_" : "", name ? name : "packet",
                         gpu->submit.packet_address);
}

static void finish(const struct vgpu_model *model UTIL_UNUSED, void *state)
{
    struct adreno *gpu = state;
    adreno_list_coverage(gpu);
    for (size_t i = 0; i < ADRENO_CACHED_PROGRAMS; i++)
        free(gpu->programs[i]);
    free(gpu->draw);
}

const struct vgpu_family vgpu_adreno_family = {
    .models = models,
    .model_count = UTIL_COUNT(models),
    .driver = "msm",
    .version = {1, 9, 0}, /* Linux 6.1 */
    .has_sync_objects = true,
    .ioctls = adreno_ioctls,
    .ioctl_count = ADRENO_IOCTLS,
    .file_state_size = sizeof(struct adreno_file),
    .delay_ms = 10,
    .gpu_size = sizeof(struct adreno),
    .run = adreno_run,
    .decode = adreno_decode,
    .locate = locate,
    .finish = finish,
};
