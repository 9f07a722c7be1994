#include "index/query/aggregate/expansion_collector.h"

#include "index/query/support/count_table.h"
#include "index/text/analyser.h"

/* What a word of the answer costs beside its text: a pointer, and malloc's overhead. */
enum {
    LISTED_WORD_OVERHEAD_BYTES = 40
};

typedef struct {
    const ExpansionOptions *options;
    CountTable words; /* from a word to a uint64_t count of its stories, hidden ones included */
} Expansion;

static void init(void *partial, const void *options)
{
    Expansion *expansion = partial;
    expansion->options = options;
    count_table_init(&expansion->words, sizeof(uint64_t));
}

static uint64_t *stories_of(const Expansion *expansion, uint32_t word)
{
    return count_table_value(&expansion->words, word);
}

static void add_word(Expansion *expansion, Slice word, uint64_t stories, QueryContext *context)
{
    uint32_t number = count_table_add_text(&expansion->words, word, context);
    if (number != COUNT_TABLE_ABSENT)
        *stories_of(expansion, number) += stories;
}

static void collect(void *partial, SegmentSelection *selected)
{
    Expansion *expansion = partial;
    Matcher *matcher = &selected->matcher;
    const Atom *atom = expansion->options->atom;
    bool exact = atom->spelling.length > 0;
    if (exact)
        matcher_prepare(matcher);
    NumberList found = exact ? matcher_find_forms(matcher, atom) : matcher_terms(matcher, atom);
    for (size_t i = 0; i < found.count && query_context_spend(matcher->context, WORK_STEP); i++) {
        uint32_t term = exact ? form_term(&matcher->forms, found.items[i]) : found.items[i];
        if (term == TERM_NONE)
            continue;
        Slice word = exact ? form_spelling(&matcher->forms, found.items[i])
                           : dictionary_text(matcher->segment, term);
        if (word.length > 0 && word.data[0] == LABEL_MARK)
            word = analyser_label_of(word).value;
        add_word(expansion, word, dictionary_postings(matcher->segment, term).count,
                 matcher->context);
    }
}

static void merge(void *partial, void *other, QueryContext *context)
{
    const Expansion *added = other;
    for (uint32_t i = 0; i < added->words.count && !context->failure; i++)
        add_word(partial, count_table_text(&added->words, i), *stories_of(added, i), context);
}

static int compare_words(gconstpointer a, gconstpointer b, gpointer data)
{
    const Expansion *expansion = data;
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    if (*stories_of(expansion, left) != *stories_of(expansion, right))
        return *stories_of(expansion, left) > *stories_of(expansion, right) ? -1 : 1;
    return slice_compare(count_table_text(&expansion->words, left),
                         count_table_text(&expansion->words, right));
}

static GStrv commonest(Expansion *expansion, size_t listed, QueryContext *context)
{
    g_auto(Reservation) sorting = {0};
    if (!query_context_reserve(context, &sorting, 2 * sizeof(uint32_t) * expansion->words.count))
        return g_new0(char *, 1);
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t number = 0; number < expansion->words.count; number++)
        g_array_append_val(order, number);
    g_array_sort_with_data(order, compare_words, expansion);
    listed = MIN(listed, order->len);
    GStrv words = g_new0(char *, listed + 1);
    for (size_t i = 0; i < listed && query_context_spend(context, WORK_STEP); i++) {
        Slice word = count_table_text(&expansion->words, g_array_index(order, uint32_t, i));
        resource_tracker_take(word.length + LISTED_WORD_OVERHEAD_BYTES);
        words[i] = g_utf8_make_valid(word.data, (gssize)word.length);
    }
    return words;
}

static void finish(void *partial, void *answer, QueryContext *context)
{
    Expansion *expansion = partial;
    ExplainedPart *part = answer;
    part->word_count = expansion->words.count;
    part->words = commonest(expansion, expansion->options->listed, context);
}

static void clear(void *partial)
{
    count_table_clear(&((Expansion *)partial)->words);
}

const Collector expansion_collector = {sizeof(Expansion), init, collect, merge, finish, clear};
