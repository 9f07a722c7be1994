/* Watches that use others through watch:NAME. The list stores each as it was typed, and its
 * references are written out whenever the list is read. A change to one watch therefore changes the
 * definition of all that use it, and they are counted again like any redefined watch.
 *
 * Every `GPtrArray` here holds Watch. Any thread may call these functions. */
#pragma once

#include "index/query/watch_queries.h"
#include "window/watch/list.h"

/* A quick test. If it is false, the watch uses no others. */
bool watch_may_use_others(const Watch *watch);

/* Returns a new index of the watches, which borrows their strings. */
WatchQueries *watch_references_index(const GPtrArray *watches);

/* Sets the `expanded_query` and `expanded_where` of each watch that uses others. A watch that
 * cannot be written out keeps its references, and so fails to parse when it is counted. */
void watch_references_expand(GPtrArray *watches);

/* Checks that a watch's query and filter parse, and fails with ERROR_USAGE naming the watch.
 * `index` may be NULL for a watch that uses no others. */
bool watch_references_parse(WatchQueries *index, const Watch *watch, Corpus corpus, GError **error);

typedef struct {
    Query *query;
    Query *where; /* or NULL */
} ParsedWatch;

/* Parses what a watch from the list counts, into a zeroed `parsed`. `where` narrows it further; it
 * names no watches, and may be NULL. */
bool parsed_watch_init(ParsedWatch *parsed, const Watch *watch, const char *where, Corpus corpus,
                       GError **error);
void parsed_watch_clear(ParsedWatch *parsed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ParsedWatch, parsed_watch_clear)

/* Checks an addition to the list. `before` has been through watch_references_expand. Fails with
 * ERROR_USAGE if a watch of `after` that uses others has a new meaning, and that is no valid query
 * for `corpus`. A watch that was broken before does not stand in its way. */
bool watch_references_check(const GPtrArray *before, const GPtrArray *after, Corpus corpus,
                            GError **error);

/* Returns a new list, for a message, of those `watches` that use a watch in `names` and are not
 * themselves in it; or NULL if there are none. `watches` have been through watch_references_expand,
 * and `names` ends with NULL. */
char *watch_references_users(const GPtrArray *watches, const char *const *names);
