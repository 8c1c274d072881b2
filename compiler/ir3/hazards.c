/*
 * The hardware checks no dependency, so the code must: nops for the results of arithmetic, and (ss)
 * and (sy) for those that come through a queue. The rules are those of Mesa's ir3_legalize.c and
 * ir3_delay.c.
 *
 * A block starts from the worst that any way into it may leave, found by iterating. That includes
 * the block before it in the code, which other threads of the wave may just have run.
 */
#include "compiler/ir3/compile.h"

/* The words that are used of each file, in order: full and half registers, a0 and p0. */
enum { PLACES = 2 * IR3_REGISTERS + 2 };

enum pending {
    AWAITS_SS = 1 << 0,
    AWAITS_SY = 1 << 1,
    BEING_READ = 1 << 2, /* by a queued instruction: overwriting it needs (ss) */
};

struct state {
    uint8_t pending[PLACES];
    /* The slot from which every instruction may read it. Slots count from the block's start. */
    uint32_t settled[PLACES];
};

struct walker {
    struct ir3_context *context;
    struct backend_program *program;
    unsigned starts[BACKEND_FILES], place_count;
    struct state state;
    uint32_t slot;
    bool writes; /* the last walk, which builds the block's final list */
    __typeof__((struct backend_block){0}.instrs) instrs;
};

static unsigned delay_to(const struct backend_instr *consumer, unsigned source)
{
    const struct ir3_opcode_info *info = &ir3_opcodes[ir3_node(consumer)->machine.opcode];
    if (source == IR3_ADDRESS_SOURCE || info->category == 0 || info->category >= 4)
        return IR3_DELAY_TO_OTHERS;
    return source == 2 && info->flags & IR3_LATE_ADDEND ? IR3_DELAY_TO_LATE_ADDEND
                                                        : IR3_DELAY_TO_ARITHMETIC;
}

unsigned ir3_delay(const struct backend_instr *producer, const struct backend_instr *consumer,
                   unsigned source)
{
    return producer->queue ? 0 : delay_to(consumer, source);
}

static unsigned place_of(const struct walker *walker, uint32_t number)
{
    const struct backend_register *entry = &walker->program->registers.items[number];
    return walker->starts[entry->file] + entry->place;
}

static unsigned pending_in(const struct walker *walker, struct backend_span span)
{
    unsigned pending = 0;
    backend_for_each_register (number, span)
        pending |= walker->state.pending[place_of(walker, number)];
    return pending;
}

static unsigned find_waits(const struct walker *walker, const struct ir3_node *node)
{
    const struct backend_program *program = walker->program;
    unsigned waits = pending_in(walker, node->base.result);
    if (waits & BEING_READ || node->machine.ss)
        waits |= AWAITS_SS;
    for (unsigned i = 0; i < BACKEND_SOURCES; i++)
        waits |= pending_in(walker, node->base.sources[i]);
    for (uint32_t i = 0; node->machine.opcode == IR3_END && i < program->outputs.count; i++)
        waits |= pending_in(walker, program->outputs.items[i]);
    return waits & (AWAITS_SS | AWAITS_SY);
}

static unsigned find_nops(const struct walker *walker, const struct ir3_node *node)
{
    uint32_t earliest = walker->slot;
    for (unsigned i = 0; i < BACKEND_SOURCES; i++) {
        uint32_t sooner = IR3_DELAY_TO_OTHERS - delay_to(&node->base, i);
        backend_for_each_register (number, node->base.sources[i]) {
            uint32_t settled = walker->state.settled[place_of(walker, number)];
            earliest = UTIL_MAX(earliest + sooner, settled) - sooner;
        }
    }
    return earliest - walker->slot;
}

/* A multiply-add reads its addend two slots later than a sum does, and 1 * a + b has the same bits
 * as a + b. Returns the nops that are left. */
