/* The seam between the fields that were joined to make one body. */
#pragma once

/* It shows as a blank line, but has a pattern of its own, so that the index can tell it from the
 * end of a paragraph. No phrase, NEAR or markup reaches across it. */
#define TEXT_SEAM "\n \t \n"
