/* Configs, their attributes, and how eglChooseConfig matches and sorts them (EGL 1.5, 3.4). */
#include "egl/object.h"

static void add_configs(struct egl_configs *configs, const struct device_caps *caps,
                        struct egl_config config)
{
    static const enum util_format depth_formats[] = {UTIL_FORMAT_NONE, UTIL_FORMAT_Z16,
                                                     UTIL_FORMAT_Z24X8, UTIL_FORMAT_Z24S8};
    for (size_t i = 0; i < UTIL_COUNT(depth_formats); i++) {
        enum util_format format = depth_formats[i];
        if (format && !(caps->formats[format] & DEVICE_USE_RENDER))
            continue;
        config.id = (EGLint)configs->count + 1;
        config.depth_stencil_format = format;
        config.depth = format ? util_format_info(format)->depth_bits : 0;
        config.stencil = format ? util_format_info(format)->stencil_bits : 0;
        configs->list[configs->count++] = config;
    }
}

void egl_configs_init(struct egl_configs *configs, const struct device *device,
                      const struct winsys_display *winsys)
{
    static const enum util_format formats[] = {UTIL_FORMAT_B8G8R8A8, UTIL_FORMAT_B8G8R8X8,
                                               UTIL_FORMAT_B5G6R5};
    configs->count = 0;
    for (size_t i = 0; i < UTIL_COUNT(formats); i++) {
        if (!(device->caps.formats[formats[i]] & DEVICE_USE_RENDER))
            continue;
        EGLint types = EGL_PBUFFER_BIT;
        if (winsys && winsys->formats[formats[i]])
            types |= EGL_WINDOW_BIT;
        struct egl_config config = {
            .color_format = formats[i],
            .surface_types = types | EGL_SWAP_BEHAVIOR_PRESERVED_BIT,
            .largest = (EGLint)device->caps.max_texture_size,
        };
        add_configs(configs, &device->caps, config);
        /* Samples are not kept across a swap. */
        config.samples = 4;
        config.surface_types = types;
        if (device->caps.max_samples >= 4)
            add_configs(configs, &device->caps, config);
    }
}

const struct egl_config *egl_find_config(struct egl_call *call, EGLConfig handle)
{
    uintptr_t index = (uintptr_t)handle - 1;
    if (index >= call->session->configs.count)
        return egl_fail_null(call, EGL_BAD_CONFIG, "this display has no config %p", handle);
    return &call->session->configs.list[index];
}

/* Attributes */

enum match { AT_LEAST, EXACT, EXACT_BOOLEAN, MASK, IGNORED };

static const struct attribute {
    EGLint name;
    enum match match;
    EGLint wanted; /* unless the program says otherwise */
} attributes[] = {
    {EGL_ALPHA_MASK_SIZE, AT_LEAST, 0},
    {EGL_ALPHA_SIZE, AT_LEAST, 0},
    {EGL_BIND_TO_TEXTURE_RGB, EXACT_BOOLEAN, EGL_DONT_CARE},
    {EGL_BIND_TO_TEXTURE_RGBA, EXACT_BOOLEAN, EGL_DONT_CARE},
    {EGL_BLUE_SIZE, AT_LEAST, 0},
    {EGL_BUFFER_SIZE, AT_LEAST, 0},
    {EGL_COLOR_BUFFER_TYPE, EXACT, EGL_RGB_BUFFER},
    {EGL_CONFIG_CAVEAT, EXACT, EGL_DONT_CARE},
    {EGL_CONFIG_ID, EXACT, EGL_DONT_CARE},
    {EGL_CONFORMANT, MASK, 0},
    {EGL_DEPTH_SIZE, AT_LEAST, 0},
    {EGL_GREEN_SIZE, AT_LEAST, 0},
    {EGL_LEVEL, EXACT, 0},
    {EGL_LUMINANCE_SIZE, AT_LEAST, 0},
    {EGL_MATCH_NATIVE_PIXMAP, IGNORED, EGL_NONE},
    {EGL_MAX_PBUFFER_HEIGHT, IGNORED, 0},
    {EGL_MAX_PBUFFER_PIXELS, IGNORED, 0},
    {EGL_MAX_PBUFFER_WIDTH, IGNORED, 0},
    {EGL_MAX_SWAP_INTERVAL, EXACT, EGL_DONT_CARE},
    {EGL_MIN_SWAP_INTERVAL, EXACT, EGL_DONT_CARE},
    {EGL_NATIVE_RENDERABLE, EXACT_BOOLEAN, EGL_DONT_CARE},
    {EGL_NATIVE_VISUAL_ID, IGNORED, 0},
    /* These count only with native visual types and with transparency, and we have neither. */
    {EGL_NATIVE_VISUAL_TYPE, IGNORED, 0},
    {EGL_TRANSPARENT_BLUE_VALUE, IGNORED, 0},
    {EGL_TRANSPARENT_GREEN_VALUE, IGNORED, 0},
    {EGL_TRANSPARENT_RED_VALUE, IGNORED, 0},
    {EGL_RED_SIZE, AT_LEAST, 0},
    /* EGL's default is ES 1, which no config has. Programs that leave this out, as GTK 4 does, go
     * on to ask for ES 2, and would find nothing. */
    {EGL_RENDERABLE_TYPE, MASK, EGL_OPENGL_ES2_BIT},
    {EGL_SAMPLES, AT_LEAST, 0},
    {EGL_SAMPLE_BUFFERS, AT_LEAST, 0},
    {EGL_STENCIL_SIZE, AT_LEAST, 0},
    {EGL_SURFACE_TYPE, MASK, EGL_WINDOW_BIT},
    {EGL_TRANSPARENT_TYPE, EXACT, EGL_NONE},
};

