#include "index/segment/stored_record.h"

#include "index/segment/identities.h"
#include "index/segment/sections.h"
#include "index/text/analyser.h"

#include <unicode/ustring.h>

void record_reader_clear(RecordReader *reader)
{
    g_clear_pointer(&reader->reader, story_reader_free);
    buffer_clear(&reader->text);
    buffer_clear(&reader->labels);
    buffer_clear(&reader->forms);
}

static StoryReader *story_reader_of(RecordReader *reader)
{
    if (!reader->reader)
        reader->reader = story_reader_new();
    return reader->reader;
}

/* The analyser takes only valid UTF-8, and a damaged segment may give any bytes. GLib's check
 * would also refuse a NUL, which a story may hold. */
static Slice validated(const Segment *segment, Slice text)
{
    UErrorCode status = U_ZERO_ERROR;
    u_strFromUTF8(NULL, 0, NULL, text.data, (int32_t)text.length, &status);
    if (status != U_INVALID_CHAR_FOUND)
        return text;
    segment_mark_damaged(segment, "a story's text is not UTF-8");
    return slice_of("");
}

Record record_reader_text(RecordReader *reader, const Segment *segment, uint32_t story)
{
    StoryCodes codes = story_codes(segment, story);
    FormTable table = segment_forms(segment);
    reader->forms.length = 0;
    size_t label_count =
        codes_decode(segment_info(segment)->stoppers, table.count, codes.labels, &reader->forms);
    Label *labels = buffer_reserve(&reader->labels, label_count * sizeof *labels);
    for (size_t i = 0; i < label_count; i++) {
        uint32_t form = BUFFER_ITEMS(&reader->forms, uint32_t)[i];
        labels[i] = analyser_label_of(validated(segment, form_spelling(&table, form)));
    }
    Buffer *text = &reader->text;
    text->length = 0;
    buffer_reserve(text, 0);
    story_reader_text(story_reader_of(reader), segment, codes.title, text);
    size_t title_length = text->length;
    story_reader_text(reader->reader, segment, codes.body, text);
    Slice body = {text->data + title_length, text->length - title_length};
    return (Record){.title = validated(segment, (Slice){text->data, title_length}),
                    .body = validated(segment, body),
                    .labels = labels,
                    .label_count = label_count};
}

Record record_reader_whole(RecordReader *reader, const Segment *segment, uint32_t story)
{
    Record record = record_reader_text(reader, segment, story);
    StoryFrame frame = story_reader_frame(reader->reader, segment, story);
    record.url = frame.url;
    record.frame = frame.frame;
    return record;
}

Sketch record_reader_tombstone(RecordReader *reader, const Segment *segment, uint32_t story)
{
    Sketch sketch = {0};
    RecordVersion version = story_version(segment, story);
    if (version_is_from_format1(&version))
        return sketch;
    Slice frame = story_reader_frame(story_reader_of(reader), segment, story).frame;
    if (frame.length == sizeof sketch)
        memcpy(&sketch, frame.data, sizeof sketch);
    else
        segment_mark_damaged(segment, "a tombstone has no sketch");
    return sketch;
}
