/* Uniforms: their locations, and setting and reading their values. */
#include "gles/context.h"

#include <string.h>

/* Returns the element that a suffix such as "[12]" names, or -1. No suffix names element 0. */
static int64_t parse_element(const char *suffix)
{
    if (!*suffix)
        return 0;
    size_t digits = suffix[0] == '[' ? strspn(suffix + 1, "0123456789") : 0;
    if (!digits || digits > 9 || strcmp(suffix + 1 + digits, "]") != 0 ||
        (digits > 1 && suffix[1] == '0'))
        return -1;
    int64_t element = 0;
    for (size_t i = 1; i <= digits; i++)
        element = element * 10 + (suffix[i] - '0');
    return element;
}

GLint gles_get_uniform_location(struct gles_context *context, GLuint program, const GLchar *name)
{
    GLES_LOCKED(context);
    const struct gles_executable *executable = gles_find_executable(context, program);
    if (!executable || !name || strncmp(name, "gl_", 3) == 0)
        return -1;
    for (uint32_t location = 0; location < executable->location_count;) {
        const struct compiler_symbol *symbol = executable->locations[location].symbol;
        size_t length = strlen(symbol->name);
        if (strncmp(name, symbol->name, length) == 0) {
            int64_t element = parse_element(name + length);
            if (!name[length] || (element >= 0 && element < symbol->array_length))
                return (GLint)(location + element);
        }
        location += UTIL_MAX(symbol->array_length, 1);
    }
    return -1;
}

static const struct gles_location *find_location(struct gles_context *context,
                                                 const struct gles_executable *executable,
                                                 GLint location)
{
    if (!gles_check(context, (uint32_t)location < executable->location_count, GL_INVALID_OPERATION,
                    "%d is no location in the program", location))
        return NULL;
    return &executable->locations[location];
}

static void set_samplers(struct gles_context *context, uint32_t slot, uint32_t count,
                         const GLint *units)
{
    for (uint32_t i = 0; i < count; i++)
        if (!gles_check(context, (uint32_t)units[i] < context->caps->shader.combined_samplers,
                        GL_INVALID_VALUE, "there is no texture unit %d", units[i]))
            return;
    for (uint32_t i = 0; i < count; i++) {
        if (context->executable->sampler_units[slot + i] != units[i])
            context->dirty |= GLES_DIRTY_TEXTURES;
        context->executable->sampler_units[slot + i] = (uint8_t)units[i];
    }
}

/* `kind` is that of the caller's values, which have `rows` words in each of `columns`. */
static void set_uniform(struct gles_context *context, GLint location, GLsizei count,
                        enum compiler_value_kind kind, unsigned rows, unsigned columns,
                        const void *data)
{
    struct gles_executable *executable = context->executable;
    if (!gles_check_not_negative(context, "count", count) ||
        !gles_check(context, executable, GL_INVALID_OPERATION, "no program is in use") ||
        location == -1)
        return;
    const struct gles_location *found = find_location(context, executable, location);
    if (!found)
        return;
    const struct compiler_symbol *symbol = found->symbol;
    bool sampler = gles_symbol_is_sampler(symbol);
    bool matches = sampler ? kind == COMPILER_INT && rows == 1
                           : (symbol->kind == kind || symbol->kind == COMPILER_BOOL) &&
                                 symbol->rows == rows && symbol->columns == columns;
    if (!gles_check(context, matches, GL_INVALID_OPERATION, "%s has another type", symbol->name) ||
        !gles_check(context, count <= 1 || symbol->array_length, GL_INVALID_OPERATION,
                    "count is %d, and %s is no array", count, symbol->name) ||
        !data)
        return;

    uint32_t room = UTIL_MAX(symbol->array_length, 1) - found->element;
    uint32_t vectors = UTIL_MIN((uint32_t)count, room) * columns;
    uint32_t slot = symbol->slot + found->element * columns;
    if (sampler)
        return set_samplers(context, slot, vectors, data);

    uint32_t changed = 0;
    /* Whole vectors lie as the caller's do. */
    if (rows == 4 && symbol->kind != COMPILER_BOOL) {
        size_t size = vectors * sizeof(*executable->values);
        changed = memcmp(executable->values + slot, data, size) != 0;
        memcpy(executable->values + slot, data, size);
        vectors = 0;
    }
    for (size_t vector = 0; vector < vectors; vector++) {
        uint32_t *to = executable->values[slot + vector].u;
        for (size_t row = 0; row < rows; row++) {
            uint32_t word;
            memcpy(&word, (const char *)data + (vector * rows + row) * 4, 4);
            if (symbol->kind == COMPILER_BOOL) /* a float's sign does not count: -0.0 is false */
                word = (kind == COMPILER_FLOAT ? word << 1 : word) != 0;
            changed |= to[row] ^ word;
            to[row] = word;
        }
    }
    if (changed)
        context->translated.changes |= DEVICE_CHANGED_UNIFORMS;
}

