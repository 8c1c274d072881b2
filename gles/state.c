/* The calls that set the fixed functions. */
#include "gles/context.h"

#include <string.h>

/* NV_pack_subimage, which the Khronos headers lack. */
enum { PACK_ROW_LENGTH = 0x0D02, PACK_SKIP_ROWS, PACK_SKIP_PIXELS };

/* Setting what is already set leaves the next draw nothing to do. */
#define SET(field, dirty_bits, ...)                                                                \
    do {                                                                                           \
        __typeof__(context->state.field) new_value = __VA_ARGS__;                                  \
        if (memcmp(&context->state.field, &new_value, sizeof(new_value)) != 0) {                   \
            memcpy(&context->state.field, &new_value, sizeof(new_value));                          \
            context->dirty |= (dirty_bits);                                                        \
        }                                                                                          \
    } while (0)

void gles_state_init(struct gles_state *state)
{
    const struct gles_stencil_face stencil = {GL_ALWAYS, GL_KEEP, GL_KEEP, GL_KEEP, 0, ~0u, ~0u};
    const struct gles_blend blend = {GL_FUNC_ADD, GL_ONE, GL_ZERO};
    *state = (struct gles_state){
        .dither = true,
        .depth_range = {0, 1},
        .line_width = 1,
        .coverage_value = 1,
        .depth_write = true,
        .cull_mode = GL_BACK,
        .front_face = GL_CCW,
        .depth_function = GL_LESS,
        .stencil = {stencil, stencil},
        .blend_rgb = blend,
        .blend_alpha = blend,
        .clear_depth = 1,
        .color_mask = 15,
        .mipmap_hint = GL_DONT_CARE,
        .derivative_hint = GL_DONT_CARE,
        .pack = {.alignment = 4},
        .unpack = {.alignment = 4},
    };
}

bool *gles_capability(struct gles_context *context, GLenum capability)
{
    switch (capability) {
    case GL_BLEND:
        return &context->state.blend;
    case GL_CULL_FACE:
        return &context->state.cull_face;
    case GL_DEPTH_TEST:
        return &context->state.depth_test;
    case GL_DITHER:
        return &context->state.dither;
    case GL_POLYGON_OFFSET_FILL:
        return &context->state.polygon_offset;
    case GL_SAMPLE_ALPHA_TO_COVERAGE:
        return &context->state.alpha_to_coverage;
    case GL_SAMPLE_COVERAGE:
        return &context->state.sample_coverage;
    case GL_SCISSOR_TEST:
        return &context->state.scissor_test;
    case GL_STENCIL_TEST:
        return &context->state.stencil_test;
    case GL_DEBUG_OUTPUT_KHR:
        return &context->debug.enabled;
    case GL_DEBUG_OUTPUT_SYNCHRONOUS_KHR:
        return &context->debug.synchronous;
    default:
        return NULL;
    }
}

static void set_capability(struct gles_context *context, GLenum capability, bool enabled)
{
    bool *flag = gles_capability(context, capability);
    if (!gles_check_enum(context, flag, "capability", capability) || *flag == enabled)
        return;
    *flag = enabled;
    context->dirty |= GLES_DIRTY_FRAGMENT | GLES_DIRTY_DYNAMIC;
}

void gles_enable(struct gles_context *context, GLenum cap)
{
    set_capability(context, cap, true);
}

void gles_disable(struct gles_context *context, GLenum cap)
{
    set_capability(context, cap, false);
}

GLboolean gles_is_enabled(struct gles_context *context, GLenum cap)
{
    const bool *flag = gles_capability(context, cap);
    return gles_check_enum(context, flag, "capability", cap) && *flag;
}

static float saturate(float value)
{
    return UTIL_CLAMP(value, 0.0f, 1.0f);
}

void gles_viewport(struct gles_context *context, GLint x, GLint y, GLsizei width, GLsizei height)
{
    GLsizei limit = (GLsizei)context->caps->max_viewport_size;
    if (gles_check_not_negative(context, "width or height", width | height))
        SET(viewport, GLES_DIRTY_DYNAMIC, {x, y, UTIL_MIN(width, limit), UTIL_MIN(height, limit)});
}

void gles_scissor(struct gles_context *context, GLint x, GLint y, GLsizei width, GLsizei height)
{
    if (gles_check_not_negative(context, "width or height", width | height))
        SET(scissor, GLES_DIRTY_DYNAMIC, {x, y, width, height});
}

void gles_depth_rangef(struct gles_context *context, GLfloat n, GLfloat f)
{
    SET(depth_range, GLES_DIRTY_DYNAMIC, {saturate(n), saturate(f)});
}

