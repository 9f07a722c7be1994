/* The placeholders that Debezium writes for values that the database did not send. */
#pragma once

#include "consumer/record/decoder.h"

/* Refuses the delete of `row`, which has too little to say which story it was. Returns false. */
bool debezium_refuse_key_only(Decoder *decoder, const JsonNode *row);

/* Whether `text` is what Debezium sends for a long value that an update did not change. */
static inline bool debezium_is_unavailable(Slice text)
{
    return slice_equal(text, slice_of("__debezium_unavailable_value"));
}
