/* A small stream for the virtual Tesla, which a test builds, spoils and runs in its own process. */
#pragma once

#include "tools/vgpu/tesla/shader.h"

#define SCENE_SIDE 16 /* of the targets, each of which is one block of tiled memory */
#define SCENE_SEGMENT_BYTES 4096u
#define SCENE_COLOR 0xff00ff00u

enum scene_buffer {
    SCENE_STREAM,
    SCENE_CODE, /* one segment for each stage */
    SCENE_TABLES,
    SCENE_VERTICES,
    SCENE_TARGET,
    SCENE_IMAGE,
    SCENE_STORAGE,
    SCENE_LOCAL,
    SCENE_STACK,
    SCENE_BUFFERS
};

extern struct tesla_scene {
    struct vgpu_job job;
    struct vgpu_binding bindings[SCENE_BUFFERS];
    enum nouveau_method omitted; /* is left out of the stream from now on */
    uint32_t words;
} scene;

/* Instructions are long. Whoever gives a CONDITION or LANES of 0 gets the plain one. */
#define OP(opcode, ...)                                                                            \
    {                                                                                              \
        NV50_##opcode, NV50_LONG,                                                                  \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define SCENE_PROGRAM(stage, ...)                                                                  \
    scene_program(stage, (struct nv50_instruction[]){__VA_ARGS__},                                 \
                  sizeof((struct nv50_instruction[]){__VA_ARGS__}) /                               \
                      sizeof(struct nv50_instruction))

/* Sets up all engines for a triangle over the whole target, in the colour of c0[0] to c0[3]. */
void scene_begin(const char *model, enum nouveau_method omitted);

uint32_t scene_address(enum scene_buffer buffer);
uint32_t *scene_words(enum scene_buffer buffer);
void scene_raw(uint32_t word);
void scene_send_at(enum nouveau_method method, unsigned index, uint32_t value);
void scene_send(enum nouveau_method method, uint32_t value);
void scene_send_address(enum nouveau_method pair, uint32_t address);
uint32_t scene_field(enum nouveau_field field, uint32_t value);

/* Writes a stage's program, whose last instruction gets EXIT. */
void scene_program(enum tesla_stage stage, struct nv50_instruction *code, size_t count);

/* Makes the fragment program sample the image, which is read with this layout. */
void scene_sample(uint32_t layout);
void scene_draw(uint32_t primitive, uint32_t vertex_count);

/* Runs the compute program on blocks of that many threads, with the storage as g0. */
void scene_launch(uint32_t blocks, uint32_t threads);

/* Runs what was sent since the last run, as one job. Returns the violation, or "". */
const char *scene_run(void);
void scene_end(void);
