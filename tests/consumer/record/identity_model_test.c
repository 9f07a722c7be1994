/* Random histories against a model of docs/identity.md.
 *
 * The test invents true stories and writes each version of one as JSON, in the ways that feeds do.
 * The model is told which story a record belongs to, and so knows nothing of keys or of similar
 * text. The real decoder and stores, one for each shard, must work that out for themselves. */
#include "consumer/record/ingest.h"
#include "index/segment/builder.h"
#include "index/store/maintenance.h"
#include "index/store/merge.h"
#include "index/store/volume.h"
#include "index/time/calendar.h"
#include "tests/support/stores.h"

#include <inttypes.h>

/* The two stories of a family share a key, if their kind says so. */
typedef enum {
    BY_URL,        /* any title, and a URL with or without tracking parameters */
    BY_GUID,       /* edits change the time; a withdrawal may have only the guid */
    BY_ID,         /* edits may change the URL or drop it; a withdrawal may have only the id */
    RENUMBERED,    /* each export gives it another id, or none */
    REPEATED_GUID, /* the family has one guid */
    /* The family has one guid and one link. Its stories are never withdrawn, since the withdrawal
     * of one would read as a notice that the other was removed. */
    REPEATED_LINK,
    ROW_NUMBER, /* the family has one id and one time */
    LIVE_PAGE,  /* the family has one URL and one time */
    LONG_IDS,   /* the family has one text and one time */
    KINDS,
} Kind;

enum {
    FAMILY_SIZE = 2,
    MONTHS = 4,
    MONTH_DAYS = 31,
    TRUE_STORIES = KINDS * FAMILY_SIZE * MONTHS,
    EDITS = 3,
    PARTITIONS = 2,
    SHARDS_MAX = 3,
    RECORDS_MAX = 30,
    SUPERSEDED_MAX = 64,
    SEEDS = 24,
    STEPS = 100,
};

typedef struct {
    int story;
    const char *json; /* interned, as is the title, so equal records have equal pointers */
    const char *title;
    int64_t time;
    int64_t updated;
    bool withdraws;
    bool keep_first;
    bool live;
    uint64_t stream;
    uint64_t line;
} Event;

typedef struct {
    Event last; /* the record that stands; its `json` is NULL until the story is seen */
    int64_t earlier_update;
    /* The versions that lost to one that they cannot be ordered with by update time. */
    const char *superseded[SUPERSEDED_MAX];
    size_t superseded_count;
} TrueStory;

typedef struct {
    TrueStory stories[TRUE_STORIES];
} Model;

static Kind kind_of(int story)
{
    return story / FAMILY_SIZE % KINDS;
}

static bool has_guid(Kind kind)
{
    return kind == BY_GUID || kind == REPEATED_GUID || kind == REPEATED_LINK;
}

static bool stands(const TrueStory *story)
{
    return story->last.json && !story->last.withdraws;
}

static bool was_superseded(const TrueStory *story, const Event *event)
{
    for (size_t i = 0; i < story->superseded_count; i++) {
        if (story->superseded[i] == event->json)
            return true;
    }
    return false;
}

static bool takes_effect(const TrueStory *story, const Event *event)
{
    const Event *last = &story->last;
    int64_t known_update = last->updated ? last->updated : story->earlier_update;
    bool is_edit = stands(story) && !event->withdraws;
    if (is_edit && event->keep_first)
        return false;
    /* The later update time wins. */
    if (event->updated && known_update && event->updated != known_update)
        return event->updated > known_update;
    /* A repeat only confirms that the story came live. */
    if (is_edit && event->json == last->json)
        return event->live && !last->live;
    /* A version without an update time does not return once a dated one has replaced it. */
    if (is_edit && last->updated && !event->updated && was_superseded(story, event))
        return false;
    /* Otherwise the later record of a file or partition wins. */
    if (event->stream == last->stream)
        return event->line >= last->line;
    /* Nothing else brings back a withdrawn story, and a withdrawal always applies. */
    if (!is_edit)
        return event->withdraws && (stands(story) || event->live);
    /* An archive does not replace a live story, unless only the archive's has been updated. */
    bool is_first_update = event->updated && !known_update;
    return !was_superseded(story, event) && (event->live || !last->live || is_first_update);
}

