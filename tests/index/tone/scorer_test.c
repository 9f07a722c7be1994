#include "index/tone/model.h"
#include "index/tone/terms.h"
#include "tests/support/testing.h"

enum {
    WORD_COUNT = 1000 /* their pairs have about a hundred hashes in common */
};

static char *pair_text(size_t pair)
{
    return g_strdup_printf("zq%zu zq%zu", pair / WORD_COUNT, pair % WORD_COUNT);
}

/* Finds two pairs of words with the same hash. Free both with g_free. */
static void find_colliding_pairs(char **first, char **second)
{
    uint32_t hashes[WORD_COUNT];
    for (size_t i = 0; i < WORD_COUNT; i++) {
        g_autofree char *word = g_strdup_printf("zq%zu", i);
        hashes[i] = tone_term_hash(slice_of(word));
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t pair = 0; pair < (size_t)WORD_COUNT * WORD_COUNT; pair++) {
        uint32_t hash = tone_hash_extend(hashes[pair / WORD_COUNT], hashes[pair % WORD_COUNT]);
        gpointer earlier = NULL;
        if (g_hash_table_lookup_extended(seen, GUINT_TO_POINTER(hash), NULL, &earlier)) {
            *first = pair_text(GPOINTER_TO_SIZE(earlier));
            *second = pair_text(pair);
            return;
        }
        g_hash_table_insert(seen, GUINT_TO_POINTER(hash), GSIZE_TO_POINTER(pair));
    }
    fail_msg("no two pairs collide");
}

static ToneModel *model_with_negative(const char *phrase)
{
    char *directory = scratch_new();
    g_autofree char *path = g_build_filename(directory, "words.csv", NULL);
    g_autofree char *entry = g_strconcat(phrase, ", neg\n", NULL);
    assert_true(g_file_set_contents(path, entry, -1, NULL));
    ToneModel *model = tone_model_new((const char *[]){path, NULL}, NULL);
    scratch_remove(directory);
    assert_non_null(model);
    return model;
}

/* The score of a story's one sentence. */
static int score_next(ToneScorer *scorer, Vocabulary *vocabulary, const char *words)
{
    g_autofree char *text = g_strconcat("The plan is ", words, NULL);
    g_auto(Buffer) forms = {0};
    g_auto(Buffer) scores = {0};
    vocabulary_read(vocabulary, slice_of(text), strlen(text), &forms);
    tone_scorer_score(scorer, BUFFER_ITEMS(&forms, uint32_t), BUFFER_COUNT(&forms, uint32_t), 0,
                      &scores);
    assert_int_equal(scores.length, 1);
    return BUFFER_ITEMS(&scores, int8_t)[0];
}

static void words_that_only_hash_like_a_phrase_never_score_as_it(NO_STATE)
{
    g_autofree char *phrase = NULL;
    g_autofree char *lookalike = NULL;
    find_colliding_pairs(&phrase, &lookalike);
    g_autoptr(ToneModel) model = model_with_negative(phrase);
    g_autoptr(Vocabulary) vocabulary = vocabulary_new();
    g_autoptr(ToneScorer) scorer = tone_scorer_new(model, vocabulary);

    int alone = score_next(scorer, vocabulary, lookalike);
    assert_true(score_next(scorer, vocabulary, phrase) < alone);
    /* A story with the start of a phrase makes the scorer look for phrases in the next story
     * without checking first. */
    g_autofree char *start = g_strndup(phrase, strcspn(phrase, " "));
    score_next(scorer, vocabulary, start);
    assert_int_equal(score_next(scorer, vocabulary, lookalike), alone);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_that_only_hash_like_a_phrase_never_score_as_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
