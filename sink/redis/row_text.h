/* Formats a row as Redis stores it. Millions of rows are written, so this bypasses jansson. */
#pragma once

#include "window/watch/engine.h"

enum {
    ROW_NUMBER_SIZE = 32,
    ROW_JSON_SIZE = 192,
    ROW_FIELDS_MAX = 4,
};

typedef struct {
    char hour[CALENDAR_TEXT_SIZE];
    /* The values of hits, total, ratio and tone. Only the first `count` are set, and the others are
     * null. */
    char values[ROW_FIELDS_MAX][ROW_NUMBER_SIZE];
    size_t count;
} RowText;

extern const char *const ROW_FIELDS[ROW_FIELDS_MAX];

void row_text_init(RowText *text, const WatchRow *row);

/* Writes `{"hits":3,"total":40,"ratio":0.075,"tone":-0.2}`, and returns it. */
Slice row_text_json(const RowText *text, char json[ROW_JSON_SIZE]);

/* Writes an integer in decimal with a terminating NUL, and returns a pointer to the NUL. */
char *row_write_integer(char *text, int64_t number);

/* Reads what row_text_json wrote into all of `row` but its time, so that the row gives the same
 * text again. Returns false for any other text. */
bool row_parse_json(const char *json, WatchRow *row);
