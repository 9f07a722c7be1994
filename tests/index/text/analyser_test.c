#include "base/json_string.h"
#include "index/text/analyser.h"
#include "index/text/character.h"
#include "index/text/markup.h"
#include "index/text/sentences.h"
#include "index/text/vocabulary.h"
#include "tests/support/random_text.h"
#include "tests/support/testing.h"

#include <jansson.h>

static void assert_terms(const char *text, const char *expected)
{
    g_autoptr(GArray) pieces = analyser_split(slice_of(text));
    g_autoptr(GString) terms = g_string_new(NULL);
    for (guint i = 0; i < pieces->len; i++) {
        Slice piece = g_array_index(pieces, Slice, i);
        if (!(analyser_flags(piece) & FORM_TOKEN))
            continue;
        g_string_append(terms, terms->len ? "|" : "");
        analyser_fold(piece, terms);
    }
    assert_string_equal(terms->str, expected);
}

static void case_width_and_accents_are_folded(NO_STATE)
{
    assert_terms("Tesla’s COVID-19 AT&T", "tesla|s|covid|19|at|t");
    assert_terms("Erdoğan İstanbul ISPARTA ılık Straße", "erdogan|istanbul|isparta|ilik|strasse");
    assert_terms("cafe\u0301 café Łódź Ørsted cœur Việt", "cafe|cafe|lodz|orsted|coeur|viet");
    assert_terms("ＡＢＣ１２ ﬁne m² Apple®", "abc12|fine|m2|apple");
    assert_terms("ΟΔΟΣ οδός Йод за\u0301мок", "οδοσ|οδοσ|йод|замок");
    assert_terms("مُحَمَّد محـــمد שָׁלוֹם", "محمد|محمد|שלום");
    assert_terms("भारत कुल कल", "भारत|कुल|कल");
    assert_terms("in\u00adfla\u200btion \ufeffnow", "inflation|now");
}

static void unspaced_characters_and_emoji_are_tokens(NO_STATE)
{
    assert_terms("特斯拉Model3新，车", "特|斯|拉|model3|新|车");
    assert_terms("ｶﾞｽ カ\u3099ー", "ガ|ス|ガ|ー");
    assert_terms("한국 \u1112\u1161\u11ab", "한|국|한");
    assert_terms("ข้าว", "ข|\u0e49|า|ว");
    assert_terms("up🚀👍🏽❤\ufe0f🇦🇺🇸🇪go", "up|🚀|👍|❤|🇦🇺|🇸🇪|go");
}

static void markup_is_no_mention(NO_STATE)
{
    assert_terms("<a href=\"bank\">Rain</a>&nbsp;soon… [+4459 chars]", "rain|soon");
    assert_terms("caf&eacute; AT&amp;T &#x4e2d;&#25991; R&D; &bogus;", "cafe|at|t|中|文|r|d|bogus");
    assert_terms("a<!-- b -->c<SCRIPT>d<e</script>f<br/>g<img alt='>h'>i", "a|c|f|g|i");
    assert_terms("cut <a href=\"http://exa", "cut");
    assert_terms("<![CDATA[kept]]>", "kept");
}

static void angle_brackets_in_prose_are_not_markup(NO_STATE)
{
    assert_terms("Apple <AAPL.O> and <Parasite>", "apple|aapl|o|and|parasite");
    assert_terms("if a<b and c>d", "if|a|b|and|c|d");
    assert_terms("<me@example.org> <法案>", "me|example|org|法|案");
    assert_terms("the <script> tag", "the|tag");
}

static void assert_title(const char *title, const char *source, const char *expected)
{
    g_autofree char *kept =
        g_strndup(title, markup_title_length(slice_of(title), slice_of(source)));
    assert_string_equal(kept, expected);
}

static void only_the_outlets_own_name_leaves_a_title(NO_STATE)
{
    assert_title("Rain due - Times of India", "Times of India", "Rain due");
    assert_title("Rain due - Times of India", "The Times of India", "Rain due");
    assert_title("Rain due | Gizmodo - Gizmodo.com", "Gizmodo.com", "Rain due");
    assert_title("Rain due - The Hans India", "Thehansindia.com", "Rain due");
    assert_title("Rain due – NDTV", "NDTV News", "Rain due");
    assert_title("Rain - due - A - Blog", "A - Blog", "Rain - due");
    assert_title("Rain due - India", "Times of India", "Rain due - India");
    assert_title("News - Apple opens a shop", "Apple", "News - Apple opens a shop");
    assert_title("Reuters", "Reuters", "Reuters");
    assert_title("Rain due - ", "", "Rain due - ");
}

