/* EGL_EXT_image_dma_buf_import, with modifiers, for formats of one plane. */
#include "device/dma_buf.h"
#include "egl/context.h"

#include <drm_fourcc.h>
#include <fcntl.h>

enum field { WIDTH, HEIGHT, FOURCC, FD, OFFSET, PITCH, MODIFIER_LOW, MODIFIER_HIGH, FIELD_COUNT };

static const EGLint field_names[FIELD_COUNT] = {
    EGL_WIDTH,
    EGL_HEIGHT,
    EGL_LINUX_DRM_FOURCC_EXT,
    EGL_DMA_BUF_PLANE0_FD_EXT,
    EGL_DMA_BUF_PLANE0_OFFSET_EXT,
    EGL_DMA_BUF_PLANE0_PITCH_EXT,
    EGL_DMA_BUF_PLANE0_MODIFIER_LO_EXT,
    EGL_DMA_BUF_PLANE0_MODIFIER_HI_EXT,
};

struct request {
    EGLAttrib values[FIELD_COUNT];
    uint32_t given;
    bool further_planes;
};

static bool is_between(EGLAttrib value, EGLAttrib first, EGLAttrib last)
{
    return value >= first && value <= last;
}

/* Hints about YUV are checked, and mean nothing to these formats. */
static bool read_other(struct egl_call *call, const struct egl_attributes *list,
                       struct request *request)
{
    bool valid = true;
    if (list->name == EGL_YUV_COLOR_SPACE_HINT_EXT)
        valid = is_between(list->value, EGL_ITU_REC601_EXT, EGL_ITU_REC2020_EXT);
    else if (list->name == EGL_SAMPLE_RANGE_HINT_EXT)
        valid = is_between(list->value, EGL_YUV_FULL_RANGE_EXT, EGL_YUV_NARROW_RANGE_EXT);
    else if (is_between(list->name, EGL_YUV_CHROMA_HORIZONTAL_SITING_HINT_EXT,
                        EGL_YUV_CHROMA_VERTICAL_SITING_HINT_EXT))
        valid = is_between(list->value, EGL_YUV_CHROMA_SITING_0_EXT, EGL_YUV_CHROMA_SITING_0_5_EXT);
    else if (is_between(list->name, EGL_DMA_BUF_PLANE1_FD_EXT, EGL_DMA_BUF_PLANE2_PITCH_EXT) ||
             is_between(list->name, EGL_DMA_BUF_PLANE3_FD_EXT, EGL_DMA_BUF_PLANE3_MODIFIER_HI_EXT))
        request->further_planes = true;
    else if (list->name != EGL_IMAGE_PRESERVED)
        return egl_fail(call, EGL_BAD_PARAMETER, "an image has no attribute %#lx",
                        (unsigned long)list->name);
    return valid || egl_attributes_refuse(call, list);
}

static bool read_request(struct egl_call *call, struct egl_attributes list, struct request *request)
{
    while (egl_attributes_next(&list)) {
        unsigned field = 0;
        while (field < FIELD_COUNT && field_names[field] != list.name)
            field++;
        if (field < FIELD_COUNT) {
            request->values[field] = list.value;
            request->given |= 1U << field;
        } else if (!read_other(call, &list, request)) {
            return false;
        }
    }
    uint32_t needed = (1U << MODIFIER_LOW) - 1;
    if (request->given != needed && request->given != (1U << FIELD_COUNT) - 1)
        return egl_fail(call, EGL_BAD_PARAMETER,
                        "a dma-buf needs its size, format, descriptor, offset and pitch, and both "
                        "halves of a modifier or neither");
    return true;
}

static uint32_t usage_of(const struct device *device, enum util_format format)
{
    uint32_t usage = device->caps.formats[format];
    return device_format_to_fourcc(format) && usage & DEVICE_USE_SAMPLE
               ? usage & (DEVICE_USE_SAMPLE | DEVICE_USE_RENDER)
               : 0;
}

static bool has_modifier(const struct device *device, uint64_t modifier)
{
    for (uint32_t i = 0; i < device->caps.modifier_count; i++)
        if (device->caps.modifiers[i] == modifier)
            return true;
    return false;
}

