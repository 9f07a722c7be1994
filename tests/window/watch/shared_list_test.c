#include "window/watch/shared_list.h"

#include "tests/support/stores.h"

static void add_watch(const char *directory, const char *name, const char *query)
{
    g_autoptr(GPtrArray) watches = watch_array_new();
    g_ptr_array_add(watches, watch_new(name, query, NULL));
    assert_true(watch_list_add(directory, CORPUS_STORIES, watches, NULL));
}

static void readers_share_one_list_until_it_changes_or_one_insists(void **state)
{
    g_autoptr(SharedWatchList) list = shared_watch_list_new(*state, CORPUS_STORIES);
    add_watch(*state, "energy", "oil");
    g_autoptr(GPtrArray) first = shared_watch_list_read(list, false, NULL);
    g_autoptr(GPtrArray) second = shared_watch_list_read(list, false, NULL);
    g_autoptr(GPtrArray) forced = shared_watch_list_read(list, true, NULL);
    assert_ptr_equal(first, second);
    assert_ptr_not_equal(first, forced);
    add_watch(*state, "weather", "storm");
    g_autoptr(GPtrArray) changed = shared_watch_list_read(list, false, NULL);
    assert_int_equal(first->len, 1);
    assert_int_equal(changed->len, 2);
}

static bool is_parsed_once(SharedWatchList *list, const char *text)
{
    g_ptr_array_unref(shared_watch_list_read(list, true, NULL));
    g_autoptr(Query) first = shared_watch_list_parse(list, text, NULL);
    g_ptr_array_unref(shared_watch_list_read(list, true, NULL));
    g_autoptr(Query) second = shared_watch_list_parse(list, text, NULL);
    assert_string_equal(query_text(second), text);
    return first == second;
}

static void a_query_is_kept_only_while_a_watch_has_it(void **state)
{
    g_autoptr(SharedWatchList) list = shared_watch_list_new(*state, CORPUS_STORIES);
    add_watch(*state, "energy", "oil");
    assert_true(is_parsed_once(list, "oil"));
    add_watch(*state, "energy", "gas");
    assert_false(is_parsed_once(list, "oil"));
    assert_true(is_parsed_once(list, "gas"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DIRECTORY_TEST(readers_share_one_list_until_it_changes_or_one_insists),
        DIRECTORY_TEST(a_query_is_kept_only_while_a_watch_has_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
