/*
 * The interpreter's control flow. The lanes that reach an if take its branches one group after the
 * other, and a block that no lane enters is skipped. A terminator parks its lanes at the construct
 * that it names; when a block has no active lanes left, that construct decides what runs next.
 */
#include "compiler/ir/machine.h"

#include <string.h>

/* The state of a running if, loop or call. Calls never recurse and these have no value, so it is
 * kept in the place of the instruction's value. */
struct __attribute__((may_alias)) frame {
    uint32_t waiting;  /* for the else branch, or for the next iteration */
    uint32_t finished; /* for what follows the construct */
    const struct ir_instr *outer_call;
};

static struct frame *frame_of(const struct ir_machine *machine, const struct ir_instr *instr)
{
    return (struct frame *)ir_machine_row(machine, instr, 0);
}

static size_t variable_words(const struct ir_variable *variable, unsigned lanes)
{
    return (size_t)variable->length * variable->type.count * lanes;
}

size_t ir_machine_bytes(const struct ir_shader *shader, unsigned lanes)
{
    size_t words = (size_t)shader->instr_count * 2 * 4 * lanes;
    for (unsigned i = 0; i < shader->variables.count; i++)
        words += variable_words(shader->variables.items[i], lanes);
    return words * sizeof(union ir_scalar) + shader->variables.count * sizeof(void *);
}

void ir_machine_init(struct ir_machine *machine, const struct ir_shader *shader, unsigned lanes,
                     uint32_t active, void *memory)
{
    size_t value_words = (size_t)shader->instr_count * 4 * lanes;
    union ir_scalar *values = memory, *first = values + 2 * value_words, *end = first;
    for (unsigned i = 0; i < shader->variables.count; i++)
        end += variable_words(shader->variables.items[i], lanes);
    memset(first, 0, (size_t)(end - first) * sizeof(*first));
    *machine = (struct ir_machine){
        .lanes = lanes,
        .active = active,
        .next = ir_main(shader)->first,
        .budget = IR_LOOP_BUDGET,
        .values = values,
        .arriving = values + value_words,
        .variables = (union ir_scalar **)end,
    };
    for (unsigned i = 0; i < shader->variables.count; i++) {
        machine->variables[i] = first;
        first += variable_words(shader->variables.items[i], lanes);
    }
}

union ir_scalar ir_machine_read(const struct ir_machine *machine, struct ir_ref ref,
                                unsigned component, unsigned lane)
{
    return ir_machine_row(machine, ref.instr, ref.swizzle[component])[lane];
}

static union ir_scalar *inbox(const struct ir_machine *machine, const struct ir_instr *receiver,
                              unsigned component)
{
    union ir_scalar *row = ir_machine_row(machine, receiver, component);
    return receiver->op == IR_OP_PARAMETER ? machine->arriving + (row - machine->values) : row;
}

/* The first lanes to arrive write every lane, so that uniform control flow keeps uniform values
 * uniform in the lanes that are not active. */
static void hand_over(struct ir_machine *machine, const struct ir_instr *instr, uint32_t *arrived)
{
    const struct ir_instr *receiver = ir_receiver(instr);
    for (unsigned i = 0; i < instr->source_count; i++, receiver = receiver->next) {
        for (unsigned component = 0; component < receiver->type.count; component++) {
            const union ir_scalar *from = ir_machine_source(machine, instr, i, component);
            union ir_scalar *to = inbox(machine, receiver, component);
            if (!*arrived) {
                memcpy(to, from, machine->lanes * sizeof(*to));
                continue;
            }
            util_for_each_bit (lane, machine->active)
                to[lane] = from[lane];
        }
    }
    *arrived |= machine->active;
}

static void enter(struct ir_machine *machine, struct frame *frame, const struct ir_block *block)
{
    machine->active = frame->waiting;
    machine->next = block->first;
    frame->waiting = 0;
}

static bool may_iterate(struct ir_machine *machine, const struct ir_instr *loop, uint32_t lanes)
{
    uint32_t cost = 1 + machine->steps / IR_INSTRUCTIONS_PER_ITERATION;
    machine->steps = 0;
    if (loop->flags & IR_KEEP) {
        machine->budget = IR_LOOP_BUDGET;
        return true;
    }
    if (!(lanes & ~machine->discarded))
        return false;
    machine->exhausted |= machine->budget <= cost;
    machine->budget -= cost;
    return !machine->exhausted;
}

