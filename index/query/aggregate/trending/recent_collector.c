#include "index/query/aggregate/trending/recent_collector.h"

#include "index/query/aggregate/trending/candidates.h"
#include "index/query/aggregate/trending/copies.h"
#include "index/query/limits.h"

typedef struct {
    TermOrdinals terms; /* with a WordUsage for each word */
    CountTable pairs;   /* from a pair_key to a PairUsage */
    CopyDetector copies;
    TextSample sample;
    int64_t originals;     /* the stories that have any original sentence */
    uint64_t stories;      /* how many have been read, which numbers them from 1 */
    QueryContext *context; /* of the step that is running */
} PartialRecent;

static void init(void *partial, const void *first_parts)
{
    PartialRecent *recent = partial;
    term_ordinals_init(&recent->terms, sizeof(WordUsage));
    count_table_init(&recent->pairs, sizeof(PairUsage));
    copy_detector_init(&recent->copies, first_parts, &recent->terms);
    text_sample_init(&recent->sample, TRENDING_SAMPLED_WORDS);
}

static void add_stories(PartialRecent *recent, uint64_t stories)
{
    recent->stories += stories;
    if (recent->stories > LIMIT_TRENDING_STORIES)
        query_context_fail(recent->context, ERROR_USAGE,
                           "the range has more than %d stories; narrow it or the query",
                           LIMIT_TRENDING_STORIES);
}

/* Which of a term's counts a use adds the story to. */
typedef struct {
    bool hit;
    bool original;
} FirstUse;

static FirstUse note_use(LastUse *last, LastUse use)
{
    FirstUse first = {*last / 2 != use / 2, use % 2 && *last != use};
    *last = MAX(*last, use);
    return first;
}

/* Adds the pair if it is new. Returns NULL, with the evaluation failed, if there is no room. */
static PairUsage *find_pair(PartialRecent *recent, uint32_t first, uint32_t second)
{
    uint32_t number =
        count_table_add_integer(&recent->pairs, pair_key(first, second), recent->context);
    return number == COUNT_TABLE_ABSENT ? NULL : count_table_value(&recent->pairs, number);
}

static void count_sentence(PartialRecent *recent, TermSequence sentence, bool original)
{
    const TermOccurrence *words = sentence.words;
    LastUse use = (LastUse)(2 * recent->stories + original);
    for (size_t i = 0; i < sentence.count; i++) {
        if (words[i].kind != WORD_CONTENT)
            continue;
        WordUsage *word = term_ordinals_counts(&recent->terms, words[i].ordinal);
        FirstUse first = note_use(&word->last, use);
        word->hits += first.hit * (int64_t)sentence.weight;
        word->originals += first.original * (int64_t)sentence.weight;
        word->is_ordinary |= !words[i].has_capital;
        PairUsage *pair = ends_pair(sentence, i)
                              ? find_pair(recent, words[i - 1].ordinal, words[i].ordinal)
                              : NULL;
        if (!pair)
            continue;
        first = note_use(&pair->last, use);
        pair->hits += first.hit;
        pair->originals += first.original;
    }
}

static void count_story(TermSequence story, void *partial)
{
    PartialRecent *recent = partial;
    add_stories(recent, 1);
    text_sample_add(&recent->sample, story, &recent->terms, recent->context);
    bool has_original = false;
    while (story.count > 0) {
        TermSequence sentence = term_sequence_take_sentence(&story);
        bool original = copy_detector_is_original(&recent->copies, sentence);
        count_sentence(recent, sentence, original);
        has_original |= original;
    }
    recent->originals += has_original ? story.weight : 0;
}

static void collect(void *partial, SegmentSelection *selected)
{
    PartialRecent *recent = partial;
    recent->context = selected->matcher.context;
    copy_detector_start_part(&recent->copies, selected);
    term_reader_visit(selected, &recent->terms, count_story, recent);
}

static void merge(void *partial, void *other, QueryContext *context)
{
    PartialRecent *recent = partial;
    const PartialRecent *added = other;
    recent->context = context;
    g_autofree uint32_t *ordinals = term_ordinals_merge(&recent->terms, &added->terms, context);
    if (!ordinals)
        return;
    add_stories(recent, added->stories);
    recent->originals += added->originals;
    text_sample_merge(&recent->sample, &added->sample, ordinals, context);
    for (uint32_t i = 0; i < term_ordinals_count(&added->terms); i++) {
        WordUsage *word = term_ordinals_counts(&recent->terms, ordinals[i]);
        const WordUsage *usage = term_ordinals_counts(&added->terms, i);
        word->hits += usage->hits;
        word->originals += usage->originals;
        word->is_ordinary |= usage->is_ordinary;
    }
    for (uint32_t i = 0; i < added->pairs.count; i++) {
        uint64_t key = count_table_integer(&added->pairs, i);
        PairUsage *pair =
            find_pair(recent, ordinals[pair_key_first(key)], ordinals[pair_key_second(key)]);
        if (!pair)
            return;
        const PairUsage *usage = count_table_value(&added->pairs, i);
        pair->hits += usage->hits;
        pair->originals += usage->originals;
    }
}

static bool is_candidate_pair(const void *usage)
{
    return ((const PairUsage *)usage)->originals >= TRENDING_STORIES_MIN;
}

/* The tables are handed on, so that the candidates need no copy of them. */
static void finish(void *partial, void *answer, QueryContext *context)
{
    PartialRecent *recent = partial;
    Candidates *candidates = answer;
    copy_detector_clear(&recent->copies);
    count_table_retain(&recent->pairs, is_candidate_pair);
    *candidates = (Candidates){recent->terms, recent->pairs, recent->pairs.count, recent->sample,
                               .recent_originals = recent->originals};
    recent->terms = (TermOrdinals){0};
    recent->pairs = (CountTable){0};
    recent->sample = (TextSample){0};
    for (uint32_t ordinal = 0; ordinal < term_ordinals_count(&candidates->terms); ordinal++) {
        WordUsage *word = candidates_word(candidates, ordinal);
        word->candidate =
            word->originals >= TRENDING_STORIES_MIN ? candidates->count++ : COUNT_TABLE_ABSENT;
    }
    query_context_fill_zeros(context, &candidates->reservation, &candidates->baseline_uses,
                             candidates->count * sizeof(int64_t));
}

static void clear(void *partial)
{
    PartialRecent *recent = partial;
    term_ordinals_clear(&recent->terms);
    count_table_clear(&recent->pairs);
    text_sample_clear(&recent->sample);
    copy_detector_clear(&recent->copies);
}

const Collector recent_collector = {sizeof(PartialRecent), init, collect, merge, finish, clear};
