/* Locks are taken in this order: a cache's file_lock, the registry's lock, a cache's lock. */
#include "index/store/tone_cache.h"

#include "base/threads.h"
#include "index/store/disk.h"
#include "index/store/limits.h"
#include "index/store/tone_file.h"

#include <stdatomic.h>

enum {
    /* Scoring a sentence takes about as long as reading or writing this much of a file. */
    BYTES_PER_SENTENCE = 2048,
    /* It also takes as long as finding a query's tone in this many stories from cached scores. */
    TONES_PER_SENTENCE = 16,
    /* About half a second's work. */
    CHECKPOINT_SENTENCES = 100000,
    /* What an empty cache counts as, so that a process cannot collect them without end. */
    EMPTY_CACHE_BYTES = 512,
    /* A segment's mentions are forgotten when they exceed one for each story, one for this many
     * words, and MENTIONS_ALWAYS_KEPT. No single query has that many in ordinary text. */
    WORDS_PER_MENTION = 8,
    MENTIONS_ALWAYS_KEPT = 4096,
};

/* How often a cache that lacks scores looks whether another process has replaced its file. */
#define LOOK_INTERVAL G_TIME_SPAN_SECOND

/* An unused cache is freed after this long, since its segment has probably been replaced. */
#define IDLE_TIME (10 * G_TIME_SPAN_MINUTE)

struct ToneCache {
    ToneTableKey key;
    size_t mention_limit;

    /* Guarded by the registry's lock. */
    size_t references; /* the registry has one while it lists the cache */
    int64_t opened_at;
    GList link; /* in the registry's `by_use` */

    /* Held while the file is read or written. Guards known_stamp, seen and looked_at. */
    pthread_mutex_t file_lock;
    uint64_t known_stamp; /* of the file whose scores the table has; 0 for none */
    DiskStatus seen;      /* the file as it was at looked_at */
    int64_t looked_at;

    /* Guards path, table, counted_bytes and unsaved. */
    pthread_mutex_t lock;
    char *path; /* of the segment; NULL while that is only in memory */
    ToneTable table;
    size_t counted_bytes; /* its share of total_bytes */
    size_t unsaved;       /* sentences that were scored since the last save */

    /* Whether the table has any mention. Threads that find none need not contend for the lock. */
    atomic_bool has_mentions;
};

static struct {
    pthread_mutex_t lock;
    GHashTable *by_fingerprint;
    GQueue by_use; /* the least recently opened first */
} registry = {.lock = PTHREAD_MUTEX_INITIALIZER};

static atomic_size_t total_bytes;

size_t tone_cache_memory_limit = LIMIT_TONE_CACHE_BYTES;

/* The caller holds the cache's lock. */
static void note_change(ToneCache *cache, size_t sentences)
{
    size_t bytes = EMPTY_CACHE_BYTES + tone_table_bytes(&cache->table);
    atomic_fetch_add(&total_bytes, bytes - cache->counted_bytes);
    cache->counted_bytes = bytes;
    cache->unsaved += sentences;
    atomic_store_explicit(&cache->has_mentions, cache->table.mention_count > 0,
                          memory_order_relaxed);
}

/* The caller holds the registry's lock, as for unlist, find_listed and list_new. */
static void release(ToneCache *cache)
{
    if (--cache->references > 0)
        return;
    atomic_fetch_sub(&total_bytes, cache->counted_bytes);
    tone_table_clear(&cache->table);
    pthread_mutex_destroy(&cache->lock);
    pthread_mutex_destroy(&cache->file_lock);
    g_free(cache->path);
    g_free(cache);
}

static void unlist(ToneCache *cache)
{
    g_hash_table_remove(registry.by_fingerprint, &cache->key.fingerprint);
    g_queue_unlink(&registry.by_use, &cache->link);
    release(cache);
}

static ToneCache *find_listed(const Segment *segment)
{
    if (!registry.by_fingerprint)
        registry.by_fingerprint = g_hash_table_new(g_int64_hash, g_int64_equal);
    return g_hash_table_lookup(registry.by_fingerprint, &(uint64_t){segment_fingerprint(segment)});
}

