#include "consumer/record/debezium_values.h"

#include "base/scan.h"

/* The column that most likely is the primary key: `id` or `_id`, or else the first with a value. */
static Slice likely_key(Decoder *decoder, const JsonNode *row)
{
    static const char *const ids[] = {"id", "_id", NULL};
    static const char *const zeros[] = {"0", "0.0", "false", NULL};
    Slice first = {0};
    FOR_EACH_CHILD (column, row) {
        Slice value = decoder_text(decoder, column);
        if (scan_is_any_of(column->key, ids))
            return column->key;
        if (!first.length && value.length && !scan_is_any_of(value, zeros) &&
            !slice_starts_with(value, slice_of("1970-01-01")))
            first = column->key;
    }
    return first.length ? first : slice_of("id");
}

bool debezium_refuse_key_only(Decoder *decoder, const JsonNode *row)
{
    Slice key = likely_key(decoder, row);
    return decoder_refuse(decoder, REJECT_FIELDS,
                          "a delete that holds only the row's primary key, so no story was "
                          "withdrawn. Load the table with --key %.*s from the start, or have the "
                          "database send whole rows (in PostgreSQL, REPLICA IDENTITY FULL)",
                          (int)key.length, key.data);
}
