/* The owner's side of shard_reports.h. It is a watch engine without a thread or alerts, whose
 * passes are run by those who ask. shard_sums.c describes the bytes. */
#include "base/error.h"
#include "window/watch/shard_reports.h"
#include "window/watch/state.h"

struct ShardCounter {
    WatchEngineConfig config;
    pthread_mutex_t lock; /* guards `engine` and `instance` */
    WatchEngine *engine;  /* NULL until it is asked */
    uint64_t instance;    /* tells the generations of this engine from those of any other */
};

ShardCounter *shard_counter_new(const WatchEngineConfig *config)
{
    ShardCounter *counter = g_new(ShardCounter, 1);
    *counter = (ShardCounter){.config = *config, .lock = PTHREAD_MUTEX_INITIALIZER};
    return counter;
}

void shard_counter_reset(ShardCounter *counter)
{
    LOCK_GUARD(&counter->lock);
    g_clear_pointer(&counter->engine, watch_engine_stop);
}

void shard_counter_free(ShardCounter *counter)
{
    shard_counter_reset(counter);
    g_free(counter);
}

typedef struct {
    const WatchEngine *engine;
    Buffer *bytes;
    uint64_t since;     /* the generation that the asker has; 0 if it has none of this engine's */
    Hour changed_from;  /* no watch or filter has changed an earlier hour since then */
    GHashTable *wanted; /* the keys of the counters of which the asker has nothing */
} Report;

/* Hours before the counter's first are left out, which matters only if they have stories. */
static bool has_earlier_stories(const WatchEngine *engine, const Counter *counter)
{
    const HourSeries *all = &engine->all_stories.sums;
    for (uint32_t i = 0; i < all->count && all->cells[i].hour < counter->subject.from; i++)
        if (all->cells[i].count)
            return true;
    return false;
}

static void write_cells(const Report *report, const HourSeries *sums, Hour from, bool is_whole)
{
    Hour previous = HOUR_NO_START;
    for (uint32_t i = is_whole ? 0 : hours_find(sums, from); i < sums->count; i++) {
        const HourCell *cell = &sums->cells[i];
        if (!is_whole && cell->generation <= report->since)
            continue;
        bytes_put_number(report->bytes, cell->hour - previous);
        bytes_put_number(report->bytes, cell->count);
        bytes_put_number(report->bytes, cell->scored);
        bytes_put_number(report->bytes, cell->negative);
        bytes_put_number(report->bytes, cell->tone_sum);
        previous = cell->hour;
    }
    bytes_put_number(report->bytes, 0);
}

static void write_counter(const Report *report, const Counter *counter, bool is_behind, Hour from)
{
    if (!counter->loaded && !counter->error)
        return;
    bytes_put_key(report->bytes, counter->key);
    bytes_put_text(report->bytes, counter->error);
    if (counter->error)
        return;
    bool is_whole = counter->loaded > report->since ||
                    g_hash_table_contains(report->wanted, GSIZE_TO_POINTER(counter->key));
    bytes_put_number(report->bytes, is_behind);
    bytes_put_number(report->bytes, is_whole);
    bytes_put_number(report->bytes, counter->subject.from);
    bytes_put_number(report->bytes, has_earlier_stories(report->engine, counter));
    write_cells(report, &counter->sums, from, is_whole);
}

static void write_report(const Report *report, uint64_t instance)
{
    const WatchEngine *engine = report->engine;
    bytes_put_key(report->bytes, instance);
    bytes_put_number(report->bytes, (int64_t)engine->stats.generation);
    bytes_put_number(report->bytes, engine->streamed_passes);
    bytes_put_number(report->bytes, (int64_t)BUFFER_COUNT(&engine->lost, LostHours));
    for (size_t i = 0; i < BUFFER_COUNT(&engine->lost, LostHours); i++) {
        bytes_put_number(report->bytes, BUFFER_ITEMS(&engine->lost, LostHours)[i].first);
        bytes_put_number(report->bytes, BUFFER_ITEMS(&engine->lost, LostHours)[i].last);
    }
    write_counter(report, &engine->all_stories, false, HOUR_NO_START);
    for (guint i = 0; i < engine->filter_list->len; i++) {
        const Counter *totals = &((const WatchFilter *)engine->filter_list->pdata[i])->totals;
        write_counter(report, totals, counter_is_behind(totals), report->changed_from);
    }
    for (guint i = 0; i < engine->watches->len; i++) {
        const WatchState *state = engine->watches->pdata[i];
        if (state->query)
            write_counter(report, &state->hits, watch_state_is_behind(state), report->changed_from);
    }
}

bool shard_counter_report(ShardCounter *counter, Snapshot *snapshot, Slice request, Buffer *report,
                          GError **error)
{
    ByteReader reader = byte_reader_of(request);
    bool must_sync = bytes_take_flag(&reader);
    uint64_t instance = bytes_take_key(&reader);
    uint64_t since = (uint64_t)bytes_take_number(&reader, 0, INT64_MAX);
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    while (reader.rest.length && !reader.failed)
        g_hash_table_add(wanted, GSIZE_TO_POINTER(bytes_take_key(&reader)));
    if (reader.failed)
        return FAIL(error, ERROR_FAILED, "the request is malformed");

    LOCK_GUARD(&counter->lock);
    if (!counter->engine) {
        counter->engine = engine_new_counter(&counter->config, snapshot, error);
        counter->instance = random_key();
    }
    WatchEngine *engine = counter->engine;
    if (!engine)
        return false;
    engine_count(engine, snapshot, must_sync);
    since = instance == counter->instance ? MIN(since, engine->stats.generation) : 0;
    write_report(&(Report){engine, report, since, engine_earliest_change(engine, since), wanted},
                 counter->instance);
    return true;
}
