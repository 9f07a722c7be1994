/* Reads the text of a field that is an object or an array: a story in sections and paragraphs, a
 * list of blocks, or a Telegram message in runs of one style. */
#pragma once

#include "consumer/record/fields.h"

/* Returns all the text within `field`, which may be NULL. Unless the field is a scalar, it lies in
 * `storage`. */
Slice rich_text_read(const JsonNode *field, NameMemo *memo, Buffer *storage);

/* Appends `text`, after the separator if it is not the first. */
void rich_text_append(Buffer *joined, const char *separator, Slice text);
