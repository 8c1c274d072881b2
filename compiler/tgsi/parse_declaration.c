/* Parses DCL and IMM lines into the program's registers and the shader's ports. */
#include "compiler/ir/interpreter.h"
#include "compiler/tgsi/parser.h"

enum stage_mask {
    VERTEX = 1 << COMPILER_VERTEX,
    FRAGMENT = 1 << COMPILER_FRAGMENT,
    GEOMETRY = 1 << COMPILER_GEOMETRY,
    COMPUTE = 1 << COMPILER_COMPUTE,
};

/* What a name means in the stages of each mask. The first row that fits is taken. */
static const struct semantic {
    const char *name;
    uint8_t inputs, outputs, systems;
    uint8_t origin, value;
} semantics[] = {
#define PORT(name) TGSI_FROM_PORT, IR_SEMANTIC_##name
#define SYSTEM(name) TGSI_FROM_SYSTEM, IR_SYSTEM_##name
#define VARYING VERTEX | GEOMETRY | FRAGMENT, VERTEX | GEOMETRY, 0
#define BEFORE_RASTER VERTEX | GEOMETRY, VERTEX | GEOMETRY, 0
    {"GENERIC", VARYING, PORT(GENERIC)},
    {"TEXCOORD", VARYING, PORT(TEXCOORD)},
    {"FOG", VARYING, PORT(FOG)},
    {"CLIPDIST", VARYING, PORT(CLIP_DISTANCE)},
    {"LAYER", VARYING, PORT(LAYER)},
    {"VIEWPORT_INDEX", VARYING, PORT(VIEWPORT_INDEX)},
    {"BCOLOR", VARYING, PORT(BACK_COLOR)},
    {"COLOR", VARYING, PORT(COLOR)},
    {"COLOR", 0, FRAGMENT, 0, PORT(COLOR)},
    {"POSITION", BEFORE_RASTER, PORT(POSITION)},
    {"POSITION", FRAGMENT, 0, FRAGMENT, SYSTEM(FRAGMENT_COORD)},
    {"POSITION", 0, FRAGMENT, 0, PORT(DEPTH)},
    {"PSIZE", BEFORE_RASTER, PORT(POINT_SIZE)},
    {"EDGEFLAG", BEFORE_RASTER, PORT(EDGE_FLAG)},
    {"CLIPVERTEX", BEFORE_RASTER, PORT(CLIP_VERTEX)},
    {"STENCIL", 0, FRAGMENT, 0, PORT(STENCIL)},
    {"SAMPLEMASK", 0, FRAGMENT, 0, PORT(SAMPLE_MASK)},
    {"SAMPLEMASK", 0, 0, FRAGMENT, SYSTEM(SAMPLE_MASK)},
    {"PRIM_ID", 0, VERTEX | GEOMETRY, 0, PORT(PRIMITIVE_ID)},
    {"PRIM_ID", GEOMETRY | FRAGMENT, 0, GEOMETRY | FRAGMENT, SYSTEM(PRIMITIVE_ID)},
    {"PRIMID", 0, VERTEX | GEOMETRY, 0, PORT(PRIMITIVE_ID)},
    {"PRIMID", GEOMETRY | FRAGMENT, 0, GEOMETRY | FRAGMENT, SYSTEM(PRIMITIVE_ID)},
    {"FACE", FRAGMENT, 0, 0, TGSI_FROM_FACE_SIGN, 0},
    {"FACE", 0, 0, FRAGMENT, SYSTEM(FRONT_FACING)},
    {"PCOORD", FRAGMENT, 0, FRAGMENT, SYSTEM(POINT_COORD)},
    {"VERTEXID", 0, 0, VERTEX, SYSTEM(VERTEX_ID)},
    {"VERTEXID_NOBASE", 0, 0, VERTEX, TGSI_FROM_VERTEX_NO_BASE, 0},
    {"INSTANCEID", 0, 0, VERTEX, SYSTEM(INSTANCE_ID)},
    {"BASEVERTEX", 0, 0, VERTEX, SYSTEM(BASE_VERTEX)},
    {"INVOCATIONID", 0, 0, GEOMETRY, SYSTEM(INVOCATION_ID)},
    {"THREAD_ID", 0, 0, COMPUTE, SYSTEM(THREAD_ID)},
    {"BLOCK_ID", 0, 0, COMPUTE, SYSTEM(BLOCK_ID)},
    {"BLOCK_SIZE", 0, 0, COMPUTE, SYSTEM(BLOCK_SIZE)},
    {"GRID_SIZE", 0, 0, COMPUTE, SYSTEM(GRID_SIZE)},
};

