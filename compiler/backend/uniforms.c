#include "compiler/backend/uniforms.h"

#include "compiler/passes/edit.h"

#include <stdlib.h>

/* No file of constants is near this long, and sums of such counts cannot overflow. */
enum { MAX_TABLE_SLOTS = 1 << 16 };

uint32_t backend_last_element(const struct backend_uniforms *uniforms, const struct ir_instr *load)
{
    uint32_t slots = uniforms->buffer_slots[load->uniform.buffer];
    if (load->uniform.length)
        return load->uniform.length - 1;
    return slots > load->uniform.base ? slots - load->uniform.base - 1 : 0;
}

static bool computes_uniform(const struct backend_uniforms *uniforms, const struct ir_instr *instr,
                             bool arithmetic)
{
    if (instr->op != IR_OP_CONSTANT && instr->op != IR_OP_LOAD_UNIFORM &&
        !(arithmetic && ir_has(instr, IR_ALU)))
        return false;
    ir_for_each_source (source, instr) {
        for (unsigned i = 0; i < source->count; i++) {
            if (!uniforms->is_uniform[pass_origin(ir_channel(*source, i)).instr->index])
                return false;
        }
    }
    return true;
}

static int compare_tables(const void *left, const void *right)
{
    const struct backend_table *a = left, *b = right;
    if (a->buffer != b->buffer)
        return a->buffer < b->buffer ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

static void merge_tables(struct backend_recipe *recipe)
{
    struct backend_table *tables = recipe->tables.items, *last = tables;
    if (!recipe->tables.count)
        return;
    qsort(tables, recipe->tables.count, sizeof(*tables), compare_tables);
    for (const struct backend_table *next = tables + 1; next < tables + recipe->tables.count;
         next++) {
        if (next->buffer == last->buffer && next->first - last->first < last->count)
            last->count = UTIL_MAX(last->count, next->first - last->first + next->count);
        else
            *++last = *next;
    }
    recipe->tables.count = (uint32_t)(last + 1 - tables);
    for (uint32_t i = 0; i < recipe->tables.count; i++) {
        uint32_t slots = recipe->table_words / 4 + UTIL_MIN(tables[i].count, MAX_TABLE_SLOTS);
        recipe->table_words = 4 * UTIL_MIN(slots, MAX_TABLE_SLOTS);
    }
}

void backend_uniforms_init(struct backend_uniforms *uniforms, struct util_arena *arena,
                           const struct ir_shader *shader, const uint32_t *buffer_slots,
                           bool arithmetic)
{
    *uniforms = (struct backend_uniforms){
        .arena = arena,
        .known = {.arena = arena},
        .buffer_slots = buffer_slots,
        .shader = shader,
        .is_uniform = UTIL_NEW_ARRAY(arena, bool, shader->instr_count),
    };
    ir_walk (instr, ir_main(shader)) {
        uniforms->is_uniform[instr->index] = computes_uniform(uniforms, instr, arithmetic);
        if (instr->op != IR_OP_LOAD_UNIFORM || uniforms->is_uniform[instr->index])
            continue;
        uint32_t count = UTIL_MIN(backend_last_element(uniforms, instr), MAX_TABLE_SLOTS) + 1;
        UTIL_PUSH(arena, uniforms->recipe.tables,
                  (struct backend_table){instr->uniform.buffer, instr->uniform.base, count});
    }
    merge_tables(&uniforms->recipe);
}

bool backend_is_number(const struct backend_uniforms *uniforms, uint32_t step, uint32_t *bits)
{
    *bits = uniforms->recipe.steps.items[step].operands[0];
    return uniforms->recipe.steps.items[step].op == IR_OP_CONSTANT;
}

static struct backend_step folded(const struct backend_uniforms *uniforms, struct backend_step step)
{
    const struct ir_op_info *info = &ir_op_infos[step.op];
    union ir_scalar sources[3] = {0};
    if (!(info->properties & IR_ALU))
        return step;
    for (unsigned i = 0; i < info->source_count; i++) {
        if (!backend_is_number(uniforms, step.operands[i], &sources[i].u))
            return step;
    }
    return (struct backend_step){IR_OP_CONSTANT, .operands = {ir_evaluate(step.op, sources).u}};
}

uint32_t backend_add_step(struct backend_uniforms *uniforms, struct backend_step step)
{
    step = folded(uniforms, step);
    uint32_t **known = (uint32_t **)util_map_slot(&uniforms->known, &step, sizeof(step));
    if (!*known) {
        *known = util_arena_copy(uniforms->arena, &uniforms->recipe.steps.count, sizeof(uint32_t));
        UTIL_PUSH(uniforms->arena, uniforms->recipe.steps, step);
        UTIL_PUSH(uniforms->arena, uniforms->places, 0);
    }
    return **known;
}

uint32_t backend_add_number(struct backend_uniforms *uniforms, uint32_t bits)
{
    return backend_add_step(uniforms, (struct backend_step){IR_OP_CONSTANT, .operands = {bits}});
}

uint32_t backend_add_load(struct backend_uniforms *uniforms, const struct ir_instr *load,
                          unsigned component, uint32_t element)
{
    uint32_t last = backend_last_element(uniforms, load), index;
    uint64_t slot = load->uniform.base;
    if (backend_is_number(uniforms, element, &index)) {
        slot += load->uniform.length ? UTIL_MIN(index, last) : index;
        element = BACKEND_NO_STEP;
        last = 0;
    }
    if (slot > UINT32_MAX / 4)
        return backend_add_number(uniforms, 0);
    return backend_add_step(uniforms, (struct backend_step){IR_OP_LOAD_UNIFORM,
                                                            load->uniform.buffer,
                                                            {element, 4 * slot + component, last}});
}

static uint32_t make_step(struct backend_uniforms *uniforms, const struct ir_instr *instr,
                          unsigned channel)
{
    if (instr->op == IR_OP_LOAD_UNIFORM)
        return backend_add_load(uniforms, instr, channel,
                                backend_step_of(uniforms, instr->sources[0], 0));
    struct backend_step step = {.op = instr->op};
    for (uint32_t i = 0; i < instr->source_count; i++)
        step.operands[i] = backend_step_of(uniforms, instr->sources[i], channel);
    return backend_add_step(uniforms, step);
}

/* In the order of the text, so that a long chain needs no recursion. */
static void make_steps(struct backend_uniforms *uniforms)
{
    uniforms->steps =
        util_arena_alloc(uniforms->arena, uniforms->shader->instr_count, sizeof(*uniforms->steps));
    ir_walk (instr, ir_main(uniforms->shader)) {
        if (!uniforms->is_uniform[instr->index] || instr->op == IR_OP_CONSTANT ||
            instr->op == IR_OP_MOV)
            continue;
        for (unsigned i = 0; i < instr->type.count; i++)
            uniforms->steps[instr->index][i] = make_step(uniforms, instr, i);
    }
}

uint32_t backend_step_of(struct backend_uniforms *uniforms, struct ir_ref ref, unsigned channel)
{
    struct ir_ref origin = pass_origin(ir_channel(ref, channel));
    if (ir_is_constant(origin))
        return backend_add_number(uniforms, ir_constant_at(origin, 0).u);
    if (!uniforms->steps)
        make_steps(uniforms);
    return uniforms->steps[origin.instr->index][origin.swizzle[0]];
}

uint32_t backend_table_word(const struct backend_uniforms *uniforms, uint32_t buffer, uint32_t word)
{
    uint32_t start = 0;
    for (uint32_t i = 0; i < uniforms->recipe.tables.count; i++) {
        const struct backend_table *table = &uniforms->recipe.tables.items[i];
        if (table->buffer == buffer && word / 4 - table->first < table->count)
            return start + word - 4 * table->first;
        start += 4 * table->count;
    }
    return BACKEND_NO_STEP;
}

uint32_t backend_place_step(struct backend_uniforms *uniforms, uint32_t step)
{
    struct backend_recipe *recipe = &uniforms->recipe;
    const struct backend_step *entry = &recipe->steps.items[step];
    uint32_t *place = &uniforms->places.items[step];
    if (!*place && entry->op == IR_OP_LOAD_UNIFORM && entry->operands[0] == BACKEND_NO_STEP)
        *place = backend_table_word(uniforms, entry->buffer, entry->operands[1]) + 1;
    if (!*place) {
        UTIL_PUSH(uniforms->arena, recipe->words, step);
        *place = recipe->table_words + recipe->words.count;
    }
    return *place - 1;
}

/* How many of the operands are steps. */
static unsigned step_sources(const struct backend_step *step)
{
    if (step->op == IR_OP_LOAD_UNIFORM)
        return step->operands[0] != BACKEND_NO_STEP;
    return ir_op_infos[step->op].source_count;
}

static bool is_copy(const struct backend_step *step)
{
    return step->op == IR_OP_LOAD_UNIFORM && !step->buffer && !step_sources(step) &&
           step->operands[1] < UINT32_MAX;
}

bool backend_finish_recipe(const struct backend_uniforms *uniforms, struct util_arena *arena,
                           struct backend_recipe *recipe)
{
    const struct backend_recipe *all = &uniforms->recipe;
    uint32_t *numbers = UTIL_NEW_ARRAY(uniforms->arena, uint32_t, all->steps.count);
    for (uint32_t i = 0; i < all->words.count; i++)
        numbers[all->words.items[i]] = !is_copy(&all->steps.items[all->words.items[i]]);
    for (uint32_t i = all->steps.count; i--;) {
        for (unsigned k = 0; numbers[i] && k < step_sources(&all->steps.items[i]); k++)
            numbers[all->steps.items[i].operands[k]] = true;
    }

    *recipe = (struct backend_recipe){.table_words = all->table_words};
    for (uint32_t i = 0; i < all->steps.count; i++) {
        if (!numbers[i])
            continue;
        struct backend_step step = all->steps.items[i];
        for (unsigned k = 0; k < step_sources(&step); k++)
            step.operands[k] = numbers[step.operands[k]];
        numbers[i] = recipe->steps.count;
        UTIL_PUSH(arena, recipe->steps, step);
    }
    recipe->copies = UTIL_NEW_ARRAY(arena, uint32_t, all->words.count);
    for (uint32_t i = 0; i < all->words.count; i++) {
        const struct backend_step *step = &all->steps.items[all->words.items[i]];
        UTIL_PUSH(arena, recipe->words, numbers[all->words.items[i]]);
        if (is_copy(step)) {
            recipe->copies[i] = step->operands[1];
            recipe->loaded_words = UTIL_MAX(recipe->loaded_words, step->operands[1] + 1);
        } else {
            UTIL_PUSH(arena, recipe->computed, i);
        }
    }
    for (uint32_t i = 0; i < all->tables.count; i++)
        UTIL_PUSH(arena, recipe->tables, all->tables.items[i]);
    return recipe->steps.count <= BACKEND_MAX_STEPS;
}
