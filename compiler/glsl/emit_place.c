/* Finding, reading and writing the parts of variables. The IR clamps every run-time index. */
#include "compiler/glsl/link.h"

#include <string.h>

/* Names in the IR are only for reading, and each variable has a copy. */
enum { LONGEST_IR_NAME = 64 };

static void create_leaves(struct glsl_emitter *emitter, struct ir_variable **leaves,
                          const char *name, const struct glsl_type *type, unsigned precision,
                          uint32_t length)
{
    if (type->base == GLSL_ARRAY) {
        create_leaves(emitter, leaves, name, type->element, precision, length * type->length);
    } else if (type->base == GLSL_STRUCT) {
        for (const struct glsl_member *member = type->members;
             member < type->members + type->length; member++)
            create_leaves(emitter, leaves + member->offset.leaves, member->name, member->type,
                          member->precision, length);
    } else if (type->base != GLSL_VOID) {
        bool named = name && *name && strlen(name) <= LONGEST_IR_NAME;
        *leaves = ir_variable_create(emitter->builder.shader, named ? name : NULL,
                                     glsl_ir_type(type), length * type->columns);
        (*leaves)->precision = glsl_is_sampler(type) ? IR_HIGH : glsl_ir_precision(precision);
    }
}

struct glsl_home glsl_new_home(struct glsl_emitter *emitter, const char *name,
                               const struct glsl_type *type, unsigned precision)
{
    struct glsl_home home = {
        .leaves = UTIL_NEW_ARRAY(emitter->scratch, struct ir_variable *, type->size.leaves)};
    create_leaves(emitter, home.leaves, name, type, precision, 1);
    return home;
}

struct glsl_place glsl_variable_place(struct glsl_emitter *emitter,
                                      const struct glsl_variable *variable)
{
    struct glsl_home *home = &emitter->homes[variable->index];
    if (variable->storage == GLSL_UNIFORM && !home->uniform)
        home->uniform = glsl_use_uniform(emitter->uniforms, emitter->shader, variable);
    else if (variable->storage != GLSL_UNIFORM && !home->leaves)
        *home = glsl_new_home(emitter, variable->name, variable->type, variable->precision);
    return (struct glsl_place){
        .home = *home, .type = variable->type, .precision = variable->precision};
}

/* Addresses are exact, whatever the precision of the expression around them. */
static struct ir_builder address_builder(const struct glsl_emitter *emitter)
{
    struct ir_builder builder = emitter->builder;
    builder.precision = IR_HIGH;
    return builder;
}

static struct ir_ref scaled(struct ir_builder *builder, struct ir_ref value, uint32_t factor)
{
    return factor == 1 ? value : ir_imul(builder, value, ir_int(builder, factor));
}

static void advance(struct glsl_emitter *emitter, struct glsl_offset *offset,
                    struct glsl_offset index, uint32_t stride)
{
    offset->constant += index.constant * stride;
    offset->reach += index.reach * stride;
    if (!index.dynamic.instr || !stride)
        return;
    struct ir_builder builder = address_builder(emitter);
    struct ir_ref step = scaled(&builder, index.dynamic, stride);
    offset->dynamic = offset->dynamic.instr ? ir_iadd(&builder, offset->dynamic, step) : step;
}

static struct ir_ref offset_value(struct glsl_emitter *emitter, struct glsl_offset offset)
{
    struct ir_builder builder = address_builder(emitter);
    if (offset.dynamic.instr && !offset.constant)
        return offset.dynamic;
    struct ir_ref constant = ir_int(&builder, offset.constant);
    return offset.dynamic.instr ? ir_iadd(&builder, offset.dynamic, constant) : constant;
}

/* Moves to an element of an array or a column of a matrix. */
static void enter_element(struct glsl_emitter *emitter, struct glsl_place *place,
                          struct glsl_offset index)
{
    const struct glsl_type *whole = place->type;
    bool array = whole->base == GLSL_ARRAY;
    place->type = array ? whole->element : glsl_vector_type(GLSL_FLOAT, whole->rows);
    if (place->home.uniform) {
        struct glsl_extent size = place->type->size;
        advance(emitter, &place->slot, index, size.vectors - size.samplers);
        advance(emitter, &place->sampler, index, size.samplers);
    } else {
        struct glsl_offset outer = place->element;
        place->element = index;
        advance(emitter, &place->element, outer, array ? whole->length : whole->columns);
    }
}

static void enter_member(struct glsl_place *place, const struct glsl_member *member)
{
    place->type = member->type;
    place->precision = member->precision;
    place->slot.constant += member->offset.vectors - member->offset.samplers;
    place->sampler.constant += member->offset.samplers;
    if (place->home.leaves)
        place->home.leaves += member->offset.leaves;
}

static void choose_components(struct glsl_place *place, unsigned count, const uint8_t *swizzle)
{
    uint8_t chosen[4] = {0};
    for (unsigned i = 0; i < count; i++)
        chosen[i] = place->component_count ? place->components[swizzle[i]] : swizzle[i];
    memcpy(place->components, chosen, sizeof(chosen));
    place->component_count = (uint8_t)count;
}

static void enter_index(struct glsl_emitter *emitter, struct glsl_place *place,
                        const struct glsl_expression *node)
{
    const struct glsl_expression *index = node->operands[1];
    const struct glsl_type *whole = node->operands[0]->type;
    if (glsl_is_vector(whole)) {
        choose_components(place, whole->rows, (const uint8_t[]){0, 1, 2, 3});
        place->pick = *glsl_emit(emitter, index);
    } else if (index->kind == GLSL_LITERAL) {
        enter_element(emitter, place, (struct glsl_offset){.constant = index->values->u});
    } else {
        uint32_t count = whole->base == GLSL_ARRAY ? whole->length : whole->columns;
        enter_element(emitter, place,
                      (struct glsl_offset){0, *glsl_emit(emitter, index), count - 1});
    }
}

