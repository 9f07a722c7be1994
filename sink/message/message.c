#include "sink/message/message.h"

#include "sink/render/rows.h"
#include "sink/render/visible.h"

#include <math.h>

enum {
    /* Three texts of this length fit Discord's 2,000 characters, even if all are escaped. */
    TEXT_CHARACTERS = 300,
    URL_BYTES = 1000,
    STRING_BLOCK_BYTES = 4096,
};

/* Parentheses and brackets are not among them, because they would end a Markdown link. */
#define URL_PUNCTUATION "!$&'*+,;=:@/?#%"

ChatMessage *message_new(json_t *data)
{
    ChatMessage *message = g_new(ChatMessage, 1);
    *message = (ChatMessage){.lines = g_array_new(FALSE, FALSE, sizeof(MessageLine)),
                             .strings = g_string_chunk_new(STRING_BLOCK_BYTES),
                             .data = data};
    return message;
}

void message_free(ChatMessage *message)
{
    g_array_unref(message->lines);
    g_string_chunk_free(message->strings);
    json_decref(message->data);
    g_free(message);
}

static const char *copy_text(ChatMessage *message, const char *text)
{
    if (!text || !*text)
        return "";
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    bool is_long = g_utf8_strlen(valid, -1) > TEXT_CHARACTERS;
    if (is_long)
        *g_utf8_offset_to_pointer(valid, TEXT_CHARACTERS - 1) = '\0';
    g_auto(Buffer) shown = {0};
    visible_append(slice_of(valid), SPACING_FLATTEN, &shown);
    if (is_long)
        buffer_append(&shown, "…", strlen("…"));
    return g_string_chunk_insert_len(message->strings, shown.data, (gssize)shown.length);
}

static const char *copy_url(ChatMessage *message, const char *url)
{
    if (!url || !(g_str_has_prefix(url, "https://") || g_str_has_prefix(url, "http://")))
        return NULL;
    g_autofree char *encoded = g_uri_escape_string(url, URL_PUNCTUATION, FALSE);
    g_autoptr(GUri) parsed = g_uri_parse(encoded, G_URI_FLAGS_ENCODED, NULL);
    bool is_usable = parsed && *g_uri_get_host(parsed) && strlen(encoded) <= URL_BYTES;
    return is_usable ? g_string_chunk_insert(message->strings, encoded) : NULL;
}

void message_add(ChatMessage *message, MessageLine line)
{
    MessageLine copy = {.style = line.style,
                        .before = copy_text(message, line.before),
                        .subject = copy_text(message, line.subject),
                        .url = copy_url(message, line.url),
                        .after = copy_text(message, line.after)};
    if (copy.url && !*copy.subject)
        copy.subject = "(no title)";
    g_array_append_val(message->lines, copy);
}

const char *member_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

long long member_count(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

double member_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

void append_tone(GString *text, const char *label, double tone)
{
    if (!isnan(tone))
        g_string_append_printf(text, "%s %+.2f", label, rows_without_negative_zero(tone));
}

void append_counted(GString *text, long long count, const char *one, const char *many)
{
    g_string_append_printf(text, "%lld %s", count, count == 1 ? one : many);
}