struct declaration {
    struct tgsi_position position;
    enum tgsi_file file;
    uint32_t buffer, first, last;
    struct tgsi_register model;
    const struct semantic *semantic;
    uint32_t semantic_index;
    struct ir_port port;
    bool shared;
};

static uint32_t register_limit(enum tgsi_file file, enum compiler_stage stage)
{
    switch (file) {
    case TGSI_FILE_INPUT:
        return stage == COMPILER_VERTEX ? COMPILER_MAX_ATTRIBUTES : IR_MAX_PORTS;
    case TGSI_FILE_OUTPUT:
    case TGSI_FILE_SYSTEM:
        return IR_MAX_PORTS;
    case TGSI_FILE_SAMPLER:
    case TGSI_FILE_VIEW:
        return COMPILER_MAX_SAMPLERS;
    case TGSI_FILE_BUFFER:
    case TGSI_FILE_MEMORY:
        return IR_MAX_BUFFERS;
    default:
        return TGSI_MAX_REGISTERS;
    }
}

static void parse_range(struct tgsi_parser *parser, struct declaration *declaration)
{
    struct tgsi_program *program = parser->program;
    enum tgsi_file file = declaration->file;
    uint32_t limit = register_limit(file, program->shader->stage) - 1;
    const char *what = util_arena_printf(program->arena, "an index of %s", tgsi_file_name(file));
    bool per_vertex = file == TGSI_FILE_INPUT && program->shader->stage == COMPILER_GEOMETRY;

    tgsi_expect(parser, "[");
    if (per_vertex && tgsi_accept(parser, "]"))
        tgsi_expect(parser, "[");
    for (bool outer = per_vertex || file == TGSI_FILE_CONSTANT;; outer = false) {
        declaration->first = declaration->last = tgsi_parse_number(parser, limit, what);
        if (tgsi_accept(parser, ".."))
            declaration->last = tgsi_parse_number(parser, limit, what);
        if (declaration->last < declaration->first)
            TGSI_REFUSE(parser, declaration->position, "the range runs backwards");
        tgsi_expect(parser, "]");
        if (!outer || !tgsi_accept(parser, "["))
            return;
        declaration->buffer = declaration->last;
    }
}

static void parse_semantic(struct tgsi_parser *parser, struct declaration *declaration)
{
    for (const struct semantic *row = semantics; row < semantics + UTIL_COUNT(semantics); row++) {
        unsigned stages = declaration->file == TGSI_FILE_INPUT    ? row->inputs
                          : declaration->file == TGSI_FILE_OUTPUT ? row->outputs
                                                                  : row->systems;
        if (!(stages >> parser->program->shader->stage & 1) || !tgsi_accept(parser, row->name))
            continue;
        declaration->semantic = row;
        if (tgsi_accept(parser, "[")) {
            declaration->semantic_index = tgsi_parse_number(parser, UINT8_MAX, "a semantic index");
            tgsi_expect(parser, "]");
        }
        return;
    }
    struct tgsi_position position = tgsi_here(parser);
    const struct semantic *known = TGSI_ACCEPT_ROW(parser, semantics);
    if (!known)
        tgsi_unsupported(parser, "semantic");
    TGSI_REFUSE(parser, position, "the semantic '%s' does not apply to %s in this stage",
                known->name, tgsi_file_name(declaration->file));
}

static bool accept_port_attribute(struct tgsi_parser *parser, struct declaration *declaration)
{
    /* In the order of enum ir_interpolation. */
    static const char *const modes[] = {"PERSPECTIVE", "LINEAR", "CONSTANT", "COLOR"};
    /* COLOR is first a semantic, and then a mode. */
    const char *const *mode =
        tgsi_accept_row(parser, modes, declaration->semantic ? 4 : 3, sizeof(*modes));
    if (mode)
        declaration->port.interpolation = (uint8_t)(mode - modes);
    else if (tgsi_accept(parser, "CENTROID"))
        declaration->port.centroid = true;
    else if (tgsi_accept(parser, "INVARIANT"))
        declaration->port.invariant = true;
    else if (!declaration->semantic)
        parse_semantic(parser, declaration);
    else
        return tgsi_accept(parser, "CENTER");
    return true;
}

