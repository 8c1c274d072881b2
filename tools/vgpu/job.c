#include "tools/vgpu/job.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct vgpu_scratch {
    struct vgpu_scratch *next;
    max_align_t data[];
};

void vgpu_violation(struct vgpu_job *job, const char *format, ...)
{
    char cause[256];
    job->watchdog.limit = 0; /* naming the place may reach memory */
    struct util_text place = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);
    job->model->family->locate(job, &place);
    snprintf(job->violation, sizeof(job->violation), "job %" PRIu64 ": %s%s%s", job->number, cause,
             *util_text_string(&place) ? ", at " : "", util_text_string(&place));
    util_text_finish(&place);
    longjmp(job->escape, 1);
}

void vgpu_hang(struct vgpu_job *job, const char *cause)
{
    job->hung = true;
    vgpu_violation(job, "%s", cause);
}

void *vgpu_scratch(struct vgpu_job *job, size_t size)
{
    struct vgpu_scratch *block = size < UINT32_MAX ? calloc(1, sizeof(*block) + size) : NULL;
    if (!block)
        vgpu_violation(job, "the simulator cannot allocate %zu bytes", size);
    block->next = job->scratch;
    job->scratch = block;
    return block->data;
}

const struct vgpu_binding *vgpu_binding_at(const struct vgpu_job *job, uint64_t address)
{
    size_t low = 0, high = job->binding_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct vgpu_binding *binding = &job->bindings[middle];
        if (address < binding->address)
            high = middle;
        else if (address - binding->address >= binding->size)
            low = middle + 1;
        else
            return binding;
    }
    return NULL;
}

struct vgpu_span vgpu_span(struct vgpu_job *job, uint64_t address, enum vgpu_access access,
                           const char *what)
{
    vgpu_watch(job);
    const struct vgpu_binding *binding = vgpu_binding_at(job, address);
    if (!binding)
        vgpu_violation(job, "the %s at 0x%08" PRIx64 " is in no buffer of the submit", what,
                       address);
    if (access & VGPU_WRITE & ~binding->access)
        vgpu_violation(job, "the %s at 0x%08" PRIx64 " is written, but was submitted as read-only",
                       what, address);
    uint64_t offset = address - binding->address;
    return (struct vgpu_span){binding->data + offset, address, binding->size - offset, what};
}

void vgpu_span_overrun(struct vgpu_job *job, const struct vgpu_span *span, uint64_t offset,
                       uint64_t size)
{
    vgpu_violation(job,
                   "%" PRIu64 " bytes of the %s at 0x%08" PRIx64
                   " pass the end of its buffer at 0x%08" PRIx64,
                   size, span->what, span->address + offset, span->address + span->size);
}

void *vgpu_memory(struct vgpu_job *job, uint64_t address, uint64_t size, enum vgpu_access access,
                  const char *what)
{
    struct vgpu_span span = vgpu_span(job, address, access, what);
    if (size > span.size)
        vgpu_span_overrun(job, &span, 0, size);
    job->counters.bytes_read += access & VGPU_READ ? size : 0;
    job->counters.bytes_written += access & VGPU_WRITE ? size : 0;
    return span.data;
}

void vgpu_count_tile(struct vgpu_job *job, unsigned x, unsigned y)
{
    size_t count = job->tile_count;
    if ((count & (count - 1)) == 0) {
        struct vgpu_tile *tiles = vgpu_scratch(job, (2 * count + 1) * sizeof(*tiles));
        if (count)
            memcpy(tiles, job->tiles, count * sizeof(*tiles));
        job->tiles = tiles;
    }
    job->tiles[job->tile_count++] = (struct vgpu_tile){x, y, 0};
}

void vgpu_count_primitives(struct vgpu_job *job, uint64_t count)
{
    vgpu_watch(job);
    job->counters.primitives += count;
    if (job->tile_count)
        job->tiles[job->tile_count - 1].primitives += count;
}

void vgpu_list_shader(struct vgpu_job *job, struct vgpu_shader *shader)
{
    fprintf(job->shaders, "shader %s: %u instructions, %g registers, %u spills, %u bytes\n%s",
            shader->stage, shader->instructions, shader->registers, shader->spills, shader->bytes,
            util_text_string(&shader->listing));
    fflush(job->shaders);
    util_text_finish(&shader->listing);
}

bool vgpu_job_execute(struct vgpu_job *job, FILE *output)
{
    if (setjmp(job->escape))
        return false;
    if (output)
        job->model->family->decode(job, output);
    else if (!job->idle || job->model->family->writes_fences)
        job->model->family->run(job);
    return true;
}

void vgpu_job_print_counters(const struct vgpu_job *job, FILE *file)
{
    fprintf(file, "{\"job\": %" PRIu64, job->number);
#define X(name) fprintf(file, ", \"" #name "\": %" PRIu64, job->counters.name);
    VGPU_COUNTERS(X)
#undef X
    fputs(", \"tiles\": [", file);
    for (size_t i = 0; i < job->tile_count; i++)
        fprintf(file, "%s{\"x\": %u, \"y\": %u, \"primitives\": %" PRIu64 "}", i ? ", " : "",
                job->tiles[i].x, job->tiles[i].y, job->tiles[i].primitives);
    fputs("]}\n", file);
    fflush(file);
}

void vgpu_job_finish(struct vgpu_job *job)
{
    while (job->scratch) {
        struct vgpu_scratch *next = job->scratch->next;
        free(job->scratch);
        job->scratch = next;
    }
    job->tiles = NULL;
    job->tile_count = 0;
}
