/* The loader maps a good object, and refuses a damaged one without touching memory outside it. */
#include "tests/llvm/harness.h"

#include "compiler/llvm/relocate.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct util_text object;

/* The constant vector needs a relocation. */
static int compile(UTIL_UNUSED void **state)
{
    struct ir_shader *shader = harness_parse(
        "", "%zero = int constant 0\n%lane = int lane\nstore_lanes %out, %zero, %lane", 4);
    harness_compile(shader, harness_forms(), &object, NULL);
    ir_shader_destroy(shader);
    return 0;
}

static int finish(UTIL_UNUSED void **state)
{
    util_text_finish(&object);
    return 0;
}

static char *copy(size_t size)
{
    char *data = malloc(size + !size);
    assert_non_null(data);
    return memcpy(data, object.data, size);
}

static ElfW(Shdr) * find_section(char *data, uint32_t type)
{
    ElfW(Shdr) *section = (ElfW(Shdr) *)(data + ((ElfW(Ehdr) *)data)->e_shoff);
    while (section->sh_type != type)
        section++;
    return section;
}

UTIL_UNUSED static void *contents(char *data, uint32_t type)
{
    return data + find_section(data, type)->sh_offset;
}

static void assert_refused(char *data, size_t size, const char *cause)
{
    struct llvm_code code;
    struct util_error error;
    assert_false(llvm_code_load(&code, data, size, &error));
    assert_int_equal(error.status, UTIL_INVALID);
    if (!strstr(error.message, cause))
        fail_msg("\"%s\" does not say \"%s\"", error.message, cause);
    assert_null(code.memory);
    free(data);
}

static void test_code_runs_and_is_not_writable(UTIL_UNUSED void **state)
{
    struct llvm_code code;
    uint32_t out[4] = {0};
    assert_true(llvm_code_load(&code, object.data, object.length, NULL));
    assert_true(code.entry(NULL, out, NULL));
    assert_memory_equal(out, ((uint32_t[]){0, 1, 2, 3}), sizeof(out));

    FILE *maps = fopen("/proc/self/maps", "re");
    assert_non_null(maps);
    char line[512];
    bool found = false;
    while (!found && fgets(line, sizeof(line), maps)) {
        char *rest;
        uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        found = start <= (uintptr_t)code.memory && (uintptr_t)code.memory < end;
        if (found)
            assert_memory_equal(rest, " r-xp", 5);
    }
    fclose(maps);
    assert_true(found);
    llvm_code_unload(&code);
}

static void test_every_truncation_is_refused(UTIL_UNUSED void **state)
{
    for (size_t size = 0; size < object.length; size++)
        assert_refused(copy(size), size, "cut short");
}

#define DAMAGE(change, cause)                                                                      \
    do {                                                                                           \
        char *data = copy(object.length);                                                          \
        change;                                                                                    \
        assert_refused(data, object.length, cause);                                                \
    } while (0)

static void test_damage_is_named(UTIL_UNUSED void **state)
{
    DAMAGE(data[1] = 'X', "not relocatable");
    DAMAGE(((ElfW(Ehdr) *)data)->e_machine = EM_MIPS, "another processor");
    DAMAGE(((ElfW(Ehdr) *)data)->e_shnum = 1000, "table of sections");
    DAMAGE(find_section(data, SHT_PROGBITS)->sh_size = UINTPTR_MAX, "cut short");
    DAMAGE(find_section(data, SHT_PROGBITS)->sh_flags |= SHF_WRITE, "writable");
    DAMAGE(find_section(data, SHT_PROGBITS)->sh_addralign = 1u << 30, "alignment");
    DAMAGE(find_section(data, SHT_PROGBITS)->sh_flags = SHF_ALLOC, "entry point");
    DAMAGE(find_section(data, SHT_SYMTAB)->sh_type = SHT_NULL, "no code");
    DAMAGE(find_section(data, LLVM_ELF_TABLE)->sh_info = 99, "not loaded");
#ifndef __arm__ /* where constants lie among the instructions */
    DAMAGE(((Elf64_Rela *)contents(data, SHT_RELA))->r_offset = 1 << 20, "out of range");
    DAMAGE(((Elf64_Rela *)contents(data, SHT_RELA))->r_addend = INT64_MAX, "out of range");
    DAMAGE(((Elf64_Rela *)contents(data, SHT_RELA))->r_info += 50, "unknown relocation");
    DAMAGE(((Elf64_Rela *)contents(data, SHT_RELA))->r_info = ELF64_R_INFO(0, 1), "outside itself");
    DAMAGE(((Elf64_Rela *)contents(data, SHT_RELA))->r_info = ELF64_R_INFO(99, 1),
           "symbol that it lacks");
#endif
}

static void test_random_damage_keeps_the_entry_inside(UTIL_UNUSED void **state)
{
    uint64_t seed = 1;
    unsigned refused = 0;
    for (unsigned round = 0; round < 20000; round++) {
        char *data = copy(object.length);
        for (unsigned i = 0; i <= round % 4; i++)
            data[harness_random(&seed) % object.length] = (char)harness_random(&seed);
        struct llvm_code code;
        if (llvm_code_load(&code, data, object.length, NULL)) {
            uintptr_t start = (uintptr_t)code.memory;
            assert_in_range((uintptr_t)code.entry, start, start + code.size - code.entry_bytes);
            llvm_code_unload(&code);
        } else {
            refused++;
        }
        free(data);
    }
    assert_in_range(refused, 1000, 19000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_code_runs_and_is_not_writable),
        cmocka_unit_test(test_every_truncation_is_refused),
        cmocka_unit_test(test_damage_is_named),
        cmocka_unit_test(test_random_damage_keeps_the_entry_inside),
    };
    return cmocka_run_group_tests(tests, compile, finish);
}
