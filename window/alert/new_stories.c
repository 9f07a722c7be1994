#include "window/alert/new_stories.h"

#include "base/error.h"
#include "window/alert/evidence.h"

#include <xxhash.h>

/* The hash of a story or of a title, and the time of the story. */
typedef struct {
    int64_t hash; /* the first member, as g_int64_hash needs */
    int64_t time;
} SeenKey;

void seen_stories_clear(SeenStories *seen)
{
    g_clear_pointer(&seen->keys, g_hash_table_unref);
}

static void put_key(SeenStories *seen, SeenKey key)
{
    if (!seen->keys)
        seen->keys = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_hash_table_add(seen->keys, g_memdup2(&key, sizeof key));
}

static const SeenKey *find_key(const SeenStories *seen, int64_t hash)
{
    return seen->keys ? g_hash_table_lookup(seen->keys, &hash) : NULL;
}

static GList *list_keys(const SeenStories *seen)
{
    return seen->keys ? g_hash_table_get_keys(seen->keys) : NULL;
}

json_t *seen_stories_to_json(const SeenStories *seen, int64_t since)
{
    json_t *pairs = json_array();
    g_autoptr(GList) keys = list_keys(seen);
    for (const GList *link = keys; link; link = link->next) {
        const SeenKey *key = link->data;
        if (key->time >= since)
            json_array_append_new(pairs,
                                  json_pack("[II]", (json_int_t)key->hash, (json_int_t)key->time));
    }
    return json_pack("{so sI}", "keys", pairs, "forgotten_until",
                     (json_int_t)seen->forgotten_until);
}

SeenStories seen_stories_from_json(const json_t *object)
{
    SeenStories seen = {.forgotten_until =
                            json_integer_value(json_object_get(object, "forgotten_until"))};
    const json_t *pairs = json_object_get(object, "keys");
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i);
        put_key(&seen, (SeenKey){json_integer_value(json_array_get(pair, 0)),
                                 json_integer_value(json_array_get(pair, 1))});
    }
    return seen;
}

static int compare_times(const void *a, const void *b)
{
    int64_t first = ((const SeenKey *)a)->time;
    int64_t second = ((const SeenKey *)b)->time;
    return (first > second) - (first < second);
}

/* Drops the older half of the keys, so that the cost of sorting is spread over many stories. */
static void forget_oldest(SeenStories *seen)
{
    g_autoptr(GList) keys = g_list_sort(list_keys(seen), compare_times);
    for (GList *link = keys; g_hash_table_size(seen->keys) > LIMIT_SEEN_KEYS / 2;
         link = link->next) {
        seen->forgotten_until = MAX(seen->forgotten_until, ((const SeenKey *)link->data)->time);
        g_hash_table_remove(seen->keys, link->data);
    }
}

/* Returns a hash of the story's id, guid or key, or 0 if it has none. `ranks` keeps the result of
 * identities_ranks for each segment. */
static uint64_t given_key(GHashTable *ranks, const SearchHit *hit)
{
    uint64_t alias = story_alias(hit->segment, hit->story);
    if (alias || !(story_flags(hit->segment, hit->story) & (RECORD_GUID | RECORD_TRUSTED)))
        return alias;
    uint32_t *of_segment = g_hash_table_lookup(ranks, hit->segment);
    if (!of_segment) {
        of_segment = identities_ranks(hit->segment);
        g_hash_table_insert(ranks, (void *)hit->segment, of_segment);
    }
    return identities_at(hit->segment, of_segment[hit->story]).low;
}

/* A story is known by its URL and its key, so an edited title is no new story, and the entries of a
 * live page are told apart. One that has neither is known by its title. */
static int64_t hash_story(const AlertStory *story, uint64_t key)
{
    g_autofree char *name =
        g_strjoin("\n", story->source, *story->url || key ? story->url : story->title, NULL);
    return (int64_t)XXH3_64bits_withSeed(name, strlen(name), (uint64_t)story->time ^ key);
}

/* Notes the story, and returns whether it is new. A title is a copy for less than a day, so that a
 * daily column is reported each time. */
