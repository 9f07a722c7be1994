#include "consumer/record/connect_time.h"

#include "base/scan.h"
#include "index/time/calendar.h"

#include <time.h>

enum {
    MILLI = 1000,
    MICRO = 1000 * MILLI,
    NANO = 1000 * MICRO,
    DECIMAL = 10,
    TIMESTAMP_TYPES = 3, /* `types` starts with those in milli-, micro- and nanoseconds */
};

#define DATE_AND_CLOCK "%F %T"
#define CONNECT_TIMESTAMP "org.apache.kafka.connect.data.Timestamp"
#define DEBEZIUM_DATE "io.debezium.time.Date"

typedef struct {
    const char *name;
    int per_second; /* 0 for a number of days */
    const char *pattern;
} TimeType;

static const TimeType types[] = {
    {"io.debezium.time.Timestamp", MILLI, DATE_AND_CLOCK},
    {"io.debezium.time.MicroTimestamp", MICRO, DATE_AND_CLOCK},
    {"io.debezium.time.NanoTimestamp", NANO, DATE_AND_CLOCK},
    {CONNECT_TIMESTAMP, MILLI, DATE_AND_CLOCK},
    {DEBEZIUM_DATE, 0, "%F"},
    {"org.apache.kafka.connect.data.Date", 0, "%F"},
    {"io.debezium.time.Time", MILLI, "%T"},
    {"io.debezium.time.MicroTime", MICRO, "%T"},
    {"io.debezium.time.NanoTime", NANO, "%T"},
    {"org.apache.kafka.connect.data.Time", MILLI, "%T"},
};

/* Debezium writes a time that has a zone as a string. So without a schema, a number is a clock
 * without a zone, and its digits tell its unit. Debezium never counts seconds, so ten digits are
 * a true epoch from an integer column. */
static const char *guess_type(Slice digits)
{
    if (digits.length == strlen("19653"))
        return digits.data[0] == '1' || digits.data[0] == '2' ? DEBEZIUM_DATE : "";
    const size_t milli_digits = strlen("1698069900000");
    for (size_t i = 0; i < TIMESTAMP_TYPES; i++) {
        size_t most = milli_digits + i * strlen("000");
        /* Times before September 2001 have a digit fewer, and start with another than 1 or 2. */
        if (digits.length == most || (digits.length == most - 1 && digits.data[0] > '2'))
            return types[i].name;
    }
    return "";
}

static Slice type_name(const RecordEvent *event, const JsonNode *column)
{
    if (event->schema && event->schema->kind == NODE_OBJECT)
        return field_text(connect_member_schema(event->schema, column->key), "name");
    /* A dump of an Avro topic wraps a nullable value in the name of its type. */
    const JsonNode *value = column + (column->size == 2);
    return slice_of(event->is_change && value->kind == NODE_NUMBER ? guess_type(value->text) : "");
}

const JsonNode *connect_member_schema(const JsonNode *schema, Slice name)
{
    const JsonNode *members = schema ? field_named(schema, "fields") : NULL;
    if (!members)
        return NULL;
    FOR_EACH_CHILD (member, members)
        if (slice_equal(field_text(member, "field"), name))
            return member;
    return NULL;
}

static bool spell_number(const TimeType *type, Slice value, Buffer *out)
{
    char digits[sizeof "-9223372036854775808"] = "";
    int64_t number = 0;
    memcpy(digits, value.data, value.length < sizeof digits ? value.length : 0);
    int64_t limit = type->per_second ? INT64_MAX / 2 : INT32_MAX;
    if (!g_ascii_string_to_signed(digits, DECIMAL, -limit, limit, &number, NULL))
        return false;
    int64_t each = type->per_second / MILLI;
    int64_t time = each ? calendar_floor(number, each) / each : number * DAY_MS;
    time_t seconds = calendar_floor(time, SECOND_MS) / SECOND_MS;
    struct tm parts;
    if (!gmtime_r(&seconds, &parts))
        return false;
    char *text = buffer_reserve(out, CALENDAR_TEXT_SIZE + sizeof ".000");
    size_t length = strftime(text, CALENDAR_TEXT_SIZE, type->pattern, &parts);
    int milliseconds = (int)(time - seconds * SECOND_MS);
    if (milliseconds)
        length += (size_t)g_snprintf(text + length, sizeof ".000", ".%03d", milliseconds);
    out->length += length;
    return true;
}

bool connect_time_spell(const RecordEvent *event, const JsonNode *column, Slice value, Buffer *out)
{
    Slice name = type_name(event, column);
    /* IsoTimestamp and IsoDate end in a Z, though they too have no zone. */
    if (slice_starts_with(name, slice_of("io.debezium.time.Iso")) &&
        slice_ends_with(value, slice_of("Z"))) {
        buffer_append(out, value.data, value.length - 1);
        return true;
    }
    /* Connectors other than Debezium use Connect's own type for true instants. */
    if (!event->is_change && slice_equal(name, slice_of(CONNECT_TIMESTAMP)))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (slice_equal(name, slice_of(types[i].name)))
            return spell_number(&types[i], value, out);
    return false;
}
