#include "index/store/tone_table.h"

#include <xxhash.h>

/* The last byte is the version. It changes with the layout, with the meaning of a mention's key,
 * and with the way in which sentences make up a story's score. */
#define FILE_MAGIC "TDTONES\x01"

/* A story's entry holds a sentence's number, STORY_KNOWN and a score, from the high bits down. A
 * mention's entry holds the story's place in its block, the key's high bits and a score. */
enum {
    SCORE_BITS = 8,
    STORY_KNOWN = 1 << SCORE_BITS,
    SENTENCE_SHIFT = SCORE_BITS + 1,
    BLOCK_BITS = 6,
    BLOCK_STORIES = 1 << BLOCK_BITS,
    PLACE_SHIFT = 64 - BLOCK_BITS,
    HALF_BITS = 32,
    FIRST_STEP = 8, /* the entries of a cache line */
};

#define KEY_MASK (UINT64_MAX >> BLOCK_BITS & ~(uint64_t)UINT8_MAX)

typedef struct {
    char magic[sizeof FILE_MAGIC - 1];
    uint64_t checksum; /* of everything after it */
    ToneTableKey key;
    uint32_t story_entries; /* 0, or the number of stories */
    uint32_t block_count;   /* 0, or the number of blocks */
} FileHeader;

static int score_in(uint64_t entry)
{
    return (int8_t)entry;
}

static uint32_t block_count(const ToneTable *table)
{
    return (table->story_count + BLOCK_STORIES - 1) / BLOCK_STORIES;
}

void tone_table_forget_mentions(ToneTable *table)
{
    for (uint32_t i = 0; table->blocks && i < block_count(table); i++)
        g_clear_pointer(&table->blocks[i], g_array_unref);
    g_clear_pointer(&table->blocks, g_free);
    table->mention_count = 0;
}

void tone_table_clear(ToneTable *table)
{
    g_clear_pointer(&table->stories, g_free);
    tone_table_forget_mentions(table);
}

size_t tone_table_bytes(const ToneTable *table)
{
    return (table->stories ? table->story_count * sizeof *table->stories : 0) +
           (table->blocks ? block_count(table) * sizeof(GArray *) : 0) +
           table->mention_count * sizeof(uint64_t);
}

bool tone_table_find_story(const ToneTable *table, uint32_t story, StoryScore *score)
{
    uint32_t entry = table->stories ? table->stories[story] : 0;
    *score = (StoryScore){score_in(entry), entry >> SENTENCE_SHIFT};
    return entry & STORY_KNOWN;
}

void tone_table_add_story(ToneTable *table, uint32_t story, StoryScore score)
{
    if (!table->stories)
        table->stories = g_new0(uint32_t, table->story_count);
    table->stories[story] = score.sentence << SENTENCE_SHIFT | STORY_KNOWN | (uint8_t)score.tone;
}

static uint64_t entry_without_score(uint32_t story, uint64_t key)
{
    return (uint64_t)(story % BLOCK_STORIES) << PLACE_SHIFT | (key & KEY_MASK);
}

/* Sets `index` to where the entry is, or belongs. Entries are spread about evenly, so the search
 * widens from where its value suggests, and touches few cache lines. */
static bool find_entry(const GArray *block, uint64_t wanted, guint *index)
{
    const uint64_t *entries = (const uint64_t *)(const void *)block->data;
    guint low = (guint)((wanted >> HALF_BITS) * block->len >> HALF_BITS);
    guint high = low;
    for (guint step = FIRST_STEP; low > 0 && entries[low - 1] >= wanted; step *= 2)
        low -= MIN(step, low);
    for (guint step = FIRST_STEP; high < block->len && entries[high] < wanted; step *= 2)
        high += MIN(step, block->len - high);
    for (guint left = high - low; left > 1; left -= left / 2)
        low += entries[low + left / 2] < wanted ? left / 2 : 0;
    low += low < block->len && entries[low] < wanted;
    *index = low;
    return low < block->len && g_array_index(block, uint64_t, low) - wanted <= UINT8_MAX;
}

bool tone_table_find_mention(const ToneTable *table, uint32_t story, uint64_t key, int *score)
{
    const GArray *block = table->blocks ? table->blocks[story / BLOCK_STORIES] : NULL;
    guint index = 0;
    if (!block || !find_entry(block, entry_without_score(story, key), &index))
        return false;
    *score = score_in(g_array_index(block, uint64_t, index));
    return true;
}

