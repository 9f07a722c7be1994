/* Translates one segment's forms to the ordinals of a table of words, each when it is first needed.
 * The readers of several threads may share a translator. */
#pragma once

#include "index/query/aggregate/terms/term_ordinals.h"
#include "index/query/match/segment_selection.h"

/* What ties a word to the one before it, so that both may be in one phrase. */
typedef enum {
    LINK_NONE,
    LINK_PLAIN, /* nothing stands between them, or a space unless both are of unspaced scripts */
    LINK_HYPHEN,
} WordLink;

/* The bits of a word's traits. */
enum {
    TRAIT_LINK = 3, /* these two bits hold a WordLink */
    TRAIT_CONTENT = 1 << 2,
    TRAIT_CAPITAL = 1 << 3,
    TRAIT_ABBREVIATION = 1 << 4,
    TRAIT_CHARACTER = 1 << 5,
    TRAIT_KNOWN = 1 << 6,
    TRAIT_TOKEN = 1 << 7,
    /* A gap has its FORM_STOP and FORM_PERIOD in two bits that only words need. */
    TRAIT_STOP = TRAIT_CONTENT,
    TRAIT_PERIOD = TRAIT_CAPITAL,
};

/* What a form stands for, in one number so that threads can share it without a lock. It is 0 until
 * the form has been looked up. A token has LINK_PLAIN, and a gap the link that it makes.
 *
 *     | one more than the number of its spelling, or 0 (24 bits) | traits (8) | ordinal (32) | */
typedef uint64_t FormTerm;

enum {
    FORM_TERM_TRAITS_SHIFT = 32,
    FORM_TERM_SPELLING_SHIFT = 40,
};

/* A word that a fixed table lacks has a hash of its text in place of an ordinal. This bit is set in
 * every such hash and in no ordinal. */
#define TERM_UNKNOWN_BIT (UINT32_C(1) << 31)

static inline FormTerm form_term_of_traits(unsigned traits)
{
    return (FormTerm)traits << FORM_TERM_TRAITS_SHIFT;
}

static inline uint8_t form_term_traits(FormTerm term)
{
    return (uint8_t)(term >> FORM_TERM_TRAITS_SHIFT);
}

typedef struct {
    TermOrdinals *terms;
    bool adds_words; /* otherwise the table stays as it is */
    /* Guards `terms` while words are added. Whoever else uses the table meanwhile must hold it. */
    pthread_mutex_t lock;
    uint64_t fingerprint; /* of the segment */
    uint32_t block;       /* how many forms are looked up together */
    Buffer forms;         /* an _Atomic FormTerm for each */
    Reservation reservation;
} TermTranslator;

void term_translator_init(TermTranslator *translator, TermOrdinals *terms, bool adds_words);
void term_translator_clear(TermTranslator *translator);

/* Turns to the selection's segment, while no reader is at work. If much of the segment is selected,
 * the table may also get words that no hit has. Returns false if the evaluation has failed. */
bool term_translator_open(TermTranslator *translator, const SegmentSelection *selected);

/* The matcher must be prepared. After a failure, the result may be 0. */
FormTerm term_translator_form(TermTranslator *translator, const Matcher *matcher, uint32_t form);

/* Translates a word that is no single form. `written` is its spelling. `folded` may lie in the
 * context's `text`. */
FormTerm term_translator_text(TermTranslator *translator, Slice folded, Slice written,
                              QueryContext *context);

/* Likewise for a run of characters, whose spelling is shown as it is. */
FormTerm term_translator_characters(TermTranslator *translator, Slice folded, Slice written,
                                    QueryContext *context);
