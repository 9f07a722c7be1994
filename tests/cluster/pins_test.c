#include "cluster/pins.h"

#include "cluster/limits.h"
#include "tests/support/stores.h"

enum {
    VERSION = 7
};

typedef struct {
    HeldPins *reader;
    ShardPins *owner;
    PinName name;
    bool is_freed; /* the pinned snapshot has lost its last reference */
} Pinned;

static void note_freed(void *pinned)
{
    ((Pinned *)pinned)->is_freed = true;
}

static int pin_a_snapshot(void **state)
{
    Pinned *pinned = *state = g_new0(Pinned, 1);
    pinned->reader = held_pins_new();
    pinned->owner = shard_pins_new();
    pinned->name = held_pins_add(pinned->reader);
    g_autoptr(Snapshot) snapshot = snapshot_new(NULL, 0, pinned, note_freed);
    shard_pins_add(pinned->owner, pinned->name, VERSION, snapshot);
    return 0;
}

static int free_pins(void **state)
{
    Pinned *pinned = *state;
    shard_pins_free(pinned->owner);
    held_pins_free(pinned->reader);
    g_free(pinned);
    return 0;
}

static void renew(ShardPins *owner, HeldPins *reader)
{
    g_auto(Buffer) request = {0};
    held_pins_write(reader, &request);
    ByteReader bytes = byte_reader_of(slice_of_buffer(&request));
    shard_pins_renew(owner, &bytes);
    assert_true(bytes_are_read(&bytes));
}

static void a_snapshot_is_kept_until_its_reader_no_longer_lists_it(void **state)
{
    Pinned *pinned = *state;
    HeldPins *another = held_pins_new();
    held_pins_remove(another, held_pins_add(another));
    renew(pinned->owner, another);
    held_pins_free(another);
    renew(pinned->owner, pinned->reader);
    assert_false(pinned->is_freed);

    held_pins_remove(pinned->reader, pinned->name);
    renew(pinned->owner, pinned->reader);
    assert_true(pinned->is_freed);
    GError *error = NULL;
    assert_null(shard_pins_borrow(pinned->owner, pinned->name, VERSION, &error));
    assert_failure(&error, ERROR_FENCED, "let go");
}

static void work_is_stopped_by_a_later_list_but_not_by_one_that_it_overtook(void **state)
{
    Pinned *pinned = *state;
    g_auto(Buffer) overtaken = {0};
    held_pins_write(pinned->reader, &overtaken);
    PinName name = held_pins_add(pinned->reader);
    Pin *work = shard_pins_borrow(pinned->owner, name, VERSION, NULL);
    shard_pins_renew(pinned->owner, &(ByteReader){slice_of_buffer(&overtaken), false});
    assert_false(work->dropped);

    held_pins_remove(pinned->reader, name);
    held_pins_remove(pinned->reader, pinned->name);
    renew(pinned->owner, pinned->reader);
    assert_true(work->dropped);
    assert_false(pinned->is_freed);
    shard_pins_return(pinned->owner, work);
    assert_true(pinned->is_freed);
}

static void a_silent_reader_loses_its_pins_but_not_while_it_waits_for_work(void **state)
{
    Pinned *pinned = *state;
    int64_t later = g_get_monotonic_time() + 2 * CLUSTER_PIN_TIMEOUT * G_TIME_SPAN_MILLISECOND;
    Pin *work = shard_pins_borrow(pinned->owner, held_pins_add(pinned->reader), VERSION, NULL);
    shard_pins_expire(pinned->owner, later);
    assert_false(work->dropped);
    shard_pins_return(pinned->owner, work);
    assert_false(pinned->is_freed);
    shard_pins_expire(pinned->owner, later);
    assert_true(pinned->is_freed);
}

static void a_shard_that_is_given_up_stops_its_work_and_takes_no_more(void **state)
{
    Pinned *pinned = *state;
    Pin *work = shard_pins_borrow(pinned->owner, pinned->name, VERSION, NULL);
    shard_pins_close(pinned->owner);
    assert_true(work->dropped);
    assert_null(shard_pins_borrow(pinned->owner, pinned->name, VERSION, NULL));
    shard_pins_return(pinned->owner, work);
    assert_true(pinned->is_freed);
}

#define PIN_TEST(test) cmocka_unit_test_setup_teardown(test, pin_a_snapshot, free_pins)

int main(void)
{
    const struct CMUnitTest tests[] = {
        PIN_TEST(a_snapshot_is_kept_until_its_reader_no_longer_lists_it),
        PIN_TEST(work_is_stopped_by_a_later_list_but_not_by_one_that_it_overtook),
        PIN_TEST(a_silent_reader_loses_its_pins_but_not_while_it_waits_for_work),
        PIN_TEST(a_shard_that_is_given_up_stops_its_work_and_takes_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
