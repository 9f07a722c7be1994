#include "tests/support/testing.h"
#include "window/record_batch.h"

static const Label labels[] = {{{"source", 6}, {"Wire", 4}}};

static Record record_of(uint64_t identity)
{
    return (Record){
        .version.identity = {1, identity},
        .title = slice_of("Oil rises"),
        .frame = slice_of("{}"),
        .labels = labels,
        .label_count = G_N_ELEMENTS(labels),
    };
}

static void only_whole_entries_are_sound(G_GNUC_UNUSED void **state)
{
    g_auto(Buffer) record_batch = {0};
    Record record = record_of(1);
    record_batch_add_record(&record_batch, &record);
    size_t first = record_batch.length;
    record_batch_add_reject(&record_batch, &(Reject){"json", "broken", "news[0]@1", slice_of("{")});
    for (size_t length = 0; length <= record_batch.length; length++) {
        g_autofree char *exact = g_memdup2(record_batch.data, length);
        assert_int_equal(record_batch_is_valid((Slice){exact, length}),
                         length == 0 || length == first || length == record_batch.length);
    }
    Slice whole = {record_batch.data, record_batch.length};
    assert_int_equal(record_batch_prefix(whole, 0).length, first);
    assert_int_equal(record_batch_prefix(whole, record_batch.length - 1).length, first);
    assert_int_equal(record_batch_prefix(whole, record_batch.length).length, record_batch.length);
}

/* Stored clusters depend on this rule. */
static void the_low_word_of_an_identity_picks_its_shard(G_GNUC_UNUSED void **state)
{
    g_auto(ShardBatches) shard_batches = shard_batches_new(3);
    Record record = record_of(11);
    shard_batches_add_record(&shard_batches, &record);
    assert_int_equal(shard_batches.shards[0].length + shard_batches.shards[1].length, 0);
    assert_int_equal(shard_batches.shards[2].length, shard_batches.bytes);
    assert_int_not_equal(shard_batches.bytes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_whole_entries_are_sound),
        cmocka_unit_test(the_low_word_of_an_identity_picks_its_shard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
