/* The switches of DRMSHADER_VGPU. */
#pragma once

#include "util/macros.h"

#include <stdio.h>

#define VGPU_OPTIONS_VARIABLE "DRMSHADER_VGPU"

/* A count of 0 turns its fault off. */
struct vgpu_options {
    const char *capture, *counters, *coverage, *shaders;
    bool keep_going, trace, lenient, forgiving, broken_textures, idle;
    long delay_ms; /* negative: the family's */
    long memory_mib, interrupt, hang, unplug;
    struct {
        const char *ioctl; /* NULL: any */
        long call;
        int error;
    } fail;
};

/* Splits `text`, into which the options then point. Returns the switch that is wrong, or NULL. */
const char *vgpu_options_parse(struct vgpu_options *options, char *text);
void vgpu_options_print_help(FILE *file);
