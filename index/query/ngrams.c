/* The range is cut into stretches of whole slots, which threads count side by side. Each holds its
 * rows back until those of all earlier stretches have been visited. */
#include "index/query/ngrams.h"

#include "index/query/aggregate/ngrams/ngram_collector.h"
#include "index/query/match/time_order.h"
#include "index/query/parallel.h"

enum {
    /* Counting these takes some 5 ms, and far longer than evaluating most queries once more. */
    STRETCH_WORDS = 30000,
    /* With this many rows, a thread waits for its turn, so a huge slot is not held twice. */
    HELD_ROWS_MAX = 2 * STRETCH_WORDS,
};

typedef struct {
    Aggregation counting;
    NgramOutput output; /* guarded by the turnstile */
    atomic_bool stopped;
    Turnstile turnstile;
    Buffer ends;  /* the int64_t end of each stretch */
    size_t words; /* of the last stretch, while they are being cut */
} NgramRun;

typedef struct {
    NgramRun *run;
    size_t number;
    bool has_turn;
    Arena held_text;
    Buffer held_rows; /* of NgramRow */
    Reservation reservation;
    QueryContext *context;
} NgramStretch;

static bool note_hit(SegmentSelection *selected, uint32_t story, int64_t time, void *data)
{
    NgramRun *run = data;
    int64_t slot_end = calendar_floor(time, NGRAM_SLOT_MS) + NGRAM_SLOT_MS;
    size_t count = BUFFER_COUNT(&run->ends, int64_t);
    if (count == 0 ||
        (slot_end > BUFFER_ITEMS(&run->ends, int64_t)[count - 1] &&
         run->words >= parallel_task_size(selected->matcher.context, STRETCH_WORDS))) {
        buffer_extend(&run->ends, sizeof slot_end);
        run->words = 0;
        count++;
    }
    BUFFER_ITEMS(&run->ends, int64_t)[count - 1] = slot_end;
    run->words += story_words(selected->matcher.segment, story) + 1;
    return true;
}

static bool pass_on(NgramRun *run, const NgramRow *row)
{
    if (!run->stopped && !run->output.visit(row, run->output.data))
        run->stopped = true;
    return !run->stopped;
}

static void take_turn(NgramStretch *stretch)
{
    turnstile_enter(&stretch->run->turnstile, stretch->number);
    stretch->has_turn = true;
    for (size_t i = 0; i < BUFFER_COUNT(&stretch->held_rows, NgramRow); i++)
        pass_on(stretch->run, BUFFER_ITEMS(&stretch->held_rows, NgramRow) + i);
}

static bool hold_row(const NgramRow *row, void *data)
{
    NgramStretch *stretch = data;
    if (!stretch->has_turn && BUFFER_COUNT(&stretch->held_rows, NgramRow) == HELD_ROWS_MAX)
        take_turn(stretch);
    if (stretch->has_turn)
        return pass_on(stretch->run, row);
    Arena *text = &stretch->held_text;
    BUFFER_PUSH(&stretch->held_rows, NgramRow,
                (NgramRow){row->time, arena_text(text, row->station), arena_text(text, row->show),
                           arena_text(text, row->ngram), row->count});
    return query_context_reserve(stretch->context, &stretch->reservation,
                                 stretch->held_rows.capacity);
}

static void count_stretch(Worker *worker, size_t number, void *data)
{
    NgramRun *run = data;
    const int64_t *ends = BUFFER_ITEMS(&run->ends, int64_t);
    Selection selection = *run->counting.selection;
    selection.range = (TimeRange){number > 0 ? ends[number - 1] : selection.range.from,
                                  MIN(ends[number], selection.range.to)};
    Aggregation counting = run->counting;
    counting.selection = &selection;
    NgramStretch stretch = {run, number, .context = worker->context};
    NgramOutput output = {hold_row, &stretch, false};
    if (!run->stopped)
        aggregation_run_by_interval(&counting, worker->context, NGRAM_SLOT_MS, &output,
                                    &output.done);
    if (!stretch.has_turn)
        take_turn(&stretch);
    if (worker->context->failure)
        run->stopped = true;
    turnstile_leave(&run->turnstile);
    arena_clear(&stretch.held_text);
    buffer_clear(&stretch.held_rows);
    reservation_clear(&stretch.reservation);
}

bool ngrams_count(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                  unsigned words, NgramVisitor visit, void *data, GError **error)
{
    if (words < 1 || words > NGRAM_WORDS_MAX) {
        query_context_fail(context, ERROR_USAGE, "an n-gram has 1 to %d words", NGRAM_WORDS_MAX);
        return query_context_finish(context, error);
    }
    NgramRun run = {{&ngram_collector, &words, snapshot, selection, SELECT_LISTING},
                    {visit, data, false},
                    .turnstile = TURNSTILE_INITIALIZER};
    if (parallel_width(context) == 1) {
        aggregation_run_by_interval(&run.counting, context, NGRAM_SLOT_MS, &run.output,
                                    &run.output.done);
    } else {
        time_order_visit(context, snapshot, selection, false, note_hit, &run);
        parallel_run(context, &(ParallelLoop){BUFFER_COUNT(&run.ends, int64_t), count_stretch,
                                              .data = &run});
        buffer_clear(&run.ends);
    }
    return query_context_finish(context, error);
}
