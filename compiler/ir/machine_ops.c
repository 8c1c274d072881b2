/* The interpreter's values: arithmetic, variables, operations across lanes, and a kernel's memory.
 * A value is computed in every lane, active or not; a store looks at the mask. */
#include "compiler/ir/machine.h"

#include <string.h>

#define WORD ((ptrdiff_t)sizeof(union ir_scalar))

static void fill(const struct ir_machine *machine, union ir_scalar *row, uint32_t value)
{
    const uint32_t quad[IR_QUAD] = {value, value, value, value};
    for (unsigned lane = 0, lanes = machine->lanes; lane < lanes; lane += IR_QUAD)
        memcpy(row + lane, quad, sizeof(quad));
}

static void compute_arithmetic(const struct ir_machine *machine, const struct ir_instr *instr)
{
    ir_lanes_function *function = ir_evaluate_lanes[instr->op];
    unsigned last = instr->source_count - 1;
    for (unsigned i = 0; i < instr->type.count; i++)
        function(machine->lanes, ir_machine_source(machine, instr, 0, i),
                 ir_machine_source(machine, instr, last > 0, i),
                 ir_machine_source(machine, instr, last, i), ir_machine_row(machine, instr, i));
    if (!ir_has(instr, IR_REDUCES))
        return;

    /* The first component is done. Each of the others is folded into it. */
    function = ir_evaluate_lanes[instr->op == IR_OP_FDOT   ? IR_OP_FMAD
                                 : instr->op == IR_OP_BALL ? IR_OP_BAND
                                                           : IR_OP_BOR];
    union ir_scalar *total = ir_machine_row(machine, instr, 0);
    for (unsigned i = 1; i < instr->sources[0].count; i++)
        function(machine->lanes, ir_machine_source(machine, instr, 0, i),
                 last ? ir_machine_source(machine, instr, 1, i) : total, total, total);
}

static void access_variable(const struct ir_machine *machine, const struct ir_instr *instr)
{
    const struct ir_variable *variable = instr->variable;
    const union ir_scalar *elements = ir_machine_source(machine, instr, 0, 0);
    bool loads = instr->op == IR_OP_LOAD_VARIABLE;
    size_t lanes = machine->lanes, count = variable->type.count;
    util_for_each_bit (lane, loads ? (1u << lanes) - 1 : machine->active) {
        size_t element = UTIL_MIN(elements[lane].u, variable->length - 1);
        union ir_scalar *place = machine->variables[variable->index] + element * count * lanes;
        for (unsigned i = 0; i < count; i++, place += lanes) {
            if (loads)
                ir_machine_row(machine, instr, i)[lane] = place[lane];
            else
                place[lane] = ir_machine_source(machine, instr, 1, i)[lane];
        }
    }
}

static void compute_in_quads(const struct ir_machine *machine, const struct ir_instr *instr)
{
    bool fine = instr->op == IR_OP_DDX_FINE || instr->op == IR_OP_DDY_FINE;
    unsigned step = instr->op == IR_OP_DDX || instr->op == IR_OP_DDX_FINE ? 1 : 2;
    for (unsigned i = 0; i < instr->type.count; i++) {
        const union ir_scalar *from = ir_machine_source(machine, instr, 0, i);
        union ir_scalar *to = ir_machine_row(machine, instr, i);
        for (unsigned lane = 0; lane < machine->lanes; lane++) {
            unsigned first = lane & ~(fine ? step : 3);
            if (instr->op == IR_OP_QUAD_READ)
                to[lane] = from[first + instr->quad_lanes[lane & 3]];
            else
                to[lane].f = from[first + step].f - from[first].f;
        }
    }
}

static int32_t uniform_source(const struct ir_machine *machine, const struct ir_instr *instr,
                              unsigned source)
{
    return ir_machine_source(machine, instr, source, 0)[__builtin_ctz(machine->active)].i;
}

