/* The files that `compile` and `run` read: one stage, or the sections of a .shader_test. */
#pragma once

#include "compiler/compiler.h"
#include "tools/tools.h"

enum { SOURCE_MAX_BYTES = 16 << 20 };

enum source_part {
    SOURCE_VERTEX = COMPILER_VERTEX,
    SOURCE_FRAGMENT = COMPILER_FRAGMENT,
    SOURCE_GEOMETRY = COMPILER_GEOMETRY,
    SOURCE_COMPUTE = COMPILER_COMPUTE,
    SOURCE_REQUIRE,
    SOURCE_VERTEX_DATA,
    SOURCE_TEST,
    SOURCE_PART_COUNT
};

struct source_section {
    const char *data; /* NULL if the file has no such section */
    size_t length;
    unsigned first_line; /* in the file; 0 if it is from the command line */
};

struct source {
    const char *path;
    char *text; /* with no byte order mark, and LF alone at the end of each line */
    size_t length;
    bool is_script, is_tgsi, has_passthrough;
    /* A .tgsi file is the fragment section, whatever stage its text names. */
    struct source_section sections[SOURCE_PART_COUNT];
    struct util_text messages; /* as the user should see them */
    struct util_text errors;   /* the same without warnings or quoted lines */
};

/* Whatever it returns, call source_finish() afterwards. */
enum tool_status source_load(struct source *source, const char *path);
/* The same from an open file, or from NULL with errno set. `path` is only its name. */
enum tool_status source_read(struct source *source, const char *path, FILE *file);
void source_finish(struct source *source);

/* Adds a message. Unless `line` is 0 it quotes that line, with a caret unless `column` is 0. */
void source_report(struct source *source, unsigned line, unsigned column, const char *format, ...)
    UTIL_PRINTF(4, 5);
/* Adds the compiler's log for a section, with its lines counted from the top of the file. */
void source_report_log(struct source *source, const struct source_section *section,
                       const struct util_text *log);

enum source_build {
    SOURCE_BUILT,
    SOURCE_COMPILE_ERROR,
    SOURCE_LINK_ERROR,
};

/* With `drawable`, a missing vertex stage is supplied. The attributes piglit_vertex and
 * piglit_texcoord have locations 0 and 1. */
enum source_build source_build(struct source *source, const struct compiler_limits *limits,
                               const struct compiler_options *options, bool drawable,
                               struct compiler_program **program);
