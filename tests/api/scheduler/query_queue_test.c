#include "api/scheduler/query_queue.h"

#include "api/limits.h"
#include "tests/support/testing.h"

/* The small pool has 1,000 bytes, of which a query may have 250, and the main pool has 7,000. */
enum {
    BUDGET = 8000,
    MAIN_BYTES = 7000,
    TURNS = 2,
    CROWD = 40,
};

typedef struct {
    QueryQueue queue;
    QueryTicket tickets[CROWD];
} Rig;

static void rig_init(Rig *rig)
{
    *rig = (Rig){0};
    query_queue_init(&rig->queue, BUDGET, TURNS);
    for (size_t i = 0; i < CROWD; i++)
        query_queue_add(&rig->queue, &rig->tickets[i]);
}

/* Returns whether the memory was granted at once. */
static bool ask(Rig *rig, size_t ticket, size_t bytes)
{
    assert_true(query_queue_want_memory(&rig->queue, &rig->tickets[ticket], bytes));
    return rig->tickets[ticket].held.bytes >= bytes;
}

static void one_query_may_have_the_whole_main_pool_and_no_more(NO_STATE)
{
    Rig rig;
    rig_init(&rig);
    assert_true(ask(&rig, 0, MAIN_BYTES));
    assert_false(query_queue_want_memory(&rig.queue, &rig.tickets[0], MAIN_BYTES + 1));
    assert_true(ask(&rig, 1, 100));
}

static void the_oldest_evicts_only_the_youngest_and_gets_its_memory(NO_STATE)
{
    Rig rig;
    rig_init(&rig);
    for (size_t i = 0; i < 3; i++)
        assert_true(ask(&rig, i, 2000));
    assert_false(ask(&rig, 0, 3000));
    assert_true(!rig.tickets[1].evicted && rig.tickets[2].evicted);
    query_queue_restart(&rig.queue, &rig.tickets[2]);
    assert_true(rig.tickets[0].held.bytes >= 3000);
    assert_true(query_ticket_is_waiting(&rig.tickets[2]) && rig.tickets[2].held.bytes == 0);
}

static void later_queries_do_not_overtake_one_that_waits(NO_STATE)
{
    Rig rig;
    rig_init(&rig);
    assert_true(ask(&rig, 0, 4000));
    assert_false(ask(&rig, 1, 4000));
    assert_false(ask(&rig, 2, 500));
    query_queue_remove(&rig.queue, &rig.tickets[0]);
    assert_false(query_ticket_is_waiting(&rig.tickets[1]));
    assert_false(query_ticket_is_waiting(&rig.tickets[2]));
}

static void a_crowd_of_large_queries_leaves_room_for_a_small_one(NO_STATE)
{
    Rig rig;
    rig_init(&rig);
    for (size_t i = 0; i < CROWD; i++) {
        assert_true(ask(&rig, i, 200));
        if (!ask(&rig, i, 5000) && rig.tickets[i].evicted)
            query_queue_restart(&rig.queue, &rig.tickets[i]);
    }
}

static void a_new_query_moves_a_slow_one_out_of_the_small_pool(NO_STATE)
{
    Rig rig;
    rig_init(&rig);
    for (size_t i = 0; i < 4; i++)
        assert_true(ask(&rig, i, 250));
    rig.tickets[1].run_time = QUERY_SLICE_MICROSECONDS;
    assert_false(ask(&rig, 4, 100));
    assert_true(rig.tickets[1].evicted);
    query_queue_restart(&rig.queue, &rig.tickets[1]);
    assert_int_equal(rig.tickets[1].held.pool, POOL_MAIN);
    assert_false(query_ticket_is_waiting(&rig.tickets[4]));
}

static void a_reply_keeps_its_memory_and_holds_up_only_what_cannot_fit_beside_it(NO_STATE)
{
    Rig rig;
    rig_init(&rig);
    assert_true(ask(&rig, 2, 4000));
    query_queue_note_output(&rig.queue, &rig.tickets[2], 4000);
    assert_false(ask(&rig, 0, 4000));
    assert_false(rig.tickets[2].evicted);
    assert_true(ask(&rig, 1, MAIN_BYTES - rig.tickets[2].held.bytes));
}

static void a_new_query_gets_the_next_turn_and_an_old_one_is_not_forgotten(NO_STATE)
{
    Rig rig;
    rig_init(&rig);
    QueryTicket *tickets = rig.tickets;
    for (size_t i = 0; i < 4; i++) {
        tickets[i].run_time = i < 3 ? G_TIME_SPAN_SECOND : QUERY_SLICE_MICROSECONDS;
        query_queue_want_turn(&rig.queue, &tickets[i], 0);
    }
    assert_true(tickets[2].turn == TURN_WANTED && tickets[3].turn == TURN_WANTED);
    query_queue_want_turn(&rig.queue, &tickets[0], 1);
    assert_true(tickets[2].turn == TURN_WANTED && tickets[3].turn == TURN_HELD);
    query_queue_want_turn(&rig.queue, &tickets[3], G_TIME_SPAN_SECOND);
    assert_true(tickets[2].turn == TURN_HELD && tickets[3].turn == TURN_WANTED);
}

