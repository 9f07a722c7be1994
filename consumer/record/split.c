#include "consumer/record/split.h"

#include "base/scan.h"
#include "consumer/feed/feed.h"
#include "consumer/limits.h"
#include "consumer/record/code_fence.h"
#include "consumer/record/names.h"

enum {
    DEEPEST_LIST = 8, /* Elasticsearch's hits.hits lies three deep */
    SAMPLED_LINES = 20,
    TRACKED_DEPTH = 64,
};

/* Scans to the end of a string. A raw line end also ends it, because valid JSON has none in a
 * string, and so the record is broken there. */
static const char *scan_string(ValueScan *scan, const char *at, const char *end)
{
    while (at < end) {
        if (scan->escaped && *at != '\n')
            at++;
        scan->escaped = false;
        at = scan_for(at, end, '"', '\\', '\n');
        if (at == end)
            break;
        if (*at != '\\') {
            scan->in_string = false;
            return at + (*at == '"');
        }
        scan->escaped = true;
        at++;
    }
    return end;
}

/* Whether an opening brace begins a new record after a broken one. That is so if it starts a line
 * at a point where a key is expected. */
static bool starts_another(const ValueScan *scan)
{
    return scan->line_start && (scan->objects & 1) && scan->depth <= TRACKED_DEPTH &&
           scan->previous != ':';
}

/* Returns the end of the string, array or object being scanned, or NULL if it lies beyond `end`. */
static const char *scan_value(ValueScan *scan, const char *at, const char *end)
{
    while (at < end) {
        if (scan->in_string) {
            at = scan_string(scan, at, end);
            if (!scan->in_string && scan->depth == 0)
                return at;
            continue;
        }
        char byte = *at++;
        if ((unsigned char)byte <= ' ') {
            scan->line_start |= byte == '\n';
            continue;
        }
        if (byte == '"') {
            scan->in_string = true;
        } else if (byte == '{' || byte == '[') {
            if (byte == '{' && starts_another(scan))
                return at - 1;
            scan->objects = scan->objects << 1 | (byte == '{');
            scan->depth++;
        } else if (byte == '}' || byte == ']') {
            scan->objects >>= 1;
            if (--scan->depth == 0)
                return at;
        }
        scan->previous = byte;
        scan->line_start = false;
    }
    return NULL;
}

/* Like scan_value, but for any value. Inside a container, a bare word ends at a comma, a closing
 * bracket or a line end. Outside one, text that is not JSON runs to the end of its line. */
static const char *find_end(ValueScan *scan, Slice text, bool contained)
{
    const char *end = slice_end(text);
    char first = text.data[0];
    if (first == '{' || first == '[' || (first == '"' && contained))
        return scan_value(scan, text.data, end);
    for (const char *at = text.data + 1; at < end; at++)
        if (*at == '\n' || *at == '\r' || (contained && (*at == ',' || *at == ']' || *at == '}')))
            return at;
    return NULL;
}

static Slice skip_filler(Slice text)
{
    for (;;) {
        text = scan_past_mark(text);
        if (!text.length ||
            !(g_ascii_isspace(*text.data) || *text.data == ',' || *text.data == ':'))
            return text;
        text = slice_after(text, 1);
    }
}

/* Reads a member's key. False if its value does not start within `text`. */
static bool read_key(Slice text, bool *is_list, Slice *value)
{
    const char *end = find_end(&(ValueScan){0}, text, true);
    if (!end)
        return false;
    *is_list = (name_meaning(slice_between(text.data, end)).traits & NAME_LIST) != 0;
    *value = skip_filler(slice_between(end, slice_end(text)));
    return value->length > 0;
}

static bool wraps_list(Slice object, unsigned depth)
{
    Slice rest = skip_filler(slice_after(object, 1));
    bool is_list = false;
    while (depth < DEEPEST_LIST && rest.length && *rest.data == '"' &&
           read_key(rest, &is_list, &rest)) {
        if (is_list && *rest.data == '{' && wraps_list(rest, depth + 1))
            return true;
        if (is_list && *rest.data == '[' &&
            slice_starts_with(skip_filler(slice_after(rest, 1)), slice_of("{")))
            return true;
        const char *end = find_end(&(ValueScan){0}, rest, true);
        if (!end)
            return false;
        rest = skip_filler(slice_between(end, slice_end(rest)));
    }
    return false;
}

static void step_in(Splitter *splitter, Slice *rest, Slice container)
{
    splitter->wrappers = splitter->wrappers << 1 | (*container.data == '{');
    splitter->depth++;
    *rest = slice_after(container, 1);
}

