/*
 * Walks a program's instructions, and turns its flat control flow into the IR's blocks.
 *
 * A SWITCH becomes a loop that runs once, so that BRK can leave it. Each case is an if on a flag
 * that stays set once a label matches, which gives fall-through. A CONT inside it sets a second
 * flag and leaves, and is taken up again behind the loop.
 */
#include "compiler/tgsi/translator.h"
#include "util/map.h"

struct scope {
    const struct tgsi_instruction *opener;
    struct ir_instr *construct;
    bool has_other; /* an ELSE or DEFAULT was met */
    /* Of a switch: */
    struct ir_instr *label;
    struct ir_ref selector;
    struct ir_variable *matched, *continuing;
    bool continues;
};

struct subroutine {
    struct ir_function *function;
    const struct tgsi_instruction *first;
    bool visiting;
    unsigned height; /* of the calls that start here, once known */
};

struct walker {
    struct tgsi_translator translator;
    struct scope scopes[TGSI_MAX_NESTING];
    unsigned depth;
    struct util_map subroutines; /* by label */
    struct ir_builder outside;   /* while in a subroutine */
    bool ended;
};

static struct scope *open_scope(struct walker *walker)
{
    if (walker->depth == TGSI_MAX_NESTING)
        util_fail(UTIL_LIMIT, "control flow is nested more than %d deep", TGSI_MAX_NESTING);
    walker->scopes[walker->depth] = (struct scope){.opener = walker->translator.instruction};
    return &walker->scopes[walker->depth++];
}

static enum tgsi_opcode kind_of(const struct scope *scope)
{
    return scope->opener->opcode == TGSI_OP_UIF ? TGSI_OP_IF : scope->opener->opcode;
}

static _Noreturn void refuse_open(const struct walker *walker)
{
    const struct tgsi_instruction *opener = walker->scopes[walker->depth - 1].opener;
    util_fail(UTIL_INVALID, "the %s of line %u is still open",
              tgsi_opcode_infos[opener->opcode].name, opener->position.line);
}

/* The innermost scope, which must be of this kind. */
static struct scope *current(struct walker *walker, enum tgsi_opcode kind)
{
    if (!walker->depth)
        util_fail(UTIL_INVALID, "%s has no %s", tgsi_info(&walker->translator)->name,
                  tgsi_opcode_infos[kind].name);
    if (kind_of(&walker->scopes[walker->depth - 1]) != kind)
        refuse_open(walker);
    return &walker->scopes[walker->depth - 1];
}

static struct scope *close_scope(struct walker *walker, enum tgsi_opcode kind)
{
    struct scope *scope = current(walker, kind);
    walker->depth--;
    return scope;
}

static struct scope *other_branch(struct walker *walker, enum tgsi_opcode kind)
{
    struct scope *scope = current(walker, kind);
    if (scope->has_other)
        util_fail(UTIL_INVALID, "this is a second %s", tgsi_info(&walker->translator)->name);
    scope->has_other = true;
    return scope;
}

static struct ir_ref read_condition(struct tgsi_translator *translator)
{
    struct ir_builder *builder = &translator->builder;
    enum ir_base base = *tgsi_info(translator)->sources == 'f' ? IR_FLOAT : IR_INT;
    struct ir_ref value = tgsi_source(translator, 0, 1, base);
    return (base == IR_FLOAT ? ir_fne : ir_ine)(builder, value, ir_zero(builder, IR_TYPE(base, 1)));
}

/* The innermost loop or switch, of which there must be one that the jump is for. */
static struct scope *jump_scope(struct walker *walker, bool needs_loop)
{
    struct scope *innermost = NULL;
    for (unsigned depth = walker->depth; depth--;) {
        enum tgsi_opcode kind = kind_of(&walker->scopes[depth]);
        if (!innermost && (kind == TGSI_OP_BGNLOOP || kind == TGSI_OP_SWITCH))
            innermost = &walker->scopes[depth];
        if (kind == TGSI_OP_BGNLOOP || (innermost && !needs_loop))
            return innermost;
    }
    util_fail(UTIL_INVALID, "%s is in no loop%s", tgsi_info(&walker->translator)->name,
              needs_loop ? "" : " or switch");
}

static void continue_loop(struct walker *walker)
{
    struct ir_builder *builder = &walker->translator.builder;
    struct scope *scope = jump_scope(walker, true);
    if (kind_of(scope) == TGSI_OP_SWITCH) {
        scope->continues = true;
        ir_set(builder, scope->continuing, ir_bool(builder, true));
    }
    ir_jump(builder, scope->continues ? IR_OP_BREAK : IR_OP_CONTINUE);
}

static void begin_switch(struct walker *walker)
{
    struct ir_builder *builder = &walker->translator.builder;
    struct scope *scope = open_scope(walker);
    scope->selector = tgsi_source(&walker->translator, 0, 1, IR_INT);
    struct ir_ref no = ir_bool(builder, false);
    scope->matched = ir_local(builder, no);
    scope->continuing = ir_local(builder, no);
    scope->construct = ir_begin_loop(builder);
    scope->label = ir_begin_if(builder, no);
}

