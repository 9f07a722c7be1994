/* A directory that an older analyser wrote must answer as a fresh index of the same stories does:
 * before, during and after its upgrade. */
#include "base/threads.h"
#include "index/limits.h"
#include "index/query/explain.h"
#include "index/query/series.h"
#include "index/query/terms.h"
#include "index/segment/builder.h"
#include "index/segment/format.h"
#include "index/segment/rebuild.h"
#include "index/segment/story.h"
#include "index/store/check.h"
#include "index/store/maintenance.h"
#include "index/store/merge.h"
#include "index/store/reader.h"
#include "tests/support/other_releases.h"
#include "tests/support/queries.h"
#include "tests/support/stores.h"
#include "tests/support/watch_rig.h"
#include "window/watch/rows.h"

#include <inttypes.h>

enum {
    ROUND_STORIES = 12,
    IDENTITIES = 50,
    OLD_ROUNDS = 3,
};

static void apply_sealed(Store *store, GArray *sealed)
{
    assert_true(store_apply(store, &(StoreRound){.segments = sealed}, NULL));
}

static void make_outdated(GArray *sealed)
{
    for (size_t i = 0; i < sealed->len; i++) {
        Segment **segment = &g_array_index(sealed, SealedSegment, i).segment;
        g_autoptr(Segment) current = *segment;
        *segment = segments_of_older_analyser(&current, 1);
    }
}

static void apply_outdated(Store *store, const Story *stories, size_t count)
{
    g_autoptr(GArray) sealed = stories_seal(stories, count);
    make_outdated(sealed);
    apply_sealed(store, sealed);
}

static size_t count_outdated(Store *store)
{
    g_autoptr(Snapshot) snapshot = store_snapshot(store);
    size_t count = 0;
    for (size_t i = 0; i < snapshot->part_count; i++)
        count += segment_is_outdated(snapshot->parts[i].segment);
    return count;
}

#define PICK(random, array) (array)[g_rand_int_range(random, 0, G_N_ELEMENTS(array))]

static char *random_sentences(GRand *random, int sentences)
{
    static const char *const texts[] = {
        "Oil prices rose and profits were good", "OIL fell in a terrible crash",
        "the <b>Café</b> won a great award",     "workers fear \"more\" losses",
        "they heard that 特斯拉发布新车 today",  "sales of oil hit 2023 highs",
    };
    static const char *const breaks[] = {". ", "! ", "; ", ", "};
    GString *text = g_string_new(PICK(random, texts));
    for (int i = 1; i < sentences; i++) {
        const char *next = PICK(random, texts);
        g_string_append_printf(text, "%s%c%s", PICK(random, breaks), g_ascii_toupper(*next),
                               next + 1);
    }
    return g_string_free(text, false);
}

/* Two stores that get the same stories. `fresh` has only ever known the current analyser. */
typedef struct {
    Store *store;
    Store *fresh;
    char *fresh_directory;
    GRand *random;
    int64_t stories; /* so far; it gives each its own time, so that hits have one order */
} Pair;

/* Adds, replaces, moves and withdraws stories of two months. */
static void apply_round(Pair *pair, bool outdated)
{
    static const char *const sources[] = {"Wire", "WIRE", "Le Métro"};
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    Story stories[ROUND_STORIES];
    for (size_t i = 0; i < ROUND_STORIES; i++) {
        int identity = g_rand_int_range(pair->random, 0, IDENTITIES);
        char *id = g_strdup_printf("https://example.com/oil-prices-rose-%d", identity);
        char *title = random_sentences(pair->random, 1);
        char *body = random_sentences(pair->random, g_rand_int_range(pair->random, 1, 25));
        g_ptr_array_add(texts, id);
        g_ptr_array_add(texts, title);
        g_ptr_array_add(texts, body);
        pair->stories++;
        stories[i] = (Story){.time = i % 2 ? SEPTEMBER : NOVEMBER,
                             .after = pair->stories * 1234567,
                             .title = title,
                             .body = i % 5 ? body : NULL,
                             .source = sources[(size_t)identity % G_N_ELEMENTS(sources)],
                             .url = id,
                             .id = id,
                             /* Some lose to an earlier version, or to its tombstone. */
                             .updated = g_rand_int_range(pair->random, 1, 1000),
                             .flags = i % 7 == 3 ? RECORD_WITHDRAWN : 0};
    }
    g_autoptr(GArray) sealed = stories_seal(stories, ROUND_STORIES);
    apply_sealed(pair->fresh, sealed);
    if (outdated)
        make_outdated(sealed);
    apply_sealed(pair->store, sealed);
}

