/* Makes a story's title and body from its fields. The body holds every text that the record has
 * besides the title: summaries first, then the story itself, with nothing twice. */
#pragma once

#include "consumer/record/decoder.h"

/* Sets the record's title and body, and the decoder's `joined` and `unavailable`. */
void texts_read(Decoder *decoder, const JsonNode *object, Record *record);

/* Returns the value of a field, which may be NULL, without trimming it. An array is read as
 * paragraphs, which are joined in `joined`. Titles are read so, as were the bodies of format 1. */
Slice texts_of_field(Decoder *decoder, const JsonNode *field, Buffer *joined);

/* Appends `text`, after a blank line if it is not the first. */
void texts_append_paragraph(Buffer *joined, Slice text);
