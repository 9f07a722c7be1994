/* The asking side of shard_reports.h. Each counter keeps every shard's share, and what a report
 * changes in a share becomes pending, just as if it had been counted here.
 *
 *     request   whether to read the watch list again; the instance and the generation of the last
 *               report; and the keys of the counters that are wanted whole
 *     report    the instance, the generation, the passes with streamed stories, the lost hours, and
 *               an entry for each counter that has sums or has failed
 *     entry     the key and the error; without an error, whether it is behind, whether it is whole,
 *               its first hour, whether the shard has earlier stories, and the cells
 *     cell      the hours since the cell before, and four sums; 0 hours end the list */
#include "base/error.h"
#include "window/watch/shard_reports.h"
#include "window/watch/state.h"

/* So that the shares of all shards add up within a cell's 32-bit counts. */
#define MOST_SCORED (INT32_MAX / 2)

typedef struct {
    Counter *counter; /* NULL if this engine has no use for the entry */
    unsigned shard;
    char *error;
    bool is_behind;
    bool is_whole;
    Hour from; /* the shard keeps no cell before this hour */
    bool has_earlier_stories;
    HourSeries cells;
} Entry;

static void entry_clear(void *data)
{
    Entry *entry = data;
    g_free(entry->error);
    hours_clear(&entry->cells);
}

/* All reports are read before any is applied, so that a bad one changes nothing. */
typedef struct {
    GHashTable *counters; /* by key; those that have not failed */
    GArray *entries;
    ShardCursor *cursors;
    Buffer lost;
} Reports;

static void reports_clear(Reports *reports)
{
    g_hash_table_unref(reports->counters);
    g_array_unref(reports->entries);
    g_free(reports->cursors);
    buffer_clear(&reports->lost);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reports, reports_clear)

static Reports reports_new(WatchEngine *engine)
{
    Reports reports = {.counters = g_hash_table_new(NULL, NULL),
                       .entries = g_array_new(false, false, sizeof(Entry)),
                       .cursors = g_new0(ShardCursor, engine->config.shards->count)};
    g_array_set_clear_func(reports.entries, entry_clear);
    for (guint i = 0; engine->watches->len && i <= engine->counters->len; i++) {
        Counter *counter = i ? engine->counters->pdata[i - 1] : &engine->all_stories;
        if (!counter->error)
            g_hash_table_insert(reports.counters, GSIZE_TO_POINTER(counter->key), counter);
    }
    return reports;
}

static void write_request(const WatchEngine *engine, const Reports *reports, unsigned shard,
                          bool must_sync, Buffer *request)
{
    bytes_put_number(request, must_sync);
    bytes_put_key(request, engine->cursors[shard].instance);
    bytes_put_number(request, engine->cursors[shard].generation);
    GHashTableIter counters;
    g_hash_table_iter_init(&counters, reports->counters);
    for (void *next = NULL; g_hash_table_iter_next(&counters, NULL, &next);) {
        const Counter *counter = next;
        if (!counter->shares || !counter->shares[shard].is_known)
            bytes_put_key(request, counter->key);
    }
}

static Hour take_hour(ByteReader *report)
{
    return (Hour)bytes_take_number(report, HOUR_NO_START, HOUR_NO_END);
}

static void read_cells(ByteReader *report, HourSeries *cells)
{
    Hour hour = HOUR_NO_START;
    for (Hour distance; (distance = (Hour)bytes_take_number(report, 0, HOUR_NO_END - 1 - hour));) {
        hour += distance;
        HourCell *cell = hours_last(cells, hour);
        cell->count = bytes_take_sum(report);
        cell->scored = (int32_t)bytes_take_number(report, 0, MOST_SCORED);
        cell->negative = (int32_t)bytes_take_number(report, 0, MOST_SCORED);
        cell->tone_sum = bytes_take_sum(report);
    }
}

static void read_report(Reports *reports, unsigned shard, ByteReader *report)
{
    ShardCursor *cursor = &reports->cursors[shard];
    cursor->instance = bytes_take_key(report);
    cursor->generation = bytes_take_number(report, 0, INT64_MAX);
    cursor->streamed_passes = bytes_take_number(report, 0, INT64_MAX);
    for (size_t left = bytes_take_length(report); left > 0; left--) {
        LostHours lost = {.first = take_hour(report)};
        lost.last = take_hour(report);
        BUFFER_PUSH(&reports->lost, LostHours, lost);
    }
    while (report->rest.length && !report->failed) {
        gpointer key = GSIZE_TO_POINTER(bytes_take_key(report));
        Entry entry = {.counter = g_hash_table_lookup(reports->counters, key), .shard = shard};
        entry.error = bytes_take_text(report);
        if (!entry.error) {
            entry.is_behind = bytes_take_flag(report);
            entry.is_whole = bytes_take_flag(report);
            entry.from = take_hour(report);
            entry.has_earlier_stories = bytes_take_flag(report);
            read_cells(report, &entry.cells);
        }
        g_array_append_val(reports->entries, entry);
    }
}