static Pair pair_new(const char *directory, guint32 seed)
{
    Pair pair = {.fresh_directory = scratch_new(), .random = g_rand_new_with_seed(seed)};
    pair.store = open_store(directory);
    pair.fresh = open_store(pair.fresh_directory);
    for (int i = 0; i < OLD_ROUNDS; i++)
        apply_round(&pair, true);
    commit_store(pair.store);
    return pair;
}

static void pair_clear(Pair *pair)
{
    store_free(pair->store);
    store_free(pair->fresh);
    scratch_remove(pair->fresh_directory);
    g_rand_free(pair->random);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pair, pair_clear)

static bool describe_hit(const SearchHit *hit, void *text)
{
    g_autoptr(StoryReader) reader = story_reader_new();
    g_auto(Buffer) json = {0};
    story_reader_json(reader, hit->segment, hit->story, &json);
    g_string_append_printf(text, "%.*s %.9f %d %.*s %zu\n", (int)json.length, json.data, hit->score,
                           hit->tone, (int)hit->snippet.length, hit->snippet.data,
                           hit->highlight_count);
    return true;
}

static void describe_answers(const Snapshot *snapshot, const Query *query, GString *text)
{
    g_autoptr(QueryContext) context = query_context_new();
    const Selection selection = {query, NULL, TIME_RANGE_ALL};
    for (SearchOrder order = SEARCH_OLDEST; order <= SEARCH_RELEVANCE; order++) {
        SearchOptions options = {.order = order, .snippets = true, .tone = true};
        assert_true(search_run(context, snapshot, &selection, &options, describe_hit, text, NULL));
    }
    const SeriesOptions monthly = {.by = {.months = 1}, .tone = true};
    g_autoptr(GPtrArray) split =
        series_split(context, snapshot, &selection, &monthly, LABEL_SOURCE, 0, NULL, NULL);
    for (size_t i = 0; i < split->len; i++) {
        const Series *series = split->pdata[i];
        for (size_t row = 0; row < series->buckets.count; row++)
            g_string_append_printf(text, "%" PRId64 "/%" PRId64 " %" PRId64 "\n", series->hits[row],
                                   series->total[row], series->tone[row].sum);
    }
    g_autoptr(GArray) top = terms_top(context, snapshot, &selection, &(TermsOptions){0}, NULL);
    for (size_t i = 0; i < top->len; i++) {
        const TermCount *term = &g_array_index(top, TermCount, i);
        g_string_append_printf(text, "%s %" PRId64 "\n", term->term, term->occurrences);
    }
    g_autoptr(GArray) parts = query_explain(context, snapshot, query, 1, NULL);
    g_string_append_printf(text, "%" PRId64 "\n",
                           g_array_index(parts, ExplainedPart, 0).word_count);
}

static char *answers_of(const Snapshot *snapshot)
{
    static const char *const queries[] = {
        "*",  "oil",    "=OIL",        "\"the cafe won\"", "b",
        "2*", "特斯拉", "source:wire", "oil tone:neg",     "good NEAR/4 oil",
    };
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
        g_autoptr(Query) query = query_of(queries[i], CORPUS_STORIES);
        describe_answers(snapshot, query, text);
    }
    return g_string_free(text, false);
}

static char *answers_of_store(Store *store)
{
    g_autoptr(Snapshot) snapshot = store_snapshot(store);
    return answers_of(snapshot);
}

static char *answers_of_directory(const char *directory)
{
    g_autoptr(StoreView) view = store_read(directory, INT64_MIN, INT64_MAX, NULL);
    assert_non_null(view);
    return answers_of(view->snapshot);
}

static void assert_same_answers(Store *store, Store *fresh)
{
    g_autofree char *found = answers_of_store(store);
    g_autofree char *expected = answers_of_store(fresh);
    assert_string_equal(found, expected);
}

