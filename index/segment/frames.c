#include "index/segment/frames.h"

#include "index/limits.h"
#include "index/segment/sections.h"

enum {
    BLOCK_BYTES = 8 << 10, /* larger blocks are smaller and faster to write, but slower to read */
    BLOCK_BYTES_MAX = BLOCK_BYTES + 16 * LIMIT_RECORD_BYTES, /* a CSV row grows as JSON */
    COMPRESSION_LEVEL = 1,
};

void frame_writer_clear(FrameWriter *writer)
{
    ZSTD_freeCCtx(writer->context);
    buffer_clear(&writer->block);
    buffer_clear(&writer->offsets);
    buffer_clear(&writer->firsts);
}

static void start_block(FrameWriter *writer, const FileWriter *file)
{
    writer->block.length = 0;
    BUFFER_PUSH(&writer->offsets, uint64_t, file_writer_position(file));
    BUFFER_PUSH(&writer->firsts, uint64_t, writer->stories);
}

static void finish_block(FrameWriter *writer, FileWriter *file)
{
    size_t room = ZSTD_compressBound(writer->block.length);
    size_t length = ZSTD_compressCCtx(writer->context, buffer_reserve(&file->out, room), room,
                                      writer->block.data, writer->block.length, COMPRESSION_LEVEL);
    if (ZSTD_isError(length))
        g_error("cannot compress: %s", ZSTD_getErrorName(length));
    file->out.length += length;
    start_block(writer, file);
}

void frame_writer_begin(FrameWriter *writer, FileWriter *file)
{
    if (!writer->context)
        writer->context = ZSTD_createCCtx();
    writer->offsets.length = writer->firsts.length = writer->stories = 0;
    file_writer_begin(file, SECTION_FRAMES);
    start_block(writer, file);
}

static void append_counted(Buffer *block, Slice text)
{
    block->length += varint_write((uint32_t)text.length, buffer_reserve(block, VARINT_BYTES_MAX));
    buffer_append(block, text.data, text.length);
}

void frame_writer_add(FrameWriter *writer, FileWriter *file, StoryFrame frame)
{
    append_counted(&writer->block, frame.url);
    append_counted(&writer->block, frame.frame);
    writer->stories++;
    if (writer->block.length >= BLOCK_BYTES)
        finish_block(writer, file);
}

void frame_writer_end(FrameWriter *writer, FileWriter *file)
{
    if (writer->block.length)
        finish_block(writer, file);
    file_writer_end(file);
    file->header.frame_blocks = (uint32_t)BUFFER_COUNT(&writer->firsts, uint64_t) - 1;
    file_writer_column(file, SECTION_FRAME_OFFSETS, &writer->offsets);
    file_writer_column(file, SECTION_FRAME_STORIES, &writer->firsts);
}

void frame_reader_clear(FrameReader *reader)
{
    ZSTD_freeDCtx(reader->context);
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

static void load_block(FrameReader *reader, const Segment *segment, uint32_t story)
{
    uint32_t blocks = segment->header.frame_blocks;
    uint32_t block =
        section_search(segment, SECTION_FRAME_STORIES, 1, blocks, (uint64_t)story + 1) - 1;
    reader->fingerprint = segment_fingerprint(segment);
    reader->first = (uint32_t)section_value(segment, SECTION_FRAME_STORIES, block);
    reader->frames.length = 0;

    Slice packed = section_item(segment, SECTION_FRAMES, SECTION_FRAME_OFFSETS, block);
    unsigned long long size = ZSTD_getFrameContentSize(packed.data, packed.length);
    if (size > BLOCK_BYTES_MAX)
        return;
    if (!reader->context)
        reader->context = ZSTD_createDCtx();
    char *plain = buffer_reserve(&reader->block, size);
    if (ZSTD_decompressDCtx(reader->context, plain, size, packed.data, packed.length) != size)
        return;
    for (Slice rest = {plain, size}; rest.length;) {
        Slice url = take_counted(&rest);
        BUFFER_PUSH(&reader->frames, StoryFrame, (StoryFrame){url, take_counted(&rest)});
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
    return (StoryFrame){slice_of(""), slice_of("{}")};
}
