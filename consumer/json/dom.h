/* simdjson's validating parser, for C. A document is an array of nodes in the order of the text,
 * each of which knows both its value and its spelling. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Bytes past the end of a text that the parser may read. */
enum {
    DOM_PADDING = 64
};

typedef enum {
    NODE_OBJECT,
    NODE_ARRAY,
    NODE_STRING,
    NODE_NUMBER,
    NODE_BOOLEAN,
    NODE_NULL,
} NodeKind;

typedef struct {
    Slice key; /* empty outside an object */
    uint64_t key_hash;
    Slice text;    /* a string's decoded contents; a number or a boolean as spelled; else empty */
    Slice raw;     /* the whole value as spelled, quotes and brackets included */
    uint32_t size; /* this node and all within it */
    uint8_t kind;  /* NodeKind */
    bool lossy;    /* a string whose `text` could not be turned back into its value */
} JsonNode;

#define FOR_EACH_CHILD(child, parent)                                                              \
    for (const JsonNode *child = (parent) + 1; child < (parent) + (parent)->size;                  \
         child += child->size)

typedef enum {
    DOM_PARSED,
    DOM_MALFORMED,
    DOM_TOO_DEEP, /* past LIMIT_RECORD_DEPTH */
} DomStatus;

/* One thread uses it at a time. It keeps its memory between documents. */
typedef struct Dom Dom;

Dom *dom_new(void);
void dom_free(Dom *dom);

/* Parses `text`, which is padded. Spellings are taken from `spelled`, which is `text.data` or a
 * text of the same layout for which it stands in. Nodes last until the next call. */
DomStatus dom_parse(Dom *dom, Slice text, const char *spelled, const JsonNode **root);

#ifdef __cplusplus
}
#endif
