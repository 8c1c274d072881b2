/* Recorded work behaves as if each call had finished before the next began. */
#include "tests/soft/scene.h"

#include <linux/dma-buf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

static struct scene scene;
static struct picture observed, expected;

static int begin(void **state UTIL_UNUSED)
{
    scene_begin(&scene, NULL, UTIL_FORMAT_R8G8B8A8, 1);
    memset(&expected, 0, sizeof(expected));
    return 0;
}

static int end(void **state UTIL_UNUSED)
{
    scene_end(&scene);
    return 0;
}

static void expect(struct device_rect rect, uint32_t value, uint32_t mask)
{
    for (int y = rect.y; y < rect.y + rect.height; y++) {
        for (int x = rect.x; x < rect.x + rect.width; x++)
            expected.pixels[y][x] ^= (expected.pixels[y][x] ^ value) & mask;
    }
}

static void change_at_random(struct device_rect rect, uint32_t value)
{
    union util_color color;
    util_format_unpack(UTIL_FORMAT_R8G8B8A8, &value, &color);
    uint8_t channels = random_int(0, 2) ? 15 : (uint8_t)random_int(0, 15);
    uint32_t mask = 0;
    util_for_each_bit (i, channels)
        mask |= 0xffU << 8 * i;

    int kind = random_int(0, 3);
    if (kind == 0) {
        expect(rect, value, UINT32_MAX);
        struct util_pixels pixels = {&expected.pixels[rect.y][rect.x], sizeof(expected.pixels[0]),
                                     UTIL_FORMAT_R8G8B8A8};
        assert_int_equal(device_write_image(scene.queue, scene.pass.colors[0], rect, pixels),
                         DEVICE_OK);
        return;
    }
    expect(rect, value, mask);
    if (kind == 1) {
        scene.bindings.dynamic.scissor = rect;
        scene.state.targets[0].write_mask = channels;
        scene_fill(&scene, 0, color.f);
        return;
    }
    struct device_clear clear = {DEVICE_COLOR, rect, color, .color_mask = channels};
    assert_int_equal(device_clear(scene.queue, &clear), DEVICE_OK);
}

/* Few colours and many whole tiles, so that a tile often already holds what it is given. */
static void clears_draws_and_writes_keep_their_order(void **state UTIL_UNUSED)
{
    static const uint32_t values[] = {0, 0xff2040ff, 0x80ff0010};
    static const int32_t edges[] = {0, 0, 0, 37, 64, 128};
    int32_t width = WIDTH, height = HEIGHT;
    for (int step = 0; step < 3000; step++) {
        struct device_rect rect = {0, 0, width, height};
        if (random_int(0, 1)) {
            rect.x = UTIL_MIN(edges[step % 6], width - 1);
            rect.y = UTIL_MIN(edges[step / 6 % 6], height - 1);
            rect.width = random_int(1, width - rect.x);
            rect.height = random_int(1, height - rect.y);
        }
        change_at_random(rect, values[random_int(0, 2)]);
        if (random_int(0, 3) == 0) {
            scene_read(&scene, &observed);
            assert_pictures_equal(&observed, &expected);
        } else if (random_int(0, 3) == 0) {
            assert_int_equal(device_end_pass(scene.queue, DEVICE_DEPTH), DEVICE_OK);
            scene.pass.width = (uint32_t)(width = random_int(0, 2) ? WIDTH : 100);
            scene.pass.height = (uint32_t)(height = random_int(0, 2) ? HEIGHT : 70);
            assert_int_equal(device_begin_pass(scene.queue, &scene.pass), DEVICE_OK);
        }
    }
}

static struct vertex pixel_point(int x, int y)
{
    return scene_vertex(x * 256 + 128, y * 256 + 128);
}

static struct device_resource *bind_buffer(size_t size)
{
    struct device_resource *buffer = device_resource_create(
        scene.device, &(struct device_resource_desc){.target = COMPILER_TARGET_BUFFER,
                                                     .format = UTIL_FORMAT_R8,
                                                     .width = (uint32_t)size,
                                                     .usage = DEVICE_USE_BUFFER});
    assert_non_null(buffer);
    for (size_t i = 0; i < 2; i++) {
        scene.bindings.attributes[i].data =
            (struct device_data){buffer, i * sizeof(float[4]), NULL};
        scene.bindings.attributes[i].stride = sizeof(struct vertex);
    }
    return buffer;
}

