/* A record batch from Kafka or from another node. It is refused, or its records can be indexed and
 * read back, and pack again into a batch that opens. */
#include "index/segment/builder.h"
#include "index/segment/story.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/fuzz/samples.h"
#include "window/record_batch.h"

typedef struct {
    SegmentBuilder *builder;
    uint32_t arrivals;
    Buffer entries;
} Received;

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *count, char ***arguments)
{
    g_auto(Buffer) entries = {0};
    samples_add_entries(&entries);
    fuzz_add_seed(*arguments, fuzz_contents(&entries)); /* version 1 has no header */
    /* One batch of them all, and then a batch of each. */
    const size_t sizes[] = {entries.length, 1};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        for (Slice rest = fuzz_contents(&entries); rest.length;) {
            g_auto(Buffer) packed = {0};
            record_batch_pack(&rest, sizes[i], &packed);
            fuzz_add_seed(*arguments, fuzz_contents(&packed));
        }
    }
    return 0;
}

static void take_record(void *context, const Record *record)
{
    Received *received = context;
    segment_builder_add(received->builder, record, received->arrivals++);
    record_entries_add_record(&received->entries, record);
}

static void take_reject(void *context, const Reject *reject)
{
    record_entries_add_reject(&((Received *)context)->entries, reject);
}

static void read_back(const Segment *segment)
{
    g_autoptr(StoryReader) reader = story_reader_new();
    g_auto(Buffer) json = {0};
    for (uint32_t story = 0; story < segment_info(segment)->stories; story++)
        story_reader_json(reader, segment, story, &json);
    g_assert(segment_is_intact(segment, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    RecordBatch batch;
    g_autoptr(GError) error = NULL;
    bool opened = record_batch_open(fuzz_input(data, size), &batch, &error);
    g_assert(opened == !error);
    if (!opened)
        return 0;

    g_autoptr(SegmentBuilder) builder = segment_builder_new();
    Received received = {.builder = builder};
    record_batch_emit(batch, &(RecordOutput){take_record, take_reject, &received});
    g_autoptr(GArray) sealed = segment_builder_seal(builder);
    for (guint i = 0; i < sealed->len; i++)
        read_back(g_array_index(sealed, SealedSegment, i).segment);

    g_auto(Buffer) packed = {0};
    Slice entries = fuzz_contents(&received.entries);
    record_batch_pack(&entries, entries.length, &packed);
    g_assert(record_batch_open(fuzz_contents(&packed), &batch, NULL));
    buffer_clear(&received.entries);
    return 0;
}
