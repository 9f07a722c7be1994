#include "index/query/tone/match_tone.h"

#include "base/vector.h"
#include "index/query/tone/tone_queue.h"

#include <xxhash.h>

enum {
    WORDS_PER_SENTENCE = 20, /* in ordinary news */
    /* A batch ends at this many sentences, which take some 20 ms on one core. */
    BATCH_SENTENCES = 4096,
    /* The tones of fewer stories are found from their sentences in some 50 microseconds. */
    CACHED_TONES_MIN = 128,
};

static const StoryScore NO_SCORE = {TONE_UNKNOWN, 0};

/* A position in the title or the body. */
typedef struct {
    const char *at;
    uint32_t piece;    /* the number of the piece there, counted from the title's first */
    uint32_t sentence; /* the number of that piece's sentence */
    uint8_t previous;  /* the flags of the piece before it in its field */
} Cursor;

VECTOR_CLONES static void advance_to(const Matcher *matcher, Cursor *cursor, const char *place)
{
    Slice codes = {cursor->at, (size_t)(place - cursor->at)};
    Buffer *decoded = &matcher->context->numbers;
    decoded->length = 0;
    size_t count = codes_decode(matcher->stoppers, matcher->forms.count, codes, decoded);
    const uint32_t *forms = BUFFER_ITEMS(decoded, uint32_t);
    Cursor moved = {place, cursor->piece + (uint32_t)count, cursor->sentence, cursor->previous};
    for (size_t i = 0; i < count; i++) {
        uint8_t flags = form_flags(&matcher->forms, forms[i]);
        moved.sentence += form_ends_sentence(moved.previous, flags);
        moved.previous = flags;
    }
    *cursor = moved;
}

/* The title's last piece ends a sentence, whatever it is. */
static void leave_title(const Matcher *matcher, Cursor *cursor, Span title)
{
    const char *last_piece = piece_before(matcher, title, title.end).begin;
    advance_to(matcher, cursor, MAX(last_piece, cursor->at));
    *cursor = (Cursor){title.end, cursor->piece + 1, cursor->sentence + 1, 0};
}

static void add_target(ToneQueue *queue, ToneTask *task, uint32_t sentence, ToneSpan target)
{
    size_t next = task->first_mention + task->mention_count;
    if (!task->mention_count ||
        BUFFER_ITEMS(&queue->mentions, Mention)[next - 1].sentence != sentence) {
        uint32_t first_target = (uint32_t)BUFFER_COUNT(&queue->targets, ToneSpan);
        BUFFER_PUSH(&queue->mentions, Mention,
                    (Mention){.sentence = sentence, .first_target = first_target});
        task->mention_count++;
        next++;
    }
    BUFFER_ITEMS(&queue->mentions, Mention)[next - 1].target_count++;
    BUFFER_PUSH(&queue->targets, ToneSpan, target);
}

/* Adds a target for each sentence that the span touches. The cursor moves from the span's first
 * piece to its last. */
static void add_span(const Matcher *matcher, ToneQueue *queue, ToneTask *task, Cursor *cursor,
                     Span span)
{
    uint32_t begin = cursor->piece;
    for (;;) {
        Span piece = piece_after(matcher, span, cursor->at);
        uint8_t flags = piece_flags(matcher, piece);
        bool ends_sentence = form_ends_sentence(cursor->previous, flags);
        if (ends_sentence || piece.end >= span.end) {
            add_target(queue, task, cursor->sentence, (ToneSpan){begin, cursor->piece + 1});
            begin = cursor->piece + 1;
        }
        if (piece.end >= span.end)
            return;
        *cursor = (Cursor){piece.end, cursor->piece + 1, cursor->sentence + ends_sentence, flags};
    }
}

/* Gives the task a mention for each sentence that the spans touch. They are in order. */
static void find_mentions(const Matcher *matcher, ToneQueue *queue, ToneTask *task,
                          const Span *spans, size_t count)
{
    Span title = span_of(matcher->codes.title);
    Cursor cursor = {.at = title.begin};
    for (const Span *span = spans; span < spans + count; span++) {
        if (span->begin >= title.end && cursor.at < title.end)
            leave_title(matcher, &cursor, title);
        if (span->begin > cursor.at)
            advance_to(matcher, &cursor, span->begin);
        add_span(matcher, queue, task, &cursor, *span);
    }
    for (uint32_t i = 0; i < task->mention_count; i++) {
        Mention *mention = &BUFFER_ITEMS(&queue->mentions, Mention)[task->first_mention + i];
        mention->key = XXH3_64bits(BUFFER_ITEMS(&queue->targets, ToneSpan) + mention->first_target,
                                   mention->target_count * sizeof(ToneSpan));
    }
    query_context_spend(matcher->context, WORK_STEP + (size_t)(cursor.at - title.begin));
}

