#include "base/bitmap.h"
#include "base/error.h"
#include "index/limits.h"
#include "index/seam.h"
#include "index/segment/builder.h"
#include "index/segment/format.h"
#include "index/segment/identities.h"
#include "index/segment/quarters.h"
#include "index/segment/rebuild.h"
#include "index/segment/sections.h"
#include "index/segment/story.h"
#include "index/text/analyser.h"
#include "tests/support/other_releases.h"
#include "tests/support/random_text.h"
#include "tests/support/testing.h"

#include <jansson.h>
#include <math.h>

#define OCTOBER INT64_C(1696118400000)
#define MONTH_MS (INT64_C(31) * 24 * SEGMENT_HOUR_MS)

static const char frame[] = "{\"t\":\"\1\",\"b\":\"\2\",\"u\":\"\3\",\"s\":\"\6\",\"n\":1.10}";
static const Label source = {{LABEL_SOURCE, 6}, {"The \"Post\"", 10}};

static void clear_record(void *element)
{
    Record *record = element;
    g_free((char *)record->title.data);
    g_free((char *)record->body.data);
    g_free((char *)record->url.data);
}

/* A URL that repeats some of the title, as news URLs do. */
static char *url_of(guint number, const char *title)
{
    g_autofree char *slug = g_strdelimit(g_ascii_strdown(title, -1), " .,", '-');
    return g_strdup_printf("http://example.com/%s-\"%u/%s", slug, number, number % 2 ? slug : "");
}

static Record record_of(guint number, int64_t time, char *title, char *body)
{
    return (Record){
        .time = time,
        .version = {.identity = {number * UINT64_C(0x9e3779b97f4a7c15), number},
                    .content = RECORD_CONTENT_BITS - number,
                    .updated = number % 3,
                    .line = number + 7,
                    .flags = number % 3 * 2},
        .title = slice_of(title),
        .body = slice_of(body),
        .url = slice_of(url_of(number, title)),
        .frame = slice_of(frame),
        .labels = &source,
        .label_count = 1,
        .weight = number % 5,
    };
}

static GArray *new_records(void)
{
    GArray *records = g_array_new(FALSE, FALSE, sizeof(Record));
    g_array_set_clear_func(records, clear_record);
    return records;
}

static GArray *random_records(guint32 seed, guint count, int fragments)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GArray *records = new_records();
    for (guint i = 0; i < count; i++) {
        int64_t step = MONTH_MS / 2000 / 1000 * 1000 - seed % 2; /* whole seconds for even seeds */
        int64_t time = OCTOBER + g_rand_int_range(random, 0, 2000) * step;
        char *title = random_text(random, 12);
        Record record = record_of(i, time, title, random_text(random, fragments));
        g_array_append_val(records, record);
    }
    return records;
}

static GArray *seal(SegmentBuilder *builder, GArray *records, guint begin, guint end)
{
    for (guint i = begin; i < end; i++)
        segment_builder_add(builder, &g_array_index(records, Record, i), i);
    return segment_builder_seal(builder);
}

static GArray *seal_all(GArray *records)
{
    g_autoptr(SegmentBuilder) builder = segment_builder_new();
    return seal(builder, records, 0, records->len);
}

static SealedSegment only(GArray *sealed)
{
    assert_int_equal(sealed->len, 1);
    return g_array_index(sealed, SealedSegment, 0);
}

static void assert_holds(const Segment *segment, uint32_t story, const Record *record,
                         StoryReader *reader)
{
    g_auto(Buffer) text = {0};
    story_reader_json(reader, segment, story, &text);
    json_auto_t *json = json_loadb(text.data, text.length, 0, NULL);
    assert_non_null(json);
    assert_string_equal(json_string_value(json_object_get(json, "t")), record->title.data);
    assert_string_equal(json_string_value(json_object_get(json, "b")), record->body.data);
    assert_string_equal(json_string_value(json_object_get(json, "u")), record->url.data);
    assert_string_equal(json_string_value(json_object_get(json, "s")), source.value.data);
    assert_memory_equal(text.data + text.length - 5, "1.10}", 5);
    assert_int_equal(segment_time(segment, story), record->time);
    assert_int_equal(story_weight(segment, story), record->weight);

    uint32_t rank = identities_find(segment, record->version.identity);
    assert_int_equal(identities_story(segment, rank), story);
    RecordVersion version = identities_version(segment, rank);
    assert_int_equal(version.content, record->version.content);
    assert_int_equal(version.updated, record->version.updated);
    assert_int_equal(version.flags, record->version.flags);
    assert_int_equal(version.line, record->version.line);
}

