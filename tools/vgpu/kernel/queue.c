/* The queue of jobs, and the thread that runs them late. */
#include "tools/vgpu/capture.h"
#include "tools/vgpu/kernel/internal.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND (1000 * MILLISECOND)
/* The hang check of msm and the scheduler's timeout of lima are both half a second. */
#define RECOVERY_TIME (500 * MILLISECOND)
/* A program that never waits is held back, as by a full ring. */
#define MAX_QUEUED 64
#define REMEMBERED_FAILURES 4096

struct entry {
    struct entry *next;
    struct vgpu_job job;
    struct vgpu_file *file;
    unsigned most_faults;
    int64_t due;
    struct vgpu_use uses[];
};

static struct entry *first, **last = &first;
static uint64_t awaited;
static bool stopping, failures[REMEMBERED_FAILURES];
static pthread_t thread;
static void *gpu;

bool vgpu_sleep(int64_t deadline)
{
    if (deadline <= util_now())
        return false;
    struct timespec time = {deadline / SECOND, deadline % SECOND};
    pthread_cond_clockwait(&vgpu_kernel.changed, &vgpu_kernel.lock, CLOCK_MONOTONIC, &time);
    return true;
}

void vgpu_queue_hurry(uint64_t fence)
{
    if (fence > awaited) {
        awaited = fence;
        pthread_cond_broadcast(&vgpu_kernel.changed);
    }
}

bool vgpu_is_lenient(void)
{
    return vgpu_kernel.options.lenient;
}

bool vgpu_is_forgiving(void)
{
    return vgpu_kernel.options.forgiving;
}

bool vgpu_fence_signalled(uint64_t fence)
{
    return fence <= vgpu_kernel.finished;
}

bool vgpu_fence_failed(uint64_t fence)
{
    return vgpu_kernel.finished - fence < REMEMBERED_FAILURES &&
           failures[fence % REMEMBERED_FAILURES];
}

int vgpu_fence_wait(uint64_t fence, int64_t deadline)
{
    if (deadline > util_now())
        vgpu_queue_hurry(fence);
    while (!vgpu_fence_signalled(fence))
        if (!vgpu_sleep(deadline))
            return ETIMEDOUT;
    return vgpu_kernel.unplugged ? ENODEV : 0;
}

int vgpu_buffer_wait(const struct vgpu_buffer *buffer, bool to_write, int64_t deadline)
{
    bool asks = deadline <= util_now();
    int error = vgpu_fence_wait(to_write ? buffer->last_use : buffer->last_write, deadline);
    return error == ETIMEDOUT && asks ? EBUSY : error;
}

bool vgpu_use_buffer(struct vgpu_use *uses, size_t count, struct vgpu_buffer *buffer, bool writes)
{
    uses[count] = (struct vgpu_use){buffer, VGPU_READ | (writes ? VGPU_WRITE : 0), false};
    while (count--)
        if (uses[count].buffer == buffer)
            return false;
    return true;
}

static int by_address(const void *a, const void *b)
{
    const struct vgpu_use *left = a, *right = b;
    return (left->buffer->address > right->buffer->address) -
           (left->buffer->address < right->buffer->address);
}

/* Sorts the uses, and joins those of one buffer. Returns how many remain. */
static size_t merge_uses(struct vgpu_use *uses, size_t count)
{
    size_t kept = 0;
    qsort(uses, count, sizeof(*uses), by_address);
    for (size_t i = 0; i < count; i++) {
        if (kept && uses[kept - 1].buffer == uses[i].buffer)
            uses[kept - 1].access |= uses[i].access;
        else
            uses[kept++] = uses[i];
    }
    return kept;
}

