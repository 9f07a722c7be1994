#include "index/query/removal.h"

#include "index/query/match/segment_selection.h"

typedef struct {
    QueryContext *context;
    const Selection *selection;
} Evaluation;

static bool select_hits(void *data, const Segment *segment, uint64_t *stories, GError **error)
{
    const Evaluation *evaluation = data;
    QueryContext *context = evaluation->context;
    SegmentSelection selected;
    SegmentRequest request = {.segment = segment, .mode = SELECT_LISTING};
    if (segment_selection_open(&selected, context, &context->segment_arena, &request,
                               evaluation->selection)) {
        FOR_EACH_STORY (&selected, selected.hits, story) {
            bitmap_set(stories, story);
        }
    }
    return query_context_finish(context, error);
}

bool removal_count(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                   uint64_t *stories, GError **error)
{
    *stories = 0;
    for (size_t i = 0; i < snapshot->part_count; i++) {
        const SnapshotPart *part = &snapshot->parts[i];
        size_t words = bitmap_words(segment_info(part->segment)->stories);
        g_autofree uint64_t *hits = g_new0(uint64_t, words);
        if (!select_hits(&(Evaluation){context, selection}, part->segment, hits, error))
            return false;
        for (size_t word = 0; word < words; word++)
            *stories += (uint64_t)__builtin_popcountll(hits[word] &
                                                       ~(part->hidden ? part->hidden[word] : 0));
    }
    return true;
}

bool removal_run(Store *store, const char *directory, const RemovalRequest *request,
                 RemovalReport *report, GError **error)
{
    Corpus corpus = store_corpus(store) == CORPUS_NGRAMS ? CORPUS_NGRAMS : CORPUS_STORIES;
    g_autoptr(Query) query = query_parse(request->query, corpus, NULL, error);
    g_autoptr(Query) where =
        query && *request->where ? query_parse_where(request->where, corpus, NULL, error) : NULL;
    if (!query || (*request->where && !where))
        return false;
    g_autoptr(QueryContext) context = query_context_new();
    query_context_use_lexicons(context, directory);
    Evaluation evaluation = {context, &(Selection){query, where, request->range}};
    Removal removal = {select_hits, &evaluation, request->range, request->withdrawals};
    return store_remove_stories(store, &removal, report, error);
}
