/* How watch:NAME is written out, and what is refused. */
#include "index/limits.h"
#include "index/query/parse/limits.h"
#include "index/query/watch_queries.h"
#include "tests/support/queries.h"
#include "tests/support/testing.h"

static WatchQueries *some_watches(void)
{
    WatchQueries *watches = watch_queries_new();
    watch_queries_add(watches, "oil", (WatchDefinition){"crude OR brent", NULL});
    watch_queries_add(watches, "wire", (WatchDefinition){"watch:oil -olive", "source:AP"});
    watch_queries_add(watches, "Big \"Oil\"", (WatchDefinition){"'90s exxon", NULL});
    watch_queries_add(watches, "head", (WatchDefinition){"title:workers'", "watch:oil"});
    watch_queries_add(watches, "a", (WatchDefinition){"watch:b", NULL});
    watch_queries_add(watches, "b", (WatchDefinition){"x", "watch:a"});
    watch_queries_add(watches, "lost", (WatchDefinition){"watch:gone", NULL});
    return watches;
}

static void assert_written(const char *text, const char *expected)
{
    g_autoptr(WatchQueries) watches = some_watches();
    g_autoptr(GError) error = NULL;
    g_autoptr(Query) query =
        watch_queries_parse(watches, text, CORPUS_STORIES, false, NULL, &error);
    assert_string_equal(query ? query_text(query) : error->message, expected);
}

static void assert_refused(WatchQueries *watches, const char *text, size_t column,
                           const char *advice)
{
    g_autoptr(GError) error = NULL;
    size_t found = 0;
    assert_null(watch_queries_parse(watches, text, CORPUS_STORIES, false, &found, &error));
    if (found != column || !strstr(error->message, advice))
        fail_msg("%s: %s", text, error->message);
}

static void a_reference_becomes_the_query_in_brackets(NO_STATE)
{
    assert_written("gas -WATCH:oil", "gas -(crude OR brent)");
    assert_written("title:watch:wire", "title:(((crude OR brent) -olive) filter(source:AP))");
    assert_written("watch:(\"Big \\\"Oil\\\"\" OR head)",
                   "(('90s exxon) OR ((title:workers') filter((crude OR brent))))");
    assert_written("\"watch:oil\" source:watch:oil stopwatch:oil",
                   "\"watch:oil\" source:watch:oil stopwatch:oil");
}

static void a_mistake_has_the_column_that_was_typed(NO_STATE)
{
    g_autoptr(WatchQueries) watches = some_watches();
    assert_refused(watches, "é watch:gas", 9, "no watch named 'gas'");
    assert_refused(watches, "watch:lost", 7, "watch 'lost': there is no watch named 'gone'");
    assert_refused(watches, "watch:a", 7, "in a circle: a → b → a");
    assert_refused(watches, "watch:oil (", 12, "missing");
    assert_refused(watches, "watch:oil body:watch:head", 22, "watch 'head' cannot stand here");
    assert_refused(watches, "watch:oil watch:oil NEAR/2 source:AP", 35, "only words");
    assert_refused(watches, "source:AP NEAR/2 watch:oil", 8, "only words");
    assert_null(query_parse("watch:oil", CORPUS_STORIES, NULL, NULL));
}

/* Makes watches w1 to wN. Each uses the one before `uses` times, and w1 is `first`. */
static WatchQueries *chain_of(GStringChunk *texts, int length, int uses, const char *first)
{
    WatchQueries *watches = watch_queries_new();
    for (int i = 1; i <= length; i++) {
        g_autofree char *name = g_strdup_printf("w%d", i);
        g_autoptr(GString) query = g_string_new(i == 1 ? first : "");
        for (int use = 0; i > 1 && use < uses; use++)
            g_string_append_printf(query, " watch:w%d", i - 1);
        watch_queries_add(watches, g_string_chunk_insert(texts, name),
                          (WatchDefinition){g_string_chunk_insert(texts, query->str), "*"});
    }
    return watches;
}

static void depth_and_size_are_bounded(NO_STATE)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1);
    g_autoptr(WatchQueries) chain = chain_of(texts, LIMIT_WATCH_CHAIN + 1, 1, "oil");
    assert_refused(chain, "watch:w17", 7, "can have at most 16");
    g_autoptr(Query) deepest =
        watch_queries_parse(chain, "watch:w16", CORPUS_STORIES, false, NULL, NULL);
    assert_non_null(deepest);
    assert_refused(chain, "watch:w17", 7, "can have at most 16");
    g_autoptr(WatchQueries) doubling = chain_of(texts, LIMIT_WATCH_CHAIN, 10, "oil");
    assert_refused(doubling, "watch:w16", 7, "written out, the query is longer than");

    g_autofree char *large = g_strnfill(LIMIT_QUERY_BYTES / 2, 'x');
    g_autoptr(WatchQueries) many = chain_of(texts, 1, 1, large);
    const int fitting = LIMIT_WRITTEN_OUT_BYTES / (LIMIT_QUERY_BYTES / 2) - 1;
    for (int i = 0; i <= fitting; i++) {
        g_autofree char *name = g_strdup_printf("user%d", i);
        watch_queries_add(many, g_string_chunk_insert(texts, name),
                          (WatchDefinition){"watch:w1", NULL});
        assert_int_equal(watch_queries_write_out(many, name, &(WatchDefinition){0}, NULL),
                         i < fitting);
    }
}

static void a_filter_is_a_query_of_its_own(NO_STATE)
{
    g_autoptr(Snapshot) news = SNAPSHOT_OF({.title = "Oil up", .body = "Gas down", .url = "1"},
                                           {.title = "Oil down", .url = "2"});
    assert_finds(news, "title:(oil filter(gas))", "1");
    assert_finds(news, "(oil filter(gas)) NEAR/0 (up OR down)", "1");
    assert_finds(news, "oil -FILTER(gas OR coal)", "2");
    assert_finds(news, "filter OR filter (gas)", "");
    assert_null(query_parse("oil filter(gas)", CORPUS_NGRAMS, NULL, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reference_becomes_the_query_in_brackets),
        cmocka_unit_test(a_mistake_has_the_column_that_was_typed),
        cmocka_unit_test(depth_and_size_are_bounded),
        cmocka_unit_test(a_filter_is_a_query_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
