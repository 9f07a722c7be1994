#include "index/query/tally_batch.h"

#include "base/sort.h"
#include "index/query/match/segment_selection.h"
#include "index/query/tone/tone_queue.h"

enum {
    MENTION_WORK = 1000, /* in the units of query_context_spend, with its share of a sentence */
    /* With more mentions than this for each sentence, the scores would overflow the tone cache, and
     * storing them would take nearly as long as scoring them. */
    CACHED_MENTIONS_PER_SENTENCE = 3,
    /* Mentions are scored in another order than they are stored in, so they are fetched early. */
    PREFETCH_DISTANCE = 8,
    STORY_SHIFT = 32, /* a sort key holds the story above the sentence */
};

/* Those of one match are neighbours. `first_target` indexes the batch's targets. */
typedef struct {
    Mention mention;
    uint32_t match;
    uint32_t story;
} BatchMention;

void tally_batch_clear(TallyBatch *batch)
{
    buffer_clear(&batch->matches);
    buffer_clear(&batch->mentions);
    buffer_clear(&batch->targets);
    buffer_clear(&batch->order);
    buffer_clear(&batch->spare);
}

void tally_batch_empty(TallyBatch *batch)
{
    batch->matches.length = batch->mentions.length = batch->targets.length = 0;
}

size_t tally_batch_mentions(const TallyBatch *batch)
{
    return BUFFER_COUNT(&batch->mentions, BatchMention);
}

/* Copies the mentions of the queue's only task, for the match that is added next. */
static void take_mentions(TallyBatch *batch, const ToneQueue *queue, uint32_t story)
{
    uint32_t match = (uint32_t)BUFFER_COUNT(&batch->matches, StoryMatch);
    for (size_t i = 0; i < BUFFER_COUNT(&queue->mentions, Mention); i++) {
        BatchMention taken = {BUFFER_ITEMS(&queue->mentions, Mention)[i], match, story};
        taken.mention.first_target += (uint32_t)BUFFER_COUNT(&batch->targets, ToneSpan);
        BUFFER_PUSH(&batch->mentions, BatchMention, taken);
    }
    buffer_append(&batch->targets, queue->targets.data, queue->targets.length);
}

static void add_hit(TallyBatch *batch, SegmentSelection *selected, ToneQueue *queue, uint32_t story)
{
    queue->defers = true;
    int tone = segment_selection_tone(selected, story);
    queue->defers = false;
    bool needs_whole_story = queue->tasks.length && !queue->mentions.length;
    take_mentions(batch, queue, story);
    tone_queue_empty(queue);
    if (needs_whole_story)
        tone = segment_selection_tone(selected, story);
    BUFFER_PUSH(&batch->matches, StoryMatch, (StoryMatch){story, 1, tone});
}

static bool add_hits(TallyBatch *batch, QueryContext *context, const SegmentRequest *request,
                     const Selection *selection, GError **error)
{
    SegmentSelection selected;
    bool has_hits =
        segment_selection_open(&selected, context, &context->segment_arena, request, selection) &&
        selected.hits.bound > 0;
    ToneQueue *queue = has_hits ? tone_queue_of(&selected.matcher) : NULL;
    if (queue) {
        batch->text = selected.matcher.segment;
        tone_cache_load(queue->cache, tally_batch_mentions(batch) + selected.hits.bound);
        FOR_EACH_STORY (&selected, selected.hits, story)
            add_hit(batch, &selected, queue, story);
        query_context_check_segment(context, request->segment);
    }
    return query_context_finish(context, error);
}

/* A query that tests tone needs its scores at once, and one without words has no mentions. */
static bool can_wait_for_scores(const Query *query)
{
    return query->corpus != CORPUS_NGRAMS && query->root->has_words && !query_has_tone(query);
}

bool tally_batch_add(TallyBatch *batch, QueryContext *context, const Segment *segment,
                     const uint64_t *among, const Selection *selection, GError **error)
{
    const TallyBatch before = *batch;
    const SegmentRequest request = {.segment = segment, .among = among, .mode = SELECT_HITS};
    if (can_wait_for_scores(selection->query)
            ? add_hits(batch, context, &request, selection, error)
            : tally_stories(context, segment, among, selection, &batch->matches, error))
        return true;
    batch->matches.length = before.matches.length;
    batch->mentions.length = before.mentions.length;
    batch->targets.length = before.targets.length;
    return false;
}

