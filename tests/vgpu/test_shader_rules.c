/* Each rule of the Adreno's shader processor: kept, then broken. Also its half precision. */
#include "tests/vgpu/assemble.h"
#include "tests/vgpu/core.h"

#include <math.h>

static struct core_run run;
static uint64_t words[32];
static const float constants[4] = {0.1f, 2, 3, 4};

/* r0.x and r0.y are inputs, and r1.x is the output. */
static void prepare(const struct ir3_instruction *code, size_t count)
{
    assemble(words, code, count);
    run = (struct core_run){.model = "a420",
                            .stage = MSM_FRAGMENT_STAGE,
                            .code = words,
                            .code_count = count,
                            .constants = constants,
                            .constant_count = UTIL_COUNT(constants),
                            .footprint = {2, 1},
                            .lanes = 4};
    adreno_add(&run.inputs, 0);
    adreno_add(&run.inputs, 1);
    adreno_add(&run.outputs, 4);
    for (unsigned lane = 0; lane < 4; lane++)
        run.registers[0][lane].u = lane;
}

static void expect(const char *violation, const struct ir3_instruction *code, size_t count)
{
    prepare(code, count);
    expect_violation(core_execute(&run), violation);
}

static void delay_slots(void **state UTIL_UNUSED)
{
    expect(NULL, CODE(MOVE(R(2), R(0)), NOPS(3), MOVE(R(4), R(2)), END));
    expect("r0.z is read after 2 of its 3 delay slots, at fragment instruction 2 `mov.u32u32 r1.x",
           CODE(MOVE(R(2), R(0)), NOPS(2), MOVE(R(4), R(2)), END));
    expect(NULL, CODE(MOVE(R(2), R(0)), NOPS(1), {IR3_MAD_F32, R(4), {R(0), R(0), R(2)}}, END));
    expect("0 of its 1", CODE(MOVE(R(2), R(0)), {IR3_MAD_F32, R(4), {R(0), R(0), R(2)}}, END));
    expect(NULL, CODE(MOVE(R(2), R(0)), NOPS(6), {IR3_RCP, R(3), {R(2)}}, END));
    expect("5 of its 6", CODE(MOVE(R(2), R(0)), NOPS(5), {IR3_RCP, R(3), {R(2)}}, END));
    expect("p0.x is read after 3", CODE({IR3_CMPS_U, R(IR3_P0), {R(0), R(1)}}, NOPS(3),
                                        {IR3_KILL, .sources = {R(IR3_P0)}}, END));
    expect("a0.x is read after 4",
           CODE({IR3_MOV, HR(IR3_A0), {R(0)}, .type = IR3_S16, .source_type = IR3_S32}, NOPS(4),
                {IR3_ADD_F, R(4), {{.kind = IR3_RELATIVE_CONSTANT}, R(0)}}, END));
    /* A branch that no lane takes is checked too. */
    expect("1 of its 3", CODE({IR3_CMPS_U, R(IR3_P0), {R(0), R(0)}}, NOPS(6), MOVE(R(2), R(0)),
                              {IR3_BR, .sources = {R(IR3_P0)}, .offset = 2}, NOPS(3),
                              MOVE(R(4), R(2), .jump_target = true), END));
}

static void sync_flags(void **state UTIL_UNUSED)
{
    expect(NULL, CODE({IR3_RCP, R(2), {R(0)}}, MOVE(R(4), R(2), .ss = true), END));
    expect("r0.z is read without (ss)", CODE({IR3_RCP, R(2), {R(0)}}, MOVE(R(4), R(2)), END));
    expect("r0.x is written without (ss)", CODE({IR3_RCP, R(2), {R(0)}}, MOVE(R(0), R(1)), END));
    expect("ends without (ss) or (sy)", CODE({IR3_RCP, R(4), {R(0)}}, END));
    const struct ir3_instruction derive = {IR3_DSX, R(2), {R(0)}, .type = IR3_F32, .write_mask = 1};
    expect(NULL, CODE(derive, MOVE(R(4), R(2), .sy = true), END));
    expect("r0.z is read without (sy)", CODE(derive, MOVE(R(4), R(2), .ss = true), END));
    expect("r0.z is written without (sy)", CODE(derive, MOVE(R(2), R(1)), END));
}

static void varyings_and_branches(void **state UTIL_UNUSED)
{
    const struct ir3_instruction last = {IR3_BARY_F, R(4), {I(0), R(0)}, .end_input = true};
    expect(NULL, CODE(last, END));
    expect("lacks (ei)", CODE({IR3_BARY_F, R(4), {I(0), R(0)}}, END));
    expect("after (ei)", CODE(last, last, END));
    expect("does not make varying 3 flat",
           CODE({IR3_LDLV, R(2), .type = IR3_U32, .count = 1, .offset = 3}, last, END));
    expect(NULL, CODE({IR3_JUMP, .offset = 1}, {IR3_END, .jump_target = true}));
    expect("lacks (jp)", CODE({IR3_JUMP, .offset = 1}, END));
    expect("leaves the shader", CODE({IR3_JUMP, .offset = -1}, END));
    expect("has no end", CODE(NOPS(1)));
    expect("does not end", CODE({IR3_JUMP, .jump_target = true}, END));
}

