/* Lists what a run has exercised: methods, fields, values, formats and the parts of instructions.
 */
#include "tools/vgpu/tesla/shader.h"

/* Methods whose whole value is one of a list. */
static const uint16_t choice_methods[] = {
    NOUVEAU_2D_OPERATION,      NOUVEAU_2D_FORMAT,       NOUVEAU_3D_RT_FORMAT,
    NOUVEAU_3D_ZETA_FORMAT,    NOUVEAU_3D_COND_MODE,    NOUVEAU_3D_MULTISAMPLE_MODE,
    NOUVEAU_3D_GP_PRIMITIVE,   NOUVEAU_3D_FRONT_FACE,   NOUVEAU_3D_CULL_FACE,
    NOUVEAU_3D_POLYGON_MODE,   NOUVEAU_3D_DEPTH_FUNC,   NOUVEAU_3D_STENCIL_FUNC,
    NOUVEAU_3D_STENCIL_FAIL,   NOUVEAU_3D_STENCIL_PASS, NOUVEAU_3D_STENCIL_DEPTH_FAIL,
    NOUVEAU_3D_BLEND_EQUATION, NOUVEAU_3D_BLEND_SOURCE, NOUVEAU_3D_BLEND_TARGET};

/* The same for fields. Of the others, only that they were not 0 is noted. */
static const uint16_t choice_fields[] = {
    NOUVEAU_3D_BEGIN_PRIMITIVE,  NOUVEAU_3D_ATTRIBUTE_LAYOUT, NOUVEAU_3D_ATTRIBUTE_TYPE,
    NOUVEAU_3D_QUERY_GET_SELECT, NOUVEAU_TIC_LAYOUT,          NOUVEAU_TIC_TARGET,
    NOUVEAU_TSC_MAGNIFY,         NOUVEAU_TSC_MINIFY,          NOUVEAU_TSC_MIPMAP};

static bool is_choice(enum nouveau_field field)
{
    for (size_t i = 0; i < UTIL_COUNT(choice_fields); i++)
        if (choice_fields[i] == field)
            return true;
    return false;
}

static void cover_field(const char *owner, enum nouveau_field field, const uint32_t *words)
{
    if (is_choice(field))
        vgpu_cover("field %s.%s=0x%x", owner, tesla_field_names[field],
                   nouveau_unpack(field, words));
    else if (nouveau_unpack(field, words))
        vgpu_cover("field %s.%s", owner, tesla_field_names[field]);
}

void tesla_cover_method(enum nouveau_method method, uint32_t value)
{
    const uint32_t words[2] = {value};
    vgpu_cover("method %s", tesla_method_names[method]);
    for (size_t i = 0; i < UTIL_COUNT(choice_methods); i++)
        if (choice_methods[i] == method)
            vgpu_cover("method %s=0x%x", tesla_method_names[method], value);
    for (unsigned field = 0; nouveau_field_owners[field] <= method; field++)
        if (nouveau_field_owners[field] == method)
            cover_field(tesla_method_names[method], field, words);
}

void tesla_cover_descriptor(bool is_texture, const uint32_t *words)
{
    tesla_for_descriptor_fields (field, is_texture)
        cover_field(is_texture ? "TIC" : "TSC", field, words);
}

void tesla_cover_instruction(const struct nv50_instruction *instruction)
{
    static const char *const sizes[] = {"short", "immediate", "long"};
    static const char *const names[] = {
#define X(name) #name,
        NV50_OPERAND_PARTS(X) NV50_MODIFIER_PARTS(X)
#undef X
    };
    const struct nv50_instruction plain = nv50_instruction(instruction->opcode, instruction->size);
    const char *text = nv50_opcodes[instruction->opcode].text, *size = sizes[instruction->size];
    vgpu_cover("opcode %s %s", text, size);
    for (unsigned part = 0; part < NV50_PART_COUNT; part++) {
        uint32_t value = instruction->parts[part];
        switch (value == plain.parts[part] ? NV50_DEST : part) {
        case NV50_DEST:
        case NV50_A ... NV50_C:
        case NV50_OFFSET ... NV50_TARGET:
        case NV50_FLAGS_IN:
        case NV50_FLAGS_OUT:
        case NV50_TEXTURE ... NV50_MASK:
            break;
        /* These mean the same on every instruction. */
        case NV50_CONDITION:
        case NV50_JOIN:
        case NV50_EXIT:
            vgpu_cover("part %s=%u", names[part], value);
            break;
        case NV50_ROUND ... NV50_TYPE:
            vgpu_cover("opcode %s %s %s=%u", text, size, names[part], value);
            break;
        default:
            vgpu_cover("opcode %s %s %s", text, size, names[part]);
        }
    }
}
