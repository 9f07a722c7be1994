/* Analysed stories that wait to be written, in order of arrival. Ingest and merging both fill a
 * draft, and the one writer (writer.h) turns it into segments. */
#pragma once

#include "index/segment/story.h"
#include "index/text/vocabulary.h"

typedef struct {
    int64_t time;
    uint64_t arrival;
    RecordVersion version;
    uint32_t weight;
    uint32_t first_form; /* in Draft.forms: the labels, the title, the body */
    uint32_t label_count;
    uint32_t title_count;
    uint32_t body_count;
    uint32_t first_tone;
    uint32_t tone_count;
    uint32_t url_length;
    uint32_t frame_length;
    size_t url_offset; /* in Draft.frames, packed (slug.h); the frame follows it */
} DraftStory;

typedef struct {
    Vocabulary *vocabulary;
    Buffer stories; /* DraftStory */
    Buffer forms;   /* uint32_t, numbered by the vocabulary */
    Buffer tones;   /* int8_t */
    Buffer frames;
    uint32_t analyser_version;
    uint32_t tone_version;
} Draft;

void draft_clear(Draft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)

/* Forgets the stories, but keeps the vocabulary and the memory. */
void draft_empty(Draft *draft);

/* Starts a story whose forms and tones the caller then appends and counts. */
DraftStory *draft_add(Draft *draft, StoryFrame frame);

/* Starts a story with the time, version and weight of story `number` of a segment. `rank` is that
 * of its identity. */
DraftStory *draft_add_stored(Draft *draft, StoryFrame frame, const Segment *segment,
                             uint32_t number, uint32_t rank);

/* Gives the story that was just started the labels, title and body of `record`. Their forms are
 * filled in by the next vocabulary_flush. */
void draft_queue_text(Draft *draft, DraftStory *story, const Record *record);

static inline uint32_t draft_form_count(const Draft *draft)
{
    return (uint32_t)BUFFER_COUNT(&draft->forms, uint32_t);
}

/* Writing a segment uses them up. */
static inline uint32_t *draft_forms(const Draft *draft, const DraftStory *story)
{
    return BUFFER_ITEMS(&draft->forms, uint32_t) + story->first_form;
}

static inline size_t draft_story_length(const DraftStory *story)
{
    return (size_t)story->label_count + story->title_count + story->body_count;
}

StoryFrame draft_frame(const Draft *draft, const DraftStory *story);

/* The stories of one segment, in its order. */
typedef struct {
    const Draft *draft;
    const DraftStory *const *stories;
    uint32_t count;
} DraftMonth;