static bool accept_attribute(struct tgsi_parser *parser, struct declaration *declaration)
{
    static const char *const floats[] = {"FLOAT", "UNORM", "SNORM"};
    if (tgsi_accept(parser, "ARRAY")) {
        tgsi_expect(parser, "(");
        declaration->model.array = tgsi_parse_number(parser, TGSI_MAX_REGISTERS, "an array's id");
        tgsi_expect(parser, ")");
        return true;
    }
    switch (declaration->file) {
    case TGSI_FILE_INPUT:
    case TGSI_FILE_OUTPUT:
    case TGSI_FILE_SYSTEM:
        return accept_port_attribute(parser, declaration);
    case TGSI_FILE_VIEW:
        if (!tgsi_accept(parser, "SINT") && !tgsi_accept(parser, "UINT"))
            return TGSI_ACCEPT_ROW(parser, floats);
        declaration->model.base = IR_INT;
        return true;
    case TGSI_FILE_BUFFER:
        return tgsi_accept(parser, "ATOMIC");
    case TGSI_FILE_MEMORY:
        declaration->shared = tgsi_accept(parser, "SHARED");
        return declaration->shared;
    default:
        return tgsi_accept(parser, "LOCAL");
    }
}

static struct tgsi_register *reach(struct tgsi_program *program, enum tgsi_file file,
                                   uint32_t index)
{
    while (program->files[file].count <= index)
        UTIL_PUSH(program->arena, program->files[file], (struct tgsi_register){0});
    return &program->files[file].items[index];
}

static uint8_t declare_port(struct tgsi_parser *parser, const struct declaration *declaration,
                            uint32_t index, const struct tgsi_register *earlier)
{
    struct ir_shader *shader = parser->program->shader;
    bool input = declaration->file == TGSI_FILE_INPUT,
         fragment = shader->stage == COMPILER_FRAGMENT;
    struct ir_port port = declaration->port;
    /* A vertex shader's inputs go by their number, whatever they are called. */
    if (declaration->semantic && !(input && shader->stage == COMPILER_VERTEX)) {
        port.semantic = declaration->semantic->value;
        index = declaration->semantic_index + index - declaration->first;
    }
    uint32_t limit = fragment && !input ? COMPILER_MAX_TARGETS - 1 : UINT8_MAX;
    if (index > limit)
        util_fail(UTIL_LIMIT, "this semantic index may be at most %u", limit);
    port.index = (uint8_t)index;
    if (!fragment || !input)
        port.interpolation = IR_INTERPOLATE_PERSPECTIVE;
    else if (port.semantic == IR_SEMANTIC_LAYER || port.semantic == IR_SEMANTIC_VIEWPORT_INDEX)
        port.interpolation = IR_INTERPOLATE_FLAT;

    int slot = input ? ir_find_port(shader->inputs, shader->input_count, port.semantic, index)
                     : ir_find_port(shader->outputs, shader->output_count, port.semantic, index);
    if (slot < 0)
        return (uint8_t)(input ? ir_add_input : ir_add_output)(shader, port);
    if (!input && !earlier->declared)
        util_fail(UTIL_INVALID, "another output has this semantic and index");
    return (uint8_t)slot;
}

static void declare_register(struct tgsi_parser *parser, const struct declaration *declaration,
                             uint32_t index)
{
    struct tgsi_register *place = reach(parser->program, declaration->file, index);
    struct tgsi_register model = declaration->model;
    bool port = declaration->file == TGSI_FILE_INPUT || declaration->file == TGSI_FILE_OUTPUT;
    if (declaration->semantic) {
        model.origin = declaration->semantic->origin;
        model.slot = declaration->semantic->value;
    }
    if (port && model.origin == TGSI_FROM_PORT)
        model.slot = declare_port(parser, declaration, index, place);
    /* Mesa declares a port again for each varying that is packed into it. */
    if (place->declared && !(port && place->origin == model.origin && place->slot == model.slot))
        util_fail(UTIL_INVALID, "%s[%u] is declared twice", tgsi_file_name(declaration->file),
                  index);
    *place = model;
}

