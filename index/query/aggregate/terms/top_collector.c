#include "index/query/aggregate/terms/top_collector.h"

#include "index/query/aggregate/terms/term_reader.h"
#include "index/query/terms.h"

typedef struct {
    int64_t hits;
    int64_t occurrences;
    uint64_t last_story; /* the last story that was counted in `hits` */
} WordCount;

typedef struct {
    const TermsOptions *options;
    TermOrdinals terms;
    Buffer counts;    /* a WordCount for each ordinal */
    uint64_t stories; /* how many have been read, which numbers them from 1 */
} PartialTop;

static void init(void *partial, const void *options)
{
    PartialTop *top = partial;
    top->options = options;
    term_ordinals_init(&top->terms);
}

static void count_story(TermSequence story, void *partial)
{
    PartialTop *top = partial;
    WordCount *counts = term_ordinals_fit(&top->terms, &top->counts, sizeof(WordCount));
    uint64_t number = ++top->stories;
    for (size_t i = 0; i < story.count; i++) {
        WordCount *count = &counts[story.words[i].ordinal];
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
    WordCount *counts = term_ordinals_fit(&top->terms, &top->counts, sizeof(WordCount));
    for (size_t i = 0; i < BUFFER_COUNT(&added->counts, WordCount); i++) {
        const WordCount *count = &BUFFER_ITEMS(&added->counts, WordCount)[i];
        counts[ordinals[i]].hits += count->hits;
        counts[ordinals[i]].occurrences += count->occurrences;
    }
}

static void finish(void *partial, void *answer, G_GNUC_UNUSED QueryContext *context)
{
    const PartialTop *top = partial;
    for (uint32_t word = 0; word < BUFFER_COUNT(&top->counts, WordCount); word++) {
        const WordCount *counted = &BUFFER_ITEMS(&top->counts, WordCount)[word];
        bool is_function_word = term_ordinals_kind(&top->terms, word) == WORD_FUNCTION;
        if (counted->hits == 0 || (is_function_word && !top->options->function_words))
            continue;
        Slice text = term_ordinals_shown(&top->terms, word);
        TermCount count = {.term = g_strndup(text.data, text.length),
                           .hits = counted->hits,
                           .occurrences = counted->occurrences};
        g_array_append_vals(answer, &count, 1);
    }
}

static void clear(void *partial)
{
    PartialTop *top = partial;
    term_ordinals_clear(&top->terms);
    buffer_clear(&top->counts);
}

const Collector top_collector = {sizeof(PartialTop), init, collect, merge, finish, clear};
