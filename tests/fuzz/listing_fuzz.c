/* A listing as a shard's owner sends it. It is refused, or it gives a snapshot that queries can run
 * on. Each input is read twice: by a reader that has nothing, and by one that has the sample. */
#include "cluster/listing.h"
#include "index/query/search.h"
#include "index/query/series.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/support/stores.h"

static Snapshot *sample;
static Buffer sample_reply;

/* It has a written segment with a hidden story, and a segment that is only in memory. */
static Snapshot *list_sample_shard(void)
{
    Store *store = open_store(fuzz_directory());
    stories_apply(store, STORIES({.id = "a", .title = "Oil rises"}, {.title = "Oil falls"}));
    commit_store(store);
    stories_apply(store, STORIES({.id = "a", .title = "Gas and oil rise", .updated = 1}));
    Snapshot *snapshot = store_snapshot(store);
    store_free(store);
    return snapshot;
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *count, char ***arguments)
{
    sample = list_sample_shard();
    listing_write(sample, fuzz_directory(), slice_of(""), &sample_reply);
    fuzz_add_seed(*arguments, fuzz_contents(&sample_reply));

    g_auto(Listing) earlier = {0};
    g_auto(Buffer) request = {0};
    g_auto(Buffer) short_reply = {0};
    g_assert(listing_read(&earlier, fuzz_directory(), fuzz_contents(&sample_reply), NULL));
    listing_ask(&earlier, &request);
    listing_write(sample, fuzz_directory(), fuzz_contents(&request), &short_reply);
    fuzz_add_seed(*arguments, fuzz_contents(&short_reply));
    return 0;
}

static bool accept_hit(G_GNUC_UNUSED const SearchHit *hit, G_GNUC_UNUSED void *context)
{
    return true;
}

static void run_query(const Snapshot *snapshot, const char *text)
{
    g_autoptr(QueryContext) context = query_context_new();
    g_autoptr(Query) query = query_parse(text, CORPUS_STORIES, NULL, NULL);
    Selection selection = {query, NULL, TIME_RANGE_ALL};
    G_GNUC_UNUSED g_autoptr(Series) series =
        series_count(context, snapshot, &selection, &(SeriesOptions){.by = {HOUR_MS, 0}}, NULL);
    for (SearchOrder order = SEARCH_NEWEST; order <= SEARCH_RELEVANCE; order++)
        search_run(context, snapshot, &selection, &(SearchOptions){.order = order}, accept_hit,
                   NULL, NULL);
}

static void read_and_query(Listing *listing, Slice reply)
{
    g_autoptr(GError) error = NULL;
    bool read = listing_read(listing, fuzz_directory(), reply, &error);
    g_assert(read == !error);
    if (!read)
        return;
    for (size_t i = 0; i < listing->snapshot->part_count; i++) {
        const SnapshotPart *part = &listing->snapshot->parts[i];
        g_assert(part->live <= segment_info(part->segment)->stories);
    }
    run_query(listing->snapshot, "*");
    run_query(listing->snapshot, "oil -gas");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(Listing) first = {0};
    read_and_query(&first, fuzz_input(data, size));

    g_auto(Listing) later = {0};
    g_assert(listing_read(&later, fuzz_directory(), fuzz_contents(&sample_reply), NULL));
    read_and_query(&later, fuzz_input(data, size));
    return 0;
}
