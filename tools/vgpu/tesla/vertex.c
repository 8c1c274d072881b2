/* Fetches attributes, runs the vertex program, and routes its results through the map. */
#include "tools/vgpu/tesla/draw.h"

#define ADDRESS_MASK ((UINT64_C(1) << 40) - 1)

struct attribute {
    uint32_t mask, packed_offset, stride, divisor;
    bool constant, fetched;
    struct vgpu_format format;
    uint64_t start, limit;
    struct vgpu_span memory;
};

static bool is_constant(const struct tesla *gpu, unsigned attribute)
{
    return !tesla_at(gpu, NOUVEAU_3D_ATTRIBUTE, attribute) ||
           tesla_field_at(gpu, NOUVEAU_3D_ATTRIBUTE_CONSTANT, attribute);
}

uint32_t tesla_packed_offset(const struct tesla *gpu, unsigned attribute)
{
    uint32_t words = 0;
    for (unsigned i = 0; i < attribute; i++) {
        if (!is_constant(gpu, i)) {
            struct vgpu_format format = tesla_attribute_format(gpu, i);
            words += UTIL_DIVIDE_UP(vgpu_format_bytes(&format), 4);
        }
    }
    return words;
}

static struct attribute open_attribute(const struct tesla *gpu, unsigned index)
{
    struct attribute attribute = {
        .mask = tesla_at(gpu, NOUVEAU_3D_VP_ATTRIBUTES, index / 8) >> index % 8 * 4 & 0xf,
        .constant = is_constant(gpu, index)};
    if (!attribute.mask || attribute.constant)
        return attribute;
    uint32_t array = tesla_field_at(gpu, NOUVEAU_3D_ATTRIBUTE_ARRAY, index);
    attribute.format = tesla_attribute_format(gpu, index);
    attribute.packed_offset = tesla_packed_offset(gpu, index);
    attribute.fetched = tesla_field_at(gpu, NOUVEAU_3D_ARRAY_FETCH_ENABLE, array);
    if (!attribute.fetched)
        return attribute;
    attribute.stride = tesla_field_at(gpu, NOUVEAU_3D_ARRAY_FETCH_STRIDE, array);
    attribute.start = tesla_address_at(gpu, NOUVEAU_3D_ARRAY_START_HIGH, array) +
                      tesla_field_at(gpu, NOUVEAU_3D_ATTRIBUTE_OFFSET, index);
    attribute.limit = tesla_address_at(gpu, NOUVEAU_3D_ARRAY_LIMIT_HIGH, array) & ADDRESS_MASK;
    if (tesla_at(gpu, NOUVEAU_3D_ARRAY_PER_INSTANCE, array))
        attribute.divisor = UTIL_MAX(tesla_at(gpu, NOUVEAU_3D_ARRAY_DIVISOR, array), 1);
    return attribute;
}

static const void *fetch(const struct tesla *gpu, struct attribute *attribute, uint32_t index)
{
    uint32_t size = vgpu_format_bytes(&attribute->format);
    if (attribute->divisor)
        index =
            tesla_get(gpu, NOUVEAU_3D_INSTANCE_BASE) + gpu->channel->instance / attribute->divisor;
    uint64_t address = (attribute->start + (uint64_t)index * attribute->stride) & ADDRESS_MASK;
    if (address + size - 1 > attribute->limit)
        return vgpu_memory(gpu->job, tesla_address(gpu, NOUVEAU_3D_RUNOUT_ADDRESS), size, VGPU_READ,
                           "vertex past its array");
    if (address - attribute->memory.address >= attribute->memory.size)
        attribute->memory = tesla_memory(gpu, address, VGPU_READ, false, "vertex array");
    if (gpu->stale[TESLA_VERTEX_CACHE].count)
        tesla_cache_read(gpu, TESLA_VERTEX_CACHE, address, size);
    gpu->job->counters.bytes_read += size;
    return vgpu_span_at(gpu->job, &attribute->memory, address - attribute->memory.address, size);
}

