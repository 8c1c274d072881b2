/*
 * Captures: each job with its buffers, as they were just before it ran. Lines are text, and numbers
 * hexadecimal. A line that ends in a length is followed by that many bytes and a newline.
 *
 *     drmshader capture 1 MODEL
 *     job NUMBER BUFFER_COUNT LENGTH                  the family's commands
 *     buffer ADDRESS SIZE ACCESS A0 A1 A2 A3 LENGTH   the contents, less trailing zeros
 */
#pragma once

#include "tools/vgpu/job.h"

void vgpu_capture_begin(FILE *file, const struct vgpu_model *model);
void vgpu_capture_job(FILE *file, const struct vgpu_job *job);

/* Prints every job. If false, `error` says what is wrong with the file or a job in it. */
bool vgpu_capture_decode(FILE *file, FILE *output, char *error, size_t error_size);
