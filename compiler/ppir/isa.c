/* The layout of each slot, from its lowest bit. The facts are those of Mesa's lima driver. */
#include "compiler/ppir/isa.h"

#include "util/field.h"

#include <string.h>

#define TEMPORARY_MEMORY 3
#define CUBE_SAMPLER 0x1f
#define SAMPLER_UNKNOWN 0x39001
#define DISCARD_KIND 3
#define DISCARD_UNKNOWN 0x7f000

const struct ppir_opcode_info ppir_opcodes[PPIR_OPCODE_COUNT] = {
#define NO PPIR_NO_NUMBER
#define PPIR_OPCODE(name, text, sources, ...) {text, sources, {__VA_ARGS__}},
#include "compiler/ppir/opcodes.def"
};

static const uint8_t slot_bits[PPIR_SLOT_COUNT] = {34, 62, 41, 43, 30, 44, 31, 30, 41, 73, 64, 64};

unsigned ppir_length(uint32_t slots)
{
    unsigned bits = 0;
    util_for_each_bit (slot, slots & ((1u << PPIR_SLOT_COUNT) - 1))
        bits += slot_bits[slot];
    return 1 + UTIL_DIVIDE_UP(bits, 32);
}

/* A field that is either 0 or one other value. */
static void code_choice(struct util_codec *codec, bool *chosen, uint32_t value, unsigned width)
{
    uint32_t bits = *chosen ? value : 0;
    util_codec_number(codec, &bits, width);
    *chosen = bits != 0;
    if (bits && bits != value)
        util_codec_fail(codec, "an unknown kind of memory, sampler or branch");
}

static void code_size(struct util_codec *codec, uint32_t *size, uint32_t number_of_four)
{
    uint32_t number = *size == 4 ? number_of_four : *size - 1;
    util_codec_number(codec, &number, 2);
    if (codec->input)
        *size = number == number_of_four ? 4 : number < 2 ? number + 1 : 0;
    if (*size != 1 && *size != 2 && *size != 4)
        util_codec_fail(codec, "a size is not 1, 2 or 4 components");
}

static void code_scalar(struct util_codec *codec, struct ppir_source *source)
{
    util_codec_number(codec, &source->swizzle, 2);
    util_codec_number(codec, &source->number, 4);
}

static void code_modifiers(struct util_codec *codec, struct ppir_source *source)
{
    util_codec_flag(codec, &source->absolute);
    util_codec_flag(codec, &source->negate);
}

static void code_varying(struct util_codec *codec, struct ppir_varying *varying)
{
    util_codec_number(codec, &varying->input, 4);
    if (varying->input == 1 || varying->input == 5 || varying->input == 10 ||
        varying->input > PPIR_FRONT_FACING)
        util_codec_fail(codec, "an unknown kind of input");
    if (ppir_input_is_register(varying->input)) {
        util_codec_constant(codec, 0, 6);
        util_codec_number(codec, &varying->source.number, 4);
        util_codec_flag(codec, &varying->source.negate);
        util_codec_flag(codec, &varying->source.absolute);
        util_codec_number(codec, &varying->source.swizzle, 8);
    } else {
        util_codec_constant(codec, 0, 1);
        code_size(codec, &varying->size, 3);
        util_codec_constant(codec, 0, 3);
        util_codec_number(codec, &varying->source.number, 4);
        util_codec_constant(codec, 0, 2);
        util_codec_number(codec, &varying->source.swizzle, 2);
        util_codec_number(codec, &varying->index, 6);
    }
    util_codec_number(codec, &varying->destination, 4);
    util_codec_number(codec, &varying->mask, 4);
    util_codec_constant(codec, 0, 2);
}

static void code_sampler(struct util_codec *codec, struct ppir_sampler *sampler)
{
    code_scalar(codec, &sampler->lod);
    code_scalar(codec, &sampler->offset);
    util_codec_constant(codec, 0, 5);
    util_codec_flag(codec, &sampler->explicit_lod);
    util_codec_flag(codec, &sampler->has_lod);
    util_codec_constant(codec, 0, 5);
    code_choice(codec, &sampler->cube, CUBE_SAMPLER, 5);
    util_codec_flag(codec, &sampler->has_offset);
    util_codec_number(codec, &sampler->index, 12);
    util_codec_constant(codec, SAMPLER_UNKNOWN, 20);
}

