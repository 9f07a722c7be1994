/* Gives watch:NAME its meaning. A reference is written out: it is replaced by the watch's query in
 * brackets, together with the watch's filter if it has one.
 *
 *     oil    crude OR brent
 *     wire   watch:oil -olive   --where source:AP
 *
 *     title:watch:wire   becomes   title:(((crude OR brent) -olive) filter(source:AP))
 *
 * The result is an ordinary query, which means the same in any process and after any later change
 * to the watches. One thread uses a WatchQueries at a time. Every failure is ERROR_USAGE. */
#pragma once

#include "index/query/query.h"

typedef struct WatchQueries WatchQueries;

typedef struct {
    const char *query;
    const char *where; /* or NULL */
} WatchDefinition;

/* A quick test. If it is false, the text has no reference. `text` may be NULL. */
bool query_may_name_watches(const char *text);

/* Returns a new query for the matches of `query` in the stories that match `where`, which may be
 * NULL. Neither changes the meaning of the other. */
char *query_filtered(const char *query, const char *where);

WatchQueries *watch_queries_new(void);
void watch_queries_free(WatchQueries *watches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WatchQueries, watch_queries_free)

/* Borrows the strings, and replaces any watch of that name. Add all watches before using any. */
void watch_queries_add(WatchQueries *watches, const char *name, WatchDefinition definition);

/* Sets `written` to the definition of a watch that was added, with its references written out. The
 * strings last as long as `watches`. Fails if the watch uses one that does not exist, if watches
 * use each other in a circle, or past a limit. */
bool watch_queries_write_out(WatchQueries *watches, const char *name, WatchDefinition *written,
                             GError **error);

/* Works as query_parse or query_parse_where does, on `text` with its references written out. That
 * is then the query's text. The column of a mistake is one of `text`. `watches` may be NULL if
 * query_may_name_watches is false. */
Query *watch_queries_parse(WatchQueries *watches, const char *text, Corpus corpus, bool is_where,
                           size_t *column, GError **error);
