/* A tiled dma-buf on a virtual Tesla, from its export to its import by a second device. */
#include "drm/discovery.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { WIDTH = 70, HEIGHT = 90 };

static const struct device_rect whole = {0, 0, WIDTH, HEIGHT};

static struct util_pixels rows_of(uint32_t *pixels)
{
    return (struct util_pixels){pixels, sizeof(uint32_t) * WIDTH, UTIL_FORMAT_B8G8R8A8};
}

/* A window's last row comes first, so an import sees it upside down. */
static void check_import(struct device *device, const struct device_dma_buf *source)
{
    static uint32_t pixels[HEIGHT][WIDTH];
    struct device_resource_desc desc = {.format = UTIL_FORMAT_B8G8R8A8,
                                        .width = WIDTH,
                                        .height = HEIGHT,
                                        .usage = DEVICE_USE_SAMPLE};
    struct device_image image = {0};
    struct device_queue *queue = device_queue_create(device);
    assert_int_equal(device_resource_import(device, &desc, source, &image.resource), DEVICE_OK);
    assert_int_equal(device_read_image(queue, image, whole, rows_of(*pixels)), DEVICE_OK);
    for (uint32_t y = 0; y < HEIGHT; y++)
        for (uint32_t x = 0; x < WIDTH; x++)
            assert_int_equal(pixels[HEIGHT - 1 - y][x], y * WIDTH + x);
    device_resource_unref(image.resource);

    desc.width = WIDTH / 2;
    assert_int_equal(device_resource_import(device, &desc, source, &image.resource),
                     DEVICE_DOES_NOT_FIT);
    device_queue_destroy(queue);
}

static void a_tiled_window_is_imported_with_or_without_its_modifier(UTIL_UNUSED void **state)
{
    static uint32_t pixels[HEIGHT * WIDTH];
    struct util_error error;
    struct device *client = drm_device_choose(&error), *compositor = drm_device_choose(&error);
    assert_true(client && compositor);
    struct device_queue *queue = device_queue_create(client);
    struct device_resource_desc desc = {.format = UTIL_FORMAT_B8G8R8A8,
                                        .width = WIDTH,
                                        .height = HEIGHT,
                                        .usage = DEVICE_USE_RENDER};
    struct device_image plain = {.resource = device_resource_create(client, &desc)};
    desc.usage |= DEVICE_USE_SHARE;
    desc.modifier = client->caps.modifiers[0];
    desc.top_down = true;
    struct device_image window = {.resource = device_resource_create(client, &desc)};
    for (uint32_t i = 0; i < UTIL_COUNT(pixels); i++)
        pixels[i] = i;
    assert_int_equal(device_write_image(queue, plain, whole, rows_of(pixels)), DEVICE_OK);
    assert_int_equal(device_copy_image(queue, window, 0, 0, plain, whole), DEVICE_OK);
    assert_int_equal(device_flush(queue, NULL), DEVICE_OK);

    struct device_dma_buf shared;
    assert_true(device_resource_export(window.resource, &shared));
    assert_int_not_equal(shared.modifier, DEVICE_MODIFIER_LINEAR);
    check_import(compositor, &shared);
    shared.modifier = DEVICE_MODIFIER_LINEAR;
    check_import(compositor, &shared);

    device_queue_destroy(queue);
    device_resource_unref(plain.resource);
    device_resource_unref(window.resource);
    device_destroy(client);
    device_destroy(compositor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tiled_window_is_imported_with_or_without_its_modifier)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
