/* Recognises the Markdown code fences around text that was copied from a chat or a README. */
#pragma once

#include "base/slice.h"

static inline bool is_code_fence(Slice line)
{
    return slice_starts_with(line, slice_of("```"));
}
