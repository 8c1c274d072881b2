/* The descriptions of the Mali's two instruction sets. */
#include "compiler/gpir/isa.h"
#include "compiler/ppir/isa.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

#define ROUNDS 200000

static uint32_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return *seed >> 32;
}

static void expect_text(struct util_text *text, const char *expected)
{
    assert_string_equal(util_text_string(text), expected);
    util_text_finish(text);
}

/* Mesa's program for reloading a tile, as a capture of it shows. */
static const uint32_t reload[] = {0x000005e6, 0xf1003c20, 0, 0x39001000, 0x00000e4e, 0x000007cf};

static void a_known_fragment_program_decodes(void **state UTIL_UNUSED)
{
    struct util_text text = {0};
    struct ppir_instruction instruction;
    assert_int_equal(ppir_program_length(reload, UTIL_COUNT(reload)), UTIL_COUNT(reload));
    ppir_disassemble(&text, reload, UTIL_COUNT(reload));
    expect_text(&text, "   0: varying $1 0.xy; texture 0; mov.vmul $0 ^sampler; sync; stop\n");
    assert_string_equal(ppir_decode(reload, UTIL_COUNT(reload) - 1, &instruction),
                        "the instruction is cut short");
}

/* Walks from one instruction that decodes to another, a bit at a time. */
static void fragment_instructions_encode_to_themselves(void **state UTIL_UNUSED)
{
    struct ppir_instruction instruction = {
        .slots = (1u << PPIR_SLOT_COUNT) - 1,
        .varying.size = 4,
        .load.size = 4,
        .store = {.temporary = true, .size = 4},
        .alus[PPIR_ALUS - 1].mask = 1,
    };
    uint32_t words[PPIR_MAX_WORDS], again[PPIR_MAX_WORDS], accepted = 0;
    uint64_t seed = 1;
    assert_null(ppir_encode(&instruction, words));
    assert_int_equal(ppir_length(instruction.slots), PPIR_MAX_WORDS);
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint32_t bit = next_random(&seed) % (32 * PPIR_MAX_WORDS);
        words[bit / 32] ^= 1u << bit % 32;
        if (ppir_decode(words, PPIR_MAX_WORDS, &instruction) ||
            ppir_length(instruction.slots) != PPIR_MAX_WORDS) {
            words[bit / 32] ^= 1u << bit % 32;
            continue;
        }
        accepted++;
        assert_null(ppir_encode(&instruction, again));
        assert_memory_equal(words, again, sizeof(words));
    }
    assert_in_range(accepted, ROUNDS / 2, ROUNDS - 1);
}

static void vertex_instructions_encode_to_themselves(void **state UTIL_UNUSED)
{
    struct gpir_instruction instruction = gpir_nop();
    uint32_t words[GPIR_WORDS], again[GPIR_WORDS], accepted = 0;
    uint64_t seed = 2;
    instruction.branches = true;
    assert_null(gpir_encode(&instruction, words));
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint32_t bit = next_random(&seed) % (32 * GPIR_WORDS);
        words[bit / 32] ^= 1u << bit % 32;
        if (gpir_decode(words, &instruction)) {
            words[bit / 32] ^= 1u << bit % 32;
            continue;
        }
        accepted++;
        assert_null(gpir_encode(&instruction, again));
        assert_memory_equal(words, again, sizeof(words));
    }
    assert_in_range(accepted, ROUNDS / 2, ROUNDS - 1);
}

static void a_vertex_instruction_prints(void **state UTIL_UNUSED)
{
    struct gpir_instruction instruction = gpir_nop();
    struct util_text text = {0};
    uint32_t words[GPIR_WORDS];
    instruction.sources[GPIR_MUL_1][0] = GPIR_EARLIER + GPIR_ADD_1;
    instruction.sources[GPIR_MUL_1][1] = GPIR_UNIFORM + 2;
    instruction.negate[GPIR_MUL_1][1] = true;
    instruction.sources[GPIR_PASS_UNIT][0] = GPIR_LAST_COMPLEX;
    instruction.uniform = 303;
    instruction.stored[3] = GPIR_MUL_1;
    instruction.stores[1] = (struct gpir_store){.varying = true, .index = 5};
    instruction.branches = true;
    instruction.target = 300;
    assert_null(gpir_encode(&instruction, words));
    gpir_disassemble(&text, words, 1);
    expect_text(&text, "   0: mul.m1 ^^a1 -u303.z; mov.p ^c; out5.w = m1; branch 300\n");
}

static void what_does_not_fit_is_refused(void **state UTIL_UNUSED)
{
    struct gpir_instruction far = gpir_nop(), misplaced = gpir_nop();
    uint32_t words[PPIR_MAX_WORDS];
    far.branches = true;
    far.target = GPIR_MAX_INSTRUCTIONS;
    misplaced.opcodes[GPIR_ADDER] = GPIR_RCP;
    assert_string_equal(gpir_encode(&far, words), "a value does not fit its field");
    assert_string_equal(gpir_encode(&misplaced, words), "the unit has no such opcode");

    struct ppir_instruction pixel = {.slots = 1 << PPIR_SLOT_SCALAR_MULTIPLY, .alus[1].mask = 3};
    assert_string_equal(ppir_encode(&pixel, words), "a scalar unit writes one component");
    pixel.alus[1] = (struct ppir_alu){.opcode = PPIR_ADD};
    assert_string_equal(ppir_encode(&pixel, words), "the unit has no such opcode");
    pixel = (struct ppir_instruction){.slots = 1 << PPIR_SLOT_LOAD,
                                      .load = {.size = 4, .index = INT16_MAX + 1}};
    assert_string_equal(ppir_encode(&pixel, words), "a value does not fit its field");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_known_fragment_program_decodes),
        cmocka_unit_test(fragment_instructions_encode_to_themselves),
        cmocka_unit_test(vertex_instructions_encode_to_themselves),
        cmocka_unit_test(a_vertex_instruction_prints),
        cmocka_unit_test(what_does_not_fit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
