#include "window/hourly/background.h"

#include "base/error.h"
#include "base/threads.h"
#include "window/hourly/joint_count.h"

#include <sys/resource.h>
#include <unistd.h>

/* A job's first slice has this many stories, which is a whole number of bitmap words. */
enum {
    FIRST_SLICE_STORIES = 8192,
    /* The nice value of the slow worker, which leaves the processors to ingest and queries. */
    SLOW_NICENESS = 10,
    /* Fewer jobs than this seldom match the same sentence. They gain more from the tones that are
     * cached for each query, and from finishing one after another. */
    JOINT_JOBS_MIN = 1000,
    /* A job that is counted with others may take SLICE_MAX, and a further microsecond for this many
     * words. That is several times what a word in one story of thirty needs. */
    JOINT_WORDS_PER_MICROSECOND = 100,
};

/* Every slice of a segment looks up the query's words again. So a job's slices double in size for
 * as long as they take less than this. */
#define QUICK_SLICE (100 * G_TIME_SPAN_MILLISECOND)

/* On the quick worker, a slice that takes longer than this is given up. */
#define SLICE_MAX (400 * G_TIME_SPAN_MILLISECOND)

/* A job keeps the thread for at least this long, so that quick jobs finish one after another. */
#define TURN (10 * G_TIME_SPAN_MILLISECOND)

struct CountJob {
    CountSubject subject; /* holds references to its queries */
    SnapshotChange change;
    ToneModel *tone_model; /* or NULL */
    uint64_t serial;
    atomic_int references; /* one for the owner, and one for the worker that has it */
    atomic_bool cancelled;
    atomic_bool done;

    /* Used only by the thread whose turn it is, until `done` is set. */
    guint part;         /* the part of the delta in which the next slice lies */
    size_t story;       /* the first story of the next slice */
    size_t slice_size;  /* in stories */
    int64_t time_spent; /* in microseconds */
    HourSeries counts;
    GError *failure;
};

/* A thread and the jobs that wait for it. */
typedef struct {
    Background *background;
    pthread_t thread;
    GTree *queue; /* its keys are jobs, and it holds a reference to each */
    bool stopping;
} Worker;

struct Background {
    Corpus corpus;
    void (*on_done)(void *context);
    void *context;
    ToneModel *tone_model; /* only the owner's thread uses it */

    /* Guards turns_queued, and each worker's queue and stopping. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t turns_queued;
    Worker quick;
    Worker slow;
    Worker joint; /* its thread starts with its first jobs, and until then it has no queue */
};

static const Query *hold_query(const Query *query)
{
    return query ? query_ref((Query *)query) : NULL;
}

static void job_unref(CountJob *job)
{
    if (atomic_fetch_sub(&job->references, 1) > 1)
        return;
    if (job->subject.query)
        query_unref((Query *)job->subject.query);
    if (job->subject.where)
        query_unref((Query *)job->subject.where);
    g_clear_pointer(&job->change.before, snapshot_unref);
    snapshot_unref(job->change.after);
    g_array_unref(job->change.delta);
    g_clear_pointer(&job->tone_model, tone_model_free);
    hours_clear(&job->counts);
    g_clear_error(&job->failure);
    g_free(job);
}

static int compare_jobs(const void *a, const void *b)
{
    const CountJob *first = a;
    const CountJob *second = b;
    if (first->time_spent != second->time_spent)
        return first->time_spent < second->time_spent ? -1 : 1;
    return (first->serial > second->serial) - (first->serial < second->serial);
}

/* Returns false if the slice was cut short, and must be counted again. */
static bool count_slice(Counting *counting, CountJob *job, bool has_deadline)
{
    const DeltaPart *part = &g_array_index(job->change.delta, DeltaPart, job->part);
    size_t stories = segment_info(part->segment)->stories;
    size_t end = MIN(job->story + job->slice_size, stories);
    bool is_whole = end - job->story == stories;
    DeltaPart slice = is_whole ? *part : delta_part_slice(part, job->story, end);
    int64_t started = g_get_monotonic_time();
    query_context_set_deadline(counting->query_context, has_deadline ? started + SLICE_MAX : 0,
                               &job->cancelled);
    if (slice.count)
        counting_add(counting, &job->subject, &slice, &job->counts, &job->failure);
    int64_t taken = g_get_monotonic_time() - started;
    if (!is_whole)
        g_free(slice.among);

    job->time_spent += taken;
    if (g_error_matches(job->failure, TIDINGS_ERROR, ERROR_UNAVAILABLE) && has_deadline) {
        g_clear_error(&job->failure);
        return false;
    }
    if (taken < QUICK_SLICE && end - job->story == job->slice_size)
        job->slice_size *= 2;
    job->part += end == stories;
    job->story = end == stories ? 0 : end;
    return true;
}