static Outcome outcome_of(const Model *model, const Event *event, bool effective)
{
    const TrueStory *story = &model->stories[event->story];
    if (event->withdraws)
        return !stands(story) ? OUTCOME_UNCHANGED : effective ? OUTCOME_DELETED : OUTCOME_OUTDATED;
    if (stands(story) && story->last.json == event->json)
        return OUTCOME_UNCHANGED;
    if (!effective)
        return OUTCOME_OUTDATED;
    if (story->last.json)
        return stands(story) ? OUTCOME_REPLACED : OUTCOME_ADDED;
    bool shares_key = kind_of(event->story) >= REPEATED_GUID;
    return shares_key && stands(&model->stories[event->story ^ 1]) ? OUTCOME_CONFLICT
                                                                   : OUTCOME_ADDED;
}

static Outcome model_take(Model *model, const Event *event)
{
    TrueStory *story = &model->stories[event->story];
    bool effective = !story->last.json || takes_effect(story, event);
    Outcome outcome = outcome_of(model, event, effective);
    if (!effective)
        return outcome;
    if (!event->updated)
        story->earlier_update = MAX(story->earlier_update, story->last.updated);
    if (stands(story) &&
        (story->last.updated ? !event->updated : event->updated > story->earlier_update)) {
        assert_true(story->superseded_count < SUPERSEDED_MAX);
        story->superseded[story->superseded_count++] = story->last.json;
    }
    story->last = *event;
    return outcome;
}

typedef struct {
    char *directory;
    Store *store;
    Merge *merge; /* under way */
} TestShard;

typedef struct {
    GRand *random;
    InputFormat *format;
    GStringChunk *texts;
    TestShard shards[SHARDS_MAX];
    size_t shard_count;
    GPtrArray *archives; /* of arrays of Event */
    Model visible;
    Model durable;
} World;

static int pick(World *world, int bound)
{
    return g_rand_int_range(world->random, 0, bound);
}

/* Members are appended in one order, so two records are equal only if their texts are. */
static void add_keys(World *world, const Event *event, bool bare, GString *json)
{
    static const char *const tracking[] = {"", "?ref=rss", "?utm_source=x&utm_medium=y"};
    const char *url = ",\"url\":\"http://example.com/%d%s\"";
    int story = event->story;
    int family = story / FAMILY_SIZE;
    Kind kind = kind_of(story);
    int edition = pick(world, G_N_ELEMENTS(tracking));
    if (kind == BY_URL || kind == RENUMBERED || kind == REPEATED_GUID || (kind == BY_GUID && !bare))
        g_string_append_printf(json, url, story, tracking[edition]);
    else if (kind == REPEATED_LINK || kind == LIVE_PAGE)
        g_string_append_printf(json, url, -family, tracking[edition]);
    else if (kind == BY_ID && !bare && edition)
        g_string_append_printf(json, url, story, edition == 1 ? "-old" : "-new");

    if (has_guid(kind))
        g_string_append_printf(json, ",\"guid\":\"%d\"", kind == BY_GUID ? story : -family);
    else if (kind == BY_ID || kind == LIVE_PAGE || kind == ROW_NUMBER)
        g_string_append_printf(json, ",\"id\":%d", kind == ROW_NUMBER ? family : story);
    else if (kind == LONG_IDS)
        g_string_append_printf(json, ",\"id\":17000000000000%05d", story);
    else if (kind == RENUMBERED && !event->withdraws && pick(world, EDITS))
        g_string_append_printf(json, ",\"id\":%d", story * EDITS + pick(world, EDITS));
}

