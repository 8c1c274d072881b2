/* Uniforms, and the arrays that live in temporaries. Both are words of the file of constants. */
#include "compiler/gpir/select.h"
#include "compiler/ir/builder.h"

/* As in the IR, a negative element counts as one past the end. */
static struct gpir_value clamp_element(struct gpir_builder *builder, struct gpir_value element,
                                       uint32_t last)
{
    struct gpir_value end = gpir_number(builder->program, (float)last);
    if (!last)
        return end;
    struct gpir_value low =
        gpir_binary(builder, GPIR_LT, element, gpir_number(builder->program, 0));
    low = gpir_multiply(builder, low, end);
    return gpir_binary(builder, GPIR_MAX, gpir_binary(builder, GPIR_MIN, element, end), low);
}

/* The first word of an element, in an array that starts at `word`. */
static struct gpir_value locate(struct gpir_builder *builder, uint32_t word,
                                struct gpir_value element, uint32_t last)
{
    struct gpir_value place = {.index = word, .kind = GPIR_MEMORY};
    float number;
    element = clamp_element(builder, element, last);
    if (gpir_is_number(builder, element, &number))
        place.index += 4 * (uint32_t)number;
    else
        place.node = (element.kind == GPIR_RESULT ? element : gpir_copy(builder, element)).node;
    return place;
}

static struct gpir_value load_word(struct gpir_builder *builder, const struct ir_instr *load,
                                   unsigned component, uint32_t element)
{
    uint32_t step = backend_add_load(&builder->program->uniforms, load, component, element);
    return gpir_to_float(builder, (struct gpir_value){.index = step, .kind = GPIR_CONSTANT},
                         load->type.base);
}

static void check_room(const struct gpir_program *program, uint64_t more_vectors)
{
    if (program->memory_words / 4 + more_vectors > GPIR_MAX_UNIFORMS)
        util_fail(UTIL_LIMIT, "the arrays that it indexes need more than the GPU's %d vectors",
                  GPIR_MAX_UNIFORMS);
}

/* The recipe copies its tables as they are, so integers need one of their own, as floats. */
static uint32_t find_table(struct gpir_builder *builder, const struct ir_instr *load, uint32_t last)
{
    struct gpir_program *program = builder->program;
    struct backend_uniforms *uniforms = &program->uniforms;
    if (load->type.base == IR_FLOAT)
        return backend_table_word(uniforms, load->uniform.buffer, 4 * load->uniform.base);
    uint32_t key[] = {load->uniform.buffer, load->uniform.base, last, load->type.count};
    uint32_t **first = (uint32_t **)util_map_slot(&builder->tables, key, sizeof(key));
    if (*first)
        return **first;
    check_room(program, (uint64_t)last + 1);
    *first = util_arena_copy(program->arena, &program->memory_words, sizeof(uint32_t));
    for (uint32_t element = 0; element <= last; element++) {
        uint32_t index = backend_add_number(uniforms, element);
        gpir_pad_constants(program, program->memory_words);
        for (unsigned i = 0; i < load->type.count; i++) {
            uint32_t step = load_word(builder, load, i, index).index;
            UTIL_PUSH(program->arena, uniforms->recipe.words, step);
        }
        program->memory_words += 4;
    }
    program->fixed_words = uniforms->recipe.words.count;
    return **first;
}

void gpir_load_uniform(struct gpir_builder *builder, const struct ir_instr *load,
                       struct gpir_value element, gpir_vector result)
{
    if (element.kind == GPIR_CONSTANT) {
        uint32_t index = gpir_step(builder, IR_OP_F2I, &element).index;
        for (unsigned i = 0; i < load->type.count; i++)
            result[i] = load_word(builder, load, i, index);
        return;
    }
    uint32_t last = backend_last_element(&builder->program->uniforms, load);
    struct gpir_value place = locate(builder, find_table(builder, load, last), element, last);
    for (unsigned i = 0; i < load->type.count; i++, place.index++)
        result[i] = place;
}

void gpir_load_element(struct gpir_builder *builder, const struct gpir_array *arrays,
                       const struct ir_variable *variable, struct gpir_value element,
                       gpir_vector result)
{
    struct gpir_node *const *components = arrays[variable->index].components;
    struct gpir_value place =
        locate(builder, arrays[variable->index].word, element, variable->length - 1);
    for (unsigned i = 0; i < variable->type.count; i++, place.index++) {
        result[i] = gpir_copy(builder, place);
        result[i].node->variable = components[i];
    }
}

void gpir_store_element(struct gpir_builder *builder, const struct gpir_array *arrays,
                        const struct ir_variable *variable, struct gpir_value element,
                        const gpir_vector value)
{
    struct gpir_node *const *components = arrays[variable->index].components;
    uint32_t first = arrays[variable->index].word / 4;
    struct gpir_value vector = clamp_element(builder, element, variable->length - 1);
    vector = gpir_add(builder, vector, gpir_number(builder->program, (float)first));
    for (unsigned i = 0; i < variable->type.count; i++) {
        struct gpir_node *store = gpir_assignment_create(
            builder->program, builder->block, components[i], gpir_plain(builder, value[i]));
        store->sources[store->source_count++] = vector;
        gpir_insert(store, builder->block->last);
    }
}

/* Temporaries keep what the last vertex left, and the IR's variables start as 0. */
static void clear_unwritten(struct gpir_builder *builder, const struct ir_shader *shader,
                            const struct gpir_array *arrays, const struct ir_variable *variable)
{
    bool written[GPIR_MAX_UNIFORMS] = {false};
    ir_walk (instr, ir_main(shader)) {
        if (instr->op == IR_OP_LOAD_VARIABLE && instr->variable == variable)
            break;
        if (instr->op == IR_OP_STORE_VARIABLE && instr->variable == variable &&
            !instr->block->parent && ir_is_constant(instr->sources[0]))
            written[UTIL_MIN(ir_constant_at(instr->sources[0], 0).u, variable->length - 1)] = true;
    }
    struct gpir_value zero = gpir_number(builder->program, 0);
    for (uint32_t i = 0; i < variable->length; i++) {
        if (!written[i])
            gpir_store_element(builder, arrays, variable, gpir_number(builder->program, (float)i),
                               (gpir_vector){zero, zero, zero, zero});
    }
}

struct gpir_array *gpir_create_arrays(struct gpir_builder *builder, const struct ir_shader *shader)
{
    struct gpir_program *program = builder->program;
    struct gpir_array *arrays =
        UTIL_NEW_ARRAY(program->arena, struct gpir_array, shader->variables.count);
    program->memory_words = program->uniforms.recipe.table_words;
    check_room(program, 0);
    ir_walk (instr, ir_main(shader)) {
        if ((instr->op != IR_OP_LOAD_VARIABLE && instr->op != IR_OP_STORE_VARIABLE) ||
            arrays[instr->variable->index].components[0])
            continue;
        const struct ir_variable *variable = instr->variable;
        check_room(program, variable->length);
        arrays[variable->index].word = program->memory_words;
        for (unsigned i = 0; i < variable->type.count; i++) {
            struct gpir_node *node = gpir_node_create(program, builder->block, GPIR_NODE_VARIABLE);
            node->in_memory = true;
            node->index = program->memory_words + i;
            arrays[variable->index].components[i] = node;
        }
        program->memory_words += 4 * variable->length;
        clear_unwritten(builder, shader, arrays, variable);
    }
    return arrays;
}
