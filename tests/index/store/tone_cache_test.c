/* The tone caches spare the model its work, and never change an answer. A score that the model
 * would not give is planted in a cache to show where an answer came from. */
#include "index/query/resource_tracker.h"
#include "index/store/check.h"
#include "index/store/lexicons.h"
#include "index/store/maintenance.h"
#include "index/store/reader.h"
#include "index/store/tone_cache.h"
#include "index/store/tone_file.h"
#include "tests/support/queries.h"
#include "tests/support/stores.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#define TONE_FILES "*/*.tone"
#define DRAFTS "20*/" DISK_DRAFT_PREFIX "*"

enum {
    PLANTED = 127,
    STORY_COUNT = 70, /* more than a block of the table */
};

/* A story's number is its second after `time`, so that the stories of two calls can interleave. */
static void add_stories(Store *store, const char *time, int first, int step, int count)
{
    static const char *const bodies[] = {
        "Acme profits soared. Globex collapsed into bankruptcy.",
        "Floods killed dozens near Acme. The meeting is on Tuesday. Globex won a great award.",
        "Acme suffered terrible losses",
    };
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    g_autofree Story *stories = g_new(Story, count);
    for (int i = 0, number = first; i < count; i++, number += step) {
        g_ptr_array_add(ids, g_strdup_printf("%s/%d", time, number));
        stories[i] = (Story){.time = time,
                             .after = number * 1000,
                             .id = ids->pdata[i],
                             .url = ids->pdata[i],
                             .title = "Dozens killed in a terrible crash",
                             .body = bodies[(size_t)number % G_N_ELEMENTS(bodies)]};
    }
    stories_apply(store, stories, (size_t)count);
}

static bool describe_hit(const SearchHit *hit, void *text)
{
    g_string_append_printf(text, "%" PRId64 " %d %.*s\n", hit->time, hit->tone,
                           (int)hit->sentence.length, hit->sentence.data);
    return true;
}

/* The tone and the sentence of every hit of a few queries. */
static char *answers_of(const Snapshot *snapshot, const char *lexicon_directory)
{
    static const char *const queries[] = {"*", "acme", "globex OR killed", "acme tone:neg"};
    GString *text = g_string_new(NULL);
    g_autoptr(QueryContext) context = query_context_new();
    query_context_use_lexicons(context, lexicon_directory);
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
        g_autoptr(Query) query = query_of(queries[i], CORPUS_STORIES);
        const SearchOptions options = {.order = SEARCH_OLDEST, .tone = true, .sentence = true};
        assert_true(search_run(context, snapshot, &(Selection){query, NULL, TIME_RANGE_ALL},
                               &options, describe_hit, text, NULL));
    }
    return g_string_free(text, false);
}

/* Answers as a new process would, which then saves its caches and ends. */
static char *answers_of_new_process(const char *directory)
{
    tone_caches_forget();
    g_autoptr(StoreView) view = store_read(directory, INT64_MIN, INT64_MAX, NULL);
    char *answers = answers_of(view->snapshot, directory);
    tone_caches_save();
    tone_caches_forget();
    return answers;
}

static void assert_answers(const char *directory, const char *expected)
{
    g_autofree char *found = answers_of_new_process(directory);
    assert_string_equal(found, expected);
}

static void remove_caches(const char *directory)
{
    g_autoptr(GPtrArray) files = files_matching(directory, TONE_FILES);
    for (guint i = 0; i < files->len; i++)
        assert_int_equal(unlink(files->pdata[i]), 0);
}

static Store *store_with_stories(const char *directory)
{
    tone_caches_forget();
    Store *store = open_store(directory);
    add_stories(store, SEPTEMBER, 0, 1, STORY_COUNT);
    commit_store(store);
    return store;
}

static ToneCache *open_cache(const Segment *segment)
{
    g_autoptr(ToneModel) model = tone_model_new(NULL, NULL);
    return tone_cache_open(segment, segment_name(segment), tone_model_identity(model));
}

/* Gives one story of each segment the planted score. */
static void plant(Store *store, uint32_t story)
{
    g_autoptr(Snapshot) snapshot = store_snapshot(store);
    for (size_t i = 0; i < snapshot->part_count; i++) {
        g_autoptr(ToneCache) cache = open_cache(snapshot->parts[i].segment);
        tone_cache_add_story(cache, story, (StoryScore){PLANTED, 0}, 1);
    }
}

