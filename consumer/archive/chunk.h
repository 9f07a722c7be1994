/* A chunk is a run of complete records from one file, which any thread can decode independently. */
#pragma once

#include "consumer/record/decoder.h"
#include "consumer/record/ingest.h"

typedef enum {
    CHUNK_LINES,  /* JSON Lines, rejects or n-gram rows */
    CHUNK_VALUES, /* JSON values in any layout, at `spans` */
    CHUNK_ROWS,   /* rows of a table whose header is `header` */
    CHUNK_CUT,    /* the start of one record that is too long to keep */
} ChunkKind;

typedef struct {
    size_t start;
    size_t length;
} ChunkSpan;

typedef struct {
    ChunkKind kind;
    char *name; /* the name of the file */
    uint64_t first_line;
    uint64_t stream; /* the replay sets it; two files share it only if they have the same bytes */
    bool live;       /* it came from a slow pipe, and was passed on before it filled */
    Buffer text;
    Buffer spans; /* of ChunkSpan */
    Buffer header;
    char separator;
} Chunk;

void chunk_free(Chunk *chunk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Chunk, chunk_free)

/* Decodes the chunk's records into `sink`. During each call of the sink, `*line` is the line on
 * which that record starts. */
void chunk_decode(const Chunk *chunk, Decoder *decoder, const RecordSink *sink, uint64_t *line);
