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

/* Runs a group of tests; where that used the AVX-512 twins, again with the plain versions. */
#define run_with_and_without_512(tests)                                                            \
    (cmocka_run_group_tests(tests, NULL, NULL) ||                                                  \
     (vector_uses_512 && (vector_uses_512 = false, cmocka_run_group_tests(tests, NULL, NULL))))

/* A new empty directory. Release it with scratch_remove, which deletes all that it holds. */
char *scratch_new(void);
void scratch_remove(char *path);
