/* Bad contents under valid checksums: the input is a list of bytes to overwrite in a good segment,
 * which is then signed again. Every reader must stay within bounds. */
#include "index/bitmap.h"
#include "index/segment/builder.h"
#include "index/segment/format.h"
#include "index/segment/identities.h"
#include "index/segment/story.h"
#include "tests/support/stories.h"

typedef struct {
    uint8_t offset[2];
    uint8_t value;
} Patch;

static GBytes *good_segment(void)
{
    g_autoptr(GString) long_body = g_string_new("特斯拉 said: \"no\". ");
    for (int i = 0; i < 150; i++)
        g_string_append_printf(long_body, "w%d ", i);
    Story stories[12] = {{.title = "Oil", .body = long_body->str}, {.flags = RECORD_WITHDRAWN}};
    for (int i = 2; i < 12; i++)
        stories[i] =
            (Story){.after = i * 999999, .title = "Oil rises, oil falls", .source = "Wire"};
    g_autoptr(GArray) sealed = stories_seal(stories, G_N_ELEMENTS(stories), NULL);
    return g_bytes_ref(segment_bytes(g_array_index(sealed, SealedSegment, 0).segment));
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
    for (uint32_t story = 0; story < info->stories; story++) {
        story_reader_json(reader, segment, story, &json);
        stories_note_pair(segment, &story, 1, story, 1, &(bool){false});
        identities_find(segment, identities_version(segment, story).identity);
        g_assert(segment_first_at(segment, segment_time(segment, story)) <= info->stories);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static GBytes *good;
    if (!good)
        good = good_segment();
    size_t length = g_bytes_get_size(good);
    const SegmentHeader *original = g_bytes_get_data(good, NULL);
    char *file = g_memdup2(original, length);
    const Patch *patches = (const Patch *)data;
    for (size_t i = 0; i < size / sizeof *patches; i++)
        file[(size_t)(patches[i].offset[0] << 8 | patches[i].offset[1]) % length] =
            (char)patches[i].value;
    ((SegmentHeader *)(void *)file)->pages_offset = original->pages_offset;
    format_sign(file);

    g_autoptr(GBytes) bytes = g_bytes_new_take(file, length);
    g_autoptr(Segment) segment = segment_open(bytes, "fuzzed", NULL);
    if (!segment)
        return 0;
    read_terms(segment);
    read_stories(segment);
    g_autoptr(GArray) merged = segment_merge(&(MergeInput){segment, NULL}, 1, NULL);
    g_assert(!merged == !segment_sound(segment, NULL));
    return 0;
}
