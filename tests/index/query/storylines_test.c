#include "index/query/storylines.h"

#include "base/error.h"
#include "index/query/limits.h"
#include "index/segment/story.h"
#include "tests/support/queries.h"
#include "tests/support/testing.h"

static GArray *find_in(const Snapshot *snapshot, const char *text, TimeRange range, size_t limit)
{
    g_autoptr(QueryContext) context = query_context_new();
    g_autoptr(Query) query = query_of(text, CORPUS_STORIES);
    GArray *found = storylines_find(context, snapshot, &(Selection){query, NULL, range},
                                    &(StorylineOptions){.limit = limit, .tone = true}, NULL);
    assert_non_null(found);
    return found;
}

static const Storyline *storyline_at(const GArray *found, size_t index)
{
    return &g_array_index(found, Storyline, index);
}

static char *url_of(const StorylineMember *member)
{
    g_autoptr(StoryReader) reader = story_reader_new();
    Slice url = story_reader_frame(reader, member->segment, member->story).url;
    return g_strndup(url.data, url.length);
}

static int compare_texts(gconstpointer a, gconstpointer b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Sorts and joins the texts, and frees them. */
static char *join_sorted(GPtrArray *texts, const char *separator)
{
    g_ptr_array_sort(texts, compare_texts);
    g_ptr_array_add(texts, NULL);
    g_auto(GStrv) list = (GStrv)g_ptr_array_free(texts, false);
    return g_strjoinv(separator, list);
}

/* The sorted URLs of each storyline, as in "a1 a2|b1". */
static char *groups_of(const Snapshot *snapshot, const char *query)
{
    g_autoptr(GArray) found = find_in(snapshot, query, TIME_RANGE_ALL, 0);
    GPtrArray *groups = g_ptr_array_new();
    for (guint i = 0; i < found->len; i++) {
        GPtrArray *urls = g_ptr_array_new();
        for (size_t place = 0; place < storyline_at(found, i)->stories; place++)
            g_ptr_array_add(urls, url_of(&storyline_at(found, i)->members[place]));
        g_ptr_array_add(groups, join_sorted(urls, " "));
    }
    return join_sorted(groups, "|");
}

#define assert_groups(snapshot, query, expected)                                                   \
    do {                                                                                           \
        g_autofree char *groups = groups_of(snapshot, query);                                      \
        assert_string_equal(groups, expected);                                                     \
    } while (0)

static const Story ACME[] = {
    {.url = "a1", .source = "Wire", .title = "Explosion at Acme plant kills four"},
    {.url = "a2", .source = "WIRE", .title = "Four dead in Acme plant blast", .after = HOUR_MS},
    {.url = "a3",
     .source = "Post",
     .title = "Acme plant explosion: four killed, blast probed",
     .after = 2 * HOUR_MS},
    {.url = "a4",
     .source = "Echo",
     .title = "EXPLOSION at Acme plant kills four!",
     .after = 3 * HOUR_MS},
    {.url = "a5",
     .title = "Inspectors probe deadly explosion at Acme's Ohio plant",
     .after = 4 * HOUR_MS},
    {.url = "b1", .source = "Wire", .title = "Acme opens a library for children"},
    {.url = "b2", .source = "Post", .title = "Children's library opened by Acme", .after = HOUR_MS},
    {.url = "c", .source = "Post", .title = "Acme names a finance chief"},
    {.url = "d", .source = "Echo", .title = "Rain delays the cricket final"},
};

static void stories_are_grouped_by_event(NO_STATE)
{
    g_autoptr(Snapshot) snapshot = stories_snapshot(ACME, G_N_ELEMENTS(ACME), 0);
    assert_groups(snapshot, "*", "a1 a2 a3 a4 a5|b1 b2|c|d");
    assert_groups(snapshot, "acme", "a1 a2 a3 a4 a5|b1 b2|c");
    assert_groups(snapshot, "explosion OR blast", "a1 a2 a3 a4 a5");
    assert_groups(snapshot, "library", "b1 b2");
    assert_groups(snapshot, "cricket", "d");
    assert_groups(snapshot, "nothing", "");
}

static void a_storyline_sums_up_its_members(NO_STATE)
{
    g_autoptr(Snapshot) snapshot = stories_snapshot(ACME, G_N_ELEMENTS(ACME), 2);
    g_autoptr(GArray) found = find_in(snapshot, "acme", TIME_RANGE_ALL, 1);
    assert_int_equal(found->len, 1);
    const Storyline *storyline = storyline_at(found, 0);
    assert_string_equal(storyline->title, ACME[2].title);
    assert_int_equal(storyline->stories, 5);
    assert_int_equal(storyline->sources, 3);
    assert_int_equal(storyline->first, time_of(STORY_DEFAULT_TIME));
    assert_int_equal(storyline->last, storyline->first + 4 * HOUR_MS);
    Tally tally = tally_of(snapshot, "acme", "plant", CORPUS_STORIES);
    assert_memory_equal(&storyline->tone, &tally.tone, sizeof tally.tone);
    for (size_t i = 0; i < storyline->stories; i++) {
        g_autofree char *url = url_of(&storyline->members[i]);
        assert_int_equal(storyline->members[i].copy, strcmp(url, "a4") == 0);
    }
}

static void the_words_that_were_asked_for_link_no_stories(NO_STATE)
{
    g_autoptr(Snapshot) snapshot = SNAPSHOT_OF(
        {.url = "a1", .title = "Acme Rockets recalls anvils"},
        {.url = "a2", .title = "Anvils recalled by Acme Rockets"},
        {.url = "b", .title = "Acme Rockets shares plunge"},
        {.url = "c", .title = "特斯拉召回轿车"}, {.url = "d", .title = "特斯拉股价大涨"},
        {.url = "e", .title = "特斯拉新厂开工"});
    assert_groups(snapshot, "\"acme rockets\"", "a1 a2|b");
    assert_groups(snapshot, "stem:rocket acme", "a1 a2|b");
    assert_groups(snapshot, "特斯拉", "c|d|e");
}

static void scripts_without_spaces_are_grouped(NO_STATE)
{
    g_autoptr(Snapshot) snapshot = SNAPSHOT_OF(
        {.url = "a1", .title = "青川县发生六级地震 三人受伤"},
        {.url = "a2", .title = "青川地震已致三人受傷，救援隊抵達"},
        {.url = "a3", .title = "救援队连夜赶赴青川地震灾区"},
        {.url = "b1", .title = "央行宣布下调存款准备金率"},
        {.url = "b2", .title = "存款准备金率下调半个百分点"}, {.url = "c", .title = "女排夺得冠军"},
        {.url = "d1", .title = "น้ำท่วมหนักที่เชียงราย"},
        {.url = "d2", .title = "เชียงรายเร่งช่วยผู้ประสบภัยน้ำท่วม"},
        {.url = "e", .title = "ราคาทองคำปรับขึ้น"});
    assert_groups(snapshot, "*", "a1 a2 a3|b1 b2|c|d1 d2|e");
}

static void stories_without_a_title_are_grouped_and_shown_by_their_lead(NO_STATE)
{
    g_autoptr(Snapshot) snapshot =
        SNAPSHOT_OF({.url = "a1", .body = "A ferry ran aground off Skye."},
                    {.url = "a2", .body = "Passengers left the ferry that ran aground near Skye."},
                    {.url = "b", .body = "Bakers strike."}, {.url = "c"}, {.url = "d"});
    assert_groups(snapshot, "*", "a1 a2|b|c|d");
    g_autoptr(GArray) found = find_in(snapshot, "bakers", TIME_RANGE_ALL, 0);
    assert_string_equal(storyline_at(found, 0)->title, "Bakers strike.");
}

static void the_same_words_weeks_later_are_another_event(NO_STATE)
{
    g_autoptr(Snapshot) snapshot =
        SNAPSHOT_OF({.url = "a1", .title = "Central bank raises rates"},
                    {.url = "a2", .title = "Rates raised by central bank", .after = DAY_MS},
                    {.url = "b", .title = "Central bank raises rates", .after = 40 * DAY_MS});
    assert_groups(snapshot, "*", "a1 a2|b");
}

static void a_template_or_a_dateline_makes_no_storyline(NO_STATE)
{
    static const char *const SUBJECTS[] = {
        "tulips bloom",   "otters return", "bridge reopens", "choir tours",   "mayor retires",
        "harvest begins", "kiln fired",    "comet seen",     "quarry floods", "ferry sold"};
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    Story columns[G_N_ELEMENTS(SUBJECTS)];
    Story bulletins[G_N_ELEMENTS(SUBJECTS)];
    for (size_t i = 0; i < G_N_ELEMENTS(SUBJECTS); i++) {
        g_ptr_array_add(texts, g_strconcat("Valley notebook: ", SUBJECTS[i], NULL));
        columns[i] =
            (Story){.after = (int64_t)i * DAY_MS, .source = "Post", .title = texts->pdata[i]};
        bulletins[i] = (Story){.title = SUBJECTS[i], .body = "Valley Radio news desk, Lower Town:"};
    }
    const Story *const feeds[] = {columns, bulletins};
    for (size_t i = 0; i < G_N_ELEMENTS(feeds); i++) {
        g_autoptr(Snapshot) snapshot = stories_snapshot(feeds[i], G_N_ELEMENTS(SUBJECTS), 0);
        g_autoptr(GArray) found = find_in(snapshot, "*", TIME_RANGE_ALL, 0);
        assert_int_equal(found->len, G_N_ELEMENTS(SUBJECTS));
    }
}

static void the_week_before_the_range_shows_what_is_a_topic(NO_STATE)
{
    enum {
        EARLIER = 30
    };
    Story stories[2 + EARLIER] = {
        {.title = "Harbour festival diary: tulips bloom", .source = "Post"},
        {.title = "Harbour festival diary: otters return", .source = "Post"}};
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < EARLIER; i++) {
        g_ptr_array_add(texts, g_strdup_printf("Harbour festival diary: item%d", i));
        stories[2 + i] = (Story){
            .title = texts->pdata[i], .source = "Post", .after = -2 * DAY_MS - i * 4 * HOUR_MS};
    }
    TimeRange day = {time_of(STORY_DEFAULT_TIME), TIME_NO_END};
    g_autoptr(Snapshot) without = stories_snapshot(stories, 2, 0);
    g_autoptr(GArray) joined = find_in(without, "*", day, 0);
    assert_int_equal(joined->len, 1);
    g_autoptr(Snapshot) with = stories_snapshot(stories, G_N_ELEMENTS(stories), 0);
    g_autoptr(GArray) apart = find_in(with, "*", day, 0);
    assert_int_equal(apart->len, 2);
    assert_int_equal(storyline_at(apart, 0)->stories + storyline_at(apart, 1)->stories, 2);
}

