/* Render targets: tests, blending and clears. Samples lie in 2 by 1, 2 by 2 or 4 by 2 pixels. */
#include "tools/vgpu/tesla/draw.h"

#define MAX_SAMPLES_LOG 3
#define BLEND_WORDS 8

static unsigned sample_count(const struct tesla *gpu)
{
    uint32_t mode = tesla_get(gpu, NOUVEAU_3D_MULTISAMPLE_MODE);
    tesla_expect(gpu, NOUVEAU_3D_MULTISAMPLE_MODE, 0, UTIL_MIN(mode, MAX_SAMPLES_LOG));
    return 1u << mode;
}

static unsigned width_shift(unsigned samples)
{
    return (samples > 1) + (samples > 4);
}

static uint8_t *sample_at(const struct tesla *gpu, const struct tesla_surface *surface,
                          unsigned samples, uint32_t x, uint32_t y, unsigned sample)
{
    return tesla_pixel(gpu, surface, (x << width_shift(samples)) + sample % 2 + sample / 4 * 2,
                       (y << (samples > 2)) + sample / 2 % 2);
}

static struct tesla_surface open_target(const struct tesla *gpu, unsigned output, uint32_t layer)
{
    uint32_t index = tesla_field(gpu, NOUVEAU_3D_RT_CONTROL_MAP) >> 3 * output & 7;
    struct tesla_surface surface = {0};
    if (output >= tesla_field(gpu, NOUVEAU_3D_RT_CONTROL_COUNT) ||
        !tesla_at(gpu, NOUVEAU_3D_RT_FORMAT, index))
        return surface;
    uint64_t address = tesla_address_at(gpu, NOUVEAU_3D_RT_ADDRESS_HIGH, index);
    surface.format = tesla_color_format(gpu, tesla_at(gpu, NOUVEAU_3D_RT_FORMAT, index));
    surface.bytes = vgpu_format_bytes(&surface.format);
    surface.linear = tesla_field_at(gpu, NOUVEAU_3D_RT_HORIZ_LINEAR, index);
    surface.pitch = tesla_field_at(gpu, NOUVEAU_3D_RT_HORIZ_WIDTH, index);
    surface.height = tesla_at(gpu, NOUVEAU_3D_RT_VERT, index);
    if (surface.linear && (tesla_get(gpu, NOUVEAU_3D_ZETA_ENABLE) || sample_count(gpu) > 1))
        tesla_violation(gpu, "a linear target can have neither a depth buffer nor samples");
    if (!surface.linear) {
        surface.pitch *= surface.bytes;
        surface.block = tesla_block(gpu, tesla_at(gpu, NOUVEAU_3D_RT_TILE_MODE, index));
        if (tesla_field(gpu, NOUVEAU_3D_RT_ARRAY_MODE_VOLUME))
            surface.z = layer;
        else
            address += UINT64_C(4) * layer * tesla_at(gpu, NOUVEAU_3D_RT_LAYER_WORDS, index);
    }
    surface.memory = tesla_memory(gpu, address, VGPU_WRITE, !surface.linear, "render target");
    return surface;
}

static struct tesla_surface open_zeta(const struct tesla *gpu, uint32_t layer, uint32_t *format)
{
    static const uint8_t sizes[] = {
        [NOUVEAU_ZETA_Z16] = 2,    [NOUVEAU_ZETA_Z32F] = 4,   [NOUVEAU_ZETA_S8_Z24] = 4,
        [NOUVEAU_ZETA_Z24_X8] = 4, [NOUVEAU_ZETA_Z24_S8] = 4, [NOUVEAU_ZETA_Z32F_S8] = 8};
    *format = 0;
    if (!tesla_get(gpu, NOUVEAU_3D_ZETA_ENABLE))
        return (struct tesla_surface){0};
    *format = tesla_get(gpu, NOUVEAU_3D_ZETA_FORMAT);
    if (*format >= UTIL_COUNT(sizes) || !sizes[*format])
        tesla_violation(gpu, "the depth format 0x%x is not simulated", *format);
    uint64_t address = tesla_address(gpu, NOUVEAU_3D_ZETA_ADDRESS) +
                       UINT64_C(4) * layer * tesla_get(gpu, NOUVEAU_3D_ZETA_LAYER_WORDS);
    return (struct tesla_surface){
        .memory = tesla_memory(gpu, address, VGPU_WRITE, true, "depth buffer"),
        .block = tesla_block(gpu, tesla_get(gpu, NOUVEAU_3D_ZETA_TILE_MODE)),
        .pitch = tesla_at(gpu, NOUVEAU_3D_ZETA_SIZE, 0) * sizes[*format],
        .height = tesla_at(gpu, NOUVEAU_3D_ZETA_SIZE, 1),
        .bytes = sizes[*format]};
}

