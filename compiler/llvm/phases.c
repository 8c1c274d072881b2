/*
 * Rewrites a kernel's loop by its plan:
 *
 *   loop {
 *       loop { phase 0; count += passed the filter; until the end, or the batch is full }
 *       if count { for each of count { phase 1 }  for each of count { phase 2 } ... }
 *       until the end
 *   }
 */
#include "compiler/llvm/phases.h"

#include "compiler/ir/builder.h"
#include "compiler/llvm/phases_plan.h"

#include <string.h>

#define INT IR_TYPE(IR_INT, 1)
#define NOTHING IR_TYPE(IR_VOID, 0)

/* Where one component is for later phases. */
struct passage {
    struct ir_variable *variable;
    struct ir_ref copy;
    unsigned copy_phase;
};

struct splitter {
    struct ir_shader *shader;
    struct llvm_plan plan;
    uint32_t planned_count; /* instructions from this index up are new */
    struct passage (*passages)[4];
    struct ir_ref (*load_sources)[2]; /* as they were before the load moved */
    struct ir_ref *elements;          /* by phase: its place in the batch */
    unsigned phase;
    struct ir_builder builder;
};

static bool is_member(const struct splitter *splitter, const struct ir_instr *instr)
{
    return instr->index < splitter->planned_count && splitter->plan.members[instr->index].in_loop;
}

static void import_sources(struct splitter *splitter, struct ir_instr *instr);

static struct ir_ref pass_on(struct splitter *splitter, struct ir_ref scalar)
{
    struct passage *passage = &splitter->passages[scalar.instr->index][scalar.swizzle[0]];
    if (!passage->variable) {
        passage->variable =
            ir_variable_create(splitter->shader, NULL, ir_ref_type(scalar), LLVM_BATCH);
        struct ir_instr *after = scalar.instr->next;
        while (after->op == IR_OP_RESULT || after->op == IR_OP_PARAMETER)
            after = after->next;
        struct ir_builder there = {splitter->shader, after->block, after, IR_HIGH, IR_KEEP};
        unsigned phase = splitter->plan.members[scalar.instr->index].phase;
        ir_store_element(&there, passage->variable, splitter->elements[phase], scalar);
    }
    struct ir_ref copy =
        ir_load_element(&splitter->builder, passage->variable, splitter->elements[splitter->phase]);
    copy.instr->flags |= IR_KEEP;
    return copy;
}

static struct ir_ref repeat_load(struct splitter *splitter, struct ir_ref scalar)
{
    const struct ir_instr *load = scalar.instr;
    struct ir_instr *copy = ir_instr_create(splitter->shader, IR_OP_LOAD, ir_ref_type(scalar), 2);
    memcpy(copy->sources, splitter->load_sources[load->index], 2 * sizeof(*copy->sources));
    copy->memory.offset = load->memory.offset + 4 * scalar.swizzle[0];
    import_sources(splitter, copy);
    ir_instr_insert(splitter->builder.block, splitter->builder.before, copy);
    return ir_whole(copy);
}

static struct ir_ref import_component(struct splitter *splitter, struct ir_ref scalar)
{
    if (!is_member(splitter, scalar.instr) ||
        splitter->plan.members[scalar.instr->index].phase == splitter->phase)
        return scalar;
    struct passage *passage = &splitter->passages[scalar.instr->index][scalar.swizzle[0]];
    if (passage->copy_phase != splitter->phase) {
        passage->copy = llvm_is_repeated(&splitter->plan, scalar.instr)
                            ? repeat_load(splitter, scalar)
                            : pass_on(splitter, scalar);
        passage->copy_phase = splitter->phase;
    }
    return passage->copy;
}

