#include "api/scheduler/peer_query.h"

#include "tests/support/stores.h"

enum {
    BUDGET = 1000
};

static void work_for_other_nodes_shares_one_budget_and_gives_it_back(NO_STATE)
{
    atomic_size_t granted = BUDGET / 2; /* to work on other threads */
    PeerQuery query;
    peer_query_begin(&query, BUDGET, &granted);
    assert_true(resource_tracker_take(BUDGET / 2));
    assert_false(resource_tracker_take(1));
    GError *error = NULL;
    assert_false(resource_tracker_yield(&error));
    assert_failure(&error, ERROR_UNAVAILABLE, "--query-memory");
    peer_query_end(&query);
    assert_int_equal(granted, BUDGET / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_for_other_nodes_shares_one_budget_and_gives_it_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
