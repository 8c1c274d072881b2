/* From allocated blocks to words. Repeats and folded nops take the slots that they stand for. */
#include "compiler/ir3/compile.h"

enum { MAX_REPEAT = 3, MAX_FOLDED_NOPS = 3 };

struct assembler {
    struct ir3_context *context;
    UTIL_ARRAY(struct ir3_instruction *) code;
};

static void number_register(const struct backend_program *program, struct ir3_operand *operand,
                            struct backend_span span)
{
    static const int32_t starts[] = {0, 0, IR3_A0, IR3_P0};
    if (span.count)
        operand->value = starts[program->registers.items[span.first].file] +
                         (int32_t)backend_place(program, span);
}

static void number_registers(struct ir3_context *context, struct ir3_node *node)
{
    struct ir3_instruction *machine = &node->machine;
    number_register(&context->program, &machine->destination, node->base.result);
    for (unsigned i = 0; i < 3; i++)
        number_register(&context->program, &machine->sources[i], node->base.sources[i]);
    if (ir3_opcodes[machine->opcode].category == 5)
        machine->write_mask = ((1u << node->base.result.count) - 1) & ~node->base.result.skipped;
}

/* Is `next` what a further repeat of `first` would read or write? */
static bool continues(const struct ir3_operand *first, const struct ir3_operand *next,
                      unsigned repeat, bool increments)
{
    return first->kind == next->kind && first->kind < IR3_RELATIVE_REGISTER &&
           first->half == next->half && first->negate == next->negate &&
           first->absolute == next->absolute &&
           (!increments || first->kind == IR3_REGISTER || first->kind == IR3_CONSTANT) &&
           next->value == first->value + (increments ? (int32_t)repeat + 1 : 0);
}

static bool join_repeat(struct ir3_instruction *first, const struct ir3_instruction *next)
{
    const struct ir3_opcode_info *info = &ir3_opcodes[first->opcode];
    if (info->category < 1 || info->category > 3 || first->opcode != next->opcode ||
        first->repeat == MAX_REPEAT || first->nops || first->end_input || next->end_input ||
        first->saturate != next->saturate || first->condition != next->condition ||
        first->type != next->type || first->source_type != next->source_type ||
        !continues(&first->destination, &next->destination, first->repeat, true))
        return false;
    bool increments[3] = {0};
    for (unsigned i = 0; i < info->sources; i++) {
        const struct ir3_operand *a = &first->sources[i], *b = &next->sources[i];
        increments[i] = first->repeat ? a->increment : a->value != b->value;
        if (!continues(a, b, first->repeat, increments[i]))
            return false;
    }
    for (unsigned i = 0; i < info->sources; i++)
        first->sources[i].increment = increments[i];
    first->repeat++;
    return true;
}

/* a3xx has no (nopN), by Mesa's ir3_legalize.c. */
static bool fold_nops(unsigned generation, struct ir3_instruction *first,
                      const struct ir3_instruction *next)
{
    unsigned category = ir3_opcodes[first->opcode].category;
    if (generation < 4 || next->opcode != IR3_NOP || (category != 2 && category != 3) ||
        first->repeat || first->nops + next->repeat >= MAX_FOLDED_NOPS)
        return false;
    first->nops += next->repeat + 1;
    return true;
}

/* Constants get their words one source at a time, so that a repeat finds them side by side. Returns
 * where the run of like instructions ends. */
static uint32_t place_constants(struct ir3_context *context, const struct backend_block *block,
                                uint32_t first)
{
    struct backend_instr *const *instrs = block->instrs.items;
    uint32_t end = first + 1;
    while (end < UTIL_MIN(block->instrs.count, first + MAX_REPEAT + 1) &&
           ir3_node(instrs[end])->machine.opcode == ir3_node(instrs[first])->machine.opcode)
        end++;
    for (unsigned k = 0; k < 3; k++) {
        for (uint32_t i = first; i < end; i++) {
            struct ir3_operand *source = &ir3_node(instrs[i])->machine.sources[k];
            if (source->kind == IR3_CONSTANT)
                source->value = (int32_t)backend_place_step(&context->uniforms, source->value);
        }
    }
    return end;
}

static void add_block(struct assembler *assembler, const struct backend_block *block)
{
    struct ir3_context *context = assembler->context;
    struct ir3_instruction *previous = NULL;
    for (uint32_t i = 0, placed = 0; i < block->instrs.count; i++) {
        if (i == placed)
            placed = place_constants(context, block, i);
        struct ir3_node *node = ir3_node(block->instrs.items[i]);
        struct ir3_instruction *next = &node->machine;
        number_registers(context, node);
        context->code->instructions += 1 + next->repeat;
        if (previous && !next->ss && !next->sy &&
            (join_repeat(previous, next) || fold_nops(context->key->generation, previous, next)))
            continue;
        UTIL_PUSH(context->arena, assembler->code, next);
        previous = next;
    }
}

/* Threads meet at a branch's target, and after a branch back, where those that left wait. */
static void resolve_branches(const struct assembler *assembler, const uint32_t *starts)
{
    struct ir3_instruction *const *code = assembler->code.items;
    for (uint32_t i = 0; i < assembler->code.count; i++) {
        if (!(ir3_opcodes[code[i]->opcode].flags & IR3_BRANCHES))
            continue;
        uint32_t target = starts[code[i]->offset];
        code[i]->offset = (int32_t)(target - i);
        code[target]->jump_target = true;
        code[i + 1]->jump_target |= target <= i;
    }
}

bool ir3_assemble(struct ir3_context *context, struct util_arena *arena)
{
    const struct backend_program *program = &context->program;
    struct compiler_adreno_code *code = context->code;
    struct assembler assembler = {.context = context};
    uint32_t *starts = UTIL_NEW_ARRAY(context->arena, uint32_t, program->blocks.count);
    for (uint32_t i = 0; i < program->blocks.count; i++) {
        starts[i] = assembler.code.count;
        add_block(&assembler, program->blocks.items[i]);
    }
    resolve_branches(&assembler, starts);

    bool is_a3xx = context->key->generation == 3;
    const struct backend_recipe *recipe = &context->uniforms.recipe;
    uint32_t vectors = UTIL_DIVIDE_UP(recipe->table_words + recipe->words.count, 4);
    code->constant_count = is_a3xx ? vectors : UTIL_ALIGN(vectors, 4);
    if (code->constant_count > COMPILER_ADRENO_CONSTANTS)
        return false;

    /* A branch on a3xx has an offset of 16 bits. */
    if (assembler.code.count > INT16_MAX)
        util_fail(UTIL_LIMIT, "it has %u instructions, and the most is %d", assembler.code.count,
                  INT16_MAX);
    unsigned unit = is_a3xx ? 4 : 16;
    code->word_count = UTIL_ALIGN(assembler.code.count, unit);
    uint64_t *words = UTIL_NEW_ARRAY(arena, uint64_t, code->word_count);
    for (uint32_t i = 0; i < assembler.code.count; i++) {
        const char *error = ir3_encode(assembler.code.items[i], &words[i]);
        if (error)
            util_fail(UTIL_INTERNAL, "instruction %u, `%s`: %s", i,
                      ir3_opcodes[assembler.code.items[i]->opcode].text, error);
    }
    code->words = words;
    return true;
}
