#include "index/segment/codes.h"

#include "base/lanes.h"
#include "base/lanes_512.h"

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

/* Returns a mask of those of the block's 64 bytes that end a code. */
ALWAYS_INLINE uint64_t code_ends(uint32_t stoppers, const char *block)
{
    uint64_t ends = 0;
    for (unsigned at = 0; at < BLOCK_BYTES; at += LANES)
        ends |= lanes_mask(lanes_within(lanes_load(block + at), (int)(CODE_BYTE_VALUES - stoppers),
                                        UINT8_MAX))
                << at;
    return ends;
}

/* Computes, for every byte, the form of the code that would end there. The compiler vectorises this
 * loop. */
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

VECTOR_CLONES static size_t decode(uint32_t stoppers, uint32_t form_count, Slice codes,
                                   uint32_t *forms)
{
    uint32_t *next = forms;
    for (size_t base = 0; base < codes.length; base += BLOCK_BYTES) {
        uint64_t ends = code_ends(stoppers, codes.data + base);
        if (codes.length - base < BLOCK_BYTES)
            ends &= (UINT64_C(1) << (codes.length - base)) - 1;
        uint32_t ending[BLOCK_BYTES];
        forms_ending_at(stoppers, form_count - 1, (const uint8_t *)codes.data + base, ending);
        /* The bytes before the first code belong to something else, so it is decoded separately. */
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

#ifdef VECTOR_512
/* The three digits of the codes that end in a block, each packed to the front of its array. */
typedef struct {
    uint8_t first[BLOCK_BYTES];
    uint8_t middle[BLOCK_BYTES];
    uint8_t last[BLOCK_BYTES];
} Digits;

/* `continued` has a bit for each byte of `block` that follows another of the same code. */
VECTOR_512 ALWAYS_INLINE void pack_digits(const char *block, uint64_t ends, uint64_t continued,
                                          uint64_t continued_twice, Digits *digits)
{
    __m512i one = _mm512_set1_epi8(1);
    __m512i first = _mm512_maskz_add_epi8(continued_twice, _mm512_loadu_si512(block - 2), one);
    __m512i middle = _mm512_maskz_add_epi8(continued, _mm512_loadu_si512(block - 1), one);
    _mm512_storeu_si512(digits->first, _mm512_maskz_compress_epi8(ends, first));
    _mm512_storeu_si512(digits->middle, _mm512_maskz_compress_epi8(ends, middle));
    _mm512_storeu_si512(digits->last, _mm512_maskz_compress_epi8(ends, _mm512_loadu_si512(block)));
}

VECTOR_512 static size_t decode_512(uint32_t stoppers, uint32_t form_count, Slice codes,
                                    uint32_t *forms)
{
    uint32_t continuers = CODE_BYTE_VALUES - stoppers;
    uint32_t *next = forms;
    uint64_t before = 0; /* the last block's continuing bytes */
    for (size_t base = 0; base < codes.length; base += BLOCK_BYTES) {
        uint64_t within = _mm512_cmplt_epu8_mask(_mm512_loadu_si512(codes.data + base),
                                                 _mm512_set1_epi8((char)continuers));
        uint64_t ends = ~within & wide_first(codes.length - base);
        uint64_t once = within << 1 | before >> (BLOCK_BYTES - 1);
        Digits digits;
        pack_digits(codes.data + base, ends, once,
                    once & (within << 2 | before >> (BLOCK_BYTES - 2)), &digits);
        before = within;
        size_t count = (size_t)__builtin_popcountll(ends);
        for (size_t i = 0; i < MIN(codes.length - base, BLOCK_BYTES); i += WIDE_NUMBERS) {
            __m512i rest = _mm512_add_epi32(
                _mm512_mullo_epi16(wide_from_bytes(digits.first + i), wide_of(continuers)),
                wide_from_bytes(digits.middle + i));
            __m512i form = _mm512_add_epi32(
                _mm512_madd_epi16(rest, wide_of(stoppers)),
                _mm512_sub_epi32(wide_from_bytes(digits.last + i), wide_of(continuers)));
            _mm512_storeu_si512(next + i, _mm512_min_epu32(form, wide_of(form_count - 1)));
        }
        next += count;
    }
    return (size_t)(next - forms);
}
#endif

size_t codes_decode(uint32_t stoppers, uint32_t form_count, Slice codes, Buffer *forms)
{
    uint32_t *room = buffer_reserve(forms, (codes.length + BLOCK_BYTES) * sizeof *room);
    size_t count = form_count ? VECTOR_BEST(decode)(stoppers, form_count, codes, room) : 0;
    forms->length += count * sizeof *room;
    return count;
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
