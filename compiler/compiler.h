/* The compiler's public header. It knows nothing of GL or DRM. */
#pragma once

#include "compiler/api/adreno.h"
#include "compiler/api/kernel.h"
#include "compiler/api/mali.h"
#include "compiler/api/program.h"
#include "compiler/api/state.h"
#include "compiler/api/tesla.h"
