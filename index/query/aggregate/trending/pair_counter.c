#include "index/query/aggregate/trending/pair_counter.h"

#include "index/query/limits.h"
#include "index/query/parallel.h"

enum {
    /* With more shards than threads, a thread nearly always finds one that is free. */
    SHARDS_PER_THREAD = 2,
    SHARDS_MAX = 32,
    MOVED_AT_ONCE = 1024,
};

typedef struct {
    PairCounts counts;
    LastUse last;
} PairUsage;

typedef struct {
    pthread_mutex_t lock; /* Guards pairs and stories. */
    CountTable pairs;     /* from a pair_key to its PairUsage */
    uint64_t stories;     /* how many have been counted, which numbers them from 1 */
} PairShard;

struct PairCounter {
    atomic_size_t pairs; /* in all shards */
    unsigned shard_count;
    PairShard shards[];
};

/* The pairs of a slice that belong to one shard, in the order of the text. */
typedef struct {
    uint64_t *keys;
    LastUse *uses; /* whose stories are numbered within the slice */
    size_t count;
} ShardUses;

PairCounter *pair_counter_new(QueryContext *context)
{
    unsigned threads = parallel_width(context);
    unsigned count = threads > 1 ? MIN(SHARDS_PER_THREAD * threads, SHARDS_MAX) : 1;
    PairCounter *counter = g_malloc0(sizeof *counter + count * sizeof(PairShard));
    counter->shard_count = count;
    for (unsigned i = 0; i < count; i++) {
        pthread_mutex_init(&counter->shards[i].lock, NULL);
        count_table_init(&counter->shards[i].pairs, sizeof(PairUsage));
    }
    return counter;
}

/* Multiplying by an odd number with well-mixed bits spreads neighbouring ordinals evenly. */
static unsigned shard_of(uint64_t key, unsigned shard_count)
{
    uint64_t mixed = key * UINT64_C(0x9e3779b97f4a7c15) >> PAIR_ORDINAL_BITS;
    return (unsigned)(mixed * shard_count >> PAIR_ORDINAL_BITS);
}

static void share_out(UseLists *lists, unsigned shard_count, ShardUses *shares)
{
    const uint64_t *keys = lists->pairs;
    size_t counts[SHARDS_MAX] = {0};
    for (size_t i = 0; i < lists->pair_count; i++)
        counts[shard_of(keys[i], shard_count)]++;
    for (unsigned i = 0; i < shard_count; i++)
        shares[i] = (ShardUses){ARENA_ARRAY(&lists->arena, uint64_t, counts[i]),
                                ARENA_ARRAY(&lists->arena, LastUse, counts[i]), 0};
    for (size_t run = 0, i = 0; run < lists->run_count; run++) {
        LastUse use = sentence_run_use(&lists->runs[run]);
        for (size_t end = lists->runs[run].pairs_end; i < end; i++) {
            ShardUses *share = &shares[shard_of(keys[i], shard_count)];
            size_t place = share->count++;
            share->keys[place] = keys[i];
            share->uses[place] = use;
        }
    }
}

/* The caller has locked the shard. `numbers` has room for each use. */
static void count_uses(PairShard *shard, ShardUses share, uint32_t *numbers, QueryContext *context)
{
    if (!count_table_add_integers(&shard->pairs, share.keys, share.count, numbers, context))
        return;
    const CountTable pairs = shard->pairs;
    LastUse earlier = (LastUse)(2 * shard->stories);
    for (size_t i = 0; i < share.count; i++) {
        PairUsage *pair = count_table_value(&pairs, numbers[i]);
        FirstUse first = last_use_update(&pair->last, earlier + share.uses[i]);
        pair->counts.hits += first.hit;
        pair->counts.originals += first.original;
    }
}

/* Locks one of the shards whose bits are set, and waits only if all of them are in use. */
static unsigned lock_any(PairCounter *counter, uint64_t wanted)
{
    for (uint64_t rest = wanted; rest; rest &= rest - 1)
        if (pthread_mutex_trylock(&counter->shards[__builtin_ctzll(rest)].lock) == 0)
            return (unsigned)__builtin_ctzll(rest);
    pthread_mutex_lock(&counter->shards[__builtin_ctzll(wanted)].lock);
    return (unsigned)__builtin_ctzll(wanted);
}

void pair_counter_add(PairCounter *counter, UseLists *lists, size_t stories, QueryContext *context)
{
    ShardUses shares[SHARDS_MAX];
    share_out(lists, counter->shard_count, shares);
    for (uint64_t left = (UINT64_C(1) << counter->shard_count) - 1; left && !context->failure;) {
        unsigned number = lock_any(counter, left);
        left &= ~(UINT64_C(1) << number);
        PairShard *shard = &counter->shards[number];
        uint32_t known = shard->pairs.count;
        count_uses(shard, shares[number], lists->pair_numbers, context);
        counter->pairs += shard->pairs.count - known;
        if (atomic_load(&counter->pairs) > LIMIT_COUNTED_TERMS)
            count_table_fail_full(context);
        shard->stories += stories;
        if (shard->stories > LIMIT_TRENDING_STORIES)
            query_context_fail(context, ERROR_USAGE,
                               "the range has more than %d stories; narrow it or the query",
                               LIMIT_TRENDING_STORIES);
        pthread_mutex_unlock(&shard->lock);
    }
}

/* Each pair is written, and kept only if it is a candidate, since a branch would often be
 * mispredicted. */
static void move_candidates(const CountTable *pairs, Candidates *candidates, QueryContext *context)
{
    Buffer *all_counts = &candidates->pair_counts;
    for (uint32_t next = 0; next < pairs->count && !context->failure;) {
        uint64_t keys[MOVED_AT_ONCE];
        uint32_t numbers[MOVED_AT_ONCE];
        PairCounts counts[MOVED_AT_ONCE];
        size_t kept = 0;
        for (; next < pairs->count && kept < MOVED_AT_ONCE; next++) {
            keys[kept] = count_table_integer(pairs, next);
            counts[kept] = ((const PairUsage *)count_table_value(pairs, next))->counts;
            kept += counts[kept].originals >= TRENDING_STORIES_MIN;
        }
        size_t bytes = kept * sizeof *counts;
        if (query_context_reserve(context, &candidates->pairs_reservation,
                                  buffer_footprint(all_counts->length + bytes)) &&
            count_table_add_integers(&candidates->pairs, keys, kept, numbers, context))
            buffer_append(all_counts, counts, bytes);
    }
}

void pair_counter_finish(PairCounter *counter, Candidates *candidates, QueryContext *context)
{
    for (unsigned i = 0; i < counter->shard_count; i++) {
        move_candidates(&counter->shards[i].pairs, candidates, context);
        count_table_clear(&counter->shards[i].pairs);
        pthread_mutex_destroy(&counter->shards[i].lock);
    }
    g_free(counter);
}
