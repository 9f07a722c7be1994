/* Any text is refused with a column inside it, or is a query that can be explained and run. */
#include "index/query/explain.h"
#include "index/query/search.h"
#include "index/query/watch_queries.h"
#include "index/segment/builder.h"

static const Snapshot *sample(void)
{
    static SnapshotPart part;
    static const Snapshot snapshot = {&part, 1};
    if (part.segment)
        return &snapshot;
    Record record = {
        .title = slice_of("AT&T's $CAT: a b a b c - Wire"),
        .body = slice_of("<p>The Fed cuts rates.</p> 特斯拉发布Model3，高通胀。C++ a c b 🚀"),
        .url = slice_of(""),
        .frame = slice_of("{}"),
        .labels = &(Label){slice_of(LABEL_SOURCE), slice_of("Wire")},
        .label_count = 1,
    };
    g_autoptr(SegmentBuilder) builder = segment_builder_new();
    segment_builder_add(builder, &record, 0);
    g_autoptr(GArray) sealed = segment_builder_seal(builder);
    part = (SnapshotPart){segment_ref(g_array_index(sealed, SealedSegment, 0).segment), NULL, 1};
    return &snapshot;
}

static bool check_hit(const SearchHit *hit, G_GNUC_UNUSED void *data)
{
    g_assert(g_utf8_validate_len(hit->snippet.data, hit->snippet.length, NULL));
    uint32_t reached = 0;
    for (size_t i = 0; i < hit->highlight_count; i++) {
        g_assert(reached <= hit->highlights[i].begin);
        g_assert(hit->highlights[i].begin < hit->highlights[i].end);
        reached = hit->highlights[i].end;
    }
    g_assert(reached <= hit->snippet.length);
    return true;
}

static void try_query(const char *text, Corpus corpus)
{
    size_t column = 0;
    g_autoptr(GError) error = NULL;
    g_autoptr(WatchQueries) watches = watch_queries_new();
    watch_queries_add(watches, "a", (WatchDefinition){"a OR title:b", NULL});
    watch_queries_add(watches, "b", (WatchDefinition){"watch:a c", "source:Wire"});
    watch_queries_add(watches, "c", (WatchDefinition){"c", "tone:neu OR watch:b"});
    watch_queries_add(watches, "d", (WatchDefinition){text, NULL});
    g_autoptr(Query) query = watch_queries_parse(watches, text, corpus, false, &column, &error);
    if (!query) {
        g_assert(column >= 1 && column <= strlen(text) + 1);
        g_assert(g_utf8_validate(error->message, -1, NULL));
        return;
    }
    g_autoptr(QueryContext) context = query_context_new();
    query_context_set_deadline(context, g_get_monotonic_time() + G_USEC_PER_SEC, NULL);
    g_autoptr(GArray) parts = query_explain(context, sample(), query, 1, NULL);
    g_assert(!parts || g_utf8_validate(g_array_index(parts, ExplainedPart, 0).text, -1, NULL));
    SearchOptions options = {.order = SEARCH_RELEVANCE, .snippets = true, .tone = true};
    search_run(context, sample(), &(Selection){query, NULL, TIME_RANGE_ALL}, &options, check_hit,
               NULL, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    try_query(text, CORPUS_STORIES);
    try_query(text, CORPUS_NGRAMS);
    return 0;
}
