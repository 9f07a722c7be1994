#include "cluster/shard_batches.h"
#include "tests/support/testing.h"

/* Stored clusters depend on this rule. */
static void the_low_word_of_an_identity_picks_its_shard(G_GNUC_UNUSED void **state)
{
    g_auto(ShardBatches) batches = shard_batches_new(3);
    RecordOutput output = shard_batches_output(&batches);
    output.record(output.context, &(Record){.version.identity = {1, 11}});
    assert_int_equal(batches.shards[0].length + batches.shards[1].length, 0);
    assert_int_equal(batches.shards[2].length, batches.bytes);
    assert_int_not_equal(batches.bytes, 0);
}

static void a_shard_key_overrules_the_identity(G_GNUC_UNUSED void **state)
{
    g_auto(ShardBatches) batches = shard_batches_new(3);
    RecordOutput output = shard_batches_output(&batches);
    output.record(output.context, &(Record){.version.identity = {1, 11}, .shard_key = 7});
    assert_int_equal(batches.shards[0].length + batches.shards[2].length, 0);
    assert_int_not_equal(batches.shards[1].length, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_low_word_of_an_identity_picks_its_shard),
        cmocka_unit_test(a_shard_key_overrules_the_identity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