/* Takes `value` off `rest`, or its start if it is too long to keep. `end` and `scan` come from
 * find_end. Returns false if more text is needed. */
static bool take_value(Splitter *splitter, Slice *rest, Slice value, const char *end,
                       const ValueScan *scan, bool last, SplitItem *item)
{
    bool cut = !end && !last;
    if (cut && value.length < LIMIT_KEPT_BYTES)
        return false;
    splitter->skipping = cut && (scan->depth > 0 || scan->in_string);
    splitter->skipped = *scan;
    *item = (SplitItem){
        .text = end ? slice_between(value.data, end) : value,
        .complete = end && scan->depth == 0 && *value.data == '{',
        .cut = cut,
    };
    *rest = slice_after(value, item->text.length);
    return true;
}

/* Skips one member of a wrapper object, or steps into it if it is the list of records. Returns
 * false if more text is needed. */
static bool skip_member(Splitter *splitter, Slice *rest, bool last)
{
    bool is_list = false;
    Slice value;
    SplitItem passed;
    if (!read_key(*rest, &is_list, &value)) {
        if (!last && rest->length < LIMIT_KEPT_BYTES)
            return false;
        *rest = slice_after(*rest, rest->length);
        return true;
    }
    if (is_list && splitter->depth < DEEPEST_LIST && (*value.data == '[' || *value.data == '{')) {
        step_in(splitter, rest, value);
        return true;
    }
    ValueScan scan = {0};
    return take_value(splitter, rest, value, find_end(&scan, value, true), &scan, last, &passed);
}

static bool is_comment(Slice text)
{
    return is_code_fence(text) || slice_starts_with(text, slice_of("//"));
}

static bool finish_skipping(Splitter *splitter, Slice *rest)
{
    const char *end = scan_value(&splitter->skipped, rest->data, slice_end(*rest));
    splitter->skipping = end == NULL;
    *rest = slice_between(end ? end : slice_end(*rest), slice_end(*rest));
    return end != NULL;
}

/* The items of a JSON Feed would be other stories without the title that it gives them. */
static bool should_step_in(const Splitter *splitter, Slice value, const char *end, bool last)
{
    Slice known = end ? slice_between(value.data, end) : value;
    bool unparsable = known.length > LIMIT_RECORD_BYTES || (!end && last) ||
                      (splitter->eager && splitter->depth == 0);
    return *value.data == '{' && unparsable && !json_feed_declares_itself(known) &&
           wraps_list(known, splitter->depth);
}

bool splitter_next(Splitter *splitter, Slice *rest, bool last, SplitItem *item)
{
    while (!splitter->skipping || finish_skipping(splitter, rest)) {
        *rest = skip_filler(*rest);
        if (rest->length == 0)
            return false;
        char first = *rest->data;
        if (splitter->depth > 0 && (first == ']' || first == '}')) {
            splitter->wrappers >>= 1;
            splitter->depth--;
            *rest = slice_after(*rest, 1);
        } else if ((splitter->wrappers & 1) && first == '"') {
            if (!skip_member(splitter, rest, last))
                return false;
        } else if (first == '[' && splitter->depth < DEEPEST_LIST) {
            step_in(splitter, rest, *rest);
        } else {
            ValueScan scan = {0};
            bool comment = is_comment(*rest);
            const char *end = find_end(&scan, *rest, splitter->depth > 0 && !comment);
            if (should_step_in(splitter, *rest, end, last))
                step_in(splitter, rest, *rest);
            else if (!take_value(splitter, rest, *rest, end, &scan, last, item))
                return false;
            else if (!comment)
                return true;
        }
    }
    return false;
}

bool split_by_lines(Slice head)
{
    unsigned lines = 0;
    unsigned records = 0;
    while (head.length && lines < SAMPLED_LINES) {
        Slice line = slice_trim(scan_past_mark(scan_line(&head)));
        if (line.length == 0 || is_comment(line))
            continue;
        char first = line.data[0];
        char final = line.data[line.length - 1];
        /* A first line like this opens a value that continues on later lines, and a very long one
         * is a document rather than a record. */
        bool opens = first == '[' ? final != ']' : final == '{' || final == '[' || final == ',';
        if (lines == 0 && (opens || line.length > LIMIT_RECORD_BYTES))
            return false;
        if (lines == 0 && first == '{' && final == '}')
            return true;
        records += first == '{' && final == '}';
        lines++;
    }
    return records > 0 && 3 * records >= lines;
}