static void any_record_comes_back_exactly_in_time_order(NO_STATE)
{
    g_autoptr(GArray) records = random_records(1, 8000, 100);
    g_autoptr(GArray) sealed = seal_all(records);
    SealedSegment month = only(sealed);
    g_autoptr(StoryReader) reader = story_reader_new();
    for (uint32_t story = 0; story < records->len; story++) {
        const Record *record = &g_array_index(records, Record, month.arrivals[story]);
        assert_holds(month.segment, story, record, reader);
        assert_true(segment_first_at(month.segment, record->time) <= story);
        assert_true(segment_first_at(month.segment, record->time + 1) > story);
        if (story && segment_time(month.segment, story - 1) == record->time)
            assert_true(month.arrivals[story - 1] < month.arrivals[story]);
        else
            assert_int_equal(segment_first_at(month.segment, record->time), story);
    }
    assert_int_equal(identities_find(month.segment, (Identity){1, 2}), RANK_NONE);
    assert_true(segment_verify(month.segment, NULL));
    const SegmentHeader *header = g_bytes_get_data(segment_bytes(month.segment), NULL);
    assert_true(header->sections[SECTION_FRAME_DICTIONARY].length > 0);
}

static void lines_take_no_room_if_they_are_in_time_order(NO_STATE)
{
    for (guint swapped = 0; swapped <= 1; swapped++) {
        g_autoptr(GArray) records = random_records(1, 100, 10);
        for (guint i = 0; i < records->len; i++)
            g_array_index(records, Record, i).time = OCTOBER + (i ^ swapped);
        g_autoptr(GArray) sealed = seal_all(records);
        const Segment *segment = only(sealed).segment;
        assert_int_equal(segment->header.sections[SECTION_LINES].width, 2 * swapped);
        g_autoptr(StoryReader) reader = story_reader_new();
        for (guint i = 0; i < records->len; i++)
            assert_holds(segment, i ^ swapped, &g_array_index(records, Record, i), reader);
    }
}

static void a_merge_reports_an_impossible_line_as_damage(NO_STATE)
{
    g_autoptr(GArray) records = random_records(4, 20, 10);
    g_autoptr(GArray) sealed = seal_all(records);
    size_t size = 0;
    SegmentHeader *header =
        g_bytes_unref_to_data(g_bytes_ref(segment_bytes(only(sealed).segment)), &size);
    LineTrend trend = {INT64_MAX, UINT64_C(1) << 62};
    memcpy((char *)header + header->sections[SECTION_LINE_TREND].offset, &trend, sizeof trend);
    format_sign((char *)header);
    g_autoptr(GBytes) bytes = g_bytes_new_take(header, size);
    g_autoptr(Segment) damaged = segment_open(bytes, "a.seg", NULL);
    g_autoptr(GError) error = NULL;
    assert_null(segment_merge(&(MergeInput){damaged, NULL}, 1, &error));
    assert_int_equal(error->code, ERROR_DAMAGED);
}

static void identities_with_equal_and_extreme_prefixes_are_found(NO_STATE)
{
    const uint64_t highs[] = {0, 1, UINT32_MAX, UINT64_C(1) << 32, UINT64_MAX - 1, UINT64_MAX};
    g_autoptr(GArray) records = random_records(1, 100, 10);
    for (guint i = 0; i < records->len; i++)
        g_array_index(records, Record, i).version.identity.high = highs[i % G_N_ELEMENTS(highs)];
    g_autoptr(GArray) sealed = seal_all(records);
    SealedSegment month = only(sealed);
    g_autoptr(StoryReader) reader = story_reader_new();
    for (uint32_t story = 0; story < records->len; story++)
        assert_holds(month.segment, story, &g_array_index(records, Record, month.arrivals[story]),
                     reader);
    for (size_t i = 0; i < G_N_ELEMENTS(highs); i++)
        assert_int_equal(identities_find(month.segment, (Identity){highs[i], 100}), RANK_NONE);
}

