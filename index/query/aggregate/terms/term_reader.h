/* Reads the hits of a segment as sequences of term ordinals, for top and trending. */
#pragma once

#include "index/query/aggregate/terms/term_ordinals.h"
#include "index/query/match/segment_selection.h"

/* What ties a word to the one before it, so that both may be in one phrase. */
typedef enum {
    LINK_NONE,
    LINK_PLAIN, /* nothing stands between them, or a space unless both are of unspaced scripts */
    LINK_HYPHEN,
} WordLink;

typedef struct {
    uint32_t ordinal;
    uint8_t kind; /* a WordKind */
    bool starts_sentence;
    uint8_t link; /* a WordLink */
    bool has_capital;
} TermOccurrence;

/* The words of a story or of a sentence. A stored row of n-grams has the whole n-gram as its one
 * word, and its count as its weight. */
typedef struct {
    const TermOccurrence *words;
    size_t count;
    uint32_t weight;
    uint32_t title_words; /* of a story: how many of its words are the title */
} TermSequence;

/* The sequence is valid during the call. */
typedef void (*TermSequenceVisitor)(TermSequence story, void *data);

/* Visits each hit, oldest first, and adds its new words to `terms`. */
void term_reader_visit(SegmentSelection *selected, TermOrdinals *terms, TermSequenceVisitor visit,
                       void *data);

/* Visits each hit, and leaves `terms` as it is. A word that it lacks is given term_fingerprint in
 * place of an ordinal, and the kind WORD_FUNCTION. With NULL for `terms`, every word is. */
void term_reader_visit_known(SegmentSelection *selected, const TermOrdinals *terms,
                             TermSequenceVisitor visit, void *data);

/* This bit is set in every fingerprint and in no ordinal. */
#define TERM_FINGERPRINT_BIT (UINT32_C(1) << 31)

/* A hash of a folded word. */
uint32_t term_fingerprint(Slice text);

/* Takes the first sentence off `rest`, which is not empty. */
static inline TermSequence term_sequence_take_sentence(TermSequence *rest)
{
    TermSequence sentence = {rest->words, 1, rest->weight, 0};
    while (sentence.count < rest->count && !rest->words[sentence.count].starts_sentence)
        sentence.count++;
    rest->words += sentence.count;
    rest->count -= sentence.count;
    return sentence;
}
