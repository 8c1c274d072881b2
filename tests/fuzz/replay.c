/* Runs files through a fuzzer, without libFuzzer, and prints how many were well formed. */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>

static bool replay(fuzz_function *fuzzer, const char *path)
{
    FILE *file = fopen(path, "rb");
    long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    /* Of the exact size, so that AddressSanitizer sees a read past the end. */
    uint8_t *data = size > 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)size) : NULL;
    if (!data || fread(data, 1, (size_t)size, file) != (size_t)size)
        fuzz_fail("cannot read %s", path);
    fclose(file);
    fprintf(stderr, "%s\n", path);
    bool well_formed = fuzzer(data, (size_t)size);
    free(data);
    return well_formed;
}

int main(int argc, char **argv)
{
    fuzz_function *fuzzer = argc > 2 ? fuzz_find(argv[1]) : NULL;
    if (!fuzzer) {
        fputs("usage: fuzz_replay FUZZER FILE...\n", stderr);
        return 2;
    }
    int well_formed = 0;
    for (int i = 2; i < argc; i++)
        well_formed += replay(fuzzer, argv[i]);
    printf("%d\n", well_formed);
    return 0;
}
