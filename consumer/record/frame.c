#include "consumer/record/frame.h"

#include "consumer/scan.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static inline bool is_copy(Slice text, Slice of)
{
    return text.length == of.length &&
           (text.data == of.data || memcmp(text.data, of.data, text.length) == 0);
}

static char marker_for(Slice text, const Record *record, Slice source)
{
    if (is_copy(text, record->title))
        return FRAME_TITLE;
    if (is_copy(text, record->body))
        return FRAME_BODY;
    if (is_copy(text, record->url))
        return FRAME_URL;
    return is_copy(text, source) ? FRAME_SOURCE : 0;
}

/* A line end is never within a string, so it and the indentation after it can go. */
static void join_lines(Buffer *frame)
{
    const char *end = frame->data + frame->length;
    const char *at = scan_for(frame->data, end, '\n', '\r', '\r');
    char *out = frame->data + (at - frame->data);
    while (at < end) {
        while (at < end && g_ascii_isspace(*at))
            at++;
        const char *line_end = scan_for(at, end, '\n', '\r', '\r');
        memmove(out, at, (size_t)(line_end - at));
        out += line_end - at;
        at = line_end;
    }
    frame->length = (size_t)(out - frame->data);
}

Slice frame_build(const Node *object, const Record *record, Buffer *out)
{
    bool has_source =
        record->label_count > 0 && slice_equal(record->labels[0].name, slice_of(LABEL_SOURCE));
    Slice source = has_source ? record->labels[0].value : slice_of("");
    out->length = 0;
    char *to = buffer_reserve(out, object->raw.length);
    const char *from = object->raw.data;
    for (const Node *node = object; node < object + object->size; node++) {
        if (node->kind != NODE_STRING || node->lossy || node->text.length == 0)
            continue;
        char marker = marker_for(node->text, record, source);
        if (!marker)
            continue;
        to = mempcpy(to, from, (size_t)(node->raw.data + 1 - from));
        *to++ = marker;
        from = slice_end(node->raw) - 1;
    }
    to = mempcpy(to, from, (size_t)(slice_end(object->raw) - from));
    out->length = (size_t)(to - out->data);
    join_lines(out);
    return (Slice){out->data, out->length};
}

static inline uint64_t hash_leaf(const Node *node)
{
    Slice text = node->lossy ? node->raw : node->text;
    return XXH3_64bits(text.data, text.length) + node->kind;
}

uint64_t frame_hash(const Node *node)
{
    uint64_t hash = node->kind;
    FOR_EACH_CHILD (child, node) {
        uint64_t value = child->size == 1 ? hash_leaf(child) : frame_hash(child);
        hash = node->kind == NODE_ARRAY ? frame_mix(hash, value)
                                        : hash + frame_mix(child->key_hash, value);
    }
    return hash;
}
