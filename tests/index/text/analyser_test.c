#include "base/json_string.h"
#include "index/text/analyser.h"
#include "index/text/character.h"
#include "index/text/markup.h"
#include "index/text/number.h"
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

static void spellings_that_readers_take_for_the_same_are_folded(NO_STATE)
{
    assert_terms("إيران ايران ایران أمريكا آسيا ٱلله", "ايران|ايران|ايران|امريكا|اسيا|الله");
    assert_terms("مصطفى مدينة کتاب خانۀ خانه\u0654", "مصطفي|مدينه|كتاب|خانه|خانه");
    assert_terms("می\u200cرود ٢٠٢٣ ۱۴۰۲ २५ ปี๒๕๖๖", "ميرود|2023|1402|25|ป|\u0e35|2566");
    assert_terms("Пётр ПЕ\u0308ТР мой мои Київ", "петр|петр|мой|мои|київ");
    assert_terms("經濟 臺灣 滙豐 \uf900", "经|济|台|湾|汇|丰|岂");
    assert_terms("ज़रूर हूँ Þór Oʻzbek", "जरूर|हूं|thor|o|zbek");
    assert_terms("五嶽 麻痺 枱", "五|岳|麻|痹|台");
}

static void letters_that_tell_words_apart_are_kept(NO_STATE)
{
    assert_terms("мій мїй ґрати грати ўсё куќа кука Ѓорѓи",
                 "мій|мїй|ґрати|грати|ўсе|куќа|кука|ѓорѓи");
    assert_terms("दिन दीन है हैं पानी पान", "दिन|दीन|है|हैं|पानी|पान");
    assert_terms("バ パ ハ は ツ ッ 달 딸 탈", "バ|パ|ハ|は|ツ|ッ|달|딸|탈");
    assert_terms("گل کل پدر بدر ہے ہی", "گل|كل|پدر|بدر|هے|هي");
}

/* Otherwise a word that `explain` or `top` shows could not be searched for. */
static void a_term_folds_to_itself(NO_STATE)
{
    for (gunichar character = 1; character < 0x10000; character++) {
        if (!g_unichar_validate(character) || !g_unichar_isalnum(character))
            continue;
        g_autoptr(GString) text = g_string_append_unichar(g_string_new(NULL), character);
        g_autoptr(GString) once = g_string_new(NULL);
        g_autoptr(GString) twice = g_string_new(NULL);
        analyser_fold(slice_of(text->str), once);
        analyser_fold(slice_of(once->str), twice);
        assert_string_equal(twice->str, once->str);
    }
}

static void a_number_is_one_word(NO_STATE)
{
    assert_terms("up 2.5% to $2.5bn, won 2-5", "up|2.5|to|2.5bn|won|2|5");
    assert_terms("It rose in 2020. 5 fell.7 left, 8.", "it|rose|in|2020|5|fell|7|left|8");
    assert_terms("10,000 1,00,000 1,250.5 1.250,5 1.250", "10000|100000|1250.5|1250.5|1.250");
    assert_terms("2,5% 0,125 0,0025 (.5) ...5", "2.5|0.125|0.0025|0.5|5");
    assert_terms("v1.2.3 GPT-3.5 10.0.0.1 1,2,3", "v1.2.3|gpt|3.5|10.0.0.1|1,2,3");
    assert_terms("23.10.2023 2023.1.5 2021,2022", "23|10|2023|2023|1|5|2021|2022");
    assert_terms("涨2.5%，２．５，3，4", "涨|2.5|2.5|3|4");
    assert_terms("٢٫٥ ١٬٠٠٠ ٢.٥", "2.5|1000|2.5");
    assert_terms("2<b>.5</b> 3.<i>5</i> 4&#46;5 &frac12.5", "2.5|3.5|4.5|1⁄2|5");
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
    assert_terms("a<!-- b -->c<SCRIPT>d<e</script>f<br/>g<img alt='>h'>i", "acf|g|i");
    assert_terms("cut <a href=\"http://exa", "cut");
    assert_terms("<![CDATA[kept]]>", "kept");
}

static void only_tags_that_take_up_room_part_words(NO_STATE)
{
    assert_terms("<span class='cap'>T</span>esla CO<sub>2</sub> 1<sup>st</sup>", "tesla|co2|1st");
    assert_terms("in<wbr>fla</b><i title='上 海'>tion caf<b>&eacute;</b>", "inflation|cafe");
    assert_terms("<td>a</td><td>b</td>c<li>d<p>e<BR>f<hl1 id=1>g", "a|b|c|d|e|f|g");
    assert_terms("a<b> b</b> <i>c </i>d", "a|b|c|d");
    assert_terms("Tesla<sup><a href='#1'>1</a></sup> oil<sup id=r2>2</sup>", "tesla|1|oil|2");
}

static void attributes_are_read_as_a_browser_reads_them(NO_STATE)
{
    assert_terms("<td nowrap>a<hr noshade>b<input disabled>c", "a|b|c");
    assert_terms("<a href = \"//facebook.example/a>b\" >More</a>", "more");
    assert_terms("<img data-caption=\"<p>Photo</p>\" src=x>a<a href='x'title='y'>b", "ab");
    assert_terms("&lt;img alt=\"&amp;lt;p&amp;gt;Photo\"&gt;a", "a");
    assert_terms("cut<td… [+12 chars] off</th… a<b…", "cut|off|a|b");
}

