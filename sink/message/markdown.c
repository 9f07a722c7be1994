#include "sink/message/markdown.h"

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS

static bool is_markup(const char *text, const char *at)
{
    switch (*at) {
    case '_': /* It has no effect inside a word. */
        return at == text || !g_ascii_isalnum(at[-1]) || !g_ascii_isalnum(at[1]);
    case '&': /* It may begin an entity, such as &lt; */
        return at[1 + strspn(at + 1, "#" WORD_CHARACTERS)] == ';';
    case ':': /* It may begin an emoji's name, or make a link of a URL, but not within a time. */
        if (at > text && g_ascii_isdigit(at[-1]) && g_ascii_isdigit(at[1]))
            return false;
        return at[1] == '/' || at[1 + strspn(at + 1, "_+-" WORD_CHARACTERS)] == ':';
    case '-':
    case '+': /* These, or a number and its full stop, may begin a list. */
        return at == text + strspn(text, " ");
    case '.':
    case ')':
        return at > text && at == text + strspn(text, " " G_CSET_DIGITS) &&
               (at[1] == ' ' || !at[1]);
    default:
        return strchr("\\*`~|[]<>#", *at) != NULL;
    }
}

void markdown_append_text(GString *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        if (is_markup(text, at))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
}

static void append_line(GString *out, const MessageLine *line)
{
    static const char *const markers[] = {
        [LINE_TITLE] = "# ", [LINE_HEADING] = "## ", [LINE_TEXT] = "", [LINE_ITEM] = "- "};
    const char *emphasis = line->style == LINE_TEXT && message_line_is_bold(line) ? "**" : "";
    g_string_append(out, markers[line->style]);
    markdown_append_text(out, line->before);
    g_string_append(out, line->url ? "[" : emphasis);
    markdown_append_text(out, line->subject);
    if (line->url)
        g_string_append_printf(out, "](%s)", line->url);
    else
        g_string_append(out, emphasis);
    markdown_append_text(out, line->after);
    g_string_append_c(out, '\n');
}

char *markdown_document(const ChatMessage *message)
{
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < message->lines->len; i++) {
        const MessageLine *line = message_line(message, i);
        if (i > 0 && (line->style != LINE_ITEM || line[-1].style != LINE_ITEM))
            g_string_append_c(out, '\n');
        append_line(out, line);
    }
    return g_string_free(out, FALSE);
}
