/* Prints a captured job, for `drmshader decode`. Nothing is run. */
#include "compiler/ir3/isa.h"
#include "tools/vgpu/adreno/adreno.h"

#define INDENT "          "

static void print_field(const struct adreno *gpu, FILE *output, enum msm_field field, uint32_t word)
{
    struct util_field layout = msm_fields[field][gpu->generation];
    uint32_t value = msm_unpack(gpu->generation, field, word);
    const char *text = adreno_value_text(gpu->generation, field, value);
    if (!layout.width || (layout.type == MSM_IS_NUMBER && !value) ||
        (layout.type == MSM_IS_REGID && value == IR3_NO_REGISTER))
        return;
    fprintf(output, " %s", adreno_field_text(field));
    if (text)
        fprintf(output, "=%s", text);
    else if (layout.type == MSM_IS_REGID)
        fprintf(output, "=r%u.%c", value / 4, "xyzw"[value % 4]);
    else if (layout.type >= MSM_IS_FIXED)
        fprintf(output, "=%g", msm_unpack_float(gpu->generation, field, word));
    else if (layout.type != MSM_IS_NUMBER || layout.width > 1)
        fprintf(output, layout.type == MSM_IS_NUMBER ? "=%u" : "=0x%x", value);
}

static void print_value(const struct adreno *gpu, FILE *output, enum msm_register name,
                        uint32_t word)
{
    enum msm_field first, end;
    adreno_fields_of(name, &first, &end);
    fprintf(output, " = 0x%08x", word);
    for (enum msm_field field = first; field < end; field++)
        print_field(gpu, output, field, word);
    fputc('\n', output);
}

static void print_word(const struct adreno *gpu, FILE *output, enum msm_register name,
                       uint32_t word)
{
    fprintf(output, INDENT "  %s", adreno_register_text(name));
    print_value(gpu, output, name, word);
}

static void print_write(struct adreno *gpu, uint32_t offset, uint32_t value, void *output)
{
    struct adreno_register_name at = adreno_register_at(gpu->generation, offset);
    fprintf(output, "%08x  %04x ", gpu->submit.packet_address, offset);
    if (at.name == MSM_REGISTER_COUNT) {
        fprintf(output, "unknown = 0x%08x\n", value);
        return;
    }
    fputs(adreno_register_text(at.name), output);
    if (msm_registers[at.name][gpu->generation].count > 1)
        fprintf(output, "[%u]", at.index);
    print_value(gpu, output, at.name, value);
    gpu->registers[offset] = value;
    gpu->submit.written[offset] = true;
}

static void print_code(struct adreno *gpu, FILE *output, enum msm_stage stage,
                       const uint32_t *words, size_t count)
{
    struct util_text text = {0};
    uint64_t *code = memcpy(vgpu_scratch(gpu->job, 8 * count), words, 8 * count);
    fprintf(output, INDENT "  %s shader:\n", adreno_stage_name(stage));
    ir3_disassemble(&text, code, count);
    for (const char *line = util_text_string(&text), *end; (end = strchr(line, '\n'));
         line = end + 1)
        fprintf(output, INDENT "%.*s\n", (int)(end - line), line);
    util_text_finish(&text);
}

static void print_load(struct adreno *gpu, FILE *output, const uint32_t *words, uint32_t count)
{
    struct adreno_load load = adreno_parse_load(gpu, words, count);
    print_word(gpu, output, MSM_LOAD_STATE_0, words[0]);
    print_word(gpu, output, MSM_LOAD_STATE_1, words[1]);
    if (load.table == ADRENO_CODE) {
        print_code(gpu, output, load.stage, load.data, load.count / 2);
        return;
    }
    for (uint32_t i = 0; i < load.count; i++) {
        uint32_t at = load.first + i, part = i % load.unit;
        union vgpu_value value = {.u = load.data[i]};
        if (load.table == ADRENO_CONSTANTS)
            fprintf(output, INDENT "  c%u.%c = 0x%08x %g\n", at / 4, "xyzw"[at % 4], value.u,
                    value.f);
        else if (load.table == ADRENO_LEVELS && value.u)
            fprintf(output, INDENT "  level address %u = 0x%08x\n", at, value.u);
        else if (load.table == ADRENO_SAMPLERS)
            print_word(gpu, output, MSM_TEX_SAMP_0 + part, value.u);
        else if (load.table == ADRENO_TEXTURES && MSM_TEX_CONST_0 + part <= MSM_TEX_CONST_4)
            print_word(gpu, output, MSM_TEX_CONST_0 + part, value.u);
    }
}

/* A shader that is too long to be loaded shows in no packet, so it is printed at each draw. */
static void print_fetched_code(struct adreno *gpu, FILE *output)
{
    static const enum msm_register needed[] = {MSM_SP_CTRL0, MSM_HLSQ_STAGE_CONTROL, MSM_SP_LENGTH,
                                               MSM_SP_OBJ_START};
    for (enum msm_stage stage = 0; stage < MSM_STAGES; stage++) {
        bool set = true;
        size_t count;
        for (size_t i = 0; i < UTIL_COUNT(needed); i++)
            set &= gpu->submit.written[msm_offset(gpu->generation, needed[i], stage)];
        if (set && adreno_register(gpu, MSM_SP_LENGTH, stage) &&
            !adreno_code_is_buffered(gpu, stage)) {
            const uint32_t *code = adreno_code(gpu, stage, false, &count);
            print_code(gpu, output, stage, code, count);
        }
    }
}

static void print_command(struct adreno *gpu, uint32_t opcode, const uint32_t *words,
                          uint32_t count, void *output)
{
    const char *name = adreno_value_text(gpu->generation, MSM_PACKET_OPCODE, opcode);
    fprintf(output, "%08x  ", gpu->submit.packet_address);
    if (name)
        fprintf(output, "CP_%s", name);
    else
        fprintf(output, "unknown command 0x%02x", opcode);
    for (uint32_t i = 0; i < count && opcode != MSM_CP_LOAD_STATE; i++)
        fprintf(output, " 0x%x", words[i]);
    fputc('\n', output);

    unsigned initiator = opcode != MSM_CP_DRAW_INDX_OFFSET;
    if (opcode == MSM_CP_LOAD_STATE) {
        print_load(gpu, output, words, count);
    } else if (opcode == MSM_CP_EVENT_WRITE) {
        print_word(gpu, output, MSM_EVENT_WRITE, words[0]);
    } else if (opcode == MSM_CP_SET_BIN) {
        for (uint32_t i = 1; i < count; i++)
            print_word(gpu, output, MSM_SET_BIN, words[i]);
    } else if (count > 2 && (opcode == MSM_CP_DRAW_INDX || opcode == MSM_CP_DRAW_INDX_2 ||
                             opcode == MSM_CP_DRAW_INDX_OFFSET)) {
        print_word(gpu, output, MSM_DRAW, words[initiator]);
        print_fetched_code(gpu, output);
    }
}

void adreno_decode(struct vgpu_job *job, FILE *output)
{
    adreno_walk(adreno_begin(job), &(struct adreno_visitor){print_write, print_command, output});
}
