#include "index/store/format1_keys.h"

#include "base/bitmap.h"
#include "index/segment/identities.h"
#include "index/segment/story.h"
#include "index/time/calendar.h"

/* No segment spans more than this. */
#define LONGEST_MONTH_MS (31 * DAY_MS)

struct Format1Keys {
    Snapshot *snapshot;
    GPtrArray *parts; /* of const SnapshotPart: those with old identities, by their first time */
};

static const SnapshotPart *part_at(const Format1Keys *keys, size_t index)
{
    return keys->parts->pdata[index];
}

static int compare_first_times(const void *a, const void *b)
{
    int64_t first = segment_info((*(const SnapshotPart *const *)a)->segment)->first_time;
    int64_t second = segment_info((*(const SnapshotPart *const *)b)->segment)->first_time;
    return (first > second) - (first < second);
}

Format1Keys *format1_keys_new(Snapshot *snapshot)
{
    Format1Keys *keys = g_atomic_rc_box_new0(Format1Keys);
    keys->parts = g_ptr_array_new();
    for (size_t i = 0; snapshot && i < snapshot->part_count; i++) {
        if (segment_has_format1_keys(snapshot->parts[i].segment))
            g_ptr_array_add(keys->parts, (void *)&snapshot->parts[i]);
    }
    g_ptr_array_sort(keys->parts, compare_first_times);
    keys->snapshot = keys->parts->len ? snapshot_ref(snapshot) : NULL;
    return keys;
}

Format1Keys *format1_keys_ref(Format1Keys *keys)
{
    return g_atomic_rc_box_acquire(keys);
}

static void clear_keys(void *data)
{
    Format1Keys *keys = data;
    g_clear_pointer(&keys->snapshot, snapshot_unref);
    g_ptr_array_unref(keys->parts);
}

void format1_keys_unref(Format1Keys *keys)
{
    g_atomic_rc_box_release_full(keys, clear_keys);
}

/* A story, or with no segment the lack of one. */
typedef struct {
    const Segment *segment;
    uint32_t story;
} FoundStory;

/* A hidden story that is no tombstone has been replaced or removed, and so does not count. */
static FoundStory find_in_part(const SnapshotPart *part, Identity identity)
{
    const Segment *segment = part->segment;
    for (uint32_t rank = identities_find(segment, identity);
         rank < segment_info(segment)->stories &&
         identity_compare(identities_at(segment, rank), identity) == 0;
         rank++) {
        uint32_t story = identities_story(segment, rank);
        unsigned flags = story_flags(segment, story);
        bool hidden = part->hidden && bitmap_get(part->hidden, story);
        if ((flags & RECORD_FORMAT1_KEY) && !(flags & RECORD_SUPERSEDED) &&
            (!hidden || flags & RECORD_WITHDRAWN))
            return (FoundStory){segment, story};
    }
    return (FoundStory){0};
}

static size_t first_starting_after(const Format1Keys *keys, int64_t time)
{
    size_t begin = 0;
    for (size_t end = keys->parts->len; begin < end;) {
        size_t middle = begin + (end - begin) / 2;
        if (segment_info(part_at(keys, middle)->segment)->first_time <= time)
            begin = middle + 1;
        else
            end = middle;
    }
    return begin;
}

static FoundStory find(const Format1Keys *keys, Identity identity, int64_t time, bool floating)
{
    size_t begin = floating ? 0 : first_starting_after(keys, time - LONGEST_MONTH_MS);
    size_t end = floating ? keys->parts->len : first_starting_after(keys, time);
    FoundStory found = {0};
    for (size_t i = begin; i < end && !found.segment; i++) {
        if (floating || time <= segment_info(part_at(keys, i)->segment)->last_time)
            found = find_in_part(part_at(keys, i), identity);
    }
    return found;
}

/* Whether `rest`, which follows a member's name, goes on to give it the value `id`. */
static bool starts_with_value(Slice rest, Slice id)
{
    Slice skipped;
    while (rest.length && rest.data[0] && strchr(": \t\"", rest.data[0]))
        slice_take(&rest, 1, &skipped);
    return slice_take(&rest, id.length, &skipped) && slice_equal(skipped, id) && rest.length &&
           strchr("\",} \t", rest.data[0]);
}

/* Format 1 kept a story's `id` only in its JSON. */
static bool has_other_id(FoundStory found, const Record *record, const Format1Key *key)
{
    RecordVersion stored = story_version(found.segment, found.story);
    if (!key->id.length || !version_is_from_format1(&stored) || stored.flags & RECORD_WITHDRAWN ||
        stored.content == (record->version.content & RECORD_CONTENT_BITS))
        return false;
    g_autoptr(StoryReader) reader = story_reader_new();
    g_auto(Buffer) json = {0};
    story_reader_json(reader, found.segment, found.story, &json);
    g_autofree char *name =
        g_strdup_printf("\"%.*s\"", (int)key->id_name.length, key->id_name.data);
    const char *end = json.data + json.length;
    bool named = false;
    for (const char *at = json.data; (at = memmem(at, (size_t)(end - at), name, strlen(name)));) {
        at += strlen(name);
        if (starts_with_value((Slice){at, (size_t)(end - at)}, key->id))
            return false;
        named = true;
    }
    return named;
}

const Record *format1_keys_apply(const Format1Keys *keys, const Record *record, Record *adopted)
{
    if (keys->parts->len == 0 || !record->format1.read)
        return record;
    Format1Key key = record->format1.read(record);
    Identity identity = key.identity;
    bool floating = key.floating || key.time != record->time;
    FoundStory found = find(keys, identity, key.time, floating);
    if (!found.segment && identity_compare(identity, key.untracked) != 0) {
        identity = key.untracked;
        found = find(keys, identity, key.time, floating);
    }
    if (!found.segment)
        return record;
    *adopted = *record;
    adopted->format1.read = NULL;
    adopted->shard_key = 0;
    RecordVersion *version = &adopted->version;
    version->identity = identity;
    version->alias = alias_within(version->alias, identity);
    version->flags |= RECORD_FORMAT1_KEY | (floating ? RECORD_FLOATING : 0) |
                      (has_other_id(found, record, &key) ? RECORD_OTHER_ID : 0);
    return adopted;
}
