/* Linking: from two compiled shaders to a program on the device, with room for its uniforms. */
#include "gles/context.h"

#include <stdlib.h>
#include <string.h>

bool gles_bindings_set(struct gles_bindings *bindings, const char *name, size_t length,
                       uint32_t location)
{
    for (uint32_t i = 0; i < bindings->count; i++) {
        struct compiler_binding *binding = &bindings->items[i];
        if (strlen(binding->name) == length && memcmp(binding->name, name, length) == 0) {
            binding->location = location;
            return true;
        }
    }
    void *items = reallocarray(bindings->items, bindings->count + 1, sizeof(*bindings->items));
    if (!items)
        return false;
    bindings->items = items;
    char *copy = strndup(name, length);
    if (copy)
        bindings->items[bindings->count++] = (struct compiler_binding){copy, location};
    return copy != NULL;
}

void gles_bindings_finish(struct gles_bindings *bindings)
{
    for (uint32_t i = 0; i < bindings->count; i++)
        free((char *)bindings->items[i].name);
    free(bindings->items);
}

static void finish_executable(struct gles_object *object)
{
    struct gles_executable *executable = (struct gles_executable *)object;
    device_program_unref(executable->code);
    compiler_program_unref(executable->linked);
    util_text_finish(&executable->binary);
    free(executable->locations);
    free(executable->values);
}

static const struct gles_class executable_class = {"executable", sizeof(struct gles_executable),
                                                   NULL, finish_executable};

bool gles_symbol_is_sampler(const struct compiler_symbol *symbol)
{
    return symbol->kind >= COMPILER_SAMPLER_2D;
}

static bool lay_out_uniforms(struct gles_executable *executable)
{
    const struct compiler_program *linked = executable->linked;
    size_t count = 0;
    for (uint32_t i = 0; i < linked->uniform_count; i++)
        count += UTIL_MAX(linked->uniforms[i].array_length, 1);
    executable->locations = calloc(count + 1, sizeof(*executable->locations));
    executable->values = calloc(linked->uniform_slots[0] + 1, sizeof(*executable->values));
    if (!executable->locations || !executable->values)
        return false;

    for (uint32_t i = 0; i < linked->uniform_count; i++) {
        const struct compiler_symbol *symbol = &linked->uniforms[i];
        for (uint32_t element = 0; element < UTIL_MAX(symbol->array_length, 1); element++) {
            executable->locations[executable->location_count++] =
                (struct gles_location){symbol, element};
            if (gles_symbol_is_sampler(symbol))
                executable->sampler_kinds[symbol->slot + element] =
                    symbol->kind == COMPILER_SAMPLER_2D     ? GLES_TEXTURE_2D
                    : symbol->kind == COMPILER_SAMPLER_CUBE ? GLES_TEXTURE_CUBE
                                                            : GLES_TEXTURE_EXTERNAL;
        }
    }
    return true;
}

static enum util_status build(struct gles_context *context, struct gles_executable *executable,
                              struct compiler_shader *const shaders[2],
                              const struct gles_bindings *bindings, struct util_text *log)
{
    struct compiler_link_params params = {
        .vertex = shaders[COMPILER_VERTEX],
        .fragment = shaders[COMPILER_FRAGMENT],
        .bindings = bindings->items,
        .binding_count = bindings->count,
        .limits = &context->caps->shader,
        .options = {.level = 2},
    };
    enum util_status status = compiler_program_link(&params, log, &executable->linked);
    if (status != UTIL_OK)
        return status;
    enum device_result result =
        device_program_create(context->device, executable->linked, log, &executable->code);
    if (result != DEVICE_OK)
        return result == DEVICE_OUT_OF_MEMORY ? UTIL_OUT_OF_MEMORY : UTIL_LIMIT;
    const char *reason = device_program_cpu_vertices(executable->code);
    if (reason)
        util_text_printf(log, "warning: the vertex shader runs on the CPU: %s\n", reason);
    gles_binary_write(&executable->binary, shaders, bindings);
    return !executable->binary.failed && lay_out_uniforms(executable) ? UTIL_OK
                                                                      : UTIL_OUT_OF_MEMORY;
}

struct gles_executable *gles_link(struct gles_context *context,
                                  struct compiler_shader *const shaders[2],
                                  const struct gles_bindings *bindings, struct util_text *log)
{
    struct gles_executable *executable = gles_object_create(&executable_class);
    enum util_status status =
        executable ? build(context, executable, shaders, bindings, log) : UTIL_OUT_OF_MEMORY;
    if (status != UTIL_OK) {
        gles_object_unref(executable);
        log->failed |= status == UTIL_OUT_OF_MEMORY;
        return NULL;
    }
    struct device_pipeline_state guess;
    gles_guess_state(context, executable, &guess);
    device_program_guess(executable->code, &guess);
    return executable;
}

int gles_sampler_conflict(const struct gles_executable *executable)
{
    uint32_t used = 0, used_as[GLES_TEXTURE_KINDS] = {0};
    for (uint32_t slot = 0; slot < executable->linked->sampler_count; slot++) {
        uint32_t unit = executable->sampler_units[slot], kind = executable->sampler_kinds[slot];
        if (used & ~used_as[kind] & 1u << unit)
            return (int)unit;
        used |= 1u << unit;
        used_as[kind] |= 1u << unit;
    }
    return -1;
}
