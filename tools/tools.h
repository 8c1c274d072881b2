/* The subcommands of `drmshader`. Each gets its own name as argv[0], and returns the exit status.
 */
#pragma once

#include "util/macros.h"

#include <stdio.h>

enum tool_status {
    TOOL_SUCCESS,
    TOOL_FAILURE, /* a shader or test failed */
    TOOL_USAGE,   /* wrong usage or unreadable input */
};

int tool_compile(int argc, char **argv);
int tool_exec(int argc, char **argv);
int tool_info(int argc, char **argv);
int tool_run(int argc, char **argv);

/* Prints "drmshader: " and a line to standard error. Returns TOOL_USAGE. */
int tool_refuse(const char *format, ...) UTIL_PRINTF(1, 2);

/* Prints a quoted JSON string. Bytes that are not UTF-8 become U+FFFD. */
void tool_print_json_string(FILE *file, const char *text);

/* Whether both paths exist and name one file. */
bool tool_same_file(const char *a, const char *b);
