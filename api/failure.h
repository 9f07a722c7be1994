/* Sets an error of the one domain and returns false, in one step. */
#pragma once

#include "index/error.h"

#define FAIL(error, code, ...) (g_set_error(error, TIDINGS_ERROR, code, __VA_ARGS__), false)
