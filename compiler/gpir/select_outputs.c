/* The outputs, and the viewport transform, which this GPU leaves to the vertex shader. */
#include "compiler/gpir/select.h"

enum { MAX_TERMS = 8 };

/* An output is stored as early as it can be, so that it needs no register on the way. */
static void go_to_sources(struct gpir_builder *builder, const struct gpir_value *values,
                          unsigned count)
{
    const struct gpir_program *program = builder->program;
    uint32_t index = 0;
    for (unsigned i = 0; i < count; i++)
        index = UTIL_MAX(index, values[i].node ? values[i].node->block->index : 0);
    while (!program->blocks.items[index]->always_runs)
        index++;
    builder->block = program->blocks.items[index];
}

static void store(struct gpir_builder *builder, unsigned word, struct gpir_value value)
{
    go_to_sources(builder, &value, 1);
    value = gpir_plain(builder, value);
    struct gpir_node *node = gpir_node_create(builder->program, builder->block, GPIR_NODE_OUTPUT);
    node->sources[0] = value;
    node->index = word;
    bool follows = value.kind == GPIR_RESULT && value.node->kind == GPIR_NODE_OPERATION &&
                   value.node->block == builder->block;
    gpir_insert(node, follows ? value.node : builder->block->last);
}

/* A sum in which every term has a constant factor, as a row of a matrix is. */
struct row {
    struct gpir_value constant;         /* the term that has nothing else */
    struct gpir_value terms[MAX_TERMS]; /* those that are ready first, first */
    unsigned count, additions;
    bool reordered;
};

static bool collect(struct gpir_builder *builder, struct row *row, struct gpir_value value)
{
    const struct gpir_node *node = value.node;
    if (value.kind == GPIR_CONSTANT)
        row->constant = gpir_add(builder, row->constant, value);
    if (value.kind != GPIR_RESULT || node->kind != GPIR_NODE_OPERATION)
        return value.kind == GPIR_CONSTANT;
    if (node->opcode == GPIR_MUL && node->sources[1].kind == GPIR_CONSTANT) {
        unsigned place = row->count++;
        for (; place && row->terms[place - 1].node->depth > node->depth; place--)
            row->terms[place] = row->terms[place - 1];
        row->terms[place] = value;
        row->reordered |= place + 1 < row->count;
        return true;
    }
    if (node->opcode != GPIR_ADD || ++row->additions == MAX_TERMS)
        return false;
    for (unsigned i = 0; i < 2; i++) {
        struct gpir_value part = node->sources[i];
        if (!collect(builder, row, value.negate ? gpir_negate(builder, part) : part))
            return false;
    }
    return true;
}

/* value * factor + offset. For a row, the CPU does that to the constants instead. */
static struct gpir_value scale(struct gpir_builder *builder, struct gpir_value value,
                               struct gpir_value factor, struct gpir_value offset)
{
    struct row row = {.constant = gpir_number(builder->program, 0)};
    if (!collect(builder, &row, value))
        return gpir_add(builder, gpir_multiply(builder, value, factor), offset);
    struct gpir_value sum = gpir_add(builder, gpir_multiply(builder, row.constant, factor), offset);
    for (unsigned i = 0; i < row.count; i++)
        sum = gpir_add(builder, sum, gpir_multiply(builder, row.terms[i], factor));
    return sum;
}

static struct gpir_value driver_value(struct gpir_builder *builder, uint32_t which)
{
    struct backend_step step = {IR_OP_LOAD_SYSTEM, .operands = {which}};
    return (struct gpir_value){.index = backend_add_step(&builder->program->uniforms, step),
                               .kind = GPIR_CONSTANT};
}

static void apply_viewport(struct gpir_builder *builder, gpir_vector position)
{
    go_to_sources(builder, position, 4);
    struct gpir_value zero = gpir_number(builder->program, 0);
    /* The longest path goes through w. Other outputs may share it, so it changes only for a gain.
     */
    struct gpir_value w = position[3];
    struct row row = {.constant = zero};
    if (collect(builder, &row, w) && row.reordered)
        w = scale(builder, w, gpir_number(builder->program, 1), zero);
    struct gpir_value inverse = position[3] = gpir_unary(builder, GPIR_RCP, w);
    for (unsigned i = 0; i < 3; i++) {
        struct gpir_value factor = driver_value(builder, BACKEND_VIEWPORT_SCALE + i);
        struct gpir_value offset = driver_value(builder, BACKEND_VIEWPORT_OFFSET + i);
        if (inverse.kind == GPIR_CONSTANT) {
            factor = gpir_multiply(builder, factor, inverse);
            position[i] = scale(builder, position[i], factor, offset);
            continue;
        }
        struct gpir_value scaled = scale(builder, position[i], factor, zero);
        position[i] = gpir_add(builder, gpir_multiply(builder, scaled, inverse), offset);
    }
}

static void store_position(struct gpir_builder *builder, const struct ir_shader *shader,
                           gpir_vector *values, unsigned output)
{
    int slot = ir_find_port(shader->outputs, shader->output_count, IR_SEMANTIC_POSITION, 0);
    gpir_vector position;
    for (unsigned i = 0; i < 4; i++) {
        bool written = slot >= 0 && values[slot][i].kind;
        position[i] = written ? values[slot][i] : gpir_number(builder->program, i == 3);
    }
    if (!shader->properties.window_space_position)
        apply_viewport(builder, position);
    for (unsigned i = 0; i < 4; i++)
        store(builder, 4 * output + i, position[i]);
}

void gpir_store_outputs(struct gpir_builder *builder, const struct ir_shader *shader,
                        gpir_vector *values, const struct compiler_mali_varyings *varyings)
{
    struct gpir_program *program = builder->program;
    builder->exact = false;
    store_position(builder, shader, values, varyings->count);
    for (unsigned i = 0; i < varyings->count; i++) {
        for (unsigned k = 0; k < varyings->items[i].components; k++) {
            struct compiler_mali_source source = varyings->items[i].sources[k];
            if (source.slot == COMPILER_MALI_NONE)
                store(builder, 4 * i + k, gpir_number(program, source.component == 3));
            else if (values[source.slot][source.component].kind)
                store(builder, 4 * i + k, values[source.slot][source.component]);
        }
    }

    int slot = ir_find_port(shader->outputs, shader->output_count, IR_SEMANTIC_POINT_SIZE, 0);
    program->has_point_size = slot >= 0 && values[slot][0].kind;
    if (!program->has_point_size)
        return;
    go_to_sources(builder, values[slot], 1);
    struct gpir_value size =
        gpir_binary(builder, GPIR_MAX, values[slot][0], gpir_number(program, 1));
    size = gpir_binary(builder, GPIR_MIN, size, gpir_number(program, COMPILER_MALI_POINT_SIZE));
    store(builder, 4 * (varyings->count + 1), size);
}
