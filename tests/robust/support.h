/* What the tests of faults share. Each runs on whatever device `drmshader exec` gives it. */
#pragma once

#include "tests/robust/scene.h"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED 1
#else
#define SANITIZED 0
#endif

enum { SURFACE_SIZE = 16 };

/* Caps this process's memory and processor time, so that a failure cannot take the machine. */
void cap_resources(void);

/* For cmocka: a current context on a pbuffer, which must not have been lost by the end. */
int open_context(void **state);
int close_context(void **state);
#define CASE(name) cmocka_unit_test_setup_teardown(name, open_context, close_context)

GLenum reset_status(void);
bool is_on_cpu(void);
/* Uses the program if it links. Only a GPU may refuse it, and must say why. */
bool try_program(const char *vertex, const char *fragment);
/* Covers the viewport, with attribute 0. */
void draw_everywhere(void);

/* Whether the function returns true in a child process, which then calls exit(). */
bool succeeds_in_child(bool (*function)(void *data), void *data);
