#include "sink/webhook/destination.h"

#include "base/error.h"
#include "sink/webhook/limits.h"
#include "tests/support/testing.h"

/* Nothing here connects to these URLs. */
static void the_format_follows_the_host_unless_it_is_given(NO_STATE)
{
    static const char *const cases[][4] = {
        {"https://example.com/a?b=c", "default", "json", "https://example.com/a?b=c"},
        {"desk=https://hooks.slack.com/services/T/B/x", "desk", "slack"},
        {"https://hooks.slack.com/triggers/T/1/x", "default", "json"},
        {"https://hooks.slack.com.example.com/services/x", "default", "json"},
        {"https://notdiscord.com/api/webhooks/1/x", "default", "json"},
        {"https://ptb.Discord.com/api/webhooks/1/x", "default", "discord"},
        {"https://discord.com/api/webhooks/1/x/slack?thread_id=2", "default", "discord",
         "https://discord.com/api/webhooks/1/x?wait=true&thread_id=2"},
        {"https://acme.webhook.office.com/webhookb2/x", "default", "teams"},
        {"https://a.environment.api.powerplatform.com:443/x?sig=y", "default", "teams"},
        {"json+https://a.environment.api.powerplatform.com/x", "default", "json"},
        {" a.b = teams+http://127.0.0.1/x ", "a.b", "teams", "http://127.0.0.1/x"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *const values[] = {cases[i][0], NULL};
        g_autoptr(GPtrArray) read = destinations_read(&(DestinationOptions){values, NULL}, NULL);
        assert_non_null(read);
        const Destination *destination = read->pdata[0];
        assert_string_equal(destination->name, cases[i][1]);
        assert_string_equal(destination->format->name, cases[i][2]);
        if (cases[i][3])
            assert_string_equal(destination->url, cases[i][3]);
    }
}

static void assert_refused(const char *const *values, const char *reason)
{
    g_autoptr(GError) error = NULL;
    assert_null(destinations_read(&(DestinationOptions){values, NULL}, &error));
    assert_true(g_error_matches(error, TIDINGS_ERROR, ERROR_USAGE));
    assert_non_null(strstr(error->message, reason));
    assert_null(strstr(error->message, "s3cret"));
}

static void a_wrong_value_is_placed_but_not_quoted(NO_STATE)
{
    static const char *const cases[][2] = {
        {"s3cret.example.com?a=b", "value 2: expected"},
        {"ftp://s3cret", "value 2: expected"},
        {"matrix+https://s3cret", "value 2: expected"},
        {"https://a/s3cret https://b", "value 2: expected"},
        {"s3cret!=https://a", "value 2: a name is"},
        {"=https://s3cret", "value 2: a name is"},
        {"a=https://s3cret", "two webhooks are called 'a'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused((const char *const[]){"a=https://s3cret", cases[i][0], NULL}, cases[i][1]);
    const char *many[LIMIT_WEBHOOKS + 2] = {NULL};
    for (size_t i = 0; i <= LIMIT_WEBHOOKS; i++)
        many[i] = "https://s3cret";
    assert_refused(many, "at most 32");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_format_follows_the_host_unless_it_is_given),
        cmocka_unit_test(a_wrong_value_is_placed_but_not_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
