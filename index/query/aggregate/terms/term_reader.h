/* Reads stories as sequences of term ordinals, for top and trending. */
#pragma once

#include "index/query/aggregate/terms/word_list.h"
#include "index/query/match/text/words.h"

/* The words of a story. A stored row of n-grams has the whole n-gram as its one
 * word, and its count as its weight. */
typedef struct {
    const uint32_t *ordinals;
    const uint8_t *traits;
    size_t count;
    uint32_t weight;
    uint32_t title_words; /* how many of its words are the title */
} TermSequence;

/* Whether the word is one that a dictionary has made of characters. */
static inline bool traits_are_of_characters(unsigned traits)
{
    return (traits & (TRAIT_TOKEN | TRAIT_CHARACTER)) != TRAIT_TOKEN;
}

/* Holds the words of the stories that it has read, end to end. One thread uses it at a time. It is
 * ready to use when it is zeroed and has its translator. */
typedef struct {
    TermTranslator *translator;
    /* Whether only the spellings of words of characters are counted, as the caller has the rest. */
    bool spells_only_characters;
    WordList words;

    Words field;
    Buffer terms; /* a FormTerm for each piece of the field */
    StoryReader *stories;
    Buffer spelling_uses; /* a uint64_t for each of the table's spellings */
    Reservation reservation;
} TermReader;

void term_reader_clear(TermReader *reader);

/* Forgets the words that have been read. */
void term_reader_rewind(TermReader *reader);

/* Appends the words of a story of the translator's segment, and returns them. They stay in place
 * until the next call. Nothing is valid if the evaluation has failed. */
TermSequence term_reader_read(TermReader *reader, SegmentSelection *selected, uint32_t story);

/* Tells the table how often each spelling has been read. No other reader may be at work. */
void term_reader_count_spellings(TermReader *reader);