static void frames_come_back_whether_or_not_they_repeat(NO_STATE)
{
    g_autofree char *large = g_strnfill(10000, 'x');
    const char *const frames[] = {frame, frame, frame, "", "\xfd\xfe", large, large, "{}"};
    /* Each kind of frame gets to be the usual one, which is the middle story's. */
    for (guint count = 100; count < 100 + 2 * G_N_ELEMENTS(frames); count += 2) {
        g_autoptr(GArray) records = random_records(1, count, 10);
        for (guint i = 0; i < count; i++) {
            g_array_index(records, Record, i).time = OCTOBER;
            g_array_index(records, Record, i).frame = slice_of(frames[i % G_N_ELEMENTS(frames)]);
        }
        g_autoptr(GArray) sealed = seal_all(records);
        g_autoptr(StoryReader) reader = story_reader_new();
        for (guint i = 0; i < count; i++) {
            StoryFrame stored = story_reader_frame(reader, only(sealed).segment, i);
            assert_true(slice_equal(stored.url, g_array_index(records, Record, i).url));
            assert_true(slice_equal(stored.frame, g_array_index(records, Record, i).frame));
        }
    }
}

static void a_large_frame_that_repeats_fills_the_builder(NO_STATE)
{
    g_autofree char *large = g_strnfill(10000, 'x');
    g_autoptr(GArray) records = random_records(1, 100, 10);
    g_autoptr(SegmentBuilder) builder = segment_builder_new();
    for (guint i = 0; i < records->len; i++) {
        g_array_index(records, Record, i).frame = slice_of(large);
        segment_builder_add(builder, &g_array_index(records, Record, i), i);
    }
    assert_true(segment_builder_memory(builder) >= records->len * strlen(large));
}

static void rare_words_share_the_text_of_their_terms(NO_STATE)
{
    static const char *const prefixes[] = {"a", "B", "c", "é", "\"", "morethanfifteenletters", "d"};
    GString *body = g_string_new(NULL);
    for (guint i = 0; i < 20000; i++)
        g_string_append_printf(body, "%s%u ", prefixes[i % G_N_ELEMENTS(prefixes)], i);
    g_autoptr(GArray) records = new_records();
    Record record = record_of(0, OCTOBER, g_strdup("Words"), g_string_free(body, FALSE));
    g_array_append_val(records, record);
    g_autoptr(GArray) sealed = seal_all(records);
    const Segment *segment = only(sealed).segment;
    g_autoptr(StoryReader) reader = story_reader_new();
    assert_holds(segment, 0, &record, reader);
    FormTable forms = segment_forms(segment);
    uint32_t term = dictionary_find(segment, slice_of("c19994"));
    assert_ptr_equal(form_spelling(&forms, dictionary_form(segment, term, 0)).data,
                     dictionary_text(segment, term).data);
}

static void a_frame_may_refer_to_parts_of_the_body(NO_STATE)
{
    /* The third part runs past the body's end, and the fourth starts there. */
    static const char parts[] = "[\"\0000,8;\",\"\00010,5;\",\"\00012,99;\",\"\00099,1;\"]";
    const char *const bodies[] = {"Oil \"up\"\n\nCafé", "Gas down\n\nBar"};
    const char *const expected[] = {"[\"Oil \\\"up\\\"\",\"Café\",\"fé\",\"\"]",
                                    "[\"Gas down\",\"Bar\",\"r\",\"\"]"};
    g_autoptr(GArray) records = new_records();
    for (guint i = 0; i < G_N_ELEMENTS(bodies); i++) {
        Record record = record_of(i, OCTOBER, g_strdup(""), g_strdup(bodies[i]));
        record.frame = (Slice){parts, sizeof parts - 1};
        g_array_append_val(records, record);
    }
    g_autoptr(GArray) sealed = seal_all(records);
    g_autoptr(StoryReader) reader = story_reader_new();
    for (uint32_t story = 0; story < G_N_ELEMENTS(bodies); story++) {
        g_auto(Buffer) json = {0};
        story_reader_json(reader, only(sealed).segment, story, &json);
        buffer_append_zeros(&json, 1);
        assert_string_equal(json.data, expected[story]);
    }
}

