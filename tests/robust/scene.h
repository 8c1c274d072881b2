/*
 * A program's whole life, from eglInitialize to eglTerminate, as steps that check their own result.
 * A step that failed may be repeated. Nothing here asserts, so any thread or process may use it.
 */
#pragma once

#include "tests/egl/support.h"

struct scene {
    /* The caller's choices. */
    void *connection, *window; /* of Wayland; without them the surface is a pbuffer */
    EGLContext share;
    bool keeps_display; /* it does not end with eglTerminate */
    unsigned variety;   /* gives other shaders and sizes */

    EGLDisplay display;
    EGLContext context;
    EGLSurface surface;
    GLuint shaders[2], program, buffers[2], textures[2], framebuffer, depth;
    uint32_t color; /* that a draw should give */
};

enum scene_outcome { SCENE_RIGHT, SCENE_NO_DISPLAY, SCENE_NO_MEMORY, SCENE_LOST, SCENE_WRONG };

extern const char *const scene_outcome_names[];
extern const unsigned scene_step_count;

const char *scene_step_name(unsigned step);
/* A wrong result counts as SCENE_WRONG only if no error explains it. */
enum scene_outcome scene_step(struct scene *scene, unsigned step);
/* After a step has failed: whether what it was to replace still draws as before. */
bool scene_is_intact(struct scene *scene, unsigned step);

/* Takes the steps up to the first that is not right, which it names on standard error if wrong. */
enum scene_outcome scene_begin(struct scene *scene);
/* Once it has begun: draws again, and checks the picture. */
bool scene_draws(struct scene *scene);
/* At any point. It keeps the caller's choices. */
void scene_end(struct scene *scene);
/* Begins and ends. */
enum scene_outcome scene_run(struct scene *scene);
