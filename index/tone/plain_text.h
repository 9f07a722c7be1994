/* A text outside any segment, cut into pieces and sentences as a story's title would be. */
#pragma once

#include "index/tone/tone.h"

/* Each piece is a form of its own, numbered by its position. The text must outlive this. */
typedef struct {
    ToneStory story;
    GArray *spellings; /* Slice */
    uint8_t *flags;    /* FormFlags */
    Buffer ends;       /* uint32_t: the index past each sentence */
    size_t sentence_count;
} PlainText;

PlainText plain_text_read(Slice text);
void plain_text_clear(PlainText *plain);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlainText, plain_text_clear)

static inline Slice plain_text_spelling(const PlainText *plain, size_t piece)
{
    return g_array_index(plain->spellings, Slice, piece);
}

ToneSpan plain_text_sentence(const PlainText *plain, size_t index);

/* The pieces that a part of the text touches. */
ToneSpan plain_text_span(const PlainText *plain, Slice part);
