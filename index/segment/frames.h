/* Each story's packed URL (slug.h) and frame (record.h), compressed with those of its neighbours.
 * A large segment has a zstd dictionary, made from a sample of its own stories. That lets its
 * blocks be so small that reading one story takes about a microsecond. */
#pragma once

#include "index/segment/analysed.h"
#include "index/segment/file_writer.h"

#include <zstd.h>

/* Zero it to begin, and keep it to reuse its memory. */
typedef struct {
    ZSTD_CCtx *context;
    Buffer block;
    Buffer offsets; /* uint64_t, for each block */
    Buffer firsts;  /* uint64_t, its first story */
} FrameWriter;

void frame_writer_clear(FrameWriter *writer);
void frame_writer_write(FrameWriter *writer, AnalysedMonth month, FileWriter *file);

/* Zero it to begin. It keeps the last block that it read. */
typedef struct {
    uint64_t fingerprint;
    uint32_t first;
    Buffer block;
    Buffer frames; /* StoryFrame, for the stories from `first` on */
} FrameReader;

void frame_reader_clear(FrameReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FrameReader, frame_reader_clear)

/* Valid until the reader is next used. */
StoryFrame frame_reader_get(FrameReader *reader, const Segment *segment, uint32_t story);
