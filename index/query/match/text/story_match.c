/* A whole query against one story: whether it matches, which words it marks, and in what tone. */
#include "base/vector.h"
#include "index/query/match/text/phrase_match.h"
#include "index/tone/tone.h"

#include <stdlib.h>

/* Marks go on query context->match_spans, above `base`. */
typedef struct {
    Matcher *matcher;
    size_t base;
    bool words_only;
} Marker;

static bool mark(Marker *marker, const QueryNode *node, bool known);

static Buffer *marks_of(const Marker *marker)
{
    return &marker->matcher->context->match_spans;
}

static Marker marker_start(Matcher *matcher, bool words_only)
{
    return (Marker){matcher, BUFFER_COUNT(&matcher->context->match_spans, Span), words_only};
}

static size_t marker_count(const Marker *marker)
{
    return BUFFER_COUNT(marks_of(marker), Span) - marker->base;
}

static Span *marker_spans(const Marker *marker)
{
    return marker_count(marker) ? BUFFER_ITEMS(marks_of(marker), Span) + marker->base : NULL;
}

static void marker_keep(const Marker *marker, size_t count)
{
    marks_of(marker)->length = (marker->base + count) * sizeof(Span);
}

static bool overlap(Span a, Span b)
{
    return a.begin < b.end && b.begin < a.end;
}

/* A NEAR may match in very many ways around one word; they take up one mark. */
static bool add_mark(Span match, void *data)
{
    Marker *marker = data;
    size_t count = marker_count(marker);
    Span *last = count ? &marker_spans(marker)[count - 1] : NULL;
    if (!last || !overlap(*last, match))
        return spans_append(match, marks_of(marker));
    *last = (Span){MIN(last->begin, match.begin), MAX(last->end, match.end)};
    return true;
}

static int compare_starts(const void *a, const void *b)
{
    const char *left = ((const Span *)a)->begin;
    const char *right = ((const Span *)b)->begin;
    return (left > right) - (left < right);
}

static void marker_tidy(Marker *marker)
{
    size_t count = marker_count(marker);
    if (count < 2)
        return;
    Span *spans = marker_spans(marker);
    qsort(spans, count, sizeof(Span), compare_starts);
    size_t last = 0;
    for (size_t i = 1; i < count; i++) {
        if (overlap(spans[last], spans[i]))
            spans[last].end = MAX(spans[last].end, spans[i].end);
        else
            spans[++last] = spans[i];
    }
    marker_keep(marker, last + 1);
}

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

/* A place in one field, and the sentence of the piece that starts there. */
typedef struct {
    const char *at;
    size_t sentence;
    uint8_t previous;
} Walk;

VECTOR_CLONES static void walk_to(const Matcher *matcher, Walk *walk, const char *place)
{
    Slice codes = {walk->at, (size_t)(place - walk->at)};
    Buffer *decoded = &matcher->context->numbers;
    decoded->length = 0;
    size_t count = codes_decode(matcher->stoppers, matcher->forms.count, codes, decoded);
    const uint32_t *forms = BUFFER_ITEMS(decoded, uint32_t);
    Walk moved = {place, walk->sentence, walk->previous};
    for (size_t i = 0; i < count; i++) {
        uint8_t flags = form_flags(&matcher->forms, forms[i]);
        moved.sentence += form_ends_sentence(moved.previous, flags);
        moved.previous = flags;
    }
    *walk = moved;
}

/* Adds the sentences that marks touch. */
static void add_marked(const Matcher *matcher, const Span *next, const Span *end, StoryTone tone,
                       Mean *mean)
{
    Span title = span_of(matcher->codes.title);
    bool has_title = title.begin < title.end;
    /* Most headlines have no more sentences than fields, and then the text need not be read. */
    bool counts = tone.count > (size_t)has_title + (matcher->codes.body.length > 0);
    Walk walk = {.at = title.begin};
    size_t unused = 0; /* the first sentence that has not been added */
    for (; next < end; next++) {
        if (next->begin >= title.end && walk.at < title.end) {
            if (counts)
                walk_to(matcher, &walk, piece_before(matcher, title, title.end).begin);
            walk = (Walk){.at = title.end, .sentence = walk.sentence + 1};
        }
        if (counts)
            walk_to(matcher, &walk, MAX(next->begin, walk.at));
        size_t first = walk.sentence;
        const char *last_piece = piece_before(matcher, *next, next->end).begin;
        if (counts && last_piece > walk.at)
            walk_to(matcher, &walk, last_piece);
        for (size_t sentence = MAX(first, unused); sentence <= walk.sentence; sentence++)
            mean_add(mean, tone, sentence);
        unused = walk.sentence + 1;
    }
}