static void add_story(GHashTable *lists, const char *key, uint32_t story)
{
    if (!g_hash_table_contains(lists, key))
        g_hash_table_insert(lists, g_strdup(key), g_array_new(FALSE, FALSE, sizeof story));
    GArray *list = g_hash_table_lookup(lists, key);
    if (!list->len || g_array_index(list, uint32_t, list->len - 1) != story)
        g_array_append_val(list, story);
}

/* Adds `story` to the list of each of the field's terms, and to that of each pair of them. */
static void note_terms(GHashTable *lists, GHashTable *pairs, uint32_t story, Slice field)
{
    g_autoptr(GArray) pieces = analyser_split(field);
    g_autoptr(GString) term = g_string_new(NULL);
    for (guint i = 0; i < pieces->len; i++) {
        Slice piece = g_array_index(pieces, Slice, i);
        if (form_is_seam(analyser_flags(piece)))
            g_string_truncate(term, 0);
        if (!(analyser_flags(piece) & FORM_TOKEN))
            continue;
        g_autofree char *previous = g_strdup(term->str);
        analyser_fold(piece, g_string_truncate(term, 0));
        add_story(lists, term->str, story);
        g_autofree char *pair = g_strconcat(previous, " ", term->str, NULL);
        if (*previous)
            add_story(pairs, pair, story);
    }
}

static void assert_lists(const Postings *postings, GArray *expected, uint32_t *list)
{
    assert_int_equal(postings->count, expected->len);
    assert_int_equal(postings_list(postings, list), postings->count);
    assert_memory_equal(list, expected->data, postings->count * sizeof *list);
}

static void assert_postings(const Segment *segment, const char *text, GArray *expected)
{
    uint32_t term = dictionary_find(segment, slice_of(text));
    assert_int_equal(dictionary_term_at(segment, dictionary_text(segment, term).data), term);
    FormTable forms = segment_forms(segment);
    for (uint32_t i = 0; i < dictionary_form_count(segment, term); i++)
        assert_int_equal(form_term(&forms, dictionary_form(segment, term, i)), term);

    Postings postings = dictionary_postings(segment, term);
    g_autofree uint32_t *list = g_new(uint32_t, postings.count + POSTINGS_SURPLUS);
    assert_lists(&postings, expected, list);

    uint32_t stories = segment_info(segment)->stories;
    g_autofree uint64_t *bitmap = g_new0(uint64_t, bitmap_words(stories));
    postings_add_to(&postings, bitmap);
    size_t at = 0;
    for (uint32_t i = 0; i < postings.count; i++, at++)
        assert_int_equal(at = bitmap_next(bitmap, at, stories), list[i]);
    assert_int_equal(bitmap_next(bitmap, at, stories), stories);

    g_autofree uint64_t *room = g_new(uint64_t, bitmap_words(stories));
    g_autofree uint32_t *asked = g_new(uint32_t, stories);
    for (uint32_t step = 1; step < stories; step *= 13) {
        size_t count = 0;
        size_t held = 0;
        for (uint32_t story = list[0] % step; story < stories; story += step) {
            asked[count++] = story;
            held += bitmap_get(bitmap, story);
        }
        assert_int_equal(postings_keep(&postings, asked, count, room), held);
        for (size_t i = 0; i < held; i++)
            assert_true(bitmap_get(bitmap, asked[i]) && (asked[i] - list[0] % step) % step == 0);
    }
}