static void a_draw_sees_its_buffer_as_it_was(void **state UTIL_UNUSED)
{
    struct device_resource *buffer = bind_buffer(sizeof(struct vertex));
    struct device_draw draw = scene_prepare(&scene, DEVICE_POINTS, 1);
    for (int i = 0; i < 5; i++) {
        *(struct vertex *)device_map_buffer(scene.queue, buffer, 0, sizeof(struct vertex)) =
            pixel_point(30 * i, 3);
        assert_int_equal(device_draw(scene.queue, &draw), DEVICE_OK);
        draw.changes = 0;
        expected.pixels[3][30 * i] = 1;
    }
    device_resource_unref(buffer);
    scene_read(&scene, &observed);
    assert_pictures_equal(&observed, &expected);
}

static void a_draw_sees_its_texture_as_it_was(void **state UTIL_UNUSED)
{
    scene_use(&scene, NULL,
              "uniform sampler2D s; void main() { gl_FragColor = texture2D(s, vec2(0)); }");
    struct device_resource *texture = device_resource_create(
        scene.device,
        &(struct device_resource_desc){.format = UTIL_FORMAT_R8G8B8A8, .usage = DEVICE_USE_SAMPLE});
    scene.bindings.textures[0].resource = texture;
    scene.state.samplers[0].format = UTIL_FORMAT_R8G8B8A8;
    for (uint32_t i = 1; i < 5; i++) {
        assert_int_equal(device_write_image(scene.queue, (struct device_image){.resource = texture},
                                            (struct device_rect){0, 0, 1, 1},
                                            (struct util_pixels){&i, 4, UTIL_FORMAT_R8G8B8A8}),
                         DEVICE_OK);
        scene_draw(&scene, DEVICE_POINTS, (struct vertex[]){pixel_point((int)i, 0)}, 1);
        expected.pixels[0][i] = i;
    }
    device_resource_unref(texture);
    scene_read(&scene, &observed);
    assert_pictures_equal(&observed, &expected);
}

/* It is longer than a pass holds at once. Every fourth index is past the buffer, and is clamped. */
static void a_long_indexed_draw_loses_nothing(void **state UTIL_UNUSED)
{
    enum { PIXELS = WIDTH * HEIGHT, COUNT = 30 * PIXELS };
    struct device_resource *buffer = bind_buffer((PIXELS + 1) * sizeof(struct vertex));
    struct vertex *vertices = device_map_buffer(scene.queue, buffer, 0, buffer->desc.width);
    for (int i = 0; i <= PIXELS; i++)
        vertices[i] = pixel_point(i % WIDTH, i / WIDTH);
    uint32_t *indices = malloc(COUNT * sizeof(*indices));
    assert_non_null(indices);
    for (uint32_t i = 0; i < COUNT; i++) {
        indices[i] = i % 4 ? (uint32_t)random_int(0, PIXELS - 1) : PIXELS + i * 7000;
        if (i % 4)
            expected.pixels[indices[i] / WIDTH][indices[i] % WIDTH]++;
    }
    scene_add_colors(&scene);
    struct device_draw draw = scene_prepare(&scene, DEVICE_POINTS, COUNT);
    draw.index_size = sizeof(*indices);
    draw.indices.memory = indices;
    assert_int_equal(device_draw(scene.queue, &draw), DEVICE_OK);
    free(indices);
    memset(device_map_buffer(scene.queue, buffer, 0, buffer->desc.width), 0, buffer->desc.width);
    device_resource_unref(buffer);
    scene_read(&scene, &observed);
    assert_pictures_equal(&observed, &expected);
}

/* What another device has written to a dma-buf. The CPU sees it only during an access. */
static const uint32_t written = 0xff204080;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int ioctl(int file, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    const struct dma_buf_sync *sync = va_arg(arguments, const struct dma_buf_sync *);
    va_end(arguments);
    uint32_t seen = request != DMA_BUF_IOCTL_SYNC || sync->flags & DMA_BUF_SYNC_END ? 0 : written;
    return pwrite(file, &seen, sizeof(seen), 0) == sizeof(seen) ? 0 : -1;
}

