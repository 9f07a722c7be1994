/* Turns a message into the bodies of HTTP posts, in the format of one kind of receiver and within
 * its limits. A message that is too long for one post is divided between lines. */
#pragma once

#include "sink/message/message.h"

typedef struct {
    const char *name;
    /* Returns a new string or object that shows one line. */
    json_t *(*line)(const MessageLine *line);
    /* Returns a new body around an array of those. `opening` is the first of them as a line. */
    json_t *(*body)(json_t *lines, const MessageLine *opening, const ChatMessage *message);
    /* The most that the lines of one post may take: strings in UTF-16 code units with a line end
     * each, and objects in bytes of JSON. */
    size_t capacity;
} PayloadFormat;

extern const PayloadFormat json_payload;
extern const PayloadFormat slack_payload;
extern const PayloadFormat discord_payload;
extern const PayloadFormat teams_payload;

/* Returns the body of a post that has as many lines as fit, from `*next` on, and advances `*next`.
 * The message is complete once that is its number of lines. Free the result with g_free. */
char *payload_render(const PayloadFormat *format, const ChatMessage *message, size_t *next);

/* The number of posts that the message takes. */
size_t payload_count(const PayloadFormat *format, const ChatMessage *message);

/* Joins the strings of an array, from index `first` on, into a new string of lines. */
json_t *payload_join_lines(const json_t *lines, size_t first);

#define ZERO_WIDTH_SPACE "\u200B"
#define BULLET "• "