static struct ir_ref matches(struct tgsi_translator *translator, const struct scope *scope,
                             const struct tgsi_instruction *label)
{
    return ir_ieq(&translator->builder, scope->selector,
                  tgsi_read(translator, &label->sources[0], 1, IR_INT));
}

/* Cases before a DEFAULT have set the flag already, so only those after it can forbid it. */
static struct ir_ref matches_default(struct tgsi_translator *translator, const struct scope *scope)
{
    const struct tgsi_program *program = translator->program;
    struct ir_ref any = ir_bool(&translator->builder, false);
    int depth = 0;
    for (const struct tgsi_instruction *at = translator->instruction;
         depth >= 0 && at < program->instructions.items + program->instructions.count; at++) {
        depth += (at->opcode == TGSI_OP_SWITCH) - (at->opcode == TGSI_OP_ENDSWITCH);
        if (depth == 0 && at->opcode == TGSI_OP_CASE)
            any = ir_bor(&translator->builder, any, matches(translator, scope, at));
    }
    return ir_bnot(&translator->builder, any);
}

static void begin_case(struct walker *walker, struct scope *scope)
{
    struct tgsi_translator *translator = &walker->translator;
    struct ir_builder *builder = &translator->builder;
    ir_end(builder, scope->label);
    struct ir_ref matched = translator->instruction->opcode == TGSI_OP_CASE
                                ? matches(translator, scope, translator->instruction)
                                : matches_default(translator, scope);
    matched = ir_bor(builder, matched, ir_get(builder, scope->matched));
    ir_set(builder, scope->matched, matched);
    scope->label = ir_begin_if(builder, matched);
}

static void end_switch(struct walker *walker)
{
    struct ir_builder *builder = &walker->translator.builder;
    const struct scope *scope = close_scope(walker, TGSI_OP_SWITCH);
    ir_end(builder, scope->label);
    ir_jump(builder, IR_OP_BREAK);
    ir_end(builder, scope->construct);
    if (scope->continues) {
        struct ir_instr *branch = ir_begin_if(builder, ir_get(builder, scope->continuing));
        continue_loop(walker);
        ir_end(builder, branch);
    }
}

static struct subroutine *find_subroutine(const struct walker *walker, uint32_t label)
{
    struct subroutine *subroutine = util_map_get(&walker->subroutines, &label, sizeof(label));
    if (!subroutine)
        util_fail(UTIL_INVALID, "there is no BGNSUB at label %u", label);
    return subroutine;
}

/* Refuses recursion, and calls that nest too deeply. `depth` counts this one. */
static unsigned measure_calls(struct walker *walker, struct subroutine *subroutine, unsigned depth)
{
    struct tgsi_program *program = walker->translator.program;
    if (subroutine->visiting)
        util_fail(UTIL_INVALID, "subroutines may not recurse");
    if (depth + UTIL_MAX(subroutine->height, 1) - 1 > TGSI_MAX_CALL_DEPTH)
        util_fail(UTIL_LIMIT, "calls are nested more than %d deep", TGSI_MAX_CALL_DEPTH);
    if (subroutine->height)
        return subroutine->height;
    subroutine->visiting = true;
    unsigned below = 0;
    /* The walk has found the ENDSUB of each. */
    for (const struct tgsi_instruction *at = subroutine->first; at->opcode != TGSI_OP_ENDSUB;
         at++) {
        if (at->opcode != TGSI_OP_CAL)
            continue;
        program->where = at->position;
        unsigned height = measure_calls(walker, find_subroutine(walker, at->callee), depth + 1);
        below = UTIL_MAX(below, height);
    }
    subroutine->visiting = false;
    subroutine->height = below + 1;
    return subroutine->height;
}

static void declare_subroutine(struct walker *walker, const struct tgsi_instruction *first)
{
    struct tgsi_program *program = walker->translator.program;
    void **slot = util_map_slot(&walker->subroutines, &first->label, sizeof(first->label));
    if (*slot)
        TGSI_FAIL(program, first->position, UTIL_INVALID, "two subroutines have the label %u",
                  first->label);
    struct subroutine *subroutine = *slot = UTIL_NEW(program->arena, struct subroutine);
    subroutine->first = first;
    subroutine->function = ir_function_create(
        program->shader, util_arena_printf(program->arena, "label %u", first->label));
}

static void discard(struct tgsi_translator *translator)
{
    struct ir_builder *builder = &translator->builder;
    tgsi_require_stage(translator, COMPILER_FRAGMENT);
    if (!translator->instruction->source_count) {
        ir_discard(builder, ir_bool(builder, true));
        return;
    }
    struct ir_ref value = tgsi_source(translator, 0, 15, IR_FLOAT);
    ir_discard(builder, ir_bany(builder, ir_flt(builder, value, ir_float(builder, 0))));
}

