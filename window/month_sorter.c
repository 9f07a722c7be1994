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

/* How much of the source the workers have found to be scattered. Batches may outlive the sorter,
 * so this is reference counted. */
typedef struct {
    atomic_size_t references;
    _Atomic uint64_t scattered_bytes; /* in batches that each span many months */
} ScatterCount;

struct MonthSorter {
    Window *window;
    WindowTally *tally;
    WindowTicket ticket;
    ScatterCount *scatter;
    bool given_up; /* the disk has no room for a sort file */

    SortFile *sort_file;  /* NULL while batches pass through */
    GPtrArray *positions; /* of the batches in the sort file, in order */
    uint64_t held_bytes;
    bool draining;
    size_t drained; /* how many of the sort file's pieces the window has been given */
};

/* Each worker has one of these. */
typedef struct {
    SortBlock block;
    Month months[REMEMBERED_DAYS]; /* by day: the C library's calendar is slow, and takes a lock */
} Workspace;

/* A source's batch, wrapped so that its records are counted by month, and perhaps diverted. */
typedef struct {
    WindowBatch batch;
    ScatterCount *scatter;
    SortFile *sort_file; /* NULL if the records go straight to the window */
    uint64_t order;
    Workspace *workspace;
    uint64_t months[MONTH_SLOTS / BITMAP_WORD_BITS];
    unsigned month_count;
} WrappedBatch;

static void scatter_count_unref(ScatterCount *scatter)
{
    if (atomic_fetch_sub(&scatter->references, 1) == 1)
        g_free(scatter);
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
        .scatter = g_new0(ScatterCount, 1),
        .positions = g_ptr_array_new_with_free_func(free_position),
    };
    sorter->scatter->references = 1;
    return sorter;
}

void month_sorter_free(MonthSorter *sorter)
{
    g_clear_pointer(&sorter->sort_file, sort_file_unref);
    g_ptr_array_unref(sorter->positions);
    window_tally_unref(sorter->tally);
    scatter_count_unref(sorter->scatter);
    g_free(sorter);
}

WindowTicket month_sorter_ticket(const MonthSorter *sorter)
{
    return sorter->ticket;
}

