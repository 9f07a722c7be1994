#include "consumer/feed/feed.h"

#include "base/error.h"
#include "base/scan.h"
#include "consumer/feed/charset.h"
#include "consumer/feed/xml_feed.h"
#include "consumer/feed/xml_scan.h"
#include "consumer/json/document.h"
#include "consumer/limits.h"

enum {
    SNIFFED_BYTES = 4096
};

static bool is_xml_feed(Slice head)
{
    static const char *const roots[] = {"rss", "feed", "RDF", "channel", "entry", NULL};
    Slice root = xml_scan_root(head);
    return root.length &&
           scan_is_any_of(xml_scan_local_name(xml_scan_name(slice_after(root, 1))), roots);
}

bool feed_detect(Slice head)
{
    if (!charset_is_utf16(head))
        return is_xml_feed(head) || (head.length > LIMIT_RECORD_BYTES && json_feed_may_start(head));
    g_auto(Buffer) converted = {0};
    head.length = MIN(head.length, SNIFFED_BYTES);
    return is_xml_feed(charset_to_utf8(head, NULL, &converted));
}

static bool read_json(Slice text, const FeedOrigin *origin, FeedOutput output, GError **error)
{
    g_auto(Buffer) padded = {0};
    text = slice_trim(scan_past_mark(text));
    buffer_append(&padded, text.data, text.length);
    g_auto(Document) document = {0};
    const JsonNode *root = NULL;
    return (document_parse(&document, (Slice){padded.data, text.length}, &root) == DOM_PARSED &&
            json_feed_read(root, origin, output)) ||
           FAIL(error, ERROR_RECORD, "it is not one valid JSON Feed");
}

bool feed_read(Slice text, const FeedOrigin *origin, FeedOutput output, GError **error)
{
    if (text.length > LIMIT_FEED_BYTES)
        return FAIL(error, ERROR_RECORD, "it is a feed of more than %d MiB, which is the limit",
                    LIMIT_FEED_BYTES >> 20);
    g_auto(Buffer) converted = {0};
    if (charset_is_utf16(text))
        text = charset_to_utf8(text, NULL, &converted);
    if (!is_xml_feed(text))
        return read_json(text, origin, output, error);
    /* What follows the last feed, such as a cache's comment or a host's script, is passed over. */
    for (uint64_t lines = 0; is_xml_feed(text);) {
        Slice document = {text.data, xml_scan_document(text) ?: text.length};
        if (!xml_feed_read(document, lines, origin, output, error))
            return false;
        lines += scan_count_lines(document);
        text = slice_after(text, document.length);
    }
    text = slice_trim_start(text);
    return !(slice_starts_with(text, slice_of("{")) || slice_starts_with(text, slice_of("["))) ||
           FAIL(error, ERROR_RECORD, "JSON follows the feed, and was not read; give it separately");
}
