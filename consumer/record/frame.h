/* Derives a record's frame and content hash from its complete JSON. The frame is that JSON with
 * markers in place of the values that the index stores elsewhere (index/record.h). */
#pragma once

#include "base/buffer.h"
#include "consumer/record/fields.h"
#include "index/record.h"

/* Builds Record.frame for `object` in `out`. The title, body, URL, labels and time of `record` must
 * already be set. `joined` is the record's fields if its body is made of several, and otherwise
 * NULL. */
Slice frame_build(const JsonNode *object, const Record *record, const Fields *joined, Buffer *out);

/* Hashes an object or array. Spacing, escapes and the order of keys do not affect the result, nor
 * does its child `ignored`, which may be NULL. */
uint64_t frame_hash(const JsonNode *node, const JsonNode *ignored);

/* Folds `value` into `hash`; the order matters. */
static inline uint64_t frame_mix(uint64_t hash, uint64_t value)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    const int half = 32;
    hash = (hash ^ hash >> half) * golden_ratio + value;
    return (hash ^ hash >> half) * golden_ratio;
}