static void a_rebuilt_segment_has_the_bytes_of_a_fresh_one(NO_STATE)
{
    g_autoptr(GArray) sealed = stories_seal(STORIES(
        {.title = "OIL at 2023 highs - Wire",
         .body = "A <b>great</b> day! But then they had a terrible loss; it was bad. 特斯拉",
         .source = "Wire",
         .industry = "Énergie",
         .url = "https://example.com/oil-at-2023-highs",
         .updated = 5,
         .flags = RECORD_STREAMED},
        {.id = "gone", .flags = RECORD_WITHDRAWN}, {.title = "Oil", .weight = 7}));
    Segment *fresh = g_array_index(sealed, SealedSegment, 0).segment;
    g_autoptr(Segment) old = segments_of_older_analyser(&fresh, 1);
    assert_int_not_equal(dictionary_find(old, slice_of("OIL")), TERM_NONE);
    assert_int_not_equal(dictionary_find(old, slice_of("特斯拉")), TERM_NONE);
    assert_int_equal(dictionary_find(old, slice_of("2023")), TERM_NONE);

    g_autoptr(GPtrArray) rebuilt = segment_rebuild(old, NULL);
    assert_int_equal(rebuilt->len, 1);
    assert_true(g_bytes_equal(segment_bytes(rebuilt->pdata[0]), segment_bytes(fresh)));
    const MergeInput mixed[] = {{fresh, NULL}, {old, NULL}};
    GError *error = NULL;
    assert_null(segment_merge(mixed, G_N_ELEMENTS(mixed), &error));
    assert_failure(&error, ERROR_FAILED, "older analyser");
}

static int tone_in(Segment *segment, const char *query)
{
    const Snapshot snapshot = {&(SnapshotPart){segment, NULL, segment_info(segment)->stories}, 1};
    ToneSum tone = tally_of(&snapshot, query, NULL, CORPUS_STORIES).tone;
    assert_int_equal(tone.scored, 1);
    return (int)tone.sum;
}

static void scores_from_a_lexicon_survive(NO_STATE)
{
    g_autoptr(GArray) sealed = stories_seal(
        STORIES({.title = "The <i>ferry</i> is in", .body = "It was red! It was blue; then green"},
                {.title = "хорошо. Acme said that all of its profits had soared in the year"}));
    g_autoptr(GArray) later = stories_seal(STORIES({.title = "Globex collapsed into bankruptcy"}));
    Segment *fresh = g_array_index(sealed, SealedSegment, 0).segment;
    Segment *other = g_array_index(later, SealedSegment, 0).segment;
    const int8_t scores[] = {-100, 60, 60, 50, TONE_UNKNOWN};
    g_autoptr(Segment) old = segment_scored_with_lexicon(fresh, scores);
    Segment *rebuilt = (Segment *)segment_for_queries(old, NULL);
    g_autoptr(Segment) superseded = segments_of_older_analyser(&other, 1);
    const MergeInput inputs[] = {{rebuilt, NULL},
                                 {(Segment *)segment_for_queries(superseded, NULL), NULL}};
    g_autoptr(GArray) merged = segment_merge(inputs, G_N_ELEMENTS(inputs), NULL);

    Segment *stages[] = {old, rebuilt, g_array_index(merged, SealedSegment, 0).segment};
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++) {
        assert_int_equal(tone_in(stages[i], "ferry"), -100);
        assert_int_equal(tone_in(stages[i], "red"), 60);
        assert_int_equal(tone_in(stages[i], "green"), 60);
        assert_int_equal(tone_in(stages[i], "хорошо"), 50);
        assert_int_equal(tone_in(stages[i], "acme"), tone_in(fresh, "acme"));
    }
    assert_int_equal(tone_in(stages[2], "globex"), tone_in(other, "globex"));
}

static void run_with_a_round_between(Pair *pair, Merge *planned)
{
    g_autoptr(Merge) merge = planned;
    assert_true(!merge || merge_run(merge, NULL));
    apply_round(pair, false);
    if (merge)
        merge_finish(merge, pair->store);
}

static void answers_stay_right_through_edits_merges_and_rebuilds(void **state)
{
    g_auto(Pair) pair = pair_new(*state, 1);
    assert_int_equal(count_outdated(pair.store), 2 * OLD_ROUNDS);
    assert_same_answers(pair.store, pair.fresh);
    for (int step = 0; count_outdated(pair.store) > 1; step++) {
        MergeSearch search = {.mode = MERGE_FULL, .from = INT64_MIN};
        run_with_a_round_between(&pair, step % 2 ? merge_plan_upgrade(pair.store)
                                                 : merge_plan(pair.store, search));
        if (step % 3 == 0)
            commit_store(pair.store);
        assert_same_answers(pair.store, pair.fresh);
    }
    compact_store(pair.store);
    assert_int_equal(count_outdated(pair.store), 0);
    assert_int_equal(count_files(*state, SEGMENT_FILES), 2);
    apply_round(&pair, false);
    assert_same_answers(pair.store, pair.fresh);
}

