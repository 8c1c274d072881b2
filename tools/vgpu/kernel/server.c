/* The simulator's end of protocol.h: open files, and the threads that serve their calls. */
#include "tools/vgpu/kernel/internal.h"
#include "tools/vgpu/protocol.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_ARRAY_BYTES (64u << 20)

struct vgpu_kernel vgpu_kernel = {.lock = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER};

void *vgpu_file_state(struct vgpu_call *call)
{
    return call->file->state;
}

unsigned vgpu_file_faults(const struct vgpu_call *call)
{
    return call->file->faults;
}

unsigned vgpu_device_faults(void)
{
    return vgpu_kernel.faults;
}

int vgpu_refuse(const struct vgpu_call *call, int error, const char *format, ...)
{
    char reason[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof(reason), format, arguments);
    va_end(arguments);
    if (vgpu_kernel.options.trace)
        fprintf(stderr, "vgpu: %s is refused: %s\n", call->name, reason);
    return error;
}

/* Sends a question to the program, and replaces it with the answer. */
static int ask(struct vgpu_call *call, struct vgpu_message *message, const void *out, void *in,
               int *fd)
{
    size_t size = message->size;
    if (vgpu_send(call->channel, message, out, out ? size : 0, *fd) != 0 ||
        vgpu_receive(call->channel, message, in, in ? size : 0, fd) < 0)
        return EFAULT;
    return message->value;
}

static bool start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, function, argument) == 0 && pthread_detach(thread) == 0;
}

static int copy(struct vgpu_call *call, uint64_t pointer, const char *out, char *in, size_t size)
{
    int error = 0;
    for (size_t done = 0; done < size && !error; done += VGPU_MAX_PAYLOAD) {
        struct vgpu_message message = {.kind = in ? VGPU_COPY_IN : VGPU_COPY_OUT,
                                       .address = pointer + done,
                                       .size = UTIL_MIN(size - done, VGPU_MAX_PAYLOAD)};
        error = ask(call, &message, out ? out + done : NULL, in ? in + done : NULL, &(int){-1});
    }
    return error;
}

int vgpu_copy_in(struct vgpu_call *call, void *data, uint64_t pointer, size_t size)
{
    return copy(call, pointer, NULL, data, size);
}

int vgpu_copy_out(struct vgpu_call *call, uint64_t pointer, const void *data, size_t size)
{
    return copy(call, pointer, data, NULL, size);
}

int vgpu_copy_array(struct vgpu_call *call, void **data, uint64_t pointer, size_t count,
                    size_t element_size)
{
    *data = count < MAX_ARRAY_BYTES / element_size ? calloc(count + 1, element_size) : NULL;
    if (!*data)
        return ENOMEM;
    int error = vgpu_copy_in(call, *data, pointer, count * element_size);
    if (error) {
        free(*data);
        *data = NULL;
    }
    return error;
}

int vgpu_take_fd(struct vgpu_call *call, int32_t program_fd, int *fd)
{
    struct vgpu_message message = {.kind = VGPU_TAKE_FD, .value = program_fd};
    *fd = -1;
    int error = ask(call, &message, NULL, NULL, fd);
    return error || *fd >= 0 ? error : EBADF;
}

int vgpu_give_fd(struct vgpu_call *call, int fd, int flags, int32_t *program_fd)
{
    struct vgpu_message message = {.kind = VGPU_GIVE_FD, .value = flags};
    int error = ask(call, &message, NULL, NULL, &fd);
    if (!error)
        *program_fd = (int32_t)message.address;
    return error;
}

void vgpu_file_unref(struct vgpu_file *file)
{
    if (--file->references)
        return;
    for (uint32_t i = 0; i < file->buffers.capacity; i++)
        if (file->buffers.entries[i])
            vgpu_buffer_unref(file->buffers.entries[i]);
    for (uint32_t i = 0; i < file->sync_objects.capacity; i++)
        free(file->sync_objects.entries[i]);
    free(file->buffers.entries);
    free(file->sync_objects.entries);
    close(file->socket);
    free(file);
}

static void serve_call(struct vgpu_call *call, const struct vgpu_message *message, char *argument)
{
    struct vgpu_message reply = {.kind = VGPU_DONE, .address = message->address};
    size_t size = 0;
    int fd = -1, file_fd = -1;
    if (message->kind == VGPU_MAP) {
        reply.value = vgpu_buffer_map(call, &reply.address, message->size, &fd);
    } else {
        if (message->kind == VGPU_FILE_IOCTL)
            reply.value = vgpu_take_fd(call, message->value, &file_fd);
        if (!reply.value)
            reply.value = vgpu_dispatch(call, message->address, argument, file_fd);
        if (_IOC_DIR(message->address) & _IOC_READ)
            size = _IOC_SIZE(message->address);
        if (file_fd >= 0)
            close(file_fd);
    }
    vgpu_send(call->channel, &reply, argument, size, fd);
}

static void *serve_file(void *data);

static void add_thread(struct vgpu_file *file)
{
    if (start_thread(serve_file, file)) {
        file->references++;
        file->idle_threads++;
    }
}

/* A call may block, so a thread that takes one first makes sure that another is listening. */
static void *serve_file(void *data)
{
    struct vgpu_file *file = data;
    for (;;) {
        _Alignas(max_align_t) char argument[VGPU_MAX_PAYLOAD] = {0};
        struct vgpu_message message;
        struct vgpu_call call = {.model = vgpu_kernel.model, .file = file, .name = "mmap"};
        if (vgpu_receive(file->socket, &message, argument, sizeof(argument), &call.channel) < 0)
            break;
        if (call.channel < 0)
            continue;
        pthread_mutex_lock(&vgpu_kernel.lock);
        if (--file->idle_threads == 0)
            add_thread(file);
        serve_call(&call, &message, argument);
        file->idle_threads++;
        pthread_mutex_unlock(&vgpu_kernel.lock);
        close(call.channel);
    }
    pthread_mutex_lock(&vgpu_kernel.lock);
    vgpu_file_unref(file);
    pthread_mutex_unlock(&vgpu_kernel.lock);
    return NULL;
}

static void *accept_files(void *data)
{
    int listener = (int)(intptr_t)data;
    for (int socket; (socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        struct vgpu_file *file =
            calloc(1, sizeof(*file) + vgpu_kernel.model->family->file_state_size);
        if (!file) {
            close(socket);
            continue;
        }
        pthread_mutex_lock(&vgpu_kernel.lock);
        file->socket = socket;
        file->references = 1;
        add_thread(file);
        vgpu_file_unref(file);
        pthread_mutex_unlock(&vgpu_kernel.lock);
    }
    return NULL;
}

bool vgpu_server_start(int listener)
{
    return start_thread(accept_files, (void *)(intptr_t)listener);
}
