#include "index/segment/codes.h"

#include "index/lanes.h"

#include <glib.h>

enum {
    BLOCK_BYTES = 64,
    STOPPERS_MIN = 128
};

uint32_t codes_capacity(uint32_t stoppers)
{
    uint32_t continuers = CODE_BYTE_VALUES - stoppers;
    return stoppers * (1 + continuers + continuers * continuers);
}

Code code_of(uint32_t stoppers, uint32_t form)
{
    uint32_t continuers = CODE_BYTE_VALUES - stoppers;
    uint8_t last = (uint8_t)(continuers + form % stoppers);
    uint32_t rest = form / stoppers;
    if (!rest--)
        return (Code){{last}, 1};
    if (rest < continuers)
        return (Code){{(uint8_t)rest, last}, 2};
    return (Code){{(uint8_t)(rest / continuers - 1), (uint8_t)(rest % continuers), last}, 3};
}

/* A bit for each of 64 bytes that ends a code. */
ALWAYS_INLINE uint64_t code_ends(uint32_t stoppers, const char *block)
{
    uint64_t ends = 0;
    for (unsigned at = 0; at < BLOCK_BYTES; at += LANES)
        ends |= lanes_mask(lanes_within(lanes_load(block + at), (int)(CODE_BYTE_VALUES - stoppers),
                                        UINT8_MAX))
                << at;
    return ends;
}

/* For each of some bytes, the form of the code that would end there. It becomes vector code. */
ALWAYS_INLINE void forms_ending_at(uint32_t stoppers, uint32_t last_form, const uint8_t *bytes,
                                   uint32_t *restrict forms)
{
    uint16_t continuers = (uint16_t)(CODE_BYTE_VALUES - stoppers);
    for (int i = 0; i < BLOCK_BYTES; i++) {
        uint16_t middle = bytes[i - 1] + 1;
        uint16_t first = bytes[i - 2] + 1;
        uint16_t upper = (uint16_t)(first * continuers) & -(uint16_t)(first <= continuers);
        uint16_t rest = (uint16_t)(upper + middle) & -(uint16_t)(middle <= continuers);
        uint32_t form = (uint32_t)rest * (uint16_t)stoppers + bytes[i] - continuers;
        forms[i] = MIN(form, last_form);
    }
}

VECTOR_CLONES size_t codes_decode(uint32_t stoppers, uint32_t form_count, Slice codes,
                                  uint32_t *forms)
{
    if (!form_count)
        return 0;
    uint32_t *next = forms;
    for (size_t base = 0; base < codes.length; base += BLOCK_BYTES) {
        uint64_t ends = code_ends(stoppers, codes.data + base);
        if (codes.length - base < BLOCK_BYTES)
            ends &= (UINT64_C(1) << (codes.length - base)) - 1;
        uint32_t ending[BLOCK_BYTES];
        forms_ending_at(stoppers, form_count - 1, (const uint8_t *)codes.data + base, ending);
        /* What stands before the first code need not be a code. */
        if (base == 0 && ends) {
            int last = __builtin_ctzll(ends);
            uint32_t form = code_form(stoppers, codes.data, codes.data + last + 1);
            ending[last] = MIN(form, form_count - 1);
        }
        for (; ends; ends &= ends - 1)
            *next++ = ending[__builtin_ctzll(ends)];
    }
    return (size_t)(next - forms);
}

uint32_t codes_choose_stoppers(const uint32_t *frequencies, uint32_t form_count)
{
    /* beyond[rank] is how often the forms from that rank on occur. */
    g_autofree uint64_t *beyond = g_new(uint64_t, form_count + 1);
    beyond[form_count] = 0;
    for (uint32_t rank = form_count; rank > 0; rank--)
        beyond[rank - 1] = beyond[rank] + frequencies[rank - 1];

    uint32_t best = STOPPERS_MIN;
    uint64_t best_cost = UINT64_MAX;
    for (uint32_t stoppers = STOPPERS_MIN;
         stoppers < CODE_BYTE_VALUES && codes_capacity(stoppers) >= form_count; stoppers++) {
        uint32_t short_codes = stoppers * (1 + CODE_BYTE_VALUES - stoppers);
        uint64_t cost = beyond[MIN(stoppers, form_count)] + beyond[MIN(short_codes, form_count)];
        if (cost < best_cost) {
            best = stoppers;
            best_cost = cost;
        }
    }
    return best;
}
