/* What the parts of the `drmshader` command share. */
#pragma once

#include "util/text.h"

#include <stdio.h>

enum tool_status {
    TOOL_SUCCESS,
    TOOL_FAILURE, /* a shader or test failed */
    TOOL_USAGE,   /* wrong usage or unreadable input */
};

/* The subcommands. Each gets its own name as argv[0], and returns the exit status. */
int tool_compile(int argc, char **argv);
int tool_decode(int argc, char **argv);
int tool_exec(int argc, char **argv);
int tool_info(int argc, char **argv);
int tool_replay(int argc, char **argv);
int tool_run(int argc, char **argv);
int tool_selftest(int argc, char **argv);

/* ---- virtual.c ---- */

/*
 * If the device, or else DRMSHADER_DEVICE, is virtual:MODEL, starts this subcommand again under a
 * virtual GPU, and does not return. That second time, the device becomes the render node's path.
 */
int tool_enter_virtual(const char **device, int argc, char **argv);

/* Turns off those rules of a virtual GPU, if one is started, that Mesa is known to break. */
int tool_relax_virtual(void);

/* ---- files.c ---- */

/* Looks in a folder of the build, then of an installation; both are relative to this command. */
bool tool_find_file(char *path, const char *built, const char *installed, const char *name);

/* Whether both paths exist and name one file. */
bool tool_same_file(const char *a, const char *b);

/* If one of these fails to open, read or write the file, errno says why. */
bool tool_append_file(struct util_text *text, const char *path);
bool tool_save_text(const struct util_text *text, const char *path);

/* ---- print.c ---- */

/* Prints "drmshader: " and a line to standard error. Returns TOOL_USAGE. */
int tool_refuse(const char *format, ...) UTIL_PRINTF(1, 2);

/* The bytes of the well-formed UTF-8 character that starts here, or 0. */
size_t tool_utf8_length(const char *start);

/* Prints a quoted JSON string. Bytes that are not UTF-8 become U+FFFD. */
void tool_print_json_string(FILE *file, const char *text);
