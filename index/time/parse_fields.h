/* Private to the time parser: the fields of a written time, before they are checked and converted
 * to UTC. */
#pragma once

#include "index/time/parse.h"

enum {
    TIME_TEXT_SIZE = 128, /* JavaScript's form, with a zone's long name, needs about 70 */
    ZONE_NAME_SIZE = 8,
    DECIMAL = 10,
};

typedef struct {
    int year;
    int month; /* from 1 */
    int day;
    int hour;
    int minute;
    int second;
    int millisecond;
    bool lacks_clock; /* only time_fields_scan sets it */
    bool has_offset;
    int64_t offset;            /* milliseconds east of UTC */
    char zone[ZONE_NAME_SIZE]; /* an abbreviation in lower case, or empty */
} TimeFields;

/* `text` is in lower case, with ASCII digits, punctuation and spaces. */
TimeStatus time_fields_scan(const char *text, DateOrder order, TimeFields *fields);

/* Consumes the digits after a decimal point, and returns the milliseconds that they stand for. */
int time_fields_fraction(const char **text);

/* Checks the fields and converts them to UTC. Their own offset or zone is used if they have one,
 * and otherwise the zone of `rules`. */
TimeStatus time_fields_resolve(const TimeFields *fields, const TimeRules *rules, int64_t *time);
