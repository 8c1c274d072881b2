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
        vgpu_watch(gpu->job);
        const struct tesla_operation *operation = tesla_fetch(gpu, program, position);
        const struct nv50_instruction *instruction = &operation->instruction;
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
    /* Only now, since a violation above would leave the text behind. */
    for (uint32_t offset = 0; offset < shader.bytes;) {
        const struct tesla_operation *operation =
            tesla_fetch(gpu, program, program->start + offset);
        util_text_printf(&shader.listing, "      %05x: ", program->start + offset);
        nv50_print(&shader.listing, &operation->instruction);
        util_text_append(&shader.listing, "\n", 1);
        offset += 4 * nv50_word_count(operation->words[0]);
    }
    gpu->operation = NULL;
    return shader;
}

static void print_descriptor(const struct tesla *gpu, enum tesla_stage stage, bool is_texture,
                             unsigned unit, uint32_t entry)
{
    uint32_t words[NOUVEAU_DESCRIPTOR_WORDS + 1] = {0};
    size_t size = NOUVEAU_DESCRIPTOR_WORDS * sizeof(*words);
    uint64_t table =
        tesla_address(gpu, is_texture ? NOUVEAU_3D_TIC_ADDRESS : NOUVEAU_3D_TSC_ADDRESS);
    /* What is bound and not used need not be in the submit. */
    if (!vgpu_binding_at(gpu->job, table + entry * size))
        return;
    memcpy(words, vgpu_memory(gpu->job, table + entry * size, size, VGPU_READ, "descriptor"), size);
    for (unsigned i = 0; i < NOUVEAU_DESCRIPTOR_WORDS; i++) {
        fprintf(gpu->output, "  %s_%s_%u[%u] = 0x%x", is_texture ? "TIC" : "TSC",
                tesla_stage_names[stage], unit, i, words[i]);
        tesla_for_descriptor_fields (field, is_texture)
            if (nouveau_fields[field].low / 32 == i && nouveau_unpack(field, words))
                fprintf(gpu->output, " %s=%u", tesla_field_names[field],
                        nouveau_unpack(field, words));
        fputc('\n', gpu->output);
    }
}

void tesla_print_program(struct tesla *gpu, enum tesla_stage stage)
{
    const uint32_t *textures = gpu->channel->textures[tesla_bindings_of(stage)];
    const uint32_t *samplers = gpu->channel->samplers[tesla_bindings_of(stage)];
    for (unsigned unit = 0; unit < TESLA_TEXTURES; unit++) {
        if (textures[unit])
            print_descriptor(gpu, stage, true, unit, textures[unit] - 1);
        if (unit < TESLA_SAMPLERS && samplers[unit])
            print_descriptor(gpu, stage, false, unit, samplers[unit] - 1);
    }
    struct vgpu_shader shader = read_program(gpu, stage);
    fprintf(gpu->output, "    %s program:\n%s", shader.stage, util_text_string(&shader.listing));
    util_text_finish(&shader.listing);
}

void tesla_list_program(struct tesla *gpu, enum tesla_stage stage)
{
    struct vgpu_shader shader = read_program(gpu, stage);
    vgpu_list_shader(gpu->job, &shader);
}
