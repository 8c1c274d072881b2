/* The [require] section. A requirement that the device does not meet skips the test. */
#include "compiler/glsl/preprocessor.h"
#include "tools/shader/script.h"

#include <string.h>

/* Reads a comparison and a number. */
static bool compares(struct words *words, float ours)
{
    unsigned passes = 1 + words_choice(words, "< == <= > != >=");
    float theirs = words_float(words);
    return passes & (ours < theirs    ? COMPILER_LESS
                     : ours == theirs ? COMPILER_EQUAL
                                      : COMPILER_GREATER);
}

static bool is_named(struct compiler_text name, const char *ours)
{
    return strlen(ours) == name.length && memcmp(ours, name.data, name.length) == 0;
}

static bool has_extension(const struct compiler_limits *limits, struct compiler_text name)
{
    util_for_each_bit (bit, limits->extensions)
        if (is_named(name, glsl_extension_name(1U << bit)))
            return true;
    return false;
}

static bool meets_line(struct script *script)
{
    struct words *words = &script->words;
    const struct device_caps *caps = &script->device->caps;
    const struct {
        const char *phrase;
        float value;
    } numbers[] = {
        {"GL ES", 2},
        {"GLSL ES", 1},
        {"GL_MAX_VERTEX_ATTRIBS", (float)caps->shader.vertex_attributes},
        {"GL_MAX_VARYING_COMPONENTS", (float)caps->shader.varying_vectors * 4},
        {"GL_MAX_VERTEX_UNIFORM_COMPONENTS", (float)caps->shader.vertex_uniform_vectors * 4},
        {"GL_MAX_FRAGMENT_UNIFORM_COMPONENTS", (float)caps->shader.fragment_uniform_vectors * 4},
    };
    for (size_t i = 0; i < UTIL_COUNT(numbers); i++) {
        if (words_accept(words, numbers[i].phrase))
            return compares(words, numbers[i].value);
    }
    if (words_accept(words, "SIZE")) {
        script->width = (uint32_t)words_integer(words, 1, (int32_t)caps->max_texture_size);
        script->height = (uint32_t)words_integer(words, 1, (int32_t)caps->max_texture_size);
        return true;
    }
    if (words_accept(words, "FORMAT")) {
        script->format = words_format(words);
        const struct util_format_info *info = util_format_info(script->format);
        return caps->formats[script->format] & DEVICE_USE_RENDER && !info->depth_bits &&
               !info->stencil_bits;
    }
    if (words_accept(words, "TARGET"))
        return caps->texture_targets & 1U << script_read_target(words);
    if (words_accept(words, "flat shading"))
        return !caps->lacks_flat_shading;
    if (words_accept(words, "depthbuffer"))
        return true;
    if (words_accept(words, "GL") || words_accept(words, "GLSL") || words_accept(words, "INT"))
        return false;

    struct compiler_text name = words_next(words, "a requirement");
    bool negated = name.data[0] == '!';
    name = (struct compiler_text){name.data + negated, name.length - negated};
    if (strncmp(name.data, "GL_", 3) != 0)
        words_fail(words, "unknown requirement");
    bool has = has_extension(&caps->shader, name) ||
               (caps->has_geometry && is_named(name, "GL_ARB_geometry_shader4")) ||
               (caps->has_compute && is_named(name, "GL_ARB_compute_shader"));
    return has != negated;
}

bool script_meets_requirements(struct script *script)
{
    struct words *words = &script->words;
    *words = words_open(script->source, SOURCE_REQUIRE);
    while (words_next_line(words)) {
        const char *start = words->cursor;
        if (meets_line(script)) {
            words_finish_line(words);
        } else if (!words->failed) {
            util_text_finish(&script->source->messages);
            source_report(script->source, 0, 0, "skipped: it requires %.*s",
                          (int)UTIL_MIN(words->line_end - start, 80), start);
            return false;
        }
    }
    return !words->failed;
}
