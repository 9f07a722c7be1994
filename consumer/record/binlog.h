/* Reads the change events of Maxwell and Canal, which follow MySQL's binary log. */
#pragma once

#include "consumer/record/decoder.h"

/* Passes the stories of an event to the decoder's sink, and passes over events that concern no row.
 * Returns false if `event` is neither's. `raw` is the text that the sink receives. */
bool binlog_open(Decoder *decoder, const JsonNode *event, Slice raw);
