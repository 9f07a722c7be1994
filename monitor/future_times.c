#include "monitor/future_times.h"

#include "index/store/shards.h"
#include "window/hourly/arrivals.h"

/* A story is from the future if it is ahead by more than any clock, and no more than any zone. */
#define LEAST_LEAD (30 * MINUTE_MS)
#define MOST_LEAD (15 * HOUR_MS)

/* A story that is older than this may be of a backlog, in which a wrong zone does not show. */
#define PRESENT_AGE HOUR_MS

/* A problem ends after this long without a story from the future. Its score lasts longer, so that a
 * slow feed adds up. */
#define PROBLEM_MEMORY (10 * MINUTE_MS)
#define SCORE_MEMORY (6 * HOUR_MS)

enum {
    FUTURE_POINTS = 2, /* a story of the present takes one point away */
    PROBLEM_POINTS = 10 * FUTURE_POINTS,
    MOST_POINTS = 15 * FUTURE_POINTS,
    MOST_SOURCES = 10000,
};

typedef struct {
    int64_t points;
    int64_t lead;    /* of the latest story from the future */
    int64_t arrived; /* when that story came */
} Score;

struct FutureTimes {
    Snapshot *previous;
    Score all;
    GHashTable *sources; /* of Score, by name; only those that have points */
};

FutureTimes *future_times_new(void)
{
    FutureTimes *times = g_new0(FutureTimes, 1);
    times->sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return times;
}

void future_times_free(FutureTimes *times)
{
    snapshot_unref(times->previous);
    g_hash_table_unref(times->sources);
    g_free(times);
}

static void add_story(Score *score, int64_t lead, int64_t now)
{
    if (lead >= LEAST_LEAD)
        *score = (Score){score->points + FUTURE_POINTS, lead, now};
    else
        score->points--;
}

static void score_story(FutureTimes *times, const Arrival *story, int64_t now)
{
    int64_t lead = story->time - now;
    Slice label = story->source;
    g_autofree char *name = g_strndup(label.data, label.length);
    add_story(&times->all, lead, now);
    Score *score = label.length ? g_hash_table_lookup(times->sources, name) : NULL;
    if (!score && label.length && g_hash_table_size(times->sources) < MOST_SOURCES) {
        score = g_new0(Score, 1);
        g_hash_table_insert(times->sources, g_steal_pointer(&name), score);
    }
    if (score)
        add_story(score, lead, now);
}

static void score_arrivals(FutureTimes *times, const Snapshot *snapshot, int64_t now)
{
    const TimeRange range = {now - PRESENT_AGE, now + MOST_LEAD};
    Shards *shards = snapshot_shards(snapshot);
    const Shards *earlier = snapshot_shards(times->previous);
    g_auto(Buffer) list = {0};
    if (shards)
        shards->list_arrivals(shards, earlier, range, &list);
    else
        arrivals_list(earlier ? NULL : times->previous, snapshot, range, &list);
    ByteReader reader = byte_reader_of(slice_of_buffer(&list));
    for (Arrival story; arrivals_next(&reader, range, &story);)
        score_story(times, &story, now);
}

/* Scores are bounded only after all the arrivals, whose order is not known. Returns whether the
 * score has no points left. */
static gboolean settle(G_GNUC_UNUSED gpointer name, gpointer value, gpointer now)
{
    Score *score = value;
    bool forgotten = *(const int64_t *)now - score->arrived > SCORE_MEMORY;
    score->points = forgotten ? 0 : CLAMP(score->points, 0, MOST_POINTS);
    return score->points == 0;
}

void future_times_observe(FutureTimes *times, Snapshot *snapshot, int64_t now)
{
    bool is_ahead = snapshot_times(snapshot).to > now + LEAST_LEAD;
    bool has_points = times->all.points || g_hash_table_size(times->sources);
    if (times->previous && snapshot != times->previous && (is_ahead || has_points))
        score_arrivals(times, snapshot, now);
    settle(NULL, &times->all, &now);
    g_hash_table_foreach_remove(times->sources, settle, &now);
    snapshot_ref(snapshot);
    snapshot_unref(times->previous);
    times->previous = snapshot;
}

static bool is_problem(const Score *score, int64_t now)
{
    return score->points >= PROBLEM_POINTS && now - score->arrived < PROBLEM_MEMORY;
}

char *future_times_problem(const FutureTimes *times, int64_t now)
{
    const char *source = NULL;
    const Score *worst = &times->all;
    GHashTableIter sources;
    g_hash_table_iter_init(&sources, times->sources);
    for (void *name, *score; g_hash_table_iter_next(&sources, &name, &score);) {
        if (is_problem(score, now) && (!source || strcmp(name, source) < 0)) {
            source = name;
            worst = score;
        }
    }
    if (!is_problem(worst, now))
        return NULL;
    return g_strdup_printf(
        "live stories%s%s are dated about %d h in the future; if the feed writes "
        "local time, name its zone with --input-tz",
        source ? " from " : "", source ? source : "", (int)((worst->lead + HOUR_MS / 2) / HOUR_MS));
}
