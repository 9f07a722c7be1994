/* What every unit test includes: cmocka with its prerequisites, and scratch directories. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

/* Names a test's unused cmocka state: `static void it_works(NO_STATE)`. */
#define NO_STATE G_GNUC_UNUSED void **state

/* A new empty directory. Release it with scratch_remove, which deletes all that it holds. */
char *scratch_new(void);
void scratch_remove(char *path);
