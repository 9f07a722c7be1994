/* What each part of the query language matches, and what it refuses. */
#include "index/query/explain.h"
#include "index/query/limits.h"
#include "index/query/match/code_set.h"
#include "index/seam.h"
#include "tests/support/queries.h"
#include "tests/support/testing.h"

/* Stories whose URLs are 1, 2, 3 and so on. */
static Snapshot *numbered(const char *const *titles)
{
    static const char *const URLS[] = {"1", "2", "3", "4", "5", "6", "7", "8"};
    Story stories[G_N_ELEMENTS(URLS)];
    size_t count = 0;
    for (; titles[count]; count++)
        stories[count] = (Story){.title = titles[count], .url = URLS[count]};
    return stories_snapshot(stories, count, 0);
}

#define TITLES(...) numbered((const char *const[]){__VA_ARGS__, NULL})

static void symbols_must_be_there(NO_STATE)
{
    g_autoptr(Snapshot) news = TITLES("AT&T lifts outlook", "Stop at T junction", "AT&amp;T falls");
    assert_finds(news, "AT&T", "1 3");
    assert_finds(news, "\"at t\"", "1 2 3");
    g_autoptr(Snapshot) jobs = TITLES("C++ jobs grow", "Vitamin C sales", "C# turns 25", "C + D");
    assert_finds(jobs, "C++", "1");
    assert_finds(jobs, "C#", "3");
    assert_finds(jobs, "\"C++ jobs\"", "1");
    g_autoptr(Snapshot) cats = TITLES("$CAT up 3%", "my cat sleeps 3 hours", "#cat by @tom", "tom");
    assert_finds(cats, "$CAT", "1");
    assert_finds(cats, "cat", "1 2 3");
    assert_finds(cats, "#cat", "3");
    assert_finds(cats, "@tom", "3");
    assert_finds(cats, "3%", "1");
}

static void punctuation_makes_a_phrase(NO_STATE)
{
    g_autoptr(Snapshot) us =
        TITLES("U.S. adds jobs", "US adds jobs", "Tell us more", "Made in the U.S.");
    assert_finds(us, "=US OR U.S.", "1 2 4");
    g_autoptr(Snapshot) covid = TITLES("COVID-19 cases", "covid 19 wave", "covid rules");
    assert_finds(covid, "covid-19", "1 2");
    assert_finds(covid, "covid", "1 2 3");
    assert_finds(covid, "covid-1*", "1 2");
    assert_finds(covid, "covid -19", "3");
    g_autoptr(Snapshot) names = TITLES("Tesla's plant", "Tesla’s plant", "O'Neil spoke at 10:30");
    assert_finds(names, "tesla", "1 2");
    assert_finds(names, "O’Neil", "3");
    assert_finds(names, "10:30", "3");
    assert_finds(names, "'spoke' at'", "3");
}

static void phrases_stay_within_a_field(NO_STATE)
{
    g_autoptr(Snapshot) cuts = TITLES("rate cut ahead", "cut the rate", "a rate, cut");
    assert_finds(cuts, "“rate cut”", "1 3");
    assert_finds(cuts, "\"cut * rate\"", "2");
    g_autoptr(Snapshot) paint =
        SNAPSHOT_OF({.title = "Painted white", .body = "House prices rose", .url = "1"});
    assert_finds(paint, "\"white house\"", "");
    assert_finds(paint, "white NEAR/5 house", "");
    assert_finds(paint, "title:white body:house", "1");
    assert_finds(paint, "title:house OR body:(white OR painted)", "");
}