/* The byte of a sample that holds stencil, or -1. */
static int stencil_byte(uint32_t format)
{
    return format == NOUVEAU_ZETA_S8_Z24    ? 0
           : format == NOUVEAU_ZETA_Z24_S8  ? 3
           : format == NOUVEAU_ZETA_Z32F_S8 ? 4
                                            : -1;
}

static bool test_sample(const struct vgpu_depth_stencil *tests, uint32_t format, bool front,
                        float depth, uint8_t *stored)
{
    bool is_float = format == NOUVEAU_ZETA_Z32F || format == NOUVEAU_ZETA_Z32F_S8;
    unsigned bytes = is_float ? 4 : format == NOUVEAU_ZETA_Z16 ? 2 : 3;
    uint32_t value = is_float ? (union vgpu_value){.f = depth > 0 ? depth : 0}.u
                              : vgpu_quantize_depth(depth, 8 * bytes);
    return vgpu_test_stored(tests, front, value, stored + (format == NOUVEAU_ZETA_S8_Z24), bytes,
                            tests->stencil_test ? stored + stencil_byte(format) : NULL);
}

/* The place of a method's value in a list of the valid ones. */
static unsigned choose(const struct tesla *gpu, enum nouveau_method method, unsigned index,
                       const uint32_t *values, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (values[i] == tesla_at(gpu, method, index))
            return i;
    tesla_violation(gpu, "%s = 0x%x is unknown", tesla_method_names[method],
                    tesla_at(gpu, method, index));
}

enum vgpu_compare tesla_comparison(const struct tesla *gpu, enum nouveau_method method,
                                   unsigned index)
{
    uint32_t function = tesla_at(gpu, method, index) & VGPU_ALWAYS;
    tesla_expect(gpu, method, index, NOUVEAU_COMPARE_NEVER + function);
    return function;
}

static struct vgpu_stencil_face open_stencil(const struct tesla *gpu, unsigned back)
{
    static const uint32_t operations[] = {
        NOUVEAU_STENCIL_KEEP,           NOUVEAU_STENCIL_ZERO,          NOUVEAU_STENCIL_REPLACE,
        NOUVEAU_STENCIL_INCREMENT,      NOUVEAU_STENCIL_DECREMENT,     NOUVEAU_STENCIL_INVERT,
        NOUVEAU_STENCIL_INCREMENT_WRAP, NOUVEAU_STENCIL_DECREMENT_WRAP};
    unsigned count = UTIL_COUNT(operations);
    return (struct vgpu_stencil_face){
        tesla_comparison(gpu, NOUVEAU_3D_STENCIL_FUNC, back),
        choose(gpu, NOUVEAU_3D_STENCIL_FAIL, back, operations, count),
        choose(gpu, NOUVEAU_3D_STENCIL_DEPTH_FAIL, back, operations, count),
        choose(gpu, NOUVEAU_3D_STENCIL_PASS, back, operations, count),
        tesla_at(gpu, NOUVEAU_3D_STENCIL_REF, back),
        tesla_at(gpu, NOUVEAU_3D_STENCIL_READ_MASK, back),
        tesla_at(gpu, NOUVEAU_3D_STENCIL_WRITE_MASK, back)};
}

static unsigned factor_of(const struct tesla *gpu, enum nouveau_method method, unsigned index)
{
#define FACTOR(name) [VGPU_##name] = NOUVEAU_FACTOR_##name
    static const uint32_t factors[] = {
        NOUVEAU_FACTOR_ZERO,  FACTOR(SOURCE_COLOR),   FACTOR(SOURCE_ALPHA),   FACTOR(TARGET_COLOR),
        FACTOR(TARGET_ALPHA), FACTOR(CONSTANT_COLOR), FACTOR(CONSTANT_ALPHA), FACTOR(SECOND_COLOR),
        FACTOR(SECOND_ALPHA), FACTOR(ALPHA_SATURATE)};
    for (unsigned i = 0; i < VGPU_ALPHA_SATURATE; i++)
        if (factors[i] + 1 == tesla_at(gpu, method, index))
            return i | VGPU_ONE_MINUS;
    return choose(gpu, method, index, factors, UTIL_COUNT(factors));
}

