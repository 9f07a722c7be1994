/* What every command that queries the index begins with: its queries, range and zone, a snapshot,
 * and a query context that keeps to the call's deadline. */
#pragma once

#include "api/command/command.h"
#include "index/query/tally.h"

#define QUERY_HELP "Words, \"phrases\", wild*cards, AND, OR, NOT, NEAR/3, title:, source: and more"

/* Three forms of the positional parameter `q`: exactly one query, an optional query that matches
 * everything by default, and one query or more. */
extern const Parameter one_query_parameters[];
extern const Parameter optional_query_parameters[];
extern const Parameter several_queries_parameters[];

/* --from, --to, --tz, --day-starts, --where and --timeout. */
extern const Parameter query_request_parameters[];

#define TIMEOUT_PARAMETER                                                                          \
    {                                                                                              \
        PARAMETER("timeout", DURATION, "DURATION", "Give up after this long"), .minimum = 1,       \
                                                                               .maximum = WEEK_MS  \
    }

/* The caller initialises it to zero. */
typedef struct {
    GPtrArray *queries; /* of Query, with watch:NAME written out; at least one */
    Query *where;       /* or NULL */
    TimeRange range;
    GTimeZone *zone;   /* NULL for UTC */
    int64_t day_start; /* as in calendar.h */
    int64_t now;
    Snapshot *snapshot;
    QueryContext *query_context;
} QueryRequest;

/* The call's deadline, or --timeout from now if that is sooner; 0 for never. */
gint64 query_request_deadline(const Call *call);

/* Reads the arguments, and leaves `snapshot` NULL. */
bool query_request_read(Call *call, QueryRequest *request, GError **error);

/* Reads the arguments, takes a snapshot, and checks that it has the fields that the queries name.
 */
bool query_request_open(Call *call, QueryRequest *request, GError **error);

/* Answers from the request's snapshot. It may be called again, and must then start afresh. */
typedef bool (*QueryEvaluator)(void *data, GError **error);

/* Takes a snapshot for a request that has been read, checks its fields, and calls `evaluate`. If
 * `sharded` is set, a cluster's nodes work on their own shards (monitor_sharded_snapshot). Should a
 * shard change hands meanwhile, all starts again, so that every step sees the same stories. */
bool query_request_evaluate(Call *call, QueryRequest *request, bool sharded,
                            QueryEvaluator evaluate, void *data, GError **error);

void query_request_clear(QueryRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QueryRequest, query_request_clear)

Selection query_request_selection(const QueryRequest *request, size_t query);

/* Combines the result of an iteration, `walked`, with the error that its visitor stored, `failure`.
 * Takes ownership of `failure`. */
bool visit_succeeded(bool walked, GError *failure, GError **error);
