#include "index/tone/lexicon.h"

#include "tests/support/testing.h"

/* The entries in a form that can be compared, or the error. */
static char *read_lexicon(const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) entries = lexicon_read((ToneLexicon){"words", slice_of(text)}, &error);
    GString *found = g_string_new(error ? error->message : "");
    for (guint i = 0; entries && i < entries->len; i++) {
        const LexiconEntry *entry = &g_array_index(entries, LexiconEntry, i);
        for (size_t piece = 0; piece < entry->piece_count; piece++)
            g_string_append_printf(found, "%" G_GINT64_MODIFIER "x ", entry->pieces[piece]);
        g_string_append_printf(found, "= %.2f\n", entry->score);
    }
    return g_string_free(found, FALSE);
}

static void check_same(const char *file, const char *clean)
{
    g_autofree char *found = read_lexicon(file);
    g_autofree char *expected = read_lexicon(clean);
    assert_non_null(strstr(expected, "= -0.80\n"));
    if (!g_str_equal(found, expected))
        fail_msg("%s\ngave\n%s\nand not\n%s", file, found, expected);
}

static void every_way_of_saving_gives_the_same_entries(NO_STATE)
{
    const char *const files[] = {
        "going\u00a0concern\t-0.8\nchapter 11\t1",
        "going concern,-0.8,\n,\nchapter 11,1,\n",
        "going concern,－０．８\nchapter 11,１",
        "going concern;-0,8\r\n;\r\nchapter 11;1\r\n",
        "going concern,\"-0,8\"\nchapter 11,pos",
        "going concern,-0,8\nchapter 11, 1",
        "going concern -0,8\nchapter 11 +1",
        "going concern\t−0,8\t0.3\t[1, 2]\nchapter 11\t100%",
        "going  concern\t(0.8)\rchapter 11\u00a0\t1\u00a0\r",
        "\xEF\xBB\xBF\"word\",\"score\"\r\n\"going concern\",\"'-0.8\"\r\n\"chapter 11\",\"1\"\r\n",
        "Mine;;\n\nid;Score (±1);Term\n1;-0,8;going concern\nid;Score (±1);Term\n2;1;chapter 11",
        "sep=,\nword,score,note\ngoing concern,-0.8,\"two\nlines\"\nchapter 11,1,",
        "Table 1\ngoing_concern,-0.8\nchapter 11,1",
        "Слово;Оценка\ngoing concern;-0,8\nchapter 11;1",
        "| word | score |\n|---|--:|\n| going concern | -0.8 |\n| chapter 11 | 1 |",
        "word,score\ngoing concern,-0,8\nchapter 11\t1",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        check_same(files[i], "going concern\t-0.8\nchapter 11\t1\n");
    check_same("well, well, -0.8", "well, well\t-0.8");
    check_same("\"well; well\",-0.8", "well; well\t-0.8");
    check_same("word,-0.8\nsentiment,pos", "word\t-0.8\nsentiment\t1");
}

static void a_doubtful_line_is_named(NO_STATE)
{
    const char *const cases[][2] = {
        {"good,1\nbad,-1,5", "*line 2: the score could be -1 or -1.5*"},
        {"good\t1\nbad\tvery\t3", "*line 2: expected*"},
        {"word,score\ngood,1\nbad,", "*line 3: expected*"},
        {"word,score,note\ngood,0,5,x", "*line 2: *in quotes"},
        {"My words 2024\ngood,1", "*line 1: its number may not be a score*"},
        {"word,score\ngood,1\nchapter 11", "*line 3: its number may not be a score*"},
        {"1,good,1", "*line 1: *header*"},
        {"1;good;1", "*line 1: *header*"},
        {"good,adjective,1", "*line 1: *header*"},
        {"bankrupt*\t-1", "*line 1: *wildcard*"},
        {"good\t1\ncaf\xe9\t1", "*line 2 is not UTF-8*"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *found = read_lexicon(cases[i][0]);
        if (!g_pattern_match_simple(cases[i][1], found))
            fail_msg("%s", found);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_gives_the_same_entries),
        cmocka_unit_test(a_doubtful_line_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
