/* Reads CSV and TSV tables that have a header. Each row is turned into a JSON object of strings,
 * and then decoded like any other record. */
#pragma once

#include "base/row.h"
#include "consumer/record/decoder.h"

typedef struct {
    char separator;
    Slice row;      /* the header, within the text */
    unsigned roles; /* the ROLE_BIT of each role that some column plays */
    size_t columns;
} TableHeader;

/* Finds the header and the separator, by trying each separator on the first rows. The combination
 * whose columns play the most roles wins. */
TableHeader table_find_header(Slice head, const Rules *rules);

/* The names of the columns, joined by commas, for a message. Free it with g_free. */
char *table_list_columns(const TableHeader *header);

/* Decodes complete rows into the decoder's sink. `*line` starts as the line of the first row, and
 * is advanced past each. */
void table_decode(Decoder *decoder, Slice rows, Slice header, char separator, uint64_t *line);
