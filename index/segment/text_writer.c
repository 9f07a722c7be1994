#include "index/segment/text_writer.h"

#include "base/sort.h"
#include "base/vector.h"
#include "index/segment/filter.h"
#include "index/segment/postings.h"

static_assert(SECTION_CODE_OFFSETS + TEXT_PAIR_OFFSETS == SECTION_PAIR_OFFSETS,
              "the text columns are in the order of their sections");

void text_writer_clear(TextWriter *writer)
{
    codebook_clear(&writer->book);
    buffer_clear(&writer->hashes);
    buffer_clear(&writer->distinct_counts);
    buffer_clear(&writer->pairs);
    buffer_clear(&writer->cursors);
    for (size_t i = 0; i < TEXT_COLUMN_COUNT; i++)
        buffer_clear(&writer->columns[i]);
}

/* The state of encoding one story. The list of its distinct terms overwrites its forms as they are
 * read. */
typedef struct {
    uint32_t story;
    const uint32_t *forms;
    char *codes;
    uint32_t *hashes; /* of its tokens' terms, for the filter of pairs */
    uint32_t *distinct;
} Encoder;

/* Encodes the next `count` forms, and returns the length of their codes. The loop has no branches,
 * since they would be mispredicted. */
ALWAYS_INLINE size_t encode(const Codebook *book, Encoder *encoder, size_t count)
{
    const FormCode *codes = BUFFER_ITEMS(&book->codes, FormCode);
    TermUse *uses = BUFFER_ITEMS(&book->uses, TermUse);
    Encoder at = *encoder;
#pragma GCC unroll 2
    for (const uint32_t *end = at.forms + count; at.forms < end; at.forms++) {
        FormCode form = codes[*at.forms];
        memcpy(at.codes, &codes[*at.forms].code, sizeof form.code);
        at.codes += form.code.length;
        *at.hashes = form.pair_hash;
        at.hashes += form.term != VOCABULARY_NO_TERM;
        TermUse use = uses[form.term];
        uint32_t is_new = use.last_story != at.story;
        uses[form.term].last_story = at.story;
        uses[form.term].story_count = use.story_count + is_new;
        *at.distinct = form.term;
        at.distinct += is_new;
    }
    size_t length = (size_t)(at.codes - encoder->codes);
    *encoder = at;
    return length;
}

/* Appends a story's pair filter, if it is long enough to have one. It overwrites `hashes`. */
ALWAYS_INLINE void note_pairs(TextWriter *writer, uint32_t *hashes, uint32_t count)
{
    uint32_t words = pair_filter_words(count);
    if (!words)
        return;
    uint32_t *filter = buffer_append_zeros(&writer->pairs, words * sizeof *filter);
    for (size_t i = 0; i + 1 < count; i++)
        hashes[i] = pair_bit(hashes[i], hashes[i + 1], words);
#pragma GCC unroll 4
    for (size_t i = 0; i + 1 < count; i++)
        filter[hashes[i] / FILTER_WORD_BITS] |= 1U << hashes[i] % FILTER_WORD_BITS;
}

VECTOR_CLONES static void write_story(TextWriter *writer, AnalysedMonth month, uint32_t number,
                                      FileWriter *file)
{
    const AnalysedStory *story = month.stories[number];
    size_t length = analysed_story_length(story);
    uint32_t *forms = analysed_forms(month.batch, story);
    Encoder encoder = {number, forms, buffer_reserve(&file->out, length * CODE_BYTES_MAX),
                       buffer_reserve(&writer->hashes, length * sizeof(uint32_t)), forms};
    BUFFER_ITEMS(&writer->book.uses, TermUse)[VOCABULARY_NO_TERM].last_story = number;
    uint64_t row[TEXT_COLUMN_COUNT];
    row[TEXT_LABEL_LENGTHS] = encode(&writer->book, &encoder, story->label_count);
    uint32_t *hashes = encoder.hashes;
    row[TEXT_TITLE_LENGTHS] = encode(&writer->book, &encoder, story->title_count);
    encode(&writer->book, &encoder, story->body_count);
    file->out.length = (size_t)(encoder.codes - file->out.data);
    buffer_append(&file->out, month.batch->tones.data + story->first_tone, story->tone_count);
    BUFFER_PUSH(&writer->distinct_counts, uint32_t, (uint32_t)(encoder.distinct - forms));

    uint32_t words = (uint32_t)(encoder.hashes - hashes);
    note_pairs(writer, hashes, words);
    file->header.info.words += words;
    row[TEXT_CODE_OFFSETS] = file_writer_position(file);
    row[TEXT_SENTENCE_COUNTS] = story->tone_count;
    row[TEXT_WORD_COUNTS] = words;
    row[TEXT_PAIR_OFFSETS] = BUFFER_COUNT(&writer->pairs, uint32_t);
    for (size_t i = 0; i < TEXT_COLUMN_COUNT; i++)
        BUFFER_PUSH(&writer->columns[i], uint64_t, row[i]);
}

