#include "window/watch/list.h"

#include "base/error.h"
#include "index/limits.h"
#include "tests/support/testing.h"
#include "window/watch/limits.h"

#include <pthread.h>
#include <stdatomic.h>

static char *describe(const GPtrArray *watches)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < watches->len; i++) {
        const Watch *watch = watches->pdata[i];
        g_string_append_printf(text, "[%s|%s|%s]", watch->name, watch->query,
                               watch->where ? watch->where : "-");
    }
    return g_string_free(text, FALSE);
}

static void assert_listed(const char *directory, const char *expected)
{
    g_autoptr(GPtrArray) watches = watch_list_read(directory, NULL);
    g_autofree char *text = describe(watches);
    assert_string_equal(text, expected);
}

static bool add(const char *directory, const char *lines, GError **error)
{
    g_autoptr(GPtrArray) watches = watch_import(lines, strlen(lines), error);
    return watches && watch_list_add(directory, CORPUS_STORIES, watches, error);
}

static void edits_are_kept_in_order_of_name(NO_STATE)
{
    char *directory = scratch_new();
    assert_listed(directory, "");
    assert_true(add(directory, "b=gas\na\toil\tsource:A", NULL));
    assert_true(add(directory, "b=coal\nc=tin", NULL));
    assert_listed(directory, "[a|oil|source:A][b|coal|-][c|tin|-]");
    g_autoptr(GError) error = NULL;
    assert_false(watch_list_remove(directory, (const char *const[]){"a", "z", NULL}, NULL, &error));
    assert_int_equal(error->code, ERROR_NOT_FOUND);
    assert_true(watch_list_remove(directory, (const char *const[]){"c", "c", NULL}, NULL, NULL));
    assert_listed(directory, "[a|oil|source:A][b|coal|-]");
    scratch_remove(directory);
}

static void files_are_read_as_people_save_them(NO_STATE)
{
    const char *const files[] = {
        "a==US\nb=x y",
        "\xEF\xBB\xBF# brands\r\n a = =US \r\n\r\nb=x y\r\n",
        "a==US\rb=x y\r",
        "name\tquery\twhere\na\t=US\t\nb\tx y\n",
        "{\"name\":\"a\",\"query\":\"=US\",\"where\":null}\n{\"name\":\"b\",\"query\":\"x y\"}\n",
        " [{\"name\":\"a\",\"query\":\"=US\"},\n {\"name\":\"b\",\"query\":\"x y\"}]",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(GPtrArray) watches = watch_import(files[i], strlen(files[i]), NULL);
        assert_non_null(watches);
        g_autofree char *text = describe(watches);
        assert_string_equal(text, "[a|=US|-][b|x y|-]");
    }
}

static void a_bad_watch_is_named_and_nothing_is_added(NO_STATE)
{
    g_autofree char *long_name = g_strnfill(LIMIT_WATCH_NAME_BYTES + 1, 'n');
    g_autofree char *too_long = g_strconcat(long_name, "=oil", NULL);
    const char *const cases[][2] = {
        {"a=oil\nb=(gas", "watch 'b': column"},
        {"a=oil\nb\tgas\t(", "watch 'b', in its --where"},
        {"a=oil\n\ngas", "line 3"},
        {"a=oil\na=gas", "given twice"},
        {"=oil", "is empty"},
        {"a\033b=oil", "control character"},
        {"a=oil\nb=caf\xE9", "line 2 is not UTF-8"},
        {"{\"name\":\"a\"}", "line 1: expected an object"},
        {too_long, "longer than"},
    };
    char *directory = scratch_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_false(add(directory, cases[i][0], &error));
        assert_int_equal(error->code, ERROR_USAGE);
        if (!strstr(error->message, cases[i][1]))
            fail_msg("%s", error->message);
    }
    assert_listed(directory, "");
    scratch_remove(directory);
}

static void too_many_are_refused(NO_STATE)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (int i = 0; i <= LIMIT_WATCHES; i++)
        g_string_append_printf(lines, "w%d=oil\n", i);
    char *directory = scratch_new();
    g_autoptr(GError) error = NULL;
    assert_false(add(directory, lines->str, &error));
    assert_non_null(strstr(error->message, "the limit is"));
    scratch_remove(directory);
}

enum {
    EDITORS = 3,
    EDITS = 5
};

static atomic_int names;

static void *add_several(void *directory)
{
    for (int i = 0; i < EDITS; i++) {
        g_autofree char *line = g_strdup_printf("w%d=oil", atomic_fetch_add(&names, 1));
        add(directory, line, NULL);
    }
    return NULL;
}

static void edits_at_the_same_time_lose_nothing(NO_STATE)
{
    char *directory = scratch_new();
    pthread_t editors[EDITORS];
    for (size_t i = 0; i < EDITORS; i++)
        pthread_create(&editors[i], NULL, add_several, directory);
    for (size_t i = 0; i < EDITORS; i++)
        pthread_join(editors[i], NULL);
    g_autoptr(GPtrArray) watches = watch_list_read(directory, NULL);
    assert_int_equal(watches->len, EDITORS * EDITS);
    scratch_remove(directory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edits_are_kept_in_order_of_name),
        cmocka_unit_test(files_are_read_as_people_save_them),
        cmocka_unit_test(a_bad_watch_is_named_and_nothing_is_added),
        cmocka_unit_test(too_many_are_refused),
        cmocka_unit_test(edits_at_the_same_time_lose_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
