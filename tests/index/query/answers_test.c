/* Series, tone, search, top, trending and n-grams. */
#include "base/error.h"
#include "index/query/ngrams.h"
#include "index/query/series.h"
#include "index/query/terms.h"
#include "index/segment/builder.h"
#include "tests/support/queries.h"
#include "tests/support/testing.h"

#include <inttypes.h>

static const BucketSize HOURLY = {HOUR_MS, 0};
static const BucketSize DAILY = {DAY_MS, 0};

static QueryContext *context;

static void describe_series(const Series *series, GString *out)
{
    g_string_append_printf(out, "%s%s", out->len ? " | " : "", series->value ?: "");
    for (size_t i = 0; i < series->buckets.count; i++)
        g_string_append_printf(out, "%s%" PRId64 "/%" PRId64, out->len ? " " : "", series->hits[i],
                               series->total[i]);
}

static void assert_series(const Snapshot *snapshot, const char *text, TimeRange range,
                          SeriesOptions options, const char *rows)
{
    g_autoptr(Query) query = query_of(text, CORPUS_STORIES);
    g_autoptr(Series) series =
        series_count(context, snapshot, &(Selection){query, NULL, range}, &options, NULL);
    g_autoptr(GString) found = g_string_new(NULL);
    describe_series(series, found);
    assert_string_equal(found->str, rows);
}

static Snapshot *three_hours(void)
{
    return stories_snapshot(
        STORIES({.time = "2023-10-01T09:10:00Z", .title = "oil", .source = "Wire"},
                {.time = "2023-10-01T11:00:00Z", .title = "gas", .source = "WIRE"},
                {.time = "2023-10-01T09:50:00Z", .title = "gas", .source = "Post"},
                {.time = "2023-10-01T11:20:00Z", .title = "coal"},
                {.time = "2023-10-01T11:59:59Z", .title = "gas", .source = "Post"},
                {.time = "2023-10-01T15:00:00Z", .flags = RECORD_WITHDRAWN}),
        3);
}

static void every_bucket_has_a_row(NO_STATE)
{
    g_autoptr(Snapshot) news = three_hours();
    SeriesOptions hourly = {.by = HOURLY};
    assert_series(news, "oil", TIME_RANGE_ALL, hourly, "1/2 0/0 0/3");
    TimeRange cut = {time_of("2023-10-01T09:30:00Z"), time_of("2023-10-01T11:20:00Z")};
    assert_series(news, "gas", cut, hourly, "1/1 0/0 1/1");
    assert_series(news, "gas", (TimeRange){time_of("2024-01-01T00:00:00Z"), TIME_NO_END}, hourly,
                  "");
}

static void rolling_sums_reach_before_the_range(NO_STATE)
{
    g_autoptr(Snapshot) news = three_hours();
    TimeRange range = {time_of("2023-10-01T10:00:00Z"), time_of("2023-10-01T14:00:00Z")};
    assert_series(news, "gas", range, (SeriesOptions){.by = HOURLY, .rolling = {2 * HOUR_MS, 0}},
                  "1/2 2/3 2/3 0/0");
}

static void days_follow_the_zone(NO_STATE)
{
    g_autoptr(GTimeZone) kolkata = calendar_zone("Asia/Kolkata", NULL);
    g_autoptr(Snapshot) evening = SNAPSHOT_OF({.time = "2024-01-01T18:20:00Z", .title = "a"},
                                              {.time = "2024-01-01T18:40:00Z", .title = "b"});
    assert_series(evening, "a", TIME_RANGE_ALL, (SeriesOptions){DAILY, .zone = kolkata}, "1/1 0/1");

    g_autoptr(GTimeZone) berlin = calendar_zone("Europe/Berlin", NULL);
    g_autoptr(Snapshot) twice = SNAPSHOT_OF({.time = "2023-10-29T00:30:00Z", .title = "a"},
                                            {.time = "2023-10-29T01:30:00Z", .title = "b"});
    assert_series(twice, "a", TIME_RANGE_ALL, (SeriesOptions){HOURLY, .zone = berlin}, "1/1 0/1");

    g_autoptr(GTimeZone) york = calendar_zone("America/New_York", NULL);
    g_autoptr(Snapshot) late = SNAPSHOT_OF({.time = "2023-11-01T02:00:00Z", .title = "a"},
                                           {.time = "2023-11-01T04:00:00Z", .title = "a"});
    TimeRange halloween;
    assert_true(calendar_parse_range("2023-10-31", "2023-11-01", york, 0, 0, &halloween, NULL));
    assert_series(late, "a", halloween, (SeriesOptions){DAILY, .zone = york}, "1/1");
}

