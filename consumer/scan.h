/* Scanning functions that only the readers of records need, beside those that all layers share. */
#pragma once

#include "base/scan.h"

/* Whether the line is a Markdown code fence, as around text copied from a chat or a README. */
static inline bool scan_is_fence(Slice line)
{
    return slice_starts_with(line, slice_of("```"));
}
