/* What `count` and `ratio` share: a series for each query, watch and value of --split, and the
 * columns that tell those series apart. */
#pragma once

#include "api/commands/query_request.h"
#include "index/query/series.h"

/* The queries, --watches, --watch, --tone, --distinct, --split and --limit. */
extern const Parameter series_request_parameters[];

#define NAME_COLUMN                                                                                \
    {                                                                                              \
        "name", CELL_TEXT, "With watches: the watch's name, or else the query"                     \
    }
#define QUERY_COLUMN                                                                               \
    {                                                                                              \
        "query", CELL_TEXT, "As it was typed"                                                      \
    }

typedef struct {
    const char *name; /* a watch's name, or else the query */
    const char *query;
    Series *series;
} NamedSeries;

/* The caller initialises it to zero, and may then set options.by and options.rolling. */
typedef struct {
    QueryRequest request;
    SeriesOptions options;
    const char *split;   /* or NULL */
    GPtrArray *watches;  /* of Watch; NULL without --watches or --watch */
    GArray *all;         /* of NamedSeries, which have the same buckets */
    bool has_own_totals; /* whether --split or a watch's filter gives a series a total of its own */
    bool writes_query;
} SeriesRequest;

/* Reads the arguments, and counts every series. --split gives at most `limit` values of each query,
 * or all of them for 0. */
bool series_request_count(Call *call, SeriesRequest *request, size_t limit, GError **error);

void series_request_clear(SeriesRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SeriesRequest, series_request_clear)

static inline const NamedSeries *series_request_at(const SeriesRequest *request, size_t index)
{
    return &g_array_index(request->all, NamedSeries, index);
}

size_t series_request_bucket_count(const SeriesRequest *request);

/* Adds the columns that say which series a row belongs to, and then those of its counts. A table
 * leaves out a query that a name stands for, or that is the same in every row. */
void series_request_add_columns(SeriesRequest *request, const Call *call);

/* Writes the cells of those columns for one bucket of one series. If the series has no buckets,
 * the counts are zero. */
void series_request_write_cells(const SeriesRequest *request, size_t index, size_t bucket,
                                Rows *rows);
