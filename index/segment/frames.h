/* Each story's URL and frame (record.h), compressed with those of its neighbours. */
#pragma once

#include "index/segment/file_writer.h"
#include "index/segment/story.h"

#include <zstd.h>

/* Zero it to begin. */
typedef struct {
    ZSTD_CCtx *context;
    Buffer block;
    Buffer offsets; /* uint64_t, for each block */
    Buffer firsts;  /* uint64_t, its first story */
    uint32_t stories;
} FrameWriter;

void frame_writer_clear(FrameWriter *writer);

/* Writes the three frame sections: begin, add for each story in order, then end. */
void frame_writer_begin(FrameWriter *writer, FileWriter *file);
void frame_writer_add(FrameWriter *writer, FileWriter *file, StoryFrame frame);
void frame_writer_end(FrameWriter *writer, FileWriter *file);

/* Zero it to begin. It keeps the last block that it read. */
typedef struct {
    ZSTD_DCtx *context;
    uint64_t fingerprint;
    uint32_t first;
    Buffer block;
    Buffer frames; /* StoryFrame, for the stories from `first` on */
} FrameReader;

void frame_reader_clear(FrameReader *reader);
StoryFrame frame_reader_get(FrameReader *reader, const Segment *segment, uint32_t story);
