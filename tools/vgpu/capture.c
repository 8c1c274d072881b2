#include "tools/vgpu/capture.h"

#include <inttypes.h>

void vgpu_capture_begin(FILE *file, const struct vgpu_model *model)
{
    fprintf(file, "drmshader capture 1 %s\n", model->name);
    fflush(file);
}

static void write_bytes(FILE *file, const void *data, size_t length)
{
    fprintf(file, " %zx\n", length);
    fwrite(data, 1, length, file);
    fputc('\n', file);
}

void vgpu_capture_job(FILE *file, const struct vgpu_job *job)
{
    fprintf(file, "job %" PRIx64 " %zx", job->number, job->binding_count);
    write_bytes(file, job->commands, job->commands_size);
    for (size_t i = 0; i < job->binding_count; i++) {
        const struct vgpu_binding *binding = &job->bindings[i];
        size_t length = binding->size;
        while (length && !binding->data[length - 1])
            length--;
        fprintf(file, "buffer %" PRIx64 " %" PRIx64 " %x", binding->address, binding->size,
                binding->access);
        for (unsigned j = 0; j < VGPU_ATTRIBUTES; j++)
            fprintf(file, " %x", binding->attributes[j]);
        write_bytes(file, binding->data, length);
    }
    fflush(file);
}
