/* Bad contents under valid checksums: the input is a list of bytes to overwrite in a good segment,
 * which is then signed again. Every reader and every query must stay within bounds. */
#include "base/bitmap.h"
#include "index/query/search.h"
#include "index/query/series.h"
#include "index/query/terms.h"
#include "index/segment/builder.h"
#include "index/segment/format.h"
#include "index/segment/identities.h"
#include "index/segment/rebuild.h"
#include "index/segment/stored_record.h"
#include "index/segment/story.h"
#include "tests/support/other_releases.h"
#include "tests/support/stories.h"

/* Enough for lists beside bitmaps, and for codes of two bytes. */
enum {
    STORY_COUNT = 160,
    LONG_STORY_COUNT = 33,
};

typedef struct {
    uint8_t offset[2];
    uint8_t value;
} Patch;

static Segment *short_segment(void)
{
    g_autoptr(GString) long_body = g_string_new("特斯拉 said: \"no\". ");
    for (int i = 0; i < 300; i++)
        g_string_append_printf(long_body, "w%d ", i);
    static const char *const titles[] = {"Oil rises, oil falls", "Oil falls", "OIL rises"};
    Story stories[STORY_COUNT] = {{.title = "Oil", .body = long_body->str},
                                  {.flags = RECORD_WITHDRAWN}};
    for (int i = 2; i < STORY_COUNT; i++)
        stories[i] = (Story){.after = i * i * 9999,
                             .title = i % 9 ? titles[i % 3] : "Gas rises",
                             .body = i % 27 ? NULL : "特斯拉 said: no w1 w299",
                             .source = i % 4 ? "Wire" : NULL};
    g_autoptr(GArray) sealed = stories_seal(stories, G_N_ELEMENTS(stories));
    return segment_ref(g_array_index(sealed, SealedSegment, 0).segment);
}

/* Long enough for quarters, and with "gas said" as a collocation. */
static Segment *long_segment(void)
{
    Story stories[LONG_STORY_COUNT];
    g_autoptr(GPtrArray) bodies = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < LONG_STORY_COUNT; i++) {
        GString *body = g_string_new(i % 9 ? NULL : "w149 rises. ");
        for (int part = 0; part < 5; part++) {
            for (int word = 0; word < 110; word++)
                g_string_append_printf(body, "w%d ", word * word % (i + 9));
            g_string_append(body, i % 2 ? "gas said, " : "oil falls ");
        }
        g_ptr_array_add(bodies, body->str);
        stories[i] = (Story){.after = i * i * 9999, .body = g_string_free(body, false)};
    }
    g_autoptr(GArray) sealed = stories_seal(stories, G_N_ELEMENTS(stories));
    Segment *segment = g_array_index(sealed, SealedSegment, 0).segment;
    uint32_t gas = dictionary_find(segment, slice_of("gas"));
    g_assert(dictionary_postings(segment, gas).quarter_bits > 0);
    g_assert(
        dictionary_collocation(segment, gas, dictionary_find(segment, slice_of("said"))).count);
    return segment_ref(segment);
}

static void read_terms(const Segment *segment)
{
    const SegmentInfo *info = segment_info(segment);
    g_autofree uint64_t *bitmap = g_new0(uint64_t, bitmap_words(info->stories));
    g_autofree uint32_t *list = g_new(uint32_t, info->stories + POSTINGS_SURPLUS);
    for (uint32_t term = 0; term < info->terms; term++) {
        Postings postings = dictionary_postings(segment, term);
        postings_add_to(&postings, bitmap);
        size_t count = postings_list(&postings, list);
        if (count)
            count = postings_keep(&postings, list, term % 2 ? count : 1, bitmap);
        for (size_t i = 0; i < count; i++)
            g_assert(list[i] < info->stories);
        if (dictionary_form_count(segment, term))
            g_assert(dictionary_form(segment, term, 0) < info->forms);
    }
    dictionary_find(segment, slice_of("oil"));
    dictionary_texts(segment, dictionary_prefixed(segment, slice_of("w1")));
}

static void read_stories(const Segment *segment)
{
    const SegmentInfo *info = segment_info(segment);
    g_autoptr(StoryReader) reader = story_reader_new();
    g_auto(Buffer) json = {0};
    g_auto(RecordReader) records = {0};
    for (uint32_t story = 0; story < info->stories; story++) {
        Record record = record_reader_whole(&records, segment, story);
        Sketch sketch = sketch_of(&record);
        sketch_add_samples(&sketch, &record);
        if (story_flags(segment, story) & RECORD_WITHDRAWN)
            record_reader_tombstone(&records, segment, story);
        story_reader_json(reader, segment, story, &json);
        identities_find(segment, identities_version(segment, story).identity);
        g_assert(segment_first_at(segment, segment_time(segment, story)) <= info->stories);
    }
}

