#include "tests/gles/fixture.h"

#include "soft/soft.h"

#include <stdlib.h>

struct fixture fixture;

const char vertex_source[] =
    "attribute vec4 position; varying vec2 place;\n"
    "void main() { gl_Position = position; place = position.xy / 2. + .5; }";
const char color_source[] = "uniform highp vec4 color; void main() { gl_FragColor = color; }";
const char texture_source[] = "uniform sampler2D image; varying highp vec2 place;\n"
                              "void main() { gl_FragColor = texture2D(image, place); }";

static bool acquire(struct gles_drawable *drawable UTIL_UNUSED, struct gles_frame *frame)
{
    *frame = fixture.frame;
    fixture.frame.undefined = 0;
    return true;
}

static void get_size(struct gles_drawable *drawable UTIL_UNUSED, uint32_t *width, uint32_t *height)
{
    *width = *height = SIZE;
}

static bool find_image(void *data UTIL_UNUSED, void *handle, struct device_image *image)
{
    if (handle) {
        *image = *(struct device_image *)handle;
        device_resource_ref(image->resource);
    }
    return handle != NULL;
}

static struct device_resource *create_attachment(enum util_format format)
{
    struct device_resource_desc desc = {
        .format = format, .width = SIZE, .height = SIZE, .usage = DEVICE_USE_RENDER};
    return device_resource_create(fixture.device, &desc);
}

struct gles_context *create_context(struct gles_context *share)
{
    return gles_context_create(&(struct gles_context_params){
        .device = fixture.device, .share = share, .find_image = find_image});
}

void make_current(struct gles_context *context)
{
    gles_make_current(context, &fixture.drawable, &fixture.drawable);
}

int fixture_setup(void **state UTIL_UNUSED)
{
    struct util_error error;
    spy = (struct spy){0};
    fixture.device = soft_device_create(&error);
    assert_non_null(fixture.device);
    fixture.drawable = (struct gles_drawable){
        acquire, get_size, UTIL_FORMAT_B8G8R8A8, UTIL_FORMAT_Z24S8, 24, 8, 1};
    fixture.frame = (struct gles_frame){.width = SIZE,
                                        .height = SIZE,
                                        .color = create_attachment(UTIL_FORMAT_B8G8R8A8),
                                        .depth_stencil = create_attachment(UTIL_FORMAT_Z24S8)};
    fixture.context = create_context(NULL);
    assert_non_null(fixture.context);
    make_current(fixture.context);
    return 0;
}

int fixture_teardown(void **state UTIL_UNUSED)
{
    GLenum error = GL(GetError);
    gles_make_current(NULL, NULL, NULL);
    gles_context_destroy(fixture.context);
    device_resource_unref(fixture.frame.color);
    device_resource_unref(fixture.frame.depth_stencil);
    device_destroy(fixture.device);
    return error != GL_NO_ERROR;
}

GLuint compile_shader(GLenum type, const char *source)
{
    GLuint shader = GL(CreateShader, type);
    GL(ShaderSource, shader, 1, &source, NULL);
    GL(CompileShader, shader);
    return shader;
}

GLuint link_program(const char *vertex, const char *fragment)
{
    GLuint program = GL(CreateProgram);
    for (unsigned i = 0; i < 2; i++) {
        GLuint shader = i ? compile_shader(GL_FRAGMENT_SHADER, fragment)
                          : compile_shader(GL_VERTEX_SHADER, vertex);
        GL(AttachShader, program, shader);
        GL(DeleteShader, shader);
    }
    GL(BindAttribLocation, program, 0, "position");
    GL(LinkProgram, program);
    return program;
}

GLuint use_fragment_shader(const char *fragment)
{
    GLuint program = link_program(vertex_source, fragment);
    GL(UseProgram, program);
    return program;
}

static float channel(uint32_t color, unsigned index)
{
    return (float)(color >> 8 * index & 255) / 255;
}

void set_color(GLuint program, uint32_t color)
{
    GL(Uniform4f, GL(GetUniformLocation, program, "color"), channel(color, 0), channel(color, 1),
       channel(color, 2), channel(color, 3));
}

void clear_to(uint32_t color)
{
    GL(ClearColor, channel(color, 0), channel(color, 1), channel(color, 2), channel(color, 3));
    GL(Clear, GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
}

void draw_quad(float z)
{
    static _Thread_local float corners[12];
    memcpy(corners, (float[]){-1, -1, z, 1, -1, z, -1, 1, z, 1, 1, z}, sizeof(corners));
    GL(VertexAttribPointer, 0, 3, GL_FLOAT, GL_FALSE, 0, corners);
    GL(EnableVertexAttribArray, 0);
    GL(DrawArrays, GL_TRIANGLE_STRIP, 0, 4);
}

uint32_t read_pixel(int x, int y)
{
    uint32_t pixel = 0x12345678;
    GL(ReadPixels, x, y, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &pixel);
    return pixel;
}

uint32_t sample(void)
{
    draw_quad(0);
    return read_pixel(0, 0);
}

GLint get_integer(GLenum pname)
{
    GLint values[4] = {-12345};
    GL(GetIntegerv, pname, values);
    return values[0];
}

GLint get_program(GLuint program, GLenum pname)
{
    GLint value = -12345;
    GL(GetProgramiv, program, pname, &value);
    return value;
}

GLuint bind_texture(GLenum target)
{
    GLuint texture;
    GL(GenTextures, 1, &texture);
    GL(BindTexture, target, texture);
    GL(TexParameteri, target, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    GL(TexParameteri, target, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    return texture;
}

void fill_level(GLenum target, GLint level, GLsizei size, uint32_t color)
{
    uint32_t pixels[4 * SIZE * 4 * SIZE];
    for (size_t i = 0; i < UTIL_COUNT(pixels); i++)
        pixels[i] = color;
    GL(TexImage2D, target, level, GL_RGBA, size, size, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
}

GLuint bind_framebuffer(GLuint texture)
{
    GLuint framebuffer;
    GL(GenFramebuffers, 1, &framebuffer);
    GL(BindFramebuffer, GL_FRAMEBUFFER, framebuffer);
    GL(FramebufferTexture2D, GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    return framebuffer;
}

GLuint attach_renderbuffer(GLenum attachment, GLenum format)
{
    GLuint renderbuffer;
    GL(GenRenderbuffers, 1, &renderbuffer);
    GL(BindRenderbuffer, GL_RENDERBUFFER, renderbuffer);
    GL(RenderbufferStorage, GL_RENDERBUFFER, format, SIZE, SIZE);
    GL(FramebufferRenderbuffer, GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, renderbuffer);
    return renderbuffer;
}