static void upgrade_one(void *store)
{
    g_autoptr(Merge) merge = merge_plan_upgrade(store);
    assert_true(merge_run(merge, NULL));
    merge_finish(merge, store);
}

static void a_rebuild_keeps_the_order_of_ties_and_outlasts_a_commit(void **state)
{
    g_autoptr(Store) store = open_store(*state);
    apply_outdated(store, STORIES({.title = "Oil", .url = "first"}));
    commit_store(store);
    stories_apply(store, STORIES({.title = "Oil", .url = "second"}));
    g_autoptr(Snapshot) before = store_snapshot(store);
    faulty_disk_before(DISK_LINK, "manifests", upgrade_one, store);
    commit_store(store);
    assert_int_equal(count_outdated(store), 0);
    g_autoptr(Snapshot) after = store_snapshot(store);
    assert_finds(before, "oil", "first second");
    assert_finds(after, "oil", "first second");
}

static void the_power_may_go_at_any_point_of_an_upgrade(NO_STATE)
{
    g_autofree char *expected = NULL;
    for (size_t nth = 1, finished = false; !finished; nth++) {
        char *root = scratch_new();
        faulty_disk_start(root);
        g_auto(Pair) pair = pair_new(root, 2);
        expected = expected ?: answers_of_store(pair.fresh);
        faulty_disk_die_at(nth);
        upgrade_one(pair.store);
        finished =
            store_commit(pair.store, NULL) && store_compact(pair.store, &(CompactReport){0}, NULL);
        char *remains = faulty_disk_cut_power(nth % (POWER_CUT_KEEPS_MANIFESTS + 1));
        faulty_disk_stop();
        g_autofree char *found = answers_of_directory(remains);
        assert_string_equal(found, expected);
        g_autoptr(Store) reopened = open_store(remains);
        compact_store(reopened);
        assert_int_equal(count_outdated(reopened), 0);
        assert_same_answers(reopened, pair.fresh);
        scratch_remove(remains);
        scratch_remove(root);
    }
}

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    GQueue messages;
} UpgradeLog;

static void collect_message(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
                            const char *message, void *context)
{
    UpgradeLog *log = context;
    LOCK_GUARD(&log->lock);
    if (strstr(message, "upgrading"))
        g_queue_push_tail(&log->messages, g_strdup(message));
    pthread_cond_broadcast(&log->changed);
}

/* Returns NULL if none comes within a minute. */
static char *take_message(UpgradeLog *log)
{
    int64_t deadline = g_get_monotonic_time() + G_TIME_SPAN_MINUTE;
    LOCK_GUARD(&log->lock);
    while (!log->messages.length && condition_wait_until(&log->changed, &log->lock, deadline))
        continue;
    return g_queue_pop_head(&log->messages);
}

static void a_monitor_upgrades_in_the_background_and_logs_it_once(void **state)
{
    g_auto(Pair) pair = pair_new(*state, 3);
    g_clear_pointer(&pair.store, store_free);
    UpgradeLog log = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, G_QUEUE_INIT};
    guint handler = g_log_set_handler(NULL, G_LOG_LEVEL_MESSAGE, collect_message, &log);
    Window *window = window_open(&(WindowConfig){.directory = *state, .flush_every = 1}, NULL);
    assert_same_answers(window_store(window), pair.fresh);
    g_autofree char *started = take_message(&log);
    g_autofree char *ended = take_message(&log);
    assert_true(started && strstr(started, "rebuilding the 6 segments"));
    assert_true(ended && strstr(ended, "finished upgrading"));
    window_abandon(window);
    g_log_remove_handler(NULL, handler);
    assert_int_equal(log.messages.length, 0);

    pair.store = open_store(*state);
    assert_int_equal(count_outdated(pair.store), 0);
    assert_same_answers(pair.store, pair.fresh);
}

