#include "index/segment/draft.h"

#include "index/segment/identities.h"
#include "index/text/markup.h"

void draft_clear(Draft *draft)
{
    g_clear_pointer(&draft->vocabulary, vocabulary_free);
    buffer_clear(&draft->stories);
    buffer_clear(&draft->forms);
    buffer_clear(&draft->tones);
    buffer_clear(&draft->frames);
}

void draft_empty(Draft *draft)
{
    draft->stories.length = draft->forms.length = draft->tones.length = draft->frames.length = 0;
}

DraftStory *draft_add(Draft *draft, StoryFrame frame)
{
    DraftStory *story = buffer_extend(&draft->stories, sizeof *story);
    *story = (DraftStory){
        .first_form = draft_form_count(draft),
        .first_tone = (uint32_t)draft->tones.length,
        .url_offset = draft->frames.length,
        .url_length = (uint32_t)frame.url.length,
        .frame_length = (uint32_t)frame.frame.length,
    };
    buffer_append(&draft->frames, frame.url.data, frame.url.length);
    buffer_append(&draft->frames, frame.frame.data, frame.frame.length);
    /* So that an empty story's forms and tones still point somewhere. */
    buffer_reserve(&draft->forms, 0);
    buffer_reserve(&draft->tones, 0);
    return story;
}

DraftStory *draft_add_stored(Draft *draft, StoryFrame frame, const Segment *segment,
                             uint32_t number, uint32_t rank)
{
    DraftStory *story = draft_add(draft, frame);
    story->time = segment_time(segment, number);
    story->version = identities_version(segment, rank);
    story->weight = story_weight(segment, number);
    return story;
}

static uint32_t queue_field(Draft *draft, Slice text, size_t visible)
{
    uint32_t before = draft_form_count(draft);
    vocabulary_queue_text(draft->vocabulary, text, visible, &draft->forms);
    return draft_form_count(draft) - before;
}

void draft_queue_text(Draft *draft, DraftStory *story, const Record *record)
{
    Slice source = {0};
    for (size_t i = 0; i < record->label_count; i++) {
        Label label = record->labels[i];
        vocabulary_queue_label(draft->vocabulary, label, &draft->forms);
        if (!source.length && slice_equal(label.name, slice_of(LABEL_SOURCE)))
            source = label.value;
    }
    story->label_count = (uint32_t)record->label_count;
    story->title_count =
        queue_field(draft, record->title, markup_title_length(record->title, source));
    story->body_count = queue_field(draft, record->body, record->body.length);
}

StoryFrame draft_frame(const Draft *draft, const DraftStory *story)
{
    const char *url = draft->frames.data + story->url_offset;
    return (StoryFrame){{url, story->url_length}, {url + story->url_length, story->frame_length}};
}
