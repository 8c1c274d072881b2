/*
 * One program at a time: its source, one variant's code, and a run of that. A failure fails the
 * running test. Each GPU's tests keep the key, the code and the harness, whose types are their own.
 */
#pragma once

#include "compiler/ir/ir.h"
#include "tests/backend/glsl.h"

struct fixture {
    struct compiler_program *program;
    struct util_text listing;
    struct util_error error;
    union ir_scalar uniforms[1024][4];
};

extern struct fixture fixture;

/* These start afresh. The first takes the program, and the last declares the attribute `p`. */
void fixture_use(struct compiler_program *program);
void fixture_glsl(const char *vertex, const char *fragment);
void fixture_tgsi(const char *first, const char *second);
void fixture_vertex(const char *format, ...) UTIL_PRINTF(1, 2);
int fixture_finish(void **state);

/* These use the rest of the key. The first leaves the cause of a failure in `fixture.error`. */
bool fixture_try(const char *model, enum compiler_stage stage);
void fixture_compile(const char *model, enum compiler_stage stage);
void assert_refused(const char *model, enum compiler_stage stage, const char *cause);
void fixture_run(void);

/* The first word of a uniform. */
union ir_scalar *fixture_uniform(const char *name);

/* How often the listing has the text. */
void assert_count(const char *text, unsigned count);
/* Four components of colour 0 or of the position. */
void assert_result(unsigned lane, float x, float y, float z, float w);

/* ---- Each GPU's tests define these ---- */

/* Destroys the code, and gives the key and the harness their defaults. */
void gpu_reset(void);
/* Replaces the code. Fills the fixture's listing, or else its error. */
bool gpu_compile(const char *model, enum compiler_stage stage);
/* Returns NULL, or the rule that the code broke. */
const char *gpu_run(void);
float gpu_result(unsigned lane, unsigned component);