/* Returns how many of the pairs have postings. */
static guint assert_collocations(const Segment *segment, GHashTable *pairs)
{
    g_autofree uint32_t *list = g_new(uint32_t, segment_info(segment)->stories + POSTINGS_SURPLUS);
    guint found = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, pairs);
    for (void *pair, *expected; g_hash_table_iter_next(&iterator, &pair, &expected);) {
        g_auto(GStrv) words = g_strsplit(pair, " ", 2);
        Postings postings =
            dictionary_collocation(segment, dictionary_find(segment, slice_of(words[0])),
                                   dictionary_find(segment, slice_of(words[1])));
        if (postings.count > 0)
            assert_lists(&postings, expected, list);
        found += postings.count > 0;
    }
    assert_int_equal(found * sizeof(uint64_t),
                     section_whole(segment, SECTION_COLLOCATION_KEYS).length);
    return found;
}

/* Returns how many collocations the segment has. */
static guint assert_postings_of(GArray *records, SealedSegment month)
{
    g_autoptr(GHashTable) lists =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) pairs =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    for (uint32_t story = 0; story < records->len; story++) {
        const Record *record = &g_array_index(records, Record, month.arrivals[story]);
        note_terms(lists, pairs, story, record->title);
        note_terms(lists, pairs, story, record->body);
    }
    assert_int_equal(segment_info(month.segment)->terms, g_hash_table_size(lists) + 1);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, lists);
    for (void *term, *list; g_hash_table_iter_next(&iterator, &term, &list);)
        assert_postings(month.segment, term, list);
    return assert_collocations(month.segment, pairs);
}

static void postings_match_a_plain_scan(NO_STATE)
{
    g_autoptr(GArray) records = random_records(2, 700, 300);
    g_autoptr(GArray) sealed = seal_all(records);
    assert_postings_of(records, only(sealed));
}

/* Words by Zipf's law. One in three is followed by its own partner, across any kind of gap. */
static char *repetitive_text(GRand *random, int words_max)
{
    static const char *const gaps[] = {" ", " ", " ", " ", " ", ", ", " <b>", TEXT_SEAM};
    GString *text = g_string_new(NULL);
    int word = 1;
    for (int left = g_rand_int_range(random, 0, words_max + 1); left > 0; left--) {
        word = word % 3 == 0 && word < 1000 ? word + 1000 : (int)pow(1000, g_rand_double(random));
        g_string_append_printf(text, "%s%c%d", gaps[g_rand_int_range(random, 0, 8)],
                               g_rand_boolean(random) ? 'w' : 'W', word);
    }
    return g_string_free(text, FALSE);
}

static GArray *long_records(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GArray *records = new_records();
    for (guint i = 0; i < 300; i++) {
        char *title = repetitive_text(random, 12);
        Record record = record_of(i, OCTOBER, title, repetitive_text(random, i % 4 ? 1500 : 20));
        g_array_append_val(records, record);
    }
    return records;
}

static void collocations_match_a_plain_scan(NO_STATE)
{
    g_autoptr(GArray) records = long_records();
    g_autoptr(GArray) sealed = seal_all(records);
    assert_true(assert_postings_of(records, only(sealed)) > 10);
}

/* Sets expected[term][story], for the story's terms, as docs/format.md defines the quarters. */
static void note_quarters(const Segment *segment, uint32_t story, uint8_t *expected)
{
    const SegmentInfo *info = segment_info(segment);
    FormTable forms = segment_forms(segment);
    StoryCodes codes = story_codes(segment, story);
    size_t length = codes.title.length + codes.body.length;
    uint8_t recent[QUARTER_OVERLAP + 1] = {0}; /* the quarter of each of the last tokens */
    Slice rest = {codes.title.data, length};
    for (uint32_t form = 0; code_take(info->stoppers, &rest, &form);) {
        uint32_t term = form_term(&forms, form);
        if (term == TERM_NONE && !form_is_seam(form_flags(&forms, form)))
            continue;
        unsigned quarter = 0;
        while (length - rest.length > length * (quarter + 1) / QUARTERS)
            quarter++;
        memmove(recent + 1, recent, QUARTER_OVERLAP);
        recent[0] = (uint8_t)(1U << quarter);
        for (size_t i = 0; term != TERM_NONE && i <= QUARTER_OVERLAP; i++)
            expected[(size_t)term * info->stories + story] |= recent[i];
    }
}

