/*
 * Memory that is freed all at once, and the guard that turns a failure into a value.
 *
 * The compiler allocates in thousands of places. Instead of a check at each, every entry to it runs
 * under util_try(). An allocation that fails, or a limit that is passed, unwinds to that call. It
 * destroys the arenas that were created under it and returns the cause. Code under a guard must
 * therefore own nothing but arenas, or keep it where the caller of util_try() can release it.
 *
 * One thread at a time may use an arena.
 */
#pragma once

#include "util/macros.h"

enum util_status {
    UTIL_OK,
    UTIL_OUT_OF_MEMORY,
    UTIL_LIMIT,   /* valid input that is larger than a stated limit */
    UTIL_INVALID, /* wrong input */
    UTIL_INTERNAL /* a fault of ours, such as IR that does not validate */
};

struct util_error {
    enum util_status status;
    char message[256];
};

/* Runs `body`. Returns false, and fills `error` unless it is NULL, if util_fail() ended it. */
bool util_try(void (*body)(void *data), void *data, struct util_error *error);

/* Unwinds to the innermost util_try() of this thread, which must exist. */
_Noreturn void util_fail(enum util_status status, const char *format, ...) UTIL_PRINTF(2, 3);

struct util_arena;

/* These never return NULL under a guard. Outside one they do, when memory runs out. */
struct util_arena *util_arena_create(void);
/* Zeroed, and aligned to 16 bytes. */
void *util_arena_alloc(struct util_arena *arena, size_t count, size_t size);
void *util_arena_copy(struct util_arena *arena, const void *data, size_t size);
char *util_arena_string(struct util_arena *arena, const char *text, size_t length);
char *util_arena_printf(struct util_arena *arena, const char *format, ...) UTIL_PRINTF(2, 3);

/* Accepts NULL. */
void util_arena_destroy(struct util_arena *arena);

#define UTIL_NEW(arena, type) ((type *)util_arena_alloc(arena, 1, sizeof(type)))
#define UTIL_NEW_ARRAY(arena, type, count) ((type *)util_arena_alloc(arena, count, sizeof(type)))

/* A growing array in an arena, for use under a guard. Zero is empty. Growth moves the items. */
#define UTIL_ARRAY(type)                                                                           \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count, capacity;                                                                  \
    }

/* Appends a value, which must not itself push to the same array. */
#define UTIL_PUSH(arena, array, ...)                                                               \
    do {                                                                                           \
        if ((array).count == (array).capacity)                                                     \
            (array).items = util_arena_grow(arena, (array).items, &(array).capacity,               \
                                            sizeof(__typeof__(*(array).items)));                   \
        (array).items[(array).count] = (__VA_ARGS__);                                              \
        (array).count++;                                                                           \
    } while (0)

void *util_arena_grow(struct util_arena *arena, const void *items, uint32_t *capacity, size_t size);
