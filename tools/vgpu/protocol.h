/*
 * How the preloaded library talks to the simulator. A descriptor of the node is a connection to the
 * simulator's socket, so dup, fork and close need no wrapper. Each call makes a private channel and
 * sends one end of it over the node, which keeps threads and processes apart. The simulator then
 * asks for what a kernel would take from the process, and ends with VGPU_DONE.
 */
#pragma once

#include "util/macros.h"

#include <sys/types.h>

/* Names the simulator's folder, which holds the socket and the device's part of /dev and /sys. */
#define VGPU_ROOT_VARIABLE "DRMSHADER_VGPU_ROOT"
#define VGPU_MODEL_VARIABLE "DRMSHADER_VGPU_MODEL"
#define VGPU_SOCKET_NAME "/socket"
#define VGPU_NODE_PATH "/dev/dri/renderD128"
#define VGPU_DEVICE_PATH "/sys/devices/platform/vgpu"
#define VGPU_MAJOR 226
#define VGPU_MINOR 128
#define VGPU_MAX_PAYLOAD 16384

enum vgpu_message_kind {
    VGPU_IOCTL,      /* `address` is the request, and the payload its argument */
    VGPU_FILE_IOCTL, /* the same, on the dma-buf or sync file whose descriptor is `value` */
    VGPU_MAP,        /* `address` is the offset; VGPU_DONE brings a descriptor and an offset */
    VGPU_COPY_IN,
    VGPU_COPY_OUT,
    VGPU_TAKE_FD,
    VGPU_GIVE_FD,
    VGPU_DONE, /* `value` is 0 or an errno; answers each of the others */
};

struct vgpu_message {
    uint32_t kind;
    int32_t value;
    uint64_t address, size;
};

/* Attaches `fd` unless it is negative. Returns 0 or an errno. */
int vgpu_send(int socket, const struct vgpu_message *message, const void *payload, size_t size,
              int fd);

/* Returns the payload's size, or -1 once the other end has gone. `*fd` is -1 if none came. */
ssize_t vgpu_receive(int socket, struct vgpu_message *message, void *payload, size_t capacity,
                     int *fd);