static const char *random_title(World *world, int story)
{
    static const char *const endings[EDITS] = {" rises", " climbs", " soars"};
    /* Where the URL changes too, an edit may only add words. */
    static const char *const additions[EDITS] = {"", " rises", " rises again"};
    Kind kind = kind_of(story);
    int edit = kind == RENUMBERED || kind == LONG_IDS ? 0 : pick(world, EDITS);
    int subject = kind == LONG_IDS ? story / FAMILY_SIZE * FAMILY_SIZE : story;
    g_autofree char *title =
        kind == BY_URL || kind == LIVE_PAGE
            ? g_strdup_printf("s%dv%d", story, edit)
            : g_strdup_printf("a%d b%d c%d d%d%s", subject, subject, subject, subject,
                              kind == BY_ID ? additions[edit] : endings[edit]);
    return g_string_chunk_insert_const(world->texts, title);
}

/* All versions of a story lie on one side of the first of November, where the test prunes. */
static int64_t random_time(World *world, int story)
{
    int family = story / FAMILY_SIZE;
    int month = family / KINDS;
    int64_t time = time_of(SEPTEMBER) + family * HOUR_MS;
    if (has_guid(kind_of(story))) {
        month ^= pick(world, 2);
        time += story % FAMILY_SIZE * MINUTE_MS;
    }
    return time + month * MONTH_DAYS * DAY_MS;
}

static Event random_event(World *world, int story, bool live)
{
    const int quarter = 4;
    const TrueStory *known = &world->visible.stories[story];
    int64_t updated = MAX(known->last.updated, known->earlier_update) + pick(world, EDITS) - 1;
    Event event = {
        .story = story,
        .title = random_title(world, story),
        .time = random_time(world, story),
        .updated = pick(world, 2) ? MAX(updated, 0) : 0,
        .withdraws = kind_of(story) != REPEATED_LINK && pick(world, quarter) == 0,
        .keep_first = pick(world, quarter * quarter) == 0,
        .live = live,
    };
    Kind kind = kind_of(story);
    bool bare = event.withdraws && kind != REPEATED_GUID && kind != ROW_NUMBER && pick(world, 2);
    g_autoptr(GString) json = g_string_new(NULL);
    g_string_printf(
        json, "{\"source\":\"Wire\",\"time\":%" PRId64 ",\"updated\":%" PRId64 ",\"delFlag\":%d",
        event.time, event.updated, event.withdraws);
    add_keys(world, &event, bare, json);
    if (!bare)
        g_string_append_printf(json, ",\"title\":\"%s\"", event.title);
    event.json = g_string_chunk_insert_const(world->texts, g_string_append_c(json, '}')->str);
    return event;
}

/* A round of each shard, whose records are dealt out to two builders as workers would take them. */
typedef struct {
    const World *world;
    SegmentBuilder *builders[SHARDS_MAX][2];
    const Event *event;
    uint64_t arrival;
} Dealer;

static void deal(void *context, const Record *decoded, G_GNUC_UNUSED Slice raw)
{
    Dealer *dealer = context;
    Record record = *decoded;
    record.version.stream = dealer->event->stream;
    record.version.line = dealer->event->line;
    size_t shard = (record.shard_key ?: record.version.identity.low) % dealer->world->shard_count;
    SegmentBuilder **builder = &dealer->builders[shard][dealer->arrival % 2];
    *builder = *builder ?: segment_builder_new();
    segment_builder_add(*builder, &record, dealer->arrival);
}

static void refuse(G_GNUC_UNUSED void *context, Slice raw, G_GNUC_UNUSED const char *kind,
                   const char *reason)
{
    fail_msg("%.*s: %s", (int)raw.length, raw.data, reason);
}

static void note_outcome(void *outcomes, uint64_t arrival, Outcome outcome)
{
    ((Outcome *)outcomes)[arrival] = outcome;
}

