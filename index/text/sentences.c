#include "index/text/sentences.h"

#include "index/text/form.h"

void sentences_find(const uint8_t *flags, const uint32_t *forms, size_t begin, size_t end,
                    Buffer *ends)
{
    if (begin == end)
        return;
    uint32_t *found = buffer_reserve(ends, (end - begin) * sizeof *found);
    size_t count = 0;
    uint8_t previous = 0;
    for (size_t i = begin; i + 1 < end; i++) {
        uint8_t current = flags[forms[i]];
        found[count] = (uint32_t)i + 1;
        count += form_ends_sentence(previous, current);
        previous = current;
    }
    found[count++] = (uint32_t)end;
    ends->length += count * sizeof *found;
}