static unsigned hasten_sum(const struct walker *walker, struct ir3_node *node, unsigned nops)
{
    const struct ir3_operand *terms = node->machine.sources;
    for (unsigned i = 0; i < 2; i++) {
        if (terms[i].kind != IR3_REGISTER || terms[i].absolute)
            return nops;
    }
    for (unsigned late = 0; late < 2; late++) {
        struct ir3_node other = *node;
        other.machine.opcode = terms[0].half ? IR3_MAD_F16 : IR3_MAD_F32;
        other.base.sources[0] = (struct backend_span){0};
        for (unsigned i = 1; i < 3; i++) {
            other.machine.sources[i] = terms[i == 2 ? late : !late];
            other.base.sources[i] = node->base.sources[i == 2 ? late : !late];
        }
        if (find_nops(walker, &other) >= nops)
            continue;
        uint32_t one = backend_add_number(&walker->context->uniforms, (union ir_scalar){.f = 1}.u);
        other.machine.sources[0] =
            (struct ir3_operand){IR3_CONSTANT, .value = (int32_t)one, .half = terms[0].half};
        *node = other;
        return find_nops(walker, node);
    }
    return nops;
}

static void note_effects(struct walker *walker, const struct backend_instr *instr)
{
    struct state *state = &walker->state;
    walker->slot += !(instr->flags & BACKEND_NO_SLOT);
    for (unsigned i = 0; instr->queue && i < BACKEND_SOURCES; i++) {
        backend_for_each_register (number, instr->sources[i])
            state->pending[place_of(walker, number)] |= BEING_READ;
    }
    backend_for_each_register (number, instr->result) {
        unsigned place = place_of(walker, number);
        if (instr->queue)
            state->pending[place] |= instr->queue == IR3_QUEUE_SS ? AWAITS_SS : AWAITS_SY;
        else
            state->settled[place] = walker->slot + IR3_DELAY_TO_OTHERS;
    }
}

static void walk_instr(struct walker *walker, struct ir3_node *node)
{
    unsigned waits = find_waits(walker, node), nops = find_nops(walker, node);
    if (nops && node->machine.opcode == IR3_ADD_F && !walker->context->frugal)
        nops = hasten_sum(walker, node, nops);
    /* Textures and memory have no (ss) bit. */
    bool nop_waits = waits & AWAITS_SS && ir3_opcodes[node->machine.opcode].category >= 5;
    nops = UTIL_MAX(nops, nop_waits);
    if (walker->writes) {
        if (nops) {
            struct ir3_node *nop = ir3_node_create(walker->program->arena, IR3_NOP);
            nop->machine.repeat = nops - 1;
            nop->machine.ss = nop_waits;
            UTIL_PUSH(walker->program->arena, walker->instrs, &nop->base);
        }
        node->machine.ss = waits & AWAITS_SS && !nop_waits;
        node->machine.sy |= (waits & AWAITS_SY) != 0;
        UTIL_PUSH(walker->program->arena, walker->instrs, &node->base);
    }
    uint8_t kept = ~(waits & AWAITS_SS ? waits | BEING_READ : waits);
    for (unsigned i = 0; waits && i < walker->place_count; i++)
        walker->state.pending[i] &= kept;
    walker->slot += nops;
    note_effects(walker, &node->base);
}

/* Returns whether the entry got worse. */
static bool merge(struct state *entry, const struct walker *walker)
{
    bool changed = false;
    for (unsigned i = 0; i < walker->place_count; i++) {
        uint8_t pending = entry->pending[i] | walker->state.pending[i];
        uint32_t settled =
            UTIL_MAX(entry->settled[i] + walker->slot, walker->state.settled[i]) - walker->slot;
        changed |= pending != entry->pending[i] || settled != entry->settled[i];
        entry->pending[i] = pending;
        entry->settled[i] = settled;
    }
    return changed;
}