enum { ATTRIBUTE_COUNT = UTIL_COUNT(attributes) };

static const EGLint channel_names[] = {EGL_RED_SIZE, EGL_GREEN_SIZE, EGL_BLUE_SIZE, EGL_ALPHA_SIZE};

/* ATTRIBUTE_COUNT for a name that is none. */
static size_t index_of(EGLAttrib name)
{
    size_t i = 0;
    while (i < ATTRIBUTE_COUNT && attributes[i].name != name)
        i++;
    return i;
}

static EGLint value_of(const struct egl_config *config, EGLint name)
{
    EGLint total = 0;
    for (size_t i = 0; i < UTIL_COUNT(channel_names); i++) {
        EGLint bits = util_format_info(config->color_format)->channels[i].bits;
        if (name == channel_names[i])
            return bits;
        total += bits;
    }
    switch (name) {
    case EGL_BUFFER_SIZE:
        return total;
    case EGL_COLOR_BUFFER_TYPE:
        return EGL_RGB_BUFFER;
    case EGL_CONFIG_CAVEAT:
    case EGL_NATIVE_VISUAL_TYPE:
    case EGL_TRANSPARENT_TYPE:
        return EGL_NONE;
    case EGL_CONFIG_ID:
        return config->id;
    case EGL_CONFORMANT:
    case EGL_RENDERABLE_TYPE:
        return EGL_OPENGL_ES2_BIT;
    case EGL_DEPTH_SIZE:
        return config->depth;
    case EGL_MAX_PBUFFER_HEIGHT:
    case EGL_MAX_PBUFFER_WIDTH:
        return config->largest;
    case EGL_MAX_PBUFFER_PIXELS:
        return config->largest * config->largest;
    case EGL_MAX_SWAP_INTERVAL:
        return 1;
    case EGL_SAMPLES:
        return config->samples;
    case EGL_SAMPLE_BUFFERS:
        return config->samples > 0;
    case EGL_STENCIL_SIZE:
        return config->stencil;
    case EGL_SURFACE_TYPE:
        return config->surface_types;
    default:
        return 0;
    }
}

EGLBoolean egl_api_GetConfigAttrib(EGLDisplay display, EGLConfig handle, EGLint name, EGLint *value)
{
    EGL_CALL(call);
    const struct egl_config *config =
        egl_find_session(&call, display) ? egl_find_config(&call, handle) : NULL;
    if (!config)
        return EGL_FALSE;
    if (index_of(name) == ATTRIBUTE_COUNT || name == EGL_MATCH_NATIVE_PIXMAP)
        return egl_fail(&call, EGL_BAD_ATTRIBUTE, "a config has no attribute %#x", name);
    if (!value)
        return egl_fail(&call, EGL_BAD_PARAMETER, "there is no place for the value");
    *value = value_of(config, name);
    return EGL_TRUE;
}

/* Choosing. `wanted` holds a value for each of `attributes`. */

static bool is_valid_wish(const struct attribute *attribute, EGLAttrib value)
{
    if (value == EGL_DONT_CARE)
        return attribute->name != EGL_LEVEL && attribute->name != EGL_MATCH_NATIVE_PIXMAP;
    switch (attribute->name) {
    case EGL_COLOR_BUFFER_TYPE:
        return value == EGL_RGB_BUFFER || value == EGL_LUMINANCE_BUFFER;
    case EGL_CONFIG_CAVEAT:
        return value == EGL_NONE || value == EGL_SLOW_CONFIG || value == EGL_NON_CONFORMANT_CONFIG;
    case EGL_TRANSPARENT_TYPE:
        return value == EGL_NONE || value == EGL_TRANSPARENT_RGB;
    default:
        return attribute->match == EXACT_BOOLEAN ? egl_is_boolean(value)
                                                 : attribute->match != AT_LEAST || value >= 0;
    }
}

