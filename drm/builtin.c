/* The programs with which a GPU clears and copies, compiled when they are first needed. */
#include "drm/family.h"

#include <string.h>

static const char *const sources[DRM_BUILTIN_COUNT][2] = {
    [DRM_BUILTIN_FILL] = {"attribute vec4 position;"
                          "void main() { gl_Position = position; }",
                          "uniform highp vec4 color;"
                          "void main() { gl_FragColor = color; }"},
    [DRM_BUILTIN_COPY] = {"attribute vec4 position; attribute vec2 source; varying vec2 place;"
                          "void main() { gl_Position = position; place = source; }",
                          "uniform highp sampler2D image; varying highp vec2 place;"
                          "void main() { gl_FragColor = texture2D(image, place); }"},
};

static struct device_program *build(struct drm_device *device, enum drm_builtin which)
{
    static const struct compiler_binding bindings[] = {{"position", 0}, {"source", 1}};
    struct compiler_limits limits = device->base.caps.shader;
    limits.fragment_high_precision = true;
    struct util_text log = {0};
    struct compiler_shader *shaders[2] = {NULL, NULL};
    for (int stage = COMPILER_VERTEX; stage <= COMPILER_FRAGMENT; stage++)
        compiler_shader_create(stage, sources[which][stage], strlen(sources[which][stage]), &limits,
                               &log, &shaders[stage]);
    struct compiler_link_params params = {.vertex = shaders[COMPILER_VERTEX],
                                          .fragment = shaders[COMPILER_FRAGMENT],
                                          .bindings = bindings,
                                          .binding_count = UTIL_COUNT(bindings),
                                          .limits = &limits,
                                          .options.level = 2};
    struct compiler_program *linked = NULL;
    struct device_program *program = NULL;
    if (params.vertex && params.fragment &&
        compiler_program_link(&params, &log, &linked) == UTIL_OK) {
        device_program_create(&device->base, linked, &log, &program);
        compiler_program_unref(linked);
    }
    compiler_shader_unref(shaders[COMPILER_VERTEX]);
    compiler_shader_unref(shaders[COMPILER_FRAGMENT]);
    util_text_finish(&log);
    return program;
}

struct device_pipeline *drm_builtin_pipeline(struct drm_device *device, enum drm_builtin which,
                                             const struct device_pipeline_state *state)
{
    pthread_mutex_lock(&device->builtin_lock);
    if (!device->builtins[which])
        device->builtins[which] = build(device, which);
    struct device_program *program = device->builtins[which];
    pthread_mutex_unlock(&device->builtin_lock);
    struct device_pipeline *pipeline = program ? device_pipeline_get(program, state, NULL) : NULL;
    return pipeline && drm_pipeline_prepare(device, pipeline) == DEVICE_OK ? pipeline : NULL;
}