/* Makes a value available at the builder. Vectors and moves are rebuilt where they are used. */
static struct ir_ref import(struct splitter *splitter, struct ir_ref ref)
{
    if (!is_member(splitter, ref.instr))
        return ref;
    struct ir_ref parts[4];
    bool together = true;
    for (unsigned i = 0; i < ref.count; i++) {
        parts[i] = import_component(splitter, llvm_origin(ref, i));
        together &= parts[i].instr == parts[0].instr;
    }
    if (!together)
        return ir_vector(&splitter->builder, ref.count, parts);
    for (unsigned i = 0; i < ref.count; i++) {
        ref.instr = parts[i].instr;
        ref.swizzle[i] = parts[i].swizzle[0];
    }
    return ref;
}

static void import_sources(struct splitter *splitter, struct ir_instr *instr)
{
    ir_for_each_source (source, instr)
        *source = import(splitter, *source);
}

static void move_step(struct splitter *splitter, struct ir_instr *step)
{
    if (step->op == IR_OP_LOAD)
        memcpy(splitter->load_sources[step->index], step->sources, 2 * sizeof(*step->sources));
    for (struct ir_instr *instr = step; instr != step->next; instr = ir_walk_next(instr, NULL))
        import_sources(splitter, instr);
    do {
        struct ir_instr *next = step->next;
        ir_instr_remove(step);
        ir_instr_insert(splitter->builder.block, splitter->builder.before, step);
        step = next;
    } while (step->op == IR_OP_RESULT);
}

static void move_steps(struct splitter *splitter)
{
    const struct llvm_plan *plan = &splitter->plan;
    for (uint32_t i = 0; i < plan->steps.count; i++) {
        if (plan->members[plan->steps.items[i]->index].phase == splitter->phase)
            move_step(splitter, plan->steps.items[i]);
    }
}

static struct ir_ref add_merge(struct ir_builder *builder, enum ir_op op, struct ir_type type,
                               unsigned position)
{
    struct ir_instr *merge = ir_emit(builder, op, type, 0, NULL);
    merge->position = position;
    return ir_whole(merge);
}

/* The builder moves into the body, which has a continue with no sources yet. */
static struct ir_instr *begin_loop(struct ir_builder *builder, unsigned count,
                                   const struct ir_ref *values)
{
    struct ir_instr *loop = ir_emit(builder, IR_OP_LOOP, NOTHING, count, values);
    loop->flags = IR_KEEP;
    struct ir_instr *end = ir_instr_create(builder->shader, IR_OP_CONTINUE, NOTHING, count);
    ir_instr_insert(loop->blocks[0], NULL, end);
    *builder = ir_builder_at_end(builder->shader, loop->blocks[0]);
    return loop;
}

static void end_arm(struct ir_builder *builder, struct ir_block *arm, enum ir_op op, unsigned count,
                    const struct ir_ref *values)
{
    ir_instr_remove(arm->last);
    *builder = ir_builder_at_end(builder->shader, arm);
    ir_emit(builder, op, NOTHING, count, values);
}

/* The first of `values` are the next parameters, and `result_count` of them the results. */
static void end_loop(struct ir_builder *builder, struct ir_instr *loop, struct ir_ref done,
                     const struct ir_ref *values, unsigned result_count)
{
    memcpy(loop->blocks[0]->last->sources, values, loop->source_count * sizeof(*values));
    end_arm(builder, ir_begin_if(builder, done)->blocks[0], IR_OP_BREAK, result_count, values);
    ir_end(builder, loop);
}

/* A branch, because without one the next iteration's stores would wait for this one's filter. */
static struct ir_ref count_iteration(struct splitter *splitter)
{
    struct ir_builder *builder = &splitter->builder;
    struct ir_ref counts[] = {ir_iadd(builder, splitter->elements[0], ir_int(builder, 1)),
                              splitter->elements[0]};
    if (!splitter->plan.filter)
        return counts[0];
    struct ir_instr *branch =
        ir_begin_if(builder, import(splitter, splitter->plan.filter->sources[0]));
    for (unsigned i = 0; i < 2; i++)
        end_arm(builder, branch->blocks[i], IR_OP_YIELD, 1, &counts[i]);
    ir_end(builder, branch);
    return add_merge(builder, IR_OP_RESULT, INT, 0);
}

