/* Detects a file's layout (lines, JSON values or a table) from its first bytes. The file's name is
 * not used. */
#pragma once

#include "consumer/archive/chunk.h"
#include "consumer/archive/table.h"

typedef struct {
    ChunkKind kind;
    TableHeader header; /* set only for CHUNK_ROWS */
} FileLayout;

/* Whether `head` is enough to detect the layout, so that there is no need to wait for more from a
 * slow pipe. */
bool layout_can_detect(Slice head, const Rules *rules);

/* Fails if the file cannot hold records, and says what it seems to be and what would help. */
bool layout_detect(Slice head, const Rules *rules, FileLayout *layout, GError **error);
