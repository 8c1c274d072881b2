/*
 * Writes the instructions. Each gets a vector of uniforms that holds just what it reads, so the
 * shader's own layout of uniforms never costs an instruction.
 */
#include "compiler/ppir/compile.h"
#include "util/format/format.h"

#include <math.h>
#include <string.h>

#define LARGEST_HALF 65504.0f
#define NO_TARGET UINT32_MAX

struct line {
    struct ppir_instruction instruction;
    struct ppir_pool pool; /* its uniforms are in the order of their vector */
    uint32_t target, position;
};

struct assembler {
    const struct ppir_program *program;
    struct backend_uniforms *uniforms;
    struct line *lines;
    uint32_t count;
    uint32_t *homes; /* by step: one more than the last vector that it was put in */
};

uint16_t ppir_to_half(uint32_t float_bits)
{
    float value = (union ir_scalar){.u = float_bits}.f;
    if (fabsf(value) > LARGEST_HALF && isfinite(value))
        value = copysignf(LARGEST_HALF, value);
    return util_float_to_half(value);
}

/* ---- Immediates ---- */

static unsigned find_item(const uint32_t *items, unsigned count, uint32_t item)
{
    unsigned place = 0;
    while (place < count && items[place] != item)
        place++;
    return place;
}

/* Only the last vector can still grow. */
static bool try_vector(struct assembler *assembler, struct line *line, uint32_t vector)
{
    struct backend_recipe *recipe = &assembler->uniforms->recipe;
    uint32_t *wanted = line->pool.steps[PPIR_BANK_UNIFORM], steps[8];
    unsigned count = UTIL_MIN(recipe->words.count - 4 * vector, 4);
    for (unsigned i = 0; i < count; i++)
        steps[i] = recipe->words.items[4 * vector + i];
    for (unsigned i = 0; i < line->pool.counts[PPIR_BANK_UNIFORM]; i++) {
        if (find_item(steps, count, wanted[i]) == count)
            steps[count++] = wanted[i];
    }
    if (count > 4)
        return false;
    for (unsigned i = 0; i < count; i++) {
        if (4 * vector + i == recipe->words.count)
            UTIL_PUSH(assembler->uniforms->arena, recipe->words, steps[i]);
        assembler->homes[steps[i]] = vector + 1;
        wanted[i] = steps[i];
    }
    line->pool.counts[PPIR_BANK_UNIFORM] = count;
    line->instruction.slots |= 1u << PPIR_SLOT_LOAD;
    line->instruction.load = (struct ppir_access){.size = 4, .index = (int32_t)vector};
    return true;
}

static void place_immediates(struct assembler *assembler, struct line *line)
{
    struct backend_recipe *recipe = &assembler->uniforms->recipe;
    for (unsigned bank = 0; bank < PPIR_BANK_UNIFORM; bank++) {
        for (unsigned i = 0; i < line->pool.counts[bank]; i++) {
            uint32_t bits;
            backend_is_number(assembler->uniforms, line->pool.steps[bank][i], &bits);
            line->instruction.constants[bank][i] = ppir_to_half(bits);
            line->instruction.slots |= 1u << (PPIR_SLOT_CONSTANT_0 + bank);
        }
    }
    if (!line->pool.counts[PPIR_BANK_UNIFORM])
        return;
    for (unsigned i = 0; i < line->pool.counts[PPIR_BANK_UNIFORM]; i++) {
        uint32_t home = assembler->homes[line->pool.steps[PPIR_BANK_UNIFORM][i]];
        if (home && try_vector(assembler, line, home - 1))
            return;
    }
    while (!try_vector(assembler, line, recipe->words.count / 4)) {
        uint32_t filler = recipe->words.items[recipe->words.count - 1];
        UTIL_PUSH(assembler->uniforms->arena, recipe->words, filler);
    }
}

/* ---- Operands ---- */

static const struct ppir_register *register_of(const struct assembler *assembler, uint32_t cell)
{
    return &assembler->program->registers.items[cell / 4];
}

static unsigned component_of(const struct assembler *assembler, uint32_t cell)
{
    return register_of(assembler, cell)->components[cell % 4];
}

