/* Series against a plain count, in segments large enough for every way of counting: rare
 * and dense terms, codes of one to three bytes, words with many spellings, empty and crowded hours,
 * and in long stories quarters and collocations. */
#include "base/error.h"
#include "index/query/series.h"
#include "index/seam.h"
#include "index/segment/quarters.h"
#include "index/segment/sections.h"
#include "tests/support/queries.h"
#include "tests/support/testing.h"

#include <math.h>

enum {
    HOURS = 120,
    PARTNERS = 100000, /* a word's partner is this much higher */
    LONG_PHRASE_WORDS = QUARTER_OVERLAP + 3,
};

typedef struct {
    int stories;
    int vocabulary;
    int body_words; /* at most */
    int long_body_words;
    int long_share; /* one body in so many may be long */
    bool has_seams;
    int queries;
} Shape;

static const Shape SHORT_STORIES = {9000, 60000, 25, 150, 8, false, 500};
static const Shape LONG_STORIES = {400, 2000, 30, 2500, 2, false, 500};
static const Shape JOINED_STORIES = {400, 2000, 30, 1200, 1, true, 300};

typedef struct {
    int *words;
    int count;
} Field;

/* The second part of the body follows a seam. */
enum {
    TITLE,
    BODY,
    SECOND_BODY,
    FIELDS
};

typedef struct {
    Field fields[FIELDS];
    int hour;
} Model;

typedef struct {
    Shape shape;
    GRand *random;
    GPtrArray *memory;
    Model *models;
    Snapshot *snapshot;
    QueryContext *context;
} World;

