#include "sink/webhook/outbox.h"

#include "sink/webhook/limits.h"
#include "sink/webhook/sender.h"
#include "tests/support/testing.h"

#include <glib/gstdio.h>

static int make_directory(void **state)
{
    *state = scratch_new();
    return 0;
}

static int remove_directory(void **state)
{
    scratch_remove(*state);
    return 0;
}

/* Adds `count` alerts whose ids follow those that the outbox has read. */
static size_t add(Outbox *outbox, int count, const char *kind)
{
    json_auto_t *alerts = json_array();
    json_int_t id = outbox_read_up_to(outbox);
    for (int i = 0; i < count; i++)
        json_array_append_new(alerts, json_pack("{sI ss}", "id", ++id, "kind", kind));
    return outbox_add(outbox, alerts, id);
}

static long long id_at(const Outbox *outbox, size_t index)
{
    return member_count(json_array_get(outbox_waiting(outbox), index), "id");
}

/* Returns the id of the alert that was next. */
static long long finish_next(Outbox *outbox)
{
    long long id = member_count(outbox_next(outbox), "id");
    outbox_finish(outbox, outbox_next(outbox));
    return id;
}

/* The model is three numbers, because the waiting ids are always consecutive. */
static void whoever_opens_or_refreshes_it_sees_what_was_last_done(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(15);
    Outbox *nodes[] = {outbox_open(*state, "desk", 100), outbox_open(*state, "desk", 999)};
    int64_t finished = 100;
    int64_t read = 100;
    size_t lines = 0;
    for (int step = 0; step < 60; step++) {
        Outbox **node = &nodes[g_rand_int_range(random, 0, 2)];
        if (g_rand_boolean(random)) {
            outbox_free(*node);
            *node = outbox_open(*state, "desk", 999);
        }
        outbox_refresh(*node);
        assert_int_equal(outbox_read_up_to(*node), read);
        assert_int_equal(json_array_size(outbox_waiting(*node)), read - finished);
        assert_int_equal(id_at(*node, 0), read > finished ? finished + 1 : 0);
        assert_int_equal(outbox_posted_lines(*node, finished + 1), lines);
        int action = read > finished ? g_rand_int_range(random, 0, 4) : 0;
        if (action == 0) {
            add(*node, 2, "spike");
            read += 2;
        } else if (action == 1) {
            outbox_set_posted_lines(*node, finished + 1, ++lines);
        } else {
            assert_int_equal(finish_next(*node), ++finished);
            lines = 0;
        }
    }
    outbox_free(nodes[0]);
    outbox_free(nodes[1]);
}

static void a_former_leaders_late_writes_undo_nothing(void **state)
{
    g_autoptr(Outbox) former = outbox_open(*state, "desk", 0);
    add(former, 2, "spike");
    g_autoptr(Outbox) leader = outbox_open(*state, "desk", 0);
    add(leader, 3, "spike");
    outbox_expire(leader, 4);
    finish_next(former);
    finish_next(former);
    outbox_refresh(leader);
    assert_int_equal(outbox_read_up_to(leader), 5);
    assert_int_equal(json_array_size(outbox_waiting(leader)), 2);
    assert_int_equal(id_at(leader, 0), 4);
}

static void without_its_queue_it_reads_the_log_again_after_the_last_post(void **state)
{
    Outbox *outbox = outbox_open(*state, "desk", 0);
    add(outbox, 3, "spike");
    finish_next(outbox);
    outbox_free(outbox);
    g_autofree char *path = g_build_filename(*state, "state", "outbox-desk", NULL);
    assert_int_equal(g_unlink(path), 0);
    g_autoptr(Outbox) again = outbox_open(*state, "desk", 3);
    add(again, 3, "spike");
    assert_int_equal(json_array_size(outbox_waiting(again)), 2);
    assert_int_equal(id_at(again, 0), 2);
}

static void a_spike_passes_the_stories_that_are_not_yet_begun(void **state)
{
    Outbox *outbox = outbox_open(*state, "desk", 0);
    add(outbox, 3, "story");
    outbox_set_posted_lines(outbox, 1, 5);
    add(outbox, 1, "spike");
    add(outbox, 1, "tone");
    static const int order[] = {1, 4, 5, 2, 3};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        assert_int_equal(finish_next(outbox), order[i]);
        outbox_free(outbox);
        outbox = outbox_open(*state, "desk", 0);
    }
    assert_null(outbox_next(outbox));
    outbox_free(outbox);
}

static void past_the_limit_story_alerts_go_first(void **state)
{
    g_autoptr(Outbox) outbox = outbox_open(*state, "desk", 0);
    assert_int_equal(add(outbox, 1, "spike") + add(outbox, LIMIT_OUTBOX_ALERTS - 1, "story"), 0);
    assert_int_equal(add(outbox, 2, "tone"), 2);
    assert_int_equal(id_at(outbox, 0), 1);
    assert_int_equal(id_at(outbox, 1), 4);
    assert_int_equal(add(outbox, LIMIT_OUTBOX_ALERTS - 2, "spike"), LIMIT_OUTBOX_ALERTS - 2);
    assert_int_equal(id_at(outbox, 0), LIMIT_OUTBOX_ALERTS + 1);
    assert_int_equal(json_array_size(outbox_waiting(outbox)), LIMIT_OUTBOX_ALERTS);
}

/* The destination has no URL, since nothing may be posted. */
static void alerts_of_over_a_day_ago_are_dropped_and_counted(void **state)
{
    int64_t yesterday = g_get_real_time() / G_TIME_SPAN_MILLISECOND - LIMIT_OUTBOX_AGE - MINUTE_MS;
    Outbox *outbox = outbox_open(*state, "desk", yesterday);
    add(outbox, 3, "spike");
    const Destination destination = {.name = (char *)"desk", .format = &json_payload};
    Sender *sender = sender_start(&destination, outbox, NULL, NULL);
    while (sender_stats(sender).waiting)
        g_usleep(G_TIME_SPAN_MILLISECOND);
    assert_int_equal(sender_stats(sender).dropped, 3);
    assert_int_equal(sender_stats(sender).retries, 0);
    sender_begin_stop(sender, g_get_monotonic_time());
    sender_free(sender);
}

#define IN_DIRECTORY(test) cmocka_unit_test_setup_teardown(test, make_directory, remove_directory)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_DIRECTORY(whoever_opens_or_refreshes_it_sees_what_was_last_done),
        IN_DIRECTORY(a_former_leaders_late_writes_undo_nothing),
        IN_DIRECTORY(without_its_queue_it_reads_the_log_again_after_the_last_post),
        IN_DIRECTORY(a_spike_passes_the_stories_that_are_not_yet_begun),
        IN_DIRECTORY(past_the_limit_story_alerts_go_first),
        IN_DIRECTORY(alerts_of_over_a_day_ago_are_dropped_and_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
