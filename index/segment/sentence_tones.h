/* Carries a story's kept scores (story_kept_tone) over to the sentences that a new analyser finds
 * in the same text. A sentence that was split or joined gets the mean of the old scores of its
 * text. */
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

/* Fills in `scores`, which has a place for each sentence of `after`. */
void sentences_carry_tones(const Sentences *before, StoryTone stored, const Sentences *after,
                           int8_t *scores);
