#include "consumer/record/format1.h"

#include "base/scan.h"
#include "consumer/record/story_time.h"
#include "consumer/record/texts.h"

/* The body was one field, with the description in front of it only if NewsAPI had truncated it. */
static Slice read_body(Decoder *decoder)
{
    const JsonNode *field = format1_field(decoder, ROLE_BODY);
    Buffer *joined = &decoder->format1_body;
    Slice body = texts_of_field(decoder, field, joined);
    if (!field || field->kind != NODE_STRING || !slice_ends_with(body, slice_of(" chars]")))
        return body;
    Slice summary = decoder_text(decoder, format1_field(decoder, ROLE_SUMMARY));
    if (memmem(body.data, body.length, summary.data, summary.length))
        return body;
    joined->length = 0;
    texts_append_paragraph(joined, summary);
    texts_append_paragraph(joined, body);
    return (Slice){joined->data, joined->length};
}

void format1_read(Decoder *decoder, const Record *record, Format1Reading *reading)
{
    const JsonNode *time = decoder->event.format1_time ?: format1_field(decoder, ROLE_TIME);
    *reading = (Format1Reading){
        .dated = time != NULL,
        .time = record->time,
        .source = decoder_text(decoder, format1_field(decoder, ROLE_SOURCE)),
        .url = decoder_text(decoder, format1_field(decoder, ROLE_URL)),
        .title = format1_field(decoder, ROLE_TITLE) ? record->title : slice_of(""),
        .body = read_body(decoder),
    };
    Slice written;
    if (time && (decoder->event.schema || decoder->event.is_change ||
                 time != decoder->fields.nodes[ROLE_TIME]))
        story_time_parse(decoder, time, format1_field(decoder, ROLE_DAY), NULL, &written,
                         &reading->time);
}