static void nothing_matches_across_a_seam(NO_STATE)
{
    g_autoptr(Snapshot) news = SNAPSHOT_OF(
        {.body = "A new rate" TEXT_SEAM "Cut flowers sell", .url = "1"},
        {.body = "A new rate.</p>" TEXT_SEAM "<p>They cut flowers", .url = "2"},
        {.body = "Flowers" TEXT_SEAM "A rate\n\nCut by Mr Li", .url = "3"},
        {.body = "Oil <a href=\"https://x.example" TEXT_SEAM "Gas is \"up\" > 3", .url = "4"},
        {.body = "Oil <!-- cut off" TEXT_SEAM "Gas <b>rose</b> -->", .url = "5"});
    assert_finds(news, "\"rate cut\"", "3");
    assert_finds(news, "\"rate * cut\" OR \"new rate cut\"", "");
    assert_finds(news, "rate NEAR/3 cut", "3");
    assert_finds(news, "rate NEAR/50 cut", "3");
    assert_finds(news, "\"rate cut\"~3", "3");
    assert_finds(news, "rate NEAR/3 li", "3");
    assert_finds(news, "rate cut", "1 2 3");
    assert_finds(news, "gas -example", "4 5");
}

static void unspaced_scripts_match_as_strings(NO_STATE)
{
    g_autoptr(Snapshot) news = TITLES("特斯拉发布Model3新车", "三日，本市降雨",
                                      "삼성전자가 발표했다", "นายกรัฐมนตรีกล่าว", "特<b>斯</b>拉");
    assert_finds(news, "特斯拉", "1 5");
    assert_finds(news, "*特斯*", "1 5");
    assert_finds(news, "车", "1");
    assert_finds(news, "model3", "1");
    assert_finds(news, "发布model3新", "1");
    assert_finds(news, "拉斯特 OR 日本 OR \"日本\"", "");
    assert_finds(news, "\"三日 本市\" 三日，本市", "2");
    assert_finds(news, "本，市", "");
    assert_finds(news, "삼성전자", "3");
    assert_finds(news, "รัฐมนตรี", "4");
    g_autoptr(Snapshot) chips = TITLES("高通发布新芯片", "美国面临高通胀压力");
    assert_finds(chips, "高通", "1 2");
    assert_finds(chips, "word:高通", "1");
}

static void wildcards_give_a_shape(NO_STATE)
{
    g_autoptr(Snapshot) art = TITLES("fine articles", "modern art", "a smart move");
    assert_finds(art, "art", "2");
    assert_finds(art, "art*", "1 2");
    assert_finds(art, "*art*", "1 2 3");
    assert_finds(art, "*art", "2 3");
    assert_finds(art, "m*n", "2");
    assert_finds(art, "m?ve", "3");
    assert_finds(art, "\"art?\"", "2");
    assert_finds(art, "\"*ern ar*\"", "2");
}

static void distance_counts_the_other_words(NO_STATE)
{
    g_autoptr(Snapshot) fed = TITLES("Fed again cuts its key rates", "rates: Fed cuts",
                                     "ECB hints at a rate cut", "rate cut, says Fed", "fed fed");
    assert_finds(fed, "\"fed cuts rates\"~3", "1");
    assert_finds(fed, "\"fed cuts rates\"~2", "");
    assert_finds(fed, "fed NEAR/3 cuts near/3 rates", "1 2");
    assert_finds(fed, "fed NEAR/2 cuts NEAR/2 rates", "2");
    assert_finds(fed, "(fed NEAR/1 cuts) NEAR/2 rates", "1 2");
    assert_finds(fed, "(fed OR ecb) NEAR/3 \"rate cut\"", "3 4");
    assert_finds(fed, "(fed OR ecb) NEAR/2 \"rate cut\"", "4");
    assert_finds(fed, "fed NEAR/9 fed", "5");
}

static void spelling_can_be_loose_or_exact(NO_STATE)
{
    g_autoptr(Snapshot) news = TITLES("Zelenskyy rises", "Zelenski, rising", "Erdoğan in İstanbul",
                                      "Apple Inc dying", "apple inc ＡＢＣ Straße 🚀");
    assert_finds(news, "zelensky~1", "1 2");
    assert_finds(news, "zelensky~0", "");
    assert_finds(news, "stem:rise", "1 2");
    assert_finds(news, "stem:dies", "4");
    assert_finds(news, "\"zelenskyi~1 stem:rise\"", "1 2");
    assert_finds(news, "erdogan istanbul", "3");
    assert_finds(news, "=Erdogan", "");
    assert_finds(news, "=Erdog\u0306an", "3");
    assert_finds(news, "=\"Apple Inc\"", "4");
    assert_finds(news, "\"=apple INC\"", "5");
    assert_finds(news, "=App*", "4");
    assert_finds(news, "abc strasse 🚀", "5");
}

