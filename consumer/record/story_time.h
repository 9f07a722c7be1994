/* Reads the time at which a story was published. */
#pragma once

#include "consumer/record/decoder.h"

typedef struct {
    bool found;     /* the record has a time of its own */
    Slice stand_in; /* a value such as the epoch that was passed over, or empty */
} StoryTime;

/* Sets record->time if the record has one. decoder->fields must describe `object`, and the record's
 * URL must be set. Returns false if the record is refused, which a missing time does not cause. */
bool story_time_read(Decoder *decoder, const JsonNode *object, Record *record, StoryTime *result);

/* Parses the time in `field`. If that is only a clock, the date is taken from `day`, which may be
 * NULL. `event` gives their types, unless it is NULL. `written` is set to the text that was
 * parsed, and is valid until the next call. */
TimeStatus story_time_parse(Decoder *decoder, const JsonNode *field, const JsonNode *day,
                            const RecordEvent *event, Slice *written, int64_t *time);
