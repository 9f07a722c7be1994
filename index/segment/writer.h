/* Turns a batch into segments, for sealing and merging alike. */
#pragma once

#include "index/segment/frames.h"
#include "index/segment/text_writer.h"

/* Zero it to begin, and keep it to reuse its memory. */
typedef struct {
    TextWriter text;
    FrameWriter frames;
    Buffer stories; /* const AnalysedStory *, by time and then arrival */
    Buffer entries;
    Buffer spare;
    Buffer values;
} SegmentWriter;

void segment_writer_clear(SegmentWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SegmentWriter, segment_writer_clear)

/* Returns what segment_builder_seal does. */
GArray *segment_writer_write(SegmentWriter *writer, const AnalysedBatch *batch);
