/* Decodes messages, and compares what they came to with patterns. */
#pragma once

#include "base/json_string.h"
#include "consumer/record/ingest.h"
#include "index/seam.h"
#include "index/time/calendar.h"
#include "tests/support/testing.h"

#define TIME "\"createTime\":\"2023-10-01 09:10:53\""
#define GOOD(title) "{" TIME ",\"title\":\"" title "\"}"
#define AT "2023-10-01T09:10:53Z"
/* Spells JSON without escaping its quotes. */
#define JSON(...) #__VA_ARGS__
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* What a message came to. `text` has a line for each record, accepted or not. */
typedef struct {
    GString *text;
    GString *frame; /* this and the rest: of the last record accepted */
    GString *restored;
    RecordVersion version;
    uint32_t weight;
} Result;

static inline void result_clear(Result *result)
{
    g_string_free(result->text, TRUE);
    g_string_free(result->frame, TRUE);
    g_string_free(result->restored, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Result, result_clear)

static inline void restore(const Record *record, GString *out)
{
    char time[CALENDAR_TEXT_SIZE];
    calendar_format(record->time, NULL, time);
    Slice texts[FRAME_LAST + 1] = {[FRAME_TITLE] = record->title,
                                   [FRAME_BODY] = record->body,
                                   [FRAME_URL] = record->url,
                                   [FRAME_DATE] = {time, FRAME_DATE_LENGTH},
                                   [FRAME_CLOCK] = {time + FRAME_CLOCK_OFFSET, FRAME_CLOCK_LENGTH}};
    for (size_t i = 0; i < record->label_count && FRAME_LABEL + i <= FRAME_LAST; i++)
        texts[FRAME_LABEL + i] = record->labels[i].value;
    g_auto(Buffer) json = {0};
    for (size_t i = 0; i < record->frame.length; i++) {
        unsigned char byte = record->frame.data[i];
        if (byte == FRAME_BODY_PART) {
            char *end = NULL;
            size_t start = strtoul(record->frame.data + i + 1, &end, 10);
            size_t length = strtoul(end + 1, &end, 10);
            assert_true(*end == ';' && start + length <= record->body.length);
            json_string_escape((Slice){record->body.data + start, length}, &json);
            i = (size_t)(end - record->frame.data);
        } else if (byte <= FRAME_LAST)
            json_string_escape(texts[byte], &json);
        else
            buffer_append(&json, &byte, 1);
    }
    g_string_append_len(g_string_truncate(out, 0), json.data, json.length);
}

static inline void accept_record(void *context, const Record *record, G_GNUC_UNUSED Slice raw)
{
    Result *result = context;
    char time[CALENDAR_TEXT_SIZE];
    calendar_format(record->time, NULL, time);
    g_string_append_printf(result->text, "%s%s|%.*s|%.*s|%.*s",
                           record->version.flags & RECORD_WITHDRAWN ? "-" : "", time,
                           (int)record->title.length, record->title.data, (int)record->body.length,
                           record->body.data, (int)record->url.length, record->url.data);
    for (size_t i = 0; i < record->label_count; i++)
        g_string_append_printf(result->text, "|%.*s=%.*s", (int)record->labels[i].name.length,
                               record->labels[i].name.data, (int)record->labels[i].value.length,
                               record->labels[i].value.data);
    g_string_append_c(result->text, '\n');
    g_string_append_len(g_string_truncate(result->frame, 0), record->frame.data,
                        record->frame.length);
    restore(record, result->restored);
    result->version = record->version;
    result->weight = record->weight;
}

static inline void reject_record(void *context, Slice raw, const char *kind, const char *reason)
{
    assert_true(g_utf8_validate(reason, -1, NULL));
    g_string_append_printf(((Result *)context)->text, "!%s %zu: %s\n", kind, raw.length, reason);
}

/* A Kafka message. A tombstone has no value. */
typedef struct {
    const char *value;
    const char *key;
} Message;

static inline Result ingest_all(InputOptions options, const Message *messages, size_t count)
{
    g_autoptr(InputFormat) input_format = input_format_new(&options, NULL);
    assert_non_null(input_format);
    g_autoptr(Decoder) decoder = decoder_take(input_format);
    Result result = {
        .text = g_string_new(""), .frame = g_string_new(""), .restored = g_string_new("")};
    for (const Message *message = messages; message < messages + count; message++) {
        Slice value = slice_of(message->value ? message->value : "");
        ingest_keyed_message(decoder, slice_of(message->key ? message->key : ""),
                             message->value ? &value : NULL, 0,
                             &(RecordSink){accept_record, reject_record, &result});
    }
    return result;
}

static inline Result ingest(InputOptions options, const char *message)
{
    return ingest_all(options, &(Message){.value = message}, 1);
}

/* Each line of `pattern` matches one record; * matches anything. */
static inline void check_all(InputOptions options, const Message *messages, size_t count,
                             const char *pattern)
{
    g_auto(Result) result = ingest_all(options, messages, count);
    g_auto(GStrv) found = g_strsplit(g_strchomp(result.text->str), "\n", -1);
    g_auto(GStrv) wanted = g_strsplit(pattern, "\n", -1);
    bool same = g_strv_length(found) == g_strv_length(wanted);
    for (size_t i = 0; same && found[i]; i++)
        same = g_pattern_match_simple(wanted[i], found[i]);
    if (!same)
        fail_msg("%.300s\ngave\n%.600s\nand not\n%s",
                 messages->value ? messages->value : "a tombstone", result.text->str, pattern);
}

static inline void check_with(InputOptions options, const char *message, const char *pattern)
{
    check_all(options, &(Message){.value = message}, 1, pattern);
}

static inline void check(const char *message, const char *pattern)
{
    check_with((InputOptions){0}, message, pattern);
}
