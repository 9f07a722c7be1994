#include "index/segment/draft.h"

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

StoryFrame draft_frame(const Draft *draft, const DraftStory *story)
{
    const char *url = draft->frames.data + story->url_offset;
    return (StoryFrame){{url, story->url_length}, {url + story->url_length, story->frame_length}};
}
