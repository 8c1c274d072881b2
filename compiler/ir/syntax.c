#include "compiler/ir/syntax.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

const char *const compiler_stage_names[] = {"vertex", "fragment", "geometry", "compute", NULL};
const char *const ir_base_words[] = {"void", "bool", "int", "float", "pointer", NULL};
const char *const ir_precision_words[] = {"high", "medium", "low", NULL};
const char *const ir_source_words[] = {"coord", "projector", "compare", "bias",   "lod",
                                       "ddx",   "ddy",       "offset",  "sample", NULL};

/* clang-format off */
static const char *const system_words[] = {
    "fragment_coord", "front_facing", "point_coord", "vertex_id", "instance_id", "base_vertex",
    "primitive_id", "sample_mask", "invocation_id", "thread_id", "block_id", "block_size",
    "grid_size", NULL};
static const char *const semantic_words[] = {
    "generic", "position", "point_size", "color", "back_color", "fog", "texcoord", "edge_flag",
    "clip_vertex", "clip_distance", "layer", "viewport_index", "primitive_id", "depth", "stencil",
    "sample_mask", NULL};
static const char *const interpolation_words[] = {"perspective", "linear", "flat", "color", NULL};
static const char *const texture_words[] = {"sample", "fetch", "gather", "size", "query_lod", NULL};
static const char *const target_words[] = {
    "2d", "cube", "1d", "3d", "rectangle", "buffer", "1d_array", "2d_array", "cube_array",
    "2d_multisample", "2d_multisample_array", NULL};
static const char *const atomic_words[] = {
    "add", "fadd", "and", "or", "xor", "imin", "imax", "umin", "umax", "exchange",
    "compare_exchange", "increment_wrap", "decrement_wrap", NULL};
static const char *const primitive_words[] = {
    "points", "lines", "triangles", "lines_adjacency", "triangles_adjacency", NULL};
/* clang-format on */

_Static_assert(UTIL_COUNT(ir_source_words) == IR_SOURCE_COUNT + 1, "a word is missing");
_Static_assert(UTIL_COUNT(system_words) == IR_SYSTEM_COUNT + 1, "a word is missing");
_Static_assert(UTIL_COUNT(semantic_words) == IR_SEMANTIC_COUNT + 1, "a word is missing");
_Static_assert(UTIL_COUNT(target_words) == COMPILER_TARGET_COUNT + 1, "a word is missing");

#define FIELD(type, name, member, kind, words)                                                     \
    {                                                                                              \
        name, offsetof(struct type, member), sizeof(((struct type *)0)->member), IR_FIELD_##kind,  \
            words                                                                                  \
    }
#define PROPERTY(member, kind, words) FIELD(ir_properties, #member, member, kind, words)
#define PORT(member, kind, words) FIELD(ir_port, #member, member, kind, words)
#define INSTR(group, member, kind, words) FIELD(ir_instr, #member, group.member, kind, words)

const struct ir_field ir_property_fields[] = {
    PROPERTY(lanes, OPTIONAL, NULL),
    PROPERTY(color_broadcast, FLAG, NULL),
    PROPERTY(origin_upper_left, FLAG, NULL),
    PROPERTY(integer_pixel_center, FLAG, NULL),
    PROPERTY(window_space_position, FLAG, NULL),
    PROPERTY(input_primitive, OPTIONAL, primitive_words),
    PROPERTY(output_primitive, OPTIONAL, primitive_words),
    PROPERTY(max_vertices, OPTIONAL, NULL),
    PROPERTY(invocations, OPTIONAL, NULL),
    FIELD(ir_properties, "block_width", block_size[0], OPTIONAL, NULL),
    FIELD(ir_properties, "block_height", block_size[1], OPTIONAL, NULL),
    FIELD(ir_properties, "block_depth", block_size[2], OPTIONAL, NULL),
    PROPERTY(shared_bytes, OPTIONAL, NULL),
    {0},
};

const struct ir_field ir_port_fields[] = {
    PORT(semantic, ALWAYS, semantic_words),
    PORT(index, OPTIONAL, NULL),
    PORT(interpolation, OPTIONAL, interpolation_words),
    PORT(precision, OPTIONAL, ir_precision_words),
    PORT(centroid, FLAG, NULL),
    PORT(invariant, FLAG, NULL),
    {0},
};

