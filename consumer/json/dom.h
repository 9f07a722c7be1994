/* A C interface to simdjson's validating parser. A document is a flat array of nodes in the order
 * of the text. Each node has both its decoded value and its spelling in the source. */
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
    uint32_t size; /* the number of nodes in this subtree, including this one */
    uint8_t kind;  /* NodeKind */
    bool lossy;    /* a string in which an unpaired surrogate was replaced */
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

/* Parses `text`, which must be followed by DOM_PADDING readable bytes. The nodes' spellings point
 * into `spelled`, which is either `text.data` or another text with every value at the same offset.
 * The nodes are valid until the next call. */
DomStatus dom_parse(Dom *dom, Slice text, const char *spelled, const JsonNode **root);

#ifdef __cplusplus
}
#endif
