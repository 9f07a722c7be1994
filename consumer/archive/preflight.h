/* Decodes the start of a file before any of it is ingested, so that a file that cannot work fails
 * at once rather than after a million rejects. */
#pragma once

#include "consumer/archive/chunk.h"

/* Fails if no record of the chunk is accepted, if many need an option that was not given, or if
 * none has a field that --field names. A chunk with only a handful of records always passes, since
 * it proves nothing. */
bool preflight_check(InputFormat *input_format, const Chunk *chunk, GError **error);
