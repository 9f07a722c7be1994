/* Reads a stored story back into a Record, so that it can be compared or analysed again. */
#pragma once

#include "index/segment/sketch.h"
#include "index/segment/story.h"

/* Zero it to begin. One thread uses it at a time. */
typedef struct {
    StoryReader *reader;
    Buffer text; /* the title, then the body */
    Buffer labels;
    Buffer forms;
} RecordReader;

void record_reader_clear(RecordReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordReader, record_reader_clear)

/* Returns a record with only the labels, title and body. It is valid until the next read. */
Record record_reader_text(RecordReader *reader, const Segment *segment, uint32_t story);

/* The same with the URL and the frame too. */
Record record_reader_whole(RecordReader *reader, const Segment *segment, uint32_t story);

/* The sketch that a tombstone keeps. That of a tombstone from format 1 is empty. */
Sketch record_reader_tombstone(RecordReader *reader, const Segment *segment, uint32_t story);
