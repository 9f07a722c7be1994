#include "index/query/aggregate/trending/period_reader.h"

#include "base/threads.h"
#include "index/query/limits.h"
#include "index/query/parallel.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    /* Shorter sentences are often alike by chance, so they are never taken for copies. */
    COPIED_WORDS_MIN = 4,
    /* Reading and counting each need the processor's cache for their own tables, so they should not
     * alternate often. */
    SLICE_WORDS = 160000,
    /* A short period has smaller slices, so that every thread still gets several. */
    SLICES_PER_THREAD = 4,
    SLICE_WORDS_MIN = 10000,
};

/* What a thread needs for one slice. */
typedef struct {
    TermReader text;
    Buffer stories;     /* of SliceStory */
    Buffer hashes;      /* a uint64_t for each sentence that is long enough to be a copy */
    Buffer numbers;     /* the uint32_t number of each of those among the sentences seen */
    Buffer is_original; /* a bool for each sentence */
    Reservation reservation;
    void *tally;
} Workspace;

struct PeriodReader {
    TermTranslator *translator;
    SliceCounter counter;
    pthread_mutex_t idle_lock; /* Guards idle. */
    GPtrArray *idle;           /* of Workspace */
    _Atomic int64_t originals;

    Turnstile turnstile; /* Guards seen. */
    CountTable seen;     /* the hashes of the period's sentences */
};

PeriodReader *period_reader_new(TermTranslator *translator, SliceCounter counter)
{
    PeriodReader *reader = g_new(PeriodReader, 1);
    *reader = (PeriodReader){translator, counter, .idle_lock = PTHREAD_MUTEX_INITIALIZER,
                             .idle = g_ptr_array_new()};
    count_table_init(&reader->seen, 0);
    return reader;
}

static Workspace *take_workspace(PeriodReader *reader)
{
    LOCK_GUARD(&reader->idle_lock);
    if (reader->idle->len > 0)
        return g_ptr_array_steal_index(reader->idle, reader->idle->len - 1);
    Workspace *space = g_new0(Workspace, 1);
    space->text.translator = reader->translator;
    space->tally = g_malloc0(reader->counter.tally_size);
    return space;
}

static void read_stories(Workspace *space, SegmentSelection *slice)
{
    const WordList *words = &space->text.words;
    term_reader_rewind(&space->text);
    space->stories.length = 0;
    FOR_EACH_STORY (slice, slice->hits, story) {
        TermSequence read = term_reader_read(&space->text, slice, story);
        SliceStory noted = {story, (uint32_t)words->traits.length,
                            (uint32_t)BUFFER_COUNT(&words->sentences, uint32_t), read.weight,
                            read.title_words};
        BUFFER_PUSH(&space->stories, SliceStory, noted);
    }
}

static void hash_sentences(Workspace *space)
{
    const uint32_t *ordinals = BUFFER_ITEMS(&space->text.words.ordinals, uint32_t);
    const uint32_t *ends = BUFFER_ITEMS(&space->text.words.sentences, uint32_t);
    size_t count = BUFFER_COUNT(&space->text.words.sentences, uint32_t);
    space->hashes.length = space->is_original.length = 0;
    bool *is_original = buffer_extend(&space->is_original, count);
    for (size_t i = 0, begin = 0; i < count; begin = ends[i++]) {
        size_t words = ends[i] - begin;
        is_original[i] = words < COPIED_WORDS_MIN;
        if (!is_original[i])
            BUFFER_PUSH(&space->hashes, uint64_t,
                        XXH3_64bits(ordinals + begin, words * sizeof *ordinals));
    }
}

/* A sentence is new if it gets the table's next number. */
static void find_originals(CountTable *seen, Workspace *space, QueryContext *context)
{
    const uint64_t *hashes = BUFFER_ITEMS(&space->hashes, uint64_t);
    bool *is_original = BUFFER_ITEMS(&space->is_original, bool);
    for (size_t left = BUFFER_COUNT(&space->hashes, uint64_t); left > 0;) {
        if (seen->count == LIMIT_COUNTED_TERMS)
            count_table_empty(seen);
        uint32_t next = seen->count;
        size_t count = MIN(left, LIMIT_COUNTED_TERMS - next);
        uint32_t *numbers = buffer_reserve(&space->numbers, count * sizeof *numbers);
        if (!count_table_add_integers(seen, hashes, count, numbers, context))
            return;
        for (size_t i = 0; i < count; i++) {
            while (*is_original)
                is_original++;
            *is_original = numbers[i] == next;
            next += *is_original++;
        }
        hashes += count;
        left -= count;
    }
}

