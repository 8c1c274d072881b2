/* Prints methods with their fields, and the programs of each draw. */
#include "tools/vgpu/tesla/draw.h"

const char *const tesla_method_names[NOUVEAU_METHOD_COUNT] = {
#define METHOD(engine, name, ...) #engine "_" #name,
#define FIELD(...)
#include "drm/nouveau/methods.def"
#undef METHOD
#undef FIELD
};

static const char *const field_names[] = {
#define METHOD(...)
#define FIELD(engine, method, name, ...) #name,
#include "drm/nouveau/methods.def"
};

void tesla_print_method(const struct tesla *gpu, uint32_t value)
{
    const struct tesla_slot *slot = gpu->slot;
    const uint32_t words[2] = {value};
    fprintf(gpu->output, "  %s", tesla_method_names[slot->method]);
    if (nouveau_methods[slot->method].count > 1)
        fprintf(gpu->output, "[%u]", slot->index);
    fprintf(gpu->output, " = 0x%x", value);
    for (unsigned field = 0; field < UTIL_COUNT(field_names); field++)
        if (nouveau_field_owners[field] == slot->method && nouveau_unpack(field, words))
            fprintf(gpu->output, " %s=%u", field_names[field], nouveau_unpack(field, words));
    fputc('\n', gpu->output);
}

void tesla_print_program(struct tesla *gpu, enum tesla_stage stage)
{
    struct tesla_program *program = &tesla_draw_state(gpu)->vertex_program;
    tesla_open_program(gpu, program, stage);
    fprintf(gpu->output, "    %s program:\n", stage == TESLA_VERTEX ? "vertex" : "fragment");
    /* Code has no length. It ends at an exit that nothing jumps past. */
    for (uint32_t position = program->start, furthest = 0;;) {
        const struct tesla_operation *operation = tesla_fetch(gpu, program, position);
        const struct nv50_instruction *instruction = &operation->instruction;
        struct util_text text = {0};
        nv50_print(&text, instruction);
        fprintf(gpu->output, "      %05x: %s\n", position, util_text_string(&text));
        util_text_finish(&text);
        furthest = UTIL_MAX(furthest, instruction->parts[NV50_TARGET]);
        bool returns =
            instruction->opcode == NV50_RETURN && instruction->parts[NV50_CONDITION] == NV50_ALWAYS;
        if ((instruction->parts[NV50_EXIT] || returns) && position >= furthest)
            break;
        position += 4 * nv50_word_count(operation->words[0]);
    }
    gpu->operation = NULL;
}