static void quarters_match_a_plain_scan(NO_STATE)
{
    g_autoptr(GArray) records = long_records();
    g_autoptr(GArray) sealed = seal_all(records);
    const Segment *segment = only(sealed).segment;
    const SegmentInfo *info = segment_info(segment);
    g_autofree uint8_t *expected = g_new0(uint8_t, (size_t)info->terms * info->stories);
    for (uint32_t story = 0; story < info->stories; story++)
        note_quarters(segment, story, expected);
    g_autofree uint32_t *stories = g_new(uint32_t, info->stories);
    g_autofree uint8_t *quarters = g_new(uint8_t, info->stories);
    g_autofree uint8_t *room = g_new(uint8_t, bitmap_words(info->stories) * BITMAP_WORD_BITS);
    /* Term 0 is the source. Few stories are looked up one by one, and many by decoding the list. */
    for (uint32_t term = 1; term < info->terms; term++) {
        Postings postings = dictionary_postings(segment, term);
        assert_int_equal(postings.quarter_bits, QUARTERS);
        for (uint32_t step = 1; step < info->stories; step *= 13) {
            size_t count = 0;
            for (uint32_t story = term % step; story < info->stories; story += step)
                stories[count++] = story;
            memset(quarters, QUARTERS_ALL, count);
            postings_keep_quarters(&postings, stories, count, quarters, room);
            for (size_t i = 0; i < count; i++) {
                uint8_t wanted = expected[(size_t)term * info->stories + stories[i]];
                /* The overlap of a short story's empty quarter adds to what is needed. */
                bool is_long = story_words(segment, stories[i]) > 4 * QUARTERS || !wanted;
                assert_int_equal(is_long ? quarters[i] : quarters[i] & wanted, wanted);
            }
        }
    }
}

static void a_merge_keeps_all_but_the_dropped_stories(NO_STATE)
{
    g_autoptr(GArray) records = random_records(3, 600, 100);
    g_autoptr(SegmentBuilder) builder = segment_builder_new();
    g_autoptr(GArray) first = seal(builder, records, 0, 200);
    g_autoptr(GArray) second = seal(builder, records, 200, 600);
    SealedSegment parts[] = {only(first), only(second)};
    const uint64_t dropped[] = {0xff, 0, 1, 0};
    MergeInput inputs[] = {{parts[0].segment, dropped}, {parts[1].segment, NULL}};
    g_autoptr(GArray) merged = segment_merge(inputs, 2, NULL);

    SealedSegment month = only(merged);
    assert_int_equal(segment_info(month.segment)->stories, 600 - 9);
    g_autoptr(StoryReader) reader = story_reader_new();
    for (uint32_t story = 0; story < 600 - 9; story++) {
        uint64_t origin = month.arrivals[story];
        assert_false(origin >> 32 == 0 && bitmap_get(dropped, origin));
        uint64_t number = parts[origin >> 32].arrivals[(uint32_t)origin];
        assert_holds(month.segment, story, &g_array_index(records, Record, number), reader);
    }
}

static void each_month_gets_its_own_segment_also_before_1970(NO_STATE)
{
    const int64_t times[] = {OCTOBER + MONTH_MS, -1, OCTOBER + MONTH_MS - 1, OCTOBER};
    g_autoptr(GArray) records = new_records();
    for (guint i = 0; i < G_N_ELEMENTS(times); i++) {
        Record record = record_of(i, times[i], g_strdup(""), g_strdup(""));
        g_array_append_val(records, record);
    }
    g_autoptr(GArray) sealed = seal_all(records);
    assert_int_equal(sealed->len, 3);
    const Segment *december = g_array_index(sealed, SealedSegment, 0).segment;
    assert_int_equal(segment_info(december)->month_start, -MONTH_MS);
    assert_int_equal(segment_hours(december).start, -SEGMENT_HOUR_MS);
    assert_int_equal(segment_hours(g_array_index(sealed, SealedSegment, 1).segment).count, 744);
}

