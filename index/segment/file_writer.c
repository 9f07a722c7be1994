#include "index/segment/file_writer.h"

#include "index/segment/codes.h"
#include "index/segment/offsets.h"

static_assert(sizeof(SegmentHeader) % SECTION_ALIGNMENT == 0, "the first section is aligned");

void file_writer_init(FileWriter *file, size_t expected_size)
{
    *file = (FileWriter){
        .header.preamble = {.version = FORMAT_VERSION,
                            .header_length = (uint32_t)format_header_length(SECTION_COUNT)},
    };
    memcpy(file->header.preamble.magic, SEGMENT_MAGIC, sizeof file->header.preamble.magic);
    buffer_reserve(&file->out, expected_size);
    buffer_append_zeros(&file->out, sizeof file->header);
}

void file_writer_begin(FileWriter *file, SectionName name)
{
    file->current = name;
    file->header.sections[name].offset = (uint32_t)file->out.length;
}

void file_writer_end(FileWriter *file)
{
    file->header.sections[file->current].length = (uint32_t)file_writer_position(file);
    buffer_append_zeros(&file->out, -file->out.length % SECTION_ALIGNMENT);
}

void file_writer_bytes(FileWriter *file, SectionName name, const Buffer *bytes)
{
    file_writer_begin(file, name);
    buffer_append(&file->out, bytes->data, bytes->length);
    file_writer_end(file);
}

void file_writer_column(FileWriter *file, SectionName name, const Buffer *values)
{
    file_writer_begin(file, name);
    file->header.sections[name].width =
        column_write(BUFFER_ITEMS(values, uint64_t), BUFFER_COUNT(values, uint64_t), &file->out);
    file_writer_end(file);
}

void file_writer_offsets(FileWriter *file, SectionName name, const Buffer *values)
{
    file_writer_begin(file, name);
    file->header.sections[name].width = offsets_write(
        BUFFER_ITEMS(values, uint64_t), BUFFER_COUNT(values, uint64_t) - 1, &file->out);
    file_writer_end(file);
}

Segment *file_writer_finish(FileWriter *file)
{
    Buffer *out = &file->out;
    buffer_append_zeros(out, CODES_PADDING);
    g_assert(out->length < UINT32_MAX);
    file->header.pages_offset = (uint32_t)out->length;
    buffer_extend(out, format_page_count(out->length) * sizeof(uint32_t));
    memcpy(out->data, &file->header, file->header.preamble.header_length);
    format_sign(out->data);

    g_autoptr(GBytes) bytes = buffer_to_bytes(out);
    g_autoptr(GError) error = NULL;
    Segment *segment = segment_open(bytes, "a segment in memory", &error);
    if (!segment)
        g_error("%s", error->message);
    return segment;
}