static void load_inputs(struct tesla *gpu, struct attribute *attributes,
                        const struct tesla_element *element, unsigned lane)
{
    const struct tesla_channel *channel = gpu->channel;
    const uint32_t *words = channel->words.data;
    tesla_row *inputs = gpu->draw->warp.inputs;
    uint32_t count = 0;
    for (size_t i = 0; i < TESLA_ATTRIBUTES; i++) {
        struct attribute *attribute = &attributes[i];
        union vgpu_value value[4];
        if (!attribute->mask)
            continue;
        size_t packed = (size_t)element->index + attribute->packed_offset;
        if (element->kind == TESLA_CURRENT) {
            memcpy(value, words + element->index + 4 * i, sizeof(value));
        } else if (element->kind == TESLA_PACKED && !attribute->constant) {
            if (4 * packed + vgpu_format_bytes(&attribute->format) > 4 * channel->words.count)
                tesla_violation(gpu, "the attributes changed between BEGIN and END");
            vgpu_unpack(&attribute->format, words + packed, value);
        } else if (element->kind == TESLA_FETCHED && attribute->fetched) {
            vgpu_unpack(&attribute->format, fetch(gpu, attribute, element->index), value);
        } else {
            memcpy(value, channel->current[i], sizeof(value));
        }
        util_for_each_bit (component, attribute->mask)
            inputs[count++][lane] = value[component];
    }
    if (tesla_field(gpu, NOUVEAU_3D_VP_BUILTINS_VERTEX_ID))
        inputs[count++][lane].u = element->id;
    if (tesla_field(gpu, NOUVEAU_3D_VP_BUILTINS_INSTANCE_ID))
        inputs[count++][lane].u = channel->instance;
    if (!count && !tesla_field(gpu, NOUVEAU_3D_VP_BUILTINS_PRIMITIVE_ID))
        tesla_violation(gpu, "the vertex program has no input");
    gpu->draw->programs[TESLA_VERTEX].input_count = count;
}

/* The last stage before the rasteriser also says what the slots mean. */
static void describe_slots(const struct tesla *gpu, struct tesla_routing *routing)
{
    const struct tesla_linkage *linkage = &gpu->draw->linkage;
    uint32_t count = routing->count;
    routing->first_distance = tesla_field(gpu, NOUVEAU_3D_SLOT_CLIP_FIRST);
    routing->distance_count = tesla_field(gpu, NOUVEAU_3D_SLOT_CLIP_COUNT);
    routing->size_slot = tesla_field(gpu, NOUVEAU_3D_SLOT_POINT_SIZE_SLOT);
    routing->sizes_points = tesla_field(gpu, NOUVEAU_3D_SLOT_POINT_SIZE_ENABLE);
    if (count < 4 || routing->size_slot >= count || linkage->layer_slot >= count ||
        linkage->viewport_slot >= count || routing->distance_count > VGPU_CLIP_DISTANCES ||
        routing->first_distance + routing->distance_count > count ||
        linkage->first + linkage->count > count ||
        linkage->back_color + linkage->color_count > count)
        tesla_violation(gpu, "the linkage does not fit a map of %u slots", count);
    for (uint32_t i = 0; i < count && tesla_field(gpu, NOUVEAU_3D_SLOT_COLOR_CLAMP); i++)
        if (i - linkage->front_color < linkage->color_count ||
            i - linkage->back_color < linkage->color_count)
            routing->clamped |= UINT64_C(1) << i;
    if (!routing->sizes_points &&
        (gpu->draw->corner_count == 1 || tesla_is_written(gpu, NOUVEAU_3D_POINT_SIZE, 0)))
        routing->point_size = tesla_float(gpu, NOUVEAU_3D_POINT_SIZE, 0);
}