static bool matches(const struct egl_config *config, const EGLint *wanted)
{
    EGLint id = wanted[index_of(EGL_CONFIG_ID)];
    if (id != EGL_DONT_CARE)
        return id == config->id;
    if (wanted[index_of(EGL_MATCH_NATIVE_PIXMAP)] != EGL_NONE)
        return false;
    for (size_t i = 0; i < ATTRIBUTE_COUNT; i++) {
        enum match match = attributes[i].match;
        if (wanted[i] == EGL_DONT_CARE || match == IGNORED)
            continue;
        EGLint value = value_of(config, attributes[i].name);
        if (match == AT_LEAST ? value < wanted[i]
                              : (match == MASK ? value & wanted[i] : value) != wanted[i])
            return false;
    }
    return true;
}

/* Leaves out the rules in which our configs do not differ. */
static bool sorts_before(const struct egl_config *a, const struct egl_config *b,
                         const EGLint *wanted)
{
    static const EGLint smaller_first[] = {EGL_BUFFER_SIZE, EGL_SAMPLES, EGL_DEPTH_SIZE,
                                           EGL_STENCIL_SIZE, EGL_CONFIG_ID};
    EGLint lead = 0;
    for (size_t i = 0; i < UTIL_COUNT(channel_names); i++)
        if (wanted[index_of(channel_names[i])] > 0)
            lead += value_of(a, channel_names[i]) - value_of(b, channel_names[i]);
    for (size_t i = 0; i < UTIL_COUNT(smaller_first) && lead == 0; i++)
        lead = value_of(b, smaller_first[i]) - value_of(a, smaller_first[i]);
    return lead > 0;
}

/* Without `wanted`, gives every config in order. */
static bool list_configs(struct egl_call *call, const EGLint *wanted, EGLConfig *handles,
                         EGLint room, EGLint *count)
{
    if (!count)
        return egl_fail(call, EGL_BAD_PARAMETER, "there is no place for the count");
    const struct egl_config *found[EGL_CONFIGS_MOST];
    EGLint length = 0;
    for (unsigned i = 0; i < call->session->configs.count; i++) {
        const struct egl_config *config = &call->session->configs.list[i];
        if (wanted && !matches(config, wanted))
            continue;
        EGLint at = length++;
        for (; wanted && at > 0 && sorts_before(config, found[at - 1], wanted); at--)
            found[at] = found[at - 1];
        found[at] = config;
    }
    if (handles)
        length = UTIL_CLAMP(room, 0, length);
    for (EGLint i = 0; handles && i < length; i++)
        handles[i] = (EGLConfig)(uintptr_t)found[i]->id;
    *count = length;
    return true;
}

EGLBoolean egl_api_GetConfigs(EGLDisplay display, EGLConfig *configs, EGLint room, EGLint *count)
{
    EGL_CALL(call);
    return egl_find_session(&call, display) && list_configs(&call, NULL, configs, room, count);
}

EGLBoolean egl_api_ChooseConfig(EGLDisplay display, const EGLint *wishes, EGLConfig *configs,
                                EGLint room, EGLint *count)
{
    EGL_CALL(call);
    if (!egl_find_session(&call, display))
        return EGL_FALSE;
    EGLint wanted[ATTRIBUTE_COUNT];
    for (size_t i = 0; i < ATTRIBUTE_COUNT; i++)
        wanted[i] = attributes[i].wanted;
    for (struct egl_attributes list = {.narrow = wishes}; egl_attributes_next(&list);) {
        size_t i = index_of(list.name);
        if (i == ATTRIBUTE_COUNT || !is_valid_wish(&attributes[i], list.value))
            return egl_attributes_refuse(&call, &list);
        wanted[i] = (EGLint)list.value;
    }
    /* SDL 2 makes every window with a config for desktop GL, and gives up if there is none. It
     * goes on to ES only when it has a window, and the desktop context is refused. */
    EGLint *renderable = &wanted[index_of(EGL_RENDERABLE_TYPE)];
    if (*renderable == EGL_OPENGL_BIT && egl_bound_api() == EGL_OPENGL_API)
        *renderable = EGL_OPENGL_ES2_BIT;
    return list_configs(&call, wanted, configs, room, count);
}