static bool count_planted_hit(const SearchHit *hit, void *count)
{
    *(int *)count += hit->tone == PLANTED;
    return true;
}

static int count_planted(Store *store)
{
    g_autoptr(Snapshot) snapshot = store_snapshot(store);
    g_autoptr(QueryContext) context = query_context_new();
    g_autoptr(Query) query = query_of("*", CORPUS_STORIES);
    for (size_t i = 0; i < snapshot->part_count; i++) {
        g_autoptr(ToneCache) cache = open_cache(snapshot->parts[i].segment);
        tone_cache_load(cache, STORY_COUNT);
    }
    int count = 0;
    assert_true(search_run(context, snapshot, &(Selection){query, NULL, TIME_RANGE_ALL},
                           &(SearchOptions){.tone = true}, count_planted_hit, &count, NULL));
    return count;
}

static size_t saved_mentions(Store *store)
{
    g_autoptr(Snapshot) snapshot = store_snapshot(store);
    const Segment *segment = snapshot->parts[0].segment;
    g_auto(ToneTable) table = {.story_count = segment_info(segment)->stories};
    assert_true(tone_file_read(segment_name(segment), &table, &(ToneTableKey){0}));
    return table.mention_count;
}

static void scores_given_in_memory_are_saved_with_the_segment(void **state)
{
    tone_caches_forget();
    g_autoptr(Store) store = open_store(*state);
    add_stories(store, SEPTEMBER, 0, 1, STORY_COUNT);
    plant(store, 0);
    tone_caches_save();
    assert_int_equal(count_files(*state, TONE_FILES), 0);
    commit_store(store);
    tone_caches_forget();
    assert_int_equal(count_planted(store), 1);
}

static void queries_with_the_same_matches_share_their_scores(void **state)
{
    g_autoptr(Store) store = store_with_stories(*state);
    g_autoptr(Snapshot) snapshot = store_snapshot(store);
    static const char *const queries[] = {"acme", "acm*", "acme OR initech", "acme tone:neg"};
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++)
        tally_of(snapshot, queries[i], NULL, CORPUS_STORIES);
    tone_caches_save();
    assert_int_equal(saved_mentions(store), STORY_COUNT);
}

static void counting_without_tone_scores_nothing(void **state)
{
    g_autoptr(Store) store = store_with_stories(*state);
    g_autoptr(Snapshot) snapshot = store_snapshot(store);
    g_autoptr(QueryContext) context = query_context_new();
    g_autoptr(Query) query = query_of("acme NEAR/3 profits", CORPUS_STORIES);
    assert_true(tally_snapshot(context, snapshot, &(Selection){query, NULL, TIME_RANGE_ALL}, false,
                               &(Tally){0}, NULL));
    tone_caches_save();
    assert_int_equal(count_files(*state, TONE_FILES), 0);
}

static void a_merge_carries_each_score_to_its_story(void **state)
{
    tone_caches_forget();
    g_autoptr(Store) store = open_store(*state);
    add_stories(store, SEPTEMBER, 0, 2, STORY_COUNT);
    add_stories(store, SEPTEMBER, 1, 2, STORY_COUNT);
    commit_store(store);
    g_free(answers_of_new_process(*state));
    stories_apply(store, STORIES({.time = SEPTEMBER,
                                  .after = 4000,
                                  .id = SEPTEMBER "/4",
                                  .url = SEPTEMBER "/4",
                                  .updated = 1,
                                  .flags = RECORD_WITHDRAWN}));
    compact_store(store);
    assert_int_equal(count_files(*state, TONE_FILES), 1);
    assert_true(saved_mentions(store) > 2 * STORY_COUNT);
    g_autofree char *carried = answers_of_new_process(*state);
    remove_caches(*state);
    assert_answers(*state, carried);

    add_stories(store, SEPTEMBER, 1000, 1, 1);
    plant(store, 0);
    compact_store(store);
    tone_caches_forget();
    assert_int_equal(count_planted(store), 2);
}

static void a_damaged_file_is_scored_again_and_replaced(void **state)
{
    g_autoptr(Store) store = store_with_stories(*state);
    g_autofree char *expected = answers_of_new_process(*state);
    g_autofree char *path = find_file(*state, TONE_FILES);
    size_t size = disk_size(path);
    size_t mentions = saved_mentions(store);
    for (size_t offset = 0; offset < size; offset += offset < 48 ? 7 : size / 9) {
        file_flip(path, offset);
        assert_answers(*state, expected);
        assert_int_equal(truncate(path, (off_t)offset), 0);
        assert_answers(*state, expected);
        assert_int_equal(saved_mentions(store), mentions);
    }
    file_flip(path, size / 2);
    g_autoptr(CheckReport) report = store_check(*state, NULL);
    assert_int_equal(report->damage->len, 0);
}

