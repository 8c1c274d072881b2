/* What `drmshader compile` was asked to do. */
#pragma once

#include "tools/shader/compile_gpu.h"
#include "tools/tools.h"

enum compile_dump {
    COMPILE_DUMP_NONE,
    COMPILE_DUMP_IR,
    COMPILE_DUMP_PASSES,
    COMPILE_DUMP_ASM,
    COMPILE_DUMP_DOT,
};

struct compile_request {
    const char *target, *output;
    const struct compile_gpu *gpu; /* NULL for this processor */
    unsigned level;
    uint32_t stages; /* a mask */
    enum compile_dump dump;
    bool stats, json, help;
    struct compiler_kernel_key key; /* but for the stage */
    char **files;
    int file_count;
};

/* Reads the command line. It prints the help, or the reason for a refusal. */
enum tool_status compile_read_arguments(struct compile_request *request, int argc, char **argv);
