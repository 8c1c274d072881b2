/* Lets the child of a fork use EGL, whatever the parent's other threads were doing. */
#pragma once

/* Call it before the first use of the lock or the device. Thread-safe. */
void egl_watch_forks(void);
