#include "cluster/listing.h"

#include "base/bitmap.h"
#include "base/error.h"
#include "index/store/disk.h"
#include "index/store/envelope.h"
#include "index/store/reader.h"
#include "index/store/stand_in.h"

#include <limits.h>
#include <xxhash.h>

/* Starts one part of a reply. The file name, the segment's bytes and the bitmap of hidden stories
 * follow. The bytes and the bitmap are left out if the reader has them. */
typedef struct {
    uint64_t fingerprint;
    uint64_t hidden_key; /* 0 if nothing is hidden */
    uint32_t live;
    uint32_t name_length; /* of its file, within the shard; 0 if it has none */
    uint32_t segment_length;
    uint32_t hidden_length;
    /* What a stand-in needs to know of the segment. */
    int64_t first_time;
    int64_t last_time;
    uint32_t stories;
    uint32_t bytes;
} PartHeader;

/* Successive listings share it, so its bits are counted only once. */
typedef struct {
    size_t bytes;
    uint64_t count; /* of the bits that are set */
    uint64_t words[];
} HiddenBitmap;

struct ReceivedParts {
    Buffer parts;         /* of SnapshotPart */
    GHashTable *segments; /* by key_of */
    GHashTable *bitmaps;  /* HiddenBitmap, by hidden_key */
};

/* A segment gets a different key once it is written, so that the reader maps the file and frees the
 * copy that it was sent. */
static gpointer key_of(const PartHeader *item)
{
    return GSIZE_TO_POINTER(item->fingerprint ^ (item->name_length > 0));
}

static size_t bitmap_bytes(const Segment *segment)
{
    return bitmap_words(segment_info(segment)->stories) * sizeof(uint64_t);
}

void listing_clear(Listing *listing)
{
    g_clear_pointer(&listing->snapshot, snapshot_unref);
    *listing = (Listing){0};
}

static void append_key(gpointer key, G_GNUC_UNUSED gpointer value, gpointer request)
{
    BUFFER_PUSH(request, uint64_t, GPOINTER_TO_SIZE(key));
}

void listing_ask(const Listing *earlier, Buffer *request)
{
    if (!earlier->received)
        return;
    g_hash_table_foreach(earlier->received->segments, append_key, request);
    g_hash_table_foreach(earlier->received->bitmaps, append_key, request);
}

static void write_part(const SnapshotPart *part, const char *directory, GHashTable *known,
                       Buffer *reply)
{
    const char *path = segment_name(part->segment);
    const char *name = g_str_has_prefix(path, directory) ? path + strlen(directory) : "";
    Slice bytes = slice_of_bytes(segment_bytes(part->segment));
    PartHeader item = {
        .fingerprint = segment_fingerprint(part->segment),
        .hidden_key = part->hidden ? XXH3_64bits(part->hidden, bitmap_bytes(part->segment)) | 1 : 0,
        .live = part->live,
        .name_length = (uint32_t)strlen(name),
        .first_time = segment_info(part->segment)->first_time,
        .last_time = segment_info(part->segment)->last_time,
        .stories = segment_info(part->segment)->stories,
        .bytes = (uint32_t)bytes.length,
    };
    if (!*name && !g_hash_table_contains(known, key_of(&item)))
        item.segment_length = (uint32_t)bytes.length;
    if (part->hidden && !g_hash_table_contains(known, GSIZE_TO_POINTER(item.hidden_key)))
        item.hidden_length = (uint32_t)bitmap_bytes(part->segment);
    buffer_append(reply, &item, sizeof item);
    buffer_append(reply, name, item.name_length);
    buffer_append(reply, bytes.data, item.segment_length);
    buffer_append(reply, part->hidden, item.hidden_length);
}

void listing_write(const Snapshot *snapshot, const char *directory, Slice request, Buffer *reply)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (uint64_t key; slice_take_copy(&request, &key, sizeof key);)
        g_hash_table_add(known, GSIZE_TO_POINTER(key));
    for (size_t i = 0; i < snapshot->part_count; i++)
        write_part(&snapshot->parts[i], directory, known, reply);
}

static ReceivedParts *received_parts_new(void)
{
    ReceivedParts *received = g_new0(ReceivedParts, 1);
    received->segments = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)segment_unref);
    received->bitmaps = g_hash_table_new_full(NULL, NULL, NULL, g_atomic_rc_box_release);
    return received;
}

static void received_parts_free(ReceivedParts *received)
{
    buffer_clear(&received->parts);
    g_hash_table_unref(received->segments);
    g_hash_table_unref(received->bitmaps);
    g_free(received);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReceivedParts, received_parts_free)

static bool refuse(GError **error)
{
    return FAIL(error, ERROR_FAILED, "its reply is malformed; do all nodes run one version?");
}

static Segment *open_sent(Slice sent, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new(sent.data, sent.length);
    return segment_open(bytes, "a segment from another node", error);
}