static bool note_story(SeenStories *seen, const AlertStory *story, uint64_t key)
{
    int64_t hash = hash_story(story, key);
    if (find_key(seen, hash))
        return false;
    if (seen->keys && g_hash_table_size(seen->keys) >= LIMIT_SEEN_KEYS)
        forget_oldest(seen);
    put_key(seen, (SeenKey){hash, story->time});
    int64_t title = (int64_t)evidence_title_key(story->title);
    const SeenKey *original = title ? find_key(seen, title) : NULL;
    if (original && ABS(story->time - original->time) < LIMIT_COPY_MS)
        return false;
    put_key(seen, (SeenKey){title, story->time});
    return true;
}

typedef struct {
    const AlertSubject *subject;
    int64_t reported_from;
    SeenStories *seen;
    GPtrArray *alerts;
    StoryReader *reader;
    GHashTable *ranks; /* for given_key */
    SourceSet sources; /* of `open` */
    Alert *open;       /* the alert that stories are being added to, or NULL */
    size_t batch_alerts;
    /* In the past, the time at which the open batch would have been sent. */
    int64_t batch_end;
    GError *failure;
} Batcher;

/* A story goes out at once if no batch has for an interval, and otherwise at the interval's end. */
static void close_batch_if_due(Batcher *batcher, int64_t time)
{
    if (batcher->subject->mode != SCAN_PAST || time <= batcher->batch_end)
        return;
    batcher->batch_end = MAX(time, batcher->batch_end + LIMIT_BATCH_INTERVAL_MS);
    batcher->batch_alerts = 0;
    batcher->open = NULL;
}

static void open_alert(Batcher *batcher)
{
    Alert *alert = batcher->open = alert_new();
    alert->kind = ALERT_STORY;
    subject_name_alert(batcher->subject, alert);
    g_ptr_array_add(batcher->alerts, alert);
    g_hash_table_remove_all(batcher->sources.terms);
    batcher->batch_alerts++;
}

/* Takes the strings of `story` if the alert has room to list it. */
static void add_to_batch(Batcher *batcher, const SearchHit *hit, AlertStory *story)
{
    if (!batcher->open || (batcher->open->story_count == LIMIT_ALERT_BATCH &&
                           batcher->batch_alerts < LIMIT_BATCH_ALERTS))
        open_alert(batcher);
    Alert *alert = batcher->open;
    if (alert->story_count < LIMIT_ALERT_BATCH) {
        alert->stories[alert->story_count++] = *story;
        *story = (AlertStory){0};
    }
    alert->fired_at = hit->time;
    alert->time = calendar_floor(hit->time, HOUR_MS);
    alert->hours =
        (int)((alert->time - calendar_floor(alert->stories[0].time, HOUR_MS)) / HOUR_MS) + 1;
    alert->tally.hits++;
    tone_sum_add(&alert->tally.tone, hit->tone);
    alert->sources += source_set_add(&batcher->sources, hit->segment, hit->story);
}

static bool visit_hit(const SearchHit *hit, void *context)
{
    Batcher *batcher = context;
    AlertStory story;
    if (evidence_read_story(batcher->reader, hit->segment, hit->story, &story, &batcher->failure) &&
        note_story(batcher->seen, &story, given_key(batcher->ranks, hit)) &&
        !subject_is_backfill(batcher->subject, hit)) {
        close_batch_if_due(batcher, hit->time);
        if (hit->time >= batcher->reported_from)
            add_to_batch(batcher, hit, &story);
    }
    alert_story_clear(&story);
    if (batcher->alerts->len > LIMIT_PAST_ALERTS && !batcher->failure)
        g_set_error(&batcher->failure, TIDINGS_ERROR, ERROR_USAGE,
                    "--alert every gives more than %d alerts; use a shorter range",
                    LIMIT_PAST_ALERTS);
    return !batcher->failure;
}

bool new_stories_find(const AlertSubject *subject, TimeRange range, int64_t reported_from,
                      SeenStories *seen, GPtrArray *alerts, GError **error)
{
    g_autoptr(StoryReader) reader = story_reader_new();
    g_autoptr(GHashTable) ranks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_auto(SourceSet) sources = source_set_new();
    Batcher batcher = {subject, reported_from, seen,    alerts,
                       reader,  ranks,         sources, .batch_end = TIME_NO_START};
    if (seen->forgotten_until)
        range.from = MAX(range.from, seen->forgotten_until + 1);
    bool searched = range.from >= range.to ||
                    subject_search(subject, range, SEARCH_OLDEST, subject->mode != SCAN_PRIMING,
                                   visit_hit, &batcher, error);
    return subject_visit_succeeded(searched, batcher.failure, error);
}