static void assert_watch_counts(WatchRig *rig, int64_t hits, int64_t total)
{
    rig_settle(rig);
    g_auto(Buffer) rows = {0};
    assert_true(watch_engine_rows(
        rig->engine, &(Watch){.name = "cafes", .query = "cafe", .where = "source:wire"},
        TIME_NO_START, SIZE_MAX, &rows, &(RowsCursor){0}));
    assert_int_equal(BUFFER_COUNT(&rows, WatchRow), 1);
    assert_int_equal(BUFFER_ITEMS(&rows, WatchRow)->hits, hits);
    assert_int_equal(BUFFER_ITEMS(&rows, WatchRow)->total, total);
}

static void watches_count_by_the_new_analyser_throughout(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_new();
    apply_outdated(rig->store, STORIES({.title = "Café", .source = "WIRE", .url = "a"},
                                       {.title = "CAFE", .source = "Wire", .url = "b"},
                                       {.title = "Tea", .source = "Wire"}));
    rig_watch(rig, "cafes", "cafe", "source:wire");
    assert_watch_counts(rig, 2, 3);
    stories_apply(rig->store, STORIES({.source = "WIRE", .url = "a", .flags = RECORD_WITHDRAWN}));
    assert_watch_counts(rig, 1, 2);
    upgrade_one(rig->store);
    assert_watch_counts(rig, 1, 2);
    stories_apply(rig->store, STORIES({.source = "Wire", .url = "b", .flags = RECORD_WITHDRAWN}));
    assert_watch_counts(rig, 0, 1);
}

static bool count_oil(const Snapshot *snapshot, TimeRange range, GError **error)
{
    g_autoptr(QueryContext) context = query_context_new();
    g_autoptr(Query) query = query_of("oil", CORPUS_STORIES);
    return tally_snapshot(context, snapshot, &(Selection){query, NULL, range}, false, &(Tally){0},
                          error);
}

/* Damage shows what was read: a rebuild of September would fail. */
static void a_query_rebuilds_only_its_own_months(void **state)
{
    g_autoptr(Store) store = open_store(*state);
    apply_outdated(store, STORIES({.title = "Oil", .time = SEPTEMBER}, {.title = "Oil"}));
    commit_store(store);
    g_autofree char *path = find_file(*state, "2023-09/*");
    file_flip(path, sizeof(SegmentHeader));
    g_autoptr(StoreView) view = store_read(*state, INT64_MIN, INT64_MAX, NULL);
    TimeRange october = {time_of(STORY_DEFAULT_TIME), TIME_NO_END};
    assert_true(count_oil(view->snapshot, october, NULL));
    GError *error = NULL;
    assert_false(count_oil(view->snapshot, TIME_RANGE_ALL, &error));
    assert_failure(&error, ERROR_DAMAGED, path);
}

static size_t count_temporary_maps(const char *folder)
{
    g_autofree char *maps = NULL;
    assert_true(g_file_get_contents("/proc/self/maps", &maps, NULL, NULL));
    g_autofree char *prefix = g_strconcat(folder, "/.tidings-", NULL);
    g_auto(GStrv) pieces = g_strsplit(maps, prefix, -1);
    return g_strv_length(pieces) - 1;
}

static void copies_past_the_memory_limit_lie_in_nameless_files(void **state)
{
    g_auto(Pair) pair = pair_new(*state, 4);
    g_autofree char *original = g_strdup(g_get_tmp_dir());
    g_autofree char *november = g_build_filename(*state, "2023-11", NULL);
    g_autofree char *missing = g_build_filename(*state, "missing", NULL);
    rebuilt_memory_limit = 0;
    g_setenv("TMPDIR", pair.fresh_directory, true);
    assert_same_answers(pair.store, pair.fresh);
    assert_int_equal(count_temporary_maps(pair.fresh_directory), 2 * OLD_ROUNDS);
    assert_int_equal(count_files(pair.fresh_directory, ".tidings-*"), 0);
    compact_store(pair.store);
    assert_int_equal(count_temporary_maps(pair.fresh_directory), 0);

    g_setenv("TMPDIR", missing, true);
    apply_outdated(pair.store, STORIES({.title = "Oil", .time = NOVEMBER}));
    commit_store(pair.store);
    g_autoptr(StoreView) view = store_read(*state, INT64_MIN, INT64_MAX, NULL);
    g_autoptr(Snapshot) snapshot = store_snapshot(pair.store);
    assert_true(count_oil(snapshot, TIME_RANGE_ALL, NULL));
    assert_int_equal(count_temporary_maps(november), 1);

    scratch_remove(g_strdup(november));
    GError *error = NULL;
    assert_false(count_oil(view->snapshot, TIME_RANGE_ALL, &error));
    assert_failure(&error, ERROR_FAILED, "missing: No such file or directory; set TMPDIR");
    rebuilt_memory_limit = LIMIT_REBUILT_BYTES;
    g_setenv("TMPDIR", original, true);
}

