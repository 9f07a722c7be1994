#include "base/bytes.h"

enum {
    DIGIT_BITS = 7,
    MORE = 1 << DIGIT_BITS,
    NUMBER_BITS = 64,
};

void bytes_put_number(Buffer *buffer, int64_t number)
{
    uint64_t rest = number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1;
    for (; rest >= MORE; rest >>= DIGIT_BITS)
        BUFFER_PUSH(buffer, uint8_t, (uint8_t)(rest | MORE));
    BUFFER_PUSH(buffer, uint8_t, (uint8_t)rest);
}

void bytes_put_slice(Buffer *buffer, Slice slice)
{
    bytes_put_number(buffer, (int64_t)slice.length);
    buffer_append(buffer, slice.data, slice.length);
}

void bytes_put_text(Buffer *buffer, const char *text)
{
    bytes_put_slice(buffer, slice_of(text ? text : ""));
}

int64_t bytes_take_number(ByteReader *reader, int64_t least, int64_t most)
{
    uint64_t bits = 0;
    uint8_t byte = MORE;
    for (unsigned shift = 0; byte & MORE && !reader->failed; shift += DIGIT_BITS) {
        reader->failed = shift >= NUMBER_BITS || !slice_take_copy(&reader->rest, &byte, 1);
        bits |= reader->failed ? 0 : (uint64_t)(byte & ~MORE) << shift;
    }
    int64_t number = (int64_t)(bits & 1 ? ~(bits >> 1) : bits >> 1);
    reader->failed |= number < least || number > most;
    return reader->failed ? least : number;
}

uint64_t bytes_take_key(ByteReader *reader)
{
    uint64_t key = 0;
    reader->failed = reader->failed || !slice_take_copy(&reader->rest, &key, sizeof key);
    return key;
}

Slice bytes_take_slice(ByteReader *reader)
{
    Slice slice = slice_of("");
    size_t length = bytes_take_length(reader);
    if (length)
        reader->failed = !slice_take(&reader->rest, length, &slice);
    return slice;
}

char *bytes_take_text(ByteReader *reader)
{
    Slice text = bytes_take_slice(reader);
    return text.length ? g_utf8_make_valid(text.data, (gssize)text.length) : NULL;
}
