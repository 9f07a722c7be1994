#include "index/query/aggregate/ngrams/ngram_counts.h"

/* The keys that first occurred in one story: those from the end of the run before it up to `end`.
 */
typedef struct {
    StoryPosition story;
    uint32_t end;
} KeyRun;

void ngram_counts_init(NgramCounts *counts)
{
    *counts = (NgramCounts){0};
    count_table_init(&counts->keys, sizeof(uint32_t));
}

void ngram_counts_clear(NgramCounts *counts)
{
    count_table_clear(&counts->keys);
    buffer_clear(&counts->runs);
}

void ngram_counts_empty(NgramCounts *counts)
{
    count_table_empty(&counts->keys);
    counts->runs.length = 0;
}

static bool comes_before(StoryPosition a, StoryPosition b)
{
    if (a.time != b.time)
        return a.time < b.time;
    return a.part != b.part ? a.part < b.part : a.story < b.story;
}

static const KeyRun *run_at(const NgramCounts *counts, size_t index)
{
    return index < BUFFER_COUNT(&counts->runs, KeyRun) ? BUFFER_ITEMS(&counts->runs, KeyRun) + index
                                                       : NULL;
}

static const KeyRun *last_run(const NgramCounts *counts)
{
    size_t count = BUFFER_COUNT(&counts->runs, KeyRun);
    return count > 0 ? run_at(counts, count - 1) : NULL;
}

bool ngram_counts_accepts(const NgramCounts *counts, StoryPosition story)
{
    const KeyRun *last = last_run(counts);
    return !last || comes_before(last->story, story);
}

void ngram_counts_add(NgramCounts *counts, Slice key, uint32_t count, QueryContext *context)
{
    uint32_t number = count_table_add_text(&counts->keys, key, context);
    if (number != COUNT_TABLE_ABSENT)
        *ngram_counts_at(counts, number) += count;
}

void ngram_counts_end_story(NgramCounts *counts, StoryPosition story)
{
    const KeyRun *last = last_run(counts);
    if (counts->keys.count > (last ? last->end : 0))
        BUFFER_PUSH(&counts->runs, KeyRun, (KeyRun){story, counts->keys.count});
}

static void add_run(NgramCounts *counts, const NgramCounts *source, size_t index,
                    QueryContext *context)
{
    const KeyRun *runs = BUFFER_ITEMS(&source->runs, KeyRun);
    for (uint32_t key = index > 0 ? runs[index - 1].end : 0; key < runs[index].end; key++)
        ngram_counts_add(counts, count_table_text(&source->keys, key),
                         *ngram_counts_at(source, key), context);
    ngram_counts_end_story(counts, runs[index].story);
}

void ngram_counts_merge(NgramCounts *counts, const NgramCounts *other, QueryContext *context)
{
    NgramCounts own = *counts;
    ngram_counts_init(counts);
    size_t own_index = 0;
    size_t other_index = 0;
    while (run_at(&own, own_index) || run_at(other, other_index)) {
        const KeyRun *left = run_at(&own, own_index);
        const KeyRun *right = run_at(other, other_index);
        if (!right || (left && comes_before(left->story, right->story)))
            add_run(counts, &own, own_index++, context);
        else
            add_run(counts, other, other_index++, context);
    }
    ngram_counts_clear(&own);
}
