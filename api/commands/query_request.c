#include "api/commands/query_request.h"

#include "api/limits.h"
#include "api/options/watches.h"
#include "api/options/zone.h"
#include "base/error.h"
#include "index/query/search.h"
#include "monitor/monitor.h"
#include "window/watch/references.h"

const Parameter one_query_parameters[] = {
    {PARAMETER("q", TEXT, "QUERY", QUERY_HELP), .flags = PARAMETER_POSITIONAL | PARAMETER_REQUIRED},
    {0},
};

const Parameter optional_query_parameters[] = {
    {PARAMETER("q", TEXT, "QUERY", "Take only the stories that match this"),
     .flags = PARAMETER_POSITIONAL},
    {0},
};

const Parameter several_queries_parameters[] = {
    {PARAMETER("q", TEXT, "QUERY", QUERY_HELP),
     .flags = PARAMETER_POSITIONAL | PARAMETER_REQUIRED | PARAMETER_REPEATED},
    {0},
};

const Parameter query_request_parameters[] = {
    {PARAMETER(
        "from", TEXT, "TIME",
        "The start: 2023-10, a date, a full time, epoch milliseconds, or 7d for seven days ago")},
    {PARAMETER("to", TEXT, "TIME", "The end, which is left out")},
    ZONE_PARAMETER,
    {PARAMETER("day-starts", TEXT, "HH:MM",
               "When days begin in --tz, for buckets of a day or more and for dates as bounds")},
    {PARAMETER("where", TEXT, "QUERY", "Narrow the hits and the total alike"),
     .flags = PARAMETER_REPEATED},
    TIMEOUT_PARAMETER,
    {0},
};

/* Parses the queries of a call. The watch list is read when a query first names a watch. */
typedef struct {
    Call *call;
    Corpus corpus;
    GPtrArray *watches;
    WatchQueries *named;
} QueryReader;

static void query_reader_clear(QueryReader *reader)
{
    g_clear_pointer(&reader->named, watch_queries_free);
    g_clear_pointer(&reader->watches, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QueryReader, query_reader_clear)

static Query *parse_one(QueryReader *reader, const char *text, bool is_where, size_t *column,
                        GError **error)
{
    if (!reader->named && query_may_name_watches(text)) {
        reader->watches = watch_list_read(monitor_directory(reader->call->monitor), error);
        if (!reader->watches)
            return NULL;
        reader->named = watch_references_index(reader->watches);
    }
    return watch_queries_parse(reader->named, text, reader->corpus, is_where, column, error);
}

static bool parse_each(QueryReader *reader, const char *name, GPtrArray *queries, GError **error)
{
    Call *call = reader->call;
    for (const char *const *text = arguments_list(call->arguments, name); *text; text++) {
        size_t column = 0;
        Query *query = parse_one(reader, *text, strcmp(name, "where") == 0, &column, error);
        if (!query) {
            call->fault = (ArgumentFault){name, column ? *text : NULL, column};
            return false;
        }
        g_ptr_array_add(queries, query);
    }
    return true;
}

/* Each --where is parsed alone first, so that a fault's column is one that the user typed. */
static bool read_where(QueryReader *reader, QueryRequest *request, GError **error)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)query_unref);
    if (!parse_each(reader, "where", parts, error))
        return false;
    if (parts->len == 0)
        return true;
    g_autofree char *text = where_from(reader->call->arguments);
    request->where =
        parts->len == 1 ? query_ref(parts->pdata[0]) : parse_one(reader, text, true, NULL, error);
    return request->where != NULL;
}

static bool read_range(const Arguments *arguments, QueryRequest *request, GError **error)
{
    const char *day_start = arguments_text(arguments, "day-starts");
    if (day_start && !calendar_parse_day_start(day_start, &request->day_start, error))
        return blame_option("day-starts", error);
    return zone_from(arguments, &request->zone, error) &&
           calendar_parse_range(arguments_text(arguments, "from"), arguments_text(arguments, "to"),
                                request->zone, request->day_start, request->now, &request->range,
                                error);
}

gint64 query_request_deadline(const Call *call)
{
    int64_t timeout = arguments_integer(call->arguments, "timeout");
    if (timeout == 0)
        return call->deadline;
    gint64 own = g_get_monotonic_time() + timeout * G_TIME_SPAN_MILLISECOND;
    return call->deadline ? MIN(own, call->deadline) : own;
}

bool query_request_read(Call *call, QueryRequest *request, GError **error)
{
    const Arguments *arguments = call->arguments;
    Corpus corpus = monitor_corpus(call->monitor);
    request->now = g_get_real_time() / G_TIME_SPAN_MILLISECOND;
    request->queries = g_ptr_array_new_with_free_func((GDestroyNotify)query_unref);
    request->query_context = query_context_new();
    query_context_use_lexicons(request->query_context, monitor_directory(call->monitor));
    query_context_set_deadline(request->query_context, query_request_deadline(call),
                               call->cancelled);
    g_auto(QueryReader) reader = {.call = call, .corpus = corpus};
    if (!parse_each(&reader, "q", request->queries, error))
        return false;
    if (request->queries->len == 0)
        g_ptr_array_add(request->queries, query_parse("*", corpus, NULL, NULL));
    return read_where(&reader, request, error) && read_range(arguments, request, error);
}

static bool take_snapshot(Call *call, QueryRequest *request, bool sharded, GError **error)
{
    snapshot_unref(request->snapshot);
    request->snapshot = (sharded ? monitor_sharded_snapshot : monitor_snapshot_by)(
        call->monitor, query_request_deadline(call), error);
    if (!request->snapshot)
        return false;
    for (size_t i = 0; i < request->queries->len; i++) {
        Selection selection = query_request_selection(request, i);
        if (!selection_check_fields(&selection, request->snapshot, error))
            return false;
    }
    return true;
}

bool query_request_open(Call *call, QueryRequest *request, GError **error)
{
    return query_request_read(call, request, error) && take_snapshot(call, request, false, error);
}

bool query_request_evaluate(Call *call, QueryRequest *request, bool sharded,
                            QueryEvaluator evaluate, void *data, GError **error)
{
    for (unsigned attempt = 1;; attempt++) {
        g_autoptr(GError) cause = NULL;
        if (take_snapshot(call, request, sharded, &cause) && evaluate(data, &cause))
            return true;
        if (cause->code == ERROR_FENCED && attempt < LIMIT_SHARDED_ATTEMPTS)
            continue;
        cause->code = cause->code == ERROR_FENCED ? ERROR_UNAVAILABLE : cause->code;
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
}

void query_request_clear(QueryRequest *request)
{
    g_clear_pointer(&request->queries, g_ptr_array_unref);
    g_clear_pointer(&request->where, query_unref);
    g_clear_pointer(&request->zone, g_time_zone_unref);
    g_clear_pointer(&request->snapshot, snapshot_unref);
    g_clear_pointer(&request->query_context, query_context_free);
}

Selection query_request_selection(const QueryRequest *request, size_t query)
{
    return (Selection){request->queries->pdata[query], request->where, request->range};
}

bool visit_succeeded(bool walked, GError *failure, GError **error)
{
    if (failure)
        g_propagate_error(walked ? error : NULL, failure);
    return walked && !failure;
}
