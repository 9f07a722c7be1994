/* Turns a story's codes and frame back into text and JSON. */
#include "base/json_string.h"
#include "base/lanes.h"
#include "base/vector.h"
#include "index/record.h"
#include "index/segment/frames.h"
#include "index/segment/slug.h"
#include "index/segment/story.h"
#include "index/text/analyser.h"
#include "index/time/calendar.h"

enum {
    PLANNED_TOGETHER = 32,
    FORMS_AT_ONCE = 512,
    DECIMAL = 10,
};

struct StoryReader {
    FrameReader frames;
    Buffer forms;
    Buffer title;
    Buffer url;
    Buffer body;     /* empty until a frame refers to a part of it */
    FormTable table; /* of the segment that is being read, as is `stoppers` */
    uint32_t stoppers;
    StoryCodes codes; /* of the story that `title` and `url` belong to */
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
    buffer_clear(&reader->body);
    g_free(reader);
}

__attribute__((noinline)) static void spell_slowly(const FormTable *table, uint32_t form, bool json,
                                                   Buffer *out)
{
    Slice text = form_spelling(table, form);
    if (json)
        json_string_escape(text, out);
    else
        buffer_append(out, text.data, text.length);
}

/* The plan for copying a run of forms: where each one's text is, and how much to copy. */
typedef struct {
    uint32_t offsets[FORMS_AT_ONCE];
    uint8_t lows[1 + FORMS_AT_ONCE]; /* of the places; the first is the previous form's */
    uint8_t spaces[FORMS_AT_ONCE];
    uint8_t lengths[FORMS_AT_ONCE]; /* 0 if one copy will not do */
} Copies;

/* The first loop is kept short so that many cache misses overlap. The compiler vectorises the
 * second. */
ALWAYS_INLINE void plan_copies(const FormTable *table, const uint32_t *forms, size_t count,
                               bool json, Copies *restrict copies)
{
    const Column places = table->places;
    const uint64_t last_offset = table->text.length;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t place = column_get(places, forms[i]);
        copies->offsets[i] = (uint32_t)MIN(place >> PLACE_OFFSET_SHIFT, last_offset);
        copies->lows[i + 1] = (uint8_t)place;
        __builtin_prefetch(table->text.data + copies->offsets[i]);
    }
    const uint8_t unfit = json ? 0 : PLACE_ESCAPED;
    for (size_t base = 0; base < count; base += PLANNED_TOGETHER) {
        for (size_t i = base; i < base + PLANNED_TOGETHER; i++) {
            uint8_t low = copies->lows[i + 1];
            copies->spaces[i] = (copies->lows[i] & low & PLACE_WORD) != 0;
            copies->lengths[i] = low & unfit ? 0 : low & PLACE_LENGTH;
        }
    }
}

/* Appends the text of `forms`, each of which must be below the table's count. */
VECTOR_CLONES static void spell_forms(const FormTable *table, const uint32_t *forms, size_t count,
                                      bool json, Buffer *out)
{
    const size_t room = FORMS_AT_ONCE * (PLACE_LENGTH + 1);
    const char *text = table->text.data;
    Copies copies;
    copies.lows[0] = 0;
    for (size_t length = 0; count; forms += length, count -= length) {
        length = MIN(count, FORMS_AT_ONCE);
        plan_copies(table, forms, length, json, &copies);
        copies.lows[0] = copies.lows[length];
        char *next = buffer_reserve(out, room);
#pragma GCC unroll 4
        for (size_t i = 0; i < length; i++) {
            size_t size = copies.lengths[i];
            const char *from = text + copies.offsets[i];
            size_t space = copies.spaces[i];
            *next = ' ';
            memcpy(next + space, from, PLACE_LENGTH + 1);
            next += space + size;
            if (G_UNLIKELY(!size)) {
                out->length = (size_t)(next - out->data);
                spell_slowly(table, forms[i], json, out);
                next = buffer_reserve(out, room);
            }
        }
        out->length = (size_t)(next - out->data);
    }
}

static void spell_codes(StoryReader *reader, Slice codes, bool json, Buffer *out)
{
    const FormTable *table = &reader->table;
    reader->forms.length = 0;
    size_t count = codes_decode(reader->stoppers, table->count, codes, &reader->forms);
    spell_forms(table, BUFFER_ITEMS(&reader->forms, uint32_t), count, json, out);
}

