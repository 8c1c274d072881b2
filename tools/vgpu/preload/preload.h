/* The preloaded library. It knows no family: every decision is the simulator's. */
#pragma once

/* The C library's headers would rename or inline the functions that are defined here. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include "tools/vgpu/protocol.h"

#include <dlfcn.h>

#define EXPORT __attribute__((visibility("default")))

/* The definition that ours hides. */
#define REAL(name)                                                                                 \
    __extension__({                                                                                \
        static void *cached;                                                                       \
        void *next = __atomic_load_n(&cached, __ATOMIC_RELAXED);                                   \
        if (!next)                                                                                 \
            __atomic_store_n(&cached, next = dlsym(RTLD_NEXT, #name), __ATOMIC_RELAXED);           \
        (__typeof__(&name))next;                                                                   \
    })

/* The simulator's folder, or NULL if there is none, in which case nothing is intercepted. */
const char *preload_root(void);

int preload_open_node(int flags);
bool preload_is_node(int fd);
