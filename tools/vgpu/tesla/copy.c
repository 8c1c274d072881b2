/* The M2MF engine, which copies bytes, and the 2D engine, which copies pixels. */
#include "tools/vgpu/tesla/tesla.h"

enum { M2MF_SOURCE, M2MF_TARGET };
enum { TARGET, SOURCE };

#define MAX_LINES 2047
#define HALF_A_PIXEL 0x80000000u

struct side {
    struct tesla_surface surface;
    uint32_t x, y;
};

static struct side open_side(const struct tesla *gpu, unsigned which, uint32_t length,
                             uint32_t lines)
{
    struct side side = {.surface.linear = tesla_at(gpu, NOUVEAU_M2MF_LINEAR, which)};
    struct tesla_surface *surface = &side.surface;
    surface->memory = tesla_memory(gpu, tesla_address_at(gpu, NOUVEAU_M2MF_ADDRESS_HIGH, which),
                                   which == M2MF_TARGET ? VGPU_WRITE : VGPU_READ, !surface->linear,
                                   which == M2MF_TARGET ? "copy's target" : "copy's source");
    if (surface->linear) {
        surface->pitch = lines > 1 ? tesla_at(gpu, NOUVEAU_M2MF_PITCH, which) : length;
        surface->height = lines;
        return side;
    }
    surface->block = tesla_block(gpu, tesla_at(gpu, NOUVEAU_M2MF_TILE_MODE, which));
    surface->pitch = tesla_at(gpu, NOUVEAU_M2MF_TILED_PITCH, which);
    surface->height = tesla_at(gpu, NOUVEAU_M2MF_TILED_HEIGHT, which);
    surface->z = tesla_at(gpu, NOUVEAU_M2MF_Z, which);
    side.x = tesla_field_at(gpu, NOUVEAU_M2MF_POSITION_X, which);
    side.y = tesla_field_at(gpu, NOUVEAU_M2MF_POSITION_Y, which);
    return side;
}

/* How many bytes from here lie side by side in memory. */
static uint32_t run_length(const struct side *side, uint32_t byte, uint32_t wanted)
{
    uint32_t in_group = NOUVEAU_GROUP_BYTES - (side->x + byte) % NOUVEAU_GROUP_BYTES;
    return side->surface.linear ? wanted : UTIL_MIN(wanted, in_group);
}

static void copy_bytes(const struct tesla *gpu)
{
    uint32_t length = tesla_get(gpu, NOUVEAU_M2MF_LINE_LENGTH);
    uint32_t lines = tesla_get(gpu, NOUVEAU_M2MF_LINE_COUNT);
    if (lines > MAX_LINES)
        tesla_violation(gpu, "a copy has at most %u lines, not %u", MAX_LINES, lines);
    if (tesla_field(gpu, NOUVEAU_M2MF_FORMAT_SOURCE_STEP) != 1 ||
        tesla_field(gpu, NOUVEAU_M2MF_FORMAT_TARGET_STEP) != 1)
        tesla_violation(gpu, "a copy with gaps is not simulated");
    struct side from = open_side(gpu, M2MF_SOURCE, length, lines);
    struct side to = open_side(gpu, M2MF_TARGET, length, lines);
    for (uint32_t y = 0; y < lines; y++) {
        vgpu_watch(gpu->job);
        for (uint32_t x = 0, size; x < length; x += size) {
            size = run_length(&from, x, run_length(&to, x, length - x));
            memmove(tesla_bytes(gpu, &to.surface, to.x + x, to.y + y, size),
                    tesla_bytes(gpu, &from.surface, from.x + x, from.y + y, size), size);
        }
    }
    gpu->job->counters.bytes_read += (uint64_t)length * lines;
    gpu->job->counters.bytes_written += (uint64_t)length * lines;
}

static struct tesla_surface open_surface(const struct tesla *gpu, unsigned which)
{
    struct tesla_surface surface = {
        .linear = tesla_at(gpu, NOUVEAU_2D_LINEAR, which),
        .height = tesla_at(gpu, NOUVEAU_2D_HEIGHT, which),
        .format = tesla_color_format(gpu, tesla_at(gpu, NOUVEAU_2D_FORMAT, which))};
    surface.bytes = vgpu_format_bytes(&surface.format);
    surface.memory = tesla_memory(gpu, tesla_address_at(gpu, NOUVEAU_2D_ADDRESS_HIGH, which),
                                  which == TARGET ? VGPU_WRITE : VGPU_READ, !surface.linear,
                                  which == TARGET ? "2D target" : "2D source");
    if (surface.linear) {
        surface.pitch = tesla_at(gpu, NOUVEAU_2D_PITCH, which);
    } else {
        surface.pitch = tesla_at(gpu, NOUVEAU_2D_WIDTH, which) * surface.bytes;
        surface.block = tesla_block(gpu, tesla_at(gpu, NOUVEAU_2D_TILE_MODE, which));
        surface.z = tesla_at(gpu, NOUVEAU_2D_LAYER, which);
    }
    return surface;
}

