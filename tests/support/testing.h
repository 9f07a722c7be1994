/* What every unit test includes: cmocka with its prerequisites, and scratch directories. */
#pragma once

#include "base/vector.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

/* Names a test's unused cmocka state: `static void it_works(NO_STATE)`. */
#define NO_STATE G_GNUC_UNUSED void **state

/* Runs an array of tests with the plain vector code, and again with the AVX-512 versions. The
 * second run is reported as skipped on a processor that lacks them. TEST_VECTORS, set to `plain` or
 * `avx512`, chooses one of the two. Returns the number of failures. */
#define run_with_and_without_512(tests) run_vector_tests(tests, G_N_ELEMENTS(tests))
int run_vector_tests(const struct CMUnitTest *tests, size_t count);

/* A new empty directory. Release it with scratch_remove, which deletes all that it holds. */
char *scratch_new(void);
void scratch_remove(char *path);
