/* The operators that tell a story about something from a passing mention: atleastN(), lead: and
 * EXCEPT. */
#include "index/query/explain.h"
#include "index/seam.h"
#include "tests/support/queries.h"
#include "tests/support/testing.h"

static void matches_that_overlap_count_once(NO_STATE)
{
    g_autoptr(Snapshot) news =
        SNAPSHOT_OF({.title = "Apple Inc rises", .body = "Apple and Cook said so", .url = "1"},
                    {.title = "Apple Inc", .url = "2"}, {.title = "ha ha ha", .url = "3"});
    assert_finds(news, "atleast1(apple)", "1 2");
    assert_finds(news, "ATLEAST2(apple OR \"apple inc\" OR appl*)", "1");
    assert_finds(news, "atleast3(apple OR cook)", "1");
    /* The match in the body is found before the one in the title. */
    assert_finds(news, "atleast2(cook OR (apple NEAR/1 rises))", "1");
    assert_finds(news, "atleast3(apple) OR title:atleast2(apple)", "");
    assert_finds(news, "atleast3(ha) -atleast2(\"ha ha\") -atleast2(ha NEAR/1 ha)", "3");
    assert_finds(news, "atleast2(apple) NEAR/1 rises", "1");
    assert_finds(news, "atleast99999999999999999999(apple)", "");
}

/* The NEAR has tens of thousands of matches, which come in no order. */
static void the_count_is_exact_among_very_many_matches(NO_STATE)
{
    g_autoptr(GString) body = g_string_new(NULL);
    for (int i = 0; i < 400; i++)
        g_string_append(body, "a b ");
    g_autoptr(Snapshot) news = SNAPSHOT_OF({.body = body->str, .url = "1"});
    assert_finds(news, "atleast400(a NEAR/100 b)", "1");
    assert_finds(news, "atleast401(a NEAR/100 b)", "");
}

static void the_lead_is_the_title_and_two_sentences(NO_STATE)
{
    g_autoptr(Snapshot) news = SNAPSHOT_OF(
        {.title = "Zero. Nil. None", .body = "Mr. One came. Two went! Three stayed.", .url = "1"},
        {.body = "<p>... </p>\n<p>One</p>\n\n<p>Two</p>\n<p>Three</p>", .url = "2"},
        {.body = "一句。二句。三句。", .url = "3"},
        {.body = "One" TEXT_SEAM "Two. Three", .url = "4"});
    assert_finds(news, "lead:none", "1");
    assert_finds(news, "body:lead:none OR lead:body:three", "");
    assert_finds(news, "lead:(two OR 二句)", "1 2 3 4");
    assert_finds(news, "lead:(three OR 三句)", "");
    assert_finds(news, "lead:three OR stayed", "1");
    assert_finds(news, "lead:\"came two\"", "1");
    assert_finds(news, "lead:\"went three\" OR lead:(went NEAR/1 three)", "");
    assert_finds(news, "lead:went NEAR/1 three", "1");
}

static void except_leaves_out_matches_and_not_stories(NO_STATE)
{
    g_autoptr(Snapshot) news = SNAPSHOT_OF({.title = "Target sales rise", .url = "1"},
                                           {.title = "Price target cut", .url = "2"},
                                           {.title = "Price target for Target", .url = "3"},
                                           {.title = "All except one target audience", .url = "4"});
    assert_finds(news, "target EXCEPT \"price target\"", "1 3 4");
    assert_finds(news, "target EXCEPT \"price target\" EXCEPT \"target audience\"", "1 3");
    assert_finds(news, "target EXCEPT (price NEAR/2 cut)", "1 3 4");
    assert_finds(news, "target EXCEPT target", "");
    assert_finds(news, "\"target cut\" EXCEPT \"price target\"", "2");
    assert_finds(news, "target EXCEPT \"price target\" NEAR/0 (for OR cut)", "3");
    assert_finds(news, "-target EXCEPT \"price target\"", "2");
    assert_finds(news, "atleast2(target EXCEPT \"price target\")", "");
    assert_finds(news, "all except one", "4");
    assert_finds(news, "all \"EXCEPT\" Except one", "4");
}

