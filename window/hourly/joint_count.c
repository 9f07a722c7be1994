#include "window/hourly/joint_count.h"

#include "base/bitmap.h"
#include "base/threads.h"
#include "index/query/parallel.h"
#include "index/query/tally_batch.h"

enum {
    /* A slice has about this many words. Every subject looks its terms up again in each slice, but
     * then finds the text in the processor's cache. */
    SLICE_WORDS = 1 << 20,
    /* A batch is scored once it has this many matches or mentions, which take about 40 MB. */
    BATCH_ITEMS_MAX = 1 << 19,
};

/* The stories of a part from `first` up to but excluding `end`. */
typedef struct {
    const DeltaPart *part;
    size_t first;
    size_t end;
} PartSlice;

/* What all threads share. */
typedef struct {
    const Counting *counting;
    Buffer slices; /* of PartSlice */
    CountAttempt *attempts;
    size_t count;
    pthread_mutex_t lock; /* Guards the counts and the failure of every attempt. */
} JointCount;

/* What an attempt has put in a batch. */
typedef struct {
    CountAttempt *attempt;
    size_t first_match;
    size_t matches;
    size_t mentions;
} BatchShare;

/* What one thread counts its slices with. */
typedef struct {
    JointCount *joint;
    Counting counting;
    TallyBatch batch;
    Buffer shares; /* of BatchShare */
    DeltaPart slice;
    TimeRange times; /* of the slice's stories */
} SliceCounter;

/* Slices are whole words of the bitmap, and none is empty. */
static void cut_part(Buffer *slices, const DeltaPart *part, size_t slice_words)
{
    const SegmentInfo *info = segment_info(part->segment);
    size_t wanted = slice_words / (info->words / info->stories + 1);
    for (size_t story = 0;
         (story = bitmap_next(part->among, story, info->stories)) < info->stories;) {
        size_t first = story - story % BITMAP_WORD_BITS;
        story = first;
        for (size_t taken = 0; taken <= wanted && story < info->stories; story += BITMAP_WORD_BITS)
            taken += (size_t)__builtin_popcountll(part->among[story / BITMAP_WORD_BITS]);
        story = MIN(story, info->stories);
        BUFFER_PUSH(slices, PartSlice, (PartSlice){part, first, story});
    }
}

/* The caller holds the lock. */
static void fail_attempt(CountAttempt *attempt, const GError *error)
{
    if (!attempt->failure)
        attempt->failure = g_error_copy(error);
    attempt->has_failed = true;
}

/* Scores the batch, adds each share to its attempt, and empties the batch. The scoring serves many
 * attempts and is bounded by BATCH_ITEMS_MAX, so none of them can cut it short. */
static void finish_batch(SliceCounter *counter)
{
    TallyBatch *batch = &counter->batch;
    QueryContext *context = counter->counting.query_context;
    const BatchShare *shares = BUFFER_ITEMS(&counter->shares, BatchShare);
    size_t count = BUFFER_COUNT(&counter->shares, BatchShare);
    g_autoptr(GError) error = NULL;
    int64_t started = g_get_monotonic_time();
    query_context_set_deadline(context, 0, NULL);
    tally_batch_score(batch, context, &error);
    int64_t taken = g_get_monotonic_time() - started;

    LOCK_GUARD(&counter->joint->lock);
    for (size_t i = 0; i < count && !error; i++) {
        const BatchShare *share = &shares[i];
        if (share->mentions)
            share->attempt->time_left -=
                taken * (int64_t)share->mentions / (int64_t)tally_batch_mentions(batch);
        counting_add_matches(&counter->counting, &counter->slice,
                             BUFFER_ITEMS(&batch->matches, StoryMatch) + share->first_match,
                             share->matches, &share->attempt->counts);
    }
    if (!error)
        segment_is_intact(counter->slice.segment, &error);
    for (size_t i = 0; i < count && error; i++)
        fail_attempt(shares[i].attempt, error);
    counter->shares.length = 0;
    tally_batch_empty(batch);
}

