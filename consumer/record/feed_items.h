/* Decodes the items of a feed that comes as one message or as one JSON value. A live item without a
 * date takes the time of its arrival. */
#pragma once

#include "consumer/record/decoder.h"

/* Each passes the items to the decoder's sink, or returns false if it is given no feed. `text` is
 * whatever feed_detect accepts, and `object` a JSON Feed. */
bool feed_items_open_text(Decoder *decoder, Slice text);
bool feed_items_open_json(Decoder *decoder, const JsonNode *object);
