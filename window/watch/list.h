/* The standing queries of a data directory, kept in DATA/state/watches. Any thread or process may
 * call these at any time: an edit is locked, atomic and durable when it returns. */
#pragma once

#include "index/query/query.h"

#include <jansson.h>

typedef struct {
    char *name;
    char *query;
    char *where; /* or NULL */
} Watch;

/* Copies the strings. An empty `where` is none. */
Watch *watch_new(const char *name, const char *query, const char *where);
void watch_free(Watch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watch, watch_free)

/* Whether query and `where` are equal. */
bool watch_means_the_same(const Watch *a, const Watch *b);

/* From an object with `name`, `query` and perhaps `where`; NULL for anything else. */
Watch *watch_from_json(const json_t *object);

/* A new empty array that owns the Watch pointers put into it. */
GPtrArray *watch_array_new(void);

/* From the NAME=QUERY of --watch. Fails with ERROR_USAGE. */
Watch *watch_from_option(const char *option, const char *where, GError **error);

/* Reads the text of a file for `watch import` into a new array. It holds lines of NAME=QUERY, of
 * NAME, QUERY and perhaps WHERE between tabs, or of JSON objects with those keys in lower case; or
 * one JSON array of such objects. Fails with ERROR_USAGE, naming the line. */
GPtrArray *watch_import(const char *text, size_t length, GError **error);

/* A new array of Watch, sorted by name; empty if the directory has no list. */
GPtrArray *watch_list_read(const char *directory, GError **error);

/* Adds the watches, in place of any of the same name. All or nothing: fails with ERROR_USAGE,
 * naming the watch, for a bad name or query, a name given two meanings, or past LIMIT_WATCHES. */
bool watch_list_add(const char *directory, Corpus corpus, const GPtrArray *watches, GError **error);

/* `names` ends with NULL. All or nothing: fails with ERROR_NOT_FOUND if one is not a watch. */
bool watch_list_remove(const char *directory, const char *const *names, GError **error);

/* A number that changes whenever the list does. It costs one system call. */
uint64_t watch_list_stamp(const char *directory);