static void the_file_of_another_segment_or_model_is_not_believed(void **state)
{
    g_autoptr(Store) store = store_with_stories(*state);
    add_stories(store, NOVEMBER, 1, 1, STORY_COUNT);
    commit_store(store);
    g_autofree char *expected = answers_of_new_process(*state);
    g_autoptr(GPtrArray) files = files_matching(*state, TONE_FILES);
    assert_int_equal(rename(files->pdata[0], files->pdata[1]), 0);
    assert_answers(*state, expected);

    g_autoptr(GPtrArray) lexicons = lexicons_new();
    lexicons_add(lexicons, "words", slice_of("tuesday, neg\ncrash, pos\n"));
    assert_true(lexicons_write(*state, lexicons, NULL));
    g_autofree char *changed = answers_of_new_process(*state);
    assert_string_not_equal(changed, expected);
    remove_caches(*state);
    assert_answers(*state, changed);
    g_ptr_array_set_size(lexicons, 0);
    assert_true(lexicons_write(*state, lexicons, NULL));
    assert_answers(*state, expected);
}

static void a_write_may_fail_at_any_step(void **state)
{
    store_free(store_with_stories(*state));
    g_autofree char *expected = answers_of_new_process(*state);
    static const int causes[] = {ENOSPC, EROFS, 0}; /* 0 stands for the death of the process */
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        size_t nth = 0;
        for (bool struck = true; struck;) {
            remove_caches(*state);
            if (causes[i])
                faulty_disk_fail_nth(++nth, causes[i]);
            else
                faulty_disk_die_at(++nth);
            assert_answers(*state, expected);
            struck = faulty_disk_has_struck();
            faulty_disk_mend();
            assert_answers(*state, expected);
            if (!causes[i])
                store_free(open_store(*state));
            assert_int_equal(count_files(*state, DRAFTS), 0);
        }
        assert_true(nth > 1);
    }
}

static void a_save_keeps_what_another_process_has_saved(void **state)
{
    g_autoptr(Store) store = store_with_stories(*state);
    plant(store, 0);
    tone_caches_save();
    tone_caches_forget();
    plant(store, 1);
    tone_caches_save();
    tone_caches_forget();
    assert_int_equal(count_planted(store), 2);
}

static void prune_all(void *store)
{
    assert_true(store_prune(store, time_of(NOVEMBER), &(PruneReport){0}, NULL));
}

static void no_file_outlives_its_segment(void **state)
{
    g_autoptr(Store) store = store_with_stories(*state);
    g_free(answers_of_new_process(*state));
    g_autofree char *path = find_file(*state, TONE_FILES);
    prune_all(store);
    assert_int_equal(count_files(*state, "20*"), 0);

    add_stories(store, SEPTEMBER, 0, 1, STORY_COUNT);
    commit_store(store);
    plant(store, 0);
    faulty_disk_before(DISK_RENAME, ".tone", prune_all, store);
    tone_caches_save();
    assert_int_equal(count_files(*state, TONE_FILES), 0);

    g_clear_pointer(&store, store_free);
    assert_true(g_file_set_contents(path, "left by a crash", -1, NULL));
    store = open_store(*state);
    assert_int_equal(count_files(*state, TONE_FILES), 0);
}

static void caches_beyond_the_memory_limit_go_to_their_files(void **state)
{
    g_autoptr(Store) store = store_with_stories(*state);
    add_stories(store, NOVEMBER, 0, 1, STORY_COUNT);
    commit_store(store);
    size_t limit = tone_cache_memory_limit;
    tone_cache_memory_limit = 0;
    plant(store, 0);
    assert_int_equal(count_files(*state, TONE_FILES), 1);
    assert_int_equal(count_planted(store), 2);
    tone_cache_memory_limit = limit;
}

