#include "index/query/tone/tone_queue.h"

#include "index/query/parallel.h"

enum {
    SENTENCE_WORK = 5000, /* in the units of query_context_spend */
    /* A thread takes this many stories at a time. */
    TASKS_AT_ONCE = 8,
    /* A run of fewer sentences does not look whether the cache is due to be saved. */
    CHECKED_SENTENCES_MIN = 128,
};

static ToneQueue *queue_of_context(QueryContext *context)
{
    if (!context->tone_queue)
        context->tone_queue = g_new0(ToneQueue, 1);
    return context->tone_queue;
}

ToneQueue *tone_queue_of(const Matcher *matcher)
{
    QueryContext *context = matcher->context;
    ToneQueue *queue = context->tone_queue;
    uint64_t fingerprint = segment_fingerprint(matcher->segment);
    if (G_LIKELY(queue && queue->cache && queue->fingerprint == fingerprint))
        return queue;
    const ToneModel *model = query_context_tone_model(context);
    if (!model)
        return NULL;
    queue = queue_of_context(context);
    g_clear_pointer(&queue->cache, tone_cache_unref);
    queue->cache = tone_cache_open(matcher->segment, matcher->name, tone_model_identity(model));
    queue->fingerprint = fingerprint;
    return queue;
}

void tone_queue_free(ToneQueue *queue)
{
    g_clear_pointer(&queue->scorer, story_scorer_free);
    g_clear_pointer(&queue->cache, tone_cache_unref);
    buffer_clear(&queue->tasks);
    buffer_clear(&queue->mentions);
    buffer_clear(&queue->targets);
    reservation_clear(&queue->reservation);
    g_free(queue);
}

void tone_queue_empty(ToneQueue *queue)
{
    queue->tasks.length = queue->mentions.length = queue->targets.length = queue->sentences = 0;
}

static Mention *mentions_of(const ToneQueue *queue, const ToneTask *task)
{
    return BUFFER_ITEMS(&queue->mentions, Mention) + task->first_mention;
}

static void sum_mentions(const ToneQueue *queue, ToneTask *task)
{
    const Mention *mentions = mentions_of(queue, task);
    SentenceSum sum = {0};
    for (uint32_t i = 0; i < task->mention_count; i++)
        sentence_sum_add(&sum, mentions[i].sentence, mentions[i].score);
    task->score = sentence_sum_finish(&sum);
}

bool tone_queue_look_up(ToneQueue *queue, ToneTask *task)
{
    if (task->mention_count == 0)
        return tone_cache_find_story(queue->cache, task->story, &task->score);
    Mention *mentions = mentions_of(queue, task);
    bool has_all = true;
    for (Mention *mention = mentions; mention < mentions + task->mention_count; mention++) {
        mention->is_scored =
            tone_cache_find_mention(queue->cache, task->story, mention->key, &mention->score);
        has_all &= mention->is_scored;
    }
    if (has_all)
        sum_mentions(queue, task);
    return has_all;
}

/* One pass over the tasks, which several threads share. */
typedef struct {
    ToneQueue *queue;
    const Segment *segment;
} Run;

/* Returns how many sentences it scored, as score_mentions does. */
static size_t score_whole(const Run *run, StoryScorer *scorer, ToneTask *task)
{
    uint32_t count = story_scorer_open(scorer, run->segment, task->story);
    SentenceSum sum = {0};
    for (uint32_t sentence = 0; sentence < count; sentence++)
        sentence_sum_add(&sum, sentence, story_scorer_score(scorer, sentence, NULL, 0));
    task->score = sentence_sum_finish(&sum);
    if (segment_is_intact(run->segment, NULL))
        tone_cache_add_story(run->queue->cache, task->story, task->score, count);
    return count;
}

static size_t score_mentions(const Run *run, StoryScorer *scorer, ToneTask *task)
{
    const ToneSpan *targets = BUFFER_ITEMS(&run->queue->targets, ToneSpan);
    Mention *mentions = mentions_of(run->queue, task);
    story_scorer_open(scorer, run->segment, task->story);
    for (Mention *mention = mentions; mention < mentions + task->mention_count; mention++) {
        if (mention->is_scored)
            continue;
        mention->score = story_scorer_score(scorer, mention->sentence,
                                            targets + mention->first_target, mention->target_count);
        if (segment_is_intact(run->segment, NULL))
            tone_cache_add_mention(run->queue->cache, task->story, mention->key, mention->score);
    }
    sum_mentions(run->queue, task);
    return task->mention_count;
}

/* A helper takes only the scorer from a queue of its own. */
static void score_tasks(Worker *worker, size_t number, void *data)
{
    const Run *run = data;
    const ToneModel *model = query_context_tone_model(worker->context);
    if (!model)
        return;
    ToneQueue *own = queue_of_context(worker->context);
    if (!own->scorer)
        own->scorer = story_scorer_new(model);
    size_t end = MIN((number + 1) * TASKS_AT_ONCE, BUFFER_COUNT(&run->queue->tasks, ToneTask));
    for (size_t next = number * TASKS_AT_ONCE; next < end; next++) {
        ToneTask *task = &BUFFER_ITEMS(&run->queue->tasks, ToneTask)[next];
        size_t sentences =
            (task->mention_count ? score_mentions : score_whole)(run, own->scorer, task);
        if (!query_context_spend(worker->context, sentences * SENTENCE_WORK))
            return;
    }
}

/* Reads the cache's file if that is worth it. Returns true if it did, and it had every task. */
static bool load_scores(ToneQueue *queue)
{
    if (!tone_cache_load(queue->cache, queue->sentences))
        return false;
    ToneTask *tasks = BUFFER_ITEMS(&queue->tasks, ToneTask);
    size_t count = BUFFER_COUNT(&queue->tasks, ToneTask);
    size_t missing = 0;
    for (size_t i = 0; i < count; i++)
        if (!tone_queue_look_up(queue, &tasks[i]))
            tasks[missing++] = tasks[i];
    queue->tasks.length = missing * sizeof *tasks;
    return missing == 0;
}

void tone_queue_run(ToneQueue *queue, const Matcher *matcher)
{
    QueryContext *context = matcher->context;
    size_t bytes = queue->tasks.capacity + queue->mentions.capacity + queue->targets.capacity;
    if (context->failure || !query_context_reserve(context, &queue->reservation, bytes) ||
        load_scores(queue))
        return;
    Run run = {.queue = queue, .segment = matcher->segment};
    size_t count = (BUFFER_COUNT(&queue->tasks, ToneTask) + TASKS_AT_ONCE - 1) / TASKS_AT_ONCE;
    parallel_run(context, &(ParallelLoop){count, score_tasks, .data = &run});
    if (queue->sentences >= CHECKED_SENTENCES_MIN)
        tone_cache_checkpoint(queue->cache);
}
