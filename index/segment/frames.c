#include "index/segment/frames.h"

#include "base/lanes.h"
#include "index/limits.h"
#include "index/segment/sections.h"
#include "index/segment/slug.h"

#include <zdict.h>

enum {
    PLAIN_BLOCK_BYTES = 8 << 10,
    DICTIONARY_BLOCK_BYTES = 640,
    USUAL_FRAME_BYTES_MAX = 1 << 10, /* a reader copies it for each block */
    BLOCK_BYTES_MAX = PLAIN_BLOCK_BYTES + 16 * LIMIT_RECORD_BYTES, /* a CSV row grows as JSON */
    COMPRESSION_LEVEL = 3,
    DICTIONARY_BYTES = 128 << 10,
    DICTIONARY_WORTH_BYTES = 512 << 10,
    /* A dictionary's text is made of SAMPLES_MIN to SAMPLES_MAX samples. A further SAMPLES_MIN
     * samples train its entropy tables. */
    SAMPLES_MIN = 48,
    SAMPLES_MAX = 192,
    SAMPLE_BYTES = 512,
    BYTES_A_SAMPLE = 64 << 10,
};

/* The byte that ends a story's URL in a block. */
enum {
    NEW_FRAME = SLUG_UNUSED_FIRST, /* its length and its bytes follow */
    SAME_FRAME = SLUG_UNUSED_LAST,
};

/* The width of SECTION_FRAMES, unless its blocks are laid out as in format 1. */
enum {
    ENDED_URLS = 1
};

void frame_writer_clear(FrameWriter *writer)
{
    ZSTD_freeCCtx(writer->context);
    buffer_clear(&writer->block);
    buffer_clear(&writer->offsets);
    buffer_clear(&writer->firsts);
}

static void append_counted(Buffer *block, Slice text)
{
    block->length += varint_write((uint32_t)text.length, buffer_reserve(block, VARINT_BYTES_MAX));
    buffer_append(block, text.data, text.length);
}

/* The frame that each block starts with. Any story's will do, since most are usually equal. */
static Slice usual_frame(AnalysedMonth month)
{
    Slice frame = analysed_frame(month.batch, month.stories[month.count / 2]).frame;
    return frame.length <= USUAL_FRAME_BYTES_MAX ? frame : slice_of("");
}

/* Appends stories from `story` on until `size` bytes are added, and returns the next story. */
static uint32_t append_block(Buffer *block, AnalysedMonth month, uint32_t story, size_t size)
{
    Slice previous = usual_frame(month);
    for (size_t end = block->length + size; story < month.count && block->length < end; story++) {
        StoryFrame frame = analysed_frame(month.batch, month.stories[story]);
        bool is_same = slice_equal(frame.frame, previous);
        buffer_append(block, frame.url.data, frame.url.length);
        BUFFER_PUSH(block, uint8_t, is_same ? SAME_FRAME : NEW_FRAME);
        if (!is_same)
            append_counted(block, frame.frame);
        previous = frame.frame;
    }
    return story;
}

/* How many samples to take, or 0 if the stories are too few to be worth a dictionary. */
static size_t count_samples(AnalysedMonth month)
{
    size_t bytes = 0;
    for (uint32_t i = 0; i < month.count && bytes < SAMPLES_MAX * BYTES_A_SAMPLE; i++)
        bytes += month.stories[i]->url_length + month.stories[i]->frame_length;
    return bytes < DICTIONARY_WORTH_BYTES ? 0
                                          : CLAMP(bytes / BYTES_A_SAMPLE, SAMPLES_MIN, SAMPLES_MAX);
}

/* Appends `count` samples at even steps, from `phase` thirds of a step on. */
static void append_samples(Buffer *samples, AnalysedMonth month, size_t count, size_t phase,
                           size_t *sizes)
{
    for (size_t i = 0; i < count; i++) {
        size_t before = samples->length;
        append_block(samples, month, (uint32_t)((3 * i + phase) * month.count / (3 * count)),
                     SAMPLE_BYTES);
        sizes[i] = MIN(samples->length - before, PLAIN_BLOCK_BYTES);
        samples->length = before + sizes[i];
    }
}

