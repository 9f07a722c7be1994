/* Where sentences end in a run of forms. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

/* Appends to `ends`, as uint32_t, the index past each sentence of the field forms[begin, end).
 * `flags` holds the FormFlags by form. */
void sentences_find(const uint8_t *flags, const uint32_t *forms, size_t begin, size_t end,
                    Buffer *ends);
