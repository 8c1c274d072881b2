#include "tools/shader/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { NAME_BYTES = 56 };

static bool shown;

void progress_show(int done, int total, const char *path)
{
    if (total < 2 || !isatty(STDERR_FILENO))
        return;
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    fflush(stdout);
    fprintf(stderr, "\r[%d/%d] ", done + 1, total);
    for (int i = 0; i < NAME_BYTES && name[i]; i++)
        fputc((unsigned char)name[i] < ' ' ? '?' : name[i], stderr);
    fputs("\033[K", stderr);
    shown = true;
}

void progress_clear(void)
{
    if (shown)
        fputs("\r\033[K", stderr);
    shown = false;
}