static bool add_to_batch(SliceCounter *counter, CountAttempt *attempt, GError **error)
{
    TallyBatch *batch = &counter->batch;
    const CountSubject *subject = attempt->subject;
    const Selection selection = {subject->query, subject->where,
                                 count_subject_narrow(subject, counter->times)};
    size_t first_match = BUFFER_COUNT(&batch->matches, StoryMatch);
    size_t first_mention = tally_batch_mentions(batch);
    if (selection.range.from < selection.range.to &&
        !tally_batch_add(batch, counter->counting.query_context, counter->slice.segment,
                         delta_part_among(&counter->slice), &selection, error))
        return false;
    size_t matches = BUFFER_COUNT(&batch->matches, StoryMatch) - first_match;
    if (matches)
        BUFFER_PUSH(&counter->shares, BatchShare,
                    (BatchShare){attempt, first_match, matches,
                                 tally_batch_mentions(batch) - first_mention});
    return true;
}

static bool add_totals(SliceCounter *counter, CountAttempt *attempt, GError **error)
{
    g_auto(HourSeries) totals = {0};
    if (!counting_add(&counter->counting, attempt->subject, &counter->slice, &totals, error))
        return false;
    LOCK_GUARD(&counter->joint->lock);
    hours_add(&attempt->counts, &totals, 0);
    return true;
}

/* `now` is the time at which it is called, and it returns the time at which it ends. */
static int64_t count_attempt(SliceCounter *counter, CountAttempt *attempt, int64_t now)
{
    g_autoptr(GError) error = NULL;
    query_context_set_deadline(counter->counting.query_context, now + attempt->time_left,
                               attempt->cancelled);
    if (!(attempt->subject->query ? add_to_batch : add_totals)(counter, attempt, &error)) {
        LOCK_GUARD(&counter->joint->lock);
        fail_attempt(attempt, error);
    }
    int64_t ended = g_get_monotonic_time();
    attempt->time_left -= ended - now;
    return ended;
}

static SliceCounter *counter_of(Worker *worker, JointCount *joint)
{
    if (!worker->state) {
        SliceCounter *counter = worker->state = g_new0(SliceCounter, 1);
        counter->joint = joint;
        counter->counting = (Counting){.query_context = worker->context,
                                       .everything = query_ref(joint->counting->everything)};
    }
    return worker->state;
}

static void free_counter(Worker *worker, G_GNUC_UNUSED void *data)
{
    SliceCounter *counter = worker->state;
    counting_clear(&counter->counting);
    tally_batch_clear(&counter->batch);
    buffer_clear(&counter->shares);
    g_free(counter);
}

static bool is_full(const TallyBatch *batch)
{
    return MAX(BUFFER_COUNT(&batch->matches, StoryMatch), tally_batch_mentions(batch)) >=
           BATCH_ITEMS_MAX;
}

/* A damaged segment gets every time, so that each subject reads it and fails. */
static TimeRange times_of(PartSlice slice)
{
    const Segment *segment = slice.part->segment;
    TimeRange times = {segment_time(segment, (uint32_t)slice.first),
                       segment_time(segment, (uint32_t)slice.end - 1) + 1};
    return segment_is_intact(segment, NULL) ? times : TIME_RANGE_ALL;
}

static void count_slice(Worker *worker, size_t number, void *data)
{
    JointCount *joint = data;
    SliceCounter *counter = counter_of(worker, joint);
    PartSlice slice = BUFFER_ITEMS(&joint->slices, PartSlice)[number];
    counter->slice = delta_part_slice(slice.part, slice.first, slice.end);
    counter->times = times_of(slice);
    int64_t now = g_get_monotonic_time();
    for (size_t i = 0; i < joint->count; i++) {
        if (!joint->attempts[i].has_failed)
            now = count_attempt(counter, &joint->attempts[i], now);
        if (is_full(&counter->batch)) {
            finish_batch(counter);
            now = g_get_monotonic_time();
        }
    }
    finish_batch(counter);
    g_free(counter->slice.among);
}

void joint_count(Counting *counting, const GArray *delta, CountAttempt *attempts, size_t count)
{
    QueryContext *context = counting->query_context;
    JointCount joint = {counting, {0}, attempts, count, PTHREAD_MUTEX_INITIALIZER};
    for (guint i = 0; count && i < delta->len; i++)
        cut_part(&joint.slices, &g_array_index(delta, DeltaPart, i),
                 parallel_task_size(context, SLICE_WORDS));
    const ParallelLoop loop = {BUFFER_COUNT(&joint.slices, PartSlice), count_slice, free_counter,
                               &joint};
    /* A failure stays with its attempt, so the loop itself has none. */
    parallel_run_calls(context, &loop, NULL);
    query_context_set_deadline(context, 0, NULL);
    buffer_clear(&joint.slices);
    pthread_mutex_destroy(&joint.lock);
}