static unsigned locate_immediate(const struct ppir_pool *pool, const struct ppir_operand *operand,
                                 unsigned components[4])
{
    static const uint8_t numbers[] = {PPIR_CONSTANT_0, PPIR_CONSTANT_1, PPIR_LOADED};
    for (unsigned bank = 0; bank < PPIR_BANKS; bank++) {
        bool found = true;
        for (unsigned i = 0; i < operand->count; i++) {
            components[i] = find_item(pool->steps[bank], pool->counts[bank], operand->items[i]);
            found = found && components[i] < pool->counts[bank];
        }
        if (found)
            return numbers[bank];
    }
    util_fail(UTIL_INTERNAL, "an instruction lacks an immediate");
}

static unsigned pipeline_register(const struct ppir_node *fetch)
{
    return fetch->action.opcode == PPIR_SAMPLE ? PPIR_SAMPLED : PPIR_LOADED;
}

static void set_swizzle(struct ppir_source *source, unsigned place, unsigned component)
{
    source->swizzle = (source->swizzle & ~(3u << 2 * place)) | component << 2 * place;
}

/* Lane i goes to component places[i]. Without places, the source is a scalar. */
static struct ppir_source make_source(const struct assembler *assembler, const struct line *line,
                                      const struct ppir_operand *operand, const unsigned *places)
{
    struct ppir_source source = {0, 0, operand->absolute, operand->negate};
    const struct ppir_node *producer = operand->producer;
    unsigned components[4] = {0};
    if (!operand->count)
        return source;
    if (operand->immediate)
        source.number = locate_immediate(&line->pool, operand, components);
    else if (!operand->piped)
        source.number = register_of(assembler, operand->items[0])->number;
    else if (ppir_is_fetch(producer))
        source.number = pipeline_register(producer);
    source.swizzle = places ? PPIR_IDENTITY : 0;
    for (unsigned i = 0; i < operand->count; i++) {
        if (operand->piped) {
            unsigned lane = find_item(producer->results, producer->count, operand->items[i]);
            components[i] = ppir_is_fetch(producer) ? producer->channels[lane] : lane;
        } else if (!operand->immediate) {
            components[i] = component_of(assembler, operand->items[i]);
        }
        set_swizzle(&source, places ? places[i] : 0, components[i]);
    }
    return source;
}

/* ---- Slots ---- */

static const unsigned in_order[4] = {0, 1, 2, 3};

/* Also gives the component in which each lane is computed. */
static struct ppir_alu *begin_alu(const struct assembler *assembler, struct line *line,
                                  const struct ppir_node *node, unsigned places[4])
{
    struct ppir_alu *alu = &line->instruction.alus[node->slot - PPIR_SLOT_VECTOR_MULTIPLY];
    memcpy(places, in_order, sizeof(in_order));
    util_for_each_bit (lane, node->written) {
        places[lane] = component_of(assembler, node->results[lane]);
        alu->destination = register_of(assembler, node->results[lane])->number;
        alu->mask |= 1u << places[lane];
    }
    return alu;
}

static void add_arithmetic(const struct assembler *assembler, struct line *line,
                           const struct ppir_node *node)
{
    struct ppir_instruction *instruction = &line->instruction;
    unsigned places[4], opcode = node->action.opcode, first = 0;
    struct ppir_alu *alu = begin_alu(assembler, line, node, places);
    alu->opcode = opcode;
    alu->modifier = node->modifier;
    for (unsigned k = 0; k < 2; k++) {
        if (node->sources[k].piped && !ppir_is_fetch(node->sources[k].producer)) {
            alu->chained = true;
            first = k;
        }
    }
    const unsigned *layout = ppir_is_sum(opcode) ? in_order : places;
    for (unsigned k = 0; k < 2; k++)
        alu->sources[k] = make_source(assembler, line, &node->sources[k ^ first],
                                      ppir_slot_is_vector(node->slot) ? layout : NULL);
    instruction->sync |= ppir_is_derivative(opcode);
    if (opcode != PPIR_SELECT)
        return;
    alu = &instruction->alus[PPIR_SLOT_SCALAR_MULTIPLY - PPIR_SLOT_VECTOR_MULTIPLY];
    instruction->slots |= 1u << PPIR_SLOT_SCALAR_MULTIPLY;
    alu->opcode = node->action.test;
    for (unsigned k = 0; k < 2; k++)
        alu->sources[k] = make_source(assembler, line, &node->sources[2 + k], NULL);
}

