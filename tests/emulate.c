/* Starts emulate.py. Meson takes only a compiled program both as a test and as its dependency. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(__attribute__((unused)) int argc, char **argv)
{
    const char *script = getenv("DRMSHADER_EMULATE");
    if (script)
        execv(script, argv);
    fputs("these tests are started by `./dev arm64 --test` or `./dev armhf --test`\n", stderr);
    return 2;
}
