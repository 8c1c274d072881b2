/*
 * From a byte to an argument of a GL call. Most bytes give values that can succeed, and the rest
 * give the edges. Sizes stay small or far too large, so that the caller's memory is always enough.
 */
#pragma once

#include "tests/fuzz/context.h"

#include <float.h>
#include <limits.h>
#include <math.h>

static inline GLenum pick(uint8_t byte, const GLenum *list, size_t count)
{
    return byte < 250 ? list[byte % count] : list[0] + byte - 252;
}

#define PICK(i, ...)                                                                               \
    pick(bytes[i], (const GLenum[]){__VA_ARGS__}, sizeof((GLenum[]){__VA_ARGS__}) / sizeof(GLenum))

static inline GLint any_integer(uint8_t byte, int usual)
{
    static const GLint edges[] = {-1,    -2,     -64,     INT_MIN, INT_MIN + 1, INT_MAX,
                                  255,   256,    4096,    16384,   65536,       INT_MAX - 1,
                                  32767, -32768, 1 << 24, 1 << 30};
    return byte < 240 ? byte % usual : edges[byte - 240];
}

static inline GLsizei any_size(uint8_t byte)
{
    static const GLsizei edges[] = {0, -1, INT_MIN, INT_MAX, 1 << 30, 65536};
    return byte < 160 ? 1 << byte % 5 : byte < 250 ? byte - 160 : edges[byte - 250];
}

static inline GLfloat any_float(uint8_t byte)
{
    static const GLfloat edges[] = {NAN,  -NAN,  INFINITY, -INFINITY, FLT_MAX, -FLT_MAX,
                                    1e9F, -1e9F, 1e-40F,   FLT_MIN,   -0.0F,   65536,
                                    100,  -100,  1e19F,    16000};
    return byte < 240 ? (float)(byte % 40 - 16) / 16 : edges[byte - 240];
}

#define BYTE(i) bytes[i]
#define FLAG(i) (bytes[i] & 1)
#define NAME(i) ((GLuint)any_integer(bytes[i], 6))
#define INDEX(i) ((GLuint)any_integer(bytes[i], 4))
#define LEVEL(i) (bytes[i] < 128 ? 0 : any_integer(bytes[i], 8))
#define LOCATION(i) any_integer(bytes[i], 12)
#define INTEGER(i) any_integer(bytes[i], 70)
#define OFFSET(i) (bytes[i] < 128 ? 0 : any_integer(bytes[i], 20))
#define SIZE(i) any_size(bytes[i])
#define COUNT(i) (bytes[i] % 6 - 1)
#define FLOAT(i) any_float(bytes[i])
#define FLOATS(i) FLOAT(i), FLOAT((i) + 1), FLOAT((i) + 2), FLOAT((i) + 3)
#define RECTANGLE(i) OFFSET(i), OFFSET((i) + 1), SIZE((i) + 2), SIZE((i) + 3)
/* Any token of the range that GL ES 2.0 and its extensions use. */
#define TOKEN(i) ((GLenum)(bytes[i] << 8 | bytes[(i) + 1]))

#define BUFFER_TARGET(i) PICK(i, GL_ARRAY_BUFFER, GL_ELEMENT_ARRAY_BUFFER)
#define TEXTURE_TARGET(i)                                                                          \
    PICK(i, GL_TEXTURE_2D, GL_TEXTURE_2D, GL_TEXTURE_CUBE_MAP, GL_TEXTURE_EXTERNAL_OES)
#define IMAGE_TARGET(i)                                                                            \
    (bytes[i] < 160 ? GL_TEXTURE_2D : (GLenum)GL_TEXTURE_CUBE_MAP_POSITIVE_X + bytes[i] % 7)
#define FORMAT(i)                                                                                  \
    PICK(i, GL_RGBA, GL_RGB, GL_RGBA, GL_ALPHA, GL_LUMINANCE, GL_LUMINANCE_ALPHA, GL_BGRA_EXT,     \
         GL_RED_EXT, GL_RG_EXT, GL_DEPTH_COMPONENT, GL_DEPTH_STENCIL_OES)
