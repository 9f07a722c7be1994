/* The watch list: the standing queries of a data directory, kept in DATA/state/watches. Any thread
 * or process may call these functions at any time. An edit takes a lock, is atomic, and is durable
 * when it returns. */
#pragma once

#include "base/buffer.h"
#include "index/query/query.h"
#include "window/alert/alerting.h"

#include <jansson.h>

typedef struct {
    char *name;
    char *query;
    char *where; /* or NULL */
    /* The query and filter with watch:NAME written out (references.h). Both are NULL unless the
     * watch is from the list and uses others. They are never stored. */
    char *expanded_query;
    char *expanded_where;
    Alerting alerting;
    /* When it is added, it takes the `alerting` of the watch that it replaces, if there is one. */
    bool keeps_alerting;
    /* What watch_mark_as_option last recorded under this name, or NULL. It outlasts edits. */
    char *option;
    /* By default it publishes this many of the newest hours with stories, but none before the time
     * `history_from`. The list sets both, and never so that a published hour is dropped. A watch
     * that is not from the list has 0 and TIME_NO_START. */
    uint32_t history_hours;
    int64_t history_from;
} Watch;

/* Copies the strings. An empty `where` is stored as NULL. Its alerts have the default settings. */
Watch *watch_new(const char *name, const char *query, const char *where);
Watch *watch_copy(const Watch *watch);
void watch_free(Watch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watch, watch_free)

/* The query and filter that are counted, which name no watches. */
static inline const char *watch_counted_query(const Watch *watch)
{
    return watch->expanded_query ? watch->expanded_query : watch->query;
}

static inline const char *watch_counted_where(const Watch *watch)
{
    return watch->expanded_where ? watch->expanded_where : watch->where;
}

/* Whether the two watches have the same query and the same `where`, both as typed and as counted.
 * Names are not compared. */
bool watch_same_definition(const Watch *a, const Watch *b);

/* Makes a watch from an object with `name` and `query`, and optionally `where` and the members that
 * alerting_from_json reads. Fails with ERROR_USAGE. */
Watch *watch_from_json(const json_t *object, GError **error);

/* Returns a new object with all those members, or NULL if the watch is not UTF-8. */
json_t *watch_to_json(const Watch *watch);

/* A new empty array that owns the Watch pointers put into it. */
GPtrArray *watch_array_new(void);

/* Makes a watch from the NAME=QUERY of --watch. Fails with ERROR_USAGE. */
Watch *watch_from_option(const char *option, const char *where, GError **error);

/* Marks a watch that a monitor adds at each of its starts. Adding it again then leaves the listed
 * watch as it is, with any edit made since, until the option itself changes. */
void watch_mark_as_option(Watch *watch);

/* Parses a file for `watch import` into a new array of Watch. Each line is NAME=QUERY, or a name, a
 * query and an optional filter separated by tabs, or an object for watch_from_json. A table
 * with a header may also have the columns `alert`, `sensitivity` and `notify`. The file may
 * instead be one JSON array of such objects. Fails with ERROR_USAGE, naming the line. */
GPtrArray *watch_import(const char *text, size_t length, GError **error);

/* A new array of Watch, sorted by name; empty if the directory has no list. */
GPtrArray *watch_list_read(const char *directory, GError **error);

/* Works as watch_list_read does, but gives the watches in `names`, in that order, unless there are
 * none. `names` ends with NULL. Fails with ERROR_NOT_FOUND if one is not in the list. */
GPtrArray *watch_list_read_named(const char *directory, const char *const *names, GError **error);

/* Fails with ERROR_USAGE if no watch may have this name. */
bool watch_name_check(const char *name, GError **error);

/* Adds the watches, replacing any of the same name. Each gets an equal share of
 * LIMIT_RETAINED_ROWS among all that are then listed, unless it had more. It adds all or none, and
 * fails with ERROR_USAGE for a bad name or query, for one name with two definitions, past
 * LIMIT_WATCHES, or if a watch that uses others would be left without a valid query. */
bool watch_list_add(const char *directory, Corpus corpus, const GPtrArray *watches, GError **error);

/* The place in the list that a watch is to take. */
typedef struct {
    const char *replaced;  /* the name of the watch that gives way, or NULL for none */
    const Watch *expected; /* what that watch must still be, or NULL for anything */
} WatchPlace;

/* Adds a watch as watch_list_add does, but only in that place. Fails with ERROR_NOT_FOUND if
 * `replaced` is not in the list. Fails with ERROR_CONFLICT if that watch is not as expected, or if
 * any other has the new name, or uses an old name that would go. */
bool watch_list_put(const char *directory, Corpus corpus, const Watch *watch, WatchPlace place,
                    GError **error);

/* Removes the watches in `names`, which ends with NULL. If one is not in the list, it removes none
 * and fails with ERROR_NOT_FOUND. If a watch that stays uses one, it fails with ERROR_USAGE.
 *
 * The shares of the others rise. Each history then grows by new hours from where it begins now, so
 * a removal writes nothing to Redis. `hours` is from retention_list_snapshot_hours. If it is NULL,
 * the shares stay as they are. */
bool watch_list_remove(const char *directory, const char *const *names, const Buffer *hours,
                       GError **error);

/* A number that changes whenever the list does. It costs one system call. */
uint64_t watch_list_stamp(const char *directory);
