/* The fuzzers of the command's files: shader tests, which also run, and captures. */
#include "tests/fuzz/fuzz.h"
#include "tools/shader/script.h"
#ifdef FUZZ_CAPTURES
#include "tools/vgpu/capture.h"
#endif

static FILE *open_input(const uint8_t *data, size_t size)
{
    FILE *file = fmemopen((void *)data, size, "rb");
    if (!file)
        fuzz_fail("fmemopen failed");
    return file;
}

bool fuzz_script(const uint8_t *data, size_t size)
{
    FILE *file = open_input(data, size);
    struct source source;
    enum script_result result = SCRIPT_MALFORMED;
    if (source_read(&source, "input.shader_test", file) == TOOL_SUCCESS)
        result = script_run(&source, fuzz_device(),
                            &(struct script_settings){.level = 2, .width = 20, .height = 20});
    if (result != SCRIPT_PASS)
        fuzz_check(UTIL_INVALID, util_text_string(&source.messages));
    source_finish(&source);
    fclose(file);
    return result != SCRIPT_MALFORMED;
}

#ifdef FUZZ_CAPTURES
bool fuzz_capture(const uint8_t *data, size_t size)
{
    FILE *file = open_input(data, size), *nowhere = fopen("/dev/null", "we");
    char error[600] = "";
    bool decoded = vgpu_capture_decode(file, nowhere, error, sizeof(error));
    fuzz_check(decoded ? UTIL_OK : UTIL_INVALID, error);
    fclose(nowhere);
    fclose(file);
    return decoded;
}
#else
bool fuzz_capture(const uint8_t *data UTIL_UNUSED, size_t size UTIL_UNUSED)
{
    fuzz_fail("this build has no virtual GPU, and so no reader of captures");
}
#endif
