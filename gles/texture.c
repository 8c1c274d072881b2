/* Texture objects: names, bindings and parameters. */
#include "gles/context.h"

#include <stdlib.h>

static void finish_texture(struct gles_object *object)
{
    struct gles_texture *texture = (struct gles_texture *)object;
    for (uint32_t face = 0; texture->images && face < gles_texture_faces(texture); face++)
        for (uint32_t level = 0; level < COMPILER_MAX_LEVELS; level++)
            device_resource_unref(texture->images[face][level].storage.resource);
    device_resource_unref(texture->shadow);
    free(texture->images);
}

static const struct gles_class texture_class = {"texture", sizeof(struct gles_texture), NULL,
                                                finish_texture};

static bool set_kind(struct gles_texture *texture, enum gles_texture_kind kind)
{
    bool external = kind == GLES_TEXTURE_EXTERNAL;
    texture->kind = kind;
    texture->min_filter = external ? GL_LINEAR : GL_NEAREST_MIPMAP_LINEAR;
    texture->mag_filter = GL_LINEAR;
    texture->wrap_s = texture->wrap_t = external ? GL_CLAMP_TO_EDGE : GL_REPEAT;
    texture->usage = DEVICE_USE_SAMPLE;
    texture->images = calloc(gles_texture_faces(texture), sizeof(*texture->images));
    texture->object.exists = texture->images != NULL;
    return texture->object.exists;
}

struct gles_texture *gles_texture_create_default(enum gles_texture_kind kind)
{
    struct gles_texture *texture = gles_object_create(&texture_class);
    if (texture && set_kind(texture, kind))
        return texture;
    gles_object_unref(texture);
    return NULL;
}

static bool decode_target(struct gles_context *context, GLenum target, enum gles_texture_kind *kind)
{
    *kind = target == GL_TEXTURE_2D         ? GLES_TEXTURE_2D
            : target == GL_TEXTURE_CUBE_MAP ? GLES_TEXTURE_CUBE
                                            : GLES_TEXTURE_EXTERNAL;
    return gles_check_enum(context,
                           *kind != GLES_TEXTURE_EXTERNAL || target == GL_TEXTURE_EXTERNAL_OES,
                           "target", target);
}

bool gles_image_target(GLenum target, enum gles_texture_kind *kind, uint32_t *face)
{
    *kind = target == GL_TEXTURE_2D ? GLES_TEXTURE_2D : GLES_TEXTURE_CUBE;
    *face = target == GL_TEXTURE_2D ? 0 : target - GL_TEXTURE_CUBE_MAP_POSITIVE_X;
    return *face < GLES_CUBE_FACES;
}

struct gles_texture *gles_bound_texture(struct gles_context *context, GLenum target)
{
    enum gles_texture_kind kind;
    return decode_target(context, target, &kind) ? context->textures[context->active_unit][kind]
                                                 : NULL;
}

void gles_gen_textures(struct gles_context *context, GLsizei n, GLuint *textures)
{
    GLES_LOCKED(context);
    gles_names_generate(context, &context->share->textures, &texture_class, n, textures);
}

static void unbind_texture(struct gles_context *context, struct gles_object *object)
{
    struct gles_texture *texture = (struct gles_texture *)object;
    enum gles_texture_kind kind = texture->kind;
    for (unsigned unit = 0; unit < GLES_MAX_TEXTURE_UNITS; unit++)
        if (context->textures[unit][kind] == texture)
            GLES_ASSIGN(context->textures[unit][kind], context->default_textures[kind]);
    gles_framebuffer_detach(context, object);
    gles_translated_release(context);
}

void gles_delete_textures(struct gles_context *context, GLsizei n, const GLuint *textures)
{
    GLES_LOCKED(context);
    gles_names_delete(context, &context->share->textures, n, textures, unbind_texture);
}

GLboolean gles_is_texture(struct gles_context *context, GLuint texture)
{
    GLES_LOCKED(context);
    return gles_names_find(&context->share->textures, texture) != NULL;
}

void gles_active_texture(struct gles_context *context, GLenum texture)
{
    uint32_t unit = texture - GL_TEXTURE0;
    if (gles_check_enum(context, unit < context->caps->shader.combined_samplers, "texture unit",
                        texture))
        context->active_unit = unit;
}

