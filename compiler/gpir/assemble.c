/* Encodes the table, and says what the driver must know of it. */
#include "compiler/backend/mali.h"
#include "compiler/gpir/table.h"

/* The hardware fetches attributes from the first, without gaps. */
static void number_attributes(struct gpir_table *table, struct compiler_mali_code *code)
{
    uint32_t locations = 0;
    for (unsigned time = 0; time < table->marks.length; time++) {
        const struct gpir_instruction *instruction = &gpir_word_at(table, time)->code;
        if (instruction->loads_attribute) {
            locations |= 1u << instruction->first_load;
            code->vertex.prefetch = time;
        }
    }
    util_for_each_bit (location, locations)
        code->vertex.attributes[code->vertex.attribute_count++] = location;
    for (unsigned time = 0; time < table->marks.length; time++) {
        struct gpir_instruction *instruction = &table->words[time]->code;
        if (instruction->loads_attribute)
            instruction->first_load =
                __builtin_popcount(locations & ((1u << instruction->first_load) - 1));
    }
}

static uint32_t registers_stored(const struct gpir_instruction *instruction)
{
    uint32_t registers = 0;
    for (unsigned i = 0; i < 4; i++) {
        const struct gpir_store *store = &instruction->stores[i / 2];
        if (instruction->stored[i] != GPIR_NO_UNIT && !store->varying && !store->temporary)
            registers |= 1u << store->index;
    }
    return registers;
}

void gpir_assemble(struct gpir_table *table, struct backend_mali_code *result)
{
    const struct gpir_program *program = table->program;
    struct compiler_mali_code *code = &result->public;
    number_attributes(table, code);

    code->instructions = table->marks.length;
    code->word_count = GPIR_WORDS * code->instructions;
    uint32_t *words = UTIL_NEW_ARRAY(result->arena, uint32_t, code->word_count), registers = 0;
    for (size_t time = 0; time < code->instructions; time++) {
        const char *error = gpir_encode(&table->words[time]->code, words + GPIR_WORDS * time);
        if (error)
            util_fail(UTIL_INTERNAL, "vertex instruction %zu: %s", time, error);
        registers |= registers_stored(&table->words[time]->code);
    }
    code->words = words;
    code->registers = __builtin_popcount(registers);
    code->spills = program->spills;
    code->constant_count = UTIL_DIVIDE_UP(gpir_constant_words(program), 4);
    code->vertex.position = code->varyings.count;
    code->vertex.point_size =
        program->has_point_size ? code->varyings.count + 1 : COMPILER_MALI_NONE;
    code->vertex.output_count = code->varyings.count + 1 + program->has_point_size;
}
