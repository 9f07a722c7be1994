#include "cluster/shard.h"

#include "tests/support/stores.h"

static Shard *take(const char *directory)
{
    const WindowConfig config = {.directory = directory, .threads = 1, .shared = true};
    Shard *shard = shard_open(&config, CORPUS_STORIES, "http://node.invalid", NULL);
    assert_non_null(shard);
    return shard;
}

static bool answers(Shard *shard)
{
    g_auto(Outline) outline = {0};
    g_autoptr(Snapshot) snapshot = shard_outline(shard, (Slice){0}, NULL, &outline, NULL);
    return snapshot != NULL;
}

static void a_shard_that_was_let_go_answers_at_once(void **state)
{
    assert_true(shard_close(take(*state), NULL));
    Shard *next = take(*state);
    assert_true(answers(next));
    assert_true(shard_close(next, NULL));
}

static void after_a_death_no_owner_answers_until_one_has_caught_up(void **state)
{
    shard_abandon(take(*state));
    for (int owner = 0; owner < 2; owner++) {
        Shard *behind = take(*state);
        assert_false(answers(behind));
        assert_true(shard_close(behind, NULL));
    }
    Shard *caught_up = take(*state);
    atomic_store(&caught_up->answers, true);
    assert_true(shard_close(caught_up, NULL));
    Shard *next = take(*state);
    assert_true(answers(next));
    assert_true(shard_close(next, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DIRECTORY_TEST(a_shard_that_was_let_go_answers_at_once),
        DIRECTORY_TEST(after_a_death_no_owner_answers_until_one_has_caught_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
