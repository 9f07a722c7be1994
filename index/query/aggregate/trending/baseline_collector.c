#include "index/query/aggregate/trending/baseline_collector.h"

#include "index/query/aggregate/trending/copies.h"

typedef struct {
    int64_t originals;
    uint64_t last_story; /* the last story that was counted */
} BaselineUsage;

typedef struct {
    const Candidates *candidates;
    CopyDetector copies;
    Buffer usages; /* a BaselineUsage for each candidate; empty while no story has been seen */
    Reservation reservation;
    int64_t originals; /* the stories that have any original sentence */
    uint64_t story;    /* how many have been read, which numbers them from 1 */
} PartialBaseline;

static bool allocate_usages(PartialBaseline *baseline, QueryContext *context)
{
    return query_context_fill_zeros(context, &baseline->reservation, &baseline->usages,
                                    baseline->candidates->count * sizeof(BaselineUsage));
}

static BaselineUsage *usage_of(const PartialBaseline *baseline, size_t candidate)
{
    return BUFFER_ITEMS(&baseline->usages, BaselineUsage) + candidate;
}

static void init(void *partial, const void *parameters)
{
    PartialBaseline *baseline = partial;
    const BaselinePeriod *period = parameters;
    baseline->candidates = period->candidates;
    copy_detector_init(&baseline->copies, period->first_parts, &period->candidates->terms);
}

static void count_use(const PartialBaseline *baseline, uint32_t candidate, uint32_t weight)
{
    BaselineUsage *usage = usage_of(baseline, candidate);
    usage->originals += usage->last_story != baseline->story ? weight : 0;
    usage->last_story = baseline->story;
}

/* Both words of a candidate pair are candidates themselves, so few pairs are looked up. */
static void count_sentence(const PartialBaseline *baseline, TermSequence sentence)
{
    const Candidates *candidates = baseline->candidates;
    const TermOccurrence *words = sentence.words;
    uint32_t word = COUNT_TABLE_ABSENT;
    for (size_t i = 0; i < sentence.count; i++) {
        uint32_t previous = word;
        word = words[i].kind == WORD_CONTENT
                   ? candidates_word(candidates, words[i].ordinal)->candidate
                   : COUNT_TABLE_ABSENT;
        if (word == COUNT_TABLE_ABSENT)
            continue;
        count_use(baseline, word, sentence.weight);
        if (previous == COUNT_TABLE_ABSENT || !ends_pair(sentence, i))
            continue;
        uint32_t pair = count_table_find_integer(&candidates->pairs,
                                                 pair_key(words[i - 1].ordinal, words[i].ordinal));
        if (pair != COUNT_TABLE_ABSENT)
            count_use(baseline, pair, sentence.weight);
    }
}

static void count_story(TermSequence story, void *partial)
{
    PartialBaseline *baseline = partial;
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
    if (selected->hits.bound == 0 || !allocate_usages(baseline, selected->matcher.context))
        return;
    copy_detector_start_part(&baseline->copies, selected);
    term_reader_visit_known(selected, &baseline->candidates->terms, count_story, baseline);
}

static void merge(void *partial, void *other, QueryContext *context)
{
    PartialBaseline *baseline = partial;
    const PartialBaseline *added = other;
    if (!allocate_usages(baseline, context))
        return;
    baseline->originals += added->originals;
    for (size_t i = 0; i < BUFFER_COUNT(&added->usages, BaselineUsage); i++)
        usage_of(baseline, i)->originals += usage_of(added, i)->originals;
}

static void finish(void *partial, void *answer, G_GNUC_UNUSED QueryContext *context)
{
    const PartialBaseline *baseline = partial;
    Candidates *candidates = answer;
    int64_t *uses = BUFFER_ITEMS(&candidates->baseline_uses, int64_t);
    candidates->baseline_originals += baseline->originals;
    for (size_t i = 0; i < BUFFER_COUNT(&baseline->usages, BaselineUsage); i++)
        uses[i] += usage_of(baseline, i)->originals;
}

static void clear(void *partial)
{
    PartialBaseline *baseline = partial;
    copy_detector_clear(&baseline->copies);
    buffer_clear(&baseline->usages);
    reservation_clear(&baseline->reservation);
}

const Collector baseline_collector = {sizeof(PartialBaseline), init, collect, merge, finish, clear};
