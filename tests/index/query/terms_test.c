/* What `top` and `trending` show: whole terms, without boilerplate, with the counts of a query. */
#include "index/query/aggregate/terms/text_sample.h"
#include "index/query/terms.h"
#include "tests/support/queries.h"
#include "tests/support/testing.h"

#include <inttypes.h>

enum {
    PER_SEGMENT = 7
};

/* Stories, and the texts that they borrow. */
typedef struct {
    GArray *stories;
    GPtrArray *texts;
} News;

static News news_new(void)
{
    return (News){g_array_new(false, false, sizeof(Story)), g_ptr_array_new_with_free_func(g_free)};
}

static void news_clear(News *news)
{
    g_array_unref(news->stories);
    g_ptr_array_unref(news->texts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(News, news_clear)

/* Adds `count` stories. In each, every `~` becomes a word that no other story has. */
static void add(News *news, int day, int count, const char *pattern)
{
    for (int i = 0; i < count; i++) {
        GString *text = g_string_new(NULL);
        for (const char *at = pattern; *at; at++)
            if (*at == '~')
                g_string_append_printf(text, "w%ux%td", news->stories->len, at - pattern);
            else
                g_string_append_c(text, *at);
        Story story = {.after = day * DAY_MS, .body = g_string_free(text, false)};
        g_ptr_array_add(news->texts, (char *)story.body);
        g_array_append_val(news->stories, story);
    }
}

static Snapshot *snapshot_of(const News *news, size_t per_segment)
{
    return stories_snapshot((Story *)(void *)news->stories->data, news->stories->len, per_segment);
}

static GArray *terms_of(const Snapshot *snapshot, const char *text, bool trending,
                        TermsOptions options, GError **error)
{
    g_autoptr(QueryContext) context = query_context_new();
    g_autoptr(Query) query = query_of(text, CORPUS_STORIES);
    return (trending ? terms_trending : terms_top)(
        context, snapshot, &(Selection){query, NULL, TIME_RANGE_ALL}, &options, error);
}

/* Lists the terms that are in more than one story. */
static char *listed(const Snapshot *snapshot, const char *query, bool trending,
                    TermsOptions options)
{
    g_autoptr(GArray) terms = terms_of(snapshot, query, trending, options, NULL);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < terms->len; i++) {
        const TermCount *term = &g_array_index(terms, TermCount, i);
        if (term->hits > 1)
            g_string_append_printf(text, "%s%s %" PRId64, text->len ? ", " : "", term->term,
                                   term->hits);
    }
    return g_string_free(text, false);
}

#define assert_listed(news, query, trending, options, terms)                                       \
    do {                                                                                           \
        g_autoptr(Snapshot) stories = snapshot_of(news, PER_SEGMENT);                              \
        g_autofree char *found = listed(stories, query, trending, options);                        \
        assert_string_equal(found, terms);                                                         \
    } while (0)
#define assert_top(news, query, terms) assert_listed(news, query, false, (TermsOptions){0}, terms)
#define assert_trending(news, terms) assert_listed(news, "*", true, (TermsOptions){0}, terms)

static void add_quiet_week(News *news)
{
    for (int day = 0; day <= 7; day++)
        add(news, day, 20, "~ ~ ~ ~");
}

static void a_phrase_absorbs_its_own_words(NO_STATE)
{
    g_auto(News) news = news_new();
    add_quiet_week(&news);
    add(&news, 7, 8, "~ Juan Pablo Ortiz ~");
    add(&news, 7, 1, "~ Juan ~");
    add(&news, 7, 5, "~ the same-sex wedding of ~");
    assert_top(&news, "*", "juan pablo ortiz 8, same sex wedding 5");
    assert_trending(&news, "juan pablo ortiz 8, same sex wedding 5");
}

static void a_word_with_many_uses_stays_and_its_pairs_do_not_repeat_it(NO_STATE)
{
    g_auto(News) news = news_new();
    add_quiet_week(&news);
    add(&news, 7, 9, "~ Ruritania ~");
    add(&news, 7, 3, "~ Ruritania floods ~");
    add(&news, 7, 3, "~ leaving Ruritania ~");
    assert_trending(&news, "ruritania 15");
}

static void the_copies_of_a_story_are_neither_a_phrase_nor_boilerplate(NO_STATE)
{
    g_auto(News) news = news_new();
    add(&news, 0, 30, "Ferry sinks. Crew saved.");
    assert_top(&news, "*", "crew 30, ferry 30, saved 30, sinks 30");
}

static void a_title_that_many_stories_share_is_no_boilerplate(NO_STATE)
{
    g_auto(News) news = news_new();
    add(&news, 0, 10, "~ ~ ~ ~");
    for (guint i = 0; i < news.stories->len; i++)
        g_array_index(news.stories, Story, i).title = "Floods";
    assert_top(&news, "*", "floods 10");
}

static void a_dateline_is_left_out_and_a_common_subject_stays(NO_STATE)
{
    g_auto(News) news = news_new();
    add(&news, 0, 25, "PORTVILLE, 5 June (Quaywire) - ~ Acme ~ ~ Ortiz ~. Share this story");
    add(&news, 0, 24, "PORTVILLE, 6 July (Quaywire) - ~ Ortiz ~ ~ Acme ~. Share this story");
    add(&news, 0, 1, "~ Acme ~");
    assert_top(&news, "*", "acme 50, ortiz 49");
    assert_top(&news, "acme", "acme 50, ortiz 49");
    assert_top(&news, "quaywire", "acme 49, ortiz 49, quaywire 49");
    assert_trending(&news, "acme 50, ortiz 49");
    assert_listed(&news, "*", false, ((TermsOptions){4, .function_words = true}),
                  "acme 50, ortiz 49, portville 49, quaywire 49");
}

static void chinese_and_thai_terms_are_whole(NO_STATE)
{
    g_auto(News) news = news_new();
    add_quiet_week(&news);
    const char *const sentences[] = {
        "部长在约翰内斯堡出席晚宴",
        "教授到约翰内斯堡出席婚礼",
        "歌手赴约翰内斯堡出席典礼",
        "约翰内斯堡下雨",
        "我喜欢约翰内斯堡",
        "医院采用人工智能",
        "人工智能改变农业",
        "学生研究人工智能",
        "ทำเนียบเปิด",
        "ชมทำเนียบ",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sentences); i++)
        add(&news, 7, 1, sentences[i]);
    assert_trending(&news, "约翰内斯堡 5, 人工智能 3, ทำเนียบ 2");
    assert_top(&news, "人工智能", "人工智能 3");
}

