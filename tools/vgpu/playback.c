/* Reads a capture, to print its jobs or to run them again. */
#include "drm/capture_file.h"
#include "tools/vgpu/capture.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_BUFFERS 65536
#define MAX_COMMANDS (16u << 20)
#define LEAST_ALIGNMENT 16
#define MAX_ADDRESS (UINT64_C(1) << 32)
#define MAX_SIDE 8192

struct player {
    FILE *file, *output; /* without an output, nothing is printed */
    const struct vgpu_model *model;
    bool runs;
    void *printing_gpu, *running_gpu;
    /* In order of address. If jobs run, it lasts from one to the next. */
    struct vgpu_binding *memory;
    size_t memory_count;
    struct tool_picture *picture;
    uint64_t jobs;
    unsigned seconds; /* for each job */
    char line[200], violation[sizeof(((struct vgpu_job *)NULL)->violation)];
};

/* Returns what follows the numbers, or NULL if the line is of another kind. */
static const char *parse_line(char *line, const char *keyword, uint64_t *numbers, unsigned count)
{
    if (strncmp(line, keyword, strlen(keyword)) != 0)
        return NULL;
    char *cursor = line + strlen(keyword);
    for (unsigned i = 0; i < count; i++) {
        if (cursor[0] != ' ' || !isxdigit((unsigned char)cursor[1]))
            return NULL;
        numbers[i] = strtoull(cursor, &cursor, 16);
    }
    return cursor;
}

static bool is_line(char *line, const char *keyword, uint64_t *numbers, unsigned count)
{
    const char *rest = parse_line(line, keyword, numbers, count);
    return rest && *rest == '\n';
}

static bool read_bytes(FILE *file, void *data, size_t length)
{
    return data && fread(data, 1, length, file) == length && fgetc(file) == '\n';
}

static void forget_memory(struct player *player)
{
    while (player->memory && player->memory_count)
        free(player->memory[--player->memory_count].data);
}

/* The buffer's bytes, which are zeros unless it is `kept` from an earlier job. It replaces whatever
 * else lay at its addresses. */
static uint8_t *place(struct player *player, const struct vgpu_binding *buffer, bool kept)
{
    struct vgpu_binding *memory = player->memory;
    size_t first = player->memory_count;
    while (first && memory[first - 1].address + memory[first - 1].size > buffer->address)
        first--;
    size_t end = first;
    while (end < player->memory_count && memory[end].address < buffer->address + buffer->size)
        end++;
    if (kept && end > first && memory[first].address == buffer->address &&
        memory[first].size == buffer->size)
        return memory[first].data;

    uint8_t *data = player->memory_count < MAX_BUFFERS && buffer->size <= PTRDIFF_MAX
                        ? calloc(1, (size_t)buffer->size)
                        : NULL;
    if (!data)
        return NULL;
    for (size_t i = first; i < end; i++)
        free(memory[i].data);
    memmove(&memory[first + 1], &memory[end], (player->memory_count - end) * sizeof(*memory));
    player->memory_count += 1 - (end - first);
    memory[first] = *buffer;
    return memory[first].data = data;
}

static bool read_binding(struct player *player, struct vgpu_binding *binding)
{
    uint64_t numbers[4 + VGPU_ATTRIBUTES];
    if (!fgets(player->line, sizeof(player->line), player->file))
        return false;
    bool kept = is_line(player->line, "kept", numbers, UTIL_COUNT(numbers));
    if (!kept && !is_line(player->line, "buffer", numbers, UTIL_COUNT(numbers)))
        return false;
    *binding = (struct vgpu_binding){
        .address = numbers[0], .size = numbers[1], .access = numbers[2] & (VGPU_READ | VGPU_WRITE)};
    for (unsigned i = 0; i < VGPU_ATTRIBUTES; i++)
        binding->attributes[i] = (uint32_t)numbers[3 + i];
    uint64_t length = numbers[3 + VGPU_ATTRIBUTES];
    if (binding->address > MAX_ADDRESS || binding->size > MAX_ADDRESS - binding->address ||
        binding->address % LEAST_ALIGNMENT || !binding->size || length > binding->size)
        return false;
    binding->data = place(player, binding, kept);
    return read_bytes(player->file, binding->data, (size_t)length);
}

static int by_address(const void *a, const void *b)
{
    const struct vgpu_binding *left = a, *right = b;
    return (left->address > right->address) - (left->address < right->address);
}

