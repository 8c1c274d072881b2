#include "drm/capture_file.h"

#include <inttypes.h>

static void write_bytes(FILE *file, const void *data, size_t length)
{
    fprintf(file, " %zx\n", length);
    fwrite(data, 1, length, file);
    fputc('\n', file);
}

void drm_capture_write_header(FILE *file, const char *model)
{
    fprintf(file, DRM_CAPTURE_MAGIC DRM_CAPTURE_VERSION " %s\n", model);
}

void drm_capture_write_job(FILE *file, uint64_t number, size_t buffer_count, const void *commands,
                           size_t size)
{
    fprintf(file, "job %" PRIx64 " %zx", number, buffer_count);
    write_bytes(file, commands, size);
}

void drm_capture_write_buffer(FILE *file, uint64_t address, uint64_t size, uint32_t access,
                              const uint32_t attributes[DRM_CAPTURE_ATTRIBUTES], const char *bytes)
{
    fprintf(file, "%s %" PRIx64 " %" PRIx64 " %x", bytes ? "buffer" : "kept", address, size,
            access);
    for (unsigned i = 0; i < DRM_CAPTURE_ATTRIBUTES; i++)
        fprintf(file, " %x", attributes[i]);
    size_t length = bytes ? (size_t)size : 0;
    while (length && !bytes[length - 1])
        length--;
    write_bytes(file, bytes ? bytes : "", length);
}
