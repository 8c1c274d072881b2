/* The data that kernels work on. */
#pragma once

#include "compiler/sampler/texture.h"

struct kernel_draw;
struct kernel_vertex_layout;