/* A buffer that overlaps another of its job has freed that one's bytes. */
static bool read_bindings(struct player *player, struct vgpu_job *job)
{
    for (size_t i = 0; i < job->binding_count; i++)
        if (!read_binding(player, &job->bindings[i]))
            return false;
    qsort(job->bindings, job->binding_count, sizeof(*job->bindings), by_address);
    for (size_t i = 1; i < job->binding_count; i++)
        if (job->bindings[i].address - job->bindings[i - 1].address < job->bindings[i - 1].size)
            return false;
    return true;
}

static void execute(struct player *player, struct vgpu_job job, void *gpu, FILE *output)
{
    job.gpu = gpu;
    job.lenient = true;
    util_watchdog_start(&job.watchdog, player->seconds);
    if (!vgpu_job_execute(&job, output))
        memcpy(player->violation, job.violation, sizeof(job.violation));
    vgpu_job_finish(&job);
}

static void print_job(struct player *player, const struct vgpu_job *job)
{
    fprintf(player->output, "job %" PRIu64 " on %s\n", job->number, player->model->name);
    for (size_t i = 0; i < job->binding_count; i++)
        fprintf(player->output, "buffer 0x%08" PRIx64 ", %" PRIu64 " bytes, %s\n",
                job->bindings[i].address, job->bindings[i].size,
                job->bindings[i].access & VGPU_WRITE ? "writable" : "read-only");
    execute(player, *job, player->printing_gpu, player->output);
}

static bool play_job(struct player *player, const uint64_t numbers[3])
{
    if (numbers[1] > MAX_BUFFERS || numbers[2] > MAX_COMMANDS)
        return false;
    void *commands = calloc(1, (size_t)numbers[2] + 1);
    struct vgpu_job job = {.model = player->model,
                           .number = numbers[0],
                           .commands = commands,
                           .commands_size = (size_t)numbers[2],
                           .bindings = calloc((size_t)numbers[1] + 1, sizeof(*job.bindings)),
                           .binding_count = (size_t)numbers[1]};
    bool whole = job.bindings && read_bytes(player->file, commands, job.commands_size) &&
                 read_bindings(player, &job);
    if (whole && player->output)
        print_job(player, &job);
    if (whole && player->runs && !*player->violation)
        execute(player, job, player->running_gpu, NULL);
    if (!player->runs)
        forget_memory(player);
    player->jobs += whole;
    free(job.bindings);
    free(commands);
    return whole;
}

/* Pixels that the program read. */
struct reading {
    enum util_format format;
    uint64_t address;
    uint32_t width, height;
    int32_t stride;
    bool tiled, top_down;
    uint32_t x, y; /* in a tiled image */
};

/* Row 0 is the bottom one. A wrong stride gives a wrong address, and nothing worse. */
static uint64_t pixel_address(const struct player *player, const struct reading *reading,
                              uint32_t x, uint32_t y)
{
    uint32_t bytes = util_format_info(reading->format)->bytes;
    if (!reading->tiled)
        return reading->address + (uint64_t)((int64_t)reading->stride * y) + (uint64_t)x * bytes;
    y = reading->top_down ? reading->height - 1 - y : y;
    return reading->address + player->model->family->tiled_offset(reading->x + x, reading->y + y,
                                                                  (uint32_t)reading->stride, bytes);
}

static bool copy_picture(struct player *player, const struct reading *reading)
{
    const struct util_format_info *info = util_format_info(reading->format);
    struct vgpu_job all = {.bindings = player->memory, .binding_count = player->memory_count};
    const struct vgpu_binding *buffer = vgpu_binding_at(&all, reading->address);
    /* The program may read what no job has used. */
    if (!player->picture || !buffer || info->depth_bits || info->stencil_bits)
        return true;
    size_t count = (size_t)reading->width * reading->height;
    if (count > buffer->size / info->bytes)
        return false;

    free(player->picture->pixels);
    uint8_t *pixels = malloc(count * 4);
    *player->picture = (struct tool_picture){reading->width, reading->height, pixels};
    for (size_t i = 0; pixels && i < count; i++) {
        uint64_t offset = pixel_address(player, reading, (uint32_t)(i % reading->width),
                                        (uint32_t)(i / reading->width)) -
                          buffer->address;
        if (offset > buffer->size - info->bytes)
            return false;
        util_format_convert(
            (struct util_pixels){pixels + 4 * i, 0, tool_picture_format(reading->format)},
            (struct util_pixels){buffer->data + offset, 0, reading->format}, 1, 1);
    }
    return pixels;
}

