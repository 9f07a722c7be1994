#include "index/query/aggregate/trending/recent.h"

#include "base/threads.h"
#include "index/query/aggregate/trending/use_lists.h"
#include "index/query/limits.h"

/* The threads share the tables, because the pairs take most of the query's memory. */
typedef struct {
    Candidates *candidates;
    TermTranslator translator;
    pthread_mutex_t sample_lock; /* Guards the candidates' sample. */
    pthread_mutex_t pairs_lock;  /* Guards stories and the candidates' pairs. */
    uint64_t stories;            /* how many have been counted, which numbers them from 1 */
} Recent;

typedef struct {
    Buffer words; /* a WordUsage for each ordinal so far */
    Reservation reservation;
    uint32_t stories; /* how many it has counted, which numbers them from 1 */
    UseLists lists;
} RecentTally;

/* Which of a term's counts a use adds the story to. */
typedef struct {
    bool hit;
    bool original;
} FirstUse;

static FirstUse note_use(LastUse *last, LastUse use)
{
    FirstUse first = {*last / 2 != use / 2, (use % 2) & (*last != use)};
    *last = MAX(*last, use);
    return first;
}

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

static LastUse use_in(const SentenceRun *run, uint64_t earlier_stories)
{
    return (LastUse)(2 * (earlier_stories + 1 + run->story) + run->is_original);
}

static void count_words(RecentTally *tally, const ReadSlice *slice)
{
    WordUsage *words = BUFFER_ITEMS(&tally->words, WordUsage);
    const UseLists lists = tally->lists;
    for (size_t run = 0, i = 0; run < lists.run_count; run++) {
        int64_t weight = slice->stories[lists.runs[run].story].weight;
        LastUse use = use_in(&lists.runs[run], tally->stories);
        for (size_t end = lists.runs[run].words_end; i < end; i++) {
            WordUsage *word = &words[lists.words[i]];
            FirstUse first = note_use(&word->last, use);
            word->hits += first.hit * weight;
            word->originals += first.original * weight;
            word->is_ordinary |= !(lists.traits[i] & TRAIT_CAPITAL);
        }
    }
    tally->stories += (uint32_t)slice->story_count;
}

static void count_pairs(Recent *recent, const UseLists *lists, size_t stories,
                        QueryContext *context)
{
    CountTable *table = &recent->candidates->pairs;
    LOCK_GUARD(&recent->pairs_lock);
    uint64_t earlier_stories = recent->stories;
    recent->stories += stories;
    if (recent->stories > LIMIT_TRENDING_STORIES)
        query_context_fail(context, ERROR_USAGE,
                           "the range has more than %d stories; narrow it or the query",
                           LIMIT_TRENDING_STORIES);
    if (!count_table_add_integers(table, lists->pairs, lists->pair_count, lists->pair_numbers,
                                  context))
        return;
    for (size_t run = 0, i = 0; run < lists->run_count; run++) {
        LastUse use = use_in(&lists->runs[run], earlier_stories);
        for (size_t end = lists->runs[run].pairs_end; i < end; i++) {
            PairUsage *pair = count_table_value(table, lists->pair_numbers[i]);
            FirstUse first = note_use(&pair->last, use);
            pair->hits += first.hit;
            pair->originals += first.original;
        }
    }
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
    count_pairs(recent, &tally->lists, slice->story_count, context);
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

static bool is_candidate_pair(const void *usage)
{
    return ((const PairUsage *)usage)->originals >= TRENDING_STORIES_MIN;
}

static void choose_candidates(Candidates *candidates)
{
    count_table_retain(&candidates->pairs, is_candidate_pair);
    for (uint32_t ordinal = 0; ordinal < term_ordinals_count(&candidates->terms); ordinal++) {
        WordUsage *word = candidates_word(candidates, ordinal);
        word->is_candidate = word->originals >= TRENDING_STORIES_MIN;
    }
}

void recent_count(QueryContext *context, const Snapshot *snapshot, const Selection *period,
                  Candidates *candidates)
{
    term_ordinals_init(&candidates->terms, sizeof(WordUsage));
    count_table_init(&candidates->pairs, sizeof(PairUsage));
    text_sample_init(&candidates->sample, TRENDING_SAMPLED_WORDS);
    Recent recent = {candidates, .sample_lock = PTHREAD_MUTEX_INITIALIZER,
                     .pairs_lock = PTHREAD_MUTEX_INITIALIZER};
    term_translator_init(&recent.translator, &candidates->terms, true);
    PeriodReader *reader = period_reader_new(
        &recent.translator, (SliceCounter){sizeof(RecentTally), count_slice, end_tally, &recent});
    candidates->recent_originals = period_reader_read(reader, context, snapshot, period);
    period_reader_finish(reader, context);
    term_translator_clear(&recent.translator);
    if (!context->failure)
        choose_candidates(candidates);
}
