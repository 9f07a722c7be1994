#include "index/segment/writer.h"

#include "base/sort.h"
#include "index/segment/builder.h"
#include "index/segment/filter.h"

enum {
    EXPECTED_BYTES_A_PIECE = 3,
    EXPECTED_BYTES_A_STORY = 160,
    IDENTITIES_AHEAD = 16, /* how far to prefetch, since identities are not in story order */
};

void segment_writer_clear(SegmentWriter *writer)
{
    text_writer_clear(&writer->text);
    frame_writer_clear(&writer->frames);
    buffer_clear(&writer->stories);
    buffer_clear(&writer->entries);
    buffer_clear(&writer->spare);
    buffer_clear(&writer->values);
}

static void order_stories(SegmentWriter *writer, const AnalysedBatch *batch)
{
    const AnalysedStory *stories = BUFFER_ITEMS(&batch->stories, AnalysedStory);
    uint32_t count = (uint32_t)BUFFER_COUNT(&batch->stories, AnalysedStory);
    writer->entries.length = writer->stories.length = 0;
    for (uint32_t i = 0; i < count; i++)
        BUFFER_PUSH(&writer->entries, SortEntry, (SortEntry){stories[i].arrival, i});
    sort_entries(&writer->entries, &writer->spare);

    SortEntry *entries = BUFFER_ITEMS(&writer->entries, SortEntry);
    for (uint32_t i = 0; i < count; i++)
        entries[i].key = (uint64_t)stories[entries[i].item].time - (uint64_t)INT64_MIN;
    sort_entries(&writer->entries, &writer->spare);

    entries = BUFFER_ITEMS(&writer->entries, SortEntry);
    for (uint32_t i = 0; i < count; i++)
        BUFFER_PUSH(&writer->stories, const AnalysedStory *, &stories[entries[i].item]);
}

static SegmentInfo describe(AnalysedMonth month)
{
    SegmentInfo info = {
        .month_start = format_month_of(month.stories[0]->time).start,
        .first_time = month.stories[0]->time,
        .last_time = month.stories[month.count - 1]->time,
        .stories = month.count,
        .analyser_stamp = month.batch->analyser_stamp,
        .tone_version = month.batch->tone_version,
    };
    for (uint32_t i = 0; i < month.count; i++) {
        info.withdrawn += (month.stories[i]->version.flags & RECORD_WITHDRAWN) != 0;
        info.floating += (month.stories[i]->version.flags & RECORD_FLOATING) != 0;
    }
    return info;
}

static void write_hours(AnalysedMonth month, FileWriter *file)
{
    SegmentHours hours = format_hours_of(&file->header.info);
    file_writer_begin(file, SECTION_HOURS);
    uint32_t story = 0;
    for (int64_t hour = 0; hour <= hours.count; hour++) {
        while (story < month.count &&
               month.stories[story]->time < hours.start + hour * SEGMENT_HOUR_MS)
            story++;
        BUFFER_PUSH(&file->out, uint32_t, story);
    }
    file_writer_end(file);
    file_writer_bytes(file, SECTION_FORMAT1_HOUR_GUIDE, &(Buffer){0});
}

/* Times are stored in seconds if they all allow it, which saves ten bits a story. */
static void write_times(Buffer *values, AnalysedMonth month, FileWriter *file)
{
    values->length = 0;
    uint64_t *times =
        (uint64_t *)buffer_append_zeros(values, (month.count + 1) * sizeof *times) + 1;
    bool whole_seconds = true;
    for (uint32_t i = 0; i < month.count; i++) {
        times[i] = (uint64_t)(month.stories[i]->time - file->header.info.first_time);
        whole_seconds &= times[i] % SEGMENT_SECOND_MS == 0;
    }
    for (uint32_t i = 0; whole_seconds && i < month.count; i++)
        times[i] /= SEGMENT_SECOND_MS;
    file->header.time_unit = whole_seconds ? SEGMENT_SECOND_MS : 1;
    file_writer_offsets(file, SECTION_TIMES, values);
}

