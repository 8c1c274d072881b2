#include "tools/vgpu/capture.h"

#include "drm/capture_file.h"

_Static_assert(VGPU_ATTRIBUTES == DRM_CAPTURE_ATTRIBUTES, "a capture holds a buffer's attributes");

void vgpu_capture_begin(FILE *file, const struct vgpu_model *model)
{
    drm_capture_write_header(file, model->name);
    fflush(file);
}

void vgpu_capture_job(FILE *file, const struct vgpu_job *job)
{
    drm_capture_write_job(file, job->number, job->binding_count, job->commands, job->commands_size);
    for (size_t i = 0; i < job->binding_count; i++) {
        const struct vgpu_binding *binding = &job->bindings[i];
        drm_capture_write_buffer(file, binding->address, binding->size, binding->access,
                                 binding->attributes, (const char *)binding->data);
    }
    fflush(file);
}
