/* Reading OAuth tokens. tests/e2e/test_kafka_oauth.py logs in with them. */
#include "tests/support/testing.h"

#include "consumer/kafka/limits.h"
#include "consumer/kafka/oauth_token.h"

#define NOW 1000000

/* The claims are `"exp":2000` and a subject that needs base64url's own two characters. */
#define JWT "e30.eyJzdWIiOiI_Pz8-Pj4iLCJleHAiOjIwMDB9.c2ln"

static void the_expiry_comes_from_the_token_or_the_reply(NO_STATE)
{
    const struct {
        const char *text, *value;
        int64_t expires_at;
    } cases[] = {
        {JWT "\r\n", JWT, 2000000},
        {"opaque", "opaque", NOW + OAUTH_ASSUMED_LIFETIME},
        {"not.a.jwt", "not.a.jwt", NOW + OAUTH_ASSUMED_LIFETIME},
        {"..", "..", NOW + OAUTH_ASSUMED_LIFETIME},
        {"{\"access_token\":\"opaque\",\"expires_in\":30}", "opaque", NOW + 30000},
        {"{\"access_token\":\"" JWT "\",\"expires_in\":30}", JWT, 2000000},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(OauthToken) token = {0};
        assert_true(oauth_token_parse(cases[i].text, NOW, &token, NULL));
        assert_string_equal(token.value, cases[i].value);
        assert_int_equal(token.expires_at, cases[i].expires_at);
    }
}

static void text_that_is_no_valid_token_is_refused_without_being_quoted(NO_STATE)
{
    const char *cases[][2] = {
        {"", "no token"},
        {"Bearer hunter2", "not one token"},
        {"hunter2\001auth=x", "not one token"},
        {"{\"error\":\"hunter2\"}", "access_token"},
        {JWT, "expired 5 s ago"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(OauthToken) token = {0};
        g_autoptr(GError) error = NULL;
        assert_false(oauth_token_parse(cases[i][0], 2005000, &token, &error));
        assert_non_null(strstr(error->message, cases[i][1]));
        assert_null(strstr(error->message, "hunter2"));
    }
}

static void a_command_that_prints_without_end_is_stopped(NO_STATE)
{
    g_auto(OauthToken) token = {0};
    g_autoptr(GError) error = NULL;
    atomic_bool cancelled = false;
    assert_false(oauth_token_from_command("yes", &cancelled, &token, &error));
    assert_non_null(strstr(error->message, "printed over"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_expiry_comes_from_the_token_or_the_reply),
        cmocka_unit_test(text_that_is_no_valid_token_is_refused_without_being_quoted),
        cmocka_unit_test(a_command_that_prints_without_end_is_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
