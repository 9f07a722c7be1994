/* Carries a story's tone scores over to the sentences that a new analyser finds in the same text.
 *
 * A stored score may come from a lexicon that is no longer at hand, so it is kept wherever the
 * sentence is still the same. A sentence that was split or joined is scored by the built-in model.
 * If that cannot judge it, it gets the mean of the old scores of its text. */
#pragma once

#include "base/buffer.h"
#include "index/segment/story.h"

/* The sentences of one story, found piece by piece. Zero it to begin. */
typedef struct {
    Buffer spans;     /* SentenceSpan */
    uint32_t offset;  /* bytes of text so far */
    uint8_t previous; /* the FormFlags of the field's last piece */
    bool is_open;     /* the last span may still grow */
} Sentences;

/* The bytes from a sentence's first token to the end of its last. The gaps around them are left
 * out, because a sentence is the same whichever side of its bound a tag or a space falls on. */
typedef struct {
    uint32_t begin;
    uint32_t end;
} SentenceSpan;

/* Starts on another story, and keeps the memory. */
void sentences_restart(Sentences *sentences);
void sentences_add_piece(Sentences *sentences, uint8_t flags, size_t length);
void sentences_end_field(Sentences *sentences);

/* `scores` has a place for each sentence of `after`. Fills in the stored score of each that is
 * unchanged, and returns whether all are. Each of the others keeps the score that it has in
 * `scores`, unless that is TONE_UNKNOWN. */
bool sentences_carry_tones(const Sentences *before, StoryTone stored, const Sentences *after,
                           int8_t *scores);
