/* The build defines VGPU_FAMILIES as X(name) for each family, whose table is vgpu_NAME_family. */
#include "tools/vgpu/family.h"

#include <string.h>

#define X(name) extern const struct vgpu_family vgpu_##name##_family;
VGPU_FAMILIES
#undef X

const struct vgpu_model *vgpu_model_at(size_t index)
{
#define X(name) &vgpu_##name##_family,
    static const struct vgpu_family *const families[] = {VGPU_FAMILIES NULL};
#undef X
    for (const struct vgpu_family *const *family = families; *family; family++) {
        if (index < (*family)->model_count)
            return &(*family)->models[index];
        index -= (*family)->model_count;
    }
    return NULL;
}

const struct vgpu_model *vgpu_model_named(const char *name)
{
    const struct vgpu_model *model;
    for (size_t i = 0; (model = vgpu_model_at(i)); i++)
        if (!strcmp(model->name, name))
            break;
    return model;
}
