/* The two things that are made from the whole of a record: its frame and its content hash. */
#pragma once

#include "base/buffer.h"
#include "consumer/json/dom.h"
#include "index/record.h"

/* Record.frame for `object`, in `out`, given the rest of `record`. */
Slice frame_build(const JsonNode *object, const Record *record, Buffer *out);

/* Equal for the same values, whatever their spacing, their escapes and the order of their keys. */
uint64_t frame_hash(const JsonNode *node);

/* Folds `value` into `hash`; the order matters. */
static inline uint64_t frame_mix(uint64_t hash, uint64_t value)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    const int half = 32;
    hash = (hash ^ hash >> half) * golden_ratio + value;
    return (hash ^ hash >> half) * golden_ratio;
}
