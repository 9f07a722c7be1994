/* Stories whose text has become form numbers, and which wait to be written. Ingest, merges and
 * rebuilds all fill such a batch, and writer.h turns it into segments. */
#pragma once

#include "index/segment/story.h"
#include "index/text/vocabulary.h"

typedef struct {
    int64_t time;
    uint64_t arrival;
    RecordVersion version;
    uint32_t weight;
    uint32_t first_form; /* in AnalysedBatch.forms: the labels, the title, the body */
    uint32_t label_count;
    uint32_t title_count;
    uint32_t body_count;
    uint32_t first_tone;
    uint32_t tone_count;
    uint32_t url_length;
    uint32_t frame_length;
    size_t url_offset;   /* in AnalysedBatch.frames, packed (slug.h) */
    size_t frame_offset; /* likewise; stories with equal frames may share one */
} AnalysedStory;

typedef struct {
    Vocabulary *vocabulary;
    Buffer stories; /* AnalysedStory */
    Buffer forms;   /* uint32_t, numbered by the vocabulary */
    Buffer tones;   /* int8_t: see story_kept_tone */
    Buffer frames;
    uint32_t analyser_stamp;
    uint32_t tone_version; /* 0 unless some story has kept tones */
} AnalysedBatch;

void analysed_clear(AnalysedBatch *batch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AnalysedBatch, analysed_clear)

/* Forgets the stories, but keeps the vocabulary and the memory. */
void analysed_empty(AnalysedBatch *batch);

/* Starts a story whose forms and tones the caller then appends and counts. */
AnalysedStory *analysed_add(AnalysedBatch *batch, StoryFrame frame);

/* Starts a story with the time, version and weight of story `number` of a segment. `rank` is that
 * of its identity. */
AnalysedStory *analysed_add_stored(AnalysedBatch *batch, StoryFrame frame, const Segment *segment,
                                   uint32_t number, uint32_t rank);

/* Gives the story that was just started the labels, title and body of `record`. Their forms are
 * filled in by the next vocabulary_flush. */
void analysed_queue_text(AnalysedBatch *batch, AnalysedStory *story, const Record *record);

static inline uint32_t analysed_form_count(const AnalysedBatch *batch)
{
    return (uint32_t)BUFFER_COUNT(&batch->forms, uint32_t);
}

/* The story's label, title and body forms. Writing the segment overwrites them. */
static inline uint32_t *analysed_forms(const AnalysedBatch *batch, const AnalysedStory *story)
{
    return BUFFER_ITEMS(&batch->forms, uint32_t) + story->first_form;
}

static inline size_t analysed_story_length(const AnalysedStory *story)
{
    return (size_t)story->label_count + story->title_count + story->body_count;
}

static inline StoryFrame analysed_frame(const AnalysedBatch *batch, const AnalysedStory *story)
{
    return (StoryFrame){{batch->frames.data + story->url_offset, story->url_length},
                        {batch->frames.data + story->frame_offset, story->frame_length}};
}

/* The stories of a batch that go into one segment, in the segment's order. */
typedef struct {
    const AnalysedBatch *batch;
    const AnalysedStory *const *stories;
    uint32_t count;
} AnalysedMonth;
