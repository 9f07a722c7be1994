/* Addresses here are only compared. Nothing is resolved, and no socket is opened. */
#include "consumer/poll/feed_list.h"
#include "consumer/poll/redirect.h"
#include "tests/support/testing.h"

#include <netdb.h>

#define PUBLIC "203.0.113.7"

static HttpUrl url_of(const char *text)
{
    HttpUrl url;
    assert_true(http_url_parse(text, NULL, &url));
    return url;
}

/* The rule after `from` has answered with a redirect, over a connection to `peer`. */
static RedirectRule after(const char *from, const char *peer, unsigned port)
{
    g_auto(HttpUrl) url = url_of(from);
    RedirectRule rule = {0};
    redirect_rule_note(&rule, &url, peer, port);
    return rule;
}

static bool allows_url(RedirectRule rule, const char *to)
{
    g_auto(HttpUrl) url = url_of(to);
    return redirect_rule_allows_url(&rule, &url);
}

static bool allows_peer(RedirectRule rule, const char *address, const char *port)
{
    g_auto(HttpUrl) url = url_of("http://b.example/");
    struct addrinfo *found = NULL;
    const struct addrinfo digits = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV};
    assert_int_equal(getaddrinfo(address, port, &digits, &found), 0);
    bool allowed = redirect_rule_allows_peer(&rule, &url, found->ai_addr);
    freeaddrinfo(found);
    return allowed;
}

static void a_public_host_may_not_lead_to_a_name_that_resolves_to_a_private_address(NO_STATE)
{
    static const char *const private[] = {
        "0.0.0.0",
        "10.1.2.3",
        "100.64.0.1",
        "100.127.255.255",
        "127.0.0.1",
        "169.254.1.1",
        "172.16.0.1",
        "172.31.255.1",
        "192.168.1.1",
        "198.19.0.1",
        "224.0.0.1",
        "255.255.255.255",
        "::",
        "::1",
        "fe80::1",
        "fd00::1",
        "ff02::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
    };
    static const char *const public[] = {
        PUBLIC, "100.128.0.1", "172.15.255.1", "172.32.0.1", "2001:db8::1", ("::ffff:" PUBLIC),
    };
    RedirectRule rule = after("http://a.example/", PUBLIC, 80);
    for (size_t i = 0; i < G_N_ELEMENTS(private); i++) {
        assert_false(allows_peer(rule, private[i], "80"));
        assert_true(allows_peer((RedirectRule){0}, private[i], "80"));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(public); i++)
        assert_true(allows_peer(rule, public[i], "80"));
}

static void a_public_host_may_not_lead_to_any_spelling_of_a_private_one(NO_STATE)
{
    static const char *const private[] = {
        "http://10.0.0.1/",           "http://167772161/",      "http://0xa.1/",
        "http://012.0.0.1/",          "http://[::1]:8/",        "http://LOCALHOST./",
        "http://a.localhost/",        "http://intranet/",       "http://db.internal/",
        "http://b.example@10.0.0.1/", "http://[::ffff:a00:1]/",
    };
    RedirectRule rule = after("https://a.example/", PUBLIC, 443);
    for (size_t i = 0; i < G_N_ELEMENTS(private); i++)
        assert_false(allows_url(rule, private[i]));
    assert_true(allows_url(rule, "https://b.example/"));
}

static void a_private_host_may_lead_anywhere_until_a_public_one_is_reached(NO_STATE)
{
    RedirectRule rule = after("http://news.corp.example/", "10.0.0.2", 80);
    assert_true(allows_url(rule, "http://10.0.0.1/"));
    g_auto(HttpUrl) next = url_of("http://a.example/");
    redirect_rule_note(&rule, &next, PUBLIC, 80);
    assert_false(allows_url(rule, "http://10.0.0.1/"));
}

static void a_private_proxy_does_not_make_a_host_private(NO_STATE)
{
    RedirectRule rule = after("http://a.example/", "10.0.0.2", 3128);
    assert_false(allows_url(rule, "http://10.0.0.1/"));
    assert_true(allows_peer(rule, "10.0.0.2", "3128"));
}

static void only_http_and_https_are_followed(NO_STATE)
{
    static const char *const others[] = {"file:///a", "ftp://a.example/", "gopher://a.example/"};
    g_auto(HttpUrl) base = url_of("http://a.example/x/y?key=1");
    g_auto(HttpUrl) next = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_false(http_url_parse(others[i], &base, &next));
    assert_true(http_url_parse("../z", &base, &next));
    assert_string_equal(next.text, "http://a.example/z");
}

static bool keeps_headers(const char *named, const char *to)
{
    g_auto(HttpUrl) first = url_of(named);
    g_auto(HttpUrl) second = url_of(to);
    return redirect_keeps_headers(&first, &second);
}

static void headers_stay_with_their_host(NO_STATE)
{
    assert_true(keeps_headers("https://a.example/x", "https://A.example:443/y"));
    assert_true(keeps_headers("http://a.example/", "https://a.example/"));
    assert_false(keeps_headers("https://a.example/", "http://a.example/"));
    assert_false(keeps_headers("https://a.example/", "https://a.example:8443/"));
    assert_false(keeps_headers("https://a.example/", "https://cdn.a.example/"));
}

static void a_shown_url_holds_no_secret(NO_STATE)
{
    static const char *const cases[][2] = {
        {"https://me:pw@a.example:443/news/world-2024.xml#k",
         "https://a.example/news/world-2024.xml"},
        {"http://a.example:81/v2?q=oil&apiKey=k&k2", "http://a.example:81/v2?q=oil&apiKey=***&***"},
        {"http://a.example/4f9a0c1d77be21aa/rss;key=k", "http://a.example/***/***"},
        {"http://a.example/f/123e4567-e89b-12d3-a456-426614174000.xml", "http://a.example/f/***"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(HttpUrl) url = url_of(cases[i][0]);
        assert_string_equal(url.shown, cases[i][1]);
    }
}

static void the_shipped_list_has_titled_https_feeds(NO_STATE)
{
    const char *const none[] = {NULL};
    const char *const files[] = {TESTS_DIRECTORY "/../deploy/outlets.opml", NULL};
    g_autoptr(GPtrArray) feeds = feed_list_new(&(FeedListOptions){none, files, none}, NULL);
    assert_true(feeds && feeds->len >= 10);
    for (guint i = 0; i < feeds->len; i++) {
        const Subscription *feed = feeds->pdata[i];
        assert_true(feed->title && feed->url.is_secure);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_public_host_may_not_lead_to_a_name_that_resolves_to_a_private_address),
        cmocka_unit_test(a_public_host_may_not_lead_to_any_spelling_of_a_private_one),
        cmocka_unit_test(a_private_host_may_lead_anywhere_until_a_public_one_is_reached),
        cmocka_unit_test(a_private_proxy_does_not_make_a_host_private),
        cmocka_unit_test(only_http_and_https_are_followed),
        cmocka_unit_test(headers_stay_with_their_host),
        cmocka_unit_test(a_shown_url_holds_no_secret),
        cmocka_unit_test(the_shipped_list_has_titled_https_feeds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
