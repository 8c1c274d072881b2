/* Shaders and programs, which share one table of names. */
#pragma once

#include "device/device.h"
#include "gles/object.h"

/* Its name outlives glDelete* for as long as it is attached or in use. */
struct gles_glsl_object {
    struct gles_object object;
    uint32_t users;
    bool deleted;
    struct util_text log;
};

struct gles_shader {
    struct gles_glsl_object base;
    enum compiler_stage stage;
    struct util_text source;
    bool has_source;
    struct compiler_shader *compiled; /* NULL unless the last compilation succeeded */
};

/* One element of a uniform. */
struct gles_location {
    const struct compiler_symbol *symbol;
    uint32_t element;
};

/* The result of a link. Only the uniforms' values ever change, and they need no lock. */
struct gles_executable {
    struct gles_object object;
    struct compiler_program *linked;
    struct device_program *code;
    struct util_text binary;

    struct gles_location *locations;
    uint32_t location_count;
    union util_color *values; /* one for each slot of uniform buffer 0 */
    uint8_t sampler_units[COMPILER_MAX_SAMPLERS];
    uint8_t sampler_kinds[COMPILER_MAX_SAMPLERS]; /* enum gles_texture_kind */
};

/* Owns its names. Zero is empty. */
struct gles_bindings {
    struct compiler_binding *items;
    uint32_t count;
};

struct gles_program {
    struct gles_glsl_object base;
    struct gles_shader *shaders[2]; /* by stage */
    struct gles_bindings bindings;
    struct gles_executable *executable; /* NULL unless the last link succeeded */
    bool validated;
};

extern const struct gles_class gles_shader_class, gles_program_class;

/* These need the lock. Finding sets an error and returns NULL for a wrong name. */
void *gles_glsl_create(struct gles_context *context, const struct gles_class *class);
void *gles_glsl_find(struct gles_context *context, const struct gles_class *class, GLuint name);
void gles_glsl_delete(struct gles_context *context, const struct gles_class *class, GLuint name);
/* Ends one use, and with it a reference. Accepts NULL. */
void gles_glsl_release(struct gles_context *context, struct gles_glsl_object *object);
void gles_glsl_get_log(struct gles_context *context, const struct gles_class *class, GLuint name,
                       GLsizei capacity, GLsizei *length, GLchar *buffer);
void gles_program_detach_all(struct gles_context *context, struct gles_program *program);
/* The executable of a program that is linked, or NULL with an error. */
struct gles_executable *gles_find_executable(struct gles_context *context, GLuint program);
/* Makes a link's result, which may be NULL, the program's. Takes it and the log over. */
void gles_program_install(struct gles_context *context, struct gles_program *program,
                          struct gles_executable *executable, struct util_text *log);

/* The rest need no lock. Compiling and linking return NULL on failure, and the log says why. When
 * memory runs out, they mark the log as failed, and the object must then not change.
 */
struct compiler_shader *gles_compile(struct gles_context *context, enum compiler_stage stage,
                                     const char *source, size_t length, struct util_text *log);
struct gles_executable *gles_link(struct gles_context *context,
                                  struct compiler_shader *const shaders[2],
                                  const struct gles_bindings *bindings, struct util_text *log);

/* Returns false, and changes nothing, when out of memory. */
bool gles_bindings_set(struct gles_bindings *bindings, const char *name, size_t length,
                       uint32_t location);
void gles_bindings_finish(struct gles_bindings *bindings);

/* Returns a unit that samplers of two types use, or -1. */
int gles_sampler_conflict(const struct gles_executable *executable);
bool gles_symbol_is_sampler(const struct compiler_symbol *symbol);

/* No vendor has registered this value with Khronos. */
enum { GLES_PROGRAM_BINARY_FORMAT = 0x44524d53 };

void gles_binary_write(struct util_text *binary, struct compiler_shader *const shaders[2],
                       const struct gles_bindings *bindings);
