#include "window/month_sorter.h"

#include "base/bitmap.h"
#include "base/error.h"
#include "index/segment/format.h"
#include "index/time/calendar.h"
#include "window/pipeline.h"
#include "window/sort_file.h"

#include <stdatomic.h>

enum {
    REMEMBERED_DAYS = 8192,
    MONTH_SLOTS = 256,
    MONTH_SLOT_SHIFT = 31, /* 25 days of milliseconds, so that each month has its own slot */
};

/* What the workers have seen of the source. Batches may outlive the spool, so it is counted. */
typedef struct {
    atomic_size_t references;
    _Atomic uint64_t scattered_bytes; /* in batches that each span many months */
} Survey;

struct Spool {
    Window *window;
    WindowTally *tally;
    WindowTicket ticket;
    Survey *survey;
    bool given_up; /* the disk has no room for it */

    Spill *spill;         /* NULL while batches pass through */
    GPtrArray *positions; /* of the batches in it, in order */
    uint64_t spilled_bytes;
    bool draining;
    size_t drained; /* pieces */
};

/* A worker's own. */
typedef struct {
    SpillBlock block;
    Month months[REMEMBERED_DAYS]; /* by day: the C library's calendar is slow, and takes a lock */
} Workspace;

/* A source's batch, wrapped. */
typedef struct {
    WindowBatch batch;
    Survey *survey;
    Spill *spill; /* or NULL */
    uint64_t order;
    Workspace *workspace;
    uint64_t months[MONTH_SLOTS / BITMAP_WORD_BITS];
    unsigned month_count;
} Passage;

static void survey_unref(Survey *survey)
{
    if (atomic_fetch_sub(&survey->references, 1) == 1)
        g_free(survey);
}

static void free_position(void *position)
{
    json_decref(position);
}

Spool *spool_new(Window *window)
{
    Spool *spool = g_new(Spool, 1);
    *spool = (Spool){
        .window = window,
        .survey = g_new0(Survey, 1),
        .positions = g_ptr_array_new_with_free_func(free_position),
    };
    spool->survey->references = 1;
    return spool;
}

void spool_free(Spool *spool)
{
    g_clear_pointer(&spool->spill, spill_unref);
    g_ptr_array_unref(spool->positions);
    window_tally_unref(spool->tally);
    survey_unref(spool->survey);
    g_free(spool);
}

WindowTicket spool_ticket(const Spool *spool)
{
    return spool->ticket;
}

static bool intercept(void *context, const Record *record)
{
    Passage *passage = context;
    /* Its versions may lie in different months, where sorting would change their order. */
    if (record->version.flags & RECORD_FLOATING)
        return false;
    Month *month = &passage->workspace->months[(uint64_t)(record->time / DAY_MS) % REMEMBERED_DAYS];
    if (record->time < month->start || record->time >= month->end)
        *month = format_month_of(record->time);
    size_t slot = ((uint64_t)month->start >> MONTH_SLOT_SHIFT) % MONTH_SLOTS;
    passage->month_count += !bitmap_get(passage->months, slot);
    bitmap_set(passage->months, slot);
    if (passage->spill)
        spill_block_add(&passage->workspace->block, record, month->start);
    return passage->spill != NULL;
}

static void *workspace_new(void)
{
    return g_new0(Workspace, 1);
}

static void workspace_free(void *workspace)
{
    spill_block_clear(&((Workspace *)workspace)->block);
    g_free(workspace);
}

static void decode_passage(void *data, WindowOutput *output)
{
    Passage *passage = data;
    passage->workspace = window_scratch(output, workspace_new, workspace_free);
    output_intercept(output, intercept, passage);
    passage->batch.decode(passage->batch.data, output);
    output_intercept(output, NULL, NULL);
    if (passage->spill)
        spill_add(passage->spill, &passage->workspace->block, passage->order);
    if (passage->month_count >= SPOOL_SCATTERED_MONTHS)
        passage->survey->scattered_bytes += passage->batch.bytes;
}

static void free_passage(void *data)
{
    Passage *passage = data;
    if (passage->batch.release)
        passage->batch.release(passage->batch.data);
    g_clear_pointer(&passage->spill, spill_unref);
    survey_unref(passage->survey);
    g_free(passage);
}

typedef struct {
    Window *window;
    Spill *spill;
    SpillRun run;
} Return;

static void decode_return(void *data, WindowOutput *output)
{
    const Return *back = data;
    GError *failure = NULL;
    if (!spill_emit(back->spill, back->run, output, &failure))
        pipeline_fail(back->window, failure);
}

static void free_return(void *data)
{
    spill_unref(((Return *)data)->spill);
    g_free(data);
}

/* Frees the batch's data and positions unless it is accepted. */
static WindowAnswer submit_own(Spool *spool, WindowBatch batch, int64_t timeout, GError **error)
{
    WindowAnswer answer = window_submit(spool->window, &batch, timeout, &spool->ticket, error);
    if (answer != WINDOW_ACCEPTED) {
        if (batch.release)
            batch.release(batch.data);
        json_decref(batch.positions);
    }
    return answer;
}

