/* Runs one file on a device: its requirements, its program, and the commands of its test. */
#pragma once

#include "device/device.h"
#include "tools/shader/words.h"

enum script_result { SCRIPT_PASS, SCRIPT_SKIP, SCRIPT_FAIL, SCRIPT_MALFORMED };

enum { SCRIPT_MAX_TEXELS = 1 << 24 };

struct script_settings {
    unsigned level;
    uint32_t width, height; /* unless the file has a SIZE */
    const char *png;
};

struct script_texture {
    struct device_resource *resource;
    struct compiler_sampler sampler;
    uint8_t clamp; /* as in device_pipeline_state */
};

/* Rows of 32-bit words. */
struct script_vertices {
    struct script_column {
        uint8_t count, first_word;
        uint8_t type;                   /* enum compiler_attribute_type */
    } columns[COMPILER_MAX_ATTRIBUTES]; /* by location; `count` is 0 in one that has none */
    unsigned row_words;
    struct util_text rows;
};

struct script {
    struct source *source;
    struct device *device;
    struct words words;
    enum script_result result;

    uint32_t width, height;
    enum util_format format;
    struct device_queue *queue;
    struct device_resource *color, *depth;

    struct compiler_program *program; /* NULL if it did not link */
    struct device_program *code;
    struct device_pipeline_state state;
    struct device_clear clear;
    struct script_vertices vertices;
    uint32_t *uniforms[COMPILER_MAX_UNIFORM_BUFFERS];
    uint8_t units[COMPILER_MAX_SAMPLERS]; /* by sampler slot */
    struct script_texture textures[COMPILER_MAX_SAMPLERS];
    struct device_resource *buffers[DEVICE_MAX_STORAGE_BUFFERS];
    unsigned unit; /* of the last texture that was made */
    float tolerance[4];
};

/* Messages go to the source. */
enum script_result script_run(struct source *source, struct device *device,
                              const struct script_settings *settings);

/* Reports that the test failed at this line. */
void script_fail(struct script *script, const char *format, ...) UTIL_PRINTF(2, 3);
/* Fails the test, and returns false, unless the result is DEVICE_OK. */
bool script_check(struct script *script, enum device_result result);

/* Also takes the size and format. If it returns false, the messages say why. */
bool script_meets_requirements(struct script *script);
void script_read_vertices(struct script *script);
enum compiler_target script_read_target(struct words *words);

/* Commands. Each reads the rest of its line, and does nothing if that has a mistake. */
void script_uniform(struct script *script);
void script_constant(struct script *script);
void script_texture(struct script *script);
void script_texels(struct script *script);
void script_texparameter(struct script *script);
void script_draw(struct script *script);
void script_probe(struct script *script);
void script_relative_probe(struct script *script);
void script_ssbo(struct script *script);
void script_probe_ssbo(struct script *script);
void script_compute(struct script *script);

/* Binds the uniforms and textures. Returns the pipeline, or NULL if the test has failed. */
struct device_pipeline *script_bind(struct script *script, struct device_bindings *bindings);

/* Covers the image, with texture coordinates from 0 to 1. */
void script_draw_everywhere(struct script *script);
bool script_write_png(struct script *script, const char *path);

static inline bool script_is_integer(enum util_format format)
{
    return util_format_info(format)->type >= UTIL_UINT;
}
