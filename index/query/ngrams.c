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
    NgramVisitor visit; /* `visit` and `data` are guarded by the turnstile */
    void *data;
    atomic_bool stopped;
    Turnstile turnstile;
    Buffer ends;  /* the int64_t end of each stretch */
    size_t words; /* of the last stretch, while they are being cut */
} NgramRun;

/* One thread's rows that wait for their turn. */
typedef struct {
    Arena text;
    Buffer rows; /* of NgramRow */
    Reservation reservation;
} HeldRows;

/* What a thread keeps from stretch to stretch. */
typedef struct {
    HeldRows held;
    void *partial;
} NgramWorker;

typedef struct {
    NgramRun *run;
    size_t number;
    int64_t end;
    int64_t slot; /* of the last row */
    bool has_turn;
    HeldRows *held;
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
    if (!run->stopped && !run->visit(row, run->data))
        run->stopped = true;
    return !run->stopped;
}

static void take_turn(NgramStretch *stretch)
{
    HeldRows *held = stretch->held;
    turnstile_enter(&stretch->run->turnstile, stretch->number);
    stretch->has_turn = true;
    for (size_t i = 0; i < BUFFER_COUNT(&held->rows, NgramRow); i++)
        pass_on(stretch->run, BUFFER_ITEMS(&held->rows, NgramRow) + i);
    held->rows.length = 0;
    arena_reset(&held->text);
}

/* After the stretch's last slot nothing is left to count, so holding its rows would gain nothing.
 */
static bool should_hold(NgramStretch *stretch, const NgramRow *row)
{
    if (BUFFER_COUNT(&stretch->held->rows, NgramRow) == HELD_ROWS_MAX)
        return false;
    if (row->time == stretch->slot)
        return true;
    stretch->slot = row->time;
    return row->time + NGRAM_SLOT_MS < stretch->end &&
           !turnstile_is_open(&stretch->run->turnstile, stretch->number);
}

/* The rows of a story share their station and show, which are then copied once. */
static Slice hold_label(HeldRows *held, Slice label, Slice previous)
{
    return slice_equal(label, previous) ? previous : arena_text(&held->text, label);
}

static bool hold_row(const NgramRow *row, void *data)
{
    NgramStretch *stretch = data;
    if (!stretch->has_turn && !should_hold(stretch, row))
        take_turn(stretch);
    if (stretch->has_turn)
        return pass_on(stretch->run, row);
    HeldRows *held = stretch->held;
    size_t count = BUFFER_COUNT(&held->rows, NgramRow);
    NgramRow last = count > 0 ? BUFFER_ITEMS(&held->rows, NgramRow)[count - 1]
                              : (NgramRow){.station = slice_of(""), .show = slice_of("")};
    BUFFER_PUSH(&held->rows, NgramRow,
                (NgramRow){row->time, hold_label(held, row->station, last.station),
                           hold_label(held, row->show, last.show),
                           arena_text(&held->text, row->ngram), row->count});
    return query_context_reserve(stretch->context, &held->reservation, held->rows.capacity);
}

static NgramWorker *state_of(Worker *worker, const NgramRun *run)
{
    if (!worker->state) {
        NgramWorker *own = worker->state = g_new0(NgramWorker, 1);
        own->partial = g_malloc(run->counting.collector->partial_size);
        aggregation_init_partial(&run->counting, own->partial);
    }
    return worker->state;
}

static void end_worker(Worker *worker, void *run)
{
    g_autofree NgramWorker *own = worker->state;
    aggregation_clear_partial(&((NgramRun *)run)->counting, own->partial);
    g_free(own->partial);
    arena_clear(&own->held.text);
    buffer_clear(&own->held.rows);
    reservation_clear(&own->held.reservation);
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
    NgramWorker *own = state_of(worker, run);
    NgramStretch stretch = {
        run, number, ends[number], TIME_NO_START, .held = &own->held, .context = worker->context};
    NgramOutput output = {hold_row, &stretch, false};
    if (!run->stopped)
        aggregation_run_by_interval(&counting, worker->context, own->partial, NGRAM_SLOT_MS,
                                    &output, &output.done);
    if (!stretch.has_turn)
        take_turn(&stretch);
    if (worker->context->failure)
        run->stopped = true;
    turnstile_leave(&run->turnstile);
}

bool ngrams_count(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                  unsigned words, NgramVisitor visit, void *data, GError **error)
{
    if (words < 1 || words > NGRAM_WORDS_MAX) {
        query_context_fail(context, ERROR_USAGE, "an n-gram has 1 to %d words", NGRAM_WORDS_MAX);
        return query_context_finish(context, error);
    }
    NgramRun run = {{&ngram_collector, &words, snapshot, selection, SELECT_LISTING},
                    visit,
                    data,
                    .turnstile = TURNSTILE_INITIALIZER};
    if (parallel_width(context) == 1)
        BUFFER_PUSH(&run.ends, int64_t, selection->range.to);
    else
        time_order_visit(context, snapshot, selection, false, note_hit, &run);
    parallel_run(context, &(ParallelLoop){BUFFER_COUNT(&run.ends, int64_t), count_stretch,
                                          end_worker, &run});
    buffer_clear(&run.ends);
    return query_context_finish(context, error);
}
