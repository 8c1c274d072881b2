/* An ES 2.0 program that both drivers run. It reports on standard error, in order with the GPU. */
#pragma once

#include <GLES2/gl2.h>
#include <stdbool.h>

#define CLIENT_TEXTURE_UNITS 16

/* Returns 0, after printing the log, if it does not compile. */
GLuint client_compile(GLenum stage, const char *text);
/* Takes over the shaders. Returns 0, after printing the log, if they do not link. */
GLuint client_link(GLuint vertex, GLuint fragment);
/* Leaves a complete RGBA texture bound. */
GLuint client_texture(GLenum target);

/* Each returns the exit status. */
int client_programs(int count, char **paths);
int client_draws(int count, char **names);