/* The numbers are the address, width, height and stride; and then x, y and the direction. */
static bool take_picture(struct player *player, const uint64_t numbers[7], bool tiled,
                         const char *rest)
{
    enum util_format format = UTIL_FORMAT_NONE;
    if (*rest == ' ')
        format = util_format_named(rest + 1, strcspn(rest + 1, "\n"));
    if (!format || numbers[0] > MAX_ADDRESS || numbers[1] - 1 >= MAX_SIDE ||
        numbers[2] - 1 >= MAX_SIDE || numbers[4] >= MAX_SIDE || numbers[5] >= MAX_SIDE ||
        (tiled && !player->model->family->tiled_offset))
        return false;
    return copy_picture(player, &(struct reading){format, numbers[0], (uint32_t)numbers[1],
                                                  (uint32_t)numbers[2], (int32_t)numbers[3], tiled,
                                                  numbers[6] != 0, (uint32_t)numbers[4],
                                                  (uint32_t)numbers[5]});
}

static bool play_line(struct player *player)
{
    uint64_t numbers[7] = {0};
    const char *rest;
    if (is_line(player->line, "job", numbers, 3))
        return play_job(player, numbers);
    if ((rest = parse_line(player->line, "picture", numbers, 4)))
        return take_picture(player, numbers, false, rest);
    if ((rest = parse_line(player->line, "tiled", numbers, 7)))
        return take_picture(player, numbers, true, rest);
    /* Such a capture lacks what the GPU wrote, so even to print it, its jobs must run. */
    player->runs = true;
    return is_line(player->line, "incremental", numbers, 0);
}

static const char *read_header(struct player *player)
{
    char *line = player->line;
    if (!fgets(line, sizeof(player->line), player->file) ||
        strncmp(line, DRM_CAPTURE_MAGIC, strlen(DRM_CAPTURE_MAGIC)) != 0)
        return "this is not a capture";
    line[strcspn(line, "\n")] = '\0';
    const char *version = line + strlen(DRM_CAPTURE_MAGIC);
    if (strncmp(version, DRM_CAPTURE_VERSION " ", strlen(DRM_CAPTURE_VERSION " ")) != 0)
        return "the capture is not of version " DRM_CAPTURE_VERSION;
    player->model = vgpu_model_named(version + strlen(DRM_CAPTURE_VERSION " "));
    return player->model ? NULL : "the capture is of a model that this build lacks";
}

static void free_gpu(const struct vgpu_model *model, void *gpu)
{
    if (gpu && model->family->finish)
        model->family->finish(model, gpu);
    free(gpu);
}

static enum vgpu_replay play(struct player *player, char *error, size_t error_size)
{
    struct util_error cause;
    const char *fault =
        util_watchdog_seconds(&player->seconds, &cause) ? read_header(player) : cause.message;
    if (!fault) {
        player->printing_gpu = calloc(1, player->model->family->gpu_size);
        player->running_gpu = calloc(1, player->model->family->gpu_size);
        player->memory = calloc(MAX_BUFFERS, sizeof(*player->memory));
        if (!player->printing_gpu || !player->running_gpu || !player->memory)
            fault = "out of memory";
    }
    while (!fault && !*player->violation && fgets(player->line, sizeof(player->line), player->file))
        if (!play_line(player))
            fault = "the capture is cut short or corrupt";
    forget_memory(player);
    free(player->memory);
    free_gpu(player->model, player->printing_gpu);
    free_gpu(player->model, player->running_gpu);
    snprintf(error, error_size, "%s", fault ? fault : player->violation);
    return fault                ? VGPU_REPLAY_UNREADABLE
           : *player->violation ? VGPU_REPLAY_STOPPED
                                : VGPU_REPLAYED;
}

bool vgpu_capture_decode(FILE *file, FILE *output, char *error, size_t error_size)
{
    return play(&(struct player){.file = file, .output = output}, error, error_size) ==
           VGPU_REPLAYED;
}

enum vgpu_replay vgpu_capture_replay(FILE *file, struct tool_picture *picture, uint64_t *jobs,
                                     char *error, size_t error_size)
{
    struct player player = {.file = file, .runs = true, .picture = picture};
    enum vgpu_replay result = play(&player, error, error_size);
    *jobs = player.jobs;
    return result;
}
