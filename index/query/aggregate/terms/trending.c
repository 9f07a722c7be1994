/* A term trends if more stories of the range use it than its share of the time before foretells.
 * The score is the Poisson log-likelihood ratio, so a doubling counts for more the more stories it
 * rests on. Only original sentences count: one that another story of the same stretch has word for
 * word, as syndicated copies and boilerplate do, adds to a term's hits but not to its score. The
 * time before is read in stretches as long as the range, or daily boilerplate would seem new. */
#include "index/query/aggregate/terms/term_reader.h"
#include "index/query/limits.h"
#include "index/query/series.h"
#include "index/text/analyser.h"

#include <math.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    BASELINE_LENGTHS = 7, /* of the range; for a day, that has each weekday once */
    STORIES_MIN = 2,
    COPIED_WORDS_MIN = 4, /* shorter sentences are alike by chance */
    NUMBER_BITS = 32,
};

#define GROWTH_MIN 1.5

/* The stories that a term is taken to have had before, beyond those seen; no rate is then zero. */
#define UNSEEN_STORIES 0.5

typedef enum {
    PERIOD_NOW,
    PERIOD_BEFORE,
    PERIOD_COUNT
} Period;

typedef struct {
    int64_t hits;
    int64_t originals[PERIOD_COUNT];
    uint64_t last_hit; /* the story that each was last counted for */
    uint64_t last_original;
    bool covered; /* a word that is only ever used in one pair, which trends in its place */
} Usage;

typedef struct {
    Census *census;
    Period period;
    uint64_t story;
    int64_t originals[PERIOD_COUNT];
    Buffer words;      /* a Usage for each word */
    GHashTable *pairs; /* two words' numbers, side by side in the key, to a Usage */
    Arena pair_usages;
    Buffer numbers;        /* of one sentence's words */
    GHashTable *sentences; /* hashes of those seen in this stretch */
} Trending;

/* GLib's own hash of a pointer drops the upper half. */
static guint hash_key(gconstpointer key)
{
    return (guint)XXH3_64bits((const void *)&key, sizeof key);
}

