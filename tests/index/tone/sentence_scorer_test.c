#include "index/segment/builder.h"
#include "index/segment/story.h"
#include "index/text/sentences.h"
#include "index/tone/limits.h"
#include "index/tone/tone.h"
#include "tests/support/stories.h"
#include "tests/support/testing.h"

static ToneModel *model_with(const char *lexicon)
{
    ToneModel *model =
        tone_model_with_lexicons(&(ToneLexicon){"words", slice_of(lexicon)}, 1, NULL);
    assert_non_null(model);
    return model;
}

/* `target` is NULL or a part of the text. */
static int score_with(const char *lexicon, const char *text, const char *target)
{
    g_autoptr(ToneModel) model = model_with(lexicon);
    g_autoptr(SentenceScorer) scorer = sentence_scorer_new(model);
    Slice part = target ? (Slice){strstr(text, target), strlen(target)} : (Slice){0};
    return sentence_scorer_score_text(scorer, slice_of(text), &part, target != NULL);
}

static int score(const char *text)
{
    return score_with("", text, NULL);
}

static bool is_negative(int tone)
{
    return tone < -TONE_NEUTRAL_MAX && tone != TONE_UNKNOWN;
}

/* The untargeted score of a stored story's last sentence. */
static int score_stored(SentenceScorer *scorer, Story story)
{
    g_autoptr(GArray) sealed = stories_seal(&story, 1);
    const Segment *segment = g_array_index(sealed, SealedSegment, 0).segment;
    StoryCodes codes = story_codes(segment, 0);
    FormTable table = segment_forms(segment);
    uint32_t stoppers = segment_info(segment)->stoppers;
    g_auto(Buffer) forms = {0};
    size_t title_count = codes_decode(stoppers, table.count, codes.title, &forms);
    size_t count = title_count + codes_decode(stoppers, table.count, codes.body, &forms);
    ToneStory text = {BUFFER_ITEMS(&forms, uint32_t), title_count, count};
    g_auto(Buffer) ends = {0};
    BUFFER_PUSH(&ends, uint32_t, 0);
    sentences_find(table.flags, text.forms, 0, title_count, &ends);
    sentences_find(table.flags, text.forms, title_count, count, &ends);
    const uint32_t *last = BUFFER_ITEMS(&ends, uint32_t) + BUFFER_COUNT(&ends, uint32_t) - 1;
    sentence_scorer_use_segment(scorer, segment);
    return sentence_scorer_score(scorer, &text, (ToneSpan){last[-1], *last}, NULL, 0);
}

static void a_stored_sentence_scores_as_its_plain_text(NO_STATE)
{
    const char *const texts[] = {
        "Acme profits soar",  "Floods kill dozens",           "Will Acme fail?",
        "Inflation hits 36%", "Acme calls it \"a disaster\"", "公司亏损扩大"};
    g_autoptr(ToneModel) model = model_with("");
    g_autoptr(SentenceScorer) scorer = sentence_scorer_new(model);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        int plain = score(texts[i]);
        assert_int_not_equal(plain, TONE_UNKNOWN);
        g_autofree char *credited = g_strconcat(texts[i], " - Daily Planet", NULL);
        assert_int_equal(score(credited), plain);
        assert_int_equal(score_stored(scorer, (Story){.title = texts[i]}), plain);
        assert_int_equal(score_stored(scorer, (Story){.title = "News", .body = texts[i]}), plain);
        Story story = {.title = credited, .source = "Daily Planet"};
        assert_int_equal(score_stored(scorer, story), plain);
    }
}

static void each_side_has_its_own_score(NO_STATE)
{
    const char *text = "Acme shares soar while Globex shares plunge";
    assert_true(score_with("", text, "Acme") > TONE_NEUTRAL_MAX);
    assert_true(is_negative(score_with("", text, "Globex")));
    assert_true(is_negative(score_with("", "Acme nears bankruptcy", "bankruptcy")));
}

static void other_languages_have_no_score(NO_STATE)
{
    const char *const others[] = {"Le gouvernement annonce une catastrophe",
                                  "Die Regierung Plant Neue Steuern Für Unternehmen",
                                  "Harga emas naik hari ini",
                                  "Bahn plant Umbau – während sein Budget stockt",
                                  "Цены выросли",
                                  "日経平均、続落",
                                  "2,500",
                                  "..."};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_int_equal(score(others[i]), TONE_UNKNOWN);
    const char *const english[] = {"Acme restates earnings", "Zorblat Quuxington resigns",
                                   "Rio de Janeiro floods", "Erdoğan wins", "Layoffs"};
    for (size_t i = 0; i < G_N_ELEMENTS(english); i++)
        assert_int_not_equal(score(english[i]), TONE_UNKNOWN);
}

static void the_story_settles_the_language_of_a_doubtful_sentence(NO_STATE)
{
    g_autoptr(ToneModel) model = model_with("");
    g_autoptr(SentenceScorer) scorer = sentence_scorer_new(model);
    Story french = {.title = "Les prix sont en hausse dans tout le pays",
                    .body = "Police, justice"};
    Story english = {.title = "The prices have risen all over the country", .body = "Zorblat, zut"};
    assert_int_equal(score_stored(scorer, french), TONE_UNKNOWN);
    assert_int_not_equal(score(french.body), TONE_UNKNOWN);
    assert_int_not_equal(score_stored(scorer, english), TONE_UNKNOWN);
    assert_int_equal(score(english.body), TONE_UNKNOWN);
}

