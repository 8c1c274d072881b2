/* Reads, checks and prints commands and descriptors by their description. */
#include "tools/vgpu/mali/mali.h"

#include <string.h>

static const char *const record_names[] = {
#define RECORD(name, words) #name,
#include "drm/lima/expand.def"
};

static const char *const field_names[] = {
#define FIELD(record, name, layout) #name,
#include "drm/lima/expand.def"
};

static const struct {
    enum lima_set set;
    uint32_t number;
    const char *name;
} values[] = {
#define SET(name)
#define VALUE(set, name, number) {LIMA_VALUES_OF_##set, number, #name},
#include "drm/lima/values.def"
};

static const char *value_name(enum lima_field field, const uint32_t *words)
{
    uint32_t number = lima_unpack(words, field);
    for (size_t i = 0; i < UTIL_COUNT(values); i++)
        if (values[i].set == lima_fields[field].detail && values[i].number == number)
            return values[i].name;
    return NULL;
}

const char *mali_record_name(enum lima_record record)
{
    return record_names[record];
}

const struct lima_task *mali_begin(struct vgpu_job *job)
{
    struct mali *gpu = job->gpu;
    const struct lima_task *task = job->commands;
    gpu->place = (struct mali_place){0};
    if (job->commands_size != sizeof(*task) || task->processors > LIMA_MAX_PROCESSORS)
        vgpu_violation(job, "this is not a job of a Mali");
    if (gpu->described)
        return task;
    for (unsigned record = 0; record < LIMA_RECORD_COUNT; record++)
        lima_start(gpu->patterns[record], record);
    for (unsigned field = 0; field < LIMA_FIELD_COUNT; field++)
        util_field_set(lima_fields[field], gpu->field_masks[lima_field_owners[field]], UINT32_MAX);
    gpu->described = true;
    return task;
}

static uint32_t stray_bits(const struct mali *gpu, enum lima_record record, const uint32_t *words,
                           unsigned word)
{
    return (words[word] & ~gpu->field_masks[record][word]) ^ gpu->patterns[record][word];
}

void mali_check(struct vgpu_job *job, enum lima_record record, const uint32_t *words,
                uint32_t address)
{
    struct mali *gpu = job->gpu;
    gpu->place.record = record_names[record];
    gpu->place.address = address;
    gpu->records_seen[record] = true;
    for (unsigned i = 0; i < lima_record_words[record]; i++) {
        if (stray_bits(gpu, record, words, i))
            vgpu_violation(job, "bits 0x%08x of word %u have an unknown meaning",
                           stray_bits(gpu, record, words, i), i);
        gpu->bits_seen[record][i] |= words[i];
    }
    for (unsigned field = 0; field < LIMA_FIELD_COUNT; field++)
        if (lima_field_owners[field] == record && lima_fields[field].type == LIMA_IS_ENUM &&
            !value_name(field, words))
            vgpu_violation(job, "%s has the unknown value %u", field_names[field],
                           lima_unpack(words, field));
}

void mali_read(struct vgpu_job *job, enum lima_record record, uint32_t address, uint32_t *words)
{
    size_t size = lima_record_words[record] * sizeof(*words);
    memcpy(words, vgpu_memory(job, address, size, VGPU_READ, record_names[record]), size);
    mali_check(job, record, words, address);
}

enum lima_record mali_read_command(struct vgpu_job *job, enum mali_stream stream, uint32_t address,
                                   uint32_t words[2])
{
    static const enum lima_record first[] = {LIMA_VS_DRAW, LIMA_PLBU_DRAW, LIMA_PP_TILE,
                                             LIMA_GP_FRAME};
    static const char *const names[] = {"VS command", "PLBU command", "PP command"};
    struct mali *gpu = job->gpu;
    gpu->place = (struct mali_place){.record = names[stream], .address = address};
    memcpy(words, vgpu_memory(job, address, MALI_COMMAND_BYTES, VGPU_READ, names[stream]),
           MALI_COMMAND_BYTES);
    for (unsigned record = first[stream]; record < first[stream + 1]; record++) {
        if (!stray_bits(gpu, record, words, 0) && !stray_bits(gpu, record, words, 1)) {
            mali_check(job, record, words, address);
            return record;
        }
    }
    vgpu_violation(job, "an unknown command, %08x %08x", words[0], words[1]);
}

const uint32_t *mali_command(struct vgpu_job *job, const struct mali_registers *registers,
                             enum lima_record record)
{
    if (!registers->written[record])
        vgpu_violation(job, "the job has not given %s", record_names[record]);
    return registers->words[record];
}

void mali_print_record(FILE *output, enum lima_record record, const uint32_t *words)
{
    fputs(record_names[record], output);
    for (unsigned field = 0; field < LIMA_FIELD_COUNT; field++) {
        if (lima_field_owners[field] != record)
            continue;
        enum lima_field_type type = lima_fields[field].type;
        uint32_t value = lima_unpack(words, field);
        if (type == LIMA_IS_ENUM && value_name(field, words))
            fprintf(output, " %s=%s", field_names[field], value_name(field, words));
        else if (value && type >= LIMA_IS_SIGNED)
            fprintf(output, " %s=%g", field_names[field], lima_unpack_float(words, field));
        else if (value)
            fprintf(output, type == LIMA_IS_ADDRESS || value > UINT16_MAX ? " %s=0x%08x" : " %s=%u",
                    field_names[field], value);
    }
    fputc('\n', output);
}

void mali_list_coverage(const struct mali *gpu)
{
    for (unsigned record = 0; record < LIMA_RECORD_COUNT; record++)
        if (gpu->records_seen[record])
            vgpu_cover("record %s", record_names[record]);
    for (unsigned field = 0; field < LIMA_FIELD_COUNT; field++)
        if (lima_unpack(gpu->bits_seen[lima_field_owners[field]], field))
            vgpu_cover("field %s.%s", record_names[lima_field_owners[field]], field_names[field]);
}
