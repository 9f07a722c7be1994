#include "sink/webhook/payload.h"

#include "window/alert/alert.h"

static size_t size_of_line(const json_t *line)
{
    if (!json_is_string(line))
        return json_dumpb(line, NULL, 0, JSON_COMPACT) + strlen(",");
    glong units = 0;
    g_free(g_utf8_to_utf16(json_string_value(line), -1, NULL, &units, NULL));
    return (size_t)units + strlen("\n");
}

/* Appends the lines from `first` on that fit in `room`, and returns the index after the last. There
 * is always at least one. A section that does not fit is left whole for the next post, unless it is
 * the first in this one. */
static size_t fill(const PayloadFormat *format, const ChatMessage *message, size_t first,
                   size_t room, json_t *lines)
{
    size_t section = first;
    for (size_t end = first; end < message->lines->len; end++) {
        if (message_line(message, end)->style == LINE_HEADING)
            section = end;
        json_auto_t *line = format->line(message_line(message, end));
        size_t size = size_of_line(line);
        if (size > room && end > first) {
            for (; section > first && end > section; end--)
                json_array_remove(lines, json_array_size(lines) - 1);
            return end;
        }
        room -= MIN(size, room);
        json_array_append(lines, line);
    }
    return message->lines->len;
}

/* Every post opens with the message's first line, so that each makes sense alone. */
char *payload_render(const PayloadFormat *format, const ChatMessage *message, size_t *next)
{
    MessageLine opening = *message_line(message, 0);
    if (*next > 0)
        opening.after = " (continued)";
    json_auto_t *lines = json_pack("[o]", format->line(&opening));
    size_t room = format->capacity - MIN(size_of_line(json_array_get(lines, 0)), format->capacity);
    *next = fill(format, message, MAX(*next, 1), room, lines);
    json_auto_t *body = format->body(lines, &opening, message);
    return json_dumps(body, ALERT_JSON_FLAGS);
}

size_t payload_count(const PayloadFormat *format, const ChatMessage *message)
{
    size_t posts = 0;
    for (size_t next = 0; next < message->lines->len; posts++)
        g_free(payload_render(format, message, &next));
    return posts;
}

json_t *payload_join_lines(const json_t *lines, size_t first)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = first; i < json_array_size(lines); i++)
        g_string_append_printf(text, "%s%s", i > first ? "\n" : "",
                               json_string_value(json_array_get(lines, i)));
    return json_string(text->str);
}