/* Appends a dictionary, unless the stories are too few or too alike for zstd to make one. */
static void append_dictionary(Buffer *samples, AnalysedMonth month, Buffer *out)
{
    size_t count = count_samples(month);
    if (count == 0)
        return;
    size_t sizes[SAMPLES_MAX];
    samples->length = 0;
    append_samples(samples, month, count, 0, sizes);
    size_t text_length = samples->length;
    append_samples(samples, month, SAMPLES_MIN, 1, sizes);
    size_t length = ZDICT_finalizeDictionary(
        buffer_reserve(out, DICTIONARY_BYTES), DICTIONARY_BYTES, samples->data, text_length,
        samples->data + text_length, sizes, SAMPLES_MIN,
        (ZDICT_params_t){.compressionLevel = COMPRESSION_LEVEL});
    out->length += ZDICT_isError(length) ? 0 : length;
}

static void compress_block(FrameWriter *writer, Buffer *out)
{
    size_t room = ZSTD_compressBound(writer->block.length);
    size_t length = ZSTD_compress2(writer->context, buffer_reserve(out, room), room,
                                   writer->block.data, writer->block.length);
    if (ZSTD_isError(length))
        g_error("cannot compress: %s", ZSTD_getErrorName(length));
    out->length += length;
}

void frame_writer_write(FrameWriter *writer, AnalysedMonth month, FileWriter *file)
{
    if (!writer->context) {
        writer->context = ZSTD_createCCtx();
        ZSTD_CCtx_setParameter(writer->context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(writer->context, ZSTD_c_dictIDFlag, false);
    }
    file_writer_begin(file, SECTION_FRAME_DICTIONARY);
    append_dictionary(&writer->block, month, &file->out);
    size_t length = file_writer_position(file);
    ZSTD_CCtx_loadDictionary(writer->context, file->out.data + file->out.length - length, length);
    file_writer_end(file);

    writer->offsets.length = writer->firsts.length = 0;
    file_writer_begin(file, SECTION_FRAMES);
    file->header.sections[SECTION_FRAMES].width = ENDED_URLS;
    for (uint32_t story = 0;; file->header.frame_blocks++) {
        BUFFER_PUSH(&writer->offsets, uint64_t, file_writer_position(file));
        BUFFER_PUSH(&writer->firsts, uint64_t, story);
        if (story == month.count)
            break;
        writer->block.length = 0;
        story = append_block(&writer->block, month, story,
                             length ? DICTIONARY_BLOCK_BYTES : PLAIN_BLOCK_BYTES);
        compress_block(writer, &file->out);
    }
    file_writer_end(file);
    file_writer_offsets(file, SECTION_FRAME_OFFSETS, &writer->offsets);
    file_writer_offsets(file, SECTION_FRAME_STORIES, &writer->firsts);
    Slice usual = usual_frame(month);
    file_writer_begin(file, SECTION_USUAL_FRAME);
    buffer_append(&file->out, usual.data, usual.length);
    file_writer_end(file);
}

void frame_reader_clear(FrameReader *reader)
{
    buffer_clear(&reader->block);
    buffer_clear(&reader->frames);
}

static Slice take_counted(Slice *block)
{
    size_t length = varint_read(block);
    Slice text = {block->data, MIN(length, block->length)};
    *block = (Slice){block->data + text.length, block->length - text.length};
    return text;
}

/* The segment's dictionary, digested by whichever thread first needs it; NULL if it has none. */
static const ZSTD_DDict *frame_dictionary(const Segment *segment)
{
    _Atomic(ZSTD_DDict *) *shared = &((Segment *)segment)->frame_dictionary;
    ZSTD_DDict *known = atomic_load(shared);
    Slice bytes = section_whole(segment, SECTION_FRAME_DICTIONARY);
    if (known || !bytes.length)
        return known;
    ZSTD_DDict *made = ZSTD_createDDict(bytes.data, bytes.length);
    if (atomic_compare_exchange_strong(shared, &known, made))
        return made;
    ZSTD_freeDDict(made);
    return known;
}

static void free_context(void *context)
{
    ZSTD_freeDCtx(context);
}

/* Each thread keeps a context, because making one takes as long as reading several stories. */
static ZSTD_DCtx *thread_context(void)
{
    static GPrivate context = G_PRIVATE_INIT(free_context);
    if (!g_private_get(&context))
        g_private_set(&context, ZSTD_createDCtx());
    return g_private_get(&context);
}

/* `rest` is not empty and lies in a Buffer, so a vector may be read past its end. */
static StoryFrame take_story(Slice *rest, Slice previous_frame)
{
    size_t length = 0;
    for (size_t run = LANES; run == LANES && length < rest->length; length += run) {
        Lanes ends = lanes_within(lanes_load(rest->data + length), NEW_FRAME, SAME_FRAME);
        run = (size_t)__builtin_ctzll(lanes_mask(ends) | 1U << LANES);
    }
    Slice url = {rest->data, MIN(length, rest->length - 1)};
    *rest = (Slice){rest->data + url.length + 1, rest->length - url.length - 1};
    bool is_new = (uint8_t)url.data[url.length] == NEW_FRAME;
    return (StoryFrame){url, is_new ? take_counted(rest) : previous_frame};
}

static StoryFrame take_format1_story(Slice *rest, Slice previous_frame)
{
    Slice url = take_counted(rest);
    Slice frame = take_counted(rest);
    return (StoryFrame){url, frame.length ? frame : previous_frame};
}

static void load_block(FrameReader *reader, const Segment *segment, uint32_t story)
{
    uint32_t block = section_search(segment, SECTION_FRAME_STORIES, 0,
                                    segment->header.frame_blocks - 1, (uint64_t)story + 1);
    reader->fingerprint = segment_fingerprint(segment);
    reader->first = (uint32_t)section_bounds(segment, SECTION_FRAME_STORIES, block).begin;
    reader->frames.length = 0;

    Slice packed = section_item(segment, SECTION_FRAMES, SECTION_FRAME_OFFSETS, block);
    unsigned long long size = ZSTD_getFrameContentSize(packed.data, packed.length);
    if (size > BLOCK_BYTES_MAX)
        return;
    /* The usual frame is copied, because the reader may outlive the segment. */
    Slice usual = section_whole(segment, SECTION_USUAL_FRAME);
    char *plain =
        mempcpy(buffer_reserve(&reader->block, usual.length + size), usual.data, usual.length);
    if (ZSTD_decompress_usingDDict(thread_context(), plain, size, packed.data, packed.length,
                                   frame_dictionary(segment)) != size)
        return;
    bool has_ends = segment->header.sections[SECTION_FRAMES].width == ENDED_URLS;
    StoryFrame current = {.frame = {reader->block.data, usual.length}};
    for (Slice rest = {plain, size}; rest.length;) {
        current =
            has_ends ? take_story(&rest, current.frame) : take_format1_story(&rest, current.frame);
        BUFFER_PUSH(&reader->frames, StoryFrame, current);
    }
}

static bool holds(const FrameReader *reader, const Segment *segment, uint32_t story)
{
    return reader->fingerprint == segment_fingerprint(segment) &&
           story - reader->first < BUFFER_COUNT(&reader->frames, StoryFrame);
}

StoryFrame frame_reader_get(FrameReader *reader, const Segment *segment, uint32_t story)
{
    if (!holds(reader, segment, story))
        load_block(reader, segment, story);
    if (holds(reader, segment, story))
        return BUFFER_ITEMS(&reader->frames, StoryFrame)[story - reader->first];
    segment_mark_damaged(segment, "a story's fields cannot be unpacked");
    return (StoryFrame){slice_of(""), {section_nothing, 0}};
}
