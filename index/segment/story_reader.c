/* Turns a story's codes and frame back into text and JSON. */
#include "index/json_string.h"
#include "index/record.h"
#include "index/segment/frames.h"
#include "index/segment/slug.h"
#include "index/segment/story.h"
#include "index/vector.h"

enum {
    SHORT_SPELLING = 16
};

struct StoryReader {
    FrameReader frames;
    Buffer forms;
    Buffer title;
    Buffer url;
};

StoryReader *story_reader_new(void)
{
    return g_new0(StoryReader, 1);
}

void story_reader_free(StoryReader *reader)
{
    frame_reader_clear(&reader->frames);
    buffer_clear(&reader->forms);
    buffer_clear(&reader->title);
    buffer_clear(&reader->url);
    g_free(reader);
}

/* `escaped` is FORM_ESCAPED for JSON, else 0. */
VECTOR_CLONES static void spell_forms(FormTable table, const uint32_t *forms, size_t count,
                                      uint8_t escaped, Buffer *out)
{
    char *next = buffer_reserve(out, count * (SHORT_SPELLING + 1));
    uint8_t previous = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t flags = form_flags(&table, forms[i]);
        Slice spelling = form_spelling(&table, forms[i]);
        *next = ' ';
        next += form_implies_space(previous, flags);
        previous = flags;
        if (G_LIKELY(spelling.length <= SHORT_SPELLING && !(flags & escaped))) {
            memcpy(next, spelling.data, SHORT_SPELLING);
            next += spelling.length;
            continue;
        }
        out->length = (size_t)(next - out->data);
        if (flags & escaped)
            json_string_escape(spelling, out);
        else
            buffer_append(out, spelling.data, spelling.length);
        next = buffer_reserve(out, (count - i) * (SHORT_SPELLING + 1));
    }
    out->length = (size_t)(next - out->data);
}

static void spell_codes(StoryReader *reader, const Segment *segment, Slice codes, uint8_t escaped,
                        Buffer *out)
{
    const SegmentInfo *info = segment_info(segment);
    uint32_t *forms = buffer_reserve(&reader->forms, codes.length * sizeof *forms);
    size_t count = codes_decode(info->stoppers, info->forms, codes, forms);
    spell_forms(segment_forms(segment), forms, count, escaped, out);
}

void story_reader_text(StoryReader *reader, const Segment *segment, Slice codes, Buffer *out)
{
    spell_codes(reader, segment, codes, 0, out);
}

StoryFrame story_reader_frame(StoryReader *reader, const Segment *segment, uint32_t story)
{
    StoryFrame stored = frame_reader_get(&reader->frames, segment, story);
    reader->title.length = reader->url.length = 0;
    story_reader_text(reader, segment, story_codes(segment, story).title, &reader->title);
    slug_unpack(stored.url, (Slice){reader->title.data, reader->title.length}, &reader->url);
    return (StoryFrame){{reader->url.data, reader->url.length}, stored.frame};
}

void story_reader_json(StoryReader *reader, const Segment *segment, uint32_t story, Buffer *out)
{
    StoryFrame stored = story_reader_frame(reader, segment, story);
    const char *end = stored.frame.data + stored.frame.length;
    for (const char *at = stored.frame.data; at < end; at++) {
        const char *plain = at;
        while (at < end && (unsigned char)*at > FRAME_SOURCE)
            at++;
        buffer_append(out, plain, (size_t)(at - plain));
        if (at == end)
            break;
        if (*at == FRAME_URL)
            json_string_escape(stored.url, out);
        else if (*at == FRAME_SOURCE)
            json_string_escape(story_label(segment, story, slice_of(LABEL_SOURCE)), out);
        else if (*at == FRAME_TITLE)
            json_string_escape((Slice){reader->title.data, reader->title.length}, out);
        else
            spell_codes(reader, segment, story_codes(segment, story).body, FORM_ESCAPED, out);
    }
}
