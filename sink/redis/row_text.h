/* A row as Redis holds it. Millions are written, so no JSON values are built for them. */
#pragma once

#include "window/watch/engine.h"

enum {
    ROW_NUMBER_SIZE = 32,
    ROW_JSON_SIZE = 192,
    ROW_FIELDS_MAX = 4,
};

typedef struct {
    char hour[CALENDAR_TEXT_SIZE];
    /* hits, total, ratio and tone. Those that are null come last, and are not counted. */
    char values[ROW_FIELDS_MAX][ROW_NUMBER_SIZE];
    size_t count;
} RowText;

extern const char *const ROW_FIELDS[ROW_FIELDS_MAX];

void row_text_init(RowText *text, const WatchRow *row);

/* Writes `{"hits":3,"total":40,"ratio":0.075,"tone":-0.2}`, and returns it. */
Slice row_text_json(const RowText *text, char json[ROW_JSON_SIZE]);

/* Writes a whole number and a NUL, and returns where the NUL is. */
char *row_write_integer(char *text, int64_t number);
