/* Makes primitives of a draw's elements. */
#include "tools/vgpu/tesla/draw.h"

struct assembler {
    struct tesla *gpu;
    void (*take)(struct tesla *gpu, const struct tesla_primitive *primitive);
    const struct tesla_element *run; /* the elements between two restarts */
    uint32_t id;
};

unsigned tesla_corner_count(uint32_t primitive, bool adjacent)
{
    if (primitive >= NOUVEAU_PRIMITIVE_TRIANGLES_ADJACENCY)
        return adjacent ? 6 : 3;
    if (primitive >= NOUVEAU_PRIMITIVE_LINES_ADJACENCY)
        return adjacent ? 4 : 2;
    return primitive >= NOUVEAU_PRIMITIVE_TRIANGLES ? 3 : primitive ? 2 : 1;
}

static void pass_on(const struct assembler *assembler, uint32_t first, const uint32_t *indices,
                    unsigned count)
{
    struct tesla *gpu = assembler->gpu;
    const struct tesla_vertex *vertices = gpu->vertices.data;
    struct tesla_primitive primitive = {.id = assembler->id};
    /* Only a geometry program sees the adjacent vertices. */
    unsigned used = gpu->draw->has_geometry ? 0x3f : count == 4 ? 0x06 : count == 6 ? 0x15 : 0x07;
    for (unsigned i = 0; i < count; i++)
        if (used >> i & 1)
            primitive.corners[primitive.count++] =
                &vertices[assembler->run[first + indices[i]].vertex];
    gpu->channel->statistics[TESLA_PRIMITIVES_IN]++;
    assembler->take(gpu, &primitive);
}

/* As in OpenGL 3.2's table of triangle strips with adjacency. */
static void assemble_adjacent_strip(struct assembler *assembler, uint32_t count)
{
    for (uint32_t i = 0; i + 6 <= count; i += 2, assembler->id++) {
        uint32_t before = i ? i - 2 : 1, after = i + 8 <= count ? i + 6 : i + 5;
        const uint32_t orders[2][6] = {{i, before, i + 2, after, i + 4, i + 3},
                                       {i + 2, before, i, i + 3, i + 4, after}};
        pass_on(assembler, 0, orders[i / 2 % 2], 6);
    }
}

static void assemble_run(struct assembler *assembler, uint32_t primitive, uint32_t count)
{
    static const enum vgpu_topology topologies[] = {
        VGPU_POINTS,    VGPU_LINES,          VGPU_LINE_LOOP,   VGPU_LINE_STRIP,
        VGPU_TRIANGLES, VGPU_TRIANGLE_STRIP, VGPU_TRIANGLE_FAN};
    /* A quad's triangles: by strip, by whether the provoking vertex is last, and in order. */
    static const uint32_t halves[2][2][2][3] = {{{{0, 1, 2}, {0, 2, 3}}, {{0, 1, 3}, {1, 2, 3}}},
                                                {{{0, 1, 3}, {0, 3, 2}}, {{0, 1, 3}, {2, 0, 3}}}};
    static const uint32_t in_order[] = {0, 1, 2, 3, 4, 5};
    const struct tesla_draw *draw = assembler->gpu->draw;
    bool last = draw->linkage.provoking_last || draw->has_geometry;
    if (primitive < UTIL_COUNT(topologies)) {
        uint32_t total = vgpu_primitive_count(topologies[primitive], count), indices[3];
        for (uint32_t i = 0; i < total; i++, assembler->id++)
            pass_on(assembler, 0, indices,
                    vgpu_primitive_vertices(topologies[primitive], count, i, last, indices));
    } else if (primitive == NOUVEAU_PRIMITIVE_POLYGON) {
        for (uint32_t i = 1; i + 1 < count; i++)
            pass_on(assembler, 0, (const uint32_t[]){0, i, i + 1, 0} + last, 3);
        assembler->id++;
    } else if (primitive < NOUVEAU_PRIMITIVE_POLYGON) {
        bool strip = primitive == NOUVEAU_PRIMITIVE_QUAD_STRIP;
        for (uint32_t i = 0; i + 4 <= count; i += strip ? 2 : 4, assembler->id++)
            for (unsigned half = 0; half < 2; half++)
                pass_on(assembler, i, halves[strip][last][half], 3);
    } else if (primitive == NOUVEAU_PRIMITIVE_TRIANGLE_STRIP_ADJACENCY) {
        assemble_adjacent_strip(assembler, count);
    } else {
        unsigned size = tesla_corner_count(primitive, true);
        unsigned step = primitive == NOUVEAU_PRIMITIVE_LINE_STRIP_ADJACENCY ? 1 : size;
        for (uint32_t i = 0; i + size <= count; i += step, assembler->id++)
            pass_on(assembler, i, in_order, size);
    }
}

void tesla_assemble(struct tesla *gpu,
                    void (*take)(struct tesla *gpu, const struct tesla_primitive *primitive))
{
    const struct tesla_element *elements = gpu->channel->elements.data;
    size_t count = gpu->channel->elements.count;
    struct assembler assembler = {gpu, take, elements, 0};
    for (const struct tesla_element *end = elements; end <= elements + count; end++) {
        if (end == elements + count || end->kind == TESLA_RESTART) {
            assemble_run(&assembler, tesla_field(gpu, NOUVEAU_3D_BEGIN_PRIMITIVE),
                         end - assembler.run);
            assembler.run = end + 1;
        }
    }
}