/* Leaves in `values` the outer loop's next parameters, then the count, then whether it is done. */
static void build_first_phase(struct splitter *splitter, struct ir_ref *values)
{
    struct ir_builder *builder = &splitter->builder;
    const struct llvm_plan *plan = &splitter->plan;
    unsigned count = plan->loop->source_count;
    values[count] = ir_int(builder, 0);
    struct ir_instr *loop = begin_loop(builder, count + 1, values);
    for (unsigned i = 0; i < count; i++) {
        struct ir_instr *parameter = plan->loop->blocks[0]->first;
        ir_instr_remove(parameter);
        ir_instr_insert(builder->block, builder->before, parameter);
    }
    splitter->elements[0] = add_merge(builder, IR_OP_PARAMETER, INT, count);
    move_steps(splitter);

    for (unsigned i = 0; i < count; i++)
        values[i] = import(splitter, plan->exit->next->sources[i]);
    values[count] = count_iteration(splitter);
    values[count + 1] = import(splitter, plan->exit->sources[0]);
    struct ir_ref full = ir_ieq(builder, values[count], ir_int(builder, LLVM_BATCH));
    end_loop(builder, loop, ir_bor(builder, values[count + 1], full), values, count + 2);
    for (unsigned i = 0; i < count + 2; i++)
        values[i] = add_merge(builder, IR_OP_RESULT, ir_ref_type(values[i]), i);
}

static void build_later_phase(struct splitter *splitter, struct ir_ref count)
{
    struct ir_builder *builder = &splitter->builder;
    struct ir_instr *loop = begin_loop(builder, 1, (struct ir_ref[]){ir_int(builder, 0)});
    struct ir_ref element = add_merge(builder, IR_OP_PARAMETER, INT, 0);
    splitter->elements[splitter->phase] = element;
    move_steps(splitter);
    struct ir_ref next = ir_iadd(builder, element, ir_int(builder, 1));
    end_loop(builder, loop, ir_ieq(builder, next, count), &next, 0);
}

static void build_batches(struct splitter *splitter)
{
    struct ir_builder *builder = &splitter->builder;
    const struct llvm_plan *plan = &splitter->plan;
    unsigned count = plan->loop->source_count;
    struct ir_ref *values = UTIL_NEW_ARRAY(splitter->shader->arena, struct ir_ref, count + 2);
    *builder = (struct ir_builder){splitter->shader, plan->loop->block, plan->loop, IR_HIGH, 0};
    struct ir_instr *loop = begin_loop(builder, count, plan->loop->sources);
    for (unsigned i = 0; i < count; i++)
        values[i] = add_merge(builder, IR_OP_PARAMETER, ir_ref_type(loop->sources[i]), i);
    build_first_phase(splitter, values);

    struct ir_instr *some =
        plan->filter ? ir_begin_if(builder, ir_ine(builder, values[count], ir_int(builder, 0)))
                     : NULL;
    for (splitter->phase = 1; splitter->phase < plan->phase_count; splitter->phase++)
        build_later_phase(splitter, values[count]);
    if (some)
        ir_end(builder, some);
    end_loop(builder, loop, values[count + 1], values, 0);
    ir_instr_remove(plan->loop);
}

bool llvm_split_phases(struct ir_shader *kernel)
{
    struct util_arena *arena = util_arena_create();
    struct splitter splitter = {.shader = kernel, .planned_count = kernel->instr_count};
    bool splits = llvm_plan_phases(&splitter.plan, kernel, arena);
    if (splits) {
        splitter.passages =
            util_arena_alloc(arena, kernel->instr_count, sizeof(*splitter.passages));
        splitter.load_sources =
            util_arena_alloc(arena, kernel->instr_count, sizeof(*splitter.load_sources));
        splitter.elements = UTIL_NEW_ARRAY(arena, struct ir_ref, splitter.plan.phase_count);
        build_batches(&splitter);
    }
    util_arena_destroy(arena);
    return splits;
}
