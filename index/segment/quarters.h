/* The postings of long stories say in which quarters of a story's text the term stands, so that a
 * phrase is sought only in the quarters that hold all of its words:
 *
 *     text     | ... white ... | ... house ... | ... white house ... | ... white ... |
 *     white            1               0                  1                  1
 *     house            0               1                  1                  0
 *
 * The text is the codes of title and body, and a token stands where its last byte is. A quarter
 * also counts the QUARTER_OVERLAP tokens that follow it, so a short match lies wholly in one. */
#pragma once

#include <stddef.h>

enum {
    QUARTERS = 4,
    QUARTERS_ALL = (1 << QUARTERS) - 1,
    QUARTER_OVERLAP = 8,
};

/* Where a quarter begins in a text of `length` bytes. With QUARTERS, that is where the text ends.
 */
static inline size_t quarter_start(size_t length, unsigned quarter)
{
    return length * quarter / QUARTERS;
}
