/* Tables with a header. Each row becomes a JSON object of strings, and is decoded as that. */
#pragma once

#include "consumer/archive/row.h"
#include "consumer/record/decoder.h"

typedef struct {
    char separator;
    Slice row;      /* the header, within the text */
    unsigned roles; /* ROLE_BIT of each that its columns have */
    size_t columns;
} TableHeader;

/* The row near the start, and the separator, by which the most columns have roles. */
TableHeader table_find_header(Slice head, const Rules *rules);

/* The names of the columns, joined by commas, for a message. Free it with g_free. */
char *table_list_columns(const TableHeader *header);

/* Decodes whole rows to the decoder's sink. `line` is that of the first, and follows along. */
void table_decode(Decoder *decoder, Slice rows, Slice header, char separator, uint64_t *line);