static void apply_round(World *world, const Event *events, size_t count, Outcome *outcomes)
{
    g_autoptr(Decoder) decoder = decoder_take(world->format);
    Dealer dealer = {.world = world};
    for (; dealer.arrival < count; dealer.arrival++) {
        const Event *event = dealer.event = &events[dealer.arrival];
        ingest_message(decoder, slice_of(event->json),
                       (event->live ? RECORD_STREAMED : 0) |
                           (event->keep_first ? RECORD_KEEP_FIRST : 0),
                       &(RecordSink){deal, refuse, &dealer});
    }
    for (size_t shard = 0; shard < world->shard_count; shard++) {
        g_autoptr(GArray) segments = sealed_segments_new();
        for (size_t i = 0; i < 2; i++) {
            g_autoptr(SegmentBuilder) builder = dealer.builders[shard][i];
            g_autoptr(GArray) sealed =
                builder ? segment_builder_seal(builder) : sealed_segments_new();
            gsize length = 0;
            g_autofree SealedSegment *stolen = g_array_steal(sealed, &length);
            g_array_append_vals(segments, stolen, (guint)length);
        }
        StoreRound round = {.segments = segments, .count = note_outcome, .context = outcomes};
        assert_true(store_apply(world->shards[shard].store, &round, NULL));
    }
}

/* Applies the events in rounds of random sizes. Returns how many of them changed a story. */
static size_t apply_events(World *world, const GArray *events)
{
    size_t changes = 0;
    for (size_t first = 0, count = 0; first < events->len; first += count) {
        const Event *round = &g_array_index(events, Event, first);
        count = 1 + (size_t)pick(world, (int)(events->len - first));
        Outcome outcomes[RECORDS_MAX];
        apply_round(world, round, count, outcomes);
        for (size_t i = 0; i < count; i++) {
            const char *before = world->visible.stories[round[i].story].last.json;
            Outcome expected = model_take(&world->visible, &round[i]);
            if (outcomes[i] != expected)
                fail_msg("outcome %d, not %d, for %s after %s", outcomes[i], expected,
                         round[i].json, before ?: "nothing");
            changes += expected != OUTCOME_UNCHANGED && expected != OUTCOME_OUTDATED;
        }
    }
    return changes;
}

/* The events keep to a few neighbouring stories, so that their versions meet. */
static GArray *random_events(World *world, bool live, uint64_t stream)
{
    GArray *events = g_array_new(false, false, sizeof(Event));
    int first = pick(world, TRUE_STORIES);
    int spread = 1 + pick(world, KINDS * FAMILY_SIZE);
    for (int count = 1 + pick(world, RECORDS_MAX); count > 0; count--) {
        Event event = random_event(world, (first + pick(world, spread)) % TRUE_STORIES, live);
        event.stream = stream;
        event.line = live ? 0 : events->len + 1;
        g_array_append_val(events, event);
    }
    return events;
}

static void step_stream(World *world)
{
    g_autoptr(GArray) events = random_events(world, true, 1 + pick(world, PARTITIONS));
    apply_events(world, events);
}

static void step_new_archive(World *world)
{
    GArray *events = random_events(world, false, 1 + PARTITIONS + world->archives->len);
    g_ptr_array_add(world->archives, events);
    apply_events(world, events);
    if (pick(world, 2))
        assert_int_equal(apply_events(world, events), 0);
}

static void step_old_archive(World *world)
{
    if (world->archives->len)
        apply_events(world, world->archives->pdata[pick(world, (int)world->archives->len)]);
}

static void step_commit(World *world)
{
    for (TestShard *shard = world->shards; shard < world->shards + world->shard_count; shard++) {
        commit_store(shard->store);
        assert_int_equal(count_files(shard->directory, SEGMENT_FILES),
                         store_statistics(shard->store).segments);
    }
    world->durable = world->visible;
}

static void step_merge(World *world)
{
    TestShard *shard = &world->shards[pick(world, (int)world->shard_count)];
    if (shard->merge) {
        assert_true(merge_run(shard->merge, NULL));
        merge_finish(shard->merge, shard->store);
        g_clear_pointer(&shard->merge, merge_free);
        return;
    }
    int64_t from = time_of(SEPTEMBER) + (pick(world, MONTHS) - 1) * MONTH_DAYS * DAY_MS;
    shard->merge = merge_plan(shard->store, (MergeSearch){pick(world, MERGE_FULL + 1), from, 0});
}