static void emit(struct tgsi_translator *translator)
{
    const struct tgsi_instruction *instruction = translator->instruction;
    tgsi_require_stage(translator, COMPILER_GEOMETRY);
    uint32_t stream = 0;
    if (instruction->source_count &&
        (!tgsi_immediate(translator, &instruction->sources[0], &stream) || stream))
        util_fail(UTIL_INVALID, "only vertex stream 0 is supported");
    if (instruction->opcode == TGSI_OP_EMIT)
        tgsi_store_outputs(translator);
    ir_emit(&translator->builder, tgsi_info(translator)->op, IR_TYPE(IR_VOID, 0), 0, NULL);
}

static void translate_instruction(struct walker *walker)
{
    struct tgsi_translator *translator = &walker->translator;
    struct ir_builder *builder = &translator->builder;
    const struct tgsi_instruction *instruction = translator->instruction;
    if (walker->depth &&
        (instruction->opcode == TGSI_OP_END || instruction->opcode == TGSI_OP_BGNSUB))
        refuse_open(walker);
    if (walker->ended && !walker->depth && instruction->opcode != TGSI_OP_BGNSUB)
        util_fail(UTIL_INVALID, "only subroutines may follow END");
    builder->flags = instruction->precise ? IR_EXACT : 0;

    struct scope *scope;
    switch (instruction->opcode) {
    case TGSI_OP_IF:
    case TGSI_OP_UIF:
        scope = open_scope(walker);
        scope->construct = ir_begin_if(builder, read_condition(translator));
        break;
    case TGSI_OP_ELSE:
        ir_begin_else(builder, other_branch(walker, TGSI_OP_IF)->construct);
        break;
    case TGSI_OP_ENDIF:
        ir_end(builder, close_scope(walker, TGSI_OP_IF)->construct);
        break;
    case TGSI_OP_BGNLOOP:
        scope = open_scope(walker);
        scope->construct = ir_begin_loop(builder);
        break;
    case TGSI_OP_ENDLOOP:
        ir_end(builder, close_scope(walker, TGSI_OP_BGNLOOP)->construct);
        break;
    case TGSI_OP_BRK:
        jump_scope(walker, false);
        ir_jump(builder, IR_OP_BREAK);
        break;
    case TGSI_OP_BREAKC:
        jump_scope(walker, false);
        ir_jump_if(builder, IR_OP_BREAK, read_condition(translator));
        break;
    case TGSI_OP_CONT:
        continue_loop(walker);
        break;
    case TGSI_OP_SWITCH:
        begin_switch(walker);
        break;
    case TGSI_OP_CASE:
        begin_case(walker, current(walker, TGSI_OP_SWITCH));
        break;
    case TGSI_OP_DEFAULT:
        begin_case(walker, other_branch(walker, TGSI_OP_SWITCH));
        break;
    case TGSI_OP_ENDSWITCH:
        end_switch(walker);
        break;
    case TGSI_OP_BGNSUB:
        open_scope(walker);
        walker->outside = *builder;
        *builder = ir_builder_at_end(builder->shader,
                                     find_subroutine(walker, instruction->label)->function->body);
        break;
    case TGSI_OP_ENDSUB:
        close_scope(walker, TGSI_OP_BGNSUB);
        *builder = walker->outside;
        break;
    case TGSI_OP_CAL:
        ir_call(builder, find_subroutine(walker, instruction->callee)->function);
        break;
    case TGSI_OP_RET:
        ir_jump(builder, IR_OP_RETURN);
        break;
    case TGSI_OP_END:
        walker->ended = true;
        break;
    case TGSI_OP_NOP:
        break;
    case TGSI_OP_KILL:
    case TGSI_OP_KILL_IF:
        discard(translator);
        break;
    case TGSI_OP_EMIT:
    case TGSI_OP_ENDPRIM:
        emit(translator);
        break;
    default:
        tgsi_translate_operation(translator);
    }
}

void tgsi_translate(struct tgsi_program *program)
{
    struct ir_shader *shader = program->shader;
    struct walker walker = {.translator = {program, ir_builder_at_end(shader, ir_main(shader))},
                            .subroutines.arena = program->arena};
    struct tgsi_translator *translator = &walker.translator;
    struct tgsi_instruction *instructions = program->instructions.items;
    uint32_t count = program->instructions.count;

    /* The program's own main is a function, so that outputs are stored once however it returns. */
    struct ir_function *body = ir_function_create(shader, "program");
    tgsi_place_registers(translator);
    ir_call(&translator->builder, body);
    if (shader->stage != COMPILER_GEOMETRY)
        tgsi_store_outputs(translator);
    translator->builder = ir_builder_at_end(shader, body->body);

    for (uint32_t i = 0; i < count; i++) {
        if (instructions[i].opcode == TGSI_OP_BGNSUB)
            declare_subroutine(&walker, &instructions[i]);
    }
    for (uint32_t i = 0; i < count; i++) {
        translator->instruction = &instructions[i];
        program->where = instructions[i].position;
        translate_instruction(&walker);
    }
    if (walker.depth)
        refuse_open(&walker);
    if (!walker.ended)
        util_fail(UTIL_INVALID, "the program has no END");
    for (uint32_t i = 0; i < count; i++) {
        if (instructions[i].opcode == TGSI_OP_BGNSUB)
            measure_calls(&walker, find_subroutine(&walker, instructions[i].label), 1);
    }
}
