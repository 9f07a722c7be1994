/* A segment ranks its forms by frequency and writes each piece as a code of one to three bytes.
 * The `stoppers` highest byte values end a code and the others continue one, so a code can be
 * recognised from any position, forwards or backwards. Each segment picks the number of stoppers
 * that makes it smallest. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

#include <stdint.h>

enum {
    CODE_BYTES_MAX = 3,
    CODE_BYTE_VALUES = 256,
    CODES_PADDING = 64, /* this many bytes before and after a segment's codes are readable */
};

typedef struct {
    uint8_t bytes[CODE_BYTES_MAX];
    uint8_t length;
} Code;

static inline bool code_ends_at(uint32_t stoppers, const char *byte)
{
    return (uint8_t)*byte >= CODE_BYTE_VALUES - stoppers;
}

/* How many forms the codes can name. */
uint32_t codes_capacity(uint32_t stoppers);

Code code_of(uint32_t stoppers, uint32_t form);

/* The form of the code in [start, end). Damaged bytes may give one that the segment lacks. */
static inline uint32_t code_form(uint32_t stoppers, const char *start, const char *end)
{
    uint32_t continuers = CODE_BYTE_VALUES - stoppers;
    uint32_t middle = ((uint8_t)end[-2] + 1U) & -(uint32_t)(end - start > 1);
    uint32_t first = ((uint8_t)end[-3] + 1U) & -(uint32_t)(end - start > 2);
    return (first * continuers + middle) * stoppers + (uint8_t)end[-1] - continuers;
}

/* Takes the first code off `codes`. False if there is none. */
static inline bool code_take(uint32_t stoppers, Slice *codes, uint32_t *form)
{
    size_t length = 1;
    while (length <= codes->length && !code_ends_at(stoppers, codes->data + length - 1))
        length++;
    Slice code;
    if (!slice_take(codes, length, &code))
        return false;
    *form = code_form(stoppers, code.data, code.data + length);
    return true;
}

/* Appends the form of each code, a uint32_t below `form_count`, and returns how many. */
size_t codes_decode(uint32_t stoppers, uint32_t form_count, Slice codes, Buffer *forms);

/* The number of stoppers that gives the fewest bytes. `frequencies` is in falling order. */
uint32_t codes_choose_stoppers(const uint32_t *frequencies, uint32_t form_count);
