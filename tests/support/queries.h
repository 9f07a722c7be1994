/* Short ways for tests to ask a snapshot. Each fails the test if the query does. */
#pragma once

#include "index/query/search.h"
#include "tests/support/stories.h"

Query *query_of(const char *text, Corpus corpus);

/* Checks that the query is refused at `column`, with a message that holds `advice`. */
void assert_mistake(const char *text, size_t column, const char *advice);

/* `where` may be NULL. */
Tally tally_of(const Snapshot *snapshot, const char *query, const char *where, Corpus corpus);

/* The URLs of the hits in the order given, with spaces between, to g_free. */
char *urls_found(const Snapshot *snapshot, const char *query, SearchOptions options);

/* A macro, so that a failure names the line of the case. The hits come oldest first. */
#define assert_finds(snapshot, query, urls)                                                        \
    do {                                                                                           \
        g_autofree char *found_urls =                                                              \
            urls_found(snapshot, query, (SearchOptions){.order = SEARCH_OLDEST});                  \
        assert_string_equal(found_urls, urls);                                                     \
    } while (0)