/* Takes a word of an image from the stream. Each row is whole words. */
static void receive_word(const struct tesla *gpu, uint32_t word)
{
    uint64_t address = tesla_address_at(gpu, NOUVEAU_2D_ADDRESS_HIGH, TARGET);
    uint64_t sent = gpu->channel->bytes_sent;
    if (!sent) {
        uint32_t number = tesla_at(gpu, NOUVEAU_2D_FORMAT, TARGET);
        struct vgpu_format format = tesla_color_format(gpu, number);
        gpu->channel->image_pixel_bytes = vgpu_format_bytes(&format);
        tesla_expect(gpu, NOUVEAU_2D_SIFC_FORMAT, 0, number);
        tesla_expect(gpu, NOUVEAU_2D_SIFC_BITMAP_ENABLE, 0, false);
        tesla_expect(gpu, NOUVEAU_2D_LINEAR, TARGET, true);
        tesla_expect(gpu, NOUVEAU_2D_OPERATION, 0, NOUVEAU_OPERATION_COPY);
        for (unsigned axis = 0; axis < 2; axis++) {
            tesla_expect(gpu, NOUVEAU_2D_SIFC_STEP, axis, 1);
            tesla_expect(gpu, NOUVEAU_2D_SIFC_STEP_FRACTION, axis, 0);
        }
    }
    uint64_t bytes = gpu->channel->image_pixel_bytes;
    uint64_t length = tesla_at(gpu, NOUVEAU_2D_SIFC_SIZE, 0) * bytes, row = UTIL_ALIGN(length, 4);
    if (!row || sent / row >= tesla_at(gpu, NOUVEAU_2D_SIFC_SIZE, 1))
        tesla_violation(gpu, "there is more data than the image holds");
    uint64_t x = tesla_at(gpu, NOUVEAU_2D_SIFC_ORIGIN, 0) * bytes + sent % row;
    uint64_t y = tesla_at(gpu, NOUVEAU_2D_SIFC_ORIGIN, 1) + sent / row;
    uint64_t size = UTIL_MIN(length - sent % row, sizeof(word));
    gpu->channel->bytes_sent += sizeof(word);
    if (x < tesla_at(gpu, NOUVEAU_2D_WIDTH, TARGET) * bytes)
        memcpy(vgpu_memory(gpu->job, address + y * tesla_at(gpu, NOUVEAU_2D_PITCH, TARGET) + x,
                           size, VGPU_WRITE, "2D target"),
               &word, size);
}

/* Along one axis: the pixels to write, and the source's position with 32 bits after the point. */
struct axis {
    int64_t origin, first, end, last_source;
    uint64_t source, step;
    bool filters;
};

static struct axis open_axis(const struct tesla *gpu, unsigned which)
{
    enum nouveau_method size = which ? NOUVEAU_2D_HEIGHT : NOUVEAU_2D_WIDTH;
    struct axis axis = {.origin = (int32_t)tesla_at(gpu, NOUVEAU_2D_BLIT_ORIGIN, which),
                        .last_source = (int64_t)tesla_at(gpu, size, SOURCE) - 1};
    axis.first = UTIL_MAX(axis.origin, 0);
    axis.end = UTIL_MIN(axis.origin + tesla_at(gpu, NOUVEAU_2D_BLIT_SIZE, which),
                        (int64_t)tesla_at(gpu, size, TARGET));
    if (tesla_get(gpu, NOUVEAU_2D_CLIP_ENABLE)) {
        int64_t clip = tesla_at(gpu, NOUVEAU_2D_CLIP_ORIGIN, which);
        axis.first = UTIL_MAX(axis.first, clip);
        axis.end = UTIL_MIN(axis.end, clip + tesla_at(gpu, NOUVEAU_2D_CLIP_SIZE, which));
    }
    axis.source = (uint64_t)tesla_at(gpu, NOUVEAU_2D_BLIT_SOURCE, which) << 32 |
                  tesla_at(gpu, NOUVEAU_2D_BLIT_SOURCE_FRACTION, which);
    axis.step = (uint64_t)tesla_at(gpu, NOUVEAU_2D_BLIT_STEP, which) << 32 |
                tesla_at(gpu, NOUVEAU_2D_BLIT_STEP_FRACTION, which);
    if (!tesla_field(gpu, NOUVEAU_2D_BLIT_CONTROL_CORNER))
        axis.source += HALF_A_PIXEL;
    if (tesla_field(gpu, NOUVEAU_2D_BLIT_CONTROL_BILINEAR)) {
        axis.source -= HALF_A_PIXEL;
        axis.filters = (uint32_t)(axis.source | axis.step);
    }
    return axis;
}

static int64_t position_of(const struct axis *axis, int64_t target)
{
    return (int64_t)(axis->source + axis->step * (uint64_t)(target - axis->origin));
}

