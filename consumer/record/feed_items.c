#include "consumer/record/feed_items.h"

#include "base/error.h"
#include "base/scan.h"
#include "consumer/feed/feed.h"
#include "consumer/feed/xml_scan.h"
#include "consumer/record/ingest.h"

/* The decoder's own document may hold the feed, so the items are parsed into another. */
typedef struct {
    Decoder *decoder;
    Document document;
} ItemDecoder;

static void decode_item(void *context, Slice record, G_GNUC_UNUSED uint64_t line)
{
    ItemDecoder *items = context;
    Document outer = items->decoder->document;
    items->decoder->document = items->document;
    ingest_line(items->decoder, record);
    items->document = items->decoder->document;
    items->decoder->document = outer;
}

static FeedOrigin origin_of(const Decoder *decoder)
{
    bool is_live = decoder->flags & RECORD_STREAMED;
    return (FeedOrigin){.arrival = is_live ? g_get_real_time() / G_TIME_SPAN_MILLISECOND : 0};
}

/* Caches add a comment after a feed, which a pipe may bring apart from it. */
static bool is_only_comments(Slice text)
{
    text = slice_trim(text);
    return slice_starts_with(text, slice_of("<!--")) && slice_ends_with(text, slice_of("-->")) &&
           xml_scan_root(text).data == slice_end(text);
}

bool feed_items_open_text(Decoder *decoder, Slice text)
{
    if (!feed_detect(text))
        return is_only_comments(text);
    ItemDecoder items = {.decoder = decoder};
    FeedOrigin origin = origin_of(decoder);
    g_autoptr(GError) error = NULL;
    if (!feed_read(text, &origin, (FeedOutput){decode_item, &items}, &error)) {
        decoder_refuse(decoder, error->code == ERROR_USAGE ? REJECT_ENCODING : REJECT_FEED, "%s",
                       error->message);
        decoder_reject(decoder, text);
    }
    document_clear(&items.document);
    return true;
}

bool feed_items_open_json(Decoder *decoder, const JsonNode *object)
{
    ItemDecoder items = {.decoder = decoder};
    FeedOrigin origin = origin_of(decoder);
    bool is_feed = json_feed_read(object, &origin, (FeedOutput){decode_item, &items});
    document_clear(&items.document);
    return is_feed;
}
