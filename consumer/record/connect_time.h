/* Reads the times that Kafka Connect and Debezium write as numbers, whose meaning is in the schema.
 */
#pragma once

#include "consumer/record/decoder.h"

/* If `value`, from `column`, is a typed date, clock or both, appends it to `out` in
 * ISO 8601 without a zone and returns true. The database had no zone for it either, so --input-tz
 * applies when it is parsed. */
bool connect_time_spell(const RecordEvent *event, const JsonNode *column, Slice value, Buffer *out);

/* The schema of the member `name` of a struct. Returns NULL if there is none, or `schema` is NULL.
 */
const JsonNode *connect_member_schema(const JsonNode *schema, Slice name);
