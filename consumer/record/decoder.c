#include "consumer/record/decoder.h"

#include "base/scan.h"
#include "consumer/limits.h"
#include "index/time/calendar.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

Decoder *decoder_new(const Rules *rules, InputNotes *notes)
{
    Decoder *decoder = g_new0(Decoder, 1);
    decoder->rules = rules;
    decoder->notes = notes;
    decoder->time_rules = decoder->rules->time;
    decoder->time_rules.memo = &decoder->zone_memo;
    decoder->reason = g_string_new(NULL);
    return decoder;
}

void decoder_free(Decoder *decoder)
{
    Buffer *buffers[] = {&decoder->message,     &decoder->title,        &decoder->body,
                         &decoder->clock,       &decoder->labels,       &decoder->found,
                         &decoder->identity,    &decoder->frame,        &decoder->inner_text,
                         &decoder->joined_body, &decoder->format1_body, &decoder->page};
    for (size_t i = 0; i < G_N_ELEMENTS(buffers); i++)
        buffer_clear(buffers[i]);
    document_clear(&decoder->document);
    document_clear(&decoder->inner);
    g_string_free(decoder->reason, TRUE);
    g_free(decoder);
}

Slice decoder_text(Decoder *decoder, const JsonNode *field)
{
    const JsonNode *value = field_value(field, &decoder->names);
    return value ? slice_trim(value->text) : slice_of("");
}

Slice decoder_role_text(Decoder *decoder, Role role)
{
    const JsonNode *field = decoder->fields.nodes[role];
    if (!field)
        return slice_of("");
    return field->size == 1 ? slice_trim(field->text) : decoder_text(decoder, field);
}

bool decoder_refuse(Decoder *decoder, const char *kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    decoder->kind = kind;
    g_string_vprintf(decoder->reason, format, arguments);
    va_end(arguments);
    return false;
}

bool decoder_refuse_encoding(Decoder *decoder)
{
    const char *named = decoder->rules->encoding;
    return named ? decoder_refuse(decoder, REJECT_ENCODING, "not %s, which --encoding names", named)
                 : decoder_refuse(decoder, REJECT_ENCODING, REASON_NOT_UTF8);
}

bool decoder_refuse_time(Decoder *decoder, const char *prefix, Slice written, TimeStatus status)
{
    g_autofree char *reason = time_parse_explain(written, status);
    return decoder_refuse(decoder, status == TIME_AMBIGUOUS ? REJECT_DATE_ORDER : REJECT_TIME,
                          "%s%s", prefix, reason);
}

void decoder_reject(Decoder *decoder, Slice raw)
{
    decoder->sink->reject(decoder->sink->context, raw, decoder->kind, decoder->reason->str);
}

bool decoder_check_time(Decoder *decoder, int64_t time, Slice written)
{
    if (time < LIMIT_EARLIEST_TIME)
        return decoder_refuse(decoder, REJECT_TIME, "the time \"%.*s\" is before 1800",
                              (int)written.length, written.data);
    if (time > decoder->latest_time)
        decoder->latest_time =
            g_get_real_time() / G_TIME_SPAN_MILLISECOND + LIMIT_DAYS_AHEAD * DAY_MS;
    return time <= decoder->latest_time ||
           decoder_refuse(decoder, REJECT_TIME, "the time \"%.*s\" is more than %d days ahead",
                          (int)written.length, written.data, LIMIT_DAYS_AHEAD);
}

void decoder_identity_add(Decoder *decoder, Slice part)
{
    uint32_t length = GUINT32_TO_LE((uint32_t)part.length);
    buffer_append(&decoder->identity, &length, sizeof length);
    buffer_append(&decoder->identity, part.data, part.length);
}

Identity decoder_identity_finish(Decoder *decoder)
{
    XXH128_hash_t hash = XXH3_128bits(decoder->identity.data, decoder->identity.length);
    decoder->identity.length = 0;
    return (Identity){hash.high64, hash.low64};
}
