#include "index/segment/builder.h"
#include "index/segment/dictionary.h"
#include "index/segment/term_key.h"
#include "tests/support/testing.h"

/* Words of the letters b and d. Many share their first eight bytes, and so their key. */
static GArray *seal_words(uint32_t count)
{
    static const char *const starts[] = {"", "bdb", "bdbdbdbd", "bdbdbdbddd"};
    g_autoptr(GString) body = g_string_new(NULL);
    for (uint32_t word = 0; word < count; word++) {
        g_string_append(body, starts[word % G_N_ELEMENTS(starts)]);
        for (uint32_t bits = word + 2; bits > 1; bits /= 2)
            g_string_append_c(body, bits % 2 ? 'b' : 'd');
        g_string_append_c(body, ' ');
    }
    g_autoptr(SegmentBuilder) builder = segment_builder_new();
    Record record = {.title = slice_of(""),
                     .body = slice_of(body->str),
                     .url = slice_of(""),
                     .frame = slice_of("{}")};
    segment_builder_add(builder, &record, 0);
    return segment_builder_seal(builder);
}

static void assert_found_as_by_a_scan(const Segment *segment, Slice text)
{
    uint32_t equal = TERM_NONE;
    uint32_t before = 0;
    uint32_t prefixed = 0;
    for (uint32_t term = 0; term < segment_info(segment)->terms; term++) {
        Slice own = dictionary_text(segment, term);
        equal = slice_equal(own, text) ? term : equal;
        before += slice_compare(own, text) < 0;
        prefixed += slice_starts_with(own, text);
    }
    assert_int_equal(dictionary_find(segment, text), equal);
    TermRange range = dictionary_prefixed(segment, text);
    assert_int_equal(range.begin, before);
    assert_int_equal(range.end, before + prefixed);
}

/* Each prefix of the term is sought, also with a last letter that sorts just before or after. */
static void assert_neighbours_are_found(const Segment *segment, Slice term)
{
    for (size_t length = 1; length <= term.length; length++) {
        g_autofree char *text = g_strndup(term.data, length);
        for (int change = -1; change <= 1; change++) {
            text[length - 1] = (char)(term.data[length - 1] + change);
            assert_found_as_by_a_scan(segment, slice_of(text));
        }
    }
}

static void terms_and_prefixes_are_found_as_by_a_scan(NO_STATE)
{
    static const uint32_t counts[] = {0, 1, TERMS_A_KEY, TERMS_A_KEY + 1, 3 * TERMS_A_KEY, 2500};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_autoptr(GArray) sealed = seal_words(counts[i]);
        const Segment *segment = g_array_index(sealed, SealedSegment, 0).segment;
        uint32_t terms = segment_info(segment)->terms;
        for (uint32_t term = 0; term < terms; term += 1 + terms / 100)
            assert_neighbours_are_found(segment, dictionary_text(segment, term));
        for (uint32_t term = 0; term < terms; term++)
            assert_int_equal(dictionary_find(segment, dictionary_text(segment, term)), term);
        assert_found_as_by_a_scan(segment, slice_of(""));
        assert_found_as_by_a_scan(segment, slice_of("z"));
        assert_true(segment_is_intact(segment, NULL));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terms_and_prefixes_are_found_as_by_a_scan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