static void turn_to(StoryReader *reader, const Segment *segment)
{
    reader->table = segment_forms(segment);
    reader->stoppers = segment_info(segment)->stoppers;
}

void story_reader_text(StoryReader *reader, const Segment *segment, Slice codes, Buffer *out)
{
    turn_to(reader, segment);
    spell_codes(reader, codes, false, out);
}

StoryFrame story_reader_frame(StoryReader *reader, const Segment *segment, uint32_t story)
{
    /* The codes arrive from memory while the frame is decompressed. */
    reader->codes = story_codes(segment, story);
    story_prefetch(&reader->codes);
    StoryFrame stored = frame_reader_get(&reader->frames, segment, story);
    reader->title.length = reader->url.length = 0;
    story_reader_text(reader, segment, reader->codes.title, &reader->title);
    slug_unpack(stored.url, (Slice){reader->title.data, reader->title.length}, &reader->url);
    return (StoryFrame){{reader->url.data, reader->url.length}, stored.frame};
}

/* Copies up to the next marker, and returns where that is. Frames lie in a Buffer, so a vector may
 * be read past their end. */
static const char *copy_to_marker(const char *at, const char *end, Buffer *out)
{
    char *to = buffer_reserve(out, (size_t)(end - at));
    size_t length = 0;
    for (size_t run = LANES; run == LANES && at + length < end; length += run) {
        Lanes bytes = lanes_load(at + length);
        memcpy(to + length, &bytes, sizeof bytes);
        run = (size_t)__builtin_ctzll(lanes_mask(lanes_within(bytes, 0, FRAME_LAST)) | 1U << LANES);
    }
    length = MIN(length, (size_t)(end - at));
    out->length += length;
    return at + length;
}

static void spell_label(const StoryReader *reader, size_t index, Buffer *out)
{
    Slice codes = reader->codes.labels;
    uint32_t form = 0;
    for (size_t i = 0; i <= index; i++)
        if (!code_take(reader->stoppers, &codes, &form))
            return;
    Slice value = analyser_label_of(form_spelling(&reader->table, form)).value;
    if (form_flags(&reader->table, form) & FORM_ESCAPED)
        json_string_escape(value, out);
    else
        buffer_append(out, value.data, value.length);
}

/* Reads the digits that follow `*at`, and leaves it at the separator after them. */
static size_t read_number(const char **at, const char *end)
{
    size_t number = 0;
    while (*at + 1 < end && g_ascii_isdigit(*++*at))
        number = number * DECIMAL + (size_t)g_ascii_digit_value(**at);
    return number;
}

/* `at` is a FRAME_BODY_PART. Returns the last byte of the numbers that follow it. */
static const char *spell_body_part(StoryReader *reader, const char *at, const char *end,
                                   Buffer *out)
{
    if (reader->body.length == 0)
        spell_codes(reader, reader->codes.body, false, &reader->body);
    size_t start = read_number(&at, end);
    size_t length = read_number(&at, end);
    if (start < reader->body.length)
        json_string_escape(
            (Slice){reader->body.data + start, MIN(length, reader->body.length - start)}, out);
    return at;
}

void story_reader_json(StoryReader *reader, const Segment *segment, uint32_t story, Buffer *out)
{
    int64_t instant = segment_time(segment, story);
    StoryFrame stored = story_reader_frame(reader, segment, story);
    const char *end = stored.frame.data + stored.frame.length;
    reader->body.length = 0;
    char time[CALENDAR_TEXT_SIZE];
    calendar_format(instant, NULL, time);
    for (const char *at = stored.frame.data; (at = copy_to_marker(at, end, out)) < end; at++) {
        if (*at == FRAME_URL)
            json_string_escape(stored.url, out);
        else if (*at == FRAME_TITLE)
            json_string_escape((Slice){reader->title.data, reader->title.length}, out);
        else if (*at == FRAME_BODY)
            spell_codes(reader, reader->codes.body, true, out);
        else if (*at == FRAME_BODY_PART)
            at = spell_body_part(reader, at, end, out);
        else if (*at == FRAME_DATE)
            buffer_append(out, time, FRAME_DATE_LENGTH);
        else if (*at == FRAME_CLOCK)
            buffer_append(out, time + FRAME_CLOCK_OFFSET, FRAME_CLOCK_LENGTH);
        else
            spell_label(reader, (size_t)(*at - FRAME_LABEL), out);
    }
}
