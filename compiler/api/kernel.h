/*
 * Kernels: a stage together with the CPU's fixed functions, as machine code that loops over many
 * vertices or pixels. compiler/kernel/abi.h has the data that they work on.
 *
 * A kernel never changes once made, and many threads may run it at once.
 */
#pragma once

#include "compiler/api/program.h"
#include "compiler/kernel/abi.h"

enum compiler_layout { COMPILER_LAYOUT_AUTO, COMPILER_LAYOUT_AOS, COMPILER_LAYOUT_SOA };

enum compiler_isa {
    COMPILER_ISA_BASELINE, /* SSE2, or NEON */
    COMPILER_ISA_AVX2,
    COMPILER_ISA_AVX512,
};

/* The best that this processor runs. */
enum compiler_isa compiler_host_isa(void);

const char *compiler_isa_name(enum compiler_isa isa);
/* The instruction set of that name on this kind of processor, or -1. */
int compiler_isa_named(const char *name);
/* Those names, for a message: "sse2, avx2 or avx512". */
const char *compiler_isa_choices(void);

struct compiler_kernel_key {
    uint8_t stage; /* vertex or fragment */
    uint8_t layout, isa;
    uint8_t lanes; /* 4, 8 or 16, whatever the instruction set */
    uint8_t interpret;
    struct compiler_variant_key variant;
    struct compiler_sampler samplers[COMPILER_MAX_SAMPLERS];
    /* Vertex: */
    struct compiler_attribute attributes[COMPILER_MAX_ATTRIBUTES];
    /* Fragment: */
    uint8_t samples; /* 1 or 4 */
    uint8_t alpha_to_coverage;
    uint8_t depth_format;
    struct compiler_depth_stencil depth_stencil;
    struct compiler_color_target targets[COMPILER_MAX_TARGETS];
};

/* Typical state for this host: float attributes, filtered RGBA8 textures, one RGBA8 target. */
void compiler_kernel_key_init(struct compiler_kernel_key *key, enum compiler_stage stage);

/* Zeroes what the program does not depend on, so that equal code has equal keys. */
void compiler_kernel_key_reduce(const struct compiler_program *program,
                                struct compiler_kernel_key *key);

struct compiler_kernel_params {
    const struct compiler_program *program;
    const struct compiler_kernel_key *key;
    struct compiler_options options; /* only the observer is used */
    bool use_cache;                  /* look in the disk cache first, and add to it */
    struct util_text *assembly;      /* if set, receives a listing of the machine code */
    struct util_text *object;        /* if set, receives an ELF object */
};

struct compiler_kernel_info {
    enum compiler_layout layout; /* what was chosen */
    bool fixed_point;            /* the colour is computed in packed fixed point */
    bool interpreted, cached;
    uint32_t bytes;
    size_t scratch_bytes;
    /* Counted from the listing, so 0 unless it was asked for. Registers are vector registers. */
    uint32_t instructions, registers, spills;
};

struct compiler_kernel;

/* Interprets the kernel if LLVM is missing or memory cannot be made executable, but fails if a
 * listing or an object is wanted and cannot be made. The key's isa must be one that the host runs,
 * or the kernel must not be run. */
struct compiler_kernel *compiler_kernel_create(const struct compiler_kernel_params *params,
                                               struct util_error *error);
void compiler_kernel_destroy(struct compiler_kernel *kernel);
const struct compiler_kernel_info *compiler_kernel_info(const struct compiler_kernel *kernel);

/* `job` is a kernel_vertex_job or a kernel_fragment_job. `scratch` is this thread's, aligned to 64
 * bytes. Returns false if a shader spent its loop budget, and so gave wrong results. */
bool compiler_kernel_run(const struct compiler_kernel *kernel, const struct kernel_draw *draw,
                         const void *job, void *scratch);

/*
 * Kernels round to nearest and flush denormals, and each run sets that mode and restores the
 * caller's. Between these two calls a thread is in that mode already, which makes a run cheaper.
 */
uint32_t compiler_kernel_mode_enter(void);
void compiler_kernel_mode_leave(uint32_t saved);

void compiler_kernel_interface(const struct compiler_program *program,
                               struct kernel_interface *interface);

/* Which of a vertex kernel's varyings holds a component of an output; -1 if none does. */
int compiler_kernel_varying_word(const struct compiler_program *program, unsigned semantic,
                                 unsigned index, unsigned component);

/*
 * For tests of back ends: compiles IR that is already a kernel, with `properties.lanes` set and no
 * operation of a stage's interface. Arguments 0 and 1 are `draw` and `job`, and may be anything.
 * Only the key's layout, isa and interpret are used.
 */
struct compiler_kernel *compiler_kernel_from_ir(const struct ir_shader *shader,
                                                const struct compiler_kernel_key *key,
                                                struct util_error *error);