static void access_memory(const struct ir_machine *machine, const struct ir_instr *instr)
{
    char *pointer;
    memcpy(&pointer, ir_machine_source(machine, instr, 0, 0), sizeof(pointer));
    ptrdiff_t offset = (ptrdiff_t)instr->memory.offset + uniform_source(machine, instr, 1);
    union ir_scalar *result = ir_machine_row(machine, instr, 0);
    unsigned lanes = machine->lanes;

    if (instr->op == IR_OP_STORE_LANES) {
        const union ir_scalar *values = ir_machine_source(machine, instr, 2, 0);
        util_for_each_bit (lane, machine->active)
            memcpy(pointer + offset + WORD * lane, &values[lane], WORD);
    } else if (instr->op == IR_OP_LOAD_LANES) {
        memcpy(result, pointer + offset, lanes * WORD);
    } else if (instr->op == IR_OP_LOAD_ROWS) {
        ptrdiff_t stride = uniform_source(machine, instr, 2);
        for (unsigned lane = 0; lane < lanes; lane++) {
            int x = (lane & 1) | (lane >> 1 & 2), y = (lane >> 1 & 1) | (lane >> 2 & 2);
            memcpy(&result[lane], pointer + (offset + y * stride + x * WORD), WORD);
        }
    } else if (instr->type.base == IR_POINTER) {
        memcpy(result, pointer + offset, sizeof(void *));
    } else {
        const union ir_scalar *offsets = ir_machine_source(machine, instr, 1, 0);
        for (unsigned i = 0; i < instr->type.count; i++, result += lanes) {
            offset = instr->memory.offset + i * WORD;
            for (unsigned lane = 0; lane < lanes; lane++)
                memcpy(&result[lane], pointer + (offset + offsets[lane].i), WORD);
        }
    }
}

void ir_machine_compute(struct ir_machine *machine, const struct ir_instr *instr)
{
    if (ir_has(instr, IR_ALU)) {
        compute_arithmetic(machine, instr);
        return;
    }
    unsigned lanes = machine->lanes;
    union ir_scalar *result = ir_machine_row(machine, instr, 0);
    uint32_t bits = 0;
    switch (instr->op) {
    case IR_OP_CONSTANT:
        for (unsigned i = 0; i < instr->type.count; i++)
            fill(machine, result + i * lanes, instr->constant[i].u);
        break;
    case IR_OP_VECTOR:
        for (unsigned i = 0; i < instr->type.count; i++)
            memcpy(result + i * lanes, ir_machine_source(machine, instr, i, 0), lanes * WORD);
        break;
    case IR_OP_LOAD_VARIABLE:
    case IR_OP_STORE_VARIABLE:
        access_variable(machine, instr);
        break;
    case IR_OP_DDX ... IR_OP_DDY_FINE:
    case IR_OP_QUAD_READ:
        compute_in_quads(machine, instr);
        break;
    case IR_OP_ARGUMENT:
        memcpy(result, &machine->arguments[instr->position], sizeof(void *));
        break;
    case IR_OP_LANE:
        for (unsigned lane = 0; lane < lanes; lane++)
            result[lane].u = lane;
        break;
    case IR_OP_LANE_BIT:
        bits = (uint32_t)uniform_source(machine, instr, 0);
        for (unsigned lane = 0; lane < lanes; lane++)
            result[lane].u = bits >> lane & 1;
        break;
    case IR_OP_FIRST_LANE:
    case IR_OP_ANY_LANE:
        for (unsigned lane = 0; lane < (instr->op == IR_OP_ANY_LANE ? lanes : 1); lane++)
            bits |= ir_machine_source(machine, instr, 0, 0)[lane].u;
        fill(machine, result, bits);
        break;
    case IR_OP_LOAD ... IR_OP_STORE_LANES:
        access_memory(machine, instr);
        break;
    default:
        memset(result, 0, instr->type.count * lanes * WORD);
        if (machine->run_stage_op)
            machine->run_stage_op(machine, instr);
    }
}