static WindowAnswer await_last_block(Spool *spool, int64_t timeout, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (spool->draining || window_wait_visible(spool->window, spool->ticket, timeout, &failure))
        return WINDOW_ACCEPTED;
    if (timeout != WINDOW_FOREVER && window_sound(spool->window, NULL))
        return WINDOW_BUSY;
    g_propagate_error(error, g_steal_pointer(&failure));
    return WINDOW_FAILED;
}

/* A month is one batch, so one worker makes one segment of it. */
static WindowAnswer return_records(Spool *spool, int64_t timeout, GError **error)
{
    size_t bytes = spool->window->config.memory / SHARE_RETURN;
    int64_t deadline = g_get_monotonic_time() + timeout * G_TIME_SPAN_MILLISECOND;
    for (;;) {
        SpillRun run = spill_run_at(spool->spill, spool->drained, bytes);
        if (run.begin == run.end)
            return WINDOW_ACCEPTED;
        Return back = {spool->window, spill_ref(spool->spill), run};
        WindowBatch batch = {
            .data = g_memdup2(&back, sizeof back),
            .bytes = run.bytes,
            .decode = decode_return,
            .release = free_return,
            .tally = spool->tally,
        };
        WindowAnswer answer = submit_own(spool, batch, timeout, error);
        if (answer != WINDOW_ACCEPTED)
            return answer;
        spool->drained = run.end;
        if (timeout != WINDOW_FOREVER && g_get_monotonic_time() >= deadline)
            return WINDOW_BUSY;
    }
}

static WindowAnswer return_positions(Spool *spool, int64_t timeout, GError **error)
{
    json_t *positions = json_object();
    for (size_t i = 0; i < spool->positions->len; i++)
        json_object_update_new(positions, json_deep_copy(spool->positions->pdata[i]));
    return submit_own(spool, (WindowBatch){.positions = positions}, timeout, error);
}

WindowAnswer spool_drain(Spool *spool, int64_t timeout, GError **error)
{
    if (!spool->spill)
        return WINDOW_ACCEPTED;
    WindowAnswer answer = await_last_block(spool, timeout, error);
    spool->draining = answer == WINDOW_ACCEPTED;
    if (answer == WINDOW_ACCEPTED)
        answer = return_records(spool, timeout, error);
    if (answer == WINDOW_ACCEPTED)
        answer = return_positions(spool, timeout, error);
    if (answer != WINDOW_ACCEPTED)
        return answer;
    spool->given_up = spill_was_refused(spool->spill);
    g_clear_pointer(&spool->spill, spill_unref);
    g_ptr_array_set_size(spool->positions, 0);
    if (spool->survey->scattered_bytes < spool->spilled_bytes / 2)
        spool->survey->scattered_bytes = 0;
    spool->draining = false;
    spool->spilled_bytes = spool->drained = 0;
    return WINDOW_ACCEPTED;
}

static bool must_drain(const Spool *spool, const WindowBatch *next)
{
    return spool->spill &&
           (spool->draining || next->live || spill_was_refused(spool->spill) ||
            spill_has_reached(spool->spill, spool->window->config.memory * SPOOL_MEMORY_MULTIPLE));
}

/* What fits in one round is sealed once anyway. */
static void begin_if_scattered(Spool *spool, const WindowBatch *next)
{
    if (next->live)
        spool->survey->scattered_bytes = 0;
    if (spool->spill || spool->given_up ||
        spool->survey->scattered_bytes < spool->window->config.memory / SHARE_ROUND)
        return;
    spool->spill = spill_new(store_directory(spool->window->store));
    spool->survey->scattered_bytes = 0;
}

WindowAnswer spool_submit(Spool *spool, const WindowBatch *batch, int64_t timeout, GError **error)
{
    WindowAnswer answer =
        must_drain(spool, batch) ? spool_drain(spool, timeout, error) : WINDOW_ACCEPTED;
    if (answer != WINDOW_ACCEPTED)
        return answer;
    begin_if_scattered(spool, batch);
    if (!spool->tally)
        spool->tally = window_tally_ref(batch->tally);
    Passage *passage = g_new(Passage, 1);
    *passage = (Passage){
        .batch = *batch,
        .survey = spool->survey,
        .spill = spool->spill ? spill_ref(spool->spill) : NULL,
        .order = spool->ticket,
    };
    spool->survey->references++;
    WindowBatch wrapped = *batch;
    wrapped.data = passage;
    wrapped.decode = batch->decode ? decode_passage : NULL;
    wrapped.release = free_passage;
    wrapped.positions = spool->spill ? NULL : batch->positions;
    answer = window_submit(spool->window, &wrapped, timeout, &spool->ticket, error);
    if (answer != WINDOW_ACCEPTED) {
        passage->batch.release = NULL;
        free_passage(passage);
    } else if (spool->spill) {
        spool->spilled_bytes += batch->bytes;
        if (batch->positions)
            g_ptr_array_add(spool->positions, batch->positions);
    }
    return answer;
}
