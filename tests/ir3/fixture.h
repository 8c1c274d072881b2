/* One program at a time: its source, one variant's code, and a run of that. */
#pragma once

#include "tests/backend/glsl.h"
#include "tests/ir3/harness.h"

struct fixture {
    struct compiler_program *program;
    struct compiler_adreno_key key;
    struct compiler_adreno_code *code;
    struct util_text listing;
    struct util_error error;
    union ir_scalar uniforms[1024][4];
};

extern struct fixture fixture;
extern struct harness harness;

/* Both start afresh. A stage may be NULL. GLSL's floats are highp unless it says otherwise. */
void fixture_glsl(const char *vertex, const char *fragment);
void fixture_tgsi(const char *first, const char *second);
int fixture_finish(void **state);

/* Uses the rest of `fixture.key`. The first leaves the cause of a failure in `fixture.error`. */
bool fixture_try(const char *model, enum compiler_stage stage);
void fixture_compile(const char *model, enum compiler_stage stage);
void fixture_run(void);

/* The first slot of a uniform, and the first word of an attribute among a vertex's inputs. */
union ir_scalar *fixture_uniform(const char *name);
unsigned fixture_attribute(const char *name);

/* How often the listing has the text. */
unsigned fixture_count(const char *text);

#define assert_count(text, count)                                                                  \
    do {                                                                                           \
        if (fixture_count(text) != (count))                                                        \
            fail_msg("not %d of `%s` in\n%s", count, text, util_text_string(&fixture.listing));    \
    } while (0)

/* Four components of colour 0 or of the position. */
void assert_result(unsigned lane, float x, float y, float z, float w);
