#include "compiler/backend/recipe.h"

#include "util/float_state.h"

#include <string.h>

static void read_buffer(const struct compiler_uniform_buffer *buffer, uint64_t word, void *to,
                        size_t bytes)
{
    size_t present = word * 4 < buffer->size ? UTIL_MIN(buffer->size - word * 4, bytes) : 0;
    if (present)
        memcpy(to, (const char *)buffer->data + word * 4, present);
    memset((char *)to + present, 0, bytes - present);
}

static union ir_scalar take_step(const struct backend_step *step, const union ir_scalar *values,
                                 const struct compiler_uniforms *uniforms)
{
    const uint32_t *operands = step->operands;
    union ir_scalar sources[3] = {0};
    if (step->op == IR_OP_LOAD_UNIFORM) {
        const struct compiler_uniform_buffer *buffer = &uniforms->buffers[step->buffer];
        uint64_t word = operands[1];
        if (operands[0] != BACKEND_NO_STEP)
            word += UINT64_C(4) * UTIL_MIN(values[operands[0]].u, operands[2]);
        if (word < buffer->size / 4)
            memcpy(sources, (const char *)buffer->data + word * 4, 4);
        return sources[0];
    }
    if (step->op == IR_OP_CONSTANT)
        return (union ir_scalar){.u = operands[0]};
    uint32_t slot = operands[0] - BACKEND_STORAGE_SIZE;
    if (step->op == IR_OP_LOAD_SYSTEM && operands[0] >= BACKEND_STORAGE_SIZE)
        return (union ir_scalar){.u = uniforms->storage_sizes ? uniforms->storage_sizes[slot] : 0};
    uint32_t axis = operands[0] - BACKEND_VIEWPORT_SCALE;
    if (step->op == IR_OP_LOAD_SYSTEM && axis < 3)
        return (union ir_scalar){.f = uniforms->viewport_scale[axis]};
    if (step->op == IR_OP_LOAD_SYSTEM && axis < 6)
        return (union ir_scalar){.f = uniforms->viewport_offset[axis - 3]};
    if (step->op == IR_OP_LOAD_SYSTEM) {
        const union ir_scalar driver[] = {
            [BACKEND_Y_SCALE] = {.f = uniforms->y_scale},
            [BACKEND_Y_OFFSET] = {.f = uniforms->y_offset},
            [BACKEND_HEIGHT] = {.f = uniforms->height},
            [BACKEND_BASE_VERTEX] = {.i = uniforms->base_vertex},
        };
        return driver[operands[0]];
    }
    for (unsigned i = 0; i < ir_op_infos[step->op].source_count; i++)
        sources[i] = values[operands[i]];
    return ir_evaluate(step->op, sources);
}

static __attribute__((noinline)) void compute_words(const struct backend_recipe *recipe,
                                                    const struct compiler_uniforms *uniforms,
                                                    uint32_t *file)
{
    union ir_scalar values[BACKEND_MAX_STEPS];
    for (uint32_t i = 0; i < recipe->steps.count; i++)
        values[i] = take_step(&recipe->steps.items[i], values, uniforms);
    for (uint32_t i = 0; i < recipe->computed.count; i++) {
        uint32_t word = recipe->computed.items[i];
        memcpy(&file[word], &values[recipe->words.items[word]], sizeof(*file));
    }
}

void backend_follow_recipe(const struct backend_recipe *recipe,
                           const struct compiler_uniforms *uniforms, uint32_t *file)
{
    for (uint32_t i = 0; i < recipe->tables.count; i++) {
        const struct backend_table *table = &recipe->tables.items[i];
        read_buffer(&uniforms->buffers[table->buffer], UINT64_C(4) * table->first, file,
                    (size_t)16 * table->count);
        file += (size_t)4 * table->count;
    }
    const struct compiler_uniform_buffer *buffer = &uniforms->buffers[0];
    const uint32_t *copies = recipe->copies;
    size_t count = recipe->loaded_words ? recipe->words.count : 0;
    if (buffer->size / 4 >= recipe->loaded_words) {
        const char *data = buffer->data;
        for (size_t i = 0; i < count; i++)
            memcpy(&file[i], data + sizeof(*file) * copies[i], sizeof(*file));
    } else {
        for (size_t i = 0; i < count; i++)
            read_buffer(buffer, copies[i], &file[i], sizeof(*file));
    }
    if (recipe->computed.count) {
        struct util_float_state state;
        util_float_state_enter(&state);
        compute_words(recipe, uniforms, file);
        util_float_state_leave(&state);
    }
}

#define SAME_ARRAY(a, b)                                                                           \
    ((a).count == (b).count &&                                                                     \
     (!(a).count || !memcmp((a).items, (b).items, (a).count * sizeof(*(a).items))))

bool backend_same_recipe(const struct backend_recipe *a, const struct backend_recipe *b)
{
    return SAME_ARRAY(a->tables, b->tables) && SAME_ARRAY(a->steps, b->steps) &&
           SAME_ARRAY(a->words, b->words) && SAME_ARRAY(a->computed, b->computed) &&
           !memcmp(a->copies, b->copies, a->words.count * sizeof(*a->copies));
}
