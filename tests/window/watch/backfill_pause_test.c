#include "window/watch/backfill_pause.h"

#include "tests/support/testing.h"
#include "window/watch/limits.h"

enum {
    WATCHES = 10000,
    BULK = LIMIT_BACKFILL_WORK / WATCHES,
};

static void live_stories_and_deletions_are_counted_at_once(NO_STATE)
{
    BackfillPause pause = {.stories = 10 * (uint64_t)BULK};
    for (int i = 0; i < 3; i++) {
        const WaitingOffer offer = {pause.stories + BULK - 1, WATCHES, 1};
        assert_int_equal(backfill_pause_until(&pause, offer, 1), 0);
    }
    assert_int_equal(backfill_pause_until(&pause, (WaitingOffer){0, WATCHES, 1}, 1), 0);
}

static void a_backfill_holds_a_pass_back_until_it_pauses_but_not_for_ever(NO_STATE)
{
    BackfillPause pause = {0};
    WaitingOffer offer = {BULK, WATCHES, 0};
    assert_int_equal(backfill_pause_until(&pause, offer, 0), LIMIT_BACKFILL_GAP);
    assert_int_equal(backfill_pause_until(&pause, offer, 1), LIMIT_BACKFILL_GAP);
    offer.stories += BULK;
    assert_int_equal(backfill_pause_until(&pause, offer, 2), LIMIT_BACKFILL_GAP + 2);
    offer.stories += BULK;
    assert_int_equal(backfill_pause_until(&pause, offer, LIMIT_BACKFILL_PAUSE - 1),
                     LIMIT_BACKFILL_PAUSE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(live_stories_and_deletions_are_counted_at_once),
        cmocka_unit_test(a_backfill_holds_a_pass_back_until_it_pauses_but_not_for_ever),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
