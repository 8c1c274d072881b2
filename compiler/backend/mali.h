/* What the two back ends for Mali share. */
#pragma once

#include "compiler/api/mali.h"
#include "compiler/backend/recipe.h"

/* A back end receives this with `stage`, `arena` and the varyings set, and fills in the rest. */
struct backend_mali_code {
    struct compiler_mali_code public;
    enum compiler_stage stage;
    struct backend_recipe recipe;
    struct util_arena *arena; /* owns the code */
};

/* Runs under a guard. `arena` is for scratch memory. */
void backend_mali_place_varyings(struct util_arena *arena, const struct compiler_program *program,
                                 struct compiler_mali_varyings *varyings);

/*
 * Finds `count` components of the fragment shader's inputs side by side in one varying, where one
 * load gives them in that order. Returns the first as 4 * varying + component, or -1. Only the
 * sources' semantics, indices and components are compared.
 */
int backend_mali_find_run(const struct compiler_mali_varyings *varyings,
                          const struct compiler_mali_source *sources, unsigned count);
