/* Adreno's part of the fixture. */
#pragma once

#include "tests/backend/fixture.h"
#include "tests/ir3/harness.h"

extern struct compiler_adreno_key key;
extern struct compiler_adreno_code *code;
extern struct harness harness;
