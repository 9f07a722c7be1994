#include "tests/support/other_releases.h"

#include "base/json_string.h"
#include "index/segment/builder.h"
#include "index/segment/identities.h"
#include "index/segment/writer.h"
#include "index/text/analyser.h"
#include "index/tone/tone.h"

GBytes *segment_with_section_count(const Segment *segment, size_t count)
{
    const char *file = g_bytes_get_data(segment_bytes(segment), NULL);
    SegmentHeader header;
    memcpy(&header, file, sizeof header);
    size_t header_length = format_header_length(count);
    g_auto(Buffer) out = {0};
    buffer_append_zeros(&out, header_length + -header_length % SECTION_ALIGNMENT);
    uint32_t first_offset = (uint32_t)out.length;
    buffer_append(&out, file + sizeof header, header.pages_offset - sizeof header);
    header.preamble.header_length = (uint32_t)header_length;
    header.pages_offset = (uint32_t)out.length;
    memcpy(out.data, &header, format_header_length(0));
    for (size_t i = 0; i < count; i++) {
        Section section = header.sections[i % SECTION_COUNT];
        section.offset += first_offset - (uint32_t)sizeof header;
        memcpy(out.data + format_header_length(i), &section, sizeof section);
    }
    buffer_append_zeros(&out, format_page_count(out.length) * sizeof(uint32_t));
    format_sign(out.data);
    return buffer_to_bytes(&out);
}

static uint8_t flags_of_byte(char byte)
{
    if (g_ascii_isdigit(byte))
        return FORM_CHARACTER;
    return g_ascii_isalpha(byte) || (uint8_t)byte > INT8_MAX ? FORM_WORD : 0;
}

static Slice take_piece(Slice *text)
{
    uint8_t flags = flags_of_byte(text->data[0]);
    size_t length = 1;
    while (length < text->length && flags != FORM_CHARACTER &&
           flags_of_byte(text->data[length]) == flags)
        length++;
    Slice piece = {0};
    slice_take(text, length, &piece);
    return piece;
}

static bool holds(Slice piece, const char *text)
{
    return memmem(piece.data, piece.length, text, strlen(text)) != NULL;
}

static void add_form(AnalysedBatch *batch, Slice spelling, uint8_t flags, Slice escapable)
{
    Slice term = flags & (FORM_TOKEN | FORM_LABEL) ? spelling : slice_of("");
    flags |= json_string_needs_escapes(escapable) ? FORM_ESCAPED : 0;
    BUFFER_PUSH(&batch->forms, uint32_t,
                vocabulary_adopt(batch->vocabulary, spelling, flags, term));
}

/* `scores` is NULL, or has one for each sentence of the batch. Returns the number of forms. */
static uint32_t add_field(AnalysedBatch *batch, Slice text, const int8_t *scores)
{
    uint32_t before = analysed_form_count(batch);
    for (uint8_t previous = FORM_STOP; text.length;) {
        Slice piece = take_piece(&text);
        if (previous == FORM_WORD && slice_equal(piece, slice_of(" ")) && text.length &&
            flags_of_byte(text.data[0]) == FORM_WORD)
            continue;
        int8_t score = scores && previous == FORM_STOP ? scores[batch->tones.length] : TONE_SCALE;
        if (previous == FORM_STOP)
            BUFFER_PUSH(&batch->tones, int8_t, score);
        previous =
            holds(piece, ". ") || holds(piece, "; ") ? FORM_STOP : flags_of_byte(*piece.data);
        add_form(batch, piece, previous, piece);
    }
    return analysed_form_count(batch) - before;
}

static void add_text(AnalysedBatch *batch, AnalysedStory *story, const Segment *current,
                     uint32_t number, const int8_t *scores)
{
    FormTable forms = segment_forms(current);
    StoryCodes codes = story_codes(current, number);
    for (uint32_t form = 0; code_take(segment_info(current)->stoppers, &codes.labels, &form);) {
        Slice label = form_spelling(&forms, form);
        add_form(batch, label, FORM_LABEL, analyser_label_of(label).value);
        story->label_count++;
    }
    g_autoptr(StoryReader) reader = story_reader_new();
    g_auto(Buffer) title = {0};
    g_auto(Buffer) body = {0};
    story_reader_text(reader, current, codes.title, &title);
    story_reader_text(reader, current, codes.body, &body);
    story->title_count = add_field(batch, (Slice){title.data, title.length}, scores);
    story->body_count = add_field(batch, (Slice){body.data, body.length}, scores);
    story->tone_count = (uint32_t)batch->tones.length - story->first_tone;
}

static Segment *index_as_before(Segment *const *current, size_t count, const int8_t *scores)
{
    g_auto(AnalysedBatch) batch = {.vocabulary = vocabulary_new(),
                                   .analyser_stamp = ANALYSER_VERSION - 1,
                                   .tone_version = FORMAT_1_BUILT_IN_TONE + (scores != NULL)};
    g_auto(FrameReader) frames = {0};
    for (size_t i = 0; i < count; i++) {
        g_autofree uint32_t *ranks = identities_ranks(current[i]);
        for (uint32_t number = 0; number < segment_info(current[i])->stories; number++) {
            StoryFrame frame = frame_reader_get(&frames, current[i], number);
            AnalysedStory *story =
                analysed_add_stored(&batch, frame, current[i], number, ranks[number]);
            story->arrival = (uint64_t)i << MERGE_INPUT_SHIFT | number;
            add_text(&batch, story, current[i], number, scores);
        }
    }
    g_auto(SegmentWriter) writer = {0};
    g_autoptr(GArray) sealed = segment_writer_write(&writer, &batch);
    return segment_ref(g_array_index(sealed, SealedSegment, 0).segment);
}

Segment *segments_of_older_analyser(Segment *const *current, size_t count)
{
    return index_as_before(current, count, NULL);
}

Segment *segment_scored_with_lexicon(Segment *current, const int8_t *scores)
{
    return index_as_before(&current, 1, scores);
}
