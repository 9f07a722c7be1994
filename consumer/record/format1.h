/* Reads a record as the releases that wrote format 1 did. Their reading decided the identities in
 * such directories, so it is needed to recognise a story that is stored there. */
#pragma once

#include "consumer/record/decoder.h"

typedef struct {
    bool dated; /* it had a time of its own, and not --default-time */
    int64_t time;
    Slice source;
    Slice url;
    Slice title;
    Slice body;
} Format1Reading;

/* `record` is the decoder's current record. The slices are valid until it reads another. */
void format1_read(Decoder *decoder, const Record *record, Format1Reading *reading);

/* The field that played `role` in the current record, or NULL. */
static inline const JsonNode *format1_field(const Decoder *decoder, Role role)
{
    return fields_format1(&decoder->fields, role);
}
