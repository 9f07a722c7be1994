#include "index/query/aggregate/trending/recent.h"

#include "base/threads.h"
#include "index/query/aggregate/trending/pair_counter.h"

/* What the threads share. */
typedef struct {
    Candidates *candidates;
    TermTranslator translator;
    pthread_mutex_t sample_lock; /* Guards the candidates' sample. */
    PairCounter *pairs;
} Recent;

typedef struct {
    Buffer words; /* a WordUsage for each ordinal so far */
    Reservation reservation;
    uint32_t stories; /* how many it has counted, which numbers them from 1 */
    UseLists lists;
} RecentTally;

static void sample_stories(Recent *recent, const ReadSlice *slice, QueryContext *context)
{
    TextSample *sample = &recent->candidates->sample;
    LOCK_GUARD(&recent->sample_lock);
    for (size_t i = 0, begin = 0; i < slice->story_count; begin = slice->stories[i++].words_end) {
        const SliceStory *story = &slice->stories[i];
        TermSequence words = {slice->ordinals + begin, slice->traits + begin,
                              story->words_end - begin, story->weight, story->title_words};
        text_sample_add(sample, text_sample_hash(slice->segment, story->number), words, context);
    }
}

/* The table's words include all those that this thread has read. */
static uint32_t count_known_words(Recent *recent)
{
    LOCK_GUARD(&recent->translator.lock);
    return term_ordinals_count(&recent->candidates->terms);
}

static void count_words(RecentTally *tally, const ReadSlice *slice)
{
    WordUsage *words = BUFFER_ITEMS(&tally->words, WordUsage);
    const UseLists lists = tally->lists;
    for (size_t run = 0, i = 0; run < lists.run_count; run++) {
        int64_t weight = slice->stories[lists.runs[run].story].weight;
        LastUse use = 2 * tally->stories + sentence_run_use(&lists.runs[run]);
        for (size_t end = lists.runs[run].words_end; i < end; i++) {
            __builtin_prefetch(&words[lists.words[i + USES_AHEAD]], 1);
            WordUsage *word = &words[lists.words[i]];
            FirstUse first = last_use_update(&word->last, use);
            word->hits += first.hit * weight;
            word->originals += first.original * weight;
            word->is_ordinary |= !(lists.traits[i] & TRAIT_CAPITAL);
        }
    }
    tally->stories += (uint32_t)slice->story_count;
}

static void count_slice(void *own, const ReadSlice *slice, void *recent, QueryContext *context)
{
    RecentTally *tally = own;
    sample_stories(recent, slice, context);
    if (!query_context_fill_zeros(context, &tally->reservation, &tally->words,
                                  count_known_words(recent) * sizeof(WordUsage)))
        return;
    use_lists_fill(&tally->lists, slice, true);
    count_words(tally, slice);
    pair_counter_add(((Recent *)recent)->pairs, &tally->lists, slice->story_count, context);
}

static void end_tally(void *own, void *recent, QueryContext *context)
{
    RecentTally *tally = own;
    for (uint32_t i = 0; i < BUFFER_COUNT(&tally->words, WordUsage) && !context->failure; i++) {
        WordUsage *word = candidates_word(((Recent *)recent)->candidates, i);
        const WordUsage *usage = BUFFER_ITEMS(&tally->words, WordUsage) + i;
        word->hits += usage->hits;
        word->originals += usage->originals;
        word->is_ordinary |= usage->is_ordinary;
    }
    buffer_clear(&tally->words);
    reservation_clear(&tally->reservation);
    arena_clear(&tally->lists.arena);
}

static void choose_words(Candidates *candidates)
{
    for (uint32_t ordinal = 0; ordinal < term_ordinals_count(&candidates->terms); ordinal++) {
        WordUsage *word = candidates_word(candidates, ordinal);
        word->is_candidate = word->originals >= TRENDING_STORIES_MIN;
    }
}

void recent_count(QueryContext *context, const Snapshot *snapshot, const Selection *period,
                  Candidates *candidates)
{
    term_ordinals_init(&candidates->terms, sizeof(WordUsage));
    count_table_init(&candidates->pairs, 0);
    text_sample_init(&candidates->sample, TRENDING_SAMPLED_WORDS);
    Recent recent = {candidates, .sample_lock = PTHREAD_MUTEX_INITIALIZER,
                     .pairs = pair_counter_new(context)};
    term_translator_init(&recent.translator, &candidates->terms, true);
    PeriodReader *reader = period_reader_new(
        &recent.translator, (SliceCounter){sizeof(RecentTally), count_slice, end_tally, &recent});
    candidates->recent_originals = period_reader_read(reader, context, snapshot, period);
    period_reader_finish(reader, context);
    term_translator_clear(&recent.translator);
    pair_counter_finish(recent.pairs, candidates, context);
    if (!context->failure)
        choose_words(candidates);
}
