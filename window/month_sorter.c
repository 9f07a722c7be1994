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

/* What the workers have seen of the source. Batches may outlive the month sorter, so it is counted.
 */
typedef struct {
    atomic_size_t references;
    _Atomic uint64_t scattered_bytes; /* in batches that each span many months */
} Survey;

struct MonthSorter {
    Window *window;
    WindowTally *tally;
    WindowTicket ticket;
    Survey *survey;
    bool given_up; /* the disk has no room for it */

    SortFile *sort_file;  /* NULL while batches pass through */
    GPtrArray *positions; /* of the batches in it, in order */
    uint64_t spilled_bytes;
    bool draining;
    size_t drained; /* pieces */
};

/* A worker's own. */
typedef struct {
    SortBlock block;
    Month months[REMEMBERED_DAYS]; /* by day: the C library's calendar is slow, and takes a lock */
} Workspace;

/* A source's batch, wrapped. */
typedef struct {
    WindowBatch batch;
    Survey *survey;
    SortFile *sort_file; /* or NULL */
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

MonthSorter *month_sorter_new(Window *window)
{
    MonthSorter *sorter = g_new(MonthSorter, 1);
    *sorter = (MonthSorter){
        .window = window,
        .survey = g_new0(Survey, 1),
        .positions = g_ptr_array_new_with_free_func(free_position),
    };
    sorter->survey->references = 1;
    return sorter;
}

void month_sorter_free(MonthSorter *sorter)
{
    g_clear_pointer(&sorter->sort_file, sort_file_unref);
    g_ptr_array_unref(sorter->positions);
    window_tally_unref(sorter->tally);
    survey_unref(sorter->survey);
    g_free(sorter);
}

WindowTicket month_sorter_ticket(const MonthSorter *sorter)
{
    return sorter->ticket;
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
    if (passage->sort_file)
        sort_block_add(&passage->workspace->block, record, month->start);
    return passage->sort_file != NULL;
}

static void *workspace_new(void)
{
    return g_new0(Workspace, 1);
}

static void workspace_free(void *workspace)
{
    sort_block_clear(&((Workspace *)workspace)->block);
    g_free(workspace);
}

static void decode_passage(void *data, WindowOutput *output)
{
    Passage *passage = data;
    passage->workspace = window_scratch(output, workspace_new, workspace_free);
    output_intercept(output, intercept, passage);
    passage->batch.decode(passage->batch.data, output);
    output_intercept(output, NULL, NULL);
    if (passage->sort_file)
        sort_file_add(passage->sort_file, &passage->workspace->block, passage->order);
    if (passage->month_count >= MONTH_SORTER_SCATTERED_MONTHS)
        passage->survey->scattered_bytes += passage->batch.bytes;
}

static void free_passage(void *data)
{
    Passage *passage = data;
    if (passage->batch.release)
        passage->batch.release(passage->batch.data);
    g_clear_pointer(&passage->sort_file, sort_file_unref);
    survey_unref(passage->survey);
    g_free(passage);
}

typedef struct {
    Window *window;
    SortFile *sort_file;
    SortRun run;
} Return;

static void decode_return(void *data, WindowOutput *output)
{
    const Return *back = data;
    GError *failure = NULL;
    if (!sort_file_emit(back->sort_file, back->run, output, &failure))
        pipeline_fail(back->window, failure);
}

static void free_return(void *data)
{
    sort_file_unref(((Return *)data)->sort_file);
    g_free(data);
}

/* Frees the batch's data and positions unless it is accepted. */
static WindowAnswer submit_own(MonthSorter *sorter, WindowBatch batch, int64_t timeout,
                               GError **error)
{
    WindowAnswer answer = window_submit(sorter->window, &batch, timeout, &sorter->ticket, error);
    if (answer != WINDOW_ACCEPTED) {
        if (batch.release)
            batch.release(batch.data);
        json_decref(batch.positions);
    }
    return answer;
}

static WindowAnswer await_last_block(MonthSorter *sorter, int64_t timeout, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (sorter->draining || window_wait_visible(sorter->window, sorter->ticket, timeout, &failure))
        return WINDOW_ACCEPTED;
    if (timeout != WINDOW_FOREVER && window_is_healthy(sorter->window, NULL))
        return WINDOW_BUSY;
    g_propagate_error(error, g_steal_pointer(&failure));
    return WINDOW_FAILED;
}

/* A month is one batch, so one worker makes one segment of it. */
static WindowAnswer return_records(MonthSorter *sorter, int64_t timeout, GError **error)
{
    size_t bytes = sorter->window->config.memory / SHARE_RETURN;
    int64_t deadline = g_get_monotonic_time() + timeout * G_TIME_SPAN_MILLISECOND;
    for (;;) {
        SortRun run = sort_file_run_at(sorter->sort_file, sorter->drained, bytes);
        if (run.begin == run.end)
            return WINDOW_ACCEPTED;
        Return back = {sorter->window, sort_file_ref(sorter->sort_file), run};
        WindowBatch batch = {
            .data = g_memdup2(&back, sizeof back),
            .bytes = run.bytes,
            .decode = decode_return,
            .release = free_return,
            .tally = sorter->tally,
        };
        WindowAnswer answer = submit_own(sorter, batch, timeout, error);
        if (answer != WINDOW_ACCEPTED)
            return answer;
        sorter->drained = run.end;
        if (timeout != WINDOW_FOREVER && g_get_monotonic_time() >= deadline)
            return WINDOW_BUSY;
    }
}

static WindowAnswer return_positions(MonthSorter *sorter, int64_t timeout, GError **error)
{
    json_t *positions = json_object();
    for (size_t i = 0; i < sorter->positions->len; i++)
        json_object_update_new(positions, json_deep_copy(sorter->positions->pdata[i]));
    return submit_own(sorter, (WindowBatch){.positions = positions}, timeout, error);
}

WindowAnswer month_sorter_drain(MonthSorter *sorter, int64_t timeout, GError **error)
{
    if (!sorter->sort_file)
        return WINDOW_ACCEPTED;
    WindowAnswer answer = await_last_block(sorter, timeout, error);
    sorter->draining = answer == WINDOW_ACCEPTED;
    if (answer == WINDOW_ACCEPTED)
        answer = return_records(sorter, timeout, error);
    if (answer == WINDOW_ACCEPTED)
        answer = return_positions(sorter, timeout, error);
    if (answer != WINDOW_ACCEPTED)
        return answer;
    sorter->given_up = sort_file_was_refused(sorter->sort_file);
    g_clear_pointer(&sorter->sort_file, sort_file_unref);
    g_ptr_array_set_size(sorter->positions, 0);
    if (sorter->survey->scattered_bytes < sorter->spilled_bytes / 2)
        sorter->survey->scattered_bytes = 0;
    sorter->draining = false;
    sorter->spilled_bytes = sorter->drained = 0;
    return WINDOW_ACCEPTED;
}

static bool must_drain(const MonthSorter *sorter, const WindowBatch *next)
{
    return sorter->sort_file &&
           (sorter->draining || next->live || sort_file_was_refused(sorter->sort_file) ||
            sort_file_has_reached(sorter->sort_file,
                                  sorter->window->config.memory * MONTH_SORTER_MEMORY_MULTIPLE));
}

/* What fits in one round is sealed once anyway. */
static void begin_if_scattered(MonthSorter *sorter, const WindowBatch *next)
{
    if (next->live)
        sorter->survey->scattered_bytes = 0;
    if (sorter->sort_file || sorter->given_up ||
        sorter->survey->scattered_bytes < sorter->window->config.memory / SHARE_ROUND)
        return;
    sorter->sort_file = sort_file_new(store_directory(sorter->window->store));
    sorter->survey->scattered_bytes = 0;
}

WindowAnswer month_sorter_submit(MonthSorter *sorter, const WindowBatch *batch, int64_t timeout,
                                 GError **error)
{
    WindowAnswer answer =
        must_drain(sorter, batch) ? month_sorter_drain(sorter, timeout, error) : WINDOW_ACCEPTED;
    if (answer != WINDOW_ACCEPTED)
        return answer;
    begin_if_scattered(sorter, batch);
    if (!sorter->tally)
        sorter->tally = window_tally_ref(batch->tally);
    Passage *passage = g_new(Passage, 1);
    *passage = (Passage){
        .batch = *batch,
        .survey = sorter->survey,
        .sort_file = sorter->sort_file ? sort_file_ref(sorter->sort_file) : NULL,
        .order = sorter->ticket,
    };
    sorter->survey->references++;
    WindowBatch wrapped = *batch;
    wrapped.data = passage;
    wrapped.decode = batch->decode ? decode_passage : NULL;
    wrapped.release = free_passage;
    wrapped.positions = sorter->sort_file ? NULL : batch->positions;
    answer = window_submit(sorter->window, &wrapped, timeout, &sorter->ticket, error);
    if (answer != WINDOW_ACCEPTED) {
        passage->batch.release = NULL;
        free_passage(passage);
    } else if (sorter->sort_file) {
        sorter->spilled_bytes += batch->bytes;
        if (batch->positions)
            g_ptr_array_add(sorter->positions, batch->positions);
    }
    return answer;
}