/* `stand_in` is what the earlier listing had for the file, or NULL. */
static Segment *map_named(Listing *listing, const char *directory, Slice name,
                          const PartHeader *item, Segment *stand_in, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s%.*s", directory, (int)name.length, name.data);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Segment) segment = store_map_segment(path, &cause);
    if (segment && segment_fingerprint(segment) == item->fingerprint)
        return g_steal_pointer(&segment);
    if (stand_in)
        return segment_ref(stand_in);
    if (segment)
        report_damage(path, "it is not the segment that its owner has", &cause);
    if (!listing->lacked_file) {
        listing->lacked_file = true;
        g_set_error_literal(error, TIDINGS_ERROR, ERROR_UNAVAILABLE, cause->message);
        return NULL;
    }
    SegmentSummary summary = {
        .file.month = layout_month_of(item->first_time),
        .bytes = item->bytes,
        .fingerprint = item->fingerprint,
        .first_time = item->first_time,
        .last_time = item->last_time,
        .stories = item->stories,
    };
    return stand_in_new(path, &summary, cause, error);
}

static HiddenBitmap *bitmap_new(Slice sent)
{
    HiddenBitmap *bitmap = g_atomic_rc_box_alloc0(sizeof *bitmap + sent.length);
    bitmap->bytes = sent.length;
    memcpy(bitmap->words, sent.data, sent.length);
    for (size_t i = 0; i < sent.length / sizeof *bitmap->words; i++)
        bitmap->count += (uint64_t)__builtin_popcountll(bitmap->words[i]);
    return bitmap;
}

/* Returns the part's bitmap, which `received` owns. */
static const HiddenBitmap *keep_bitmap(ReceivedParts *received, const ReceivedParts *earlier,
                                       const PartHeader *item, Slice sent)
{
    gpointer key = GSIZE_TO_POINTER(item->hidden_key);
    HiddenBitmap *bitmap = g_hash_table_lookup(received->bitmaps, key);
    if (!bitmap) {
        bitmap = earlier ? g_hash_table_lookup(earlier->bitmaps, key) : NULL;
        bitmap = bitmap ? g_atomic_rc_box_acquire(bitmap) : bitmap_new(sent);
        g_hash_table_insert(received->bitmaps, key, bitmap);
    }
    return bitmap;
}

/* Whether every story of the segment is either live or in `hidden`, which may be NULL. */
static bool counts_agree(const Segment *segment, uint32_t live, const HiddenBitmap *hidden)
{
    uint32_t stories = segment_info(segment)->stories;
    if (!hidden)
        return live == stories;
    size_t bits = hidden->bytes * CHAR_BIT;
    return hidden->bytes == bitmap_bytes(segment) && live + hidden->count == stories &&
           bitmap_next(hidden->words, stories, bits) == bits;
}

static bool stays_within_shard(Slice name)
{
    return !memchr(name.data, '\0', name.length) && !memmem(name.data, name.length, "..", 2);
}

static bool read_part(ReceivedParts *received, Listing *listing, const char *directory, Slice *rest,
                      GError **error)
{
    const ReceivedParts *earlier = listing->received;
    PartHeader item;
    Slice name;
    Slice bytes;
    Slice hidden;
    if (!slice_take_copy(rest, &item, sizeof item) || !slice_take(rest, item.name_length, &name) ||
        !slice_take(rest, item.segment_length, &bytes) ||
        !slice_take(rest, item.hidden_length, &hidden) || !stays_within_shard(name))
        return refuse(error);
    Segment *segment = g_hash_table_lookup(received->segments, key_of(&item));
    if (!segment) {
        segment = earlier ? g_hash_table_lookup(earlier->segments, key_of(&item)) : NULL;
        if (segment && !segment_is_stand_in(segment))
            segment_ref(segment);
        else if (name.length)
            segment = map_named(listing, directory, name, &item, segment, error);
        else
            segment = open_sent(bytes, error);
        if (!segment)
            return false;
        g_hash_table_insert(received->segments, key_of(&item), segment);
    }
    if (segment_fingerprint(segment) != item.fingerprint)
        return FAIL(error, ERROR_DAMAGED, "%s is not the segment that its owner has",
                    segment_name(segment));
    const HiddenBitmap *bitmap =
        item.hidden_key ? keep_bitmap(received, earlier, &item, hidden) : NULL;
    SnapshotPart *part = buffer_append_zeros(&received->parts, sizeof *part);
    part->segment = segment;
    part->hidden = bitmap ? bitmap->words : NULL;
    part->live = item.live;
    return counts_agree(segment, item.live, bitmap) || refuse(error);
}

static bool have_same_parts(const ReceivedParts *a, const ReceivedParts *b)
{
    return slice_equal((Slice){a->parts.data, a->parts.length},
                       (Slice){b->parts.data, b->parts.length});
}

bool listing_read(Listing *listing, const char *directory, Slice reply, GError **error)
{
    g_autoptr(ReceivedParts) received = received_parts_new();
    while (reply.length) {
        if (!read_part(received, listing, directory, &reply, error))
            return false;
    }
    if (!listing->received || !have_same_parts(listing->received, received)) {
        listing_clear(listing);
        listing->snapshot = snapshot_new(BUFFER_ITEMS(&received->parts, SnapshotPart),
                                         BUFFER_COUNT(&received->parts, SnapshotPart), received,
                                         (GDestroyNotify)received_parts_free);
        listing->received = g_steal_pointer(&received);
    }
    listing->lacked_file = false;
    return true;
}
