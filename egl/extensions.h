/* What eglQueryString answers. Every display has the same extensions. */
#pragma once

#define EGL_OUR_VERSION "1.5 drmshader " DRMSHADER_VERSION

#define EGL_OUR_CLIENT_EXTENSIONS                                                                  \
    "EGL_EXT_client_extensions EGL_EXT_device_base EGL_EXT_device_enumeration "                    \
    "EGL_EXT_device_query EGL_EXT_platform_base EGL_KHR_client_get_all_proc_addresses "            \
    "EGL_KHR_debug"

#if DRMSHADER_WAYLAND
#define EGL_OUR_PLATFORM_EXTENSIONS                                                                \
    "EGL_EXT_platform_device EGL_EXT_platform_wayland EGL_KHR_platform_wayland "                   \
    "EGL_MESA_platform_surfaceless"
#else
#define EGL_OUR_PLATFORM_EXTENSIONS "EGL_EXT_platform_device EGL_MESA_platform_surfaceless"
#endif

#define EGL_OUR_DISPLAY_EXTENSIONS                                                                 \
    "EGL_EXT_buffer_age EGL_EXT_create_context_robustness EGL_EXT_present_opaque "                 \
    "EGL_EXT_swap_buffers_with_damage EGL_KHR_config_attribs EGL_KHR_create_context "              \
    "EGL_KHR_fence_sync EGL_KHR_get_all_proc_addresses EGL_KHR_gl_renderbuffer_image "             \
    "EGL_KHR_gl_texture_2D_image EGL_KHR_gl_texture_cubemap_image EGL_KHR_image_base "             \
    "EGL_KHR_no_config_context EGL_KHR_partial_update EGL_KHR_surfaceless_context "                \
    "EGL_KHR_swap_buffers_with_damage EGL_KHR_wait_sync "                                          \
    "EGL_EXT_image_dma_buf_import EGL_EXT_image_dma_buf_import_modifiers"

/* A device's extensions. Programs know the one that has no DRM node by the first. */
#define EGL_OUR_CPU_EXTENSIONS "EGL_MESA_device_software"
#define EGL_OUR_GPU_EXTENSIONS "EGL_EXT_device_drm_render_node"
