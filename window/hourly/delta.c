#include "window/hourly/delta.h"

#include "base/bitmap.h"
#include "index/segment/identities.h"
#include "index/store/shards.h"

static void clear_part(void *part)
{
    g_free(((DeltaPart *)part)->among);
}

static uint64_t live_word(const SnapshotPart *part, size_t word)
{
    if (!part)
        return 0;
    size_t rest = segment_info(part->segment)->stories - word * BITMAP_WORD_BITS;
    uint64_t present = rest < BITMAP_WORD_BITS ? (UINT64_C(1) << rest) - 1 : UINT64_MAX;
    return part->hidden ? present & ~part->hidden[word] : present;
}

/* Adds the stories that are live in `part` but not in `other`. `other` is NULL, or a part whose
 * segment has the same bytes. */
static void add_difference(GArray *delta, const SnapshotPart *part, const SnapshotPart *other,
                           int sign)
{
    size_t words = bitmap_words(segment_info(part->segment)->stories);
    DeltaPart difference = {part->segment, g_new(uint64_t, words), 0, sign};
    for (size_t word = 0; word < words; word++) {
        difference.among[word] = live_word(part, word) & ~live_word(other, word);
        difference.count += (uint32_t)__builtin_popcountll(difference.among[word]);
    }
    if (difference.count)
        g_array_append_val(delta, difference);
    else
        clear_part(&difference);
}

static guint hash_part(const void *part)
{
    return (guint)segment_fingerprint(((const SnapshotPart *)part)->segment);
}

static gboolean have_equal_bytes(const void *a, const void *b)
{
    return segment_fingerprint(((const SnapshotPart *)a)->segment) ==
           segment_fingerprint(((const SnapshotPart *)b)->segment);
}

static void compare_parts(GArray *delta, const Snapshot *before, const Snapshot *after)
{
    g_autoptr(GHashTable) unmatched = g_hash_table_new(hash_part, have_equal_bytes);
    for (size_t i = 0; before && i < before->part_count; i++) {
        const SnapshotPart *part = &before->parts[i];
        if (g_hash_table_contains(unmatched, part))
            add_difference(delta, part, NULL, -1);
        else
            g_hash_table_add(unmatched, (void *)part);
    }
    for (size_t i = 0; i < after->part_count; i++) {
        const SnapshotPart *part = &after->parts[i];
        const SnapshotPart *earlier = g_hash_table_lookup(unmatched, part);
        g_hash_table_remove(unmatched, part);
        /* Both snapshots are alive, so equal pointers mean the same bitmap of hidden stories. */
        if (earlier && earlier->hidden == part->hidden)
            continue;
        add_difference(delta, part, earlier, 1);
        if (earlier)
            add_difference(delta, earlier, part, -1);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, unmatched);
    for (void *part = NULL; g_hash_table_iter_next(&iterator, &part, NULL);)
        add_difference(delta, part, NULL, -1);
}

/* Returns the first rank from `rank` on whose identity is not below `identity`. The search gallops,
 * so intersecting a small segment with a large one costs little more than reading the small one. */
static uint32_t seek_rank(const Segment *segment, uint32_t rank, Identity identity)
{
    uint32_t stories = segment_info(segment)->stories;
    uint32_t high = rank;
    for (uint32_t step = 1;
         high < stories && identity_compare(identities_at(segment, high), identity) < 0;
         step *= 2) {
        rank = high + 1;
        high = MIN(high + step, stories);
    }
    while (rank < high) {
        uint32_t middle = rank + (high - rank) / 2;
        if (identity_compare(identities_at(segment, middle), identity) < 0)
            rank = middle + 1;
        else
            high = middle;
    }
    return rank;
}

/* If `many` holds the same version of the story at `rank` in `few`, removes it from both parts.
 * `from` is the first rank in `many` that can have its identity. */
