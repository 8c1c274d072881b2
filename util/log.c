#include "util/log.h"

#include "util/error.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *word, *help;
} switches[] = {
#define X(name, word, help) {word, help},
    UTIL_DEBUG_SWITCHES(X)
#undef X
};

static uint32_t enabled;

static void print_help(void)
{
    fputs("DRMSHADER_DEBUG takes these switches, separated by commas:\n", stderr);
    for (size_t i = 0; i < UTIL_COUNT(switches); i++)
        fprintf(stderr, "  %-10s %s\n", switches[i].word, switches[i].help);
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && memcmp(text, word, length) == 0;
}

static void read_switches(void)
{
    const char *text = util_environment("DRMSHADER_DEBUG");
    while (text && *(text += strspn(text, ", "))) {
        size_t length = strcspn(text, ", "), i = 0;
        while (i < UTIL_COUNT(switches) && !is_word(text, length, switches[i].word))
            i++;
        if (i < UTIL_COUNT(switches))
            enabled |= 1u << i;
        else if (is_word(text, length, "help"))
            print_help();
        else
            fprintf(stderr, "drmshader: DRMSHADER_DEBUG has no switch '%.*s'; try 'help'\n",
                    (int)length, text);
        text += length;
    }
}

bool util_debug_enabled(enum util_debug which)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_switches);
    return enabled >> which & 1;
}

void util_debug(enum util_debug which, const char *format, ...)
{
    if (!util_debug_enabled(which))
        return;
    va_list arguments;
    va_start(arguments, format);
    flockfile(stderr);
    fputs("drmshader: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    funlockfile(stderr);
    va_end(arguments);
}

const char *util_environment(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

bool util_environment_number(const char *name, long least, long most, unsigned *number,
                             struct util_error *error)
{
    const char *value = util_environment(name);
    if (!value)
        return true;
    char *end;
    long read = strtol(value, &end, 10);
    if (*end || read < least || read > most)
        return util_refuse(error, UTIL_INVALID, "%s is '%s', and not from %ld to %ld", name, value,
                           least, most);
    *number = (unsigned)read;
    return true;
}
