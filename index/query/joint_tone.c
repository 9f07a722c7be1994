#include "index/query/joint_tone.h"

#include "base/bitmap.h"
#include "base/threads.h"
#include "index/query/parallel.h"
#include "index/query/support/context_internal.h"
#include "index/query/tally_batch.h"

enum {
    /* Every query looks its terms up again in each slice, so a slice has about this many words. */
    SLICE_WORDS = 1 << 20,
    /* A batch is scored once it has this many matches or mentions, which take about 10 MB. */
    BATCH_ITEMS_MAX = 1 << 17,
};

typedef struct {
    const SnapshotPart *part;
    TimeRange range;
} TimeSlice;

typedef struct {
    Buffer slices; /* of TimeSlice */
    ToneRequest *requests;
    size_t count;
    pthread_mutex_t lock; /* Guards the tone and the failure of every request. */
} JointTone;

/* A request's matches in a batch. They start where those of the request before it end. */
typedef struct {
    ToneRequest *request;
    size_t end;
} BatchRun;

typedef struct {
    TallyBatch batch;
    Buffer runs; /* of BatchRun */
    Reservation reservation;
} ToneWorker;

/* The slices are of equal time, so cutting reads nothing of the segment. */
static void cut_by_time(Buffer *slices, const SnapshotPart *part, TimeRange range,
                        size_t slice_words)
{
    const SegmentInfo *info = segment_info(part->segment);
    int64_t from = MAX(range.from, info->first_time);
    int64_t to = MIN(range.to, info->last_time + 1);
    if (from >= to || part->live == 0)
        return;
    int64_t count = (int64_t)MIN(info->words / slice_words + 1, info->stories);
    int64_t length = (info->last_time - info->first_time) / count + 1;
    for (; from < to; from += length)
        BUFFER_PUSH(slices, TimeSlice, (TimeSlice){part, {from, MIN(from + length, to)}});
}

static void fail_request(Worker *worker, JointTone *joint, ToneRequest *request,
                         const GError *error)
{
    LOCK_GUARD(&joint->lock);
    if (g_error_matches(error, TIDINGS_ERROR, ERROR_UNAVAILABLE))
        worker_fail(worker, g_error_copy(error));
    else if (!request->failure)
        request->failure = g_error_copy(error);
}

static void score_batch(Worker *worker, JointTone *joint)
{
    ToneWorker *own = worker->state;
    g_autoptr(GError) error = NULL;
    tally_batch_score(&own->batch, worker->context, &error);
    const StoryMatch *matches = BUFFER_ITEMS(&own->batch.matches, StoryMatch);
    for (size_t i = 0, next = 0; i < BUFFER_COUNT(&own->runs, BatchRun); i++) {
        BatchRun run = BUFFER_ITEMS(&own->runs, BatchRun)[i];
        if (error) {
            fail_request(worker, joint, run.request, error);
            continue;
        }
        LOCK_GUARD(&joint->lock);
        for (; next < run.end; next++)
            tone_sum_add(&run.request->tone, matches[next].tone);
    }
    own->runs.length = 0;
    tally_batch_empty(&own->batch);
}

/* Returns a new bitmap of the stories that are not hidden, or NULL if that is all of them. */
static uint64_t *live_stories(const SnapshotPart *part)
{
    size_t words = part->hidden ? bitmap_words(segment_info(part->segment)->stories) : 0;
    uint64_t *live = g_new(uint64_t, words);
    for (size_t i = 0; i < words; i++)
        live[i] = ~part->hidden[i];
    return live;
}

static void sum_slice(Worker *worker, size_t number, void *data)
{
    JointTone *joint = data;
    QueryContext *context = worker->context;
    TimeSlice slice = BUFFER_ITEMS(&joint->slices, TimeSlice)[number];
    ToneWorker *own = worker->state = worker->state ?: g_new0(ToneWorker, 1);
    TallyBatch *batch = &own->batch;
    g_autofree uint64_t *live = live_stories(slice.part);
    for (size_t i = 0; i < joint->count && !context->failure; i++) {
        ToneRequest *request = &joint->requests[i];
        const Selection selection = {request->query, request->where, slice.range};
        size_t earlier = BUFFER_COUNT(&batch->matches, StoryMatch);
        g_autoptr(GError) error = NULL;
        if (!tally_batch_add(batch, context, slice.part->segment, live, &selection, &error))
            fail_request(worker, joint, request, error);
        size_t matches = BUFFER_COUNT(&batch->matches, StoryMatch);
        if (matches > earlier)
            BUFFER_PUSH(&own->runs, BatchRun, (BatchRun){request, matches});
        /* Sorting the mentions takes about as much again. */
        size_t bytes =
            batch->matches.capacity + 2 * batch->mentions.capacity + batch->targets.capacity;
        bool is_due =
            MAX(matches, tally_batch_mentions(batch)) >= BATCH_ITEMS_MAX || i + 1 == joint->count;
        if (query_context_reserve(context, &own->reservation, bytes) && !context->failure && is_due)
            score_batch(worker, joint);
    }
}

static void end_worker(Worker *worker, G_GNUC_UNUSED void *joint)
{
    g_autofree ToneWorker *own = worker->state;
    tally_batch_clear(&own->batch);
    buffer_clear(&own->runs);
    reservation_clear(&own->reservation);
}

bool joint_tone_sum(QueryContext *context, const Snapshot *snapshot, TimeRange range,
                    ToneRequest *requests, size_t count, GError **error)
{
    JointTone joint = {{0}, requests, count, PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < snapshot->part_count && count > 0; i++)
        cut_by_time(&joint.slices, &snapshot->parts[i], range,
                    parallel_task_size(context, SLICE_WORDS));
    parallel_run(context, &(ParallelLoop){BUFFER_COUNT(&joint.slices, TimeSlice), sum_slice,
                                          end_worker, &joint});
    buffer_clear(&joint.slices);
    return query_context_finish(context, error);
}
