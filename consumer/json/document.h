/* Parses JSON as feeds write it, which is a little more than the parsers take: half of a surrogate
 * pair, numbers of any size, and Python's NaN and Infinity, which become null. */
#pragma once

#include "base/buffer.h"
#include "consumer/json/dom.h"

/* Zero it to begin. One thread uses it at a time. */
typedef struct {
    Dom *dom;
    Buffer spelled; /* the text with null for NaN */
    Buffer masked;  /* the same, with stand-ins of equal length for what simdjson refuses */
} Document;

void document_clear(Document *document);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Document, document_clear)

/* `text` is followed by DOM_PADDING readable bytes. Nodes borrow from it and from `document`, until
 * the next call. */
DomStatus document_parse(Document *document, Slice text, const JsonNode **root);

/* What is wrong with the text that was just found DOM_MALFORMED. Free it with g_free. */
char *document_explain(const Document *document);
