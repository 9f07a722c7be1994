/* Recognises copies of a story by their titles. Two titles have the same key if they have the same
 * terms in the same order, so case, punctuation, markup and a trailing source name do not count. */
#pragma once

#include "index/query/match/matcher.h"

/* The key of a title that has no words. Such a story is never a copy. */
#define TITLE_KEY_NONE 0

/* Computes keys in one segment. Its memory is in the query context's form tables. */
typedef struct {
    const Matcher *matcher;
    uint64_t *term_hashes; /* indexed by form; 0 until the form is looked up, and 1 for a gap */
} TitleKeys;

TitleKeys title_keys_of(Matcher *matcher);

/* Returns a hash that is the same in every segment. `title` is from story_codes. */
uint64_t title_key(const TitleKeys *keys, Slice title);
