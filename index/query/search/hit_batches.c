#include "index/query/search/hit_batches.h"

enum {
    /* A batch makes some 150 KB of output, which stays in the processor's cache. */
    BATCH_WORDS = 20000,
    /* A story's other fields take about as much room as this many words. */
    OTHER_WORDS = 30,
    /* The threads start afresh after this many batches. */
    WAITING_BATCHES_MAX = 64,
    WORK_WORD = 10,
};

typedef struct {
    HitReader reader;
    void *draft;
} BatchWorker;

static BatchWorker *state_of(Worker *worker, HitBatches *batches)
{
    if (!worker->state) {
        const HitReader *model = batches->reader;
        BatchWorker *own = worker->state = g_new0(BatchWorker, 1);
        own->reader =
            (HitReader){worker->context, model->snapshot, model->query, .options = model->options};
        own->draft = batches->renderer->new_draft(batches->renderer->data);
    }
    return worker->state;
}

static void render_batch(Worker *worker, size_t batch, void *data)
{
    HitBatches *batches = data;
    const SearchRenderer *renderer = batches->renderer;
    BatchWorker *own = state_of(worker, batches);
    const uint32_t *ends = BUFFER_ITEMS(&batches->ends, uint32_t);
    bool is_whole = !batches->stopped;
    for (size_t i = batch ? ends[batch - 1] : 0; i < ends[batch] && is_whole; i++) {
        RankedHit hit = BUFFER_ITEMS(&batches->hits, RankedHit)[i];
        is_whole = hit_reader_deliver(&own->reader, hit_reader_part(&own->reader, hit.part), hit,
                                      renderer->visit, own->draft) &&
                   query_context_spend(worker->context, WORK_STEP);
    }
    is_whole &= query_context_spend(worker->context, (size_t)BATCH_WORDS * WORK_WORD);
    turnstile_enter(&batches->turnstile, batch);
    if (!batches->stopped && !(is_whole && renderer->send_draft(own->draft, renderer->data)))
        batches->stopped = true;
    turnstile_leave(&batches->turnstile);
}

static void end_worker(Worker *worker, void *data)
{
    const SearchRenderer *renderer = ((HitBatches *)data)->renderer;
    BatchWorker *own = worker->state;
    renderer->end_draft(own->draft, renderer->data);
    hit_reader_clear(&own->reader);
    g_free(own);
}

static void close_batch(HitBatches *batches)
{
    BUFFER_PUSH(&batches->ends, uint32_t, (uint32_t)BUFFER_COUNT(&batches->hits, RankedHit));
    batches->open_words = 0;
}

bool hit_batches_flush(HitBatches *batches)
{
    QueryContext *context = batches->reader->context;
    if (batches->open_words > 0)
        close_batch(batches);
    batches->turnstile = TURNSTILE_INITIALIZER;
    if (query_context_reserve(context, &batches->reservation, batches->hits.capacity))
        parallel_run(context, &(ParallelLoop){BUFFER_COUNT(&batches->ends, uint32_t), render_batch,
                                              end_worker, batches});
    batches->hits.length = batches->ends.length = 0;
    return !context->failure && !batches->stopped;
}

bool hit_batches_add(HitBatches *batches, RankedHit hit)
{
    const HitReader *reader = batches->reader;
    BUFFER_PUSH(&batches->hits, RankedHit, hit);
    batches->open_words +=
        OTHER_WORDS + story_words(reader->snapshot->parts[hit.part].segment, hit.story);
    if (batches->open_words >= parallel_task_size(reader->context, BATCH_WORDS))
        close_batch(batches);
    return BUFFER_COUNT(&batches->ends, uint32_t) < WAITING_BATCHES_MAX ||
           hit_batches_flush(batches);
}

void hit_batches_clear(HitBatches *batches)
{
    buffer_clear(&batches->hits);
    buffer_clear(&batches->ends);
    reservation_clear(&batches->reservation);
}
