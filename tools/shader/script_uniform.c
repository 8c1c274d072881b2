/* The commands that set uniforms: by name for GLSL, and by slot for TGSI. */
#include "tools/shader/script.h"

#include <stdlib.h>
#include <string.h>

/* Finds `name` or `name[element]`. */
static const struct compiler_symbol *find_uniform(const struct compiler_program *program,
                                                  struct compiler_text name, uint32_t *element)
{
    for (unsigned i = 0; i < program->uniform_count; i++) {
        const struct compiler_symbol *symbol = &program->uniforms[i];
        size_t length = strlen(symbol->name);
        if (length > name.length || memcmp(symbol->name, name.data, length) != 0)
            continue;
        *element = 0;
        if (length == name.length)
            return symbol;
        if (name.data[length] != '[')
            continue;
        char *end;
        unsigned long index = strtoul(name.data + length + 1, &end, 10);
        *element = (uint32_t)index;
        if (index < symbol->array_length && *end == ']' && end + 1 == name.data + name.length)
            return symbol;
    }
    return NULL;
}

void script_uniform(struct script *script)
{
    enum { FIRST_MATRIX = 12 };
    struct words *words = &script->words;
    unsigned type = words_choice(words, "float vec2 vec3 vec4 int ivec2 ivec3 ivec4 "
                                        "bool bvec2 bvec3 bvec4 mat2 mat3 mat4");
    unsigned kind = type < FIRST_MATRIX ? type / 4 : COMPILER_FLOAT;
    unsigned columns = type < FIRST_MATRIX ? 1 : type - FIRST_MATRIX + 2;
    unsigned rows = type < FIRST_MATRIX ? type % 4 + 1 : columns;
    struct compiler_text name = words_next(words, "a uniform's name");
    union util_color values[4] = {0};
    for (unsigned i = 0; i < columns * rows; i++)
        values[i / rows].u[i % rows] = words_bits(words, kind == COMPILER_FLOAT);
    if (!words_finish_line(words))
        return;

    uint32_t element;
    const struct compiler_symbol *symbol = find_uniform(script->program, name, &element);
    if (!symbol) {
        script_fail(script, "the program has no active uniform of this name");
        return;
    }
    bool is_sampler = symbol->kind > COMPILER_BOOL, is_bool = symbol->kind == COMPILER_BOOL;
    if (symbol->rows != rows || symbol->columns != columns ||
        (!is_bool && kind != (is_sampler ? COMPILER_INT : symbol->kind))) {
        script_fail(script, "the uniform `%s` has another type", symbol->name);
    } else if (is_sampler && values->u[0] >= COMPILER_MAX_SAMPLERS) {
        script_fail(script, "the texture units are 0 to %d", COMPILER_MAX_SAMPLERS - 1);
    } else if (is_sampler) {
        script->units[symbol->slot + element] = (uint8_t)values->u[0];
    } else {
        for (unsigned i = 0; is_bool && i < rows; i++)
            values->u[i] = kind == COMPILER_FLOAT ? values->f[i] != 0 : values->u[i] != 0;
        size_t slot = symbol->slot + element * columns;
        memcpy(script->uniforms[0] + 4 * slot, values, columns * sizeof(*values));
    }
}

void script_constant(struct script *script)
{
    struct words *words = &script->words;
    int32_t buffer = words_integer(words, 0, COMPILER_MAX_UNIFORM_BUFFERS - 1);
    uint64_t word = 4 * (uint64_t)words_integer(words, 0, INT32_MAX);
    bool is_float = words_choice(words, "float int uint") == 0;
    do {
        uint32_t bits = words_bits(words, is_float);
        if (word / 4 >= script->program->uniform_slots[buffer])
            words_fail(words, "the program declares %u slots of buffer %d",
                       script->program->uniform_slots[buffer], buffer);
        else
            script->uniforms[buffer][word++] = bits;
    } while (!words_at_end(words));
}
