/* Sends the paths at which libdrm and libudev look for a GPU to the simulator's folder. */
#include "tools/vgpu/preload/preload.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define SHORT_PATH 512

static bool starts_with(const char *path, const char *prefix)
{
    return !strncmp(path, prefix, strlen(prefix));
}

/* The C library declares that a path is never NULL, yet programs get EFAULT for one. */
static bool is_absolute(const char *path)
{
    const char *volatile checked = path;
    return checked && *checked == '/';
}

static const char *redirect(const char *path, char buffer[SHORT_PATH])
{
    if (!is_absolute(path) || !(starts_with(path, "/dev/") || starts_with(path, "/sys/")))
        return path;
    bool ours = starts_with(path, "/dev/dri") || starts_with(path, "/sys/class/drm") ||
                starts_with(path, "/sys/dev/char/226:") || starts_with(path, VGPU_DEVICE_PATH) ||
                !strcmp(path, "/sys/class") || !strcmp(path, "/sys/class/");
    if (!ours || !preload_root() ||
        snprintf(buffer, SHORT_PATH, "%s%s", preload_root(), path) >= SHORT_PATH)
        return path;
    return buffer;
}

#define REDIRECTED(path) redirect(path, (char[SHORT_PATH]){""})

static bool is_node_path(const char *path)
{
    return is_absolute(path) && !strcmp(path, VGPU_NODE_PATH) && preload_root();
}

/* libudev resolves links itself, one name at a time from a descriptor of the root. The root is
 * opened here too, because qemu gives another one to open() than to a 32-bit stat(). */
static bool enters_sysfs(int folder, const char *path, int flags)
{
    if (!(flags & O_PATH) || strcmp(path, "sys") != 0 || !preload_root())
        return false;
    struct stat64 here, top;
    int root = REAL(openat64)(AT_FDCWD, "/", O_PATH | O_CLOEXEC);
    bool same = REAL(fstat64)(folder, &here) == 0 && REAL(fstat64)(root, &top) == 0 &&
                here.st_dev == top.st_dev && here.st_ino == top.st_ino;
    close(root);
    return same;
}

static int open_path(int folder, const char *path, int flags, mode_t mode)
{
    char buffer[SHORT_PATH];
    if (is_node_path(path) && REAL(access)(redirect(path, buffer), F_OK) == 0)
        return preload_open_node(flags);
    if (enters_sysfs(folder, path, flags)) {
        snprintf(buffer, sizeof(buffer), "%s/sys", preload_root());
        return REAL(openat64)(folder, buffer, flags, mode);
    }
    return REAL(openat64)(folder, redirect(path, buffer), flags, mode);
}

static mode_t mode_of(int flags, va_list arguments)
{
    return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
}

EXPORT int open(const char *file, int oflag, ...)
{
    va_list arguments;
    va_start(arguments, oflag);
    mode_t mode = mode_of(oflag, arguments);
    va_end(arguments);
    return open_path(AT_FDCWD, file, oflag, mode);
}

EXPORT int openat(int fd, const char *file, int oflag, ...)
{
    va_list arguments;
    va_start(arguments, oflag);
    mode_t mode = mode_of(oflag, arguments);
    va_end(arguments);
    return open_path(fd, file, oflag, mode);
}

static int open_checked(const char *path, int flags)
{
    return open_path(AT_FDCWD, path, flags, 0);
}

static int openat_checked(int folder, const char *path, int flags)
{
    return open_path(folder, path, flags, 0);
}

EXPORT FILE *fopen(const char *filename, const char *modes)
{
    return REAL(fopen64)(REDIRECTED(filename), modes);
}

EXPORT DIR *opendir(const char *name)
{
    return REAL(opendir)(REDIRECTED(name));
}

EXPORT int access(const char *name, int type)
{
    return REAL(access)(REDIRECTED(name), type);
}

EXPORT int faccessat(int fd, const char *file, int type, int flag)
{
    return REAL(faccessat)(fd, REDIRECTED(file), type, flag);
}

EXPORT ssize_t readlink(const char *path, char *buf, size_t len)
{
    return REAL(readlink)(REDIRECTED(path), buf, len);
}

EXPORT ssize_t readlinkat(int fd, const char *path, char *buf, size_t len)
{
    return REAL(readlinkat)(fd, REDIRECTED(path), buf, len);
}

/* On a 32-bit processor, the large-file forms have another structure. */
#define DEFINE_STATS(bits)                                                                         \
    static int describe_node##bits(int result, bool node, struct stat##bits *status)               \
    {                                                                                              \
        if (result == 0 && node) {                                                                 \
            status->st_mode = S_IFCHR | 0666;                                                      \
            status->st_rdev = makedev(VGPU_MAJOR, VGPU_MINOR);                                     \
        }                                                                                          \
        return result;                                                                             \
    }                                                                                              \
    EXPORT int fstatat##bits(int fd, const char *file, struct stat##bits *buf, int flag)           \
    {                                                                                              \
        return describe_node##bits(REAL(fstatat##bits)(fd, REDIRECTED(file), buf, flag),           \
                                   is_node_path(file), buf);                                       \
    }                                                                                              \
    EXPORT int stat##bits(const char *file, struct stat##bits *buf)                                \
    {                                                                                              \
        return fstatat##bits(AT_FDCWD, file, buf, 0);                                              \
    }                                                                                              \
    EXPORT int lstat##bits(const char *file, struct stat##bits *buf)                               \
    {                                                                                              \
        return fstatat##bits(AT_FDCWD, file, buf, AT_SYMLINK_NOFOLLOW);                            \
    }                                                                                              \
    EXPORT int fstat##bits(int fd, struct stat##bits *buf)                                         \
    {                                                                                              \
        int result = REAL(fstat##bits)(fd, buf);                                                   \
        return describe_node##bits(                                                                \
            result, result == 0 && S_ISSOCK(buf->st_mode) && preload_is_node(fd), buf);            \
    }

DEFINE_STATS()
DEFINE_STATS(64)

/* The large-file and fortified names of the same functions. */
#define ALIAS(name, function)                                                                      \
    EXPORT extern __typeof__(function) alias_##name __asm__(#name)                                 \
        __attribute__((alias(#function), nothrow))

#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmissing-attributes"
#endif
ALIAS(open64, open);
ALIAS(openat64, openat);
ALIAS(__open_2, open_checked);
ALIAS(__open64_2, open_checked);
ALIAS(__openat_2, openat_checked);
ALIAS(__openat64_2, openat_checked);
ALIAS(fopen64, fopen);