static void text_that_a_browser_does_not_show_is_no_mention(NO_STATE)
{
    assert_terms("a<video controls>No video</video>b<iframe src=x>No frames</iframe>c", "a|b|c");
    assert_terms("<svg><title>Facebook</title></svg><noscript>Enable it</noscript>a", "a");
    assert_terms("<div style='top:0; display: none'><div>a</div>b</div>c <p hidden>d</p>", "c");
    assert_terms("<span class='hidden' aria-hidden=true>a</span> <p hidden>unclosed", "a|unclosed");
    assert_terms("<script async>write('<script>')</script >a<![if !lists]>b<![endif]>", "ab");
    assert_terms("<ruby>東<rp>(</rp><rt>とう</rt><rp>)</rp></ruby>京", "东|京");
}

static void entities_are_read_as_a_browser_reads_them(NO_STATE)
{
    assert_terms("c&#156;ur &#138;koda caf&#233 it&#39s &#; &#x;", "coeur|skoda|cafe|it|s|x");
    assert_terms("Erdo&gbreve;an Wa&lstrok;&eogon;sa &qcaron;", "erdogan|walesa|qcaron");
    assert_terms("2&period;5&percnt; AT&AMP;T a&comma;b R&plus", "2.5|at|t|a|b|r|plus");
}

static void markup_may_be_escaped_again(NO_STATE)
{
    assert_terms("AT&amp;amp;T caf&amp;amp;eacute; a&#038;nbsp;b&nbsp c", "at|t|cafe|a|b|c");
    assert_terms("&lt;a href=\"//facebook.example\"&gt;More&lt;/a&gt;", "more");
    assert_terms("&amp;lt;img alt=&amp;quot;a &amp;gt; b&amp;quot;&amp;gt;c", "c");
    assert_terms("&lt;b&gt;T&lt;/b>esla&#60;p&#62;x&lt;script&gt;y&lt;/script&gt;", "tesla|x");
    assert_terms("cut &lt;a href=&quot;http://exa", "cut");
}

static void angle_brackets_in_prose_are_not_markup(NO_STATE)
{
    assert_terms("Apple <AAPL.O> and <Parasite>", "apple|aapl|o|and|parasite");
    assert_terms("if a<b and c>d", "if|a|b|and|c|d");
    assert_terms("<me@example.org> <法案>", "me|example|org|法|案");
    assert_terms("a &lt; b &gt; c &lt;AAPL.O&gt;", "a|b|c|aapl|o");
    assert_terms("a&lt;b if c=d, e&gt;f", "a|b|if|c|d|e|f");
    assert_terms("a<b if c=d", "a|b|if|c|d");
    assert_terms("?a=1&copy=2", "a|1|copy|2");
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

/* The class of the character or markup at `at`, and its length. Digits and whole numbers count as
 * letters, and so do inline tags within a word. `*date_end` is the end of the latest date. */
static CharacterClass plain_class(const char *text, const char *at, bool in_word,
                                  const char **date_end, size_t *length)
{
    Markup markup = markup_at(slice_of(at));
    *length = markup.length ? markup.length : (size_t)(g_utf8_next_char(at) - at);
    CharacterClass class = character_class(markup_next(slice_of(at), &(size_t){0}));
    if (markup.length && !markup.shown) {
        bool goes_on = character_makes_words(class) || class == CHARACTER_JOINED;
        return in_word && goes_on ? CHARACTER_LETTER : CHARACTER_GAP;
    }
    bool opens = *at == '.' && g_ascii_isdigit(at[1]) && (at == text || strchr(" $(+-", at[-1]));
    if (at >= *date_end && (class == CHARACTER_DIGIT || opens)) {
        Number number = number_at(slice_of(at));
        if (number.is_date)
            *date_end = at + number.length;
        else
            *length = number.length;
    }
    if (class == CHARACTER_DIGIT || opens)
        return CHARACTER_LETTER;
    return class == CHARACTER_SEPARATOR ? CHARACTER_GAP : class;
}

/* A scalar model of the scanner. It returns each piece preceded by `|`, without the implied
 * spaces. */
static char *plain_split(const char *text)
{
    GString *pieces = g_string_new(NULL);
    CharacterClass current = CHARACTER_UNSEEN;
    bool half_flag = false;
    const char *start = text;
    const char *date_end = text;
    for (size_t length = 0; *text; text += length) {
        CharacterClass class =
            plain_class(start, text, current == CHARACTER_LETTER, &date_end, &length);
        if (*text == ' ' && current == CHARACTER_LETTER && text[1] &&
            plain_class(start, text + 1, false, &(const char *){date_end}, &(size_t){0}) ==
                CHARACTER_LETTER) {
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
    for (int round = 0; round < 10000; round++) {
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
        cmocka_unit_test(spellings_that_readers_take_for_the_same_are_folded),
        cmocka_unit_test(a_term_folds_to_itself),
        cmocka_unit_test(a_number_is_one_word),
        cmocka_unit_test(only_tags_that_take_up_room_part_words),
        cmocka_unit_test(letters_that_tell_words_apart_are_kept),
        cmocka_unit_test(attributes_are_read_as_a_browser_reads_them),
        cmocka_unit_test(text_that_a_browser_does_not_show_is_no_mention),
        cmocka_unit_test(entities_are_read_as_a_browser_reads_them),
        cmocka_unit_test(markup_may_be_escaped_again),
        cmocka_unit_test(unspaced_characters_and_emoji_are_tokens),
        cmocka_unit_test(markup_is_no_mention),
        cmocka_unit_test(angle_brackets_in_prose_are_not_markup),
        cmocka_unit_test(only_the_outlets_own_name_leaves_a_title),
        cmocka_unit_test(sentences_end_at_stops_but_not_abbreviations),
        cmocka_unit_test(the_vector_scanner_agrees_with_a_plain_one),
        cmocka_unit_test(json_escapes_read_back_with_jansson),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
