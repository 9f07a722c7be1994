#include "index/query/aggregate/terms/top_collector.h"

#include "index/query/aggregate/terms/bulk_counter.h"
#include "index/query/remote/codec.h"

typedef struct {
    WordCounts words;
    TermTranslator translator;
    TermReader reader;
    uint64_t stories; /* how many have been read, which numbers them from 1 */
} PartialTop;

static void init(void *partial, const void *sampled_words)
{
    PartialTop *top = partial;
    term_ordinals_init(&top->words.terms, sizeof(WordCount));
    text_sample_init(&top->words.sample, *(const size_t *)sampled_words);
    term_translator_init(&top->translator, &top->words.terms, true);
    top->reader.translator = &top->translator;
}

/* The table is a copy, so the compiler knows that counting does not move its entries. */
static void count_story(const TermOrdinals terms, TermSequence story, uint64_t number,
                        bool only_characters)
{
    for (size_t i = 0; i < story.count; i++) {
        if (only_characters && !traits_are_of_characters(story.traits[i]))
            continue;
        WordCount *count = term_ordinals_counts(&terms, story.ordinals[i]);
        count->hits += (count->last_story != number) * (int64_t)story.weight;
        count->occurrences += story.weight;
        count->last_story = number;
    }
}

/* `bulk` is NULL, or counts all words but those of characters. */
static void add_story(PartialTop *top, SegmentSelection *selected, uint32_t story,
                      const BulkCounter *bulk)
{
    QueryContext *context = selected->matcher.context;
    uint64_t hash = text_sample_hash(selected->matcher.segment, story);
    bool is_sampled = text_sample_wants(&top->words.sample, hash);
    if (bulk && !bulk_counter_add(bulk, story) && !is_sampled)
        return;
    term_reader_rewind(&top->reader);
    TermSequence words = term_reader_read(&top->reader, selected, story);
    if (context->failure)
        return;
    count_story(top->words.terms, words, ++top->stories, bulk != NULL);
    if (is_sampled)
        text_sample_add(&top->words.sample, hash, words, context);
}

static void collect(void *partial, SegmentSelection *selected)
{
    PartialTop *top = partial;
    QueryContext *context = selected->matcher.context;
    if (selected->hits.bound == 0 || !term_translator_open(&top->translator, selected))
        return;
    bool in_bulk = top->reader.spells_only_characters = bulk_counter_suits(selected);
    BulkCounter bulk = in_bulk ? bulk_counter_of(selected) : (BulkCounter){0};
    FOR_EACH_STORY (selected, selected->hits, story) {
        add_story(top, selected, story, in_bulk ? &bulk : NULL);
    }
    if (in_bulk && !context->failure)
        bulk_counter_finish(&bulk, &top->translator);
    if (!context->failure)
        term_reader_count_spellings(&top->reader);
}

static void merge(void *partial, void *other, QueryContext *context)
{
    PartialTop *top = partial;
    const PartialTop *added = other;
    g_autofree uint32_t *ordinals =
        term_ordinals_merge(&top->words.terms, &added->words.terms, context);
    if (!ordinals)
        return;
    text_sample_merge(&top->words.sample, &added->words.sample, ordinals, context);
    for (uint32_t i = 0; i < term_ordinals_count(&added->words.terms); i++) {
        WordCount *sum = term_ordinals_counts(&top->words.terms, ordinals[i]);
        const WordCount *count = term_ordinals_counts(&added->words.terms, i);
        sum->hits += count->hits;
        sum->occurrences += count->occurrences;
    }
}

static void finish(void *partial, void *answer, G_GNUC_UNUSED QueryContext *context)
{
    PartialTop *top = partial;
    *(WordCounts *)answer = top->words;
    top->words = (WordCounts){0};
}

static void clear(void *partial)
{
    PartialTop *top = partial;
    term_reader_clear(&top->reader);
    term_translator_clear(&top->translator);
    word_counts_clear(&top->words);
}

const Collector top_collector = {sizeof(PartialTop), init, collect, merge, finish, clear};

static void write_parameters(const void *sampled_words, Buffer *request)
{
    const size_t *count = sampled_words;
    bytes_put_number(request, (int64_t)count[0]);
}

static void read_parameters(Aggregation *aggregation, ByteReader *request, ParameterMemory *memory)
{
    size_t sampled_words = (size_t)bytes_take_number(request, 0, TOP_SAMPLED_WORDS);
    aggregation->parameters = arena_copy(&memory->arena, &sampled_words, sizeof sampled_words);
    aggregation->mode = SELECT_HITS;
}

static void write_partial(const void *partial, Buffer *reply)
{
    const WordCounts *words = &((const PartialTop *)partial)->words;
    bytes_put_number(reply, term_ordinals_count(&words->terms));
    for (uint32_t i = 0; i < term_ordinals_count(&words->terms); i++) {
        const WordCount *count = term_ordinals_counts(&words->terms, i);
        bytes_put_slice(reply, term_ordinals_text(&words->terms, i));
        bytes_put_number(reply, count->hits);
        bytes_put_number(reply, count->occurrences);
    }
    spellings_write(&words->terms.spellings, reply);
    text_sample_write(&words->sample, reply);
}

static void add_partial(void *partial, ByteReader *reply, QueryContext *context)
{
    WordCounts *words = &((PartialTop *)partial)->words;
    size_t count = bytes_take_length(reply);
    g_autofree uint32_t *ordinals = g_new(uint32_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        ordinals[i] = term_ordinals_add(&words->terms, bytes_take_slice(reply), context);
        if (context->failure || reply->failed)
            return;
        WordCount *sum = term_ordinals_counts(&words->terms, ordinals[i]);
        sum->hits += bytes_take_sum(reply);
        sum->occurrences += bytes_take_sum(reply);
    }
    spellings_read(&words->terms.spellings, reply, (TermRenumbering){ordinals, count}, context);
    text_sample_read(&words->sample, reply, (TermRenumbering){ordinals, count}, context);
}

const CollectorCodec top_codec = {&top_collector, write_parameters, read_parameters, write_partial,
                                  add_partial};
