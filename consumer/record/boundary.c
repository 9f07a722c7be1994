#include "consumer/record/boundary.h"

#include "base/scan.h"
#include "consumer/feed/charset.h"
#include "consumer/feed/feed.h"
#include "consumer/feed/xml_scan.h"
#include "consumer/record/split.h"

/* A byte of a line end or a bracket may be half of another character in UTF-16 or UTF-32. */
static bool has_wide_characters(Slice text)
{
    return charset_is_utf16(text) || memchr(text.data, '\0', MIN(text.length, sizeof(gunichar)));
}

static size_t after_whole_feeds(Slice text)
{
    size_t length = 0;
    for (size_t next; (next = xml_scan_document(slice_after(text, length)));)
        length += next;
    return length;
}

static size_t after_whole_values(Slice text)
{
    Splitter splitter = {0};
    SplitItem item;
    size_t length = 0;
    for (Slice rest = text;;) {
        /* The splitter would not pause between the end of one array and the start of the next. */
        Slice next = slice_trim_start(rest);
        if (splitter.depth == 1 && !splitter.skipping && slice_starts_with(next, slice_of("]")))
            length = text.length - next.length + 1;
        bool found = splitter_next(&splitter, &rest, false, &item);
        if (splitter.depth == 0 && !splitter.skipping)
            length = text.length - rest.length;
        if (!found)
            return length;
    }
}

size_t boundary_find_last(Slice text, Corpus corpus)
{
    if (text.length == 0 || has_wide_characters(text))
        return 0;
    const char *line_end = memrchr(text.data, '\n', text.length);
    size_t lines = line_end ? (size_t)(line_end + 1 - text.data) : 0;
    if (corpus == CORPUS_NGRAMS)
        return lines;
    if (feed_detect(text) ||
        slice_starts_with(slice_trim_start(scan_past_mark(text)), slice_of("<")))
        return after_whole_feeds(text);
    return split_by_lines((Slice){text.data, lines}) ? lines : after_whole_values(text);
}
