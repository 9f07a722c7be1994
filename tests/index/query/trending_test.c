/* The scores of `trending` against a naive model, on random sentences with copies among them. */
#include "index/query/support/context_internal.h"
#include "index/query/terms.h"
#include "tests/support/queries.h"
#include "tests/support/testing.h"

#include <math.h>

enum {
    DAYS = 8, /* the last is the recent period */
    STORIES_A_DAY = 60,
    STORY_COUNT = DAYS * STORIES_A_DAY,
    STORIES_A_SEGMENT = 100,
    WORDS = 24,
    NO_WORD = WORDS,
    COPIED_WORDS_MIN = 4,
};

/* How many stories use each word and pair in an original sentence. A word is [word][NO_WORD]. */
typedef struct {
    int uses[WORDS][WORDS + 1];
    int originals;
} Period;

typedef struct {
    GRand *random;
    GHashTable *seen; /* the words of the day's sentences */
    Period periods[2];
} Model;

/* The same seed gives the same words, and the gaps between them vary. */
static void write_sentence(Model *model, uint32_t seed, bool is_recent, GString *text, Period *used)
{
    static const char *const GAPS[] = {" ", " ", "-", ", ", " the ", " Mr. "};
    g_autoptr(GRand) chooser = g_rand_new_with_seed(seed);
    GString *words = g_string_new(NULL);
    Period own = *used;
    own.originals = 1;
    int count = 0;
    for (int left = g_rand_int_range(chooser, 1, 12), last = NO_WORD; left > 0; left--, count++) {
        int word = g_rand_int_range(chooser, 0, is_recent && seed % 2 ? WORDS / 3 : WORDS);
        int gap = g_rand_int_range(chooser, 0, 8) ? g_rand_int_range(model->random, 0, 4)
                                                  : g_rand_int_range(chooser, 4, 6);
        gap = last == NO_WORD ? 0 : gap;
        g_string_append_printf(text, "%s%sord%d", GAPS[gap], last == NO_WORD ? "W" : "w", word);
        g_string_append_printf(words, "%s %d", gap > 3 ? GAPS[gap] : "", word);
        count += gap > 3;
        own.uses[word][NO_WORD] = 1;
        if (last != NO_WORD && gap < 3)
            own.uses[last][word] = 1;
        last = word;
    }
    g_string_append(text, seed % 3 ? "." : "!");
    if (g_hash_table_add(model->seen, g_string_free(words, false)) || count < COPIED_WORDS_MIN)
        *used = own;
}

static char *write_story(Model *model, bool is_recent)
{
    GString *text = g_string_new(NULL);
    Period used = {0};
    for (int left = g_rand_int_range(model->random, 1, 5); left > 0; left--)
        write_sentence(model, (uint32_t)g_rand_int_range(model->random, 0, 200), is_recent, text,
                       &used);
    Period *period = &model->periods[is_recent];
    period->originals += used.originals;
    for (int first = 0; first < WORDS; first++)
        for (int second = 0; second <= WORDS; second++)
            period->uses[first][second] += used.uses[first][second];
    return g_string_free(text, false);
}

static void assert_score(const Model *model, const TermCount *term)
{
    char *rest = NULL;
    long first = strtol(term->term + strlen("word"), &rest, 10);
    long second = *rest ? strtol(rest + strlen(" word"), NULL, 10) : NO_WORD;
    const Period *before = &model->periods[false];
    const Period *recent = &model->periods[true];
    double scale = (double)recent->originals / before->originals;
    double expected = (before->uses[first][second] + 0.5) * scale +
                      (second == NO_WORD ? 3.5 : 1) * MIN(scale, 1.0 / 7);
    double seen = recent->uses[first][second];
    assert_float_equal(term->expected, expected, 1e-4);
    assert_float_equal(term->score, seen * log(seen / expected) - (seen - expected), 1e-4);
}

static void scores_count_the_stories_that_use_a_term_in_an_original_sentence(NO_STATE)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    Model model = {random, .seen = seen};
    Story stories[STORY_COUNT];
    for (int i = 0; i < STORY_COUNT; i++) {
        if (i % STORIES_A_DAY == 0)
            g_hash_table_remove_all(seen);
        g_ptr_array_add(texts, write_story(&model, i / STORIES_A_DAY == DAYS - 1));
        stories[i] = (Story){.after = i * (DAY_MS / STORIES_A_DAY), .body = texts->pdata[i]};
    }
    g_autoptr(Snapshot) snapshot = stories_snapshot(stories, STORY_COUNT, STORIES_A_SEGMENT);
    g_autoptr(Query) all = query_of("*", CORPUS_STORIES);
    int64_t from = segment_info(snapshot->parts[0].segment)->first_time + (DAYS - 1) * DAY_MS;
    for (unsigned threads = 1; threads <= 3; threads++) {
        g_autoptr(QueryContext) context = query_context_new();
        context->width = threads;
        context->divides_finely = context->wants_helpers = true;
        const Selection last_day = {all, NULL, {from, from + DAY_MS}};
        g_autoptr(GArray) terms =
            terms_trending(context, snapshot, &last_day, &(TermsOptions){0}, NULL);
        assert_true(terms->len > 5);
        for (guint i = 0; i < terms->len; i++)
            assert_score(&model, &g_array_index(terms, TermCount, i));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scores_count_the_stories_that_use_a_term_in_an_original_sentence),
    };
    return run_with_and_without_512(tests);
}
