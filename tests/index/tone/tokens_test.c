#include "index/tone/outlet.h"
#include "index/tone/piece_cache.h"
#include "index/tone/tokens.h"
#include "tests/support/testing.h"

static void describe_token(const PlainText *plain, const ToneToken *token, GString *out)
{
    static const char *const comparisons[] = {"", "<", "=", ">"};
    static const char *const signs[] = {"", "-", "+"};
    if (token->extra_row) {
        size_t class = token->extra_row - ROW_FIRST_COMPARISON;
        g_string_append(out, comparisons[class % G_N_ELEMENTS(comparisons)]);
        g_string_append(out, signs[class / G_N_ELEMENTS(comparisons)]);
    }
    static const char *const classes[] = {[ROW_UNKNOWN] = "UNKNOWN",
                                          [ROW_NAME] = "NAME",
                                          [ROW_LABEL] = "LABEL",
                                          [ROW_YEAR] = "YEAR",
                                          [ROW_MONEY] = "MONEY"};
    if (token->row >= ROW_FIRST_WORD) {
        Slice first = plain_text_spelling(plain, token->begin);
        Slice last = plain_text_spelling(plain, token->end - 1U);
        g_autofree char *word = g_ascii_strdown(first.data, last.data + last.length - first.data);
        g_string_append(out, word);
    } else if (token->row >= ROW_FIRST_COUNT) {
        g_string_append(out, token->row >= ROW_FIRST_PERCENTAGE ? "PERCENT" : "COUNT");
    } else {
        g_string_append(out, classes[token->row] ? classes[token->row] : "|");
    }
}

/* Each case is an English sentence and its tokens, where `|` is any punctuation mark. */
static void check_tokens(const char *const cases[][2], size_t count)
{
    g_autoptr(ToneModel) model = tone_model_new(NULL, NULL);
    PieceCache *cache = piece_cache_new(model);
    for (size_t i = 0; i < count; i++) {
        g_auto(PlainText) plain = plain_text_read(slice_of(cases[i][0]));
        Piece items[LIMIT_TONE_PIECES];
        Pieces pieces = {items, plain.story.count};
        piece_cache_use_text(cache, &plain);
        piece_cache_look_up(cache, plain.story.forms, pieces.count, items);
        pieces.count = outlet_trim(model, pieces);
        ToneTokens tokens;
        tokens_read(model, LANGUAGE_ENGLISH, pieces, &tokens);
        g_autoptr(GString) found = g_string_new(NULL);
        for (size_t t = 0; t < tokens.count; t++)
            describe_token(&plain, &tokens.items[t], g_string_append(found, t ? " " : ""));
        assert_string_equal(found->str, cases[i][1]);
    }
    piece_cache_free(cache);
}

static void a_name_is_one_token_in_any_case(NO_STATE)
{
    const char *const cases[][2] = {
        {"Zorblat Corp. beats failing Globex", "NAME beats failing NAME"},
        {"Apple sues Shell", "NAME sues NAME"},
        {"Meta Sues General Motors", "NAME sues NAME"},
        {"shell sues donald trump", "NAME sues NAME"},
        {"BANK OF AMERICA SUES US OVER FEES", "NAME sues NAME over fees"},
        {"The U.S. fines AT&T and the WHO", "the NAME fines NAME and the NAME"},
        {"Summit Materials hires Jane O'Neill", "NAME hires NAME"},
        {"Shares of Acme's rival Liberty fell", "shares of NAME s rival NAME fell"},
    };
    check_tokens(cases, G_N_ELEMENTS(cases));
}

static void capitalised_words_with_a_meaning_stay(NO_STATE)
{
    const char *const cases[][2] = {
        {"Acme files for Chapter 11", "NAME files for chapter 11"},
        {"Fears of Ebola and Covid-19 grow", "fears of ebola and covid LABEL grow"},
        {"The SEC cuts Acme to Sell", "the sec cuts NAME to sell"},
        {"Acme Closes Plant After Fire", "NAME closes plant after fire"},
        {"ACME CLOSES PLANT AFTER FIRE", "NAME closes plant after fire"},
        {"Embattled Acme warns: Workers won't return",
         "embattled NAME warns | workers won't return"},
        {"A shell hit the zorblat", "a shell hit the UNKNOWN"},
        {"Acme restates earnings", "NAME restates earnings"},
    };
    check_tokens(cases, G_N_ELEMENTS(cases));
}

static void a_figure_is_compared_with_the_previous_one_like_it(NO_STATE)
{
    const char *const cases[][2] = {
        {"was EUR 2.1 mn against EUR 5.4 mn", "was eur MONEY mn against eur >MONEY mn"},
        {"was $1.2bn against $900m", "was MONEY against <MONEY"},
        {"was EUR2.1m against EUR2,100,000", "was MONEY against =MONEY"},
        {"from 5.4 to 2.1 million", "from COUNT to <COUNT million"},
        {"was -$0.50 against $0.10", "was -MONEY against >MONEY"},
        {"was EUR -2 mn against EUR -5 mn", "was eur -MONEY mn against eur <-MONEY mn"},
        {"rose 5% to 300 from 280 or +4 pct", "rose PERCENT to COUNT from <COUNT or <+PERCENT pct"},
        {"was 1500 in 2023 and 1600 on March 3", "was COUNT in YEAR and >COUNT on march LABEL"},
        {"had 3 plants and 40,000 staff", "had COUNT plants and COUNT staff"},
        {"was 10-12 or 99999999999999999999999 billion", "was COUNT >COUNT or COUNT billion"},
    };
    check_tokens(cases, G_N_ELEMENTS(cases));
}

static void an_outlet_is_dropped_but_not_the_end_of_a_title(NO_STATE)
{
    const char *const cases[][2] = {
        {"Acme soars - The New York Times", "NAME soars"},
        {"Acme soars | Barron's - investing.com", "NAME soars"},
        {"Acme Shares Soar – Business Insider", "NAME shares soar"},
        {"Will Acme soar? - Wonderful Engineering", "will NAME soar |"},
        {"Acme Results - Profits Plunge", "NAME results | profits plunge"},
        {"Acme gives update - Shares Plunge", "NAME gives update | shares plunge"},
        {"Acme gives update - Founder Arrested", "NAME gives update | founder arrested"},
        {"Acme gives update - Daily Pioneer", "NAME gives update"},
        {"Acme gives update - Business Success", "NAME gives update"},
        {"Acme results - what to expect", "NAME results | what to expect"},
    };
    check_tokens(cases, G_N_ELEMENTS(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_is_one_token_in_any_case),
        cmocka_unit_test(capitalised_words_with_a_meaning_stay),
        cmocka_unit_test(a_figure_is_compared_with_the_previous_one_like_it),
        cmocka_unit_test(an_outlet_is_dropped_but_not_the_end_of_a_title),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
