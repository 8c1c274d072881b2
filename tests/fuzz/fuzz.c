#include "tests/fuzz/fuzz.h"

#include "egl/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

fuzz_function *fuzz_find(const char *name)
{
#define FIND(fuzzer)                                                                               \
    if (strcmp(name, #fuzzer) == 0)                                                                \
        return fuzz_##fuzzer;
    FUZZERS(FIND)
    return NULL;
}

void fuzz_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("finding: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void fuzz_check(enum util_status status, const char *message)
{
    if (status == UTIL_INTERNAL)
        fuzz_fail("%s", message);
    if (status != UTIL_OK && !*message)
        fuzz_fail("a refusal gives no cause");
}

struct device *fuzz_device(void)
{
    static struct device *device;
    struct util_error error;
    if (!device && !(device = egl_device_create(NULL, &error)))
        fuzz_fail("%s", error.message);
    return device;
}

unsigned fuzz_split(const uint8_t *data, size_t size, struct compiler_text *parts, unsigned most)
{
    static const char divider[] = "\n---\n";
    const char *next = (const char *)data, *end = next + size, *cut;
    unsigned count = 0;
    while (count + 1 < most &&
           (cut = memmem(next, (size_t)(end - next), divider, strlen(divider)))) {
        parts[count++] = (struct compiler_text){next, (size_t)(cut - next)};
        next = cut + strlen(divider);
    }
    parts[count] = (struct compiler_text){next, (size_t)(end - next)};
    return count + 1;
}