static void a_copy_before_the_range_is_no_member(NO_STATE)
{
    g_autoptr(Snapshot) snapshot =
        SNAPSHOT_OF({.title = "Bakers strike", .after = -HOUR_MS}, {.title = "Bakers strike"},
                    {.title = "Bakers strike", .after = HOUR_MS});
    TimeRange range = {time_of(STORY_DEFAULT_TIME), TIME_NO_END};
    g_autoptr(GArray) found = find_in(snapshot, "*", range, 0);
    assert_int_equal(found->len, 1);
    assert_int_equal(storyline_at(found, 0)->stories, 2);
    assert_int_equal(storyline_at(found, 0)->first, range.from);
}

static void an_id_stays_as_the_storyline_grows(NO_STATE)
{
    g_autoptr(Snapshot) snapshot = stories_snapshot(ACME, G_N_ELEMENTS(ACME), 0);
    g_autoptr(GArray) whole = find_in(snapshot, "*", TIME_RANGE_ALL, 0);
    for (int64_t hours = 1; hours < 4; hours++) {
        TimeRange range = {TIME_NO_START, time_of(STORY_DEFAULT_TIME) + hours * HOUR_MS + 1};
        g_autoptr(GArray) found = find_in(snapshot, "plant", range, 0);
        assert_int_equal(storyline_at(found, 0)->stories, hours + 1);
        assert_string_equal(storyline_at(found, 0)->id, storyline_at(whole, 0)->id);
    }
}

