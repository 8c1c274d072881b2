/* Runs the GL tests. An argument selects those whose names match it, as a glob. */
#include "tests/gles/fixture.h"

int main(int count, char **arguments)
{
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    int failures = 0;
#define RUN_SUITE(name) failures += run_##name();
    SUITES(RUN_SUITE)
    return failures != 0;
}
