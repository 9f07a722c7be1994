/* Parses JSON as it is found in the wild, which includes a little that simdjson refuses: unpaired
 * surrogates, numbers of any size, and Python's NaN and Infinity, which become null. */
#pragma once

#include "base/buffer.h"
#include "consumer/json/dom.h"

/* A zeroed Document is ready for use. One thread uses it at a time. */
typedef struct {
    Dom *dom;
    Buffer spelled; /* the text, with null in place of NaN and Infinity */
    /* A copy of `spelled` in which whatever simdjson refuses is replaced by valid JSON of the same
     * length. */
    Buffer masked;
} Document;

void document_clear(Document *document);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Document, document_clear)

/* `text` must be followed by DOM_PADDING readable bytes. The nodes point into `text` and
 * `document`, and are valid until the next call. */
DomStatus document_parse(Document *document, Slice text, const JsonNode **root);

/* Explains why the last document_parse returned DOM_MALFORMED. Free the message with g_free. */
char *document_explain(const Document *document);
