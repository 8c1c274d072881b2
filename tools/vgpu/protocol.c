#include "tools/vgpu/protocol.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

int vgpu_send(int socket, const struct vgpu_message *message, const void *payload, size_t size,
              int fd)
{
    struct iovec parts[] = {{(void *)message, sizeof(*message)}, {(void *)payload, size}};
    struct msghdr header = {.msg_iov = parts, .msg_iovlen = size ? 2 : 1};
    union control control = {.bytes = {0}};
    if (fd >= 0) {
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        control.header.cmsg_len = CMSG_LEN(sizeof(int));
        memcpy(control.bytes + CMSG_LEN(0), &fd, sizeof(fd));
        header.msg_control = &control;
        header.msg_controllen = sizeof(control);
    }
    while (sendmsg(socket, &header, MSG_NOSIGNAL) < 0)
        if (errno != EINTR)
            return errno;
    return 0;
}

ssize_t vgpu_receive(int socket, struct vgpu_message *message, void *payload, size_t capacity,
                     int *fd)
{
    struct iovec parts[] = {{message, sizeof(*message)}, {payload, capacity}};
    union control control = {.bytes = {0}};
    struct msghdr header = {.msg_iov = parts,
                            .msg_iovlen = capacity ? 2 : 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof(control)};
    ssize_t size;
    do
        size = recvmsg(socket, &header, MSG_CMSG_CLOEXEC);
    while (size < 0 && errno == EINTR);
    *fd = -1;
    if (size < (ssize_t)sizeof(*message))
        return -1;
    if (header.msg_controllen >= CMSG_LEN(sizeof(int)) && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(fd, control.bytes + CMSG_LEN(0), sizeof(*fd));
    return size - (ssize_t)sizeof(*message);
}