static void a_split_narrows_hits_and_total(NO_STATE)
{
    g_autoptr(Snapshot) news = three_hours();
    g_autoptr(Query) query = query_of("gas", CORPUS_STORIES);
    Selection selection = {query, NULL, TIME_RANGE_ALL};
    size_t values = 0;
    g_autoptr(GPtrArray) all = series_split(
        context, news, &selection, &(SeriesOptions){.by = HOURLY}, "source", 2, &values, NULL);
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < all->len; i++)
        describe_series(all->pdata[i], found);
    assert_string_equal(g_string_ascii_down(found)->str, "post 1/1 0/0 1/1 | wire 0/1 0/0 1/1");
    assert_int_equal(values, 3);
}

static void tone_comes_from_the_sentences_that_match(NO_STATE)
{
    g_autoptr(Snapshot) news = stories_snapshot(
        STORIES({.body = "Acme profits soared. Globex collapsed into bankruptcy.", .url = "1"}), 0);
    assert_int_equal(tally_of(news, "acme", NULL, CORPUS_STORIES).tone.positive, 1);
    assert_int_equal(tally_of(news, "globex OR (acme initech)", NULL, CORPUS_STORIES).tone.negative,
                     1);
    assert_finds(news, "acme tone:pos", "1");
    assert_finds(news, "acme tone:neg", "");
    assert_finds(news, "(acme tone:pos) (globex tone:neg)", "1");

    g_autoptr(Snapshot) unscored = SNAPSHOT_OF({.title = "Acme закрывает свой завод", .url = "1"});
    assert_int_equal(tally_of(unscored, "acme", NULL, CORPUS_STORIES).tone.scored, 0);
    assert_finds(unscored, "tone:neu", "");
}

static void assert_found(const Snapshot *news, const char *query, SearchOptions options,
                         const char *urls)
{
    g_autofree char *found = urls_found(news, query, options);
    assert_string_equal(found, urls);
}

static void search_pages_in_time_or_by_relevance(NO_STATE)
{
    const Story stories[] = {
        {.after = 4, .url = "long", .title = "oil and a great many other things besides"},
        {.after = 1, .url = "twice", .title = "oil oil"},
        {.after = 3, .url = "rare", .title = "gas leak"},
        {.after = 2, .url = "once", .title = "oil leak"},
    };
    for (size_t per_segment = 1; per_segment <= G_N_ELEMENTS(stories); per_segment++) {
        g_autoptr(Snapshot) news = stories_snapshot(stories, G_N_ELEMENTS(stories), per_segment);
        assert_found(news, "*", (SearchOptions){0}, "long rare once twice");
        assert_found(news, "*", (SearchOptions){.offset = 1, .limit = 2}, "rare once");
        assert_found(news, "oil OR gas", (SearchOptions){.order = SEARCH_RELEVANCE},
                     "rare twice once long");
        assert_found(news, "oil",
                     (SearchOptions){.order = SEARCH_RELEVANCE, .offset = 1, .limit = 1}, "once");
    }
}

static bool bracket_highlights(const SearchHit *hit, void *out)
{
    g_string_append_len(out, hit->snippet.data, (gssize)hit->snippet.length);
    for (size_t i = hit->highlight_count; i-- > 0;) {
        g_string_insert_c(out, hit->highlights[i].end, ']');
        g_string_insert_c(out, hit->highlights[i].begin, '[');
    }
    return true;
}

static void assert_snippet(Story story, const char *text, const char *snippet)
{
    g_autoptr(Snapshot) news = stories_snapshot(&story, 1, 0);
    g_autoptr(Query) query = query_of(text, CORPUS_STORIES);
    g_autoptr(GString) found = g_string_new(NULL);
    assert_true(search_run(context, news, &(Selection){query, NULL, TIME_RANGE_ALL},
                           &(SearchOptions){.snippets = true}, bracket_highlights, found, NULL));
    assert_string_equal(found->str, snippet);
}