static void keep_fetched(const struct assembler *assembler, struct line *line,
                         const struct ppir_node *node)
{
    unsigned places[4];
    struct ppir_alu *alu = begin_alu(assembler, line, node, places);
    bool vector = ppir_slot_is_vector(node->slot);
    alu->opcode = PPIR_MOV;
    alu->sources[0] =
        (struct ppir_source){.number = pipeline_register(node), vector ? PPIR_IDENTITY : 0};
    util_for_each_bit (lane, node->written)
        set_swizzle(&alu->sources[0], vector ? places[lane] : 0, node->channels[lane]);
}

static void add_input(const struct assembler *assembler, struct ppir_varying *varying,
                      const struct ppir_node *node)
{
    static const struct {
        uint8_t input, size;
    } system[] = {{PPIR_FRAGMENT_COORD, 4}, {PPIR_POINT_COORD, 2}, {PPIR_FRONT_FACING, 1}};
    unsigned index = node->action.index;
    varying->source.number = PPIR_NOWHERE;
    varying->destination = register_of(assembler, node->results[0])->number;
    for (unsigned i = 0; i < node->count; i++)
        varying->mask |= 1u << node->results[i] % 4;
    if (index >= PPIR_SYSTEM_COORD) {
        varying->input = system[index - PPIR_SYSTEM_COORD].input;
        varying->size = system[index - PPIR_SYSTEM_COORD].size;
    } else {
        varying->size = varying->mask >= 4 ? 4 : varying->mask >= 2 ? 2 : 1;
        varying->index = 4 * index / varying->size;
    }
}

static void add_sample(const struct assembler *assembler, struct line *line,
                       const struct ppir_node *node)
{
    struct ppir_instruction *instruction = &line->instruction;
    struct ppir_varying *varying = &instruction->varying;
    const struct ppir_action *action = &node->action;
    instruction->slots |= 1u << PPIR_SLOT_VARYING | 1u << PPIR_SLOT_SAMPLER;
    instruction->sync = true;
    varying->input = action->input;
    varying->destination = PPIR_NOWHERE;
    if (node->sources[0].count) {
        varying->source = make_source(assembler, line, &node->sources[0], in_order);
        varying->mask = (1u << node->sources[0].count) - 1;
    } else {
        varying->source.number = PPIR_NOWHERE;
        varying->size = action->size;
        varying->index = action->first / action->size;
        varying->mask = (1u << action->size) - 1;
    }
    instruction->sampler = (struct ppir_sampler){
        .index = action->index,
        .cube = action->cube,
        .has_lod = node->sources[1].count,
        .explicit_lod = action->explicit_lod,
        .lod = make_source(assembler, line, &node->sources[1], NULL),
    };
}

static void add_access(const struct assembler *assembler, struct line *line,
                       const struct ppir_node *node)
{
    bool stores = node->action.opcode == PPIR_STORE;
    struct ppir_access *access = stores ? &line->instruction.store : &line->instruction.load;
    line->instruction.slots |= 1u << (stores ? PPIR_SLOT_STORE : PPIR_SLOT_LOAD);
    *access = (struct ppir_access){
        .temporary = node->action.memory,
        .has_offset = node->sources[0].count,
        .size = stores ? node->action.size : 4,
        .index = node->action.index,
        .offset = make_source(assembler, line, &node->sources[0], NULL),
        .value = make_source(assembler, line, &node->sources[1], NULL),
    };
    if (access->size == 4)
        access->value.swizzle = 0;
}

static void add_branch(struct line *line, unsigned relations, uint32_t target)
{
    struct ppir_branch *branch = &line->instruction.branch;
    line->instruction.slots |= 1u << PPIR_SLOT_BRANCH;
    branch->less = relations & PPIR_LESS;
    branch->equal = relations & PPIR_EQUAL;
    branch->greater = relations & PPIR_GREATER;
    line->target = target;
}

/* A discard branches to an instruction of its own, after the last. */
static void add_node(struct assembler *assembler, const struct ppir_block *block,
                     const struct ppir_node *node)
{
    struct line *line = &assembler->lines[node->word];
    unsigned opcode = node->action.opcode;
    uint32_t end = assembler->program->pools.count;
    line->instruction.slots |= 1u << node->slot;
    if (opcode < PPIR_OPCODE_COUNT) {
        add_arithmetic(assembler, line, node);
    } else if (opcode == PPIR_INTERPOLATE) {
        add_input(assembler, &line->instruction.varying, node);
    } else if (opcode == PPIR_SAMPLE) {
        add_sample(assembler, line, node);
    } else if (opcode == PPIR_LOAD || opcode == PPIR_STORE) {
        add_access(assembler, line, node);
    } else {
        add_branch(line, node->action.test,
                   opcode == PPIR_DISCARD ? end : block->successors[1]->first_word);
        for (unsigned k = 0; k < 2; k++)
            line->instruction.branch.sources[k] =
                make_source(assembler, line, &node->sources[k], NULL);
        if (opcode == PPIR_DISCARD)
            assembler->count = end + 1;
    }
    if (ppir_is_fetch(node) && node->written)
        keep_fetched(assembler, line, node);
}

