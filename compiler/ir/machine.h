/*
 * The inside of the interpreter. A machine runs a group of lanes in step, with a mask of those that
 * are active. It keeps no state on the C stack, so it can stop at a barrier and go on later.
 */
#pragma once

#include "compiler/ir/interpreter.h"

struct ir_machine {
    unsigned lanes;
    uint32_t active, discarded;
    const struct ir_instr *next; /* NULL once main has returned */
    const struct ir_instr *call; /* the one that is running; NULL in main */
    uint32_t budget, steps;      /* instructions since the last iteration */
    bool exhausted;

    /* By index, component and lane. `arriving` holds the next values of parameters. */
    union ir_scalar *values, *arriving;
    union ir_scalar **variables; /* by index; then by element, component and lane */

    const void *const *arguments;
    /* Runs an operation of a stage's interface. NULL in a kernel. */
    void (*run_stage_op)(struct ir_machine *machine, const struct ir_instr *instr);
    const struct ir_environment *environment;
};

size_t ir_machine_bytes(const struct ir_shader *shader, unsigned lanes);
/* Makes it ready to run main in the lanes of `active`. The last three members are left NULL. */
void ir_machine_init(struct ir_machine *machine, const struct ir_shader *shader, unsigned lanes,
                     uint32_t active, void *memory);
/* Runs to the end of main, or to just after a barrier. */
void ir_machine_run(struct ir_machine *machine);

/* One component of a value, in every lane. */
static inline union ir_scalar *ir_machine_row(const struct ir_machine *machine,
                                              const struct ir_instr *instr, unsigned component)
{
    return machine->values + ((size_t)instr->index * 4 + component) * machine->lanes;
}

static inline const union ir_scalar *ir_machine_source(const struct ir_machine *machine,
                                                       const struct ir_instr *instr,
                                                       unsigned source, unsigned component)
{
    const struct ir_ref *ref = &instr->sources[source];
    return ir_machine_row(machine, ref->instr, ref->swizzle[component]);
}

/* Any instruction but control flow. */
void ir_machine_compute(struct ir_machine *machine, const struct ir_instr *instr);
