#include "index/query/aggregate/count_collector.h"

#include "index/query/aggregate/interval_sums.h"
#include "index/query/remote/codec.h"

typedef struct {
    bool tone;
    Tally tally;
} PartialCount;

static void init(void *partial, const void *parameters)
{
    PartialCount *count = partial;
    count->tone = *(const bool *)parameters;
}

static void collect(void *partial, SegmentSelection *selected)
{
    PartialCount *count = partial;
    Tally *tally = &count->tally;
    const uint32_t starts[] = {selected->range.begin, selected->range.end};
    interval_sums_add(
        selected, (Intervals){starts, 1},
        (IntervalSums){&tally->hits, &tally->total, count->tone ? &tally->tone : NULL});
}

static void merge(void *partial, void *other, G_GNUC_UNUSED QueryContext *context)
{
    Tally *tally = &((PartialCount *)partial)->tally;
    const Tally *added = &((PartialCount *)other)->tally;
    tally->hits += added->hits;
    tally->total += added->total;
    tone_sum_merge(&tally->tone, &added->tone, 1);
}

static void finish(void *partial, void *answer, G_GNUC_UNUSED QueryContext *context)
{
    *(Tally *)answer = ((PartialCount *)partial)->tally;
}

const Collector count_collector = {sizeof(PartialCount), init, collect, merge, finish, NULL};

static void write_parameters(const void *tone, Buffer *request)
{
    bytes_put_number(request, *(const bool *)tone);
}

static void read_parameters(Aggregation *aggregation, ByteReader *request, ParameterMemory *memory)
{
    bool tone = codec_take_wants_tone(request, aggregation, memory->context);
    aggregation->parameters = arena_copy(&memory->arena, &tone, sizeof tone);
    aggregation->mode = tone ? SELECT_TOTALS : SELECT_COUNTS;
}

static void write_partial(const void *partial, Buffer *reply)
{
    const Tally *tally = &((const PartialCount *)partial)->tally;
    bytes_put_number(reply, tally->hits);
    bytes_put_number(reply, tally->total);
    codec_put_tone(reply, &tally->tone);
}

static void add_partial(void *partial, ByteReader *reply, G_GNUC_UNUSED QueryContext *context)
{
    Tally *tally = &((PartialCount *)partial)->tally;
    tally->hits += bytes_take_sum(reply);
    tally->total += bytes_take_sum(reply);
    codec_add_tone(reply, &tally->tone);
}

const CollectorCodec count_codec = {&count_collector, write_parameters, read_parameters,
                                    write_partial, add_partial};
