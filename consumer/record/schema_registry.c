#include "consumer/record/schema_registry.h"

#include "base/scan.h"

#include <glib.h>

enum {
    PREFIX_BYTES = 5,
    VARINT_BITS = 7,
    VARINT_CONTINUES = 1 << VARINT_BITS,
};

/* A Protobuf field starts with its number, followed by three bits that give its wire type. */
enum {
    WIRE_TYPE_BITS = 3,
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED32 = 5,
};

/* Text in big-endian UTF-16 also starts with a zero, but there every second byte is one. */
static bool has_prefix(Slice message)
{
    const char *bytes = message.data;
    return message.length >= PREFIX_BYTES && !bytes[0] && !(bytes[1] && !bytes[2] && !bytes[4]);
}

/* Two characters are checked, because Avro can start with a brace or a bracket by chance. */
static bool starts_like_json(Slice payload)
{
    Slice rest = slice_trim(payload);
    Slice first = {0};
    if (!slice_take(&rest, 1, &first) || (*first.data != '{' && *first.data != '['))
        return false;
    rest = slice_trim(rest);
    return rest.length && *rest.data && strchr("\"{}[]", *rest.data);
}

static bool take_varint(Slice *rest, uint64_t *value)
{
    *value = 0;
    uint8_t byte = 0;
    for (unsigned shift = 0; shift < sizeof *value * CHAR_BIT && slice_take_copy(rest, &byte, 1);
         shift += VARINT_BITS) {
        *value |= (uint64_t)(byte % VARINT_CONTINUES) << shift;
        if (byte < VARINT_CONTINUES)
            return true;
    }
    return false;
}

static bool skip_protobuf_field(Slice *rest)
{
    uint64_t tag = 0;
    uint64_t value = 0;
    Slice skipped = {0};
    if (!take_varint(rest, &tag) || tag >> WIRE_TYPE_BITS == 0)
        return false;
    switch (tag % (1 << WIRE_TYPE_BITS)) {
    case WIRE_VARINT:
        return take_varint(rest, &value);
    case WIRE_FIXED64:
        return slice_take(rest, sizeof(uint64_t), &skipped);
    case WIRE_BYTES:
        return take_varint(rest, &value) && slice_take(rest, value, &skipped);
    case WIRE_FIXED32:
        return slice_take(rest, sizeof(uint32_t), &skipped);
    default:
        return false;
    }
}

/* The fields follow a list of indexes that picks the message's type out of the schema. The list
 * starts with twice its length. */
static bool is_protobuf(Slice payload)
{
    uint64_t indexes = 0;
    uint64_t index = 0;
    bool valid = take_varint(&payload, &indexes) && indexes % 2 == 0;
    for (uint64_t i = 0; valid && i < indexes / 2; i++)
        valid = take_varint(&payload, &index) && index % 2 == 0;
    valid = valid && payload.length > 0;
    while (valid && payload.length)
        valid = skip_protobuf_field(&payload);
    return valid;
}

RegistryMessage schema_registry_open(Slice message)
{
    if (!has_prefix(message))
        return (RegistryMessage){REGISTRY_NONE, .payload = message};
    uint32_t id = 0;
    memcpy(&id, message.data + 1, sizeof id);
    Slice payload = {message.data + PREFIX_BYTES, message.length - PREFIX_BYTES};
    RegistryFormat format = REGISTRY_JSON;
    if (!starts_like_json(payload))
        format = is_protobuf(payload) ? REGISTRY_PROTOBUF : REGISTRY_AVRO;
    return (RegistryMessage){format, GUINT32_FROM_BE(id), payload};
}