static ToneCache *list_new(const Segment *segment, uint64_t model)
{
    const SegmentInfo *info = segment_info(segment);
    ToneCache *cache = g_new(ToneCache, 1);
    *cache = (ToneCache){
        .key = {segment_fingerprint(segment), model},
        .mention_limit = MENTIONS_ALWAYS_KEPT + info->stories + info->words / WORDS_PER_MENTION,
        .references = 1,
        .link.data = cache,
        .file_lock = PTHREAD_MUTEX_INITIALIZER,
        /* The threads of a query take it very often and briefly, so they spin for it. */
        .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
        .table.story_count = info->stories,
    };
    note_change(cache, 0);
    g_hash_table_insert(registry.by_fingerprint, &cache->key.fingerprint, cache);
    g_queue_push_tail_link(&registry.by_use, &cache->link);
    return cache;
}

void tone_cache_unref(ToneCache *cache)
{
    LOCK_GUARD(&registry.lock);
    release(cache);
}

/* A new reference to the segment's cache, whatever its model, or NULL if it has none. */
static ToneCache *find_cache(const Segment *segment)
{
    LOCK_GUARD(&registry.lock);
    ToneCache *cache = find_listed(segment);
    if (cache)
        cache->references++;
    return cache;
}

/* Returns a copy of the path, or NULL. Adds the unsaved sentences to `sentences`. */
static char *copy_path(ToneCache *cache, size_t *sentences)
{
    LOCK_GUARD(&cache->lock);
    *sentences += cache->unsaved;
    return g_strdup(cache->path);
}

static void set_path(ToneCache *cache, const char *name)
{
    g_autofree char *file = tone_file_path(name);
    LOCK_GUARD(&cache->lock);
    if (file && g_strcmp0(cache->path, name) != 0) {
        g_free(cache->path);
        cache->path = g_strdup(name);
    }
}

/* The caller holds file_lock, as for read_file. */
static void look_at_file(ToneCache *cache, const char *segment_path)
{
    g_autofree char *path = tone_file_path(segment_path);
    cache->seen = disk_status(path);
    cache->looked_at = g_get_monotonic_time();
}

/* Adds the scores of the file that was last seen, unless the table has them, or reading them would
 * take longer than scoring that many sentences. */
static bool read_file(ToneCache *cache, const char *segment_path, size_t sentences)
{
    if (!cache->seen.stamp || cache->seen.stamp == cache->known_stamp ||
        cache->seen.size / BYTES_PER_SENTENCE > sentences)
        return false;
    cache->known_stamp = cache->seen.stamp;
    g_auto(ToneTable) saved = {.story_count = cache->table.story_count};
    ToneTableKey key;
    if (!tone_file_read(segment_path, &saved, &key) || memcmp(&key, &cache->key, sizeof key) != 0)
        return false;
    LOCK_GUARD(&cache->lock);
    ToneTable *table = &cache->table;
    if (saved.mention_count + table->mention_count > 2 * cache->mention_limit)
        tone_table_forget_mentions(&saved);
    tone_table_add_all(&saved, table, NULL);
    tone_table_clear(table);
    table->stories = g_steal_pointer(&saved.stories);
    table->blocks = g_steal_pointer(&saved.blocks);
    table->mention_count = saved.mention_count;
    note_change(cache, 0);
    return true;
}

bool tone_cache_load(ToneCache *cache, size_t sentences)
{
    g_autofree char *path = copy_path(cache, &sentences);
    if (!path)
        return false;
    LOCK_GUARD(&cache->file_lock);
    if (!cache->looked_at || g_get_monotonic_time() - cache->looked_at >= LOOK_INTERVAL)
        look_at_file(cache, path);
    return read_file(cache, path, sentences);
}

/* Saves the cache if at least `least` sentences are unsaved, and they would take longer to score
 * again than the file takes to write. What other processes have saved is kept. */