const struct ir_field ir_variable_fields[] = {
    FIELD(ir_variable, "length", length, ALWAYS, NULL),
    FIELD(ir_variable, "precision", precision, OPTIONAL, ir_precision_words),
    {0},
};

static const struct ir_field no_fields[] = {{0}};
static const struct ir_field position_fields[] = {
    FIELD(ir_instr, "position", position, OPTIONAL, NULL), {0}};
static const struct ir_field port_fields[] = {
    INSTR(port, slot, ALWAYS, NULL), INSTR(port, component, OPTIONAL, NULL), {0}};
static const struct ir_field system_fields[] = {
    FIELD(ir_instr, "system", system, ALWAYS, system_words), {0}};
static const struct ir_field memory_fields[] = {INSTR(memory, offset, SIGNED, NULL), {0}};
static const struct ir_field uniform_fields[] = {
    INSTR(uniform, buffer, OPTIONAL, NULL),
    INSTR(uniform, base, ALWAYS, NULL),
    INSTR(uniform, length, ALWAYS, NULL),
    {0},
};
static const struct ir_field texture_fields[] = {
    INSTR(texture, op, OPTIONAL, texture_words),
    INSTR(texture, target, ALWAYS, target_words),
    INSTR(texture, view, OPTIONAL, NULL),
    INSTR(texture, sampler, OPTIONAL, NULL),
    INSTR(texture, component, OPTIONAL, NULL),
    INSTR(texture, packed, OPTIONAL, NULL),
    {0},
};
static const struct ir_field atomic_fields[] = {
    INSTR(buffer, atomic, ALWAYS, atomic_words),
    INSTR(buffer, slot, OPTIONAL, NULL),
    INSTR(buffer, shared, FLAG, NULL),
    {0},
};
static const struct ir_field quad_fields[] = {
    FIELD(ir_instr, "lane0", quad_lanes[0], ALWAYS, NULL),
    FIELD(ir_instr, "lane1", quad_lanes[1], ALWAYS, NULL),
    FIELD(ir_instr, "lane2", quad_lanes[2], ALWAYS, NULL),
    FIELD(ir_instr, "lane3", quad_lanes[3], ALWAYS, NULL),
    {0},
};

const struct ir_field *ir_op_fields(enum ir_op op)
{
    switch (op) {
    case IR_OP_PARAMETER:
    case IR_OP_RESULT:
    case IR_OP_ARGUMENT:
        return position_fields;
    case IR_OP_LOAD_INPUT:
    case IR_OP_STORE_OUTPUT:
        return port_fields;
    case IR_OP_LOAD_SYSTEM:
        return system_fields;
    case IR_OP_LOAD_UNIFORM:
        return uniform_fields;
    case IR_OP_TEXTURE:
        return texture_fields;
    case IR_OP_BUFFER_ATOMIC:
        return atomic_fields;
    case IR_OP_BUFFER_LOAD:
    case IR_OP_BUFFER_STORE:
    case IR_OP_BUFFER_SIZE:
        return atomic_fields + 1;
    case IR_OP_QUAD_READ:
        return quad_fields;
    case IR_OP_LOAD:
    case IR_OP_LOAD_ROWS:
    case IR_OP_LOAD_LANES:
    case IR_OP_STORE_LANES:
        return memory_fields;
    default:
        return no_fields;
    }
}

uint32_t ir_field_get(const struct ir_field *field, const void *object)
{
    const uint8_t *place = (const uint8_t *)object + field->offset;
    uint32_t value = *place;
    if (field->size == sizeof(value))
        memcpy(&value, place, sizeof(value));
    return value;
}

void ir_field_set(const struct ir_field *field, void *object, uint32_t value)
{
    uint8_t *place = (uint8_t *)object + field->offset;
    if (field->size == sizeof(value))
        memcpy(place, &value, sizeof(value));
    else
        *place = (uint8_t)value;
}

unsigned ir_word_count(const char *const *words)
{
    unsigned count = 0;
    while (words[count])
        count++;
    return count;
}

float ir_read_float(const char *text, char **end)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return strtof(text, end);
    float value = strtof_l(text, end, plain);
    freelocale(plain);
    return value;
}