static void declared_resources(void **state UTIL_UNUSED)
{
    expect("uses 3 full registers, but declares 2", CODE(MOVE(R(8), R(0)), END));
    expect("uses 2 half registers, but declares 1", CODE({IR3_ADD_F, HR(4), {R(0), R(0)}}, END));
    expect("r0.w is read, but nothing has written it", CODE(MOVE(R(4), R(3)), END));
    expect("c1.x was never loaded", CODE(MOVE(R(4), C(4)), END));
    expect("c4 is past the 4 constants declared", CODE(MOVE(R(4), C(16)), END));
    expect("a0.x points past",
           CODE({IR3_MOV, HR(IR3_A0), {R(0)}, .type = IR3_S16, .source_type = IR3_S32}, NOPS(6),
                {IR3_MOV,
                 {.kind = IR3_RELATIVE_REGISTER, .value = 5},
                 {R(0)},
                 .type = IR3_U32,
                 .source_type = IR3_U32},
                END));
    expect("shader's data at 0x00000000 is in no buffer",
           CODE({IR3_LDG, R(2), {R(0)}, .type = IR3_U32, .count = 1}, END));
    expect("wrong kind", CODE({IR3_ADD_F, R(4), {R(0), I(1)}}, END));
}

static void unknown_instructions(void **state UTIL_UNUSED)
{
    prepare(CODE({IR3_ADD_F, R(4), {R(0), R(1)}}, END));
    words[0] |= UINT64_C(8) << 53;
    expect_violation(core_execute(&run), "the opcode is unknown, at fragment instruction 0");
    prepare(CODE({IR3_ADD_F, R(4), {R(0), R(1)}}, END));
    words[0] |= 1 << 8;
    expect_violation(core_execute(&run), "bits of unknown meaning");
}

static void lanes_loop_apart_and_meet(void **state UTIL_UNUSED)
{
    expect(NULL, CODE(MOVE(R(4), I(0)), NOPS(3),
                      {IR3_CMPS_U, R(IR3_P0), {R(4), R(0)}, .jump_target = true},
                      {IR3_ADD_U, R(4), {R(4), I(1)}}, NOPS(5),
                      {IR3_BR, .sources = {R(IR3_P0)}, .offset = -3},
                      {IR3_SHL_B, R(4), {R(4), I(4)}}, END));
    for (unsigned lane = 0; lane < 4; lane++)
        assert_int_equal(run.registers[4][lane].u, 16 * (lane + 1));
}

static void half_registers_hold_fp16(void **state UTIL_UNUSED)
{
    prepare(CODE({IR3_MOV, HR(0), {R(1)}, .type = IR3_F16, .source_type = IR3_F32},
                 {IR3_MOV,
                  HR(1),
                  {R(1)},
                  .type = IR3_F16,
                  .source_type = IR3_F32,
                  .rounding = IR3_ROUND_EVEN},
                 NOPS(3), {IR3_ADD_F, R(4), {HR(0), {.kind = IR3_CONSTANT, .half = true}}}, END));
    run.registers[1][0].f = 2051; /* between 2050 and 2052, where fp16 steps by 2 */
    expect_violation(core_execute(&run), NULL);
    assert_int_equal(run.registers[ADRENO_HALF][0].u, 0x6801);
    assert_int_equal(run.registers[ADRENO_HALF + 1][0].u, 0x6802);
    assert_true(run.registers[4][0].f == 2050);
    assert_int_equal(run.registers[0][1].u, 1);
}

/* Random words that decode must print, and the encoder must give them back. */
static void words_round_trip(void **state UTIL_UNUSED)
{
    uint64_t seed = 1, again;
    unsigned decoded[8] = {0};
    for (unsigned i = 0; i < 400000; i++) {
        uint64_t word = UINT64_MAX;
        for (unsigned j = 0; j < 3; j++) {
            seed = seed * 6364136223846793005u + 1442695040888963407u;
            word &= seed ^ seed >> 29;
        }
        word = word >> 3 | (uint64_t)(i % 8) << 61;
        struct ir3_instruction in;
        struct util_text text = {0};
        if (ir3_decode(word, &in))
            continue;
        decoded[i % 8]++;
        assert_null(ir3_encode(&in, &again));
        assert_int_equal(again, word);
        ir3_print(&text, &in);
        assert_true(text.length >= 2);
        util_text_finish(&text);
    }
    for (unsigned category = 0; category < 7; category++)
        assert_true(decoded[category] > 0);
    assert_non_null(
        ir3_encode(&(struct ir3_instruction){IR3_ADD_U, R(0), {R(0), I(1024)}}, &again));
    assert_non_null(
        ir3_encode(&(struct ir3_instruction){IR3_SAM, .type = IR3_F32, .ss = true}, &again));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(delay_slots),
        cmocka_unit_test(sync_flags),
        cmocka_unit_test(varyings_and_branches),
        cmocka_unit_test(declared_resources),
        cmocka_unit_test(unknown_instructions),
        cmocka_unit_test(lanes_loop_apart_and_meet),
        cmocka_unit_test(half_registers_hold_fp16),
        cmocka_unit_test(words_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