/* Returns the snapshot that the reports cover. */
static Snapshot *ask_shards(WatchEngine *engine, Reports *reports, bool must_sync, GError **error)
{
    const ShardSource *shards = engine->config.shards;
    g_autofree Buffer *requests = g_new0(Buffer, shards->count);
    g_autofree Buffer *replies = g_new0(Buffer, shards->count);
    for (unsigned i = 0; i < shards->count; i++)
        write_request(engine, reports, i, must_sync, &requests[i]);
    Snapshot *snapshot =
        shards->ask(shards->context, &(ShardExchange){requests, replies, &engine->stopping}, error);
    for (unsigned i = 0; i < shards->count; i++) {
        ByteReader report = byte_reader_of(slice_of_buffer(&replies[i]));
        if (snapshot)
            read_report(reports, i, &report);
        if (report.failed) {
            g_set_error(error, TIDINGS_ERROR, ERROR_FAILED, "shard %u: its reply is malformed", i);
            g_clear_pointer(&snapshot, snapshot_unref);
        }
        buffer_clear(&requests[i]);
        buffer_clear(&replies[i]);
    }
    return snapshot;
}

static void subtract_cell(HourSeries *change, const HourCell *cell)
{
    *hours_last(change, cell->hour) = (HourCell){.hour = cell->hour,
                                                 .scored = -cell->scored,
                                                 .negative = -cell->negative,
                                                 .tone_sum = -cell->tone_sum,
                                                 .count = -cell->count};
}

/* Puts the entry's cells in the place of the share's, and adds the difference to `pending`. */
static void replace_cells(Counter *counter, CounterShare *share, Entry *entry)
{
    HourSeries *known = &share->sums;
    hours_drop_before(known, counter->subject.from);
    hours_drop_before(&entry->cells, MAX(counter->subject.from, entry->from));
    g_auto(HourSeries) change = {0};
    uint32_t dropped = entry->is_whole ? known->count : hours_find(known, entry->from);
    for (uint32_t i = 0; i < dropped; i++)
        subtract_cell(&change, &known->cells[i]);
    for (uint32_t i = 0; !entry->is_whole && i < entry->cells.count; i++) {
        Hour hour = entry->cells.cells[i].hour;
        HourCell earlier = hours_sum(known, hour, hour + 1);
        subtract_cell(&change, &earlier);
    }
    hours_add(&change, &entry->cells, 0);
    hours_add(known, &change, 0);
    hours_add(&counter->pending, &change, 0);
}

static void apply_entry(Entry *entry)
{
    Counter *counter = entry->counter;
    if (entry->error && !counter->failure)
        counter->failure = g_error_new_literal(TIDINGS_ERROR, ERROR_FAILED, entry->error);
    CounterShare *share = &counter->shares[entry->shard];
    if (entry->error || !(entry->is_whole || share->is_known))
        return;
    replace_cells(counter, share, entry);
    share->is_known = true;
    share->is_current = !entry->is_behind;
    share->complete_from = entry->has_earlier_stories ? entry->from : HOUR_NO_START;
}

static void apply_entries(const WatchEngine *engine, const Reports *reports)
{
    GHashTableIter counters;
    g_hash_table_iter_init(&counters, reports->counters);
    for (void *counter = NULL; g_hash_table_iter_next(&counters, NULL, &counter);)
        counter_await_shares(counter, engine->config.shards->count);
    for (guint i = 0; i < reports->entries->len; i++) {
        Entry *entry = &g_array_index(reports->entries, Entry, i);
        if (entry->counter)
            apply_entry(entry);
    }
}

/* A shard's new owner cannot tell which of its stories are new, so some may have been streamed. */
static bool move_cursors(WatchEngine *engine, const Reports *reports)
{
    bool has_stream = false;
    for (unsigned i = 0; i < engine->config.shards->count; i++) {
        const ShardCursor *next = &reports->cursors[i];
        has_stream |= next->instance != engine->cursors[i].instance ||
                      next->streamed_passes != engine->cursors[i].streamed_passes;
        engine->cursors[i] = *next;
    }
    return has_stream;
}

Snapshot *shard_sums_gather(WatchEngine *engine, bool must_sync, bool *has_stream, GError **error)
{
    g_auto(Reports) reports = reports_new(engine);
    Snapshot *snapshot = ask_shards(engine, &reports, must_sync, error);
    if (!snapshot)
        return NULL;
    advance_set_lost(engine, &reports.lost, snapshot);
    apply_entries(engine, &reports);
    *has_stream = move_cursors(engine, &reports);
    return snapshot;
}
