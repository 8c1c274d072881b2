#include "tests/soft/scene.h"

#include <stdlib.h>
#include <string.h>

/* A power of two, so that a position in 256ths of a pixel survives the viewport exactly. */
enum { VIEWPORT = 256 };

static uint64_t random_state;

int32_t random_int(int32_t low, int32_t high)
{
    random_state = random_state * UINT64_C(6364136223846793005) + 1;
    return (int32_t)(low + (int64_t)((random_state >> 32) % (uint64_t)((int64_t)high - low + 1)));
}

float random_float(float low, float high)
{
    return low + (high - low) * (float)random_int(0, 1 << 20) / (1 << 20);
}

static struct device_image create_image(struct device *device, enum util_format format,
                                        unsigned samples)
{
    struct device_resource *resource = device_resource_create(
        device, &(struct device_resource_desc){.format = format,
                                               .width = WIDTH,
                                               .height = HEIGHT,
                                               .samples = samples,
                                               .usage = DEVICE_USE_RENDER | DEVICE_USE_SAMPLE});
    assert_non_null(resource);
    return (struct device_image){.resource = resource};
}

static struct device *create_device(const char *setting)
{
    char *name = setting ? strndup(setting, strcspn(setting, "=")) : NULL;
    if (name)
        setenv(name, setting + strlen(name) + 1, true);
    struct util_error error;
    struct device *device = soft_device_create(&error);
    if (name)
        unsetenv(name);
    free(name);
    if (!device)
        fail_msg("%s", error.message);
    return device;
}

void scene_begin(struct scene *scene, const char *setting, enum util_format format,
                 unsigned samples)
{
    random_state = 1;
    struct device *device = create_device(setting);
    *scene = (struct scene){
        .device = device,
        .queue = device_queue_create(device),
        .pass = {.width = WIDTH,
                 .height = HEIGHT,
                 .colors[0] = create_image(device, format, samples),
                 .depth_stencil = create_image(device, UTIL_FORMAT_Z24S8, samples)},
        .state = {.attributes = {{.count = 4}, {.count = 4}},
                  .targets[0] = {.format = format, .write_mask = 15},
                  .depth_format = UTIL_FORMAT_Z24S8,
                  .samples = (uint8_t)samples},
        .bindings.dynamic = {.viewport = {0, 0, VIEWPORT, VIEWPORT},
                             .scissor = {0, 0, WIDTH, HEIGHT},
                             .depth_far = 1,
                             .line_width = 1,
                             .sample_mask = 15},
    };
    if (samples > 1)
        scene->pass.resolves[0] = create_image(device, format, 1);
    assert_int_equal(device_begin_pass(scene->queue, &scene->pass), DEVICE_OK);
    scene_use(scene, NULL, "varying highp vec4 v; void main() { gl_FragColor = v; }");
}

void scene_end(struct scene *scene)
{
    device_queue_destroy(scene->queue);
    device_program_unref(scene->program);
    device_resource_unref(scene->pass.colors[0].resource);
    device_resource_unref(scene->pass.resolves[0].resource);
    device_resource_unref(scene->pass.depth_stencil.resource);
    device_destroy(scene->device);
}

void scene_use(struct scene *scene, const char *vertex, const char *fragment)
{
    const char *sources[] = {vertex
                                 ? vertex
                                 : "attribute vec4 position, value; varying vec4 v; void main() {"
                                   "gl_Position = position; gl_PointSize = value.w; v = value; }",
                             fragment};
    const struct compiler_limits *limits = &scene->device->caps.shader;
    struct util_text log = {0};
    struct compiler_shader *shaders[2];
    for (unsigned stage = 0; stage < 2; stage++) {
        if (compiler_shader_create(stage, sources[stage], strlen(sources[stage]), limits, &log,
                                   &shaders[stage]) != UTIL_OK)
            fail_msg("%s", util_text_string(&log));
    }
    struct compiler_link_params params = {
        .vertex = shaders[0],
        .fragment = shaders[1],
        .bindings = (struct compiler_binding[]){{"position", 0}, {"value", 1}},
        .binding_count = 2,
        .limits = limits,
        .options.level = 2,
    };
    struct compiler_program *program;
    if (compiler_program_link(&params, &log, &program) != UTIL_OK)
        fail_msg("%s", util_text_string(&log));
    device_program_unref(scene->program);
    assert_int_equal(device_program_create(scene->device, program, &log, &scene->program),
                     DEVICE_OK);
    compiler_program_unref(program);
    compiler_shader_unref(shaders[0]);
    compiler_shader_unref(shaders[1]);
    util_text_finish(&log);
}

