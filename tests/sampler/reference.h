/* Texturing as the GL specification words it, one lane at a time, in doubles. */
#pragma once

#include "tests/sampler/harness.h"

struct reference_request {
    const struct test_texture *texture;
    struct compiler_sampler state;
    enum compiler_target target;
    double coord[4];
    int offset[3];
    bool compares;
    double compared;
    double shift[3]; /* added to the position in texels, to find what rounding may do */
};

/* A texel's colour. Integers come as their values. */
void reference_texel(const struct reference_request *request, unsigned level, const int place[3],
                     double color[4]);
unsigned reference_size(const struct reference_request *request, unsigned level, unsigned axis);
double reference_lod(const struct reference_request *request, const double dx[3],
                     const double dy[3]);
/* Both return false at a seamless cube's corner, where the result is not defined exactly. */
bool reference_sample(const struct reference_request *request, double lod, double color[4]);
bool reference_gather(const struct reference_request *request, unsigned component, double color[4]);
