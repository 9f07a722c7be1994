/* Selecting may take long, so it is done on a catalog while ingest and merges go on. Only the
 * segments that have appeared since then are selected under the lock. */
#include "index/store/remove.h"

#include "base/bitmap.h"
#include "index/segment/identities.h"
#include "index/store/store_internal.h"

enum {
    UNLOCKED_PASSES = 2 /* the second catches up with the merges that ended during the first */
};

typedef struct {
    const Removal *removal;
    GHashTable *selected; /* a bitmap of stories, by the fingerprint of their segment */
} Selector;

static const uint64_t *selected_in(const Selector *selector, const Part *part, GError **error)
{
    gpointer key = GSIZE_TO_POINTER(segment_fingerprint(part->segment));
    uint64_t *stories = g_hash_table_lookup(selector->selected, key);
    if (stories)
        return stories;
    stories = g_new0(uint64_t, bitmap_words(part_stories(part)));
    g_hash_table_insert(selector->selected, key, stories);
    const Removal *removal = selector->removal;
    return removal->select(removal->context, part->segment, stories, error) ? stories : NULL;
}

static bool select_ahead(Store *store, const Selector *selector, GError **error)
{
    g_autoptr(Catalog) catalog = store_catalog(store);
    for (size_t i = 0; i < catalog->parts->len; i++) {
        if (!selected_in(selector, parts_at(catalog->parts, i), error))
            return false;
    }
    return true;
}

static uint64_t drop_stories(Part *part, const uint64_t *selected)
{
    uint32_t end = part_stories(part);
    uint64_t dropped = 0;
    for (size_t story = 0; (story = bitmap_next(selected, story, end)) < end; story++) {
        if (deletions_hidden(part->deletions, (uint32_t)story))
            continue;
        deletions_drop(&part->deletions, end, (uint32_t)story);
        dropped++;
    }
    return dropped;
}

/* Returns how many of them were withdrawals. */
static uint64_t drop_tombstones(Part *part, TimeRange range)
{
    uint32_t end = segment_first_at(part->segment, range.to);
    uint64_t dropped = 0;
    for (uint32_t story = segment_first_at(part->segment, range.from); story < end; story++) {
        if (!deletions_hidden(part->deletions, story) || deletions_dropped(part->deletions, story))
            continue;
        deletions_drop(&part->deletions, part_stories(part), story);
        dropped += !(story_flags(part->segment, story) & RECORD_SUPERSEDED);
    }
    return dropped;
}

static bool publish_removal(Store *store, const Selector *selector, RemovalReport *report,
                            GError **error)
{
    LOCK_GUARD(&store->editing);
    g_autoptr(GArray) parts = parts_copy(store->catalog->parts);
    for (size_t i = 0; i < parts->len; i++) {
        Part *part = parts_at(parts, i);
        const uint64_t *selected = selected_in(selector, part, error);
        if (!selected)
            return false;
        report->stories += drop_stories(part, selected);
        if (selector->removal->withdrawals)
            report->withdrawals += drop_tombstones(part, selector->removal->range);
    }
    if (report->stories == 0 && report->withdrawals == 0)
        return true;
    /* The positions go first, so that no manifest has them without the stories that they cover. */
    pthread_mutex_lock(&store->lock);
    positions_forget_archives(store->positions);
    pthread_mutex_unlock(&store->lock);
    store_publish(store, g_steal_pointer(&parts), &(StoreRound){0});
    return true;
}

bool store_remove_stories(Store *store, const Removal *removal, RemovalReport *report,
                          GError **error)
{
    *report = (RemovalReport){0};
    g_autoptr(GHashTable) selected = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Selector selector = {removal, selected};
    for (int pass = 0; pass < UNLOCKED_PASSES; pass++) {
        if (!select_ahead(store, &selector, error))
            return false;
    }
    return publish_removal(store, &selector, report, error) && store_commit(store, error);
}
