/*
 * Preloaded into glmark2. Its clock advances with each reading, so that two drivers draw the same
 * pictures however long they take, and a line tells when a frame's jobs have all been submitted.
 * Calls from libraries, and so from the drivers, pass through.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <time.h>

#define EXPORT __attribute__((visibility("default")))
/* Long enough to leave the first pose, in which some scenes show their objects edge on. */
#define STEP_MILLISECONDS 700

struct wl_display;
EXPORT int wl_display_roundtrip(struct wl_display *display);

static bool is_in_program(const void *address)
{
    Dl_info caller, program;
    return dladdr(address, &caller) && dladdr((const void *)getauxval(AT_ENTRY), &program) &&
           caller.dli_fbase == program.dli_fbase;
}

EXPORT int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    if (!is_in_program(__builtin_return_address(0)))
        return ((__typeof__(clock_gettime) *)dlsym(RTLD_NEXT, "clock_gettime"))(clock_id, tp);
    static int64_t now;
    now += STEP_MILLISECONDS;
    *tp = (struct timespec){(time_t)(now / 1000), (long)(now % 1000 * 1000000)};
    return 0;
}

/* glmark2 calls this after each swap. */
int wl_display_roundtrip(struct wl_display *display)
{
    void *gles = is_in_program(__builtin_return_address(0))
                     ? dlopen("libGLESv2.so.2", RTLD_LAZY | RTLD_NOLOAD)
                     : NULL;
    if (gles) {
        ((void (*)(void))dlsym(gles, "glFinish"))();
        dlclose(gles);
        fputs("end of frame\n", stderr);
    }
    return ((__typeof__(wl_display_roundtrip) *)dlsym(RTLD_NEXT, "wl_display_roundtrip"))(display);
}

/* A fixed seed would not do: the order in which arguments draw their numbers depends on the CPU. */
EXPORT int rand(void)
{
    return is_in_program(__builtin_return_address(0)) ? RAND_MAX / 3 : (int)random();
}