static struct vgpu_blend_function open_function(const struct tesla *gpu, unsigned target,
                                                unsigned alpha)
{
    static const uint32_t equations[] = {NOUVEAU_EQUATION_ADD, NOUVEAU_EQUATION_SUBTRACT,
                                         NOUVEAU_EQUATION_REVERSE_SUBTRACT,
                                         NOUVEAU_EQUATION_MINIMUM, NOUVEAU_EQUATION_MAXIMUM};
    if (tesla_get(gpu, NOUVEAU_3D_BLEND_INDEPENDENT)) {
        unsigned word = BLEND_WORDS * target + 1 + 3 * alpha;
        return (struct vgpu_blend_function){
            choose(gpu, NOUVEAU_3D_BLEND_OF_TARGET, word, equations, UTIL_COUNT(equations)),
            factor_of(gpu, NOUVEAU_3D_BLEND_OF_TARGET, word + 1),
            factor_of(gpu, NOUVEAU_3D_BLEND_OF_TARGET, word + 2)};
    }
    alpha = alpha && tesla_get(gpu, NOUVEAU_3D_BLEND_SEPARATE_ALPHA);
    return (struct vgpu_blend_function){
        choose(gpu, NOUVEAU_3D_BLEND_EQUATION, alpha, equations, UTIL_COUNT(equations)),
        factor_of(gpu, NOUVEAU_3D_BLEND_SOURCE, alpha),
        factor_of(gpu, NOUVEAU_3D_BLEND_TARGET, alpha)};
}

static struct vgpu_blend open_blend(const struct tesla *gpu, unsigned target)
{
    uint32_t mask = tesla_at(gpu, NOUVEAU_3D_COLOR_MASK,
                             tesla_get(gpu, NOUVEAU_3D_COLOR_MASK_COMMON) ? 0 : target);
    struct vgpu_blend blend = {
        .enabled = tesla_at(gpu, NOUVEAU_3D_BLEND_ENABLE,
                            tesla_get(gpu, NOUVEAU_3D_BLEND_ENABLE_COMMON) ? 0 : target),
        .logic = tesla_get(gpu, NOUVEAU_3D_LOGIC_OP_ENABLE)};
    for (unsigned i = 0; i < 4; i++) {
        blend.write_mask |= (mask >> 4 * i & 1) << i;
        /* OpenGL's numbers are truth tables too, in the opposite order. */
        if (blend.logic)
            blend.logic_table |= (tesla_get(gpu, NOUVEAU_3D_LOGIC_OP) >> i & 1) << (3 - i);
        if (blend.enabled)
            blend.constant[i] = tesla_float(gpu, NOUVEAU_3D_BLEND_COLOR, i);
    }
    if (blend.enabled) {
        blend.color = open_function(gpu, target, 0);
        blend.alpha = open_function(gpu, target, 1);
    }
    return blend;
}

void tesla_open_back_end(const struct tesla *gpu, struct tesla_back_end *back_end, uint32_t layer)
{
    *back_end =
        (struct tesla_back_end){.samples = sample_count(gpu),
                                .target_count = tesla_field(gpu, NOUVEAU_3D_RT_CONTROL_COUNT)};
    if (back_end->target_count > TESLA_TARGETS)
        tesla_violation(gpu, "there are more than 8 targets");
    for (unsigned i = 0; i < back_end->target_count; i++) {
        back_end->targets[i] = open_target(gpu, i, layer);
        back_end->blends[i] = open_blend(gpu, i);
    }
    back_end->zeta = open_zeta(gpu, layer, &back_end->zeta_format);
    struct vgpu_depth_stencil *tests = &back_end->tests;
    if (back_end->zeta.bytes && tesla_get(gpu, NOUVEAU_3D_DEPTH_ENABLE)) {
        tests->depth_test = true;
        tests->depth_write = tesla_get(gpu, NOUVEAU_3D_DEPTH_WRITE);
        tests->depth_function = tesla_comparison(gpu, NOUVEAU_3D_DEPTH_FUNC, 0);
    }
    if (stencil_byte(back_end->zeta_format) >= 0 && tesla_get(gpu, NOUVEAU_3D_STENCIL_ENABLE)) {
        tests->stencil_test = true;
        tests->front = open_stencil(gpu, 0);
        tests->back = open_stencil(gpu, tesla_at(gpu, NOUVEAU_3D_STENCIL_ENABLE, 1) != 0);
    }
}

bool tesla_test_sample(const struct tesla *gpu, const struct tesla_back_end *back_end,
                       const struct tesla_fragment *fragment, unsigned sample)
{
    return (!back_end->tests.depth_test && !back_end->tests.stencil_test) ||
           test_sample(&back_end->tests, back_end->zeta_format, fragment->front, fragment->depth,
                       sample_at(gpu, &back_end->zeta, back_end->samples, fragment->x, fragment->y,
                                 sample));
}

