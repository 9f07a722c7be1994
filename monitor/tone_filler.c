#include "monitor/tone_filler.h"

#include "base/threads.h"
#include "index/query/tally.h"
#include "index/store/lexicons.h"
#include "index/store/shards.h"
#include "index/store/tone_cache.h"
#include "index/store/tone_file.h"

#include <sys/resource.h>
#include <unistd.h>

/* The pause between passes, each of which scores what is new and saves the caches. */
#define PASS_INTERVAL (2 * G_TIME_SPAN_SECOND)

/* A pass scores for no longer than this, so that it does not keep an old snapshot or model. */
#define PASS_MAX (10 * G_TIME_SPAN_SECOND)

enum {
    NICENESS = 19
};

struct ToneFiller {
    const char *directory;
    Backend *backend;
    WatchEngine *engine;
    pthread_t thread;
    atomic_bool stopping;
    sem_t stop;

    /* Used only by the thread. */
    GHashTable *filled; /* the fingerprints of the segments that need no more scoring */
    uint64_t model;     /* the identity of the model that scored them */
};

static GHashTable *fingerprints_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

static void add_fingerprint(GHashTable *set, const Segment *segment)
{
    g_hash_table_add(set, g_memdup2(&(uint64_t){segment_fingerprint(segment)}, sizeof(uint64_t)));
}

static int compare_newest_first(const void *a, const void *b)
{
    int64_t first = segment_info(((const SnapshotPart *)a)->segment)->last_time;
    int64_t second = segment_info(((const SnapshotPart *)b)->segment)->last_time;
    return (first < second) - (first > second);
}

/* Returns a new array of the SnapshotPart to score, and forgets the segments that are gone. One
 * that is outdated or only in memory is about to be replaced, and waits for that. */
static GArray *find_unfilled(ToneFiller *filler, const Snapshot *snapshot)
{
    GArray *parts = g_array_new(false, false, sizeof(SnapshotPart));
    g_autoptr(GHashTable) before = g_steal_pointer(&filler->filled);
    filler->filled = fingerprints_new();
    for (size_t i = 0; i < snapshot->part_count; i++) {
        const Segment *segment = snapshot->parts[i].segment;
        g_autofree char *path = tone_file_path(segment_name(segment));
        if (g_hash_table_contains(before, &(uint64_t){segment_fingerprint(segment)}))
            add_fingerprint(filler->filled, segment);
        else if (path && !segment_is_outdated(segment) && segment_is_intact(segment, NULL))
            g_array_append_val(parts, snapshot->parts[i]);
    }
    g_array_sort(parts, compare_newest_first);
    return parts;
}

/* Returns false if it ran out of time. */
static bool fill(ToneFiller *filler)
{
    g_autoptr(ToneModel) model = lexicons_directory_model(filler->directory, NULL);
    if (!model)
        return true;
    if (filler->model != tone_model_identity(model))
        g_hash_table_remove_all(filler->filled);
    filler->model = tone_model_identity(model);
    Corpus corpus;
    g_autoptr(Snapshot) all = watch_engine_snapshot(filler->engine, &corpus);
    g_autoptr(Snapshot) snapshot = snapshot_held_here(all);
    g_autoptr(GArray) parts = find_unfilled(filler, snapshot);
    g_autoptr(Query) everything = query_parse("*", corpus, NULL, NULL);
    g_autoptr(QueryContext) context = query_context_new();
    int64_t deadline = g_get_monotonic_time() + PASS_MAX;
    query_context_use_model(context, model);
    query_context_work_alone(context);
    query_context_set_deadline(context, deadline, &filler->stopping);
    for (guint i = 0; i < parts->len && !filler->stopping; i++) {
        const SnapshotPart *part = &g_array_index(parts, SnapshotPart, i);
        if (tally_snapshot(context, &(Snapshot){part, 1},
                           &(Selection){everything, NULL, TIME_RANGE_ALL}, true, &(Tally){0}, NULL))
            add_fingerprint(filler->filled, part->segment);
        else if (g_get_monotonic_time() >= deadline)
            return false;
    }
    return true;
}

/* A backlog needs all cores, and its segments will soon be merged. */
static bool should_fill(ToneFiller *filler)
{
    return watch_engine_stats(filler->engine).progress.caught_up;
}

static void *run(void *argument)
{
    ToneFiller *filler = argument;
    setpriority(PRIO_PROCESS, (id_t)gettid(), NICENESS);
    for (bool is_done = true; !filler->stopping;) {
        if (is_done && semaphore_wait_until(&filler->stop, g_get_monotonic_time() + PASS_INTERVAL))
            break;
        is_done = !should_fill(filler) || fill(filler);
        tone_caches_save();
    }
    return NULL;
}

ToneFiller *tone_filler_start(const char *directory, Backend *backend, WatchEngine *engine)
{
    ToneFiller *filler = g_new(ToneFiller, 1);
    *filler = (ToneFiller){
        .directory = directory, .backend = backend, .engine = engine, .filled = fingerprints_new()};
    sem_init(&filler->stop, 0, 0);
    filler->thread = thread_start("tone cache", run, filler);
    return filler;
}

void tone_filler_stop(ToneFiller *filler)
{
    filler->stopping = true;
    sem_post(&filler->stop);
    pthread_join(filler->thread, NULL);
    sem_destroy(&filler->stop);
    g_hash_table_unref(filler->filled);
    g_free(filler);
}
