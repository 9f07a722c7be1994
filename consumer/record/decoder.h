/* The state of a Decoder, shared by the files that turn bytes into records. Other code gets one
 * from decoder_take (input_format.h) and treats it as opaque. */
#pragma once

#include "consumer/json/document.h"
#include "consumer/record/fields.h"
#include "consumer/record/sink.h"

#include <stdatomic.h>

/* The kinds of reject, as RecordSink.reject reports them. */
#define REJECT_JSON "json"
#define REJECT_ENCODING "encoding"
#define REJECT_AVRO "avro"
#define REJECT_PROTOBUF "protobuf"
#define REJECT_FEED "feed"
#define REJECT_SHAPE "shape"
#define REJECT_SIZE "size"
#define REJECT_FIELDS "fields"
#define REJECT_TIME "time"
#define REJECT_DATE_ORDER "date_order"

#define REASON_NOT_UTF8                                                                            \
    "not UTF-8; name the encoding with --encoding, such as Windows-1252, GB18030 or UTF-16"

/* What the envelope around the current record says about it. */
typedef struct {
    bool is_change; /* it comes from an ordered log of changes, even if that was saved to a file */
    const JsonNode *schema; /* Kafka Connect's schema of the record, or NULL */
    Slice key;              /* if not empty, the identity that the record's format gives it */
    Slice url;              /* if not empty, the address of a record that has no field for one */
    bool has_true_epochs;   /* it is a change, yet its numbers are not clocks without a zone */
    const JsonNode
        *format1_time; /* the envelope's field that format 1 took for the time, or NULL */
} RecordEvent;

/* What the decoders of one InputFormat have learnt about the input. Any of them may add to it. */
typedef struct {
    /* Debezium writes an event for each delete here, so a tombstone adds nothing. */
    atomic_bool has_delete_events;
} InputNotes;

typedef struct Decoder Decoder;

struct Decoder {
    /* Used only by the pool that the decoder belongs to. */
    struct InputFormat *pool;
    Decoder *next_idle;

    const Rules *rules;
    InputNotes *notes;
    TimeRules time_rules;
    ZoneMemo zone_memo;
    int64_t latest_time; /* the latest time allowed, as of when the clock was last read */
    size_t longest;      /* the longest text so far, to which the buffers have grown */

    /* The destination of records, and the RecordFlags to add to each. */
    const RecordSink *sink;
    uint8_t flags;

    Slice message_key; /* the key of the Kafka message, or empty */
    Document document;
    Document inner; /* JSON from within a string or a message's key */
    NameMemo names;
    Fields fields;          /* the fields of the current record */
    const JsonNode *object; /* the current story's JSON, without any envelope */
    RecordEvent event;
    unsigned unavailable; /* the ROLE_BIT of a title or body that Debezium left out of an update */
    bool joined;          /* the body is more than the text of the field that plays that role */

    /* The kind of reject and the reason, set by decoder_refuse. */
    const char *kind;
    GString *reason;

    Buffer message;      /* a padded copy of the message, or a table's row as JSON */
    Buffer inner_text;   /* a padded copy of the text of `inner` */
    Buffer title;        /* a title joined from several values */
    Buffer body;         /* a body joined from several values */
    Buffer joined_body;  /* a body joined from several fields */
    Buffer format1_body; /* see format1.h */
    Buffer clock;        /* a time joined from a date field and a clock field */
    Buffer labels;       /* of Label */
    Buffer found;        /* of const JsonNode * */
    Buffer page;         /* see url_page */
    Buffer identity;
    Buffer frame;
};

/* `rules` and `notes` must outlive the decoder. */
Decoder *decoder_new(const Rules *rules, InputNotes *notes);
void decoder_free(Decoder *decoder);

/* The trimmed value of a field (see field_value). It is empty if `field` is NULL or has none. */
Slice decoder_text(Decoder *decoder, const JsonNode *field);

/* The same for the field that plays `role` in the current record. */
Slice decoder_role_text(Decoder *decoder, Role role);

/* Records why the current record is refused, and returns false so that a caller can return the
 * result. decoder_reject then reports it. */
G_GNUC_PRINTF(3, 4)
bool decoder_refuse(Decoder *decoder, const char *kind, const char *format, ...);

bool decoder_refuse_encoding(Decoder *decoder);

/* Refuses a time that time_parse could not read. The reason starts with `prefix`. */
bool decoder_refuse_time(Decoder *decoder, const char *prefix, Slice written, TimeStatus status);

/* Passes `raw` to the sink as a reject, with the reason from the last decoder_refuse. */
void decoder_reject(Decoder *decoder, Slice raw);

/* Refuses a time that is implausibly early or far ahead. `written` is quoted in the reason. */
bool decoder_check_time(Decoder *decoder, int64_t time, Slice written);

/* An identity is the hash of the parts that are added, in order. */
void decoder_identity_add(Decoder *decoder, Slice part);
Identity decoder_identity_finish(Decoder *decoder);