static bool go_on(G_GNUC_UNUSED const SearchHit *hit, G_GNUC_UNUSED void *context)
{
    return true;
}

/* Any of these may fail, or give wrong numbers. */
static void answer(QueryContext *query_context, const Snapshot *snapshot,
                   const Selection *selection)
{
    SeriesOptions hourly = {.by = {HOUR_MS, 0}};
    SeriesOptions toned = {.by = {7 * HOUR_MS, 0}, .tone = true};
    G_GNUC_UNUSED g_autoptr(Series) counts =
        series_count(query_context, snapshot, selection, &hourly, NULL);
    G_GNUC_UNUSED g_autoptr(GPtrArray) split =
        series_split(query_context, snapshot, selection, &toned, LABEL_SOURCE, 0, NULL, NULL);
    tally_snapshot(query_context, snapshot, selection, false, &(Tally){0}, NULL);
    for (SearchOrder order = SEARCH_NEWEST; order <= SEARCH_RELEVANCE; order++) {
        SearchOptions options = {.order = order, .limit = 2, .snippets = true, .tone = true};
        search_run(query_context, snapshot, selection, &options, go_on, NULL, NULL);
    }
}

static void run_queries(Segment *segment)
{
    static const char *const texts[] = {
        "*",
        "oil",
        "gas",
        "gas said",
        "gas w149 rises",
        "said OR gas -falls",
        "\"oil falls\"",
        "\"gas said\"",
        "\"gas said w0\"",
        "w149 NEAR/3 w1",
        "\"w1 w2*\"",
        "\"said w299\"~3",
        "(gas OR oil) NEAR/2 rises",
        "word:特斯拉",
        "=OIL tone:pos source:wire",
        "*ise* fall~1 stem:rising",
    };
    const SegmentInfo *info = segment_info(segment);
    const TimeRange ranges[] = {TIME_RANGE_ALL, {info->first_time + 1, info->last_time}};
    Snapshot snapshot = {&(SnapshotPart){segment, NULL, info->stories}, 1};
    g_autoptr(QueryContext) query_context = query_context_new();
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(Query) query = query_parse(texts[i], CORPUS_STORIES, NULL, NULL);
        for (size_t range = 0; range < G_N_ELEMENTS(ranges); range++)
            answer(query_context, &snapshot, &(Selection){query, NULL, ranges[range]});
    }
    g_autoptr(Query) query = query_parse("said", CORPUS_STORIES, NULL, NULL);
    Selection said = {query, NULL, TIME_RANGE_ALL};
    G_GNUC_UNUSED g_autoptr(GArray) top =
        terms_top(query_context, &snapshot, &said, &(TermsOptions){0}, NULL);
    G_GNUC_UNUSED g_autoptr(GArray) trending =
        terms_trending(query_context, &snapshot, &said, &(TermsOptions){0}, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Segment *short_stories;
    static Segment *long_stories;
    static bool has_512;
    if (!short_stories) {
        short_stories = short_segment();
        long_stories = long_segment();
        has_512 = vector_uses_512;
    }
    const Segment *good = size / sizeof(Patch) % 4 == 3 ? long_stories : short_stories;
    vector_uses_512 = has_512 && size % 2;
    /* A byte that is left over after the patches chooses how many sections the file has. */
    size_t sections = size % sizeof(Patch) ? data[size - 1] % (2 * SECTION_COUNT) : SECTION_COUNT;
    g_autoptr(GBytes) unpatched = segment_with_section_count(good, sections);
    size_t length = g_bytes_get_size(unpatched);
    const SegmentHeader *original = g_bytes_get_data(unpatched, NULL);
    char *file = g_memdup2(original, length);
    const Patch *patches = (const Patch *)data;
    for (size_t i = 0; i < size / sizeof *patches; i++)
        file[(size_t)(patches[i].offset[0] << 8 | patches[i].offset[1]) % length] =
            (char)patches[i].value;
    ((SegmentHeader *)(void *)file)->pages_offset = original->pages_offset;
    ((SegmentPreamble *)(void *)file)->header_length = original->preamble.header_length;
    format_sign(file);

    g_autoptr(GBytes) bytes = g_bytes_new_take(file, length);
    g_autoptr(Segment) segment = segment_open(bytes, "fuzzed", NULL);
    if (!segment)
        return 0;
    /* First, since they stop once the segment is known to be damaged. */
    run_queries(segment);
    read_terms(segment);
    read_stories(segment);
    g_autoptr(GArray) merged = segment_merge(&(MergeInput){segment, NULL}, 1, NULL);
    g_assert(!merged == (segment_is_outdated(segment) || !segment_is_intact(segment, NULL)));
    g_autoptr(GPtrArray) rebuilt = segment_rebuild(segment, NULL);
    g_assert(!rebuilt == !segment_is_intact(segment, NULL));
    return 0;
}
