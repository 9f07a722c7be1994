#include "index/query/aggregate/count_collector.h"

#include "index/query/aggregate/interval_sums.h"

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
        selected, (Intervals){starts, 1, NULL},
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
