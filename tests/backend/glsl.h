/* Programs for the back ends' tests. A failure fails the running test. */
#pragma once

#include "compiler/compiler.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Links at -O2, with highp floats and derivatives. Either stage may be NULL. The limits are above
 * any GPU's, so that it is the back end that refuses. */
struct compiler_program *test_link_glsl(const char *vertex, const char *fragment);
/* The same from TGSI. The second text may be NULL. */
struct compiler_program *test_link_tgsi(const char *first, const char *second);

uint32_t test_find_slot(const struct compiler_symbol *symbols, uint32_t count, const char *name);
