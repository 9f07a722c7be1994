/* Lays a segment's sections out one after another, and signs the whole. */
#pragma once

#include "base/buffer.h"
#include "index/segment/format.h"

typedef struct {
    Buffer out;
    SegmentHeader header;
    SectionName current;
} FileWriter;

/* `expected_size` only saves growing. */
void file_writer_init(FileWriter *file, size_t expected_size);

/* Between these two, append the section's bytes to `out`. */
void file_writer_begin(FileWriter *file, SectionName name);
void file_writer_end(FileWriter *file);

/* The length so far of the section that is being written. */
static inline size_t file_writer_position(const FileWriter *file)
{
    return file->out.length - file->header.sections[file->current].offset;
}

/* A whole section: these bytes, or these uint64_t as a column or as offsets. */
void file_writer_bytes(FileWriter *file, SectionName name, const Buffer *bytes);
void file_writer_column(FileWriter *file, SectionName name, const Buffer *values);
void file_writer_offsets(FileWriter *file, SectionName name, const Buffer *values);

/* Once every section and `header.info` are written. It takes over `out`. */
Segment *file_writer_finish(FileWriter *file);
