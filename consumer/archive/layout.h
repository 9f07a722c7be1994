/* Tells from the start of a file how its records lie. The file's name plays no part. */
#pragma once

#include "consumer/archive/chunk.h"
#include "consumer/archive/table.h"

typedef struct {
    ChunkKind kind;
    TableHeader header; /* of CHUNK_ROWS */
} FileLayout;

/* Whether `head` is enough to judge by, so that a slow pipe need not be waited for. */
bool layout_can_judge(Slice head, const Rules *rules);

/* Fails, saying what the file seems to be and what would help, if it cannot hold records. */
bool layout_judge(Slice head, const Rules *rules, FileLayout *layout, GError **error);