static void a_name_trends_before_an_ordinary_word_and_a_function_word_never(NO_STATE)
{
    g_auto(News) news = news_new();
    add_quiet_week(&news);
    add(&news, 7, 9, "~ hence ~ nevertheless ~");
    add(&news, 7, 4, "~ ~ dry ~");
    add(&news, 7, 3, "~ ~ Zenda ~");
    assert_trending(&news, "zenda 3, dry 4");
}

static void distinctive_terms_are_those_that_the_other_stories_lack(NO_STATE)
{
    g_auto(News) news = news_new();
    add(&news, 0, 6, "~ Acme ~ market ~ rocket skates ~");
    add(&news, 0, 4, "~ Acme ~ market ~ anvils ~");
    add(&news, 0, 30, "~ market ~");
    add(&news, 0, 10, "~ market ~ anvils, ~");
    add(&news, 0, 4, "~ rocket, skates ~");
    TermsOptions options = {.order = TERMS_DISTINCTIVE};
    assert_listed(&news, "acme", false, options, "acme 10, rocket skates 6");

    g_autoptr(Snapshot) snapshot = snapshot_of(&news, 0);
    g_autoptr(GArray) terms = terms_of(snapshot, "acme", false, options, NULL);
    assert_float_equal(g_array_index(terms, TermCount, 1).expected, 4.0 / 44 * 10, 1e-6);
    g_autoptr(GError) error = NULL;
    assert_null(terms_of(snapshot, "*", false, options, &error));
    assert_non_null(strstr(error->message, "needs a query"));
}

