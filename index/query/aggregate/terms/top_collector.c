#include "index/query/aggregate/terms/top_collector.h"

typedef struct {
    WordCounts words;
    uint64_t stories;      /* how many have been read, which numbers them from 1 */
    QueryContext *context; /* of the step that is running */
} PartialTop;

static void init(void *partial, const void *sampled_words)
{
    PartialTop *top = partial;
    term_ordinals_init(&top->words.terms, sizeof(WordCount));
    text_sample_init(&top->words.sample, *(const size_t *)sampled_words);
}

static void count_story(TermSequence story, void *partial)
{
    PartialTop *top = partial;
    uint64_t number = ++top->stories;
    for (size_t i = 0; i < story.count; i++) {
        WordCount *count = term_ordinals_counts(&top->words.terms, story.words[i].ordinal);
        count->hits += (count->last_story != number) * story.weight;
        count->occurrences += story.weight;
        count->last_story = number;
    }
    text_sample_add(&top->words.sample, story, &top->words.terms, top->context);
}

static void collect(void *partial, SegmentSelection *selected)
{
    PartialTop *top = partial;
    top->context = selected->matcher.context;
    term_reader_visit(selected, &top->words.terms, count_story, top);
}

static void merge(void *partial, void *other, QueryContext *context)
{
    PartialTop *top = partial;
    const PartialTop *added = other;
    g_autofree uint32_t *ordinals =
        term_ordinals_merge(&top->words.terms, &added->words.terms, context);
    if (!ordinals)
        return;
    text_sample_merge(&top->words.sample, &added->words.sample, ordinals, context);
    for (uint32_t i = 0; i < term_ordinals_count(&added->words.terms); i++) {
        WordCount *sum = term_ordinals_counts(&top->words.terms, ordinals[i]);
        const WordCount *count = term_ordinals_counts(&added->words.terms, i);
        sum->hits += count->hits;
        sum->occurrences += count->occurrences;
    }
}

static void finish(void *partial, void *answer, G_GNUC_UNUSED QueryContext *context)
{
    PartialTop *top = partial;
    *(WordCounts *)answer = top->words;
    top->words = (WordCounts){0};
}

static void clear(void *partial)
{
    word_counts_clear(&((PartialTop *)partial)->words);
}

const Collector top_collector = {sizeof(PartialTop), init, collect, merge, finish, clear};
