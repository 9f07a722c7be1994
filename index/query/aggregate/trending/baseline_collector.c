#include "index/query/aggregate/trending/baseline_collector.h"

#include "index/query/aggregate/trending/copies.h"

typedef struct {
    int64_t originals;
    uint64_t last_story; /* the last story that was counted */
} Usage;

typedef struct {
    const Candidates *candidates;
    CopyDetector copies;
    Usage *usages;     /* by candidate number; NULL until needed, as many periods have no stories */
    int64_t originals; /* the stories that have any original sentence */
    uint64_t story;    /* how many have been read, which numbers them from 1 */
} PartialBaseline;

static size_t candidate_count(const PartialBaseline *baseline)
{
    return BUFFER_COUNT(&baseline->candidates->list, Candidate);
}

static void allocate_usages(PartialBaseline *baseline)
{
    if (!baseline->usages)
        baseline->usages = g_new0(Usage, candidate_count(baseline) + 1);
}

static void init(void *partial, const void *parameters)
{
    PartialBaseline *baseline = partial;
    const BaselinePeriod *period = parameters;
    baseline->candidates = period->candidates;
    copy_detector_init(&baseline->copies, period->first_parts, &period->candidates->terms);
}

static void count_use(const PartialBaseline *baseline, uint32_t number, uint32_t weight)
{
    Usage *usage = &baseline->usages[number];
    usage->originals += usage->last_story != baseline->story ? weight : 0;
    usage->last_story = baseline->story;
}

/* Both words of a candidate pair are candidates themselves, so few pairs are looked up. */
static void count_sentence(const PartialBaseline *baseline, TermSequence sentence)
{
    const Candidates *candidates = baseline->candidates;
    const TermOccurrence *words = sentence.words;
    for (size_t i = 0; i < sentence.count; i++) {
        if (words[i].kind != WORD_CONTENT || !candidates->word_numbers[words[i].ordinal])
            continue;
        count_use(baseline, candidates->word_numbers[words[i].ordinal], sentence.weight);
        if (!ends_pair(sentence, i) || !candidates->word_numbers[words[i - 1].ordinal])
            continue;
        gpointer pair = g_hash_table_lookup(candidates->pair_numbers,
                                            pair_key(words[i - 1].ordinal, words[i].ordinal));
        if (pair)
            count_use(baseline, GPOINTER_TO_UINT(pair), sentence.weight);
    }
}

static void count_story(TermSequence story, void *partial)
{
    PartialBaseline *baseline = partial;
    allocate_usages(baseline);
    baseline->story++;
    bool has_original = false;
    while (story.count > 0) {
        TermSequence sentence = term_sequence_take_sentence(&story);
        if (copy_detector_is_original(&baseline->copies, sentence)) {
            count_sentence(baseline, sentence);
            has_original = true;
        }
    }
    baseline->originals += has_original ? story.weight : 0;
}

static void collect(void *partial, SegmentSelection *selected)
{
    PartialBaseline *baseline = partial;
    baseline->copies.part = selected->part;
    term_reader_visit_known(selected, &baseline->candidates->terms, count_story, baseline);
}

static void merge(void *partial, void *other, G_GNUC_UNUSED QueryContext *context)
{
    PartialBaseline *baseline = partial;
    const PartialBaseline *added = other;
    if (!added->usages)
        return;
    allocate_usages(baseline);
    baseline->originals += added->originals;
    for (size_t number = 1; number <= candidate_count(baseline); number++)
        baseline->usages[number].originals += added->usages[number].originals;
}

static void finish(void *partial, void *answer, G_GNUC_UNUSED QueryContext *context)
{
    const PartialBaseline *baseline = partial;
    Candidates *candidates = answer;
    candidates->baseline_originals += baseline->originals;
    for (size_t i = 0; baseline->usages && i < candidate_count(baseline); i++)
        BUFFER_ITEMS(&candidates->list, Candidate)
    [i].baseline_originals += baseline->usages[i + 1].originals;
}

static void clear(void *partial)
{
    PartialBaseline *baseline = partial;
    copy_detector_clear(&baseline->copies);
    g_free(baseline->usages);
}

const Collector baseline_collector = {sizeof(PartialBaseline), init, collect, merge, finish, clear};
