#include "consumer/record/frame.h"

#include "base/scan.h"
#include "index/time/calendar.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    SHORTEST_BODY_PART = 32, /* longer than the marker that replaces it */
    MOST_BODY_SEARCHES = 32, /* each may read the whole body */
};

static inline bool is_copy(Slice text, Slice of)
{
    return text.length == of.length &&
           (text.data == of.data || memcmp(text.data, of.data, text.length) == 0);
}

/* A title or body that only stands for the stored one will be replaced by it. Other fields may
 * have the same stand-in, and must not get that text. */
static bool may_mark(Slice text, Slice of, bool is_stand_in)
{
    return is_copy(text, of) && (!is_stand_in || text.data == of.data);
}

static char marker_for(Slice text, const Record *record)
{
    if (may_mark(text, record->title, record->version.flags & RECORD_KEEPS_TITLE))
        return FRAME_TITLE;
    if (may_mark(text, record->body, record->version.flags & RECORD_KEEPS_BODY))
        return FRAME_BODY;
    if (is_copy(text, record->url))
        return FRAME_URL;
    for (size_t i = 0; i < record->label_count && FRAME_LABEL + i <= FRAME_LAST; i++) {
        if (is_copy(text, record->labels[i].value))
            return (char)(FRAME_LABEL + i);
    }
    return 0;
}

/* Copies the JSON, with markers in place of some of its parts. */
typedef struct {
    char *to;
    const char *from;
} Copy;

static inline void replace(Copy *copy, const char *begin, size_t length, char marker)
{
    copy->to = mempcpy(copy->to, copy->from, (size_t)(begin - copy->from));
    *copy->to++ = marker;
    copy->from = begin + length;
}

static void replace_time(Copy *copy, Slice spelled, const char *time)
{
    if (!slice_starts_with(spelled, (Slice){time, FRAME_DATE_LENGTH}))
        return;
    replace(copy, spelled.data, FRAME_DATE_LENGTH, FRAME_DATE);
    const char *clock = spelled.data + FRAME_CLOCK_OFFSET;
    if (spelled.length >= FRAME_CLOCK_OFFSET + FRAME_CLOCK_LENGTH &&
        memcmp(clock, time + FRAME_CLOCK_OFFSET, FRAME_CLOCK_LENGTH) == 0)
        replace(copy, clock, FRAME_CLOCK_LENGTH, FRAME_CLOCK);
}

/* Finds the texts of a joined body in it. */
typedef struct {
    const Fields *fields;
    Slice body;
    size_t position; /* where the last text ended, and the next paragraph of an array starts */
    unsigned searches_left;
} BodySearch;

static bool lies_in(const JsonNode *node, const JsonNode *field)
{
    return field && node >= field && node < field + field->size;
}

static bool is_text(const Fields *fields, const JsonNode *node)
{
    for (size_t i = 0; i < fields->text_count; i++)
        if (lies_in(node, fields->texts[i]))
            return true;
    return lies_in(node, fields->nodes[ROLE_BODY]);
}

static bool replace_body_part(Copy *copy, BodySearch *search, Slice spelled, const JsonNode *node)
{
    Slice text = node->text;
    if (text.length < SHORTEST_BODY_PART || text.length > search->body.length ||
        !search->searches_left || !is_text(search->fields, node))
        return false;
    Slice next = slice_trim(slice_after(search->body, search->position));
    const char *found = next.data;
    if (slice_ends_with(search->body, text)) {
        found = slice_end(search->body) - text.length;
    } else if (!slice_starts_with(next, text)) {
        search->searches_left--;
        found = memmem(search->body.data, search->body.length, text.data, text.length);
    }
    if (!found)
        return false;
    size_t start = (size_t)(found - search->body.data);
    search->position = start + text.length;
    replace(copy, spelled.data, spelled.length, FRAME_BODY_PART);
    copy->to += g_snprintf(copy->to, SHORTEST_BODY_PART, "%zu,%zu;", start, text.length);
    return true;
}

/* Removes each line end and the indentation after it. That is safe because a JSON string cannot
 * contain a raw line end. */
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

Slice frame_build(const JsonNode *object, const Record *record, const Fields *joined, Buffer *out)
{
    char time[CALENDAR_TEXT_SIZE];
    calendar_format(record->time, NULL, time);
    out->length = 0;
    Copy copy = {buffer_reserve(out, object->raw.length), object->raw.data};
    BodySearch search = {
        .fields = joined, .body = record->body, .searches_left = MOST_BODY_SEARCHES};
    for (const JsonNode *node = object; node < object + object->size; node++) {
        if (node->kind != NODE_STRING || node->lossy || node->text.length == 0)
            continue;
        Slice spelled = {node->raw.data + 1, node->raw.length - 2};
        char marker = marker_for(node->text, record);
        if (marker)
            replace(&copy, spelled.data, spelled.length, marker);
        else if (!joined || !replace_body_part(&copy, &search, spelled, node))
            replace_time(&copy, spelled, time);
    }
    copy.to = mempcpy(copy.to, copy.from, (size_t)(slice_end(object->raw) - copy.from));
    out->length = (size_t)(copy.to - out->data);
    join_lines(out);
    return (Slice){out->data, out->length};
}

static inline uint64_t hash_leaf(const JsonNode *node)
{
    Slice text = node->lossy ? node->raw : node->text;
    return XXH3_64bits(text.data, text.length) + node->kind;
}

uint64_t frame_hash(const JsonNode *node, const JsonNode *ignored)
{
    uint64_t hash = node->kind;
    FOR_EACH_CHILD (child, node) {
        if (child == ignored)
            continue;
        uint64_t value = child->size == 1 ? hash_leaf(child) : frame_hash(child, NULL);
        hash = node->kind == NODE_ARRAY ? frame_mix(hash, value)
                                        : hash + frame_mix(child->key_hash, value);
    }
    return hash;
}
