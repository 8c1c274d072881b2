/* The commands for compute programs: their buffers, their grids, and probes of the results. */
#include "compiler/ir/ir.h"
#include "tools/shader/script.h"

#include <math.h>
#include <string.h>

enum { LARGEST_BUFFER = 1 << 26, LONGEST_GRID = 65535, LONGEST_BLOCK = 1024 };
enum type { FLOAT, INT, UINT };

static const char types[] = "float int uint";

static unsigned read_binding(struct script *script)
{
    return (unsigned)words_integer(&script->words, 0, DEVICE_MAX_STORAGE_BUFFERS - 1);
}

/* Reads an offset, and gives the words from there on. Returns NULL after a mistake or a failure. */
static uint32_t *map_words(struct script *script, struct device_resource *buffer, size_t *count)
{
    struct words *words = &script->words;
    if (!buffer) {
        words_fail(words, "there is no such buffer yet");
        return NULL;
    }
    size_t size = buffer->desc.width, offset = (size_t)words_integer(words, 0, (int32_t)size - 4);
    if (offset % 4)
        words_fail(words, "expected a multiple of 4");
    /* A map does not say whether the work before it was lost. */
    if (words->failed || !script_check(script, device_flush(script->queue, NULL)))
        return NULL;
    uint32_t *mapped = device_map_buffer(script->queue, buffer, offset, size - offset);
    *count = (size - offset) / 4;
    bool usable =
        script_check(script, mapped ? device_flush(script->queue, NULL) : DEVICE_OUT_OF_MEMORY);
    return usable ? mapped : NULL;
}

static bool has_room(struct words *words, size_t index, size_t count)
{
    if (index == count)
        words_fail(words, "this is past the end of the buffer");
    return !words->failed;
}

void script_ssbo(struct script *script)
{
    struct words *words = &script->words;
    struct device_resource **buffer = &script->buffers[read_binding(script)];
    if (words_accept(words, "subdata")) {
        bool is_float = words_choice(words, types) == FLOAT;
        size_t count = 0, i = 0;
        uint32_t *mapped = map_words(script, *buffer, &count);
        do {
            uint32_t bits = words_bits(words, is_float);
            if (mapped && has_room(words, i, count))
                mapped[i++] = bits;
        } while (!words_at_end(words));
        return;
    }
    struct device_resource_desc desc = {.target = COMPILER_TARGET_BUFFER,
                                        .format = UTIL_FORMAT_R8,
                                        .width = (uint32_t)words_integer(words, 4, LARGEST_BUFFER),
                                        .usage = DEVICE_USE_BUFFER};
    if (!words_finish_line(words))
        return;
    device_resource_unref(*buffer);
    *buffer = device_resource_create(script->device, &desc);
    script_check(script, *buffer ? DEVICE_OK : DEVICE_OUT_OF_MEMORY);
}

static double value_of(enum type type, uint32_t bits)
{
    union util_color word = {.u = {bits}};
    return type == FLOAT ? (double)word.f[0] : type == INT ? (double)word.i[0] : (double)bits;
}

void script_probe_ssbo(struct script *script)
{
    enum { ROUGHLY = COMPILER_ALWAYS };
    static const char *const signs[] = {"<", "==", "<=", ">", "!=", ">=", "~="};
    struct words *words = &script->words;
    enum type type = words_choice(words, types);
    unsigned binding = read_binding(script);
    size_t count = 0;
    const uint32_t *mapped = map_words(script, script->buffers[binding], &count);
    unsigned passes = 1 + words_choice(words, "< == <= > != >= ~=");
    size_t i = 0;
    do {
        double expected = value_of(type, words_bits(words, type == FLOAT));
        if (!mapped || !has_room(words, i, count))
            continue;
        double observed = value_of(type, mapped[i++]);
        unsigned order = observed == expected  ? COMPILER_EQUAL
                         : observed < expected ? COMPILER_LESS
                         : observed > expected ? COMPILER_GREATER
                                               : 0;
        if (passes == ROUGHLY ? fabs(observed - expected) <= script->tolerance[0] : passes & order)
            continue;
        script_fail(script, "at byte %zu of buffer %u, expected %s %.10g, observed %.10g",
                    (script->buffers[binding]->desc.width / 4 - count + i - 1) * 4, binding,
                    signs[passes - 1], expected, observed);
        mapped = NULL;
    } while (!words_at_end(words));
}

void script_compute(struct script *script)
{
    struct words *words = &script->words;
    const struct ir_shader *shader = script->program->stages[COMPILER_COMPUTE];
    struct device_bindings bindings = {0};
    struct device_dispatch dispatch = {.bindings = &bindings};
    bool sized = words_accept(words, "group size");
    if (!shader)
        words_fail(words, "this needs a compute program");
    else if (sized == (shader->properties.block_size[0] != 0))
        words_fail(words, sized ? "the program has its own size of block"
                                : "the program has no size of block, so use 'compute group size'");
    for (unsigned i = 0; i < 3; i++)
        dispatch.grid[i] = (uint32_t)words_integer(words, 1, LONGEST_GRID);
    for (unsigned i = 0; i < 3; i++)
        dispatch.block[i] = sized ? (uint32_t)words_integer(words, 1, LONGEST_BLOCK) : 1;
    if (!words_finish_line(words) || !(dispatch.pipeline = script_bind(script, &bindings)))
        return;
    memcpy((void *)dispatch.buffers, (const void *)script->buffers, sizeof(dispatch.buffers));
    enum device_result result = device_dispatch(script->queue, &dispatch);
    if (result == DEVICE_DOES_NOT_FIT)
        script_fail(script,
                    "a block has more threads, or needs more registers, than the device has");
    else
        script_check(script, result);
}
