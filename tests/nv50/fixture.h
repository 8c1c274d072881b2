/* Tesla's part of the fixture. */
#pragma once

#include "tests/backend/fixture.h"
#include "tests/nv50/harness.h"

extern struct compiler_tesla_key key;
extern struct compiler_tesla_code *code;
extern struct harness harness;
