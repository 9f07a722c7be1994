/* Reads a title or body as words, for counting. A word is a token, except in scripts without
 * spaces, where each character is a token and a dictionary joins them into words. */
#pragma once

#include "index/query/match/matcher.h"

/* `begin` and `end` are indexes into Words.forms. A word has one piece, unless it was joined from
 * characters. */
typedef struct {
    uint32_t begin;
    uint32_t end;
    uint8_t flags; /* FormFlags of its first piece */
    bool starts_sentence;
} Word;

/* A zeroed Words is ready to use. */
typedef struct {
    Buffer forms; /* uint32_t, for each piece */
    Buffer words; /* Word */
} Words;

void words_clear(Words *words);

/* Replaces the contents with the words of `codes`, a title or body in the matcher's segment. The
 * matcher must be prepared. */
void words_read(Words *words, Matcher *matcher, Slice codes);

/* The folded text of a token's form. */
static inline Slice words_term(const Matcher *matcher, uint32_t form)
{
    uint32_t term = form_term(&matcher->forms, form);
    return term == TERM_NONE ? slice_of("") : dictionary_text(matcher->segment, term);
}

/* Appends the folded text of a word. */
void words_append_term(const Words *words, const Matcher *matcher, Word word, GString *out);

/* Like words_term for a character of a script without spaces, but a Chinese character stays as it
 * is written, and so does the vowel AM of Thai and Lao. The dictionaries need that, since they list
 * Japanese words unsimplified, and that vowel as one character. */
Slice words_character(const Matcher *matcher, uint32_t form);

/* Appends words_character for each piece of a word. */
void words_append_characters(const Words *words, const Matcher *matcher, Word word, GString *out);