/* Gives the model a task that the cache lacks. */
static StoryScore score_or_defer(const Matcher *matcher, ToneQueue *queue, ToneTask task)
{
    task.score = NO_SCORE;
    BUFFER_PUSH(&queue->tasks, ToneTask, task);
    queue->sentences +=
        task.mention_count ?: story_words(matcher->segment, task.story) / WORDS_PER_SENTENCE + 1;
    if (queue->defers)
        return NO_SCORE;
    tone_queue_run(queue, matcher);
    StoryScore score = BUFFER_ITEMS(&queue->tasks, ToneTask)->score;
    tone_queue_empty(queue);
    return score;
}

StoryScore whole_story_tone(Matcher *matcher, uint32_t story)
{
    ToneQueue *queue = tone_queue_of(matcher);
    ToneTask task = {.story = story};
    if (!queue)
        return NO_SCORE;
    return tone_queue_look_up(queue, &task) ? task.score : score_or_defer(matcher, queue, task);
}

static StoryScore tone_of_spans(Matcher *matcher, const Span *spans, size_t count)
{
    ToneQueue *queue = tone_queue_of(matcher);
    if (!queue)
        return NO_SCORE;
    size_t targets_before = queue->targets.length;
    ToneTask task = {.story = matcher->story,
                     .first_mention = (uint32_t)BUFFER_COUNT(&queue->mentions, Mention)};
    find_mentions(matcher, queue, &task, spans, count);
    if (!tone_queue_look_up(queue, &task))
        return score_or_defer(matcher, queue, task);
    queue->mentions.length = task.first_mention * sizeof(Mention);
    queue->targets.length = targets_before;
    return task.score;
}

StoryScore span_list_take_tone(const SpanList *list)
{
    span_list_normalise(list);
    const Span *spans = span_list_items(list);
    StoryScore score = spans ? tone_of_spans(list->matcher, spans, span_list_count(list))
                             : whole_story_tone(list->matcher, list->matcher->story);
    span_list_truncate(list, 0);
    return score;
}

void tone_evaluate_stories(Matcher *matcher, const uint32_t *stories, size_t count,
                           ToneEvaluator evaluate, const void *data, int8_t *results)
{
    QueryContext *context = matcher->context;
    memset(results, 0, count);
    ToneQueue *queue = count ? tone_queue_of(matcher) : NULL;
    /* Reading the file only at the first miss would have a whole batch evaluated twice. */
    if (queue)
        tone_cache_load(queue->cache, count);
    for (size_t next = 0; queue && next < count && !context->failure;) {
        uint32_t deferred[BATCH_SENTENCES];
        size_t deferred_count = 0;
        queue->defers = true;
        for (; next < count && queue->sentences < BATCH_SENTENCES &&
               query_context_spend(context, WORK_STEP);
             next++) {
            size_t queued = queue->tasks.length;
            results[next] = evaluate(matcher, stories[next], data);
            if (queue->tasks.length > queued)
                deferred[deferred_count++] = (uint32_t)next;
        }
        queue->defers = false;
        if (deferred_count)
            tone_queue_run(queue, matcher);
        tone_queue_empty(queue);
        for (size_t i = 0; i < deferred_count && !context->failure; i++)
            results[deferred[i]] = evaluate(matcher, stories[deferred[i]], data);
    }
}

/* Another release may match the same text differently. */
static uint64_t key_of_query(const Query *query)
{
    const char *text = query_text(query);
    return XXH3_64bits_withSeed(text, strlen(text),
                                XXH3_64bits(TIDINGS_VERSION, strlen(TIDINGS_VERSION)));
}

void tone_of_query_in_stories(Matcher *matcher, const uint32_t *stories, size_t count,
                              ToneEvaluator evaluate, int8_t *tones)
{
    bool is_cached = count >= CACHED_TONES_MIN && matcher->query->root->has_words &&
                     matcher->query->corpus != CORPUS_NGRAMS;
    const ToneQueue *queue = is_cached ? tone_queue_of(matcher) : NULL;
    if (!queue) {
        tone_evaluate_stories(matcher, stories, count, evaluate, NULL, tones);
        return;
    }
    uint64_t key = key_of_query(matcher->query);
    g_autofree uint32_t *places = g_new(uint32_t, count);
    tone_cache_load(queue->cache, count);
    size_t missing = tone_cache_find_tones(queue->cache, key, stories, count, tones, places);
    query_context_spend(matcher->context, count * WORK_STEP);
    if (missing == 0)
        return;
    g_autofree uint32_t *unknown = g_new(uint32_t, missing);
    g_autofree int8_t *found = g_new(int8_t, missing);
    for (size_t i = 0; i < missing; i++)
        unknown[i] = stories[places[i]];
    tone_evaluate_stories(matcher, unknown, missing, evaluate, NULL, found);
    for (size_t i = 0; i < missing; i++)
        tones[places[i]] = found[i];
    if (query_context_check_segment(matcher->context, matcher->segment))
        tone_cache_add_tones(queue->cache, key, unknown, missing, found);
}