struct device_resource *egl_dma_buf_import(struct egl_call *call, struct egl_attributes list)
{
    struct device *device = call->session->device;
    struct request request = {0};
    const EGLAttrib *values = request.values;
    if (!read_request(call, list, &request))
        return NULL;
    if (!is_between(values[WIDTH], 1, (EGLAttrib)device->caps.max_texture_size) ||
        !is_between(values[HEIGHT], 1, (EGLAttrib)device->caps.max_texture_size))
        return egl_fail_null(call, EGL_BAD_PARAMETER, "an image cannot be %ld by %ld",
                             (long)values[WIDTH], (long)values[HEIGHT]);
    enum util_format format = device_format_from_fourcc((uint32_t)values[FOURCC]);
    uint64_t modifier = (uint64_t)values[MODIFIER_HIGH] << 32 | (uint32_t)values[MODIFIER_LOW];
    if (modifier == DRM_FORMAT_MOD_INVALID)
        modifier = DEVICE_MODIFIER_LINEAR;
    if (!usage_of(device, format) || !has_modifier(device, modifier))
        return egl_fail_null(call, EGL_BAD_MATCH, "format %#x with modifier %#llx is not supported",
                             (unsigned)values[FOURCC], (unsigned long long)modifier);
    if (request.further_planes)
        return egl_fail_null(call, EGL_BAD_ATTRIBUTE, "the format has only one plane");
    if (!is_between(values[FD], 0, INT32_MAX) || fcntl((int)values[FD], F_GETFD) < 0)
        return egl_fail_null(call, EGL_BAD_PARAMETER, "%ld is no open file", (long)values[FD]);

    struct device_resource_desc desc = {.target = COMPILER_TARGET_2D,
                                        .format = format,
                                        .width = (uint32_t)values[WIDTH],
                                        .height = (uint32_t)values[HEIGHT],
                                        .usage = usage_of(device, format)};
    struct device_dma_buf source = {(int)values[FD], (uint32_t)values[OFFSET],
                                    (uint32_t)values[PITCH], modifier};
    struct device_resource *resource = NULL;
    enum device_result result = DEVICE_DOES_NOT_FIT;
    if (is_between(values[OFFSET], 0, INT32_MAX) && is_between(values[PITCH], 1, INT32_MAX))
        result = device_resource_import(device, &desc, &source, &resource);
    if (result == DEVICE_DOES_NOT_FIT)
        return egl_fail_null(call, EGL_BAD_ACCESS,
                             "the device cannot use this file with offset %ld and pitch %ld",
                             (long)values[OFFSET], (long)values[PITCH]);
    return resource ? resource : egl_fail_null(call, EGL_BAD_ALLOC, "out of memory");
}

static bool check_room(struct egl_call *call, EGLint most, const void *list, const EGLint *count)
{
    return (count && (most == 0 || (most > 0 && list))) ||
           egl_fail(call, EGL_BAD_PARAMETER, "there is no room for %d answers and a count", most);
}

EGLBoolean egl_api_QueryDmaBufFormatsEXT(EGLDisplay handle, EGLint most, EGLint *formats,
                                         EGLint *count)
{
    EGL_CALL(call);
    if (!egl_find_session(&call, handle) || !check_room(&call, most, formats, count))
        return EGL_FALSE;
    *count = 0;
    for (unsigned format = 0; format < UTIL_FORMAT_COUNT && (!most || *count < most); format++) {
        if (!usage_of(call.session->device, format))
            continue;
        if (most)
            formats[*count] = (EGLint)device_format_to_fourcc(format);
        ++*count;
    }
    return EGL_TRUE;
}

EGLBoolean egl_api_QueryDmaBufModifiersEXT(EGLDisplay handle, EGLint format, EGLint most,
                                           EGLuint64KHR *modifiers, EGLBoolean *external_only,
                                           EGLint *count)
{
    EGL_CALL(call);
    if (!egl_find_session(&call, handle) || !check_room(&call, most, modifiers, count))
        return EGL_FALSE;
    const struct device *device = call.session->device;
    if (!usage_of(device, device_format_from_fourcc((uint32_t)format)))
        return egl_fail(&call, EGL_BAD_PARAMETER, "format %#x is not supported", format);
    *count = (EGLint)device->caps.modifier_count;
    if (most)
        *count = UTIL_MIN(*count, most);
    for (EGLint i = 0; most && i < *count; i++) {
        modifiers[i] = device->caps.modifiers[i];
        if (external_only)
            external_only[i] = EGL_FALSE;
    }
    return EGL_TRUE;
}