static void world_clear(World *world)
{
    g_rand_free(world->random);
    g_ptr_array_unref(world->memory);
    snapshot_unref(world->snapshot);
    query_context_free(world->context);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(World, world_clear)

static void *keep(const World *world, void *memory)
{
    g_ptr_array_add(world->memory, memory);
    return memory;
}

static int pick(const World *world, int count)
{
    return g_rand_int_range(world->random, 0, count);
}

/* By Zipf's law. */
static int draw_word(const World *world)
{
    return (int)pow(world->shape.vocabulary, g_rand_double(world->random)) - 1;
}

/* Every fifth word is often followed by its partner, which makes collocations. */
static char *draw_field(const World *world, Field *field, int most)
{
    static const char *const stems[] = {"abc", "abc", "Abc", "ABC", "aBc", "abC", "ábc"};
    static const char *const gaps[] = {" ", " ", " ", " ", ", ", ". ", " <b>", "\" - \""};
    GString *text = g_string_new(pick(world, 2) ? "" : "“");
    int style = pick(world, 3); /* capitals pass for names, and so have a tone */
    field->count = pick(world, most + 1);
    field->words = keep(world, g_new(int, field->count + 1));
    for (int i = 0, word = 0; i < field->count; i++) {
        bool is_partner = word % 5 == 4 && word < PARTNERS && pick(world, 2);
        field->words[i] = word = is_partner ? word + PARTNERS : draw_word(world);
        const char *gap = i ? gaps[pick(world, 8)] : "";
        g_string_append_printf(text, "%s%s%d", gap, stems[pick(world, word % 7 + 1)], word);
    }
    return keep(world, g_string_free(style ? text : g_string_ascii_up(text), false));
}

static World draw_world(Shape shape)
{
    World world = {shape, g_rand_new_with_seed(1), g_ptr_array_new_with_free_func(g_free),
                   .context = query_context_new()};
    world.models = keep(&world, g_new0(Model, shape.stories));
    g_autofree Story *stories = g_new0(Story, shape.stories);
    for (int i = 0; i < shape.stories; i++) {
        Model *model = &world.models[i];
        int hour = (int)(pow(g_rand_double(world.random), 3) * HOURS);
        model->hour = hour % 10 == 7 ? hour - 1 : hour;
        stories[i].after = model->hour * HOUR_MS + pick(&world, HOUR_MS);
        stories[i].title = draw_field(&world, &model->fields[TITLE], 8);
        int most = i % shape.long_share ? shape.body_words : shape.long_body_words;
        stories[i].body = draw_field(&world, &model->fields[BODY], most);
        if (shape.has_seams) {
            const char *second = draw_field(&world, &model->fields[SECOND_BODY], most);
            stories[i].body = keep(&world, g_strconcat(stories[i].body, TEXT_SEAM, second, NULL));
        }
        /* Without a source, a story's text directly follows the previous story's. */
        stories[i].source = i % 3 ? "Wire" : NULL;
    }
    world.snapshot = stories_snapshot(stories, (size_t)shape.stories, 0);
    return world;
}

typedef enum {
    KIND_WORD,
    KIND_AND,
    KIND_OR,
    KIND_PHRASE,
    KIND_TRIPLE,
    KIND_LONG_PHRASE,
    KIND_IN_TITLE,
    KIND_NOT_PHRASE,
    KIND_PHRASE_OR_WORD,
    KIND_IN_ORDER,
    KIND_NEAR,
    KIND_PHRASE_NEAR,
    KIND_COUNT
} Kind;

typedef struct {
    Kind kind;
    int words[LONG_PHRASE_WORDS];
    int slop;
} Question;

/* Most take their words from one place in a story, or from either side of the end of a field. */
static Question draw_question(const World *world)
{
    Question question = {.kind = pick(world, KIND_COUNT), .slop = 1 + pick(world, 20)};
    for (int i = 0; i < LONG_PHRASE_WORDS; i++)
        question.words[i] = draw_word(world) / (i ? 16 : 2);
    const Field *field = &world->models[pick(world, world->shape.stories)].fields[pick(world, 2)];
    if (field->count == 0 || pick(world, 4) == 0)
        return question;
    int place = pick(world, 8) ? pick(world, field->count) : field->count - 1;
    for (int i = 0; i < LONG_PHRASE_WORDS; i++, place++) {
        if (place == field->count && field[1].count > 0 && i == 1) {
            field++;
            place = 0;
        }
        if (place < field->count)
            question.words[i] = field->words[place];
    }
    /* A NEAR's last word is as far away as it may be, or a little further. */
    if (question.kind >= KIND_IN_ORDER && question.slop + 2 < LONG_PHRASE_WORDS)
        question.words[2] = question.words[question.slop + 1 + pick(world, 2)];
    return question;
}

static char *text_of(Question question)
{
    const int *words = question.words;
    g_autoptr(GString) phrase = g_string_new(NULL);
    int length = question.kind == KIND_LONG_PHRASE ? LONG_PHRASE_WORDS : 2;
    for (int i = 0; i < length + (question.kind == KIND_TRIPLE); i++)
        g_string_append_printf(phrase, "%cabc%d", i ? ' ' : '"', words[i]);
    g_string_append_c(phrase, '"');
    switch (question.kind) {
    case KIND_WORD:
        return g_strdup_printf("abc%d", words[0]);
    case KIND_AND:
        return g_strdup_printf("abc%d AND abc%d", words[0], words[1]);
    case KIND_OR:
        return g_strdup_printf("abc%d OR abc%d", words[0], words[1]);
    case KIND_IN_TITLE:
        return g_strdup_printf("title:%s", phrase->str);
    case KIND_NOT_PHRASE:
        return g_strdup_printf("abc%d NOT %s", words[2], phrase->str);
    case KIND_PHRASE_OR_WORD:
        return g_strdup_printf("%s OR abc%d", phrase->str, words[2]);
    case KIND_IN_ORDER:
        return g_strdup_printf("\"abc%d abc%d\"~%d", words[0], words[2], question.slop);
    case KIND_NEAR:
        return g_strdup_printf("abc%d NEAR/%d abc%d", words[0], question.slop, words[2]);
    case KIND_PHRASE_NEAR:
        return g_strdup_printf("%s NEAR/%d abc%d", phrase->str, question.slop, words[2]);
    default:
        return g_strdup(phrase->str);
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

static bool continues(const Field *field, int place, const int *words, int length)
{
    return place + length <= field->count &&
           memcmp(field->words + place, words, (size_t)length * sizeof *words) == 0;
}

/* Whether the question's word, phrase or NEAR has its first word at `place`. */
static bool matches_at(const Question *question, const Field *field, int place)
{
    const int *words = question->words;
    int reach = question->slop + 1;
    switch (question->kind) {
    case KIND_WORD:
    case KIND_AND:
    case KIND_OR:
        return true;
    case KIND_TRIPLE:
        return continues(field, place, words, 3);
    case KIND_LONG_PHRASE:
        return continues(field, place, words, LONG_PHRASE_WORDS);
    case KIND_IN_ORDER:
        return stands(field, place, words[2], 1, reach);
    case KIND_NEAR:
        return stands(field, place, words[2], -reach, reach);
    case KIND_PHRASE_NEAR:
        return continues(field, place, words, 2) && (stands(field, place, words[2], -reach, -1) ||
                                                     stands(field, place, words[2], 2, reach + 1));
    default:
        return continues(field, place, words, 2);
    }
}

static bool matches(const Question *question, const Model *model)
{
    bool first = false;
    bool other = false;
    int other_word = question->words[question->kind <= KIND_OR ? 1 : 2];
    for (int index = 0; index < (question->kind == KIND_IN_TITLE ? BODY : FIELDS); index++) {
        const Field *field = &model->fields[index];
        for (int place = 0; place < field->count; place++) {
            int word = field->words[place];
            first |= word == question->words[0] && matches_at(question, field, place);
            other |= word == other_word;
        }
    }
    if (question->kind == KIND_AND || question->kind == KIND_NOT_PHRASE)
        return other && first == (question->kind == KIND_AND);
    return first || (other && (question->kind == KIND_OR || question->kind == KIND_PHRASE_OR_WORD));
}

/* Returns false if the series failed, which only damage may cause. */
static bool check_series(const World *world, const Snapshot *snapshot, Question question)
{
    bool is_whole = pick(world, 2);
    int from = is_whole ? 0 : pick(world, HOURS / 2);
    int to = is_whole ? HOURS : from + 1 + pick(world, HOURS - from - 1);
    int64_t start = time_of(STORY_DEFAULT_TIME);
    /* The first bucket and the last may reach beyond the range. */
    int step = pick(world, 2) ? 1 : 6;
    int lead = (int)((start / HOUR_MS + from) % step);
    int64_t hits[HOURS] = {0};
    for (const Model *model = world->models; model < world->models + world->shape.stories; model++)
        if (model->hour >= from && model->hour < to)
            hits[(model->hour - from + lead) / step] += matches(&question, model);

    g_autofree char *text = text_of(question);
    g_autoptr(Query) query = query_of(text, CORPUS_STORIES);
    Selection selection = {query, NULL, {start + from * HOUR_MS, start + to * HOUR_MS}};
    g_autoptr(GError) error = NULL;
    g_autoptr(Series) series = series_count(world->context, snapshot, &selection,
                                            &(SeriesOptions){.by = {step * HOUR_MS, 0}}, &error);
    if (!series)
        assert_int_equal(error->code, ERROR_DAMAGED);
    else if (memcmp(series->hits, hits,
                    (size_t)((to - from + lead + step - 1) / step) * sizeof *hits) != 0)
        fail_msg("%s differs in hours %d to %d, by %d", text, from, to, step);
    return series != NULL;
}

static void check_shape(Shape shape, uint32_t quarter_bits)
{
    g_auto(World) world = draw_world(shape);
    const Section *sections = world.snapshot->parts[0].segment->header.sections;
    assert_int_equal(sections[SECTION_POSTINGS].width, quarter_bits);
    assert_true(sections[SECTION_COLLOCATION_KEYS].length > 0);
    for (int i = 0; i < shape.queries; i++)
        assert_true(check_series(&world, world.snapshot, draw_question(&world)));
}

static void series_of_short_stories_equal_a_plain_count(NO_STATE)
{
    check_shape(SHORT_STORIES, 0);
}

static void series_of_long_stories_equal_a_plain_count(NO_STATE)
{
    check_shape(LONG_STORIES, QUARTERS);
}

static void series_of_stories_with_seams_equal_a_plain_count(NO_STATE)
{
    check_shape(JOINED_STORIES, QUARTERS);
}

/* Each story has its match one word later, across every boundary at which text is cut for reading:
 * cache lines, parts of 4 KiB, and the end of the first quarter. */
static void a_match_is_found_at_any_place_in_a_very_long_story(NO_STATE)
{
    enum {
        PLACES = 160,
        FIRST_PLACE = 4030,
        WORDS = 4 * (FIRST_PLACE + PLACES - 20)
    };
    static const char match[] = "oil price a a a a a a rose a a a a a a a a a a fell fell ";
    static const char *const texts[] = {"\"oil price\"",    "\"oil price a a a a a a rose\"",
                                        "oil NEAR/7 rose",  "rose NEAR/8 oil",
                                        "fell NEAR/40 oil", "oil NEAR/40 fell",
                                        "oil NEAR/3 price"};
    g_autoptr(GPtrArray) bodies = g_ptr_array_new_with_free_func(g_free);
    Story stories[2 * PLACES];
    for (int i = 0; i < PLACES; i++) {
        GString *body = g_string_new(NULL);
        for (int word = 0; word < WORDS; word++)
            g_string_append(body, word == FIRST_PLACE + i ? match : "a ");
        g_ptr_array_add(bodies, body->str);
        stories[2 * i] = (Story){.body = g_string_free(body, false), .source = "Wire"};
        stories[2 * i + 1] = (Story){.title = "a"};
    }
    /* Segments this small have no collocations, so every story is read. */
    g_autoptr(Snapshot) snapshot = stories_snapshot(stories, G_N_ELEMENTS(stories), PLACES / 2);
    g_autoptr(QueryContext) context = query_context_new();
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(Query) query = query_of(texts[i], CORPUS_STORIES);
        Tally tally = {0};
        assert_true(tally_snapshot(context, snapshot, &(Selection){query, NULL, TIME_RANGE_ALL},
                                   false, &tally, NULL));
        assert_int_equal(tally.hits, PLACES);
    }
}

/* Opens a copy of the world's segment, with the byte at `offset` changed unless that is 0. */
static Segment *open_copy(const World *world, size_t offset)
{
    size_t size = 0;
    char *file =
        g_bytes_unref_to_data(g_bytes_ref(segment_bytes(world->snapshot->parts[0].segment)), &size);
    file[offset] ^= offset ? 0x10 : 0;
    g_autoptr(GBytes) bytes = g_bytes_new_take(file, size);
    return segment_open(bytes, "copy", NULL);
}

static bool check_segment(const World *world, Segment *segment, Question question)
{
    SnapshotPart part = {segment, NULL, (uint32_t)world->shape.stories};
    return check_series(world, &(Snapshot){&part, 1}, question);
}

static void damage_gives_an_error_or_the_right_answer(NO_STATE)
{
    static const SectionName names[] = {SECTION_CODES, SECTION_POSTINGS, SECTION_COLLOCATION_KEYS,
                                        SECTION_COLLOCATION_OFFSETS, SECTION_COLLOCATION_POSTINGS};
    g_auto(World) world = draw_world(LONG_STORIES);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        Section section = world.snapshot->parts[0].segment->header.sections[names[i]];
        int failures = 0;
        for (int round = 0; round < 6; round++) {
            g_autoptr(Segment) segment =
                open_copy(&world, section.offset + (size_t)pick(&world, (int)section.length));
            bool answers = true;
            for (int asked = 0; answers && asked < 20; asked++)
                answers = check_segment(&world, segment, draw_question(&world));
            failures += !answers;
        }
        assert_true(failures > 0);
    }
}

static size_t pages_of_text_read(const World *world, Question question)
{
    g_autoptr(Segment) segment = open_copy(world, 0);
    assert_true(check_segment(world, segment, question));
    Section codes = segment->header.sections[SECTION_CODES];
    size_t read = 0;
    for (size_t page = codes.offset / SEGMENT_PAGE_BYTES + 1;
         page < (codes.offset + codes.length) / SEGMENT_PAGE_BYTES; page++)
        read += segment->verified_pages[page];
    return read;
}

static void a_collocation_is_counted_without_reading_text(NO_STATE)
{
    g_auto(World) world = draw_world(LONG_STORIES);
    Question pair = {.kind = KIND_PHRASE, .words = {9, 9 + PARTNERS}};
    Question reversed = {.kind = KIND_PHRASE, .words = {9 + PARTNERS, 9}};
    assert_int_equal(pages_of_text_read(&world, pair), 0);
    assert_true(pages_of_text_read(&world, reversed) > 0);
}

static void a_common_pair_of_long_stories_is_counted_without_reading_text(NO_STATE)
{
    g_auto(World) world = draw_world(LONG_STORIES);
    Question commonest_words = {.kind = KIND_PHRASE, .words = {0, 1}};
    assert_int_equal(pages_of_text_read(&world, commonest_words), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(series_of_short_stories_equal_a_plain_count),
        cmocka_unit_test(series_of_long_stories_equal_a_plain_count),
        cmocka_unit_test(series_of_stories_with_seams_equal_a_plain_count),
        cmocka_unit_test(a_match_is_found_at_any_place_in_a_very_long_story),
        cmocka_unit_test(damage_gives_an_error_or_the_right_answer),
        cmocka_unit_test(a_collocation_is_counted_without_reading_text),
        cmocka_unit_test(a_common_pair_of_long_stories_is_counted_without_reading_text),
    };
    return run_with_and_without_512(tests);
}
