/* Hourly series against a plain count, in a segment large enough for every way of counting: rare
 * and dense terms, codes of one to three bytes, words with many spellings, empty and crowded hours.
 */
#include "index/query/series.h"
#include "tests/support/queries.h"
#include "tests/support/testing.h"

#include <math.h>

enum {
    STORY_COUNT = 9000,
    WORD_COUNT = 60000,
    FIELD_WORDS_MAX = 150,
    QUERY_COUNT = 500,
    HOURS = 120,
};

typedef struct {
    int words[FIELD_WORDS_MAX];
    int count;
} Field;

typedef struct {
    Field fields[2];
    int hour;
} Model;

/* By Zipf's law. */
static int draw_word(GRand *random)
{
    return (int)pow(WORD_COUNT, g_rand_double(random)) - 1;
}

static char *draw_field(GRand *random, Field *field, int most)
{
    static const char *const stems[] = {"abc", "abc", "Abc", "ABC", "aBc", "abC", "ábc"};
    static const char *const gaps[] = {" ", " ", " ", " ", ", ", ". ", " <b>", "\" - \""};
    GString *text = g_string_new(g_rand_boolean(random) ? "" : "“");
    int style = g_rand_int_range(random, 0, 3); /* capitals pass for names, and so have a tone */
    field->count = g_rand_int_range(random, 0, most + 1);
    for (int i = 0; i < field->count; i++) {
        field->words[i] = draw_word(random);
        g_string_append_printf(text, "%s%s%d", i ? gaps[g_rand_int_range(random, 0, 8)] : "",
                               stems[g_rand_int_range(random, 0, field->words[i] % 7 + 1)],
                               field->words[i]);
    }
    return g_string_free(style ? text : g_string_ascii_up(text), false);
}

static Snapshot *draw_stories(GRand *random, Model *models)
{
    g_autofree Story *stories = g_new0(Story, STORY_COUNT);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < STORY_COUNT; i++) {
        int hour = (int)(pow(g_rand_double(random), 3) * HOURS);
        models[i].hour = hour % 10 == 7 ? hour - 1 : hour;
        stories[i].after = models[i].hour * HOUR_MS + g_rand_int_range(random, 0, HOUR_MS);
        stories[i].title = draw_field(random, &models[i].fields[0], 8);
        stories[i].body = draw_field(random, &models[i].fields[1], i % 8 ? 25 : FIELD_WORDS_MAX);
        stories[i].source = i % 2 ? "Wire" : NULL;
        g_ptr_array_add(texts, (char *)stories[i].title);
        g_ptr_array_add(texts, (char *)stories[i].body);
    }
    /* A story without a source starts right after the last one's tones, which may be any byte. */
    return stories_snapshot(stories, STORY_COUNT, 0);
}

typedef enum {
    KIND_WORD,
    KIND_AND,
    KIND_OR,
    KIND_PHRASE,
    KIND_TRIPLE,
    KIND_IN_ORDER,
    KIND_NEAR,
    KIND_COUNT
} Kind;

typedef struct {
    Kind kind;
    int words[3];
    int slop;
} Question;

/* Half of them take their words from one place in a story. */
static Question draw_question(GRand *random, const Model *models)
{
    Question question = {g_rand_int_range(random, 0, KIND_COUNT),
                         {draw_word(random) / 16, draw_word(random) / 256, draw_word(random) / 256},
                         g_rand_int_range(random, 1, 12)};
    const Field *field = &models[g_rand_int_range(random, 0, STORY_COUNT)].fields[1];
    if (field->count >= 3 && g_rand_boolean(random))
        memcpy(question.words, field->words + g_rand_int_range(random, 0, field->count - 2),
               sizeof question.words);
    return question;
}

static char *text_of(Question question)
{
    const int *words = question.words;
    switch (question.kind) {
    case KIND_WORD:
        return g_strdup_printf("abc%d", words[0]);
    case KIND_AND:
        return g_strdup_printf("abc%d AND abc%d", words[0], words[1]);
    case KIND_OR:
        return g_strdup_printf("abc%d OR abc%d", words[0], words[1]);
    case KIND_PHRASE:
        return g_strdup_printf("\"abc%d abc%d\"", words[0], words[1]);
    case KIND_TRIPLE:
        return g_strdup_printf("\"abc%d abc%d abc%d\"", words[0], words[1], words[2]);
    case KIND_IN_ORDER:
        return g_strdup_printf("\"abc%d abc%d\"~%d", words[0], words[2], question.slop);
    default:
        return g_strdup_printf("abc%d NEAR/%d abc%d", words[0], question.slop, words[2]);
    }
}

/* Whether `word` stands from `least` to `most` places after `place`, but not at it. */
static bool stands(const Field *field, int place, int word, int least, int most)
{
    for (int i = MAX(place + least, 0); i <= place + most && i < field->count; i++)
        if (i != place && field->words[i] == word)
            return true;
    return false;
}

static bool matches_at(Question question, const Field *field, int place)
{
    const int *words = question.words;
    int reach = question.slop + 1;
    switch (question.kind) {
    case KIND_PHRASE:
        return stands(field, place, words[1], 1, 1);
    case KIND_TRIPLE:
        return stands(field, place, words[1], 1, 1) && stands(field, place, words[2], 2, 2);
    case KIND_IN_ORDER:
        return stands(field, place, words[2], 1, reach);
    case KIND_NEAR:
        return stands(field, place, words[2], -reach, reach);
    default:
        return true;
    }
}

static bool matches(Question question, const Model *model)
{
    bool first = false;
    bool second = false;
    for (const Field *field = model->fields; field < model->fields + 2; field++) {
        for (int place = 0; place < field->count; place++) {
            first |= field->words[place] == question.words[0] && matches_at(question, field, place);
            second |= field->words[place] == question.words[1];
        }
    }
    return question.kind == KIND_AND ? first && second
                                     : first || (question.kind == KIND_OR && second);
}

static void hourly_series_equal_a_plain_count(NO_STATE)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree Model *models = g_new(Model, STORY_COUNT);
    g_autoptr(Snapshot) snapshot = draw_stories(random, models);
    g_autoptr(QueryContext) context = query_context_new();
    int64_t start = time_of(STORY_DEFAULT_TIME);
    for (int i = 0; i < QUERY_COUNT; i++) {
        Question question = draw_question(random, models);
        int64_t hits[HOURS] = {0};
        for (int story = 0; story < STORY_COUNT; story++)
            hits[models[story].hour] += matches(question, &models[story]);

        int from = i % 2 ? 0 : g_rand_int_range(random, 0, HOURS / 2);
        int to = i % 2 ? HOURS : g_rand_int_range(random, from + 1, HOURS);
        g_autofree char *text = text_of(question);
        g_autoptr(Query) query = query_of(text, CORPUS_STORIES);
        Selection selection = {query, NULL, {start + from * HOUR_MS, start + to * HOUR_MS}};
        g_autoptr(Series) series =
            series_count(context, snapshot, &selection, &(SeriesOptions){.by = {HOUR_MS, 0}}, NULL);
        if (memcmp(series->hits, hits + from, (size_t)(to - from) * sizeof *hits) != 0)
            fail_msg("%s differs in hours %d to %d", text, from, to);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hourly_series_equal_a_plain_count),
    };
    return run_with_and_without_512(tests);
}