static void the_largest_record_of_distinct_words_fits_the_codes(NO_STATE)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    GString *body = g_string_new(NULL);
    for (size_t word = 1; body->len < LIMIT_RECORD_BYTES - 100; word++) {
        for (size_t rest = word; rest; rest /= strlen(digits))
            g_string_append_c(body, digits[rest % strlen(digits)]);
        g_string_append_c(body, ' ');
    }
    g_autoptr(GArray) records = new_records();
    Record record = record_of(0, OCTOBER, g_strdup("Words"), g_string_free(body, FALSE));
    g_array_append_val(records, record);
    g_autoptr(SegmentBuilder) builder = segment_builder_new();
    segment_builder_add(builder, &record, 0);
    assert_true(segment_builder_is_full(builder));
    g_autoptr(GArray) sealed = segment_builder_seal(builder);
    assert_false(segment_builder_is_full(builder));
    g_autoptr(StoryReader) reader = story_reader_new();
    assert_holds(only(sealed).segment, 0, &record, reader);
}

static void assert_refused(const char *file, size_t size, int code, const char *words)
{
    g_autoptr(GBytes) bytes = g_bytes_new(file, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Segment) segment = segment_open(bytes, "a.seg", &error);
    assert_false(segment && segment_verify(segment, &error));
    assert_int_equal(error->code, code);
    assert_non_null(strstr(error->message, words));
}

static void every_cut_and_flipped_byte_is_found(NO_STATE)
{
    g_autoptr(GArray) records = random_records(4, 20, 100);
    g_autoptr(GArray) sealed = seal_all(records);
    size_t size = 0;
    g_autofree char *file =
        g_bytes_unref_to_data(g_bytes_ref(segment_bytes(only(sealed).segment)), &size);
    for (size_t at = 0; at < size; at++) {
        assert_refused(file, at, ERROR_DAMAGED, "a.seg is damaged");
        file[at] ^= 0x10;
        assert_refused(file, size, ERROR_DAMAGED, "a.seg is damaged");
        file[at] ^= 0x10;
    }
}

static void a_segment_made_with_other_tables_from_icu_is_rebuilt(NO_STATE)
{
    g_autoptr(GArray) records = random_records(4, 20, 100);
    g_autoptr(GArray) sealed = seal_all(records);
    Segment *ours = only(sealed).segment;
    assert_false(segment_is_outdated(ours));
    size_t size = 0;
    SegmentHeader *header = g_bytes_unref_to_data(g_bytes_ref(segment_bytes(ours)), &size);
    header->info.analyser_stamp ^= 1U << ANALYSER_VERSION_BITS;
    format_sign((char *)header);
    g_autoptr(GBytes) bytes = g_bytes_new_take(header, size);
    g_autoptr(Segment) theirs = segment_open(bytes, "a.seg", NULL);
    assert_true(segment_is_outdated(theirs));
    g_autoptr(GPtrArray) rebuilt = segment_rebuild(theirs, NULL);
    assert_int_equal(rebuilt->len, 1);
    assert_false(segment_is_outdated(rebuilt->pdata[0]));
}

static void a_newer_format_or_analyser_is_refused_by_name(NO_STATE)
{
    g_autoptr(GArray) records = random_records(4, 20, 100);
    g_autoptr(GArray) sealed = seal_all(records);
    size_t size = 0;
    g_autofree SegmentHeader *header =
        g_bytes_unref_to_data(g_bytes_ref(segment_bytes(only(sealed).segment)), &size);
    char *file = (char *)header;
    g_autofree char *analyser =
        g_strdup_printf("a.seg has analyser version %d", ANALYSER_VERSION + 1);
    header->info.analyser_stamp++;
    format_sign(file);
    assert_refused(file, size, ERROR_FAILED, analyser);
    g_autofree char *format =
        g_strdup_printf("a.seg has format version %u", ++header->preamble.version);
    format_sign(file);
    assert_refused(file, size, ERROR_FAILED, format);
}

static Segment *open_with_sections(const Segment *segment, size_t count, GError **error)
{
    g_autoptr(GBytes) bytes = segment_with_section_count(segment, count);
    return segment_open(bytes, "a.seg", error);
}

