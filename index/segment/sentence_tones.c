#include "index/segment/sentence_tones.h"

#include "index/tone/tone.h"

#include <math.h>

void sentences_restart(Sentences *sentences)
{
    *sentences = (Sentences){.spans = sentences->spans};
    sentences->spans.length = 0;
}

static size_t span_count(const Sentences *sentences)
{
    return BUFFER_COUNT(&sentences->spans, SentenceSpan);
}

static SentenceSpan *span_at(const Sentences *sentences, size_t index)
{
    return &BUFFER_ITEMS(&sentences->spans, SentenceSpan)[index];
}

void sentences_add_piece(Sentences *sentences, uint8_t flags, size_t length)
{
    uint32_t begin = sentences->offset + form_implies_space(sentences->previous, flags);
    sentences->offset = begin + (uint32_t)length;
    if (!sentences->is_open)
        BUFFER_PUSH(&sentences->spans, SentenceSpan, (SentenceSpan){begin, begin});
    if (flags & FORM_TOKEN) {
        SentenceSpan *span = span_at(sentences, span_count(sentences) - 1);
        *span = (SentenceSpan){span->begin == span->end ? begin : span->begin, sentences->offset};
    }
    sentences->is_open = !form_ends_sentence(sentences->previous, flags);
    sentences->previous = flags;
}

void sentences_end_field(Sentences *sentences)
{
    sentences->is_open = false;
    sentences->previous = 0;
}

static uint32_t shared_bytes(const SentenceSpan *a, const SentenceSpan *b)
{
    uint32_t begin = MAX(a->begin, b->begin);
    uint32_t end = MIN(a->end, b->end);
    return begin < end ? end - begin : 0;
}

/* The old sentences that share text with a new one. */
typedef struct {
    size_t count;
    const SentenceSpan *last;
    int8_t mean; /* of their known scores, weighted by the bytes shared; else TONE_UNKNOWN */
} Origins;

/* No old sentence before `first` reaches `span`. */
static Origins find_origins(const Sentences *before, StoryTone stored, size_t first,
                            const SentenceSpan *span)
{
    Origins origins = {.mean = TONE_UNKNOWN};
    double sum = 0;
    double judged_bytes = 0;
    for (size_t i = first; i < span_count(before) && span_at(before, i)->begin < span->end; i++) {
        uint32_t shared = shared_bytes(span_at(before, i), span);
        if (!shared)
            continue;
        origins.count++;
        origins.last = span_at(before, i);
        if (i < stored.count && stored.scores[i] != TONE_UNKNOWN) {
            sum += (double)shared * stored.scores[i];
            judged_bytes += shared;
        }
    }
    if (judged_bytes > 0)
        origins.mean = (int8_t)lround(sum / judged_bytes);
    return origins;
}

/* Whether an old sentence's text also lies in a neighbour of the new sentence `index`. */
static bool was_split(const SentenceSpan *old, const Sentences *after, size_t index)
{
    return (index > 0 && old->begin < span_at(after, index - 1)->end) ||
           (index + 1 < span_count(after) && old->end > span_at(after, index + 1)->begin);
}

bool sentences_carry_tones(const Sentences *before, StoryTone stored, const Sentences *after,
                           int8_t *scores)
{
    bool all_unchanged = true;
    size_t first = 0;
    for (size_t i = 0; i < span_count(after); i++) {
        const SentenceSpan *span = span_at(after, i);
        if (span->begin == span->end)
            continue;
        while (first < span_count(before) && span_at(before, first)->end <= span->begin)
            first++;
        Origins origins = find_origins(before, stored, first, span);
        bool unchanged = origins.count == 1 && !was_split(origins.last, after, i);
        if (unchanged || scores[i] == TONE_UNKNOWN)
            scores[i] = origins.mean;
        all_unchanged &= unchanged;
    }
    return all_unchanged;
}
