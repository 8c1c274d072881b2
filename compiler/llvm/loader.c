#include "compiler/llvm/loader.h"

#include "compiler/llvm/relocate.h"
#include "util/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if UINTPTR_MAX > UINT32_MAX
#define RELOCATION_SYMBOL ELF64_R_SYM
#define RELOCATION_TYPE ELF64_R_TYPE
#else
#define RELOCATION_SYMBOL ELF32_R_SYM
#define RELOCATION_TYPE ELF32_R_TYPE
#endif

typedef ElfW(Ehdr) elf_header;
typedef ElfW(Shdr) elf_section;
typedef ElfW(Sym) elf_symbol;

enum { MAX_SECTIONS = 32, MAX_ALIGNMENT = 4096, MAX_OBJECT_BYTES = 1 << 28 };

struct loader {
    const uint8_t *object;
    size_t size;
    struct llvm_code *code;
    unsigned section_count;
    elf_section sections[MAX_SECTIONS];
    size_t places[MAX_SECTIONS]; /* in the mapping */
    const elf_section *symbols;
};

static atomic_bool given_up;

void llvm_code_give_up(const char *cause)
{
    if (!atomic_exchange(&given_up, true))
        util_debug(UTIL_DEBUG_DEVICE, "shaders will be interpreted: %s", cause);
}

bool llvm_code_given_up(void)
{
    return given_up;
}

static void require(bool condition, const char *fault)
{
    if (!condition)
        util_fail(UTIL_INVALID, "the kernel's object %s", fault);
}

static bool fits(uint64_t offset, uint64_t length, uint64_t size)
{
    return offset <= size && length <= size - offset;
}

/* The object may lie at any alignment, so its structures are copied out. */
static void read_object(const struct loader *loader, uint64_t offset, void *data, size_t size)
{
    require(fits(offset, size, loader->size), "is cut short");
    memcpy(data, loader->object + offset, size);
}

/* On 32-bit ARM, even a function that cannot unwind has a table that says so. */
static bool is_unwinding(const struct loader *loader, size_t section)
{
    return LLVM_ELF_MACHINE == EM_ARM && section < loader->section_count &&
           loader->sections[section].sh_type == SHT_ARM_EXIDX;
}

static bool is_mapped(const struct loader *loader, size_t section)
{
    return section < loader->section_count && loader->sections[section].sh_flags & SHF_ALLOC &&
           !is_unwinding(loader, section);
}

static void read_sections(struct loader *loader)
{
    elf_header header;
    require(loader->size <= MAX_OBJECT_BYTES, "is too large");
    read_object(loader, 0, &header, sizeof(header));
    require(memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                header.e_ident[EI_CLASS] == LLVM_ELF_CLASS &&
                header.e_ident[EI_DATA] == ELFDATA2LSB && header.e_type == ET_REL,
            "is not relocatable ELF of this word size");
    require(header.e_machine == LLVM_ELF_MACHINE && header.e_machine != EM_NONE,
            "is for another processor");
    require(header.e_shentsize == sizeof(elf_section) && header.e_shnum <= MAX_SECTIONS,
            "has a bad table of sections");
    loader->section_count = header.e_shnum;
    read_object(loader, header.e_shoff, loader->sections, header.e_shnum * sizeof(elf_section));
}

/* Returns the size of the mapping. */
static size_t place_sections(struct loader *loader)
{
    size_t size = 0;
    for (unsigned i = 0; i < loader->section_count; i++) {
        const elf_section *section = &loader->sections[i];
        require(fits(section->sh_offset, section->sh_size, loader->size), "is cut short");
        require(section->sh_type != (LLVM_ELF_TABLE == SHT_RELA ? SHT_REL : SHT_RELA),
                "has the wrong kind of relocations");
        if (section->sh_type == SHT_SYMTAB)
            loader->symbols = section;
        if (!is_mapped(loader, i))
            continue;
        uint64_t alignment = UTIL_MAX(section->sh_addralign, 1);
        require(section->sh_type == SHT_PROGBITS && !(section->sh_flags & SHF_WRITE),
                "has writable data");
        require(alignment <= MAX_ALIGNMENT, "has a bad alignment");
        loader->places[i] = UTIL_ALIGN(size, alignment);
        size = loader->places[i] + section->sh_size;
        require(size <= MAX_OBJECT_BYTES, "is too large");
    }
    require(size && loader->symbols, "has no code");
    return size;
}

static elf_symbol read_symbol(const struct loader *loader, uint64_t index)
{
    elf_symbol symbol;
    require(index < loader->symbols->sh_size / sizeof(symbol), "names a symbol that it lacks");
    read_object(loader, loader->symbols->sh_offset + index * sizeof(symbol), &symbol,
                sizeof(symbol));
    return symbol;
}

