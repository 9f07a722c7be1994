/* Results that are small or nested are built as jansson values, and then become rows. */
#pragma once

#include "index/query/tally.h"
#include "sink/render/rows.h"

#include <jansson.h>

/* hits / total, or NaN if there is no total. */
double share_of(int64_t hits, int64_t total);

/* The mean of `scored` stored tones, from -1 to 1 in six decimals; NaN if there are none. */
double tone_of(int64_t sum, int64_t scored);

/* Each returns a new value, which is null for NULL or NaN. */
json_t *value_text(const char *text); /* `text` need not be valid UTF-8 */
json_t *value_time(int64_t time, GTimeZone *zone);
json_t *value_number(double number);
json_t *value_count(uint64_t count);

/* New JSON text on one line. */
char *value_dump(const json_t *value);

void rows_time(Rows *rows, int64_t time, GTimeZone *zone);

/* Writes one row of the object's members that `columns` name; those it lacks are null. */
bool rows_from_object(Rows *rows, const RowColumn *columns, const json_t *object, GError **error);

/* Writes a whole result of one row, and releases `object`. A table shows a line for each member. */
bool rows_summary(Rows *rows, const RowColumn *columns, json_t *object, GError **error);
