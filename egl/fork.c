/*
 * What the child of a fork inherits. On the CPU it has a copy of everything. A GPU's buffers and
 * handles are the parent's own, which the child must neither write nor close: it forgets all that
 * refers to them, and opens the device again when it next uses a display.
 */
#include "egl/fork.h"

#include "egl/context.h"
#include "egl/device.h"

#include <pthread.h>

static void enter_child(void)
{
    egl_unlock();
    if (!egl_device_keep_after_fork()) {
        egl_forget_current();
        egl_forget_sessions();
    }
}

static void install(void)
{
    pthread_atfork(egl_lock, egl_unlock, enter_child);
}

void egl_watch_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
}
