/* The watch list, read and parsed once for all the engines that count a node's shards. Each would
 * otherwise have its own copy of every query. Any thread may use it. */
#pragma once

#include "index/query/query.h"
#include "window/watch/list.h"

typedef struct SharedWatchList SharedWatchList;

/* `directory` outlives it. Nothing is read yet. */
SharedWatchList *shared_watch_list_new(const char *directory, Corpus corpus);
void shared_watch_list_free(SharedWatchList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SharedWatchList, shared_watch_list_free)

/* Works as watch_list_read does, but returns a new reference to an array that nobody may change.
 * Unless `forced` is set, the file is read only if its stamp has changed. */
GPtrArray *shared_watch_list_read(SharedWatchList *list, bool forced, GError **error);

/* Drops such a reference. Threads that share the list use this, and not g_ptr_array_unref, because
 * ThreadSanitizer cannot see the order that GLib's own count gives them. */
void shared_watch_list_release(SharedWatchList *list, GPtrArray *watches);

/* Works as query_parse does. The query of a watch that was in the list when that was last read is
 * parsed only once. */
Query *shared_watch_list_parse(SharedWatchList *list, const char *text, GError **error);