/* Returns whether a block that was already walked must be walked again. */
static bool walk_block(struct walker *walker, struct backend_block *block, struct state *entries)
{
    bool again = false;
    walker->state = entries[block->index];
    walker->slot = 0;
    walker->instrs = (__typeof__(walker->instrs)){0};
    for (uint32_t i = 0; i < block->instrs.count; i++) {
        struct ir3_node *node = ir3_node(block->instrs.items[i]);
        walk_instr(walker, node);
        uint32_t target = (uint32_t)node->machine.offset;
        if (ir3_opcodes[node->machine.opcode].flags & IR3_BRANCHES)
            again |= merge(&entries[target], walker) && target <= block->index;
    }
    if (block->index + 1 < walker->program->blocks.count)
        merge(&entries[block->index + 1], walker);
    if (walker->writes)
        block->instrs = walker->instrs;
    return again;
}

static void insert(struct util_arena *arena, struct backend_block *block, uint32_t position,
                   struct ir3_node *node)
{
    UTIL_PUSH(arena, block->instrs, NULL);
    for (uint32_t i = block->instrs.count - 1; i > position; i--)
        block->instrs.items[i] = block->instrs.items[i - 1];
    block->instrs.items[position] = &node->base;
}

/* (ei) frees the varyings' storage, so every ldlv must have finished, and only bary.f has it. */
static void mark_last_input(struct ir3_context *context)
{
    struct backend_block *block = context->program.blocks.items[0];
    struct ir3_node *last = NULL;
    uint32_t after = 0;
    bool loads = false;
    for (uint32_t i = 0; i < block->instrs.count; i++) {
        struct ir3_node *node = ir3_node(block->instrs.items[i]);
        loads |= node->machine.opcode == IR3_LDLV;
        if (node->machine.opcode == IR3_BARY_F || node->machine.opcode == IR3_LDLV) {
            last = node;
            after = i + 1;
        }
    }
    if (!last || last->machine.opcode == IR3_LDLV) {
        last = ir3_node_create(context->arena, IR3_BARY_F);
        last->machine.destination.value = IR3_NO_REGISTER;
        last->machine.sources[0].kind = IR3_IMMEDIATE;
        insert(context->arena, block, after, last);
    }
    last->machine.end_input = true;
    last->machine.ss = loads;
}

static void mark_last_address_uses(const struct backend_program *program,
                                   const struct backend_block *block)
{
    bool used_later = false;
    for (uint32_t i = block->instrs.count; i--;) {
        struct ir3_node *node = ir3_node(block->instrs.items[i]);
        if (node->base.result.count &&
            program->registers.items[node->base.result.first].file == IR3_ADDRESS_FILE)
            used_later = false;
        if (node->base.sources[IR3_ADDRESS_SOURCE].count) {
            node->machine.unlock = !used_later;
            used_later = true;
        }
    }
}

void ir3_resolve_hazards(struct ir3_context *context)
{
    struct backend_program *program = &context->program;
    if (context->key->stage == COMPILER_FRAGMENT && context->varyings->locations)
        mark_last_input(context);
    /* The first instruction waits for whatever ran before the shader. */
    struct backend_block *const *first = program->blocks.items;
    while (!(*first)->instrs.count)
        first++;
    struct ir3_instruction *start = &ir3_node((*first)->instrs.items[0])->machine;
    start->ss = start->sy = true;

    struct state *entries = UTIL_NEW_ARRAY(context->arena, struct state, program->blocks.count);
    struct walker walker = {.context = context, .program = program};
    for (unsigned file = 0; file < BACKEND_FILES; file++) {
        walker.starts[file] = walker.place_count;
        walker.place_count += program->used[file];
    }
    bool again = false;
    for (uint32_t i = 0; i < program->blocks.count; i++)
        again |= program->blocks.items[i]->loop_depth > 0;
    while (again) {
        again = false;
        for (uint32_t i = 0; i < program->blocks.count; i++)
            again |= walk_block(&walker, program->blocks.items[i], entries);
    }
    walker.writes = true;
    for (uint32_t i = 0; i < program->blocks.count; i++) {
        mark_last_address_uses(program, program->blocks.items[i]);
        walk_block(&walker, program->blocks.items[i], entries);
    }
}
