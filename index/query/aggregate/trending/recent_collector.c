#include "index/query/aggregate/trending/recent_collector.h"

#include "index/query/aggregate/trending/candidates.h"
#include "index/query/aggregate/trending/copies.h"
#include "index/query/aggregate/trending/integer_table.h"

typedef struct {
    int64_t hits;
    int64_t originals;
    uint64_t last_hit;      /* the last story that was counted in `hits` */
    uint64_t last_original; /* the last story that was counted in `originals` */
} Usage;

typedef struct {
    TermOrdinals terms;
    CopyDetector copies;
    Buffer words;      /* a Usage for each ordinal */
    GHashTable *pairs; /* from a pair_key to a Usage in `pair_usages` */
    Arena pair_usages;
    int64_t originals;     /* the stories that have any original sentence */
    uint64_t story;        /* how many have been read, which numbers them from 1 */
    QueryContext *context; /* of the step that is running */
} PartialRecent;

static void init(void *partial, const void *first_parts)
{
    PartialRecent *recent = partial;
    term_ordinals_init(&recent->terms);
    copy_detector_init(&recent->copies, (GHashTable *)first_parts, &recent->terms);
    recent->pairs = integer_table_new();
}

static void count_use(Usage *usage, uint64_t story, uint32_t weight, bool original)
{
    if (usage->last_hit != story) {
        usage->last_hit = story;
        usage->hits += weight;
    }
    if (original && usage->last_original != story) {
        usage->last_original = story;
        usage->originals += weight;
    }
}

/* Adds the pair if it is new. Returns NULL, with the evaluation failed, if there are too many. */
static Usage *find_pair(PartialRecent *recent, uint32_t first, uint32_t second)
{
    Usage *usage = g_hash_table_lookup(recent->pairs, pair_key(first, second));
    if (!usage && term_count_check(recent->context, g_hash_table_size(recent->pairs))) {
        usage = ARENA_ZEROS(&recent->pair_usages, Usage, 1);
        g_hash_table_insert(recent->pairs, pair_key(first, second), usage);
    }
    return usage;
}

static void count_sentence(PartialRecent *recent, TermSequence sentence, bool original)
{
    const TermOccurrence *words = sentence.words;
    for (size_t i = 0; i < sentence.count; i++) {
        if (words[i].kind != WORD_CONTENT)
            continue;
        count_use(&BUFFER_ITEMS(&recent->words, Usage)[words[i].ordinal], recent->story,
                  sentence.weight, original);
        Usage *pair = ends_pair(sentence, i)
                          ? find_pair(recent, words[i - 1].ordinal, words[i].ordinal)
                          : NULL;
        if (pair)
            count_use(pair, recent->story, sentence.weight, original);
    }
}

static void count_story(TermSequence story, void *partial)
{
    PartialRecent *recent = partial;
    term_ordinals_fit(&recent->terms, &recent->words, sizeof(Usage));
    recent->story++;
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
    recent->copies.part = selected->part;
    term_reader_visit(selected, &recent->terms, count_story, recent);
}

static void add_usage(Usage *usage, const Usage *added)
{
    usage->hits += added->hits;
    usage->originals += added->originals;
}

static void merge(void *partial, void *other, QueryContext *context)
{
    PartialRecent *recent = partial;
    const PartialRecent *added = other;
    recent->context = context;
    g_autofree uint32_t *ordinals = term_ordinals_merge(&recent->terms, &added->terms, context);
    if (!ordinals)
        return;
    recent->originals += added->originals;
    Usage *words = term_ordinals_fit(&recent->terms, &recent->words, sizeof(Usage));
    for (size_t i = 0; i < BUFFER_COUNT(&added->words, Usage); i++)
        add_usage(&words[ordinals[i]], &BUFFER_ITEMS(&added->words, Usage)[i]);

    GHashTableIter pairs;
    gpointer key = NULL;
    gpointer usage = NULL;
    g_hash_table_iter_init(&pairs, added->pairs);
    while (g_hash_table_iter_next(&pairs, &key, &usage)) {
        Usage *pair =
            find_pair(recent, ordinals[pair_key_first(key)], ordinals[pair_key_second(key)]);
        if (!pair)
            return;
        add_usage(pair, usage);
    }
}

/* Returns the new candidate's number, or 0 if the term is too rare to be one. */
static uint32_t add_candidate(Candidates *candidates, const Usage *usage, uint32_t first,
                              uint32_t second)
{
    if (usage->originals < TRENDING_STORIES_MIN)
        return 0;
    BUFFER_PUSH(&candidates->list, Candidate,
                (Candidate){first, second, usage->hits, usage->originals, 0});
    return (uint32_t)BUFFER_COUNT(&candidates->list, Candidate);
}

/* The table of pairs is the largest, so it is given candidates' numbers in place and handed on. */
static void finish(void *partial, void *answer, G_GNUC_UNUSED QueryContext *context)
{
    PartialRecent *recent = partial;
    Candidates *candidates = answer;
    copy_detector_clear(&recent->copies);
    GHashTableIter pairs;
    gpointer key = NULL;
    gpointer usage = NULL;
    g_hash_table_iter_init(&pairs, recent->pairs);
    while (g_hash_table_iter_next(&pairs, &key, &usage)) {
        uint32_t number =
            add_candidate(candidates, usage, pair_key_first(key), pair_key_second(key));
        g_hash_table_iter_replace(&pairs, GUINT_TO_POINTER(number));
    }
    candidates->pair_numbers = g_hash_table_ref(recent->pairs);
    candidates->word_numbers = g_new0(uint32_t, term_ordinals_count(&recent->terms));
    for (uint32_t word = 0; word < BUFFER_COUNT(&recent->words, Usage); word++)
        candidates->word_numbers[word] =
            add_candidate(candidates, &BUFFER_ITEMS(&recent->words, Usage)[word], word, TERM_NONE);
    candidates->recent_originals = recent->originals;
    candidates->terms = recent->terms;
    recent->terms = (TermOrdinals){0};
}

static void clear(void *partial)
{
    PartialRecent *recent = partial;
    term_ordinals_clear(&recent->terms);
    copy_detector_clear(&recent->copies);
    buffer_clear(&recent->words);
    g_hash_table_unref(recent->pairs);
    arena_clear(&recent->pair_usages);
}

const Collector recent_collector = {sizeof(PartialRecent), init, collect, merge, finish, clear};
