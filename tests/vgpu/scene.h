/*
 * A frame for the virtual Adreno, written by hand so that tests can spoil it: two bins of 32 by 32
 * pixels, and one green triangle over the upper left half of the first.
 */
#pragma once

#include "tests/vgpu/assemble.h"
#include "tools/vgpu/adreno/adreno.h"

#define SCENE_BIN 32
#define SCENE_PITCH (2 * SCENE_BIN * 4)
#define SCENE_GREEN 0xff00ff00

enum scene_buffer {
    SCENE_COMMANDS,
    SCENE_VERTICES,
    SCENE_IMAGE,
    SCENE_STREAM,
    SCENE_SIZES,
    SCENE_BUFFERS
};

#define SCENE_BUFFER_SIZE 0x10000
#define SCENE_ADDRESS(buffer) (0x100000u * ((buffer) + 1))

struct scene {
    struct vgpu_job job;
    struct vgpu_binding bindings[SCENE_BUFFERS];
    uint32_t memory[SCENE_BUFFERS][SCENE_BUFFER_SIZE / 4];
    enum msm_generation generation;
    uint32_t length; /* of the commands */
    uint32_t shadow[ADRENO_OFFSETS];
};

extern struct scene scene;

/* Writes all the state of a valid draw into GMEM, but for one register, if it names one. */
void scene_begin(const char *model, enum msm_register omitted);

/* Writes the register with this field changed. Does nothing if the generation lacks the field. */
void scene_set_at(enum msm_field field, unsigned index, uint32_t value);
void scene_set(enum msm_field field, uint32_t value);
void scene_write(enum msm_register name, unsigned index, uint32_t value);

void scene_words(const uint32_t *words, size_t count);
#define SCENE_COMMAND(opcode, ...)                                                                 \
    scene_words((uint32_t[]){msm_command_packet(opcode, sizeof((uint32_t[]){__VA_ARGS__}) / 4),    \
                             __VA_ARGS__},                                                         \
                1 + sizeof((uint32_t[]){__VA_ARGS__}) / 4)

void scene_shader(enum msm_stage stage, const struct ir3_instruction *code, size_t count);
void scene_pass(enum msm_value pass);
void scene_select_bin(unsigned bin);
void scene_invalidate(void);
void scene_draw(enum msm_value primitive, uint32_t count, bool use_visibility);
void scene_resolve(void);

/* Returns NULL or the violation. The counters last until the next scene. */
const char *scene_run(void);
