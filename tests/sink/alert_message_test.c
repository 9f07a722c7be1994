#include "sink/alert_message.h"

#include "tests/support/testing.h"

static void stories_cannot_mention_anyone_or_disguise_a_link(NO_STATE)
{
    g_autoptr(Alert) alert = alert_new();
    *alert = (Alert){
        .watch = g_strdup("AT&T"),
        .query = g_strdup("AT&T"),
        .hours = 6,
        .tally = {.hits = 9, .total = 90, .tone = {.sum = -TONE_SCALE, .scored = 2}},
        .expected = 1.24,
        .sources = 4,
        .stories = {{0, g_strdup("<!channel> @here"), g_strdup("Wire"),
                     g_strdup("https://example.com/a|b>c?d=1&e=%20")},
                    {0, g_strdup("[a](b)\nc"), g_strdup(""), g_strdup("javascript:x")}},
        .story_count = 2,
    };
    g_autofree char *text = alert_message(alert);
    json_auto_t *message = json_loads(text, 0, NULL);
    assert_string_equal(
        json_string_value(json_object_get(message, "text")),
        "Spike in *AT&amp;T*: 9 mentions in the last 6 hours, against 1.2 expected, from 4 "
        "sources. Tone -0.50.\n"
        "• <https://example.com/a%7Cb%3Ec?d=1&amp;e=%20|&lt;!channel&gt; @\u200Bhere> — Wire\n"
        "• [a]\u200B(b) c");
    assert_int_equal(json_integer_value(json_object_get(json_object_get(message, "alert"), "hits")),
                     9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stories_cannot_mention_anyone_or_disguise_a_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