static void sections_that_a_file_predates_are_empty(NO_STATE)
{
    g_autoptr(GArray) records = random_records(5, 100, 100);
    g_autoptr(GArray) sealed = seal_all(records);
    const Segment *whole = only(sealed).segment;
    g_autoptr(Segment) older = open_with_sections(whole, SECTION_IDENTITIES + 1, NULL);
    assert_non_null(older);
    for (SectionName absent = SECTION_IDENTITIES + 1; absent < SECTION_COUNT; absent++) {
        Identity item = {1, 1};
        section_copy(older, absent, 99, &item, sizeof item);
        assert_true(item.high == 0 && item.low == 0);
        assert_int_equal(section_whole(older, absent).length, 0);
        assert_int_equal(section_value(older, absent, 99), 0);
        assert_int_equal(column_get(section_column(older, absent, 100), 99), 0);
        assert_int_equal(offsets_get(section_offsets(older, absent, 100), 99).end, 0);
        assert_int_equal(section_item(older, absent, absent, 99).length, 0);
    }
    for (SectionName name = 0; name <= SECTION_IDENTITIES; name++)
        assert_true(slice_equal(section_whole(older, name), section_whole(whole, name)));
    assert_true(segment_verify(older, NULL));

    section_copy(older, SECTION_IDENTITIES, 100, &(Identity){0}, sizeof(Identity));
    assert_false(segment_is_intact(older, NULL));
    assert_null(open_with_sections(whole, SECTION_IDENTITIES, NULL));
}

static void sections_that_this_build_does_not_know_are_ignored(NO_STATE)
{
    g_autoptr(GArray) records = random_records(6, 100, 100);
    g_autoptr(GArray) sealed = seal_all(records);
    SealedSegment month = only(sealed);
    g_autoptr(StoryReader) reader = story_reader_new();
    const size_t counts[] = {SECTION_COUNT + 1, SECTION_COUNT + 2, SECTIONS_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_autoptr(Segment) newer = open_with_sections(month.segment, counts[i], NULL);
        assert_non_null(newer);
        for (uint32_t story = 0; story < records->len; story++)
            assert_holds(newer, story, &g_array_index(records, Record, month.arrivals[story]),
                         reader);
        assert_true(segment_verify(newer, NULL));
    }
    g_autoptr(GError) error = NULL;
    assert_null(open_with_sections(month.segment, SECTIONS_MAX + 1, &error));
    assert_int_equal(error->code, ERROR_DAMAGED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_record_comes_back_exactly_in_time_order),
        cmocka_unit_test(lines_take_no_room_if_they_are_in_time_order),
        cmocka_unit_test(a_merge_reports_an_impossible_line_as_damage),
        cmocka_unit_test(identities_with_equal_and_extreme_prefixes_are_found),
        cmocka_unit_test(frames_come_back_whether_or_not_they_repeat),
        cmocka_unit_test(a_large_frame_that_repeats_fills_the_builder),
        cmocka_unit_test(rare_words_share_the_text_of_their_terms),
        cmocka_unit_test(a_frame_may_refer_to_parts_of_the_body),
        cmocka_unit_test(postings_match_a_plain_scan),
        cmocka_unit_test(collocations_match_a_plain_scan),
        cmocka_unit_test(quarters_match_a_plain_scan),
        cmocka_unit_test(a_merge_keeps_all_but_the_dropped_stories),
        cmocka_unit_test(each_month_gets_its_own_segment_also_before_1970),
        cmocka_unit_test(the_largest_record_of_distinct_words_fits_the_codes),
        cmocka_unit_test(every_cut_and_flipped_byte_is_found),
        cmocka_unit_test(a_segment_made_with_other_tables_from_icu_is_rebuilt),
        cmocka_unit_test(a_newer_format_or_analyser_is_refused_by_name),
        cmocka_unit_test(sections_that_a_file_predates_are_empty),
        cmocka_unit_test(sections_that_this_build_does_not_know_are_ignored),
    };
    return run_with_and_without_512(tests);
}
