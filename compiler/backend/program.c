#include "compiler/backend/program.h"

struct backend_span backend_add_registers(struct backend_program *program, unsigned file,
                                          unsigned count)
{
    struct backend_register entry = {
        .group = program->registers.count, .group_size = count, .file = file};
    for (unsigned i = 0; i < count; i++)
        UTIL_PUSH(program->arena, program->registers, entry);
    return (struct backend_span){.first = entry.group, .count = count};
}

void backend_append_block(struct backend_program *program, struct backend_block *block)
{
    block->index = program->blocks.count;
    UTIL_PUSH(program->arena, program->blocks, block);
}
