/* What every command that queries the index begins with: its queries, range and zone, a snapshot,
 * and a query context that keeps to the call's deadline. */
#pragma once

#include "api/command/command.h"
#include "index/query/tally.h"

/* The positional parameter `q`: one query, one that stands for everything if it is left out, or
 * several. */
extern const Parameter one_query_parameters[];
extern const Parameter optional_query_parameters[];
extern const Parameter several_queries_parameters[];

/* --from, --to, --tz, --where and --timeout. */
extern const Parameter query_request_parameters[];

#define TIMEOUT_PARAMETER                                                                          \
    {                                                                                              \
        PARAMETER("timeout", DURATION, "DURATION", "Give up after this long"), .minimum = 1,       \
                                                                               .maximum = WEEK_MS  \
    }

/* Zero it to begin. */
typedef struct {
    GPtrArray *queries; /* of Query; at least one */
    Query *where;       /* or NULL */
    TimeRange range;
    GTimeZone *zone; /* NULL for UTC */
    int64_t now;
    Snapshot *snapshot;
    QueryContext *query_context;
} QueryRequest;

/* Reads the arguments, and leaves `snapshot` NULL. */
bool query_request_read(Call *call, QueryRequest *request, GError **error);

/* The same, then takes a snapshot and checks that it has the fields that the queries name. */
bool query_request_open(Call *call, QueryRequest *request, GError **error);

void query_request_clear(QueryRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QueryRequest, query_request_clear)

Selection query_request_selection(const QueryRequest *request, size_t query);

/* The outcome of a walk that returned `walked`, whose visitor kept `failure`, which this takes. */
bool visit_succeeded(bool walked, GError *failure, GError **error);
