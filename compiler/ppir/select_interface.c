/* Varyings, the rasteriser's values and outputs. */
#include "compiler/ppir/select.h"

static struct ppir_vector input(unsigned location)
{
    return ppir_repeat((struct ppir_scalar){location, .kind = PPIR_INPUT}, 1);
}

static struct ppir_vector load_varying(struct ppir_selector *selector, const struct ir_port *port,
                                       unsigned component)
{
    struct compiler_mali_source source = {port->semantic, port->index, .component = component};
    int location = backend_mali_find_run(&selector->code->varyings, &source, 1);
    if (port->interpolation == IR_INTERPOLATE_FLAT || port->interpolation == IR_INTERPOLATE_LINEAR)
        util_fail(UTIL_LIMIT, "it has a %s varying, and the GPU always interpolates in perspective",
                  port->interpolation == IR_INTERPOLATE_FLAT ? "flat" : "linear");
    return location < 0 ? ppir_number(selector->graph, component == 3) : input(location);
}

static struct ppir_vector scaled(struct ppir_graph *graph, struct ppir_vector value,
                                 struct ppir_vector scale, struct ppir_vector offset)
{
    return ppir_binary(graph, PPIR_ADD, ppir_binary(graph, PPIR_MUL, value, scale), offset);
}

/* The hardware's y counts from the last row in memory, and its w is not the reciprocal. */
static struct ppir_vector load_coord(struct ppir_selector *selector, unsigned component)
{
    struct ppir_graph *graph = selector->graph;
    const struct ir_properties *properties = &selector->shader->properties;
    struct ppir_vector value = input(4 * PPIR_SYSTEM_COORD + component);
    if (component >= 2)
        return component == 2 ? value : ppir_unary(graph, PPIR_RCP, value);
    struct ppir_vector center = ppir_number(graph, properties->integer_pixel_center ? -0.5f : 0);
    if (component == 0)
        return ppir_binary(graph, PPIR_ADD, value, center);
    struct ppir_vector scale = ppir_driver_value(graph, BACKEND_Y_SCALE);
    struct ppir_vector height = ppir_driver_value(graph, BACKEND_HEIGHT);
    struct ppir_vector offset =
        scaled(graph, height, scale, ppir_driver_value(graph, BACKEND_Y_OFFSET));
    if (properties->origin_upper_left)
        offset = ppir_binary(graph, PPIR_ADD, height, ppir_negate(graph, offset));
    else
        scale = ppir_negate(graph, scale);
    return scaled(graph, value, scale, ppir_binary(graph, PPIR_ADD, offset, center));
}

static struct ppir_vector load_system(struct ppir_selector *selector, enum ir_system_value which,
                                      unsigned component)
{
    struct ppir_graph *graph = selector->graph;
    if (which == IR_SYSTEM_FRAGMENT_COORD)
        return load_coord(selector, component);
    if (which == IR_SYSTEM_FRONT_FACING)
        return input(4 * PPIR_SYSTEM_FACING);
    if (which != IR_SYSTEM_POINT_COORD)
        util_fail(UTIL_LIMIT, "the GPU gives a fragment no %s",
                  which == IR_SYSTEM_SAMPLE_MASK ? "sample mask" : "primitive number");
    struct ppir_vector value = input(4 * PPIR_SYSTEM_POINT + component);
    if (component == 0)
        return value;
    struct ppir_vector scale = ppir_driver_value(graph, BACKEND_Y_SCALE);
    struct ppir_vector half = ppir_number(graph, 0.5f);
    return scaled(graph, value, scale, scaled(graph, scale, ppir_negate(graph, half), half));
}

struct ppir_vector ppir_select_input(struct ppir_selector *selector, const struct ir_instr *instr)
{
    struct ppir_vector value = {.count = instr->type.count};
    for (unsigned i = 0; i < value.count; i++) {
        struct ppir_vector lane =
            instr->op == IR_OP_LOAD_SYSTEM
                ? load_system(selector, instr->system, i)
                : load_varying(selector, &selector->shader->inputs[instr->port.slot],
                               instr->port.component + i);
        value.lanes[i] = lane.lanes[0];
    }
    return value;
}

void ppir_select_output(struct ppir_selector *selector, const struct ir_instr *instr)
{
    const struct ir_port *port = &selector->shader->outputs[instr->port.slot];
    bool is_color = port->semantic == IR_SEMANTIC_COLOR;
    if (is_color && port->index)
        util_fail(UTIL_LIMIT, "it writes colour %u, and there is one render target", port->index);
    if (!is_color && port->semantic != IR_SEMANTIC_DEPTH)
        util_fail(UTIL_LIMIT, "a shader can write only a colour and a depth");
    struct ppir_vector value = ppir_read(selector, instr->sources[0]);
    struct ppir_vector *output =
        &selector->outputs[is_color ? PPIR_COLOR_OUTPUT : PPIR_DEPTH_OUTPUT];
    for (unsigned i = 0; i < value.count; i++)
        output->lanes[instr->port.component + i] = value.lanes[i];
}

/* What the shader leaves out of its colour is (0, 0, 0, 1). */
void ppir_finish_outputs(struct ppir_selector *selector)
{
    struct ppir_vector *color = &selector->outputs[PPIR_COLOR_OUTPUT];
    struct ppir_vector *depth = &selector->outputs[PPIR_DEPTH_OUTPUT];
    color->count = 4;
    depth->count = depth->lanes[0].kind != PPIR_ABSENT;
    for (unsigned i = 0; i < 4; i++) {
        if (!color->lanes[i].kind)
            color->lanes[i] = ppir_number(selector->graph, i == 3).lanes[0];
    }
    for (unsigned i = 0; i < PPIR_OUTPUTS && selector->outputs[i].count; i++) {
        struct ppir_operation *output = ppir_append(selector->graph, PPIR_OUTPUT, 0);
        output->action.index = (int32_t)i;
        output->sources[0] = selector->outputs[i];
    }
}
