#include "index/segment/analysed.h"

#include "index/segment/identities.h"
#include "index/text/markup.h"

/* A segment may hold a frame again for each story, and the builder limits its size by the batch's.
 * So only a short frame is shared. */
enum {
    SHARED_FRAME_BYTES_MAX = 256
};

void analysed_clear(AnalysedBatch *batch)
{
    g_clear_pointer(&batch->vocabulary, vocabulary_free);
    buffer_clear(&batch->stories);
    buffer_clear(&batch->forms);
    buffer_clear(&batch->tones);
    buffer_clear(&batch->frames);
}

void analysed_empty(AnalysedBatch *batch)
{
    batch->stories.length = batch->forms.length = batch->tones.length = batch->frames.length = 0;
}

/* Returns the frame's offset. The records of one feed mostly have the same frame. */
static size_t keep_frame(AnalysedBatch *batch, Slice frame)
{
    size_t count = BUFFER_COUNT(&batch->stories, AnalysedStory);
    const AnalysedStory *last =
        count ? &BUFFER_ITEMS(&batch->stories, AnalysedStory)[count - 1] : NULL;
    if (last && frame.length <= SHARED_FRAME_BYTES_MAX &&
        slice_equal(analysed_frame(batch, last).frame, frame))
        return last->frame_offset;
    buffer_append(&batch->frames, frame.data, frame.length);
    return batch->frames.length - frame.length;
}

AnalysedStory *analysed_add(AnalysedBatch *batch, StoryFrame frame)
{
    size_t frame_offset = keep_frame(batch, frame.frame);
    AnalysedStory *story = buffer_extend(&batch->stories, sizeof *story);
    *story = (AnalysedStory){
        .first_form = analysed_form_count(batch),
        .first_tone = (uint32_t)batch->tones.length,
        .url_offset = batch->frames.length,
        .frame_offset = frame_offset,
        .url_length = (uint32_t)frame.url.length,
        .frame_length = (uint32_t)frame.frame.length,
    };
    buffer_append(&batch->frames, frame.url.data, frame.url.length);
    /* Allocates the buffers, so that even an empty story's forms and tones are not NULL. */
    buffer_reserve(&batch->forms, 0);
    buffer_reserve(&batch->tones, 0);
    return story;
}

AnalysedStory *analysed_add_stored(AnalysedBatch *batch, StoryFrame frame, const Segment *segment,
                                   uint32_t number, uint32_t rank)
{
    AnalysedStory *story = analysed_add(batch, frame);
    story->time = segment_time(segment, number);
    story->version = identities_version(segment, rank);
    story->weight = story_weight(segment, number);
    return story;
}

static uint32_t queue_field(AnalysedBatch *batch, Slice text, size_t visible)
{
    uint32_t before = analysed_form_count(batch);
    vocabulary_queue_text(batch->vocabulary, text, visible, &batch->forms);
    return analysed_form_count(batch) - before;
}

void analysed_queue_text(AnalysedBatch *batch, AnalysedStory *story, const Record *record)
{
    Slice source = {0};
    for (size_t i = 0; i < record->label_count; i++) {
        Label label = record->labels[i];
        vocabulary_queue_label(batch->vocabulary, label, &batch->forms);
        if (!source.length && slice_equal(label.name, slice_of(LABEL_SOURCE)))
            source = label.value;
    }
    story->label_count = (uint32_t)record->label_count;
    story->title_count =
        queue_field(batch, record->title, markup_title_length(record->title, source));
    story->body_count = queue_field(batch, record->body, record->body.length);
}
