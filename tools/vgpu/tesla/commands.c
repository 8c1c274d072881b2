/* Parses pushbuffers, keeps the value of each method, and hands it to its engine. */
#include "tools/vgpu/tesla/tesla.h"

#include <stdlib.h>

#define LONG_PACKET 3
#define MAX_LIST_BYTES (1u << 30)

void tesla_set(struct tesla_channel *channel, enum nouveau_method method, unsigned index,
               uint32_t value)
{
    uint32_t word = nouveau_offset(method, index) / 4;
    channel->values[nouveau_methods[method].engine][word] = value;
    channel->written[nouveau_methods[method].engine][word] = true;
}

bool tesla_is_written(const struct tesla *gpu, enum nouveau_method method, unsigned index)
{
    return gpu->channel->written[nouveau_methods[method].engine][nouveau_offset(method, index) / 4];
}

uint32_t tesla_at(const struct tesla *gpu, enum nouveau_method method, unsigned index)
{
    const struct nouveau_method_layout *layout = &nouveau_methods[method];
    uint32_t word = nouveau_offset(method, index) / 4;
    if (index >= layout->count)
        tesla_violation(gpu, "%s has no element %u", tesla_method_names[method], index);
    if (!gpu->channel->written[layout->engine][word] && !layout->starts_at_zero)
        tesla_violation(gpu, "%s[%u] was never written", tesla_method_names[method], index);
    return gpu->channel->values[layout->engine][word];
}

void tesla_expect(const struct tesla *gpu, enum nouveau_method method, unsigned index,
                  uint32_t value)
{
    if (tesla_at(gpu, method, index) != value)
        tesla_violation(gpu, "%s = 0x%x is not simulated", tesla_method_names[method],
                        tesla_at(gpu, method, index));
}

void *tesla_append(const struct tesla *gpu, struct tesla_list *list, size_t count, size_t size)
{
    if (list->count + count > list->capacity) {
        size_t capacity = 2 * (list->count + count);
        void *data =
            capacity * size <= MAX_LIST_BYTES ? realloc(list->data, capacity * size) : NULL;
        if (!data)
            tesla_violation(gpu, "the draw is too large to simulate");
        list->data = data;
        list->capacity = capacity;
    }
    list->count += count;
    return (char *)list->data + (list->count - count) * size;
}

static void fill_slots(struct tesla *gpu)
{
    uint32_t known[NOUVEAU_METHOD_COUNT + 1] = {0};
    for (unsigned i = 0; i < NOUVEAU_FIELD_COUNT; i++)
        known[nouveau_field_owners[i]] |= util_field_mask(nouveau_fields[i])
                                          << nouveau_fields[i].low % 32;
    for (unsigned method = 0; method < NOUVEAU_METHOD_COUNT; method++) {
        const struct nouveau_method_layout *layout = &nouveau_methods[method];
        for (unsigned i = 0; i < layout->count && layout->first_chipset <= gpu->model->chipset; i++)
            gpu->slots[layout->engine][nouveau_offset(method, i) / 4] =
                (struct tesla_slot){true, i, method, known[method] ? ~known[method] : 0};
    }
}

static enum nouveau_engine engine_of(const struct tesla *gpu, uint32_t handle)
{
    const struct nouveau_objects *objects = gpu->job->commands;
    for (unsigned i = 0; i < NOUVEAU_OBJECTS; i++) {
        uint32_t class = objects->list[i].handle == handle ? objects->list[i].class : 0;
        if (class == NOUVEAU_CLASS_M2MF)
            return NOUVEAU_ENGINE_M2MF;
        if (class == NOUVEAU_CLASS_2D)
            return NOUVEAU_ENGINE_2D;
        if (class == gpu->model->class_3d)
            return NOUVEAU_ENGINE_3D;
        if (class == gpu->model->class_compute)
            return NOUVEAU_ENGINE_COMPUTE;
    }
    tesla_violation(gpu, "the channel has no engine with the handle 0x%x", handle);
}

/* Jobs run one after another, so a semaphore that is not yet there never will be. */
static void call_common_method(struct tesla *gpu, enum nouveau_method method)
{
    if (method == NOUVEAU_ANY_SERIALIZE)
        gpu->sampled.count = 0;
    if (method != NOUVEAU_ANY_SEMAPHORE_TRIGGER || gpu->output)
        return;
    uint32_t sequence = tesla_get(gpu, NOUVEAU_ANY_SEMAPHORE_SEQUENCE);
    uint64_t address = tesla_address(gpu, NOUVEAU_ANY_SEMAPHORE_ADDRESS);
    tesla_expect(gpu, method, 0, NOUVEAU_SEMAPHORE_ACQUIRE_EQUAL);
    if (memcmp(vgpu_memory(gpu->job, address, 4, VGPU_READ, "semaphore"), &sequence, 4) != 0)
        vgpu_hang(gpu->job, "a semaphore never gets its value");
}

