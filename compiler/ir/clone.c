/*
 * Copies a shader into a new arena. Definitions come before their uses, so one walk with a table
 * from old to new instructions is enough. The copy is numbered densely and has no forwarding
 * addresses.
 */
#include "compiler/ir/ir.h"

#include <string.h>

struct cloner {
    struct ir_shader *shader;
    struct ir_instr **copies; /* by the original's index */
};

static void clone_block(struct cloner *cloner, struct ir_block *to, const struct ir_block *from)
{
    struct ir_shader *shader = cloner->shader;
    ir_for_each_instr (instr, from) {
        struct ir_instr *copy =
            ir_instr_create(shader, instr->op, instr->type, instr->source_count);
        cloner->copies[instr->index] = copy;
        copy->precision = instr->precision;
        copy->flags = instr->flags;
        for (unsigned i = 0; i < instr->source_count; i++) {
            copy->sources[i] = ir_resolve(instr->sources[i]);
            copy->sources[i].instr = cloner->copies[copy->sources[i].instr->index];
        }
        ir_instr_insert(to, NULL, copy);

        if (instr->op == IR_OP_CALL)
            copy->function = shader->functions.items[instr->function->index];
        else if (instr->op == IR_OP_LOAD_VARIABLE || instr->op == IR_OP_STORE_VARIABLE)
            copy->variable = shader->variables.items[instr->variable->index];
        else if (!ir_block_count(instr))
            memcpy(copy->immediate, instr->immediate, sizeof(copy->immediate));
        for (unsigned i = 0; i < ir_block_count(instr); i++)
            clone_block(cloner, copy->blocks[i], instr->blocks[i]);
    }
}

struct ir_shader *ir_shader_clone(const struct ir_shader *shader)
{
    struct ir_shader *copy = ir_shader_create(shader->stage);
    copy->input_count = shader->input_count;
    copy->output_count = shader->output_count;
    memcpy(copy->inputs, shader->inputs, sizeof(copy->inputs));
    memcpy(copy->outputs, shader->outputs, sizeof(copy->outputs));
    copy->properties = shader->properties;

    for (unsigned i = 0; i < shader->variables.count; i++) {
        const struct ir_variable *variable = shader->variables.items[i];
        ir_variable_create(copy, variable->name, variable->type, variable->length)->precision =
            variable->precision;
    }
    for (unsigned i = 1; i < shader->functions.count; i++)
        ir_function_create(copy, shader->functions.items[i]->name);

    struct util_arena *scratch = util_arena_create();
    struct cloner cloner = {copy, UTIL_NEW_ARRAY(scratch, struct ir_instr *, shader->instr_count)};
    /* The returns that new functions start with are dropped, and their numbers used again. */
    copy->instr_count = 0;
    for (unsigned i = 0; i < shader->functions.count; i++) {
        struct ir_block *body = copy->functions.items[i]->body;
        ir_instr_remove(body->last);
        clone_block(&cloner, body, shader->functions.items[i]->body);
    }
    util_arena_destroy(scratch);
    return copy;
}
