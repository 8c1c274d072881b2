/* The commands that make textures and set how they are sampled. */
#include "compiler/ir/ir.h"
#include "tools/shader/script.h"

#include <stdlib.h>
#include <string.h>

static const union util_color red_green_blue_white[] = {
    {{1, 0, 0, 1}}, {{0, 1, 0, 1}}, {{0, 0, 1, 1}}, {{1, 1, 1, 1}}};

enum compiler_target script_read_target(struct words *words)
{
    return words_choice(words,
                        "2D Cube 1D 3D Rect Buffer 1DArray 2DArray CubeArray 2DMS 2DMSArray");
}

/* Returns why a device cannot be given such a texture, or NULL. */
static const char *shape_fault(const struct device_resource_desc *desc)
{
    enum compiler_target target = desc->target;
    bool cube = target == COMPILER_TARGET_CUBE || target == COMPILER_TARGET_CUBE_ARRAY;
    bool multisample = target >= COMPILER_TARGET_2D_MULTISAMPLE;
    bool layered = target == COMPILER_TARGET_3D || cube || ir_target_is_array(target);
    uint32_t longest = UTIL_MAX(desc->width, desc->height);
    if (target == COMPILER_TARGET_3D)
        longest = UTIL_MAX(longest, desc->layers);
    if (multisample || target == COMPILER_TARGET_RECTANGLE || target == COMPILER_TARGET_BUFFER)
        longest = 1;

    if (ir_target_dimensions(target) == 1 && desc->height != 1)
        return "the height of this target is 1";
    if (!layered && desc->layers != 1)
        return "this target has 1 layer";
    if (cube && (desc->width != desc->height || desc->layers % 6 ||
                 (target == COMPILER_TARGET_CUBE && desc->layers != 6)))
        return "a cube is square, and has 6 layers";
    if (!(longest >> (desc->levels - 1)))
        return "a texture of this target and size has fewer levels";
    if (desc->samples != (multisample ? 4 : 1))
        return "a multisample target has 4 samples, and any other has 1";
    if ((uint64_t)desc->width * desc->height * desc->layers * desc->samples > SCRIPT_MAX_TEXELS)
        return "the texture has more than 2^24 texels";
    return NULL;
}

static bool create_texture(struct script *script, unsigned unit, struct device_resource_desc desc)
{
    const char *fault = shape_fault(&desc);
    if (!(script->device->caps.formats[desc.format] & DEVICE_USE_SAMPLE))
        fault = "the device cannot sample this format";
    if (!(script->device->caps.texture_targets & 1U << desc.target))
        fault = "the device cannot sample this target";
    if (fault)
        words_fail(&script->words, "%s", fault);
    if (!words_finish_line(&script->words))
        return false;

    struct script_texture *texture = &script->textures[unit];
    desc.usage = DEVICE_USE_SAMPLE;
    device_resource_unref(texture->resource);
    texture->resource = device_resource_create(script->device, &desc);
    texture->sampler = (struct compiler_sampler){
        .format = desc.format,
        .mipmap = desc.levels > 1 ? COMPILER_MIPMAP_NEAREST : COMPILER_MIPMAP_NONE,
        .compare = COMPILER_LESS_EQUAL,
    };
    memset(texture->sampler.wrap, COMPILER_WRAP_CLAMP_TO_EDGE, sizeof(texture->sampler.wrap));
    script->unit = unit;
    return script_check(script, texture->resource ? DEVICE_OK : DEVICE_OUT_OF_MEMORY);
}

/* Fills one image of the last texture. `colors` has one for each quarter, from the lower left; if
 * it is NULL, each texel is read from the line. */
static void fill_image(struct script *script, unsigned level, unsigned layer,
                       const union util_color *colors)
{
    struct device_resource *resource = script->textures[script->unit].resource;
    enum util_format format = resource->desc.format;
    size_t width = UTIL_MAX(resource->desc.width >> level, 1);
    size_t height = UTIL_MAX(resource->desc.height >> level, 1);
    size_t bytes = util_format_info(format)->bytes;
    char *texels = malloc(width * height * bytes);
    if (!texels) {
        script_check(script, DEVICE_OUT_OF_MEMORY);
        return;
    }

    union util_color color = {0};
    for (size_t i = 0; i < width * height; i++) {
        if (colors) {
            color = colors[(i / width >= height / 2) * 2 + (i % width >= width / 2)];
        } else if (!i || !words_at_end(&script->words)) {
            for (unsigned k = 0; k < 4; k++)
                color.u[k] = words_bits(&script->words, !script_is_integer(format));
        }
        util_format_pack(format, &color, texels + i * bytes);
    }
    if (words_finish_line(&script->words)) {
        struct device_image image = {resource, level, layer};
        struct device_rect rect = {0, 0, (int32_t)width, (int32_t)height};
        struct util_pixels pixels = {texels, (ptrdiff_t)(width * bytes), format};
        script_check(script, device_write_image(script->queue, image, rect, pixels));
    }
    free(texels);
}