static void storylines_that_begin_with_one_url_have_different_ids(NO_STATE)
{
    g_autoptr(Snapshot) snapshot = SNAPSHOT_OF({.url = "home", .title = "Bakers strike"},
                                               {.url = "home", .title = "Rain due"});
    g_autoptr(GArray) found = find_in(snapshot, "*", TIME_RANGE_ALL, 0);
    assert_int_equal(found->len, 2);
    assert_string_not_equal(storyline_at(found, 0)->id, storyline_at(found, 1)->id);
}

enum {
    DRAWN_STORIES = 900,
    DRAWN_EVENTS = 30,
    EVENT_WORDS = 7,
};

/* A title has four of its event's words and three common ones. Many stories share a time. Each URL
 * is the event's number, a slash and the story's number. */
static Story *draw_stories(GRand *random, GStringChunk *texts)
{
    Story *stories = g_new(Story, DRAWN_STORIES);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < DRAWN_STORIES; i++) {
        int event = g_rand_int_range(random, 0, 1 + g_rand_int_range(random, 0, DRAWN_EVENTS));
        g_string_printf(text, "%d/%zu", event, i);
        stories[i] = (Story){.url = g_string_chunk_insert(texts, text->str),
                             .after = g_rand_int_range(random, -20, 4) * HOUR_MS};
        g_string_truncate(text, 0);
        for (int word = 0; word < 4; word++)
            g_string_append_printf(text, "e%dw%d ", event,
                                   g_rand_int_range(random, 0, EVENT_WORDS));
        for (int word = 0; word < 3; word++)
            g_string_append_printf(text, "common%d ", g_rand_int_range(random, 0, 200));
        stories[i].title = g_string_chunk_insert(texts, text->str);
    }
    return stories;
}