struct tesla_routing tesla_open_routing(const struct tesla *gpu, enum tesla_stage stage)
{
    bool vertex = stage == TESLA_VERTEX;
    enum nouveau_method map = vertex ? NOUVEAU_3D_RESULT_MAP : NOUVEAU_3D_GP_RESULT_MAP;
    uint32_t declared = tesla_get(gpu, vertex ? NOUVEAU_3D_VP_RESULTS : NOUVEAU_3D_GP_RESULTS);
    struct tesla_routing routing = {
        .count =
            tesla_get(gpu, vertex ? NOUVEAU_3D_RESULT_MAP_SIZE : NOUVEAU_3D_GP_RESULT_MAP_SIZE),
        .one = vertex ? NOUVEAU_RESULT_ONE : NOUVEAU_RESULT_GEOMETRY_ONE};
    if (routing.count - 1 >= TESLA_SLOTS)
        tesla_violation(gpu, "a map cannot have %u slots", routing.count);
    for (uint32_t i = 0; i < routing.count; i++) {
        uint32_t result = routing.results[i] = tesla_at(gpu, map, i / 4) >> i % 4 * 8;
        if (result >= declared && (result | 1) != routing.one)
            tesla_objection(gpu, "slot %u takes result %u, but the program declares %u", i, result,
                            declared);
    }
    if (!vertex || !gpu->draw->has_geometry)
        describe_slots(gpu, &routing);
    return routing;
}

void tesla_route(const struct tesla_routing *routing, const struct tesla_warp *warp, unsigned lane,
                 struct tesla_vertex *vertex)
{
    for (uint32_t i = 0; i < routing->count; i++) {
        uint32_t result = routing->results[i];
        if (result < routing->one - 1)
            vertex->slots[i] = warp->outputs[result][lane];
        else
            vertex->slots[i].f = result == routing->one;
        if (routing->clamped >> i & 1)
            vertex->slots[i].f = UTIL_CLAMP(vertex->slots[i].f, 0, 1);
    }
    float size = routing->sizes_points ? vertex->slots[routing->size_slot].f : routing->point_size;
    vertex->base = (struct vgpu_vertex){.point_size = size > 1 ? size : 1};
    memcpy(vertex->base.position, vertex->slots, sizeof(vertex->base.position));
    for (uint32_t i = 0; i < routing->distance_count; i++)
        vertex->base.distances[i] = vertex->slots[routing->first_distance + i].f;
}

/* The cache is never emptied, so what it names has to prove that it is the same. */
static bool reuse_vertex(struct tesla_draw *draw, struct tesla_element *elements, uint32_t place)
{
    struct tesla_element *element = &elements[place];
    uint32_t *cached = &draw->vertex_cache[element->index % TESLA_CACHED_VERTICES];
    const struct tesla_element *earlier = *cached < place ? &elements[*cached] : NULL;
    *cached = place;
    if (!earlier || earlier->kind != element->kind || earlier->index != element->index ||
        earlier->id != element->id)
        return false;
    element->vertex = earlier->vertex;
    return true;
}

void tesla_shade_vertices(struct tesla *gpu)
{
    struct tesla_warp *warp = &gpu->draw->warp;
    struct tesla_element *elements = gpu->channel->elements.data;
    uint32_t count = gpu->channel->elements.count;
    struct tesla_routing routing = tesla_open_routing(gpu, TESLA_VERTEX);
    struct attribute attributes[TESLA_ATTRIBUTES];
    for (unsigned i = 0; i < TESLA_ATTRIBUTES; i++)
        attributes[i] = open_attribute(gpu, i);
    gpu->vertices.count = 0;
    warp->program = &gpu->draw->programs[TESLA_VERTEX];
    tesla_open_program(gpu, warp->program, TESLA_VERTEX);
    for (uint32_t next = 0; next < count;) {
        unsigned lanes = 0;
        for (; next < count && lanes < TESLA_LANES; next++) {
            if (elements[next].kind == TESLA_RESTART || reuse_vertex(gpu->draw, elements, next))
                continue;
            elements[next].vertex = gpu->vertices.count + lanes;
            load_inputs(gpu, attributes, &elements[next], lanes++);
        }
        if (!lanes)
            break;
        gpu->job->counters.vertex_instructions += tesla_run_warp(warp, tesla_first_lanes(lanes));
        struct tesla_vertex *vertices = tesla_append(gpu, &gpu->vertices, lanes, sizeof(*vertices));
        for (unsigned lane = 0; lane < lanes; lane++)
            tesla_route(&routing, warp, lane, &vertices[lane]);
    }
    gpu->job->counters.vertices += gpu->vertices.count;
    gpu->channel->statistics[TESLA_VERTICES_IN] += count;
    gpu->channel->statistics[TESLA_VERTEX_THREADS] += gpu->vertices.count;
}
