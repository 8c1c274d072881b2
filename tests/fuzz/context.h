/* A fresh GL context on the fuzzers' device, with a small surface. */
#pragma once

#define GL_GLEXT_PROTOTYPES
#include "gles/gles.h"
#include "tests/fuzz/fuzz.h"

#include <GLES2/gl2.h>
#include <GLES2/gl2ext.h>

#define GL(name, ...) ((__typeof__(&gl##name))gles_get_proc_address("gl" #name))(__VA_ARGS__)

struct fuzz_context {
    struct gles_drawable drawable;
    struct gles_frame frame;
    struct gles_context *contexts[2]; /* they share objects */
    struct device_image image;        /* the EGLImage that any handle but NULL names */
};

/* `choice` picks the surface's formats and samples. The first context becomes current. */
void fuzz_context_init(struct fuzz_context *context, unsigned choice);
void fuzz_context_finish(struct fuzz_context *context);