void gles_line_width(struct gles_context *context, GLfloat width)
{
    if (gles_check(context, width > 0, GL_INVALID_VALUE, "width is not positive"))
        SET(line_width, GLES_DIRTY_DYNAMIC, width);
}

void gles_polygon_offset(struct gles_context *context, GLfloat factor, GLfloat units)
{
    SET(offset_factor, GLES_DIRTY_DYNAMIC, factor);
    SET(offset_units, GLES_DIRTY_DYNAMIC, units);
}

static bool check_face(struct gles_context *context, GLenum face)
{
    return gles_check_enum(
        context, face == GL_FRONT || face == GL_BACK || face == GL_FRONT_AND_BACK, "face", face);
}

void gles_cull_face(struct gles_context *context, GLenum mode)
{
    if (check_face(context, mode))
        SET(cull_mode, GLES_DIRTY_DYNAMIC, mode);
}

void gles_front_face(struct gles_context *context, GLenum mode)
{
    if (gles_check_enum(context, mode == GL_CW || mode == GL_CCW, "mode", mode))
        SET(front_face, GLES_DIRTY_DYNAMIC, mode);
}

void gles_sample_coverage(struct gles_context *context, GLfloat value, GLboolean invert)
{
    SET(coverage_value, GLES_DIRTY_DYNAMIC, saturate(value));
    SET(coverage_invert, GLES_DIRTY_DYNAMIC, invert);
}

void gles_depth_func(struct gles_context *context, GLenum func)
{
    if (gles_check_enum(context, gles_translate_compare(func) >= 0, "function", func))
        SET(depth_function, GLES_DIRTY_FRAGMENT, func);
}

void gles_depth_mask(struct gles_context *context, GLboolean flag)
{
    SET(depth_write, GLES_DIRTY_FRAGMENT, flag);
}

void gles_color_mask(struct gles_context *context, GLboolean red, GLboolean green, GLboolean blue,
                     GLboolean alpha)
{
    SET(color_mask, GLES_DIRTY_FRAGMENT,
        (red ? 1 : 0) | (green ? 2 : 0) | (blue ? 4 : 0) | (alpha ? 8 : 0));
}

/* A mask of indices into gles_state.stencil, which is empty after an error. */
static uint32_t stencil_faces(struct gles_context *context, GLenum face)
{
    return check_face(context, face) ? (face != GL_BACK) | (face != GL_FRONT) << 1 : 0;
}

void gles_stencil_func_separate(struct gles_context *context, GLenum face, GLenum func, GLint ref,
                                GLuint mask)
{
    if (!gles_check_enum(context, gles_translate_compare(func) >= 0, "function", func))
        return;
    util_for_each_bit (side, stencil_faces(context, face)) {
        SET(stencil[side].function, GLES_DIRTY_FRAGMENT, func);
        SET(stencil[side].reference, GLES_DIRTY_DYNAMIC, ref);
        SET(stencil[side].compare_mask, GLES_DIRTY_DYNAMIC, mask);
    }
}

void gles_stencil_func(struct gles_context *context, GLenum func, GLint ref, GLuint mask)
{
    gles_stencil_func_separate(context, GL_FRONT_AND_BACK, func, ref, mask);
}

static bool check_stencil_op(struct gles_context *context, GLenum op)
{
    return gles_check_enum(context, gles_translate_stencil_op(op) >= 0, "stencil operation", op);
}

void gles_stencil_op_separate(struct gles_context *context, GLenum face, GLenum sfail,
                              GLenum dpfail, GLenum dppass)
{
    if (!check_stencil_op(context, sfail) || !check_stencil_op(context, dpfail) ||
        !check_stencil_op(context, dppass))
        return;
    util_for_each_bit (side, stencil_faces(context, face)) {
        SET(stencil[side].fail, GLES_DIRTY_FRAGMENT, sfail);
        SET(stencil[side].depth_fail, GLES_DIRTY_FRAGMENT, dpfail);
        SET(stencil[side].pass, GLES_DIRTY_FRAGMENT, dppass);
    }
}

void gles_stencil_op(struct gles_context *context, GLenum fail, GLenum zfail, GLenum zpass)
{
    gles_stencil_op_separate(context, GL_FRONT_AND_BACK, fail, zfail, zpass);
}

void gles_stencil_mask_separate(struct gles_context *context, GLenum face, GLuint mask)
{
    util_for_each_bit (side, stencil_faces(context, face))
        SET(stencil[side].write_mask, GLES_DIRTY_DYNAMIC, mask);
}

void gles_stencil_mask(struct gles_context *context, GLuint mask)
{
    gles_stencil_mask_separate(context, GL_FRONT_AND_BACK, mask);
}

void gles_blend_color(struct gles_context *context, GLfloat red, GLfloat green, GLfloat blue,
                      GLfloat alpha)
{
    SET(blend_color, GLES_DIRTY_DYNAMIC, {red, green, blue, alpha});
}