static void call_method(struct tesla *gpu, uint32_t value)
{
    struct tesla_channel *channel = gpu->channel;
    uint32_t subchannel = nouveau_unpack(NOUVEAU_PACKET_SUBCHANNEL, &channel->header);
    uint32_t word = channel->offset / 4;
    if (channel->offset == nouveau_offset(NOUVEAU_ANY_OBJECT, 0))
        channel->engines[subchannel] = engine_of(gpu, value);
    enum nouveau_engine engine = channel->engines[subchannel];
    if (engine == NOUVEAU_ENGINE_ANY)
        tesla_violation(gpu, "subchannel %u has no object", subchannel);
    if (word < NOUVEAU_METHOD_WORDS && !gpu->slots[engine][word].known)
        engine = NOUVEAU_ENGINE_ANY;
    if (word >= NOUVEAU_METHOD_WORDS || !gpu->slots[engine][word].known)
        tesla_violation(gpu, "method 0x%04x of subchannel %u is unknown", channel->offset,
                        subchannel);
    const struct tesla_slot *slot = gpu->slot = &gpu->slots[engine][word];
    if (gpu->output)
        tesla_print_method(gpu, value);
    if (value & slot->unknown_bits)
        tesla_violation(gpu, "the bits 0x%x are unknown", value & slot->unknown_bits);
    if (gpu->job->covers && (!channel->written[engine][word] ||
                             (channel->values[engine][word] != value &&
                              !nouveau_unpack(NOUVEAU_PACKET_SAME_METHOD, &channel->header))))
        tesla_cover_method(slot->method, value);
    channel->values[engine][word] = value;
    channel->written[engine][word] = true;
    if (engine == NOUVEAU_ENGINE_3D)
        tesla_graphics_method(gpu, slot->method, slot->index, value);
    else if (engine == NOUVEAU_ENGINE_COMPUTE)
        tesla_compute_method(gpu, slot->method, slot->index, value);
    else if (engine == NOUVEAU_ENGINE_ANY)
        call_common_method(gpu, slot->method);
    else
        tesla_copy_method(gpu, slot->method, slot->index, value);
}

static void parse(struct tesla *gpu, uint32_t word)
{
    struct tesla_channel *channel = gpu->channel;
    gpu->slot = NULL;
    if (channel->count_follows) {
        channel->count_follows = false;
        channel->words_left = word;
    } else if (channel->words_left) {
        channel->words_left--;
        call_method(gpu, word);
        if (!nouveau_unpack(NOUVEAU_PACKET_SAME_METHOD, &channel->header) &&
            !nouveau_unpack(NOUVEAU_PACKET_LONG, &channel->header))
            channel->offset += 4;
    } else {
        channel->header = word;
        uint32_t kind = nouveau_unpack(NOUVEAU_PACKET_LONG, &channel->header);
        channel->offset = nouveau_unpack(NOUVEAU_PACKET_METHOD, &channel->header);
        if (channel->offset % 4 || (kind && kind != LONG_PACKET) ||
            nouveau_unpack(NOUVEAU_PACKET_UNKNOWN_29, &channel->header) ||
            nouveau_unpack(NOUVEAU_PACKET_UNKNOWN_31, &channel->header))
            tesla_violation(gpu, "0x%08x is not the header of a packet", word);
        channel->words_left = nouveau_unpack(NOUVEAU_PACKET_COUNT, &channel->header);
        channel->count_follows = kind == LONG_PACKET;
    }
}

static struct tesla_channel *find_channel(struct tesla *gpu, uint32_t number)
{
    struct tesla_channel *channel = gpu->channels;
    while (channel && channel->number != number)
        channel = channel->next;
    if (channel)
        return channel;
    channel = calloc(1, sizeof(*channel));
    if (!channel)
        tesla_violation(gpu, "there is no memory for another channel");
    channel->number = number;
    /* Mesa relies on this, and writes the mask only once a program changes it. */
    tesla_set(channel, NOUVEAU_3D_SAMPLE_MASK, 0, UINT16_MAX);
    channel->next = gpu->channels;
    return gpu->channels = channel;
}

void tesla_run(struct vgpu_job *job, FILE *output)
{
    struct tesla *gpu = job->gpu;
    const struct nouveau_objects *objects = job->commands;
    gpu->job = job;
    gpu->output = output;
    gpu->slot = NULL;
    gpu->operation = NULL;
    gpu->sampled.count = 0;
    for (unsigned cache = 0; cache < TESLA_CACHES; cache++)
        gpu->stale[cache].count = 0;
    if (!gpu->model) {
        gpu->model = job->model->details;
        fill_slots(gpu);
    }
    if (job->commands_size < sizeof(*objects))
        tesla_violation(gpu, "the job names no channel");
    struct tesla_channel *channel = find_channel(gpu, objects->channel);
    gpu->code_flushes += channel != gpu->channel;
    gpu->channel = channel;
    const struct nouveau_push *pushes = (const void *)(objects + 1);
    for (size_t i = 0; i < (job->commands_size - sizeof(*objects)) / sizeof(*pushes); i++) {
        const uint8_t *data =
            vgpu_memory(job, pushes[i].address, pushes[i].size, VGPU_READ, "pushbuffer");
        for (size_t j = 0; j < pushes[i].size / 4; j++) {
            uint32_t word;
            memcpy(&word, data + 4 * j, sizeof(word));
            gpu->address = pushes[i].address + 4 * j;
            vgpu_watch(job);
            parse(gpu, word);
        }
    }
}
