#include "compiler/api/tesla.h"

#include "compiler/backend/stage.h"
#include "compiler/nv50/compile.h"

#include <stdio.h>
#include <string.h>

static const struct nv50_code *whole(const struct compiler_tesla_code *code)
{
    return UTIL_CONTAINER(code, struct nv50_code, public);
}

void compiler_tesla_key_reduce(const struct compiler_program *program,
                               struct compiler_tesla_key *key)
{
    backend_reduce_variant(program, key->stage, &key->variant);
    key->variant.half = false;
    for (unsigned slot = 0; slot < COMPILER_MAX_SAMPLERS; slot++) {
        if (!(program->samplers_read[key->stage] >> slot & 1))
            key->sample_shifts[slot] = 0;
    }
}

static void *compile(const struct compiler_program *program, const void *data,
                     const struct compiler_options *options)
{
    const struct compiler_tesla_key *key = data;
    if (key->chipset != 0x50 && (key->chipset < 0xa0 || key->chipset > 0xa8))
        util_fail(UTIL_INVALID, "there is no back end for nv%x", key->chipset);
    return &nv50_compile(program, key, options)->public;
}

struct compiler_tesla_code *compiler_tesla_compile(const struct compiler_program *program,
                                                   const struct compiler_tesla_key *key,
                                                   const struct compiler_options *options,
                                                   struct util_error *error)
{
    char name[8];
    snprintf(name, sizeof(name), "nv%x", key->chipset);
    return backend_compile_stage(compile, name, program, key->stage, key, options, error);
}

void compiler_tesla_destroy(struct compiler_tesla_code *code)
{
    if (code)
        util_arena_destroy(whole(code)->arena);
}

void compiler_tesla_place(const struct compiler_tesla_code *code, uint32_t start, uint32_t *words)
{
    const struct nv50_code *source = whole(code);
    memcpy(words, source->words, code->word_count * sizeof(*words));
    for (uint32_t i = 0; i < source->jumps.count; i++) {
        uint32_t at = source->jumps.items[i], moved[2];
        struct nv50_instruction jump;
        nv50_decode(source->words + at, &jump);
        jump.parts[NV50_TARGET] += start;
        nv50_encode(&jump, moved);
        memcpy(words + at, moved, sizeof(moved));
    }
}

void compiler_tesla_constants(const struct compiler_tesla_code *code,
                              const struct compiler_uniforms *uniforms, uint32_t *words)
{
    backend_follow_recipe(&whole(code)->recipe, uniforms, words);
}

struct linker {
    const struct compiler_tesla_code *producer;
    struct compiler_tesla_linkage *linkage;
    bool full;
};

static const struct compiler_tesla_varying *find(const struct linker *linker, unsigned semantic,
                                                 unsigned index, unsigned component)
{
    for (uint32_t i = 0; i < linker->producer->output_count; i++) {
        const struct compiler_tesla_varying *output = &linker->producer->outputs[i];
        if (output->semantic == semantic && output->index == index &&
            output->component == component)
            return output;
    }
    return NULL;
}

/* Returns the slot. What the producer leaves out is (0, 0, 0, 1). */
static uint8_t route(struct linker *linker, unsigned semantic, unsigned index, unsigned component)
{
    struct compiler_tesla_linkage *linkage = linker->linkage;
    const struct compiler_tesla_varying *output = find(linker, semantic, index, component);
    unsigned zero =
        linker->producer->stage == COMPILER_VERTEX ? NV50_VERTEX_ZERO : NV50_GEOMETRY_ZERO;
    linker->full |= linkage->count == COMPILER_TESLA_SLOTS;
    if (linker->full)
        return 0;
    linkage->map[linkage->count] = output ? output->result : zero + (component == 3);
    return linkage->count++;
}

static void route_if_written(struct linker *linker, unsigned semantic, uint8_t *slot)
{
    if (!*slot && find(linker, semantic, 0, 0))
        *slot = route(linker, semantic, 0, 0);
}

static void route_position(struct linker *linker)
{
    enum { DISTANCES = 8 };
    struct compiler_tesla_linkage *linkage = linker->linkage;
    for (unsigned i = 0; i < 4; i++)
        route(linker, IR_SEMANTIC_POSITION, 0, i);
    for (unsigned i = 0; i < DISTANCES; i++) {
        if (find(linker, IR_SEMANTIC_CLIP_DISTANCE, i / 4, i % 4))
            linkage->distance_count = i + 1;
    }
    for (unsigned i = 0; i < linkage->distance_count; i++)
        route(linker, IR_SEMANTIC_CLIP_DISTANCE, i / 4, i % 4);
    linkage->first_input = linkage->count;
}

bool compiler_tesla_link(const struct compiler_tesla_code *producer,
                         const struct compiler_tesla_code *consumer,
                         struct compiler_tesla_linkage *linkage)
{
    struct linker linker = {producer, linkage, false};
    bool rasterises = consumer->stage == COMPILER_FRAGMENT;
    *linkage = (struct compiler_tesla_linkage){0};
    if (rasterises)
        route_position(&linker);
    for (uint32_t i = 0; i < consumer->input_count; i++) {
        const struct compiler_tesla_varying *input = &consumer->inputs[i];
        uint8_t slot = route(&linker, input->semantic, input->index, input->component);
        if (!rasterises)
            continue;
        linkage->linear |= (uint64_t)input->linear << slot;
        if (input->semantic == NV50_POINT_COORD)
            linkage->point_coord[input->component] = slot;
        else if (input->semantic == IR_SEMANTIC_PRIMITIVE_ID && !input->component)
            linkage->primitive_id = slot;
        else if (input->semantic == IR_SEMANTIC_LAYER && !input->component)
            linkage->layer = slot;
        else if (input->semantic == IR_SEMANTIC_VIEWPORT_INDEX && !input->component)
            linkage->viewport = slot;
    }
    if (rasterises) {
        route_if_written(&linker, IR_SEMANTIC_LAYER, &linkage->layer);
        route_if_written(&linker, IR_SEMANTIC_VIEWPORT_INDEX, &linkage->viewport);
        route_if_written(&linker, IR_SEMANTIC_POINT_SIZE, &linkage->point_size);
    }
    linkage->count = UTIL_MAX(linkage->count, 1);
    return !linker.full;
}

void compiler_tesla_disassemble(const struct compiler_tesla_code *code, struct util_text *text)
{
    const uint32_t *words = whole(code)->words;
    for (uint32_t at = 0; at < code->word_count; at += nv50_word_count(words[at])) {
        struct nv50_instruction instruction;
        nv50_decode(words + at, &instruction);
        util_text_printf(text, "%05x: %08x ", 4 * at, words[at]);
        if (nv50_word_count(words[at]) == 2)
            util_text_printf(text, "%08x  ", words[at + 1]);
        else
            util_text_printf(text, "%10s", "");
        nv50_print(text, &instruction);
        util_text_printf(text, "\n");
    }
}