static bool check_equation(struct gles_context *context, GLenum mode)
{
    return gles_check_enum(context, gles_translate_blend_op(mode) >= 0, "blend equation", mode);
}

void gles_blend_equation_separate(struct gles_context *context, GLenum modeRGB, GLenum modeAlpha)
{
    if (!check_equation(context, modeRGB) || !check_equation(context, modeAlpha))
        return;
    SET(blend_rgb.equation, GLES_DIRTY_FRAGMENT, modeRGB);
    SET(blend_alpha.equation, GLES_DIRTY_FRAGMENT, modeAlpha);
}

void gles_blend_equation(struct gles_context *context, GLenum mode)
{
    gles_blend_equation_separate(context, mode, mode);
}

static bool check_factors(struct gles_context *context, GLenum source, GLenum target)
{
    return gles_check_enum(context, gles_translate_blend_factor(source) >= 0, "source factor",
                           source) &&
           gles_check_enum(
               context, gles_translate_blend_factor(target) >= 0 && target != GL_SRC_ALPHA_SATURATE,
               "destination factor", target);
}

void gles_blend_func_separate(struct gles_context *context, GLenum sfactorRGB, GLenum dfactorRGB,
                              GLenum sfactorAlpha, GLenum dfactorAlpha)
{
    if (!check_factors(context, sfactorRGB, dfactorRGB) ||
        !check_factors(context, sfactorAlpha, dfactorAlpha))
        return;
    SET(blend_rgb.source, GLES_DIRTY_FRAGMENT, sfactorRGB);
    SET(blend_rgb.target, GLES_DIRTY_FRAGMENT, dfactorRGB);
    SET(blend_alpha.source, GLES_DIRTY_FRAGMENT, sfactorAlpha);
    SET(blend_alpha.target, GLES_DIRTY_FRAGMENT, dfactorAlpha);
}

void gles_blend_func(struct gles_context *context, GLenum sfactor, GLenum dfactor)
{
    gles_blend_func_separate(context, sfactor, dfactor, sfactor, dfactor);
}

void gles_clear_color(struct gles_context *context, GLfloat red, GLfloat green, GLfloat blue,
                      GLfloat alpha)
{
    SET(clear_color, 0, {red, green, blue, alpha});
}

void gles_clear_depthf(struct gles_context *context, GLfloat d)
{
    context->state.clear_depth = saturate(d);
}

void gles_clear_stencil(struct gles_context *context, GLint s)
{
    context->state.clear_stencil = s;
}

void gles_hint(struct gles_context *context, GLenum target, GLenum mode)
{
    if (!gles_check_enum(context, mode >= GL_DONT_CARE && mode <= GL_NICEST, "mode", mode))
        return;
    if (target == GL_GENERATE_MIPMAP_HINT)
        context->state.mipmap_hint = mode;
    else if (target == GL_FRAGMENT_SHADER_DERIVATIVE_HINT_OES)
        context->state.derivative_hint = mode;
    else
        gles_bad_enum(context, "target", target);
}

GLint *gles_pixel_store_field(struct gles_state *state, GLenum pname)
{
    switch (pname) {
    case GL_PACK_ALIGNMENT:
        return &state->pack.alignment;
    case PACK_ROW_LENGTH:
        return &state->pack.row_length;
    case PACK_SKIP_ROWS:
        return &state->pack.skip_rows;
    case PACK_SKIP_PIXELS:
        return &state->pack.skip_pixels;
    case GL_UNPACK_ALIGNMENT:
        return &state->unpack.alignment;
    case GL_UNPACK_ROW_LENGTH_EXT:
        return &state->unpack.row_length;
    case GL_UNPACK_SKIP_ROWS_EXT:
        return &state->unpack.skip_rows;
    case GL_UNPACK_SKIP_PIXELS_EXT:
        return &state->unpack.skip_pixels;
    default:
        return NULL;
    }
}

void gles_pixel_storei(struct gles_context *context, GLenum pname, GLint param)
{
    if (pname == GL_PACK_REVERSE_ROW_ORDER_ANGLE) {
        context->state.pack_reversed = param != 0;
        return;
    }
    GLint *field = gles_pixel_store_field(&context->state, pname);
    bool alignment = pname == GL_PACK_ALIGNMENT || pname == GL_UNPACK_ALIGNMENT;
    if (gles_check_enum(context, field, "pname", pname) &&
        gles_check_not_negative(context, "param", param) &&
        gles_check(context, !alignment || param == 1 || param == 2 || param == 4 || param == 8,
                   GL_INVALID_VALUE, "an alignment is 1, 2, 4 or 8"))
        *field = param;
}