static void large_and_small_events_are_recovered(NO_STATE)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1024);
    g_autofree Story *stories = draw_stories(random, texts);
    g_autoptr(Snapshot) snapshot = stories_snapshot(stories, DRAWN_STORIES, 0);
    g_autoptr(GArray) found = find_in(snapshot, "*", TIME_RANGE_ALL, 0);
    /* A story is placed well if it is in the largest storyline that is led by its event. */
    bool led[DRAWN_EVENTS] = {0};
    size_t placed_well = 0;
    size_t all = 0;
    for (guint i = 0; i < found->len; i++) {
        const Storyline *storyline = storyline_at(found, i);
        g_autofree char *leader = url_of(storyline->members);
        long event = strtol(leader, NULL, 10);
        for (size_t place = 0; place < storyline->stories; place++, all++) {
            g_autofree char *url = url_of(&storyline->members[place]);
            placed_well += !led[event] && strtol(url, NULL, 10) == event;
        }
        led[event] = true;
    }
    assert_int_equal(all, DRAWN_STORIES);
    assert_in_range(placed_well, DRAWN_STORIES * 95 / 100, DRAWN_STORIES);
}

static char *whole_answer(const Story *stories, size_t per_segment)
{
    g_autoptr(Snapshot) snapshot = stories_snapshot(stories, DRAWN_STORIES, per_segment);
    g_autoptr(GArray) found = find_in(snapshot, "*", TIME_RANGE_ALL, 0);
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < found->len; i++) {
        const Storyline *storyline = storyline_at(found, i);
        g_string_append_printf(out, "\n%s %s", storyline->id, storyline->title);
        for (size_t place = 0; place < storyline->stories; place++) {
            g_autofree char *url = url_of(&storyline->members[place]);
            g_string_append_printf(out, " %s", url);
        }
    }
    return g_string_free(out, false);
}

