/* Locations for the active attributes. Bindings may alias, as section 2.10.4 of ES 2.0 allows. */
#include "compiler/glsl/link.h"

#include <string.h>

enum { UNPLACED = UINT16_MAX };

static uint32_t locations_of(const struct compiler_symbol *symbol, unsigned first)
{
    return ((1U << symbol->columns) - 1) << first;
}

static uint32_t bound_location(const struct compiler_link_params *params, const char *name)
{
    for (unsigned i = params->binding_count; i--;) {
        if (strcmp(params->bindings[i].name, name) == 0)
            return UTIL_MIN(params->bindings[i].location, UNPLACED - 1);
    }
    return UNPLACED;
}

/* Matrices choose first, since they need locations in a row. */
static void assign_locations(struct compiler_symbol *symbols, unsigned count, unsigned limit)
{
    uint32_t taken = 0;
    for (struct compiler_symbol *symbol = symbols; symbol < symbols + count; symbol++) {
        if (symbol->slot == UNPLACED)
            continue;
        if (symbol->slot + symbol->columns > limit)
            util_fail(UTIL_INVALID, "the attribute `%s` is bound past the last location, %u",
                      symbol->name, limit - 1);
        taken |= locations_of(symbol, symbol->slot);
    }
    for (unsigned columns = 4; columns; columns--) {
        for (struct compiler_symbol *symbol = symbols; symbol < symbols + count; symbol++) {
            if (symbol->slot != UNPLACED || symbol->columns != columns)
                continue;
            symbol->slot = 0;
            while (symbol->slot + columns <= limit && taken & locations_of(symbol, symbol->slot))
                symbol->slot++;
            if (symbol->slot + columns > limit)
                util_fail(UTIL_INVALID, "the attribute `%s` does not fit in the %u locations",
                          symbol->name, limit);
            taken |= locations_of(symbol, symbol->slot);
        }
    }
}

static void load_attribute(struct glsl_emitter *emitter, struct ir_variable *leaf,
                           unsigned location)
{
    struct ir_builder *builder = &emitter->builder;
    struct ir_shader *shader = builder->shader;
    builder->precision = leaf->precision;
    for (unsigned column = 0; column < leaf->length; column++) {
        struct ir_port port = {.index = (uint8_t)(location + column), .precision = leaf->precision};
        int slot = ir_find_port(shader->inputs, shader->input_count, port.semantic, port.index);
        if (slot < 0)
            slot = (int)ir_add_input(shader, port);
        shader->inputs[slot].precision = UTIL_MIN(shader->inputs[slot].precision, port.precision);
        struct ir_ref value = ir_load_input(builder, leaf->type, (unsigned)slot, 0);
        ir_store_element(builder, leaf, ir_int(builder, column), value);
    }
}

void glsl_link_attributes(struct glsl_linker *linker)
{
    struct glsl_emitter *emitter = &linker->stages[COMPILER_VERTEX];
    struct compiler_program *program = linker->program;
    UTIL_ARRAY(struct compiler_symbol) symbols = {0};
    UTIL_ARRAY(struct ir_variable *) leaves = {0};
    for (unsigned i = 0; i < emitter->shader->globals.count; i++) {
        const struct glsl_variable *variable = emitter->shader->globals.items[i];
        if (variable->storage != GLSL_ATTRIBUTE || !glsl_active_leaf(emitter, variable))
            continue;
        struct compiler_symbol symbol = {
            .name = util_arena_string(program->arena, variable->name, strlen(variable->name)),
            .kind = COMPILER_FLOAT,
            .rows = variable->type->rows,
            .columns = variable->type->columns,
            .slot = bound_location(linker->params, variable->name),
        };
        UTIL_PUSH(program->arena, symbols, symbol);
        UTIL_PUSH(linker->scratch, leaves, glsl_active_leaf(emitter, variable));
    }
    if (!symbols.count)
        return;

    assign_locations(symbols.items, symbols.count,
                     UTIL_MIN(linker->params->limits->vertex_attributes, COMPILER_MAX_ATTRIBUTES));
    for (unsigned i = 0; i < symbols.count; i++)
        load_attribute(emitter, leaves.items[i], symbols.items[i].slot);
    program->attributes = symbols.items;
    program->attribute_count = symbols.count;
}