VECTOR_CLONES static void fill_postings(const TextWriter *writer, AnalysedMonth month,
                                        uint8_t *section)
{
    PostingsCursor *cursors = BUFFER_ITEMS(&writer->cursors, PostingsCursor);
    for (uint32_t story = 0; story < month.count; story++) {
        const uint32_t *distinct = analysed_forms(month.batch, month.stories[story]);
        uint32_t count = BUFFER_ITEMS(&writer->distinct_counts, uint32_t)[story];
        if (story + 1 < month.count)
            __builtin_prefetch(analysed_forms(month.batch, month.stories[story + 1]));
        for (uint32_t i = 0; i < count; i++)
            postings_put(&cursors[distinct[i]], section, story);
    }
}

static void write_postings(TextWriter *writer, AnalysedMonth month, FileWriter *file)
{
    Codebook *book = &writer->book;
    const TermUse *uses = BUFFER_ITEMS(&book->uses, TermUse);
    PostingsCursor *cursors =
        buffer_reserve(&writer->cursors, BUFFER_COUNT(&book->uses, TermUse) * sizeof *cursors);
    Buffer *offsets = &book->numbers;
    offsets->length = 0;
    BUFFER_PUSH(offsets, uint64_t, 0);

    file_writer_begin(file, SECTION_POSTINGS);
    size_t base = file->out.length;
    for (uint32_t i = 0; i < file->header.info.terms; i++) {
        uint32_t term = BUFFER_ITEMS(&book->sorted, SortEntry)[i].item;
        cursors[term] = postings_reserve(&file->out, base, uses[term].story_count, month.count);
        BUFFER_PUSH(offsets, uint64_t, file_writer_position(file));
    }
    fill_postings(writer, month, (uint8_t *)file->out.data + base);
    file_writer_end(file);
    file_writer_offsets(file, SECTION_POSTING_OFFSETS, offsets);
}

void text_writer_write(TextWriter *writer, AnalysedMonth month, FileWriter *file)
{
    codebook_write(&writer->book, month, file);
    writer->distinct_counts.length = writer->pairs.length = 0;
    for (size_t i = 0; i < TEXT_COLUMN_COUNT; i++)
        writer->columns[i].length = 0;
    BUFFER_PUSH(&writer->columns[TEXT_CODE_OFFSETS], uint64_t, 0);
    BUFFER_PUSH(&writer->columns[TEXT_PAIR_OFFSETS], uint64_t, 0);

    file_writer_begin(file, SECTION_CODES);
    for (uint32_t story = 0; story < month.count; story++)
        write_story(writer, month, story, file);
    file_writer_end(file);
    file_writer_offsets(file, SECTION_CODE_OFFSETS, &writer->columns[TEXT_CODE_OFFSETS]);
    for (unsigned i = TEXT_LABEL_LENGTHS; i <= TEXT_WORD_COUNTS; i++)
        file_writer_column(file, SECTION_CODE_OFFSETS + i, &writer->columns[i]);
    file_writer_offsets(file, SECTION_PAIR_OFFSETS, &writer->columns[TEXT_PAIR_OFFSETS]);
    file_writer_bytes(file, SECTION_PAIRS, &writer->pairs);
    write_postings(writer, month, file);
}