static void save(ToneCache *cache, size_t least)
{
    size_t unsaved = 0;
    g_autofree char *path = copy_path(cache, &unsaved);
    if (!path || unsaved < least)
        return;
    LOCK_GUARD(&cache->file_lock);
    look_at_file(cache, path);
    if (cache->seen.size / BYTES_PER_SENTENCE > unsaved)
        return;
    read_file(cache, path, unsaved);
    pthread_mutex_lock(&cache->lock);
    bool is_worth_it = tone_table_bytes(&cache->table) / BYTES_PER_SENTENCE <= unsaved;
    g_autoptr(GBytes) contents = is_worth_it ? tone_table_encode(&cache->table, cache->key) : NULL;
    /* A write that fails is tried again only when more has been scored. */
    cache->unsaved = is_worth_it ? 0 : cache->unsaved;
    pthread_mutex_unlock(&cache->lock);
    if (contents && tone_file_write(path, contents)) {
        look_at_file(cache, path);
        cache->known_stamp = cache->seen.stamp;
    }
}

void tone_cache_checkpoint(ToneCache *cache)
{
    save(cache, CHECKPOINT_SENTENCES);
}

/* Unlists the least recently opened cache that nobody uses, if memory is short or it was opened
 * before `idle_before`. Returns a reference to it, or NULL. */
static ToneCache *take_surplus(int64_t idle_before)
{
    LOCK_GUARD(&registry.lock);
    for (const GList *link = registry.by_use.head; link; link = link->next) {
        ToneCache *cache = link->data;
        if (total_bytes <= tone_cache_memory_limit && cache->opened_at >= idle_before)
            return NULL;
        if (cache->references == 1) {
            cache->references++;
            unlist(cache);
            return cache;
        }
    }
    return NULL;
}

static void free_surplus(int64_t idle_before)
{
    for (ToneCache *cache; (cache = take_surplus(idle_before)); tone_cache_unref(cache))
        save(cache, 1);
}

ToneCache *tone_cache_open(const Segment *segment, const char *name, uint64_t model)
{
    pthread_mutex_lock(&registry.lock);
    ToneCache *cache = find_listed(segment);
    if (cache && cache->key.model != model)
        g_clear_pointer(&cache, unlist);
    cache = cache ?: list_new(segment, model);
    cache->references++;
    cache->opened_at = g_get_monotonic_time();
    g_queue_unlink(&registry.by_use, &cache->link);
    g_queue_push_tail_link(&registry.by_use, &cache->link);
    pthread_mutex_unlock(&registry.lock);
    set_path(cache, name);
    if (total_bytes > tone_cache_memory_limit)
        free_surplus(INT64_MIN);
    return cache;
}

void tone_caches_save(void)
{
    g_autoptr(GPtrArray) caches = g_ptr_array_new_with_free_func((GDestroyNotify)tone_cache_unref);
    free_surplus(g_get_monotonic_time() - IDLE_TIME);
    pthread_mutex_lock(&registry.lock);
    for (const GList *link = registry.by_use.head; link; link = link->next) {
        ((ToneCache *)link->data)->references++;
        g_ptr_array_add(caches, link->data);
    }
    pthread_mutex_unlock(&registry.lock);
    for (guint i = 0; i < caches->len; i++)
        save(caches->pdata[i], 1);
}

void tone_caches_forget(void)
{
    LOCK_GUARD(&registry.lock);
    while (registry.by_use.head)
        unlist(registry.by_use.head->data);
}

bool tone_cache_find_story(ToneCache *cache, uint32_t story, StoryScore *score)
{
    LOCK_GUARD(&cache->lock);
    return tone_table_find_story(&cache->table, story, score);
}

void tone_cache_add_story(ToneCache *cache, uint32_t story, StoryScore score, size_t sentences)
{
    LOCK_GUARD(&cache->lock);
    tone_table_add_story(&cache->table, story, score);
    note_change(cache, MAX(sentences, 1));
}

bool tone_cache_find_mention(ToneCache *cache, uint32_t story, uint64_t key, int *score)
{
    if (!cache->has_mentions)
        return false;
    LOCK_GUARD(&cache->lock);
    return tone_table_find_mention(&cache->table, story, key, score);
}

void tone_cache_add_mention(ToneCache *cache, uint32_t story, uint64_t key, int score)
{
    LOCK_GUARD(&cache->lock);
    if (cache->table.mention_count >= cache->mention_limit)
        tone_table_forget_mentions(&cache->table);
    tone_table_add_mention(&cache->table, story, key, score);
    note_change(cache, 1);
}