static uint32_t source_of(const struct axis *axis, int64_t target, unsigned tap)
{
    return (uint32_t)UTIL_CLAMP((position_of(axis, target) >> 32) + tap, 0, axis->last_source);
}

static float weight_of(const struct axis *axis, int64_t target, unsigned tap)
{
    float fraction = axis->filters ? (float)(uint32_t)position_of(axis, target) * 0x1p-32f : 0;
    return tap ? fraction : 1 - fraction;
}

static void filter(const struct tesla *gpu, const struct tesla_surface *from,
                   const struct axis *across, const struct axis *down, int64_t x, int64_t y,
                   union vgpu_value color[4])
{
    memset(color, 0, 4 * sizeof(*color));
    for (unsigned tap = 0; tap < 4; tap++) {
        union vgpu_value texel[4];
        float weight = weight_of(across, x, tap % 2) * weight_of(down, y, tap / 2);
        if (weight == 0)
            continue;
        vgpu_unpack(
            &from->format,
            tesla_pixel(gpu, from, source_of(across, x, tap % 2), source_of(down, y, tap / 2)),
            texel);
        for (unsigned i = 0; i < 4; i++)
            color[i].f = weight == 1 ? texel[i].f : color[i].f + weight * texel[i].f;
    }
}

static void convert(const struct tesla_surface *from, const struct tesla_surface *to,
                    uint32_t factors, union vgpu_value color[4], uint8_t *target)
{
    static const uint8_t shifts[4] = {16, 8, 0, 24};
    /* The engine takes a single channel for luminance. */
    if (!from->format.bits[1] && from->format.channel[0] == 0)
        color[1] = color[2] = color[0];
    for (unsigned i = 0; i < 4 && factors != UINT32_MAX; i++)
        color[i].f *= (float)(factors >> shifts[i] & 0xff) / 255;
    vgpu_pack(&to->format, target, color, 0xf);
}

static void blit(const struct tesla *gpu)
{
    struct tesla_surface from = open_surface(gpu, SOURCE), to = open_surface(gpu, TARGET);
    struct axis across = open_axis(gpu, 0), down = open_axis(gpu, 1);
    uint32_t operation = tesla_get(gpu, NOUVEAU_2D_OPERATION);
    uint32_t mask = UINT32_MAX, factors = UINT32_MAX;
    tesla_expect(gpu, NOUVEAU_2D_COND_MODE, 0, NOUVEAU_COND_ALWAYS);
    tesla_expect(gpu, NOUVEAU_2D_COLOR_KEY_ENABLE, 0, false);
    if (operation == NOUVEAU_OPERATION_ROP) {
        tesla_expect(gpu, NOUVEAU_2D_ROP, 0, NOUVEAU_ROP_MASKED_COPY);
        tesla_expect(gpu, NOUVEAU_2D_PATTERN_BITMAP, 0, UINT32_MAX);
        tesla_expect(gpu, NOUVEAU_2D_PATTERN_BITMAP, 1, UINT32_MAX);
        mask = tesla_at(gpu, NOUVEAU_2D_PATTERN_COLOR, 1);
    } else if (operation == NOUVEAU_OPERATION_SCALED_COPY) {
        factors = tesla_get(gpu, NOUVEAU_2D_BETA4);
    } else {
        tesla_expect(gpu, NOUVEAU_2D_OPERATION, 0, NOUVEAU_OPERATION_COPY);
    }
    bool same = factors == UINT32_MAX && !across.filters && !down.filters &&
                !memcmp(&from.format, &to.format, sizeof(to.format));
    for (int64_t y = down.first; y < down.end; y++) {
        vgpu_watch(gpu->job);
        for (int64_t x = across.first; x < across.end; x++) {
            uint8_t *target = tesla_pixel(gpu, &to, x, y), pixel[16] = {0};
            if (same) {
                memcpy(pixel,
                       tesla_pixel(gpu, &from, source_of(&across, x, 0), source_of(&down, y, 0)),
                       to.bytes);
            } else {
                union vgpu_value color[4];
                filter(gpu, &from, &across, &down, x, y, color);
                convert(&from, &to, factors, color, pixel);
            }
            for (unsigned i = 0; i < to.bytes; i++)
                target[i] ^= (target[i] ^ pixel[i]) & mask >> i % 4 * 8;
        }
    }
}

void tesla_copy_method(struct tesla *gpu, enum nouveau_method method, unsigned index,
                       uint32_t value)
{
    if (method == NOUVEAU_M2MF_START)
        copy_bytes(gpu);
    else if (method == NOUVEAU_2D_SIFC_ORIGIN)
        gpu->channel->bytes_sent = 0;
    else if (method == NOUVEAU_2D_SIFC_DATA)
        receive_word(gpu, value);
    else if (method == NOUVEAU_2D_BLIT_SOURCE && index == 1)
        blit(gpu);
}
