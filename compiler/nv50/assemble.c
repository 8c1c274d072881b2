/*
 * Numbers the operands and encodes. A number is an immediate where the instruction has such a form,
 * and a constant otherwise. A long instruction must be aligned, so short ones come in pairs.
 */
#include "compiler/nv50/compile.h"

enum { SHORT_BYTES = 4, LONG_BYTES = 8, MAX_CODE_BYTES = 1 << 19 };

struct encoded {
    uint32_t words[2];
    struct nv50_node *node;
    bool can_be_short;
    uint32_t short_word;
    uint32_t position;
};

static unsigned place_of(const struct nv50_context *context, struct backend_span span,
                         enum nv50_half half)
{
    unsigned place = backend_place(&context->program, span);
    return half ? 2 * place + (half == NV50_HIGH_HALF) : place;
}

static enum nv50_file file_of(const struct nv50_context *context, struct backend_span span)
{
    return context->program.registers.items[span.first].file;
}

static void set_result(const struct nv50_context *context, const struct nv50_node *node,
                       uint32_t *parts)
{
    if (!node->base.result.count)
        return;
    unsigned place = place_of(context, node->base.result, node->result_half);
    enum nv50_file file = file_of(context, node->base.result);
    parts[NV50_DEST] =
        file == NV50_FLAGS_FILE ? NV50_NO_OUTPUT : place + (file == NV50_ADDRESS_FILE);
    parts[NV50_DEST_IS_OUTPUT] = file == NV50_FLAGS_FILE || file == NV50_RESULT_FILE;
    if (file == NV50_FLAGS_FILE) {
        parts[NV50_SETS_FLAGS] = true;
        parts[NV50_FLAGS_OUT] = place;
    }
}

/* The part that holds an operand. */
static enum nv50_part field_of(const struct nv50_instruction *instruction, unsigned operand)
{
    enum nv50_opcode opcode = instruction->opcode;
    if (operand == 1 && (opcode == NV50_STORE_LOCAL || opcode == NV50_STORE_GLOBAL))
        return NV50_DEST;
    if (operand == 1 && instruction->size == NV50_LONG &&
        (opcode == NV50_ADD || opcode == NV50_FLOAT_ADD || opcode == NV50_QUAD ||
         opcode == NV50_STORE_SHARED))
        return NV50_C;
    return NV50_A + operand;
}

static void set_constant(struct nv50_instruction *instruction, enum nv50_part field, uint32_t word)
{
    if (instruction->opcode == NV50_MOVE) {
        instruction->opcode = NV50_LOAD_CONSTANT;
        instruction->parts[NV50_WIDE] = false;
        instruction->parts[NV50_OFFSET] = word;
        return;
    }
    instruction->parts[field] = word;
    instruction->parts[field == NV50_B ? NV50_B_IS_CONSTANT : NV50_C_IS_CONSTANT] = true;
}

static bool set_immediate(const struct nv50_context *context, struct nv50_instruction *instruction,
                          const struct nv50_operand *operand)
{
    uint32_t bits = 0;
    if (operand->kind != NV50_ZERO_OPERAND &&
        (operand->kind != NV50_STEP_OPERAND ||
         !backend_is_number(&context->uniforms, operand->number, &bits)))
        return false;
    instruction->parts[NV50_IMMEDIATE] = !operand->half                   ? bits
                                         : operand->half == NV50_LOW_HALF ? bits & UINT16_MAX
                                                                          : bits >> 16;
    if (instruction->opcode == NV50_LOGIC)
        instruction->parts[NV50_WIDE] = false;
    return true;
}

