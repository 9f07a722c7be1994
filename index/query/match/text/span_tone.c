#include "index/query/match/text/span_tone.h"

#include "base/vector.h"
#include "index/tone/tone.h"

typedef struct {
    int64_t sum;
    int64_t count;
} Mean;

static void mean_add(Mean *mean, StoryTone tone, size_t sentence)
{
    if (sentence < tone.count && tone.scores[sentence] != TONE_UNKNOWN) {
        mean->sum += tone.scores[sentence];
        mean->count++;
    }
}

/* A position in the title or the body, and the number of the sentence that the piece there is
 * in. */
typedef struct {
    const char *at;
    size_t sentence;
    uint8_t previous;
} SentenceCursor;

VECTOR_CLONES static void advance_to(const Matcher *matcher, SentenceCursor *cursor,
                                     const char *place)
{
    Slice codes = {cursor->at, (size_t)(place - cursor->at)};
    Buffer *decoded = &matcher->context->numbers;
    decoded->length = 0;
    size_t count = codes_decode(matcher->stoppers, matcher->forms.count, codes, decoded);
    const uint32_t *forms = BUFFER_ITEMS(decoded, uint32_t);
    SentenceCursor moved = {place, cursor->sentence, cursor->previous};
    for (size_t i = 0; i < count; i++) {
        uint8_t flags = form_flags(&matcher->forms, forms[i]);
        moved.sentence += form_ends_sentence(moved.previous, flags);
        moved.previous = flags;
    }
    *cursor = moved;
}

/* Adds the score of each sentence that the spans touch, once. The spans are in order. */
static void add_sentences(const Matcher *matcher, const Span *next, const Span *end, StoryTone tone,
                          Mean *mean)
{
    Span title = span_of(matcher->codes.title);
    bool has_title = title.begin < title.end;
    /* If the title and the body are one sentence each, as in most headlines, a span's field tells
     * its sentence, and the text need not be read. */
    bool must_count = tone.count > (size_t)has_title + (matcher->codes.body.length > 0);
    SentenceCursor cursor = {.at = title.begin};
    size_t first_unadded = 0;
    for (; next < end; next++) {
        if (next->begin >= title.end && cursor.at < title.end) {
            if (must_count)
                advance_to(matcher, &cursor, piece_before(matcher, title, title.end).begin);
            cursor = (SentenceCursor){.at = title.end, .sentence = cursor.sentence + 1};
        }
        if (must_count)
            advance_to(matcher, &cursor, MAX(next->begin, cursor.at));
        size_t first = cursor.sentence;
        const char *last_piece = piece_before(matcher, *next, next->end).begin;
        if (must_count && last_piece > cursor.at)
            advance_to(matcher, &cursor, last_piece);
        for (size_t sentence = MAX(first, first_unadded); sentence <= cursor.sentence; sentence++)
            mean_add(mean, tone, sentence);
        first_unadded = cursor.sentence + 1;
    }
}

int span_list_take_tone(const SpanList *list)
{
    Matcher *matcher = list->matcher;
    StoryTone tone = story_tone(matcher->segment, matcher->story);
    Mean mean = {0};
    span_list_normalise(list);
    const Span *spans = span_list_items(list);
    if (spans)
        add_sentences(matcher, spans, spans + span_list_count(list), tone, &mean);
    for (size_t sentence = 0; !spans && sentence < tone.count; sentence++)
        mean_add(&mean, tone, sentence);
    span_list_truncate(list, 0);
    query_context_spend(matcher->context, WORK_STEP + matcher->codes.body.length);
    if (mean.count == 0)
        return TONE_UNKNOWN;
    int64_t half = mean.sum < 0 ? -mean.count : mean.count;
    return (int)((2 * mean.sum + half) / (2 * mean.count));
}
