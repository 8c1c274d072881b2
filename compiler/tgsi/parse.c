/* Parses a program's header and instructions, and checks that their operands exist. */
#include "compiler/tgsi/parser.h"

#include <string.h>

#define IR_OP_NONE IR_OP_COUNT
const struct tgsi_opcode_info tgsi_opcode_infos[TGSI_OP_COUNT] = {
#define TGSI_OP(NAME, shape, result, sources, op)                                                  \
    {#NAME, result, sources, TGSI_##shape, IR_OP_##op},
#include "compiler/tgsi/opcodes.def"
};

enum { MAX_OFFSETS = 4, MAX_INDEX = 32767 };

static void require_declared(struct tgsi_parser *parser, struct tgsi_position position,
                             enum tgsi_file file, uint32_t buffer, uint32_t index)
{
    const struct tgsi_program *program = parser->program;
    if (file == TGSI_FILE_CONSTANT) {
        if (buffer >= COMPILER_MAX_UNIFORM_BUFFERS || index >= program->constant_slots[buffer])
            TGSI_REFUSE(parser, position, "CONST[%u][%u] is not declared", buffer, index);
    } else if (index >= program->files[file].count || !program->files[file].items[index].declared) {
        TGSI_REFUSE(parser, position, "%s[%u] is not declared", tgsi_file_name(file), index);
    }
}

/* After the opening bracket: `3]` or `ADDR[0].x-1]`. */
static struct tgsi_index parse_index(struct tgsi_parser *parser)
{
    struct tgsi_index index = {.indirect = *parser->at > '9' && tgsi_word_length(parser)};
    int sign = 1;
    if (index.indirect) {
        struct tgsi_position position = tgsi_here(parser);
        index.file = tgsi_parse_file(parser);
        if (index.file > TGSI_FILE_CONSTANT)
            TGSI_REFUSE(parser, position, "%s cannot hold an index", tgsi_file_name(index.file));
        tgsi_expect(parser, "[");
        index.address = tgsi_parse_number(parser, MAX_INDEX, "an index");
        tgsi_expect(parser, "]");
        require_declared(parser, position, index.file, 0, index.address);
        uint8_t components[4] = {0};
        tgsi_parse_letters(parser, components);
        index.component = components[0];
        sign = tgsi_accept(parser, "-") ? -1 : tgsi_accept(parser, "+");
    }
    if (sign)
        index.offset = sign * (int32_t)tgsi_parse_number(parser, MAX_INDEX, "an index");
    tgsi_expect(parser, "]");
    return index;
}

/* Without an array, an index reaches the whole file. Buffers of constants are always whole. */
static void find_reach(struct tgsi_parser *parser, struct tgsi_operand *operand, uint32_t array)
{
    const struct tgsi_program *program = parser->program;
    if (operand->file == TGSI_FILE_CONSTANT)
        return;
    for (uint32_t i = 0; i < program->files[operand->file].count; i++) {
        const struct tgsi_register *candidate = &program->files[operand->file].items[i];
        if (!candidate->declared || (array && candidate->array != array))
            continue;
        operand->first = operand->count ? operand->first : i;
        operand->count = i + 1 - operand->first;
    }
    if (!operand->count && array)
        TGSI_REFUSE(parser, operand->position, "%s has no array %u", tgsi_file_name(operand->file),
                    array);
    require_declared(parser, operand->position, operand->file, 0, operand->first);
}

static void parse_register(struct tgsi_parser *parser, struct tgsi_operand *operand)
{
    enum tgsi_file file = operand->file = tgsi_parse_file(parser);
    tgsi_expect(parser, "[");
    operand->index = parse_index(parser);
    bool per_vertex =
        file == TGSI_FILE_INPUT && parser->program->shader->stage == COMPILER_GEOMETRY;
    if ((per_vertex || file == TGSI_FILE_CONSTANT) && tgsi_accept(parser, "[")) {
        operand->outer = operand->index;
        operand->index = parse_index(parser);
    }
    uint32_t array = 0;
    if (tgsi_accept(parser, "(")) {
        array = tgsi_parse_number(parser, TGSI_MAX_REGISTERS, "an array's id");
        tgsi_expect(parser, ")");
    }
    if (operand->index.indirect)
        find_reach(parser, operand, array);
    bool known_buffer = file != TGSI_FILE_CONSTANT || !operand->outer.indirect;
    if (file != TGSI_FILE_NULL && known_buffer)
        require_declared(parser, operand->position, file, (uint32_t)operand->outer.offset,
                         operand->index.indirect ? operand->first
                                                 : (uint32_t)operand->index.offset);
}

static void check_kind(struct tgsi_parser *parser, const struct tgsi_operand *operand, char kind,
                       bool written)
{
    enum tgsi_file file = operand->file;
    const char *wanted = NULL;
    if (kind == 's')
        wanted = file == TGSI_FILE_SAMPLER ? NULL : "a sampler";
    else if (kind == 'v')
        wanted = file == TGSI_FILE_VIEW ? NULL : "a view";
    else if (kind == 'b')
        wanted = file == TGSI_FILE_BUFFER || file == TGSI_FILE_MEMORY ? NULL : "a buffer or memory";
    else if (written)
        wanted = file <= TGSI_FILE_NULL ? NULL : "a register that can be written";
    else if (file > TGSI_FILE_CONSTANT || file == TGSI_FILE_NULL)
        wanted = "a value";
    if (wanted)
        TGSI_REFUSE(parser, operand->position, "expected %s, not %s", wanted, tgsi_file_name(file));
}

static struct tgsi_operand parse_source(struct tgsi_parser *parser, char kind)
{
    struct tgsi_operand operand = {.position = tgsi_here(parser), .swizzle = {0, 1, 2, 3}};
    operand.negate = tgsi_accept(parser, "-");
    operand.absolute = tgsi_accept(parser, "|");
    parse_register(parser, &operand);
    check_kind(parser, &operand, kind, false);
    for (unsigned count = tgsi_parse_letters(parser, operand.swizzle); count && count < 4; count++)
        operand.swizzle[count] = operand.swizzle[count - 1];
    if (operand.absolute)
        tgsi_expect(parser, "|");
    return operand;
}

/* Takes a suffix off the word that ends at `length`. */
static bool strip(const struct tgsi_parser *parser, size_t *length, const char *suffix)
{
    size_t size = strlen(suffix);
    for (size_t i = 0; i < size; i++) {
        if (*length <= size || (parser->at[*length - size + i] | ' ') != (suffix[i] | ' '))
            return false;
    }
    *length -= size;
    return true;
}

static void parse_opcode(struct tgsi_parser *parser, struct tgsi_instruction *instruction)
{
    static const struct old_name {
        const char *name;
        enum tgsi_opcode opcode;
    } old_names[] = {{"KIL", TGSI_OP_KILL_IF}, {"KILP", TGSI_OP_KILL}, {"SHR", TGSI_OP_ISHR}};
    size_t whole = tgsi_word_length(parser), length = whole;
    instruction->precise = strip(parser, &length, "_PRECISE");
    if (strip(parser, &length, "_SAT"))
        instruction->saturate = TGSI_SATURATE;
    else if (strip(parser, &length, "_SATNV"))
        instruction->saturate = TGSI_SATURATE_SIGNED;

    struct tgsi_parser stem = *parser;
    stem.at = stem.line_start = util_arena_string(parser->program->arena, parser->at, length);
    const struct tgsi_opcode_info *info = TGSI_ACCEPT_ROW(&stem, tgsi_opcode_infos);
    const struct old_name *old = info ? NULL : TGSI_ACCEPT_ROW(&stem, old_names);
    if (!info && !old)
        tgsi_unsupported(parser, "opcode");
    instruction->opcode = info ? (enum tgsi_opcode)(info - tgsi_opcode_infos) : old->opcode;
    const char *result = tgsi_opcode_infos[instruction->opcode].result;
    if (instruction->saturate && *result != 'f' && *result != 'a')
        TGSI_REFUSE(parser, instruction->position, "only a float result can be saturated");
    tgsi_advance(parser, whole);
}

/* What follows the operands: a target and offsets, or the qualifiers of memory. */
static void parse_trailers(struct tgsi_parser *parser, struct tgsi_instruction *instruction,
                           struct tgsi_operand *offsets)
{
    static const char *const qualifiers[] = {"COHERENT", "RESTRICT", "VOLATILE", "BUFFER",
                                             "PIPE_FORMAT_NONE"};
    enum tgsi_shape shape = tgsi_opcode_infos[instruction->opcode].shape;
    while (shape == TGSI_MEMORY && tgsi_accept(parser, ",")) {
        if (!TGSI_ACCEPT_ROW(parser, qualifiers))
            tgsi_unsupported(parser, "qualifier");
    }
    if (shape == TGSI_TEXTURE) {
        tgsi_expect(parser, ",");
        if (!tgsi_accept_target(parser, &instruction->target))
            tgsi_unsupported(parser, "texture target");
    }
    while ((shape == TGSI_TEXTURE || shape == TGSI_VIEW) &&
           instruction->offset_count < MAX_OFFSETS && tgsi_accept(parser, ",")) {
        if (shape == TGSI_TEXTURE ||
            !(tgsi_accept(parser, "UNKNOWN") || tgsi_accept_target(parser, &instruction->target)))
            offsets[instruction->offset_count++] = parse_source(parser, 'i');
    }
}

static void parse_operands(struct tgsi_parser *parser, struct tgsi_instruction *instruction)
{
    const struct tgsi_opcode_info *info = &tgsi_opcode_infos[instruction->opcode];
    if (*info->result) {
        struct tgsi_operand *destination = &instruction->destination;
        destination->position = tgsi_here(parser);
        parse_register(parser, destination);
        check_kind(parser, destination, *info->result, true);
        destination->mask = tgsi_parse_mask(parser);
    }
    struct tgsi_operand sources[TGSI_MAX_SOURCES + MAX_OFFSETS];
    for (const char *kind = info->sources; *kind; kind++) {
        bool first = !*info->result && !instruction->source_count;
        if (*kind == '?') {
            if (first ? parser->line != parser->previous_line || !*parser->at : *parser->at != ',')
                break;
            kind++;
        }
        if (!first && !tgsi_accept(parser, ","))
            TGSI_REFUSE(parser, instruction->position, "%s has too few operands", info->name);
        sources[instruction->source_count++] = parse_source(parser, *kind);
    }
    parse_trailers(parser, instruction, sources + instruction->source_count);
    if (*parser->at == ',')
        TGSI_REFUSE(parser, tgsi_here(parser), "%s has too many operands", info->name);
    instruction->sources =
        util_arena_copy(parser->program->arena, sources,
                        (instruction->source_count + instruction->offset_count) * sizeof(*sources));
}

static void parse_instruction(struct tgsi_parser *parser)
{
    struct tgsi_program *program = parser->program;
    if (program->instructions.count == TGSI_MAX_INSTRUCTIONS)
        util_fail(UTIL_LIMIT, "there are more than %d instructions", TGSI_MAX_INSTRUCTIONS);
    struct tgsi_instruction instruction = {.label = program->instructions.count};
    if (*parser->at >= '0' && *parser->at <= '9') {
        instruction.label = tgsi_parse_number(parser, UINT32_MAX, "a label");
        tgsi_expect(parser, ":");
    }
    instruction.position = tgsi_here(parser);
    parse_opcode(parser, &instruction);
    parse_operands(parser, &instruction);
    /* The labels of other jumps say nothing that the nesting does not. */
    if (tgsi_opcode_infos[instruction.opcode].shape == TGSI_CONTROL && tgsi_accept(parser, ":"))
        instruction.callee = tgsi_parse_number(parser, UINT32_MAX, "a label");
    else if (instruction.opcode == TGSI_OP_CAL)
        tgsi_expected(parser, "':' and the label of a BGNSUB");
    UTIL_PUSH(program->arena, program->instructions, instruction);
}

void tgsi_parse(struct tgsi_program *program, const char *text, size_t length)
{
    /* In the order of enum compiler_stage. */
    static const char *const stages[] = {"VERT", "FRAG", "GEOM", "COMP"};
    struct tgsi_parser parser;
    tgsi_scan_init(&parser, program, text, length);
    const char *const *stage = TGSI_ACCEPT_ROW(&parser, stages);
    if (!stage)
        tgsi_expected(&parser, "VERT, FRAG, GEOM or COMP");
    program->shader = ir_shader_create((enum compiler_stage)(stage - stages));
    program->shader->properties.origin_upper_left = program->shader->stage == COMPILER_FRAGMENT;

    while (parser.at < parser.end) {
        program->where = tgsi_here(&parser);
        if (!tgsi_accept_declaration(&parser))
            parse_instruction(&parser);
    }
}