static void set_operand(struct nv50_context *context, const struct nv50_node *node, unsigned index,
                        struct nv50_instruction *instruction)
{
    const struct nv50_operand *operand = &node->operands[index];
    struct backend_span span = node->base.sources[index];
    enum nv50_part field = field_of(instruction, index);
    uint32_t *parts = instruction->parts, word;
    if (span.count && file_of(context, span) == NV50_ADDRESS_FILE)
        parts[NV50_ADDRESS] = 1 + place_of(context, span, NV50_WHOLE);
    switch (operand->kind) {
    case NV50_REGISTER_OPERAND:
        parts[field] = place_of(context, span, operand->half);
        break;
    case NV50_ZERO_OPERAND:
        parts[field] = context->code->public.registers | (NV50_REGISTERS / 2 - 1);
        break;
    case NV50_INPUT_OPERAND:
        parts[NV50_A] = operand->number;
        parts[NV50_A_IS_INPUT] = true;
        break;
    case NV50_STEP_OPERAND:
        word = backend_place_step(&context->uniforms, operand->number);
        set_constant(instruction, field,
                     operand->half ? 2 * word + (operand->half == NV50_HIGH_HALF) : word);
        break;
    case NV50_CONSTANT_OPERAND:
        set_constant(instruction, field, operand->number);
        break;
    default:
        break;
    }
}

static bool encode_as(struct nv50_context *context, const struct nv50_node *node,
                      enum nv50_size size, uint32_t words[2])
{
    struct nv50_instruction instruction = node->machine;
    uint32_t *parts = instruction.parts;
    unsigned immediate = node->machine.opcode != NV50_MOVE, count = 3;
    instruction.size = size;
    set_result(context, node, parts);
    if (node->base.sources[NV50_FLAGS_SOURCE].count)
        parts[NV50_FLAGS_IN] = place_of(context, node->base.sources[NV50_FLAGS_SOURCE], NV50_WHOLE);
    if (instruction.opcode == NV50_LOAD_SHARED) {
        parts[NV50_SETS_FLAGS] = true;
        parts[NV50_FLAGS_OUT] = place_of(context, node->base.sources[NV50_KEPT_SOURCE], NV50_WHOLE);
    }
    if (size != NV50_LONG) {
        /* A vertex or shared memory is named otherwise in these, and an addend is the result. */
        const struct nv50_operand *addend = &node->operands[2];
        if (parts[NV50_A_IS_INPUT] || parts[NV50_A_IS_VERTEX] ||
            (addend->kind && (addend->kind != NV50_REGISTER_OPERAND ||
                              place_of(context, node->base.sources[2], 0) != parts[NV50_DEST])))
            return false;
        count = 2;
    }
    if (size == NV50_WITH_IMMEDIATE &&
        (node->operands[0].kind == NV50_INPUT_OPERAND ||
         !set_immediate(context, &instruction, &node->operands[immediate])))
        return false;
    for (unsigned i = 0; i < count; i++) {
        if (size != NV50_WITH_IMMEDIATE || i != immediate)
            set_operand(context, node, i, &instruction);
    }
    if (size == NV50_SHORT && parts[NV50_A_IS_INPUT] && parts[NV50_B_IS_CONSTANT])
        return false;
    return nv50_encode(&instruction, words);
}

/* Selection gave every number a place. If all places were near, any other order is as good. */
static void forget_places(struct nv50_context *context)
{
    struct backend_uniforms *uniforms = &context->uniforms;
    struct backend_recipe *recipe = &uniforms->recipe;
    if (recipe->table_words + recipe->words.count > (unsigned)NV50_NEAR_CONSTANTS >>
        context->uses_halves)
        return;
    while (recipe->words.count > context->fixed_words)
        uniforms->places.items[recipe->words.items[--recipe->words.count]] = 0;
}

static void encode(struct nv50_context *context, struct encoded *encoded)
{
    uint32_t words[2];
    const struct nv50_node *node = encoded->node;
    unsigned last = node->operands[node->machine.opcode != NV50_MOVE].kind;
    bool compact = node->base.result.count &&
                   file_of(context, node->base.result) == NV50_GENERAL_FILE &&
                   node->machine.parts[NV50_CONDITION] == NV50_ALWAYS;
    if (compact && (last == NV50_STEP_OPERAND || last == NV50_ZERO_OPERAND) &&
        encode_as(context, encoded->node, NV50_WITH_IMMEDIATE, encoded->words))
        return;
    if (!encode_as(context, encoded->node, NV50_LONG, encoded->words))
        util_fail(UTIL_INTERNAL, "a `%s` has no encoding",
                  nv50_opcodes[encoded->node->machine.opcode].text);
    encoded->can_be_short =
        compact && context->level && encode_as(context, encoded->node, NV50_SHORT, words);
    encoded->short_word = encoded->can_be_short ? words[0] : 0;
}

