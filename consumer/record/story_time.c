#include "consumer/record/story_time.h"

#include "base/scan.h"
#include "consumer/record/connect_time.h"
#include "index/time/calendar.h"
#include "index/time/stand_in.h"

static void append_text(Decoder *decoder, const JsonNode *field, const RecordEvent *event)
{
    Slice text = decoder_text(decoder, field);
    if (!event || !connect_time_spell(event, field, text, &decoder->clock))
        buffer_append(&decoder->clock, text.data, text.length);
}

static Slice clock_text(const Decoder *decoder)
{
    return (Slice){decoder->clock.data, decoder->clock.length};
}

/* Tables often have the date in one column and the clock in another. */
static Slice join_day_and_clock(Decoder *decoder, const JsonNode *day, const JsonNode *clock,
                                const RecordEvent *event)
{
    decoder->clock.length = 0;
    append_text(decoder, day, event);
    /* A spreadsheet writes a bare date with the clock 00:00:00, which is dropped. If the date has
     * any other clock, the separate clock field is not used. */
    Slice midnight = slice_of(" 00:00:00");
    if (slice_ends_with(clock_text(decoder), midnight))
        decoder->clock.length -= midnight.length;
    if (!memchr(decoder->clock.data, ':', decoder->clock.length)) {
        BUFFER_PUSH(&decoder->clock, char, ' ');
        append_text(decoder, clock, event);
    }
    return clock_text(decoder);
}

TimeStatus story_time_parse(Decoder *decoder, const JsonNode *field, const JsonNode *day,
                            const RecordEvent *event, Slice *written, int64_t *time)
{
    *written = decoder_text(decoder, field);
    decoder->clock.length = 0;
    if (event && connect_time_spell(event, field, *written, &decoder->clock))
        *written = clock_text(decoder);
    TimeStatus status = time_parse(*written, &decoder->time_rules, time);
    if (status != TIME_UNREADABLE || !day || day == field)
        return status;
    *written = join_day_and_clock(decoder, day, field, event);
    return time_parse(*written, &decoder->time_rules, time);
}

static bool url_has_year(Slice url, int64_t time)
{
    char date[CALENDAR_TEXT_SIZE];
    calendar_format(time, NULL, date);
    char step[] = "/YYYY/";
    memcpy(step + 1, date, strlen("YYYY"));
    return memmem(url.data, url.length, step, strlen(step)) != NULL;
}

/* Old archives have real stories on the dates that serve as stand-ins. Such a story is known by the
 * year in its URL. */
static bool is_stand_in(Decoder *decoder, Slice written, TimeStatus status, const Record *record)
{
    if (status != TIME_PARSED)
        return time_is_stand_in(written, &decoder->time_rules);
    return time_may_be_stand_in(record->time) && time_is_stand_in(written, &decoder->time_rules) &&
           !url_has_year(record->url, record->time);
}

/* WordPress and Telegram give a local `date` without its zone, and the true time beside it. */
static bool read_utc_time(Decoder *decoder, int64_t *time)
{
    Fields *fields = &decoder->fields;
    Slice written = decoder_text(decoder, fields->utc_time);
    if (time_parse(written, &(TimeRules){0}, time) != TIME_PARSED || time_may_be_stand_in(*time))
        return false;
    fields_replace(fields, ROLE_TIME, fields->utc_time);
    return true;
}

bool story_time_read(Decoder *decoder, const JsonNode *object, Record *record, StoryTime *result)
{
    Fields *fields = &decoder->fields;
    RecordEvent types = decoder->event;
    const RecordEvent *event = types.schema || types.is_change ? &types : NULL;
    /* Only a table's columns may lack a zone. MongoDB and Jetstream write true instants. */
    types.is_change = types.is_change && !types.has_true_epochs && !types.key.length &&
                      !field_named(object, "_id");
    *result = (StoryTime){.found = fields->utc_time && read_utc_time(decoder, &record->time)};
    if (result->found)
        return decoder_check_time(decoder, record->time, decoder_role_text(decoder, ROLE_TIME));
    while (fields->nodes[ROLE_TIME]) {
        Slice written;
        TimeStatus status =
            story_time_parse(decoder, fields->nodes[ROLE_TIME], fields->nodes[ROLE_DAY], event,
                             &written, &record->time);
        if (!is_stand_in(decoder, written, status, record)) {
            result->found = true;
            return status == TIME_PARSED ? decoder_check_time(decoder, record->time, written)
                                         : decoder_refuse_time(decoder, "", written, status);
        }
        result->stand_in = decoder_role_text(decoder, ROLE_TIME);
        fields_pass_over(fields, ROLE_TIME, object, decoder->rules, &decoder->names);
    }
    return true;
}
