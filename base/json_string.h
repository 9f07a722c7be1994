/* JSON string escaping for text that is written in bulk, where building jansson values would take
 * longer than reading the index. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

bool json_string_needs_escapes(Slice text);

/* Appends `text`, which is valid UTF-8, as the inside of a JSON string. */
void json_string_escape(Slice text, Buffer *out);
