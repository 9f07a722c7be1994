#include "sink/message/digest_message.h"

#include "sink/message/alert_message.h"
#include "sink/render/rows.h"

#include <math.h>

enum {
    SHARE_BYTES = 32,
    /* The names of watches without stories are listed in lines of about this length. */
    NAMES_BYTES = 90,
};

/* Appends an RFC 3339 time as "2023-10-23 14:05". */
static void append_time(GString *text, const char *time)
{
    g_string_append_printf(text, "%.10s %.5s", time, strchr(time, 'T') + 1);
}

static void add_text(ChatMessage *message, const char *text)
{
    message_add(message, (MessageLine){.style = LINE_TEXT, .before = text});
}

static void add_title(ChatMessage *message, const DigestPage *page)
{
    g_autoptr(GString) title = g_string_new("News digest, ");
    append_time(title, page->from);
    g_string_append(title, " to ");
    append_time(title, page->to);
    const char *offset = strpbrk(strchr(page->to, 'T'), "+-");
    g_string_append_printf(title, " UTC%s", offset ? offset : "");
    message_add(message, (MessageLine){.style = LINE_TITLE, .subject = title->str});
}

static void append_share(GString *text, double share)
{
    char digits[SHARE_BYTES];
    rows_format_share(share, digits, sizeof digits);
    g_string_append(text, digits);
}

static void add_numbers(ChatMessage *message, const json_t *row)
{
    double share = member_number(row, "ratio");
    double usual = member_number(row, "usual_ratio");
    g_autoptr(GString) text = g_string_new(NULL);
    append_counted(text, member_count(row, "hits"), "mention", "mentions");
    if (!isnan(share)) {
        g_string_append(text, ", ");
        append_share(text, share);
        g_string_append(text, " of the news");
    }
    if (usual > 0 && !isnan(share)) {
        g_string_append_printf(text, ": %.1f times the usual ", share / usual);
        append_share(text, usual);
    } else if (usual == 0) {
        g_string_append(text, ", after none in the 28 days before");
    }
    append_tone(text, ". Tone", member_number(row, "tone"));
    append_tone(text, ", usually", member_number(row, "usual_tone"));
    g_string_append_c(text, '.');
    add_text(message, text->str);
}

static void add_alert(ChatMessage *message, const json_t *alert)
{
    g_autoptr(GString) after = g_string_new(" at ");
    append_time(after, member_text(alert, "fired_at"));
    g_string_append(after, ": ");
    alert_append_finding(after, alert, "");
    g_string_append_c(after, '.');
    message_add(message, (MessageLine){LINE_TEXT, NULL, alert_label(alert), NULL, after->str});
}

static void add_storyline(ChatMessage *message, const json_t *storyline)
{
    const char *source = member_text(storyline, "source");
    g_autoptr(GString) after = g_string_new(NULL);
    if (member_count(storyline, "stories") > 1) {
        g_string_printf(after, " — %lld stories", member_count(storyline, "stories"));
        if (member_count(storyline, "sources") > 1)
            g_string_append_printf(after, " from %lld sources", member_count(storyline, "sources"));
        append_tone(after, ", tone", member_number(storyline, "tone"));
    } else if (source && *source) {
        g_string_printf(after, " — %s", source);
    }
    message_add(message, (MessageLine){LINE_ITEM, NULL, member_text(storyline, "title"),
                                       member_text(storyline, "url"), after->str});
}

static void add_section(ChatMessage *message, const json_t *row)
{
    message_add(message, (MessageLine){.style = LINE_HEADING, .subject = member_text(row, "name")});
    if (!isnan(member_number(row, "hits")))
        add_numbers(message, row);
    if (member_text(row, "error"))
        message_add(message, (MessageLine){.style = LINE_TEXT,
                                           .before = "Incomplete: ",
                                           .after = member_text(row, "error")});
    const json_t *alerts = json_object_get(row, "alerts");
    for (size_t i = 0; i < json_array_size(alerts); i++)
        add_alert(message, json_array_get(alerts, i));
    const json_t *storylines = json_object_get(row, "storylines");
    for (size_t i = 0; i < json_array_size(storylines); i++)
        add_storyline(message, json_array_get(storylines, i));
}

static bool has_news(const json_t *row)
{
    return member_count(row, "hits") > 0 || member_text(row, "error") ||
           json_array_size(json_object_get(row, "alerts")) > 0;
}

static void add_silent_watches(ChatMessage *message, const json_t *rows)
{
    g_autoptr(GString) names = g_string_new(NULL);
    bool has_heading = false;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (has_news(row))
            continue;
        if (!has_heading)
            message_add(message, (MessageLine){.style = LINE_HEADING, .subject = "Not mentioned"});
        has_heading = true;
        if (names->len > NAMES_BYTES) {
            add_text(message, names->str);
            g_string_truncate(names, 0);
        }
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", member_text(row, "name"));
    }
    if (names->len)
        add_text(message, names->str);
}

/* Without this, a feed that has stopped would read as a quiet day. */
static void add_empty_notice(ChatMessage *message, const DigestPage *page)
{
    for (size_t i = 0; i < json_array_size(page->rows); i++)
        if (member_number(json_array_get(page->rows, i), "total") != 0)
            return;
    add_text(message, page->watches ? "There are no stories at all in this range."
                                    : "There are no watches. Add one with 'tidings watch add'.");
}

ChatMessage *digest_message(const DigestPage *page, size_t shown)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < shown; i++)
        json_array_append(rows, json_array_get(page->rows, i));
    json_int_t left_out = (json_int_t)(page->watches - shown);
    ChatMessage *message =
        message_new(json_pack("{s{ss ss so sI}}", "digest", "from", page->from, "to", page->to,
                              "watches", rows, "left_out", left_out));
    add_title(message, page);
    add_empty_notice(message, page);
    for (size_t i = 0; i < shown; i++)
        if (has_news(json_array_get(rows, i)))
            add_section(message, json_array_get(rows, i));
    add_silent_watches(message, rows);
    if (left_out > 0) {
        g_autoptr(GString) text = g_string_new(NULL);
        append_counted(text, left_out, "more watch is", "more watches are");
        g_string_append(text, " left out; 'tidings digest' prints all.");
        add_text(message, text->str);
    }
    return message;
}