/* The tone of the marks, which it drops. */
static int marker_finish_tone(Marker *marker)
{
    Matcher *matcher = marker->matcher;
    StoryTone tone = story_tone(matcher->segment, matcher->story);
    Mean mean = {0};
    marker_tidy(marker);
    const Span *spans = marker_spans(marker);
    if (spans)
        add_marked(matcher, spans, spans + marker_count(marker), tone, &mean);
    for (size_t sentence = 0; !spans && sentence < tone.count; sentence++)
        mean_add(&mean, tone, sentence);
    marker_keep(marker, 0);
    query_context_spend(matcher->context, WORK_STEP + matcher->codes.body.length);
    if (mean.count == 0)
        return TONE_UNKNOWN;
    int64_t half = mean.sum < 0 ? -mean.count : mean.count;
    return (int)((2 * mean.sum + half) / (2 * mean.count));
}

static bool tone_matches(Matcher *matcher, const QueryNode *node)
{
    Marker marker = marker_start(matcher, false);
    for (size_t i = 0; node->subject && i < node->subject->child_count; i++) {
        const QueryNode *child = node->subject->children[i];
        if (child->has_words && !child->has_tone)
            mark(&marker, child, false);
    }
    int tone = marker_finish_tone(&marker);
    return tone != TONE_UNKNOWN &&
           (tone > TONE_NEUTRAL_MAX) - (tone < -TONE_NEUTRAL_MAX) == node->tone_sign;
}

static bool label_matches(Matcher *matcher, const QueryNode *node)
{
    Span labels = span_of(matcher->codes.labels);
    for (Span piece = {labels.begin, labels.begin}; piece.end < labels.end;) {
        piece = piece_after(matcher, labels, piece.end);
        if (matcher_accepts(matcher, &node->atoms[0], piece_form(matcher, piece)))
            return true;
    }
    return false;
}

static bool any_child_matches(Matcher *matcher, const QueryNode *node)
{
    if (phrases_exist(matcher, node, matcher_text(matcher)))
        return true;
    for (size_t i = 0; i < node->child_count; i++)
        if (node->children[i]->kind != NODE_PHRASE && story_matches(matcher, node->children[i]))
            return true;
    return false;
}

bool story_matches(Matcher *matcher, const QueryNode *node)
{
    switch (node->kind) {
    case NODE_EVERYTHING:
        return true;
    case NODE_LABEL:
        return label_matches(matcher, node);
    case NODE_TONE:
        return tone_matches(matcher, node);
    case NODE_NOT:
        return !story_matches(matcher, node->children[0]);
    case NODE_OR:
        return any_child_matches(matcher, node);
    case NODE_AND:
        for (size_t i = 0; i < node->child_count; i++)
            if (!story_matches(matcher, node->children[i]))
                return false;
        return true;
    default:
        return spans_exist(matcher, node, matcher_text(matcher));
    }
}

/* Replaces the marks of a NEAR with those of its operands within them. */
static void narrow_to_operands(Marker *whole, const QueryNode *near)
{
    marker_tidy(whole);
    size_t count = marker_count(whole);
    for (size_t i = 0; i < count; i++) {
        for (size_t operand = 0; operand < near->child_count; operand++) {
            Marker words = marker_start(whole->matcher, true);
            spans_visit(whole->matcher, near->children[operand], marker_spans(whole)[i], add_mark,
                        &words);
        }
    }
    size_t kept = marker_count(whole) - count;
    if (kept > 0)
        memmove(marker_spans(whole), marker_spans(whole) + count, kept * sizeof(Span));
    marker_keep(whole, kept);
}

/* Adds the marks of a node if it matches, which `known` may promise, and says whether it does. */
static bool mark(Marker *marker, const QueryNode *node, bool known)
{
    Matcher *matcher = marker->matcher;
    if (!node->has_words)
        return known || story_matches(matcher, node);
    Marker own = marker_start(matcher, marker->words_only);
    if (node->kind == NODE_AND) {
        for (size_t i = 0; i < node->child_count; i++) {
            if (!mark(&own, node->children[i], known)) {
                marker_keep(&own, 0);
                return false;
            }
        }
        return true;
    }
    if (node->kind == NODE_NEAR) {
        near_visit(matcher, node, matcher_text(matcher), add_mark, &own);
        if (own.words_only)
            narrow_to_operands(&own, node);
        return marker_count(&own) > 0;
    }
    phrases_visit(matcher, node, matcher_text(matcher), add_mark, &own);
    bool matches = marker_count(&own) > 0;
    for (size_t i = 0; i < node->child_count; i++)
        if (node->children[i]->kind != NODE_PHRASE)
            matches |= mark(&own, node->children[i], false);
    return matches;
}

const Span *story_marks(Matcher *matcher, bool words_only, size_t *count)
{
    Marker marker = marker_start(matcher, words_only);
    mark(&marker, matcher->query->root, true);
    marker_tidy(&marker);
    const Span *spans = marker_spans(&marker);
    *count = marker_count(&marker);
    marker_keep(&marker, 0);
    return spans;
}

int story_query_tone(Matcher *matcher)
{
    Marker marker = marker_start(matcher, false);
    mark(&marker, matcher->query->root, true);
    return marker_finish_tone(&marker);
}
