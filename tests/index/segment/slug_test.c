#include "index/segment/slug.h"
#include "tests/support/testing.h"

/* The copies are no longer than the contract asks, so that a sanitizer sees a stray read. */
static char *unpacked(Slice packed, const char *title)
{
    g_autofree char *padded = g_malloc0(packed.length + 16);
    memcpy(padded, packed.data, packed.length);
    g_autofree char *own_title = g_strdup(title);
    g_auto(Buffer) url = {0};
    slug_unpack((Slice){padded, packed.length}, slice_of(own_title), &url);
    return g_strndup(url.length ? url.data : "", url.length);
}

/* Returns the packed length. */
static size_t assert_comes_back(const char *url, const char *title)
{
    g_auto(Buffer) packed = {0};
    buffer_reserve(&packed, 0);
    slug_pack(slice_of(url), slice_of(title), &packed);
    assert_true(packed.length <= strlen(url));
    assert_null(memchr(packed.data, SLUG_UNUSED_FIRST, packed.length));
    assert_null(memchr(packed.data, SLUG_UNUSED_LAST, packed.length));
    g_autofree char *back = unpacked((Slice){packed.data, packed.length}, title);
    assert_string_equal(back, url);
    return packed.length;
}

static void a_run_of_the_titles_words_takes_one_or_two_bytes(NO_STATE)
{
    const size_t host = strlen("https://a.example/");
    const char *title = "Oil prices rise, as OPEC’s talks fail";
    assert_int_equal(assert_comes_back("https://a.example/oil-prices-rise", title), host + 1);
    assert_int_equal(assert_comes_back("https://a.example/talks-fail", title), host + 2);
    assert_int_equal(assert_comes_back("https://a.example/talks-fail/oil-prices", title),
                     host + 4 + 1);
    assert_int_equal(assert_comes_back("https://a.example/PRICES", title), host + 6);
    assert_int_equal(assert_comes_back("https://a.example/prices", ""), host + 6);
    assert_int_equal(assert_comes_back("", title), 0);
}

static const char *random_word(GRand *random)
{
    static const char *const words[] = {"a",
                                        "of",
                                        "oil",
                                        "2024",
                                        "prices",
                                        "priceless",
                                        "pricelessly",
                                        "fifteenletters1",
                                        "fifteenletters12",
                                        "fifteenletters123",
                                        "café",
                                        "上海",
                                        "😀",
                                        ""};
    return words[g_rand_int_range(random, 0, G_N_ELEMENTS(words))];
}

static void any_url_comes_back_exactly(NO_STATE)
{
    static const char *const gaps[] = {"-", "-", "-", "-", "-", "--", "/", ".", "_", "é", ""};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) title = g_string_new(NULL);
        g_autoptr(GString) url = g_string_new(round % 3 ? "https://a.example/" : "");
        for (int left = g_rand_int_range(random, 0, 90); left > 0; left--) {
            const char *word = round % 7 ? random_word(random) : "a";
            if (g_rand_int_range(random, 0, 9))
                g_string_append_printf(title, "%s ", word);
            if (g_rand_int_range(random, 0, 9))
                g_string_append_printf(
                    url, "%s%s", word,
                    gaps[g_rand_int_range(random, 0, round % 2 ? 1 : G_N_ELEMENTS(gaps))]);
        }
        assert_comes_back(url->str, round % 5 ? title->str : g_string_ascii_up(title)->str);
    }
}

static void references_of_format_1_count_bytes_of_the_title(NO_STATE)
{
    g_autofree char *url =
        unpacked(slice_of("/é/\xff\x04\x0c.html\xff\x0c\x80"), "Oil Prices: Rise");
    assert_string_equal(url, "/é/prices--rise.htmlrise");
}

static void damaged_bytes_give_a_url_of_bounded_length(NO_STATE)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) title = g_string_new(NULL);
        for (int left = g_rand_int_range(random, 0, 50); left > 0; left--)
            g_string_append_printf(title, "%s ", random_word(random));
        char packed[20];
        size_t length = (size_t)round % sizeof packed;
        for (size_t i = 0; i < length; i++)
            packed[i] = (char)g_rand_int(random);
        g_autofree char *url = unpacked((Slice){packed, length}, title->str);
        assert_true(strlen(url) <= length * (title->len + 1));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_of_the_titles_words_takes_one_or_two_bytes),
        cmocka_unit_test(any_url_comes_back_exactly),
        cmocka_unit_test(references_of_format_1_count_bytes_of_the_title),
        cmocka_unit_test(damaged_bytes_give_a_url_of_bounded_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