static void operators_come_in_any_case(NO_STATE)
{
    g_autoptr(Snapshot) news = TITLES("oil", "gas", "oil and gas", "near miss");
    assert_finds(news, "oil or gas", "1 2 3");
    assert_finds(news, "oil And gas", "3");
    assert_finds(news, "oil not gas", "1");
    assert_finds(news, "-(oil OR gas)", "4");
    assert_finds(news, "miss OR oil gas", "3 4");
    assert_finds(news, "\"and\"", "3");
    assert_finds(news, "near miss", "4");
    assert_finds(news, "*", "1 2 3 4");
}

static void labels_match_whole_values(NO_STATE)
{
    g_autoptr(Snapshot) news = SNAPSHOT_OF(
        {.title = "oil", .source = "A", .url = "1", .industry = "Real Estate"},
        {.title = "oil", .source = "B", .url = "2"}, {.title = "gas", .source = "A", .url = "3"});
    Tally tally = tally_of(news, "oil or gas", "source:A", CORPUS_STORIES);
    assert_true(tally.hits == 2 && tally.total == 2);
    assert_finds(news, "industry:\"real estate\"", "1");
    assert_finds(news, "industry:real OR estate OR *tate", "");
    assert_finds(news, "industry:real*", "1");
    assert_finds(news, "Source:(a OR b) -industry:*", "2 3");

    g_autoptr(Query) slip = query_of("titel:oil", CORPUS_STORIES);
    g_autoptr(GError) error = NULL;
    assert_false(selection_check_fields(&(Selection){.query = slip}, news, &error));
    assert_non_null(strstr(error->message, "\"titel\"; there are source, industry"));
}

static void markup_is_no_mention(NO_STATE)
{
    g_autoptr(Snapshot) news =
        SNAPSHOT_OF({.title = "Rain due - Times of India",
                     .source = "Times of India",
                     .body = "<a href=\"bank\">Rain</a>&nbsp;soon… [+4459 chars]",
                     .url = "1"});
    assert_finds(news, "india OR href OR bank OR nbsp OR chars", "");
    assert_finds(news, "\"rain soon\"", "1");
}

static void variants_are_the_same_word_unless_exact(NO_STATE)
{
    g_autoptr(Snapshot) news = TITLES("إيران Пётр 经济 мой", "ايران Петр 經濟 мои", "ایران");
    assert_finds(news, "ايران", "1 2 3");
    assert_finds(news, "إير*", "1 2 3");
    assert_finds(news, "=إيران", "1");
    assert_finds(news, "петр пёт* пёдр~1 经济 經濟 word:经济 经濟", "1 2");
    assert_finds(news, "=Пёт*", "1");
    assert_finds(news, "мои", "2");
    assert_finds(news, "=經濟", "2");
    assert_finds(news, "=经济", "1");
    g_autoptr(Snapshot) words = TITLES("高通發佈新晶片", "美國面臨高通脹壓力", "東京の自動車会社");
    assert_finds(words, "word:高通", "1");
    assert_finds(words, "word:通胀", "2");
    assert_finds(words, "word:自動車", "3");
    g_autoptr(Snapshot) paper = SNAPSHOT_OF({.title = "a", .source = "聯合報", .url = "1"});
    assert_finds(paper, "source:联合报 source:聯合*", "1");
}