static void snippets_show_the_matches_as_plain_text(NO_STATE)
{
    Story story = {.title = "Rates",
                   .body = "Calm day.\n<p>The <b>Fed</b>&nbsp;may cut\x1b rates.</p>"};
    assert_snippet(story, "fed NEAR/3 \"cut rates\"", "The [Fed] may [cut rates].");
    assert_snippet(story, "title:rates", "[Rates]");
    assert_snippet(story, "-oil", "Calm day. The Fed may cut rates.");
    assert_snippet((Story){.body = "特斯拉发布新车"}, "发布", "特斯拉[发布]新车");

    g_autofree char *filler = g_strnfill(100, 'x');
    g_autofree char *body = g_strjoin(" ", filler, "an oil well", filler, filler, "end", NULL);
    g_autofree char *cut = g_strconcat("…an [oil] well ", filler, " ", filler, "…", NULL);
    assert_snippet((Story){.body = body}, "oil", cut);
}

/* With many commoner words in its segment, each of the body's words takes two bytes and not one. */
static void a_snippet_does_not_depend_on_the_other_words_of_its_segment(NO_STATE)
{
    const char *letters = "a b c d e f g h i j k l m n o p q r s t u v w x";
    g_autofree char *body = g_strdup_printf("Oil is up. %s. Then oil %s oil", letters, letters);
    g_autofree char *snippet = g_strdup_printf("Then [oil] %s [oil]", letters);
    g_autoptr(GString) commoner = g_string_new(NULL);
    for (int i = 0; i < 2000; i++)
        g_string_append_printf(commoner, "w%d ", i % 500);
    assert_snippet((Story){.body = body}, "oil", snippet);
    assert_snippet((Story){.title = commoner->str, .body = body}, "oil", snippet);
}

static void assert_terms(GArray *counts, const char *terms)
{
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < counts->len; i++) {
        const TermCount *count = &g_array_index(counts, TermCount, i);
        g_string_append_printf(found, "%s%s %" PRId64, i ? ", " : "", count->term, count->hits);
        if (count->occurrences > count->hits)
            g_string_append_printf(found, "/%" PRId64, count->occurrences);
    }
    g_array_unref(counts);
    assert_string_equal(found->str, terms);
}

static void top_counts_real_words(NO_STATE)
{
    g_autoptr(Snapshot) news =
        stories_snapshot(STORIES({.title = "The oil, the OIL", .body = "the gas"},
                                 {.title = "the oil's 2023"}, {.title = "中国的经济和中国的市场"}),
                         1);
    g_autoptr(Query) query = query_of("*", CORPUS_STORIES);
    Selection all = {query, NULL, TIME_RANGE_ALL};
    assert_terms(terms_top(context, news, &all, &(TermsOptions){0}, NULL),
                 "oil 2/3, 中国 1/2, gas 1, 市场 1, 经济 1");
    assert_terms(terms_top(context, news, &all, &(TermsOptions){1, .function_words = true}, NULL),
                 "the 2/4");
}

static void trending_ignores_the_usual_the_calendar_and_copies(NO_STATE)
{
    g_autoptr(GArray) stories = g_array_new(false, false, sizeof(Story));
    g_autoptr(GPtrArray) titles = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < 80; i++) {
        bool today = i >= 70;
        g_ptr_array_add(titles, g_strdup_printf("Markets %d: %s", i,
                                                today ? "the ash cloud on Sunday" : "all is calm"));
        Story story = {.after = i / 10 * DAY_MS, .title = titles->pdata[i]};
        g_array_append_val(stories, story);
        Story copy = {.after = story.after, .title = "Actor weds singer in secret ceremony"};
        for (int copies = today ? 5 : 0; copies > 0; copies--)
            g_array_append_val(stories, copy);
    }
    g_autoptr(Snapshot) news = stories_snapshot((Story *)stories->data, stories->len, 50);
    g_autoptr(Query) query = query_of("*", CORPUS_STORIES);
    assert_terms(terms_trending(context, news, &(Selection){query, NULL, TIME_RANGE_ALL},
                                &(TermsOptions){0}, NULL),
                 "ash cloud 10");
}

/* Were copies dropped across the whole baseline, these sentences would seem rare in it. */
static void daily_boilerplate_does_not_trend(NO_STATE)
{
    static const char *const FOOTERS[] = {"Sign up for our newsletter",
                                          "Our newsletter is free to read",
                                          "Find the newsletter in your inbox"};
    g_autoptr(GArray) stories = g_array_new(false, false, sizeof(Story));
    g_autoptr(GPtrArray) titles = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < 80; i++) {
        g_ptr_array_add(titles,
                        g_strdup_printf("Markets %d: %s", i, i >= 76 ? "eruption" : "all is calm"));
        Story story = {.after = i / 10 * DAY_MS,
                       .title = titles->pdata[i],
                       .body = FOOTERS[i % G_N_ELEMENTS(FOOTERS)]};
        g_array_append_val(stories, story);
    }
    g_autoptr(Snapshot) news = stories_snapshot((Story *)stories->data, stories->len, 50);
    g_autoptr(Query) query = query_of("*", CORPUS_STORIES);
    assert_terms(terms_trending(context, news, &(Selection){query, NULL, TIME_RANGE_ALL},
                                &(TermsOptions){0}, NULL),
                 "eruption 4");
}

