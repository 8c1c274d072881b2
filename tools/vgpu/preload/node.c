/* Carries ioctl and mmap on the node to the simulator. */
#include "tools/vgpu/preload/preload.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define DRM_TYPE 'd'
#define DMA_BUF_TYPE 'b'
#define SYNC_FILE_TYPE '>'
#define NULL_PAGE 4096

static struct sockaddr_un simulator = {.sun_family = AF_UNIX};
static char root[sizeof(simulator.sun_path) - sizeof(VGPU_SOCKET_NAME)];

static void find_root(void)
{
    const char *path = getenv(VGPU_ROOT_VARIABLE);
    if (!path || strlen(path) >= sizeof(root))
        return;
    snprintf(root, sizeof(root), "%s", path);
    snprintf(simulator.sun_path, sizeof(simulator.sun_path), "%s" VGPU_SOCKET_NAME, root);
}

const char *preload_root(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_root);
    return *root ? root : NULL;
}

int preload_open_node(int flags)
{
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | (flags & O_CLOEXEC ? SOCK_CLOEXEC : 0), 0);
    if (fd < 0 || connect(fd, (const struct sockaddr *)&simulator, sizeof(simulator)) == 0)
        return fd;
    close(fd);
    errno = ENODEV;
    return -1;
}

bool preload_is_node(int fd)
{
    struct sockaddr_un peer = {0};
    socklen_t size = sizeof(peer) - 1;
    int saved = errno;
    bool node = preload_root() && getpeername(fd, (struct sockaddr *)&peer, &size) == 0 &&
                peer.sun_family == AF_UNIX && !strcmp(peer.sun_path, simulator.sun_path);
    errno = saved;
    return node;
}

/* Does for the simulator what a kernel does to a process. */
static void answer(int channel, const struct vgpu_message *question, const void *payload, int fd)
{
    struct vgpu_message reply = {.kind = VGPU_DONE};
    void *pointer = (void *)(uintptr_t)question->address;
    switch (question->kind) {
    case VGPU_COPY_IN:
        if (question->address >= NULL_PAGE &&
            !vgpu_send(channel, &reply, pointer, question->size, -1))
            return;
        reply.value = EFAULT;
        break;
    case VGPU_COPY_OUT:
        if (question->address >= NULL_PAGE)
            memcpy(pointer, payload, question->size);
        else
            reply.value = EFAULT;
        break;
    case VGPU_TAKE_FD:
        if (!vgpu_send(channel, &reply, NULL, 0, question->value))
            return;
        reply.value = EBADF;
        break;
    default:
        if (fd >= 0 && !(question->value & O_CLOEXEC))
            fcntl(fd, F_SETFD, 0);
        reply.value = fd < 0 ? EMFILE : 0;
        reply.address = (uint64_t)fd;
        break;
    }
    vgpu_send(channel, &reply, NULL, 0, -1);
}

/* Returns 0 or an errno. The last message replaces `*message`, and its payload `argument`. */
static int call(int node, struct vgpu_message *message, void *argument, size_t size, int *fd)
{
    int channel[2];
    char payload[VGPU_MAX_PAYLOAD];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) != 0)
        return errno;
    int error = vgpu_send(node, message, argument, size, channel[1]);
    close(channel[1]);
    if (error && error != EFAULT)
        error = ENODEV;
    while (!error) {
        ssize_t length = vgpu_receive(channel[0], message, payload, sizeof(payload), fd);
        if (length < 0) {
            error = ENODEV;
        } else if (message->kind == VGPU_DONE) {
            if (length && argument)
                memcpy(argument, payload, (size_t)length);
            error = message->value;
            break;
        } else {
            answer(channel[0], message, payload, *fd);
        }
    }
    close(channel[0]);
    return error;
}

static int forward(int node, enum vgpu_message_kind kind, int fd, unsigned long request,
                   void *argument)
{
    struct vgpu_message message = {.kind = kind, .value = fd, .address = (uint32_t)request};
    int unused;
    if (_IOC_SIZE(request) && (uintptr_t)argument < NULL_PAGE)
        return EFAULT;
    return call(node, &message, argument, _IOC_SIZE(request), &unused);
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);

    int error, node, type = _IOC_TYPE(request);
    if (type == DRM_TYPE && preload_is_node(fd)) {
        error = forward(fd, VGPU_IOCTL, fd, request, argument);
    } else if ((type == DMA_BUF_TYPE || type == SYNC_FILE_TYPE) && preload_root() &&
               (node = preload_open_node(O_CLOEXEC)) >= 0) {
        error = forward(node, VGPU_FILE_IOCTL, fd, request, argument);
        close(node);
        if (error == ENOTTY)
            return REAL(ioctl)(fd, request, argument);
    } else {
        return REAL(ioctl)(fd, request, argument);
    }
    if (error)
        errno = error;
    return error ? -1 : 0;
}

EXPORT void *mmap64(void *addr, size_t len, int prot, int flags, int fd, off64_t offset)
{
    if (fd < 0 || (flags & MAP_ANONYMOUS) || !preload_is_node(fd))
        return REAL(mmap64)(addr, len, prot, flags, fd, offset);
    struct vgpu_message message = {.kind = VGPU_MAP, .address = (uint64_t)offset, .size = len};
    int memory = -1, error = call(fd, &message, NULL, 0, &memory);
    if (error) {
        errno = error;
        return MAP_FAILED;
    }
    void *mapping = REAL(mmap64)(addr, len, prot, flags, memory, (off64_t)message.address);
    close(memory);
    return mapping;
}

EXPORT void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    return mmap64(addr, len, prot, flags, fd, offset);
}
