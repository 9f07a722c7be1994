#include "index/query/aggregate/expansion_collector.h"

#include "index/query/limits.h"
#include "index/text/analyser.h"
#include "index/text/string_table.h"

typedef struct {
    const ExpansionOptions *options;
    StringTable words;
    Buffer stories; /* for each word, a uint64_t count of its stories, hidden ones included */
} Expansion;

static void init(void *partial, const void *options)
{
    Expansion *expansion = partial;
    expansion->options = options;
    string_table_init(&expansion->words);
}

static bool check_limit(const Expansion *expansion, QueryContext *context)
{
    if (expansion->words.count > LIMIT_COUNTED_TERMS)
        query_context_fail(context, ERROR_USAGE,
                           "a term stands for more than %d different words; spell out more of it",
                           LIMIT_COUNTED_TERMS);
    return !context->failure;
}

static void add_word(Expansion *expansion, Slice word, uint64_t stories)
{
    uint32_t number = string_table_add(&expansion->words, word);
    if (number == BUFFER_COUNT(&expansion->stories, uint64_t))
        BUFFER_PUSH(&expansion->stories, uint64_t, 0);
    BUFFER_ITEMS(&expansion->stories, uint64_t)[number] += stories;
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
        add_word(expansion, word, dictionary_postings(matcher->segment, term).count);
    }
    check_limit(expansion, matcher->context);
}

static void merge(void *partial, void *other, QueryContext *context)
{
    const Expansion *added = other;
    for (uint32_t i = 0; i < added->words.count; i++) {
        add_word(partial, string_table_get(&added->words, i),
                 BUFFER_ITEMS(&added->stories, uint64_t)[i]);
        if (!check_limit(partial, context))
            return;
    }
}

static int compare_words(gconstpointer a, gconstpointer b, gpointer data)
{
    const Expansion *expansion = data;
    const uint64_t *stories = BUFFER_ITEMS(&expansion->stories, uint64_t);
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    if (stories[left] != stories[right])
        return stories[left] > stories[right] ? -1 : 1;
    return slice_compare(string_table_get(&expansion->words, left),
                         string_table_get(&expansion->words, right));
}

static GStrv commonest(Expansion *expansion, size_t listed)
{
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t number = 0; number < expansion->words.count; number++)
        g_array_append_val(order, number);
    g_array_sort_with_data(order, compare_words, expansion);
    listed = MIN(listed, order->len);
    GStrv words = g_new0(char *, listed + 1);
    for (size_t i = 0; i < listed; i++) {
        Slice word = string_table_get(&expansion->words, g_array_index(order, uint32_t, i));
        words[i] = g_utf8_make_valid(word.data, (gssize)word.length);
    }
    return words;
}

static void finish(void *partial, void *answer, G_GNUC_UNUSED QueryContext *context)
{
    Expansion *expansion = partial;
    ExplainedPart *part = answer;
    part->word_count = expansion->words.count;
    part->words = commonest(expansion, expansion->options->listed);
}

static void clear(void *partial)
{
    Expansion *expansion = partial;
    string_table_clear(&expansion->words);
    buffer_clear(&expansion->stories);
}

const Collector expansion_collector = {sizeof(Expansion), init, collect, merge, finish, clear};
