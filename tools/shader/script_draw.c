/* The [vertex data] section, and the commands that draw. */
#include "compiler/ir/ir.h"
#include "tools/shader/script.h"

#include <stdlib.h>
#include <string.h>

/* Returns the location that a column's name stands for, or -1. */
static int find_location(const struct compiler_program *program, const char *name, size_t length)
{
    char *end;
    long number = strtol(name, &end, 10);
    if (length && end == name + length)
        return number >= 0 && number < COMPILER_MAX_ATTRIBUTES ? (int)number : -1;
    for (unsigned i = 0; i < program->attribute_count; i++) {
        const struct compiler_symbol *symbol = &program->attributes[i];
        if (strlen(symbol->name) == length && memcmp(symbol->name, name, length) == 0)
            return (int)symbol->slot;
    }
    return -1;
}

static bool take_prefix(const char **text, const char *prefix)
{
    bool found = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += found ? strlen(prefix) : 0;
    return found;
}

/* NAME/TYPE/COUNT, where the count may be a GLSL type, and a matrix adds /COLUMN. */
static const struct script_column *read_column(struct script *script)
{
    struct script_vertices *vertices = &script->vertices;
    struct compiler_text word = words_next(&script->words, "a column");
    size_t name_length = strcspn(word.data, "/\n");
    const char *rest = word.data + name_length;
    int location = find_location(script->program, word.data, name_length);
    struct script_column column = {.first_word = (uint8_t)vertices->row_words};
    if (take_prefix(&rest, "/int/"))
        column.type = COMPILER_ATTRIBUTE_INT32;
    else if (take_prefix(&rest, "/uint/"))
        column.type = COMPILER_ATTRIBUTE_UINT32;
    else if (!take_prefix(&rest, "/float/"))
        rest = word.data + word.length;

    if (take_prefix(&rest, "float") || take_prefix(&rest, "int") || take_prefix(&rest, "uint")) {
        column.count = 1;
    } else {
        rest += strspn(rest, "iuvecmat");
        if (*rest >= '1' && *rest <= '4')
            column.count = (uint8_t)(*rest++ - '0');
    }
    if (rest[0] == '/' && rest[1] >= '0' && rest[1] <= '3' && location >= 0) {
        location += rest[1] - '0';
        rest += 2;
    }

    if (name_length < word.length && (location < 0 || location >= COMPILER_MAX_ATTRIBUTES))
        words_fail(&script->words, "the program has no such active attribute");
    else if (!column.count || rest != word.data + word.length || location < 0)
        words_fail(&script->words, "expected a column, such as position/float/2");
    else if (vertices->columns[location].count)
        words_fail(&script->words, "this attribute has a column already");
    if (script->words.failed)
        return NULL;
    vertices->row_words += column.count;
    vertices->columns[location] = column;
    return &vertices->columns[location];
}

void script_read_vertices(struct script *script)
{
    struct words *words = &script->words;
    bool is_float[COMPILER_MAX_ATTRIBUTES * 4] = {0};
    *words = words_open(script->source, SOURCE_VERTEX_DATA);
    if (!words_next_line(words))
        return;
    while (!words_at_end(words)) {
        const struct script_column *column = read_column(script);
        for (unsigned i = 0; column && i < column->count; i++)
            is_float[column->first_word + i] = column->type == COMPILER_ATTRIBUTE_FLOAT;
    }
    while (words_next_line(words)) {
        for (unsigned i = 0; i < script->vertices.row_words; i++) {
            uint32_t bits = words_bits(words, is_float[i]);
            util_text_append(&script->vertices.rows, (const char *)&bits, sizeof(bits));
        }
        words_finish_line(words);
    }
}