void scene_add_colors(struct scene *scene)
{
    struct compiler_color_target *target = &scene->state.targets[0];
    target->blend = true;
    target->color = target->alpha =
        (struct compiler_blend){COMPILER_BLEND_ADD, COMPILER_FACTOR_ONE, COMPILER_FACTOR_ONE};
}

void scene_clear(struct scene *scene, const float color[4], float depth, uint8_t stencil)
{
    struct device_clear clear = {.aspects = DEVICE_COLOR | DEVICE_DEPTH | DEVICE_STENCIL,
                                 .rect = {0, 0, WIDTH, HEIGHT},
                                 .depth = depth,
                                 .stencil = stencil,
                                 .color_mask = 15,
                                 .stencil_mask = 255};
    if (color)
        memcpy(clear.color.f, color, sizeof(clear.color));
    assert_int_equal(device_clear(scene->queue, &clear), DEVICE_OK);
}

struct device_draw scene_prepare(struct scene *scene, enum device_topology topology, uint32_t count)
{
    bool recompiled;
    struct device_pipeline *pipeline =
        device_pipeline_get(scene->program, &scene->state, &recompiled);
    assert_non_null(pipeline);
    return (struct device_draw){.pipeline = pipeline,
                                .bindings = &scene->bindings,
                                .changes = DEVICE_CHANGED_ALL,
                                .topology = topology,
                                .count = count};
}

void scene_draw(struct scene *scene, enum device_topology topology, const struct vertex *vertices,
                uint32_t count)
{
    scene->bindings.attributes[0].data = (struct device_data){.memory = vertices->position};
    scene->bindings.attributes[1].data = (struct device_data){.memory = vertices->value};
    scene->bindings.attributes[0].stride = scene->bindings.attributes[1].stride = sizeof(*vertices);
    struct device_draw draw = scene_prepare(scene, topology, count);
    assert_int_equal(device_draw(scene->queue, &draw), DEVICE_OK);
}

void scene_fill(struct scene *scene, float z, const float value[4])
{
    struct vertex vertices[] = {
        {.position = {-1, -1, z, 1}}, {.position = {3, -1, z, 1}}, {.position = {-1, 3, z, 1}}};
    for (unsigned i = 0; i < 3; i++)
        memcpy(vertices[i].value, value, sizeof(vertices[i].value));
    scene_draw(scene, DEVICE_TRIANGLES, vertices, 3);
}

static void read_image(struct scene *scene, struct device_image image, enum util_format format,
                       struct picture *picture)
{
    struct util_pixels pixels = {picture->pixels, sizeof(picture->pixels[0]), format};
    assert_int_equal(
        device_read_image(scene->queue, image, (struct device_rect){0, 0, WIDTH, HEIGHT}, pixels),
        DEVICE_OK);
}

void scene_read(struct scene *scene, struct picture *colors)
{
    const struct device_pass *pass = &scene->pass;
    read_image(scene, pass->resolves[0].resource ? pass->resolves[0] : pass->colors[0],
               UTIL_FORMAT_R8G8B8A8, colors);
}

void scene_read_depth(struct scene *scene, struct picture *depths)
{
    read_image(scene, scene->pass.depth_stencil, UTIL_FORMAT_Z24S8, depths);
}

void assert_pictures_equal(const struct picture *observed, const struct picture *expected)
{
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            if (observed->pixels[y][x] != expected->pixels[y][x])
                fail_msg("pixel (%d, %d) is %08x, and not %08x", x, y, observed->pixels[y][x],
                         expected->pixels[y][x]);
        }
    }
}

struct vertex scene_vertex(int64_t x, int64_t y)
{
    const float half = VIEWPORT * 128;
    return (struct vertex){{(float)x / half - 1, (float)y / half - 1, 0, 1}, {1.0F / 255}};
}
