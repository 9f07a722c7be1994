#include "index/segment/analysed.h"

#include "index/segment/identities.h"
#include "index/text/markup.h"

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

AnalysedStory *analysed_add(AnalysedBatch *batch, StoryFrame frame)
{
    AnalysedStory *story = buffer_extend(&batch->stories, sizeof *story);
    *story = (AnalysedStory){
        .first_form = analysed_form_count(batch),
        .first_tone = (uint32_t)batch->tones.length,
        .url_offset = batch->frames.length,
        .url_length = (uint32_t)frame.url.length,
        .frame_length = (uint32_t)frame.frame.length,
    };
    buffer_append(&batch->frames, frame.url.data, frame.url.length);
    buffer_append(&batch->frames, frame.frame.data, frame.frame.length);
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

StoryFrame analysed_frame(const AnalysedBatch *batch, const AnalysedStory *story)
{
    const char *url = batch->frames.data + story->url_offset;
    return (StoryFrame){{url, story->url_length}, {url + story->url_length, story->frame_length}};
}
