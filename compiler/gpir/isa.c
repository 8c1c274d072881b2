/* The layout of an instruction, from its lowest bit. The facts are those of Mesa's lima driver. */
#include "compiler/gpir/isa.h"

#include "util/field.h"

#include <string.h>

#define MODE_TEMPORARY 12
#define MODE_BRANCH 13
#define HALF_PROGRAM (GPIR_MAX_INSTRUCTIONS / 2)

const struct gpir_opcode_info gpir_opcodes[GPIR_OPCODE_COUNT] = {
#define GPIR_OPCODE(unit, name, text, number, sources) {text, GPIR_##unit, number, sources},
#include "compiler/gpir/opcodes.def"
};

struct gpir_instruction gpir_nop(void)
{
    struct gpir_instruction nop = {
        .opcodes = {GPIR_ADD, GPIR_MUL, GPIR_PASS, GPIR_IDLE},
        .uniform_offset = GPIR_NO_OFFSET,
        .stored = {GPIR_NO_UNIT, GPIR_NO_UNIT, GPIR_NO_UNIT, GPIR_NO_UNIT},
    };
    for (unsigned unit = 0; unit < GPIR_NO_UNIT; unit++)
        nop.sources[unit][0] = nop.sources[unit][1] = GPIR_UNUSED;
    return nop;
}

enum gpir_opcode gpir_unit_opcode(const struct gpir_instruction *instruction, enum gpir_unit unit)
{
    enum gpir_opcode opcode = instruction->opcodes[unit / 2];
    return unit == GPIR_MUL_1 && opcode == GPIR_COMPLEX2 ? GPIR_MUL : opcode;
}

unsigned gpir_unit_sources(const struct gpir_instruction *instruction, enum gpir_unit unit,
                           enum gpir_source sources[4])
{
    if (unit >= GPIR_NO_UNIT || instruction->sources[unit][0] == GPIR_UNUSED)
        return 0;
    unsigned count = gpir_opcodes[gpir_unit_opcode(instruction, unit)].sources;
    if (count > 2 && unit != GPIR_MUL_0)
        return 0;
    for (unsigned i = 0; i < count; i++)
        sources[i] = instruction->sources[unit + i / 2][i % 2];
    return count;
}

static void code_opcode(struct util_codec *codec, struct gpir_instruction *instruction,
                        enum gpir_unit_kind kind)
{
    enum gpir_opcode *opcode = &instruction->opcodes[kind];
    bool known = *opcode < GPIR_OPCODE_COUNT && gpir_opcodes[*opcode].kind == kind;
    uint32_t number = known ? gpir_opcodes[*opcode].number : 0;
    util_codec_number(codec, &number, kind == GPIR_COMPLEX ? 4 : 3);
    if (codec->input) {
        known = false;
        for (unsigned i = 0; i < GPIR_OPCODE_COUNT && !known; i++) {
            known = gpir_opcodes[i].kind == kind && gpir_opcodes[i].number == number;
            *opcode = i;
        }
    }
    if (!known)
        util_codec_fail(codec, "the unit has no such opcode");
}

static void code_source(struct util_codec *codec, enum gpir_source *source)
{
    util_codec_number(codec, source, 5);
    if (*source >= GPIR_SECOND_LOAD + 4 && *source < GPIR_UNIFORM)
        util_codec_fail(codec, "an unknown source");
}

static void code_pair(struct util_codec *codec, struct gpir_instruction *instruction,
                      enum gpir_unit first)
{
    for (unsigned i = 0; i < 4; i++)
        code_source(codec, &instruction->sources[first + i / 2][i % 2]);
    for (unsigned i = 0; i < 4; i++) {
        bool *negate = &instruction->negate[first + i / 2][i % 2];
        if (first == GPIR_ADD_0 || i % 2)
            util_codec_flag(codec, negate);
        else if (*negate)
            util_codec_fail(codec, "a multiplier cannot negate its first source");
    }
}

static const char *code(struct util_codec *codec, struct gpir_instruction *instruction)
{
    struct gpir_store *stores = instruction->stores;
    bool low_target = instruction->branches && instruction->target < HALF_PROGRAM;
    uint32_t target = instruction->target - (instruction->branches && !low_target) * HALF_PROGRAM;

    code_pair(codec, instruction, GPIR_MUL_0);
    code_pair(codec, instruction, GPIR_ADD_0);
    util_codec_number(codec, &instruction->uniform, 9);
    util_codec_number(codec, &instruction->uniform_offset, 3);
    util_codec_number(codec, &instruction->first_load, 4);
    util_codec_flag(codec, &instruction->loads_attribute);
    util_codec_number(codec, &instruction->second_load, 4);
    util_codec_flag(codec, &stores[0].temporary);
    util_codec_flag(codec, &stores[1].temporary);
    util_codec_flag(codec, &instruction->branches);
    util_codec_flag(codec, &low_target);
    for (unsigned i = 0; i < 4; i++)
        util_codec_number(codec, &instruction->stored[i], 3);
    code_opcode(codec, instruction, GPIR_ADDER);
    code_opcode(codec, instruction, GPIR_COMPLEX);
    for (unsigned i = 0; i < 2; i++) {
        util_codec_number(codec, &stores[i].index, 4);
        util_codec_flag(codec, &stores[i].varying);
    }
    code_opcode(codec, instruction, GPIR_MULTIPLIER);
    code_opcode(codec, instruction, GPIR_PASSER);
    code_source(codec, &instruction->sources[GPIR_COMPLEX_UNIT][0]);
    code_source(codec, &instruction->sources[GPIR_PASS_UNIT][0]);
    bool temporary = stores[0].temporary || stores[1].temporary;
    util_codec_constant(codec, instruction->branches ? MODE_BRANCH : temporary * MODE_TEMPORARY, 4);
    util_codec_number(codec, &target, 8);

    if (!instruction->branches && (low_target || target))
        util_codec_fail(codec, "there is a target but no branch");
    instruction->target = target + (instruction->branches && !low_target) * HALF_PROGRAM;
    return codec->error;
}

const char *gpir_encode(const struct gpir_instruction *instruction, uint32_t words[GPIR_WORDS])
{
    struct gpir_instruction copy = *instruction;
    memset(words, 0, GPIR_WORDS * sizeof(*words));
    return code(&(struct util_codec){.output = words}, &copy);
}

const char *gpir_decode(const uint32_t words[GPIR_WORDS], struct gpir_instruction *instruction)
{
    *instruction = gpir_nop();
    return code(&(struct util_codec){.input = words}, instruction);
}
