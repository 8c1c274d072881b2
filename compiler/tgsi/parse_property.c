/* Parses PROPERTY lines. */
#include "compiler/tgsi/parser.h"

enum { MAX_OUTPUT_VERTICES = 1024, MAX_INVOCATIONS = 32, MAX_BLOCK_SIDE = 1024 };

static enum ir_primitive parse_primitive(struct tgsi_parser *parser, bool output)
{
    /* Both in the order of enum ir_primitive. */
    static const char *const inputs[] = {"POINTS", "LINES", "TRIANGLES", "LINES_ADJACENCY",
                                         "TRIANGLES_ADJACENCY"};
    static const char *const outputs[] = {"POINTS", "LINE_STRIP", "TRIANGLE_STRIP"};
    const char *const *name =
        output ? TGSI_ACCEPT_ROW(parser, outputs) : TGSI_ACCEPT_ROW(parser, inputs);
    if (!name)
        tgsi_unsupported(parser, "primitive");
    return (enum ir_primitive)(name - (output ? outputs : inputs));
}

static bool parse_choice(struct tgsi_parser *parser, const char *no, const char *yes)
{
    if (tgsi_accept(parser, yes))
        return true;
    if (!tgsi_accept(parser, no))
        tgsi_expected(parser, util_arena_printf(parser->program->arena, "%s or %s", no, yes));
    return false;
}

static bool parse_switch(struct tgsi_parser *parser)
{
    return parse_choice(parser, "0", "1");
}

void tgsi_parse_property(struct tgsi_parser *parser)
{
    static const char *const sides[] = {"CS_FIXED_BLOCK_WIDTH", "CS_FIXED_BLOCK_HEIGHT",
                                        "CS_FIXED_BLOCK_DEPTH"};
    /* Hints, and facts that the declarations give too. */
    static const char *const ignored[] = {"NEXT_SHADER",          "FS_DEPTH_LAYOUT",
                                          "VS_PROHIBIT_UCPS",     "NUM_CLIPDIST_ENABLED",
                                          "NUM_CULLDIST_ENABLED", "SEPARABLE_PROGRAM"};
    struct ir_properties *properties = &parser->program->shader->properties;
    const char *const *side = TGSI_ACCEPT_ROW(parser, sides);
    if (side) {
        properties->block_size[side - sides] =
            tgsi_parse_number(parser, MAX_BLOCK_SIDE, "the side of a block");
    } else if (TGSI_ACCEPT_ROW(parser, ignored)) {
        if (!tgsi_word_length(parser) || parser->line != parser->previous_line)
            tgsi_expected(parser, "the property's value");
        tgsi_advance(parser, tgsi_word_length(parser));
    } else if (tgsi_accept(parser, "FS_COORD_ORIGIN")) {
        properties->origin_upper_left = parse_choice(parser, "LOWER_LEFT", "UPPER_LEFT");
    } else if (tgsi_accept(parser, "FS_COORD_PIXEL_CENTER")) {
        properties->integer_pixel_center = parse_choice(parser, "HALF_INTEGER", "INTEGER");
    } else if (tgsi_accept(parser, "FS_COLOR0_WRITES_ALL_CBUFS")) {
        properties->color_broadcast = parse_switch(parser);
    } else if (tgsi_accept(parser, "VS_WINDOW_SPACE_POSITION") ||
               tgsi_accept(parser, "VS_POSITION_WINDOW_SPACE")) {
        properties->window_space_position = parse_switch(parser);
    } else if (tgsi_accept(parser, "LEGACY_MATH_RULES") || tgsi_accept(parser, "MUL_ZERO_WINS")) {
        parser->program->zero_wins = parse_switch(parser);
    } else if (tgsi_accept(parser, "GS_INPUT_PRIMITIVE")) {
        properties->input_primitive = parse_primitive(parser, false);
    } else if (tgsi_accept(parser, "GS_OUTPUT_PRIMITIVE")) {
        properties->output_primitive = parse_primitive(parser, true);
    } else if (tgsi_accept(parser, "GS_MAX_OUTPUT_VERTICES")) {
        properties->max_vertices =
            tgsi_parse_number(parser, MAX_OUTPUT_VERTICES, "the number of vertices");
    } else if (tgsi_accept(parser, "GS_INVOCATIONS")) {
        properties->invocations =
            tgsi_parse_number(parser, MAX_INVOCATIONS, "the number of invocations");
    } else {
        tgsi_unsupported(parser, "property");
    }
}
