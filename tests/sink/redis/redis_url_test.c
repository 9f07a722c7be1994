#include "sink/redis/url.h"

#include "tests/support/testing.h"

#include <string.h>

static char *describe(const RedisUrl *url)
{
    GString *text = g_string_new(url->tls ? "tls " : "");
    for (guint i = 0; i < url->endpoints->len; i++) {
        const Endpoint *endpoint = &g_array_index(url->endpoints, Endpoint, i);
        g_string_append_printf(text, "%s#%d ", endpoint->host, endpoint->port);
    }
    g_string_append_printf(text, "db=%d", url->database);
    const char *const fields[][2] = {{"user", url->user},
                                     {"password", url->password},
                                     {"service", url->service},
                                     {"sentinel", url->sentinel_password},
                                     {"ca", url->authority_file}};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (fields[i][1])
            g_string_append_printf(text, " %s=%s", fields[i][0], fields[i][1]);
    return g_string_free(text, FALSE);
}

static void every_form_is_understood_and_shown_without_secrets(NO_STATE)
{
    const char *const cases[][2] = {
        {"redis://cache", "cache#6379 db=0"},
        {"cache:7000", "cache#7000 db=0"},
        {"REDIS://[::1]:7000/3", "::1#7000 db=3"},
        {"redis://[::1]/", "::1#6379 db=0"},
        {"redis://:secret@cache", "cache#6379 db=0 password=secret"},
        {"redis://secret@cache", "cache#6379 db=0 password=secret"},
        {"redis://ann:secret%3A%40@cache/1", "cache#6379 db=1 user=ann password=secret:@"},
        {"redis://ann:a/b?c@d#:secret@cache", "cache#6379 db=0 user=ann password=a/b?c@d#:secret"},
        {"redis://cache?db=2&password=a@secret", "cache#6379 db=2 password=a@secret"},
        {"rediss://cache?cacert=/a@b.pem", "tls cache#6379 db=0 ca=/a@b.pem"},
        {"redis://a:1,b", "a#1 b#6379 db=0"},
        {"/run/a@b.sock", "/run/a@b.sock#0 db=0"},
        {"unix://ann:secret@/run/r.sock?db=4", "/run/r.sock#0 db=4 user=ann password=secret"},
        {"redis+sentinel://:secret@a,b:2/main/5?sentinel_password=secret2",
         "a#26379 b#2 db=5 password=secret service=main sentinel=secret2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(RedisUrl) url = redis_url_parse(cases[i][0], NULL);
        assert_non_null(url);
        g_autofree char *text = describe(url);
        assert_string_equal(text, cases[i][1]);
        assert_null(strstr(url->shown, "secret"));
    }
}

static void a_wrong_url_is_explained_and_not_repeated(NO_STATE)
{
    const char *const cases[][2] = {
        {"", "needs a host"},
        {"http://:secret@cache", "must begin with"},
        {"redis:/secret@cache", "must begin with"},
        {"redis://ann:secret", "needs a host"},
        {"redis://:secret@cache:70000", "needs a host"},
        {"redis://:secret@cache/x", "database"},
        {"redis://:secret%zz@cache", "%25"},
        {"redis://cache?pasword=secret", "unknown parameter"},
        {"redis://cache?cacert=secret", "rediss://"},
        {"redis+sentinel://:secret@cache", "master's name"},
        {"unix://secret", "whole path"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(redis_url_parse(cases[i][0], &error));
        assert_non_null(strstr(error->message, cases[i][1]));
        assert_null(strstr(error->message, "secret"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_is_understood_and_shown_without_secrets),
        cmocka_unit_test(a_wrong_url_is_explained_and_not_repeated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