static size_t count_sentences(const char *text)
{
    g_autoptr(Vocabulary) vocabulary = vocabulary_new();
    g_auto(Buffer) forms = {0};
    g_auto(Buffer) ends = {0};
    vocabulary_read(vocabulary, slice_of(text), strlen(text), &forms);
    sentences_find(vocabulary_flags(vocabulary), BUFFER_ITEMS(&forms, uint32_t), 0,
                   BUFFER_COUNT(&forms, uint32_t), &ends);
    return BUFFER_COUNT(&ends, uint32_t);
}

static void sentences_end_at_stops_but_not_abbreviations(NO_STATE)
{
    assert_int_equal(count_sentences(""), 0);
    assert_int_equal(count_sentences("Acme rose. “Globex fell!” Why?"), 3);
    assert_int_equal(count_sentences("Mr. Li of Acme Inc., in the U.S. at 3.5 p.m. today."), 1);
    assert_int_equal(count_sentences("one\ntwo</p><p>three<b>still</b>"), 3);
    assert_int_equal(count_sentences("上涨。下跌，持平！好"), 3);
}

/* The class of the character, entity or hidden markup at the start of `text`, and its length. */
static CharacterClass plain_class(const char *text, size_t *length)
{
    gunichar character = 0;
    if ((*length = markup_hidden_length(slice_of(text))))
        return CHARACTER_GAP;
    if (!(*length = markup_entity(slice_of(text), &character))) {
        character = g_utf8_get_char(text);
        *length = (size_t)(g_utf8_next_char(text) - text);
    }
    return character_class(character);
}

/* A scalar model of the scanner. It returns each piece preceded by `|`, without the implied
 * spaces. */
static char *plain_split(const char *text)
{
    GString *pieces = g_string_new(NULL);
    CharacterClass current = CHARACTER_UNSEEN;
    bool half_flag = false;
    for (size_t length = 0, next_length = 0; *text; text += length) {
        CharacterClass class = plain_class(text, &length);
        if (*text == ' ' && current == CHARACTER_LETTER && text[1] &&
            plain_class(text + 1, &next_length) == CHARACTER_LETTER) {
            current = CHARACTER_UNSEEN;
            continue;
        }
        bool joins = class == CHARACTER_JOINED || (class == CHARACTER_FLAG && half_flag);
        bool runs_on = class == current && (class == CHARACTER_LETTER || class == CHARACTER_GAP);
        half_flag = class == CHARACTER_FLAG && !half_flag;
        if (!pieces->len || !(joins || runs_on)) {
            g_string_append_c(pieces, '|');
            current = joins ? CHARACTER_GAP : class;
        }
        g_string_append_len(pieces, text, (gssize)length);
    }
    return g_string_free(pieces, FALSE);
}

static void the_vector_scanner_agrees_with_a_plain_one(NO_STATE)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 3000; round++) {
        g_autofree char *text = random_text(random, 80);
        g_autoptr(GArray) pieces = analyser_split(slice_of(text));
        g_autoptr(GString) found = g_string_new(NULL);
        for (guint i = 0; i < pieces->len; i++) {
            Slice piece = g_array_index(pieces, Slice, i);
            g_string_append_printf(found, "|%.*s", (int)piece.length, piece.data);
        }
        g_autofree char *expected = plain_split(text);
        assert_string_equal(found->str, expected);
    }
}

static void json_escapes_read_back_with_jansson(NO_STATE)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 500; round++) {
        g_autofree char *text = random_text(random, 40);
        g_auto(Buffer) json = {0};
        BUFFER_PUSH(&json, char, '"');
        json_string_escape(slice_of(text), &json);
        assert_int_equal(json_string_needs_escapes(slice_of(text)), json.length > strlen(text) + 1);
        BUFFER_PUSH(&json, char, '"');
        json_auto_t *read = json_loadb(json.data, json.length, JSON_DECODE_ANY, NULL);
        assert_non_null(read);
        assert_string_equal(json_string_value(read), text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(case_width_and_accents_are_folded),
        cmocka_unit_test(unspaced_characters_and_emoji_are_tokens),
        cmocka_unit_test(markup_is_no_mention),
        cmocka_unit_test(angle_brackets_in_prose_are_not_markup),
        cmocka_unit_test(only_the_outlets_own_name_leaves_a_title),
        cmocka_unit_test(sentences_end_at_stops_but_not_abbreviations),
        cmocka_unit_test(the_vector_scanner_agrees_with_a_plain_one),
        cmocka_unit_test(json_escapes_read_back_with_jansson),
    };
    return run_with_and_without_512(tests);
}