static void code_access(struct util_codec *codec, struct ppir_access *access, bool stores)
{
    code_choice(codec, &access->temporary, TEMPORARY_MEMORY, 2);
    util_codec_constant(codec, 0, 2);
    if (stores)
        code_scalar(codec, &access->value);
    else
        util_codec_constant(codec, 0, 6);
    code_size(codec, &access->size, 2);
    util_codec_constant(codec, 0, 6);
    code_scalar(codec, &access->offset);
    util_codec_flag(codec, &access->has_offset);
    util_codec_signed(codec, &access->index, 16);
    if (stores && !access->temporary)
        util_codec_fail(codec, "only temporaries can be stored");
}

static void code_opcode(struct util_codec *codec, enum ppir_opcode *opcode, enum ppir_slot slot)
{
    unsigned unit = (slot - PPIR_SLOT_VECTOR_MULTIPLY) / 2;
    uint32_t number =
        *opcode < PPIR_OPCODE_COUNT ? ppir_opcodes[*opcode].numbers[unit] : PPIR_NO_NUMBER;
    if (!codec->input && number == PPIR_NO_NUMBER)
        util_codec_fail(codec, "the unit has no such opcode");
    util_codec_number(codec, &number, slot == PPIR_SLOT_COMBINE ? 4 : 5);
    for (*opcode = 0; *opcode < PPIR_OPCODE_COUNT; ++*opcode)
        if (ppir_opcodes[*opcode].numbers[unit] == number)
            break;
    if (*opcode == PPIR_OPCODE_COUNT ||
        (slot == PPIR_SLOT_SCALAR_ADD && (*opcode == PPIR_SUM3 || *opcode == PPIR_SUM4)))
        util_codec_fail(codec, "the unit has no such opcode");
}

static void code_scalar_destination(struct util_codec *codec, struct ppir_alu *alu, bool optional)
{
    uint32_t component = alu->mask ? (uint32_t)__builtin_ctz(alu->mask) : 0;
    bool writes = !optional || alu->mask;
    util_codec_number(codec, &component, 2);
    util_codec_number(codec, &alu->destination, 4);
    if (optional)
        util_codec_flag(codec, &writes);
    if (codec->input)
        alu->mask = (uint32_t)writes << component;
    if (alu->mask != (uint32_t)writes << component || (component && !writes))
        util_codec_fail(codec, "a scalar unit writes one component");
}

static void code_alu(struct util_codec *codec, struct ppir_alu *alu, enum ppir_slot slot)
{
    bool vector = ppir_slot_is_vector(slot);
    for (unsigned i = 0; i < 2; i++) {
        if (vector) {
            util_codec_number(codec, &alu->sources[i].number, 4);
            util_codec_number(codec, &alu->sources[i].swizzle, 8);
        } else {
            code_scalar(codec, &alu->sources[i]);
        }
        code_modifiers(codec, &alu->sources[i]);
    }
    if (vector) {
        util_codec_number(codec, &alu->destination, 4);
        util_codec_number(codec, &alu->mask, 4);
    } else {
        code_scalar_destination(codec, alu, true);
    }
    util_codec_number(codec, &alu->modifier, 2);
    code_opcode(codec, &alu->opcode, slot);
    if (slot >= PPIR_SLOT_VECTOR_ADD)
        util_codec_flag(codec, &alu->chained);
}

/* The forms with a second source, for arc tangents and scaled vectors, are not described. */
static void code_combine(struct util_codec *codec, struct ppir_alu *alu)
{
    util_codec_constant(codec, 0, 2);
    code_opcode(codec, &alu->opcode, PPIR_SLOT_COMBINE);
    util_codec_constant(codec, 0, 8);
    code_modifiers(codec, &alu->sources[0]);
    code_scalar(codec, &alu->sources[0]);
    util_codec_number(codec, &alu->modifier, 2);
    code_scalar_destination(codec, alu, false);
}

