/*
 * Turns variables that only constants index into values.
 *
 * Each element is a cell that holds its current value during one walk in order. The cells that an
 * if or loop writes are found first. Each becomes a result of it, and a parameter of a loop, and
 * every jump passes their values at that point. Temporaries that live inside the construct are left
 * out, or jumps times temporaries would grow quadratically. Others that nobody reads are dead code.
 */
#include "compiler/passes/edit.h"
#include "compiler/passes/optimize.h"

struct cell {
    struct ir_ref value; /* IR_NONE until it is written */
    const struct ir_variable *variable;
    const struct ir_instr *listed_for;
};

typedef UTIL_ARRAY(struct cell *) cell_list;

struct variable_state {
    bool accessed, indexed;
    /* If set, the variable is first written whole in this block, and unknown outside it. */
    const struct ir_block *home;
    unsigned home_depth;
    struct cell *cells;
    struct ir_ref zero;
};

struct converter {
    struct ir_shader *shader;
    struct util_arena *arena;
    struct variable_state *variables;
};

static bool is_access(const struct ir_instr *instr)
{
    return instr->op == IR_OP_LOAD_VARIABLE || instr->op == IR_OP_STORE_VARIABLE;
}

/* NULL if the variable stays in memory. */
static struct cell *cell_of(struct converter *converter, const struct ir_instr *access)
{
    const struct ir_variable *variable = access->variable;
    struct variable_state *state = &converter->variables[variable->index];
    if (state->indexed)
        return NULL;
    if (!state->cells)
        state->cells = UTIL_NEW_ARRAY(converter->arena, struct cell, variable->length);
    uint32_t element = variable->length > 1 ? ir_constant_at(access->sources[0], 0).u : 0;
    struct cell *cell = &state->cells[UTIL_MIN(element, variable->length - 1)];
    cell->variable = variable;
    return cell;
}

static struct ir_ref read_cell(struct converter *converter, const struct cell *cell)
{
    if (cell->value.instr)
        return cell->value;
    struct ir_ref *zero = &converter->variables[cell->variable->index].zero;
    if (!zero->instr) {
        struct ir_shader *shader = converter->shader;
        struct ir_builder builder = ir_builder_at_start(shader, ir_main(shader));
        *zero = ir_zero(&builder, cell->variable->type);
    }
    return *zero;
}

static cell_list written_cells(struct converter *converter, const struct ir_instr *construct)
{
    cell_list cells = {0};
    unsigned depth = ir_block_depth(construct->block);
    for (unsigned i = 0; i < ir_block_count(construct); i++) {
        ir_walk (instr, construct->blocks[i]) {
            if (instr->op != IR_OP_STORE_VARIABLE ||
                converter->variables[instr->variable->index].home_depth > depth)
                continue;
            struct cell *cell = cell_of(converter, instr);
            if (cell && cell->listed_for != construct) {
                cell->listed_for = construct;
                UTIL_PUSH(converter->arena, cells, cell);
            }
        }
    }
    return cells;
}

static void pass_cells(struct converter *converter, struct ir_instr *instr, const cell_list *cells)
{
    struct ir_ref *sources = pass_add_sources(converter->shader, instr, cells->count);
    for (unsigned i = 0; i < cells->count; i++)
        sources[i] = read_cell(converter, cells->items[i]);
}

/* Makes a parameter or result for each cell, after those that start at `first`. */
static void receive_cells(struct converter *converter, struct ir_instr *first, enum ir_op op,
                          const cell_list *cells)
{
    unsigned position = 0;
    for (; first->op == op; first = first->next)
        position++;
    struct ir_builder builder = {converter->shader, first->block, first, IR_HIGH, 0};
    for (unsigned i = 0; i < cells->count; i++) {
        struct cell *cell = cells->items[i];
        builder.precision = cell->variable->precision;
        cell->value = pass_emit_merge(&builder, op, cell->variable->type, position + i);
    }
}

