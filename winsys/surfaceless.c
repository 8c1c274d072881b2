/* The platform without a window system. */
#include "winsys/winsys.h"

static enum winsys_result create_swapchain(UTIL_UNUSED struct winsys_display *display,
                                           UTIL_UNUSED const struct winsys_window_params *params,
                                           UTIL_UNUSED struct winsys_swapchain **swapchain)
{
    return WINSYS_BAD_WINDOW;
}

static void destroy(UTIL_UNUSED struct winsys_display *display)
{
}

struct winsys_display *winsys_surfaceless_connect(UTIL_UNUSED void *native,
                                                  UTIL_UNUSED struct util_error *error)
{
    static const struct winsys_display_impl impl = {create_swapchain, destroy};
    static struct winsys_display display = {.impl = &impl};
    return &display;
}