static void add_block(struct assembler *assembler, const struct ppir_block *block)
{
    uint32_t last = block->first_word + block->word_count - 1;
    for (uint32_t i = 0; i < block->word_count; i++) {
        struct line *line = &assembler->lines[block->first_word + i];
        line->pool = assembler->program->pools.items[last - i];
        line->target = NO_TARGET;
        place_immediates(assembler, line);
    }
    ppir_for_each_node (node, block)
        add_node(assembler, block, node);
    if (block->ending == PPIR_JUMPS)
        add_branch(&assembler->lines[last], PPIR_ALWAYS, block->successors[0]->first_word);
    else if (block->ending == PPIR_STOPS && block->word_count)
        assembler->lines[last].instruction.stop = true;
}

static void encode(struct assembler *assembler, struct util_arena *arena,
                   struct compiler_mali_code *code)
{
    struct line *lines = assembler->lines;
    code->word_count = 0;
    for (uint32_t i = 0; i < assembler->count; i++) {
        lines[i].position = code->word_count;
        code->word_count += ppir_length(lines[i].instruction.slots);
    }
    uint32_t *words = UTIL_NEW_ARRAY(arena, uint32_t, code->word_count + PPIR_MAX_WORDS);
    for (uint32_t i = 0; i < assembler->count; i++) {
        struct ppir_instruction *instruction = &lines[i].instruction;
        instruction->prefetch = i + 1 < assembler->count;
        if (instruction->prefetch)
            instruction->next_length = ppir_length(lines[i + 1].instruction.slots);
        if (lines[i].target != NO_TARGET) {
            const struct line *target = &lines[lines[i].target];
            instruction->branch.offset = (int32_t)target->position - (int32_t)lines[i].position;
            instruction->branch.target_length = ppir_length(target->instruction.slots);
        }
        const char *error = ppir_encode(instruction, words + lines[i].position);
        if (error)
            util_fail(UTIL_INTERNAL, "instruction %u does not encode: %s", i, error);
    }
    code->words = words;
    code->fragment.first_length = ppir_length(lines[0].instruction.slots);
}

static uint8_t output_register(const struct assembler *assembler, enum ppir_output which)
{
    const struct ppir_operand *output = &assembler->program->outputs[which];
    return output->count ? register_of(assembler, output->items[0])->number : COMPILER_MALI_NONE;
}

void ppir_assemble(const struct ppir_program *program, struct backend_uniforms *uniforms,
                   struct util_arena *arena, struct compiler_mali_code *code)
{
    uint32_t count = program->pools.count;
    struct assembler assembler = {
        .program = program,
        .uniforms = uniforms,
        .lines = UTIL_NEW_ARRAY(program->arena, struct line, count + 1),
        .count = count,
        .homes = UTIL_NEW_ARRAY(program->arena, uint32_t, uniforms->recipe.steps.count),
    };
    assembler.lines[count] = (struct line){
        .instruction = {.slots = 1u << PPIR_SLOT_BRANCH, .stop = true, .branch.discard = true},
        .target = NO_TARGET};
    for (uint32_t b = 0; b < program->blocks.count; b++)
        add_block(&assembler, program->blocks.items[b]);
    code->constant_count = UTIL_DIVIDE_UP(uniforms->recipe.words.count, 4);
    if (code->constant_count <= COMPILER_MALI_FRAGMENT_CONSTANTS)
        encode(&assembler, arena, code);
    code->instructions = assembler.count;
    code->registers = program->registers_used;
    code->spills = program->spills;
    code->fragment.stack_size = program->stack_size;
    code->fragment.discards = assembler.count > count;
    code->fragment.color_register = output_register(&assembler, PPIR_COLOR_OUTPUT);
    code->fragment.depth_register = output_register(&assembler, PPIR_DEPTH_OUTPUT);
}
