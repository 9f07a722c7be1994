/* Messages from Schema Registry's serialisers. They put a zero byte and a big-endian 32-bit schema
 * id before the JSON, Avro or Protobuf. JSON can be read without its schema; the others cannot. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

typedef enum {
    REGISTRY_NONE, /* the message has no such prefix */
    REGISTRY_JSON,
    REGISTRY_AVRO,
    REGISTRY_PROTOBUF,
} RegistryFormat;

typedef struct {
    RegistryFormat format;
    uint32_t schema_id;
    Slice payload; /* what follows the prefix; the whole message if there is none */
} RegistryMessage;

/* The prefix does not name the format, so that is judged from the payload. Avro has no structure
 * of its own, and is whatever is neither JSON nor well-formed Protobuf. */
RegistryMessage schema_registry_open(Slice message);
