/* Discord's format. The first line is the `content`, which a notification shows. The others are the
 * description of an embed, which may be twice as long, and whose links get no previews. */
#include "sink/message/markdown.h"
#include "sink/webhook/payload.h"

enum {
    DESCRIPTION_CAPACITY = 4096
};

static GString *escape(const char *text)
{
    GString *escaped = g_string_new(NULL);
    markdown_append_text(escaped, text);
    g_string_replace(escaped, "@", "@" ZERO_WIDTH_SPACE, 0);
    return escaped;
}

static json_t *discord_line(const MessageLine *line)
{
    g_autoptr(GString) before = escape(line->before);
    g_autoptr(GString) subject = escape(line->subject);
    g_autoptr(GString) after = escape(line->after);
    g_autoptr(GString) out = g_string_new(line->style == LINE_ITEM ? BULLET : "");
    g_string_append(out, before->str);
    /* Discord shows the backslashes in a link's text, so a title that has any precedes its link. */
    if (line->url && strchr(subject->str, '\\'))
        g_string_append_printf(out, "%s ([link](%s))", subject->str, line->url);
    else if (line->url)
        g_string_append_printf(out, "[%s](%s)", subject->str, line->url);
    else if (message_line_is_bold(line))
        g_string_append_printf(out, "**%s**", subject->str);
    else
        g_string_append(out, subject->str);
    g_string_append(out, after->str);
    return json_string(out->str);
}

static json_t *discord_body(json_t *lines, G_GNUC_UNUSED const MessageLine *opening,
                            G_GNUC_UNUSED const ChatMessage *message)
{
    json_t *body =
        json_pack("{sO s{s[]}}", "content", json_array_get(lines, 0), "allowed_mentions", "parse");
    if (json_array_size(lines) > 1)
        json_object_set_new(body, "embeds",
                            json_pack("[{so}]", "description", payload_join_lines(lines, 1)));
    return body;
}

const PayloadFormat discord_payload = {"discord", discord_line, discord_body, DESCRIPTION_CAPACITY};
