/* Implements segment_rebuild. rebuilt_copy.c keeps its results for queries. */
#include "index/segment/rebuild.h"

#include "index/limits.h"
#include "index/segment/builder.h"
#include "index/segment/identities.h"
#include "index/segment/sections.h"
#include "index/segment/sentence_tones.h"
#include "index/segment/stored_record.h"
#include "index/segment/writer.h"
#include "index/text/analyser.h"

typedef struct {
    const Segment *segment;
    FormTable old_forms;
    uint32_t *ranks; /* of each story's identity */
    FrameReader frames;
    RecordReader reader;
    AnalysedBatch batch;
    GPtrArray *output; /* of Segment */

    /* The story that is being rebuilt. */
    Buffer forms; /* uint32_t, numbered by the old segment */
    Sentences old_sentences;
    Sentences new_sentences;
} Rebuilder;

static void empty_batch(Rebuilder *rebuilder)
{
    analysed_clear(&rebuilder->batch);
    rebuilder->batch =
        (AnalysedBatch){.vocabulary = vocabulary_new(), .analyser_stamp = analyser_stamp()};
    if (segment_keeps_tones(rebuilder->segment))
        rebuilder->batch.tone_version = segment_info(rebuilder->segment)->tone_version;
}

static void rebuilder_clear(Rebuilder *rebuilder)
{
    g_free(rebuilder->ranks);
    frame_reader_clear(&rebuilder->frames);
    record_reader_clear(&rebuilder->reader);
    analysed_clear(&rebuilder->batch);
    g_ptr_array_unref(rebuilder->output);
    buffer_clear(&rebuilder->forms);
    buffer_clear(&rebuilder->old_sentences.spans);
    buffer_clear(&rebuilder->new_sentences.spans);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rebuilder, rebuilder_clear)

/* Puts the forms of `codes` in rebuilder->forms, and returns how many they are. */
static size_t decode(Rebuilder *rebuilder, Slice codes)
{
    rebuilder->forms.length = 0;
    return codes_decode(segment_info(rebuilder->segment)->stoppers, rebuilder->old_forms.count,
                        codes, &rebuilder->forms);
}

static void find_old_sentences(Rebuilder *rebuilder, Slice field)
{
    const FormTable *table = &rebuilder->old_forms;
    size_t count = decode(rebuilder, field);
    const uint32_t *forms = BUFFER_ITEMS(&rebuilder->forms, uint32_t);
    for (size_t i = 0; i < count; i++)
        sentences_add_piece(&rebuilder->old_sentences, form_flags(table, forms[i]),
                            form_spelling(table, forms[i]).length);
    sentences_end_field(&rebuilder->old_sentences);
}

static void find_new_sentences(Rebuilder *rebuilder, const uint32_t *forms, size_t count)
{
    const Vocabulary *vocabulary = rebuilder->batch.vocabulary;
    const uint8_t *flags = vocabulary_flags(vocabulary);
    for (size_t i = 0; i < count; i++)
        sentences_add_piece(&rebuilder->new_sentences, flags[forms[i]],
                            vocabulary_spelling(vocabulary, forms[i]).length);
    sentences_end_field(&rebuilder->new_sentences);
}

static void add_tones(Rebuilder *rebuilder, AnalysedStory *story, StoryCodes codes,
                      StoryTone stored)
{
    const uint32_t *forms = analysed_forms(&rebuilder->batch, story) + story->label_count;
    Sentences *before = &rebuilder->old_sentences;
    Sentences *after = &rebuilder->new_sentences;
    sentences_restart(before);
    find_old_sentences(rebuilder, codes.title);
    find_old_sentences(rebuilder, codes.body);
    sentences_restart(after);
    find_new_sentences(rebuilder, forms, story->title_count);
    find_new_sentences(rebuilder, forms + story->title_count, story->body_count);

    story->tone_count = (uint32_t)BUFFER_COUNT(&after->spans, SentenceSpan);
    sentences_carry_tones(before, stored, after,
                          buffer_extend(&rebuilder->batch.tones, story->tone_count));
}

/* The writer sorts stories by time and parts them by month, which must not change their numbers. */
static bool is_in_order(const Segment *segment, uint32_t story)
{
    if (story > 0)
        return segment_time(segment, story - 1) <= segment_time(segment, story);
    return segment_info(segment)->last_time < format_month_of(segment_time(segment, 0)).end;
}

/* Adds nothing and returns false if the story's forms would be too many for the batch. */
static bool add_story(Rebuilder *rebuilder, uint32_t number)
{
    const Segment *segment = rebuilder->segment;
    AnalysedBatch *batch = &rebuilder->batch;
    StoryFrame frame = frame_reader_get(&rebuilder->frames, segment, number);
    AnalysedStory *story =
        analysed_add_stored(batch, frame, segment, number, rebuilder->ranks[number]);
    story->arrival = number;
    if (!is_in_order(segment, number))
        segment_mark_damaged(segment, "its stories are not in order within one month");
    StoryCodes codes = story_codes(segment, number);
    Record record = record_reader_text(&rebuilder->reader, segment, number);
    analysed_queue_text(batch, story, &record);
    vocabulary_flush(batch->vocabulary, &batch->forms);
    if (vocabulary_form_count(batch->vocabulary) > LIMIT_SEGMENT_FORMS) {
        batch->stories.length -= sizeof *story;
        return false;
    }
    StoryTone kept = story_kept_tone(segment, number);
    if (kept.count)
        add_tones(rebuilder, story, codes, kept);
    return true;
}

static void write_batch(Rebuilder *rebuilder)
{
    g_auto(SegmentWriter) writer = {0};
    g_autoptr(GArray) sealed = segment_writer_write(&writer, &rebuilder->batch);
    for (size_t i = 0; i < sealed->len; i++)
        g_ptr_array_add(rebuilder->output,
                        segment_ref(g_array_index(sealed, SealedSegment, i).segment));
}

GPtrArray *segment_rebuild(const Segment *segment, GError **error)
{
    GPtrArray *known = atomic_load(&segment->rebuilt);
    if (known)
        return segment_is_intact(segment, error) ? g_ptr_array_ref(known) : NULL;
    const SegmentInfo *info = segment_info(segment);
    g_auto(Rebuilder) rebuilder = {
        .segment = segment,
        .old_forms = segment_forms(segment),
        .ranks = identities_ranks(segment),
        .output = g_ptr_array_new_with_free_func((GDestroyNotify)segment_unref),
    };
    empty_batch(&rebuilder);
    for (uint32_t story = 0; story < info->stories && segment_is_intact(segment, NULL); story++) {
        if (add_story(&rebuilder, story))
            continue;
        write_batch(&rebuilder);
        empty_batch(&rebuilder);
        if (!add_story(&rebuilder, story))
            segment_mark_damaged(segment, "a story is larger than any record can be");
    }
    if (!segment_is_intact(segment, error))
        return NULL;
    write_batch(&rebuilder);
    return g_ptr_array_ref(rebuilder.output);
}