/* Phrases that mostly stand together, but also across punctuation, markup and other words. */
static void add_random_stories(News *news, GRand *random, int count)
{
    static const char *const WORDS[] = {"Juan Pablo", "oil",    "covid-19", "人工智能",  "智能手机",
                                        "发展中国家", "中国",   "發展",     "약속 시간", "ทำงาน",
                                        "น้ำมัน",       "5G网络", "🚢"};
    static const char *const RARE[] = {
        "Juan, Pablo", "Juan", "人工<b>智</b>能", "人工 智能", "covid\n \t \n19", "약속시간", "ﷺ"};
    static const char *const GAPS[] = {" ", " ", " ", "", ", ", ". ", "的", " ~ "};
    for (int story = 0; story < count; story++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int i = 0; i < 6; i++) {
            g_string_append(text, g_rand_int_range(random, 0, 25)
                                      ? WORDS[g_rand_int_range(random, 0, G_N_ELEMENTS(WORDS))]
                                      : RARE[g_rand_int_range(random, 0, G_N_ELEMENTS(RARE))]);
            g_string_append(text, GAPS[g_rand_int_range(random, 0, G_N_ELEMENTS(GAPS))]);
        }
        add(news, 0, 1, text->str);
    }
}

static void assert_counts_are_those_of_queries(const Snapshot *snapshot, const char *query,
                                               bool trending, TermsOptions options)
{
    g_autoptr(GArray) terms = terms_of(snapshot, query, trending, options, NULL);
    assert_true(terms->len > 0);
    for (guint i = 0; i < terms->len; i++) {
        const TermCount *term = &g_array_index(terms, TermCount, i);
        g_autofree char *both = g_strdup_printf("%s \"%s\"", query, term->term);
        int64_t hits = tally_of(snapshot, both, NULL, CORPUS_STORIES).hits;
        if (hits != term->hits)
            fail_msg("%s has %" PRId64 " hits, not %" PRId64, both, hits, term->hits);
    }
}

static void counts_are_exact_whatever_the_segments_and_the_limit(NO_STATE)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int count = 10; count <= 270; count *= 3) {
        g_auto(News) news = news_new();
        add_random_stories(&news, random, count);
        g_autoptr(Snapshot) whole = snapshot_of(&news, 0);
        g_autoptr(Snapshot) parts = snapshot_of(&news, PER_SEGMENT);
        const TermsOptions choices[] = {
            {0}, {.function_words = true}, {.order = TERMS_DISTINCTIVE}, {0}};
        for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
            bool trending = i == G_N_ELEMENTS(choices) - 1;
            TermsOptions options = choices[i];
            assert_counts_are_those_of_queries(parts, "oil", trending, options);
            g_autofree char *all = listed(parts, "oil", trending, options);
            g_autofree char *same = listed(whole, "oil", trending, options);
            assert_string_equal(all, same);
            options.limit = 2;
            g_autofree char *best = listed(parts, "oil", trending, options);
            assert_true(g_str_has_prefix(all, best));
        }
    }
}

static void many_rare_phrases_in_a_large_segment_have_the_counts_of_queries(NO_STATE)
{
    g_auto(News) news = news_new();
    for (int i = 0; i < 12; i++) {
        g_autofree char *name = g_strdup_printf("oil ~ first%d last%d ~", i, i);
        g_autofree char *parted = g_strdup_printf("oil ~ first%d, last%d ~", i, i);
        add(&news, 0, 5 + i, name);
        add(&news, 0, 1, parted);
    }
    add(&news, 0, 3000, "oil, the the the the the the the the the the the the");
    g_autoptr(Snapshot) snapshot = snapshot_of(&news, 0);
    assert_counts_are_those_of_queries(snapshot, "oil", false, (TermsOptions){.limit = 13});
}