bool tesla_write_sample(const struct tesla *gpu, const struct tesla_back_end *back_end,
                        const struct tesla_fragment *fragment, unsigned sample)
{
    uint32_t x = fragment->x, y = fragment->y;
    if (!tesla_test_sample(gpu, back_end, fragment, sample))
        return false;
    for (unsigned i = 0; i < back_end->target_count; i++) {
        const struct tesla_surface *target = &back_end->targets[i];
        if (target->bytes)
            vgpu_write_color(&back_end->blends[i], &target->format,
                             sample_at(gpu, target, back_end->samples, x, y, sample),
                             fragment->colors[i], fragment->colors[1]);
        gpu->job->counters.bytes_written += target->bytes;
    }
    return true;
}

/* The same operation on a pixel of zeros and on one of ones shows which bits a clear sets. */
static void fill(struct tesla *gpu, const struct tesla_surface *surface, uint8_t results[2][16])
{
    int x = (int)tesla_field(gpu, NOUVEAU_3D_VIEWPORT_HORIZ_START);
    int y = (int)tesla_field(gpu, NOUVEAU_3D_VIEWPORT_VERT_START);
    struct vgpu_rectangle area = vgpu_intersect(
        tesla_screen_scissor(gpu),
        (struct vgpu_rectangle){x, y, x + (int)tesla_field(gpu, NOUVEAU_3D_VIEWPORT_HORIZ_SIZE),
                                y + (int)tesla_field(gpu, NOUVEAU_3D_VIEWPORT_VERT_SIZE)});
    unsigned samples = sample_count(gpu), wider = width_shift(samples), taller = samples > 2;
    uint32_t end = UTIL_MIN(((uint32_t)area.x1 << wider) * surface->bytes, surface->pitch);
    tesla_render_to(gpu, surface, NULL);
    uint8_t set[NOUVEAU_GROUP_BYTES], kept[NOUVEAU_GROUP_BYTES];
    for (unsigned i = 0; i < NOUVEAU_GROUP_BYTES; i++) {
        set[i] = results[0][i % surface->bytes];
        kept[i] = set[i] ^ results[1][i % surface->bytes];
    }
    for (uint32_t row = area.y0 << taller;
         row < UTIL_MIN((uint32_t)area.y1 << taller, surface->height); row++) {
        vgpu_watch(gpu->job);
        for (uint32_t byte = (area.x0 << wider) * surface->bytes, size; byte < end; byte += size) {
            size = UTIL_MIN(end - byte, NOUVEAU_GROUP_BYTES - byte % NOUVEAU_GROUP_BYTES);
            uint8_t *data = tesla_bytes(gpu, surface, byte, row, size);
            for (uint32_t i = 0; i < size; i++)
                data[i] = (data[i] & kept[i]) | set[i];
            gpu->job->counters.bytes_written += size;
        }
    }
}

void tesla_clear(struct tesla *gpu)
{
    uint32_t layer = tesla_field(gpu, NOUVEAU_3D_CLEAR_BUFFERS_LAYER), format = 0;
    uint32_t channels = tesla_field(gpu, NOUVEAU_3D_CLEAR_BUFFERS_CHANNELS);
    uint32_t output = tesla_field(gpu, NOUVEAU_3D_CLEAR_BUFFERS_TARGET);
    bool depth = tesla_field(gpu, NOUVEAU_3D_CLEAR_BUFFERS_DEPTH);
    bool stencil = tesla_field(gpu, NOUVEAU_3D_CLEAR_BUFFERS_STENCIL);
    struct tesla_surface target = {0}, zeta = {0};
    uint8_t results[2][16];
    if (!tesla_field(gpu, NOUVEAU_3D_CLEAR_FLAGS_IN_VIEWPORT))
        tesla_violation(gpu, "a clear within the scissor is not simulated");
    if (channels && output < TESLA_TARGETS)
        target = open_target(gpu, output, layer);
    if (depth || stencil)
        zeta = open_zeta(gpu, layer, &format);
    if (target.bytes) {
        union vgpu_value color[4];
        for (unsigned i = 0; i < 4; i++)
            color[i].u = tesla_at(gpu, NOUVEAU_3D_CLEAR_COLOR, i);
        for (int i = 0; i < 2; i++)
            vgpu_pack(&target.format, memset(results[i], -i, sizeof(*results)), color, channels);
        fill(gpu, &target, results);
    }
    if (zeta.bytes) {
        const struct vgpu_depth_stencil always = {
            .depth_test = true, .depth_write = true, .depth_function = VGPU_ALWAYS};
        for (int i = 0; i < 2; i++) {
            memset(results[i], -i, sizeof(*results));
            if (depth)
                test_sample(&always, format, true, tesla_float(gpu, NOUVEAU_3D_CLEAR_DEPTH, 0),
                            results[i]);
            if (stencil && stencil_byte(format) >= 0)
                results[i][stencil_byte(format)] = tesla_get(gpu, NOUVEAU_3D_CLEAR_STENCIL);
        }
        fill(gpu, &zeta, results);
    }
}
