/* Prints methods with their fields, and the programs of each draw. */
#include "tools/vgpu/tesla/draw.h"

const char *const tesla_method_names[NOUVEAU_METHOD_COUNT] = {
#define METHOD(engine, name, ...) #engine "_" #name,
#define FIELD(...)
#include "drm/nouveau/methods.def"
#undef METHOD
#undef FIELD
};

const char *const tesla_field_names[NOUVEAU_FIELD_COUNT] = {
#define METHOD(...)
#define FIELD(engine, method, name, ...) #name,
#define BITS(record, name, ...) #name,
#include "drm/nouveau/methods.def"

#include "drm/nouveau/descriptors.def"
};

const char *const tesla_stage_names[TESLA_STAGES] = {"vertex", "geometry", "fragment", "compute"};

void tesla_print_method(const struct tesla *gpu, uint32_t value)
{
    const struct tesla_slot *slot = gpu->slot;
    const uint32_t words[2] = {value};
    fprintf(gpu->output, "  %s", tesla_method_names[slot->method]);
    if (nouveau_methods[slot->method].count > 1)
        fprintf(gpu->output, "[%u]", slot->index);
    fprintf(gpu->output, " = 0x%x", value);
    for (unsigned field = 0; field < NOUVEAU_FIELD_COUNT; field++)
        if (nouveau_field_owners[field] == slot->method && nouveau_unpack(field, words))
            fprintf(gpu->output, " %s=%u", tesla_field_names[field], nouveau_unpack(field, words));
    fputc('\n', gpu->output);
}

static struct vgpu_shader read_program(struct tesla *gpu, enum tesla_stage stage)
{
    struct tesla_program *program = &tesla_draw_state(gpu)->programs[stage];
    tesla_open_program(gpu, program, stage);
    struct vgpu_shader shader = {.stage = tesla_stage_names[stage],
                                 .registers = (float)program->register_count};
    /* Code has no length. It ends at an exit that nothing jumps past. */
    for (uint32_t position = program->start, furthest = 0;;) {
        const struct tesla_operation *operation = tesla_fetch(gpu, program, position);
        const struct nv50_instruction *instruction = &operation->instruction;
        util_text_printf(&shader.listing, "      %05x: ", position);
        nv50_print(&shader.listing, instruction);
        util_text_append(&shader.listing, "\n", 1);
        shader.instructions++;
        shader.spills += instruction->opcode == NV50_STORE_LOCAL;
        shader.bytes += 4 * nv50_word_count(operation->words[0]);
        furthest = UTIL_MAX(furthest, instruction->parts[NV50_TARGET]);
        bool returns =
            instruction->opcode == NV50_RETURN && instruction->parts[NV50_CONDITION] == NV50_ALWAYS;
        if ((instruction->parts[NV50_EXIT] || returns) && position >= furthest)
            break;
        position = program->start + shader.bytes;
    }
    gpu->operation = NULL;
    return shader;
}

void tesla_print_program(struct tesla *gpu, enum tesla_stage stage)
{
    struct vgpu_shader shader = read_program(gpu, stage);
    fprintf(gpu->output, "    %s program:\n%s", shader.stage, util_text_string(&shader.listing));
    util_text_finish(&shader.listing);
}

void tesla_list_program(struct tesla *gpu, enum tesla_stage stage)
{
    struct vgpu_shader shader = read_program(gpu, stage);
    vgpu_list_shader(gpu->job, &shader);
}