size_t tone_cache_find_tones(ToneCache *cache, uint64_t key, const uint32_t *stories, size_t count,
                             int8_t *tones, uint32_t *missing)
{
    LOCK_GUARD(&cache->lock);
    size_t missing_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        int tone = 0;
        if (tone_table_find_mention(&cache->table, stories[i], key, &tone))
            tones[i] = (int8_t)tone;
        else
            missing[missing_count++] = i;
    }
    return missing_count;
}

/* These are quick to work out again, so they never displace the scores of sentences. */
void tone_cache_add_tones(ToneCache *cache, uint64_t key, const uint32_t *stories, size_t count,
                          const int8_t *tones)
{
    LOCK_GUARD(&cache->lock);
    if (cache->table.mention_count + count > cache->mention_limit / 2)
        return;
    for (size_t i = 0; i < count; i++)
        tone_table_add_mention(&cache->table, stories[i], key, tones[i]);
    note_change(cache, count / TONES_PER_SENTENCE);
}

void tone_cache_note_written(const Segment *segment)
{
    g_autoptr(ToneCache) cache = find_cache(segment);
    if (!cache)
        return;
    set_path(cache, segment_name(segment));
    save(cache, 1);
}

/* Finds the model of the segment's cache, in memory or else in its file. Returns 0 if it has
 * none. */
static uint64_t model_of(const Segment *segment, const char *name)
{
    g_autoptr(ToneCache) cache = find_cache(segment);
    if (cache)
        return cache->key.model;
    g_auto(ToneTable) table = {.story_count = segment_info(segment)->stories};
    ToneTableKey key = {0};
    return tone_file_read(name, &table, &key) ? key.model : 0;
}

static ToneCache *open_whole(const Segment *segment, const char *name, uint64_t model)
{
    ToneCache *cache = tone_cache_open(segment, name, model);
    tone_cache_load(cache, UINT32_MAX);
    return cache;
}

/* Makes the next save write the whole table. The caller holds the cache's lock. */
static void note_carried(ToneCache *cache)
{
    size_t bytes = tone_table_bytes(&cache->table);
    note_change(cache, bytes ? bytes / BYTES_PER_SENTENCE + 1 : 0);
}

/* A new array that gives the number in `merged` of each story of an input. */
static uint32_t *numbers_after_merge(const SealedSegment *merged, size_t input, uint32_t stories)
{
    uint32_t *numbers = g_new(uint32_t, stories);
    for (uint32_t story = 0; story < stories; story++)
        numbers[story] = TONE_TABLE_DROPPED;
    for (uint32_t story = 0; story < segment_info(merged->segment)->stories; story++)
        if (merged->arrivals[story] >> MERGE_INPUT_SHIFT == input)
            numbers[(uint32_t)merged->arrivals[story]] = story;
    return numbers;
}

void tone_cache_carry(const MergeInput *inputs, size_t count, const SealedSegment *merged)
{
    /* The inputs' models differ only just after a change, and then any choice is harmless. */
    uint64_t model = 0;
    for (size_t i = count; !model && i-- > 0;)
        model = model_of(inputs[i].segment, segment_name(inputs[i].segment));
    if (!model)
        return;
    g_auto(ToneTable) all = {.story_count = segment_info(merged->segment)->stories};
    for (size_t i = 0; i < count; i++) {
        const Segment *input = inputs[i].segment;
        g_autoptr(ToneCache) cache = open_whole(input, segment_name(input), model);
        g_autofree uint32_t *numbers = numbers_after_merge(merged, i, segment_info(input)->stories);
        LOCK_GUARD(&cache->lock);
        tone_table_add_all(&all, &cache->table, numbers);
    }
    g_autoptr(ToneCache) cache =
        tone_cache_open(merged->segment, segment_name(merged->segment), model);
    LOCK_GUARD(&cache->lock);
    tone_table_add_all(&cache->table, &all, NULL);
    note_carried(cache);
}

void tone_cache_carry_rebuilt(const Segment *outdated, const Segment *rebuilt)
{
    uint64_t model = model_of(rebuilt, segment_name(outdated));
    if (!model)
        return;
    g_autoptr(ToneCache) cache = open_whole(rebuilt, segment_name(outdated), model);
    LOCK_GUARD(&cache->lock);
    note_carried(cache);
}
