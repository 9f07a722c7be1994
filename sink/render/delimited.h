/* Writes the text cells of CSV and TSV. A cell that a spreadsheet would run as a formula gains a
 * leading apostrophe. Pass `text` through visible_append first. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

/* Whether `text`, which is valid UTF-8, can be written as it is. It has only letters, digits,
 * spaces and a few signs, so even as a formula it could call no function or program. */
bool delimited_is_plain_name(Slice text);

/* Quotes as RFC 4180 says. */
void delimited_csv_cell(Slice text, Buffer *out);

/* Writes tab, line feed, carriage return and backslash as \t, \n, \r and \\. */
void delimited_tsv_cell(Slice text, Buffer *out);