/* Lists the mentions that the cache lacked by story and sentence, and returns how many different
 * sentences they are in. */
static size_t sort_by_sentence(TallyBatch *batch)
{
    batch->order.length = 0;
    for (uint32_t i = 0; i < tally_batch_mentions(batch); i++) {
        const BatchMention *item = &BUFFER_ITEMS(&batch->mentions, BatchMention)[i];
        uint64_t key = (uint64_t)item->story << STORY_SHIFT | item->mention.sentence;
        if (!item->mention.is_scored)
            BUFFER_PUSH(&batch->order, SortEntry, (SortEntry){key, i});
    }
    sort_entries(&batch->order, &batch->spare);
    const SortEntry *order = BUFFER_ITEMS(&batch->order, SortEntry);
    size_t sentences = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&batch->order, SortEntry); i++)
        sentences += i == 0 || order[i].key != order[i - 1].key;
    return sentences;
}

static void score_in_order(TallyBatch *batch, QueryContext *context, StoryScorer *scorer)
{
    BatchMention *mentions = BUFFER_ITEMS(&batch->mentions, BatchMention);
    const ToneSpan *targets = BUFFER_ITEMS(&batch->targets, ToneSpan);
    const SortEntry *order = BUFFER_ITEMS(&batch->order, SortEntry);
    size_t count = BUFFER_COUNT(&batch->order, SortEntry);
    for (size_t i = 0; i < count && query_context_spend(context, MENTION_WORK); i++) {
        if (i + PREFETCH_DISTANCE < count) {
            const Mention *sooner = &mentions[order[i + PREFETCH_DISTANCE / 2].item].mention;
            __builtin_prefetch(&mentions[order[i + PREFETCH_DISTANCE].item]);
            __builtin_prefetch(targets + sooner->first_target);
        }
        BatchMention *item = &mentions[order[i].item];
        if (i == 0 || item->story != order[i - 1].key >> STORY_SHIFT)
            story_scorer_open(scorer, batch->text, item->story);
        Mention *mention = &item->mention;
        mention->score = story_scorer_score(scorer, mention->sentence,
                                            targets + mention->first_target, mention->target_count);
    }
}

static void cache_scores(const TallyBatch *batch, ToneCache *cache)
{
    for (size_t i = 0; i < BUFFER_COUNT(&batch->order, SortEntry); i++) {
        uint32_t index = BUFFER_ITEMS(&batch->order, SortEntry)[i].item;
        const BatchMention *item = &BUFFER_ITEMS(&batch->mentions, BatchMention)[index];
        tone_cache_add_mention(cache, item->story, item->mention.key, item->mention.score);
    }
}

static void set_tones(TallyBatch *batch)
{
    const BatchMention *item = BUFFER_ITEMS(&batch->mentions, BatchMention);
    const BatchMention *end = item + tally_batch_mentions(batch);
    while (item < end) {
        uint32_t match = item->match;
        SentenceSum sum = {0};
        for (; item < end && item->match == match; item++)
            sentence_sum_add(&sum, item->mention.sentence, item->mention.score);
        BUFFER_ITEMS(&batch->matches, StoryMatch)[match].tone = sentence_sum_finish(&sum).tone;
    }
}

bool tally_batch_score(TallyBatch *batch, QueryContext *context, GError **error)
{
    if (tally_batch_mentions(batch) == 0)
        return true;
    ToneQueue *queue = context->tone_queue;
    if (!queue->scorer)
        queue->scorer = story_scorer_new(query_context_tone_model(context));
    size_t sentences = sort_by_sentence(batch);
    score_in_order(batch, context, queue->scorer);
    if (query_context_check_segment(context, batch->text)) {
        set_tones(batch);
        if (BUFFER_COUNT(&batch->order, SortEntry) <= sentences * CACHED_MENTIONS_PER_SENTENCE)
            cache_scores(batch, queue->cache);
    }
    return query_context_finish(context, error);
}
