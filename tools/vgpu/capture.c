#include "tools/vgpu/capture.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "drmshader capture "
#define VERSION "1"
#define MAX_BUFFERS 65536
#define MAX_COMMANDS (16u << 20)
#define MAX_ADDRESS (UINT64_C(1) << 32)

void vgpu_capture_begin(FILE *file, const struct vgpu_model *model)
{
    fprintf(file, MAGIC VERSION " %s\n", model->name);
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

static bool read_line(FILE *file, const char *keyword, uint64_t *numbers, unsigned count)
{
    char line[200];
    if (!fgets(line, sizeof(line), file) || strncmp(line, keyword, strlen(keyword)) != 0)
        return false;
    char *cursor = line + strlen(keyword);
    for (unsigned i = 0; i < count; i++) {
        if (cursor[0] != ' ' || !isxdigit((unsigned char)cursor[1]))
            return false;
        numbers[i] = strtoull(cursor, &cursor, 16);
    }
    return *cursor == '\n';
}

static uint8_t *read_bytes(FILE *file, size_t length, size_t size)
{
    uint8_t *data = length <= size ? calloc(1, size + 1) : NULL;
    if (data && fread(data, 1, length, file) == length && fgetc(file) == '\n')
        return data;
    free(data);
    return NULL;
}

static bool read_binding(FILE *file, uint64_t lowest, struct vgpu_binding *binding)
{
    uint64_t numbers[4 + VGPU_ATTRIBUTES];
    if (!read_line(file, "buffer", numbers, UTIL_COUNT(numbers)))
        return false;
    binding->address = numbers[0];
    binding->size = numbers[1];
    binding->access = numbers[2] & (VGPU_READ | VGPU_WRITE);
    for (unsigned i = 0; i < VGPU_ATTRIBUTES; i++)
        binding->attributes[i] = (uint32_t)numbers[3 + i];
    if (binding->address < lowest || binding->address > MAX_ADDRESS ||
        binding->size > MAX_ADDRESS - binding->address)
        return false;
    binding->data = read_bytes(file, numbers[3 + VGPU_ATTRIBUTES], binding->size);
    return binding->data != NULL;
}

static bool read_job(FILE *file, struct vgpu_job *job)
{
    uint64_t numbers[3], lowest = 0;
    if (!read_line(file, "job", numbers, 3) || numbers[1] > MAX_BUFFERS ||
        numbers[2] > MAX_COMMANDS)
        return false;
    job->number = numbers[0];
    job->commands_size = numbers[2];
    job->commands = read_bytes(file, numbers[2], numbers[2]);
    job->bindings = calloc(numbers[1] + 1, sizeof(*job->bindings));
    if (!job->commands || !job->bindings)
        return false;
    for (; job->binding_count < numbers[1]; job->binding_count++) {
        struct vgpu_binding *binding = &job->bindings[job->binding_count];
        if (!read_binding(file, lowest, binding))
            return false;
        lowest = binding->address + binding->size;
    }
    return true;
}

static const struct vgpu_model *read_header(FILE *file, char *error, size_t error_size)
{
    char line[80];
    const struct vgpu_model *model = NULL;
    if (!fgets(line, sizeof(line), file) || strncmp(line, MAGIC, strlen(MAGIC)) != 0) {
        snprintf(error, error_size, "this is not a capture");
        return NULL;
    }
    line[strcspn(line, "\n")] = '\0';
    const char *version = line + strlen(MAGIC);
    if (strncmp(version, VERSION " ", strlen(VERSION " ")) != 0)
        snprintf(error, error_size, "the capture is not of version " VERSION);
    else if (!(model = vgpu_model_named(version + strlen(VERSION " "))))
        snprintf(error, error_size, "the capture is of a model that this build lacks");
    return model;
}

bool vgpu_capture_decode(FILE *file, FILE *output, char *error, size_t error_size)
{
    const struct vgpu_model *model = read_header(file, error, error_size);
    if (!model)
        return false;
    void *gpu = calloc(1, model->family->gpu_size);
    bool good = gpu != NULL;
    snprintf(error, error_size, "out of memory");
    for (int next; good && (next = fgetc(file)) != EOF;) {
        struct vgpu_job job = {.model = model, .gpu = gpu};
        ungetc(next, file);
        good = read_job(file, &job);
        if (good) {
            fprintf(output, "job %" PRIu64 " on %s\n", job.number, model->name);
            for (size_t i = 0; i < job.binding_count; i++)
                fprintf(output, "buffer 0x%08" PRIx64 ", %" PRIu64 " bytes, %s\n",
                        job.bindings[i].address, job.bindings[i].size,
                        job.bindings[i].access & VGPU_WRITE ? "writable" : "read-only");
            good = vgpu_job_execute(&job, output);
            snprintf(error, error_size, "%s", job.violation);
        } else {
            snprintf(error, error_size, "the capture is cut short or corrupt");
        }
        vgpu_job_finish(&job);
        for (size_t i = 0; i < job.binding_count; i++)
            free(job.bindings[i].data);
        free(job.bindings);
        free((void *)job.commands);
    }
    if (gpu && model->family->finish)
        model->family->finish(model, gpu);
    free(gpu);
    return good;
}
