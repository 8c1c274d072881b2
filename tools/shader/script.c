/* The life of one test, and its simple commands. */
#include "tools/shader/script.h"

#include <stdlib.h>
#include <string.h>

void script_fail(struct script *script, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    words_report(&script->words, 0, format, arguments);
    va_end(arguments);
    script->result = UTIL_MAX(script->result, SCRIPT_FAIL);
}

bool script_check(struct script *script, enum device_result result)
{
    if (result == DEVICE_OUT_OF_MEMORY)
        script_fail(script, "out of memory");
    else if (result == DEVICE_DOES_NOT_FIT)
        script_fail(script, "the program is beyond this device");
    else if (result == DEVICE_LOST)
        script_fail(script, "the device was lost, as it is when a shader's loops do not end");
    return result == DEVICE_OK;
}

static void clear(struct script *script)
{
    struct words *words = &script->words;
    if (words_accept(words, "color")) {
        for (unsigned i = 0; i < 4; i++)
            script->clear.color.u[i] = words_bits(words, !script_is_integer(script->format));
    } else if (words_accept(words, "depth")) {
        float depth = words_float(words);
        script->clear.depth = UTIL_CLAMP(depth, 0, 1);
    } else if (words_finish_line(words)) {
        script_check(script, device_clear(script->queue, &script->clear));
    }
}

static void tolerance(struct script *script)
{
    for (unsigned i = 0; i < 4; i++) {
        bool repeats = i && words_at_end(&script->words);
        script->tolerance[i] = repeats ? script->tolerance[i - 1] : words_float(&script->words);
    }
}

static void set_capability(struct script *script, bool on)
{
    struct device_pipeline_state *state = &script->state;
    switch (words_choice(&script->words, "GL_DEPTH_TEST GL_BLEND GL_VERTEX_PROGRAM_TWO_SIDE")) {
    case 0:
        state->depth_stencil.depth_test = state->depth_stencil.depth_write = on;
        break;
    case 1:
        state->targets[0].blend = on && !script_is_integer(script->format);
        break;
    default:
        state->two_side = on;
    }
}

static void enable(struct script *script)
{
    set_capability(script, true);
}

static void disable(struct script *script)
{
    set_capability(script, false);
}

static void shade_model(struct script *script)
{
    script->state.flat = (uint8_t)words_choice(&script->words, "smooth flat");
}

static void blend_func(struct script *script)
{
    static const char factors[] =
        "GL_ZERO GL_ONE GL_SRC_COLOR GL_ONE_MINUS_SRC_COLOR GL_SRC_ALPHA GL_ONE_MINUS_SRC_ALPHA "
        "GL_DST_COLOR GL_ONE_MINUS_DST_COLOR GL_DST_ALPHA GL_ONE_MINUS_DST_ALPHA";
    struct compiler_color_target *target = &script->state.targets[0];
    target->color.source = (uint8_t)words_choice(&script->words, factors);
    target->color.target = (uint8_t)words_choice(&script->words, factors);
    target->alpha = target->color;
}

/* A program that should have linked, and did not, never gets as far as its commands. */
static void check_link(struct script *script)
{
    if (words_choice(&script->words, "success error") == !!script->program && !script->words.failed)
        script_fail(script, "the program %s", script->program ? "linked" : "did not link");
}

static void run_command(struct script *script)
{
    static const struct {
        const char *phrase;
        void (*run)(struct script *script);
        bool needs_program;
    } commands[] = {
        {"clear", clear, false},
        {"tolerance", tolerance, false},
        {"enable", enable, false},
        {"disable", disable, false},
        {"shade model", shade_model, false},
        {"blend func", blend_func, false},
        {"link", check_link, false},
        {"uniform", script_uniform, true},
        {"constant", script_constant, true},
        {"texture", script_texture, false},
        {"texels", script_texels, false},
        {"texparameter", script_texparameter, false},
        {"draw", script_draw, true},
        {"compute", script_compute, true},
        {"ssbo", script_ssbo, false},
        {"probe ssbo", script_probe_ssbo, false},
        {"probe", script_probe, false},
        {"relative probe", script_relative_probe, false},
    };
    for (size_t i = 0; i < UTIL_COUNT(commands); i++) {
        if (!words_accept(&script->words, commands[i].phrase))
            continue;
        if (commands[i].needs_program && !script->program)
            words_fail(&script->words, "this needs a program, and the program did not link");
        else
            commands[i].run(script);
        words_finish_line(&script->words);
        return;
    }
    script->words.word = script->words.cursor;
    words_fail(&script->words, "unknown command");
}

static bool expects_link_error(struct source *source)
{
    struct words words = words_open(source, SOURCE_TEST);
    while (words_next_line(&words)) {
        if (words_accept(&words, "link error"))
            return true;
    }
    return false;
}

