#include "consumer/record/ngram.h"

#include "base/json_string.h"
#include "base/scan.h"
#include "consumer/limits.h"
#include "index/query/query.h"
#include "index/time/calendar.h"

typedef enum {
    COLUMN_DATE,
    COLUMN_STATION,
    COLUMN_HOUR,
    COLUMN_NGRAM,
    COLUMN_COUNT,
    COLUMN_SHOW,
    COLUMNS,
} NgramColumn;

enum {
    MOST_WORDS = 5,
    MOST_LABELS = 4,
    DECIMAL = 10,
    HOUR_FACTOR = 100, /* in HHMM */
    HOURS_A_DAY = 24,
    MINUTES_AN_HOUR = 60,
};

/* Stores up to COLUMNS columns, and returns how many the row has in all. */
static size_t split_columns(Slice row, Slice columns[COLUMNS])
{
    const char *end = slice_end(row);
    size_t count = 0;
    for (const char *at = row.data;; count++) {
        const char *tab = scan_for(at, end, '\t', '\t', '\t');
        if (count < COLUMNS)
            columns[count] = slice_trim(slice_between(at, tab));
        if (tab == end)
            return count + 1;
        at = tab + 1;
    }
}

/* Parses a decimal number. It also strips leading zeros from `text`, which goes into the frame,
 * because JSON does not allow them. */
static bool read_number(Slice *text, uint32_t *number)
{
    uint64_t value = 0;
    while (text->length > 1 && text->data[0] == '0')
        *text = slice_after(*text, 1);
    for (size_t i = 0; i < text->length; i++) {
        value = value * DECIMAL + (uint64_t)(text->data[i] - '0');
        if (!g_ascii_isdigit(text->data[i]) || value > UINT32_MAX)
            return false;
    }
    *number = (uint32_t)value;
    return text->length > 0;
}

static bool refuse_column(Decoder *decoder, const char *kind, const char *name, Slice value,
                          const char *wanted)
{
    const size_t longest = 80;
    g_autofree char *shown = g_utf8_make_valid(value.data, (gssize)MIN(value.length, longest));
    return decoder_refuse(decoder, kind, "%s is \"%s\", and should be %s", name, shown, wanted);
}

static bool read_time(Decoder *decoder, Slice columns[COLUMNS], int64_t *time)
{
    const Slice written = columns[COLUMN_DATE];
    uint32_t number = 0;
    if (!read_number(&columns[COLUMN_DATE], &number) ||
        columns[COLUMN_DATE].length != strlen("YYYYMMDD") ||
        time_parse(columns[COLUMN_DATE], &(TimeRules){0}, time) != TIME_PARSED)
        return refuse_column(decoder, REJECT_TIME, "DATE", written, "a day as YYYYMMDD");
    if (!read_number(&columns[COLUMN_HOUR], &number) || number / HOUR_FACTOR >= HOURS_A_DAY ||
        number % HOUR_FACTOR >= MINUTES_AN_HOUR)
        return refuse_column(decoder, REJECT_TIME, "HOUR", columns[COLUMN_HOUR], "a time as HHMM");
    *time += number / HOUR_FACTOR * HOUR_MS + number % HOUR_FACTOR * MINUTE_MS;
    return decoder_check_time(decoder, *time, columns[COLUMN_DATE]);
}

static size_t count_words(Slice ngram)
{
    size_t count = 0;
    for (size_t i = 0; i < ngram.length; i++)
        count += ngram.data[i] != ' ' && (i == 0 || ngram.data[i - 1] == ' ');
    return count;
}

static void append(Buffer *frame, const char *text)
{
    buffer_append(frame, text, strlen(text));
}

