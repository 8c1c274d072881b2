/* The entry points for libFuzzer, which leaves the argument --fuzzer=NAME to us. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static fuzz_function *fuzzer;

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    static const char prefix[] = "--fuzzer=";
    for (int i = 1; i < *argc; i++) {
        if (strncmp((*argv)[i], prefix, strlen(prefix)) == 0)
            fuzzer = fuzz_find((*argv)[i] + strlen(prefix));
    }
    if (!fuzzer)
        fuzz_fail("no fuzzer is named; start this program with ./dev fuzz");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzzer(data, size);
    return 0;
}