static void convert_block(struct converter *converter, struct ir_block *block,
                          const cell_list *branch_cells, const cell_list *loop_cells);

static void convert_if(struct converter *converter, struct ir_instr *branch,
                       const cell_list *loop_cells)
{
    cell_list cells = written_cells(converter, branch);
    struct ir_ref *before = UTIL_NEW_ARRAY(converter->arena, struct ir_ref, cells.count);
    for (unsigned i = 0; i < cells.count; i++)
        before[i] = cells.items[i]->value;
    convert_block(converter, branch->blocks[0], &cells, loop_cells);
    for (unsigned i = 0; i < cells.count; i++)
        cells.items[i]->value = before[i];
    convert_block(converter, branch->blocks[1], &cells, loop_cells);
    receive_cells(converter, branch->next, IR_OP_RESULT, &cells);
}

static void convert_loop(struct converter *converter, struct ir_instr *loop)
{
    cell_list cells = written_cells(converter, loop);
    pass_cells(converter, loop, &cells);
    receive_cells(converter, loop->blocks[0]->first, IR_OP_PARAMETER, &cells);
    convert_block(converter, loop->blocks[0], &(cell_list){0}, &cells);
    receive_cells(converter, loop->next, IR_OP_RESULT, &cells);
}

static void convert_block(struct converter *converter, struct ir_block *block,
                          const cell_list *branch_cells, const cell_list *loop_cells)
{
    ir_for_each_instr_safe (instr, block) {
        ir_resolve_sources(instr);
        struct cell *cell = is_access(instr) ? cell_of(converter, instr) : NULL;
        if (cell && instr->op == IR_OP_LOAD_VARIABLE) {
            ir_replace(instr, read_cell(converter, cell));
        } else if (cell) {
            cell->value = instr->sources[1];
            ir_instr_remove(instr);
        } else if (instr->op == IR_OP_IF) {
            convert_if(converter, instr, loop_cells);
        } else if (instr->op == IR_OP_LOOP) {
            convert_loop(converter, instr);
        } else if (instr->op == IR_OP_YIELD) {
            pass_cells(converter, instr, branch_cells);
        } else if (instr->op == IR_OP_BREAK || instr->op == IR_OP_CONTINUE) {
            pass_cells(converter, instr, loop_cells);
        }
    }
}

static void track_home(struct variable_state *state, const struct ir_instr *access)
{
    if (!state->accessed && access->op == IR_OP_STORE_VARIABLE && access->variable->length == 1) {
        state->home = access->block;
        state->home_depth = ir_block_depth(access->block);
    }
    state->accessed = true;
    const struct ir_block *block = access->block;
    while (state->home && block != state->home && block->parent)
        block = block->parent->block;
    if (block != state->home) {
        state->home = NULL;
        state->home_depth = 0;
    }
}

bool pass_variables_to_values(struct ir_shader *shader)
{
    unsigned count = shader->variables.count, indexed = 0;
    if (!count)
        return false;
    struct util_arena *arena = util_arena_create();
    struct converter converter = {shader, arena,
                                  UTIL_NEW_ARRAY(arena, struct variable_state, count)};
    ir_walk (instr, ir_main(shader)) {
        if (!is_access(instr))
            continue;
        instr->sources[0] = pass_origin(instr->sources[0]);
        struct variable_state *state = &converter.variables[instr->variable->index];
        track_home(state, instr);
        if (!ir_is_constant(instr->sources[0]) && instr->variable->length > 1 && !state->indexed) {
            state->indexed = true;
            indexed++;
        }
    }

    if (indexed < count) {
        convert_block(&converter, ir_main(shader), &(cell_list){0}, &(cell_list){0});
        shader->variables.count = 0;
        for (unsigned i = 0; i < count; i++) {
            struct ir_variable *variable = shader->variables.items[i];
            if (converter.variables[i].indexed) {
                variable->index = shader->variables.count++;
                shader->variables.items[variable->index] = variable;
            }
        }
    }
    util_arena_destroy(arena);
    return indexed < count;
}