static bool shares_a_place(const struct nv50_context *context, struct backend_span a,
                           struct backend_span b)
{
    if (!a.count || !b.count || file_of(context, a) != file_of(context, b))
        return false;
    unsigned first_a = place_of(context, a, 0), first_b = place_of(context, b, 0);
    return first_a < first_b + b.count && first_b < first_a + a.count;
}

static bool can_swap(const struct nv50_context *context, const struct nv50_node *a,
                     const struct nv50_node *b)
{
    const struct nv50_node *both[] = {a, b};
    for (unsigned i = 0; i < 2; i++) {
        const struct nv50_node *node = both[i];
        if (node->base.flags & ~BACKEND_COPY || !node->base.result.count ||
            node->machine.parts[NV50_JOIN] || node->machine.parts[NV50_EXIT] ||
            shares_a_place(context, a->base.result, b->base.result))
            return false;
        for (unsigned k = 0; k < BACKEND_SOURCES; k++) {
            if (shares_a_place(context, node->base.sources[k], both[!i]->base.result))
                return false;
        }
    }
    return true;
}

/* Returns the size of the code. `is_target` marks the instructions that must start a pair. */
static uint32_t pair(const struct nv50_context *context, struct encoded *code,
                     const bool *is_target)
{
    uint32_t position = 0, count = context->nodes.count;
    for (uint32_t i = 0; i < count; i++) {
        bool open = code[i].can_be_short && i + 1 < count && !is_target[i + 1];
        if (open && !code[i + 1].can_be_short && i + 2 < count && code[i + 2].can_be_short &&
            !is_target[i + 2] && can_swap(context, code[i + 1].node, code[i + 2].node)) {
            struct encoded displaced = code[i + 1];
            code[i + 1] = code[i + 2];
            code[i + 2] = displaced;
        }
        code[i].position = position;
        if (open && code[i + 1].can_be_short) {
            code[i].words[0] = code[i].short_word;
            i++;
            code[i].words[0] = code[i].short_word;
            code[i].position = position + SHORT_BYTES;
        }
        position += LONG_BYTES;
    }
    return position;
}

void nv50_assemble(struct nv50_context *context)
{
    struct nv50_code *result = context->code;
    uint32_t count = context->nodes.count;
    struct encoded *code = UTIL_NEW_ARRAY(context->arena, struct encoded, count);
    bool *is_target = UTIL_NEW_ARRAY(context->arena, bool, count);
    forget_places(context);
    for (uint32_t i = 0; i < count; i++) {
        code[i].node = context->nodes.items[i];
        encode(context, &code[i]);
        if (code[i].node->target)
            is_target[code[i].node->target->position] = true;
    }
    uint32_t bytes = pair(context, code, is_target);
    if (bytes > MAX_CODE_BYTES)
        util_fail(UTIL_LIMIT, "its code is longer than %d bytes", MAX_CODE_BYTES);
    result->public.instructions = count;
    result->public.word_count = bytes / 4;
    result->words = UTIL_NEW_ARRAY(result->arena, uint32_t, bytes / 4);
    for (uint32_t i = 0; i < count; i++) {
        struct nv50_node *node = code[i].node;
        if (node->target) {
            node->machine.parts[NV50_TARGET] = code[node->target->position].position;
            encode_as(context, node, NV50_LONG, code[i].words);
            UTIL_PUSH(result->arena, result->jumps, code[i].position / 4);
        }
        for (unsigned k = 0; k < nv50_word_count(code[i].words[0]); k++)
            result->words[code[i].position / 4 + k] = code[i].words[k];
    }
}