static int64_t weigh_originals(const ReadSlice *slice)
{
    int64_t weight = 0;
    size_t begin = 0;
    for (const SliceStory *story = slice->stories; story < slice->stories + slice->story_count;
         begin = story++->sentences_end)
        if (memchr(slice->is_original + begin, true, story->sentences_end - begin))
            weight += story->weight;
    return weight;
}

static void read_slice(SegmentSelection *selected, size_t number, void *data)
{
    PeriodReader *reader = data;
    QueryContext *context = selected->matcher.context;
    Workspace *space = take_workspace(reader);
    read_stories(space, selected);
    hash_sentences(space);
    query_context_reserve(context, &space->reservation,
                          space->stories.capacity + 2 * space->hashes.capacity);
    turnstile_enter(&reader->turnstile, number);
    if (!context->failure)
        find_originals(&reader->seen, space, context);
    turnstile_leave(&reader->turnstile);
    if (query_context_check_segment(context, selected->matcher.segment) &&
        space->stories.length > 0) {
        const ReadSlice slice = {selected->matcher.segment,
                                 BUFFER_ITEMS(&space->text.words.ordinals, uint32_t),
                                 BUFFER_ITEMS(&space->text.words.traits, uint8_t),
                                 space->text.words.traits.length,
                                 BUFFER_ITEMS(&space->text.words.sentences, uint32_t),
                                 BUFFER_ITEMS(&space->is_original, bool),
                                 BUFFER_ITEMS(&space->stories, SliceStory),
                                 BUFFER_COUNT(&space->stories, SliceStory)};
        reader->originals += weigh_originals(&slice);
        reader->counter.count(space->tally, &slice, reader->counter.data, context);
    }
    LOCK_GUARD(&reader->idle_lock);
    g_ptr_array_add(reader->idle, space);
}

static size_t count_slices(const SegmentSelection *selected)
{
    size_t enough = (size_t)SLICES_PER_THREAD * parallel_width(selected->matcher.context);
    return MAX(segment_selection_count_slices(selected, SLICE_WORDS),
               MIN(segment_selection_count_slices(selected, SLICE_WORDS_MIN), enough));
}

int64_t period_reader_read(PeriodReader *reader, QueryContext *context, const Snapshot *snapshot,
                           const Selection *period)
{
    reader->originals = 0;
    for (size_t part = 0; part < snapshot->part_count && !context->failure; part++) {
        SegmentRequest request = segment_request_of(snapshot, part, SELECT_HITS);
        SegmentSelection selected;
        if (snapshot->parts[part].live == 0 ||
            !segment_selection_open(&selected, context, &context->segment_arena, &request,
                                    period) ||
            selected.hits.bound == 0 || !term_translator_open(reader->translator, &selected))
            continue;
        reader->turnstile = TURNSTILE_INITIALIZER;
        segment_selection_visit_slices(&selected, count_slices(&selected), read_slice, reader);
    }
    count_table_empty(&reader->seen);
    return reader->originals;
}

void period_reader_finish(PeriodReader *reader, QueryContext *context)
{
    for (guint i = 0; i < reader->idle->len; i++) {
        g_autofree Workspace *space = reader->idle->pdata[i];
        if (!context->failure)
            term_reader_count_spellings(&space->text);
        reader->counter.end(space->tally, reader->counter.data, context);
        g_free(space->tally);
        term_reader_clear(&space->text);
        buffer_clear(&space->stories);
        buffer_clear(&space->hashes);
        buffer_clear(&space->numbers);
        buffer_clear(&space->is_original);
        reservation_clear(&space->reservation);
    }
    g_ptr_array_unref(reader->idle);
    count_table_clear(&reader->seen);
    g_free(reader);
}
