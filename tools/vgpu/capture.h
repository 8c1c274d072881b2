/*
 * Captures: each job with its buffers, as they were just before it ran. The simulator writes them,
 * and so does the driver (drm/capture.h). docs/selftest.md has the format.
 */
#pragma once

#include "tools/picture.h"
#include "tools/vgpu/job.h"

void vgpu_capture_begin(FILE *file, const struct vgpu_model *model);
void vgpu_capture_job(FILE *file, const struct vgpu_job *job);

/* ---- playback.c ---- */

/* Prints every job. If false, `error` says what is wrong with the file or a job in it. */
bool vgpu_capture_decode(FILE *file, FILE *output, char *error, size_t error_size);

enum vgpu_replay { VGPU_REPLAYED, VGPU_REPLAY_STOPPED, VGPU_REPLAY_UNREADABLE };

/* Runs every job, and gives the last picture that the program read, if any, for the caller to free.
 * Unless all went well, `error` names the violation or the fault in the file. */
enum vgpu_replay vgpu_capture_replay(FILE *file, struct tool_picture *picture, uint64_t *jobs,
                                     char *error, size_t error_size);