#define PIXEL_TYPE(i)                                                                              \
    (bytes[i] < 128 ? GL_UNSIGNED_BYTE                                                             \
                    : PICK(i, GL_UNSIGNED_SHORT_5_6_5, GL_UNSIGNED_SHORT_4_4_4_4,                  \
                           GL_UNSIGNED_SHORT_5_5_5_1, GL_HALF_FLOAT_OES, GL_FLOAT,                 \
                           GL_UNSIGNED_SHORT, GL_UNSIGNED_INT, GL_UNSIGNED_INT_24_8_OES))
#define SIZED_FORMAT(i)                                                                            \
    PICK(i, GL_RGBA4, GL_RGB565, GL_RGB5_A1, GL_RGBA8_OES, GL_RGB8_OES, GL_R8_EXT, GL_RG8_EXT,     \
         GL_RGBA16F_EXT, GL_RGB16F_EXT, GL_DEPTH_COMPONENT16, GL_DEPTH_COMPONENT24_OES,            \
         GL_DEPTH_COMPONENT32_OES, GL_DEPTH24_STENCIL8_OES, GL_STENCIL_INDEX8)
#define ATTACHMENT(i) PICK(i, GL_COLOR_ATTACHMENT0, GL_DEPTH_ATTACHMENT, GL_STENCIL_ATTACHMENT)
#define FACE(i) PICK(i, GL_FRONT, GL_BACK, GL_FRONT_AND_BACK)
#define COMPARISON(i) ((GLenum)GL_NEVER + bytes[i] % 9)
#define EQUATION(i)                                                                                \
    PICK(i, GL_FUNC_ADD, GL_FUNC_SUBTRACT, GL_FUNC_REVERSE_SUBTRACT, GL_MIN_EXT, GL_MAX_EXT)
#define FACTOR(i)                                                                                  \
    PICK(i, GL_ZERO, GL_ONE, GL_SRC_COLOR, GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_DST_ALPHA,     \
         GL_ONE_MINUS_DST_COLOR, GL_SRC_ALPHA_SATURATE, GL_CONSTANT_COLOR,                         \
         GL_ONE_MINUS_CONSTANT_ALPHA)
#define STENCIL_OP(i)                                                                              \
    PICK(i, GL_KEEP, GL_ZERO, GL_REPLACE, GL_INCR, GL_DECR, GL_INVERT, GL_INCR_WRAP, GL_DECR_WRAP)
#define CAPABILITY(i)                                                                              \
    PICK(i, GL_BLEND, GL_CULL_FACE, GL_DEPTH_TEST, GL_DITHER, GL_POLYGON_OFFSET_FILL,              \
         GL_SAMPLE_ALPHA_TO_COVERAGE, GL_SAMPLE_COVERAGE, GL_SCISSOR_TEST, GL_STENCIL_TEST,        \
         GL_DEBUG_OUTPUT_KHR)
#define TEXTURE_PARAMETER(i) ((GLenum)GL_TEXTURE_MAG_FILTER + bytes[i] % 5)
#define TEXTURE_VALUE(i)                                                                           \
    PICK(i, GL_NEAREST, GL_LINEAR, GL_NEAREST_MIPMAP_NEAREST, GL_LINEAR_MIPMAP_NEAREST,            \
         GL_NEAREST_MIPMAP_LINEAR, GL_LINEAR_MIPMAP_LINEAR, GL_REPEAT, GL_CLAMP_TO_EDGE,           \
         GL_MIRRORED_REPEAT)
#define STAGE(i) PICK(i, GL_VERTEX_SHADER, GL_FRAGMENT_SHADER)
#define OBJECT_KIND(i)                                                                             \
    PICK(i, GL_BUFFER_KHR, GL_SHADER_KHR, GL_PROGRAM_KHR, GL_VERTEX_ARRAY_KHR, GL_TEXTURE,         \
         GL_RENDERBUFFER, GL_FRAMEBUFFER)
#define DEBUG_SOURCE(i)                                                                            \
    PICK(i, GL_DEBUG_SOURCE_APPLICATION_KHR, GL_DEBUG_SOURCE_API_KHR, GL_DONT_CARE)
#define DEBUG_TYPE(i) PICK(i, GL_DEBUG_TYPE_ERROR_KHR, GL_DEBUG_TYPE_MARKER_KHR, GL_DONT_CARE)
#define SEVERITY(i) PICK(i, GL_DEBUG_SEVERITY_HIGH_KHR, GL_DEBUG_SEVERITY_LOW_KHR, GL_DONT_CARE)