/* Takes each exported row in again, as a replay of n-grams would. */
static bool import_row(const NgramRow *row, void *builder)
{
    char words = '1';
    for (size_t i = 0; i < row->ngram.length; i++)
        words = (char)(words + (row->ngram.data[i] == ' '));
    Label labels[] = {{slice_of(LABEL_SOURCE), row->station},
                      {slice_of(LABEL_NGRAM_WORDS), {&words, 1}}};
    Record record = {.time = row->time,
                     .title = row->ngram,
                     .body = slice_of(""),
                     .url = slice_of(""),
                     .frame = slice_of("{}"),
                     .labels = labels,
                     .label_count = G_N_ELEMENTS(labels),
                     .weight = row->count};
    segment_builder_add(builder, &record, segment_builder_count(builder));
    return true;
}

static void free_part(gpointer part)
{
    segment_unref(((SnapshotPart *)part)->segment);
    g_free(part);
}

static Snapshot *exported_ngrams(const Snapshot *snapshot, Corpus corpus)
{
    g_autoptr(Query) query = query_of("*", corpus);
    g_autoptr(SegmentBuilder) builder = segment_builder_new();
    for (unsigned words = 1; words <= NGRAM_WORDS_MAX; words++)
        assert_true(ngrams_count(context, snapshot, &(Selection){query, NULL, TIME_RANGE_ALL},
                                 words, import_row, builder, NULL));
    g_autoptr(GArray) sealed = segment_builder_seal(builder);
    Segment *segment = segment_ref(g_array_index(sealed, SealedSegment, 0).segment);
    SnapshotPart *part = g_new(SnapshotPart, 1);
    *part = (SnapshotPart){segment, NULL, segment_info(segment)->stories};
    return snapshot_new(part, 1, part, free_part);
}

static void assert_spoken(const Snapshot *rows, const char *query, const char *where, int hits,
                          int total)
{
    Tally tally = tally_of(rows, query, where, CORPUS_NGRAMS);
    assert_int_equal(tally.hits, hits);
    assert_int_equal(tally.total, total);
}

static void ngrams_count_occurrences_among_words_spoken(NO_STATE)
{
    g_autoptr(Snapshot) news = SNAPSHOT_OF(
        {.source = "CNN", .title = "Climate change", .body = "Climate change, AT&T and COVID-19."},
        {.source = "BBC", .after = HOUR_MS, .title = "The climate. Change it"});
    g_autoptr(Snapshot) imported = exported_ngrams(news, CORPUS_STORIES);
    g_autoptr(Snapshot) rows = exported_ngrams(imported, CORPUS_NGRAMS);
    assert_spoken(rows, "\"climate change\"", NULL, 2, 11);
    assert_spoken(rows, "climate", "source:CNN", 2, 7);
    assert_spoken(rows, "(clim* OR covid-19) -source:BBC", NULL, 3, 11);
    assert_spoken(rows, "\"at&t and covid-19\"", NULL, 1, 11);
    assert_spoken(rows, "covid OR \"change at&t\"", NULL, 0, 11);
    assert_spoken(rows, "source:BBC", NULL, 4, 11);

    g_autoptr(Query) query = query_of("*", CORPUS_NGRAMS);
    assert_terms(terms_top(context, rows, &(Selection){query, NULL, TIME_RANGE_ALL},
                           &(TermsOptions){0}, NULL),
                 "change 3, climate 3, at&t 1, covid-19 1");
}

/* Stops at the word `stop`. */
static bool append_ngram(const NgramRow *row, void *out)
{
    g_string_append_printf(out, "%.*s:%u ", (int)row->ngram.length, row->ngram.data, row->count);
    return !slice_equal(row->ngram, slice_of("stop"));
}

