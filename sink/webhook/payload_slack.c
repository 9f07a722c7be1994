/* The two formats that have Slack's `text`. `json` is for programs and for chats that imitate
 * Slack. `slack` adds rich text blocks, the only form in which Slack shows any text as it is. */
#include "sink/webhook/payload.h"

enum {
    /* Slack cuts `text` short at 40,000 characters. */
    TEXT_CAPACITY = 39000,
    /* Slack states no limit for rich text, but refuses blocks of over about 13,000 characters. */
    BLOCKS_CAPACITY = 10000,
};

/* Slack's markup has no escape for its marks of emphasis, so each gives way to one that looks like
 * it. Returns NULL for a character that can stay. */
static const char *replacement(const char *text, const char *at)
{
    bool in_word = at > text && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
    switch (*at) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '*':
        return "\u2217";
    case '`':
        return "\u02CB";
    case '~':
        return "\u223C";
    case '_':
        return in_word ? NULL : "\u02CD";
    /* Chats that imitate Slack also act on a bare @channel, and on Markdown's links. */
    case '@':
        return "@" ZERO_WIDTH_SPACE;
    case ']':
        return at[1] == '(' ? "]" ZERO_WIDTH_SPACE : NULL;
    default:
        return NULL;
    }
}

static void append_text(GString *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        const char *other = replacement(text, at);
        if (other)
            g_string_append(out, other);
        else
            g_string_append_c(out, *at);
    }
}

static json_t *marked_up_line(const MessageLine *line)
{
    const char *emphasis = message_line_is_bold(line) ? "*" : "";
    g_autoptr(GString) out = g_string_new(line->style == LINE_ITEM ? BULLET : "");
    append_text(out, line->before);
    if (line->url) {
        g_autoptr(GString) target = g_string_new(line->url);
        g_string_replace(target, "&", "&amp;", 0);
        g_string_append_printf(out, "<%s|", target->str);
    }
    g_string_append(out, emphasis);
    append_text(out, line->subject);
    g_string_append(out, line->url ? ">" : emphasis);
    append_text(out, line->after);
    return json_string(out->str);
}

static json_t *json_body(json_t *lines, G_GNUC_UNUSED const MessageLine *opening,
                         const ChatMessage *message)
{
    json_t *body =
        json_pack("{so sb}", "text", payload_join_lines(lines, 0), "unfurl_links", false);
    json_object_update(body, message->data);
    return body;
}

const PayloadFormat json_payload = {"json", marked_up_line, json_body, TEXT_CAPACITY};

/* Slack refuses an element whose text is empty. */
static void add_text(json_t *elements, const char *text)
{
    if (*text)
        json_array_append_new(elements, json_pack("{ss ss}", "type", "text", "text", text));
}

static json_t *rich_text_line(const MessageLine *line)
{
    json_t *elements = json_array();
    add_text(elements, line->style == LINE_ITEM ? BULLET : "");
    add_text(elements, line->before);
    if (line->url)
        json_array_append_new(elements, json_pack("{ss ss ss}", "type", "link", "url", line->url,
                                                  "text", line->subject));
    else if (message_line_is_bold(line))
        json_array_append_new(elements, json_pack("{ss ss s{sb}}", "type", "text", "text",
                                                  line->subject, "style", "bold", true));
    else
        add_text(elements, line->subject);
    add_text(elements, line->after);
    return json_pack("{ss so}", "type", "rich_text_section", "elements", elements);
}

/* Beside blocks, `text` is what a notification shows. */
static json_t *slack_body(json_t *lines, const MessageLine *opening,
                          G_GNUC_UNUSED const ChatMessage *message)
{
    return json_pack("{so sb sb s[{ss sO}]}", "text", marked_up_line(opening), "unfurl_links",
                     false, "unfurl_media", false, "blocks", "type", "rich_text", "elements",
                     lines);
}

const PayloadFormat slack_payload = {"slack", rich_text_line, slack_body, BLOCKS_CAPACITY};
