#include "consumer/record/story_time.h"

#include "consumer/record/connect_time.h"
#include "consumer/scan.h"
#include "index/time/calendar.h"
#include "index/time/stand_in.h"

enum {
    NEAR_DAYS = 8,
    DAYS_BEFORE_1900 = 25567,
    NEIGHBOURS_OF_A_REAL_DATE = 2,
};

static void append_text(Decoder *decoder, const JsonNode *field, const RecordEvent *event)
{
    Slice text = decoder_text(decoder, field);
    if (!event || !connect_time_spell(event, field->key, text, &decoder->clock))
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
    if (event && connect_time_spell(event, field->key, *written, &decoder->clock))
        *written = clock_text(decoder);
    TimeStatus status = time_parse(*written, &decoder->time_rules, time);
    if (status != TIME_UNREADABLE || !day || day == field)
        return status;
    *written = join_day_and_clock(decoder, day, field, event);
    return time_parse(*written, &decoder->time_rules, time);
}

/* The bit in InputNotes.days_near_stand_ins for a date near 1970-01-01 or 1900-01-01, or else 0.
 * `neighbours` is set to the bits of all the days near the same one. */
static unsigned day_bit(int64_t time, unsigned *neighbours)
{
    int64_t day = calendar_floor(time + DAY_MS / 2, DAY_MS) / DAY_MS;
    bool near_1900 = day < -DAYS_BEFORE_1900 / 2;
    int64_t distance = day + (near_1900 ? DAYS_BEFORE_1900 : 0);
    int first = near_1900 ? 2 * NEAR_DAYS : 0;
    *neighbours = ((1U << 2 * NEAR_DAYS) - 1) << first;
    bool is_near = distance >= -NEAR_DAYS && distance < NEAR_DAYS;
    return is_near ? 1U << (first + NEAR_DAYS + distance) : 0;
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
 * year in its URL, or by being in an input that has stories of the days around it too. */
static bool is_stand_in(Decoder *decoder, Slice written, TimeStatus status, const Record *record)
{
    if (status != TIME_PARSED)
        return time_is_stand_in(written, &decoder->time_rules);
    if (!time_may_be_stand_in(record->time))
        return false;
    unsigned neighbours = 0;
    bool has_clock = memchr(written.data, ':', written.length) != NULL;
    unsigned bit = has_clock ? 0 : day_bit(record->time, &neighbours);
    atomic_uint *days = &decoder->notes->days_near_stand_ins;
    if (!time_is_stand_in(written, &decoder->time_rules)) {
        atomic_fetch_or(days, bit);
        return false;
    }
    if (bit && __builtin_popcount(*days & neighbours) >= NEIGHBOURS_OF_A_REAL_DATE)
        return false;
    return !url_has_year(record->url, record->time);
}

bool story_time_read(Decoder *decoder, const JsonNode *object, Record *record, StoryTime *result)
{
    Fields *fields = &decoder->fields;
    const RecordEvent *event = &decoder->event;
    if (!event->schema && !event->is_change)
        event = NULL;
    *result = (StoryTime){0};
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