static void a_number_is_not_its_parts(NO_STATE)
{
    g_autoptr(Snapshot) news = TITLES("up 2.5%", "up 5%", "won 2-5", "hausse de 2,5%", "$2.5bn",
                                      "10,000 jobs", "on 23.10.2023");
    assert_finds(news, "5%", "2");
    assert_finds(news, "2.5", "1 4");
    assert_finds(news, "=2.5", "1");
    assert_finds(news, "2.*", "1 4 5");
    assert_finds(news, "$2.5*", "5");
    assert_finds(news, "2-5", "3");
    assert_finds(news, "10000 10,000 10,000*", "6");
    assert_finds(news, "000", "");
    assert_finds(news, "2023 23.10.2023", "7");
}

static void any_quotation_marks_make_a_phrase(NO_STATE)
{
    g_autoptr(Snapshot) cuts = TITLES("rate cut", "cut the rate");
    assert_finds(cuts, "「rate cut」", "1");
    assert_finds(cuts, "『rate cut』OR《rate cut》OR‹rate cut›OR»rate cut«OR„rate cut“", "1");
    assert_finds(cuts, "title:「cut rate」~1", "2");
    assert_finds(cuts, "\"rate 「cut」\" 「rate “cut”」", "1");
}

static void words_that_look_like_syntax_can_be_found(NO_STATE)
{
    g_autoptr(Snapshot) news = TITLES(
        "Yahoo! w/o E=mc2 24/7 P/E US$5 +3% same N95 mask with OPEC+ 加油！ '90s rock 'n' roll");
    assert_finds(news, "\"Yahoo!\" \"E=mc2\" w/o 24/7 P/E US$5 +3% OPEC+ 加油！", "1");
    assert_finds(news, "SAME yahoo same N95 mask with opec AND WITH mask", "1");
    assert_finds(news, "'90s rock 'n' roll", "1");
}

static void names_and_prose_need_no_quotes(NO_STATE)
{
    static const char *const TEXTS[] = {
        "Yahoo! Finance",
        "yahoo!",
        "Wham!",
        "Jeopardy!",
        "Yum! Brands",
        "E! News",
        "P!nk",
        "Guess?",
        "irs W2 form",
        "mask N95 shortage",
        "S&P 500",
        "H5N1",
        "M&A",
        "C#",
        ".NET",
        "$TSLA",
        "F-35",
        "Web 3.0",
        "N/A",
        "P/2019",
        "q3 adj EPS",
        "WAR WITH IRAN",
        "why is inflation rising?",
        "Apple(AAPL)",
        "<AAPL.O>",
        "CL=F",
        "EUR=",
        "AUD$5",
        "/r/wallstreetbets",
        "a.example/x=1",
        "《三体》",
        "【快讯】",
        "Washington,DC",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(TEXTS); i++) {
        g_autoptr(Snapshot) news = TITLES(TEXTS[i], "other");
        assert_finds(news, TEXTS[i], "1");
    }
}

static void mistakes_name_their_column(NO_STATE)
{
    assert_mistake("", 1, "missing");
    assert_mistake("oil AND", 8, "missing");
    assert_mistake("or gas", 1, "quote it: \"or\"");
    assert_mistake("特斯拉 (a OR b", 5, "add a )");
    assert_mistake("a) b", 2, "closes nothing");
    assert_mistake("a \"b c", 3, "never closed");
    assert_mistake("a NEAR b", 3, "NEAR/5");
    assert_mistake("a NEAR/x b", 3, "whole number");
    assert_mistake("a NEAR/99999999999999999999 b", 3, "at most 1000");
    assert_mistake("(a b) NEAR/3 c", 4, "quote them");
    assert_mistake("a NEAR/3 -b", 10, "absent");
    assert_mistake("a NEAR/3 source:b", 17, "only words");
    assert_mistake("oil~9", 4, "at most 3");
    assert_mistake("covid-19~1", 9, "one plain word");
    assert_mistake("title: oil", 1, "no space");
    assert_mistake("tone:sad", 6, "tone:neg");
    assert_mistake("Johnson & Johnson", 9, "quote a whole name");
    assert_mistake("a || b", 3, "write OR");
    assert_mistake("!oil", 1, "write NOT");
    assert_mistake("+oil", 1, "leave out the +");
    assert_mistake("fed 'rate cut'", 5, "double quotes");
    assert_mistake("source:‘New York Times’", 8, "double quotes");
    assert_mistake("oil –olive", 5, "plain -");
    assert_mistake("title:-oil", 7, "before the prefix");
    assert_mistake("石油 ＯＲ 天然气", 4, "half-width");
    assert_mistake("oil w/3 gas", 5, "NEAR/5");
    assert_mistake("oil NEAR3 gas", 5, "NEAR/5");
    assert_mistake("%medic%", 1, "*medic*");
    assert_mistake("[2020 TO 2021]", 1, "--from");
    assert_mistake("/oi.*/", 1, "regular expressions");
    assert_mistake("\"interest rat\"*", 15, "inside the quotes");
    assert_mistake("caf\xe9", 4, "UTF-8");
}

