/* Reads segments back into a batch. Their codes are renumbered, and nothing is analysed again. */
#include "base/bitmap.h"
#include "base/error.h"
#include "index/segment/builder.h"
#include "index/segment/identities.h"
#include "index/segment/writer.h"
#include "index/text/analyser.h"

/* A segment whose stories are copied. Filling the two arrays takes time for every form and story,
 * so segment_excerpt, which copies only a few stories, leaves them NULL. */
typedef struct {
    const Segment *segment;
    uint32_t *forms; /* the batch's number for each of the segment's forms */
    uint32_t *ranks; /* of each story's identity */
} MergeSource;

static void source_clear(MergeSource *source)
{
    g_free(source->forms);
    g_free(source->ranks);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MergeSource, source_clear)

static uint32_t adopt_form(Vocabulary *vocabulary, const Segment *segment, const FormTable *table,
                           uint32_t form)
{
    uint32_t term = form_term(table, form);
    Slice text = term == TERM_NONE ? slice_of("") : dictionary_text(segment, term);
    return vocabulary_adopt(vocabulary, form_spelling(table, form), form_flags(table, form), text);
}

static MergeSource source_open(const Segment *segment, Vocabulary *vocabulary)
{
    const SegmentInfo *info = segment_info(segment);
    MergeSource source = {segment, g_new(uint32_t, info->forms), identities_ranks(segment)};
    FormTable table = segment_forms(segment);
    for (uint32_t form = 0; form < info->forms; form++)
        source.forms[form] = adopt_form(vocabulary, segment, &table, form);
    return source;
}

static uint32_t copy_codes(AnalysedBatch *batch, const MergeSource *source, Slice codes)
{
    const SegmentInfo *info = segment_info(source->segment);
    size_t count = codes_decode(info->stoppers, info->forms, codes, &batch->forms);
    uint32_t *forms = BUFFER_ITEMS(&batch->forms, uint32_t) + analysed_form_count(batch) - count;
    if (source->forms) {
        for (size_t i = 0; i < count; i++)
            forms[i] = source->forms[forms[i]];
        return (uint32_t)count;
    }
    FormTable table = segment_forms(source->segment);
    for (size_t i = 0; i < count; i++)
        forms[i] = adopt_form(batch->vocabulary, source->segment, &table, forms[i]);
    return (uint32_t)count;
}

static AnalysedStory *copy_story(AnalysedBatch *batch, const MergeSource *source,
                                 FrameReader *reader, uint32_t number)
{
    const Segment *segment = source->segment;
    AnalysedStory *story =
        analysed_add_stored(batch, frame_reader_get(reader, segment, number), segment, number,
                            source->ranks ? source->ranks[number] : 0);
    if (!source->ranks)
        story->version = story_version(segment, number);
    StoryCodes codes = story_codes(segment, number);
    story->label_count = copy_codes(batch, source, codes.labels);
    story->title_count = copy_codes(batch, source, codes.title);
    story->body_count = copy_codes(batch, source, codes.body);
    StoryTone tone = story_kept_tone(segment, number);
    buffer_append(&batch->tones, tone.scores, tone.count);
    story->tone_count = (uint32_t)tone.count;
    return story;
}

GArray *segment_merge(const MergeInput *inputs, size_t count, GError **error)
{
    g_auto(AnalysedBatch) batch = {.vocabulary = vocabulary_new(),
                                   .analyser_stamp = analyser_stamp()};
    g_auto(FrameReader) reader = {0};
    for (size_t i = 0; i < count; i++) {
        const SegmentInfo *info = segment_info(inputs[i].segment);
        if (segment_is_outdated(inputs[i].segment)) {
            g_set_error(error, TIDINGS_ERROR, ERROR_FAILED,
                        "%s is from an older analyser, and must be rebuilt before it is merged",
                        segment_name(inputs[i].segment));
            return NULL;
        }
        if (segment_keeps_tones(inputs[i].segment))
            batch.tone_version = info->tone_version;
        g_auto(MergeSource) source = source_open(inputs[i].segment, batch.vocabulary);
        for (uint32_t story = 0; story < info->stories; story++)
            if (!inputs[i].dropped || !bitmap_get(inputs[i].dropped, story))
                copy_story(&batch, &source, &reader, story)->arrival =
                    (uint64_t)i << MERGE_INPUT_SHIFT | story;
        if (!segment_is_intact(inputs[i].segment, error))
            return NULL;
    }
    g_auto(SegmentWriter) writer = {0};
    return segment_writer_write(&writer, &batch);
}

Segment *segment_excerpt(const Segment *segment, const uint32_t *stories, size_t count,
                         GError **error)
{
    g_auto(AnalysedBatch) batch = {.vocabulary = vocabulary_new(),
                                   .analyser_stamp = analyser_stamp()};
    if (segment_keeps_tones(segment))
        batch.tone_version = segment_info(segment)->tone_version;
    g_auto(FrameReader) reader = {0};
    for (size_t i = 0; i < count; i++)
        copy_story(&batch, &(MergeSource){.segment = segment}, &reader, stories[i])->arrival = i;
    if (!segment_is_intact(segment, error))
        return NULL;
    g_auto(SegmentWriter) writer = {0};
    g_autoptr(GArray) sealed = segment_writer_write(&writer, &batch);
    return segment_ref(g_array_index(sealed, SealedSegment, 0).segment);
}
