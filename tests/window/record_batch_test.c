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
    g_auto(Buffer) parcel = {0};
    Record record = record_of(1);
    parcel_add_record(&parcel, &record);
    size_t first = parcel.length;
    parcel_add_reject(&parcel, &(Reject){"json", "broken", "news[0]@1", slice_of("{")});
    for (size_t length = 0; length <= parcel.length; length++) {
        g_autofree char *exact = g_memdup2(parcel.data, length);
        assert_int_equal(parcel_is_sound((Slice){exact, length}),
                         length == 0 || length == first || length == parcel.length);
    }
    Slice whole = {parcel.data, parcel.length};
    assert_int_equal(parcel_start(whole, 0).length, first);
    assert_int_equal(parcel_start(whole, parcel.length - 1).length, first);
    assert_int_equal(parcel_start(whole, parcel.length).length, parcel.length);
}

/* Stored clusters depend on this rule. */
static void the_low_word_of_an_identity_picks_its_shard(G_GNUC_UNUSED void **state)
{
    g_auto(Parcels) parcels = parcels_for(3);
    Record record = record_of(11);
    parcels_add_record(&parcels, &record);
    assert_int_equal(parcels.shards[0].length + parcels.shards[1].length, 0);
    assert_int_equal(parcels.shards[2].length, parcels.bytes);
    assert_int_not_equal(parcels.bytes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_whole_entries_are_sound),
        cmocka_unit_test(the_low_word_of_an_identity_picks_its_shard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
