/* The inside of a Decoder, for the files that turn bytes into records. */
#pragma once

#include "consumer/ingest.h"
#include "consumer/json/document.h"
#include "consumer/record/fields.h"

/* Kinds of reject. */
#define REJECT_JSON "json"
#define REJECT_ENCODING "encoding"
#define REJECT_SHAPE "shape"
#define REJECT_SIZE "size"
#define REJECT_FIELDS "fields"
#define REJECT_TIME "time"
#define REJECT_DATE_ORDER "date_order"

#define REASON_NOT_UTF8                                                                            \
    "not UTF-8; name the encoding with --encoding, such as Windows-1252, GB18030 or UTF-16"

struct Decoder {
    InputFormat *input_format;
    Decoder *next_idle;
    const Rules *rules;
    TimeRules time_rules;
    ZoneMemo zone_memo;
    int64_t latest_time; /* that a record may have, as of the last look at the clock */
    size_t longest;      /* text so far, to which the buffers have grown */

    /* Where records go, and with which RecordFlags. */
    const RecordSink *sink;
    uint8_t flags;

    Document document;
    NameMemo names;
    Fields fields; /* of the record in hand */

    /* Why the record in hand is refused. */
    const char *kind;
    GString *reason;

    Buffer message; /* a padded copy, or a table's row as JSON */
    Buffer title;   /* this and the next two: where several fields make one */
    Buffer body;
    Buffer clock;
    Buffer labels; /* of Label */
    Buffer found;  /* of const JsonNode * */
    Buffer identity;
    Buffer frame;
};

Decoder *decoder_new(InputFormat *input_format);
void decoder_free(Decoder *decoder);

/* Notes why the record in hand is refused, and returns false. */
G_GNUC_PRINTF(3, 4)
bool decoder_refuse(Decoder *decoder, const char *kind, const char *format, ...);

bool decoder_refuse_encoding(Decoder *decoder);

/* Rejects `raw` for the reason last noted. */
void decoder_reject(Decoder *decoder, Slice raw);

/* Refuses a time that no story can have. `written` is for the message. */
bool decoder_check_time(Decoder *decoder, int64_t time, Slice written);

/* An identity is the hash of its parts, in order. */
void decoder_identity_add(Decoder *decoder, Slice part);
Identity decoder_identity_finish(Decoder *decoder);

/* ingest_message, for text in UTF-8 that is followed by DOM_PADDING readable bytes. It uses the
 * decoder's sink and flags. */
void ingest_text(Decoder *decoder, Slice text);

/* The same for a text that has no padding. */
void ingest_unpadded(Decoder *decoder, Slice text);

/* Decodes one line of a text that has a record a line. Blank lines and remarks yield nothing. */
void ingest_line(Decoder *decoder, Slice line);
