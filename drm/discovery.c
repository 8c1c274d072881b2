/*
 * Lists render nodes through libudev, and gives each to the family of its kernel driver. libudev is
 * loaded here and not linked, since libglvnd loads this library into every EGL program.
 */
#include "drm/discovery.h"

#include "drm/families.h"
#include "drm/family.h"

#include <dlfcn.h>
#include <drm.h>
#include <errno.h>
#include <fcntl.h>
#include <libudev.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define X(name) extern const struct drm_family name##_family;
DRM_FAMILIES
#undef X

#define UDEV_FUNCTIONS(X)                                                                          \
    X(udev_new)                                                                                    \
    X(udev_unref)                                                                                  \
    X(udev_enumerate_new)                                                                          \
    X(udev_enumerate_unref)                                                                        \
    X(udev_enumerate_add_match_subsystem)                                                          \
    X(udev_enumerate_add_match_sysname)                                                            \
    X(udev_enumerate_scan_devices)                                                                 \
    X(udev_enumerate_get_list_entry)                                                               \
    X(udev_list_entry_get_next)                                                                    \
    X(udev_list_entry_get_name)                                                                    \
    X(udev_device_new_from_syspath)                                                                \
    X(udev_device_get_devnode)                                                                     \
    X(udev_device_unref)

struct udev_library {
#define X(name) __typeof__ (&(name))(name);
    UDEV_FUNCTIONS(X)
#undef X
};

static const struct drm_family *find_family(const char *driver)
{
#define X(name) &name##_family,
    static const struct drm_family *const families[] = {DRM_FAMILIES NULL};
#undef X
    const struct drm_family *const *family = families;
    while (*family && strcmp((*family)->driver, driver) != 0)
        family++;
    return *family;
}

static struct device *open_node(const char *path, int fd, struct util_error *error)
{
    char driver[32] = "";
    struct drm_version version = {.name = driver, .name_len = sizeof(driver) - 1};
    int failure = drm_ioctl(fd, DRM_IOCTL_VERSION, &version);
    if (failure) {
        util_refuse(error, UTIL_INVALID, "it does not answer as a render node: %s",
                    strerror(failure));
        return NULL;
    }
    const struct drm_family *family = find_family(driver);
    if (!family) {
        util_refuse(error, UTIL_INVALID,
                    "its kernel driver, %s, is not one that this build supports", driver);
        return NULL;
    }
    return drm_device_create(family, path, fd, error);
}

struct device *drm_device_open(const char *path, struct util_error *error)
{
    struct util_error cause;
    /* A path that names a pipe must not block. */
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0) {
        util_refuse(&cause, UTIL_INVALID, "%s", strerror(errno));
    } else {
        struct device *device = open_node(path, fd, &cause);
        if (device)
            return device;
        close(fd);
    }
    util_refuse(error, UTIL_INVALID, "cannot use %.100s: %.140s", path, cause.message);
    return NULL;
}

/* libudev sorts its list, so the choice is the same in every process. */
static struct device *try_each(const struct udev_library *library, struct udev *udev,
                               struct udev_enumerate *nodes, struct util_error *reason)
{
    if (library->udev_enumerate_add_match_subsystem(nodes, "drm") < 0 ||
        library->udev_enumerate_add_match_sysname(nodes, "renderD*") < 0 ||
        library->udev_enumerate_scan_devices(nodes) < 0)
        return NULL;
    util_refuse(reason, UTIL_INVALID, "there is no render node");
    struct device *device = NULL;
    for (struct udev_list_entry *entry = library->udev_enumerate_get_list_entry(nodes);
         entry && !device; entry = library->udev_list_entry_get_next(entry)) {
        struct udev_device *node =
            library->udev_device_new_from_syspath(udev, library->udev_list_entry_get_name(entry));
        const char *path = node ? library->udev_device_get_devnode(node) : NULL;
        if (path && (device = drm_device_open(path, reason)))
            util_refuse(reason, UTIL_INVALID, "%.100s is the first supported GPU", path);
        library->udev_device_unref(node);
    }
    return device;
}

struct device *drm_device_choose(struct util_error *reason)
{
    if (access("/dev/dri", F_OK) != 0) {
        util_refuse(reason, UTIL_INVALID, "there is no render node");
        return NULL;
    }
    struct udev_library library;
    void *handle = dlopen("libudev.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    bool loaded = handle;
#define X(name) loaded = loaded && (library.name = dlsym(handle, #name));
    UDEV_FUNCTIONS(X)
#undef X
    util_refuse(reason, UTIL_INVALID,
                loaded ? "libudev cannot list the render nodes"
                       : "libudev.so.1, which lists the render nodes, is missing");
    struct udev *udev = loaded ? library.udev_new() : NULL;
    struct udev_enumerate *nodes = udev ? library.udev_enumerate_new(udev) : NULL;
    struct device *device = nodes ? try_each(&library, udev, nodes, reason) : NULL;
    if (nodes)
        library.udev_enumerate_unref(nodes);
    if (udev)
        library.udev_unref(udev);
    if (handle)
        dlclose(handle);
    return device;
}
