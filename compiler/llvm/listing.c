#include "compiler/llvm/listing.h"

#include <stdlib.h>
#include <string.h>

void llvm_count_listing(const char *listing, struct compiler_kernel_info *info)
{
    uint32_t registers = 0;
    info->instructions = info->spills = 0;
    while (*listing) {
        const char *line = listing, *end = strchrnul(line, '\n');
        listing = *end ? end + 1 : end;
        if (line[0] != '\t' || line[1] < 'a' || line[1] > 'z')
            continue;
        info->instructions++;
        info->spills += memmem(line, (size_t)(end - line), " Spill", 6) != NULL;
        for (; line + 4 < end && *line != '#'; line++) {
            if (line[0] == '%' && line[2] == 'm' && line[3] == 'm')
                registers |= 1u << strtoul(line + 4, NULL, 10) % 32;
        }
    }
    info->registers = (uint32_t)__builtin_popcount(registers);
}