static void bind_attributes(struct script *script, const struct script_vertices *vertices,
                            const char *rows, struct device_bindings *bindings)
{
    static const float unset[4] = {0, 0, 0, 1};
    for (unsigned i = 0; i < COMPILER_MAX_ATTRIBUTES; i++) {
        const struct script_column *column = &vertices->columns[i];
        struct compiler_attribute *attribute = &script->state.attributes[i];
        *attribute = (struct compiler_attribute){.count = 4, .rate = COMPILER_PER_DRAW};
        bindings->attributes[i].data.memory = unset;
        if (!column->count)
            continue;
        *attribute = (struct compiler_attribute){.type = column->type, .count = column->count};
        if (column->type != COMPILER_ATTRIBUTE_FLOAT && script->source->is_tgsi)
            attribute->mode = COMPILER_ATTRIBUTE_INTEGER;
        bindings->attributes[i].data.memory = rows + sizeof(uint32_t) * column->first_word;
        bindings->attributes[i].stride = sizeof(uint32_t) * vertices->row_words;
    }
}

/* A device trusts its caller to bind textures of the targets that the program samples. */
static bool bind_textures(struct script *script, struct device_bindings *bindings)
{
    for (unsigned slot = 0; slot < COMPILER_MAX_SAMPLERS; slot++) {
        const struct script_texture *texture = &script->textures[script->units[slot]];
        script->state.samplers[slot] = texture->sampler;
        script->state.clamp[slot] = texture->clamp;
        bindings->textures[slot].resource = texture->resource;
        if (!texture->resource)
            script->state.samplers[slot].format = UTIL_FORMAT_NONE;
    }
    for (unsigned stage = 0; stage < COMPILER_STAGE_COUNT; stage++) {
        if (!script->program->stages[stage])
            continue;
        ir_walk (instr, ir_main(script->program->stages[stage])) {
            if (instr->op != IR_OP_TEXTURE)
                continue;
            const struct device_resource *bound = bindings->textures[instr->texture.view].resource;
            if (bound && bound->desc.target != instr->texture.target) {
                script_fail(script, "the program samples texture %u as another target",
                            script->units[instr->texture.view]);
                return false;
            }
        }
    }
    return true;
}

struct device_pipeline *script_bind(struct script *script, struct device_bindings *bindings)
{
    for (unsigned i = 0; i < COMPILER_MAX_UNIFORM_BUFFERS; i++) {
        bindings->uniforms[i].data = script->uniforms[i];
        bindings->uniforms[i].size = (size_t)script->program->uniform_slots[i] * 16;
    }
    if (!bind_textures(script, bindings))
        return NULL;
    struct device_pipeline *pipeline = device_pipeline_get(script->code, &script->state, NULL);
    script_check(script, pipeline ? DEVICE_OK : DEVICE_OUT_OF_MEMORY);
    return pipeline;
}

/* Returns why the program cannot draw such primitives, or NULL. */
static const char *topology_fault(const struct compiler_program *program,
                                  enum device_topology topology)
{
    const struct ir_shader *geometry = program->stages[COMPILER_GEOMETRY];
    enum ir_primitive primitive = topology >= DEVICE_TRIANGLES_ADJACENCY ? IR_TRIANGLES_ADJACENCY
                                  : topology >= DEVICE_LINES_ADJACENCY   ? IR_LINES_ADJACENCY
                                  : topology >= DEVICE_TRIANGLES         ? IR_TRIANGLES
                                  : topology >= DEVICE_LINES             ? IR_LINES
                                                                         : IR_POINTS;
    if (program->stages[COMPILER_COMPUTE])
        return "a compute program does not draw";
    if (geometry && geometry->properties.input_primitive != primitive)
        return "the geometry program takes another kind of primitive";
    return !geometry && topology >= DEVICE_LINES_ADJACENCY ? "adjacency needs a geometry program"
                                                           : NULL;
}