/* The older analyser saw ten digits where the current one sees over two million numbers. */
static void a_segment_whose_new_forms_do_not_fit_is_split(void **state)
{
    enum {
        STORY_COUNT = 5,
        STORY_NUMBERS = LIMIT_SEGMENT_FORMS / (STORY_COUNT - 1) - 1000
    };
    g_autoptr(GPtrArray) current = g_ptr_array_new_with_free_func((GDestroyNotify)segment_unref);
    for (int story = 0; story < STORY_COUNT; story++) {
        g_autoptr(GString) body = g_string_new(NULL);
        for (int i = 0; i < STORY_NUMBERS; i++)
            g_string_append_printf(body, "%d ", story * STORY_NUMBERS + i);
        const char title[] = {(char)('a' + story), '\0'};
        g_autoptr(GArray) one =
            stories_seal(STORIES({.title = title, .body = body->str, .url = title}));
        g_ptr_array_add(current, segment_ref(g_array_index(one, SealedSegment, 0).segment));
    }
    g_autoptr(GArray) sealed = sealed_segments_new();
    SealedSegment old = {segments_of_older_analyser((Segment **)current->pdata, STORY_COUNT),
                         g_new0(uint64_t, STORY_COUNT)};
    g_array_append_val(sealed, old);
    g_autoptr(Store) store = open_store(*state);
    apply_sealed(store, sealed);
    stories_apply(store, STORIES({.url = "b", .flags = RECORD_WITHDRAWN}));
    GError *error = NULL;
    assert_null(segment_for_queries(old.segment, &error));
    assert_failure(&error, ERROR_UNAVAILABLE, "`tidings compact` splits it");
    upgrade_one(store);
    g_autoptr(Snapshot) snapshot = store_snapshot(store);
    assert_int_equal(snapshot->part_count, 3);
    assert_finds(snapshot, "7 OR 600000 OR 2400000", "a e");
}

static void a_newer_analyser_is_refused_and_not_taken_for_damage(void **state)
{
    g_autoptr(Store) store = open_store(*state);
    stories_apply(store, STORIES({.title = "Oil"}));
    commit_store(store);
    g_clear_pointer(&store, store_free);
    g_autofree char *path = find_file(*state, SEGMENT_FILES);
    g_autofree char *file = NULL;
    size_t size = 0;
    assert_true(g_file_get_contents(path, &file, &size, NULL));
    ((SegmentHeader *)(void *)file)->info.analyser_stamp++;
    format_sign(file);
    assert_true(g_file_set_contents(path, file, (gssize)size, NULL));
    GError *error = NULL;
    assert_null(store_open(&(StoreConfig){.directory = *state}, &error));
    assert_failure(&error, ERROR_FAILED, ".segment has analyser version");
    assert_null(store_repair(*state, NULL, &error));
    assert_failure(&error, ERROR_FAILED, ".segment has analyser version");
    assert_int_equal(count_files(*state, SEGMENT_FILES), 1);
}

int main(void)
{
    scratch_prefer_memory();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rebuilt_segment_has_the_bytes_of_a_fresh_one),
        cmocka_unit_test(scores_from_a_lexicon_survive),
        DIRECTORY_TEST(answers_stay_right_through_edits_merges_and_rebuilds),
        DIRECTORY_TEST(a_rebuild_keeps_the_order_of_ties_and_outlasts_a_commit),
        cmocka_unit_test(the_power_may_go_at_any_point_of_an_upgrade),
        DIRECTORY_TEST(a_monitor_upgrades_in_the_background_and_logs_it_once),
        cmocka_unit_test(watches_count_by_the_new_analyser_throughout),
        DIRECTORY_TEST(a_query_rebuilds_only_its_own_months),
        DIRECTORY_TEST(copies_past_the_memory_limit_lie_in_nameless_files),
        DIRECTORY_TEST(a_segment_whose_new_forms_do_not_fit_is_split),
        DIRECTORY_TEST(a_newer_analyser_is_refused_and_not_taken_for_damage),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures;
}
