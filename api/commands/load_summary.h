/* The one row in which `replay` and `ingest` say what became of their records. */
#pragma once

#include "api/command/command.h"

#include <jansson.h>

extern const RowColumn load_summary_columns[];

/* Writes the row, or returns false unless the load is `done`. One that fails part-way keeps what it
 * has read, and a note says how much that is. */
bool load_summary_write(Call *call, bool done, const WindowCounts *summary, GError **error);

/* Adds a row that another monitor wrote as JSON. */
void load_summary_add(WindowCounts *summary, const json_t *row);
