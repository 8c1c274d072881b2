/*
 * OES_get_program_binary. A binary holds sources and bindings, so loading one is as safe as
 * compiling, and works on any device; the disk cache makes it quick. docs/gles.md has the format.
 */
#include "gles/context.h"

#include <string.h>

enum { VERSION = 1, CHECKSUM_BYTES = 8 };
static const char magic[8] = {'d', 'r', 'm', 's', 'p', 'r', 'o', 'g'};
static const char no_memory[] = "memory ran out";

static void write_word(struct util_text *binary, uint32_t word)
{
    util_text_append(binary, (char[]){word, word >> 8, word >> 16, word >> 24}, 4);
}

static void write_string(struct util_text *binary, const char *text, size_t length)
{
    write_word(binary, (uint32_t)length);
    util_text_append(binary, text, length);
}

void gles_binary_write(struct util_text *binary, struct compiler_shader *const shaders[2],
                       const struct gles_bindings *bindings)
{
    util_text_append(binary, magic, sizeof(magic));
    write_word(binary, VERSION);
    for (unsigned stage = 0; stage < 2; stage++) {
        size_t length;
        const char *source = compiler_shader_source(shaders[stage], &length);
        write_string(binary, source, length);
    }
    write_word(binary, bindings->count);
    for (uint32_t i = 0; i < bindings->count; i++) {
        write_word(binary, bindings->items[i].location);
        write_string(binary, bindings->items[i].name, strlen(bindings->items[i].name));
    }
    uint64_t checksum = util_hash(util_text_string(binary), binary->length);
    write_word(binary, (uint32_t)checksum);
    write_word(binary, (uint32_t)(checksum >> 32));
}

/* Reading past the end gives zeros, and is remembered. */
struct reader {
    const uint8_t *next;
    size_t left;
    bool overrun;
};

static struct compiler_text read_bytes(struct reader *reader, size_t count)
{
    if (count > reader->left) {
        reader->overrun = true;
        return (struct compiler_text){"", 0};
    }
    struct compiler_text bytes = {(const char *)reader->next, count};
    reader->next += count;
    reader->left -= count;
    return bytes;
}

static uint32_t read_word(struct reader *reader)
{
    struct compiler_text bytes = read_bytes(reader, 4);
    uint32_t word = 0;
    for (size_t i = 0; i < bytes.length; i++)
        word |= (uint32_t)(uint8_t)bytes.data[i] << 8 * i;
    return word;
}

static struct compiler_text read_string(struct reader *reader)
{
    return read_bytes(reader, read_word(reader));
}

/* Returns what is wrong with the binary, or NULL. */
static const char *parse(struct gles_context *context, const uint8_t *data, size_t size,
                         struct compiler_text sources[2], struct gles_bindings *bindings)
{
    if (!data || size < sizeof(magic) + CHECKSUM_BYTES || memcmp(data, magic, sizeof(magic)) != 0)
        return "it is not one of drmshader's";
    size -= CHECKSUM_BYTES;
    struct reader reader = {data + sizeof(magic), size - sizeof(magic), false};
    if (read_word(&reader) != VERSION)
        return "it has another version of the format";
    struct reader trailer = {data + size, CHECKSUM_BYTES, false};
    uint64_t checksum = read_word(&trailer);
    checksum |= (uint64_t)read_word(&trailer) << 32;
    if (checksum != util_hash(data, size))
        return "it is damaged";

    for (unsigned stage = 0; stage < 2; stage++)
        sources[stage] = read_string(&reader);
    for (uint32_t count = read_word(&reader); count && !reader.overrun; count--) {
        uint32_t location = read_word(&reader);
        struct compiler_text name = read_string(&reader);
        if (location >= context->caps->shader.vertex_attributes)
            return "it binds an attribute that this device lacks";
        if (!gles_bindings_set(bindings, name.data, name.length, location))
            return no_memory;
    }
    return reader.overrun || reader.left ? "it is damaged" : NULL;
}

static struct gles_executable *load(struct gles_context *context, const void *data, size_t size,
                                    struct util_text *log)
{
    struct compiler_text sources[2];
    struct gles_bindings bindings = {0};
    struct compiler_shader *shaders[2] = {NULL};
    const char *fault = parse(context, data, size, sources, &bindings);
    log->failed = fault == no_memory;
    if (fault)
        util_text_printf(log, "error: the program binary cannot be loaded: %s\n", fault);
    for (unsigned stage = 0; !fault && stage < 2; stage++)
        shaders[stage] =
            gles_compile(context, stage, sources[stage].data, sources[stage].length, log);

    struct gles_executable *executable =
        shaders[0] && shaders[1] ? gles_link(context, shaders, &bindings, log) : NULL;
    for (unsigned stage = 0; stage < 2; stage++)
        compiler_shader_unref(shaders[stage]);
    gles_bindings_finish(&bindings);
    return executable;
}

void gles_program_binary(struct gles_context *context, GLuint program, GLenum binaryFormat,
                         const void *binary, GLint length)
{
    GLES_LOCKED(context);
    struct gles_program *object = gles_glsl_find(context, &gles_program_class, program);
    if (!object || !gles_check_not_negative(context, "length", length) ||
        !gles_check_enum(context, binaryFormat == GLES_PROGRAM_BINARY_FORMAT, "binaryFormat",
                         binaryFormat))
        return;
    struct util_text log = {0};
    gles_object_ref(object);
    gles_unlock(context);
    struct gles_executable *executable = load(context, binary, (size_t)length, &log);
    gles_lock(context);
    gles_program_install(context, object, executable, &log);
    gles_object_unref(object);
}

void gles_get_program_binary(struct gles_context *context, GLuint program, GLsizei bufSize,
                             GLsizei *length, GLenum *binaryFormat, void *binary)
{
    GLES_LOCKED(context);
    const struct gles_executable *executable = gles_find_executable(context, program);
    if (!executable || !gles_check_not_negative(context, "bufSize", bufSize))
        return;
    size_t size = executable->binary.length;
    if (!gles_check(context, binary && size <= (size_t)bufSize, GL_INVALID_OPERATION,
                    "the binary needs %zu bytes", size))
        return;
    memcpy(binary, executable->binary.data, size);
    if (length)
        *length = (GLsizei)size;
    if (binaryFormat)
        *binaryFormat = GLES_PROGRAM_BINARY_FORMAT;
}
