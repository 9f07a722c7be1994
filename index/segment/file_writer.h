/* Lays out a segment's sections one after another, and then adds the checksums. */
#pragma once

#include "base/buffer.h"
#include "index/segment/format.h"

typedef struct {
    Buffer out;
    SegmentHeader header;
    SectionName current;
} FileWriter;

/* `expected_size` is only a hint, to save reallocations. */
void file_writer_init(FileWriter *file, size_t expected_size);

/* The caller appends a section's bytes to `out` between its begin and its end. */
void file_writer_begin(FileWriter *file, SectionName name);
void file_writer_end(FileWriter *file);

/* The length so far of the section that is being written. */
static inline size_t file_writer_position(const FileWriter *file)
{
    return file->out.length - file->header.sections[file->current].offset;
}

/* Each writes a whole section. `values` holds uint64_t. */
void file_writer_bytes(FileWriter *file, SectionName name, const Buffer *bytes);
void file_writer_column(FileWriter *file, SectionName name, const Buffer *values);
void file_writer_offsets(FileWriter *file, SectionName name, const Buffer *values);

/* Call it once every section and `header.info` are written. The segment takes over `out`. */
Segment *file_writer_finish(FileWriter *file);
