#include "index/query/aggregate/terms/top_collector.h"

#include "index/query/aggregate/terms/term_ranking.h"
#include "index/query/aggregate/terms/term_reader.h"

typedef struct {
    int64_t hits;
    int64_t occurrences;
    uint64_t last_story; /* the last story that was counted in `hits` */
} WordCount;

typedef struct {
    const TermsOptions *options;
    TermOrdinals terms; /* with a WordCount for each word */
    uint64_t stories;   /* how many have been read, which numbers them from 1 */
} PartialTop;

static void init(void *partial, const void *options)
{
    PartialTop *top = partial;
    top->options = options;
    term_ordinals_init(&top->terms, sizeof(WordCount));
}

static void count_story(TermSequence story, void *partial)
{
    PartialTop *top = partial;
    uint64_t number = ++top->stories;
    for (size_t i = 0; i < story.count; i++) {
        WordCount *count = term_ordinals_counts(&top->terms, story.words[i].ordinal);
        count->hits += (count->last_story != number) * story.weight;
        count->occurrences += story.weight;
        count->last_story = number;
    }
}

static void collect(void *partial, SegmentSelection *selected)
{
    term_reader_visit(selected, &((PartialTop *)partial)->terms, count_story, partial);
}

static void merge(void *partial, void *other, QueryContext *context)
{
    PartialTop *top = partial;
    const PartialTop *added = other;
    g_autofree uint32_t *ordinals = term_ordinals_merge(&top->terms, &added->terms, context);
    if (!ordinals)
        return;
    for (uint32_t i = 0; i < term_ordinals_count(&added->terms); i++) {
        WordCount *sum = term_ordinals_counts(&top->terms, ordinals[i]);
        const WordCount *count = term_ordinals_counts(&added->terms, i);
        sum->hits += count->hits;
        sum->occurrences += count->occurrences;
    }
}

static void finish(void *partial, void *ranking, QueryContext *context)
{
    const PartialTop *top = partial;
    for (uint32_t word = 0; word < term_ordinals_count(&top->terms); word++) {
        const WordCount *counted = term_ordinals_counts(&top->terms, word);
        bool is_function_word = term_ordinals_kind(&top->terms, word) == WORD_FUNCTION;
        TermCount count = {.hits = counted->hits, .occurrences = counted->occurrences};
        if (count.hits == 0 || (is_function_word && !top->options->function_words) ||
            !term_ranking_admits(ranking, &count))
            continue;
        Slice text = term_ordinals_shown(&top->terms, word);
        count.term = g_strndup(text.data, text.length);
        if (!term_ranking_add(ranking, count, context))
            return;
    }
}

static void clear(void *partial)
{
    term_ordinals_clear(&((PartialTop *)partial)->terms);
}

const Collector top_collector = {sizeof(PartialTop), init, collect, merge, finish, clear};
