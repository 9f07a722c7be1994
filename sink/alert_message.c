#include "sink/alert_message.h"

#define ZERO_WIDTH_SPACE "\u200B"

/* Appends escaped text. Slack reads `<…>` as a link or a mention. Slack-compatible chats also act
 * on a bare `@channel` and on Markdown's `[…](…)`, so a zero-width space is inserted to break those
 * up. */
static void append_text(GString *message, const char *text)
{
    for (const char *at = text; *at; at++) {
        if (*at == '&')
            g_string_append(message, "&amp;");
        else if (*at == '<')
            g_string_append(message, "&lt;");
        else if (*at == '>')
            g_string_append(message, "&gt;");
        else
            g_string_append_c(message, g_ascii_iscntrl(*at) ? ' ' : *at);
        if (*at == '@' || (*at == ']' && at[1] == '('))
            g_string_append(message, ZERO_WIDTH_SPACE);
    }
}

static void append_story(GString *message, const AlertStory *story)
{
    g_string_append(message, "\n• ");
    if (g_str_has_prefix(story->url, "https://") || g_str_has_prefix(story->url, "http://")) {
        g_autofree char *url =
            g_uri_escape_string(story->url, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH "?#%", FALSE);
        g_autoptr(GString) target = g_string_new(url);
        g_string_replace(target, "&", "&amp;", 0);
        g_string_append_printf(message, "<%s|", target->str);
        append_text(message, story->title);
        g_string_append_c(message, '>');
    } else {
        append_text(message, story->title);
    }
    if (*story->source) {
        g_string_append(message, " — ");
        append_text(message, story->source);
    }
}

char *alert_message(const Alert *alert)
{
    g_autoptr(GString) text = g_string_new("Spike in *");
    append_text(text, alert->watch);
    g_string_append_printf(text, "*: %" G_GINT64_FORMAT " mentions in ", alert->tally.hits);
    if (alert->hours == 1)
        g_string_append(text, "the last hour");
    else
        g_string_append_printf(text, "the last %d hours", alert->hours);
    g_string_append_printf(text, ", against %.1f expected", alert->expected);
    if (alert->sources > 1)
        g_string_append_printf(text, ", from %d sources", alert->sources);
    json_t *fields = alert_to_json(alert, NULL);
    const json_t *tone = json_object_get(fields, "tone");
    if (json_is_number(tone))
        g_string_append_printf(text, ". Tone %+.2f", json_number_value(tone));
    g_string_append_c(text, '.');
    for (size_t i = 0; i < alert->story_count; i++)
        append_story(text, &alert->stories[i]);
    json_auto_t *message =
        json_pack("{ss sb so}", "text", text->str, "unfurl_links", false, "alert", fields);
    return json_dumps(message, ALERT_JSON_FLAGS);
}
