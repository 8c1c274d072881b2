/* A vertex program's results are a file that instructions can write, but not read. */
#include "compiler/backend/liveness.h"
#include "compiler/nv50/compile.h"

struct usage {
    uint32_t writes;
    bool needs_register; /* something reads it, or cannot write a result */
    const struct backend_instr *writer;
    struct nv50_node *store; /* to follow the only writer */
};

static bool can_write_result(const struct nv50_node *node)
{
    enum nv50_opcode opcode = node->machine.opcode;
    return !node->result_half &&
           (opcode == NV50_MOVE || (opcode >= NV50_ADD && opcode <= NV50_EXP2));
}

static struct usage *find_usages(const struct backend_program *program)
{
    struct usage *usages = UTIL_NEW_ARRAY(program->arena, struct usage, program->registers.count);
    for (uint32_t i = 0; i < program->blocks.count; i++) {
        const struct backend_block *block = program->blocks.items[i];
        for (uint32_t k = 0; k < block->instrs.count; k++) {
            const struct backend_instr *instr = block->instrs.items[k];
            for (unsigned source = 0; source < NV50_KEPT_SOURCE; source++) {
                backend_for_each_register (number, instr->sources[source])
                    usages[number].needs_register = true;
            }
            backend_for_each_register (number, instr->result) {
                usages[number].writes++;
                usages[number].writer = instr;
                usages[number].needs_register |= !can_write_result(nv50_node(instr));
            }
        }
    }
    return usages;
}

static void insert_stores(struct backend_program *program, struct backend_block *block,
                          const struct usage *usages)
{
    struct backend_instr **instrs = block->instrs.items;
    uint32_t count = block->instrs.count;
    block->instrs.items = NULL;
    block->instrs.count = block->instrs.capacity = 0;
    for (uint32_t i = 0; i < count; i++) {
        UTIL_PUSH(program->arena, block->instrs, instrs[i]);
        backend_for_each_register (number, instrs[i]->result) {
            if (usages[number].store && usages[number].writer == instrs[i])
                UTIL_PUSH(program->arena, block->instrs, &usages[number].store->base);
        }
    }
}

static void make_result(struct backend_program *program, uint32_t number, uint32_t place)
{
    program->registers.items[number].file = NV50_RESULT_FILE;
    program->registers.items[number].place = place;
}

void nv50_forward_results(struct nv50_context *context)
{
    struct backend_program *program = &context->program;
    struct usage *usages = find_usages(program);
    UTIL_ARRAY(struct backend_instr *) late = {0};
    for (uint32_t i = 0; i < program->outputs.count; i++) {
        uint32_t number = program->outputs.items[i].first;
        for (uint32_t k = 0; k < i; k++)
            usages[number].needs_register |= program->outputs.items[k].first == number;
    }
    for (uint32_t i = 0; i < program->outputs.count; i++) {
        struct backend_span *output = &program->outputs.items[i];
        struct usage *usage = &usages[output->first];
        if (!usage->needs_register && program->registers.items[output->first].group_size == 1) {
            make_result(program, output->first, i);
            continue;
        }
        struct nv50_node *store = nv50_node_create(program->arena, NV50_MOVE);
        nv50_set_register(store, 0, *output);
        *output = store->base.result = backend_add_registers(program, NV50_RESULT_FILE, 1);
        make_result(program, output->first, i);
        if (usage->writes == 1 && !usage->store)
            usage->store = store;
        else
            UTIL_PUSH(program->arena, late, &store->base);
    }
    for (uint32_t i = 0; i < program->blocks.count; i++)
        insert_stores(program, program->blocks.items[i], usages);
    struct backend_block *last = program->blocks.items[program->blocks.count - 1];
    for (uint32_t i = 0; i < late.count; i++)
        UTIL_PUSH(program->arena, last->instrs, late.items[i]);
    backend_find_liveness(program);
}
