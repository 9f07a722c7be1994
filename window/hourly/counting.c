#include "window/hourly/counting.h"

#include "base/bitmap.h"
#include "index/query/series.h"

void counting_init(Counting *counting, QueryContext *query_context, Corpus corpus)
{
    *counting = (Counting){.query_context = query_context,
                           .everything = query_parse("*", corpus, NULL, NULL)};
}

void counting_clear(Counting *counting)
{
    g_clear_pointer(&counting->everything, query_unref);
    buffer_clear(&counting->matches);
    hours_clear(&counting->run);
}

/* Makes `run` the hourly sums of the matches. */
static void sum_matches(HourSeries *run, const DeltaPart *part, const StoryMatch *matches,
                        size_t count)
{
    run->count = 0;
    if (count == 0)
        return;
    SegmentHours hours = segment_hours(part->segment);
    Hour first = hour_of(hours.start);
    uint32_t at = 0;
    for (const StoryMatch *match = matches; match < matches + count; match++) {
        while (at + 1 < hours.count && hours.first[at + 1] <= match->story)
            at++;
        HourCell *cell = hours_last(run, first + (Hour)at);
        cell->count += part->sign * (int64_t)match->hits;
        if (match->tone != TONE_UNKNOWN) {
            cell->scored += part->sign;
            cell->negative += match->tone < -TONE_NEUTRAL_MAX ? part->sign : 0;
            cell->tone_sum += (int64_t)part->sign * match->tone;
        }
    }
}

void counting_add_matches(Counting *counting, const DeltaPart *part, const StoryMatch *matches,
                          size_t count, HourSeries *sums)
{
    sum_matches(&counting->run, part, matches, count);
    hours_add(sums, &counting->run, 0);
}

static bool count_hits(Counting *counting, const DeltaPart *part, const Selection *selection,
                       GError **error)
{
    Buffer *matches = &counting->matches;
    matches->length = 0;
    if (!tally_stories(counting->query_context, part->segment, delta_part_among(part), selection,
                       matches, error))
        return false;
    sum_matches(&counting->run, part, BUFFER_ITEMS(matches, StoryMatch),
                BUFFER_COUNT(matches, StoryMatch));
    return segment_is_intact(part->segment, error);
}

/* Totals use series_count because it can skip tone. An hour's total is then the difference of two
 * story numbers, and no story is visited. */
static bool count_totals(Counting *counting, const DeltaPart *part, const Selection *selection,
                         GError **error)
{
    uint32_t stories = segment_info(part->segment)->stories;
    g_autofree uint64_t *others = NULL;
    if (part->count < stories) {
        others = g_new(uint64_t, bitmap_words(stories));
        for (size_t word = 0; word < bitmap_words(stories); word++)
            others[word] = ~part->among[word];
        for (size_t past = stories; past % BITMAP_WORD_BITS; past++)
            bitmap_clear(others, past);
    }
    const SnapshotPart only = {part->segment, others, part->count};
    const SeriesOptions hourly = {.by = {.milliseconds = HOUR_MS}};
    g_autoptr(Series) series =
        series_count(counting->query_context, &(Snapshot){&only, 1}, selection, &hourly, error);
    for (size_t i = 0; series && i < series->buckets.count; i++)
        if (series->total[i])
            hours_last(&counting->run, hour_of(buckets_start(&series->buckets, i)))->count =
                part->sign * series->total[i];
    return series != NULL;
}

bool counting_add(Counting *counting, const CountSubject *subject, const DeltaPart *part,
                  HourSeries *sums, GError **error)
{
    const SegmentInfo *info = segment_info(part->segment);
    const Selection selection = {
        subject->query ? subject->query : counting->everything, subject->where,
        count_subject_narrow(subject, (TimeRange){info->first_time, info->last_time + 1})};
    if (selection.range.from >= selection.range.to)
        return true;
    counting->run.count = 0;
    bool counted = subject->query ? count_hits(counting, part, &selection, error)
                                  : count_totals(counting, part, &selection, error);
    if (counted && counting->run.count)
        hours_add(sums, &counting->run, 0);
    return counted;
}

bool counting_add_all(Counting *counting, const CountSubject *subject, const GArray *delta,
                      HourSeries *sums, GError **error)
{
    for (guint i = 0; i < delta->len; i++)
        if (!counting_add(counting, subject, &g_array_index(delta, DeltaPart, i), sums, error))
            return false;
    return true;
}