/* The queries share their stories, and differ in tone. */
static void each_query_gets_its_own_cached_tones(void **state)
{
    enum {
        MANY = 600
    };
    tone_caches_forget();
    g_autoptr(Store) store = open_store(*state);
    add_stories(store, SEPTEMBER, 0, 1, MANY);
    commit_store(store);
    g_autoptr(Snapshot) snapshot = store_snapshot(store);
    g_autofree char *other = g_build_filename(*state, "few", NULL);
    g_autoptr(Store) small = open_store(other);
    add_stories(small, SEPTEMBER, 0, 1, 3);
    g_autoptr(Snapshot) few = store_snapshot(small);
    static const char *const queries[] = {"acme", "killed", "acme killed", "globex"};
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < G_N_ELEMENTS(queries); i++)
            assert_int_equal(tally_of(snapshot, queries[i], NULL, CORPUS_STORIES).tone.sum,
                             MANY / 3 * tally_of(few, queries[i], NULL, CORPUS_STORIES).tone.sum);
        if (round == 1) {
            tone_caches_save();
            tone_caches_forget();
        }
    }
}

typedef struct {
    ResourceTracker tracker;
    ToneCache *cache;
} Interrupter;

static bool grant_all(ResourceTracker *tracker, size_t bytes, G_GNUC_UNUSED GError **error)
{
    tracker->granted = bytes;
    return true;
}

static bool stop_once_scored(ResourceTracker *tracker, GError **error)
{
    return !tone_cache_find_story(((Interrupter *)tracker)->cache, 0, &(StoryScore){0}) ||
           FAIL(error, ERROR_UNAVAILABLE, "stopped");
}

static void an_interrupted_query_keeps_what_it_has_scored(void **state)
{
    enum {
        MANY = 6000
    };
    tone_caches_forget();
    g_autoptr(Store) store = open_store(*state);
    add_stories(store, SEPTEMBER, 0, 1, MANY);
    commit_store(store);
    g_autoptr(Snapshot) snapshot = store_snapshot(store);
    g_autoptr(Query) query = query_of("*", CORPUS_STORIES);
    Interrupter interrupter = {{.grant = grant_all, .yield = stop_once_scored},
                               open_cache(snapshot->parts[0].segment)};
    resource_tracker_attach(&interrupter.tracker);
    QueryContext *context = query_context_new();
    GError *error = NULL;
    assert_false(tally_snapshot(context, snapshot, &(Selection){query, NULL, TIME_RANGE_ALL}, true,
                                &(Tally){0}, &error));
    assert_failure(&error, ERROR_UNAVAILABLE, "stopped");
    query_context_free(context);
    resource_tracker_attach(NULL);
    g_clear_error(&interrupter.tracker.refusal);
    tone_cache_unref(interrupter.cache);
    tone_caches_save();
    tone_caches_forget();

    g_autoptr(ToneCache) cache = open_cache(snapshot->parts[0].segment);
    assert_true(tone_cache_load(cache, MANY));
    assert_true(tone_cache_find_story(cache, 0, &(StoryScore){0}));
    assert_false(tone_cache_find_story(cache, MANY - 1, &(StoryScore){0}));

    /* The rest is scored in batches on several threads, and must equal scoring one by one. */
    g_autofree char *other = g_build_filename(*state, "few", NULL);
    g_autoptr(Store) small = open_store(other);
    add_stories(small, SEPTEMBER, 0, 1, 3);
    g_autoptr(Snapshot) few = store_snapshot(small);
    static const char *const queries[] = {"*", "acme", "globex tone:neg"};
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++)
        assert_int_equal(tally_of(snapshot, queries[i], NULL, CORPUS_STORIES).tone.sum,
                         MANY / 3 * tally_of(few, queries[i], NULL, CORPUS_STORIES).tone.sum);
}

int main(void)
{
    scratch_prefer_memory();
    const struct CMUnitTest tests[] = {
        DIRECTORY_TEST(scores_given_in_memory_are_saved_with_the_segment),
        DIRECTORY_TEST(queries_with_the_same_matches_share_their_scores),
        DIRECTORY_TEST(each_query_gets_its_own_cached_tones),
        DIRECTORY_TEST(counting_without_tone_scores_nothing),
        DIRECTORY_TEST(a_merge_carries_each_score_to_its_story),
        DIRECTORY_TEST(a_damaged_file_is_scored_again_and_replaced),
        DIRECTORY_TEST(the_file_of_another_segment_or_model_is_not_believed),
        DIRECTORY_TEST(a_write_may_fail_at_any_step),
        DIRECTORY_TEST(a_save_keeps_what_another_process_has_saved),
        DIRECTORY_TEST(no_file_outlives_its_segment),
        DIRECTORY_TEST(caches_beyond_the_memory_limit_go_to_their_files),
        DIRECTORY_TEST(an_interrupted_query_keeps_what_it_has_scored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
