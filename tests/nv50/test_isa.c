/* The description of Tesla's instructions, and its tiled layout. */
#include "compiler/nv50/isa.h"
#include "drm/nouveau/description.h"

#include <setjmp.h>

#include <cmocka.h>

/* The last instruction of Mesa's hand-written program for blits: output 4 from input 4. */
static void a_known_instruction(void **state UTIL_UNUSED)
{
    struct nv50_instruction move = nv50_instruction(NV50_MOVE, NV50_LONG);
    move.parts[NV50_DEST] = move.parts[NV50_A] = 4;
    move.parts[NV50_DEST_IS_OUTPUT] = move.parts[NV50_A_IS_INPUT] = true;
    move.parts[NV50_WIDE] = move.parts[NV50_EXIT] = true;
    uint32_t words[2];
    assert_true(nv50_encode(&move, words));
    assert_int_equal(words[0], 0x10000811);
    assert_int_equal(words[1], 0x0423c789);
    struct util_text text = {0};
    nv50_print(&text, &move);
    assert_string_equal(util_text_string(&text), "mov out4, in4 EXIT");
    util_text_finish(&text);
}

static void what_does_not_fit_is_refused(void **state UTIL_UNUSED)
{
    struct nv50_instruction add = nv50_instruction(NV50_FLOAT_ADD, NV50_SHORT);
    uint32_t words[2];
    add.parts[NV50_DEST] = 63;
    assert_true(nv50_encode(&add, words));
    add.parts[NV50_DEST] = 64;
    assert_false(nv50_encode(&add, words));
    add.size = NV50_LONG;
    assert_true(nv50_encode(&add, words));
    add.parts[NV50_ABSOLUTE_A] = true;
    assert_false(nv50_encode(&add, words));
}

static uint32_t next_random(uint64_t *seed)
{
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    return *seed >> 32;
}

static void decoding_loses_nothing(void **state UTIL_UNUSED)
{
    uint64_t seed = 1;
    unsigned decoded = 0;
    for (unsigned i = 0; i < 20000; i++) {
        uint32_t words[2] = {next_random(&seed), next_random(&seed)}, again[2];
        words[1] &= next_random(&seed);
        struct nv50_instruction instruction;
        if (!nv50_decode(words, &instruction))
            continue;
        decoded++;
        assert_true(nv50_encode(&instruction, again));
        assert_memory_equal(words, again, sizeof(*words) * nv50_word_count(words[0]));
    }
    assert_in_range(decoded, 200, 19000);
}

/* Blocks of 8 rows and 2 slices take 1024 bytes, and this surface has 3 by 2 of them in a layer. */
static void tiled_offsets(void **state UTIL_UNUSED)
{
    struct nouveau_block block = {3, 1};
    assert_int_equal(nouveau_tiled_offset(block, 130, 9, 5, 7, 1), 512 + 7 * 64 + 5);
    assert_int_equal(nouveau_tiled_offset(block, 130, 9, 129, 8, 2), (6 + 3 + 2) * 1024 + 1);
    assert_int_equal(nouveau_tiled_size(block, 130, 9, 3), 12 * 1024);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_known_instruction),
        cmocka_unit_test(what_does_not_fit_is_refused),
        cmocka_unit_test(decoding_loses_nothing),
        cmocka_unit_test(tiled_offsets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