/* A file in time order has each story on the line after the previous one's. Only the departures
 * from that are then stored, which take few bits or none. */
static LineTrend find_line_trend(AnalysedMonth month)
{
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    uint64_t last_line = 0;
    for (uint32_t i = 0; i < month.count; i++) {
        uint64_t line = month.stories[i]->version.line;
        least = MIN(least, (int64_t)line - i);
        most = MAX(most, (int64_t)line - i);
        last_line = MAX(last_line, line);
    }
    return (uint64_t)(most - least) < last_line ? (LineTrend){(uint64_t)least, 1} : (LineTrend){0};
}

static void write_story_columns(SegmentWriter *writer, AnalysedMonth month, FileWriter *file)
{
    static const SectionName names[] = {SECTION_WEIGHTS,     SECTION_FLAGS,   SECTION_UPDATED,
                                        SECTION_CONTENTS,    SECTION_ALIASES, SECTION_LINES,
                                        SECTION_FORMAT1_KEYS};
    LineTrend trend = find_line_trend(month);
    file_writer_bytes(file, SECTION_LINE_TREND,
                      &(Buffer){(char *)&trend, sizeof trend, sizeof trend});
    writer->values.length = 0;
    size_t size = month.count * sizeof(uint64_t);
    uint64_t *values = buffer_extend(&writer->values, G_N_ELEMENTS(names) * size);
    for (uint32_t i = 0; i < month.count; i++) {
        const RecordVersion *version = &month.stories[i]->version;
        const uint64_t row[] = {month.stories[i]->weight,
                                version->flags & ~(RECORD_FORMAT1_KEY),
                                (uint64_t)version->updated,
                                version->content & RECORD_CONTENT_BITS,
                                version->alias,
                                version->line - trend.first - trend.step * i,
                                (version->flags & RECORD_FORMAT1_KEY) != 0};
        for (size_t column = 0; column < G_N_ELEMENTS(row); column++)
            values[column * month.count + i] = row[column];
    }
    for (size_t column = 0; column < G_N_ELEMENTS(names); column++)
        file_writer_column(file, names[column],
                           &(Buffer){writer->values.data + column * size, size, size});
}

/* Few streams feed a segment, so each is listed once and the stories give their places. */
static void write_streams(SegmentWriter *writer, AnalysedMonth month, FileWriter *file)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_int64_hash, g_int64_equal);
    writer->values.length = 0;
    size_t count = 0; /* of the streams up to and including the current story's */
    file_writer_begin(file, SECTION_STREAMS);
    for (uint32_t i = 0; i < month.count; i++) {
        const uint64_t *stream = &month.stories[i]->version.stream;
        if (i == 0 || *stream != month.stories[i - 1]->version.stream)
            count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, stream));
        if (count == 0) {
            count = g_hash_table_size(counts) + 1;
            g_hash_table_insert(counts, (void *)stream, GSIZE_TO_POINTER(count));
            BUFFER_PUSH(&file->out, uint64_t, *stream);
        }
        BUFFER_PUSH(&writer->values, uint64_t, count - 1);
    }
    file_writer_end(file);
    file_writer_column(file, SECTION_STORY_STREAMS, &writer->values);
}

static int compare_identities(const void *a, const void *b, void *month)
{
    const AnalysedStory *const *stories = ((const AnalysedMonth *)month)->stories;
    uint32_t first = ((const SortEntry *)a)->item;
    uint32_t second = ((const SortEntry *)b)->item;
    int order =
        identity_compare(stories[first]->version.identity, stories[second]->version.identity);
    return order ? order : (first > second) - (first < second);
}

