/*
 * The IR's main of each stage: it moves inputs into variables, calls the shader's own main, and
 * moves variables into outputs. Only the varyings that the fragment shader reads take up room.
 */
#include "compiler/glsl/link.h"

struct varyings {
    /* The declarations that each place in the grid is for, by stage. Either may be NULL. */
    UTIL_ARRAY(const struct glsl_variable *) variables[2];
    UTIL_ARRAY(struct glsl_packed) places;
};

static void find_varyings(struct glsl_linker *linker, struct varyings *varyings)
{
    bool has_fragment = linker->params->fragment;
    const struct glsl_emitter *last = &linker->stages[has_fragment];
    for (unsigned i = 0; i < last->shader->globals.count; i++) {
        const struct glsl_variable *variable = last->shader->globals.items[i];
        if (variable->storage != GLSL_VARYING || !glsl_active_leaf(last, variable))
            continue;
        struct glsl_packed place = {.type = glsl_innermost(variable->type),
                                    .elements = UTIL_MAX(variable->type->length, 1)};
        UTIL_PUSH(linker->scratch, varyings->places, place);
        UTIL_PUSH(linker->scratch, varyings->variables[COMPILER_VERTEX],
                  has_fragment ? glsl_counterpart(linker, variable) : variable);
        UTIL_PUSH(linker->scratch, varyings->variables[COMPILER_FRAGMENT], variable);
    }
    unsigned limit = UTIL_MIN(linker->params->limits->varying_vectors, IR_MAX_PORTS - 2);
    if (!glsl_pack(linker->scratch, varyings->places.items, varyings->places.count, limit))
        util_fail(UTIL_INVALID, "the varyings do not fit in %u vectors", limit);
}

static struct ir_port port_for(const struct glsl_emitter *emitter,
                               const struct glsl_variable *variable, enum ir_semantic semantic,
                               unsigned index)
{
    return (struct ir_port){.semantic = semantic,
                            .index = (uint8_t)index,
                            .precision = glsl_ir_precision(variable->precision),
                            .invariant = variable->invariant ||
                                         (emitter->shader->invariant_all && !variable->read_only)};
}

/* Varyings that share a row share its port, which gets the most that any of them asks for. */
static unsigned varying_port(struct glsl_emitter *emitter, const struct glsl_variable *variable,
                             unsigned row)
{
    struct ir_shader *shader = emitter->builder.shader;
    bool input = shader->stage == COMPILER_FRAGMENT;
    struct ir_port *ports = input ? shader->inputs : shader->outputs;
    struct ir_port port = port_for(emitter, variable, IR_SEMANTIC_GENERIC, row);
    int slot =
        ir_find_port(ports, input ? shader->input_count : shader->output_count, port.semantic, row);
    if (slot < 0)
        return input ? ir_add_input(shader, port) : ir_add_output(shader, port);
    ports[slot].precision = UTIL_MIN(ports[slot].precision, port.precision);
    ports[slot].invariant |= port.invariant;
    return (unsigned)slot;
}

static void move_varyings(struct glsl_emitter *emitter, const struct varyings *varyings)
{
    struct ir_builder *builder = &emitter->builder;
    enum compiler_stage stage = emitter->shader->stage;
    for (unsigned i = 0; i < varyings->places.count; i++) {
        const struct glsl_packed *place = &varyings->places.items[i];
        const struct glsl_variable *variable = varyings->variables[stage].items[i];
        struct ir_variable *leaf = *glsl_variable_place(emitter, variable).home.leaves;
        builder->precision = leaf->precision;
        for (unsigned k = 0; k < leaf->length; k++) {
            unsigned slot = varying_port(emitter, variable, place->row + k);
            struct ir_ref element = ir_int(builder, k);
            if (stage == COMPILER_FRAGMENT)
                ir_store_element(builder, leaf, element,
                                 ir_load_input(builder, leaf->type, slot, place->column));
            else
                ir_store_output(builder, slot, place->column,
                                ir_load_element(builder, leaf, element));
        }
    }
}

static void load_system(struct glsl_emitter *emitter, enum glsl_special special,
                        enum ir_system_value which)
{
    struct ir_variable *leaf = glsl_active_leaf(emitter, emitter->shader->specials[special]);
    if (!leaf)
        return;
    emitter->builder.precision = leaf->precision;
    ir_set(&emitter->builder, leaf, ir_load_system(&emitter->builder, which));
}

/* Returns whether the shader has this output. */
static bool store_special(struct glsl_emitter *emitter, enum glsl_special special,
                          enum ir_semantic semantic)
{
    struct ir_builder *builder = &emitter->builder;
    const struct glsl_variable *variable = emitter->shader->specials[special];
    struct ir_variable *leaf = glsl_active_leaf(emitter, variable);
    for (unsigned i = 0; leaf && i < leaf->length; i++) {
        unsigned slot = ir_add_output(builder->shader, port_for(emitter, variable, semantic, i));
        builder->precision = leaf->precision;
        ir_store_output(builder, slot, 0, ir_load_element(builder, leaf, ir_int(builder, i)));
    }
    return leaf;
}

static void call_main(struct glsl_emitter *emitter)
{
    const struct compiler_shader *shader = emitter->shader;
    for (unsigned i = 0; i < shader->globals.count; i++) {
        const struct glsl_variable *variable = shader->globals.items[i];
        if (!variable->value || !glsl_active_leaf(emitter, variable))
            continue;
        struct glsl_place place = glsl_variable_place(emitter, variable);
        emitter->builder.precision = glsl_ir_precision(variable->precision);
        glsl_store(emitter, &place, glsl_emit(emitter, variable->value));
    }
    emitter->builder.precision = IR_HIGH;
    ir_call(&emitter->builder, glsl_function_code(emitter, shader->main));
}

void glsl_link_interface(struct glsl_linker *linker)
{
    struct varyings varyings = {0};
    find_varyings(linker, &varyings);

    struct glsl_emitter *vertex = &linker->stages[COMPILER_VERTEX];
    if (vertex->shader) {
        call_main(vertex);
        /* There is a position even if the shader never writes one. */
        glsl_variable_place(vertex, vertex->shader->specials[GLSL_POSITION]);
        store_special(vertex, GLSL_POSITION, IR_SEMANTIC_POSITION);
        store_special(vertex, GLSL_POINT_SIZE, IR_SEMANTIC_POINT_SIZE);
        move_varyings(vertex, &varyings);
    }

    struct glsl_emitter *fragment = &linker->stages[COMPILER_FRAGMENT];
    if (fragment->shader) {
        move_varyings(fragment, &varyings);
        load_system(fragment, GLSL_FRAG_COORD, IR_SYSTEM_FRAGMENT_COORD);
        load_system(fragment, GLSL_FRONT_FACING, IR_SYSTEM_FRONT_FACING);
        load_system(fragment, GLSL_POINT_COORD, IR_SYSTEM_POINT_COORD);
        call_main(fragment);
        fragment->builder.shader->properties.color_broadcast =
            store_special(fragment, GLSL_FRAG_COLOR, IR_SEMANTIC_COLOR);
        store_special(fragment, GLSL_FRAG_DATA, IR_SEMANTIC_COLOR);
    }
}