static void cancel_story(DeltaPart *few, uint32_t rank, DeltaPart *many, uint32_t from)
{
    uint32_t story = identities_story(few->segment, rank);
    RecordVersion version = identities_version(few->segment, rank);
    for (uint32_t at = from; at < segment_info(many->segment)->stories; at++) {
        RecordVersion other = identities_version(many->segment, at);
        if (identity_compare(other.identity, version.identity) != 0)
            return;
        uint32_t twin = identities_story(many->segment, at);
        if (bitmap_get(many->among, twin) && other.content == version.content &&
            other.updated == version.updated &&
            segment_time(many->segment, twin) == segment_time(few->segment, story)) {
            bitmap_clear(few->among, story);
            bitmap_clear(many->among, twin);
            few->count--;
            many->count--;
            return;
        }
    }
}

static bool cancel_parts(DeltaPart *a, DeltaPart *b, GError **error)
{
    bool a_is_smaller = segment_info(a->segment)->stories < segment_info(b->segment)->stories;
    DeltaPart *few = a_is_smaller ? a : b;
    DeltaPart *many = a_is_smaller ? b : a;
    uint32_t stories = segment_info(few->segment)->stories;
    uint32_t at = 0;
    for (uint32_t rank = 0; rank < stories && few->count && many->count; rank++) {
        if (!bitmap_get(few->among, identities_story(few->segment, rank)))
            continue;
        at = seek_rank(many->segment, at, identities_at(few->segment, rank));
        cancel_story(few, rank, many, at);
    }
    return segment_is_intact(few->segment, error) && segment_is_intact(many->segment, error);
}

static int compare_first_times(const void *a, const void *b)
{
    int64_t first = segment_info(((const DeltaPart *)a)->segment)->first_time;
    int64_t second = segment_info(((const DeltaPart *)b)->segment)->first_time;
    return (first > second) - (first < second);
}

static bool cancel_moves(GArray *delta, GError **error)
{
    for (guint i = 0; i < delta->len; i++) {
        DeltaPart *part = &g_array_index(delta, DeltaPart, i);
        for (guint j = i + 1; j < delta->len && part->count; j++) {
            DeltaPart *later = &g_array_index(delta, DeltaPart, j);
            if (segment_info(later->segment)->first_time > segment_info(part->segment)->last_time)
                break;
            if (later->sign != part->sign && later->count && !cancel_parts(part, later, error))
                return false;
        }
    }
    for (guint i = delta->len; i-- > 0;)
        if (g_array_index(delta, DeltaPart, i).count == 0)
            g_array_remove_index(delta, i);
    return true;
}

GArray *delta_between(const Snapshot *before, const Snapshot *after, GError **error)
{
    g_autoptr(GArray) delta = g_array_new(FALSE, FALSE, sizeof(DeltaPart));
    g_array_set_clear_func(delta, clear_part);
    compare_parts(delta, before, after);
    g_array_sort(delta, compare_first_times);
    return !before || cancel_moves(delta, error) ? g_steal_pointer(&delta) : NULL;
}

DeltaPart delta_part_slice(const DeltaPart *part, size_t first, size_t end)
{
    size_t words = bitmap_words(segment_info(part->segment)->stories);
    DeltaPart slice = {part->segment, g_new0(uint64_t, words), 0, part->sign};
    for (size_t word = first / BITMAP_WORD_BITS; word < bitmap_words(end); word++) {
        slice.among[word] = part->among[word];
        slice.count += (uint32_t)__builtin_popcountll(slice.among[word]);
    }
    return slice;
}

bool delta_has_added(const GArray *delta, int64_t since, bool streamed)
{
    for (guint i = 0; i < delta->len; i++) {
        const DeltaPart *part = &g_array_index(delta, DeltaPart, i);
        size_t end = segment_info(part->segment)->stories;
        size_t story = part->sign > 0 ? segment_first_at(part->segment, since) : end;
        for (; (story = bitmap_next(part->among, story, end)) < end; story++)
            if (((story_flags(part->segment, (uint32_t)story) & RECORD_STREAMED) != 0) == streamed)
                return true;
    }
    return false;
}

uint64_t count_live_stories(const Snapshot *snapshot)
{
    const Shards *shards = snapshot_shards(snapshot);
    uint64_t stories = shards ? shards->summary.stories : 0;
    for (size_t i = 0; i < snapshot->part_count; i++)
        stories += snapshot->parts[i].live;
    return stories;
}
