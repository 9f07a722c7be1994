#include "tests/support/queries.h"

#include "base/error.h"
#include "index/segment/story.h"
#include "tests/support/testing.h"

Query *query_of(const char *text, Corpus corpus)
{
    g_autoptr(GError) error = NULL;
    Query *query = query_parse(text, corpus, NULL, &error);
    if (!query)
        fail_msg("%s: %s", text, error->message);
    return query;
}

void assert_mistake(const char *text, size_t column, const char *advice)
{
    g_autoptr(GError) error = NULL;
    size_t found = 0;
    assert_null(query_parse(text, CORPUS_STORIES, &found, &error));
    if (found != column || !strstr(error->message, advice))
        fail_msg("%.60s: %s", text, error->message);
    assert_int_equal(error->code, ERROR_USAGE);
}

Tally tally_of(const Snapshot *snapshot, const char *query, const char *where, Corpus corpus)
{
    g_autoptr(QueryContext) context = query_context_new();
    g_autoptr(Query) parsed = query_of(query, corpus);
    g_autoptr(Query) filter = where ? query_parse_where(where, corpus, NULL, NULL) : NULL;
    assert_true(!where || filter);
    Tally tally;
    assert_true(tally_snapshot(context, snapshot, &(Selection){parsed, filter, TIME_RANGE_ALL},
                               corpus == CORPUS_STORIES, &tally, NULL));
    return tally;
}

static bool append_url(const SearchHit *hit, void *data)
{
    GString *urls = data;
    g_autoptr(StoryReader) reader = story_reader_new();
    Slice url = story_reader_frame(reader, hit->segment, hit->story).url;
    g_string_append_printf(urls, "%s%.*s", urls->len ? " " : "", (int)url.length, url.data);
    return true;
}

char *urls_found(const Snapshot *snapshot, const char *query, SearchOptions options)
{
    g_autoptr(QueryContext) context = query_context_new();
    g_autoptr(Query) parsed = query_of(query, CORPUS_STORIES);
    GString *urls = g_string_new(NULL);
    assert_true(search_run(context, snapshot, &(Selection){parsed, NULL, TIME_RANGE_ALL}, &options,
                           append_url, urls, NULL));
    return g_string_free(urls, false);
}
