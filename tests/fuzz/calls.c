/*
 * The fuzzer of GL calls. Two bytes choose the surface and the first program. Each call is then a
 * byte for its line in calls.def, and a byte for each argument. FUZZ_TRACE=1 prints the calls.
 */
#include "tests/fuzz/arguments.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { POOL_FLOATS = 1 << 17, MOST_ATTRIBUTES = 4 };
enum { PACK_ROW_LENGTH = 0x0D02 }; /* which the headers lack */

static struct fuzz_context context;
static struct gles_context *current;
/* What every call reads: ordinary floats, then edges among them, then small indices. */
static float pool[POOL_FLOATS];
static void *output;

static const char *const vertex_shaders[] = {
    "attribute vec4 a, b; varying vec4 v; void main() { gl_Position = a; v = b; }",
    "attribute vec4 a, b; varying vec4 v; uniform float size;\n"
    "void main() { gl_Position = a; gl_PointSize = size + b.x * 9.; v = a + gl_DepthRange.far; }",
    "attribute vec4 a; attribute mat2 b; uniform vec4 table[3]; uniform int i; varying vec4 v;\n"
    "void main() { gl_Position = a + table[i]; v = table[int(b[1].x * 4.)] + b[0].xyxy; }",
    "attribute vec4 a; uniform sampler2D height; varying vec4 v;\n"
    "void main() { gl_Position = a; v = texture2DLod(height, a.xy, a.z); }",
};

#define HEAD "precision mediump float; varying vec4 v;\n"
static const char *const fragment_shaders[] = {
    HEAD "void main() { gl_FragColor = v; }",
    HEAD "uniform sampler2D image; void main() { gl_FragColor = texture2D(image, v.xy); }",
    HEAD "uniform samplerCube cube; uniform float bias;\n"
         "void main() { gl_FragColor = textureCube(cube, v.xyz, bias); }",
    HEAD
    "uniform sampler2D images[2]; uniform mat2 turn; void main() { if (v.x < 0.) discard;\n"
    "gl_FragColor = texture2DProj(images[0], v) * texture2D(images[1], turn * gl_PointCoord); }",
    HEAD "uniform ivec2 i; uniform bool flag; void main() { vec4 t[3]; t[i.x] = gl_FragCoord;\n"
         "gl_FragColor = flag == gl_FrontFacing ? t[i.y] : t[int(v.x)]; }",
    "#extension GL_OES_EGL_image_external : require\n" HEAD
    "uniform samplerExternalOES image; void main() { gl_FragColor = texture2D(image, v.xy); }",
    HEAD "void main() { mistake; }",
};

static const char *const words[] = {"a",
                                    "b",
                                    "image",
                                    "images[1]",
                                    "table[2]",
                                    "table[3]",
                                    "table[-1]",
                                    "table[",
                                    "",
                                    "gl_a",
                                    "[0]",
                                    "table[]",
                                    "table[99999999999999999999]"};

/* Memory of the exact size, so that AddressSanitizer sees a write past it. */
static void *room(size_t bytes)
{
    free(output);
    output = malloc(UTIL_MAX(bytes, 1));
    return output;
}

#define ROOM_FOR(i, size) room((size_t)UTIL_MAX(COUNT(i), 0) * (size))
#define WORD(i) words[bytes[i] % UTIL_COUNT(words)]
#define DATA(i) ((const void *)&pool[(size_t)bytes[i] * 12])
#define DATA_OR_NULL(i) (bytes[i] % 8 ? DATA(i) : NULL)

static void fill_pool(void)
{
    for (uint32_t i = 0; i < POOL_FLOATS; i++) {
        uint64_t hash = util_hash(&i, sizeof(i));
        uint32_t indices = (uint32_t)hash & (i < 2560 ? 0x0f000f : 0x0f);
        pool[i] = i % 4 == 3 && i < 512 ? 1 : any_float((uint8_t)(hash % (i < 1024 ? 240 : 256)));
        if (i >= 2048 && i < 3072)
            memcpy(&pool[i], &indices, sizeof(indices));
    }
}

static GLsizei etc1_bytes(GLsizei width, GLsizei height)
{
    return (GLsizei)(((uint32_t)width + 3) / 4 * (((uint32_t)height + 3) / 4) * 8);
}

static GLint get_integer(GLenum name)
{
    GLint value = 0;
    GL(GetIntegerv, name, &value);
    return value;
}

