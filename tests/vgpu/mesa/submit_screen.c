/*
 * Preloaded into Mesa 22.3's nouveau, which writes the setup of compute, and the address of larger
 * local memory, into its screen's pushbuffer and never submits that again. This submits those
 * commands of Mesa's before each other pushbuffer, and adds none of its own.
 */
#include <dlfcn.h>
#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))

EXPORT int nouveau_pushbuf_kick(void *pushbuffer, void *channel);
EXPORT void nouveau_pushbuf_del(void **pushbuffer);

/* It is the first that is submitted. */
static void *of_screen;

static void *original(const char *name)
{
    return dlsym(dlopen("libdrm_nouveau.so.2", RTLD_LAZY | RTLD_NOLOAD), name);
}

int nouveau_pushbuf_kick(void *pushbuffer, void *channel)
{
    int (*kick)(void *, void *) = (int (*)(void *, void *))original(__func__);
    if (!of_screen)
        of_screen = pushbuffer;
    int error = of_screen == pushbuffer ? 0 : kick(of_screen, channel);
    return error ? error : kick(pushbuffer, channel);
}

void nouveau_pushbuf_del(void **pushbuffer)
{
    if (*pushbuffer == of_screen)
        of_screen = NULL;
    ((void (*)(void **))original(__func__))(pushbuffer);
}