static void write_identities(SegmentWriter *writer, AnalysedMonth month, FileWriter *file)
{
    /* Identities are hashes, so their prefixes leave few ties. */
    writer->entries.length = writer->values.length = 0;
    for (uint32_t i = 0; i < month.count; i++) {
        uint64_t prefix = month.stories[i]->version.identity.high >> IDENTITY_PREFIX_BITS;
        BUFFER_PUSH(&writer->entries, SortEntry, (SortEntry){prefix, i});
    }
    sort_entries(&writer->entries, &writer->spare);
    sort_ties(&writer->entries, compare_identities, &month);

    uint32_t words = identity_filter_words(month.count);
    writer->spare.length = 0;
    uint32_t *filter = buffer_append_zeros(&writer->spare, words * sizeof *filter);
    const SortEntry *sorted = BUFFER_ITEMS(&writer->entries, SortEntry);
    file_writer_begin(file, SECTION_IDENTITIES);
    for (uint32_t rank = 0; rank < month.count; rank++) {
        uint32_t story = sorted[rank].item;
        uint32_t later = sorted[MIN(rank + IDENTITIES_AHEAD, month.count - 1)].item;
        __builtin_prefetch(&month.stories[later]->version.identity);
        Identity identity = month.stories[story]->version.identity;
        FilterProbe probe = identity_probe(identity.high, words);
        filter[probe.word] |= probe.bits;
        BUFFER_PUSH(&file->out, IdentityRest,
                    (IdentityRest){(uint32_t)identity.high, identity.low});
        BUFFER_PUSH(&writer->values, uint64_t, story);
    }
    file_writer_end(file);
    file_writer_column(file, SECTION_IDENTITY_STORIES, &writer->values);
    file_writer_bytes(file, SECTION_IDENTITY_FILTER, &writer->spare);

    writer->values.length = 0;
    BUFFER_PUSH(&writer->values, uint64_t, sorted[0].key);
    for (uint32_t rank = 0; rank < month.count; rank++)
        BUFFER_PUSH(&writer->values, uint64_t, sorted[rank].key);
    file_writer_offsets(file, SECTION_IDENTITY_PREFIXES, &writer->values);
}

static SealedSegment write_month(SegmentWriter *writer, AnalysedMonth month)
{
    uint64_t *arrivals = g_new(uint64_t, month.count);
    size_t expected_size = 0;
    for (uint32_t i = 0; i < month.count; i++) {
        arrivals[i] = month.stories[i]->arrival;
        expected_size += analysed_story_length(month.stories[i]) * EXPECTED_BYTES_A_PIECE +
                         EXPECTED_BYTES_A_STORY;
    }
    FileWriter file;
    file_writer_init(&file, expected_size);
    file.header.info = describe(month);
    write_hours(month, &file);
    text_writer_write(&writer->text, month, &file);
    frame_writer_write(&writer->frames, month, &file);
    write_times(&writer->values, month, &file);
    write_story_columns(writer, month, &file);
    write_streams(writer, month, &file);
    write_identities(writer, month, &file);
    return (SealedSegment){file_writer_finish(&file), arrivals};
}

static void clear_sealed(void *element)
{
    SealedSegment *sealed = element;
    g_clear_pointer(&sealed->segment, segment_unref);
    g_free(sealed->arrivals);
}

GArray *sealed_segments_new(void)
{
    GArray *segments = g_array_new(FALSE, FALSE, sizeof(SealedSegment));
    g_array_set_clear_func(segments, clear_sealed);
    return segments;
}

GArray *segment_writer_write(SegmentWriter *writer, const AnalysedBatch *batch)
{
    GArray *segments = sealed_segments_new();
    order_stories(writer, batch);
    const AnalysedStory *const *stories = BUFFER_ITEMS(&writer->stories, const AnalysedStory *);
    size_t count = BUFFER_COUNT(&batch->stories, AnalysedStory);
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        int64_t month_end = format_month_of(stories[begin]->time).end;
        while (end < count && stories[end]->time < month_end)
            end++;
        SealedSegment sealed =
            write_month(writer, (AnalysedMonth){batch, stories + begin, (uint32_t)(end - begin)});
        g_array_append_val(segments, sealed);
    }
    return segments;
}