static void the_syntax_of_other_engines_is_refused(NO_STATE)
{
    static const struct {
        const char *advice;
        const char *words; /* each is tried between two others */
    } KINDS[] = {
        {"NEAR/5",
         "N/2 w/5 W/5 pre/3 P/3 /3 +3 ADJ adj adj3 AROUND(3) NEAR:3 near10:x ONEAR onear/2 "
         "N5 w5 NEXT NOTW/5 /F50 NEAR(a,b) ｗ／５ NEAR/3f "
         "W2 BEFORE/3 W/n NEAR.3 (3N) \"a\"@3 #1(a) FOLLOWEDBY"},
        {"NEAR/15", "/s /p +s w/s W/SENT w/p w/seg SAME WITH"},
        {"wildcard", "uncertain! wom!n bank$ bank$3 medic% colo#r bank＊ uncertain！ 10,0*"},
        {"only inside a word", "nurse? ?ffect 特?拉"},
        {"colon", "NFLX=netflix hd=oil E=mc2 TS=(oil) ALL=(oil)"},
        {"OR", "|| a|b ｜ source:a|b XOR ODER 或 and/or 石油OR天然气 NOR oil,gas,coal oil;gas"},
        {"AND", "&& ＆＆ ANDNOT"},
        {"leave out", "+word ＋word word^2 \"a\"^2 source:AP^2"},
        {"--from", "2010..2020 wc>500 tone<-5 year:>2020"},
        {"title:", "intitle:oil allintitle:oil TI(oil) Title(US) oil.ti,ab."},
        {"lead:", "hlead(oil) hlead:oil"},
        {"atleast3(oil)", "atleast3 atleast/3(oil) atleast(oil) repeat3:x FREQ/3"},
        {"a group takes", "[oil] {Oil} 【oil】 ［oil］ <and> oil[tiab]"},
        {"regular expressions", "/oi.*/ oil.* a\\-b"},
        {"half-width", "ｏｒ ＮＥＡＲ／３ title：oil ＝Oil －oil oil～1"},
        {"straight after", "~oil (a)~3"},
        {"every story", "*:*"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++) {
        g_auto(GStrv) words = g_strsplit(KINDS[i].words, " ", -1);
        for (char **word = words; *word; word++) {
            g_autofree char *text = g_strdup_printf("war %s risk", *word);
            g_autoptr(GError) error = NULL;
            g_autoptr(Query) query = query_parse(text, CORPUS_STORIES, NULL, &error);
            if (query || !strstr(error->message, KINDS[i].advice))
                fail_msg("%s: %s", text, query ? "accepted" : error->message);
        }
    }
    assert_mistake("oil BUT NOT gas", 5, "NOT alone");
    assert_mistake("HEADLINE (oil)", 1, "title:");
    assert_mistake("date:[2020 TO 2021]", 6, "--from");
    assert_mistake("'rate cut'~3", 1, "double quotes");
    assert_mistake("「rate cut", 1, "never closed");
    assert_mistake("Ukrain!", 1, "quote it: \"Ukrain!\"");
    assert_mistake("war WITH NATO", 5, "NEAR/15");
    assert_mistake("what nurse? pay", 6, "only inside a word");
}

static void sizes_past_the_limits_are_refused(NO_STATE)
{
    g_autofree char *deep = g_strnfill(LIMIT_QUERY_BYTES, '(');
    assert_mistake(deep, LIMIT_QUERY_DEPTH + 1, "nests more than 64");
    g_autofree char *negated = g_strnfill(LIMIT_QUERY_BYTES, '-');
    assert_mistake(negated, LIMIT_QUERY_DEPTH + 2, "nests more than 64");
    g_autofree char *long_word = g_strnfill(LIMIT_QUERY_BYTES + 1, 'a');
    assert_mistake(long_word, 1, "longer than");

    g_autoptr(GString) names = g_string_new("oil");
    for (int i = 0; i < 10000; i++)
        g_string_append_printf(names, " OR \"brand %d\"", i);
    g_autoptr(Snapshot) news = TITLES("brand 9999", "brand 10000");
    assert_finds(news, names->str, "1");
}

static void explain_shows_the_parts_and_their_words(NO_STATE)
{
    g_autoptr(Snapshot) news = TITLES("Rates rise", "rates and ratings", "pirates");
    g_autoptr(QueryContext) context = query_context_new();
    g_autoptr(Query) query = query_of("Rat* -AT&T or title:“U.S. fed”~2", CORPUS_STORIES);
    g_autoptr(GArray) parts = query_explain(context, news, query, 1, NULL);
    const ExplainedPart *part = (const ExplainedPart *)parts->data;
    assert_string_equal(part[0].text, "(rat* AND NOT at&t) OR title:\"u-s fed\"~2");
    assert_string_equal(part[2].kind, "wildcard");
    assert_int_equal(part[2].depth, 2);
    assert_int_equal(part[2].word_count, 2);
    assert_string_equal(part[2].words[0], "rates");
    assert_null(part[2].words[1]);
}

static void the_vector_code_search_agrees_with_the_plain_one(NO_STATE)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2"))
        skip();
#endif
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    char bytes[2048];
    for (int round = 0; round < 200; round++) {
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (char)g_rand_int(random);
        CodeSet codes = {0};
        for (int forms = g_rand_int_range(random, 1, 20); forms > 0; forms--)
            code_set_add(&codes, 200, (uint32_t)g_rand_int_range(random, 0, 1 << (forms % 16 + 4)));
        const char *end = bytes + g_rand_int_range(random, 1, sizeof bytes - CODE_SET_BLOCK);
        for (const char *from = bytes + 1; from < end; from += 7) {
            CodeSetHits wide = code_set_find(&codes, from, end);
            CodeSetHits plain = code_set_find_plain(&codes, from, end);
            assert_true(wide.block == plain.block && wide.places == plain.places);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_must_be_there),
        cmocka_unit_test(punctuation_makes_a_phrase),
        cmocka_unit_test(phrases_stay_within_a_field),
        cmocka_unit_test(nothing_matches_across_a_seam),
        cmocka_unit_test(unspaced_scripts_match_as_strings),
        cmocka_unit_test(wildcards_give_a_shape),
        cmocka_unit_test(distance_counts_the_other_words),
        cmocka_unit_test(spelling_can_be_loose_or_exact),
        cmocka_unit_test(operators_come_in_any_case),
        cmocka_unit_test(labels_match_whole_values),
        cmocka_unit_test(markup_is_no_mention),
        cmocka_unit_test(variants_are_the_same_word_unless_exact),
        cmocka_unit_test(a_number_is_not_its_parts),
        cmocka_unit_test(any_quotation_marks_make_a_phrase),
        cmocka_unit_test(words_that_look_like_syntax_can_be_found),
        cmocka_unit_test(names_and_prose_need_no_quotes),
        cmocka_unit_test(the_syntax_of_other_engines_is_refused),
        cmocka_unit_test(mistakes_name_their_column),
        cmocka_unit_test(sizes_past_the_limits_are_refused),
        cmocka_unit_test(explain_shows_the_parts_and_their_words),
        cmocka_unit_test(the_vector_code_search_agrees_with_the_plain_one),
    };
    return run_with_and_without_512(tests);
}