static bool make_program(struct script *script, unsigned level)
{
    struct source *source = script->source;
    enum source_build built =
        source_build(source, &script->device->caps.shader,
                     &(struct compiler_options){.level = level}, true, &script->program);
    if (built == SOURCE_LINK_ERROR && expects_link_error(source)) {
        util_text_finish(&source->messages);
        return true;
    }
    if (built != SOURCE_BUILT)
        return false;

    for (unsigned i = 0; i < COMPILER_MAX_UNIFORM_BUFFERS; i++) {
        script->uniforms[i] = calloc(script->program->uniform_slots[i] + 1, 16);
        if (!script->uniforms[i])
            return script_check(script, DEVICE_OUT_OF_MEMORY);
    }
    int32_t range = script->program->depth_range_slot;
    for (int32_t slot = range + 1; range >= 0 && slot <= range + 2; slot++)
        memcpy(&script->uniforms[0][(size_t)slot * 4], &(float){1}, sizeof(float));
    for (uint8_t i = 0; source->is_tgsi && i < COMPILER_MAX_SAMPLERS; i++)
        script->units[i] = i;

    struct util_text log = {0};
    enum device_result result =
        device_program_create(script->device, script->program, &log, &script->code);
    source_report_log(source, NULL, &log);
    util_text_finish(&log);
    return script_check(script, result);
}

static bool make_framebuffer(struct script *script)
{
    struct device_resource_desc desc = {.format = script->format,
                                        .width = script->width,
                                        .height = script->height,
                                        .usage = DEVICE_USE_RENDER};
    script->color = device_resource_create(script->device, &desc);
    desc.format = UTIL_FORMAT_Z24S8;
    script->depth = device_resource_create(script->device, &desc);
    script->queue = device_queue_create(script->device);
    if (!script->color || !script->depth || !script->queue)
        return script_check(script, DEVICE_OUT_OF_MEMORY);

    struct compiler_blend replace = {.source = COMPILER_FACTOR_ONE};
    script->state = (struct device_pipeline_state){
        .targets[0] = {.format = script->format,
                       .write_mask = 15,
                       .color = replace,
                       .alpha = replace},
        .depth_stencil.depth_compare = COMPILER_LESS,
        .depth_format = desc.format,
        .samples = 1,
    };
    script->clear = (struct device_clear){
        .aspects = DEVICE_COLOR | DEVICE_DEPTH | DEVICE_STENCIL,
        .rect = {0, 0, (int32_t)script->width, (int32_t)script->height},
        .depth = 1,
        .color_mask = 15,
        .stencil_mask = UINT8_MAX,
    };
    struct device_pass pass = {.width = script->width,
                               .height = script->height,
                               .colors[0].resource = script->color,
                               .depth_stencil.resource = script->depth};
    return script_check(script, device_begin_pass(script->queue, &pass)) &&
           script_check(script, device_clear(script->queue, &script->clear));
}

static void run(struct script *script, const struct script_settings *settings)
{
    if (!make_program(script, settings->level) || !make_framebuffer(script)) {
        script->result = SCRIPT_FAIL;
        return;
    }
    if (script->program)
        script_read_vertices(script);
    if (script->words.failed)
        return;

    script->words = words_open(script->source, SOURCE_TEST);
    while (words_next_line(&script->words))
        run_command(script);
    script->words = (struct words){.source = script->source, .failed = script->words.failed};
    if (!script->source->is_script)
        script_draw_everywhere(script);
    if (script->result == SCRIPT_PASS)
        script_check(script, device_flush(script->queue, NULL));
    if (settings->png && !script->words.failed && !script_write_png(script, settings->png))
        script->result = SCRIPT_MALFORMED;
}

static void release(struct script *script)
{
    if (script->queue)
        device_queue_destroy(script->queue);
    if (script->code)
        device_program_unref(script->code);
    compiler_program_unref(script->program);
    device_resource_unref(script->color);
    device_resource_unref(script->depth);
    for (unsigned i = 0; i < COMPILER_MAX_SAMPLERS; i++)
        device_resource_unref(script->textures[i].resource);
    for (unsigned i = 0; i < DEVICE_MAX_STORAGE_BUFFERS; i++)
        device_resource_unref(script->buffers[i]);
    for (unsigned i = 0; i < COMPILER_MAX_UNIFORM_BUFFERS; i++)
        free(script->uniforms[i]);
    util_text_finish(&script->vertices.rows);
}

enum script_result script_run(struct source *source, struct device *device,
                              const struct script_settings *settings)
{
    struct script script = {.source = source,
                            .device = device,
                            .width = settings->width,
                            .height = settings->height,
                            .format = UTIL_FORMAT_R8G8B8A8,
                            .tolerance = {0.01F, 0.01F, 0.01F, 0.01F}};
    if (!script_meets_requirements(&script))
        return script.words.failed ? SCRIPT_MALFORMED : SCRIPT_SKIP;
    if (source->errors.length)
        return SCRIPT_MALFORMED;
    script.words = (struct words){.source = source};
    run(&script, settings);
    release(&script);
    return script.words.failed ? SCRIPT_MALFORMED : script.result;
}
