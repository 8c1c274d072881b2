/*
 * The memory that programs run in. Code is copied into the queue's segment when a draw first needs
 * it, in order with the draws. A segment that is full is emptied, and fills again with what is
 * still in use. Local memory and stacks belong to the device, and only grow.
 */
#include "drm/nouveau/nouveau.h"

enum {
    SEGMENT_BYTES = 512 << 10,
    CODE_ALIGNMENT = 64,
    PREFETCHED_BYTES = 4096, /* Mesa has seen geometry programs fault without this much to spare */
    MOST_RESIDENTS = NOUVEAU_RESIDENT_SLOTS * 3 / 4,
};

void nouveau_forget_code(struct nouveau_segment *segment)
{
    if (segment->count)
        memset(segment->residents, 0, sizeof(segment->residents));
    segment->used = segment->count = 0;
}

static struct nouveau_resident *find(struct nouveau_segment *segment, uint64_t id)
{
    uint32_t slot = (uint32_t)id * 0x9e3779b9U >> 16;
    struct nouveau_resident *resident;
    do
        resident = &segment->residents[slot++ % NOUVEAU_RESIDENT_SLOTS];
    while (resident->id && resident->id != id);
    return resident;
}

static uint32_t code_bytes(const struct nouveau_stage *stage)
{
    return UTIL_ALIGN(4 * stage->shader.code->word_count, CODE_ALIGNMENT);
}

static void emit_segment(struct nouveau_queue *queue)
{
    struct drm_memory *memory = queue->segment.memory;
    drm_use(&queue->base, memory, DRM_READ | DRM_WRITE);
    uint32_t *words = nouveau_reserve(queue, NOUVEAU_ROOM);
    PUT(3D_VP_ADDRESS, ADDRESS(memory->address));
    PUT(3D_GP_ADDRESS, ADDRESS(memory->address));
    PUT(3D_FP_ADDRESS, ADDRESS(memory->address));
    PUT(3D_CODE_CB_FLUSH, 0);
    queue->cursor = words;
}

/* Makes room for all of the pipeline's code. */
static bool make_room(struct nouveau_queue *queue, const struct nouveau_pipeline *pipeline)
{
    struct nouveau_segment *segment = &queue->segment;
    uint32_t needed = PREFETCHED_BYTES;
    for (uint32_t i = 0; i < pipeline->stage_count; i++)
        needed += code_bytes(&pipeline->stages[i]);
    size_t size = segment->memory ? segment->memory->size : 0;
    if (segment->used + needed <= size && segment->count < MOST_RESIDENTS)
        return true;
    nouveau_forget_code(segment);
    memset(queue->job.shaders, 0, sizeof(queue->job.shaders));
    nouveau_serialize(queue);
    if (needed <= size)
        return true;
    drm_memory_unref(segment->memory);
    segment->memory = drm_memory_create(queue->base.device, UTIL_MAX(2 * needed, SEGMENT_BYTES),
                                        NOUVEAU_KIND_VRAM, 0);
    if (segment->memory)
        emit_segment(queue);
    return segment->memory;
}

static bool upload(struct nouveau_queue *queue, const struct nouveau_pipeline *pipeline)
{
    struct nouveau_segment *segment = &queue->segment;
    if (!make_room(queue, pipeline))
        return false;
    for (uint32_t i = 0; i < pipeline->stage_count; i++) {
        const struct nouveau_stage *stage = &pipeline->stages[i];
        struct nouveau_resident *resident = find(segment, stage->shader.id);
        if (resident->id)
            continue;
        struct drm_span copy = drm_allocate(&queue->base, code_bytes(stage), CODE_ALIGNMENT);
        if (!copy.bytes)
            return false;
        memset(copy.bytes + copy.size - CODE_ALIGNMENT, 0, CODE_ALIGNMENT);
        compiler_tesla_place(stage->shader.code, segment->used, (uint32_t *)copy.bytes);
        nouveau_copy_bytes(queue, segment->memory->address + segment->used, copy.address,
                           copy.size);
        *resident = (struct nouveau_resident){stage->shader.id, segment->used};
        segment->used += code_bytes(stage);
        segment->count++;
    }
    nouveau_serialize(queue);
    uint32_t *words = nouveau_reserve(queue, NOUVEAU_ROOM);
    queue->cursor = PUT(3D_CODE_CB_FLUSH, 0);
    return true;
}

static void emit_scratch(struct nouveau_queue *queue, enum nouveau_scratch_kind kind, uint32_t log,
                         bool computes)
{
    static const uint32_t places[][2] = {
        [NOUVEAU_LOCAL] = {AT(3D_LOCAL_ADDRESS, 0), AT(COMPUTE_LOCAL_ADDRESS, 0)},
        [NOUVEAU_STACK] = {AT(3D_STACK_ADDRESS, 0), AT(COMPUTE_STACK_ADDRESS, 0)}};
    struct nouveau_device *device = nouveau_device(queue->base.device);
    struct nouveau_scratch *scratch = &device->scratch[kind];
    if (queue->job.scratch_logs[kind])
        nouveau_serialize(queue);
    uint32_t *words = nouveau_reserve(queue, NOUVEAU_ROOM);
    pthread_mutex_lock(&device->scratch_lock);
    struct drm_memory *larger = NULL;
    if (scratch->log < log)
        larger = drm_memory_create(&device->base, (size_t)nouveau_scratch_bytes(device, kind, log),
                                   NOUVEAU_KIND_VRAM, 0);
    if (larger) {
        drm_memory_unref(scratch->memory);
        *scratch = (struct nouveau_scratch){larger, log};
    }
    if (scratch->log >= log) {
        drm_use(&queue->base, scratch->memory, DRM_READ | DRM_WRITE);
        queue->cursor =
            PUT_TO(places[kind][computes], ADDRESS(scratch->memory->address), scratch->log);
        queue->job.scratch_logs[kind] = scratch->log;
    } else {
        queue->base.batch.failed = true;
    }
    pthread_mutex_unlock(&device->scratch_lock);
}

void nouveau_emit_programs(struct nouveau_queue *queue, const struct nouveau_pipeline *pipeline)
{
    struct nouveau_job *job = &queue->job;
    if (UTIL_UNLIKELY(!job->has_programs) && queue->segment.memory)
        emit_segment(queue);
    job->has_programs = true;
    for (unsigned kind = 0; kind < NOUVEAU_SCRATCH_KINDS; kind++)
        if (UTIL_UNLIKELY(pipeline->scratch_logs[kind] > job->scratch_logs[kind]))
            emit_scratch(queue, kind, pipeline->scratch_logs[kind],
                         pipeline->stages[0].shader.code->stage == COMPILER_COMPUTE);

    for (uint32_t i = 0; i < pipeline->stage_count;) {
        const struct nouveau_stage *stage = &pipeline->stages[i++];
        uint64_t *current = &job->shaders[stage->shader.code->stage];
        if (*current == stage->shader.id)
            continue;
        const struct nouveau_resident *resident = find(&queue->segment, stage->shader.id);
        if (resident->id) {
            uint32_t *words = nouveau_reserve(queue, 2);
            queue->cursor = PUT_TO(stage->start_method, resident->start);
            *current = resident->id;
        } else if (upload(queue, pipeline)) {
            i = 0; /* that may have moved the earlier stages */
        } else {
            queue->base.batch.failed = true;
            return;
        }
    }
}
