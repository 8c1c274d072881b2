/* The GPUs that `drmshader compile` can target in this build. */
#pragma once

#include "compiler/compiler.h"

/* What any target reports of a stage. */
struct compile_code {
    struct util_text assembly, object;
    uint32_t instructions, registers, spills, bytes;
    /* The target's own figures: as words that follow its name, and as members of a JSON object. */
    char remarks[64], members[96];
};

struct compile_gpu {
    const char *name;
    unsigned generation;
    /* Fills `code`, but its `assembly` only for a `listing`. */
    bool (*generate)(const struct compile_gpu *gpu, const struct compiler_program *program,
                     enum compiler_stage stage, const struct compiler_variant_key *variant,
                     const struct compiler_options *options, bool listing,
                     struct compile_code *code, struct util_error *error);
    bool has_all_stages; /* geometry and compute too */
};

/* Ends with a NULL name. */
extern const struct compile_gpu compile_gpus[];
