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

/* A form's offset and the next one's, or as much of that as one read gives. A short loop of its own
 * lets many cache misses overlap. */
ALWAYS_INLINE void look_up(FormTable table, const uint32_t *forms, size_t count, uint64_t *offsets)
{
    uint64_t mask = (UINT64_C(1) << table.offsets.width) - 1;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        offsets[i] = bits_read(table.offsets.bits, (uint64_t)forms[i] * table.offsets.width,
                               COLUMN_WIDTH_MAX);
        __builtin_prefetch(table.text.data + MIN(offsets[i] & mask, table.text.length));
    }
}

__attribute__((noinline)) static void spell_slowly(const FormTable *table, uint32_t form,
                                                   uint8_t escaped, Buffer *out)
{
    Slice text = form_spelling(table, form);
    if (form_flags(table, form) & escaped)
        json_string_escape(text, out);
    else
        buffer_append(out, text.data, text.length);
}

/* `escaped` is FORM_ESCAPED for JSON, else 0. The forms are below the table's count. */
VECTOR_CLONES static void spell_forms(const FormTable *known, const uint32_t *forms, size_t count,
                                      uint8_t escaped, Buffer *out)
{
    const FormTable table = *known;
    const uint32_t width = table.offsets.width;
    const uint64_t mask = (UINT64_C(1) << width) - 1;
    /* Beyond this the fast way is not safe, or its one read does not hold both offsets. */
    const uint64_t fast_end = 2 * width <= COLUMN_WIDTH_MAX ? table.text.length : 0;
    const size_t room = FORMS_AT_ONCE * (SHORT_SPELLING + 1);
    uint8_t previous = 0;
    for (size_t length = 0; count; forms += length, count -= length) {
        length = MIN(count, FORMS_AT_ONCE);
        uint64_t offsets[FORMS_AT_ONCE];
        look_up(table, forms, length, offsets);
        char *next = buffer_reserve(out, room);
        for (size_t i = 0; i < length; i++) {
            uint8_t flags = table.flags[forms[i]];
            uint64_t begin = offsets[i] & mask;
            uint64_t size = (offsets[i] >> width & mask) - begin;
            *next = ' ';
            next += form_implies_space(previous, flags);
            previous = flags;
            if (G_LIKELY(size <= SHORT_SPELLING && begin < fast_end && !(flags & escaped))) {
                memcpy(next, table.text.data + begin, SHORT_SPELLING);
                next += size;
                continue;
            }
            out->length = (size_t)(next - out->data);
            spell_slowly(known, forms[i], escaped, out);
            next = buffer_reserve(out, room);
        }
        out->length = (size_t)(next - out->data);
    }
}

static void spell_codes(StoryReader *reader, const Segment *segment, Slice codes, uint8_t escaped,
                        Buffer *out)
{
    FormTable table = segment_forms(segment);
    uint32_t *forms = buffer_reserve(&reader->forms, codes.length * sizeof *forms);
    size_t count = codes_decode(segment_info(segment)->stoppers, table.count, codes, forms);
    spell_forms(&table, forms, count, escaped, out);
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
    return index < count ? analyser_label_of(form_spelling(&table, forms[index])).value
                         : slice_of("");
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
