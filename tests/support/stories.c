#include "tests/support/stories.h"

#include "base/bitmap.h"
#include "index/segment/builder.h"
#include "index/segment/identities.h"
#include "index/segment/story.h"
#include "tests/support/testing.h"

#include <inttypes.h>
#include <xxhash.h>

enum {
    FRAME_ROOM = 128
};

typedef struct {
    Record record;
    Label labels[2];
    char frame[FRAME_ROOM];
} OwnedRecord;

int64_t time_of(const char *text)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    assert_non_null(time);
    return g_date_time_to_unix(time) * G_TIME_SPAN_MILLISECOND +
           g_date_time_get_microsecond(time) / G_TIME_SPAN_MILLISECOND;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static RecordVersion version_of(const Story *story, int64_t time)
{
    g_autofree char *text = g_strjoin("\n", or_empty(story->title), or_empty(story->body), NULL);
    const char *source = or_empty(story->source);
    g_autofree char *key =
        story->id ? g_strdup_printf("%s\n%s", source, story->id)
                  : g_strdup_printf("%" PRId64 "\n%s\n%s", time, source, story->url ?: text);
    g_autofree char *content = g_strdup_printf("%" PRId64 "\n%s\n%s\n%u", time, text,
                                               or_empty(story->industry), story->weight);
    XXH128_hash_t hash = XXH3_128bits(key, strlen(key));
    return (RecordVersion){
        .identity = {hash.high64, hash.low64},
        .content = XXH3_64bits(content, strlen(content)),
        .updated = story->updated,
        .flags = story->flags | (story->id ? RECORD_FLOATING : 0),
        .stream = story->stream,
        .line = story->line,
    };
}

Record *story_record(const Story *story)
{
    OwnedRecord *owned = g_new0(OwnedRecord, 1);
    int64_t time = time_of(story->time ?: STORY_DEFAULT_TIME) + story->after;
    g_snprintf(owned->frame, sizeof owned->frame,
               "{\"time\":%" PRId64 ",\"source\":\"%c\",\"url\":\"%c\",\"title\":\"%c\","
               "\"body\":\"%c\"}",
               time, FRAME_LABEL, FRAME_URL, FRAME_TITLE, FRAME_BODY);
    size_t labels = 0;
    if (story->source)
        owned->labels[labels++] = (Label){slice_of(LABEL_SOURCE), slice_of(story->source)};
    if (story->industry)
        owned->labels[labels++] = (Label){slice_of("industry"), slice_of(story->industry)};
    owned->record = (Record){
        .time = time,
        .version = version_of(story, time),
        .title = slice_of(or_empty(story->title)),
        .body = slice_of(or_empty(story->body)),
        .url = slice_of(or_empty(story->url)),
        .frame = slice_of(owned->frame),
        .labels = owned->labels,
        .label_count = labels,
        .weight = story->weight,
    };
    return &owned->record;
}

GArray *stories_seal(const Story *stories, size_t count)
{
    g_autoptr(SegmentBuilder) builder = segment_builder_new();
    for (size_t i = 0; i < count; i++) {
        g_autofree Record *record = story_record(&stories[i]);
        segment_builder_add(builder, record, i);
    }
    return segment_builder_seal(builder);
}

static SnapshotPart part_of(Segment *segment)
{
    const SegmentInfo *info = segment_info(segment);
    uint64_t *hidden = info->withdrawn ? g_new0(uint64_t, bitmap_words(info->stories)) : NULL;
    for (uint32_t story = 0; hidden && story < info->stories; story++) {
        if (story_flags(segment, story) & RECORD_WITHDRAWN)
            bitmap_set(hidden, story);
    }
    return (SnapshotPart){segment_ref(segment), hidden, info->stories - info->withdrawn};
}

static void clear_part(void *data)
{
    SnapshotPart *part = data;
    segment_unref(part->segment);
    g_free((void *)part->hidden);
}

Snapshot *stories_snapshot(const Story *stories, size_t count, size_t per_segment)
{
    GArray *parts = g_array_new(false, false, sizeof(SnapshotPart));
    g_array_set_clear_func(parts, clear_part);
    size_t step = per_segment ? per_segment : count;
    for (size_t first = 0; first < count; first += step) {
        g_autoptr(GArray) sealed = stories_seal(stories + first, MIN(step, count - first));
        for (size_t i = 0; i < sealed->len; i++) {
            SnapshotPart part = part_of(g_array_index(sealed, SealedSegment, i).segment);
            g_array_append_val(parts, part);
        }
    }
    return snapshot_new((void *)parts->data, parts->len, parts, (GDestroyNotify)g_array_unref);
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char *snapshot_titles(const Snapshot *snapshot, GError **error)
{
    g_autoptr(StoryReader) reader = story_reader_new();
    g_autoptr(GPtrArray) titles = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < snapshot->part_count; i++) {
        const SnapshotPart *part = &snapshot->parts[i];
        for (uint32_t story = 0; story < segment_info(part->segment)->stories; story++) {
            if (part->hidden && bitmap_get(part->hidden, story))
                continue;
            g_auto(Buffer) title = {0};
            story_reader_text(reader, part->segment, story_codes(part->segment, story).title,
                              &title);
            buffer_append_zeros(&title, 1);
            g_ptr_array_add(titles, g_strdup(title.data));
        }
        if (!segment_is_intact(part->segment, error))
            return NULL;
    }
    g_ptr_array_sort(titles, compare_strings);
    g_ptr_array_add(titles, NULL);
    return g_strjoinv("|", (char **)titles->pdata);
}
