#include "sink/message/alert_message.h"

#include "sink/message/markdown.h"
#include "sink/webhook/payload.h"
#include "tests/support/testing.h"
#include "window/alert/alert.h"

static Alert *example_alert(AlertKind kind)
{
    Alert *alert = alert_new();
    *alert = (Alert){
        .id = 1696151453123,
        .kind = kind,
        .watch = g_strdup("AT&T"),
        .query = g_strdup("AT&T"),
        .hours = 6,
        .tally = {.hits = 9,
                  .total = 90,
                  .tone = {.sum = -4 * TONE_SCALE, .scored = 8, .negative = 7}},
        .expected = 1.24,
        .expected_negative = 0.86,
        .sources = 4,
    };
    return alert;
}

static void assert_text(const Alert *alert, int64_t delay, const char *expected)
{
    json_auto_t *fields = alert_to_json(alert, NULL);
    g_autoptr(ChatMessage) message = alert_message(fields, alert->id + delay);
    size_t next = 0;
    g_autofree char *text = payload_render(&json_payload, message, &next);
    assert_int_equal(next, message->lines->len);
    json_auto_t *body = json_loads(text, 0, NULL);
    assert_string_equal(member_text(body, "text"), expected);
    assert_true(json_equal(json_object_get(body, "alert"), fields));
}

static void stories_cannot_mention_anyone_or_disguise_a_link(NO_STATE)
{
    g_autoptr(Alert) alert = example_alert(ALERT_SPIKE);
    alert->stories[0] = (AlertStory){0, g_strdup("<!channel> @here"), g_strdup("Wire"),
                                     g_strdup("https://example.com/a|b>c?d=1&e=%20")};
    alert->stories[1] =
        (AlertStory){0, g_strdup("[a](b)\nc *d* e_f"), g_strdup(""), g_strdup("javascript:x")};
    alert->story_count = 2;
    assert_text(
        alert, 0,
        "Spike in *AT&amp;T*: 9 mentions in the last 6 hours, against 1.2 expected, from 4 "
        "sources. Tone -0.50.\n"
        "• <https://example.com/a%7Cb%3Ec?d=1&amp;e=%20|&lt;!channel&gt; @\u200Bhere> — Wire\n"
        "• [a]\u200B(b) c \u2217d\u2217 e_f");
}

static void each_kind_says_what_was_found(NO_STATE)
{
    g_autoptr(Alert) alert = example_alert(ALERT_TONE);
    assert_text(alert, 0,
                "Negative tone in *AT&amp;T*: 7 negative of 8 stories in the last 6 hours, against "
                "0.9 expected, from 4 sources. Tone -0.50.");
    alert->kind = ALERT_STORY;
    assert_text(alert, 0, "9 new stories for *AT&amp;T*. Tone -0.50.");
    alert->tally = (Tally){.hits = 1};
    assert_text(alert, 0, "1 new story for *AT&amp;T*.");
    alert->stories[alert->story_count++] =
        (AlertStory){0, g_strdup("A"), g_strdup(""), g_strdup("")};
    alert->tally.hits = 3;
    assert_text(alert, 0, "3 new stories for *AT&amp;T*.\n• A\n• and 2 more");
    alert->tally.hits = 1;
    alert->kind = ALERT_SPIKE;
    alert->escalation = ESCALATION_GREW;
    alert->hours = alert->sources = 1;
    assert_text(
        alert, 0,
        "Growing spike in *AT&amp;T*: 1 mention in the last hour, against 1.2 expected.\n• A");
}

static void a_tone_that_rounds_to_zero_is_not_negative(NO_STATE)
{
    g_autoptr(Alert) alert = example_alert(ALERT_STORY);
    alert->tally.tone.scored = 1000;
    assert_text(alert, 0, "9 new stories for *AT&amp;T*. Tone +0.00.");
    alert->tally.tone.scored = 500;
    assert_text(alert, 0, "9 new stories for *AT&amp;T*. Tone -0.01.");
}

static void a_late_alert_says_when_it_was_raised(NO_STATE)
{
    g_autoptr(Alert) alert = example_alert(ALERT_STORY);
    assert_text(alert, HOUR_MS,
                "9 new stories for *AT&amp;T*. Tone -0.50.\n"
                "Delivered late: this was raised at 2023-10-01T09:10:53Z.");
}

static void markdown_escapes_only_what_would_be_markup(NO_STATE)
{
    static const char *const cases[][2] = {
        {"AT&T's snake_case: up 3.5% (again)!", "AT&T's snake_case: up 3.5% (again)!"},
        {"*a* _b_ `c` ~d~ |e| \\", "\\*a\\* \\_b\\_ \\`c\\` \\~d\\~ \\|e\\| \\\\"},
        {"![a](b) <i> &lt; &#60;", "!\\[a\\](b) \\<i\\> \\&lt; \\&\\#60;"},
        {"At 14:00: rain", "At 14:00: rain"},
        {"12. Item", "12\\. Item"},
        {" - a - b", " \\- a - b"},
        {"https://a :smile:", "https\\://a \\:smile:"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) out = g_string_new(NULL);
        markdown_append_text(out, cases[i][0]);
        assert_string_equal(out->str, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stories_cannot_mention_anyone_or_disguise_a_link),
        cmocka_unit_test(each_kind_says_what_was_found),
        cmocka_unit_test(a_tone_that_rounds_to_zero_is_not_negative),
        cmocka_unit_test(a_late_alert_says_when_it_was_raised),
        cmocka_unit_test(markdown_escapes_only_what_would_be_markup),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