static Slice build_frame(Buffer *frame, const Slice columns[COLUMNS], bool has_show)
{
    frame->length = 0;
    append(frame, "{\"DATE\":");
    buffer_append(frame, columns[COLUMN_DATE].data, columns[COLUMN_DATE].length);
    append(frame, ",\"STATION\":\"");
    if (columns[COLUMN_STATION].length)
        BUFFER_PUSH(frame, char, FRAME_LABEL);
    append(frame, "\",\"HOUR\":");
    buffer_append(frame, columns[COLUMN_HOUR].data, columns[COLUMN_HOUR].length);
    append(frame, ",\"NGRAM\":\"");
    BUFFER_PUSH(frame, char, FRAME_TITLE);
    append(frame, "\",\"COUNT\":");
    buffer_append(frame, columns[COLUMN_COUNT].data, columns[COLUMN_COUNT].length);
    if (has_show) {
        append(frame, ",\"SHOW\":\"");
        json_string_escape(columns[COLUMN_SHOW], frame);
        append(frame, "\"");
    }
    append(frame, "}");
    return (Slice){frame->data, frame->length};
}

static size_t fill_labels(Label labels[MOST_LABELS], const Slice columns[COLUMNS], size_t words)
{
    static const char digits[] = "012345";
    size_t count = 0;
    if (columns[COLUMN_STATION].length)
        labels[count++] = (Label){slice_of(LABEL_SOURCE), columns[COLUMN_STATION]};
    if (columns[COLUMN_SHOW].length) {
        labels[count++] = (Label){slice_of("show"), columns[COLUMN_SHOW]};
        labels[count++] = (Label){slice_of(role_name(ROLE_INDUSTRY)), columns[COLUMN_SHOW]};
    }
    labels[count++] = (Label){slice_of(LABEL_NGRAM_WORDS), {&digits[words], 1}};
    return count;
}

static Identity identify(Decoder *decoder, const Slice columns[COLUMNS], int64_t time)
{
    time = GINT64_TO_LE(time);
    decoder_identity_add(decoder, (Slice){(const char *)&time, sizeof time});
    decoder_identity_add(decoder, columns[COLUMN_STATION]);
    decoder_identity_add(decoder, columns[COLUMN_SHOW]);
    decoder_identity_add(decoder, columns[COLUMN_NGRAM]);
    return decoder_identity_finish(decoder);
}

static bool read_row(Decoder *decoder, Slice row, Label labels[MOST_LABELS], Record *record)
{
    Slice columns[COLUMNS] = {[COLUMN_SHOW] = slice_of("")};
    if (row.length > LIMIT_RECORD_BYTES)
        return decoder_refuse(decoder, REJECT_SIZE, "a row of %zu bytes; the limit is %d",
                              row.length, LIMIT_RECORD_BYTES);
    if (!scan_is_utf8(row))
        return decoder_refuse_encoding(decoder);
    size_t count = split_columns(row, columns);
    if (count != COLUMNS && count != COLUMN_SHOW)
        return decoder_refuse(decoder, REJECT_SHAPE,
                              "%zu columns, where an n-gram row has DATE, STATION, HOUR, NGRAM, "
                              "COUNT and perhaps SHOW, with tabs between them",
                              count);
    *record = (Record){.title = columns[COLUMN_NGRAM], .body = slice_of(""), .url = slice_of("")};
    if (!read_time(decoder, columns, &record->time))
        return false;
    if (!read_number(&columns[COLUMN_COUNT], &record->weight) || record->weight == 0)
        return refuse_column(decoder, REJECT_FIELDS, "COUNT", columns[COLUMN_COUNT],
                             "a whole number from 1 to 4294967295");
    size_t words = count_words(record->title);
    if (words == 0 || words > MOST_WORDS)
        return refuse_column(decoder, REJECT_FIELDS, "NGRAM", record->title, "1 to 5 words");
    record->labels = labels;
    record->label_count = fill_labels(labels, columns, words);
    record->frame = build_frame(&decoder->frame, columns, count == COLUMNS);
    record->version = (RecordVersion){
        .identity = identify(decoder, columns, record->time),
        .content = record->weight,
        .flags = decoder->flags | decoder->rules->flags,
    };
    return true;
}

void ngram_read(Decoder *decoder, Slice row)
{
    Slice header = slice_of("date\t");
    if (row.length > header.length &&
        g_ascii_strncasecmp(row.data, header.data, header.length) == 0)
        return;
    Label labels[MOST_LABELS];
    Record record;
    if (read_row(decoder, row, labels, &record))
        decoder->sink->accept(decoder->sink->context, &record, row);
    else
        decoder_reject(decoder, row);
}
