/* One program at a time: one variant's code, and a run of that. */
#pragma once

#include "tests/backend/glsl.h"
#include "tests/nv50/harness.h"

struct fixture {
    struct compiler_program *program;
    struct compiler_tesla_key key;
    struct compiler_tesla_code *code;
    struct util_text listing;
    struct util_error error;
    union ir_scalar uniforms[1024][4];
};

extern struct fixture fixture;
extern struct harness harness;

/* Starts afresh, and takes the program. */
void fixture_use(struct compiler_program *program);
int fixture_finish(void **state);

/* These use the rest of `fixture.key`. */
void fixture_compile(const char *model, enum compiler_stage stage);
void assert_refused(const char *model, enum compiler_stage stage, const char *cause);
void fixture_run(void);

/* The first word of a uniform. */
union ir_scalar *fixture_uniform(const char *name);

void assert_count(const char *text, unsigned count);
/* Four components of colour 0 or of the position. */
void assert_result(unsigned lane, float x, float y, float z, float w);