static size_t symbol_place(const struct loader *loader, const elf_symbol *symbol)
{
    require(is_mapped(loader, symbol->st_shndx), "refers to something outside itself");
    require(fits(symbol->st_value, symbol->st_size, loader->sections[symbol->st_shndx].sh_size),
            "has a symbol outside its section");
    return loader->places[symbol->st_shndx] + symbol->st_value;
}

static void relocate(const struct loader *loader, const elf_section *table)
{
    if (is_unwinding(loader, table->sh_info))
        return;
    require(is_mapped(loader, table->sh_info), "relocates a section that is not loaded");
    size_t entry_size = LLVM_ELF_TABLE == SHT_RELA ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    for (size_t i = 0; i < table->sh_size / entry_size; i++) {
        ElfW(Rela) entry = {0};
        uint32_t word;
        read_object(loader, table->sh_offset + i * entry_size, &entry, entry_size);
        require(fits(entry.r_offset, sizeof(word), loader->sections[table->sh_info].sh_size),
                "has a relocation out of range");
        elf_symbol symbol = read_symbol(loader, RELOCATION_SYMBOL(entry.r_info));
        size_t place = loader->places[table->sh_info] + entry.r_offset;
        uint8_t *memory = (uint8_t *)loader->code->memory + place;
        memcpy(&word, memory, sizeof(word));
        enum llvm_relocated result =
            llvm_relocate(RELOCATION_TYPE(entry.r_info), &word, place,
                          symbol_place(loader, &symbol) + (uint64_t)entry.r_addend);
        require(result != LLVM_RELOCATION_UNKNOWN, "has an unknown relocation");
        require(result == LLVM_RELOCATED, "has a relocation out of range");
        memcpy(memory, &word, sizeof(word));
    }
}

static void find_entry(const struct loader *loader)
{
    struct llvm_code *code = loader->code;
    for (size_t i = 0; i < loader->symbols->sh_size / sizeof(elf_symbol); i++) {
        elf_symbol symbol = read_symbol(loader, i);
        if (symbol.st_info != ELF64_ST_INFO(STB_GLOBAL, STT_FUNC))
            continue;
        size_t place = symbol_place(loader, &symbol);
        require(!code->entry && symbol.st_size &&
                    loader->sections[symbol.st_shndx].sh_flags & SHF_EXECINSTR,
                "has a bad entry point");
        code->entry = (llvm_entry *)((uint8_t *)code->memory + place);
        code->entry_bytes = (uint32_t)symbol.st_size;
    }
    require(code->entry, "has no entry point");
}

static void load(void *data)
{
    struct loader *loader = data;
    read_sections(loader);
    size_t size = place_sections(loader);
    uint8_t *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        util_fail(UTIL_OUT_OF_MEMORY, "there is no memory for %zu bytes of code", size);
    *loader->code = (struct llvm_code){.memory = memory, .size = size};

    for (unsigned i = 0; i < loader->section_count; i++) {
        const elf_section *section = &loader->sections[i];
        if (is_mapped(loader, i))
            read_object(loader, section->sh_offset, memory + loader->places[i], section->sh_size);
    }
    for (unsigned i = 0; i < loader->section_count; i++) {
        if (loader->sections[i].sh_type == LLVM_ELF_TABLE)
            relocate(loader, &loader->sections[i]);
    }
    find_entry(loader);
    if (mprotect(memory, size, PROT_READ | PROT_EXEC) != 0) {
        static const char refusal[] = "the system does not let memory become executable";
        if (errno != ENOMEM)
            llvm_code_give_up(refusal);
        util_fail(UTIL_OUT_OF_MEMORY, refusal);
    }
    __builtin___clear_cache((char *)memory, (char *)memory + size);
}

bool llvm_code_load(struct llvm_code *code, const void *object, size_t size,
                    struct util_error *error)
{
    *code = (struct llvm_code){0};
    struct loader loader = {.object = object, .size = size, .code = code};
    if (util_try(load, &loader, error))
        return true;
    llvm_code_unload(code);
    return false;
}

void llvm_code_unload(struct llvm_code *code)
{
    if (code->memory)
        munmap(code->memory, code->size);
    *code = (struct llvm_code){0};
}

void llvm_code_announce(const struct llvm_code *code, const char *name)
{
    char path[64];
    snprintf(path, sizeof(path), "/tmp/perf-%d.map", (int)getpid());
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (file < 0)
        return;
    dprintf(file, "%" PRIxPTR " %" PRIx32 " %s\n", (uintptr_t)code->entry, code->entry_bytes, name);
    close(file);
}