#define UNIFORM_VECTOR(rows, suffix, type, kind, parameters, ...)                                  \
    void gles_uniform##rows##suffix parameters                                                     \
    {                                                                                              \
        set_uniform(context, location, 1, kind, rows, 1, (type[]){__VA_ARGS__});                   \
    }                                                                                              \
    void gles_uniform##rows##suffix##v(struct gles_context *context, GLint location,               \
                                       GLsizei count, const type *value)                           \
    {                                                                                              \
        set_uniform(context, location, count, kind, rows, 1, value);                               \
    }
#define PARAMETERS(...) (struct gles_context * context, GLint location, __VA_ARGS__)
#define UNIFORM_VECTORS(suffix, type, kind)                                                        \
    UNIFORM_VECTOR(1, suffix, type, kind, PARAMETERS(type v0), v0)                                 \
    UNIFORM_VECTOR(2, suffix, type, kind, PARAMETERS(type v0, type v1), v0, v1)                    \
    UNIFORM_VECTOR(3, suffix, type, kind, PARAMETERS(type v0, type v1, type v2), v0, v1, v2)       \
    UNIFORM_VECTOR(4, suffix, type, kind, PARAMETERS(type v0, type v1, type v2, type v3), v0, v1,  \
                   v2, v3)
#define UNIFORM_MATRIX(size)                                                                       \
    void gles_uniform_matrix##size##fv(struct gles_context *context, GLint location,               \
                                       GLsizei count, GLboolean transpose, const GLfloat *value)   \
    {                                                                                              \
        if (gles_check(context, !transpose, GL_INVALID_VALUE, "ES 2.0 does not transpose"))        \
            set_uniform(context, location, count, COMPILER_FLOAT, size, size, value);              \
    }

UNIFORM_VECTORS(f, GLfloat, COMPILER_FLOAT)
UNIFORM_VECTORS(i, GLint, COMPILER_INT)
UNIFORM_MATRIX(2)
UNIFORM_MATRIX(3)
UNIFORM_MATRIX(4)

/* Returns how many values there are, which is 0 after an error. */
static unsigned get_uniform(struct gles_context *context, GLuint program, GLint location,
                            GLsizei capacity, double values[16])
{
    GLES_LOCKED(context);
    const struct gles_executable *executable = gles_find_executable(context, program);
    const struct gles_location *found =
        executable ? find_location(context, executable, location) : NULL;
    if (!found)
        return 0;
    const struct compiler_symbol *symbol = found->symbol;
    bool sampler = gles_symbol_is_sampler(symbol);
    unsigned count = sampler ? 1 : symbol->rows * symbol->columns;
    if (!gles_check(context, capacity >= (GLsizei)count * 4, GL_INVALID_OPERATION,
                    "%s needs %u bytes", symbol->name, count * 4))
        return 0;
    if (sampler) {
        values[0] = executable->sampler_units[symbol->slot + found->element];
        return 1;
    }
    const union util_color *columns =
        &executable->values[symbol->slot + found->element * symbol->columns];
    for (unsigned i = 0; i < count; i++) {
        const union util_color *column = &columns[i / symbol->rows];
        values[i] = symbol->kind == COMPILER_FLOAT ? (double)column->f[i % symbol->rows]
                                                   : column->i[i % symbol->rows];
    }
    return count;
}

void gles_getn_uniformfv(struct gles_context *context, GLuint program, GLint location,
                         GLsizei bufSize, GLfloat *params)
{
    double values[16];
    for (unsigned i = get_uniform(context, program, location, bufSize, values); i--;)
        params[i] = (float)values[i];
}

void gles_getn_uniformiv(struct gles_context *context, GLuint program, GLint location,
                         GLsizei bufSize, GLint *params)
{
    double values[16];
    for (unsigned i = get_uniform(context, program, location, bufSize, values); i--;)
        params[i] = gles_round(values[i]);
}

void gles_get_uniformfv(struct gles_context *context, GLuint program, GLint location,
                        GLfloat *params)
{
    gles_getn_uniformfv(context, program, location, INT32_MAX, params);
}

void gles_get_uniformiv(struct gles_context *context, GLuint program, GLint location, GLint *params)
{
    gles_getn_uniformiv(context, program, location, INT32_MAX, params);
}
