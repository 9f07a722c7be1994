#include "index/query/aggregate/terms/term_reader.h"

typedef struct {
    int64_t hits;
    int64_t occurrences;
    uint64_t last_story;
    uint8_t kind;
} Usage;

typedef struct {
    const Census *census;
    Buffer usages; /* by word */
    uint64_t stories;
} Top;

static void count_story(CensusStory story, void *data)
{
    Top *top = data;
    Usage *usages = census_fit(top->census, &top->usages, sizeof(Usage));
    top->stories++;
    for (size_t i = 0; i < story.count; i++) {
        Usage *usage = &usages[story.words[i].number];
        usage->hits += (usage->last_story != top->stories) * story.weight;
        usage->occurrences += story.weight;
        usage->last_story = top->stories;
        usage->kind = story.words[i].kind;
    }
}

GArray *terms_top(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                  const TermsOptions *options, GError **error)
{
    g_autoptr(Census) census = census_new(context);
    Top top = {.census = census};
    census_take(census, snapshot, selection, count_story, &top);

    GArray *counts = term_counts_new();
    for (uint32_t word = 0; word < BUFFER_COUNT(&top.usages, Usage); word++) {
        const Usage *usage = &BUFFER_ITEMS(&top.usages, Usage)[word];
        if (usage->hits == 0 || (usage->kind == WORD_FUNCTION && !options->function_words))
            continue;
        Slice text = census_text(census, word);
        TermCount count = {.term = g_strndup(text.data, text.length),
                           .hits = usage->hits,
                           .occurrences = usage->occurrences};
        g_array_append_val(counts, count);
    }
    buffer_clear(&top.usages);
    return term_counts_finish(counts, options->limit, context, error);
}
