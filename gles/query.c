/* glGetBooleanv, glGetIntegerv, glGetFloatv and glGetString. */
#include "gles/context.h"

#include <math.h>
#include <string.h>

/* How a value becomes an integer (ES 2.0, section 6.1.2). */
enum conversion {
    ROUNDED,
    BITS,      /* a mask or a name: unsigned, and GLint gets its bits */
    NORMALIZED /* a colour or a depth: -1 to 1 spans the integers */
};

struct value {
    bool known;
    enum conversion conversion;
    unsigned count;
    double numbers[4];
};

#define VALUE(conversion, ...)                                                                     \
    (struct value)                                                                                 \
    {                                                                                              \
        true, conversion, sizeof((double[]){__VA_ARGS__}) / sizeof(double),                        \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define NUMBER(pname, ...)                                                                         \
    case pname:                                                                                    \
        return VALUE(ROUNDED, __VA_ARGS__)
#define MASK(pname, bits)                                                                          \
    case pname:                                                                                    \
        return VALUE(BITS, bits)
#define NAME(pname, object) MASK(pname, (object) ? ((struct gles_object *)(object))->name : 0)

static struct value query_limit(const struct device_caps *caps, GLenum pname)
{
    switch (pname) {
        NUMBER(GL_SUBPIXEL_BITS, caps->subpixel_bits);
        NUMBER(GL_MAX_TEXTURE_SIZE, caps->max_texture_size);
        NUMBER(GL_MAX_CUBE_MAP_TEXTURE_SIZE, caps->max_texture_size);
        NUMBER(GL_MAX_RENDERBUFFER_SIZE, caps->max_texture_size);
        NUMBER(GL_MAX_VIEWPORT_DIMS, caps->max_viewport_size, caps->max_viewport_size);
        NUMBER(GL_ALIASED_POINT_SIZE_RANGE, 1, caps->max_point_size);
        NUMBER(GL_ALIASED_LINE_WIDTH_RANGE, 1, caps->max_line_width);
        NUMBER(GL_MAX_VERTEX_ATTRIBS, caps->shader.vertex_attributes);
        NUMBER(GL_MAX_VERTEX_UNIFORM_VECTORS, caps->shader.vertex_uniform_vectors);
        NUMBER(GL_MAX_FRAGMENT_UNIFORM_VECTORS, caps->shader.fragment_uniform_vectors);
        NUMBER(GL_MAX_VARYING_VECTORS, caps->shader.varying_vectors);
        NUMBER(GL_MAX_COMBINED_TEXTURE_IMAGE_UNITS, caps->shader.combined_samplers);
        NUMBER(GL_MAX_VERTEX_TEXTURE_IMAGE_UNITS, caps->shader.vertex_samplers);
        NUMBER(GL_MAX_TEXTURE_IMAGE_UNITS, caps->shader.fragment_samplers);
        NUMBER(GL_SHADER_COMPILER, GL_TRUE);
        NUMBER(GL_NUM_COMPRESSED_TEXTURE_FORMATS, 1);
        NUMBER(GL_COMPRESSED_TEXTURE_FORMATS, GL_ETC1_RGB8_OES);
        NUMBER(GL_NUM_PROGRAM_BINARY_FORMATS_OES, 1);
        NUMBER(GL_PROGRAM_BINARY_FORMATS_OES, GLES_PROGRAM_BINARY_FORMAT);
        NUMBER(GL_MAX_DEBUG_MESSAGE_LENGTH_KHR, GLES_MAX_MESSAGE_LENGTH);
        NUMBER(GL_MAX_DEBUG_LOGGED_MESSAGES_KHR, GLES_MAX_LOGGED_MESSAGES);
        NUMBER(GL_MAX_DEBUG_GROUP_STACK_DEPTH_KHR, GLES_MAX_GROUP_DEPTH);
        NUMBER(GL_MAX_LABEL_LENGTH_KHR, GLES_MAX_LABEL_LENGTH);
        NUMBER(GL_NUM_SHADER_BINARY_FORMATS, 0);
        /* Not in ES 2.0, but Mesa answers it there, and programs rely on getting no error. */
        NUMBER(GL_MAX_CLIP_DISTANCES_EXT, 0);
    case GL_SHADER_BINARY_FORMATS:
        return (struct value){.known = true};
    default:
        return (struct value){0};
    }
}

static struct value query_state(const struct gles_state *state, GLenum pname)
{
    const struct gles_stencil_face *front = &state->stencil[0], *back = &state->stencil[1];
    const struct device_rect *viewport = &state->viewport, *scissor = &state->scissor;
    unsigned mask = state->color_mask;
    switch (pname) {
        NUMBER(GL_VIEWPORT, viewport->x, viewport->y, viewport->width, viewport->height);
        NUMBER(GL_SCISSOR_BOX, scissor->x, scissor->y, scissor->width, scissor->height);
        NUMBER(GL_LINE_WIDTH, state->line_width);
        NUMBER(GL_CULL_FACE_MODE, state->cull_mode);
        NUMBER(GL_FRONT_FACE, state->front_face);
        NUMBER(GL_POLYGON_OFFSET_FACTOR, state->offset_factor);
        NUMBER(GL_POLYGON_OFFSET_UNITS, state->offset_units);
        NUMBER(GL_SAMPLE_COVERAGE_VALUE, state->coverage_value);
        NUMBER(GL_SAMPLE_COVERAGE_INVERT, state->coverage_invert);
        NUMBER(GL_STENCIL_FUNC, front->function);
        NUMBER(GL_STENCIL_FAIL, front->fail);
        NUMBER(GL_STENCIL_PASS_DEPTH_FAIL, front->depth_fail);
        NUMBER(GL_STENCIL_PASS_DEPTH_PASS, front->pass);
        MASK(GL_STENCIL_VALUE_MASK, front->compare_mask);
        MASK(GL_STENCIL_WRITEMASK, front->write_mask);
        NUMBER(GL_STENCIL_BACK_FUNC, back->function);
        NUMBER(GL_STENCIL_BACK_FAIL, back->fail);
        NUMBER(GL_STENCIL_BACK_PASS_DEPTH_FAIL, back->depth_fail);
        NUMBER(GL_STENCIL_BACK_PASS_DEPTH_PASS, back->pass);
        MASK(GL_STENCIL_BACK_VALUE_MASK, back->compare_mask);
        MASK(GL_STENCIL_BACK_WRITEMASK, back->write_mask);
        NUMBER(GL_STENCIL_CLEAR_VALUE, state->clear_stencil);
        NUMBER(GL_DEPTH_FUNC, state->depth_function);
        NUMBER(GL_DEPTH_WRITEMASK, state->depth_write);
        NUMBER(GL_BLEND_EQUATION_RGB, state->blend_rgb.equation);
        NUMBER(GL_BLEND_SRC_RGB, state->blend_rgb.source);
        NUMBER(GL_BLEND_DST_RGB, state->blend_rgb.target);
        NUMBER(GL_BLEND_EQUATION_ALPHA, state->blend_alpha.equation);
        NUMBER(GL_BLEND_SRC_ALPHA, state->blend_alpha.source);
        NUMBER(GL_BLEND_DST_ALPHA, state->blend_alpha.target);
        NUMBER(GL_COLOR_WRITEMASK, mask & 1, mask >> 1 & 1, mask >> 2 & 1, mask >> 3);
        NUMBER(GL_GENERATE_MIPMAP_HINT, state->mipmap_hint);
        NUMBER(GL_FRAGMENT_SHADER_DERIVATIVE_HINT_OES, state->derivative_hint);
        NUMBER(GL_PACK_REVERSE_ROW_ORDER_ANGLE, state->pack_reversed);
    case GL_DEPTH_RANGE:
        return VALUE(NORMALIZED, state->depth_range[0], state->depth_range[1]);
    case GL_DEPTH_CLEAR_VALUE:
        return VALUE(NORMALIZED, state->clear_depth);
    default:
        return (struct value){0};
    }
}

static struct value query_context(const struct gles_context *context, GLenum pname)
{
    struct gles_texture *const *textures = context->textures[context->active_unit];
    const struct gles_debug *debug = &context->debug;
    switch (pname) {
        NAME(GL_ARRAY_BUFFER_BINDING, context->array_buffer);
        NAME(GL_ELEMENT_ARRAY_BUFFER_BINDING, context->vertex_array->elements);
        NAME(GL_VERTEX_ARRAY_BINDING_OES, context->vertex_array);
        NAME(GL_FRAMEBUFFER_BINDING, context->framebuffer);
        NAME(GL_RENDERBUFFER_BINDING, context->renderbuffer);
        NAME(GL_CURRENT_PROGRAM, context->program);
        NAME(GL_TEXTURE_BINDING_2D, textures[GLES_TEXTURE_2D]);
        NAME(GL_TEXTURE_BINDING_CUBE_MAP, textures[GLES_TEXTURE_CUBE]);
        NAME(GL_TEXTURE_BINDING_EXTERNAL_OES, textures[GLES_TEXTURE_EXTERNAL]);
        NUMBER(GL_ACTIVE_TEXTURE, GL_TEXTURE0 + context->active_unit);
        NUMBER(GL_CONTEXT_ROBUST_ACCESS_EXT, context->params.robust_access);
        NUMBER(GL_RESET_NOTIFICATION_STRATEGY_EXT, context->params.lose_context_on_reset
                                                       ? GL_LOSE_CONTEXT_ON_RESET_EXT
                                                       : GL_NO_RESET_NOTIFICATION_EXT);
        NUMBER(GL_DEBUG_GROUP_STACK_DEPTH_KHR, debug->depth + 1);
        NUMBER(GL_DEBUG_LOGGED_MESSAGES_KHR, debug->logged);
        NUMBER(GL_DEBUG_NEXT_LOGGED_MESSAGE_LENGTH_KHR,
               debug->logged ? strlen(debug->log[0].text) + 1 : 0);
    default:
        return (struct value){0};
    }
}

/* EXT_color_buffer_half_float: colours are clamped unless the framebuffer holds floats. */
static struct value color_value(const float color[4], enum util_format format)
{
    struct value value = VALUE(NORMALIZED, color[0], color[1], color[2], color[3]);
    for (unsigned i = 0; i < 4 && !gles_storage_is_float(format); i++)
        value.numbers[i] = UTIL_CLAMP(value.numbers[i], 0, 1);
    return value;
}

static struct value query_framebuffer(struct gles_context *context, GLenum pname)
{
    GLES_LOCKED(context);
    bool read =
        pname == GL_IMPLEMENTATION_COLOR_READ_FORMAT || pname == GL_IMPLEMENTATION_COLOR_READ_TYPE;
    struct gles_visual visual = gles_current_visual(context, read);
    const struct util_format_info *color = util_format_info(visual.color_format);
    const struct gles_state *state = &context->state;
    GLint stencil_max = (1 << visual.stencil_bits) - 1;
    switch (pname) {
        NUMBER(GL_RED_BITS, color->channels[0].bits);
        NUMBER(GL_GREEN_BITS, color->channels[1].bits);
        NUMBER(GL_BLUE_BITS, color->channels[2].bits);
        NUMBER(GL_ALPHA_BITS, color->channels[3].bits);
        NUMBER(GL_DEPTH_BITS, visual.depth_bits);
        NUMBER(GL_STENCIL_BITS, visual.stencil_bits);
        NUMBER(GL_SAMPLE_BUFFERS, visual.samples > 1);
        NUMBER(GL_SAMPLES, visual.samples > 1 ? visual.samples : 0);
        NUMBER(GL_IMPLEMENTATION_COLOR_READ_FORMAT,
               gles_preferred_read(visual.color_format)->format);
        NUMBER(GL_IMPLEMENTATION_COLOR_READ_TYPE, gles_preferred_read(visual.color_format)->type);
        NUMBER(GL_STENCIL_REF, UTIL_CLAMP(state->stencil[0].reference, 0, stencil_max));
        NUMBER(GL_STENCIL_BACK_REF, UTIL_CLAMP(state->stencil[1].reference, 0, stencil_max));
    case GL_BLEND_COLOR:
        return color_value(state->blend_color, visual.color_format);
    case GL_COLOR_CLEAR_VALUE:
        return color_value(state->clear_color, visual.color_format);
    default:
        return (struct value){0};
    }
}

static struct value query(struct gles_context *context, GLenum pname)
{
    const bool *flag = gles_capability(context, pname);
    if (flag)
        return VALUE(ROUNDED, *flag);
    const GLint *field = gles_pixel_store_field(&context->state, pname);
    if (field)
        return VALUE(ROUNDED, *field);
    struct value value = query_context(context, pname);
    if (!value.known)
        value = query_state(&context->state, pname);
    if (!value.known)
        value = query_limit(context->caps, pname);
    if (!value.known)
        value = query_framebuffer(context, pname);
    if (!value.known)
        gles_bad_enum(context, "pname", pname);
    return value;
}

GLint gles_round(double value)
{
    return isnan(value) ? 0 : (GLint)round(UTIL_CLAMP(value, INT32_MIN, INT32_MAX));
}

void gles_get_booleanv(struct gles_context *context, GLenum pname, GLboolean *data)
{
    struct value value = query(context, pname);
    for (unsigned i = 0; data && i < value.count; i++)
        data[i] = value.numbers[i] != 0;
}

void gles_get_integerv(struct gles_context *context, GLenum pname, GLint *data)
{
    struct value value = query(context, pname);
    for (unsigned i = 0; data && i < value.count; i++) {
        double number = value.numbers[i];
        if (value.conversion == BITS)
            data[i] = (GLint)(GLuint)number;
        else
            data[i] = gles_round(value.conversion == NORMALIZED ? number * INT32_MAX : number);
    }
}

void gles_get_floatv(struct gles_context *context, GLenum pname, GLfloat *data)
{
    struct value value = query(context, pname);
    for (unsigned i = 0; data && i < value.count; i++)
        data[i] = (float)value.numbers[i];
}

const GLubyte *gles_get_string(struct gles_context *context, GLenum name)
{
    switch (name) {
    case GL_VENDOR:
        return (const GLubyte *)"drmshader";
    case GL_RENDERER:
        return (const GLubyte *)context->renderer;
    case GL_VERSION:
        return (const GLubyte *)"OpenGL ES 2.0 drmshader " DRMSHADER_VERSION;
    case GL_SHADING_LANGUAGE_VERSION:
        return (const GLubyte *)"OpenGL ES GLSL ES 1.00";
    case GL_EXTENSIONS:
        return (const GLubyte *)context->extensions;
    default:
        gles_bad_enum(context, "name", name);
        return NULL;
    }
}
