/* Workers decode batches into their own builders, and seal those when the round ends. */
#include "index/segment/builder.h"
#include "index/store/format1_keys.h"
#include "window/pipeline.h"

typedef struct {
    void *(*create)(void);
    GDestroyNotify destroy;
    void *object;
} Scratch;

/* One worker. */
struct WindowOutput {
    Window *window;
    SegmentBuilder *builder; /* NULL until it is needed */
    Buffer scratch;          /* of Scratch */
    Round *round;            /* the round that it is a member of, or NULL */
    GPtrArray *sealed;       /* the segments that it has sealed for that round */
    size_t sealed_bytes;
    size_t reported_bytes;     /* what the round knows of this worker's memory */
    Format1Keys *format1_keys; /* as of its first job in that round */
    Job *job;
    uint64_t arrival;
    RecordInterceptor intercept;
    void *intercept_context;
};

static void seal(WindowOutput *worker)
{
    if (!worker->builder || segment_builder_count(worker->builder) == 0)
        return;
    worker->sealed_bytes += segment_builder_memory(worker->builder);
    g_ptr_array_add(worker->sealed, segment_builder_seal(worker->builder));
}

void output_intercept(WindowOutput *output, RecordInterceptor intercept, void *context)
{
    output->intercept = intercept;
    output->intercept_context = context;
}

static void output_record(void *context, const Record *record)
{
    WindowOutput *output = context;
    Record adopted;
    record = format1_keys_apply(output->format1_keys, record, &adopted);
    if (output->intercept && output->intercept(output->intercept_context, record))
        return;
    if (!output->builder)
        output->builder = segment_builder_new();
    if (segment_builder_is_full(output->builder))
        seal(output);
    job_add_origin(output->job, record->origin);
    segment_builder_add(output->builder, record, output->arrival++);
}

static void output_reject(void *context, const Reject *reject)
{
    WindowOutput *output = context;
    rejects_add(&output->job->rejects, reject);
    output->job->rejected++;
}

RecordOutput window_record_output(WindowOutput *output)
{
    return (RecordOutput){output_record, output_reject, output};
}

void *window_scratch(WindowOutput *output, void *(*create)(void), GDestroyNotify destroy)
{
    for (size_t i = 0; i < BUFFER_COUNT(&output->scratch, Scratch); i++) {
        const Scratch *scratch = &BUFFER_ITEMS(&output->scratch, Scratch)[i];
        if (scratch->create == create)
            return scratch->object;
    }
    void *object = create();
    BUFFER_PUSH(&output->scratch, Scratch, (Scratch){create, destroy, object});
    return object;
}

bool pipeline_is_throttled(Window *window)
{
    return merger_pauses_ingest(window->merger) ||
           store_statistics(window->store).window_bytes >= window->config.memory / SHARE_UNWRITTEN;
}

static bool may_take_job(const WindowOutput *worker)
{
    Window *window = worker->window;
    /* A light load stays with one worker, and so makes one segment a round. */
    bool left_to_member = !worker->round && window->open->members > window->open->decoding;
    return window->queue.length && !left_to_member && window->closed.length < LIMIT_CLOSED_ROUNDS &&
           !pipeline_is_throttled(window);
}

static void take_job(WindowOutput *worker)
{
    Window *window = worker->window;
    Round *round = window->open;
    Job *job = g_queue_pop_head(&window->queue);
    window->statistics.queued_bytes -= job->batch.bytes;
    round->members += !worker->round;
    round->decoding++;
    round->last_taken = g_get_monotonic_time();
    if (round->jobs->len == 0)
        round->first_taken = round->last_taken;
    round->live |= job->batch.live;
    round->bulk |= !job->batch.live && job->batch.decode;
    worker->round = round;
    worker->job = job;
    worker->arrival = (uint64_t)round->jobs->len << ARRIVAL_JOB_SHIFT;
    g_ptr_array_add(round->jobs, job);
    pthread_cond_broadcast(&window->for_sources);
    if (window->queue.length)
        pthread_cond_broadcast(&window->for_workers);
}

/* Returns by how many bytes the round has grown. */
static size_t decode_job(WindowOutput *worker)
{
    Job *job = worker->job;
    if (!worker->format1_keys) {
        g_autoptr(Snapshot) snapshot = store_snapshot(worker->window->store);
        worker->format1_keys = format1_keys_new(snapshot);
    }
    if (job->batch.decode)
        job->batch.decode(job->batch.data, worker);
    job_release_data(job);
    size_t held = worker->builder ? segment_builder_memory(worker->builder) : 0;
    size_t before = worker->reported_bytes;
    worker->reported_bytes = MAX(before, worker->sealed_bytes + held);
    return worker->reported_bytes - before + job->rejects.lines.length + job->origins.length +
           sizeof *job;
}

/* The caller holds the lock, which is released while the job is decoded. */
static void do_job(WindowOutput *worker)
{
    Window *window = worker->window;
    take_job(worker);
    pthread_mutex_unlock(&window->lock);
    size_t growth = decode_job(worker);
    pthread_mutex_lock(&window->lock);
    worker->round->decoding--;
    worker->round->memory += growth;
    window->statistics.building_bytes += growth;
    pipeline_close_round_if_due(window);
    /* Busy workers close the round when it is due. Once they are idle, the sequencer must. */
    if (!may_take_job(worker))
        pthread_cond_signal(&window->for_sequencer);
}

/* The caller holds the lock, which is released while the builder is sealed. */
static void leave_round(WindowOutput *worker)
{
    Window *window = worker->window;
    pthread_mutex_unlock(&window->lock);
    seal(worker);
    g_clear_pointer(&worker->format1_keys, format1_keys_unref);
    pthread_mutex_lock(&window->lock);
    while (worker->sealed->len)
        g_ptr_array_add(worker->round->sealed, g_ptr_array_steal_index(worker->sealed, 0));
    worker->round->members--;
    worker->round = NULL;
    worker->sealed_bytes = worker->reported_bytes = 0;
    pthread_cond_signal(&window->for_sequencer);
}

static void worker_clear(WindowOutput *worker)
{
    for (size_t i = 0; i < BUFFER_COUNT(&worker->scratch, Scratch); i++) {
        const Scratch *scratch = &BUFFER_ITEMS(&worker->scratch, Scratch)[i];
        scratch->destroy(scratch->object);
    }
    buffer_clear(&worker->scratch);
    g_ptr_array_unref(worker->sealed);
    g_clear_pointer(&worker->format1_keys, format1_keys_unref);
    g_clear_pointer(&worker->builder, segment_builder_free);
}

void *worker_run(void *data)
{
    Window *window = data;
    WindowOutput worker = {
        .window = window,
        .sealed = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
    };
    pthread_mutex_lock(&window->lock);
    while (!window->stopping) {
        if (worker.round && worker.round != window->open)
            leave_round(&worker);
        else if (may_take_job(&worker))
            do_job(&worker);
        else
            pthread_cond_wait(&window->for_workers, &window->lock);
    }
    pthread_mutex_unlock(&window->lock);
    worker_clear(&worker);
    return NULL;
}