/* The driver cannot know where the caller's array ends, so then we keep the indices inside it. */
static bool reads_pool(void)
{
    for (GLuint i = 0; i < MOST_ATTRIBUTES; i++) {
        GLint enabled = 0;
        void *pointer = NULL;
        GL(GetVertexAttribiv, i, GL_VERTEX_ATTRIB_ARRAY_ENABLED, &enabled);
        GL(GetVertexAttribPointerv, i, GL_VERTEX_ATTRIB_ARRAY_POINTER, &pointer);
        if (enabled && (uintptr_t)pointer - (uintptr_t)pool < sizeof(pool))
            return true;
    }
    return false;
}

static const void *as_offset(GLint offset)
{
    return (const void *)(intptr_t)offset;
}

static void draw_arrays(const uint8_t *bytes)
{
    GL(DrawArrays, BYTE(0) % 8, reads_pool() ? BYTE(1) : OFFSET(1), BYTE(2) % 40 - 1);
}

static void draw_elements(const uint8_t *bytes)
{
    GLenum type = reads_pool() ? GL_UNSIGNED_BYTE
                               : PICK(1, GL_UNSIGNED_BYTE, GL_UNSIGNED_SHORT, GL_UNSIGNED_INT);
    GL(DrawElements, BYTE(0) % 8, BYTE(2) % 40 - 1, type,
       get_integer(GL_ELEMENT_ARRAY_BUFFER_BINDING) ? as_offset(OFFSET(3)) : DATA(3));
}

static void point_attribute(const uint8_t *bytes)
{
    bool in_buffer = get_integer(GL_ARRAY_BUFFER_BINDING);
    GL(VertexAttribPointer, INDEX(0), BYTE(1) % 5,
       PICK(2, GL_FLOAT, GL_BYTE, GL_UNSIGNED_BYTE, GL_SHORT, GL_UNSIGNED_SHORT, GL_FIXED,
            GL_HALF_FLOAT_OES),
       FLAG(3), in_buffer ? OFFSET(4) : BYTE(4),
       in_buffer ? as_offset(OFFSET(5)) : (const char *)DATA(5) + BYTE(3) / 64);
}

static void set_source(const uint8_t *bytes)
{
    GL(ShaderSource, NAME(0), 1,
       BYTE(1) & 128 ? &vertex_shaders[BYTE(1) % UTIL_COUNT(vertex_shaders)]
                     : &fragment_shaders[BYTE(1) % UTIL_COUNT(fragment_shaders)],
       NULL);
}

static void attach(GLuint program, GLenum stage, const char *source)
{
    GLuint shader = GL(CreateShader, stage);
    GL(ShaderSource, shader, 1, &source, NULL);
    GL(CompileShader, shader);
    GL(AttachShader, program, shader);
}

static void use_new_program(const uint8_t *bytes)
{
    GLuint program = GL(CreateProgram);
    attach(program, GL_VERTEX_SHADER, vertex_shaders[BYTE(0) / 4 % UTIL_COUNT(vertex_shaders)]);
    attach(program, GL_FRAGMENT_SHADER, fragment_shaders[BYTE(1) % UTIL_COUNT(fragment_shaders)]);
    GL(BindAttribLocation, program, 0, "a");
    GL(LinkProgram, program);
    GL(UseProgram, program);
}

static void write_mapped(const uint8_t *bytes)
{
    GLint size = 0;
    GL(GetBufferParameteriv, BUFFER_TARGET(0), GL_BUFFER_SIZE, &size);
    void *memory = GL(MapBufferOES, BUFFER_TARGET(0), GL_WRITE_ONLY_OES);
    if (memory)
        memcpy(memory, DATA(1), (size_t)size);
    if (BYTE(2))
        GL(UnmapBufferOES, BUFFER_TARGET(0));
}

/* Packing may take any value, because reads go through glReadnPixelsEXT. */
static void store_pixels(const uint8_t *bytes)
{
    if (BYTE(0) & 128)
        GL(PixelStorei, GL_UNPACK_ROW_LENGTH_EXT + BYTE(0) % 4, BYTE(1) % 20 - 1);
    else
        GL(PixelStorei, BYTE(0) ? PACK_ROW_LENGTH + BYTE(0) % 4 : GL_PACK_REVERSE_ROW_ORDER_ANGLE,
           any_integer(BYTE(1), 20));
}