static void ngrams_come_by_slot_in_order_of_first_use(NO_STATE)
{
    g_autoptr(Snapshot) news = stories_snapshot(
        STORIES({.after = MINUTE_MS, .title = "c a"}, {.title = "b a"}, {.title = "d b"},
                {.after = NGRAM_SLOT_MS, .title = "a stop e"}, {.after = HOUR_MS, .title = "f"}),
        1);
    g_autoptr(Query) query = query_of("*", CORPUS_STORIES);
    g_autoptr(GString) found = g_string_new(NULL);
    assert_true(ngrams_count(context, news, &(Selection){query, NULL, TIME_RANGE_ALL}, 1,
                             append_ngram, found, NULL));
    assert_string_equal(found->str, "b:2 a:2 d:1 c:1 a:1 stop:1 ");
}

static void ngrams_refuse_what_they_cannot_answer(NO_STATE)
{
    const char *const refused[] = {"a b",  "a NEAR/2 b",      "\"a b\"~1",
                                   "-a",   "tone:neg",        "=US",
                                   "$cat", "\"a b c d e f\"", "a OR source:b"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(query_parse(refused[i], CORPUS_NGRAMS, NULL, &error));
        assert_non_null(strstr(error->message, "n-grams cannot answer"));
    }
    assert_null(query_parse_where("oil", CORPUS_NGRAMS, NULL, NULL));
}

static void an_evaluation_can_be_stopped(NO_STATE)
{
    g_autoptr(Snapshot) news = three_hours();
    g_autoptr(Query) query = query_of("gas", CORPUS_STORIES);
    Selection selection = {query, NULL, TIME_RANGE_ALL};
    atomic_bool cancelled = true;
    Tally tally;
    for (int64_t deadline = 0; deadline <= 1; deadline++) {
        g_autoptr(GError) error = NULL;
        query_context_set_deadline(context, deadline, deadline ? NULL : &cancelled);
        assert_false(tally_snapshot(context, news, &selection, false, &tally, &error));
        assert_int_equal(error->code, ERROR_UNAVAILABLE);
    }
    query_context_set_deadline(context, 0, NULL);
    assert_true(tally_snapshot(context, news, &selection, false, &tally, NULL));
    assert_int_equal(tally.hits, 3);
}

static void damage_is_an_error_never_a_wrong_count(NO_STATE)
{
    g_autoptr(Snapshot) news = SNAPSHOT_OF({.title = "rate cut"}, {.title = "cut rate"});
    GBytes *file = segment_bytes(news->parts[0].segment);
    g_autoptr(Query) query = query_of("\"rate cut\"", CORPUS_STORIES);
    size_t refused = 0;
    for (size_t offset = 0; offset < g_bytes_get_size(file); offset++) {
        char *copy = g_memdup2(g_bytes_get_data(file, NULL), g_bytes_get_size(file));
        copy[offset] ^= 1;
        g_autoptr(GBytes) bytes = g_bytes_new_take(copy, g_bytes_get_size(file));
        g_autoptr(Segment) segment = segment_open(bytes, "flipped", NULL);
        if (!segment)
            continue;
        Snapshot damaged = {&(SnapshotPart){segment, NULL, 2}, 1};
        g_autoptr(GError) error = NULL;
        Tally tally;
        bool answered = tally_snapshot(context, &damaged, &(Selection){query, NULL, TIME_RANGE_ALL},
                                       true, &tally, &error);
        assert_true(answered ? tally.hits == 1 : error->code == ERROR_DAMAGED);
        refused += !answered;
    }
    assert_true(refused > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_bucket_has_a_row),
        cmocka_unit_test(rolling_sums_reach_before_the_range),
        cmocka_unit_test(days_follow_the_zone),
        cmocka_unit_test(a_split_narrows_hits_and_total),
        cmocka_unit_test(tone_comes_from_the_sentences_that_match),
        cmocka_unit_test(search_pages_in_time_or_by_relevance),
        cmocka_unit_test(snippets_show_the_matches_as_plain_text),
        cmocka_unit_test(a_snippet_does_not_depend_on_the_other_words_of_its_segment),
        cmocka_unit_test(top_counts_real_words),
        cmocka_unit_test(trending_ignores_the_usual_the_calendar_and_copies),
        cmocka_unit_test(daily_boilerplate_does_not_trend),
        cmocka_unit_test(ngrams_count_occurrences_among_words_spoken),
        cmocka_unit_test(ngrams_come_by_slot_in_order_of_first_use),
        cmocka_unit_test(ngrams_refuse_what_they_cannot_answer),
        cmocka_unit_test(an_evaluation_can_be_stopped),
        cmocka_unit_test(damage_is_an_error_never_a_wrong_count),
    };
    g_autoptr(QueryContext) shared = query_context_new();
    context = shared;
    return run_with_and_without_512(tests);
}