static void the_answer_depends_neither_on_order_nor_on_segments(NO_STATE)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1024);
    g_autofree Story *stories = draw_stories(random, texts);
    g_autofree char *expected = whole_answer(stories, 0);
    for (size_t per_segment = 50; per_segment < DRAWN_STORIES; per_segment *= 3) {
        for (int i = 1; i < DRAWN_STORIES; i++) {
            int other = g_rand_int_range(random, 0, i + 1);
            Story moved = stories[i];
            stories[i] = stories[other];
            stories[other] = moved;
        }
        g_autofree char *found = whole_answer(stories, per_segment);
        assert_string_equal(found, expected);
    }
}

static void assert_refused(QueryContext *context, const Snapshot *snapshot, Corpus corpus,
                           ErrorCode code, const char *words)
{
    g_autoptr(Query) query = query_of("*", corpus);
    g_autoptr(GError) error = NULL;
    assert_null(storylines_find(context, snapshot, &(Selection){query, NULL, TIME_RANGE_ALL},
                                &(StorylineOptions){0}, &error));
    assert_int_equal(error->code, code);
    assert_non_null(strstr(error->message, words));
}

static void what_cannot_be_grouped_is_refused(NO_STATE)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1024);
    g_autofree Story *stories = draw_stories(random, texts);
    g_autoptr(Snapshot) snapshot = stories_snapshot(stories, DRAWN_STORIES, 0);
    g_autoptr(QueryContext) context = query_context_new();
    assert_refused(context, snapshot, CORPUS_NGRAMS, ERROR_USAGE, "n-grams");

    /* The same segments, many times over, make a snapshot that is past the limit. */
    size_t count = (LIMIT_STORYLINE_STORIES / DRAWN_STORIES + 1) * snapshot->part_count;
    SnapshotPart *parts = g_new(SnapshotPart, count);
    for (size_t i = 0; i < count; i++)
        parts[i] = snapshot->parts[i % snapshot->part_count];
    g_autoptr(Snapshot) large = snapshot_new(parts, count, parts, g_free);
    assert_refused(context, large, CORPUS_STORIES, ERROR_USAGE, "at most 500000");

    query_context_set_deadline(context, 1, NULL);
    assert_refused(context, snapshot, CORPUS_STORIES, ERROR_UNAVAILABLE, "ran out of time");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stories_are_grouped_by_event),
        cmocka_unit_test(a_storyline_sums_up_its_members),
        cmocka_unit_test(the_words_that_were_asked_for_link_no_stories),
        cmocka_unit_test(scripts_without_spaces_are_grouped),
        cmocka_unit_test(stories_without_a_title_are_grouped_and_shown_by_their_lead),
        cmocka_unit_test(the_same_words_weeks_later_are_another_event),
        cmocka_unit_test(a_template_or_a_dateline_makes_no_storyline),
        cmocka_unit_test(the_week_before_the_range_shows_what_is_a_topic),
        cmocka_unit_test(a_copy_before_the_range_is_no_member),
        cmocka_unit_test(an_id_stays_as_the_storyline_grows),
        cmocka_unit_test(storylines_that_begin_with_one_url_have_different_ids),
        cmocka_unit_test(large_and_small_events_are_recovered),
        cmocka_unit_test(the_answer_depends_neither_on_order_nor_on_segments),
        cmocka_unit_test(what_cannot_be_grouped_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