/* Lanes that are put out of a loop get zeros for its results. */
static void abandon(struct ir_machine *machine, const struct ir_instr *loop, struct frame *frame)
{
    uint32_t lanes = frame->finished ? frame->waiting : (1u << machine->lanes) - 1;
    for (const struct ir_instr *result = loop->next; result->op == IR_OP_RESULT;
         result = result->next) {
        for (unsigned component = 0; component < result->type.count; component++) {
            util_for_each_bit (lane, lanes)
                ir_machine_row(machine, result, component)[lane].u = 0;
        }
    }
    frame->finished |= frame->waiting;
}

/* No lane is active in the block any more. */
static void leave(struct ir_machine *machine, const struct ir_block *block)
{
    for (;;) {
        const struct ir_instr *construct = block->parent ? block->parent : machine->call;
        if (!construct) {
            machine->next = NULL;
            return;
        }
        struct frame *frame = frame_of(machine, construct);
        if (construct->op == IR_OP_CALL) {
            machine->call = frame->outer_call;
        } else if (frame->waiting) {
            if (construct->op == IR_OP_IF || may_iterate(machine, construct, frame->waiting)) {
                enter(machine, frame, construct->blocks[construct->op == IR_OP_IF]);
                return;
            }
            abandon(machine, construct, frame);
        }
        if (frame->finished) {
            machine->active = frame->finished;
            machine->next = construct->next;
            return;
        }
        block = construct->block;
    }
}

static void run_if(struct ir_machine *machine, const struct ir_instr *instr)
{
    const union ir_scalar *condition = ir_machine_source(machine, instr, 0, 0);
    uint32_t taken = 0;
    for (unsigned lane = 0; lane < machine->lanes; lane++)
        taken |= (uint32_t)(condition[lane].u != 0) << lane;
    taken &= machine->active;
    *frame_of(machine, instr) = (struct frame){.waiting = taken ? machine->active & ~taken : 0};
    machine->active = taken ? taken : machine->active;
    machine->next = instr->blocks[!taken]->first;
}

static void run_control(struct ir_machine *machine, const struct ir_instr *instr)
{
    struct frame *frame = frame_of(machine, instr);
    switch (instr->op) {
    case IR_OP_IF:
        run_if(machine, instr);
        break;
    case IR_OP_LOOP:
        *frame = (struct frame){0};
        hand_over(machine, instr, &frame->waiting);
        enter(machine, frame, instr->blocks[0]);
        break;
    case IR_OP_CALL:
        *frame = (struct frame){.finished = machine->active, .outer_call = machine->call};
        machine->call = instr;
        machine->next = instr->function->body->first;
        break;
    case IR_OP_RETURN:
        leave(machine, instr->block);
        break;
    default:
        frame = frame_of(machine, ir_jump_target(instr));
        hand_over(machine, instr, instr->op == IR_OP_CONTINUE ? &frame->waiting : &frame->finished);
        leave(machine, instr->block);
    }
}

void ir_machine_run(struct ir_machine *machine)
{
    const struct ir_environment *observer =
        machine->environment && machine->environment->observe ? machine->environment : NULL;
    while (machine->next) {
        const struct ir_instr *instr = machine->next;
        machine->next = instr->next;
        machine->steps++;
        bool control = false;
        switch (instr->op) {
        case IR_OP_IF:
        case IR_OP_LOOP:
        case IR_OP_YIELD ... IR_OP_CALL:
            control = true;
            break;
        case IR_OP_PARAMETER:
            memcpy(ir_machine_row(machine, instr, 0), inbox(machine, instr, 0),
                   instr->type.count * machine->lanes * sizeof(union ir_scalar));
            break;
        case IR_OP_RESULT:
        case IR_OP_BARRIER:
        case IR_OP_MEMORY_BARRIER:
            break;
        default:
            ir_machine_compute(machine, instr);
        }
        if (UTIL_UNLIKELY(observer))
            observer->observe(observer->data, machine, instr, machine->active);
        if (control)
            run_control(machine, instr);
        else if (instr->op == IR_OP_BARRIER)
            return;
    }
}

size_t ir_kernel_scratch_bytes(const struct ir_shader *kernel)
{
    return ir_machine_bytes(kernel, kernel->properties.lanes);
}

bool ir_run_kernel(const struct ir_shader *kernel, const void *const arguments[2], void *scratch)
{
    struct ir_machine machine;
    unsigned lanes = kernel->properties.lanes;
    ir_machine_init(&machine, kernel, lanes, (1u << lanes) - 1, scratch);
    machine.arguments = arguments;
    while (machine.next)
        ir_machine_run(&machine);
    return !machine.exhausted;
}