static bool has_work(const CountJob *job)
{
    return !atomic_load(&job->cancelled) && !job->failure && job->part < job->change.delta->len;
}

/* Waits for a job. Returns NULL once the thread is to stop and the queue is empty. */
static CountJob *take_job(Worker *worker)
{
    Background *background = worker->background;
    LOCK_GUARD(&background->lock);
    while (g_tree_nnodes(worker->queue) == 0) {
        if (worker->stopping)
            return NULL;
        pthread_cond_wait(&background->changed, &background->lock);
    }
    CountJob *job = g_tree_node_key(g_tree_node_first(worker->queue));
    g_tree_remove(worker->queue, job);
    return job;
}

static void queue_jobs(Worker *worker, CountJob *const *jobs, size_t count)
{
    Background *background = worker->background;
    pthread_mutex_lock(&background->lock);
    for (size_t i = 0; i < count; i++) {
        jobs[i]->serial = background->turns_queued++;
        g_tree_insert(worker->queue, jobs[i], NULL);
    }
    broadcast_and_unlock(&background->changed, &background->lock);
}

static void finish_job(Background *background, CountJob *job)
{
    atomic_store(&job->done, true);
    job_unref(job);
    background->on_done(background->context);
}

static void *run(void *argument)
{
    Worker *worker = argument;
    Background *background = worker->background;
    bool is_quick = worker == &background->quick;
    if (!is_quick)
        setpriority(PRIO_PROCESS, (id_t)gettid(), SLOW_NICENESS);
    g_autoptr(QueryContext) query_context = query_context_new();
    g_auto(Counting) counting = {0};
    counting_init(&counting, query_context, background->corpus);
    for (CountJob *job = take_job(worker); job; job = take_job(worker)) {
        query_context_use_model(query_context, job->tone_model);
        int64_t turn_end = job->time_spent + TURN;
        bool in_time = true;
        while (in_time && has_work(job) && job->time_spent < turn_end)
            in_time = count_slice(&counting, job, is_quick);
        if (has_work(job))
            queue_jobs(in_time ? worker : &background->slow, &job, 1);
        else
            finish_job(background, job);
    }
    return NULL;
}

/* Returns a new array of `first` and the jobs that were queued with it, which follow it. */
static GPtrArray *take_companions(Worker *worker, CountJob *first)
{
    GPtrArray *jobs = g_ptr_array_new();
    g_ptr_array_add(jobs, first);
    LOCK_GUARD(&worker->background->lock);
    while (g_tree_nnodes(worker->queue) > 0) {
        CountJob *job = g_tree_node_key(g_tree_node_first(worker->queue));
        if (job->change.delta != first->change.delta)
            break;
        g_tree_remove(worker->queue, job);
        g_ptr_array_add(jobs, job);
    }
    return jobs;
}

static int64_t joint_time_limit(const GArray *delta)
{
    uint64_t words = 0;
    for (guint i = 0; i < delta->len; i++)
        words += segment_info(g_array_index(delta, DeltaPart, i).segment)->words;
    return SLICE_MAX + (int64_t)(words / JOINT_WORDS_PER_MICROSECOND);
}

/* A job that has run out of time starts again on the quick worker, which also ends a cancelled one.
 */
static void finish_attempt(Background *background, CountJob *job, CountAttempt *attempt)
{
    if (g_error_matches(attempt->failure, TIDINGS_ERROR, ERROR_UNAVAILABLE)) {
        hours_clear(&attempt->counts);
        g_clear_error(&attempt->failure);
        queue_jobs(&background->quick, &job, 1);
        return;
    }
    job->counts = attempt->counts;
    job->failure = attempt->failure;
    finish_job(background, job);
}