void gles_bind_texture(struct gles_context *context, GLenum target, GLuint texture)
{
    enum gles_texture_kind kind;
    if (!decode_target(context, target, &kind))
        return;
    GLES_LOCKED(context);
    struct gles_texture *object =
        texture ? gles_names_obtain(context, &context->share->textures, &texture_class, texture)
                : context->default_textures[kind];
    if (!object || !gles_check_memory(context, object->images || set_kind(object, kind)) ||
        !gles_check(context, object->kind == kind, GL_INVALID_OPERATION,
                    "texture %u was first bound to another target", texture))
        return;
    struct gles_texture **point = &context->textures[context->active_unit][kind];
    if (*point == object)
        return;
    GLES_ASSIGN(*point, object);
    context->dirty |= GLES_DIRTY_TEXTURES;
}

static GLenum *parameter(struct gles_texture *texture, GLenum pname)
{
    switch (pname) {
    case GL_TEXTURE_MIN_FILTER:
        return &texture->min_filter;
    case GL_TEXTURE_MAG_FILTER:
        return &texture->mag_filter;
    case GL_TEXTURE_WRAP_S:
        return &texture->wrap_s;
    case GL_TEXTURE_WRAP_T:
        return &texture->wrap_t;
    default:
        return NULL;
    }
}

static bool allows_value(const struct gles_texture *texture, GLenum pname, GLenum value)
{
    bool external = texture->kind == GLES_TEXTURE_EXTERNAL;
    if (pname == GL_TEXTURE_WRAP_S || pname == GL_TEXTURE_WRAP_T)
        return value == GL_CLAMP_TO_EDGE ||
               (!external && (value == GL_REPEAT || value == GL_MIRRORED_REPEAT));
    return value == GL_NEAREST || value == GL_LINEAR ||
           (pname == GL_TEXTURE_MIN_FILTER && !external && value >= GL_NEAREST_MIPMAP_NEAREST &&
            value <= GL_LINEAR_MIPMAP_LINEAR);
}

void gles_tex_parameteri(struct gles_context *context, GLenum target, GLenum pname, GLint param)
{
    GLES_LOCKED(context);
    struct gles_texture *texture = gles_bound_texture(context, target);
    if (!texture)
        return;
    GLenum *field = parameter(texture, pname), value = (GLenum)param;
    if (!gles_check_enum(context, field, "pname", pname) ||
        !gles_check_enum(context, allows_value(texture, pname, value), "param", value) ||
        *field == value)
        return;
    *field = value;
    context->share->image_epoch++;
}

void gles_tex_parameterf(struct gles_context *context, GLenum target, GLenum pname, GLfloat param)
{
    gles_tex_parameteri(context, target, pname, gles_round(param));
}

void gles_tex_parameteriv(struct gles_context *context, GLenum target, GLenum pname,
                          const GLint *params)
{
    gles_tex_parameteri(context, target, pname, params ? *params : 0);
}

void gles_tex_parameterfv(struct gles_context *context, GLenum target, GLenum pname,
                          const GLfloat *params)
{
    gles_tex_parameterf(context, target, pname, params ? *params : 0);
}

static bool query_parameter(struct gles_context *context, GLenum target, GLenum pname, GLint *value)
{
    GLES_LOCKED(context);
    struct gles_texture *texture = gles_bound_texture(context, target);
    if (!texture)
        return false;
    const GLenum *field = parameter(texture, pname);
    bool units =
        pname == GL_REQUIRED_TEXTURE_IMAGE_UNITS_OES && texture->kind == GLES_TEXTURE_EXTERNAL;
    if (!gles_check_enum(context, field || units, "pname", pname))
        return false;
    *value = field ? (GLint)*field : 1;
    return true;
}

void gles_get_tex_parameteriv(struct gles_context *context, GLenum target, GLenum pname,
                              GLint *params)
{
    query_parameter(context, target, pname, params);
}

void gles_get_tex_parameterfv(struct gles_context *context, GLenum target, GLenum pname,
                              GLfloat *params)
{
    GLint value;
    if (query_parameter(context, target, pname, &value))
        *params = (float)value;
}