static void submit(struct script *script, const struct script_vertices *vertices, const char *rows,
                   struct device_draw draw)
{
    struct device_bindings bindings = {.dynamic = {.viewport = script->clear.rect,
                                                   .scissor = script->clear.rect,
                                                   .depth_far = 1,
                                                   .line_width = 1,
                                                   .sample_mask = UINT8_MAX}};
    const char *fault = topology_fault(script->program, draw.topology);
    if (fault) {
        script_fail(script, "%s", fault);
        return;
    }
    bind_attributes(script, vertices, rows, &bindings);
    draw.pipeline = script_bind(script, &bindings);
    draw.bindings = &bindings;
    draw.changes = DEVICE_CHANGED_ALL;
    if (draw.pipeline)
        script_check(script, device_draw(script->queue, &draw));
}

/* Each rectangle is x, y, width and height. */
static void draw_rectangle(struct script *script, const float *position, const float *coordinates,
                           uint32_t instances)
{
    static const struct script_vertices layout = {.columns = {{2, 0, 0}, {2, 2, 0}},
                                                  .row_words = 4};
    float rows[4][4];
    for (unsigned corner = 0; corner < 4; corner++) {
        for (unsigned axis = 0; axis < 2; axis++) {
            bool far = corner & 1U << axis;
            rows[corner][axis] = position[axis] + (far ? position[2 + axis] : 0);
            rows[corner][2 + axis] = coordinates[axis] + (far ? coordinates[2 + axis] : 0);
        }
    }
    submit(script, &layout, (const char *)rows,
           (struct device_draw){
               .topology = DEVICE_TRIANGLE_STRIP, .count = 4, .instances = instances});
}

void script_draw_everywhere(struct script *script)
{
    draw_rectangle(script, (float[]){-1, -1, 2, 2}, (float[]){0, 0, 1, 1}, 1);
}

static void draw_rect(struct script *script, uint32_t instances)
{
    struct words *words = &script->words;
    bool in_pixels = words_accept(words, "ortho"), textured = words_accept(words, "tex");
    float position[4], coordinates[4] = {0, 0, 1, 1};
    for (unsigned i = 0; i < 4; i++) {
        position[i] = words_float(words);
        if (in_pixels)
            position[i] =
                position[i] * 2 / (float)(i % 2 ? script->height : script->width) - (float)(i < 2);
    }
    for (unsigned i = 0; textured && i < 4; i++)
        coordinates[i] = words_float(words);
    if (words_finish_line(words))
        draw_rectangle(script, position, coordinates, instances);
}

enum { MAX_VERTICES = 1 << 20, MAX_INSTANCES = 1 << 12 };

static void draw_arrays(struct script *script)
{
    struct words *words = &script->words;
    const struct script_vertices *vertices = &script->vertices;
    size_t rows = vertices->row_words
                      ? vertices->rows.length / (sizeof(uint32_t) * vertices->row_words)
                      : MAX_VERTICES;
    bool instanced = words_accept(words, "instanced");
    struct device_draw draw = {
        .topology = words_choice(words, "GL_POINTS GL_LINES GL_LINE_LOOP GL_LINE_STRIP "
                                        "GL_TRIANGLES GL_TRIANGLE_STRIP GL_TRIANGLE_FAN "
                                        "GL_LINES_ADJACENCY GL_LINE_STRIP_ADJACENCY "
                                        "GL_TRIANGLES_ADJACENCY GL_TRIANGLE_STRIP_ADJACENCY")};
    draw.first = (uint32_t)words_integer(words, 0, MAX_VERTICES);
    draw.count = (uint32_t)words_integer(words, 1, MAX_VERTICES);
    if (draw.first + draw.count > rows)
        words_fail(words, "there are only %zu vertices", rows);
    if (instanced)
        draw.instances = (uint32_t)words_integer(words, 1, MAX_INSTANCES);
    if (words_finish_line(words))
        submit(script, vertices, vertices->rows.data, draw);
}

void script_draw(struct script *script)
{
    struct words *words = &script->words;
    if (words_accept(words, "instanced rect"))
        draw_rect(script, (uint32_t)words_integer(words, 1, MAX_INSTANCES));
    else if (words_choice(words, "rect arrays") == 0)
        draw_rect(script, 1);
    else
        draw_arrays(script);
}
