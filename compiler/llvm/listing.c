#include "compiler/llvm/listing.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool starts_comment(const char *text)
{
    return (text[0] == '#' && text[1] == ' ') || text[0] == '/' || text[0] == '@';
}

/* A bit for %xmm3 and its wider forms, or for ARM's v3 or q3, if the text starts with one. */
static uint32_t vector_register(const char *text)
{
    if (text[0] == '%' && text[1] && text[2] == 'm' && text[3] == 'm')
        return 1u << strtoul(text + 4, NULL, 10) % 32;
    if (!isalnum((unsigned char)text[-1]) && strchr("vq", *text) && isdigit((unsigned char)text[1]))
        return 1u << strtoul(text + 1, NULL, 10) % 32;
    return 0;
}

static bool contains(const char *line, const char *end, const char *word)
{
    return memmem(line, (size_t)(end - line), word, strlen(word));
}

void llvm_count_listing(const char *listing, struct compiler_kernel_info *info)
{
    uint32_t registers = 0;
    bool in_prologue = true;
    info->instructions = info->spills = 0;
    while (*listing) {
        const char *line = listing, *end = strchrnul(line, '\n');
        listing = *end ? end + 1 : end;
        if (line[0] != '\t' || line[1] < 'a' || line[1] > 'z')
            continue;
        info->instructions++;
        /* arm64 marks the saving of its caller's registers as spills, where others push them. */
        in_prologue &= contains(line, end, "[sp") || contains(line, end, ", sp");
        info->spills += !in_prologue && contains(line, end, " Spill");
        for (line++; line < end && !starts_comment(line); line++)
            registers |= vector_register(line);
    }
    info->registers = (uint32_t)__builtin_popcount(registers);
}
