/* Turns a story's codes and frame back into text and JSON. */
#include "index/json_string.h"
#include "index/lanes.h"
#include "index/record.h"
#include "index/segment/frames.h"
#include "index/segment/slug.h"
#include "index/segment/story.h"
#include "index/text/analyser.h"
#include "index/time/calendar.h"
#include "index/vector.h"

enum {
    SHORT_SPELLING = 16,
    FORMS_AT_ONCE = 512,
};

struct StoryReader {
    FrameReader frames;
    Buffer forms;
    Buffer title;
    Buffer url;
    StoryCodes codes; /* of the story whose title and URL those are */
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

/* Where a form's text is, and its FormFlags. */
typedef struct {
    uint32_t offset;
    uint32_t length;
    uint8_t flags;
} Spelling;

/* A short loop of its own lets many cache misses overlap. */
ALWAYS_INLINE void look_up(FormTable table, const uint32_t *forms, size_t count, Spelling *found)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t entry = column_get(table.entries, forms[i]);
        uint64_t end = MIN(column_get(table.entries, forms[i] + 1) >> CHAR_BIT, table.text.length);
        uint64_t begin = MIN(entry >> CHAR_BIT, end);
        __builtin_prefetch(table.text.data + begin);
        found[i] = (Spelling){(uint32_t)begin, (uint32_t)(end - begin), (uint8_t)entry};
    }
}

/* `escaped` is FORM_ESCAPED for JSON, else 0. */
VECTOR_CLONES static void spell_forms(FormTable table, const uint32_t *forms, size_t count,
                                      uint8_t escaped, Buffer *out)
{
    uint8_t previous = 0;
    for (size_t done = 0; done < count; done += FORMS_AT_ONCE) {
        size_t length = MIN(count - done, FORMS_AT_ONCE);
        Spelling found[FORMS_AT_ONCE];
        look_up(table, forms + done, length, found);
        char *next = buffer_reserve(out, length * (SHORT_SPELLING + 1));
        for (const Spelling *each = found; each < found + length; each++) {
            Slice text = {table.text.data + each->offset, each->length};
            *next = ' ';
            next += form_implies_space(previous, each->flags);
            previous = each->flags;
            if (G_LIKELY(text.length <= SHORT_SPELLING && !(previous & escaped))) {
                memcpy(next, text.data, SHORT_SPELLING);
                next += text.length;
                continue;
            }
            out->length = (size_t)(next - out->data);
            if (previous & escaped)
                json_string_escape(text, out);
            else
                buffer_append(out, text.data, text.length);
            next = buffer_reserve(out, length * (SHORT_SPELLING + 1));
        }
        out->length = (size_t)(next - out->data);
    }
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
    reader->codes = story_codes(segment, story);
    story_reader_text(reader, segment, reader->codes.title, &reader->title);
    slug_unpack(stored.url, (Slice){reader->title.data, reader->title.length}, &reader->url);
    return (StoryFrame){{reader->url.data, reader->url.length}, stored.frame};
}

/* Frames lie in a Buffer, so a vector may be read past their end. */
static const char *next_marker(const char *at, const char *end)
{
    for (; at < end; at += LANES) {
        uint64_t markers = lanes_mask(lanes_within(lanes_load(at), 0, FRAME_LAST));
        if (markers)
            return MIN(at + __builtin_ctzll(markers), end);
    }
    return end;
}

static Slice label_value(StoryReader *reader, const Segment *segment, size_t index)
{
    FormTable table = segment_forms(segment);
    Slice codes = reader->codes.labels;
    uint32_t *forms = buffer_reserve(&reader->forms, codes.length * sizeof *forms);
    size_t count = codes_decode(segment_info(segment)->stoppers, table.count, codes, forms);
    return index < count ? analyser_label_of(form_spelling(&table, forms[index])).value : slice_of("");
}

void story_reader_json(StoryReader *reader, const Segment *segment, uint32_t story, Buffer *out)
{
    StoryFrame stored = story_reader_frame(reader, segment, story);
    const char *end = stored.frame.data + stored.frame.length;
    char time[CALENDAR_TEXT_SIZE];
    calendar_format(segment_time(segment, story), NULL, time);
    for (const char *at = stored.frame.data; at < end; at++) {
        const char *plain = at;
        at = next_marker(at, end);
        buffer_append(out, plain, (size_t)(at - plain));
        if (at == end)
            break;
        if (*at == FRAME_URL)
            json_string_escape(stored.url, out);
        else if (*at == FRAME_TITLE)
            json_string_escape((Slice){reader->title.data, reader->title.length}, out);
        else if (*at == FRAME_BODY)
            spell_codes(reader, segment, reader->codes.body, FORM_ESCAPED, out);
        else if (*at == FRAME_DATE)
            buffer_append(out, time, FRAME_DATE_LENGTH);
        else if (*at == FRAME_CLOCK)
            buffer_append(out, time + FRAME_CLOCK_OFFSET, FRAME_CLOCK_LENGTH);
        else
            json_string_escape(label_value(reader, segment, (size_t)(*at - FRAME_LABEL)), out);
    }
}
