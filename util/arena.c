#include "util/arena.h"

#include "util/float_state.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* AddressSanitizer sees only chunks, unless it is told of each allocation and a gap after it. */
#if defined(__SANITIZE_ADDRESS__)
#define SANITIZED 1
#elif defined(__has_feature)
#define SANITIZED __has_feature(address_sanitizer)
#else
#define SANITIZED 0
#endif
#if SANITIZED
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) ((void)0)
#endif

enum { ALIGNMENT = 16, FIRST_CHUNK = 4096, LARGEST_CHUNK = 256 * 1024 };

/* No input within the stated limits needs this much, so it only stops runaway growth. */
#define ARENA_LIMIT ((size_t)400 << 20)

struct chunk {
    struct chunk *next;
    char data[];
};

struct util_arena {
    struct chunk *chunks;
    char *cursor;
    size_t left, total;
    /* The list of the guard that owns this arena; `link` is NULL when none does. */
    struct util_arena *next, **link;
};

struct guard {
    jmp_buf jump;
    struct guard *outer;
    struct util_arena *arenas;
    struct util_error *error;
};

static _Thread_local struct guard *innermost;

static void adopt(struct guard *guard, struct util_arena *arena)
{
    arena->link = &guard->arenas;
    arena->next = guard->arenas;
    if (arena->next)
        arena->next->link = &arena->next;
    guard->arenas = arena;
}

static void disown(struct util_arena *arena)
{
    if (!arena->link)
        return;
    *arena->link = arena->next;
    if (arena->next)
        arena->next->link = arena->link;
    arena->link = NULL;
}

static bool run_guarded(void (*body)(void *data), void *data, struct util_error *error)
{
    struct guard guard = {.outer = innermost, .error = error};
    if (error) {
        error->status = UTIL_OK;
        error->message[0] = '\0';
    }
    if (_setjmp(guard.jump))
        return false;

    innermost = &guard;
    body(data);
    innermost = guard.outer;
    while (guard.arenas) {
        struct util_arena *arena = guard.arenas;
        disown(arena);
        if (guard.outer)
            adopt(guard.outer, arena);
    }
    return true;
}

bool util_try(void (*body)(void *data), void *data, struct util_error *error)
{
    struct util_float_state state;
    util_float_state_enter(&state);
    bool succeeded = run_guarded(body, data, error);
    util_float_state_leave(&state);
    return succeeded;
}

void util_fail(enum util_status status, const char *format, ...)
{
    struct guard *guard = innermost;
    if (guard->error) {
        va_list arguments;
        va_start(arguments, format);
        guard->error->status = status;
        vsnprintf(guard->error->message, sizeof(guard->error->message), format, arguments);
        va_end(arguments);
    }
    for (struct util_arena *arena = guard->arenas, *next; arena; arena = next) {
        next = arena->next;
        util_arena_destroy(arena);
    }
    innermost = guard->outer;
    _longjmp(guard->jump, 1);
}

static void *out_of_memory(void)
{
    if (innermost)
        util_fail(UTIL_OUT_OF_MEMORY, "out of memory");
    return NULL;
}

struct util_arena *util_arena_create(void)
{
    struct util_arena *arena = calloc(1, sizeof(*arena));
    if (!arena)
        return out_of_memory();
    if (innermost)
        adopt(innermost, arena);
    return arena;
}

void util_arena_destroy(struct util_arena *arena)
{
    if (!arena)
        return;
    disown(arena);
    for (struct chunk *chunk = arena->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
    free(arena);
}

/* Zeroing a whole chunk is much cheaper than zeroing its many small pieces. */
static __attribute__((noinline)) bool add_chunk(struct util_arena *arena, size_t bytes)
{
    size_t room = UTIL_MAX(bytes, UTIL_CLAMP(arena->total / 2, FIRST_CHUNK, LARGEST_CHUNK));
    struct chunk *chunk =
        arena->total + room > ARENA_LIMIT ? NULL : calloc(1, sizeof(*chunk) + room + ALIGNMENT);
    if (!chunk)
        return false;
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    arena->cursor = chunk->data + (-(uintptr_t)chunk->data & (ALIGNMENT - 1));
    arena->left = room;
    arena->total += room;
    ASAN_POISON_MEMORY_REGION(arena->cursor, room);
    return true;
}

void *util_arena_alloc(struct util_arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > ARENA_LIMIT)
        return out_of_memory();
    bytes = UTIL_ALIGN(SANITIZED ? bytes + ALIGNMENT : UTIL_MAX(bytes, 1), ALIGNMENT);
    if (bytes > arena->left && !add_chunk(arena, bytes))
        return out_of_memory();
    void *memory = arena->cursor;
    arena->cursor += bytes;
    arena->left -= bytes;
    ASAN_UNPOISON_MEMORY_REGION(memory, count * size);
    return memory;
}

void *util_arena_copy(struct util_arena *arena, const void *data, size_t size)
{
    void *copy = util_arena_alloc(arena, 1, size);
    return copy && size ? memcpy(copy, data, size) : copy;
}

char *util_arena_string(struct util_arena *arena, const char *text, size_t length)
{
    char *copy = util_arena_alloc(arena, 1, length + 1);
    return copy && length ? memcpy(copy, text, length) : copy;
}

char *util_arena_printf(struct util_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *text = length < 0 ? out_of_memory() : util_arena_alloc(arena, 1, (size_t)length + 1);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    return text;
}

void *util_arena_grow(struct util_arena *arena, const void *items, uint32_t *capacity, size_t size)
{
    uint32_t larger = *capacity ? *capacity * 2 : 8;
    void *moved = util_arena_alloc(arena, larger, size);
    if (*capacity)
        memcpy(moved, items, *capacity * size);
    *capacity = larger;
    return moved;
}
