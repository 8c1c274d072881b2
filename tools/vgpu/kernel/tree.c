/*
 * The device's files. Every model is a platform device, for which libdrm needs no PCI data, and
 * Mesa picks the driver by the kernel's name for it.
 */
#include "tools/vgpu/kernel/internal.h"
#include "tools/vgpu/protocol.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MINOR_PATH VGPU_DEVICE_PATH "/drm/renderD128"

static bool make_parents(char path[PATH_MAX], const char *root, const char *name)
{
    snprintf(path, PATH_MAX, "%s%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path, 0700) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return true;
}

static bool make_file(const char *root, const char *name, const char *text)
{
    char path[PATH_MAX];
    FILE *file = make_parents(path, root, name) ? fopen(path, "we") : NULL;
    if (!file)
        return false;
    fputs(text, file);
    return fclose(file) == 0;
}

static bool make_link(const char *root, const char *name, const char *target)
{
    char path[PATH_MAX];
    return make_parents(path, root, name) && symlink(target, path) == 0;
}

bool vgpu_tree_create(const char *root, const struct vgpu_model *model)
{
    char uevent[256], driver[128];
    snprintf(uevent, sizeof(uevent),
             "DRIVER=%s\nOF_NAME=gpu\nOF_FULLNAME=/gpu\nOF_COMPATIBLE_0=vgpu,%s\n"
             "OF_COMPATIBLE_N=1\n",
             model->family->driver, model->name);
    snprintf(driver, sizeof(driver), "../../../bus/platform/drivers/%s", model->family->driver);
    return make_file(root, VGPU_NODE_PATH, "") &&
           make_file(root, VGPU_DEVICE_PATH "/uevent", uevent) &&
           make_link(root, VGPU_DEVICE_PATH "/subsystem", "../../../bus/platform") &&
           make_link(root, VGPU_DEVICE_PATH "/driver", driver) &&
           make_file(root, MINOR_PATH "/dev", "226:128\n") &&
           make_file(root, MINOR_PATH "/uevent",
                     "MAJOR=226\nMINOR=128\nDEVNAME=dri/renderD128\nDEVTYPE=drm_minor\n") &&
           make_link(root, MINOR_PATH "/device", "../../../vgpu") &&
           make_link(root, MINOR_PATH "/subsystem", "../../../../../class/drm") &&
           make_link(root, "/sys/bus/platform/devices/vgpu", "../../../devices/platform/vgpu") &&
           make_link(root, "/sys/class/drm/renderD128",
                     "../../devices/platform/vgpu/drm/renderD128") &&
           make_link(root, "/sys/dev/char/226:128", "../../devices/platform/vgpu/drm/renderD128");
}

static int remove_entry(const char *path, const struct stat *status UTIL_UNUSED,
                        int type UTIL_UNUSED, struct FTW *position UTIL_UNUSED)
{
    return remove(path);
}

void vgpu_tree_remove(const char *root)
{
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
