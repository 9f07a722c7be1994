#include "index/query/tone/tone_queue.h"

#include "base/threads.h"

enum {
    SENTENCE_WORK = 5000, /* in the units of query_context_spend */
    /* Starting a helper and warming its scorer cost about a quarter as much as this many. */
    SENTENCES_PER_THREAD = 128,
    THREADS_MAX = 64,
};

/* The helpers of all queries together, which leave one core to the queries' own threads. */
static atomic_uint running_helpers;

ToneQueue *tone_queue_of(const Matcher *matcher)
{
    QueryContext *context = matcher->context;
    ToneQueue *queue = context->tone_queue;
    uint64_t fingerprint = segment_fingerprint(matcher->segment);
    if (G_LIKELY(queue && queue->fingerprint == fingerprint))
        return queue;
    const ToneModel *model = query_context_tone_model(context);
    if (!model)
        return NULL;
    if (!queue) {
        queue = context->tone_queue = g_new0(ToneQueue, 1);
        queue->scorers = g_ptr_array_new_with_free_func((GDestroyNotify)story_scorer_free);
    }
    g_clear_pointer(&queue->cache, tone_cache_unref);
    queue->cache = tone_cache_open(matcher->segment, matcher->name, tone_model_identity(model));
    queue->fingerprint = fingerprint;
    return queue;
}

void tone_queue_free(ToneQueue *queue)
{
    g_ptr_array_unref(queue->scorers);
    tone_cache_unref(queue->cache);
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
    atomic_size_t next_task;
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

/* Takes tasks until none is left. Only the query's own thread has a `context`, and it ends the run
 * for all if the evaluation fails. */
static void work(Run *run, StoryScorer *scorer, QueryContext *context)
{
    size_t count = BUFFER_COUNT(&run->queue->tasks, ToneTask);
    for (size_t next; (next = atomic_fetch_add(&run->next_task, 1)) < count;) {
        ToneTask *task = &BUFFER_ITEMS(&run->queue->tasks, ToneTask)[next];
        size_t sentences = (task->mention_count ? score_mentions : score_whole)(run, scorer, task);
        if (context && !query_context_spend(context, sentences * SENTENCE_WORK))
            atomic_store(&run->next_task, count);
    }
}

typedef struct {
    Run *run;
    StoryScorer *scorer;
    pthread_t thread;
} Helper;

static void *help(void *data)
{
    Helper *helper = data;
    work(helper->run, helper->scorer, NULL);
    return NULL;
}

static StoryScorer *scorer_at(ToneQueue *queue, QueryContext *context, size_t index)
{
    if (index == queue->scorers->len)
        g_ptr_array_add(queue->scorers, story_scorer_new(context->tone_model));
    return queue->scorers->pdata[index];
}

/* A helper inherits the priority of the thread that starts it, which a pool's thread would not. */
static bool start_helper(Helper *helper, QueryContext *context, size_t index)
{
    if (atomic_fetch_add(&running_helpers, 1) + 1 < core_count()) {
        helper->scorer = scorer_at(helper->run->queue, context, index);
        if (thread_try_start(&helper->thread, "tone", help, helper, NULL))
            return true;
    }
    atomic_fetch_sub(&running_helpers, 1);
    return false;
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
    StoryScorer *own = scorer_at(queue, context, 0);
    size_t threads = MIN(queue->sentences / SENTENCES_PER_THREAD, THREADS_MAX);
    threads = context->scores_alone ? 1 : MIN(threads, BUFFER_COUNT(&queue->tasks, ToneTask));
    Helper helpers[THREADS_MAX];
    size_t started = 0;
    for (; started + 1 < threads; started++) {
        helpers[started].run = &run;
        if (!start_helper(&helpers[started], context, started + 1))
            break;
    }
    work(&run, own, context);
    for (size_t i = 0; i < started; i++)
        pthread_join(helpers[i].thread, NULL);
    atomic_fetch_sub(&running_helpers, (unsigned)started);
    if (queue->sentences >= SENTENCES_PER_THREAD)
        tone_cache_checkpoint(queue->cache);
}
