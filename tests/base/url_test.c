#include "base/url.h"
#include "tests/support/testing.h"

static void assert_slice(Slice found, const char *expected)
{
    g_autofree char *text = g_strndup(found.data, found.length);
    assert_string_equal(text, expected);
}

static void only_tracking_parameters_are_removed(NO_STATE)
{
    static const char *const cases[][2] = {
        {"http://a.example/p", "http://a.example/p"},
        {"http://a.example/p?ref=rss", "http://a.example/p"},
        {"http://a.example/p?", "http://a.example/p"},
        {"http://a.example/p?UTM_Source=x&id=4&fbclid=A1&page=2", "http://a.example/p?id=4&page=2"},
        {"http://a.example/p?id=4&amp;utm_medium=rss", "http://a.example/p?id=4"},
        {"http://a.example/p?utm_source=x#post-3", "http://a.example/p#post-3"},
        {"http://a.example/p?id=4#xtor=RSS-3208", "http://a.example/p?id=4"},
        {"http://a.example/p#ref", "http://a.example/p#ref"},
        {"http://a.example/p#!/story?id=4", "http://a.example/p#!/story?id=4"},
        {"http://a.example/p?cid=rss&ref=rss2&rss=1#comments", "http://a.example/p"},
        {"http://a.example/p?pk_id=1&slug=rss-chief", "http://a.example/p?pk_id=1&slug=rss-chief"},
        {"http://a.example/p?ref=1042", "http://a.example/p?ref=1042"},
        {"http://a.example/p?reference=x&utm=y", "http://a.example/p?reference=x&utm=y"},
    };
    g_auto(Buffer) scratch = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_slice(url_without_tracking(slice_of(cases[i][0]), &scratch), cases[i][1]);
}

static void the_spellings_of_an_address_are_one_page(NO_STATE)
{
    static const char *const cases[][2] = {
        {"http://a.example/P", "a.example/P"},
        {"HTTPS://WWW.A.example:443/P/?utm_source=x", "a.example/P"},
        {"http://a.example:8080/p/?id=4/#post-3", "a.example:8080/p?id=4/#post-3"},
        {"https://a.example/", "a.example"},
        {"http://", ""},
        {"/p/?ref=rss", "/p/"},
    };
    g_auto(Buffer) scratch = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_slice(url_page(slice_of(cases[i][0]), &scratch), cases[i][1]);
}

static void the_host_is_found_without_www(NO_STATE)
{
    assert_slice(url_host(slice_of("https://www.a.example/p?x=http://b.example")), "a.example");
    assert_slice(url_host(slice_of("http://a.example:8080?x")), "a.example:8080");
    assert_slice(url_host(slice_of("/p?x=http://b.example")), "");
    assert_slice(url_host(slice_of("tag:a.example,2023:1")), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_tracking_parameters_are_removed),
        cmocka_unit_test(the_spellings_of_an_address_are_one_page),
        cmocka_unit_test(the_host_is_found_without_www),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