static uint32_t read_size(struct script *script)
{
    return (uint32_t)words_integer(&script->words, 1,
                                   (int32_t)script->device->caps.max_texture_size);
}

static void read_storage(struct script *script, struct device_resource_desc *desc)
{
    struct words *words = &script->words;
    desc->target = script_read_target(words);
    desc->format = words_format(words);
    desc->width = read_size(script);
    desc->height = read_size(script);
    desc->layers = read_size(script);
    desc->levels = (uint32_t)words_integer(words, 1, COMPILER_MAX_LEVELS);
    desc->samples = desc->target >= COMPILER_TARGET_2D_MULTISAMPLE ? 4 : 1;
    if (!words_at_end(words))
        desc->samples = (uint32_t)words_integer(words, 1, 4);
}

void script_texture(struct script *script)
{
    enum { RGBW, CHECKERBOARD, MIPTREE, STORAGE };
    struct words *words = &script->words;
    unsigned kind = words_choice(words, "rgbw checkerboard miptree storage");
    unsigned unit = (unsigned)words_integer(words, 0, COMPILER_MAX_SAMPLERS - 1);
    struct device_resource_desc desc = {.format = UTIL_FORMAT_R8G8B8A8,
                                        .width = 8,
                                        .height = 8,
                                        .layers = 1,
                                        .levels = kind == MIPTREE ? 4 : 1,
                                        .samples = 1};
    union util_color colors[4];
    memcpy(colors, red_green_blue_white, sizeof(colors));
    if (kind == STORAGE)
        read_storage(script, &desc);
    if (kind == CHECKERBOARD)
        words_integer(words, 0, 0); /* the level */
    if (kind == RGBW || kind == CHECKERBOARD) {
        desc.width = read_size(script);
        desc.height = read_size(script);
    }
    if (kind == RGBW && !words_at_end(words))
        words_choice(words, "GL_RGBA GL_RGBA8");
    for (unsigned i = 0; kind == CHECKERBOARD && i < 8; i++)
        colors[i / 4].f[i % 4] = colors[3 - i / 4].f[i % 4] = words_float(words);

    if (!create_texture(script, unit, desc) || kind == STORAGE)
        return;
    for (unsigned level = 0; level < desc.levels; level++) {
        for (unsigned i = 0; kind == MIPTREE && i < 4; i++)
            colors[i] = red_green_blue_white[level];
        fill_image(script, level, 0, colors);
    }
}

static struct script_texture *last_texture(struct script *script)
{
    struct script_texture *texture = &script->textures[script->unit];
    if (!texture->resource)
        words_fail(&script->words, "there is no texture yet");
    return texture->resource ? texture : NULL;
}

void script_texels(struct script *script)
{
    const struct script_texture *texture = last_texture(script);
    if (!texture)
        return;
    const struct device_resource_desc *desc = &texture->resource->desc;
    int32_t level = words_integer(&script->words, 0, (int32_t)desc->levels - 1);
    uint32_t layers = desc->target == COMPILER_TARGET_3D ? UTIL_MAX(desc->layers >> level, 1)
                                                         : desc->layers * desc->samples;
    int32_t layer = words_integer(&script->words, 0, (int32_t)layers - 1);
    fill_image(script, (unsigned)level, (unsigned)layer, NULL);
}

void script_texparameter(struct script *script)
{
    enum { MIN, MAG, WRAP_S, WRAP_T, WRAP_R, COMPARE_FUNC, SEAMLESS };
    struct words *words = &script->words;
    struct script_texture *texture = last_texture(script);
    if (!texture)
        return;
    if (script_read_target(words) != texture->resource->desc.target)
        words_fail(words, "the last texture has another target");

    struct compiler_sampler *sampler = &texture->sampler;
    unsigned name = words_choice(words, "min mag wrap_s wrap_t wrap_r compare_func seamless");
    if (name == MIN) {
        unsigned filter = words_choice(words, "nearest linear nearest_mipmap_nearest "
                                              "linear_mipmap_nearest nearest_mipmap_linear "
                                              "linear_mipmap_linear");
        sampler->min_filter = filter % 2;
        sampler->mipmap = (uint8_t)(filter / 2);
    } else if (name == MAG) {
        sampler->mag_filter = (uint8_t)words_choice(words, "nearest linear");
    } else if (name == COMPARE_FUNC) {
        sampler->compare =
            (uint8_t)words_choice(words, "never less equal lequal greater notequal gequal always");
    } else if (name == SEAMLESS) {
        sampler->seamless_cube = (uint8_t)words_choice(words, "false true");
    } else {
        unsigned axis = name - WRAP_S;
        unsigned wrap =
            words_choice(words, "repeat clamp_to_edge mirrored_repeat clamp_to_border clamp");
        bool clamps = wrap > COMPILER_WRAP_CLAMP_TO_BORDER;
        sampler->wrap[axis] = (uint8_t)(clamps ? COMPILER_WRAP_CLAMP_TO_BORDER : wrap);
        texture->clamp = (uint8_t)((texture->clamp & ~(1U << axis)) | (unsigned)clamps << axis);
    }
}
