#include "cluster/listing.h"

#include "index/segment/builder.h"
#include "tests/support/other_releases.h"
#include "tests/support/queries.h"
#include "tests/support/stores.h"

/* Brings `mirror` up to date with the store, as a node does with another node's shard. */
static void exchange(Store *owner, Listing *mirror)
{
    g_autoptr(Snapshot) own = store_snapshot(owner);
    g_auto(Buffer) request = {0};
    g_auto(Buffer) reply = {0};
    listing_ask(mirror, &request);
    listing_write(own, store_directory(owner), (Slice){request.data, request.length}, &reply);
    g_autoptr(GError) error = NULL;
    assert_true(
        listing_read(mirror, store_directory(owner), (Slice){reply.data, reply.length}, &error));
}

static void another_node_answers_alike_before_and_after_an_upgrade(void **state)
{
    g_autoptr(Store) owner = open_store(*state);
    g_autoptr(GArray) sealed =
        stories_seal(STORIES({.title = "Café", .url = "kept"}, {.title = "CAFE", .url = "gone"}));
    Segment **segment = &g_array_index(sealed, SealedSegment, 0).segment;
    g_autoptr(Segment) current = *segment;
    *segment = segments_of_older_analyser(&current, 1);
    assert_true(store_apply(owner, &(StoreRound){.segments = sealed}, NULL));
    commit_store(owner);
    stories_apply(owner, STORIES({.url = "gone", .flags = RECORD_WITHDRAWN},
                                 {.title = "cafe", .url = "new", .after = 1}));

    g_auto(Listing) mirror = {0};
    exchange(owner, &mirror);
    assert_true(segment_is_outdated(mirror.snapshot->parts[0].segment));
    assert_finds(mirror.snapshot, "cafe", "kept new");
    compact_store(owner);
    exchange(owner, &mirror);
    assert_false(segment_is_outdated(mirror.snapshot->parts[0].segment));
    assert_finds(mirror.snapshot, "cafe", "kept new");
}

static void assert_malformed(SnapshotPart part, const char *directory)
{
    g_auto(Buffer) reply = {0};
    listing_write(&(Snapshot){&part, 1}, directory, slice_of(""), &reply);
    g_auto(Listing) mirror = {0};
    GError *error = NULL;
    assert_false(listing_read(&mirror, directory, (Slice){reply.data, reply.length}, &error));
    assert_failure(&error, ERROR_FAILED, "malformed");
}

static void wrong_counts_and_paths_out_of_the_shard_are_refused(void **state)
{
    g_autoptr(Snapshot) snapshot = SNAPSHOT_OF({.title = "a"}, {.title = "b"});
    Segment *segment = snapshot->parts[0].segment;
    assert_malformed((SnapshotPart){segment, NULL, 3}, *state);
    assert_malformed((SnapshotPart){segment, &(uint64_t){1}, 2}, *state);
    assert_malformed((SnapshotPart){segment, &(uint64_t){4}, 1}, *state);
    g_autofree char *path = g_strconcat(*state, "/../other.segment", NULL);
    g_autoptr(Segment) outside = segment_open(segment_bytes(segment), path, NULL);
    assert_malformed((SnapshotPart){outside, NULL, 2}, *state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DIRECTORY_TEST(another_node_answers_alike_before_and_after_an_upgrade),
        DIRECTORY_TEST(wrong_counts_and_paths_out_of_the_shard_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
