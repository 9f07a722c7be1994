#include "index/segment/builder.h"

#include "index/limits.h"
#include "index/segment/slug.h"
#include "index/segment/writer.h"
#include "index/text/analyser.h"

enum {
    /* A record of LIMIT_RECORD_BYTES holds fewer distinct spellings than this. */
    RECORD_FORMS_MAX = LIMIT_RECORD_BYTES / 3,
    /* Text is looked up once this much is queued. That is enough for the cache misses of short
     * stories to overlap, and little enough to stay in the cache. */
    QUEUED_BYTES = 32 << 10,
    FULL_FORMS = LIMIT_SEGMENT_FORMS - RECORD_FORMS_MAX - QUEUED_BYTES,
    /* A vocabulary is kept for the next segment only if it leaves that much room to grow. */
    KEPT_FORMS_MAX = FULL_FORMS / 2,
    KEPT_VOCABULARY_BYTES_MAX = 64 << 20,
    FULL_BYTES = 2 * LIMIT_SEGMENT_BYTES,
};

struct SegmentBuilder {
    AnalysedBatch batch;
    SegmentWriter writer;
    Buffer url;
    size_t kept_vocabulary_memory;
};

static void renew_vocabulary(SegmentBuilder *builder)
{
    g_clear_pointer(&builder->batch.vocabulary, vocabulary_free);
    builder->batch.vocabulary = vocabulary_new();
}

SegmentBuilder *segment_builder_new(void)
{
    SegmentBuilder *builder = g_new0(SegmentBuilder, 1);
    builder->batch.analyser_stamp = analyser_stamp();
    renew_vocabulary(builder);
    builder->kept_vocabulary_memory = vocabulary_memory(builder->batch.vocabulary);
    return builder;
}

void segment_builder_free(SegmentBuilder *builder)
{
    analysed_clear(&builder->batch);
    segment_writer_clear(&builder->writer);
    buffer_clear(&builder->url);
    g_free(builder);
}

static AnalysedStory *start_story(SegmentBuilder *builder, StoryFrame frame, int64_t time,
                                  const RecordVersion *version, uint64_t arrival)
{
    AnalysedStory *story = analysed_add(&builder->batch, frame);
    story->time = time;
    story->arrival = arrival;
    story->version = *version;
    return story;
}

void segment_builder_add_tombstone(SegmentBuilder *builder, int64_t time,
                                   const RecordVersion *version, const Sketch *sketch,
                                   uint64_t arrival)
{
    StoryFrame frame = {.frame = {(const char *)sketch, sizeof *sketch}};
    start_story(builder, frame, time, version, arrival);
}

void segment_builder_add(SegmentBuilder *builder, const Record *record, uint64_t arrival)
{
    const RecordVersion *version = &record->version;
    if (version->flags & RECORD_WITHDRAWN) {
        Sketch sketch = sketch_of(record);
        /* Only records with an id are ever compared by their words. */
        if (version->alias || version->flags & RECORD_GUID)
            sketch_add_samples(&sketch, record);
        segment_builder_add_tombstone(builder, record->time, version, &sketch, arrival);
        return;
    }
    builder->url.length = 0;
    slug_pack(record->url, record->title, &builder->url);
    StoryFrame frame = {{builder->url.data, builder->url.length}, record->frame};
    AnalysedBatch *batch = &builder->batch;
    AnalysedStory *story = start_story(builder, frame, record->time, version, arrival);
    story->weight = record->weight;
    analysed_queue_text(batch, story, record);
    if (vocabulary_queued_bytes(batch->vocabulary) >= QUEUED_BYTES)
        vocabulary_flush(batch->vocabulary, &batch->forms);
}

size_t segment_builder_count(const SegmentBuilder *builder)
{
    return BUFFER_COUNT(&builder->batch.stories, AnalysedStory);
}

size_t segment_builder_memory(const SegmentBuilder *builder)
{
    const AnalysedBatch *batch = &builder->batch;
    return batch->stories.length + batch->forms.length + batch->frames.length +
           vocabulary_memory(batch->vocabulary) - builder->kept_vocabulary_memory;
}

bool segment_builder_is_full(const SegmentBuilder *builder)
{
    return vocabulary_form_count(builder->batch.vocabulary) >= FULL_FORMS ||
           segment_builder_memory(builder) >= FULL_BYTES;
}

GArray *segment_builder_seal(SegmentBuilder *builder)
{
    AnalysedBatch *batch = &builder->batch;
    vocabulary_flush(batch->vocabulary, &batch->forms);
    GArray *segments = segment_writer_write(&builder->writer, batch);
    analysed_empty(batch);
    if (vocabulary_form_count(batch->vocabulary) > KEPT_FORMS_MAX ||
        vocabulary_memory(batch->vocabulary) > KEPT_VOCABULARY_BYTES_MAX)
        renew_vocabulary(builder);
    builder->kept_vocabulary_memory = vocabulary_memory(batch->vocabulary);
    return segments;
}