int vgpu_submit(struct vgpu_call *call, const struct vgpu_use *uses, size_t use_count,
                const void *commands, size_t commands_size, unsigned most_faults, uint64_t *fence)
{
    struct entry *entry = calloc(1, sizeof(*entry) + use_count * sizeof(*uses));
    struct vgpu_binding *bindings = calloc(use_count + 1, sizeof(*bindings));
    void *copy = malloc(commands_size + 1);
    if (!entry || !bindings || !copy) {
        free(entry);
        free(bindings);
        free(copy);
        return ENOMEM;
    }
    *fence = ++vgpu_kernel.submitted;
    for (size_t i = 0; i < use_count; i++) {
        entry->uses[i] = uses[i];
        if (!uses[i].unfenced)
            uses[i].buffer->last_use = *fence;
        if (!uses[i].unfenced && uses[i].access & VGPU_WRITE)
            uses[i].buffer->last_write = *fence;
    }
    use_count = merge_uses(entry->uses, use_count);
    for (size_t i = 0; i < use_count; i++) {
        struct vgpu_buffer *buffer = entry->uses[i].buffer;
        buffer->references++;
        bindings[i] = (struct vgpu_binding){
            buffer->address, buffer->size, buffer->data, entry->uses[i].access, {0}};
        memcpy(bindings[i].attributes, buffer->attributes, sizeof(buffer->attributes));
    }
    entry->job = (struct vgpu_job){.model = call->model,
                                   .gpu = gpu,
                                   .number = *fence,
                                   .lenient = vgpu_is_lenient(),
                                   .covers = vgpu_kernel.options.coverage,
                                   .commands = memcpy(copy, commands, commands_size),
                                   .commands_size = commands_size,
                                   .bindings = bindings,
                                   .binding_count = use_count,
                                   .shaders = vgpu_kernel.shaders,
                                   .idle = vgpu_kernel.options.idle};
    if (vgpu_kernel.options.trace)
        fprintf(stderr, "vgpu: job %" PRIu64 " is queued\n", *fence);
    entry->file = call->file;
    entry->most_faults = most_faults;
    entry->file->references++;
    long delay = vgpu_kernel.options.delay_ms;
    entry->due =
        util_now() + (delay < 0 ? (long)call->model->family->delay_ms : delay) * MILLISECOND;
    *last = entry;
    last = &entry->next;
    pthread_cond_broadcast(&vgpu_kernel.changed);
    if (*fence > MAX_QUEUED)
        vgpu_fence_wait(*fence - MAX_QUEUED, INT64_MAX);
    return 0;
}

/* Returns whether the job ran to its end. */
static bool run(struct vgpu_job *job)
{
    if (vgpu_kernel.unplugged)
        return false;
    if (job->number == (uint64_t)vgpu_kernel.options.hang) {
        for (int64_t recovery = util_now() + RECOVERY_TIME; vgpu_sleep(recovery);)
            continue;
        return false;
    }
    pthread_mutex_unlock(&vgpu_kernel.lock);
    if (vgpu_kernel.capture)
        vgpu_capture_job(vgpu_kernel.capture, job);
    bool obeyed = vgpu_job_execute(job, NULL);
    if (vgpu_kernel.counters)
        vgpu_job_print_counters(job, vgpu_kernel.counters);
    if (job->hung)
        fprintf(stderr, "vgpu: hang: %s\n", job->violation);
    else if (!obeyed)
        vgpu_kernel.on_violation(job->violation);
    pthread_mutex_lock(&vgpu_kernel.lock);
    vgpu_kernel.violations += !obeyed && !job->hung;
    return obeyed;
}

static void retire(struct entry *entry, bool failed)
{
    if (!(first = entry->next))
        last = &first;
    vgpu_kernel.finished = entry->job.number;
    failures[entry->job.number % REMEMBERED_FAILURES] = failed;
    vgpu_sync_files_signal();
    pthread_cond_broadcast(&vgpu_kernel.changed);
    for (size_t i = 0; i < entry->job.binding_count; i++)
        vgpu_buffer_unref(entry->uses[i].buffer);
    vgpu_file_unref(entry->file);
    vgpu_job_finish(&entry->job);
    free(entry->job.bindings);
    free((void *)entry->job.commands);
    free(entry);
}

static void *run_jobs(void *unused UTIL_UNUSED)
{
    pthread_mutex_lock(&vgpu_kernel.lock);
    while (first || !stopping) {
        struct entry *entry = first;
        if (!entry) {
            vgpu_sleep(INT64_MAX);
        } else if (entry->file->faults > entry->most_faults) {
            retire(entry, true);
        } else if (stopping || entry->job.number <= awaited || !vgpu_sleep(entry->due)) {
            entry->job.follows_fault = entry->file->last_job_failed;
            if ((entry->file->last_job_failed = !run(&entry->job))) {
                entry->file->faults++;
                vgpu_kernel.faults++;
            }
            retire(entry, entry->file->last_job_failed);
        }
    }
    /* A program that outlives the one that we started finds the device gone. */
    vgpu_kernel.unplugged = true;
    pthread_mutex_unlock(&vgpu_kernel.lock);
    if (vgpu_kernel.model->family->finish)
        vgpu_kernel.model->family->finish(vgpu_kernel.model, gpu);
    free(gpu);
    return NULL;
}

bool vgpu_queue_start(void)
{
    gpu = calloc(1, vgpu_kernel.model->family->gpu_size);
    return gpu && pthread_create(&thread, NULL, run_jobs, NULL) == 0;
}

void vgpu_queue_stop(void)
{
    pthread_mutex_lock(&vgpu_kernel.lock);
    stopping = true;
    pthread_cond_broadcast(&vgpu_kernel.changed);
    pthread_mutex_unlock(&vgpu_kernel.lock);
    pthread_join(thread, NULL);
}