static GArray *open_block(ToneTable *table, uint32_t number)
{
    if (!table->blocks)
        table->blocks = g_new0(GArray *, block_count(table));
    if (!table->blocks[number])
        table->blocks[number] = g_array_new(false, false, sizeof(uint64_t));
    return table->blocks[number];
}

void tone_table_add_mention(ToneTable *table, uint32_t story, uint64_t key, int score)
{
    GArray *block = open_block(table, story / BLOCK_STORIES);
    uint64_t entry = entry_without_score(story, key);
    guint index = 0;
    if (find_entry(block, entry, &index))
        return;
    entry |= (uint8_t)score;
    g_array_insert_val(block, index, entry);
    table->mention_count++;
}

static void add_block(ToneTable *table, const ToneTable *other, uint32_t number,
                      const uint32_t *numbers)
{
    const GArray *block = other->blocks[number];
    for (guint i = 0; block && i < block->len; i++) {
        uint64_t entry = g_array_index(block, uint64_t, i);
        uint32_t story = number * BLOCK_STORIES + (uint32_t)(entry >> PLACE_SHIFT);
        if (story < other->story_count && (!numbers || numbers[story] != TONE_TABLE_DROPPED))
            tone_table_add_mention(table, numbers ? numbers[story] : story, entry, score_in(entry));
    }
}

void tone_table_add_all(ToneTable *table, const ToneTable *other, const uint32_t *numbers)
{
    for (uint32_t story = 0; other->stories && story < other->story_count; story++) {
        uint32_t number = numbers ? numbers[story] : story;
        StoryScore score;
        if (number != TONE_TABLE_DROPPED && tone_table_find_story(other, story, &score))
            tone_table_add_story(table, number, score);
    }
    for (uint32_t i = 0; other->blocks && i < block_count(other); i++)
        add_block(table, other, i, numbers);
}

static uint64_t checksum_of(Slice file)
{
    size_t skipped = offsetof(FileHeader, key);
    return XXH3_64bits(file.data + skipped, file.length - skipped);
}

GBytes *tone_table_encode(const ToneTable *table, ToneTableKey key)
{
    FileHeader header = {.key = key,
                         .story_entries = table->stories ? table->story_count : 0,
                         .block_count = table->blocks ? block_count(table) : 0};
    memcpy(header.magic, FILE_MAGIC, sizeof header.magic);
    Buffer file = {0};
    buffer_reserve(&file, sizeof header + tone_table_bytes(table));
    buffer_append(&file, &header, sizeof header);
    buffer_append(&file, table->stories, header.story_entries * sizeof *table->stories);
    for (uint32_t i = 0; i < header.block_count; i++) {
        const GArray *block = table->blocks[i];
        BUFFER_PUSH(&file, uint32_t, block ? block->len : 0);
        if (block)
            buffer_append(&file, block->data, block->len * sizeof(uint64_t));
    }
    BUFFER_ITEMS(&file, FileHeader)->checksum = checksum_of((Slice){file.data, file.length});
    return buffer_to_bytes(&file);
}

static bool decode_block(ToneTable *table, uint32_t number, Slice *rest)
{
    uint32_t count = 0;
    Slice bytes;
    if (!slice_take(rest, sizeof count, &bytes))
        return false;
    memcpy(&count, bytes.data, sizeof count);
    if (!slice_take(rest, count * sizeof(uint64_t), &bytes))
        return false;
    if (count)
        g_array_append_vals(open_block(table, number), bytes.data, count);
    table->mention_count += count;
    return true;
}

bool tone_table_decode(ToneTable *table, Slice file, ToneTableKey *key)
{
    FileHeader header;
    Slice rest = file;
    Slice bytes;
    if (!slice_take(&rest, sizeof header, &bytes))
        return false;
    memcpy(&header, bytes.data, sizeof header);
    if (memcmp(header.magic, FILE_MAGIC, sizeof header.magic) != 0 ||
        header.checksum != checksum_of(file) ||
        (header.story_entries && header.story_entries != table->story_count) ||
        (header.block_count && header.block_count != block_count(table)) ||
        !slice_take(&rest, header.story_entries * sizeof *table->stories, &bytes))
        return false;
    *key = header.key;
    table->stories = g_memdup2(bytes.data, bytes.length);
    for (uint32_t i = 0; i < header.block_count; i++) {
        if (!decode_block(table, i, &rest)) {
            tone_table_clear(table);
            return false;
        }
    }
    return true;
}
