/* The fuzzer of program binaries. It adds the checksum, which a search would never hit. */
#include "tests/fuzz/context.h"

#include <stdlib.h>
#include <string.h>

enum { CHECKSUM_BYTES = 8 };

static bool load(GLuint program, const void *binary, size_t size)
{
    GLint format, linked, log_length;
    GL(GetIntegerv, GL_PROGRAM_BINARY_FORMATS_OES, &format);
    GL(ProgramBinaryOES, program, (GLenum)format, binary, (GLint)size);
    GL(GetProgramiv, program, GL_LINK_STATUS, &linked);
    GL(GetProgramiv, program, GL_INFO_LOG_LENGTH, &log_length);
    if (!linked && !log_length && GL(GetError) == GL_NO_ERROR)
        fuzz_fail("a refusal gives no cause");
    return linked;
}

static void save_and_load_again(GLuint program)
{
    GLint size;
    GLenum format;
    GL(GetProgramiv, program, GL_PROGRAM_BINARY_LENGTH_OES, &size);
    void *binary = malloc((size_t)size);
    GL(GetProgramBinaryOES, program, size, NULL, &format, binary);
    if (!load(program, binary, (size_t)size))
        fuzz_fail("the binary of a program that was loaded is refused");
    free(binary);
}

bool fuzz_binary(const uint8_t *data, size_t size)
{
    struct fuzz_context context;
    fuzz_context_init(&context, 0);
    GLuint program = GL(CreateProgram);
    load(program, data, size);

    uint8_t *binary = malloc(size + CHECKSUM_BYTES);
    uint64_t checksum = util_hash(data, size);
    memcpy(binary, data, size);
    for (unsigned i = 0; i < CHECKSUM_BYTES; i++)
        binary[size + i] = (uint8_t)(checksum >> 8 * i);
    bool loaded = load(program, binary, size + CHECKSUM_BYTES);
    free(binary);
    if (loaded)
        save_and_load_again(program);
    fuzz_context_finish(&context);
    return loaded;
}