/* Among many other stories, the hits are few enough to be read word by word. */
static void top_counts_alike_whether_its_hits_are_most_stories_or_few(NO_STATE)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_auto(News) news = news_new();
    add_random_stories(&news, random, 60);
    add(&news, 0, 9, "Oil, oil and НЕФТЬ, нефть or Нефть 🚢");
    g_autoptr(Snapshot) most = snapshot_of(&news, 0);
    add(&news, 0, 900, "Juan Pablo ~");
    g_autoptr(Snapshot) few = snapshot_of(&news, 0);
    TermsOptions options = {.function_words = true};
    g_autoptr(GArray) in_bulk = terms_of(most, "oil", false, options, NULL);
    g_autoptr(GArray) one_by_one = terms_of(few, "oil", false, options, NULL);
    assert_true(in_bulk->len > 10);
    assert_int_equal(in_bulk->len, one_by_one->len);
    for (guint i = 0; i < in_bulk->len; i++) {
        const TermCount *found = &g_array_index(in_bulk, TermCount, i);
        const TermCount *expected = &g_array_index(one_by_one, TermCount, i);
        assert_string_equal(found->term, expected->term);
        assert_int_equal(found->hits, expected->hits);
        assert_int_equal(found->occurrences, expected->occurrences);
    }
}

static uint64_t combined_hashes(const TextSample *sample)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&sample->stories, SampledStory); i++)
        sum ^= BUFFER_ITEMS(&sample->stories, SampledStory)[i].hash;
    return sum;
}

static void a_sample_is_the_same_however_its_stories_are_shared_out(NO_STATE)
{
    enum {
        STORY_COUNT = 1000,
        WORDS_MAX = 100
    };
    g_autoptr(QueryContext) context = query_context_new();
    TermOrdinals terms;
    term_ordinals_init(&terms, 0);
    uint32_t ordinals[STORY_COUNT];
    TextSample samples[3];
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
        text_sample_init(&samples[i], WORDS_MAX);
    for (uint32_t i = 0; i < STORY_COUNT; i++) {
        g_autofree char *word = g_strdup_printf("w%u", i);
        ordinals[i] = term_ordinals_add(&terms, slice_of(word), context);
        TermSequence story = {&ordinals[i], &(uint8_t){0}, 1, 1, 0};
        uint64_t hash = (i + 1) * UINT64_C(0x9e3779b97f4a7c15) | 1;
        text_sample_add(&samples[0], hash, story, context);
        text_sample_add(&samples[i % 10 ? 2 : 1], hash, story, context);
    }
    text_sample_merge(&samples[1], &samples[2], ordinals, context);
    assert_in_range(BUFFER_COUNT(&samples[0].words, SampledWord), WORDS_MAX / 4, WORDS_MAX);
    assert_int_equal(combined_hashes(&samples[0]), combined_hashes(&samples[1]));
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
        text_sample_clear(&samples[i]);
    term_ordinals_clear(&terms);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_phrase_absorbs_its_own_words),
        cmocka_unit_test(a_word_with_many_uses_stays_and_its_pairs_do_not_repeat_it),
        cmocka_unit_test(the_copies_of_a_story_are_neither_a_phrase_nor_boilerplate),
        cmocka_unit_test(a_title_that_many_stories_share_is_no_boilerplate),
        cmocka_unit_test(a_dateline_is_left_out_and_a_common_subject_stays),
        cmocka_unit_test(chinese_and_thai_terms_are_whole),
        cmocka_unit_test(a_name_trends_before_an_ordinary_word_and_a_function_word_never),
        cmocka_unit_test(distinctive_terms_are_those_that_the_other_stories_lack),
        cmocka_unit_test(counts_are_exact_whatever_the_segments_and_the_limit),
        cmocka_unit_test(many_rare_phrases_in_a_large_segment_have_the_counts_of_queries),
        cmocka_unit_test(top_counts_alike_whether_its_hits_are_most_stories_or_few),
        cmocka_unit_test(a_sample_is_the_same_however_its_stories_are_shared_out),
    };
    return run_with_and_without_512(tests);
}
