/* Failing without a guard. */
#pragma once

#include "util/arena.h"

/* Fills `error` unless it is NULL, and returns false. */
bool util_refuse(struct util_error *error, enum util_status status, const char *format, ...)
    UTIL_PRINTF(3, 4);
