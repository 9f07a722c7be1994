#include "index/query/aggregate/trending/baseline.h"

#include "index/query/aggregate/trending/use_lists.h"

typedef struct {
    int64_t originals;
    uint64_t last_story; /* the last story that was counted */
} BaselineUsage;

typedef struct {
    /* A BaselineUsage for each element of Candidates.baseline_uses, and a last one for all pairs
     * that are no candidates. */
    Buffer usages;
    Reservation reservation;
    uint64_t stories; /* how many it has counted, which numbers them from 1 */
    UseLists lists;
} BaselineTally;

static void count_use(BaselineUsage *usage, uint64_t story, int64_t weight)
{
    usage->originals += (usage->last_story != story) * weight;
    usage->last_story = story;
}

/* Words that are no candidates are counted too, which is quicker than to test for them. */
static void count_uses(const BaselineTally *tally, const ReadSlice *slice, uint32_t pair_count)
{
    const UseLists lists = tally->lists;
    BaselineUsage *pairs = BUFFER_ITEMS(&tally->usages, BaselineUsage);
    BaselineUsage *words = pairs + pair_count;
    size_t last = BUFFER_COUNT(&tally->usages, BaselineUsage) - 1;
    for (size_t i = 0, word = 0, pair = 0; i < lists.run_count; i++) {
        SentenceRun run = lists.runs[i];
        uint64_t story = tally->stories + 1 + run.story;
        int64_t weight = slice->stories[run.story].weight;
        for (; word < run.words_end; word++) {
            __builtin_prefetch(&words[lists.words[word + USES_AHEAD]], 1);
            count_use(&words[lists.words[word]], story, weight);
        }
        for (; pair < run.pairs_end; pair++) {
            __builtin_prefetch(&pairs[MIN(lists.pair_numbers[pair + USES_AHEAD], last)], 1);
            count_use(&pairs[MIN(lists.pair_numbers[pair], last)], story, weight);
        }
    }
}

static void count_slice(void *own, const ReadSlice *slice, void *data, QueryContext *context)
{
    BaselineTally *tally = own;
    const Candidates *candidates = data;
    size_t usages = BUFFER_COUNT(&candidates->baseline_uses, int64_t) + 1;
    if (!query_context_fill_zeros(context, &tally->reservation, &tally->usages,
                                  usages * sizeof(BaselineUsage)))
        return;
    UseLists *lists = &tally->lists;
    use_lists_fill(lists, slice, false);
    count_table_find_integers(&candidates->pairs, lists->pairs, lists->pair_count,
                              lists->pair_numbers);
    count_uses(tally, slice, candidates->pairs.count);
    tally->stories += slice->story_count;
}

static void end_tally(void *own, void *data, G_GNUC_UNUSED QueryContext *context)
{
    BaselineTally *tally = own;
    int64_t *uses = BUFFER_ITEMS(&((Candidates *)data)->baseline_uses, int64_t);
    for (size_t i = 0; i + 1 < BUFFER_COUNT(&tally->usages, BaselineUsage); i++)
        uses[i] += BUFFER_ITEMS(&tally->usages, BaselineUsage)[i].originals;
    buffer_clear(&tally->usages);
    reservation_clear(&tally->reservation);
    arena_clear(&tally->lists.arena);
}

void baseline_count(QueryContext *context, const Snapshot *snapshot, const Selection *recent,
                    Candidates *candidates)
{
    size_t count = (size_t)candidates->pairs.count + term_ordinals_count(&candidates->terms);
    if (context->failure ||
        !query_context_fill_zeros(context, &candidates->reservation, &candidates->baseline_uses,
                                  count * sizeof(int64_t)))
        return;
    TermTranslator translator;
    term_translator_init(&translator, &candidates->terms, false);
    PeriodReader *reader = period_reader_new(
        &translator, (SliceCounter){sizeof(BaselineTally), count_slice, end_tally, candidates});
    int64_t length = MAX(recent->range.to - recent->range.from, HOUR_MS);
    int64_t periods = MAX(BASELINE_PERIODS, (WEEK_MS + length - 1) / length);
    /* The oldest comes first, as segments mostly do, so the translator seldom starts afresh. */
    for (Selection period = *recent; periods > 0; periods--) {
        int64_t from = recent->range.from - periods * length;
        period.range = (TimeRange){from, from + length};
        candidates->baseline_originals += period_reader_read(reader, context, snapshot, &period);
    }
    period_reader_finish(reader, context);
    term_translator_clear(&translator);
}
