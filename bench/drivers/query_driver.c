/* Usage: query_driver query DIRECTORY QUERIES START BUCKETS STEP SECONDS
 * Tidings as a benchmark engine, over a data directory just as `replay` left it.
 * bench/engines.py describes the arguments and the output. */
#include "index/query/search.h"
#include "index/query/series.h"
#include "index/segment/story.h"
#include "index/store/reader.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

enum {
    DECIMAL = 10,
    LEAST_RUNS = 2,
};

#define NANOSECOND 1e-9

typedef struct {
    const Snapshot *snapshot;
    QueryContext *query_context;
    StoryReader *reader;
    Selection selection;
    SeriesOptions options;
    /* The last answer is `series`, or else is in `record`, `records` and `record_bytes`. */
    Series *series;
    Buffer record;
    size_t records;
    size_t record_bytes;
} Driver;

typedef bool (*Job)(Driver *driver, GError **error);

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * NANOSECOND;
}

static bool count_series(Driver *driver, GError **error)
{
    g_clear_pointer(&driver->series, series_free);
    driver->series = series_count(driver->query_context, driver->snapshot, &driver->selection,
                                  &driver->options, error);
    return driver->series != NULL;
}

static bool read_record(const SearchHit *hit, void *context)
{
    Driver *driver = context;
    driver->record.length = 0;
    story_reader_json(driver->reader, hit->segment, hit->story, &driver->record);
    driver->records++;
    driver->record_bytes += driver->record.length;
    return true;
}

static bool read_records(Driver *driver, GError **error)
{
    static const SearchOptions all = {.order = SEARCH_NEWEST};
    driver->records = driver->record_bytes = 0;
    return search_run(driver->query_context, driver->snapshot, &driver->selection, &all,
                      read_record, driver, error);
}

static bool print_best_time(Driver *driver, Job job, double seconds, GError **error)
{
    double best = INFINITY;
    double deadline = seconds_now() + seconds;
    int least_runs = seconds > 0 ? LEAST_RUNS : 1;
    for (int runs = 0; runs < least_runs || seconds_now() < deadline; runs++) {
        /* A new reader, so that no run finds the blocks that the one before it decompressed. */
        g_autoptr(StoryReader) reader = job == read_records ? story_reader_new() : NULL;
        driver->reader = reader;
        double started = seconds_now();
        if (!job(driver, error))
            return false;
        best = fmin(best, seconds_now() - started);
    }
    printf("%.9f", best);
    return true;
}

static bool answer(Driver *driver, const char *line, double seconds, GError **error)
{
    enum {
        JOB,
        KIND,
        TEXT
    };
    g_auto(GStrv) cells = g_strsplit(line, "\t", 0);
    g_autoptr(Query) query = query_parse(cells[TEXT], CORPUS_STORIES, NULL, error);
    driver->selection.query = query;
    bool series = g_str_equal(cells[JOB], "series");
    if (!query || !print_best_time(driver, series ? count_series : read_records, seconds, error))
        return false;
    for (size_t i = 0; series && i < driver->series->buckets.count; i++)
        printf(" %" G_GINT64_FORMAT, driver->series->hits[i]);
    if (!series)
        printf(" %zu %zu", driver->records, driver->record_bytes);
    putchar('\n');
    return true;
}

static bool answer_all(char **arguments, GError **error)
{
    enum {
        DIRECTORY,
        QUERIES,
        START,
        BUCKETS,
        STEP,
        SECONDS
    };
    g_autofree char *listing = NULL;
    g_autoptr(StoreView) view = store_read(arguments[DIRECTORY], INT64_MIN, INT64_MAX, error);
    if (!view || !g_file_get_contents(arguments[QUERIES], &listing, NULL, error))
        return false;
    int64_t from = strtoll(arguments[START], NULL, DECIMAL) * SECOND_MS;
    int64_t step = strtoll(arguments[STEP], NULL, DECIMAL) * SECOND_MS;
    int64_t to = from + strtoll(arguments[BUCKETS], NULL, DECIMAL) * step;
    g_autoptr(QueryContext) query_context = query_context_new();
    Driver driver = {.snapshot = view->snapshot,
                     .query_context = query_context,
                     .selection.range = {from, to},
                     .options.by.milliseconds = step};

    g_auto(GStrv) lines = g_strsplit(g_strchomp(listing), "\n", 0);
    bool answered = true;
    for (char **line = lines; answered && *line; line++)
        answered = answer(&driver, *line, strtod(arguments[SECONDS], NULL), error);
    g_clear_pointer(&driver.series, series_free);
    buffer_clear(&driver.record);
    return answered;
}

int main(int count, char **arguments)
{
    enum {
        ARGUMENT_COUNT = 8
    };
    g_autoptr(GError) error = NULL;
    if (count == ARGUMENT_COUNT && answer_all(arguments + 2, &error))
        return EXIT_SUCCESS;
    fprintf(stderr, "query_driver: %s\n", error ? error->message : "see bench/engines.py");
    return EXIT_FAILURE;
}
