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
    if (!count)
        tesla_violation(gpu, "the vertex program has no input");
    gpu->draw->vertex_program.input_count = count;
}

struct routing {
    uint32_t count, first_distance, distance_count, size_slot;
    uint8_t results[TESLA_SLOTS];
    uint64_t clamped;
    bool sizes_points;
    float point_size;
};

static struct routing open_routing(const struct tesla *gpu)
{
    struct routing routing = {.count = tesla_get(gpu, NOUVEAU_3D_RESULT_MAP_SIZE),
                              .first_distance = tesla_field(gpu, NOUVEAU_3D_SLOT_CLIP_FIRST),
                              .distance_count = tesla_field(gpu, NOUVEAU_3D_SLOT_CLIP_COUNT),
                              .size_slot = tesla_field(gpu, NOUVEAU_3D_SLOT_POINT_SIZE_SLOT),
                              .sizes_points = tesla_field(gpu, NOUVEAU_3D_SLOT_POINT_SIZE_ENABLE)};
    const struct tesla_linkage *linkage = &gpu->draw->linkage;
    if (routing.count < 4 || routing.count > TESLA_SLOTS || routing.size_slot >= routing.count ||
        routing.distance_count > VGPU_CLIP_DISTANCES ||
        routing.first_distance + routing.distance_count > routing.count ||
        linkage->first + linkage->count > routing.count ||
        linkage->back_color + linkage->color_count > routing.count)
        tesla_violation(gpu, "the linkage does not fit a map of %u slots", routing.count);
    for (uint32_t i = 0; i < routing.count; i++) {
        routing.results[i] = tesla_at(gpu, NOUVEAU_3D_RESULT_MAP, i / 4) >> i % 4 * 8;
        if (tesla_field(gpu, NOUVEAU_3D_SLOT_COLOR_CLAMP) &&
            (i - linkage->front_color < linkage->color_count ||
             i - linkage->back_color < linkage->color_count))
            routing.clamped |= UINT64_C(1) << i;
    }
    if (!routing.sizes_points &&
        tesla_field(gpu, NOUVEAU_3D_BEGIN_PRIMITIVE) == NOUVEAU_PRIMITIVE_POINTS)
        routing.point_size = tesla_float(gpu, NOUVEAU_3D_POINT_SIZE, 0);
    return routing;
}

static void route(const struct routing *routing, const struct tesla_warp *warp, unsigned lane,
                  struct tesla_vertex *vertex)
{
    for (uint32_t i = 0; i < routing->count; i++) {
        uint32_t result = routing->results[i];
        if (result < TESLA_SLOTS)
            vertex->slots[i] = warp->outputs[result][lane];
        else
            vertex->slots[i].f = result == NOUVEAU_RESULT_ONE;
        if (routing->clamped >> i & 1)
            vertex->slots[i].f = UTIL_CLAMP(vertex->slots[i].f, 0, 1);
    }
    float size = routing->sizes_points ? vertex->slots[routing->size_slot].f : routing->point_size;
    vertex->base = (struct vgpu_vertex){.point_size = size > 1 ? size : 1};
    memcpy(vertex->base.position, vertex->slots, sizeof(vertex->base.position));
    memcpy(vertex->base.distances, vertex->slots + routing->first_distance,
           routing->distance_count * sizeof(float));
}

const struct tesla_vertex *tesla_shade_vertices(struct tesla *gpu)
{
    struct tesla_warp *warp = &gpu->draw->warp;
    const struct tesla_element *elements = gpu->channel->elements.data;
    size_t count = gpu->channel->elements.count;
    struct routing routing = open_routing(gpu);
    struct attribute attributes[TESLA_ATTRIBUTES];
    for (unsigned i = 0; i < TESLA_ATTRIBUTES; i++)
        attributes[i] = open_attribute(gpu, i);
    gpu->vertices.count = 0;
    struct tesla_vertex *vertices = tesla_append(gpu, &gpu->vertices, count, sizeof(*vertices));
    warp->program = &gpu->draw->vertex_program;
    tesla_open_program(gpu, warp->program, TESLA_VERTEX);
    for (size_t first = 0; first < count; first += TESLA_LANES) {
        unsigned lane_count = UTIL_MIN(count - first, TESLA_LANES);
        for (unsigned lane = 0; lane < lane_count; lane++)
            load_inputs(gpu, attributes, &elements[first + lane], lane);
        gpu->job->counters.vertex_instructions +=
            tesla_run_warp(warp, UINT32_MAX >> (TESLA_LANES - lane_count));
        for (unsigned lane = 0; lane < lane_count; lane++)
            route(&routing, warp, lane, &vertices[first + lane]);
    }
    gpu->job->counters.vertices += count;
    return vertices;
}
