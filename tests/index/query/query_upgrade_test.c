/* How a query that was stored at format 1 is spelled today. */
#include "index/query/parse/upgrade.h"
#include "tests/support/testing.h"

static void assert_becomes(const char *stored, const char *expected)
{
    g_autofree char *upgraded = query_upgrade(stored);
    assert_string_equal(upgraded, expected);
}

static void assert_stays(const char *stored)
{
    assert_becomes(stored, stored);
}

static void words_that_are_now_operators_are_quoted(NO_STATE)
{
    assert_becomes("oil EXCEPT gas", "oil \"EXCEPT\" gas");
    assert_becomes("-EXCEPT(油)", "-\"EXCEPT\"(油)");
    assert_becomes("source:(AP OR EXCEPT)", "source:(AP OR \"EXCEPT\")");
    assert_becomes("title:Filter(a) atleast12（b）", "title:\"Filter\"(a) \"atleast12\"（b）");
    assert_stays("except EXCEPTION \"a EXCEPT b\" “a EXCEPT b” filter (a) atleast(b) filters(c)");
}

static void tags_that_are_now_prefixes_are_marked(NO_STATE)
{
    assert_becomes("lead:x -WATCH:\"a b\"", "tag.lead:x -tag.WATCH:\"a b\"");
    assert_becomes("=lead:x title:(lead:x)", "=tag.lead:x title:(tag.lead:x)");
    assert_becomes("host:=((a) lead:x) lead:x", "host:=((a) lead:x) tag.lead:x");
    assert_becomes("source:\"A\" watch:watch:x", "source:\"A\" tag.watch:watch:x");
    assert_stays("\"lead:x\" source:lead:x mislead:x watch://x lead watch");
}

static void a_broken_query_stays_broken(NO_STATE)
{
    assert_stays("");
    assert_stays(") \"open title: - (");
    assert_null(query_upgrade(NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_that_are_now_operators_are_quoted),
        cmocka_unit_test(tags_that_are_now_prefixes_are_marked),
        cmocka_unit_test(a_broken_query_stays_broken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