static bool mark_highlights(const SearchHit *hit, void *out)
{
    g_string_append_len(out, hit->snippet.data, (gssize)hit->snippet.length);
    for (size_t i = hit->highlight_count; i-- > 0;) {
        g_string_insert_c(out, hit->highlights[i].end, ']');
        g_string_insert_c(out, hit->highlights[i].begin, '[');
    }
    return false;
}

static void assert_highlights(const char *text, const char *expected)
{
    g_autoptr(Snapshot) news =
        SNAPSHOT_OF({.body = "Target price target up. Target sells. Go Target"});
    g_autoptr(Query) query = query_of(text, CORPUS_STORIES);
    g_autoptr(QueryContext) context = query_context_new();
    g_autoptr(GString) found = g_string_new(NULL);
    assert_true(search_run(context, news, &(Selection){query, NULL, TIME_RANGE_ALL},
                           &(SearchOptions){.snippets = true}, mark_highlights, found, NULL));
    assert_string_equal(found->str, expected);
}

static void only_the_matches_that_count_are_highlighted(NO_STATE)
{
    assert_highlights("target EXCEPT \"price target\"",
                      "[Target] price target up. [Target] sells. Go [Target]");
    assert_highlights("lead:target filter(go)",
                      "[Target] price [target] up. [Target] sells. Go Target");
    assert_highlights("atleast2(up OR go) OR atleast5(target)",
                      "Target price target [up]. Target sells. [Go] Target");
}

static void excluded_matches_add_no_relevance(NO_STATE)
{
    g_autoptr(Snapshot) news =
        SNAPSHOT_OF({.title = "Target beats Target by far too much", .url = "1"},
                    {.title = "Target price target price target price target", .url = "2"});
    g_autofree char *ranked = urls_found(news, "target EXCEPT \"price target\"",
                                         (SearchOptions){.order = SEARCH_RELEVANCE});
    assert_string_equal(ranked, "1 2");
}

static void explain_shows_how_they_bind(NO_STATE)
{
    g_autoptr(Query) query =
        query_of("lead:atleast2(a EXCEPT b EXCEPT body:c NEAR/1 d) filter(e)", CORPUS_STORIES);
    g_autoptr(QueryContext) context = query_context_new();
    g_autoptr(GArray) parts = query_explain(context, NULL, query, 1, NULL);
    assert_string_equal(
        g_array_index(parts, ExplainedPart, 0).text,
        "atleast2((lead:a EXCEPT (lead:b OR body:lead:c)) NEAR/1 lead:d) AND filter(e)");
    g_autoptr(GString) kinds = g_string_new(NULL);
    for (guint i = 0; i < parts->len; i++)
        g_string_append_printf(kinds, "%s,", g_array_index(parts, ExplainedPart, i).kind);
    assert_string_equal(kinds->str, "and,at least,near,except,word,or,word,word,word,filter,word,");
}

static void operands_without_one_place_are_refused(NO_STATE)
{
    assert_mistake("atleast0(a)", 1, "1 or more");
    assert_mistake("atleast3 (a)", 1, "no space");
    assert_mistake("atleast3(a b)", 12, "atleast3(a) AND b");
    assert_mistake("atleast3(-a)", 10, "can be counted");
    assert_mistake("atleast3(a", 9, "never closed");
    assert_mistake("(a b) EXCEPT c", 4, "no one place");
    assert_mistake("a EXCEPT source:AP", 17, "write NOT");
    assert_mistake("a EXCEPT NOT b", 10, "absent");
    assert_mistake("EXCEPT a", 1, "quote it: \"EXCEPT\"");
    assert_mistake("a EXCEPT", 9, "missing");
    const char *const texts[] = {"atleast2(a)", "a EXCEPT \"a b\"", "lead:a"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_null(query_parse(texts[i], CORPUS_NGRAMS, NULL, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_that_overlap_count_once),
        cmocka_unit_test(the_count_is_exact_among_very_many_matches),
        cmocka_unit_test(the_lead_is_the_title_and_two_sentences),
        cmocka_unit_test(except_leaves_out_matches_and_not_stories),
        cmocka_unit_test(only_the_matches_that_count_are_highlighted),
        cmocka_unit_test(excluded_matches_add_no_relevance),
        cmocka_unit_test(explain_shows_how_they_bind),
        cmocka_unit_test(operands_without_one_place_are_refused),
    };
    return run_with_and_without_512(tests);
}
