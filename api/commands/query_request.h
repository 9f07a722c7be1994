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
extern const Parameter question_parameters[];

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
} Question;

/* Reads the arguments, and leaves `snapshot` NULL. */
bool question_read(Call *call, Question *question, GError **error);

/* The same, then takes a snapshot and checks that it has the fields that the queries name. */
bool question_open(Call *call, Question *question, GError **error);

void question_clear(Question *question);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Question, question_clear)

Selection question_selection(const Question *question, size_t query);

/* The outcome of a walk that returned `walked`, whose visitor kept `failure`, which this takes. */
bool visit_succeeded(bool walked, GError *failure, GError **error);