static bool is_original(Trending *trending, const CensusWord *words, size_t count)
{
    if (count < COPIED_WORDS_MIN)
        return true;
    uint32_t *numbers = buffer_reserve(&trending->numbers, count * sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = words[i].number;
    uint64_t hash = XXH3_64bits(numbers, count * sizeof *numbers);
    /* Forgetting lets a sentence count once more, which is better than growing without bound. */
    if (g_hash_table_size(trending->sentences) >= LIMIT_COUNTED_TERMS)
        g_hash_table_remove_all(trending->sentences);
    return g_hash_table_add(trending->sentences, GSIZE_TO_POINTER(hash));
}

static void count_use(const Trending *trending, Usage *usage, uint32_t weight, bool original)
{
    if (trending->period == PERIOD_NOW && usage->last_hit != trending->story) {
        usage->last_hit = trending->story;
        usage->hits += weight;
    }
    if (original && usage->last_original != trending->story) {
        usage->last_original = trending->story;
        usage->originals[trending->period] += weight;
    }
}

/* NULL for a pair of the time before that cannot trend. */
static Usage *find_pair(Trending *trending, uint32_t first, uint32_t second)
{
    const Usage *words = BUFFER_ITEMS(&trending->words, Usage);
    bool before = trending->period == PERIOD_BEFORE;
    if (before && MIN(words[first].hits, words[second].hits) < STORIES_MIN)
        return NULL;
    gpointer key = GSIZE_TO_POINTER((uint64_t)first << NUMBER_BITS | second);
    Usage *usage = g_hash_table_lookup(trending->pairs, key);
    if (!usage && !before && census_allows(trending->census, g_hash_table_size(trending->pairs))) {
        usage = ARENA_ZEROS(&trending->pair_usages, Usage, 1);
        g_hash_table_insert(trending->pairs, key, usage);
    }
    return usage;
}

static void count_sentence(Trending *trending, CensusStory sentence, bool original)
{
    const CensusWord *words = sentence.words;
    for (size_t i = 0; i < sentence.count; i++) {
        if (words[i].kind != WORD_CONTENT)
            continue;
        count_use(trending, &BUFFER_ITEMS(&trending->words, Usage)[words[i].number],
                  sentence.weight, original);
        if (i == 0 || !words[i].follows || words[i - 1].kind != WORD_CONTENT)
            continue;
        Usage *pair = find_pair(trending, words[i - 1].number, words[i].number);
        if (pair)
            count_use(trending, pair, sentence.weight, original);
    }
}

static void count_story(CensusStory story, void *data)
{
    Trending *trending = data;
    census_fit(trending->census, &trending->words, sizeof(Usage));
    trending->story++;
    bool has_original = false;
    for (size_t begin = 0, end = 1; end <= story.count; end++) {
        if (end < story.count && !story.words[end].starts_sentence)
            continue;
        CensusStory sentence = {story.words + begin, end - begin, story.weight};
        bool original = is_original(trending, sentence.words, sentence.count);
        if (original || trending->period == PERIOD_NOW)
            count_sentence(trending, sentence, original);
        has_original |= original;
        begin = end;
    }
    trending->originals[trending->period] += has_original ? story.weight : 0;
}

/* Fills in the numbers, and says whether the term trends. */
static bool judge(const Trending *trending, const Usage *usage, TermCount *count)
{
    double seen = (double)usage->originals[PERIOD_NOW];
    double now = (double)trending->originals[PERIOD_NOW];
    double before = (double)trending->originals[PERIOD_BEFORE];
    /* With nothing before, every term is new, and the commonest come first. */
    double expected =
        before > 0 ? ((double)usage->originals[PERIOD_BEFORE] + UNSEEN_STORIES) / before * now
                   : UNSEEN_STORIES;
    if (seen < STORIES_MIN || seen < GROWTH_MIN * expected)
        return false;
    *count = (TermCount){.hits = usage->hits,
                         .expected = expected,
                         .score = seen * log(seen / expected) - (seen - expected)};
    return true;
}

static char *pair_text(const Census *census, uint64_t key)
{
    Slice first = census_text(census, (uint32_t)(key >> NUMBER_BITS));
    Slice second = census_text(census, (uint32_t)key);
    bool hangul = g_unichar_get_script(g_utf8_get_char(second.data)) == G_UNICODE_SCRIPT_HANGUL;
    bool spaced = hangul || !((analyser_flags(first) | analyser_flags(second)) & FORM_CHARACTER);
    return g_strdup_printf("%.*s%s%.*s", (int)first.length, first.data, spaced ? " " : "",
                           (int)second.length, second.data);
}

static void collect(const Trending *trending, GArray *counts)
{
    Usage *words = BUFFER_ITEMS(&trending->words, Usage);
    TermCount count;
    GHashTableIter pairs;
    gpointer key = NULL;
    gpointer usage = NULL;
    g_hash_table_iter_init(&pairs, trending->pairs);
    while (g_hash_table_iter_next(&pairs, &key, &usage)) {
        if (!judge(trending, usage, &count))
            continue;
        uint64_t numbers = GPOINTER_TO_SIZE(key);
        count.term = pair_text(trending->census, numbers);
        g_array_append_val(counts, count);
        words[numbers >> NUMBER_BITS].covered |= words[numbers >> NUMBER_BITS].hits == count.hits;
        words[(uint32_t)numbers].covered |= words[(uint32_t)numbers].hits == count.hits;
    }
    for (uint32_t word = 0; word < BUFFER_COUNT(&trending->words, Usage); word++) {
        if (!words[word].covered && judge(trending, &words[word], &count)) {
            Slice text = census_text(trending->census, word);
            count.term = g_strndup(text.data, text.length);
            g_array_append_val(counts, count);
        }
    }
}

static void count_stretch(Trending *trending, const Snapshot *snapshot, Selection selection,
                          TimeRange stretch)
{
    selection.range = stretch;
    census_take(trending->census, snapshot, &selection, count_story, trending);
    g_hash_table_remove_all(trending->sentences);
}

GArray *terms_trending(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                       const TermsOptions *options, GError **error)
{
    TimeRange now = series_range(snapshot, selection->range);
    if (selection->range.from == TIME_NO_START && now.from < now.to)
        now.from = now.to - DAY_MS;
    int64_t length = MAX(now.to - now.from, HOUR_MS);
    int64_t earliest = now.from - MAX(BASELINE_LENGTHS * length, WEEK_MS);

    g_autoptr(Census) census = census_new(context);
    g_autoptr(GHashTable) pairs = g_hash_table_new(hash_key, NULL);
    g_autoptr(GHashTable) sentences = g_hash_table_new(hash_key, NULL);
    Trending trending = {.census = census, .pairs = pairs, .sentences = sentences};
    count_stretch(&trending, snapshot, *selection, now);
    trending.period = PERIOD_BEFORE;
    for (int64_t end = now.from; end > earliest; end -= length)
        count_stretch(&trending, snapshot, *selection, (TimeRange){end - length, end});
    GArray *counts = term_counts_new();
    if (!context->failure)
        collect(&trending, counts);
    buffer_clear(&trending.words);
    buffer_clear(&trending.numbers);
    arena_clear(&trending.pair_usages);
    return term_counts_finish(counts, options->limit, context, error);
}