static void *run_jointly(void *argument)
{
    Worker *worker = argument;
    for (CountJob *first = take_job(worker); first; first = take_job(worker)) {
        g_autoptr(GPtrArray) jobs = take_companions(worker, first);
        g_autoptr(QueryContext) query_context = query_context_new();
        query_context_use_model(query_context, first->tone_model);
        g_auto(Counting) counting = {0};
        counting_init(&counting, query_context, worker->background->corpus);
        g_autofree CountAttempt *attempts = g_new0(CountAttempt, jobs->len);
        int64_t time_limit = joint_time_limit(first->change.delta);
        for (guint i = 0; i < jobs->len; i++) {
            const CountJob *job = jobs->pdata[i];
            attempts[i] = (CountAttempt){
                .subject = &job->subject, .cancelled = &job->cancelled, .time_left = time_limit};
        }
        joint_count(&counting, first->change.delta, attempts, jobs->len);
        for (guint i = 0; i < jobs->len; i++)
            finish_attempt(worker->background, jobs->pdata[i], &attempts[i]);
    }
    return NULL;
}

static void start_worker(Worker *worker, Background *background, const char *name,
                         ThreadFunction body)
{
    *worker = (Worker){.background = background, .queue = g_tree_new(compare_jobs)};
    worker->thread = thread_start(name, body, worker);
}

static void stop_worker(Worker *worker)
{
    pthread_mutex_lock(&worker->background->lock);
    worker->stopping = true;
    broadcast_and_unlock(&worker->background->changed, &worker->background->lock);
    pthread_join(worker->thread, NULL);
    g_tree_unref(worker->queue);
}

Background *background_start(Corpus corpus, void (*on_done)(void *context), void *context)
{
    Background *background = g_new(Background, 1);
    *background = (Background){.corpus = corpus,
                               .on_done = on_done,
                               .context = context,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .changed = PTHREAD_COND_INITIALIZER};
    start_worker(&background->slow, background, "slow histories", run);
    start_worker(&background->quick, background, "histories", run);
    return background;
}

/* Each worker stops before the one that it passes jobs to. */
void background_stop(Background *background)
{
    if (background->joint.queue)
        stop_worker(&background->joint);
    stop_worker(&background->quick);
    stop_worker(&background->slow);
    pthread_cond_destroy(&background->changed);
    pthread_mutex_destroy(&background->lock);
    g_clear_pointer(&background->tone_model, tone_model_free);
    g_free(background);
}

void background_use_model(Background *background, ToneModel *model)
{
    g_clear_pointer(&background->tone_model, tone_model_free);
    background->tone_model = tone_model_ref(model);
}

static CountJob *job_new(const Background *background, const CountSubject *subject,
                         const SnapshotChange *change)
{
    CountJob *job = g_new0(CountJob, 1);
    atomic_init(&job->references, 2);
    job->subject = (CountSubject){hold_query(subject->query), hold_query(subject->where),
                                  subject->from, subject->to};
    job->change = (SnapshotChange){change->before ? snapshot_ref(change->before) : NULL,
                                   snapshot_ref(change->after), g_array_ref(change->delta)};
    job->tone_model = background->tone_model ? tone_model_ref(background->tone_model) : NULL;
    job->slice_size = FIRST_SLICE_STORIES;
    return job;
}

CountJob *background_count(Background *background, const CountSubject *subject,
                           const SnapshotChange *change)
{
    CountJob *job = job_new(background, subject, change);
    queue_jobs(&background->quick, &job, 1);
    return job;
}

GPtrArray *background_count_all(Background *background, const GPtrArray *subjects,
                                const SnapshotChange *change)
{
    GPtrArray *jobs = g_ptr_array_sized_new(subjects->len);
    for (guint i = 0; i < subjects->len; i++)
        g_ptr_array_add(jobs, job_new(background, subjects->pdata[i], change));
    Worker *worker = jobs->len >= JOINT_JOBS_MIN ? &background->joint : &background->quick;
    if (!worker->queue)
        start_worker(worker, background, "joint histories", run_jointly);
    queue_jobs(worker, (CountJob *const *)jobs->pdata, jobs->len);
    return jobs;
}

bool count_job_is_done(const CountJob *job)
{
    return atomic_load(&job->done);
}

const SnapshotChange *count_job_change(const CountJob *job)
{
    return &job->change;
}

bool count_job_collect(const CountJob *job, HourSeries *sums, GError **error)
{
    if (job->failure)
        g_propagate_error(error, g_error_copy(job->failure));
    else
        hours_add(sums, &job->counts, 0);
    return !job->failure;
}

void count_job_release(CountJob *job)
{
    atomic_store(&job->cancelled, true);
    job_unref(job);
}
