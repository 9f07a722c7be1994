/* A message for people, apart from any markup. Its text is plain, whoever wrote it: markdown.h and
 * webhook/payload.h escape it for the place where it is shown. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

typedef enum {
    LINE_TITLE,
    LINE_HEADING,
    LINE_TEXT,
    LINE_ITEM, /* of a list with bullets */
} LineStyle;

/* A line reads as `before`, `subject` and `after`, any of which may be empty. The subject is a link
 * if there is a URL, and is otherwise bold, except in an item. */
typedef struct {
    LineStyle style;
    const char *before;
    const char *subject;
    const char *url; /* or NULL */
    const char *after;
} MessageLine;

typedef struct {
    GArray *lines; /* of MessageLine; the first says what the message is about */
    GStringChunk *strings;
    json_t *data; /* an object with the same facts, for programs */
} ChatMessage;

/* Takes `data`, which may be NULL. */
ChatMessage *message_new(json_t *data);
void message_free(ChatMessage *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ChatMessage, message_free)

/* Copies the line, in which NULL stands for an empty string. Each text is made printable on one
 * line, and is cut short if it is very long, so that any line fits any chat's message. The URL is
 * percent-encoded, or is left out unless it is an http or https URL of a usable length. */
void message_add(ChatMessage *message, MessageLine line);

static inline const MessageLine *message_line(const ChatMessage *message, size_t index)
{
    return &g_array_index(message->lines, MessageLine, index);
}

static inline bool message_line_is_bold(const MessageLine *line)
{
    return *line->subject && !line->url && line->style != LINE_ITEM;
}

/* Messages are composed from the JSON that programs get. These read a member of an object, and
 * return NULL, 0 and NaN if it is missing or null. */
const char *member_text(const json_t *object, const char *key);
long long member_count(const json_t *object, const char *key);
double member_number(const json_t *object, const char *key);

/* Appends `label` and the tone with its sign, or nothing if the tone is NaN. */
void append_tone(GString *text, const char *label, double tone);

/* Appends a count with its noun, such as "1 story" or "2 stories". */
void append_counted(GString *text, long long count, const char *one, const char *many);