/* A write to a draw's buffer, and a draw that fills the pass, both run work before the flush. */
static void a_dma_buf_is_read_only_during_an_access(void **state UTIL_UNUSED)
{
    enum { POINTS_IN_A_PASS = 1 << 18 };
    struct device_resource_desc desc = {.format = UTIL_FORMAT_R8G8B8A8, .usage = DEVICE_USE_SAMPLE};
    struct device_dma_buf plane = {.fd = memfd_create("texel", MFD_CLOEXEC), .stride = 4};
    struct device_resource **texture = &scene.bindings.textures[0].resource;
    assert_int_equal(ftruncate(plane.fd, plane.stride), 0);
    assert_int_equal(device_resource_import(scene.device, &desc, &plane, texture), DEVICE_OK);
    close(plane.fd);
    scene.state.samplers[0].format = UTIL_FORMAT_R8G8B8A8;
    scene_use(&scene,
              "attribute vec4 position; uniform sampler2D s; varying vec4 v;"
              "void main() { gl_Position = position; v = texture2D(s, vec2(0)); }",
              "varying highp vec4 v; void main() { gl_FragColor = v; }");
    struct device_resource *buffer = bind_buffer(sizeof(struct vertex));
    for (int i = 0; i < 2; i++) {
        *(struct vertex *)device_map_buffer(scene.queue, buffer, 0, sizeof(struct vertex)) =
            pixel_point(i, 0);
        struct device_draw draw = scene_prepare(&scene, DEVICE_POINTS, i ? POINTS_IN_A_PASS : 1);
        assert_int_equal(device_draw(scene.queue, &draw), DEVICE_OK);
        expected.pixels[0][i] = written;
    }
    device_resource_unref(buffer);
    device_resource_unref(*texture);
    scene_read(&scene, &observed);
    assert_pictures_equal(&observed, &expected);
}

static void a_kernel_that_cannot_be_made_is_no_lack_of_memory(void **state UTIL_UNUSED)
{
    scene_use(&scene, NULL,
              "uniform sampler2D s; void main() { gl_FragColor = texture2D(s, vec2(0)); }");
    scene.state.samplers[0].format = UTIL_FORMAT_R8G8B8; /* which the sampler refuses */
    scene_fill(&scene, 0, (float[4]){0});
    struct util_pixels pixels = {observed.pixels, 4, UTIL_FORMAT_R8G8B8A8};
    assert_int_equal(device_read_image(scene.queue, scene.pass.colors[0],
                                       (struct device_rect){0, 0, 1, 1}, pixels),
                     DEVICE_DOES_NOT_FIT);
}

static void an_endless_shader_loses_the_queue(void **state UTIL_UNUSED)
{
    scene_use(&scene, NULL,
              "varying highp vec4 v; void main() { highp float x = v.x;"
              "while (x < 2.0) x *= 0.5; gl_FragColor = vec4(x); }");
    scene_fill(&scene, 0, (float[4]){1});
    assert_int_equal(device_flush(scene.queue, NULL), DEVICE_LOST);
    struct device_draw draw = scene_prepare(&scene, DEVICE_TRIANGLES, 3);
    assert_int_equal(device_draw(scene.queue, &draw), DEVICE_LOST);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(clears_draws_and_writes_keep_their_order, begin, end),
        cmocka_unit_test_setup_teardown(a_draw_sees_its_buffer_as_it_was, begin, end),
        cmocka_unit_test_setup_teardown(a_draw_sees_its_texture_as_it_was, begin, end),
        cmocka_unit_test_setup_teardown(a_long_indexed_draw_loses_nothing, begin, end),
        cmocka_unit_test_setup_teardown(a_dma_buf_is_read_only_during_an_access, begin, end),
        cmocka_unit_test_setup_teardown(a_kernel_that_cannot_be_made_is_no_lack_of_memory, begin,
                                        end),
        cmocka_unit_test_setup_teardown(an_endless_shader_loses_the_queue, begin, end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
