/* A title or body as the words that people count: tokens, except that in scripts without spaces the
 * dictionary joins characters into words. */
#pragma once

#include "index/query/match/matcher.h"

/* Indexes of Words.forms. Only a word of several characters has more than one piece. */
typedef struct {
    uint32_t begin;
    uint32_t end;
    uint8_t flags; /* FormFlags of its first piece */
    bool starts_sentence;
} Word;

/* Zero it to begin. */
typedef struct {
    Buffer forms; /* uint32_t, for each piece */
    Buffer words; /* Word */
} Words;

void words_clear(Words *words);

/* Replaces the contents with a field of a prepared matcher's segment. */
void words_read(Words *words, Matcher *matcher, Slice codes);

/* The folded text of a token's form. */
static inline Slice words_term(const Matcher *matcher, uint32_t form)
{
    uint32_t term = form_term(&matcher->forms, form);
    return term == TERM_NONE ? slice_of("") : dictionary_text(matcher->segment, term);
}

/* Appends the folded text of a word. */
void words_append_term(const Words *words, const Matcher *matcher, Word word, GString *out);