static void find_place(struct glsl_emitter *emitter, const struct glsl_expression *node,
                       struct glsl_place *place)
{
    if (node->kind == GLSL_VARIABLE) {
        *place = glsl_variable_place(emitter, node->variable);
    } else if (node->kind < GLSL_MEMBER || node->kind > GLSL_SWIZZLE) {
        const struct ir_ref *value = glsl_emit(emitter, node);
        place->home = glsl_new_home(emitter, NULL, node->type, node->precision);
        place->type = node->type;
        glsl_store(emitter, place, value);
    } else {
        find_place(emitter, node->operands[0], place);
        if (node->kind == GLSL_MEMBER)
            enter_member(place, node->member);
        else if (node->kind == GLSL_SWIZZLE)
            choose_components(place, node->type->rows, node->swizzle);
        else
            enter_index(emitter, place, node);
    }
}

struct glsl_place glsl_emit_place(struct glsl_emitter *emitter, const struct glsl_expression *node)
{
    struct glsl_place place = {0};
    find_place(emitter, node, &place);
    return place;
}

static struct ir_ref load_uniform(struct glsl_emitter *emitter, const struct glsl_place *place)
{
    const struct glsl_uniform *uniform = place->home.uniform;
    if (glsl_is_sampler(place->type)) {
        struct glsl_offset sampler = place->sampler;
        sampler.constant += uniform->first_sampler;
        return offset_value(emitter, sampler);
    }
    struct ir_builder builder = emitter->builder;
    struct ir_ref element = place->slot.dynamic;
    /* The columns and members of an element have one limit, so a GPU computes one address. */
    uint32_t length = place->slot.reach + 1;
    struct ir_type type = glsl_ir_type(place->type);
    bool boolean = type.base == IR_BOOL;
    builder.precision = glsl_ir_precision(place->precision);
    struct ir_ref value =
        ir_load_uniform(&builder, boolean ? IR_TYPE(IR_INT, type.count) : type, 0,
                        uniform->first_slot + place->slot.constant, length, element);
    return boolean ? ir_ine(&builder, value, ir_int(&builder, 0)) : value;
}

/* Reads each vector of the place into `loaded`, or writes it from `stored`. The other is NULL. */
static void transfer(struct glsl_emitter *emitter, const struct glsl_place *place,
                     struct ir_ref *loaded, const struct ir_ref *stored, size_t first)
{
    const struct glsl_type *type = place->type;
    unsigned parts = glsl_is_matrix(type) ? type->columns : type->length;
    for (unsigned i = 0; i < parts; i++) {
        struct glsl_place part = *place;
        if (type->base == GLSL_STRUCT)
            enter_member(&part, &type->members[i]);
        else
            enter_element(emitter, &part, (struct glsl_offset){.constant = i});
        transfer(emitter, &part, loaded, stored, first);
        first += part.type->size.vectors;
    }
    if (parts || type->base == GLSL_VOID)
        return;
    if (loaded && place->home.uniform) {
        loaded[first] = load_uniform(emitter, place);
        return;
    }
    struct ir_variable *leaf = *place->home.leaves;
    struct ir_ref element = offset_value(emitter, place->element);
    struct ir_builder builder = emitter->builder;
    builder.precision = leaf->precision;
    if (loaded)
        loaded[first] = ir_load_element(&builder, leaf, element);
    if (stored)
        ir_store_element(&builder, leaf, element, stored[first]);
}

static struct ir_ref picks(struct glsl_emitter *emitter, struct ir_ref index, unsigned component)
{
    struct ir_builder builder = address_builder(emitter);
    return ir_ieq(&builder, index, ir_int(&builder, component));
}

/* One component of a vector. An index out of range gives the first. */
static struct ir_ref pick(struct glsl_emitter *emitter, struct ir_ref vector, struct ir_ref index)
{
    struct ir_ref result = ir_channel(vector, 0);
    for (unsigned i = 1; i < vector.count; i++)
        result = GLSL_ALU(emitter, SELECT, picks(emitter, index, i), ir_channel(vector, i), result);
    return result;
}

const struct ir_ref *glsl_load(struct glsl_emitter *emitter, const struct glsl_place *place)
{
    struct ir_ref *value = glsl_new_value(emitter, place->type);
    transfer(emitter, place, value, NULL, 0);
    if (place->component_count)
        *value = ir_swizzle(*value, place->component_count, place->components);
    if (place->pick.instr)
        *value = pick(emitter, *value, place->pick);
    return value;
}

void glsl_store(struct glsl_emitter *emitter, const struct glsl_place *place,
                const struct ir_ref *value)
{
    if (!place->component_count) {
        transfer(emitter, place, NULL, value, 0);
        return;
    }
    struct ir_ref whole = IR_NONE, scalars[4];
    transfer(emitter, place, &whole, NULL, 0);
    uint8_t outer = emitter->builder.precision;
    emitter->builder.precision = (*place->home.leaves)->precision;
    for (unsigned i = 0; i < 4; i++)
        scalars[i] = ir_channel(whole, i);
    for (unsigned i = 0; i < place->component_count; i++) {
        struct ir_ref *scalar = &scalars[place->components[i]];
        *scalar = place->pick.instr
                      ? GLSL_ALU(emitter, SELECT, picks(emitter, place->pick, i), *value, *scalar)
                      : ir_channel(*value, i);
    }
    whole = glsl_gather(emitter, whole.count, scalars);
    emitter->builder.precision = outer;
    transfer(emitter, place, NULL, &whole, 0);
}
