/*
 * From text to a linked and optimised program.
 *
 * Shaders and programs never change once made, are counted by reference, and may be shared between
 * threads. Each function that makes one appends its diagnostics to `log`, one to a line, as
 * `0:LINE(COLUMN): error: cause`. It returns UTIL_OK, or the kind of failure and no object.
 */
#pragma once

#include "compiler/api/state.h"
#include "util/arena.h"
#include "util/hash.h"
#include "util/text.h"

enum compiler_extension {
    COMPILER_OES_STANDARD_DERIVATIVES = 1 << 0,
    COMPILER_EXT_SHADER_TEXTURE_LOD = 1 << 1,
    COMPILER_OES_EGL_IMAGE_EXTERNAL = 1 << 2,
};

/* What a device offers to GLSL: the built-in constants, which linking enforces. */
struct compiler_limits {
    uint32_t vertex_attributes, varying_vectors;
    uint32_t vertex_uniform_vectors, fragment_uniform_vectors;
    uint32_t vertex_samplers, fragment_samplers, combined_samplers;
    uint32_t draw_buffers;
    uint32_t extensions; /* enum compiler_extension */
    uint32_t fragment_high_precision;
};

struct ir_shader;

struct compiler_options {
    unsigned level; /* of optimisation, 0 to 2 */
    /* If set, called with a front end's IR, and then after each pass that changed it. */
    void (*observe)(void *data, const char *pass, const struct ir_shader *shader);
    void *observer_data;
};

/* One checked GLSL stage. */
struct compiler_shader;

enum util_status compiler_shader_create(enum compiler_stage stage, const char *source,
                                        size_t length, const struct compiler_limits *limits,
                                        struct util_text *log, struct compiler_shader **shader);
struct compiler_shader *compiler_shader_ref(struct compiler_shader *shader);
void compiler_shader_unref(struct compiler_shader *shader);
/* The text that it was made from, terminated. */
const char *compiler_shader_source(const struct compiler_shader *shader, size_t *length);

enum compiler_value_kind {
    COMPILER_FLOAT,
    COMPILER_INT,
    COMPILER_BOOL,
    COMPILER_SAMPLER_2D,
    COMPILER_SAMPLER_CUBE,
    COMPILER_SAMPLER_EXTERNAL,
};

/*
 * An active attribute or uniform. Structures are flattened: `lights[1].color` is one uniform.
 *
 * Uniforms live in uniform buffer 0, which both stages share. Each column of each element has a
 * slot of four words; integers are int32_t, and booleans 0 or 1. Each element of a sampler has a
 * sampler slot instead. Each column of an attribute has a location.
 */
struct compiler_symbol {
    const char *name; /* an array's has no "[0]" */
    uint8_t kind;     /* enum compiler_value_kind */
    uint8_t rows, columns;
    uint32_t array_length; /* 0 if it is no array */
    uint32_t slot;         /* the first one */
};

struct compiler_program {
    struct util_digest digest; /* names the program in caches */
    struct ir_shader *stages[COMPILER_STAGE_COUNT];
    unsigned level;

    uint32_t attribute_count, uniform_count;
    const struct compiler_symbol *attributes, *uniforms;
    /* The caller keeps near, far and their difference in the first word of this slot and the next
     * two. It is -1 if no stage uses gl_DepthRange. */
    int32_t depth_range_slot;
    /* How many slots of each buffer have a meaning. Reading past what is bound gives zeros. */
    uint32_t uniform_slots[COMPILER_MAX_UNIFORM_BUFFERS];
    uint32_t sampler_count;

    /* What the optimised code reads, as masks of locations and of slots. */
    uint32_t attributes_read;
    uint32_t samplers_read[COMPILER_STAGE_COUNT];

    struct util_arena *arena;
    _Atomic uint32_t references;
};

struct compiler_binding {
    const char *name;
    uint32_t location;
};

struct compiler_link_params {
    const struct compiler_shader *vertex, *fragment; /* one may be NULL, to inspect the other */
    const struct compiler_binding *bindings;
    uint32_t binding_count;
    const struct compiler_limits *limits;
    struct compiler_options options;
};

enum util_status compiler_program_link(const struct compiler_link_params *params,
                                       struct util_text *log, struct compiler_program **program);

struct compiler_text {
    const char *data;
    size_t length;
};

/* Each text is one stage, and says which. The program has no symbols. */
enum util_status compiler_program_from_tgsi(const struct compiler_text *texts, unsigned count,
                                            const struct compiler_options *options,
                                            struct util_text *log,
                                            struct compiler_program **program);

struct compiler_program *compiler_program_ref(struct compiler_program *program);
void compiler_program_unref(struct compiler_program *program);