static void a_huge_sentence_is_read_around_its_target(NO_STATE)
{
    g_autoptr(GString) filler = g_string_new(NULL);
    for (size_t i = 0; i < LIMIT_TONE_PIECES; i++)
        g_string_append(filler, "and the ");
    g_autofree char *text = g_strconcat("cromulent ", filler->str, "Acme is bogus ", filler->str,
                                        "end of Globex blorps", NULL);
    const char *lexicon = "cromulent,1\nbogus,-1\nblorps,1";
    assert_true(score_with(lexicon, text, NULL) > TONE_NEUTRAL_MAX);
    assert_true(is_negative(score_with(lexicon, text, "Acme")));
    assert_true(score_with(lexicon, text, "Globex") > TONE_NEUTRAL_MAX);
}

/* The longer sentence is read in windows, which differ from target to target. */
static void a_sentence_scored_again_scores_as_at_first(NO_STATE)
{
    g_autoptr(ToneModel) model = model_with("bogus,-1");
    g_autoptr(SentenceScorer) first = sentence_scorer_new(model);
    g_autoptr(SentenceScorer) again = sentence_scorer_new(model);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const char *const words[] = {"Acme ", "soars ", "while ", "sales ", "plunge ", "bogus "};
    for (uint32_t count = 12; count < 4 * LIMIT_TONE_PIECES; count *= 40) {
        g_autoptr(GString) body = g_string_new(NULL);
        for (uint32_t i = 0; i < count; i++)
            g_string_append(body, words[g_rand_int_range(random, 0, G_N_ELEMENTS(words))]);
        g_autoptr(Snapshot) snapshot = SNAPSHOT_OF({.body = body->str});
        const Segment *segment = snapshot->parts[0].segment;
        g_auto(Buffer) forms = {0};
        codes_decode(segment_info(segment)->stoppers, segment_forms(segment).count,
                     story_codes(segment, 0).body, &forms);
        const ToneStory text = {BUFFER_ITEMS(&forms, uint32_t), 0, count};
        const ToneSpan sentence = {0, count};
        sentence_scorer_use_segment(first, segment);
        sentence_scorer_use_segment(again, segment);
        sentence_scorer_score(again, &text, sentence, NULL, 0);
        for (int i = 0; i < 100; i++) {
            uint32_t piece = (uint32_t)g_rand_int_range(random, 0, (gint32)count);
            const ToneSpan target = {piece, piece + 1};
            size_t targets = i % 5 != 0;
            sentence_scorer_has_entry(again, &text, sentence);
            assert_int_equal(sentence_scorer_score_again(again, &text, &target, targets),
                             sentence_scorer_score(first, &text, sentence, &target, targets));
        }
    }
}

static void an_entry_replaces_what_the_network_knows(NO_STATE)
{
    assert_true(is_negative(score("Acme announces bankruptcy")));
    assert_int_equal(score_with("bankruptcy,neutral", "Acme announces bankruptcy", NULL),
                     score("Acme announces zorblat"));
    assert_true(is_negative(score_with("zorblat,neg", "Zorblat holds talks", "talks")));
    assert_true(is_negative(score_with("motors,neg", "General Motors holds talks", NULL)));
    assert_true(is_negative(score_with("会议,neg", "会议将在北京举行", NULL)));
    assert_int_equal(score_with("会,neg", "会议在北京举行", NULL), score("会议在北京举行"));
}

static void the_longest_entry_wins_and_numbers_must_match(NO_STATE)
{
    const char *lexicon = "plan,pos\nplan b,neg\nphase 3,pos";
    assert_true(is_negative(score_with(lexicon, "Acme has a plan B", NULL)));
    assert_true(score_with(lexicon, "Acme has a plan", NULL) > TONE_NEUTRAL_MAX);
    assert_int_equal(score_with(lexicon, "Acme is in phase 2", NULL), score("Acme is in phase 2"));
}

static void a_negator_reverses_entries_to_the_end_of_its_clause(NO_STATE)
{
    const char *lexicon = "cromulent,pos\ncatastrophe,neg\npas,not";
    assert_true(is_negative(score_with(lexicon, "Acme isn't cromulent", NULL)));
    assert_true(score_with(lexicon, "pas de catastrophe", NULL) > TONE_NEUTRAL_MAX);
    assert_true(is_negative(score_with(lexicon, "pas ici, une catastrophe", NULL)));
    assert_true(is_negative(score_with(lexicon, "pas un de ces jours catastrophe", NULL)));
    assert_int_equal(score_with(lexicon, "The plan is pas good", NULL),
                     score("The plan is not good"));
}

static uint64_t identity_with(const char *lexicon)
{
    g_autoptr(ToneModel) model = model_with(lexicon);
    return tone_model_identity(model);
}

static void the_identity_follows_the_entries(NO_STATE)
{
    g_autoptr(ToneModel) built_in = tone_model_new(NULL, NULL);
    assert_true(identity_with("# nothing") == tone_model_identity(built_in));
    assert_true(identity_with("good,1") == identity_with("Good\tpos\n"));
    assert_true(identity_with("good,1") != identity_with("good,0.5"));
    assert_true(identity_with("good,1") != identity_with("fine,1"));
    assert_true(identity_with("good,0") != tone_model_identity(built_in));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stored_sentence_scores_as_its_plain_text),
        cmocka_unit_test(each_side_has_its_own_score),
        cmocka_unit_test(other_languages_have_no_score),
        cmocka_unit_test(the_story_settles_the_language_of_a_doubtful_sentence),
        cmocka_unit_test(a_huge_sentence_is_read_around_its_target),
        cmocka_unit_test(a_sentence_scored_again_scores_as_at_first),
        cmocka_unit_test(an_entry_replaces_what_the_network_knows),
        cmocka_unit_test(the_longest_entry_wins_and_numbers_must_match),
        cmocka_unit_test(a_negator_reverses_entries_to_the_end_of_its_clause),
        cmocka_unit_test(the_identity_follows_the_entries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
