/* Random queries against the naive matcher, over segments of two months with hidden stories. */
#include "base/bitmap.h"
#include "index/query/series.h"
#include "index/segment/builder.h"
#include "tests/support/naive_queries.h"
#include "tests/support/queries.h"
#include "tests/support/testing.h"

enum {
    STORY_COUNT = 240,
    QUERY_COUNT = 1200,
    HOURS = 48
};

#define FIRST_HOUR "2023-09-30T12:00:00Z"

/* A batch has real stories and hidden filler, called ballast. The filler makes the words of the
 * real stories rare, so that their postings are lists and not bitmaps, and their codes take two or
 * three bytes. */
typedef struct {
    size_t stories;
    size_t ballast;
    int ballast_words;
    int repeats; /* how many ballast stories hold each ballast word */
} Batch;

static const Batch BATCHES[] = {{100, 0, 0, 0}, {120, 1000, 300, 115}, {20, 40, 18000, 20}};

typedef struct {
    Model models[STORY_COUNT];
    SnapshotPart parts[STORY_COUNT];
    Snapshot snapshot;
} World;

static Story make_ballast(Batch batch, size_t index)
{
    GString *body = g_string_new(NULL);
    for (int word = 0; (int)index < batch.repeats && word < batch.ballast_words; word++)
        g_string_append_printf(body, "%d ", word);
    return (Story){.time = FIRST_HOUR,
                   .after = HOURS / 2 * HOUR_MS + pick(HOURS / 2 * HOUR_MS),
                   .body = own(g_string_free(body, false))};
}

static void add_part(World *world, const SealedSegment *sealed, Model *models, Batch batch)
{
    uint32_t count = segment_info(sealed->segment)->stories;
    uint64_t *hidden = batch.ballast ? own(g_new0(uint64_t, bitmap_words(count))) : NULL;
    SnapshotPart *part = &world->parts[world->snapshot.part_count++];
    *part = (SnapshotPart){segment_ref(sealed->segment), hidden, count};
    for (uint32_t story = 0; story < count; story++) {
        bool real = sealed->arrivals[story] < batch.stories;
        bool hide = hidden && (!real || pick(8) == 0);
        part->live -= hide;
        if (hide)
            bitmap_set(hidden, story);
        if (real) {
            naive_note_stored(&models[sealed->arrivals[story]], sealed->segment, story);
            models[sealed->arrivals[story]].hidden = hide;
        }
    }
}

static void add_batch(World *world, Model *models, Batch batch)
{
    Story *stories = own(g_new(Story, batch.stories + batch.ballast));
    for (size_t i = 0; i < batch.stories; i++) {
        stories[i] = naive_story(&models[i]);
        models[i].hour = pick(HOURS);
        stories[i].time = FIRST_HOUR;
        stories[i].after = models[i].hour * HOUR_MS + pick(HOUR_MS);
    }
    for (size_t i = 0; i < batch.ballast; i++)
        stories[batch.stories + i] = make_ballast(batch, i);
    g_autoptr(GArray) sealed = stories_seal(stories, batch.stories + batch.ballast);
    for (guint i = 0; i < sealed->len; i++)
        add_part(world, &g_array_index(sealed, SealedSegment, i), models, batch);
}

static void make_world(World *world)
{
    world->snapshot.parts = world->parts;
    Model *models = world->models;
    for (size_t i = 0; i < G_N_ELEMENTS(BATCHES); models += BATCHES[i++].stories)
        add_batch(world, models, BATCHES[i]);
}

static bool count_hit(const SearchHit *hit, void *data)
{
    Tally *found = data;
    found->hits++;
    tone_sum_add(&found->tone, hit->tone);
    return true;
}

/* Returns the number of hits. */
static int64_t check_query(const World *world, QueryContext *context)
{
    const NaiveQuery *part = naive_query(1 + pick(3));
    const NaiveQuery *filter = pick(4) ? NULL : naive_query(1);
    int from = pick(2) ? 0 : pick(HOURS / 2);
    int to = pick(2) ? HOURS : HOURS - pick(HOURS / 2);
    Tally expected[HOURS] = {0};
    for (const Model *model = world->models; model < world->models + STORY_COUNT; model++) {
        int tone = 0;
        if (model->hidden || (filter && !naive_matches(filter, model, &tone)))
            continue;
        expected[model->hour].total++;
        if (naive_matches(part, model, &tone))
            count_hit(&(SearchHit){.tone = tone}, &expected[model->hour]);
    }

    g_autoptr(Query) query = naive_parse(part);
    g_autoptr(Query) where = filter ? naive_parse(filter) : NULL;
    int64_t start = time_of(FIRST_HOUR);
    Selection selection = {query, where, {start + from * HOUR_MS, start + to * HOUR_MS}};
    SeriesOptions options = {.by = {HOUR_MS, 0}, .tone = pick(2)};
    g_autoptr(Series) series = series_count(context, &world->snapshot, &selection, &options, NULL);
    Tally left = {0};
    SearchOptions all = {.order = (SearchOrder)pick(3), .snippets = pick(2), .tone = true};
    assert_true(search_run(context, &world->snapshot, &selection, &all, count_hit, &left, NULL));
    int64_t hits = left.hits;
    for (int hour = from; hour < to; hour++) {
        Tally found = {series->hits[hour - from], series->total[hour - from],
                       options.tone ? series->tone[hour - from] : expected[hour].tone};
        if (memcmp(&found, &expected[hour], sizeof found) != 0)
            fail_msg("%s where %s: hour %d differs", query_text(query),
                     where ? query_text(where) : "*", hour);
        left.hits -= found.hits;
        tone_sum_merge(&left.tone, &found.tone, -1);
    }
    assert_memory_equal(&left, &(Tally){0}, sizeof left);
    return hits;
}

static void random_queries_agree_with_the_naive_matcher(NO_STATE)
{
    const char *seed = g_getenv("TEST_SEED");
    naive_start(seed ? g_str_hash(seed) : 1);
    World *world = own(g_new0(World, 1));
    make_world(world);
    g_autoptr(QueryContext) context = query_context_new();
    int matched = 0;
    for (int i = 0; i < QUERY_COUNT; i++)
        matched += check_query(world, context) > 0;
    assert_true(matched > QUERY_COUNT / 2);
    for (size_t i = 0; i < world->snapshot.part_count; i++)
        segment_unref(world->parts[i].segment);
    naive_finish();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_queries_agree_with_the_naive_matcher),
    };
    return run_with_and_without_512(tests);
}