static void parse_declaration(struct tgsi_parser *parser)
{
    struct tgsi_program *program = parser->program;
    struct declaration declaration = {
        .position = tgsi_here(parser),
        .model = {.declared = true, .base = IR_FLOAT},
        .port.interpolation = IR_INTERPOLATE_FLAT,
    };
    enum tgsi_file file = declaration.file = tgsi_parse_file(parser);
    parse_range(parser, &declaration);
    tgsi_parse_mask(parser);
    if (file == TGSI_FILE_VIEW) {
        tgsi_expect(parser, ",");
        if (!tgsi_accept_target(parser, &declaration.model.target))
            tgsi_unsupported(parser, "texture target");
    }
    while (tgsi_accept(parser, ",")) {
        if (!accept_attribute(parser, &declaration))
            tgsi_unsupported(parser, "attribute");
    }

    program->where = declaration.position;
    bool port = file == TGSI_FILE_INPUT || file == TGSI_FILE_OUTPUT;
    if (file == TGSI_FILE_IMMEDIATE || file == TGSI_FILE_NULL ||
        (port && program->shader->stage == COMPILER_COMPUTE))
        util_fail(UTIL_INVALID, "%s cannot be declared here", tgsi_file_name(file));
    if ((file == TGSI_FILE_SYSTEM || file == TGSI_FILE_OUTPUT) && !declaration.semantic)
        util_fail(UTIL_INVALID, "%s needs a semantic", tgsi_file_name(file));
    if (file == TGSI_FILE_MEMORY) {
        if (!declaration.shared)
            util_fail(UTIL_INVALID, "only SHARED memory is supported");
        program->shader->properties.shared_bytes = TGSI_SHARED_BYTES;
    }
    if (file == TGSI_FILE_CONSTANT) {
        if (declaration.buffer >= COMPILER_MAX_UNIFORM_BUFFERS)
            util_fail(UTIL_LIMIT, "the number of a constant buffer may be at most %d",
                      COMPILER_MAX_UNIFORM_BUFFERS - 1);
        uint32_t *slots = &program->constant_slots[declaration.buffer];
        *slots = UTIL_MAX(*slots, declaration.last + 1);
        return;
    }
    for (uint32_t index = declaration.first; index <= declaration.last; index++)
        declare_register(parser, &declaration, index);
}

static void parse_immediate(struct tgsi_parser *parser)
{
    struct tgsi_program *program = parser->program;
    uint32_t index = program->files[TGSI_FILE_IMMEDIATE].count;
    if (index == TGSI_MAX_REGISTERS)
        util_fail(UTIL_LIMIT, "there are more than %d immediates", TGSI_MAX_REGISTERS);
    if (tgsi_accept(parser, "[")) {
        if (tgsi_parse_number(parser, UINT32_MAX, "an index") != index)
            util_fail(UTIL_INVALID, "the next immediate is IMM[%u]", index);
        tgsi_expect(parser, "]");
    }
    struct tgsi_register *immediate = reach(program, TGSI_FILE_IMMEDIATE, index);
    immediate->declared = true;
    if (tgsi_accept(parser, "FLT32"))
        immediate->base = IR_FLOAT;
    else if (tgsi_accept(parser, "UINT32") || tgsi_accept(parser, "INT32"))
        immediate->base = IR_INT;
    else
        tgsi_unsupported(parser, "type");
    tgsi_expect(parser, "{");
    unsigned count = 0;
    do
        immediate->values[count++] = tgsi_parse_scalar(parser, immediate->base);
    while (count < 4 && tgsi_accept(parser, ","));
    tgsi_expect(parser, "}");
}

bool tgsi_accept_declaration(struct tgsi_parser *parser)
{
    if (tgsi_accept(parser, "DCL"))
        parse_declaration(parser);
    else if (tgsi_accept(parser, "IMM"))
        parse_immediate(parser);
    else if (tgsi_accept(parser, "PROPERTY"))
        tgsi_parse_property(parser);
    else
        return false;
    return true;
}