static bool intercept(void *context, const Record *record)
{
    WrappedBatch *wrapper = context;
    /* Its versions may lie in different months, where sorting would change their order. */
    if (record->version.flags & RECORD_FLOATING)
        return false;
    Month *month = &wrapper->workspace->months[(uint64_t)(record->time / DAY_MS) % REMEMBERED_DAYS];
    if (record->time < month->start || record->time >= month->end)
        *month = format_month_of(record->time);
    size_t slot = ((uint64_t)month->start >> MONTH_SLOT_SHIFT) % MONTH_SLOTS;
    wrapper->month_count += !bitmap_get(wrapper->months, slot);
    bitmap_set(wrapper->months, slot);
    if (wrapper->sort_file)
        sort_block_add(&wrapper->workspace->block, record, month->start);
    return wrapper->sort_file != NULL;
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

static void decode_wrapped(void *data, WindowOutput *output)
{
    WrappedBatch *wrapper = data;
    wrapper->workspace = window_scratch(output, workspace_new, workspace_free);
    output_intercept(output, intercept, wrapper);
    wrapper->batch.decode(wrapper->batch.data, output);
    output_intercept(output, NULL, NULL);
    if (wrapper->sort_file)
        sort_file_add(wrapper->sort_file, &wrapper->workspace->block, wrapper->order);
    if (wrapper->month_count >= MONTH_SORTER_SCATTERED_MONTHS)
        wrapper->scatter->scattered_bytes += wrapper->batch.bytes;
}

static void free_wrapped(void *data)
{
    WrappedBatch *wrapper = data;
    if (wrapper->batch.release)
        wrapper->batch.release(wrapper->batch.data);
    g_clear_pointer(&wrapper->sort_file, sort_file_unref);
    scatter_count_unref(wrapper->scatter);
    g_free(wrapper);
}

/* One run of the sort file, on its way into the window. */
typedef struct {
    Window *window;
    SortFile *sort_file;
    SortRun run;
} SortedBatch;

static void decode_sorted(void *data, WindowOutput *output)
{
    const SortedBatch *sorted = data;
    GError *failure = NULL;
    if (!sort_file_emit(sorted->sort_file, sorted->run, output, &failure))
        pipeline_fail(sorted->window, failure);
}

static void free_sorted(void *data)
{
    sort_file_unref(((SortedBatch *)data)->sort_file);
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
static WindowAnswer submit_sorted_records(MonthSorter *sorter, int64_t timeout, GError **error)
{
    size_t bytes = sorter->window->config.memory / SHARE_RETURN;
    int64_t deadline = g_get_monotonic_time() + timeout * G_TIME_SPAN_MILLISECOND;
    for (;;) {
        SortRun run = sort_file_run_at(sorter->sort_file, sorter->drained, bytes);
        if (run.begin == run.end)
            return WINDOW_ACCEPTED;
        SortedBatch sorted = {sorter->window, sort_file_ref(sorter->sort_file), run};
        WindowBatch batch = {
            .data = g_memdup2(&sorted, sizeof sorted),
            .bytes = run.bytes,
            .decode = decode_sorted,
            .release = free_sorted,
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

static WindowAnswer submit_held_positions(MonthSorter *sorter, int64_t timeout, GError **error)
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
        answer = submit_sorted_records(sorter, timeout, error);
    if (answer == WINDOW_ACCEPTED)
        answer = submit_held_positions(sorter, timeout, error);
    if (answer != WINDOW_ACCEPTED)
        return answer;
    sorter->given_up = sort_file_was_refused(sorter->sort_file);
    g_clear_pointer(&sorter->sort_file, sort_file_unref);
    g_ptr_array_set_size(sorter->positions, 0);
    if (sorter->scatter->scattered_bytes < sorter->held_bytes / 2)
        sorter->scatter->scattered_bytes = 0;
    sorter->draining = false;
    sorter->held_bytes = sorter->drained = 0;
    return WINDOW_ACCEPTED;
}

static bool must_drain(const MonthSorter *sorter, const WindowBatch *next)
{
    return sorter->sort_file &&
           (sorter->draining || next->live || sort_file_was_refused(sorter->sort_file) ||
            sort_file_has_reached(sorter->sort_file,
                                  sorter->window->config.memory * MONTH_SORTER_MEMORY_MULTIPLE));
}

/* What passes through before sorting begins leaves small segments in every month, and each of those
 * costs every later query. So sorting begins after as little input as the workers' queue holds. */
static void begin_if_scattered(MonthSorter *sorter, const WindowBatch *next)
{
    if (next->live)
        sorter->scatter->scattered_bytes = 0;
    if (sorter->sort_file || sorter->given_up ||
        sorter->scatter->scattered_bytes < sorter->window->config.memory / SHARE_QUEUE)
        return;
    sorter->sort_file = sort_file_new(store_directory(sorter->window->store));
    sorter->scatter->scattered_bytes = 0;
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
    WrappedBatch *wrapper = g_new(WrappedBatch, 1);
    *wrapper = (WrappedBatch){
        .batch = *batch,
        .scatter = sorter->scatter,
        .sort_file = sorter->sort_file ? sort_file_ref(sorter->sort_file) : NULL,
        .order = sorter->ticket,
    };
    sorter->scatter->references++;
    WindowBatch wrapped = *batch;
    wrapped.data = wrapper;
    wrapped.decode = batch->decode ? decode_wrapped : NULL;
    wrapped.release = free_wrapped;
    wrapped.positions = sorter->sort_file ? NULL : batch->positions;
    answer = window_submit(sorter->window, &wrapped, timeout, &sorter->ticket, error);
    if (answer != WINDOW_ACCEPTED) {
        wrapper->batch.release = NULL;
        free_wrapped(wrapper);
    } else if (sorter->sort_file) {
        sorter->held_bytes += batch->bytes;
        if (batch->positions)
            g_ptr_array_add(sorter->positions, batch->positions);
    }
    return answer;
}
