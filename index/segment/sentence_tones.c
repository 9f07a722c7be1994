#include "index/segment/sentence_tones.h"

#include "index/tone/tone.h"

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

/* The mean of the known scores of the old sentences that share text with `span`, weighted by the
 * bytes shared. No old sentence before `first` reaches `span`. */
static int8_t mean_over(const Sentences *before, StoryTone stored, size_t first,
                        const SentenceSpan *span)
{
    int64_t sum = 0;
    int64_t bytes = 0;
    size_t end = MIN(span_count(before), stored.count);
    for (size_t i = first; i < end && span_at(before, i)->begin < span->end; i++) {
        if (stored.scores[i] == TONE_UNKNOWN)
            continue;
        int64_t shared = shared_bytes(span_at(before, i), span);
        sum += shared * stored.scores[i];
        bytes += shared;
    }
    return (int8_t)tone_mean_score(sum, bytes);
}

void sentences_carry_tones(const Sentences *before, StoryTone stored, const Sentences *after,
                           int8_t *scores)
{
    size_t first = 0;
    for (size_t i = 0; i < span_count(after); i++) {
        const SentenceSpan *span = span_at(after, i);
        while (first < span_count(before) && span_at(before, first)->end <= span->begin)
            first++;
        scores[i] = mean_over(before, stored, first, span);
    }
}