static void only_the_oldest_long_queries_take_turns(NO_STATE)
{
    Rig rig;
    rig_init(&rig);
    gint64 now = 0;
    for (size_t i = 0; i < CROWD; i++) {
        rig.tickets[i].run_time = QUERY_LONG_MICROSECONDS;
        query_queue_want_turn(&rig.queue, &rig.tickets[i], now++);
    }
    uint64_t served = 0;
    for (size_t step = 0; step < (size_t)CROWD * CROWD; step++) {
        if (rig.tickets[step % CROWD].turn != TURN_HELD)
            continue;
        served |= UINT64_C(1) << step % CROWD;
        query_queue_want_turn(&rig.queue, &rig.tickets[step % CROWD], now++);
    }
    assert_int_equal(served, (1 << LIMIT_LONG_QUERIES) - 1);
}

/* A query that grows to `peak`, and begins its reply once it has `replies_at`. */
typedef struct {
    size_t used;
    size_t peak;
    size_t replies_at;
    bool ended;
} ModelQuery;

static void take_step(QueryQueue *queue, QueryTicket *ticket, ModelQuery *query, gint64 now)
{
    /* Only a reply that goes on growing may be given up. */
    assert_false(ticket->evicted && ticket->has_output && query->replies_at >= query->peak);
    if (ticket->evicted ? ticket->has_output : query->used == query->peak) {
        query->ended = true;
    } else if (ticket->evicted) {
        query->used = 0;
        query_queue_restart(queue, ticket);
    } else if (query->used >= query->replies_at && !ticket->has_output) {
        query_queue_note_output(queue, ticket, query->used);
    } else if (now % 3 == 0) {
        ticket->run_time += QUERY_LONG_MICROSECONDS / 4;
        query_queue_want_turn(queue, ticket, now);
    } else {
        query->used = MIN(query->used + 1 + query->peak / 8, query->peak);
        if (query->used > ticket->held.bytes)
            assert_true(query_queue_want_memory(queue, ticket, query->used));
        if (query_ticket_is_waiting(ticket))
            query_queue_end_turn(queue, ticket);
    }
    if (query->ended)
        query_queue_remove(queue, ticket);
}

static void run_crowd(GRand *random)
{
    Rig rig;
    rig_init(&rig);
    ModelQuery queries[CROWD];
    for (size_t i = 0; i < CROWD; i++) {
        int peak = g_rand_int_range(random, 1, g_rand_boolean(random) ? 300 : MAIN_BYTES + 1);
        queries[i] = (ModelQuery){.peak = (size_t)peak,
                                  .replies_at = (size_t)g_rand_int_range(random, 1, 4 * peak)};
    }
    for (gint64 now = 0; rig.queue.tickets.length > 0; now++) {
        size_t able[CROWD];
        int count = 0;
        size_t held = 0;
        for (size_t i = 0; i < CROWD; i++) {
            held += rig.tickets[i].held.bytes;
            if (!queries[i].ended && !query_ticket_is_waiting(&rig.tickets[i]))
                able[count++] = i;
        }
        assert_true(held <= BUDGET && count > 0 && now < 100000);
        size_t chosen = able[g_rand_int_range(random, 0, count)];
        take_step(&rig.queue, &rig.tickets[chosen], &queries[chosen], now);
    }
    assert_int_equal(rig.queue.used[POOL_SMALL] + rig.queue.used[POOL_MAIN], 0);
}

static void random_crowds_all_end_within_the_budget(NO_STATE)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 200; trial++)
        run_crowd(random);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_query_may_have_the_whole_main_pool_and_no_more),
        cmocka_unit_test(the_oldest_evicts_only_the_youngest_and_gets_its_memory),
        cmocka_unit_test(later_queries_do_not_overtake_one_that_waits),
        cmocka_unit_test(a_crowd_of_large_queries_leaves_room_for_a_small_one),
        cmocka_unit_test(a_new_query_moves_a_slow_one_out_of_the_small_pool),
        cmocka_unit_test(a_reply_keeps_its_memory_and_holds_up_only_what_cannot_fit_beside_it),
        cmocka_unit_test(a_new_query_gets_the_next_turn_and_an_old_one_is_not_forgotten),
        cmocka_unit_test(only_the_oldest_long_queries_take_turns),
        cmocka_unit_test(random_crowds_all_end_within_the_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
