/* Any bytes, as a polled reply, give records of one line each, and give none when they come again.
 * Repaired XML needs no further repair, and a pipe is cut within its text. */
#include "base/scan.h"
#include "consumer/feed/xml_repair.h"
#include "consumer/json/document.h"
#include "consumer/poll/news.h"
#include "consumer/record/boundary.h"

#define NOW INT64_C(1700000000000)

static void check_records(const News *news)
{
    g_auto(Buffer) lines = {0};
    g_auto(Document) document = {0};
    polled_records_write(news->records, false, &lines);
    for (Slice rest = {lines.data, lines.length}; rest.length;) {
        const JsonNode *root = NULL;
        g_assert(document_parse(&document, scan_line(&rest), &root) == DOM_PARSED);
        g_assert(root->kind == NODE_OBJECT);
    }
    g_assert(!news->error || g_utf8_validate(news->error, -1, NULL));
}

static void poll_twice(Slice bytes)
{
    static InputFormat *input_format;
    input_format = input_format ?: input_format_new(&(InputOptions){0}, NULL);
    FeedReply reply = {.body = {.data = (char *)bytes.data, .length = bytes.length},
                       .base = "http://a.example/b/"};
    g_autoptr(GArray) nothing = seen_new();
    g_auto(News) first = {0};
    news_find(&first, &reply, nothing, input_format, NOW);
    check_records(&first);

    g_autofree char *saved = seen_encode(first.seen);
    g_autoptr(GArray) seen = seen_decode(saved);
    g_auto(News) second = {0};
    news_find(&second, &reply, seen, input_format, NOW + 1);
    g_assert(second.records->len == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Slice bytes = {(const char *)data, size};
    poll_twice(bytes);
    g_assert(boundary_find_last(bytes, CORPUS_STORIES) <= size);
    g_auto(Buffer) once = {0};
    g_auto(Buffer) twice = {0};
    if (scan_is_utf8(bytes) && xml_repair(bytes, &once) && once.length && once.data[0] == '<')
        g_assert(xml_repair((Slice){once.data, once.length}, &twice));
    return 0;
}