static void switch_context(const uint8_t *bytes)
{
    struct gles_drawable *drawable = BYTE(0) < 240 ? &context.drawable : NULL;
    current = context.contexts[FLAG(0)];
    gles_make_current(current, drawable, drawable);
}

static void end_frame(const uint8_t *bytes)
{
    gles_end_frame(current, BYTE(0) & (DEVICE_COLOR | DEVICE_DEPTH | DEVICE_STENCIL), NULL);
}

static void export_image(const uint8_t *bytes)
{
    struct device_image image;
    if (gles_export_image(current, BYTE(0) % 4 ? IMAGE_TARGET(0) : GL_RENDERBUFFER, NAME(1),
                          (uint32_t)LEVEL(2), &image) == GLES_EXPORTED) {
        device_resource_unref(context.image.resource);
        context.image = image;
    }
}

static void copy_binary(const uint8_t *bytes)
{
    enum { ENOUGH = 1024 };
    GLsizei length = 0;
    GLenum format = 0;
    GL(GetProgramBinaryOES, NAME(0), ENOUGH, &length, &format, room(ENOUGH));
    GL(ProgramBinaryOES, NAME(1), format, output, length);
}

static void fill_cube(const uint8_t *bytes)
{
    for (GLenum face = 0; face < 6; face++)
        GL(TexImage2D, GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, 0, FORMAT(0), SIZE(1), SIZE(1), 0,
           FORMAT(0), PIXEL_TYPE(2), DATA(1));
}

#define STEP(function, count)
#define CALL(name, count, ...)                                                                     \
    static void call_##name(const uint8_t *bytes UTIL_UNUSED)                                      \
    {                                                                                              \
        GL(name, __VA_ARGS__);                                                                     \
    }
#include "tests/fuzz/calls.def"
#undef STEP
#undef CALL

static const struct call {
    const char *name;
    void (*run)(const uint8_t *bytes);
    size_t count;
} calls[] = {
#define STEP(function, count) {#function, function, count},
#define CALL(name, count, ...) {"gl" #name, call_##name, count},
#include "tests/fuzz/calls.def"
};

static void trace(const struct call *call, const uint8_t *bytes)
{
    fputs(call->name, stderr);
    for (size_t i = 0; i < call->count; i++)
        fprintf(stderr, " %u", bytes[i]);
    fputc('\n', stderr);
}

/* Enough that the first draw already reaches pixels and texels. */
static void begin(const uint8_t *bytes)
{
    fuzz_context_init(&context, BYTE(0));
    current = context.contexts[0];
    use_new_program(bytes);
    GL(BindBuffer, GL_ARRAY_BUFFER, 1);
    GL(BufferData, GL_ARRAY_BUFFER, 500, pool, GL_STATIC_DRAW);
    for (GLuint i = 0; i < 2; i++) {
        GL(VertexAttribPointer, i, 4, GL_FLOAT, GL_FALSE, 0, as_offset(20 * (GLint)i));
        GL(EnableVertexAttribArray, i);
    }
    GL(BindTexture, GL_TEXTURE_2D, 1);
    GL(TexImage2D, GL_TEXTURE_2D, 0, GL_RGBA, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, pool);
    GL(GenerateMipmap, GL_TEXTURE_2D);
    GL(BindRenderbuffer, GL_RENDERBUFFER, 1);
    GL(RenderbufferStorage, GL_RENDERBUFFER, GL_DEPTH_COMPONENT16, 4, 4);
    GL(BindFramebuffer, GL_FRAMEBUFFER, 1);
    GL(FramebufferTexture2D, GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 1, 0);
    GL(BindFramebuffer, GL_FRAMEBUFFER, 0);
}

bool fuzz_calls(const uint8_t *data, size_t size)
{
    if (size < 2)
        return false;
    if (pool[3] == 0)
        fill_pool();
    bool tracing = getenv("FUZZ_TRACE");
    begin(data);
    for (size_t at = 2; at < size;) {
        /* The highest codes draw, too. */
        const struct call *call = &calls[data[at] % (data[at] < 240 ? UTIL_COUNT(calls) : 2)];
        if (call->count > size - ++at)
            break;
        if (tracing)
            trace(call, data + at);
        call->run(data + at);
        at += call->count;
    }
    GL(Finish);
    if (fuzz_device()->node[0] && GL(GetGraphicsResetStatusEXT) != GL_NO_ERROR)
        fuzz_fail("the kernel refused a job, or it hung");
    fuzz_context_finish(&context);
    return true;
}