static void code_branch(struct util_codec *codec, struct ppir_branch *branch)
{
    code_choice(codec, &branch->discard, DISCARD_KIND, 4);
    if (branch->discard) {
        util_codec_constant(codec, DISCARD_UNKNOWN, 28);
        util_codec_constant(codec, 0, 32);
        util_codec_constant(codec, 0, 9);
        return;
    }
    code_scalar(codec, &branch->sources[1]);
    code_scalar(codec, &branch->sources[0]);
    util_codec_flag(codec, &branch->greater);
    util_codec_flag(codec, &branch->equal);
    util_codec_flag(codec, &branch->less);
    util_codec_constant(codec, 0, 22);
    util_codec_signed(codec, &branch->offset, 27);
    util_codec_number(codec, &branch->target_length, 5);
}

static void code_slot(struct util_codec *codec, struct ppir_instruction *instruction,
                      enum ppir_slot slot)
{
    if (slot == PPIR_SLOT_VARYING)
        code_varying(codec, &instruction->varying);
    else if (slot == PPIR_SLOT_SAMPLER)
        code_sampler(codec, &instruction->sampler);
    else if (slot == PPIR_SLOT_LOAD)
        code_access(codec, &instruction->load, false);
    else if (slot < PPIR_SLOT_COMBINE)
        code_alu(codec, &instruction->alus[slot - PPIR_SLOT_VECTOR_MULTIPLY], slot);
    else if (slot == PPIR_SLOT_COMBINE)
        code_combine(codec, &instruction->alus[PPIR_ALUS - 1]);
    else if (slot == PPIR_SLOT_STORE)
        code_access(codec, &instruction->store, true);
    else if (slot == PPIR_SLOT_BRANCH)
        code_branch(codec, &instruction->branch);
    else
        for (unsigned i = 0; i < 4; i++)
            util_codec_number(codec, &instruction->constants[slot - PPIR_SLOT_CONSTANT_0][i], 16);
}

static const char *code(struct util_codec *codec, struct ppir_instruction *instruction, size_t room)
{
    uint32_t length = ppir_length(instruction->slots);
    util_codec_number(codec, &length, 5);
    util_codec_flag(codec, &instruction->stop);
    util_codec_flag(codec, &instruction->sync);
    util_codec_number(codec, &instruction->slots, PPIR_SLOT_COUNT);
    util_codec_number(codec, &instruction->next_length, 6);
    util_codec_flag(codec, &instruction->prefetch);
    util_codec_constant(codec, 0, 6);
    if (length != ppir_length(instruction->slots))
        util_codec_fail(codec, "the length is not that of the slots");
    if (length > room)
        util_codec_fail(codec, "the instruction is cut short");
    if (codec->error)
        return codec->error;
    util_for_each_bit (slot, instruction->slots)
        code_slot(codec, instruction, slot);
    if (codec->position % 32)
        util_codec_constant(codec, 0, 32 - codec->position % 32);
    return codec->error;
}

const char *ppir_encode(const struct ppir_instruction *instruction, uint32_t words[PPIR_MAX_WORDS])
{
    struct ppir_instruction copy = *instruction;
    memset(words, 0, PPIR_MAX_WORDS * sizeof(*words));
    return code(&(struct util_codec){.output = words}, &copy, PPIR_MAX_WORDS);
}

const char *ppir_decode(const uint32_t *words, size_t count, struct ppir_instruction *instruction)
{
    *instruction = (struct ppir_instruction){0};
    return count ? code(&(struct util_codec){.input = words}, instruction, count)
                 : "the instruction is cut short";
}

bool ppir_falls_through(const struct ppir_instruction *instruction)
{
    const struct ppir_branch *branch = &instruction->branch;
    bool leaves = branch->discard || (branch->less && branch->equal && branch->greater);
    return !instruction->stop && !(ppir_has(instruction, PPIR_SLOT_BRANCH) && leaves);
}

size_t ppir_program_length(const uint32_t *words, size_t count)
{
    int64_t position = 0, furthest = 0;
    while (position <= furthest) {
        struct ppir_instruction instruction;
        if (ppir_decode(words + position, count - position, &instruction))
            return UTIL_MIN((size_t)position + 1, count);
        furthest = UTIL_MAX(furthest, position + instruction.branch.offset);
        position += ppir_length(instruction.slots);
        if (ppir_falls_through(&instruction))
            furthest = UTIL_MAX(furthest, position);
    }
    return position;
}
