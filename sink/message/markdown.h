/* Writes a message as Markdown, in which no text of the message acts as markup. */
#pragma once

#include "sink/message/message.h"

/* Appends `text` with a backslash before each character that CommonMark or Discord would act on. */
void markdown_append_text(GString *out, const char *text);

/* Returns the message as a CommonMark document. Free it with g_free. */
char *markdown_document(const ChatMessage *message);
