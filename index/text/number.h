/* A number is one word together with the points and commas between its digits, so that 2.5 is
 * neither 2 nor 5. Its digits may be of any script. */
#pragma once

#include "base/slice.h"

#include <glib.h>
#include <stdbool.h>

typedef struct {
    size_t length; /* in bytes; 0 if there is no number */
    bool is_date;  /* as 23.10.2023 and 2023.10.23 are, whose parts stay words of their own */
} Number;

/* The number that `text` starts with, at a digit or at a point before a digit. Inline tags and
 * entities may stand within it. */
Number number_at(Slice text);

/* Rewrites the numbers in folded text, from byte `from` on, with no commas between thousands and
 * with a decimal point: `1,250.5` and `1.250,5` become `1250.5`. */
void number_normalise(GString *text, size_t from);
