/* Text is cut into pieces that join up to give it back exactly:
 *
 *     text     Tesla’s  plant,  上海
 *     pieces   Tesla ’ s plant ,␣ 上 海
 *
 * A piece is a token or the gap between two. A lone space between two spaced words is implied and
 * is no piece. A form is a distinct spelling of a piece. A term is a token's folded form: `Tesla`
 * and `TESLA` are two forms of the term `tesla`. HTML tags, `[+123 chars]` and a title's trailing
 * source name are part of a gap, but an inline tag within a word is part of that word's form. An
 * entity counts as the character it stands for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    FORM_WORD = 1 << 0,         /* letters and digits of a script that is written with spaces */
    FORM_CHARACTER = 1 << 1,    /* one character of Chinese, Japanese, Korean, Thai and the like */
    FORM_EMOJI = 1 << 2,        /* one pictograph or flag */
    FORM_LABEL = 1 << 3,        /* a source or tag, which is not in the text (analyser.h) */
    FORM_STOP = 1 << 4,         /* a gap that ends a sentence */
    FORM_PERIOD = 1 << 5,       /* a FORM_STOP that is void after an abbreviation */
    FORM_ABBREVIATION = 1 << 6, /* a word such as `Mr`, `Inc` or an initial */
    FORM_SEAM = 1 << 6,         /* on a gap, the same bit says that it holds a TEXT_SEAM */
    FORM_ESCAPED = 1 << 7,      /* JSON must escape one of its bytes */
} FormFlags;

enum {
    FORM_TOKEN = FORM_WORD | FORM_CHARACTER | FORM_EMOJI
};

/* Whether the piece with `flags` is the last of its sentence. `previous` is 0 for a field's first
 * piece. A field's last piece always ends a sentence too, and an empty field has none. */
static inline bool form_ends_sentence(uint8_t previous, uint8_t flags)
{
    /* FORM_ABBREVIATION is the bit above FORM_PERIOD, which is the bit above FORM_STOP. */
    unsigned abbreviated = (unsigned)previous >> 2 & (unsigned)flags >> 1;
    return flags & ~abbreviated & FORM_STOP;
}

static inline bool form_is_seam(uint8_t flags)
{
    return (flags & (FORM_SEAM | FORM_WORD)) == FORM_SEAM;
}

/* Whether a space stands between two neighbouring pieces. */
static inline bool form_implies_space(uint8_t previous, uint8_t flags)
{
    return (previous & flags & FORM_WORD) != 0;
}