static void step_crash(World *world)
{
    for (TestShard *shard = world->shards; shard < world->shards + world->shard_count; shard++) {
        g_clear_pointer(&shard->merge, merge_free);
        store_free(shard->store);
        shard->store = open_store(shard->directory);
    }
    world->visible = world->durable;
}

static void step_compact_or_prune(World *world)
{
    int64_t november = time_of("2023-11-01T00:00:00Z");
    bool prunes = pick(world, 2);
    for (TestShard *shard = world->shards; shard < world->shards + world->shard_count; shard++) {
        if (prunes)
            assert_true(store_prune(shard->store, november, &(PruneReport){0}, NULL));
        else
            compact_store(shard->store);
    }
    for (int i = 0; prunes && i < TRUE_STORIES; i++) {
        if (world->visible.stories[i].last.time < november)
            world->visible.stories[i] = (TrueStory){0};
    }
    step_commit(world);
}

static void assert_same_stories(const Snapshot *found, const Snapshot *expected)
{
    g_autofree char *titles = snapshot_titles(found, NULL);
    g_autofree char *expected_titles = snapshot_titles(expected, NULL);
    assert_string_equal(titles, expected_titles);
    g_autoptr(GArray) days = volume_by_day(found, NULL);
    g_autoptr(GArray) expected_days = volume_by_day(expected, NULL);
    assert_int_equal(days->len, expected_days->len);
    assert_true(!days->len || !memcmp(days->data, expected_days->data, days->len * sizeof(Volume)));
}

static void assert_matches_model(World *world)
{
    Story standing[TRUE_STORIES];
    size_t count = 0;
    for (const TrueStory *story = world->visible.stories;
         story < world->visible.stories + TRUE_STORIES; story++) {
        if (stands(story))
            standing[count++] = (Story){.after = story->last.time - time_of(STORY_DEFAULT_TIME),
                                        .title = story->last.title};
    }
    g_autoptr(Snapshot) expected = stories_snapshot(standing, count, 0);
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func((GDestroyNotify)snapshot_unref);
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(SnapshotPart));
    for (size_t i = 0; i < world->shard_count; i++) {
        Snapshot *snapshot = store_snapshot(world->shards[i].store);
        g_ptr_array_add(held, snapshot);
        g_array_append_vals(parts, snapshot->parts, (guint)snapshot->part_count);
        count -= store_statistics(world->shards[i].store).stories;
    }
    assert_int_equal(count, 0);
    assert_same_stories(&(Snapshot){(void *)parts->data, parts->len}, expected);
}

static void run_history(World *world)
{
    static void (*const steps[])(World *) = {step_stream,      step_stream,      step_stream,
                                             step_new_archive, step_new_archive, step_old_archive,
                                             step_merge,       step_merge,       step_commit};
    const int rare_every = 12;
    for (int i = 0; i < STEPS; i++) {
        if (pick(world, rare_every))
            steps[pick(world, G_N_ELEMENTS(steps))](world);
        else
            (pick(world, 2) ? step_crash : step_compact_or_prune)(world);
        assert_matches_model(world);
    }
}

static void random_histories_match_the_model(NO_STATE)
{
    g_autoptr(InputFormat) format = input_format_new(&(InputOptions){0}, NULL);
    for (guint32 seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GPtrArray) archives =
            g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
        g_autoptr(GStringChunk) texts = g_string_chunk_new(BUFSIZ);
        World world = {random, format, texts, .shard_count = 1 + seed % SHARDS_MAX, archives};
        for (size_t i = 0; i < world.shard_count; i++) {
            world.shards[i].directory = scratch_new();
            world.shards[i].store = open_store(world.shards[i].directory);
        }
        run_history(&world);
        for (size_t i = 0; i < world.shard_count; i++) {
            merge_free(world.shards[i].merge);
            store_free(world.shards[i].store);
            scratch_remove(world.shards[i].directory);
        }
    }
}

int main(void)
{
    scratch_prefer_memory();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_histories_match_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
